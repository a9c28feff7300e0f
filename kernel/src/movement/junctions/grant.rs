//! Checks whether a vehicle may be granted the next part of its path.

use std::ops::Range;

use glam::{DVec3, Vec3Swizzles};

use super::merge::Merge;
use super::{Holder, Pedestrian};
use crate::city::LaneId;
use crate::city::rules::{Other, Overlap};
use crate::movement::Lookout;
use crate::state::junctions::{OVERDUE_LEAD_SECONDS, Turn};
use crate::state::stubs::driver::Driver;
use crate::state::stubs::paths::{Leg, VehicleId};
use crate::{City, Wait, WaitCause};

/// The lead in the right-of-way order of a vehicle with priority. A yielding vehicle is let in after waiting this long.
pub(crate) const LEAD_SECONDS: f32 = 6.0;
/// A vehicle waits for pedestrians on a crossing who, when it arrives, will be between these distances from its
/// path. The first distance is half a crossing's width, by which an overlap is longer than the path.
const WALKER_WAY_M: [f32; 2] = [1.5, 4.0];
/// The mean speed of a vehicle that pulls away over a junction.
const PULLING_AWAY_MPS: f32 = 5.0;
/// A vehicle's path may loop and cross itself again further behind the vehicle than this.
const FOLLOWING_M: f32 = 20.0;
/// Cosine of the maximum angle between two lanes that count as running alongside.
const ALONGSIDE: f32 = 0.9;
/// A pedestrian on a crossing who is slower than this counts as standing.
const STANDING_MPS: f32 = 0.2;
/// The speed that a pedestrian who has just started may soon reach.
const BRISK_MPS: f32 = 1.6;
/// A queue must move up by this much before the vehicle checks for room again.
const ROOM_GAIN_M: f32 = 0.25;

/// Why a grant request was refused.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Refusal {
    pub wait: Wait,
    /// The vehicle being waited for, if any.
    pub blocker: VehicleId,
    /// Whether the cause will clear by itself, so that it is worth holding other traffic back until then.
    pub is_passing: bool,
    pub lasts: Lasts,
}

/// How long a refusal is known to last.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lasts {
    Unknown,
    Seconds(f32),
    /// Until the blocker's centre, or its resting point, passes this offset on the blocker's odometer.
    UntilPast(f32),
    UntilRestsPast(f32),
    /// While this lane has a demand with an earlier turn.
    WhileWanted(LaneId),
}

impl Refusal {
    fn by(holder: &Holder, cause: WaitCause, is_passing: bool, lasts: Lasts) -> Self {
        Self {
            wait: Wait::new(cause, holder.presence.stub),
            blocker: holder.id(),
            is_passing,
            lasts,
        }
    }
}

impl From<WaitCause> for Refusal {
    fn from(cause: WaitCause) -> Self {
        Self {
            wait: cause.into(),
            blocker: VehicleId::NONE,
            is_passing: false,
            lasts: Lasts::Unknown,
        }
    }
}

/// A vehicle that requests a grant.
pub(crate) struct Requester<'a> {
    pub lookout: Lookout<'a>,
    /// `None` for a vehicle that is not on the lane yet.
    pub driver: Option<&'a Driver>,
    pub speed_mps: f32,
    pub is_large: bool,
    pub turn: Turn,
}

impl Requester<'_> {
    /// Checks that no vehicle or pedestrian blocks, or has an earlier turn for, the range `wanted` along `legs`.
    pub fn check_overlaps(&self, legs: &[Leg], wanted: Range<f32>) -> Result<(), Refusal> {
        let mut passing = Ok(());
        for leg in legs {
            let part = wanted.start - leg.start_m..wanted.end - leg.start_m;
            for overlap in self.lookout.contested(leg.lane, |other| other != Other::Footway) {
                let checked = match overlap.other {
                    _ if !overlap.stretches[usize::from(self.is_large) + 1].meets(&part) => {
                        continue;
                    }
                    Other::Road => self.check_road((legs, leg), &overlap, &part),
                    _ => self.check_crossing(leg.lane, &overlap, &part),
                };
                if checked.is_err_and(|refusal| !refusal.is_passing) {
                    return checked;
                }
                passing = passing.and(checked);
            }
        }
        passing
    }

    fn check_road(
        &self,
        (legs, leg): (&[Leg], &Leg),
        overlap: &Overlap,
        part: &Range<f32>,
    ) -> Result<(), Refusal> {
        let (context, mut passing) = (self.lookout.context, Ok(()));
        for holder in self.lookout.holders(overlap.lane) {
            let buses = usize::from(self.is_large) + holder.buses();
            let is_own = self.driver.is_some_and(|driver| driver.id == holder.id());
            if is_own || !overlap.stretches[buses].meets(part) {
                continue;
            }
            let theirs = context.city.stretches(overlap.lane, leg.lane, buses);
            let mut held = theirs.filter(|stretch| stretch.meets(&holder.held()));
            let Some(first) = held.next() else { continue };
            let last = held.last().unwrap_or(first);
            let shifted = |start_m: f32, Range { start, end }| start_m + start..start_m + end;
            let own_ground = shifted(leg.start_m, overlap.stretches[buses].metres());
            let its_ground = shifted(holder.start_m, first.metres().start..last.metres().end);
            let merge = self.merge_with(legs, &holder, [&own_ground, &its_ground]);
            if merge != Some(Merge::InLine)
                && !self.is_followed_by(legs, &holder, its_ground.start)
                && !self.has_left_behind(&holder)
            {
                let clear_m = last.metres().end.min(holder.lane_length_m);
                let is_passing = holder.resting_tail_m() >= clear_m
                    && !holder.presence.is_stalled(Turn::now(&context.clock));
                let past_m = holder.start_m + clear_m + holder.presence.rear_m;
                let lasts = if merge.is_some() { Lasts::Unknown } else { Lasts::UntilPast(past_m) };
                passing = Err(Refusal::by(&holder, WaitCause::RightOfWay, is_passing, lasts));
                if !is_passing {
                    return passing;
                }
            }
        }
        passing.and_then(|()| self.check_turn(overlap, part, WaitCause::RightOfWay))
    }

    fn check_turn(
        &self,
        overlap: &Overlap,
        part: &Range<f32>,
        cause: WaitCause,
    ) -> Result<(), Refusal> {
        let Lookout { context, junctions, .. } = self.lookout;
        let demand = junctions.lane(&context.city, overlap.lane).demand;
        let stretch = overlap.stretches[usize::from(self.is_large) + demand.turn.buses()];
        // A vehicle that already holds part of the ground must leave it before any other can have it.
        let is_later = demand.is_before(self.turn, Turn::now(&context.clock))
            && stretch.meets(part)
            && (self.driver.is_none() || stretch.metres().start + 1.0 > part.start);
        let lasts = Lasts::WhileWanted(overlap.lane);
        if is_later { Err(Refusal { is_passing: true, lasts, ..cause.into() }) } else { Ok(()) }
    }

    /// Whether `holder` is behind the applicant on the same path, and still follows it at `meeting_m`, an offset on
    /// the holder's odometer. Two vehicles that separate at a fork may meet again as conflicting traffic.
    fn is_followed_by(&self, legs: &[Leg], holder: &Holder, meeting_m: f32) -> bool {
        let (paths, its_m) = (&self.lookout.stubs.paths, holder.middle_m + holder.start_m);
        let max_m = FOLLOWING_M + (meeting_m - its_m).max(0.0);
        let Some(driver) = self.driver else { return false };
        let follows_from = |own: &Leg, its: &Leg| {
            let lead_m = (its.start_m - its_m) - (own.start_m - driver.offset_m);
            let own_way =
                paths.legs(driver.id).chain(&legs[1..]).filter(|it| it.start_m >= own.start_m);
            let its_way = paths.legs(holder.id()).filter(|it| it.start_m >= its.start_m);
            let is_before_fork = || {
                own_way.zip(its_way).find(|(own, its)| own.lane != its.lane).is_none_or(
                    |(own, its)| {
                        let parted_m = self.lookout.context.city.rule(own.lane).parted_m[2];
                        meeting_m <= its.start_m + f32::from(parted_m)
                    },
                )
            };
            own.lane == its.lane
                && own.start_m <= driver.offset_m
                && (0.0..max_m).contains(&lead_m)
                && is_before_fork()
        };
        paths
            .onward(holder.id(), its_m)
            .any(|its| paths.legs(driver.id).any(|own| follows_from(own, its)))
    }

    /// Whether `holder` is waiting for the applicant and is stopped behind it on a parallel lane. Without this, two
    /// lanes that come close more than once would deadlock.
    fn has_left_behind(&self, holder: &Holder) -> bool {
        let (lookout, stubs) = (&self.lookout, self.lookout.stubs);
        let is_awaited = |driver: &&Driver| {
            holder.presence.blocker == driver.id && holder.presence.cause.is(WaitCause::RightOfWay)
        };
        let Some(driver) = self.driver.filter(is_awaited) else { return false };
        let solid = |id: VehicleId| {
            stubs.find(stubs.paths.presence(id).stub).map(|at| lookout.solid_of(at))
        };
        solid(driver.id).zip(solid(holder.id())).is_some_and(|(own, its)| {
            let behind_m = (own.position - its.position).xy().as_vec2().dot(own.along);
            own.along.dot(its.along) > ALONGSIDE
                && behind_m > own.half_m.x + holder.held().end - holder.middle_m
        })
    }

    fn check_crossing(
        &self,
        lane: LaneId,
        overlap: &Overlap,
        part: &Range<f32>,
    ) -> Result<(), Refusal> {
        let (city, buses) = (&*self.lookout.context.city, usize::from(self.is_large));
        if !overlap.stretches[buses].meets(part) {
            return Ok(());
        }
        let soonest_seconds = self.driver.map_or(0.0, |driver| {
            let beyond_grant_m = overlap.stretches[buses].metres().start - part.start;
            (driver.granted_m - driver.nose_m() + beyond_grant_m)
                / self.speed_mps.max(PULLING_AWAY_MPS)
        });
        // An overdue vehicle edges forward, and waits for passing pedestrians at the crossing itself.
        let now = Turn::now(&self.lookout.context.clock);
        let noses_out =
            self.speed_mps == 0.0 && self.turn.is_before(now.plus(-OVERDUE_LEAD_SECONDS));
        let is_relevant =
            |person: &Pedestrian| !noses_out || person.velocity.length() <= STANDING_MPS;
        let mut passing = Ok(());
        for person in self.lookout.pedestrians(overlap.lane).filter(is_relevant) {
            let along_m = offset_on(city, overlap.lane, person.position);
            let speed_mps = person.velocity.length();
            let (is_passing, then_m) =
                (speed_mps > STANDING_MPS, along_m + speed_mps * soonest_seconds);
            let reach = match is_passing {
                true => then_m + WALKER_WAY_M[0]..then_m + WALKER_WAY_M[1],
                false => along_m..along_m,
            };
            let mut stretches = city.stretches(overlap.lane, lane, buses);
            if let Some(stretch) = stretches.find(|stretch| stretch.meets(&reach)) {
                let lasts = match is_passing {
                    true => Lasts::Seconds(
                        (stretch.metres().end - reach.start) / speed_mps.max(BRISK_MPS),
                    ),
                    false => Lasts::Unknown,
                };
                let wait =
                    Wait::new(WaitCause::Person, self.lookout.stubs.handle_at(person.member));
                passing = Err(Refusal { wait, blocker: VehicleId::NONE, is_passing, lasts });
                if !is_passing {
                    return passing;
                }
            }
        }
        passing.and_then(|()| self.check_turn(overlap, part, WaitCause::Person))
    }
}

impl Lookout<'_> {
    /// Checks that a vehicle that held `legs` up to `end_m` would be certain to get its nose to `landing_m`.
    pub fn check_room(
        &self,
        driver: &Driver,
        legs: &[Leg],
        [landing_m, end_m]: [f32; 2],
    ) -> Result<(), Refusal> {
        let gap_m = self.context.config.driving.standing_gap_m;
        for leg in legs.iter().filter(|leg| {
            leg.start_m
                < landing_m + gap_m + driver.half_length_m + self.context.classes.trailing_m()
        }) {
            // The room up to the lane's queue and up to `end_m`, less the room that approaching vehicles will take.
            let (mut queue_m, mut coming_m, mut free_m) = (f32::MAX, 0.0, end_m);
            for holder in self.holders(leg.lane) {
                if holder.id() == driver.id || leg.start_m + holder.middle_m < driver.offset_m {
                    continue;
                }
                // On a loop, a vehicle that is approaching the lane may be queued behind this very vehicle.
                if holder.middle_m < 0.0 && self.waits_for(holder.presence.blocker, driver.id) {
                    continue;
                }
                let behind_m = leg.start_m + holder.resting_tail_m() - gap_m;
                let stays = holder.resting_tail_m() < leg.length_m;
                if holder.middle_m < 0.0 {
                    let room_m = holder.presence.length_m() + gap_m;
                    coming_m += room_m;
                    if leg.start_m + holder.held().end < end_m + 0.5 {
                        free_m -= room_m;
                    }
                } else if stays {
                    queue_m = queue_m.min(behind_m);
                }
                if (stays && behind_m < landing_m)
                    || queue_m - coming_m < landing_m
                    || (leg.end_m() >= end_m && free_m < landing_m)
                {
                    let lasts = Lasts::UntilRestsPast(holder.presence.rest_m + ROOM_GAIN_M);
                    return Err(Refusal::by(&holder, WaitCause::NoRoom, false, lasts));
                }
            }
        }
        Ok(())
    }
}

/// The offset of the point of a lane that is nearest to a position.
fn offset_on(city: &City, lane: LaneId, position: DVec3) -> f32 {
    let (point, mut nearest) = ((position.xy() - lane.cell().origin()).as_vec2(), (f32::MAX, 0.0));
    for track in city.tracks(lane) {
        let (along, squared) = track.nearest(point);
        if squared < nearest.0 {
            nearest = (squared, track.lane_offset_m + along * track.length_m);
        }
    }
    nearest.1
}
