//! An endless, continuous route along the streets, planned a short distance ahead of the camera.

use std::collections::{BTreeSet, VecDeque};

use glam::DVec3;
use throng::City;
use throng::city::LaneId;

use super::search::{HORIZON_M, Search, Stop, lane};
use super::sites::Site;
use crate::random::Random;

/// Only this much of a planned path is committed, so that the street always continues beyond it.
const COMMITTED_M: f64 = 200.0;
/// How many lanes a camera can backtrack along.
const TRAIL_LANES: usize = 512;
/// A goal's score is its straight-line distance, which favours straight paths, plus a random amount up to this.
const JITTER_M: f64 = 250.0;
/// Score lost per metre that a goal lies outside the camera's circle.
const STRAYING_PENALTY: f64 = 3.0;
/// Score gained by a goal that has not been visited.
const NOVELTY_M: f64 = 200.0;
/// After this distance without a new lane, a camera commits to its planned path until it finds one.
const DITHERING_M: f32 = 400.0;
/// After this distance without a new lane, a camera assumes that one-way streets have trapped it.
const TRAPPED_M: f32 = 2000.0;

#[derive(Clone)]
pub struct Route {
    site: Site,
    /// The polyline ahead. The first point is the camera's position.
    points: VecDeque<DVec3>,
    /// The lanes that led to the end of `points`, with loops removed. Never empty.
    trail: VecDeque<LaneId>,
    visited: BTreeSet<LaneId>,
    /// The total length of the lanes taken since the last unvisited lane.
    stale_m: f32,
}

impl Route {
    /// A route from the middle of the site's lane.
    pub fn new(city: &City, site: Site, random: &mut Random) -> Self {
        let (points, trail, visited) = Default::default();
        let mut route = Self { site, points, trail, visited, stale_m: 0.0 };
        route.take(city, site.lane);
        route.advance(city, f64::from(lane(city, site.lane).length_m()) / 2.0, random);
        route
    }

    pub fn position(&self) -> DVec3 {
        self.points[0]
    }

    pub fn advance(&mut self, city: &City, distance_m: f64, random: &mut Random) {
        let (passed, point) = self.locate(city, distance_m, random);
        self.points.drain(..passed);
        self.points[0] = point;
    }

    pub fn point_ahead(&mut self, city: &City, distance_m: f64, random: &mut Random) -> DVec3 {
        self.locate(city, distance_m, random).1
    }

    /// Returns the index of the segment `distance_m` ahead, and the point there.
    fn locate(&mut self, city: &City, mut distance_m: f64, random: &mut Random) -> (usize, DVec3) {
        let mut index = 0;
        loop {
            while index + 1 >= self.points.len() {
                self.extend(city, random);
            }
            let (from, to) = (self.points[index], self.points[index + 1]);
            let length_m = from.distance(to);
            if distance_m < length_m {
                return (index, from + (to - from) * (distance_m / length_m));
            }
            distance_m -= length_m;
            index += 1;
        }
    }

    /// Extends the polyline by at least one lane.
    fn extend(&mut self, city: &City, random: &mut Random) {
        let last = self.trail[self.trail.len() - 1];
        let search = Search::new(city, last, None);
        self.follow(city, &search, random);
        if !search.leads_on() || self.stale_m > TRAPPED_M {
            self.turn_back(city, random);
        }
    }

    /// Takes the first part of the best path, or all of it if it ends before the search horizon.
    fn follow(&mut self, city: &City, search: &Search, random: &mut Random) {
        let mut score = |stop: &Stop| {
            let straying_m = self.site.straying_m(stop.end);
            let progress_m = stop.end.distance(search.start()).min(HORIZON_M);
            let novelty_m = if self.is_new(stop.lane, stop.end) { NOVELTY_M } else { 0.0 };
            progress_m + novelty_m + JITTER_M * random.share() - STRAYING_PENALTY * straying_m
        };
        let scored = search.frontier().map(|stop| (score(stop), stop));
        let Some((_, goal)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        let leads_on = search.leads_on();
        for stop in search.way_to(goal) {
            self.take(city, stop.lane);
            // A camera that keeps replanning over the same streets must follow one path to its end.
            if leads_on && stop.distance_m >= COMMITTED_M && self.stale_m < DITHERING_M {
                break;
            }
        }
    }

    /// Backtracks to the last turning that reaches the search horizon, or else to the start of the trail. For a
    /// trapped camera, the turning must also lead to an unvisited lane.
    fn turn_back(&mut self, city: &City, random: &mut Random) {
        let is_trapped = self.stale_m > TRAPPED_M;
        while let Some(left) = self.trail.pop_back() {
            let points: Vec<DVec3> = lane(city, left).points().map(DVec3::from).collect();
            self.points.extend(points.into_iter().rev());
            let Some(&before) = self.trail.back() else {
                self.visited.clear();
                self.stale_m = 0.0;
                return self.take(city, left);
            };
            let search = Search::new(city, before, Some(left));
            let finds_new = || search.frontier().any(|stop| self.is_new(stop.lane, stop.end));
            if search.leads_on() && (!is_trapped || finds_new()) {
                return self.follow(city, &search, random);
            }
        }
    }

    /// Whether a lane ends inside the circle, and has not been taken yet.
    fn is_new(&self, id: LaneId, end: DVec3) -> bool {
        self.site.straying_m(end) == 0.0 && !self.visited.contains(&id)
    }

    fn take(&mut self, city: &City, id: LaneId) {
        self.points.extend(lane(city, id).points().map(DVec3::from));
        let is_new = self.is_new(id, self.points[self.points.len() - 1]);
        self.stale_m = if is_new { 0.0 } else { self.stale_m + lane(city, id).length_m() };
        self.visited.insert(id);
        if let Some(loop_start) = self.trail.iter().position(|&earlier| earlier == id) {
            self.trail.truncate(loop_start);
        } else if self.trail.len() == TRAIL_LANES {
            self.trail.pop_front();
        }
        self.trail.push_back(id);
    }
}
