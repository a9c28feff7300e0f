//! Plans a vehicle's way from the end of its grant to the next place where it can stand. It only reads.

use glam::{DVec2, Vec3Swizzles};

use super::ahead::Lookout;
use crate::base::random::Purpose;
use crate::city::LaneId;
use crate::city::rules::Stretch;
use crate::movement::junctions::vehicle;
use crate::state::stubs::columns::{INTENT, TRAVEL};
use crate::state::stubs::drive::{DRIVE, Gate, LEGS, Leg, PATH, Turn};
use crate::state::stubs::intent::Aim;
use crate::{LaneState, WaitCause};

/// What a place to stand has over a vehicle's length.
const SLACK_M: f32 = 0.8;
/// Offsets this close are the same place.
pub(super) const SAME_M: f32 = 0.01;
/// After this long without room ahead, a vehicle tries other ways; one with a route, after that long.
pub(super) const PATIENCE_SECONDS: [f32; 2] = [5.0, 40.0];
/// The share of those who would stay on a roundabout who take each exit instead, and the lanes of
/// one grant after which all do.
const LEAVING_SHARE: f32 = 0.35;
const LONGEST_CIRCLING: u16 = 6;

/// The way from the end of a grant to the next place to stand.
pub(super) struct Extension {
    /// The path's last leg, and then the new ones.
    pub legs: [Leg; LEGS + 1],
    pub count: usize,
    pub end_m: f32,
    /// Where its nose is once its tail is off contested ground, if it crosses any.
    pub landing_m: Option<f32>,
    pub gate: Gate,
}

impl Lookout<'_> {
    /// The lane that a vehicle takes after `lane`, which is so many ahead of its own.
    fn choose(
        &self,
        row: usize,
        lane: LaneId,
        ahead: u16,
        is_impatient: bool,
    ) -> Result<LaneId, WaitCause> {
        let (city, streets) = (&*self.context.city, self.traffic.streets);
        let (handle, intent) = (vehicle(self.traffic.stubs, row), &self.table[INTENT][row]);
        let links = city.cell(lane.cell()).next_links(city.lane_row(lane));
        let mut open = links
            .clone()
            .map(|link| link.lane)
            .filter(|&next| streets.lane_state(city, next) != LaneState::Closed);
        let meant = match intent.aim() {
            _ if is_impatient => None,
            Aim::Route => self
                .routes
                .expect("lanes are chosen only in the move phase")
                .after(handle, lane)
                .filter(|&meant| open.any(|next| next == meant)),
            Aim::Shun => {
                let away_m = |&next: &LaneId| {
                    let cell = city.cell(next.cell());
                    let end = cell.fragments.track[cell.lanes[next.index()].fragments().end - 1]
                        .point(1.0, 0.0);
                    cell.local(DVec2::from(intent.point.map(f64::from))).distance_squared(end.xy())
                };
                open.max_by(|a, b| away_m(a).total_cmp(&away_m(b)))
            }
            _ => None,
        };
        let hops = self.table[TRAVEL][row].hops.wrapping_add(ahead);
        let draw = || self.context.draw(Purpose::Route, handle.0.0, hops.into());
        let circles = |lane: LaneId| city.is_roundabout(lane);
        let roamed = || {
            let next = streets.choose_next(city, lane, draw)?;
            city.fetch_road(next);
            // Going straight on is the likeliest everywhere, but nobody circles for long.
            let leaves = links.len() > 1
                && circles(next)
                && (ahead > LONGEST_CIRCLING || draw().then(1).unit() < LEAVING_SHARE);
            let mut exits =
                links.clone().map(|link| link.lane).filter(|&exit| leaves && !circles(exit));
            exits.find(|&exit| streets.lane_state(city, exit) == LaneState::Open).or(Some(next))
        };
        meant.or_else(roamed).ok_or(if links.len() == 0 {
            WaitCause::DeadEnd
        } else {
            WaitCause::Closure
        })
    }

    pub fn has_waited(&self, row: usize, seconds: f32) -> bool {
        let since = self.table[DRIVE][row].since;
        since != Turn::NONE && since.plus(seconds).is_before(Turn::now(&self.context.clock))
    }

    pub(super) fn plan(&self, row: usize) -> Result<Extension, WaitCause> {
        let (city, drive) = (&*self.context.city, &self.table[DRIVE][row]);
        let (last, from_m) =
            (*self.table[PATH][row].leg(drive.end.wrapping_sub(1)), drive.granted_m);
        let mut plan = Extension {
            legs: [last; LEGS + 1],
            count: 1,
            end_m: from_m,
            landing_m: None,
            gate: Gate::default(),
        };
        let is_impatient =
            drive.stands_for(WaitCause::NoRoom) && self.has_waited(row, PATIENCE_SECONDS[1]);
        loop {
            let leg = plan.legs[plan.count - 1];
            let passed = Stretch(0, (plan.end_m - leg.start_m + SAME_M) as u8);
            let bits = city.keep_clear(leg.lane, drive.is_bus()) & !passed.bits();
            let run = Stretch::first_run(bits).filter(|_| plan.end_m < leg.end_m() - SAME_M);
            plan.end_m = run.map_or(leg.end_m(), |run| leg.start_m + run.metres().start);
            if plan.end_m >= plan.landing_m.unwrap_or(from_m + SAME_M) {
                return Ok(plan);
            }
            if let Some(run) = run {
                plan.end_m = (leg.start_m + run.metres().end).min(leg.end_m());
                plan.landing_m = Some(plan.end_m + 2.0 * drive.half_length_m + SLACK_M);
                plan.gate.gives_way |= u16::from(city.rule(leg.lane).gives_way);
                plan.gate.is_known = 1;
                continue;
            }
            let ahead = u16::from(drive.end.wrapping_sub(drive.own)) + plan.count as u16 - 2;
            let lane = match self.choose(row, leg.lane, ahead, is_impatient) {
                Ok(lane) if plan.count <= drive.spare_legs() => lane,
                // It may soon hold less behind, or draw a shorter way.
                Ok(_) if !self.has_waited(row, PATIENCE_SECONDS[1]) => {
                    return Err(WaitCause::NoRoom);
                }
                // It goes as far as there is a way, or as it can hold.
                _ if plan.end_m > from_m + SAME_M => {
                    return Ok(Extension { landing_m: plan.landing_m.map(|_| plan.end_m), ..plan });
                }
                other => return Err(other.err().unwrap_or(WaitCause::NoRoom)),
            };
            if self.traffic.streets.lane_state(city, lane) == LaneState::Held {
                return Err(WaitCause::HeldLane);
            }
            city.fetch_road(lane);
            // Of junctions that act as one, the first signal decides.
            if plan.gate.signal == 0 {
                plan.gate.signal = city.rule(lane).signal;
            }
            plan.legs[plan.count] = Leg {
                lane,
                start_m: leg.end_m(),
                length_m: city.lane_row(lane).length_m,
                next_claim: 0,
            };
            plan.count += 1;
        }
    }
}
