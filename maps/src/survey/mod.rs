//! Streets as they are mapped or drawn: tagged lines through shared points, with areas and places.
//! OpenStreetMap, GeoJSON and splines each fill a survey, and the same steps then turn it into a city.

mod barriers;
mod buildings;
mod doors;
mod drawing;
mod frame;
mod graph;
mod headroom;
mod heights;
mod islands;
mod layers;
mod parking;
mod places;
mod restrictions;
mod roads;
mod sidewalks;
mod signs;
pub(crate) mod tags;
mod walks;
mod walls;
mod weld;
mod zones;

use glam::{DVec2, DVec3};
use throng::city::CityPlan;

use crate::country::Regions;
use crate::key::Key;
use crate::layout::Layout;
use crate::modes::{self, Course, Cycleway};
use crate::spans::{Span, Spans};
use crate::{Fault, Map, Options, Progress, Warnings, repair};
pub(crate) use drawing::{Drawing, POINT_LIMIT};
pub(crate) use frame::{offset_m, part_within};
use graph::Graph;
use roads::Setting;
use tags::{Highway, Marks, Rule, Usage};
pub(crate) use walks::exit;
pub(crate) use walls::BarrierLine;

#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub key: Key,
    pub position: DVec3,
    pub marks: Marks,
}

/// A street, or a part of one, through two or more of the survey's points.
pub(crate) struct Way {
    pub id: u64,
    pub source: u32,
    pub points: Vec<usize>,
    pub highway: Highway,
}

/// Its rings do not repeat their first corner.
#[derive(Clone)]
pub(crate) struct Polygon {
    pub outline: Vec<DVec3>,
    pub holes: Vec<Vec<DVec3>>,
}

impl Polygon {
    pub fn rings(&self) -> impl Iterator<Item = &Vec<DVec3>> {
        std::iter::once(&self.outline).chain(&self.holes)
    }

    pub fn contains(&self, point: DVec2) -> bool {
        let sides = self.rings().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
        let to_the_east = sides.filter(|(from, to)| {
            (from.y > point.y) != (to.y > point.y)
                && point.x < from.x + (to.x - from.x) * (point.y - from.y) / (to.y - from.y)
        });
        to_the_east.count() % 2 == 1
    }

    /// Splits the polygon into pieces without holes.
    pub fn pieces(&self) -> Vec<Vec<DVec3>> {
        if self.holes.is_empty() {
            return vec![self.outline.clone()];
        }
        let corners: Vec<DVec3> = self.rings().flatten().copied().collect();
        let ends = self.rings().scan(0, |end, ring| {
            *end += ring.len();
            Some(*end)
        });
        let (starts, mut triangles): (Vec<usize>, Vec<usize>) =
            (ends.take(self.holes.len()).collect(), Vec::new());
        earcut::Earcut::new().earcut(
            corners.iter().map(|it| [it.x, it.y]),
            &starts,
            &mut triangles,
        );
        triangles
            .chunks(3)
            .map(|triangle| triangle.iter().map(|&it| corners[it]).collect())
            .collect()
    }

    /// The minimum and maximum corners of its bounding box.
    pub fn bounds(&self) -> [DVec2; 2] {
        let corners = self.outline.iter().map(|corner| corner.truncate());
        corners.fold([DVec2::MAX, DVec2::MIN], |[low, high], corner| {
            [low.min(corner), high.max(corner)]
        })
    }
}

pub(crate) struct Area {
    pub key: Key,
    pub source: u32,
    pub polygons: Vec<Polygon>,
    pub usage: Usage,
}

pub(crate) enum Via {
    Point(Key),
    Ways(Vec<u64>),
}

/// A turn restriction between two sets of ways.
pub(crate) struct Restriction {
    pub from: Vec<u64>,
    pub via: Via,
    pub to: Vec<u64>,
    pub rule: Rule,
}

#[derive(Default)]
pub(crate) struct Survey {
    pub points: Vec<Point>,
    pub ways: Vec<Way>,
    pub areas: Vec<Area>,
    /// Stops, benches, shops and entrances.
    pub places: Vec<Point>,
    /// Signals, crossings and barriers that are not yet points of a way.
    pub marks: Vec<Point>,
    pub barriers: Vec<BarrierLine>,
    pub restrictions: Vec<Restriction>,
    pub courses: Vec<Course>,
    pub cycleways: Vec<Cycleway>,
    pub sources: Vec<String>,
    pub credit: String,
    pub warnings: Warnings,
    /// Whether positions are longitude and latitude, and not metres.
    pub is_in_degrees: bool,
    /// Whether it was authored for Throng, in which case less is guessed.
    pub is_drawn: bool,
    /// Whether its lines may meet without sharing a point.
    pub needs_welding: bool,
}

impl Survey {
    fn line(&self, way: &Way) -> Vec<DVec3> {
        way.points.iter().map(|&point| self.points[point].position).collect()
    }

    /// A spatial index of the ways. A span's owner is its way's index in `ways`.
    fn spans(&self) -> Spans {
        let ways = self.ways.iter().enumerate();
        ways.flat_map(|(place, way)| Vec::from_iter(Span::all_of(place, &self.line(way)))).collect()
    }

    /// Registers an element of the file, and returns the number by which lanes refer to it.
    pub fn add_source(&mut self, name: String) -> u32 {
        self.sources.push(name);
        self.sources.len() as u32
    }

    /// Like `add_source`, and appends the element's name in brackets if it has one.
    pub fn add_named_source(&mut self, element: String, name: &str) -> u32 {
        self.add_source(if name.is_empty() { element } else { format!("{element} ({name})") })
    }

    /// Adds the parts of a way between its missing points, and marks the cut ends as the map's edge.
    pub fn add_parts(&mut self, way: &Way, points: &[Option<usize>]) {
        for pair in points.windows(2) {
            if let [Some(point), None] | [None, Some(point)] = *pair {
                self.points[point].marks |= Marks::EDGE;
            }
        }
        for part in points.split(Option::is_none).filter(|part| part.len() > 1) {
            self.ways.push(Way { points: part.iter().flatten().copied().collect(), ..*way });
        }
    }

    pub fn build(
        mut self,
        options: &Options,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Map, Fault> {
        let mut map = Map::from(CityPlan::default());
        frame::settle(&mut self, options.bbox, &mut map)?;
        if self.needs_welding {
            weld::weld(&mut self)?;
        }
        let has_heights = self.points.iter().any(|point| point.position.z != 0.0);
        if has_heights {
            layers::ground_squares(&mut self);
        } else {
            layers::resolve(&mut self);
        }
        walls::bar_ways(&mut self);
        let mut warnings = std::mem::take(&mut self.warnings);
        let mut graph = Graph::new(&self, &mut warnings)?;
        if !has_heights {
            heights::raise(&mut graph);
            headroom::keep(&mut graph, &mut warnings);
        }
        let plan = &mut map.plan;
        let regions = plan.geo_origin.map(Regions::at).unwrap_or_default();
        plan.keep_left = options.keep_left.unwrap_or(regions.keep_left());
        let is_side_known = options.keep_left.is_some() || !regions.is_empty();
        warnings.guessed("side of the road", (!is_side_known).into());
        let setting = Setting { regions, keep_left: plan.keep_left, guesses_edges: !self.is_drawn };
        let mut roads = roads::trace(&graph, &setting, &mut warnings);
        signs::apply(&graph, &mut roads, &mut warnings);
        barriers::bar_roads(&graph, &mut roads, &mut warnings);
        islands::widen_roads(&graph, &mut roads);
        let mut detours = restrictions::ban_turns(&self, &graph, &mut roads, &mut warnings);
        sidewalks::infer(&mut roads, &graph, &mut warnings);

        // Not for drawn maps: their paths were drawn up to the sidewalks, which must therefore not move.
        if !self.is_drawn {
            parking::make_room(&self.areas, &mut roads);
        }
        let mut layout = Layout::new(&roads.network);
        let opened = layout.mend();
        // Drop the detours, which would close the reopened turns again.
        let opened = if opened > 0 { opened + std::mem::take(&mut detours).len() } else { 0 };
        warnings
            .count("forbidden turns allowed because the extract has no alternative route", opened);
        layout.lay(plan, progress);
        restrictions::lay_detours(&detours, &layout, plan, &mut warnings);

        progress(Progress::new("joining footways", 0, 0));
        walks::add(&self, &graph, &roads, &layout, plan, &mut warnings);
        zones::assign(&self.areas, plan)?;
        places::add(&self, plan, &mut warnings);
        (map.road_km, map.footway_km) = (graph.road_km, graph.footway_km);
        (plan.credit, plan.sources) =
            (std::mem::take(&mut self.credit), std::mem::take(&mut self.sources));
        repair::repair(plan, &mut warnings);
        progress(Progress::new("placing buildings", 0, 0));
        let standing = buildings::add(&self.areas, plan, &mut warnings);
        places::keep_off_walls(&standing, plan);
        doors::add(&standing, &self.places, plan, &mut warnings);
        modes::lay_lines(&self.courses, true, plan, &mut warnings)?;
        warnings.count(modes::NO_ROOM, modes::lay_cycleways(&self.cycleways, plan));
        warnings.finish(&mut map);
        if map.plan.lanes.is_empty() { Err(Fault::NoStreets) } else { Ok(map) }
    }
}
