//! The columns of the stubs' tables, which hold a stub's identity and lifecycle state. Its motion
//! is stored by cell, in `tiles`.

use bytemuck::{Pod, Zeroable};
use throng_layouts::{Component, FIRST_OPAQUE, Key, Signature};

use super::intent::Intent;
use crate::base::clock::{ticks, ticks_between};
use crate::city::LaneId;
use crate::{Control, Priority, Reason, StubId, Token};

/// Declares columns, and numbers them in order.
macro_rules! columns {
    ($($(#[$doc:meta])* $key:ident $name:ident: $type:ty,)*) => {
        #[allow(non_camel_case_types, reason = "they are the columns' names")]
        enum Number {
            $($name,)*
        }
        $($(#[$doc])* pub(crate) const $key: Key<$type> = Key::new(Number::$name as u8, stringify!($name));)*
    };
}

columns! {
    LOOK look: u16,
    /// The name `standing` is public: a replay reports it when this column diverges.
    LIFECYCLE standing: Lifecycle,
    IDENTITY identity: Identity,
    REQUEST request: Request,
    INTENT intent: Intent,
    /// The handle index plus one of the next member of its party, or zero.
    COMPANION companion: u32,
    /// The number of people in a vehicle plus one, or zero for the default of its look.
    ABOARD aboard: u8,
}

/// The columns of people, of vehicles and of pending stubs.
pub(crate) fn of_tables() -> [Vec<Component>; 3] {
    let all =
        [LOOK.component(), LIFECYCLE.component(), IDENTITY.component(), presence(0).component()];
    let people = [&all[..], &[INTENT.component(), COMPANION.component()]].concat();
    let vehicles = [&people[..], &[ABOARD.component()]].concat();
    [people, vehicles, [&all[..], &[REQUEST.component()]].concat()]
}

/// One byte of the mask of host components that a stub has. The first byte always exists.
#[inline(always)]
pub(crate) const fn presence(byte: usize) -> Key<u8> {
    Key::new(FIRST_OPAQUE - size_of::<Signature>() as u8 + byte as u8, "phases")
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct LifecycleFlags: u8 {
        /// The stub was seen nearby, and is kept until `Lifecycle::remembered_until`.
        const REMEMBERED = 1;
        /// The stub has been stopped for no legitimate reason since `Lifecycle::idle_since`.
        const IDLE = 1 << 1;
        /// The host has forced its despawn, even in full view.
        const FORCED_OUT = 1 << 2;
        /// The stub is from before a reset, and the host can no longer access it.
        const DISOWNED = 1 << 3;
        const PINNED = 1 << 4;
        /// The stub is in a vehicle. It holds no lane, and is counted neither in a ledger nor as
        /// living.
        const RIDING = 1 << 5;
        /// It was close to an observer, or contended for an actor, when it was last ranked.
        const CLOSE = 1 << 6;
        /// A vehicle whose driver was killed or removed, or got out. It is stopped permanently.
        const DRIVERLESS = 1 << 7;
    }
}

bitflags::bitflags! {
    /// A stub's roles in a community, for the host or in a save.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct RoleFlags: u8 {
        const MEMBER = 1;
        /// `FLAGGED`: the host has flagged the stub for saving. `TOUCHED`: the host has interacted
        /// with it.
        const FLAGGED = 1 << 1;
        const TOUCHED = 1 << 2;
        const DEAD = 1 << 3;
        /// The stub has a post, and stands there while no task steers it.
        const POSTED = 1 << 4;
        /// For a pending stub. `RESTORED`: it comes from the shelf. `UNSEEN`: it may spawn only out
        /// of sight, not even with a fade.
        const RESTORED = 1 << 5;
        const UNSEEN = 1 << 6;
    }
}

/// A stub's lifecycle state: its priority, control, flags and actor.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Lifecycle {
    pub remembered_until: u32,
    idle_since: u32,
    /// An index into the actors plus one, or zero.
    pub actor: u32,
    pub archetype: u16,
    priority: u8,
    flags: u8,
    /// Why the stub was retired, and why its despawn was requested: each a reason plus one, or
    /// zero.
    retired: u8,
    despawn_request: u8,
    control: u8,
    roles: u8,
}

fn reason(code: u8) -> Option<Reason> {
    code.checked_sub(1).map(|index| Reason::ALL[usize::from(index)])
}

impl Lifecycle {
    /// Whether each byte that encodes an enum is in range. The other methods may panic if not.
    pub fn are_enums_in_range(&self) -> bool {
        usize::from(self.priority) < Priority::ALL.len()
            && self.control <= Control::Host as u8
            && usize::from(self.retired.max(self.despawn_request)) <= Reason::ALL.len()
    }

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

    /// Whether the stub may be despawned automatically.
    #[inline]
    pub fn is_expendable(&self) -> bool {
        self.is_background()
            && self.control == 0
            && !self.has(LifecycleFlags::PINNED.union(LifecycleFlags::RIDING))
            && !self.is(RoleFlags::FLAGGED)
    }

    #[inline]
    pub fn is_savable(&self) -> bool {
        (self.priority == Priority::Story as u8)
            | self.is(RoleFlags::FLAGGED.union(RoleFlags::TOUCHED))
    }

    /// Whether it has any of these roles.
    #[inline]
    pub fn is(&self, roles: RoleFlags) -> bool {
        self.roles & roles.bits() != 0
    }

    pub fn set_role(&mut self, roles: RoleFlags, set: bool) {
        self.roles = if set { self.roles | roles.bits() } else { self.roles & !roles.bits() };
    }

    /// Whether the stub has background priority, is moved by Throng, and has no despawn request, no
    /// actor and none of `flags`.
    #[inline(always)]
    pub fn is_plain_background(&self, flags: LifecycleFlags) -> bool {
        let odd = self.priority | self.control | self.despawn_request | (self.flags & flags.bits());
        self.actor | u32::from(odd) == 0
    }

    /// Records whether the stub is stopped for no legitimate reason.
    #[inline]
    pub fn note_idle(&mut self, is_idle: bool, now: u32, stuck_seconds: f32) {
        let so_far =
            if self.has(LifecycleFlags::IDLE) { ticks_between(self.idle_since, now) } else { 0 };
        // Refresh the timestamp, so that tick wraparound cannot put it in the future.
        self.idle_since = now.wrapping_sub(so_far.min(ticks(stuck_seconds) as i32) as u32);
        self.set_flag(LifecycleFlags::IDLE, is_idle);
    }

    #[inline]
    pub fn is_stuck(&self, now: u32, stuck_seconds: f32) -> bool {
        self.has(LifecycleFlags::IDLE)
            && ticks_between(self.idle_since, now) >= ticks(stuck_seconds) as i32
    }

    /// The priority class in which the stub competes for an actor.
    #[inline]
    pub fn rank(&self) -> u8 {
        if self.control == 0 || self.is(RoleFlags::DEAD) {
            self.priority
        } else {
            self.priority.max(Priority::Quest as u8)
        }
    }

    pub fn set_priority(&mut self, priority: Priority) {
        self.priority = priority as u8;
    }

    #[inline]
    pub fn has(&self, flags: LifecycleFlags) -> bool {
        self.flags & flags.bits() != 0
    }

    #[inline]
    pub fn set_flag(&mut self, flags: LifecycleFlags, set: bool) {
        self.flags = if set { self.flags | flags.bits() } else { self.flags & !flags.bits() };
    }

    #[inline]
    pub fn retired(&self) -> Option<Reason> {
        reason(self.retired)
    }

    pub fn set_retired(&mut self, reason: Option<Reason>) {
        self.retired = reason.map_or(0, |reason| reason as u8 + 1);
    }

    #[inline]
    pub fn despawn_request(&self) -> Option<Reason> {
        reason(self.despawn_request)
    }

    pub fn set_despawn_request(&mut self, reason: Option<Reason>) {
        self.despawn_request = reason.map_or(0, |reason| reason as u8 + 1);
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
    /// Null once the request has ended.
    pub token: Token,
    /// None if no lane was near.
    pub lane: LaneId,
    pub offset_m: f32,
    pub deadline: u32,
    /// The number of positions tried so far.
    pub tries: u32,
    pub is_vehicle: u16,
    pub is_forced: u16,
    /// What blocked the last try, as an index into the spawner's list of obstacles.
    pub obstacle: u32,
}

impl Request {
    pub fn kind(&self) -> crate::Kind {
        crate::Kind::ON_LANES[usize::from(self.is_vehicle)]
    }
}

/// The bit of a stub's first presence byte that excludes it from the host's queries.
pub(crate) const HIDDEN_FROM_SYSTEMS: u8 = 1 << 6;
