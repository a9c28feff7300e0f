//! Whether a vehicle may have the next part of its way.

use std::ops::Range;

use bytemuck::Zeroable;
use glam::Vec3Swizzles;
use throng_layouts::Location;

use super::claims::{Holder, fetch_holders, holders};
use super::{vehicle, walkers};
use crate::city::LaneId;
use crate::city::rules::{Other, Overlap};
use crate::movement::{Traffic, TrafficView};
use crate::state::Context;
use crate::state::stubs::columns::TRAVEL;
use crate::state::stubs::course;
use crate::state::stubs::drive::{Contest, DRIVE, Drive, Leg, PATH, Turn};
use crate::{Kind, Wait, WaitCause};

/// The lead in the order of turns of a vehicle that need not give way. One that must, and has waited
/// this long, is let in.
pub(crate) const LEAD_SECONDS: f32 = 6.0;
/// A vehicle waits for those on a crossing who, when it gets there, will be between these distances
/// from its way. The first is half a crossing's width, by which an overlap is longer than the way.
const WALKER_WAY_M: [f32; 2] = [1.5, 4.0];
/// The mean speed of a vehicle that pulls away over a junction.
const PULLING_AWAY_MPS: f32 = 5.0;
/// One who is further behind on the same way may cross it first, by a loop.
const FOLLOWING_M: f32 = 20.0;
/// Slower than this, somebody on a crossing is standing.
const STANDING_MPS: f32 = 0.2;

/// Why a vehicle may not go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Refusal {
    pub wait: Wait,
    /// Whether it will pass by itself, so that it is worth keeping others back until then.
    pub is_passing: bool,
    /// Where, if it is at an overlap.
    pub at: Contest,
}

impl Refusal {
    fn new(wait: Wait, is_passing: bool) -> Self {
        Self { wait, is_passing, at: Contest::zeroed() }
    }
}

impl From<WaitCause> for Refusal {
    fn from(cause: WaitCause) -> Self {
        Self::new(cause.into(), false)
    }
}

/// A vehicle that wants some way.
pub(crate) struct Applicant<'a> {
    pub context: &'a Context,
    pub traffic: TrafficView<'a>,
    /// None for one that is not there yet.
    pub row: Option<usize>,
    pub is_bus: bool,
    pub turn: Turn,
    pub time: u32,
}

impl Applicant<'_> {
    /// Whether nobody is in the way of, or has an earlier turn at, a range of offsets along `legs`.
    pub fn check_overlaps(&self, legs: &[Leg], wanted: Range<f32>) -> Result<(), Refusal> {
        let (city, mut passing) = (&*self.context.city, Ok(()));
        let overlaps = legs.iter().flat_map(|leg| city.overlaps(leg.lane));
        fetch_holders(self.context, self.traffic, overlaps.filter(|it| it.other != Other::Footway));
        for leg in legs {
            let part = wanted.start - leg.start_m..wanted.end - leg.start_m;
            for (overlap, place) in city.overlaps(leg.lane).zip(0..) {
                let Err(refusal) = self.check_overlap(leg.lane, &overlap, &part) else { continue };
                if !refusal.is_passing {
                    return Err(refusal);
                }
                let at = Contest { lane: leg.lane, overlap: place, part: [part.start, part.end] };
                passing = passing.and(Err(Refusal { at, ..refusal }));
            }
        }
        passing
    }

    /// The refusal at an overlap that gave a passing one before, if it still does.
    pub fn still_refused(&self, at: Contest) -> Option<Refusal> {
        let overlap = self.context.city.overlaps(at.lane).nth(at.overlap as usize)?;
        let refusal = self.check_overlap(at.lane, &overlap, &(at.part[0]..at.part[1])).err()?;
        refusal.is_passing.then_some(Refusal { at, ..refusal })
    }

    #[inline(always)]
    fn check_overlap(
        &self,
        lane: LaneId,
        overlap: &Overlap,
        part: &Range<f32>,
    ) -> Result<(), Refusal> {
        match overlap.other {
            _ if !overlap.stretches[usize::from(self.is_bus) + 1].meets(part) => Ok(()),
            Other::Footway => Ok(()),
            Other::Crossing => self.check_crossing(lane, overlap, part),
            Other::Road => self.check_road(lane, overlap, part),
        }
    }

    fn check_road(
        &self,
        lane: LaneId,
        overlap: &Overlap,
        part: &Range<f32>,
    ) -> Result<(), Refusal> {
        let Self { context, traffic, .. } = *self;
        let mut passing = Ok(());
        for holder in holders(context, traffic, overlap.lane, self.time) {
            let buses = usize::from(self.is_bus) + usize::from(holder.drive.is_bus());
            if Some(holder.row) == self.row || !overlap.stretches[buses].meets(part) {
                continue;
            }
            let theirs = context.city.stretches(overlap.lane, lane, buses);
            let Some(last) = theirs.filter(|stretch| stretch.meets(&holder.held())).last() else {
                continue;
            };
            if !self.is_followed_by(&holder) {
                let length_m = context.city.lane_row(overlap.lane).length_m;
                let is_passing = holder.resting_tail_m() >= last.metres().end.min(length_m)
                    && !holder.drive.is_stalled(Turn::now(&context.clock));
                let wait = Wait::new(WaitCause::RightOfWay, vehicle(traffic.stubs, holder.row));
                passing = Err(Refusal::new(wait, is_passing));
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
        let used = self.traffic.junctions.lane(&self.context.city, overlap.lane);
        let is_later = used.is_wanted_before(self.turn, Turn::now(&self.context.clock))
            && overlap.stretches[usize::from(self.is_bus) + used.turn.buses()].meets(part);
        if is_later { Err(Refusal::new(cause.into(), true)) } else { Ok(()) }
    }

    /// Whether a holder is close behind the applicant on its own way, and so keeps clear of it.
    fn is_followed_by(&self, holder: &Holder) -> bool {
        let table = self.traffic.stubs.table(Kind::Vehicle);
        self.row.is_some_and(|row| {
            let (lane, offset_m) = (table[TRAVEL][row].lane, course::offset(table, row, self.time));
            let mut ahead = table[PATH][holder.row].onward(holder.drive);
            ahead.any(|leg| {
                leg.lane == lane
                    && (0.0..FOLLOWING_M)
                        .contains(&(leg.start_m + offset_m - holder.middle_m - holder.start_m))
            })
        })
    }

    fn check_crossing(
        &self,
        lane: LaneId,
        overlap: &Overlap,
        part: &Range<f32>,
    ) -> Result<(), Refusal> {
        let Self { context, traffic, .. } = *self;
        let (buses, people) = (usize::from(self.is_bus), traffic.stubs.table(Kind::Person));
        if !overlap.stretches[buses].meets(part) {
            return Ok(());
        }
        let (vehicles, mut passing) = (traffic.stubs.table(Kind::Vehicle), Ok(()));
        let soonest_seconds = self.row.map_or(0.0, |row| {
            let drive = &vehicles[DRIVE][row];
            let to_grant_m =
                drive.granted_m - course::offset(vehicles, row, self.time) - drive.half_length_m;
            let way_m = to_grant_m + overlap.stretches[buses].metres().start - part.start;
            way_m / vehicles[TRAVEL][row].speed_mps.max(PULLING_AWAY_MPS)
        });
        for row in walkers(context, traffic, overlap.lane) {
            let along_m =
                offset_on(context, overlap.lane, course::position(people, row, self.time));
            let speed_mps = course::velocity(people, row).length();
            let is_passing = speed_mps > STANDING_MPS;
            let then_m = along_m + speed_mps * soonest_seconds;
            let reach = if is_passing {
                then_m + WALKER_WAY_M[0]..then_m + WALKER_WAY_M[1]
            } else {
                along_m..along_m
            };
            if context
                .city
                .stretches(overlap.lane, lane, buses)
                .any(|stretch| stretch.meets(&reach))
            {
                let on = traffic.stubs.handle(Location::new(Kind::Person as usize, row));
                passing = Err(Refusal::new(Wait::new(WaitCause::Person, on), is_passing));
                if !is_passing {
                    return passing;
                }
            }
        }
        passing.and_then(|()| self.check_turn(overlap, part, WaitCause::Person))
    }

    /// Whether the vehicle in `row` is sure to get its nose to `landing_m` along `legs`, of which it
    /// would hold all up to `end_m`.
    pub fn check_room(
        &self,
        row: usize,
        legs: &[Leg],
        [landing_m, end_m]: [f32; 2],
    ) -> Result<(), Refusal> {
        let Self { context, traffic, .. } = *self;
        let table = traffic.stubs.table(Kind::Vehicle);
        let (offset_m, gap_m) =
            (course::offset(table, row, self.time), context.config.driving.standing_gap_m);
        let room_m = |drive: &Drive| 2.0 * drive.half_length_m + gap_m;
        for leg in legs
            .iter()
            .filter(|leg| leg.start_m < landing_m + gap_m + table[DRIVE][row].half_length_m)
        {
            // The room up to the queue on the lane, and up to the end, less what those on their way
            // to each will take.
            let (mut queue_m, mut coming_m, mut free_m) = (f32::MAX, 0.0, end_m);
            for holder in holders(context, traffic, leg.lane, self.time) {
                if holder.row == row || leg.start_m + holder.middle_m < offset_m {
                    continue;
                }
                let behind_m = leg.start_m + holder.resting_tail_m() - gap_m;
                if holder.start_m > 0.0 {
                    coming_m += room_m(holder.drive);
                    free_m -= if leg.start_m + holder.held().end < end_m + 0.5 {
                        room_m(holder.drive)
                    } else {
                        0.0
                    };
                } else if holder.resting_tail_m() < leg.length_m {
                    queue_m = queue_m.min(behind_m);
                }
                let stays = holder.resting_tail_m() < leg.length_m;
                let is_last = leg.end_m() >= end_m;
                if (stays && behind_m < landing_m)
                    || queue_m - coming_m < landing_m
                    || (is_last && free_m < landing_m)
                {
                    let wait = Wait::new(WaitCause::NoRoom, vehicle(traffic.stubs, holder.row));
                    return Err(Refusal::new(wait, false));
                }
            }
        }
        Ok(())
    }
}

/// The offset of the point of a lane that is nearest to a position.
fn offset_on(context: &Context, lane: LaneId, position: glam::DVec3) -> f32 {
    let cell = context.city.cell(lane.cell());
    let (point, mut nearest) = (cell.local(position.xy()), (f32::MAX, 0.0));
    for track in &cell.fragments.track[cell.lanes[lane.index()].fragments()] {
        let (along, squared) = track.nearest(point);
        if squared < nearest.0 {
            nearest = (squared, track.lane_offset_m + along * track.length_m);
        }
    }
    nearest.1
}

/// Keeps those with later turns off some legs for a while, or lets them on again.
pub(crate) fn demand(
    context: &Context,
    traffic: &mut Traffic,
    legs: &[Leg],
    turn: Turn,
    is_wanted: bool,
) {
    for leg in legs {
        let used = traffic.junctions.lane_mut(&context.city, leg.lane);
        if is_wanted { used.demand(turn, Turn::now(&context.clock)) } else { used.withdraw(turn) }
    }
}
