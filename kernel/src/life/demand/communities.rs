//! A community member spawns when its spot is in range and the current phase includes it, and despawns when either
//! stops being true. The phase is a function of the hour, so no clock events are needed.

use throng_layouts::Location;

use super::attendants::{Attendant, Duty};
use super::index::{EntryRow, Post};
use super::plan::member_id;
use super::posts::is_in_range;
use super::{Notice, Round};
use crate::life::behaviour::Urgency;
use crate::state::report::Subject;
use crate::state::stubs::columns::{LifecycleFlags, RoleFlags};
use crate::state::view::{Transition, Watcher};
use crate::{EventKind, Handle, HeldBack, Priority, Reason, Spawn};

impl Round<'_> {
    /// Spawns the entry's members whose spots are in an observer's range.
    pub(super) fn visit_entry(&mut self, watcher: &Watcher, number: usize) {
        let (index, entry) = (self.index, &self.index.entries[number]);
        let (phase_number, phase) = index.phase_at(entry, self.hour());
        if self.state.phases_told[number] != phase_number + 1 && self.retirer.report.has_room(1) {
            self.state.phases_told[number] = phase_number + 1;
            let (community, entry, phase) = (entry.community, entry.entry, phase_number);
            let notice = Notice::PhaseChanged { community, entry, phase };
            self.retirer.report.emit(Subject::default(), EventKind::Demand(notice));
        }
        for member in 0..phase.quantity {
            if !self.state.is_about[entry.first_member as usize + usize::from(member)]
                && let Some(post) = index.post_of(entry, phase, member)
                && is_in_range(watcher, entry.kind, post)
                && let Some(stub) = self.spawn_member(entry, member, post)
            {
                let duty = Duty::Member { entry: number as u32, member };
                let since = self.context.clock.elapsed;
                self.state.enlist(index, Attendant { stub, duty, since, has_arrived: false });
            }
        }
    }

    /// The existing stub with a member's id, or a new stub with the state saved on the shelf.
    fn spawn_member(&mut self, entry: &EntryRow, member: u16, post: &Post) -> Option<Handle> {
        if self.state.members >= self.index.demand.budgets.members {
            self.retirer.report.hold_back(HeldBack::DEMAND);
            return None;
        }
        let id = member_id(entry.key, member);
        if let Some(stub) = self.retirer.traffic.stubs.handle_of_id(id) {
            return self.reclaim(entry, stub);
        }
        let saved = self.retirer.shelf.find(id).map(|shelved| shelved.saved);
        if saved.is_some_and(|saved| saved.is_dead)
            || !self.catalogue.ask_for(entry.archetype)
            || !self.is_open(post)
            || !self.may_change()
        {
            return None;
        }
        let mut spawn = Spawn::new(entry.kind, Priority::Community, post.spot.position);
        (spawn.id, spawn.archetype, spawn.look) =
            (id, entry.archetype, self.look_of(entry.kind, entry.archetype, (id.0 >> 24) as u16));
        (spawn.user, spawn.state) = saved.map_or((0, 0), |saved| (saved.user, saved.state));
        spawn.priority = saved.map_or(spawn.priority, |saved| saved.priority.max(spawn.priority));
        let roles = RoleFlags::MEMBER | saved.map_or(RoleFlags::empty(), |saved| saved.roles());
        let stub = self.request_stub_for_post(spawn, post, roles)?;
        self.retirer.shelf.equip(self.retirer.traffic.stubs, stub, id);
        Some(stub)
    }

    /// Reclaims a member that was dismissed when its community was removed, if its stub still exists. A stub of
    /// another archetype must despawn first.
    fn reclaim(&mut self, entry: &EntryRow, stub: Handle) -> Option<Handle> {
        let stubs = &mut *self.retirer.traffic.stubs;
        let location = stubs.find_for_host(stub).filter(|&at| {
            crate::state::stubs::kind_at(at) == Some(entry.kind)
                && stubs.lifecycle(at).archetype == entry.archetype
                && !stubs.is_leaving(at)
                && stubs.lifecycle(at).is(RoleFlags::MEMBER)
                && !stubs.lifecycle(at).is(RoleFlags::DEAD)
        })?;
        stubs.lifecycle_mut(location).set_despawn_request(None);
        stubs.set_priority(location, stubs.lifecycle(location).priority().max(Priority::Community));
        Some(stub)
    }

    pub(super) fn tend_member(
        &mut self,
        attendant: &mut Attendant,
        location: Location,
        entry: u32,
        member: u16,
    ) -> bool {
        let (index, entry) = (self.index, &self.index.entries[entry as usize]);
        let post = index.post_of(entry, index.phase_at(entry, self.hour()).1, member);
        let is_wanted = post.is_some_and(|post| self.is_kept(entry.kind, post));
        let reason = if post.is_some() { Reason::OutOfRange } else { Reason::Dismissed };
        if !is_wanted && self.retire_member(location, reason) {
            return false;
        }
        match post {
            Some(post) => self.keep_post(attendant, location, post, (Urgency::Habit, is_wanted)),
            None => {
                attendant.has_arrived = false;
                self.leave_post(location);
            }
        }
        true
    }

    /// Retires a member, unless the host needs it or an observer would notice.
    fn retire_member(&mut self, location: Location, reason: Reason) -> bool {
        let (context, stubs) = (self.context, &*self.retirer.traffic.stubs);
        let lifecycle = stubs.lifecycle(location);
        if self.is_kept_by_host(location)
            || lifecycle.priority() > Priority::Community
            || lifecycle.has(LifecycleFlags::REMEMBERED | LifecycleFlags::RIDING)
        {
            return false;
        }
        let spot = stubs.spot(context, stubs.kind(location), location.row());
        let transition = context.departure(&spot);
        transition != Transition::Wait
            && self.may_change()
            && self.retirer.retire(location, reason, transition)
    }
}
