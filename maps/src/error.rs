//! The crate's errors, each of which displays as one line.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use throng::city::BakeError;

use crate::printable;

/// The maximum length of file text that a message quotes.
const MAX_QUOTED_CHARS: usize = 100;

/// Why a map could not be made, read or written. It displays as one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct MapError {
    /// The file, if there is one.
    pub file: Option<PathBuf>,
    /// The cause.
    pub fault: Fault,
}

/// The cause of a [`MapError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The file does not exist.
    #[error("no such file")]
    Missing,
    /// The path names a folder.
    #[error("this is a folder, not a file")]
    Folder,
    /// The file is empty.
    #[error("the file is empty")]
    Empty,
    /// The file is truncated.
    #[error("the file is cut short; copy or download it again")]
    CutShort,
    /// The file violates its format. The text says how.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The file is not of the expected kind, which the text names.
    #[error("wrong kind of file: expected {0}")]
    WrongKind(&'static str),
    /// The city file has this version, which is newer than the library supports.
    #[error("the city file has version {0}, which needs a newer Throng")]
    NewerVersion(u32),
    /// The map has no road and no footway.
    #[error("the map has no streets")]
    NoStreets,
    /// The input exceeds a limit, which the text states.
    #[error("past a limit: {0}")]
    PastLimit(&'static str),
    /// A field of a [`CitySpec`](crate::CitySpec) is out of range.
    #[error("cannot generate the city: {0}")]
    Spec(&'static str),
    /// A value in the file, or an option, cannot be used. The text says where it is and what to do.
    #[error("{0}")]
    Invalid(String),
    /// The plan does not bake.
    #[error("cannot bake the city: {0}")]
    Bake(BakeError),
    /// The operating system could not read the file.
    #[error("cannot read the file: {0}")]
    Read(io::Error),
    /// The operating system could not write the file.
    #[error("cannot write the file: {0}")]
    Write(io::Error),
}

impl Fault {
    /// `detail` may quote text from the file.
    pub(crate) fn damaged(detail: impl fmt::Display) -> Self {
        Self::Damaged(quotable(detail))
    }

    pub(crate) fn in_file(self, path: &Path) -> MapError {
        MapError { file: Some(path.to_owned()), fault: self }
    }
}

/// Truncates and sanitises text from a file, so that a message can quote it.
pub(crate) fn quotable(text: impl fmt::Display) -> String {
    let mut text = text.to_string();
    if let Some((end, _)) = text.char_indices().nth(MAX_QUOTED_CHARS) {
        text.replace_range(end.., "...");
    }
    printable(&text)
}

impl From<Fault> for MapError {
    fn from(fault: Fault) -> Self {
        Self { file: None, fault }
    }
}

impl fmt::Display for MapError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(formatter, "{}: ", printable(&file.to_string_lossy()))?;
        }
        self.fault.fmt(formatter)
    }
}
