//! Adds bus and tram lines, rails and cycleways to lanes that are already laid out.

mod cycleways;
mod matching;
mod rails;
mod stops;
mod tracks;

use std::collections::HashMap;

use glam::DVec3;
use throng::Mode;
use throng::city::{CityPlan, LaneFlags, Line};

use crate::key::Key;
use crate::projection::MAX_HALF_EXTENT_M;
use crate::warnings::Warnings;
use crate::{Fault, Map, MapError, line};
use matching::{Graph, Match};

pub(crate) use cycleways::lay as lay_cycleways;

pub(crate) const NO_ROOM: &str =
    "cycleways with no room, or with no connection to and from a road, left out";
/// The default headways. They are lengthened until no lane has a vehicle more often than `MIN_GAP_SECONDS`.
const BUS_HEADWAY_SECONDS: f32 = 900.0;
const TRAM_HEADWAY_SECONDS: f32 = 600.0;
const MIN_GAP_SECONDS: f32 = 90.0;
/// The kernel's limits, with room to spare.
const MAX_LINES: usize = 2000;
const MAX_ROUTE_M: f64 = 150_000.0;
/// Bounds the work for the routes of a map, and for its cycleways.
const MAX_TOTAL_M: f64 = 2.0e7;

/// One direction of a bus or tram line, drawn along the streets.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route {
    /// The id of the resulting line.
    pub id: u64,
    /// The name that its vehicles display.
    pub name: String,
    /// `Bus` or `Tram`. A tram gets its own track wherever its path is not on a road.
    pub mode: Mode,
    /// The route's polyline, up to 150 km long. A bus uses the lanes within 12 m of it.
    pub path: Vec<[f64; 3]>,
    /// The stops in order, each within 20 m of the path. If empty, the line uses the map's stops along the path.
    pub stops: Vec<[f64; 3]>,
    /// The time between two departures, from 30 s to a day.
    pub headway_seconds: f32,
}

impl Route {
    /// A route with a departure every ten minutes.
    pub fn new(id: u64, name: impl Into<String>, mode: Mode, path: Vec<[f64; 3]>) -> Self {
        Self { id, name: name.into(), mode, path, stops: Vec::new(), headway_seconds: 600.0 }
    }

    fn course(&self) -> Result<Course, &'static str> {
        let [path, stops] = [&self.path, &self.stops].map(|it| on_map(it));
        let (path, stops) = (path?, stops?);
        let rules = [
            (matches!(self.mode, Mode::Bus | Mode::Tram), "mode must be bus or tram"),
            (
                path.len() > 1 && line::length(&path) <= MAX_ROUTE_M,
                "path must have two points or more, and be up to 150 km long",
            ),
            (stops.len() <= stops::MAX_STOPS, "stops must be at most 1,000"),
            (
                (30.0..=86_400.0).contains(&self.headway_seconds),
                "headway_seconds must be from 30 to 86,400",
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, problem)| Err(problem))?;
        let (name, headway_seconds) = (crate::printable(&self.name), Some(self.headway_seconds));
        Ok(Course {
            id: self.id,
            name,
            mode: self.mode,
            parts: vec![path],
            stops,
            headway_seconds,
            is_strict: true,
        })
    }
}

/// A path for bicycles, beside a road or separate from any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cycleway {
    /// The centre line. It is shifted sideways by up to 3 m to clear roads, footways and walls.
    pub path: Vec<[f64; 3]>,
    /// Whether cyclists also ride against its direction.
    pub two_way: bool,
}

impl Cycleway {
    /// A one-way cycleway.
    pub fn new(path: Vec<[f64; 3]>) -> Self {
        Self { path, two_way: false }
    }
}

fn on_map(points: &[[f64; 3]]) -> Result<Vec<DVec3>, &'static str> {
    match points.as_flattened().iter().all(|metres| metres.abs() <= MAX_HALF_EXTENT_M) {
        true => Ok(points.iter().copied().map(DVec3::from).collect()),
        false => Err("points must lie within 64 km of the origin on each axis"),
    }
}

/// A route in the form that all sources share.
pub(crate) struct Course {
    pub id: u64,
    pub name: String,
    pub mode: Mode,
    /// The route's polylines in order, with gaps between them.
    pub parts: Vec<Vec<DVec3>>,
    pub stops: Vec<DVec3>,
    pub headway_seconds: Option<f32>,
    /// Whether it was authored, and so must match from end to end.
    pub is_strict: bool,
}

impl Course {
    fn length_m(&self) -> f64 {
        self.parts.iter().map(|part| line::length(part)).sum()
    }
}

impl Map {
    /// Adds a line for each route, with the rails and stops that it needs, and sets [`CityPlan::all_modes`]. If
    /// any route cannot be driven from end to end, this fails and the map is unchanged.
    pub fn add_routes(&mut self, routes: &[Route]) -> Result<(), MapError> {
        if routes.is_empty() {
            return Ok(());
        }
        let course =
            |route: &Route| route.course().map_err(|problem| invalid(&route.name, problem));
        let courses = routes.iter().map(course).collect::<Result<Vec<_>, _>>()?;
        let mut plan = self.plan.clone();
        lay_lines(&courses, true, &mut plan, &mut Warnings::default())?;
        plan.all_modes = true;
        self.plan = plan;
        Ok(())
    }

    /// Adds the parts of the cycleways that have room, and that connect to a road at both ends, and sets
    /// [`CityPlan::all_modes`]. Returns the number of cycleways that have no such part.
    pub fn add_cycleways(&mut self, cycleways: &[Cycleway]) -> Result<usize, MapError> {
        for (place, cycleway) in cycleways.iter().enumerate() {
            on_map(&cycleway.path)
                .map_err(|problem| Fault::Invalid(format!("cycleway {place}: {problem}")))?;
        }
        self.plan.all_modes |= !cycleways.is_empty();
        Ok(lay_cycleways(cycleways, &mut self.plan))
    }
}

fn invalid(name: &str, problem: &str) -> Fault {
    Fault::Invalid(format!("line \"{}\": {problem}", crate::error::quotable(name)))
}

/// Unless `lays_rails` is set, trams use only the roads.
pub(crate) fn lay_lines(
    courses: &[Course],
    lays_rails: bool,
    plan: &mut CityPlan,
    warnings: &mut Warnings,
) -> Result<(), Fault> {
    let mut left_m = MAX_TOTAL_M;
    let (fitting, too_long): (Vec<&Course>, Vec<&Course>) = courses.iter().partition(|course| {
        left_m -= course.length_m();
        left_m > 0.0 && course.length_m() <= MAX_ROUTE_M
    });
    if too_long.iter().any(|course| course.is_strict) {
        return Err(Fault::PastLimit(
            "a route is at most 150 km long, and a map's are at most 20,000 km",
        ));
    }
    warnings.count(
        "routes over 150 km, or beyond the total limit of 20,000 km, left out",
        too_long.len(),
    );
    for mode in [Mode::Bus, Mode::Tram] {
        let courses: Vec<&Course> = fitting.iter().copied().filter(|it| it.mode == mode).collect();
        if !courses.is_empty() {
            lay_mode(&courses, mode, lays_rails && mode == Mode::Tram, plan, warnings)?;
        }
    }
    Ok(())
}

fn lay_mode(
    courses: &[&Course],
    mode: Mode,
    lays_rails: bool,
    plan: &mut CityPlan,
    warnings: &mut Warnings,
) -> Result<(), Fault> {
    let (first_own, first_line) = (plan.lanes.len(), plan.lines.len());
    let own_costs = if lays_rails { rails::add_candidates(courses, plan) } else { Vec::new() };
    let graph = Graph::new(plan, mode, own_costs);
    let mut matches: Vec<(&Course, u64, Match)> = Vec::new();
    let (mut lost, mut divided, mut mended) = (0, 0, 0);
    for &course in courses {
        let found = graph.follow(course);
        if course.is_strict && !matches!(&found[..], [whole] if whole.is_whole) {
            return Err(invalid(
                &course.name,
                "its path must follow streets that lead to each other, in their direction",
            ));
        }
        (lost, divided) =
            (lost + usize::from(found.is_empty()), divided + usize::from(found.len() > 1));
        mended += usize::from(found.iter().any(|it| it.is_mended));
        let id = |part: u64| if part == 0 { course.id } else { Key(course.id).with(part).0 };
        matches.extend((0..).zip(found).map(|(part, it)| (course, id(part), it)));
    }
    let name = mode.name();
    warnings.count(
        &format!("{name} routes that follow no street of the map for 150 m, left out"),
        lost,
    );
    warnings.count(&format!("{name} routes split where their ways do not join"), divided);
    warnings.count(&format!("{name} routes with a gap, repaired"), mended);
    let room = MAX_LINES.saturating_sub(first_line).min(matches.len());
    if matches[room..].iter().any(|it| it.0.is_strict) {
        return Err(Fault::PastLimit("a map has at most 2,000 lines"));
    }
    warnings.count("lines beyond the limit of 2,000, left out", matches.drain(room..).count());
    let mut loads: HashMap<usize, f32> = HashMap::new();
    matches
        .iter()
        .flat_map(|it| &it.2.lanes)
        .for_each(|&lane| *loads.entry(lane).or_default() += 1.0);
    let mut stops = stops::Stops::new(plan, mode);
    for (course, id, found) in matches {
        let ids = found.lanes.iter().map(|&lane| plan.lanes[lane].id).collect();
        let mut line = Line::new(id, &course.name, mode, ids);
        let usual_seconds =
            if mode == Mode::Tram { TRAM_HEADWAY_SECONDS } else { BUS_HEADWAY_SECONDS };
        let load = found.lanes.iter().map(|lane| loads[lane]).fold(0.0, f32::max);
        line.headway_seconds = course
            .headway_seconds
            .unwrap_or(usual_seconds.max(load * MIN_GAP_SECONDS).min(86_400.0));
        warnings.guessed("headways", course.headway_seconds.is_none().into());
        line.stops = stops
            .along(plan, &found.lanes, course)
            .map_err(|problem| invalid(&course.name, problem))?;
        plan.lines.push(line);
    }
    if mode == Mode::Tram {
        loads.keys().for_each(|&lane| plan.lanes[lane].flags |= LaneFlags::RAILS);
        let mut own: Vec<_> = (first_own..).zip(plan.lanes.split_off(first_own)).collect();
        own.retain(|(place, _)| loads.contains_key(place));
        let renamed = tracks::finish(own.into_iter().map(|it| it.1).collect(), plan);
        let new: std::collections::HashSet<u64> = renamed.values().copied().collect();
        if !new.is_empty() {
            warnings.guessed(
                "low busyness of walkways on rails",
                crate::roadway::quieten_on(&mut plan.lanes, |it| new.contains(&it.id)),
            );
        }
        for line in &mut plan.lines[first_line..] {
            line.lanes.iter_mut().for_each(|id| *id = renamed.get(id).copied().unwrap_or(*id));
            line.lanes.dedup();
        }
    }
    Ok(())
}
