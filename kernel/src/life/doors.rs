//! The flow of people through doors. On its cell's turn, each network of footways sends people in and brings others
//! out. The two rates are equal while the network is at its target, and unequal until it gets there.

use glam::{DVec3, Vec3Swizzles};
use throng_layouts::Location;

use crate::base::clock::ROUND_SECONDS;
use crate::base::random::{Draw, Purpose};
use crate::city::cell_places::Doorway;
use crate::city::{DoorId, DoorKind, FragmentId, LaneId};
use crate::life::behaviour::Minds;
use crate::lifecycle::company;
use crate::lifecycle::retire::{RETIRE_EVENTS, Retirer};
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::movement::place::{self, Placement};
use crate::movement::walking;
use crate::state::Context;
use crate::state::allowance::Allowance;
use crate::state::stubs::kind_at;
use crate::state::view::{Transition, Watcher};
use crate::{EventKind, Kind, LaneState, Reason};

/// A door has its normal flow only this close to an observer. Further away, the difference would not be visible.
const FLOW_M: f32 = 90.0;
/// A cell without such a door only corrects its ledger, on about one turn in this many.
const FAR_ROUNDS: f32 = 6.0;
/// The rates below are for this many people per kilometre of footway, and scale in proportion.
const USUAL_PER_KM: f32 = 60.0;
/// Minimum time in which a network's people are replaced, and minimum time in which a ledger error is corrected.
const MIN_STAY_SECONDS: f32 = 40.0;
const CORRECTING_SECONDS: f32 = 15.0;
/// The doors work at full capacity for an error of this fraction of the target.
const FULL_ERROR: f32 = 0.4;
/// Coming out is quicker than going in, so without this dead band a small network would exceed its target.
const SPARE_PEOPLE: f32 = 0.4;
/// A passer-by is sent to a door that is this far ahead, and at most this far to the side.
const ATTRACTION_M: std::ops::Range<f32> = 2.0..25.0;
const ASIDE_M: f32 = 3.0;
const LEVEL_M: f32 = 2.0;
/// The mean time that a passer-by takes to go in, and the time limits for a passer-by and for anyone else.
const GOING_IN_SECONDS: f32 = 14.0;
const MAX_GOING_IN_SECONDS: [f32; 2] = [90.0, 300.0];
/// Maximum number of people per flow in one turn.
const MAX_AT_ONCE: f32 = 4.0;
/// A closed door still lets a network fill and empty, at this fraction of its flow.
const CLOSED_SHARE: f32 = 0.03;
/// A person who comes out starts at this fraction of its speed.
const STARTING_SHARE: f32 = 0.7;

/// A door's flow in people per minute at normal hours, and its maximum flow in people per second to correct a ledger.
fn rates(kind: DoorKind) -> (f32, f32) {
    match kind {
        DoorKind::Home => (0.15, 0.06),
        DoorKind::Shop => (0.7, 0.3),
        DoorKind::Office => (0.4, 0.3),
        DoorKind::Station => (4.0, 1.0),
    }
}

/// The multipliers of the outward and the inward flow for a kind of door at a time of day.
fn shares(kind: DoorKind, hour: f64) -> [f32; 2] {
    match (kind, hour as u32) {
        (DoorKind::Home, 6..10) => [2.0, 0.4],
        (DoorKind::Home, 16..24) => [0.7, 2.0],
        (DoorKind::Office, 7..10) => [0.3, 3.0],
        (DoorKind::Office, 16..19) => [3.0, 0.3],
        (DoorKind::Station, 7..10 | 16..19) => [1.6; 2],
        (DoorKind::Shop, 8..21)
        | (DoorKind::Office, 10..16)
        | (DoorKind::Home | DoorKind::Station, _) => [1.0; 2],
        (DoorKind::Shop | DoorKind::Office, _) => [CLOSED_SHARE; 2],
    }
}

const OUT: usize = 0;
const IN: usize = 1;

/// The doors of one network.
#[derive(Clone, Copy)]
struct Network<'a> {
    context: &'a Context,
    cell: usize,
    /// The index of the network's first door among the cell's doors.
    first: usize,
    doors: &'a [Doorway],
}

impl Network<'_> {
    /// A door's outward and inward flow in people per second: the normal flow, and the maximum to correct the ledger.
    #[inline]
    fn flows(&self, Doorway { door, landing, .. }: &Doorway) -> [[f32; 2]; 2] {
        let (Context { view, clock, .. }, point) = (self.context, landing.as_vec3());
        let (mut is_near, mut is_kept) = (false, false);
        for (_, watcher) in view.ranging_in(self.cell) {
            is_near |= watcher.level_distance_squared(point)
                < (FLOW_M + watcher.spread_m) * (FLOW_M + watcher.spread_m);
            is_kept |= watcher.keep(Kind::Person, 0.0).holds(point);
        }
        let ((per_minute, max_per_second), shares) =
            (rates(door.kind), shares(door.kind, clock.hour));
        let usual = if is_near { per_minute / 60.0 * door.busyness } else { 0.0 };
        let correcting = if is_kept { max_per_second * door.busyness.min(1.0) } else { 0.0 };
        [shares.map(|share| share * usual), [correcting; 2]]
    }

    /// Picks a door at random, weighted by its normal or correcting flow in one direction. `total` is the sum of
    /// the weights.
    fn pick(
        &self,
        (is_correcting, way): (bool, usize),
        total: f32,
        draw: Draw,
    ) -> Option<(DoorId, &Doorway)> {
        let mut left = draw.unit() * total;
        let index = self.doors.iter().position(|doorway| {
            left -= self.flows(doorway)[usize::from(is_correcting)][way];
            left < 0.0
        })?;
        Some((self.id(index), &self.doors[index]))
    }

    fn id(&self, index: usize) -> DoorId {
        DoorId::new(self.context.city.cells[self.cell].id, self.first + index)
    }

    fn has(&self, fragment: FragmentId) -> bool {
        let cell = &self.context.city.cells[self.cell];
        fragment.cell() == cell.id
            && cell.places().networks.get(fragment.index()) == Some(&self.doors[0].network)
    }
}

pub(crate) struct Doors<'a> {
    pub retirer: Retirer<'a>,
    pub catalogue: &'a mut Catalogue,
    pub minds: &'a mut Minds,
    pub spawns: &'a mut Allowance,
}

impl Doors<'_> {
    /// `turns` are the cells whose turn it is.
    pub fn run(&mut self, turns: &[u32]) {
        let context = self.retirer.context;
        while self.retirer.report.has_room(RETIRE_EVENTS + 1)
            && let Some((stub, door)) = self.minds.doorways.inside.pop()
        {
            let stubs = &*self.retirer.traffic.stubs;
            let is_about =
                |&at: &Location| kind_at(at).is_some() && stubs.lifecycle(at).retired().is_none();
            if let Some(at) = stubs.find(stub).filter(is_about) {
                self.minds.end_going_in(stub);
                self.retirer.report.emit(stubs.subject(at), EventKind::WentIn { door });
                self.retirer.retire(at, Reason::Arrived, Transition::Instant(None));
            }
        }
        if !context.config.buildings || !context.may_spawn() {
            return;
        }
        self.minds.prune_bound(context.clock.frame);
        for cell in turns.iter().map(|&cell| cell as usize) {
            let (home, mut first) = (&context.city.cells[cell], 0);
            let is_in_range = |(_, it): (usize, &Watcher)| {
                let keyhole = &it.reach.people.keyhole;
                !it.is_blind
                    && home.distance_squared(keyhole.centre.as_dvec2())
                        < keyhole.in_view_outer_m * keyhole.in_view_outer_m
            };
            if home.places().doors.is_empty() || !context.view.ranging_in(cell).any(is_in_range) {
                continue;
            }
            let is_near = |(_, it): (usize, &Watcher)| {
                home.distance_squared(it.position.xy().as_dvec2())
                    < (FLOW_M + it.spread_m) * (FLOW_M + it.spread_m)
            };
            let rounds = if context.view.ranging_in(cell).any(is_near) { 1.0 } else { FAR_ROUNDS };
            if context.draw(Purpose::Door, home.id.0.into(), context.clock.frame).unit() * rounds
                >= 1.0
            {
                continue;
            }
            for doors in home.places().doors.chunk_by(|a, b| a.network == b.network) {
                self.tend(Network { context, cell, first, doors }, rounds * ROUND_SECONDS);
                first += doors.len();
            }
        }
    }

    fn tend(&mut self, network @ Network { context, cell, first, doors }: Network, seconds: f32) {
        let add = |sum: [[f32; 2]; 2], flows: [[f32; 2]; 2]| {
            [0, 1].map(|i| [0, 1].map(|j| sum[i][j] + flows[i][j]))
        };
        let totals @ [usual, [capacity, _]] =
            doors.iter().map(|it| network.flows(it)).fold([[0.0; 2]; 2], add);
        if capacity == 0.0
            || !self.retirer.traffic.streets.is_loaded(cell)
            || !self.minds.has_room_for_habits()
        {
            return;
        }
        let (target, count) = self.ledger(network);
        let flow = (usual[OUT].midpoint(usual[IN]) * context.per_km.people / USUAL_PER_KM)
            .min(target / MIN_STAY_SECONDS);
        let own = first..first + doors.len();
        let bound = self
            .minds
            .count_bound(|door| door.cell() == network.id(0).cell() && own.contains(&door.index()));
        // People on their way in, beyond the steady-state number, will soon reduce a surplus.
        let leaving = (bound as f32 - flow * GOING_IN_SECONDS).max(0.0);
        let error = if count > target {
            (target - count + leaving).min(0.0)
        } else {
            (target - count - SPARE_PEOPLE).max(0.0)
        };
        let correction = (capacity * (error.abs() / (FULL_ERROR * target + 1.0)).min(1.0))
            .min(error.abs() / CORRECTING_SECONDS);
        let (way, draw) = (
            if error > 0.0 { OUT } else { IN },
            context.draw(Purpose::Door, network.id(0).to_bits().into(), context.clock.frame),
        );
        // Reduce the opposite flow first, so that a small error changes no door's flow by much.
        let slack = correction.min(flow);
        let streams = [
            ((false, way), flow),
            ((false, 1 - way), flow - slack),
            ((true, way), correction - slack),
        ];
        for (stream @ (is_correcting, way), per_second) in streams {
            let draw = draw.then(u64::from(is_correcting)).then(way as u64);
            for number in 0..(per_second * seconds + draw.unit()).min(MAX_AT_ONCE) as u64 {
                let draw = draw.then(number);
                match network.pick(stream, totals[usize::from(is_correcting)][way], draw) {
                    Some((id, doorway)) if context.is_watched_from_indoors(id, doorway) => {}
                    Some((id, doorway)) if way == OUT => {
                        _ = self.bring_out(network, id, doorway, draw.then(1))
                    }
                    Some(_) if is_correcting => self.send_random_person_in(network, draw.then(1)),
                    Some((id, doorway)) => self.send_passer_by_in(id, doorway),
                    None => {}
                }
            }
        }
    }

    /// A network's target, and its count.
    fn ledger(&self, Network { context, cell, doors, .. }: Network) -> (f32, f32) {
        let (streets, networks) =
            (&*self.retirer.traffic.streets, &context.city.cells[cell].places().networks);
        let (mut size_km, mut count) = (0.0, 0);
        for fragment in (0..networks.len()).filter(|&it| networks[it] == doors[0].network) {
            size_km += streets.size_km(&context.city, cell, fragment, Kind::Person);
            count += streets.cells[cell].counts[fragment];
        }
        (size_km * context.per_km.people, count as f32)
    }

    fn bring_out(
        &mut self,
        Network { context, cell, .. }: Network,
        id: DoorId,
        doorway: &Doorway,
        draw: Draw,
    ) -> Option<()> {
        let Retirer { traffic, report, .. } = &mut self.retirer;
        let (city, home) = (&*context.city, &context.city.cells[cell]);
        let landing = (doorway.landing - home.origin).as_vec3();
        let track = &home.fragments.track[usize::from(doorway.fragment)];
        let (lane, offset_m) = (
            LaneId::new(home.id, track.lane.into()),
            track.lane_offset_m + track.nearest(landing.xy()).0 * track.length_m,
        );
        let (lane, offset_m) = match city.twin(lane).filter(|_| draw.unit() < 0.5) {
            Some(twin) => (twin, city.lane_row(twin).length_m - offset_m),
            None => (lane, offset_m),
        };
        let inside = doorway.point(-doorway.door.depth_m, doorway.side_m(city.keep_left));
        let on_lane = Placement::on_lane(context, Kind::Person, lane, offset_m, draw.short());
        let placement =
            Placement { point: (inside - home.origin).as_vec3().with_z(landing.z), ..on_lane };
        let may_come = traffic.stubs.living.people < context.budgets.stubs.people
            && traffic.streets.lane_state(city, lane) == LaneState::Open
            && !traffic.streets.forbids(doorway.landing.as_vec3())
            && !context.view.would_run_into(inside.as_vec3())
            && walking::has_room(&traffic.view().now(context), &placement);
        (may_come && self.spawns.has_one(report) && report.has_room(3)).then_some(())?;
        let row = self.catalogue.new_background(context, traffic.stubs, report, &placement)?;
        place::join(context, traffic, report, row, &placement);
        traffic.streets.enter(cell, placement.fragment, Kind::Person);
        self.spawns.spend();
        let (at, velocity) =
            (Kind::Person.at(row), doorway.outward * placement.speed_mps * STARTING_SHARE);
        walking::carry_on(
            traffic.stubs,
            row,
            doorway.outward,
            velocity.extend(0.0),
            context.clock.now(),
        );
        report.emit(traffic.stubs.subject(at), EventKind::CameOut { door: id });
        self.minds.lead_out(context, traffic.stubs, report, at, id);
        Some(())
    }

    fn may_go_in(&self, row: usize) -> bool {
        let stubs = &*self.retirer.traffic.stubs;
        self.minds.is_free(stubs, row)
            && company::leader_of(stubs, row).is_none()
            && company::party(stubs, row)
                .all(|it| stubs.lifecycle(Kind::Person.at(it)).is_expendable())
    }

    /// Sends in the nearest person who is about to pass a door.
    fn send_passer_by_in(&mut self, id: DoorId, doorway: &Doorway) {
        let (context, stubs) = (self.retirer.context, &*self.retirer.traffic.stubs);
        let passes = |&(row, offset): &(usize, glam::Vec3)| {
            let (at, way) = (Kind::Person.at(row), -offset.xy());
            let forward = stubs.facing(at, context.clock.now());
            let is_on_the_way =
                way.perp_dot(forward).abs() < ASIDE_M || stubs.area(&context.city, at).is_some();
            ATTRACTION_M.contains(&way.dot(forward)) && is_on_the_way && offset.z.abs() < LEVEL_M
        };
        let near = stubs.people_near(context, doorway.landing, ATTRACTION_M.end).filter(passes);
        let nearest = near
            .filter(|it| self.may_go_in(it.0))
            .min_by_key(|it| (it.1.length_squared().to_bits(), it.0));
        if let Some((row, _)) = nearest {
            self.minds.send_in(
                context,
                stubs,
                self.retirer.report,
                Kind::Person.at(row),
                (id, MAX_GOING_IN_SECONDS[0]),
            );
        }
    }

    /// Sends one of a network's people to the door that needs the smallest detour.
    fn send_random_person_in(
        &mut self,
        network @ Network { context, cell, doors, .. }: Network,
        draw: Draw,
    ) {
        let (stubs, now) = (&*self.retirer.traffic.stubs, context.clock.now());
        let own = stubs
            .rows_in(cell, Kind::Person)
            .filter(|&it| network.has(stubs.fragment(Kind::Person.at(it))));
        let Some(row) =
            own.filter(|&row| self.may_go_in(row)).min_by_key(|&row| draw.then(row as u64).bits())
        else {
            return;
        };
        let at = Kind::Person.at(row);
        let (position, forward) = (stubs.position(at, now), stubs.facing(at, now));
        let cost = |landing: DVec3| {
            let way = (landing - position).as_vec3();
            (1.5 * way.length() - way.xy().dot(forward)).to_bits()
        };
        let open = doors.iter().enumerate().filter(|(_, it)| it.door.busyness > 0.0);
        if let Some((index, _)) = open.min_by_key(|(_, it)| cost(it.landing)) {
            self.minds.send_in(
                context,
                stubs,
                self.retirer.report,
                at,
                (network.id(index), MAX_GOING_IN_SECONDS[1]),
            );
        }
    }
}
