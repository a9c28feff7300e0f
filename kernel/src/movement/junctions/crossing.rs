//! The pedestrians' side of a crossing: when they may step on to it, and how they make vehicles yield.

use super::{Holder, signals};
use crate::city::rules::Overlap;
use crate::city::{LaneId, LaneKind};
use crate::movement::Lookout;
use crate::state::junctions::{OVERDUE_LEAD_SECONDS, OVERDUE_SECONDS, Turn};
use crate::{LaneState, Light, Wait, WaitCause};

/// The lead of pedestrians in the right-of-way order: at a zebra crossing, and on green. A vehicle gets through a
/// stream of pedestrians once it has waited longer than the difference between this lead and its own.
const ZEBRA_LEAD_SECONDS: f32 = 8.0;
const GREEN_LEAD_SECONDS: f32 = 120.0;
/// Pedestrians place their demand this long before green. Otherwise vehicles turning on the same green would go first.
const READY_SECONDS: f32 = 1.0;
/// This early in a green, pedestrians start to cross even if they cannot finish in time.
const EAGER_SECONDS: f32 = 4.0;
/// At a zebra crossing, a stream of pedestrians shares the turn of its first member for up to this long.
const STREAM_SECONDS: f32 = 20.0;
/// A crossing is crowded with this many pedestrians, and jammed if as many are below this speed.
const CROWD: usize = 3;
const JAM_MPS: f32 = 0.2;
const STRIDE_M: f32 = 0.5;

/// What a pedestrian at a kerb does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kerb {
    Go,
    /// Waits for a gap, and asks vehicles to yield.
    Ask,
    /// Waits for green or for room, and need not check again for this many seconds.
    Red(f32),
}

/// A per-job cache of the decision at recently checked crossings, for pedestrians whose light lets them go.
/// Pedestrians who wait together would all compute the same result.
pub(crate) struct Crossings([(LaneId, Kerb); 16]);

impl Crossings {
    pub fn new() -> Self {
        Self([(LaneId::NONE, Kerb::Go); _])
    }

    fn look(&mut self, lookout: &Lookout, crossing: LaneId) -> Kerb {
        let known = &mut self.0[crossing.index() % 16];
        if known.0 != crossing {
            let kerb = match lookout.traffic_wait(crossing) {
                _ if lookout.is_jammed(crossing) => Kerb::Red(0.0),
                Some(_) => Kerb::Ask,
                None => Kerb::Go,
            };
            *known = (crossing, kerb);
        }
        known.1
    }
}

impl Lookout<'_> {
    /// What a pedestrian who walks at `speed_mps` does at the kerb of an open crossing.
    pub fn at_kerb(&self, known: &mut Crossings, crossing: LaneId, speed_mps: f32) -> Kerb {
        match self.red_seconds(crossing, speed_mps) {
            Some(seconds) if seconds > 0.0 && seconds < READY_SECONDS => Kerb::Ask,
            Some(seconds) => Kerb::Red(seconds - READY_SECONDS),
            None => known.look(self, crossing),
        }
    }

    /// Whether a pedestrian who may cross is following others who placed a demand, and so renews that demand.
    /// Otherwise a queue of vehicles would let only the front row of a crowd across.
    pub fn joins_stream(&self, crossing: LaneId) -> bool {
        let (city, now) = (&*self.context.city, Turn::now(&self.context.clock));
        let demand = self.junctions.lane(city, crossing).demand;
        demand.is_alive(now)
            && now.plus(-ZEBRA_LEAD_SECONDS - STREAM_SECONDS).is_before(demand.turn)
            && city.rule(crossing).signal == 0
            && self.is_crowded(crossing)
    }

    /// What a pedestrian does whose waiting place would be on the roadway. The pedestrian waits neither for green
    /// nor for its turn, and goes round a stalled vehicle. Only roads beyond `offset_m` count.
    pub fn on_roadway(&self, crossing: LaneId, offset_m: f32) -> Kerb {
        let (city, now) = (&*self.context.city, Turn::now(&self.context.clock));
        let is_coming = |road: LaneId, holder: Holder| {
            let mut stretches = city.stretches(road, crossing, holder.buses());
            !holder.presence.is_stalled(now) && stretches.any(|it| it.meets(&holder.held()))
        };
        let is_ahead = |it: &Overlap| {
            let metres = it.stretches[2].metres();
            metres.start.midpoint(metres.end) >= offset_m
        };
        let mut roads = self.contested(crossing, |_| true).filter(is_ahead).map(|it| it.lane);
        let has_traffic = roads.any(|road| self.holders(road).any(|it| is_coming(road, it)));
        if has_traffic { Kerb::Ask } else { Kerb::Go }
    }

    fn is_crowded(&self, crossing: LaneId) -> bool {
        self.junctions.walkers(&self.context.city, crossing).nth(CROWD - 1).is_some()
    }

    fn is_jammed(&self, crossing: LaneId) -> bool {
        let mut slow = self.pedestrians(crossing).filter(|it| it.velocity.length() < JAM_MPS);
        self.is_crowded(crossing) && slow.nth(CROWD - 1).is_some()
    }

    /// What a pedestrian at the kerb of a crossing must wait for.
    pub fn crossing_wait(&self, crossing: LaneId, speed_mps: f32) -> Option<Wait> {
        if self.streets.lane_state(&self.context.city, crossing) != LaneState::Open {
            return Some(WaitCause::HeldLane.into());
        }
        if self.red_seconds(crossing, speed_mps).is_some() {
            return Some(WaitCause::Signal.into());
        }
        self.traffic_wait(crossing).or(self.is_jammed(crossing).then(|| WaitCause::NoRoom.into()))
    }

    fn traffic_wait(&self, crossing: LaneId) -> Option<Wait> {
        let (city, now) = (&*self.context.city, Turn::now(&self.context.clock));
        let turn = self.turn_at(crossing);
        for overlap in self.contested(crossing, |_| true) {
            let demand = self.junctions.lane(city, overlap.lane).demand;
            if demand.is_before(turn, now) && overlap.stretches[demand.turn.buses()].bits() != 0 {
                return Some(WaitCause::RightOfWay.into());
            }
            for holder in self.holders(overlap.lane) {
                // Pedestrians pass in front of a stalled vehicle, except at a zebra crossing where the vehicle has
                // stopped for pedestrians: there is no red light to end their stream.
                let is_stalled = holder.presence.is_stalled(now)
                    && (!holder.presence.cause.is(WaitCause::Person)
                        || city.rule(crossing).signal != 0);
                let held =
                    if is_stalled { holder.tail_m()..holder.nose_m() } else { holder.held() };
                let mut stretches = city.stretches(overlap.lane, crossing, holder.buses());
                if stretches.any(|stretch| stretch.meets(&held)) {
                    return Some(Wait::new(WaitCause::RightOfWay, holder.presence.stub));
                }
            }
        }
        None
    }

    /// If the crossing's signal holds the pedestrian, returns the minimum time until it may let the pedestrian go.
    fn red_seconds(&self, crossing: LaneId, speed_mps: f32) -> Option<f32> {
        let city = &*self.context.city;
        let signal = Some(city.rule(crossing).signal).filter(|&signal| signal != 0)?;
        let aspect = signals::aspect_on_foot(self.context, self.junctions, signal);
        let is_in_time = || city.lane_row(crossing).length_m < aspect.left_seconds * speed_mps;
        let is_green =
            aspect.light == Light::Green && (aspect.gone_seconds < EAGER_SECONDS || is_in_time());
        (!is_green).then_some(aspect.next_green_seconds)
    }

    /// The turn of the pedestrians at a kerb. They all share the turn of the first to have placed a demand.
    pub fn turn_at(&self, crossing: LaneId) -> Turn {
        let (city, now) = (&*self.context.city, Turn::now(&self.context.clock));
        let has_green = city.rule(crossing).signal != 0
            && self.red_seconds(crossing, f32::MAX).is_none_or(|seconds| seconds < READY_SECONDS);
        let lead_seconds = if has_green { GREEN_LEAD_SECONDS } else { ZEBRA_LEAD_SECONDS };
        let fresh = now.plus(-lead_seconds).of_bus(false);
        let demand = self.junctions.lane(city, crossing).demand;
        if !demand.is_before(fresh, now) {
            return fresh;
        }
        let is_newly_overdue = demand.turn.is_before(fresh.plus(-OVERDUE_SECONDS))
            && fresh.plus(-OVERDUE_LEAD_SECONDS).is_before(demand.turn)
            && city.rule(crossing).signal == 0;
        demand.turn.plus(if is_newly_overdue { -OVERDUE_LEAD_SECONDS } else { 0.0 })
    }

    /// The turn of a pedestrian who has waited on the roadway. It comes before any vehicle's turn.
    pub fn first_turn(&self) -> Turn {
        Turn::now(&self.context.clock).plus(-4.0 * OVERDUE_LEAD_SECONDS).of_bus(false)
    }

    /// Whether no vehicle holds the ground at `offset_m` on a pedestrian lane. On a crossing, the rest of the
    /// crossing must be free too, because a pedestrian who is on it does not check again.
    #[inline]
    pub fn is_off_the_road(&self, lane: LaneId, offset_m: f32) -> bool {
        let (city, row) = (&*self.context.city, self.context.city.lane_row(lane));
        let end_m = if row.kind == LaneKind::Crossing { row.length_m } else { offset_m };
        let ground = offset_m - STRIDE_M..end_m + STRIDE_M;
        self.contested(lane, |_| true).all(|overlap| {
            let is_over = |holder: Holder| {
                overlap.stretches[holder.buses()].meets(&ground)
                    && (city.stretches(overlap.lane, lane, holder.buses()))
                        .any(|stretch| stretch.meets(&holder.held()))
            };
            !overlap.stretches[2].meets(&ground) || !self.holders(overlap.lane).any(is_over)
        })
    }
}
