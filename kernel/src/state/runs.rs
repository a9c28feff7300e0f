//! The trips of the city's transit lines that can be under way. Each line has a ring of runs, and a
//! trip uses the run at its number modulo the ring's length.

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::Handle;
use crate::base::error::{Error, ensure};
use crate::base::fade::Fade;
use crate::city::TripSegment;
use crate::city::{City, LaneId, Service};
use crate::state::Context;
use crate::state::validate::is_ascending;

/// How many lanes of its line are searched for a vehicle, from its last known lane.
pub(crate) const LEGS_AHEAD: usize = 32;

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Run {
    pub line: u32,
    pub trip: u64,
    pub look: u16,
    pub archetype: u16,
    /// Null while the timetable moves the vehicle.
    pub stub: Handle,
    /// The fade of the run's dot. The dot is hidden while the run has a stub, is out of range, or
    /// would collide with a stub.
    pub fade: Fade,
    pub late_seconds: f32,
    /// The dot's motion as of its last turn, and whether it was then far from every stub.
    pub segment: TripSegment,
    pub is_remote: bool,
    /// Whether its trip has ended, or its vehicle has left the line.
    pub is_over: bool,
    /// The indices of the lane that the stub was last seen on, and of its next stop.
    pub leg: u32,
    pub next_stop: u32,
}

impl Run {
    /// The dot's time into its trip, by the timetable.
    pub fn seconds(&self, service: &Service, time_seconds: f64) -> f32 {
        (time_seconds - service.departure_seconds(self.trip)) as f32 - self.late_seconds
    }

    pub fn is_hidden(&self, beat: u16) -> bool {
        self.fade.is_out() && self.fade.is_over(beat)
    }

    /// Records where along the line the run's stub starts.
    pub fn take_up(&mut self, service: &Service, metres: f32) {
        self.leg = service.leg_at(metres) as u32;
        self.next_stop = service.stops_m.partition_point(|&stop_m| stop_m < metres) as u32;
    }

    /// The index of a lane in the line, searching forward from the last known lane.
    pub fn leg_of(&self, service: &Service, lane: LaneId) -> Option<usize> {
        let ahead =
            service.lanes[self.leg as usize..].iter().take(LEGS_AHEAD).position(|&it| it == lane);
        ahead.map(|ahead| self.leg as usize + ahead)
    }
}

#[derive(Debug, Default, Persist)]
pub(crate) struct Runs {
    /// Empty unless the world has had classes of its own.
    pub all: Vec<Run>,
    /// Each stub with the index of its run, in order of stub.
    by_stub: Vec<(Handle, u32)>,
}

impl Runs {
    pub fn reserve(&mut self, context: &Context) {
        let lines = context.city.lines();
        if self.all.is_empty() && context.classes.are_own() {
            let runs = (0..)
                .zip(lines)
                .flat_map(|(line, it)| it.runs.clone().map(move |_| Self::idle(context, line)));
            self.all = runs.collect();
        }
        reserve_total(&mut self.by_stub, self.all.len());
    }

    /// An idle run, which starts a trip at its next turn.
    fn idle(context: &Context, line: u32) -> Run {
        Run {
            line,
            trip: u64::MAX,
            look: 0,
            archetype: 0,
            stub: Handle::NULL,
            fade: Fade::hidden(context.clock.beat()),
            late_seconds: 0.0,
            segment: TripSegment::default(),
            is_remote: false,
            is_over: true,
            leg: 0,
            next_stop: 0,
        }
    }

    pub fn reset(&mut self, context: &Context) {
        self.by_stub.clear();
        self.all.iter_mut().for_each(|run| *run = Self::idle(context, run.line));
    }

    #[inline]
    pub fn index_of(&self, stub: Handle) -> Option<usize> {
        let place = self.by_stub.binary_search_by_key(&stub, |it| it.0).ok()?;
        Some(self.by_stub[place].1 as usize)
    }

    #[inline]
    pub fn of(&self, stub: Handle) -> Option<&Run> {
        self.index_of(stub).map(|index| &self.all[index])
    }

    /// Each stub with the index of its run.
    pub fn with_stubs(&self) -> &[(Handle, u32)] {
        &self.by_stub
    }

    /// Sets a run's stub. Null clears it.
    pub fn set_stub(&mut self, index: usize, stub: Handle) {
        let old = std::mem::replace(&mut self.all[index].stub, stub);
        if let Ok(place) = self.by_stub.binary_search_by_key(&old, |it| it.0) {
            self.by_stub.remove(place);
        }
        if let (Err(place), true) =
            (self.by_stub.binary_search_by_key(&stub, |it| it.0), stub != Handle::NULL)
        {
            self.by_stub.insert(place, (stub, index as u32));
        }
    }

    pub fn validate(&self, city: &City) -> Result<(), Error> {
        let is_in_range = |(index, run): (usize, &Run)| {
            city.lines().get(run.line as usize).is_some_and(|service| {
                service.runs.contains(&index)
                    && (run.leg as usize) < service.lanes.len()
                    && run.late_seconds.is_finite()
                    && (run.segment.leg as usize) < service.lanes.len()
                    && run.segment.is_finite()
                    && run.fade.way <= Fade::OUT
            })
        };
        let is_listed = |&(stub, index): &(Handle, u32)| {
            self.all.get(index as usize).is_some_and(|run| run.stub == stub)
        };
        let is_sound = self.all.iter().enumerate().all(is_in_range)
            && is_ascending(self.by_stub.iter().map(|it| it.0))
            && self.by_stub.iter().all(is_listed)
            && self.by_stub.len() == self.all.iter().filter(|run| run.stub != Handle::NULL).count();
        ensure(
            is_sound,
            "stubs.runs",
            "each must be valid for its line, and be listed under its stub",
        )
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.all) + allocated_bytes(&self.by_stub)
    }
}
