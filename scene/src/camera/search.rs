//! Searches a few blocks ahead along the lanes, so that a camera avoids dead ends and loops.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use glam::DVec3;
use throng::City;
use throng::city::{Lane, LaneId};

/// How far a search follows the lanes.
pub const HORIZON_M: f64 = 500.0;
/// Bounds the work where footways are very dense.
const MAX_STOPS: usize = 20_000;

/// A lane that the search reached.
pub struct Stop {
    pub lane: LaneId,
    pub end: DVec3,
    /// The distance along the lanes, from the end of the first lane to the end of this lane.
    pub distance_m: f64,
    /// The index of the previous stop.
    previous: usize,
}

/// The shortest paths from the end of a lane.
pub struct Search {
    /// The first stop is the lane that the search began on.
    stops: Vec<Stop>,
}

pub fn lane(city: &City, id: LaneId) -> Lane<'_> {
    city.lane(id).expect("a camera only holds lanes of its own city")
}

impl Search {
    pub fn new(city: &City, first: LaneId, excluded: Option<LaneId>) -> Self {
        let stop = |id: LaneId, distance_m: f64, previous: usize| {
            let end = lane(city, id).points().last().unwrap_or_default().into();
            Stop { lane: id, end, distance_m, previous }
        };
        let mut stops = vec![stop(first, 0.0, 0)];
        let mut visited: BTreeSet<LaneId> = excluded.into_iter().chain([first]).collect();
        // Non-negative floats sort in the same order as their bit patterns.
        let mut open = BinaryHeap::from([Reverse((0_u64, 0_usize))]);
        while let Some(Reverse((_, index))) = open.pop()
            && stops[index].distance_m < HORIZON_M
            && stops.len() < MAX_STOPS
        {
            let here = lane(city, stops[index].lane);
            // Skip the twin lane: going out and back would make an isolated network seem twice its size.
            visited.extend(here.twin());
            for next in here.next().filter(|&next| visited.insert(next)) {
                let distance_m = stops[index].distance_m + f64::from(lane(city, next).length_m());
                open.push(Reverse((distance_m.to_bits(), stops.len())));
                stops.push(stop(next, distance_m, index));
            }
        }
        Self { stops }
    }

    pub fn start(&self) -> DVec3 {
        self.stops[0].end
    }

    /// The length of the longest path found.
    pub fn reach_m(&self) -> f64 {
        self.stops.iter().map(|stop| stop.distance_m).fold(0.0, f64::max)
    }

    /// Whether any path reaches the horizon.
    pub fn leads_on(&self) -> bool {
        self.reach_m() >= HORIZON_M
    }

    /// The stops at or beyond the horizon, or else the furthest stops. Never empty.
    pub fn frontier(&self) -> impl Iterator<Item = &Stop> {
        let min_m = self.reach_m().min(HORIZON_M);
        self.stops.iter().filter(move |stop| stop.distance_m >= min_m)
    }

    /// The stops on the path to `goal`, in order, excluding the start.
    pub fn way_to<'a>(&'a self, mut goal: &'a Stop) -> Vec<&'a Stop> {
        let mut way = Vec::new();
        while goal.lane != self.stops[0].lane {
            way.push(goal);
            goal = &self.stops[goal.previous];
        }
        way.reverse();
        way
    }
}
