//! Questions about stubs, tokens and ledgers. Those by place look only at the cells concerned.

use glam::DVec3;
use throng_layouts::Location;

use super::World;
use crate::actors::Stage;
use crate::api::instances::{opacity, radians};
use crate::city::{FragmentId, MAX_COORDINATE_M};
use crate::stubs::columns::{ACTIVITY, FADE, IDENTITY, LOOK, Marks, REQUEST, TRAVEL};
use crate::stubs::{course, kind_at};
use crate::{
    Activity, ActorTier, Components, Handle, Kind, Ledger, Neighbour, Status, Stub, StubId, Token,
    VehicleDetail, Wait, driving, junctions,
};

/// A walker that has just left a wide footway may be this far outside its cell's box.
const STRAY_M: f64 = 26.0;
/// Up to this far, the grid of people is quicker than the lists of whole cells.
const GRID_SEARCH_M: f64 = 40.0;
const FIRST_SEARCH_M: f64 = 16.0;

impl World {
    /// A stub, whether pending, living or retired, until it is removed.
    pub fn stub(&self, handle: Handle) -> Option<Stub> {
        self.population.stubs.find_for_host(handle).map(|location| self.describe(location))
    }

    /// The same, by id.
    pub fn stub_by_id(&self, id: StubId) -> Option<Stub> {
        self.stub(self.population.stubs.handle_of_id(id)?)
    }

    /// Every stub on a lane, retired ones included until they are freed.
    pub fn stubs(&self) -> impl Iterator<Item = Stub> {
        let rows = |kind: Kind| {
            (0..self.population.stubs.table(kind).len())
                .map(move |row| Location::new(kind as usize, row))
        };
        Kind::ON_LANES
            .into_iter()
            .flat_map(rows)
            .filter(|&location| self.is_owned(location))
            .map(|location| self.describe(location))
    }

    /// The stubs within a distance of a point.
    pub fn stubs_within(&self, centre: [f64; 3], radius_m: f64) -> impl Iterator<Item = Handle> {
        let near = self.stubs_around(centre.into(), radius_m);
        near.filter(move |(_, position)| position.distance(centre.into()) <= radius_m)
            .map(|(stub, _)| stub)
    }

    /// The stubs in the box between two corners.
    pub fn stubs_in_box(&self, low: [f64; 3], high: [f64; 3]) -> impl Iterator<Item = Handle> {
        let on_grid = |corner: [f64; 3]| {
            DVec3::from(corner.map(|coordinate| {
                coordinate.clamp(-2.0 * MAX_COORDINATE_M, 2.0 * MAX_COORDINATE_M)
            }))
        };
        let (low, high) = (on_grid(low), on_grid(high));
        let near = self.stubs_around(low.midpoint(high), (high - low).truncate().length() / 2.0);
        near.filter(move |(_, position)| position.cmpge(low).all() && position.cmple(high).all())
            .map(|(stub, _)| stub)
    }

    /// Fills `nearest` with the stubs nearest to a point, nearest first, and gives the part it filled.
    pub fn nearest_stubs<'a>(
        &self,
        point: [f64; 3],
        nearest: &'a mut [Neighbour],
    ) -> &'a [Neighbour] {
        let (point, [low, high]) =
            (DVec3::from(point), self.context.city.bounds().map(DVec3::from));
        let farthest_m = (point - low).abs().max((point - high).abs()).length() + STRAY_M;
        let (mut radius_m, mut found) = (FIRST_SEARCH_M / 2.0, 0);
        while found < nearest.len() && radius_m < farthest_m && farthest_m.is_finite() {
            (radius_m, found) = (radius_m * 2.0, 0);
            for (stub, position) in self.stubs_around(point, radius_m) {
                let distance_m = position.distance(point);
                let place = nearest[..found]
                    .partition_point(|other| (other.distance_m, other.stub) < (distance_m, stub));
                if distance_m <= radius_m && place < nearest.len() {
                    found = (found + 1).min(nearest.len());
                    nearest[place..found].rotate_right(1);
                    nearest[place] = Neighbour { stub, distance_m };
                }
            }
        }
        &nearest[..found]
    }

    /// The stubs that are retired and not yet freed, in order of id.
    pub fn orphans(&self) -> impl ExactSizeIterator<Item = (StubId, Handle)> {
        self.deleter.orphans.iter().copied()
    }

    /// What a stub waits for: a vehicle that stands, or somebody at the kerb of a crossing.
    pub fn wait(&self, stub: Handle) -> Option<Wait> {
        let (context, population) = (&self.context, &self.population);
        let location = population.stubs.find_for_host(stub)?;
        if kind_at(location)? == Kind::Vehicle {
            return driving::wait_of(context, population, location.row());
        }
        let (table, row) = (population.stubs.table_at(location), location.row());
        let travel = &table[TRAVEL][row];
        let next =
            travel.next_lane.some().filter(|_| table[ACTIVITY][row] == Activity::Waiting as u8)?;
        junctions::crossing_wait(context, population, next, travel.free_speed_mps)
    }

    /// The detail of any living vehicle that has joined the city, whatever its level.
    pub fn vehicle(&self, stub: Handle) -> Option<VehicleDetail> {
        self.population.stubs.find_for_host(stub)?;
        self.fleet.vehicle(&self.context, &self.population, stub)
    }

    /// Those of a vehicle's occupants who are stubs.
    pub fn occupants(&self, vehicle: Handle) -> impl Iterator<Item = Handle> {
        self.fleet.occupants(vehicle)
    }

    /// How far a token has come. An ended one is known for at least
    /// [`Limits::reuse_delay_seconds`](crate::Limits::reuse_delay_seconds).
    pub fn token_status(&self, token: Token) -> Option<Status> {
        self.actors.tokens.status(token)
    }

    /// The parts that actors of a tier are built with.
    pub fn tier_components(&self, tier: ActorTier) -> Components {
        self.actors.components[tier as usize]
    }

    /// A fragment's ledger. Its target applies while it is in an observer's range.
    pub fn ledger(&self, fragment: FragmentId) -> Option<Ledger> {
        let (city, streets) = (&self.context.city, &self.population.streets);
        let cell = city.find_cell(fragment.cell())?;
        let kind = Kind::ON_LANES
            .into_iter()
            .find(|&kind| city.cells[cell].fragments_of(kind).contains(&fragment.index()))?;
        let target =
            streets.size_km(city, cell, fragment.index(), kind) * self.context.per_km[kind];
        Some(Ledger { target, actual: streets.cells[cell].counts[fragment.index()] })
    }

    fn is_owned(&self, location: Location) -> bool {
        !self.population.stubs.standing(location).has(Marks::DISOWNED)
    }

    /// The stubs of the cells within a level distance of a point.
    fn stubs_around(&self, centre: DVec3, radius_m: f64) -> impl Iterator<Item = (Handle, DVec3)> {
        let (context, stubs) = (&self.context, &self.population.stubs);
        let cells = context.city.cells_within(centre.truncate(), radius_m + STRAY_M);
        let by_grid =
            radius_m <= GRID_SEARCH_M && centre.abs().max_element() <= 2.0 * MAX_COORDINATE_M;
        let lists = cells.flat_map(|(cell, _)| Kind::ON_LANES.map(|kind| (cell, kind)));
        let lists = lists.filter(move |&(_, kind)| !(by_grid && kind == Kind::Person));
        let people = by_grid.then(|| stubs.people_around(centre, radius_m as f32));
        let people =
            people.into_iter().flatten().map(|row| Location::new(Kind::Person as usize, row));
        let rows = move |(cell, kind)| {
            stubs
                .rows_in(context, &self.population.streets, cell, kind)
                .map(move |row| Location::new(kind as usize, row))
        };
        let placed = move |at: Location| {
            (stubs.handle(at), course::position(stubs.table_at(at), at.row(), context.clock.now()))
        };
        let loose = self.population.hosted.loose(stubs).filter_map(|solid| stubs.find(solid.stub));
        people
            .chain(lists.flat_map(rows))
            .chain(loose)
            .chain(self.fleet.riders().filter_map(|rider| stubs.find(rider)))
            .filter(|&location| self.is_owned(location))
            .map(placed)
    }

    pub(crate) fn describe(&self, location: Location) -> Stub {
        let (stubs, clock) = (&self.population.stubs, &self.context.clock);
        let (table, row, standing) =
            (stubs.table_at(location), location.row(), stubs.standing(location));
        let (identity, record) = (table[IDENTITY][row], self.actors.record_of(standing));
        let mut stub = Stub {
            handle: stubs.handle(location),
            id: identity.id,
            user: identity.user,
            state: identity.state,
            kind: stubs.kind(location),
            archetype: standing.archetype,
            look: table[LOOK][row],
            priority: standing.priority(),
            control: standing.control(),
            is_pinned: standing.has(Marks::PINNED),
            is_savable: standing.is_savable(),
            status: Status::Queued,
            retired: standing.retired(),
            position: [0.0; 3],
            heading: 0.0,
            speed_mps: 0.0,
            activity: Activity::Standing,
            alpha: 0.0,
            lane: None,
            offset_m: 0.0,
            work_point: self.actors.tokens.place_of(stubs, location).map(|(point, _)| point),
            vehicle: standing
                .has(Marks::RIDING)
                .then(|| self.fleet.vehicle_of(stubs.handle(location)))
                .flatten(),
            tier: record.filter(|record| record.stage == Stage::Attached).map(|record| record.tier),
        };
        if kind_at(location).is_none() {
            return Stub { position: table[REQUEST][row].position, ..stub };
        }
        stub.status =
            match record.map(|record| (record.stage, self.actors.tokens.open(record.token))) {
                None | Some((Stage::Resting, _)) => Status::StubCreated,
                Some((_, Some(ticket))) => ticket.status,
                Some((_, None)) => Status::Ready,
            };
        stub.position = course::position(table, row, clock.now()).into();
        stub.heading = radians(course::heading(table, row, clock.now()));
        stub.activity = Activity::from_number(table[ACTIVITY][row]);
        stub.alpha = opacity(self.context.ramp.alpha(table[FADE][row], clock.beat()));
        if stub.vehicle.is_none() {
            stub.offset_m = stubs.lane_offset_m(&self.context, stub.kind, row);
        }
        (stub.speed_mps, stub.lane) =
            (table[TRAVEL][row].speed_mps, table[TRAVEL][row].lane.some());
        stub
    }
}
