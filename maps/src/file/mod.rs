//! The city file: a header, a deflated body and a checksum. `docs/maps/city-file.md` gives the format.

mod body;
mod bytes;
mod places;
mod sections;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use crate::{Fault, Map, MapError};
use bytes::Reader;

pub(crate) const MAGIC: &[u8; 8] = b"THRONGCY";
const VERSION: u32 = 2;
/// The magic, the version and two lengths.
const HEADER_BYTES: usize = 28;
const CHECKSUM_BYTES: usize = 4;
/// Twice the size of the largest generated city.
const MAX_BODY_BYTES: u64 = 4 << 30;
const BODY_LIMIT: Fault = Fault::PastLimit("a city file holds at most 4 GiB");
/// Higher levels take several times as long, and gain little on ids.
const COMPRESSION_LEVEL: u32 = 3;

impl Map {
    /// Serialises the map as a city file, without loss.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = body::write(self);
        let mut bytes = vec![0; HEADER_BYTES];
        DeflateEncoder::new(&body[..], Compression::new(COMPRESSION_LEVEL))
            .read_to_end(&mut bytes)
            .expect("compressing from memory to memory cannot fail");
        let lengths = [body.len(), bytes.len() - HEADER_BYTES].map(|n| (n as u64).to_le_bytes());
        let header = [MAGIC, &VERSION.to_le_bytes()[..], lengths.as_flattened()].concat();
        bytes[..HEADER_BYTES].copy_from_slice(&header);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Reads the bytes of a city file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, MapError> {
        Ok(read(bytes)?)
    }

    /// Writes a city file. If that fails, any existing file at `path` is unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), MapError> {
        let path = path.as_ref();
        if path.is_dir() {
            return Err(Fault::Folder.in_file(path));
        }
        replace(path, &self.to_bytes()).map_err(|error| Fault::Write(error).in_file(path))
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<Map, Fault> {
    if bytes.is_empty() {
        return Err(Fault::Empty);
    }
    if !bytes.starts_with(MAGIC) && !MAGIC.starts_with(bytes) {
        return Err(Fault::WrongKind("a Throng city file"));
    }
    let mut header = Reader::new(bytes.get(MAGIC.len()..HEADER_BYTES).ok_or(Fault::CutShort)?);
    let version = match u32::from_le_bytes(header.array()?) {
        0 => return Err(Fault::damaged("its version is zero")),
        known @ ..=VERSION => known,
        newer => return Err(Fault::NewerVersion(newer)),
    };
    let (body_bytes, packed_bytes) = (header.u64()?, header.u64()?);
    let whole_bytes = packed_bytes.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64);
    if (bytes.len() as u64) < whole_bytes {
        return Err(Fault::CutShort);
    }
    let (checked, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
    if bytes.len() as u64 > whole_bytes || checksum != crc32fast::hash(checked).to_le_bytes() {
        return Err(Fault::damaged("its checksum does not match"));
    }
    if body_bytes > MAX_BODY_BYTES {
        return Err(BODY_LIMIT);
    }
    let mut body = Vec::new();
    let mut inflater = DeflateDecoder::new(&checked[HEADER_BYTES..]).take(body_bytes + 1);
    inflater.read_to_end(&mut body).map_err(Fault::damaged)?;
    if body.len() as u64 != body_bytes {
        return Err(Fault::damaged("its body is not as long as its header says"));
    }
    body::read(&body, version)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming onto a link or a device would replace the link or device itself, instead of writing to its target.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Create the file directly: by default, only its owner can read a temporary file.
    let mut temporary = tempfile::Builder::new()
        .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::new(error.kind(), "its folder does not exist"),
            kind => kind.into(),
        })?;
    let file = temporary.as_file_mut();
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.sync_all()?;
    temporary.persist(&path).map(drop).map_err(|failure| failure.error)
}
