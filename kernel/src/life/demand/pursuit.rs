//! A call with a moving target. The units chase the target, search for it when they lose it, and get out when it
//! has stopped among them.

use glam::{DVec3, Vec2};
use throng_derive::Persist;
use throng_layouts::Location;

use super::attendants::{Attendant, Duty};
use super::{Notice, Round, long_ticks};
use crate::base::random::Purpose;
use crate::life::behaviour::{Flank, Task, TaskKind, Urgency};
use crate::state::report::Subject;
use crate::state::stubs::columns::{LifecycleFlags, RoleFlags};
use crate::state::stubs::kind_at;
use crate::state::validate::{MAX_COUNT, is_position};
use crate::state::view::Transition;
use crate::{Control, EventKind, Kind, Target};

/// A unit finds the target within the first distance. The target is lost when no unit has been within the second
/// distance for this long.
const FINDING_M: f64 = 50.0;
const KEEPING_M: f64 = 120.0;
const LOSING_SECONDS: f32 = 8.0;
/// Beyond this distance, a unit needs a line of sight.
const HEARING_M: f64 = 8.0;
/// The search radius round the last known position starts at the first distance, and grows at this speed up to the
/// second.
const SEARCH_M: [f32; 2] = [40.0, 200.0];
const SEARCH_MPS: f32 = 3.0;
/// A target that has been slower than this for this long is caught by the units that have stopped this close.
const STOPPED_MPS: f32 = 0.7;
const STOPPED_SECONDS: f32 = 5.0;
const CAUGHT_M: f64 = 20.0;
/// A vehicle whose crew has got out is replaced when the target is this far from it.
const LEFT_BEHIND_M: f64 = 50.0;
/// An unseen vehicle that is not close is replaced once it has crawled for `STUCK_SECONDS`, or has been far away
/// for `FAR_SECONDS`.
const CLOSE_M: f64 = 28.0;
const CRAWLING_MPS: f32 = 2.0;
const STUCK_SECONDS: f32 = 1.0;
const FAR_M: f64 = 55.0;
const FAR_SECONDS: f32 = 2.0;
/// The distance between the points of a target's trail.
const STRIDE_M: f64 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
enum Stage {
    /// The units are given the target's position until one of them has found it.
    Reported,
    Seen,
    Lost,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Quarry {
    pub target: Target,
    stage: Stage,
    /// The ticks at which a unit was last near the target, and at which the target last moved.
    seen_at: u64,
    moved_at: u64,
    /// The target's recent positions, latest first and one stride apart. `None` until it has been located.
    trail: Option<[DVec3; 3]>,
}

impl Quarry {
    /// `old` is the previous state for the same target. Reporting a target again reveals it to units that have lost it.
    pub fn reported(target: Target, old: Option<Self>, now: u64) -> Self {
        let new = Self { target, stage: Stage::Reported, seen_at: now, moved_at: now, trail: None };
        old.map_or(new, |old| Self { stage: Stage::Reported, seen_at: now, ..old })
    }

    pub fn is_sound(&self) -> bool {
        self.seen_at.max(self.moved_at) < MAX_COUNT
            && self.trail.into_iter().flatten().all(is_position)
    }

    /// The point that new units head for, so that they approach from behind.
    pub fn trailing_point(&self) -> Option<DVec3> {
        self.trail.map(|trail| trail[2])
    }

    fn note(&mut self, position: DVec3) {
        let trail = self.trail.get_or_insert([position; 3]);
        if trail[0].distance(position) > 2.0 * STRIDE_M {
            *trail = [position; 3];
        } else if trail[0].distance(position) > STRIDE_M {
            *trail = [position, trail[0], trail[1]];
        }
    }
}

impl Round<'_> {
    /// Moves each pursuit's point with its target, unless the target is lost.
    pub(super) fn track_quarries(&mut self) {
        let (context, stubs, now) =
            (self.context, &*self.retirer.traffic.stubs, self.context.clock.elapsed);
        for (level, call) in (0..=u8::MAX).zip(&mut self.state.calls) {
            let Some((quarry, point)) =
                call.as_mut().and_then(|call| call.quarry.as_mut().zip(Some(&mut call.target)))
            else {
                continue;
            };
            let seen =
                stubs.locate(context, quarry.target).filter(|(position, _)| is_position(*position));
            let units = self.state.attendants.iter().filter(|it| it.duty == Duty::Responder(level));
            let positions = units
                .filter_map(|it| stubs.find(it.stub).filter(|&at| kind_at(at).is_some()))
                .map(|at| stubs.position(at, context.clock.now()));
            let nearest_m = seen.map_or(f64::MAX, |(target, _)| {
                let notices = |unit: &DVec3| {
                    let distance_m = unit.distance(target);
                    distance_m < HEARING_M
                        || (distance_m < KEEPING_M && !context.has_wall_between(target, *unit))
                };
                positions.filter(notices).map(|it| it.distance(target)).fold(f64::MAX, f64::min)
            });
            if nearest_m < if quarry.stage == Stage::Seen { KEEPING_M } else { FINDING_M }
                || (quarry.stage == Stage::Reported && seen.is_some())
            {
                quarry.seen_at = now;
            }
            let (stage, notice) = match quarry.stage {
                Stage::Reported if nearest_m < FINDING_M => (Stage::Seen, None),
                Stage::Lost if nearest_m < FINDING_M => {
                    (Stage::Seen, Some(Notice::TargetFound { level }))
                }
                Stage::Reported | Stage::Seen
                    if quarry.trail.is_some()
                        && now > quarry.seen_at + long_ticks(LOSING_SECONDS) =>
                {
                    (Stage::Lost, Some(Notice::TargetLost { level }))
                }
                stage => (stage, None),
            };
            if notice.is_none() || self.retirer.report.has_room(1) {
                quarry.stage = stage;
                notice.inspect(|&notice| {
                    self.retirer.report.emit(Subject::default(), EventKind::Demand(notice))
                });
            }
            if let Some((position, _)) = seen.filter(|_| quarry.seen_at == now) {
                *point = position.into();
                quarry.note(position);
            }
            if quarry.seen_at != now
                || seen.is_none_or(|(_, velocity)| velocity.length() > STOPPED_MPS)
            {
                quarry.moved_at = now;
            }
        }
    }

    /// Returns whether the unit is still on duty.
    pub(super) fn tend_pursuer(
        &mut self,
        unit: &mut Attendant,
        location: Location,
        level: u8,
        (quarry, point): (Quarry, DVec3),
    ) -> bool {
        let (context, stubs, now) =
            (self.context, &mut *self.retirer.traffic.stubs, self.context.clock.elapsed);
        let lifecycle = *stubs.lifecycle(location);
        let distance_m = stubs.position(location, context.clock.now()).distance(point);
        if lifecycle.control() == Control::Host || !self.retirer.report.has_room(2) {
            return true;
        }
        if lifecycle.has(LifecycleFlags::DRIVERLESS) {
            return distance_m < LEFT_BEHIND_M || self.dismiss(location);
        }
        let speed_mps = stubs.speed_mps(location, context.clock.now());
        let has_stopped = now > quarry.moved_at + long_ticks(STOPPED_SECONDS);
        let keeps_up = distance_m < CLOSE_M || (distance_m < FAR_M && speed_mps > CRAWLING_MPS);
        if keeps_up || has_stopped || quarry.stage == Stage::Lost {
            unit.since = now;
        }
        let patience_seconds = if distance_m < FAR_M { STUCK_SECONDS } else { FAR_SECONDS };
        let is_unseen = || {
            matches!(
                context.departure(&stubs.spot(context, stubs.kind(location), location.row())),
                Transition::Instant(_)
            )
        };
        if stubs.kind(location) == Kind::Vehicle
            && now > unit.since + long_ticks(patience_seconds)
            && is_unseen()
        {
            return self.dismiss(location);
        }
        stubs.lifecycle_mut(location).set_role(RoleFlags::POSTED, true);
        let has_caught = has_stopped && distance_m < CAUGHT_M;
        if has_caught && !unit.has_arrived && speed_mps < STOPPED_MPS {
            unit.has_arrived = true;
            self.retirer
                .report
                .emit(stubs.subject(location), EventKind::Demand(Notice::Arrived { level }));
            if stubs.kind(location) == Kind::Vehicle {
                self.fleet.dismount(context, stubs, unit.stub);
            }
        }
        unit.has_arrived &= has_caught;

        let duty = self.minds.duty_status(unit.stub).0;
        let task = if quarry.stage == Stage::Lost {
            let lost_seconds = now.saturating_sub(quarry.seen_at) as f32 / long_ticks(1.0) as f32;
            let draw = context.draw(Purpose::Demand, unit.stub.to_bits(), context.clock.frame);
            let way = (Vec2::new(draw.unit(), draw.then(0).unit()) * 2.0 - 1.0)
                * (SEARCH_M[0] + SEARCH_MPS * lost_seconds).min(SEARCH_M[1]);
            // Each unit searches the target's last known position first.
            let has_looked = duty.is_none_or(|duty| duty.kind == TaskKind::GoTo);
            duty.filter(|_| has_looked).unwrap_or(
                Task::new(TaskKind::GoTo)
                    .at((point + way.extend(0.0).as_dvec3() * f64::from(has_looked)).into()),
            )
        } else {
            let mut units =
                self.state.attendants.iter().filter(|it| it.duty == Duty::Responder(level));
            let number = units.position(|it| it.stub == unit.stub).unwrap_or(0);
            let flank = [Flank::Behind, Flank::Ahead, Flank::Right, Flank::Left][number % 4];
            Task::new(TaskKind::Pursue(flank)).at(point.into()).after(quarry.target)
        };
        if is_position(task.point)
            && duty.is_none_or(|duty| (duty.kind, duty.target) != (task.kind, task.target))
            && self.may_change()
        {
            self.minds.give_duty(
                context,
                self.retirer.traffic.stubs,
                self.retirer.report,
                unit.stub,
                (task, Urgency::Script),
            );
        }
        true
    }
}
