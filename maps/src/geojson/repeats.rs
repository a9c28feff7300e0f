//! Finds features that tools write twice. OSMnx writes a two-way street once per direction, and `osmium export`
//! writes a closed way both as a line and as a polygon.

use std::collections::{HashMap, HashSet};

use glam::DVec3;

use super::document::{Feature, Shape};
use crate::key::Key;
use crate::survey::tags::{Highway, HighwayKind};

/// The streets that have been drawn.
#[derive(Default)]
pub(super) struct Streets(HashSet<Key>);

impl Streets {
    /// Adds a street, unless one of its kind, level and directions is already on that line.
    pub fn insert(&mut self, line: &[DVec3], highway: &Highway) -> bool {
        let add = |key: Key, point: &DVec3| key.with(Key::of_place((*point).into()).0);
        let [forward, backward] = [line.iter().fold(Key(0), add), line.iter().rfold(Key(0), add)];
        let key = match highway.kind {
            HighwayKind::Road(road) if road.lanes[1] == 0 => forward.named("one-way"),
            HighwayKind::Road(road) if road.lanes[0] == 0 => backward.named("one-way"),
            HighwayKind::Road(_) => forward.min(backward).named("two-way"),
            HighwayKind::Path(_) => forward.min(backward).named("path"),
        };
        self.0.insert(key.with(highway.level as u64))
    }
}

/// For a feature written as both a line and a polygon, keeps the line if it is a street, and otherwise the polygon.
pub(super) fn drop_twins(features: &mut Vec<Feature>) {
    let ring = |feature: &Feature| match &feature.shapes[..] {
        [Shape::Line(line)] if line.first() == line.last() => Some((true, ring_key(&line[1..]))),
        [Shape::Polygon(polygon)] => Some((false, ring_key(&polygon.outline))),
        _ => None,
    };
    // Only for OpenStreetMap data: an author may deliberately draw a path around a square.
    let rings = || {
        let mapped = features.iter().enumerate().filter(|(_, it)| it.properties.main_tag.is_some());
        mapped.filter_map(|(index, feature)| {
            let (is_line, key) = ring(feature)?;
            Some((index, is_line, (key, &feature.properties.main_tag)))
        })
    };
    let lines: HashMap<_, usize> =
        rings().filter(|&(_, is_line, _)| is_line).map(|(index, _, key)| (key, index)).collect();
    let mut is_dropped = vec![false; features.len()];
    for (polygon, _, key) in rings().filter(|&(_, is_line, _)| !is_line) {
        let tags = &features[polygon].properties.tags;
        let line = lines.get(&key).filter(|&&line| features[line].properties.tags == *tags);
        match (line, tags.highway(), tags.usage()) {
            (Some(&line), None, _) => is_dropped[line] = true,
            (Some(_), Some(_), None) => is_dropped[polygon] = true,
            _ => {}
        }
    }
    let mut is_dropped = is_dropped.into_iter();
    features.retain(|_| is_dropped.next() == Some(false));
}

/// A key that is independent of the ring's start point and winding.
fn ring_key(corners: &[DVec3]) -> u64 {
    corners.iter().fold(0, |sum, &corner| sum.wrapping_add(Key::of_place(corner.into()).0))
}
