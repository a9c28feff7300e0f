//! Reads a small text file in whichever encoding an editor saved it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use throng_maps::Fault;

use crate::error::{Result, SceneError, unreadable};

const MAX_BYTES: u64 = 1 << 20;
const NOT_A_SCENE: &str = "wrong kind of file: expected a scene in TOML";

/// Reads a file's bytes, stopping as soon as it is known to be too large.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(path, &error))
}

/// The file's text, with `\n` at the end of each line.
pub fn decode(bytes: &[u8], path: &Path) -> Result<String> {
    let reject = |what: &str| SceneError::in_file(path, what);
    if bytes.len() as u64 > MAX_BYTES {
        return Err(reject("too large for a scene, which is at most 1 MiB"));
    }
    // A zero byte marks a binary file, whether or not it decodes as text.
    let text = match throng_maps::decode(bytes) {
        Ok(decoded) => decoded.text,
        Err(Fault::Damaged(_) | Fault::CutShort) if bytes.contains(&0) => {
            return Err(reject(NOT_A_SCENE));
        }
        Err(fault) => return Err(reject(&fault.to_string())),
    };
    if text.contains('\0') {
        return Err(reject(NOT_A_SCENE));
    }
    match text.trim_start().chars().next() {
        None => Err(reject("the file is empty")),
        Some('<' | '{') => Err(reject(NOT_A_SCENE)),
        Some(_) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
    }
}
