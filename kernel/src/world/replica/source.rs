//! Reads a server's world for its clients.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{Location, prefetch};

use super::facts::{ComponentKey, Conditions, Details, Identity, OnLine, Range, Sighting};
use crate::city::LaneId;
use crate::life::vehicles::{Fleet, Seated};
use crate::state::stubs::columns::{IDENTITY, LOOK, LifecycleFlags};
use crate::state::stubs::course::{Block, TURN_UNIT};
use crate::state::stubs::intent::Conduct;
use crate::state::stubs::kind_at;
use crate::state::view::watcher::BORDER_M;
use crate::{
    Control, Handle, Kind, LaneState, Light, Lights, ParkedCar, PerKind, Priority, VehicleFlags,
    World,
};

/// How far a stub on a lane can be from its cell's lanes.
const STRAY_M: f32 = 40.0;

/// A server's world, between steps.
#[derive(Clone, Copy, Debug)]
pub struct Source<'w>(pub &'w World);

impl Source<'_> {
    /// Checks that the world is between steps, and is not a replica.
    pub fn check(self) -> Result<(), crate::Error> {
        self.0.check_owns_its_state("world")
    }

    /// The settings that a replica follows.
    pub fn conditions(self) -> Conditions {
        let context = &self.0.context;
        Conditions {
            hour: context.clock.hour as f32,
            day_speed: context.config.day_speed,
            per_km: context.per_km,
            signals: context.config.signals,
        }
    }

    /// The ranges in which the last step's observer with this id keeps stubs, and whether its fill
    /// is under way.
    pub fn ranges(self, observer: u64) -> Option<(PerKind<Range>, bool)> {
        let watcher = self.0.context.view.watchers.iter().find(|it| it.observer.id == observer)?;
        let ranges = PerKind::from_fn(|kind| {
            let reach = &watcher.reach[kind];
            Range {
                centre: reach.keyhole.centre,
                radius_m: reach.keyhole.in_view_outer_m + BORDER_M,
                inner_m: reach.keyhole.in_view_outer_m,
                min_m: reach.guard_m + BORDER_M,
            }
        });
        Some((ranges, watcher.is_blind))
    }

    /// Runs `work` on each item, on the world's executor.
    pub fn for_each<T: Send>(self, items: &mut [T], work: impl Fn(&mut T) + Sync) {
        let dispatcher = &self.0.context.dispatcher;
        let len = dispatcher.part_len(items.len(), 1).div_ceil(4).max(items.len().div_ceil(32));
        dispatcher
            .for_each_part(items.chunks_mut(len.max(1)), |part| part.iter_mut().for_each(&work));
    }

    /// Calls `each` for at least all the stubs of a kind within `radius_m` of `centre` that hold a
    /// lane and are not despawning.
    #[inline]
    pub fn scan(self, kind: Kind, centre: Vec2, radius_m: f32, mut each: impl FnMut(&Sighting)) {
        let (context, tiles) = (&self.0.context, &self.0.stubs.tiles[kind]);
        let now = context.clock.now();
        for (cell, _) in context.city.cells_within(centre.as_dvec2(), (radius_m + STRAY_M).into()) {
            for index in tiles.blocks_in(cell) {
                if let Some(next) = tiles.next_block(index) {
                    prefetch(&tiles.courses[next]);
                    prefetch(&tiles.statuses[next].lane);
                }
                let (header, block) = (&tiles.headers[index], Block { kind, ..tiles.block(index) });
                let origin = header.id.coarse_origin();
                let rows = block.within(context.simd, now, centre - origin, radius_m);
                for row in throng_layouts::set_bits(rows.into()) {
                    if !block.courses.fade[row].is_out() {
                        each(&sighting(block, row, origin, now));
                    }
                }
            }
        }
    }

    /// Calls `each` for the stubs that hold no lane and are in no vehicle, with whether the host moves them.
    pub fn for_each_loose(self, mut each: impl FnMut(Sighting, bool)) {
        let (hosted, stubs) = (&self.0.hosted, &self.0.stubs);
        for at in (0..hosted.len()).filter_map(|index| self.find(hosted.stub_at(index))) {
            let lifecycle = stubs.lifecycle(at);
            if stubs.lane(at).is_none() && !lifecycle.has(LifecycleFlags::RIDING) {
                let is_moved = lifecycle.control() != Control::Throng
                    && stubs.activity(at) != crate::Activity::Dead;
                each(self.sighting_at(at), is_moved);
            }
        }
    }

    /// Calls `each` for the stubs in vehicles, with their motion relative to the vehicle, and the
    /// vehicle's slot and position.
    pub fn for_each_rider(self, mut each: impl FnMut(Sighting, u32, Vec3)) {
        let (context, stubs) = (&self.0.context, &self.0.stubs);
        let now = context.clock.now();
        for Seated { stub, vehicle, place, velocity } in self.0.fleet.seated(context, stubs) {
            let Some((at, vehicle_at)) = self.find(stub).zip(self.find(vehicle)) else { continue };
            let activity = stubs.activity(at);
            let heading = match velocity == Vec2::ZERO && activity == crate::Activity::Riding {
                true => 0,
                false => stubs.heading(at, now).wrapping_sub(stubs.heading(vehicle_at, now)),
            };
            let (slot, kind, velocity) = (stub.slot(), Kind::Person, velocity.extend(0.0));
            let sighting = Sighting {
                slot,
                kind,
                activity: activity as u8,
                heading,
                position: place,
                velocity,
                acceleration_mps2: 0.0,
                turn_rate: 0.0,
            };
            each(sighting, vehicle.slot(), stubs.position(vehicle_at, now).as_vec3());
        }
    }

    /// The handle of the stub in a sighting's slot.
    #[inline]
    pub fn handle(self, slot: u32) -> Handle {
        self.0.stubs.handle_at(slot)
    }

    /// A stub's identity.
    pub fn identity(self, stub: Handle) -> Identity {
        let stubs = &self.0.stubs;
        stubs.find(stub).map_or_else(Identity::default, |at| {
            let (table, row) = (stubs.table_at(at), at.row());
            Identity {
                id: table[IDENTITY][row].id,
                look: table[LOOK][row],
                archetype: stubs.lifecycle(at).archetype,
            }
        })
    }

    /// A stub's details. Indicators cost much more to compute than the rest, so they are off unless
    /// the stub `is_near`.
    pub fn details(self, stub: Handle, is_near: bool) -> Details {
        let (world, stubs) = (self.0, &self.0.stubs);
        let Some(at) = self.find(stub) else { return Details::default() };
        let priority = Priority::ALL[usize::from(stubs.lifecycle(at).rank())];
        if kind_at(at) != Some(Kind::Vehicle) {
            return Details { priority, ..Details::default() };
        }
        let mut lights = Lights::empty();
        if is_near {
            lights = world.vehicle(stub).map_or(lights, |it| it.lights - Lights::BRAKE);
            lights.set(
                Lights::HEAD,
                lights.contains(Lights::HEAD)
                    && !world.context.config.vehicles.is_dark(world.context.clock.hour as f32),
            );
        } else if priority != Priority::Background {
            let is_flagged = world
                .fleet
                .flags(stubs, stub)
                .is_some_and(|it| it.contains(VehicleFlags::EMERGENCY));
            lights.set(Lights::BEACON, is_flagged || stubs.intent(at).has(Conduct::SIREN));
        }
        let is_on_line = priority != Priority::Background && stubs.runs.index_of(stub).is_some();
        Details {
            priority,
            lights,
            occupants: Fleet::aboard(&world.context, stubs, at.row()),
            is_on_line,
        }
    }

    /// The trip of a vehicle that is on a line.
    pub fn on_line(self, stub: Handle) -> OnLine {
        let (context, stubs) = (&self.0.context, &self.0.stubs);
        let found = stubs.runs.index_of(stub).zip(self.find(stub));
        found.map_or_else(OnLine::default, |(index, at)| {
            let run = &stubs.runs.all[index];
            let service = &context.city.lines()[run.line as usize];
            let leg = stubs.lane(at).and_then(|lane| run.leg_of(service, lane));
            let offset_m =
                leg.map_or(0.0, |_| stubs.lane_offset_m(context, Kind::Vehicle, at.row()));
            let metres = service.starts_m[leg.unwrap_or(run.leg as usize)] + offset_m;
            OnLine { run: index as u32, trip: run.trip, metres: metres as u32 }
        })
    }

    /// Packs a component of a stub. Returns false if the stub does not have it. The key must be
    /// this world's.
    pub fn component(self, stub: Handle, key: ComponentKey, packed: &mut [u8]) -> bool {
        self.0.pack_component(stub, key.bit, packed)
    }

    /// Calls `each` with the id of every parked car within `radius_m` of `centre`, and possibly of
    /// some further away.
    pub fn for_each_parked(self, centre: Vec2, radius_m: f32, each: impl FnMut(u64)) {
        self.0.fleet.parking.for_each_near(&self.0.context, centre.as_dvec2(), radius_m, each);
    }

    /// The parked car with an id.
    pub fn parked_car(self, id: u64) -> Option<ParkedCar> {
        self.0.fleet.parking.car_with_id(&self.0.context, id)
    }

    /// Calls `each(junction, group, light)`, once or more, for the signals that the host has set in
    /// the cells that reach into a disc.
    pub fn for_each_set_signal(
        self,
        centre: Vec2,
        radius_m: f32,
        mut each: impl FnMut(u64, u8, Light),
    ) {
        let (city, junctions) = (&self.0.context.city, &self.0.junctions);
        if !junctions.are_lights_set {
            return;
        }
        for (_, cell) in city.cells_within(centre.as_dvec2(), radius_m.into()) {
            let rules = (0..cell.lanes.len()).map(|lane| city.rule(LaneId::new(cell.id, lane)));
            for index in rules.filter_map(|rule| rule.signal.checked_sub(1)) {
                let signal = &city.signals[index as usize];
                junctions.set_lights[index as usize]
                    .inspect(|&light| each(signal.junction, signal.group, light));
            }
        }
    }

    /// Calls `each` with the closed lanes of the cells that reach into a disc.
    pub fn for_each_closed_lane(self, centre: Vec2, radius_m: f32, each: impl FnMut(LaneId)) {
        let (city, streets) = (&self.0.context.city, &self.0.streets);
        if !streets.has_restrictions() {
            return;
        }
        let closed =
            city.cells_within(centre.as_dvec2(), radius_m.into()).flat_map(|(index, cell)| {
                let closed =
                    streets.cells[index].unopen_lanes().filter(|it| it.1 == LaneState::Closed);
                closed.map(|(lane, _)| LaneId::new(cell.id, lane))
            });
        closed.for_each(each);
    }

    /// The zones whose density multipliers the host has changed.
    pub fn set_zones(self) -> impl Iterator<Item = (u16, PerKind<f32>)> {
        let zones = self.0.city().zones().iter().zip(&self.0.streets.zones).zip(0..=u16::MAX);
        zones
            .filter(|((own, set), _)| set.density != own.density)
            .map(|((_, set), zone)| (zone, set.density))
    }

    /// A stub that is neither pending nor retired.
    fn find(self, stub: Handle) -> Option<Location> {
        self.0.find_living(stub).ok().filter(|&at| kind_at(at).is_some())
    }

    fn sighting_at(self, at: Location) -> Sighting {
        let ((kind, slot), stubs) = (self.0.stubs.slot_at(at), &self.0.stubs);
        let origin = stubs.tiles[kind].headers[slot.block()].id.coarse_origin();
        sighting(
            stubs.tiles[kind].block(slot.block()),
            slot.row(),
            origin,
            self.0.context.clock.now(),
        )
    }
}

#[inline(always)]
fn sighting(block: Block, row: usize, origin: Vec2, now: u32) -> Sighting {
    let point: Vec3 = block.point(row, now);
    let is_vehicle = block.kind == Kind::Vehicle;
    Sighting {
        slot: block.courses.member[row],
        kind: block.kind,
        activity: block.courses.activity[row],
        heading: block.heading(row, now),
        position: (point.xy() + origin).extend(point.z),
        velocity: block.velocity(row, now),
        acceleration_mps2: if is_vehicle { block.statuses.acceleration_mps2[row] } else { 0.0 },
        turn_rate: f32::from(block.courses.turn[row]) * TURN_UNIT,
    }
}
