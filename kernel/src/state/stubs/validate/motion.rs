//! Checks the private columns of people and vehicles, and the vehicles' paths. The shared columns
//! must be valid.

use throng_layouts::RowBlock;

use super::are_zero;
use crate::base::error::{Error, corrupt, ensure};
use crate::state::Context;
use crate::state::junctions::Turn;
use crate::state::stubs::Stubs;
use crate::state::stubs::course::StatusFlags;
use crate::state::stubs::driver::{Cause, Driver};
use crate::state::stubs::paths::LEGS;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::walker::WalkerFlags;
use crate::state::validate::are_finite;
use crate::{City, Kind};

impl Stubs {
    pub(super) fn validate_walkers(&self, context: &Context) -> Result<(), Error> {
        ensure(
            self.trips.iter().all(|it| it.is_in_range()),
            "stubs.trips",
            "numbers must be in range",
        )?;
        let tiles = &self.tiles.people;
        for (block, walkers) in self.walkers.iter().enumerate() {
            let numbers = [
                &walkers.start_x,
                &walkers.start_y,
                &walkers.start_z,
                &walkers.along_x,
                &walkers.along_y,
                &walkers.length_m,
                &walkers.slope,
                &walkers.room_m,
                &walkers.next_room_m,
                &walkers.next_x,
                &walkers.next_y,
                &walkers.mitre,
                &walkers.facing_x,
                &walkers.facing_y,
                &walkers.own_line,
                &walkers.free_mps,
                &walkers.frustration_seconds,
                &walkers.gate_check_seconds,
                &walkers.road_check_seconds,
                &walkers.setback_m,
            ];
            ensure(
                numbers.into_iter().all(|column| are_finite(column)),
                "stubs.walkers",
                "numbers must be finite",
            )?;
            let statuses = &tiles.statuses[block];
            for row in tiles.slots_of(block).map(Slot::row) {
                let (walker, is_on_lane) = (walkers.get(row), statuses.lane[row].some().is_some());
                let is_copy = (walker.lane, walker.next_lane)
                    == (statuses.lane[row], statuses.next_lane[row])
                    && walker.fragment.some() == is_on_lane.then_some(statuses.fragment[row]);
                ensure(
                    is_copy,
                    "stubs.walkers",
                    "its lanes and fragment must equal the shared ones",
                )?;
                let is_listed = statuses.flags[row] & StatusFlags::LISTED.bits() != 0;
                let fits = is_listed == (is_on_lane && walker.has(WalkerFlags::CROSSED));
                ensure(
                    fits,
                    "stubs.flags",
                    "a person must be listed exactly if vehicles cross its lane",
                )?;
                if is_on_lane {
                    let fragments = context.city.lane_row(walker.lane).fragments();
                    let is_on_area = context.city.area_of(walker.fragment).is_some();
                    let has_trip = self.trips.len() >= self.slots.len();
                    let fits =
                        walker.has(WalkerFlags::ON_AREA) == is_on_area && (has_trip || !is_on_area);
                    ensure(
                        fits,
                        "stubs.walkers",
                        "its walk area flag must agree with its fragment",
                    )?;
                    let is_last = !is_on_area && walker.fragment.index() + 1 == fragments.end;
                    let fits = walker.has(WalkerFlags::LAST) == is_last && walker.length_m > 0.0;
                    ensure(
                        fits,
                        "stubs.walkers",
                        "its length must be positive, and its last-fragment flag correct",
                    )?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn validate_drivers(&self, context: &Context) -> Result<(), Error> {
        let in_use = self
            .paths
            .count_in_use()
            .ok_or(corrupt("stubs.paths", "each id must be in range, and either in use or free"))?;
        let (tiles, mut on_lanes) = (&self.tiles.vehicles, 0);
        for slot in (0..self.drivers.len()).flat_map(|block| tiles.slots_of(block)) {
            let (statuses, row) = (&tiles.statuses[slot.block()], slot.row());
            let (driver, is_on_lane) =
                (self.drivers[slot.block()].get(row), statuses.lane[row].some().is_some());
            self.validate_driver(&context.city, &driver)?;
            let is_copy = driver.details.lane == statuses.lane[row]
                && driver.details.fragment.some() == is_on_lane.then_some(statuses.fragment[row]);
            ensure(is_copy, "stubs.drivers", "its lane and fragment must equal the shared ones")?;
            let fits = driver.id.some().is_some() == is_on_lane;
            ensure(fits, "stubs.drivers", "a vehicle must have a path exactly if it is on a lane")?;
            let is_clean = is_on_lane || are_zero(&self.drivers[slot.block()], row..row + 1);
            ensure(is_clean, "stubs.drivers", "a vehicle on no lane must have a row of zeros")?;
            if is_on_lane {
                self.validate_presence(slot, &driver)?;
                self.validate_path(&context.city, &driver)?;
                let hold = driver.details.hold;
                let is_known = !Turn::now(&context.clock).is_before(hold.until)
                    || hold.lane.some().is_none_or(|lane| context.city.can_look_up(lane));
                ensure(is_known, "stubs.hold", "its lane must be in the city")?;
                on_lanes += 1;
            }
        }
        ensure(on_lanes == in_use, "stubs.paths", "each path in use must be a vehicle's")
    }

    fn validate_driver(&self, city: &City, driver: &Driver) -> Result<(), Error> {
        let details = &driver.details;
        let numbers = [
            driver.offset_m,
            driver.half_length_m,
            driver.temper,
            driver.free_mps,
            driver.leader_shift_m,
            driver.leader_parted_m,
            driver.leader_until_m,
            driver.granted_m,
            driver.line_m,
            driver.joint_m,
            driver.rest_m,
            driver.aimed_m,
            driver.turn_per_m,
            driver.slow_m,
            driver.slow_mps,
            driver.halt_m,
            driver.wary_m,
            driver.milestone_m,
            driver.anchor_m,
            driver.ask_seconds,
            driver.change_seconds,
            driver.stood_seconds,
            driver.thought_seconds,
            driver.activity_seconds,
            details.lane_start_m,
            details.half_width_m,
        ];
        ensure(are_finite(&numbers), "stubs.drivers", "numbers must be finite")?;
        let are_in_pool = [driver.id, driver.leader, details.line_blocker]
            .into_iter()
            .all(|id| self.paths.has(id));
        ensure(
            are_in_pool,
            "stubs.drivers",
            "its own id, its leader's and its blocker's must be in range",
        )?;
        let is_cause = |cause: Cause| cause == Cause::NONE || cause.get().is_some();
        let is_in_range =
            [driver.cause, driver.line_cause, driver.halt_cause].into_iter().all(is_cause)
                && details.gate.signal.max(details.line_signal) as usize <= city.signals.len();
        ensure(is_in_range, "stubs.drivers", "its causes and signals must be in range")
    }

    fn validate_presence(&self, slot: Slot, driver: &Driver) -> Result<(), Error> {
        let presence = self.paths.presence(driver.id);
        let is_own = presence.stub == self.handle_in(Kind::Vehicle, slot);
        ensure(is_own, "stubs.presences", "each must name its own vehicle")?;
        let course = self.tiles.vehicles.courses[slot.block()].get(slot.row());
        let status = self.tiles.vehicles.statuses[slot.block()].get(slot.row());
        let copies = [
            (presence.offset_m, driver.offset_m),
            (presence.granted_m, driver.granted_m),
            (presence.rest_m, driver.rest_m),
            (presence.halt_m, driver.halt_m),
            (presence.half_length_m, driver.half_length_m),
            (presence.rear_m, driver.details.rear_m),
            (presence.speed_mps, course.speed_mps),
            (presence.acceleration_mps2, status.acceleration_mps2),
            (presence.duration_seconds, status.duration_seconds),
        ];
        let is_copy =
            presence.since == course.since && copies.iter().all(|(copy, own)| copy == own);
        ensure(is_copy, "stubs.presences", "each must equal its vehicle's state")
    }

    fn validate_path(&self, city: &City, driver: &Driver) -> Result<(), Error> {
        let (presence, path) = (self.paths.presence(driver.id), self.paths.path(driver.id));
        let (count, legs) = (presence.leg_count(), self.paths.legs(driver.id));
        let unneeded = usize::from((driver.first_needed as u8).wrapping_sub(presence.first));
        ensure(
            count <= LEGS && unneeded < count,
            "stubs.legs",
            "a path must have a leg that is needed, and fit its ring",
        )?;
        let are_roads = legs.clone().all(|leg| {
            city.has_lane_for(Kind::Vehicle, leg.lane) && are_finite(&[leg.start_m, leg.length_m])
        });
        ensure(are_roads, "stubs.legs", "each must be a finite stretch of a vehicle lane")?;
        let are_joined = legs.clone().zip(legs.clone().skip(1)).all(|(leg, next)| {
            leg.start_m <= next.start_m && city.next_lanes(leg.lane).any(|lane| lane == next.lane)
        });
        ensure(are_joined, "stubs.legs", "each must lead on to the next")?;
        let holds_own = legs.clone().any(|leg| leg.lane == driver.details.lane);
        ensure(holds_own, "stubs.legs", "a vehicle must hold its own lane")?;
        let are_roads = path.loans.iter().all(|loan| {
            loan.from_m.is_finite()
                && loan.lane.some().is_none_or(|lane| city.has_lane_for(Kind::Vehicle, lane))
        });
        ensure(are_roads, "stubs.loans", "each must name a vehicle lane, or none")?;
        ensure(
            are_finite(bytemuck::cast_slice(&[path.swerve])),
            "stubs.swerve",
            "numbers must be finite",
        )
    }
}
