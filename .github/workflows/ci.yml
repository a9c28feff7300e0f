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
        # The stages of .ci/run, plus `engines` and `outside`, which it omits.
        stages: [tests promises, inspector, embed, checkers, lint package cross, api, streets, golden counts, engines, outside]
    steps:
      - uses: actions/checkout@v4
        with:
          # .ci/promises needs the commit of the last release.
          fetch-depth: 0
      # Instruction counts are valid for one compiler version only.
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v2
      - name: Run the stages
        env:
          STAGES: ${{ matrix.stages }}
        run: for stage in $STAGES; do ".ci/$stage"; done
