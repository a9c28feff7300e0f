//! Response units. They have quest priority, so they displace background stubs. Once dismissed, they have no such
//! protection.

use std::ops::Range;

use glam::DVec3;
use throng_derive::Persist;
use throng_layouts::Location;

use super::attendants::{Attendant, Duty};
use super::index::Post;
use super::pursuit::Quarry;
use super::{Notice, Round, Sources, Spot};
use crate::base::error::{Error, Problem, at_most, position, require};
use crate::base::random::Purpose;
use crate::city::{LaneId, LanePoint};
use crate::life::behaviour::Urgency;
use crate::state::stubs::columns::RoleFlags;
use crate::state::validate::is_position;
use crate::{Activity, City, EventKind, Kind, PerKind, Priority, Spawn, Target, VehicleFlags};

const TARGET_M: f64 = 50.0;
/// A smaller move of the target is ignored, so that a host can repeat a call in every step without making the units
/// search for new routes.
const SAME_TARGET_M: f64 = 5.0;
/// The distance from the target at which units spawn.
const ENTRANCE_M: PerKind<Range<f32>> = PerKind::new(40.0..250.0, 100.0..400.0);
/// Pursuing units may spawn this close.
const PURSUIT_ENTRANCE_M: f32 = 42.0;

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Call {
    count: u16,
    pub target: [f64; 3],
    /// The lane nearest to the target, and the offset along it. A pursuit has no lane.
    lane: LaneId,
    offset_m: f32,
    pub quarry: Option<Quarry>,
}

impl Call {
    pub fn is_sound(&self, city: &City) -> bool {
        is_position(self.target)
            && self.offset_m.is_finite()
            && self.quarry.map_or_else(|| city.can_look_up(self.lane), |quarry| quarry.is_sound())
    }

    pub fn find_lane_again(
        &mut self,
        city: &City,
        kind: crate::Kind,
        changed: crate::city::CellId,
    ) {
        if self.quarry.is_none() && self.lane.cell() == changed {
            let near = city.nearest_or_awaited(self.target, kind, TARGET_M);
            (self.lane, self.offset_m) =
                near.map_or((LaneId::NONE, 0.0), |it| (it.lane, it.offset_m));
        }
    }

    fn post(&self) -> Post {
        let on_lane = LanePoint { position: self.target, lane: self.lane, offset_m: self.offset_m };
        Post { spot: Spot { activity: Activity::Watching, ..Spot::new(self.target) }, on_lane }
    }
}

impl Sources {
    /// The level, count, point and pursuit target of each call.
    pub fn calls(&self) -> impl Iterator<Item = (u8, u16, [f64; 3], Target)> {
        let levels = (0..=u8::MAX).zip(&self.state.calls);
        levels.filter_map(|(level, call)| {
            call.map(|call| {
                (level, call.count, call.target, call.quarry.map_or(Target::NONE, |it| it.target))
            })
        })
    }

    /// Restores a saved call. Its cell may be unloaded, and its level's budget may have shrunk. Returns `None` if
    /// the level no longer exists or no lane is near the target.
    pub fn call_again(&mut self, city: &City, level: u8, count: u16, at: [f64; 3]) -> Option<()> {
        let demand = &self.index.demand;
        let responder = demand.responders.get(usize::from(level))?;
        let kind = demand.kind_of(responder.archetype).ok()?;
        let LanePoint { position: target, lane, offset_m } =
            city.nearest_or_awaited(at, kind, TARGET_M)?;
        let count = count.min(responder.budget);
        self.state.calls[usize::from(level)] =
            Some(Call { count, target, lane, offset_m, quarry: None });
        Some(())
    }

    /// Sets how many units of a level are wanted, and where. `None` cancels the call.
    pub(super) fn call(
        &mut self,
        city: &City,
        level: u8,
        wanted: Option<(u16, [f64; 3])>,
    ) -> Result<(), Error> {
        let demand = &self.index.demand;
        let responder = demand.responders.get(usize::from(level));
        let responder = responder.ok_or(Error::new("level", Problem::NotApplicable))?;
        let call = wanted.map(|(count, target)| {
            at_most("count", count.into(), responder.budget.into())?;
            position("target", target)?;
            let far = Error::new("target", Problem::FarFromLanes { metres: TARGET_M as u32 });
            let near = city.nearest_lane(target, demand.kind_of(responder.archetype)?, TARGET_M);
            let LanePoint { position: target, lane, offset_m } = near.ok_or(far)?;
            Ok(Call { count, target, lane, offset_m, quarry: None })
        });
        let (call, count) = (call.transpose()?, wanted.map_or(0, |(count, _)| count));
        let standing = &mut self.state.calls[usize::from(level)];
        let is_near = |(old, new): &(Call, Call)| {
            old.quarry.is_none()
                && DVec3::from(old.target).distance(new.target.into()) < SAME_TARGET_M
        };
        let kept = standing.zip(call).filter(is_near).map(|(old, _)| Call { count, ..old });
        *standing = kept.or(call);
        self.keep_units(level, count, kept.is_some());
        Ok(())
    }

    /// Sets how many units of a level are wanted, and what they pursue.
    pub fn pursue(&mut self, level: u8, count: u16, target: Target, now: u64) -> Result<(), Error> {
        let responder = self.index.demand.responders.get(usize::from(level));
        at_most(
            "count",
            count.into(),
            responder.ok_or(Error::new("level", Problem::NotApplicable))?.budget.into(),
        )?;
        require(target.is_some(), "target", Problem::Missing)?;
        let standing = &mut self.state.calls[usize::from(level)];
        let old = standing.and_then(|call| call.quarry).filter(|old| old.target == target);
        let (point, quarry) =
            (standing.map_or([0.0; 3], |call| call.target), Quarry::reported(target, old, now));
        *standing = Some(Call {
            count,
            target: point,
            lane: LaneId::NONE,
            offset_m: 0.0,
            quarry: Some(quarry),
        });
        self.keep_units(level, count, old.is_some());
        Ok(())
    }

    fn keep_units(&mut self, level: u8, count: u16, is_same_target: bool) {
        let units = self.state.attendants.iter_mut().filter(|it| it.duty == Duty::Responder(level));
        for (number, unit) in (0..).zip(units) {
            unit.has_arrived &= is_same_target;
            unit.duty = if number < count { unit.duty } else { Duty::None };
        }
        self.state.must_review = true;
    }
}

impl Round<'_> {
    /// Requests the missing units, on lanes that no observer sees.
    pub(super) fn answer_calls(&mut self) {
        let (context, index) = (self.context, self.index);
        for (level, responder) in (0..=u8::MAX).zip(&index.demand.responders) {
            let (Some(call), Ok(kind)) =
                (self.state.calls[usize::from(level)], index.demand.kind_of(responder.archetype))
            else {
                continue;
            };
            let duty = Duty::Responder(level);
            let on_duty = self.state.attendants.iter().filter(|unit| unit.duty == duty).count();
            for number in on_duty..call.count.min(responder.budget).into() {
                if !context.may_spawn()
                    || call.quarry.is_some_and(|quarry| quarry.trailing_point().is_none())
                    || !self.catalogue.ask_for(responder.archetype)
                    || !self.may_change()
                {
                    break;
                }
                let draw = context.draw(Purpose::Demand, level.into(), context.clock.frame);
                let mut spawn = Spawn::new(kind, Priority::Quest, call.target);
                // The highest looks are buses.
                (spawn.archetype, spawn.look) = (
                    responder.archetype,
                    self.look_of(kind, responder.archetype, draw.then(number as u64).short() / 2),
                );
                let trailing_point = call.quarry.and_then(|quarry| quarry.trailing_point());
                let distance_m =
                    trailing_point.map_or(ENTRANCE_M[kind].clone(), |trailing_point| {
                        PURSUIT_ENTRANCE_M
                            - trailing_point
                                .distance(call.target.into())
                                .min(PURSUIT_ENTRANCE_M.into()) as f32
                            ..ENTRANCE_M[kind].end
                    });
                let start = self.find_entrance(
                    &spawn,
                    trailing_point
                        .map_or(call.post().point(), |trailing_point| trailing_point.as_vec3()),
                    distance_m,
                    false,
                );
                let Some(stub) = start.and_then(|start| {
                    self.retirer.requests().request_own(
                        &Spawn { position: start.position, ..spawn },
                        start,
                        RoleFlags::UNSEEN,
                    )
                }) else {
                    break;
                };
                let since = context.clock.elapsed;
                self.state.enlist(index, Attendant { stub, duty, since, has_arrived: false });
            }
        }
    }

    pub(super) fn tend_unit(
        &mut self,
        unit: &mut Attendant,
        location: Location,
        level: u8,
    ) -> bool {
        let Some(call) = self.state.calls[usize::from(level)] else {
            return self.dismiss(location);
        };
        if !self.retirer.traffic.stubs.lifecycle(location).is(RoleFlags::POSTED) {
            self.show_beacon(location, true);
        }
        if let Some(quarry) = call.quarry {
            return self.tend_pursuer(unit, location, level, (quarry, call.target.into()));
        }
        let had_arrived = unit.has_arrived;
        if self.retirer.report.has_room(2) {
            self.keep_post(unit, location, &call.post(), (Urgency::Script, false));
        }
        if unit.has_arrived && !had_arrived {
            let subject = self.retirer.traffic.stubs.subject(location);
            self.retirer.report.emit(subject, EventKind::Demand(Notice::Arrived { level }));
        }
        true
    }

    /// Sets or clears a vehicle's emergency flag. Does nothing if the limit on flagged vehicles is reached.
    pub(super) fn show_beacon(&mut self, location: Location, is_on: bool) {
        let (context, stubs) = (self.context, &*self.retirer.traffic.stubs);
        let stub = stubs.handle(location);
        if stubs.kind(location) == Kind::Vehicle
            && let Some(mut flags) = self.fleet.flags(stubs, stub)
            && flags.contains(VehicleFlags::EMERGENCY) != is_on
        {
            flags.set(VehicleFlags::EMERGENCY, is_on);
            _ = self.fleet.set_flags(context, stubs, stub, flags);
        }
    }
}
