//! Vehicle detail for a replica and its server. A replica assigns levels itself, and receives lights and occupants.

use glam::{Vec2, Vec3};

use super::riders::{Rider, Stage};
use super::seats::{self, Cabin};
use super::{Fleet, levels, living_row};
use crate::lifecycle::shelf::Shelf;
use crate::movement::routes::Routes;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::{Handle, Kind, Lights};

/// An occupant's position in its vehicle's frame: forwards, left and up.
pub(crate) struct Seated {
    pub stub: Handle,
    pub vehicle: Handle,
    pub place: Vec3,
    pub velocity: Vec2,
}

impl Fleet {
    /// A replica's complete update of its vehicles.
    pub fn tend_copies(
        &mut self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
        routes: &Routes,
        shelf: &mut Shelf,
        report: &mut Report,
    ) {
        // Stubs retire in the previous phase, so all their events are here.
        self.remove_retired(&report.coming, shelf);
        if std::mem::take(&mut self.must_review)
            || context.clock.is_turn(0)
            || context.view.has_jumped
        {
            self.riders.retain(|rider| stubs.find(rider.stub).is_some());
            for rider in &mut self.riders {
                if stubs.find(rider.stub).is_some_and(|at| stubs.lifecycle(at).retired().is_some())
                {
                    rider.stage = Stage::Gone;
                }
            }
            self.find_copied_candidates(context, stubs);
            self.review(context, stubs);
            self.records.retain(|record| !record.is_idle());
        }
        self.change_levels(context, stubs, report);
        self.describe_in_turn(context, streets, stubs, routes);
        self.parking.run_fades(context);
    }

    fn find_copied_candidates(&mut self, context: &Context, stubs: &Stubs) {
        let (config, now) = (&context.config.vehicles, context.clock.now());
        let max_count = levels::max_candidates(&context.budgets) + self.flagged;
        let cut_m =
            if context.view.has_jumped { config.dummy_m.max(config.real_m) } else { self.cut_m };
        let tiles = &stubs.tiles.vehicles;
        for watcher in &context.view.watchers {
            let (eye, reach_m) = (watcher.eye(), f64::from(cut_m * watcher.reach.vehicles.scale));
            for slot in (0..tiles.headers.len()).flat_map(|block| tiles.slots_of(block)) {
                let position = stubs.position_in(Kind::Vehicle, slot, now).truncate();
                if position.distance_squared(eye) < reach_m * reach_m
                    && self.records.len() < max_count
                {
                    self.find_or_add(stubs.handle_in(Kind::Vehicle, slot), now);
                }
            }
        }
    }

    /// Every occupant who is a stub.
    pub fn seated<'a>(
        &'a self,
        context: &'a Context,
        stubs: &'a Stubs,
    ) -> impl Iterator<Item = Seated> + 'a {
        self.riders.iter().filter(|rider| rider.stage != Stage::Gone).map(move |rider| {
            let Rider { stub, vehicle, place, rise_m, stage, .. } = *rider;
            let is_walking = !matches!(stage, Stage::Seated | Stage::Dead);
            let velocity = is_walking.then(|| living_row(stubs, vehicle)).flatten().map(|row| {
                const SECONDS: f32 = 0.1;
                { *rider }.walk(&Cabin::of(context, stubs, row), SECONDS) / SECONDS
            });
            Seated {
                stub,
                vehicle,
                place: place.extend(rise_m),
                velocity: velocity.unwrap_or_default(),
            }
        })
    }

    /// Records which vehicle a replica's person is in, if any. Returns false if there is no room for the rider.
    pub fn set_vehicle_of_copy(
        &mut self,
        context: &Context,
        stub: Handle,
        vehicle: Option<Handle>,
    ) -> bool {
        self.riders.retain(|rider| rider.stub != stub);
        let Some(vehicle) = vehicle else { return true };
        let has_room = self.has_room_for_rider(context);
        self.riders.extend(has_room.then_some(Rider {
            stub,
            vehicle,
            place: Vec2::ZERO,
            rise_m: 0.0,
            seat: 0,
            stage: Stage::Seated,
            is_across: false,
            is_coasting: false,
            slip: Vec3::ZERO,
        }));
        has_room
    }

    pub fn aboard(context: &Context, stubs: &Stubs, row: usize) -> u8 {
        seats::aboard(context, stubs.table(Kind::Vehicle), row)
    }

    pub fn describe_copy(stubs: &mut Stubs, row: usize, lights: Lights, occupants: u8) {
        seats::set_aboard(stubs.table_mut(Kind::Vehicle), row, occupants.min(u8::MAX - 1));
        let slot = stubs.slot(Kind::Vehicle, row);
        stubs.tiles.vehicles.statuses[slot.block()].cues[slot.row()] = lights.bits().into();
    }
}
