//! The columns of the stubs' tables. What batch passes stream has a column for each number; what
//! scalar code reads together shares one.

use bytemuck::{Pod, Zeroable};
use throng_layouts::{Component, FIRST_OPAQUE, Key, Signature};

use super::intent::Intent;
use crate::base::fade::Fade;
use crate::city::{FragmentId, LaneId};
use crate::{Control, Priority, Reason, StubId, Token};

// A stub is at `base + step * offset`: x and y relative to its fragment's cell, z in the world.
pub(crate) const BASE: [Key<f32>; 3] =
    [Key::new(0, "base_x"), Key::new(1, "base_y"), Key::new(2, "base_z")];
pub(crate) const STEP: [Key<f32>; 3] =
    [Key::new(3, "step_x"), Key::new(4, "step_y"), Key::new(5, "step_z")];
// Its offset along its lane is `OFFSET` at `SINCE`, and grows at `RATE` until `UNTIL`.
pub(crate) const OFFSET: Key<f32> = Key::new(6, "offset");
pub(crate) const RATE: Key<f32> = Key::new(7, "rate");
pub(crate) const SINCE: Key<u32> = Key::new(8, "since");
pub(crate) const UNTIL: Key<u32> = Key::new(9, "until");
/// When it next looks ahead and is ranked.
pub(crate) const DUE: Key<u32> = Key::new(10, "due");
pub(crate) const FRAGMENT: Key<FragmentId> = Key::new(11, "fragment");
pub(crate) const HEADING: Key<u16> = Key::new(12, "heading");
pub(crate) const LOOK: Key<u16> = Key::new(13, "look");
pub(crate) const FADE: Key<Fade> = Key::new(14, "fade");
/// Masks its instance's opacity: all ones, or zero while an actor stands for it.
pub(crate) const SHOWN: Key<u8> = Key::new(15, "shown");
pub(crate) const TRAVEL: Key<Travel> = Key::new(16, "travel");
pub(crate) const STANDING: Key<Standing> = Key::new(17, "standing");
pub(crate) const IDENTITY: Key<Identity> = Key::new(18, "identity");
pub(crate) const REQUEST: Key<Request> = Key::new(19, "request");

pub(crate) const INTENT: Key<Intent> = Key::new(20, "intent");

/// How fast its heading turns from `SINCE` to `UNTIL`, in [`course::TURN_UNIT`](super::course::TURN_UNIT)s.
pub(crate) const TURN: Key<i16> = Key::new(30, "turn");
/// Its speed for the output, in centimetres a second.
pub(crate) const SPEED: Key<u16> = Key::new(31, "speed");
/// An [`Activity`](crate::Activity).
pub(crate) const ACTIVITY: Key<u8> = Key::new(32, "activity");
/// A [`Way`](crate::state::stubs::way::Way), as it was when it last chose its course.
pub(crate) const WAY: Key<u8> = Key::new(37, "way");
/// Its course needs no change before this, unless something wakes it.
pub(crate) const STEADY_UNTIL: Key<u32> = Key::new(35, "steady_until");

/// The handle index plus one of the next of its party, or zero.
pub(crate) const COMPANION: Key<u32> = Key::new(50, "companion");

/// The people in a vehicle plus one, or zero for the number that goes with its look.
pub(crate) const ABOARD: Key<u8> = Key::new(70, "aboard");

/// The columns of people, of vehicles and of pending stubs.
pub(crate) fn of_tables() -> [Vec<Component>; 3] {
    let people = [ON_LANE, super::leg::COLUMNS, &[COMPANION.component()]].concat();
    let vehicles =
        [ON_LANE, super::drive::COLUMNS, &[COMPANION.component(), ABOARD.component()]].concat();
    [people, vehicles, PENDING.to_vec()]
}

/// A byte of the bits that say which of the host's components a stub has. The first is always there.
#[inline(always)]
pub(crate) const fn presence(byte: usize) -> Key<u8> {
    Key::new(FIRST_OPAQUE - size_of::<Signature>() as u8 + byte as u8, "phases")
}

/// The archetype of people and of vehicles.
#[rustfmt::skip]
const ON_LANE: &[Component] = &[
    BASE[0].component(), BASE[1].component(), BASE[2].component(),
    STEP[0].component(), STEP[1].component(), STEP[2].component(),
    OFFSET.component(), RATE.component(), SINCE.component(), UNTIL.component(), DUE.component(),
    FRAGMENT.component(), HEADING.component(), LOOK.component(), FADE.component(), SHOWN.component(),
    TRAVEL.component(), STANDING.component(), IDENTITY.component(), INTENT.component(),
    TURN.component(), SPEED.component(), ACTIVITY.component(), STEADY_UNTIL.component(), WAY.component(),
    presence(0).component(),
];
/// The archetype of the host's requests.
const PENDING: &[Component] = &[
    LOOK.component(),
    STANDING.component(),
    IDENTITY.component(),
    REQUEST.component(),
    presence(0).component(),
];

/// A stub's traffic slot, and its way on.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Travel {
    /// None once it has given up its slot.
    pub lane: LaneId,
    pub next_lane: LaneId,
    /// Its neighbours on its lane, each a handle index plus one, or zero.
    pub ahead: u32,
    pub behind: u32,
    pub speed_mps: f32,
    pub free_speed_mps: f32,
    /// The offset that it must not pass before its next update.
    pub limit_m: f32,
    /// The offset at which its fragment ends.
    pub leg_end_m: f32,
    pub lane_length_m: f32,
    /// The lanes that it has entered, which keys its next choice.
    pub hops: u16,
    padding: u16,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Marks: u8 {
        /// It was seen nearby, and is spared until `Standing::remembered_until`.
        const REMEMBERED = 1;
        const EVERY_STEP = 1 << 1;
        /// The host wants it gone, in plain view if need be.
        const FORCED_OUT = 1 << 2;
        /// It is from before a reset, and the host can no longer reach it.
        const DISOWNED = 1 << 3;
        const PINNED = 1 << 4;
        /// It is in a vehicle, and so in no ledger, and not among the living. It holds no lane.
        const RIDING = 1 << 5;
        /// It was in the running for an actor when it was last ranked.
        const CONTENDS = 1 << 7;
    }
}

bitflags::bitflags! {
    /// What binds a stub to a place, to the host or to a save.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Ties: u8 {
        const MEMBER = 1;
        /// The host has flagged it for saves, or has had to do with it.
        const FLAGGED = 1 << 1;
        const TOUCHED = 1 << 2;
        const DEAD = 1 << 3;
        /// It has a post, and keeps standing there while no task steers it.
        const POSTED = 1 << 4;
        /// While it is pending: it is from the shelf; it may not even fade in.
        const RESTORED = 1 << 5;
        const UNSEEN = 1 << 6;
    }
}

/// Where a stub stands with the population.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Standing {
    pub remembered_until: u32,
    /// When it last moved, or stood with cause.
    pub moved_at: u32,
    /// An index into the actors plus one, or zero.
    pub actor: u32,
    pub archetype: u16,
    priority: u8,
    marks: u8,
    /// Why it was retired, and why it was asked to go: each a reason plus one, or zero.
    retired: u8,
    asked_out: u8,
    control: u8,
    ties: u8,
}

fn reason(code: u8) -> Option<Reason> {
    code.checked_sub(1).map(|index| Reason::ALL[usize::from(index)])
}

impl Standing {
    #[inline]
    pub fn priority(&self) -> Priority {
        Priority::ALL[usize::from(self.priority)]
    }

    #[inline]
    pub fn is_background(&self) -> bool {
        self.priority == Priority::Background as u8
    }

    #[inline]
    pub fn control(&self) -> Control {
        [Control::Throng, Control::Steered, Control::Host][usize::from(self.control)]
    }

    pub fn set_control(&mut self, control: Control) {
        self.control = control as u8;
    }

    /// Whether it may leave of the world's accord.
    #[inline]
    pub fn is_expendable(&self) -> bool {
        self.is_background()
            && self.control == 0
            && !self.has(Marks::PINNED.union(Marks::RIDING))
            && !self.is(Ties::FLAGGED)
    }

    #[inline]
    pub fn is_savable(&self) -> bool {
        (self.priority == Priority::Story as u8) | self.is(Ties::FLAGGED.union(Ties::TOUCHED))
    }

    /// Whether it has any of these ties.
    #[inline]
    pub fn is(&self, ties: Ties) -> bool {
        self.ties & ties.bits() != 0
    }

    pub fn tie(&mut self, ties: Ties, set: bool) {
        self.ties = if set { self.ties | ties.bits() } else { self.ties & !ties.bits() };
    }

    /// Whether it is of the background, the world's to move, staying, and without an actor or `marks`.
    #[inline(always)]
    pub fn is_ordinary(&self, marks: Marks) -> bool {
        let odd = self.priority | self.control | self.asked_out | (self.marks & marks.bits());
        self.actor | u32::from(odd) == 0
    }

    /// The class that it ranks in for an actor.
    #[inline]
    pub fn rank(&self) -> u8 {
        if self.control == 0 || self.is(Ties::DEAD) {
            self.priority
        } else {
            self.priority.max(Priority::Quest as u8)
        }
    }

    pub fn set_priority(&mut self, priority: Priority) {
        self.priority = priority as u8;
    }

    #[inline]
    pub fn has(&self, marks: Marks) -> bool {
        self.marks & marks.bits() != 0
    }

    #[inline]
    pub fn mark(&mut self, marks: Marks, set: bool) {
        self.marks = if set { self.marks | marks.bits() } else { self.marks & !marks.bits() };
    }

    #[inline]
    pub fn retired(&self) -> Option<Reason> {
        reason(self.retired)
    }

    pub fn set_retired(&mut self, reason: Option<Reason>) {
        self.retired = reason.map_or(0, |reason| reason as u8 + 1);
    }

    #[inline]
    pub fn asked_out(&self) -> Option<Reason> {
        reason(self.asked_out)
    }

    pub fn set_asked_out(&mut self, reason: Option<Reason>) {
        self.asked_out = reason.map_or(0, |reason| reason as u8 + 1);
    }
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Identity {
    pub id: StubId,
    pub user: u64,
    pub state: u32,
    /// The index plus one of the token by which it holds a work point, or zero.
    pub reservation: u32,
}

/// A pending stub's request.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Request {
    pub position: [f64; 3],
    /// Null once it has ended.
    pub token: Token,
    /// None if no lane was near.
    pub lane: LaneId,
    pub offset_m: f32,
    pub deadline: u32,
    /// The places that it has tried.
    pub tries: u32,
    pub is_vehicle: u16,
    pub is_forced: u16,
    /// What stopped its last try, as an index into the spawner's list of obstacles.
    pub obstacle: u32,
}

impl Request {
    pub fn kind(&self) -> crate::Kind {
        crate::Kind::ON_LANES[usize::from(self.is_vehicle)]
    }
}

/// The bit of a stub's first presence byte that takes it out of the host's queries.
pub(crate) const HIDDEN_FROM_SYSTEMS: u8 = 1 << 6;
