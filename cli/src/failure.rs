//! The reasons for which the program stops early. Each determines an exit status.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// A bad file or a failed check.
    Input(String),
    /// A bad command line.
    Usage(String),
    /// Help was shown, or an output pipe was closed. Neither is an error.
    QuietExit,
    /// This signal ended a run early. The run's outputs were completed.
    Interrupted(i32),
}

impl Failure {
    pub fn in_file(path: &Path, what: impl Display) -> Self {
        Self::Input(format!("{}: {what}", path.display()))
    }

    pub fn writing(path: &Path, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::QuietExit,
            io::ErrorKind::NotFound => Self::in_file(path, "cannot write: no such folder"),
            kind => Self::in_file(path, format_args!("cannot write: {kind}")),
        }
    }
}

impl From<throng_maps::MapError> for Failure {
    fn from(error: throng_maps::MapError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<throng_scene::SceneError> for Failure {
    fn from(error: throng_scene::SceneError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<throng::Error> for Failure {
    fn from(error: throng::Error) -> Self {
        Self::Input(format!("the world rejected a setting: {error}"))
    }
}
