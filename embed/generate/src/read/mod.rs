//! Reads the API from the source of `throng-c`, and its docs from that of the crates behind it.

mod calls;
mod natives;
mod syntax;
mod twins;

use std::path::Path;

use crate::model::Api;

/// The files of calls, in the order that a reader of the header should meet them.
const CALLS: [&str; 14] = [
    "library",
    "map",
    "scene",
    "city",
    "world",
    "step",
    "queries",
    "sources",
    "persist",
    "hooks",
    "types",
    "components",
    "batch",
    "facade",
];

pub fn api(root: &Path) -> Api {
    let source = root.join("embed/c/src");
    let of_calls = CALLS.map(|name| syntax::items(&source.join(format!("calls/{name}.rs"))));
    let of_mirror = syntax::rust_files(&source.join("mirror"));
    let of_mirror = of_mirror.iter().filter(|path| !path.to_string_lossy().contains("generated"));
    let items: Vec<_> =
        of_mirror.map(|path| syntax::items(path)).chain(of_calls).flatten().collect();

    let mut reader = twins::Reader::new(&items, natives::Natives::read(root));
    for item in &items {
        calls::read(&mut reader, item);
    }
    reader.finish()
}
