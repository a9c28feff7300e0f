//! Reads the API from the source of `throng-c`, and its docs from that of the crates behind it.

mod calls;
mod natives;
mod syntax;
mod twins;

use std::path::Path;

use crate::model::Api;

/// The files of calls, in the order that a reader of the header should meet them.
const CALLS: [&str; 18] = [
    "library",
    "map",
    "scene",
    "city",
    "world",
    "step",
    "queries",
    "explain",
    "inspector",
    "sources",
    "persist",
    "replay",
    "hooks",
    "types",
    "components",
    "reflection",
    "batch",
    "facade",
];

pub fn api(root: &Path) -> Api {
    let source = root.join("embed/c/src");
    let mut of_calls = syntax::rust_files(&source.join("calls"));
    of_calls.sort_by_key(|path| CALLS.iter().position(|name| path.ends_with(format!("{name}.rs"))));
    let of_mirror = syntax::rust_files(&source.join("mirror"));
    let of_mirror = of_mirror.iter().filter(|path| !path.to_string_lossy().contains("generated"));
    let items: Vec<_> = of_mirror.chain(&of_calls).flat_map(|path| syntax::items(path)).collect();

    let mut reader = twins::Reader::new(&items, natives::Natives::read(root));
    for item in &items {
        calls::read(&mut reader, item);
    }
    reader.finish()
}
