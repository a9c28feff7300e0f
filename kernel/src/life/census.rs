//! Finds and describes stubs, for both the world's queries and the host's systems.

use glam::DVec3;
use throng_layouts::Location;

use crate::base::api::instances::{opacity, radians};
use crate::city::MAX_COORDINATE_M;
use crate::life::vehicles::Fleet;
use crate::lifecycle::actors::{Actors, Stage};
use crate::movement::hosted::Hosted;
use crate::state::Context;
use crate::state::stubs::columns::{IDENTITY, LOOK, LifecycleFlags, REQUEST};
use crate::state::stubs::{Stubs, kind_at};
use crate::{Activity, Handle, Kind, Neighbour, Status, Stub, StubId};

/// A pedestrian who has just left a wide footway may be this far outside its cell's bounding box.
const STRAY_M: f64 = 26.0;
const FIRST_SEARCH_M: f64 = 16.0;

/// All the state needed to locate and describe a stub.
#[derive(Clone, Copy)]
pub(crate) struct Census<'a> {
    pub context: &'a Context,
    pub stubs: &'a Stubs,
    pub hosted: &'a Hosted,
    pub actors: &'a Actors,
    pub fleet: &'a Fleet,
}

impl Census<'_> {
    pub fn stub(self, handle: Handle) -> Option<Stub> {
        self.stubs.find_for_host(handle).map(|location| self.describe(location))
    }

    pub fn stub_by_id(self, id: StubId) -> Option<Stub> {
        self.stub(self.stubs.handle_of_id(id)?)
    }

    pub fn stubs_within(self, centre: [f64; 3], radius_m: f64) -> impl Iterator<Item = Handle> {
        let near = self.stubs_around(centre.into(), radius_m);
        near.filter(move |(_, position)| position.distance(centre.into()) <= radius_m)
            .map(|(stub, _)| stub)
    }

    pub fn stubs_in_box(self, low: [f64; 3], high: [f64; 3]) -> impl Iterator<Item = Handle> {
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

    pub fn nearest_stubs(self, point: [f64; 3], nearest: &mut [Neighbour]) -> &[Neighbour] {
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

    pub fn is_owned(self, location: Location) -> bool {
        !self.stubs.lifecycle(location).has(LifecycleFlags::DISOWNED)
    }

    /// A superset of the stubs within a horizontal distance of a point.
    fn stubs_around(self, centre: DVec3, radius_m: f64) -> impl Iterator<Item = (Handle, DVec3)> {
        let (context, stubs) = (self.context, self.stubs);
        let on_lanes = Kind::ON_LANES.into_iter().flat_map(move |kind| {
            // Add a margin for `f32` rounding, which is significant far from the origin and for a large radius.
            let reach_m =
                (radius_m + 0.1 + 1.0e-6 * (radius_m + centre.abs().max_element())) as f32;
            let slots = stubs.slots_around(context, kind, centre, reach_m);
            slots.map(move |(slot, _)| kind.at(stubs.row_of(kind, slot)))
        });
        let placed =
            move |at: Location| (stubs.handle(at), stubs.position(at, context.clock.now()));
        let loose = self.hosted.loose(stubs).filter_map(|(solid, _)| stubs.find(solid.stub));
        let loose = loose.filter(|&at| stubs.lifecycle(at).retired().is_none());
        // A replica's stubs hold no lanes, and are few.
        let copies = Kind::ON_LANES
            .into_iter()
            .filter(|_| context.is_replica())
            .flat_map(|kind| stubs.locations(kind));
        let copies = copies.filter(|&at| {
            stubs.lifecycle(at).retired().is_none()
                && !stubs.lifecycle(at).has(LifecycleFlags::RIDING)
        });
        on_lanes
            .chain(loose)
            .chain(copies)
            .chain(self.fleet.riders().filter_map(|rider| stubs.find(rider)))
            .filter(move |&location| self.is_owned(location))
            .map(placed)
    }

    pub fn describe(self, location: Location) -> Stub {
        let (stubs, clock) = (self.stubs, &self.context.clock);
        let (table, row, lifecycle) =
            (stubs.table_at(location), location.row(), stubs.lifecycle(location));
        let (identity, record) = (table[IDENTITY][row], self.actors.record_of(lifecycle));
        let mut stub = Stub {
            handle: stubs.handle(location),
            id: identity.id,
            user: identity.user,
            state: identity.state,
            kind: stubs.kind(location),
            archetype: lifecycle.archetype,
            look: table[LOOK][row],
            priority: lifecycle.priority(),
            control: lifecycle.control(),
            is_pinned: lifecycle.has(LifecycleFlags::PINNED),
            is_savable: lifecycle.is_savable(),
            status: Status::Queued,
            retired: lifecycle.retired(),
            position: [0.0; 3],
            heading: 0.0,
            speed_mps: 0.0,
            activity: Activity::Standing,
            alpha: 0.0,
            lane: None,
            offset_m: 0.0,
            work_point: self.actors.tokens.place_of(stubs, location).map(|(point, _)| point),
            vehicle: lifecycle
                .has(LifecycleFlags::RIDING)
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
        stub.position = stubs.position(location, clock.now()).into();
        stub.heading = radians(stubs.heading(location, clock.now()));
        stub.activity = stubs.activity(location);
        stub.alpha = opacity(self.context.ramp.alpha(stubs.fade(location), clock.beat()));
        stub.lane = stubs.lane(location);
        if stub.lane.is_some() {
            stub.offset_m = stubs.lane_offset_m(self.context, stub.kind, row);
        }
        stub.speed_mps = stubs.speed_mps(location, clock.now());
        stub
    }
}
