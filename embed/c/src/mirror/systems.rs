//! The host's own components and systems.

use super::all::*;
use super::{Space, ToC, ToRust, Twin, Wrong};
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
    /// A handle, which names the same stub or entity again when it is saved and loaded with it.
    Handle,
    /// A stub's id.
    StubId,
    /// A token.
    Token,
    /// One byte that counts the field's variants from zero.
    Enum,
}

/// What a term does with its type. Only those up to `Without` can be a query's.
#[derive(Clone, Copy, PartialEq)]
pub enum TermUse {
    /// Matches those that have the component, and reads its column.
    Read,
    /// The same, and writes it.
    Write,
    /// Reads its column, which is null for rows that lack it.
    MaybeRead,
    /// The same, and writes it.
    MaybeWrite,
    /// Matches those that have the component or the tag.
    With,
    /// Matches those that lack it.
    Without,
    /// Reads a resource, which is its column.
    ReadResource,
    /// Writes one. It keeps the system on one thread.
    WriteResource,
    /// Reads the component of others, with `throng_batch_look_up`.
    LookUp,
    /// Writes it too. It keeps the system on one thread.
    LookUpToWrite,
    /// Has the system called for each such message whose target matches. The message is its column.
    Receive,
    /// Sends such messages.
    Send,
    /// Adds and removes the component.
    Edit,
    /// Creates entities, each with the types of all the terms that do.
    Create,
    /// Destroys, clones and sets phases. It has no type.
    Entities,
    /// Submits commands. It has no type.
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

/// One scalar of a component, or an array of them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Field {
    /// The name that it is saved and shown by.
    pub path: Text,
    /// The bytes before it.
    pub offset: u32,
    /// How many values it has: one, unless it is an array.
    pub count: u32,
    /// Its type.
    pub scalar: Scalar,
    /// For an enum, the names of its variants in order, with commas between them.
    pub variants: Text,
}

/// One thing that a system or a query does.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Term {
    /// What it does.
    pub does: Use,
    /// What it does that with.
    pub of: Type,
}

/// A value of one of the host's types, or an array of them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Value {
    /// Its type.
    pub of: Type,
    /// Where it is. It may be null if its type has no fields.
    pub data: Pointer<Constant>,
}

/// Stands for `const void`.
pub enum Constant {}

/// How a system is set up.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SystemOptions {
    /// Its size.
    pub size: u32,
    /// A host phase.
    pub phase: Phase,
    /// Keeps it on one thread, where it has the whole of its queues to fill.
    pub is_serial: Bool,
    /// The room in each of its queues, or zero for that of the config.
    pub queue_bytes: u32,
    /// What it is called in refusals, traces and drawings.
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

/// Rows that lie together and match a query.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Rows {
    /// The handle of each.
    pub handles: List<Handle>,
    /// For each term, its column or null. They are the world's own memory.
    pub columns: List<Untyped>,
}

/// One call of a system. It, and all that it points to, lasts until the call returns.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Batch {
    /// How many rows it has: one for a message, and none for a system without terms about rows.
    pub count: u64,
    /// For each term, its column, resource or message, or null. They are the world's own memory.
    pub columns: List<Untyped>,
    /// The world's clock.
    pub time: Time,
    /// The library's own.
    pub context: Untyped,
}
