//! References to moving objects.

use throng_derive::Persist;

use crate::Handle;

/// The type of object that a [`Target`] refers to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum TargetKind {
    /// Nothing.
    #[default]
    None,
    /// The observer with that `id`, or failing that, the observer at that index if its `id` is
    /// zero.
    Observer,
    /// The body at that index in the input. Keep the body at that index for as long as it is a
    /// target.
    Body,
    /// The stub whose handle has those bits.
    Stub,
}

/// An observer, a body or a stub.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Target {
    /// An id, an index or a handle's bits, depending on `kind`.
    pub id: u64,
    /// The type of object.
    pub kind: TargetKind,
}

impl Target {
    /// Refers to nothing.
    pub const NONE: Self = Self { id: 0, kind: TargetKind::None };

    /// An observer, by its `id`, or by its index if its `id` is zero.
    pub const fn observer(id: u64) -> Self {
        Self { id, kind: TargetKind::Observer }
    }

    /// One of [`Input::bodies`](crate::Input::bodies).
    pub const fn body(index: u32) -> Self {
        Self { id: index as u64, kind: TargetKind::Body }
    }

    /// A stub.
    pub const fn stub(stub: Handle) -> Self {
        Self { id: stub.to_bits(), kind: TargetKind::Stub }
    }

    pub(crate) fn is_some(self) -> bool {
        self.kind != TargetKind::None
    }
}
