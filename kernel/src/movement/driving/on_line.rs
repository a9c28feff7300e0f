//! Keeps a bus or a tram on its transit line, and finds its stops.

use super::Vehicle;
use crate::city::LaneId;
use crate::state::Context;
use crate::state::runs::{Run, Runs};
use crate::state::stubs::Stubs;
use crate::{Handle, LaneState, Mode};

/// Maximum extra time that an early vehicle waits at a stop. It blocks the traffic behind it meanwhile.
const MAX_EARLY_SECONDS: f32 = 15.0;

/// The lane after `lane` on the stub's transit line, if the stub runs a line that includes `lane`.
pub(super) fn lane_after(
    context: &Context,
    stubs: &Stubs,
    stub: Handle,
    lane: LaneId,
) -> Option<LaneId> {
    let run = stubs.runs.of(stub)?;
    let service = &context.city.lines()[run.line as usize];
    service.lanes.get(run.leg_of(service, lane)? + 1).copied()
}

/// The extra time that a stub that has just reached a stop should wait to keep to its timetable.
pub(super) fn early_seconds(context: &Context, runs: &Runs, stub: Handle) -> f32 {
    let early = runs.of(stub).and_then(|run| {
        let service = &context.city.lines()[run.line as usize];
        let due_seconds = service.seconds_at(*service.stops_m.get(run.next_stop as usize)?);
        let seconds = (context.clock.seconds() - service.departure_seconds(run.trip)) as f32;
        Some(due_seconds - seconds - context.config.driving.bus_stop_seconds)
    });
    early.map_or(0.0, |seconds| seconds.clamp(0.0, MAX_EARLY_SECONDS))
}

impl<'a> Vehicle<'a> {
    /// The trip that the vehicle is running, if any.
    #[inline]
    pub fn run(&self) -> Option<&'a Run> {
        let stubs = self.lookout.stubs;
        let may_run = self.driver.is_of(Mode::Bus) || self.driver.is_of(Mode::Tram);
        may_run.then(|| stubs.runs.of(stubs.paths.presence(self.driver.id).stub)).flatten()
    }

    /// The lane after `lane` on the vehicle's transit line, unless that lane is closed.
    #[inline]
    pub fn lane_on_line(&self, lane: LaneId) -> Option<LaneId> {
        let (context, streets) = (self.lookout.context, self.lookout.streets);
        let next = lane_after(context, self.lookout.stubs, self.run()?.stub, lane)?;
        // In a streamed city, the cells may come from a different bake than the lines.
        let is_linked = context.city.next_lanes(lane).any(|linked| linked == next);
        (is_linked && streets.lane_state(&context.city, next) != LaneState::Closed).then_some(next)
    }

    /// The offset of the vehicle's centre at its next stop, if it has claimed that stop's lane.
    pub fn line_stop_m(&self) -> Option<f32> {
        let run = self.run()?;
        let service = &self.lookout.context.city.lines()[run.line as usize];
        let stop_m = *service.stops_m.get(run.next_stop as usize)?;
        let index = service.leg_at(stop_m);
        let is_stops = |lane: LaneId| run.leg_of(service, lane) == Some(index);
        let leg = self.legs().find(|leg| is_stops(leg.lane))?;
        Some(leg.start_m + stop_m - service.starts_m[index])
    }
}
