//! The host's spawn requests. Each waits in the pending table until its cell is loaded, a slot and
//! budget are free, and it can spawn without a pop. All four are checked again at every try.

use glam::DVec3;
use throng_layouts::Location;

use super::SpawnPass;
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error;
use crate::base::error::{Error, Problem, in_range, require};
use crate::city::{CellId, LaneId, LanePoint};
use crate::lifecycle::retire::{RETIRE_EVENTS, Retirer};
use crate::movement::place::{Placement, Source};
use crate::movement::{driving, hosted, place};
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::stubs::columns::{
    IDENTITY, Identity, LIFECYCLE, LOOK, LifecycleFlags, REQUEST, Request, RoleFlags,
};
use crate::state::stubs::{PENDING_TABLE, Stubs, kind_at, reuse_delay};
use crate::state::tokens::{Ticket, TokenPurpose, Tokens};
use crate::state::view::{PopException, Transition};
use crate::{
    City, Control, Handle, HeldBack, Kind, Obstacle, Priority, Reason, Reply, Spawn, Status,
    StubId, Token,
};

/// The maximum distance from the requested position to a lane.
const SNAP_M: f64 = 30.0;
/// The same for a stub that the host moves, which needs a lane only for the ledger to count it on.
const HOSTS_SNAP_M: f64 = 1000.0;
/// The number of positions that a request cycles through, outward from the requested position.
const PLACES: u32 = 17;
/// The distance between those positions: one and a half body lengths.
const STRIDE_M: crate::PerKind<f32> = crate::PerKind::new(0.75, 7.5);

/// The obstacles that can delay a request.
pub(super) const OBSTACLES: [Obstacle; 5] =
    [Obstacle::HeldBack, Obstacle::CellOut, Obstacle::Budget, Obstacle::NoSlot, Obstacle::WouldPop];

fn snap_m(is_hosts: bool) -> f64 {
    if is_hosts { HOSTS_SNAP_M } else { SNAP_M }
}

fn is_barred(context: &Context, streets: &Streets, lane: LaneId) -> bool {
    streets.cells[context.city.cell_index(lane.cell())].is_barred(lane.index())
}

/// Finds lanes for the requests that wait for a cell which has just been added.
pub(crate) fn find_lanes_again(city: &City, stubs: &mut Stubs, cell: CellId) {
    let table = &mut stubs.store.tables[PENDING_TABLE];
    for row in 0..table.len() {
        let (is_hosts, request) =
            (table[LIFECYCLE][row].control() == Control::Host, &mut table[REQUEST][row]);
        if request.lane.cell() == cell {
            let near = city.nearest_lane(request.position, request.kind(), snap_m(is_hosts));
            (request.lane, request.offset_m) =
                near.map_or((LaneId::NONE, 0.0), |it| (it.lane, it.offset_m));
        }
    }
}

/// Borrows the state needed to queue a spawn request.
pub(crate) struct Requests<'a> {
    pub context: &'a Context,
    pub stubs: &'a mut Stubs,
    pub tokens: &'a mut Tokens,
    pub report: &'a mut Report,
}

impl Requests<'_> {
    fn issue_token(&mut self, stub: Handle) -> Result<Token, Error> {
        let ticket = Ticket::new(stub, TokenPurpose::Stub, Status::Queued);
        self.tokens.issue(self.context, ticket).ok_or(Error::new("token", Problem::Full))
    }

    fn add_for_host(&mut self, spawn: &Spawn) -> Result<Reply, Error> {
        let access = self.context.access(spawn.kind, spawn.look);
        let nearest = self.context.city.nearest_admitting(
            spawn.position,
            (spawn.kind, access),
            snap_m(spawn.is_hosts),
        );
        self.add_pending(spawn, nearest, self.stubs.max_ids(&self.context.config.limits))
    }

    /// Makes an internal spawn request, for an id that is not in use. The host gets no event for
    /// its token. Half of the pending table is reserved for the host's requests.
    pub fn request_own(
        &mut self,
        spawn: &Spawn,
        at: LanePoint,
        roles: RoleFlags,
    ) -> Option<Handle> {
        let (limits, stubs) = (&self.context.config.limits, &self.stubs);
        let has_room =
            stubs.store.tables[PENDING_TABLE].len() < limits.pending_spawns.div_ceil(2) as usize;
        let max_ids = stubs.max_ids(limits) + limits.shelved;
        let Some(Ok(Reply { stub, token })) =
            has_room.then(|| self.add_pending(spawn, Some(at), max_ids))
        else {
            self.report.hold_back(HeldBack::CAPACITY);
            return None;
        };
        self.tokens.tickets[token.0.index()].is_own = true;
        let location = self.stubs.find(stub)?;
        self.stubs.lifecycle_mut(location).set_role(roles, true);
        Some(stub)
    }

    fn add_pending(
        &mut self,
        spawn: &Spawn,
        nearest: Option<LanePoint>,
        max_ids: u32,
    ) -> Result<Reply, Error> {
        let (Context { config, clock, .. }, has_id) = (self.context, spawn.id != StubId(0));
        let (limits, stubs) = (&config.limits, &self.stubs);
        let (pending, listed) =
            (stubs.store.tables[PENDING_TABLE].len(), stubs.fixed_index(spawn.id));
        error::at_most("pending_spawns", pending + 1, limits.pending_spawns)?;
        if has_id && listed.is_err() {
            error::at_most("fixed_ids", stubs.fixed.len() + 1, max_ids)?;
        }
        let has_token = self.tokens.pool.has_free(clock.host_beat(), reuse_delay(config));
        require(has_token, "token", Problem::Full)?;
        let created = self.stubs.create([PENDING_TABLE, spawn.kind as usize], self.context);
        let (stub, location) = created.ok_or(Error::new("stub", Problem::Full))?;
        let token = self.issue_token(stub)?;
        let stubs = &mut self.stubs;
        match listed {
            Ok(index) => stubs.fixed[index].1 = stub,
            Err(index) if has_id => stubs.fixed.insert(index, (spawn.id, stub)),
            Err(_) => {}
        }

        let (table, row) = (stubs.table_at_mut(location), location.row());
        let id = if has_id { spawn.id } else { StubId(stub.to_bits()) };
        table[IDENTITY][row] =
            Identity { id, user: spawn.user, state: spawn.state, reservation: 0 };
        table[LOOK][row] = spawn.look;
        table[LIFECYCLE][row].archetype = spawn.archetype;
        table[LIFECYCLE][row].set_priority(spawn.priority);
        table[LIFECYCLE][row].set_control(if spawn.is_hosts {
            Control::Host
        } else {
            Control::Throng
        });
        table[REQUEST][row] = Request {
            position: spawn.position,
            token,
            lane: nearest.map_or(LaneId::NONE, |point| point.lane),
            offset_m: nearest.map_or(0.0, |point| point.offset_m),
            deadline: clock.after(limits.spawn_timeout_seconds),
            tries: 0,
            is_vehicle: spawn.kind as u16,
            is_forced: spawn.force.into(),
            obstacle: 0,
        };
        Ok(Reply { stub, token })
    }
}

/// The request handling that may revive a retiring stub, or retire a pending one.
impl Retirer<'_> {
    pub fn requests(&mut self) -> Requests<'_> {
        let Self { context, traffic, actors, report, .. } = self;
        Requests { context, stubs: traffic.stubs, tokens: &mut actors.tokens, report }
    }

    /// Handles a spawn command. It is a method of `Retirer` because it may revive a stub that is
    /// despawning.
    pub fn request_stub(&mut self, spawn: &Spawn) -> Result<Reply, Error> {
        error::position("position", spawn.position)?;
        in_range("archetype", [spawn.archetype], 0.0..=(MAX_ARCHETYPES - 1) as f64)?;
        require(spawn.id.is_fixed() || spawn.id == StubId(0), "id", Problem::NotApplicable)?;
        require(self.shelf.find(spawn.id).is_none(), "id", Problem::Taken)?;
        let stubs = &*self.traffic.stubs;
        let Some(known) = stubs.handle_of_id(spawn.id).and_then(|stub| stubs.find_for_host(stub))
        else {
            return self.requests().add_for_host(spawn);
        };
        let lifecycle = stubs.lifecycle(known);
        let kind = stubs.kind(known);
        let is_gone = lifecycle.retired().is_some() && stubs.lane(known).is_none();
        if is_gone {
            return self.requests().add_for_host(spawn);
        }
        require(
            kind == spawn.kind
                && (lifecycle.retired().is_some() || lifecycle.despawn_request().is_some()),
            "id",
            Problem::Taken,
        )?;
        self.keep(known, spawn)
    }

    /// Cancels a stub's removal.
    fn keep(&mut self, location: Location, spawn: &Spawn) -> Result<Reply, Error> {
        let subject = self.traffic.stubs.subject(location);
        let token = match kind_at(location) {
            None => self.traffic.stubs.table_at(location)[REQUEST][location.row()].token,
            Some(_) => self.requests().issue_token(subject.stub)?,
        };
        // The request may have been internal, but the host now waits for its token.
        self.actors.tokens.tickets[token.0.index()].is_own = false;
        let lifecycle = self.traffic.stubs.lifecycle_mut(location);
        lifecycle.set_despawn_request(None);
        lifecycle.set_flag(LifecycleFlags::FORCED_OUT, false);
        if lifecycle.retired().is_some() {
            self.revive(spawn.kind, location.row(), spawn.priority);
        } else {
            self.traffic.stubs.set_priority(location, spawn.priority);
        }
        if kind_at(location).is_some() {
            self.actors.tokens.end(
                self.context,
                self.report,
                (token, subject),
                Status::StubCreated,
                Obstacle::None,
            );
        }
        Ok(Reply { stub: subject.stub, token })
    }

    /// Ends the requests that were cancelled, cannot be met, or have timed out.
    pub fn end_failed_requests(&mut self) {
        for row in 0..self.traffic.stubs.store.tables[PENDING_TABLE].len() {
            let location = Location::new(PENDING_TABLE, row);
            let (lifecycle, request) = (
                self.traffic.stubs.lifecycle(location),
                self.traffic.stubs.table_at(location)[REQUEST][row],
            );
            let (status, obstacle) = match request.lane.some() {
                _ if lifecycle.retired().is_some() => continue,
                _ if lifecycle.despawn_request().is_some() => (Status::Cancelled, Obstacle::None),
                None => (Status::Failed, Obstacle::NoLaneNearby),
                Some(lane) if is_barred(self.context, self.traffic.streets, lane) => {
                    (Status::Failed, Obstacle::LaneClosed)
                }
                Some(_) if self.context.clock.has_passed(request.deadline) => {
                    (Status::TimedOut, OBSTACLES[request.obstacle as usize])
                }
                Some(_) => continue,
            };
            if self.report.has_room(RETIRE_EVENTS + 1) {
                let subject = self.traffic.stubs.subject(location);
                self.actors.tokens.end(
                    self.context,
                    self.report,
                    (request.token, subject),
                    status,
                    obstacle,
                );
                let reason = if status == Status::Cancelled {
                    Reason::HostRequest
                } else {
                    Reason::SpawnError
                };
                self.retire(location, reason, Transition::Instant(None));
            }
        }
    }
}

impl SpawnPass<'_> {
    /// Lists the requests in reverse order of service. They are served by priority, then by fewest
    /// tries.
    pub(super) fn list_requests(&mut self) {
        let (stubs, waiting) = (&*self.traffic.stubs, &mut self.spawner.waiting);
        let table = &stubs.store.tables[PENDING_TABLE];
        let is_open = |&row: &usize| {
            let (lifecycle, lane) = (&table[LIFECYCLE][row], table[REQUEST][row].lane.some());
            let is_usable =
                lane.is_some_and(|lane| !is_barred(self.context, self.traffic.streets, lane));
            is_usable && lifecycle.retired().is_none() && lifecycle.despawn_request().is_none()
        };
        let order = |row: usize| {
            (
                u8::MAX - table[LIFECYCLE][row].priority() as u8,
                table[REQUEST][row].tries,
                stubs.handle(Location::new(PENDING_TABLE, row)),
            )
        };
        waiting.clear();
        waiting.extend((0..table.len()).filter(is_open).map(order));
        waiting.sort_unstable_by(|a, b| b.cmp(a));
    }

    /// Tries to spawn a request's stub. The caller has room for two events.
    pub(super) fn serve_request(&mut self, stub: Handle) {
        let Some(location) = self.traffic.stubs.find(stub) else { return };
        for _ in 0..self.context.config.limits.slot_tries {
            let Err(obstacle) = self.try_request(location) else { return };
            let request = &mut self.traffic.stubs.table_at_mut(location)[REQUEST][location.row()];
            request.tries = request.tries.wrapping_add(1);
            request.obstacle =
                OBSTACLES.iter().position(|&known| known == obstacle).unwrap_or(0) as u32;
            if obstacle != Obstacle::NoSlot {
                // Restart from the requested position, and queue behind the requests with fewer
                // tries.
                request.tries = request.tries.checked_next_multiple_of(PLACES).unwrap_or(0);
                return;
            }
        }
    }

    fn try_request(&mut self, location: Location) -> Result<(), Obstacle> {
        let (context, stubs) = (self.context, &*self.traffic.stubs);
        let (request, subject) =
            (stubs.table_at(location)[REQUEST][location.row()], stubs.subject(location));
        let (kind, budget) = (request.kind(), context.budgets.stubs[request.kind()]);
        let mut placement =
            placement_for(context, &request, stubs.table_at(location)[LOOK][location.row()]);
        if !self.traffic.streets.cells[placement.cell].is_loaded {
            return Err(Obstacle::CellOut);
        }
        // Story and quest stubs may exceed the budget, into the headroom, until background stubs
        // despawn to make room.
        let displaces = stubs.lifecycle(location).priority() >= Priority::Quest
            && stubs.important[kind] < budget;
        if stubs.table(kind).is_full() || !(displaces || stubs.living[kind] < budget) {
            self.report.hold_back(HeldBack::STUB_BUDGET);
            return Err(Obstacle::Budget);
        }
        let lifecycle = *stubs.lifecycle(location);
        let is_hosts = lifecycle.control() == Control::Host;
        // A person from the shelf goes back to its own side of its footway, and an abandoned car to its kerb.
        let is_abandoned = lifecycle.has(LifecycleFlags::DRIVERLESS) && kind == Kind::Vehicle;
        let off_lane = self.left_off_lane(location);
        let keeps_side = kind == Kind::Person || (is_abandoned && off_lane.is_none());
        let in_place = off_lane.filter(|saved| self.may_return_in_place(saved));
        if lifecycle.is(RoleFlags::RESTORED) && keeps_side && request.tries % PLACES == 0 {
            placement.point = (DVec3::from(request.position)
                - context.city.cells[placement.cell].origin)
                .as_vec3();
        }
        if is_abandoned {
            placement.speed_mps = 0.0;
        }
        let source = if request.is_forced == 0 { Source::Nowhere } else { Source::Forced };
        // Where a stub starts that takes no lane.
        let loose_at =
            if is_hosts { Some(request.position) } else { in_place.map(|it| it.position) };
        if let Some(position) = loose_at {
            self.hosted.check_room(&context.config.limits).map_err(|_| Obstacle::HeldBack)?;
            placement.point =
                (DVec3::from(position) - context.city.cells[placement.cell].origin).as_vec3();
        }
        let has_room = match &in_place {
            Some(saved) => !self.is_in_traffic(saved),
            None => is_hosts || placement.has_room(context, self.traffic.view(), self.dots, source),
        };
        if !has_room {
            return Err(Obstacle::NoSlot);
        }
        let transition = match lifecycle.is(RoleFlags::RESTORED) {
            true => context.arrival_of_restored(&placement.spot(context)),
            false => context.arrival(&placement.spot(context)),
        };
        let transition =
            if request.is_forced != 0 || (is_hosts && !lifecycle.is(RoleFlags::RESTORED)) {
                transition.overridden(PopException::Forced)
            } else {
                transition
            };
        if transition == Transition::Wait
            || (transition == Transition::Fade && lifecycle.is(RoleFlags::UNSEEN))
        {
            return Err(Obstacle::WouldPop);
        }
        if !self.traffic.stubs.tiles[kind].has_free_block() {
            return Err(Obstacle::Budget);
        }
        let joined =
            self.traffic.stubs.store.relocate(location, kind as usize).ok_or(Obstacle::Budget)?;
        self.traffic
            .stubs
            .lifecycle_mut(joined)
            .set_role(RoleFlags::RESTORED | RoleFlags::UNSEEN, false);
        let saved = self.shelf.check_out(self.traffic.stubs, joined);
        placement.arrive_by(transition, context, self.report);
        let (row, takes_lane) = (joined.row(), loose_at.is_none());
        place::create(context, &mut self.traffic, self.report, row, &placement, takes_lane);
        self.traffic.streets.enter(placement.cell, placement.fragment, kind);
        if let Some(position) = loose_at {
            let (stub, heading) = (subject.stub, saved.or(in_place).map(|saved| saved.heading));
            hosted::adopt(context, &mut self.traffic, self.hosted, stub, position.into(), heading);
        } else if is_abandoned {
            driving::stay_put(context, &mut self.traffic, joined.row(), &placement);
        }
        self.tokens.end(
            context,
            self.report,
            (request.token, subject),
            Status::StubCreated,
            Obstacle::None,
        );
        self.spawner.spawns.spend();
        Ok(())
    }
}

/// The position for a request's next try: the requested one, then alternately ahead of it and
/// behind it.
fn placement_for(context: &Context, request: &Request, look: u16) -> Placement {
    let (kind, attempt) = (request.kind(), request.tries % PLACES);
    let aside_m =
        attempt.div_ceil(2) as f32 * STRIDE_M[kind] * if attempt % 2 == 1 { 1.0 } else { -1.0 };
    Placement::on_lane(context, kind, request.lane, request.offset_m + aside_m, look)
}
