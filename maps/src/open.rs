//! Opens a file, telling its kind by its content.

use std::path::Path;

use crate::{Fault, Map, MapError, Progress, file};

/// Reads a map from a file.
pub fn open(path: impl AsRef<Path>, progress: &mut dyn FnMut(Progress)) -> Result<Map, MapError> {
    let path = path.as_ref();
    let bytes = std::fs::read(path).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound => Fault::Missing,
        _ if path.is_dir() => Fault::Folder,
        _ => Fault::Read(error),
    });
    progress(Progress::new("reading", 1, 1));
    bytes.and_then(|bytes| file::read(&bytes)).map_err(|fault| fault.in_file(path))
}
