//! Reads the API from the source of `throng-c`, and doc comments from the crates that it wraps.

mod calls;
mod natives;
mod syntax;
mod twins;

use std::path::{Path, PathBuf};

use syn::Item;

use crate::model::Api;
use crate::topics::{TOPICS, Topic};

/// The items of a folder, each with the index of its topic, in the order of `TOPICS`.
fn items_by_topic(folder: &Path, files_of: fn(&Topic) -> &[&str]) -> Vec<(usize, Item)> {
    let files: Vec<_> = (TOPICS.iter().enumerate())
        .flat_map(|(index, topic)| files_of(topic).iter().map(move |name| (index, name)))
        .map(|(index, name)| (index, folder.join(format!("{name}.rs"))))
        .collect();
    let helpers = ["mod", "macros", "layouts.generated", "lending", "staging"];
    for path in syntax::rust_files(folder) {
        let is_helper = helpers.iter().any(|name| path.ends_with(format!("{name}.rs")));
        let is_listed = files.iter().any(|(_, listed)| *listed == path);
        assert!(is_helper || is_listed, "{path:?} belongs to no topic: add it to `TOPICS`");
    }
    let items = |(topic, path): (usize, PathBuf)| {
        syntax::items(&path).into_iter().map(move |item| (topic, item))
    };
    files.into_iter().flat_map(items).collect()
}

pub fn api(root: &Path) -> Api {
    let source = root.join("embed/c/src");
    let mut items = items_by_topic(&source.join("mirror"), |topic| topic.types);
    items.extend(items_by_topic(&source.join("calls"), |topic| topic.calls));

    let mut reader = twins::Reader::new(&items, natives::Natives::read(root));
    for (topic, item) in &items {
        calls::read(&mut reader, *topic, item);
    }
    reader.finish()
}
