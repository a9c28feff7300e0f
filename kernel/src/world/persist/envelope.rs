//! The envelope of every file: a magic number, a version, a length, and a checksum of the whole.

use throng_layouts::persist::{Malformed, Persist, Reader};
use xxhash_rust::xxh3::xxh3_64;

use crate::city::CellId;
use crate::{Error, StubId};

const VERSION: u32 = 2;
const MAGIC_BYTES: usize = 8;
const LENGTH_AT: usize = MAGIC_BYTES + size_of::<u32>();
const HEADER_BYTES: usize = LENGTH_AT + size_of::<u64>();
const CHECKSUM_BYTES: usize = size_of::<u64>();

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum FileKind {
    /// From [`World::save`](crate::World::save).
    Save,
    /// From [`World::export_region`](crate::World::export_region).
    Region,
    /// From [`World::snapshot`](crate::World::snapshot).
    Snapshot,
    /// From a [`Recorder`](super::Recorder).
    Recording,
}

/// Why a file was rejected. The world is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file is not of the expected kind.
    #[error("wrong kind of file: expected a Throng {}{}", .expected.name(), found_instead(*.found))]
    WrongKind {
        /// The kind that the call accepts.
        expected: FileKind,
        /// The file's actual kind, if it is a Throng file.
        found: Option<FileKind>,
    },
    /// The file is truncated.
    #[error("the file is cut short")]
    CutShort,
    /// The file's checksum does not match, or its contents are malformed.
    #[error("the file is damaged")]
    Damaged,
    /// The file's format is newer than this version of Throng can read.
    #[error("the file has format {0}, and this Throng reads up to {VERSION}; update Throng")]
    Newer(u32),
    /// The file needs the city that it was made in.
    #[error("the file was made in another city")]
    OtherCity,
    /// The file needs the components, resources, systems and routines that its world had.
    #[error("the file's world had other components, resources, systems or routines")]
    OtherTypes,
    /// One of the file's stubs cannot be loaded.
    #[error("the stub with id {}: {error}", .id.0)]
    Stub {
        /// The stub's id.
        id: StubId,
        /// The cause.
        error: Error,
    },
    /// The recording adds a cell that [`Recording::with_cells`](super::Recording::with_cells) did
    /// not provide.
    #[error("the recording adds the cell at {:?}, which was not provided to the replay", .0.centre())]
    MissingCell(CellId),
    /// The call was made during a step, or the file holds more than a limit allows.
    #[error(transparent)]
    Refused(#[from] Error),
    /// The file is a snapshot whose state fails [`World::validate`](crate::World::validate).
    #[error("the snapshot's state is not valid: {0}")]
    Invalid(Error),
    /// The type of a component or resource has changed, and cannot hold a saved value.
    #[error("`{0}` has a saved value that its type no longer holds")]
    Lossy(&'static str),
}

impl From<Malformed> for FileError {
    fn from(_: Malformed) -> Self {
        Self::Damaged
    }
}

fn found_instead(found: Option<FileKind>) -> String {
    found.map(|kind| format!(", and this is a {}", kind.name())).unwrap_or_default()
}

impl FileKind {
    const ALL: [Self; 4] = [Self::Save, Self::Region, Self::Snapshot, Self::Recording];

    /// The lower-case name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Save => "save",
            Self::Region => "region",
            Self::Snapshot => "snapshot",
            Self::Recording => "recording",
        }
    }

    /// The kind of a file, from its first eight bytes.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| bytes.starts_with(kind.magic()))
    }

    const fn magic(self) -> &'static [u8; MAGIC_BYTES] {
        match self {
            Self::Save => b"THRONGSV",
            Self::Region => b"THRONGRG",
            Self::Snapshot => b"THRONGSN",
            Self::Recording => b"THRONGRC",
        }
    }

    /// Replaces `out` with a header, after which the caller puts the body and then calls [`seal`].
    pub(super) fn begin(self, out: &mut Vec<u8>) {
        out.clear();
        out.extend_from_slice(self.magic());
        (VERSION, 0_u64).write(out);
    }

    /// The body of a whole, undamaged file of this kind.
    pub(super) fn open(self, bytes: &[u8]) -> Result<Reader<'_>, FileError> {
        if !bytes.starts_with(self.magic()) && !self.magic().starts_with(bytes) {
            return Err(FileError::WrongKind { expected: self, found: Self::of(bytes) });
        }
        let header = bytes.get(MAGIC_BYTES..HEADER_BYTES).ok_or(FileError::CutShort)?;
        let (version, length) = Reader(header).get::<(u32, u64)>()?;
        if (bytes.len() as u64) < length.saturating_add((HEADER_BYTES + CHECKSUM_BYTES) as u64) {
            return Err(FileError::CutShort);
        }
        let (checked, checksum) = bytes.split_at(bytes.len() - CHECKSUM_BYTES);
        match version {
            _ if checksum != xxh3_64(checked).to_le_bytes() => Err(FileError::Damaged),
            1..=VERSION => Ok(Reader(&checked[HEADER_BYTES..])),
            0 => Err(FileError::Damaged),
            newer => Err(FileError::Newer(newer)),
        }
    }
}

/// The format version of a file that has been opened.
pub(super) fn format_of(bytes: &[u8]) -> u32 {
    Reader(&bytes[MAGIC_BYTES..]).get().unwrap_or(0)
}

pub(super) fn bytes_of(value: &impl Persist) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    bytes
}

/// Reads named fields into a value. Fields that the bytes lack keep their values.
pub(super) fn read_over<T: Persist>(mut value: T, bytes: &[u8]) -> Result<T, FileError> {
    value.read(&mut Reader(bytes))?;
    Ok(value)
}

pub(super) fn seal(out: &mut Vec<u8>) {
    let length = (out.len() - HEADER_BYTES) as u64;
    out[LENGTH_AT..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    xxh3_64(out).write(out);
}
