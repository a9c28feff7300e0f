//! Reads the files that the program wrote itself: saves and recordings.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use throng::persist::FileKind;

use crate::failure::{Failure, Result};

const MAX_BYTES: u64 = 4 << 30;
/// Enough bytes to identify a file's kind.
pub const HEAD_BYTES: u64 = 8;

/// Reads a file. If it is not of the expected kind, only the header is read, which is enough to report that.
pub fn read(path: &Path, kind: FileKind) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = || {
        let mut file = File::open(path)?;
        file.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if FileKind::of(&bytes) == Some(kind) {
            if file.metadata()?.len() > MAX_BYTES {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            file.take(MAX_BYTES).read_to_end(&mut bytes)?;
        }
        Ok(())
    };
    read().map_err(|error| failure(path, &error))?;
    if bytes.is_empty() { Err(Failure::in_file(path, "the file is empty")) } else { Ok(bytes) }
}

pub fn failure(path: &Path, error: &io::Error) -> Failure {
    match error.kind() {
        io::ErrorKind::FileTooLarge => Failure::in_file(path, "too large: the limit is 4 GiB"),
        _ => throng_scene::internals::unreadable(path, error).into(),
    }
}
