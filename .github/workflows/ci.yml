name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.stages }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # Together they are .ci/run, and then `engines` and `outside`, which it leaves out.
        stages: [tests, inspector, embed, checkers, lint cross, api, golden counts, engines, outside]
    steps:
      - uses: actions/checkout@v4
      # Instruction counts hold for one compiler.
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v2
      - name: Run the stages
        env:
          STAGES: ${{ matrix.stages }}
        run: for stage in $STAGES; do ".ci/$stage"; done
