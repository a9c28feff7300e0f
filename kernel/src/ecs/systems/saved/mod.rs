//! Saved components: their bytes, and how those of an older game become this one's.
//! `docs/components-format.md` describes both.

pub(crate) mod convert;
pub(crate) mod read;
pub(crate) mod write;

use super::{Refusal, Scalar};
use crate::Handle;

const MAGIC: [u8; 8] = *b"THRONGCO";
const VERSION: u32 = 1;
/// The one flag that a row can have.
const IS_PROTOTYPE: u8 = 1;

/// A type is saved as its place in this list, so the list may only grow at its end.
const SCALARS: [Scalar; 15] = {
    use Scalar::*;
    [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Handle, StubId, Token, Enum(&[])]
};

/// What [`World::load_components`](crate::World::load_components) did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loaded {
    /// The handle that each saved stub or entity has now, in the order of saving.
    pub handles: Vec<Handle>,
    /// What had values and has no place in this world: a component or a resource, such as `Mood`,
    /// or a field, such as `Health.shield`.
    pub skipped: Vec<String>,
}

/// Why nothing was loaded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes are something else.
    #[error("the bytes are not saved components")]
    NotComponents,
    /// Their format is not one that this library knows.
    #[error("the saved components are of version {0}, and this library reads version {VERSION}")]
    Version(u32),
    /// They are cut short, or have been changed.
    #[error("the saved components are cut or damaged: {0}")]
    Damaged(&'static str),
    /// A field's type has changed to one that cannot hold a saved value.
    #[error("`{field}` was saved as {value}, which its type no longer holds")]
    #[non_exhaustive]
    Lossy {
        /// The component and the path, such as `Health.points`.
        field: String,
        /// The value, as text.
        value: String,
    },
    /// There are more handles to load onto than were saved.
    #[error("{given} handles were given to load onto, but only {saved} were saved")]
    #[non_exhaustive]
    TooManyTargets {
        /// How many were given.
        given: usize,
        /// How many were saved.
        saved: usize,
    },
    /// A target cannot take its components, or a limit is reached.
    #[error(transparent)]
    Refused(#[from] Refusal),
}
