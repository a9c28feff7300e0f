//! Output files: checked before the work, and replaced only when they are complete.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::{Failure, Result};
use crate::interrupt::create_unfinished;

/// A destination that has been checked to be writable.
pub struct Output {
    /// The path as the user gave it.
    name: PathBuf,
    target: Target,
}

enum Target {
    /// A file to replace, with all symbolic links resolved.
    File(PathBuf),
    /// A pipe or a device, which must be written in place.
    Stream,
    Stdout,
}

enum Sink {
    Replacement(NamedTempFile, PathBuf),
    Stream(Box<dyn Write>),
}

/// An output being written. Dropping it unfinished leaves any existing file unchanged.
pub struct Draft {
    name: PathBuf,
    sink: Sink,
}

impl Output {
    pub fn stdout() -> Self {
        Self { name: "stdout".into(), target: Target::Stdout }
    }

    /// Checks that `name` is writable and is not one of the `inputs`.
    pub fn check(name: &Path, inputs: &[&Path]) -> Result<Self> {
        let target = find_target(name)?;
        if let Target::File(path) = &target {
            if inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == *path))
            {
                let name = name.display();
                return Err(Failure::Usage(format!(
                    "{name}: the output would overwrite the input"
                )));
            }
            replacement_for(path).map_err(|error| Failure::writing(name, &error))?;
        }
        Ok(Self { name: name.to_owned(), target })
    }

    pub fn name(&self) -> &Path {
        &self.name
    }

    pub fn is_stdout(&self) -> bool {
        matches!(self.target, Target::Stdout)
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        matches!((&self.target, &other.target), (Target::File(a), Target::File(b)) if a == b)
    }

    pub fn begin(&self) -> Result<Draft> {
        let sink = match &self.target {
            Target::File(path) => {
                replacement_for(path).map(|file| Sink::Replacement(file, path.clone()))
            }
            Target::Stream => File::create(&self.name).map(|file| Sink::Stream(Box::new(file))),
            Target::Stdout => Ok(Sink::Stream(Box::new(io::stdout()))),
        };
        let sink = sink.map_err(|error| Failure::writing(&self.name, &error))?;
        Ok(Draft { name: self.name.clone(), sink })
    }

    pub fn write_whole(&self, bytes: &[u8]) -> Result<()> {
        let mut draft = self.begin()?;
        draft.write(bytes)?;
        draft.finish()
    }
}

impl Draft {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.sink {
            Sink::Replacement(file, _) => file.write_all(bytes),
            Sink::Stream(stream) => stream.write_all(bytes),
        }
        .map_err(|error| Failure::writing(&self.name, &error))
    }

    pub fn finish(self) -> Result<()> {
        match self.sink {
            Sink::Replacement(file, path) => (file.as_file().sync_all())
                .and_then(|()| file.persist(path).map(drop).map_err(|failed| failed.error)),
            Sink::Stream(mut stream) => stream.flush(),
        }
        .map_err(|error| Failure::writing(&self.name, &error))
    }
}

fn find_target(name: &Path) -> Result<Target> {
    let reject = |why| Err(Failure::in_file(name, format_args!("cannot write: {why}")));
    let resolved = match fs::metadata(name) {
        Ok(found) if found.is_dir() => return reject("this is a folder"),
        Ok(found) if !found.is_file() => return Ok(Target::Stream),
        Ok(found) if found.permissions().readonly() => return reject("the file is read-only"),
        Ok(_) => fs::canonicalize(name),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        Err(_) => {
            let names_folder = name.to_string_lossy().ends_with(std::path::is_separator);
            let Some(file_name) = name.file_name().filter(|_| !names_folder) else {
                return reject("this names a folder");
            };
            let folder = name.parent().filter(|folder| !folder.as_os_str().is_empty());
            fs::canonicalize(folder.unwrap_or(Path::new("."))).map(|folder| folder.join(file_name))
        }
    };
    resolved.map(Target::File).map_err(|error| Failure::writing(name, &error))
}

/// Creates an empty file beside `path`, so that renaming it is atomic. It gets the permissions of `path`, or
/// the defaults if `path` does not exist.
fn replacement_for(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let file = tempfile::Builder::new().prefix(".throng-").make_in(folder, create_unfinished)?;
    if let Ok(earlier) = fs::metadata(path) {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(file)
}
