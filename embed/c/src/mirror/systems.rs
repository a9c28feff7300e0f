//! The host's own components and systems.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};
use super::{Versioned, zeroed};

/// The type of a field.
#[derive(Clone, Copy, PartialEq)]
pub enum ScalarKind {
    /// One byte: zero or one.
    Bool,
    /// Unsigned, 8 bits.
    U8,
    /// Unsigned, 16 bits.
    U16,
    /// Unsigned, 32 bits.
    U32,
    /// Unsigned, 64 bits.
    U64,
    /// Signed, 8 bits.
    I8,
    /// Signed, 16 bits.
    I16,
    /// Signed, 32 bits.
    I32,
    /// Signed, 64 bits.
    I64,
    /// A float.
    F32,
    /// A double.
    F64,
    /// A handle. If its stub or entity is saved and loaded with it, it refers to that stub or entity
    /// again.
    Handle,
    /// A stub's id.
    StubId,
    /// A token.
    Token,
    /// One byte: the index of a variant, from zero.
    Enum,
}

/// How a term uses its type. A query can use only the values up to `Without`.
#[derive(Clone, Copy, PartialEq)]
pub enum TermUse {
    /// Matches rows that have the component, and reads its column.
    Read,
    /// Matches rows that have the component, and reads and writes its column.
    Write,
    /// Reads the component's column, which is null for rows that lack the component.
    MaybeRead,
    /// Reads and writes the component's column, which is null for rows that lack the component.
    MaybeWrite,
    /// Matches rows that have the component or tag.
    With,
    /// Matches rows that lack the component or tag.
    Without,
    /// Reads a resource. The term's column points to the resource.
    ReadResource,
    /// Reads and writes a resource. The system then runs on one thread.
    WriteResource,
    /// Reads the component of other stubs and entities, with `throng_batch_look_up`.
    LookUp,
    /// Reads and writes the component of other stubs and entities. The system then runs on one thread.
    LookUpToWrite,
    /// Calls the system for each message of this type whose target matches. The term's column points to
    /// the message.
    Receive,
    /// Sends messages of this type.
    Send,
    /// Adds and removes the component.
    Edit,
    /// Creates entities. Each new entity has the types of all of the system's create terms.
    Create,
    /// Destroys and clones entities, and sets phases. This term has no type.
    Entities,
    /// Submits commands. This term has no type.
    Commands,
}

enums! {
    #[of(crate::mirror::systems::ScalarKind)]
    enum Scalar { Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Handle, StubId, Token, Enum }
    #[of(crate::mirror::systems::TermUse)]
    enum Use {
        Read, Write, MaybeRead, MaybeWrite, With, Without, ReadResource, WriteResource, LookUp,
        LookUpToWrite, Receive, Send, Edit, Create, Entities, Commands,
    }
    #[of(crate::source::Language)] enum Language { C, CSharp }
}

flags! {
    #[of(throng::systems::Phases)] struct Phases(u8);
}

/// Every host phase.
pub const PHASES_ALL: Phases = Phases(0x3f);
const _: () = assert!(PHASES_ALL.0 == throng::systems::Phases::all().bits());

records! {
    #[of(throng::systems::Time)] #[spare(8)]
    struct Time { dt_seconds: f32, hour: f32, seconds: f64, frame: u64 }
}

/// One field of a component: a scalar, or an array of scalars.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Field {
    /// The name that identifies the field in saves and tools.
    pub path: Text,
    /// The field's offset, in bytes.
    pub offset: u32,
    /// The number of values: one, unless the field is an array.
    pub count: u32,
    /// The type of each value.
    pub scalar: Scalar,
    /// For an enum, the names of its variants in order, separated by commas.
    pub variants: Text,
}

/// Declares one way in which a system or query uses a type.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Term {
    /// How the type is used.
    pub does: Use,
    /// The type.
    pub of: Type,
}

/// A value of one of the host's types, or an array of them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Value {
    /// The value's type.
    pub of: Type,
    /// A pointer to the value. It may be null if the type has no fields.
    pub data: Pointer<Constant>,
}

/// Represents `const void`.
pub enum Constant {}

/// The options of a system.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SystemOptions {
    /// The size of this struct, in bytes.
    pub size: u32,
    /// The host phase that the system runs in.
    pub phase: Phase,
    /// Runs the system on one thread, which can then use the full capacity of the system's queues.
    pub is_serial: Bool,
    /// The capacity of each of the system's queues in bytes, or zero to use the config's value.
    pub queue_bytes: u32,
    /// The system's name in error messages, traces and schedule graphs.
    pub name: Text,
}

// SAFETY: each of its fields is a twin.
unsafe impl Twin for SystemOptions {}

defaults!(SystemOptions, throng_system_options_defaults, size; |space| SystemOptions {
    size: size_of::<SystemOptions>() as u32,
    phase: ToC::of(&throng::Phase::Control, space),
    ..zeroed()
});

impl Versioned for SystemOptions {
    const STARTS: &[usize] = &[];

    fn defaults() -> Self {
        Self::default()
    }
}

/// A contiguous run of rows that match a query.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rows {
    /// The handle of each row.
    pub handles: List<Handle>,
    /// For each term, its column or null. The columns point into the world's memory.
    pub columns: List<Untyped>,
}

/// The data for one call of a system. The batch and everything that it points to are valid until the
/// system returns.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Batch {
    /// The number of rows: one for a message, and zero for a system with no terms that match rows.
    pub count: u64,
    /// For each term, its column, resource or message, or null. These point into the world's memory.
    pub columns: List<Untyped>,
    /// The world's clock.
    pub time: Time,
    /// For the library's internal use.
    pub context: Untyped,
}
