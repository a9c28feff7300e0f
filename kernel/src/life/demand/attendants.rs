//! The stubs that are on some duty: members, users of scenario points and response units. Each is
//! tended four times a second, and drops out of the list when its stub is gone or dead.

use throng_derive::Persist;
use throng_layouts::Location;

use super::{Round, State};
use crate::base::clock::ROUND_SECONDS;
use crate::state::stubs::columns::{Marks, Ties};
use crate::state::stubs::kind_at;
use crate::{Control, Handle, Priority, Reason};

/// A request that has found no place for this long is withdrawn, and made afresh.
const PENDING_SECONDS: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub(crate) enum Duty {
    /// Its entry among those of all communities, and its number in that.
    Member {
        entry: u32,
        member: u16,
    },
    Scenario(u32),
    Responder(u8),
    /// What it was there for has ended, and it is to be let go.
    None,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Attendant {
    pub stub: Handle,
    pub duty: Duty,
    /// The tick at which it was asked for, or last sent on its way, or arrived.
    pub since: u64,
    /// Whether it has reached its post.
    pub has_arrived: bool,
}

impl State {
    pub(super) fn enlist(&mut self, index: &super::Index, attendant: Attendant) {
        self.note(index, attendant.duty, true);
        self.attendants.push(attendant);
    }

    /// Counts a duty as taken, or as given up.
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
                self.start_rest(attendant.duty);
                self.state.cursor = place as u32;
            }
        }
    }

    /// Gives whether it is still an attendant.
    fn tend(&mut self, attendant: &mut Attendant) -> bool {
        let (clock, stubs) = (&self.context.clock, &mut *self.retirer.traffic.stubs);
        let is_alive = |&at: &Location| !stubs.is_leaving(at) && !stubs.standing(at).is(Ties::DEAD);
        let Some(location) = stubs.find_for_host(attendant.stub).filter(is_alive) else {
            return false;
        };
        if kind_at(location).is_none() {
            let is_late = clock.elapsed > attendant.since + super::long_ticks(PENDING_SECONDS);
            let is_over = is_late || attendant.duty == Duty::None;
            if is_over {
                stubs.ask_out(location, Reason::Dismissed, false, clock.now());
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

    /// Whether the host has a stub in hand, or has said that it must stay.
    pub(super) fn is_hosts(&self, location: Location) -> bool {
        let standing = self.retirer.traffic.stubs.standing(location);
        standing.control() != Control::Throng
            || standing.has(Marks::PINNED)
            || standing.is(Ties::FLAGGED)
            || standing.priority() == Priority::Story
    }

    /// Makes one of the crowd of a stub.
    pub(super) fn release(&mut self, location: Location) {
        self.leave_post(location);
        let stubs = &mut *self.retirer.traffic.stubs;
        if stubs.standing(location).priority() != Priority::Story {
            stubs.set_priority(location, Priority::Background);
        }
    }

    /// The same, and has it go as soon as nobody would miss it. Gives false, as it is no attendant.
    pub(super) fn dismiss(&mut self, location: Location) -> bool {
        self.release(location);
        self.show_beacon(location, false);
        if !self.is_hosts(location) {
            let now = self.context.clock.now();
            self.retirer.traffic.stubs.ask_out(location, Reason::Dismissed, false, now);
        }
        false
    }
}
