//! Whether a prop may be converted. Pure policy: the scheduler spends the budget.

use throng_derive::Persist;

/// What a prop is. How it is drawn, and how often it is updated, are the host's own business.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum PropForm {
    /// Scenery. Every prop starts so.
    #[default]
    Dummy,
    /// A thing with physics and state.
    Real,
}

bitflags::bitflags! {
    /// Reasons not to convert a prop, in the order that they are given in. The world adds those
    /// that it can tell itself.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Blockers: u64 {
        /// Either way: the host does not know what it is.
        const MISSING_METADATA = 1;
        /// Either way: it is being created or destroyed.
        const LIFECYCLE = 1 << 1;
        /// Either way: it is being streamed. The world adds it for a dummy whose cell is out.
        const STREAMING = 1 << 2;
        /// It stays a dummy. The world adds it while the archetype is not loaded.
        const ASSET_NOT_READY = 1 << 3;
        /// It stays a dummy, as something is in its place.
        const UNSAFE_TO_MAKE_REAL = 1 << 4;
        /// It stays real, as there is no dummy to go back to.
        const NO_LINKED_DUMMY = 1 << 5;
        /// Either way: its interior is not there.
        const INVALID_INTERIOR = 1 << 6;
        /// It is made real at any distance, and stays so. The world adds it in a forcing volume.
        const PINNED_REAL = 1 << 7;
        /// It stays real. The world adds it while the prop is seen too near for a fade.
        const VISIBLE = 1 << 8;
        /// It stays real in a scoped or first-person view. The world adds it if seen with a zoom.
        const SCOPED = 1 << 9;
        /// It stays real, as a dummy would not show its damage.
        const DAMAGED = 1 << 10;
        /// It is made real at any distance, and stays so.
        const NEEDED_BY_SCRIPT = 1 << 11;
        /// It stays real: a script, a generator or a cutscene owns it.
        const OWNED = 1 << 12;
        /// Either way: another machine controls it.
        const NETWORK = 1 << 13;
        /// Either way: a replay is running. The world adds it under its gate.
        const REPLAY = 1 << 14;
        /// It stays real while a player holds it.
        const HELD = 1 << 15;
        /// It stays real while a remote player sees it.
        const SEEN_REMOTELY = 1 << 16;
        /// It stays real, being temporary or a fragment.
        const TEMPORARY = 1 << 17;
        /// Either way: the host says so.
        const HOST_POLICY = 1 << 18;
    }
}

throng_layouts::persist_flags!(Blockers: u64);

impl Blockers {
    /// The host's own blocker number `index`, from 0 to 31, which blocks either way.
    pub const fn host(index: u32) -> Option<Self> {
        if index < 32 { Some(Self::from_bits_retain(1 << (32 + index))) } else { None }
    }

    /// Those that do not stand in the way of a form.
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

/// All that a verdict depends on, from [`World::prop`](crate::World::prop).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
pub struct PropFacts {
    /// What it is; none if there is no such prop.
    pub form: Option<PropForm>,
    /// What the host has for it.
    pub representation: Option<PropForm>,
    /// What it has been asked to become, until the host answers.
    pub pending: Option<PropForm>,
    /// The number of its last request.
    pub serial: u32,
    /// What stands in the way of a conversion.
    pub blockers: Blockers,
}

/// Whether a prop may be converted, or else the first reason why not, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Verdict {
    /// There is no such prop.
    InvalidAction,
    /// The host has nothing for it.
    NoRepresentation,
    /// An earlier request has not been answered, and is kept.
    Pending,
    /// What the host has is not what the prop is.
    Mismatch,
    /// It has that form.
    AlreadySo,
    /// The first of its blockers that applies.
    Blocked(Blockers),
    /// It may.
    Allowed,
}

impl PropFacts {
    /// Whether the prop may be given a form.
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
