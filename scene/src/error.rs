//! The error type for reading and playing a scene.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, SceneError>;

/// An error in reading or playing a scene. It displays as one line, with the file and line number where known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SceneError(pub(crate) String);

impl SceneError {
    pub(crate) fn in_file(path: &Path, what: impl Display) -> Self {
        Self(format!("{}: {what}", path.display()))
    }
}

/// The error for a file that could not be read.
pub fn unreadable(path: &Path, error: &io::Error) -> SceneError {
    match error.kind() {
        io::ErrorKind::NotFound => SceneError::in_file(path, "no such file"),
        _ if path.is_dir() => SceneError::in_file(path, "this is a folder, not a file"),
        kind => SceneError::in_file(path, format_args!("cannot read the file: {kind}")),
    }
}

impl Display for SceneError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for SceneError {}

impl From<throng_maps::MapError> for SceneError {
    fn from(error: throng_maps::MapError) -> Self {
        Self(error.to_string())
    }
}

impl From<throng::Error> for SceneError {
    fn from(error: throng::Error) -> Self {
        Self(format!("the world rejected a setting: {error}"))
    }
}
