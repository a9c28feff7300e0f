//! Generates the C headers, and the C++, C# and JavaScript bindings, from the source of `throng-c`. If
//! that source has anything unsupported, it panics with the cause.

mod model;
mod read;
mod topics;
mod write;

use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files() -> Vec<(String, String)> {
    let api = read::api(&root());
    let headers = write::headers::all(&api).into_iter();
    let others = [
        ("embed/c/include/throng/objects.generated.hpp", write::cpp::objects(&api)),
        ("embed/c/tests/calls.generated.h", write::c::sweep(&api)),
        ("embed/c/src/mirror/layouts.generated.rs", write::rust::assertions(&api)),
        ("embed/csharp/package/Runtime/Api.generated.cs", write::csharp::api(&api)),
        ("embed/web/src/schema.generated.js", write::js::schema(&api)),
        ("embed/web/src/api.generated.d.ts", write::js::types(&api)),
    ];
    headers
        .map(|(name, text)| (format!("embed/c/include/{name}"), text))
        .chain(others.map(|(path, text)| (path.into(), text)))
        .collect()
}

fn main() -> std::io::Result<()> {
    files().into_iter().try_for_each(|(path, text)| std::fs::write(root().join(path), text))
}

#[test]
fn the_committed_files_match_the_generated_ones() {
    for (path, text) in files() {
        let committed = std::fs::read_to_string(root().join(&path)).unwrap().replace("\r\n", "\n");
        assert!(committed == text, "{path} is stale: run `cargo run -p throng-generate`");
    }
}
