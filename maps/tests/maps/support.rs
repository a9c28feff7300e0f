//! Maps to test on, and checks that share no code with the crate.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::DVec3;
use throng::city::{LaneKind, LanePlan};
use throng_maps::{CitySpec, Map, generate};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/maps").join(name)
}

/// The folder of real maps and counts, with their `facts.json`.
pub fn real_maps() -> PathBuf {
    std::env::var_os("THRONG_MAPS").expect("THRONG_MAPS must name the folder of real maps").into()
}

pub fn spec(seed: u64, size_m: f64) -> CitySpec {
    let mut spec = CitySpec::default();
    (spec.seed, spec.size_m) = (seed, size_m);
    spec
}

pub fn generated(seed: u64, size_m: f64) -> Map {
    generate(&spec(seed, size_m), &mut |_| {}).unwrap()
}

pub fn lanes(map: &Map, kind: LaneKind) -> impl Iterator<Item = &LanePlan> {
    map.plan.lanes.iter().filter(move |lane| lane.kind == kind)
}

pub fn spans(lane: &LanePlan) -> impl Iterator<Item = [DVec3; 2]> {
    lane.points.windows(2).map(|ends| [ends[0].into(), ends[1].into()])
}

pub fn length_m(lane: &LanePlan) -> f64 {
    spans(lane).map(|[start, end]| start.distance(end)).sum()
}

pub fn assert_ids_are_unique(map: &Map) {
    let ids: HashSet<u64> = map.plan.lanes.iter().map(|lane| lane.id).collect();
    assert_eq!(ids.len(), map.plan.lanes.len());
}

/// The footways that cross a road lane at its own height.
pub fn footways_over_roads(map: &Map) -> Vec<&LanePlan> {
    let square = |point: DVec3| (point / 64.0).floor().as_ivec3().truncate();
    let squares = |[start, end]: [DVec3; 2]| {
        let (low, high) = (square(start.min(end)), square(start.max(end)));
        (low.x..=high.x).flat_map(move |x| (low.y..=high.y).map(move |y| (x, y)))
    };
    let mut roads: HashMap<_, Vec<_>> = HashMap::new();
    for span in lanes(map, LaneKind::Road).filter(|it| !it.is_reserved()).flat_map(spans) {
        squares(span).for_each(|square| roads.entry(square).or_default().push(span));
    }
    let parts = |[a, b]: [DVec3; 2], [c, d]: [DVec3; 2]| {
        (b - a).cross(c - a).z * (b - a).cross(d - a).z < 0.0
    };
    let crosses = |walk: [DVec3; 2]| {
        let mut near = squares(walk).filter_map(|square| roads.get(&square)).flatten();
        near.any(|&road| {
            parts(walk, road) && parts(road, walk) && (walk[0].z - road[0].z).abs() < 1.0
        })
    };
    lanes(map, LaneKind::Footway).filter(|lane| spans(lane).any(crosses)).collect()
}

/// A seeded stream of numbers (xorshift).
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        ((self.0 >> 16) % count as u64) as usize
    }
}

/// The lanes of a kind that were made from one way of a sketch.
pub fn of_way(map: &Map, kind: LaneKind, way: usize) -> impl Iterator<Item = &LanePlan> {
    let source = format!("way/{way}");
    lanes(map, kind).filter(move |lane| map.plan.source_of(lane) == Some(&source))
}

pub fn runs_east(lane: &&LanePlan) -> bool {
    lane.points[0][0] < lane.points[1][0]
}
