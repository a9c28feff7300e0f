//! The stubs on duty: community members, users of scenario points and response units. Each is updated four times
//! per second, and is dropped from the list when its stub is gone or dead.

use throng_derive::Persist;
use throng_layouts::Location;

use super::{Round, State};
use crate::base::clock::ROUND_SECONDS;
use crate::state::stubs::columns::{LifecycleFlags, RoleFlags};
use crate::state::stubs::kind_at;
use crate::{Control, Handle, Priority, Reason};

/// A spawn request that has found no place for this long is withdrawn and made again.
const PENDING_SECONDS: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub(crate) enum Duty {
    /// The index of the entry among those of all communities, and the member's number in that entry.
    Member {
        entry: u32,
        member: u16,
    },
    Scenario(u32),
    Responder(u8),
    /// The duty has ended, and the stub is to be dismissed.
    None,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Attendant {
    pub stub: Handle,
    pub duty: Duty,
    /// The tick at which the stub was requested, was last sent on its way, or arrived.
    pub since: u64,
    /// Whether the stub has reached its post.
    pub has_arrived: bool,
}

impl State {
    pub(super) fn enlist(&mut self, index: &super::Index, attendant: Attendant) {
        self.note(index, attendant.duty, true);
        self.attendants.push(attendant);
    }

    /// Marks a duty as taken or released, and updates the counts.
    pub(super) fn note(&mut self, index: &super::Index, duty: Duty, is_taken: bool) {
        let change = if is_taken { 1 } else { -1 };
        match duty {
            Duty::Member { entry, member } => {
                let first = index.entries[entry as usize].first_member as usize;
                self.is_about[first + usize::from(member)] = is_taken;
                self.members = self.members.wrapping_add_signed(change);
            }
            Duty::Scenario(point) => {
                self.rests[point as usize].is_taken = is_taken;
                self.scenario_users = self.scenario_users.wrapping_add_signed(change);
            }
            Duty::Responder(_) | Duty::None => {}
        }
    }
}

impl Round<'_> {
    pub(super) fn tend_attendants(&mut self, is_all_due: bool) {
        let len = self.state.attendants.len();
        let share = len as f32 * self.context.clock.dt() / ROUND_SECONDS + self.state.carry;
        self.state.carry = share.fract();
        if is_all_due {
            self.state.cursor = 0;
        }
        for _ in 0..if is_all_due { len } else { len.min(share as usize) } {
            let place = self.state.cursor as usize % self.state.attendants.len();
            let mut attendant = self.state.attendants[place];
            if self.tend(&mut attendant) {
                self.state.attendants[place] = attendant;
                self.state.cursor = place as u32 + 1;
            } else {
                self.state.attendants.swap_remove(place);
                self.state.note(self.index, attendant.duty, false);
                self.start_cooldown(attendant.duty);
                self.state.cursor = place as u32;
            }
        }
    }

    /// Returns whether the stub is still on duty.
    fn tend(&mut self, attendant: &mut Attendant) -> bool {
        let (clock, stubs) = (&self.context.clock, &mut *self.retirer.traffic.stubs);
        let is_alive =
            |&at: &Location| !stubs.is_leaving(at) && !stubs.lifecycle(at).is(RoleFlags::DEAD);
        let Some(location) = stubs.find_for_host(attendant.stub).filter(is_alive) else {
            return false;
        };
        if kind_at(location).is_none() {
            let is_late = clock.elapsed > attendant.since + super::long_ticks(PENDING_SECONDS);
            let is_over = is_late || attendant.duty == Duty::None;
            if is_over {
                stubs.request_despawn(location, Reason::Dismissed, false, clock.now());
            }
            return !is_over;
        }
        match attendant.duty {
            Duty::Member { entry, member } => self.tend_member(attendant, location, entry, member),
            Duty::Scenario(point) => self.tend_user(attendant, location, point as usize),
            Duty::Responder(level) => self.tend_unit(attendant, location, level),
            Duty::None => self.dismiss(location),
        }
    }

    /// Whether the host controls a stub, or has said that it must stay.
    pub(super) fn is_kept_by_host(&self, location: Location) -> bool {
        let lifecycle = self.retirer.traffic.stubs.lifecycle(location);
        lifecycle.control() != Control::Throng
            || lifecycle.has(LifecycleFlags::PINNED)
            || lifecycle.is(RoleFlags::FLAGGED)
            || lifecycle.priority() == Priority::Story
    }

    /// Returns a stub to the background crowd.
    pub(super) fn release(&mut self, location: Location) {
        self.leave_post(location);
        let stubs = &mut *self.retirer.traffic.stubs;
        if stubs.lifecycle(location).priority() != Priority::Story {
            stubs.set_priority(location, Priority::Background);
        }
    }

    /// Like [`Self::release`], and also despawns the stub as soon as that would go unnoticed. Returns false: the
    /// stub is off duty.
    pub(super) fn dismiss(&mut self, location: Location) -> bool {
        self.release(location);
        self.show_beacon(location, false);
        if !self.is_kept_by_host(location) {
            let now = self.context.clock.now();
            self.retirer.traffic.stubs.request_despawn(location, Reason::Dismissed, false, now);
        }
        false
    }
}
