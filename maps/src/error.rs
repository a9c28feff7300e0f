//! What can go wrong, told in one line.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use throng::city::BakeError;

use crate::printable;

/// How much of a file's text a message repeats.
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
    /// Nothing has that path.
    #[error("no such file")]
    Missing,
    /// The path names a folder.
    #[error("this is a folder, not a file")]
    Folder,
    /// The file holds nothing.
    #[error("the file is empty")]
    Empty,
    /// The file ends before its content does.
    #[error("the file is cut short; copy or download it again")]
    CutShort,
    /// The file breaks its format, in the way given.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The file is of another kind than the one given.
    #[error("wrong kind of file: expected {0}")]
    WrongKind(&'static str),
    /// The city file has this version, which is later than the library's.
    #[error("the city file has version {0}, which needs a newer Throng")]
    NewerVersion(u32),
    /// The map has no road and no footway.
    #[error("the map has no streets")]
    NoStreets,
    /// The input is past the limit given.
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
    /// The system refused to read the file.
    #[error("cannot read the file: {0}")]
    Read(io::Error),
    /// The system refused to write the file.
    #[error("cannot write the file: {0}")]
    Write(io::Error),
}

impl Fault {
    /// `detail` may repeat text from the file.
    pub(crate) fn damaged(detail: impl fmt::Display) -> Self {
        Self::Damaged(quotable(detail))
    }

    pub(crate) fn in_file(self, path: &Path) -> MapError {
        MapError { file: Some(path.to_owned()), fault: self }
    }
}

/// Text from a file, fit to be repeated in a message.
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
