//! Finds what a level designer must fix.

mod ends;
mod islands;
mod overlaps;
mod places;

use std::collections::HashMap;

use serde::Serialize;
use throng::Kind;
use throng::city::LanePlan;

use crate::geojson::Writer;
use crate::{Map, MapError};

/// The maximum number of lanes, and of sources, that a finding lists.
const MAX_NAMED: usize = 8;

/// What is wrong at a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Problem {
    /// Lanes that are joined neither to the main network nor to the edge of the map.
    Island,
    /// Lanes that can be entered and not left, or left and not entered.
    Trap,
    /// A crossing with no footway at one of its ends.
    CrossingToNowhere,
    /// Lanes that lie on top of each other, or that intersect without a junction or crossing.
    Overlap,
    /// A street with no way on, so that members must turn round.
    DeadEnd,
    /// A lane whose centre line passes through a building's wall.
    ThroughWall,
    /// A door or a spot that pedestrians cannot reach.
    OutOfReach,
}

impl Problem {
    /// Every problem, most severe first.
    pub const ALL: &[Self] = &[
        Self::Island,
        Self::Trap,
        Self::CrossingToNowhere,
        Self::Overlap,
        Self::DeadEnd,
        Self::ThroughWall,
        Self::OutOfReach,
    ];

    /// The problem's name in files and on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Island => "island",
            Self::Trap => "trap",
            Self::CrossingToNowhere => "crossing-to-nowhere",
            Self::Overlap => "overlap",
            Self::DeadEnd => "dead-end",
            Self::ThroughWall => "through-wall",
            Self::OutOfReach => "out-of-reach",
        }
    }
}

/// One thing to fix.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub problem: Problem,
    /// The kind of member whose lanes are affected.
    pub kind: Kind,
    /// A short description, with a measurement where there is one.
    pub detail: String,
    /// The position in the plan. [`Map::coordinates_of`] converts it to the source's coordinates.
    pub position: [f64; 3],
    /// The ids of up to eight of the lanes.
    pub lanes: Vec<u64>,
    /// Up to eight of the source elements that the lanes were made from.
    pub sources: Vec<String>,
}

/// A finding whose lanes are still indices into the plan.
struct Flaw {
    problem: Problem,
    detail: String,
    position: [f64; 3],
    lanes: Vec<usize>,
}

/// For each node, the indices of the open lanes that leave it, and of those that arrive at it.
struct Joints([HashMap<u64, Vec<usize>>; 2]);

impl Joints {
    fn of(lanes: &[LanePlan]) -> Self {
        let mut joints: [HashMap<u64, Vec<usize>>; 2] = Default::default();
        for (place, lane) in open(lanes) {
            let ways = [[lane.from, lane.to], [lane.to, lane.from]];
            for ends in &ways[..1 + usize::from(lane.two_way)] {
                (0..2).for_each(|end| joints[end].entry(ends[end]).or_default().push(place));
            }
        }
        Self(joints)
    }

    /// The lanes that leave a node (`side` is 0), or that arrive at it (1).
    fn at(&self, node: u64, side: usize) -> &[usize] {
        self.0[side].get(&node).map_or(&[], Vec::as_slice)
    }
}

fn open(lanes: &[LanePlan]) -> impl Iterator<Item = (usize, &LanePlan)> {
    lanes.iter().enumerate().filter(|(_, lane)| !lane.admits.is_empty())
}

#[derive(Serialize)]
struct Record<'a> {
    problem: &'static str,
    kind: &'static str,
    detail: &'a str,
    sources: String,
    lanes: String,
}

impl Map {
    /// Lists what should be fixed, most severe problems first. Fails if the plan does not bake.
    pub fn check(&self) -> Result<Vec<Finding>, MapError> {
        let city = self.bake()?;
        let (lanes, joints) = (&self.plan.lanes[..], Joints::of(&self.plan.lanes));
        let mut flaws: Vec<Flaw> = Kind::ON_LANES
            .into_iter()
            .flat_map(|kind| islands::find(lanes, &joints, kind))
            .collect();
        flaws.extend(ends::find(lanes, &joints));
        flaws.extend(overlaps::find(lanes));
        flaws.extend(places::find(&self.plan, &city));
        flaws.sort_by_key(|flaw| flaw.problem);
        Ok(flaws.into_iter().map(|flaw| self.finding(flaw)).collect())
    }

    fn finding(&self, Flaw { problem, detail, position, lanes }: Flaw) -> Finding {
        let lanes = || lanes.iter().map(|&place| &self.plan.lanes[place]);
        let mut sources: Vec<String> = Vec::new();
        for source in lanes().filter_map(|lane| self.plan.source_of(lane)) {
            if sources.len() < MAX_NAMED && !sources.iter().any(|known| known == source) {
                sources.push(source.into());
            }
        }
        let kind = lanes().next().map_or(Kind::Person, |lane| lane.kind.traveller());
        Finding {
            problem,
            kind,
            detail,
            position,
            lanes: lanes().take(MAX_NAMED).map(|lane| lane.id).collect(),
            sources,
        }
    }

    /// A GeoJSON point for each finding, in the map's coordinates.
    pub fn findings_to_geojson(&self, findings: &[Finding]) -> String {
        let mut writer = Writer::new(self);
        for finding in findings {
            let record = Record {
                problem: finding.problem.name(),
                kind: if finding.kind == Kind::Person { "person" } else { "vehicle" },
                detail: &finding.detail,
                sources: finding.sources.join(", "),
                lanes: Vec::from_iter(finding.lanes.iter().map(u64::to_string)).join(", "),
            };
            writer.point(finding.position, &record);
        }
        writer.finish()
    }
}
