//! Decides whether a prop may be converted. This is pure policy: the scheduler applies the budget.

use throng_derive::Persist;

/// A prop's level of simulation. The host decides how each form is drawn and how often it is
/// updated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum PropForm {
    /// Scenery. Every prop starts in this form.
    #[default]
    Dummy,
    /// An object with physics and state.
    Real,
}

bitflags::bitflags! {
    /// Reasons not to convert a prop, in the order in which they are reported. The world adds the
    /// reasons that it can detect itself.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Blockers: u64 {
        /// Blocks both directions: the host has no metadata for the prop.
        const MISSING_METADATA = 1;
        /// Blocks both directions: the prop is being created or destroyed.
        const LIFECYCLE = 1 << 1;
        /// Blocks both directions: the prop is being streamed. The world adds this for a dummy
        /// whose cell is unloaded.
        const STREAMING = 1 << 2;
        /// The prop stays a dummy. The world adds this while the archetype is not loaded.
        const ASSET_NOT_READY = 1 << 3;
        /// The prop stays a dummy, because something occupies its place.
        const UNSAFE_TO_MAKE_REAL = 1 << 4;
        /// The prop stays real, because it has no dummy to return to.
        const NO_LINKED_DUMMY = 1 << 5;
        /// Blocks both directions: the prop's interior is missing.
        const INVALID_INTERIOR = 1 << 6;
        /// The prop is made real at any distance, and stays real. The world adds this inside a
        /// `ForceReal` volume.
        const PINNED_REAL = 1 << 7;
        /// The prop stays real. The world adds this while the prop is visible and too near to fade.
        const VISIBLE = 1 << 8;
        /// The prop stays real in a scoped or first-person view. The world adds this if a zoomed
        /// observer sees the prop.
        const SCOPED = 1 << 9;
        /// The prop stays real, because a dummy would not show its damage.
        const DAMAGED = 1 << 10;
        /// The prop is made real at any distance, and stays real.
        const NEEDED_BY_SCRIPT = 1 << 11;
        /// The prop stays real, because a script, a generator or a cutscene owns it.
        const OWNED = 1 << 12;
        /// Blocks both directions: another machine controls the prop.
        const NETWORK = 1 << 13;
        /// Blocks both directions: a replay is running. The world adds this while the `REPLAY` gate
        /// is set.
        const REPLAY = 1 << 14;
        /// The prop stays real while a player holds it.
        const HELD = 1 << 15;
        /// The prop stays real while a remote player sees it.
        const SEEN_REMOTELY = 1 << 16;
        /// The prop stays real, because it is temporary or is a broken-off piece.
        const TEMPORARY = 1 << 17;
        /// Blocks both directions, for any other reason of the host's.
        const HOST_POLICY = 1 << 18;
    }
}

throng_layouts::persist_flags!(Blockers: u64);

impl Blockers {
    /// The host-defined blocker number `index`, from 0 to 31. It blocks both directions.
    pub const fn host(index: u32) -> Option<Self> {
        if index < 32 { Some(Self::from_bits_retain(1 << (32 + index))) } else { None }
    }

    /// The blockers that do not prevent conversion to `to`.
    fn allowing(to: PropForm) -> Self {
        match to {
            PropForm::Dummy => Self::ASSET_NOT_READY | Self::UNSAFE_TO_MAKE_REAL,
            PropForm::Real => {
                Self::NO_LINKED_DUMMY
                    | Self::PINNED_REAL
                    | Self::VISIBLE
                    | Self::SCOPED
                    | Self::DAMAGED
                    | Self::NEEDED_BY_SCRIPT
                    | Self::OWNED
                    | Self::HELD
                    | Self::SEEN_REMOTELY
                    | Self::TEMPORARY
            }
        }
    }
}

/// Everything that a verdict depends on, from [`World::prop`](crate::World::prop).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
pub struct PropFacts {
    /// The prop's form, or none if there is no such prop.
    pub form: Option<PropForm>,
    /// The form that the host currently has for the prop.
    pub representation: Option<PropForm>,
    /// The requested form, until the host answers the request.
    pub pending: Option<PropForm>,
    /// The serial of the prop's last request.
    pub serial: u32,
    /// The reasons not to convert the prop.
    pub blockers: Blockers,
}

/// Whether a prop may be converted, or the first reason why not, in the order listed here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Verdict {
    /// There is no such prop.
    InvalidAction,
    /// The host has no representation of the prop.
    NoRepresentation,
    /// An earlier request has not been answered, and remains in force.
    Pending,
    /// The host's representation differs from the prop's form.
    Mismatch,
    /// The prop already has that form.
    AlreadySo,
    /// The first of the prop's blockers that applies.
    Blocked(Blockers),
    /// The prop may be converted.
    Allowed,
}

impl PropFacts {
    /// Whether the prop may be converted to the form `to`.
    pub fn verdict(&self, to: PropForm) -> Verdict {
        let blockers = self.blockers.bits() & !Blockers::allowing(to).bits();
        match (self.form, self.representation) {
            (None, _) => Verdict::InvalidAction,
            (_, None) => Verdict::NoRepresentation,
            _ if self.pending.is_some() => Verdict::Pending,
            (form, representation) if form != representation => Verdict::Mismatch,
            (form, _) if form == Some(to) => Verdict::AlreadySo,
            _ if blockers == 0 => Verdict::Allowed,
            _ => Verdict::Blocked(Blockers::from_bits_retain(1 << blockers.trailing_zeros())),
        }
    }
}
