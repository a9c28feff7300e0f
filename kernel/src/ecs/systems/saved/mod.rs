//! Saved components: their byte format, and the conversion of values saved by an older version of a
//! game. `docs/components-format.md` describes both.

pub(crate) mod convert;
pub(crate) mod read;
pub(crate) mod write;

use super::{Refusal, Scalar};
use crate::Handle;

const MAGIC: [u8; 8] = *b"THRONGCO";
const VERSION: u32 = 1;
/// The only flag that a row can have.
const IS_PROTOTYPE: u8 = 1;

/// A type is saved as its index in this list, so new types may only be appended.
const SCALARS: [Scalar; 15] = {
    use Scalar::*;
    [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Handle, StubId, Token, Enum(&[])]
};

/// What [`World::load_components`](crate::World::load_components) did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Loaded {
    /// The current handle of each saved stub or entity, in the order of saving.
    pub handles: Vec<Handle>,
    /// The saved data that has no counterpart in this world: a component or a resource, such as
    /// `Mood`, or a field, such as `Health.shield`.
    pub skipped: Vec<String>,
}

/// Why nothing was loaded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes are not saved components.
    #[error("the bytes are not saved components")]
    NotComponents,
    /// This library does not know the format version.
    #[error("the saved components are of version {0}, and this library reads version {VERSION}")]
    Version(u32),
    /// The bytes are truncated or corrupt.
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
    /// More target handles were given than were saved.
    #[error("{given} handles were given to load onto, but only {saved} were saved")]
    #[non_exhaustive]
    TooManyTargets {
        /// The number of handles given.
        given: usize,
        /// The number of handles saved.
        saved: usize,
    },
    /// A target cannot accept its components, or a limit has been reached.
    #[error(transparent)]
    Refused(#[from] Refusal),
}
