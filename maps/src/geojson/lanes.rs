//! Reads finished lanes and work points, in the format that an export writes.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng::city::{LaneFlags, LaneKind, LanePlan, RightOfWay, WorkPoint, WorkPointKind, Zone};
use throng::{KindSet, PerKind};

use super::document::{Feature, Shape};
use super::lines::LineRecord;
use super::programs::ProgramRecord;
use crate::error::quotable;
use crate::json::{number, text};
use crate::key::{Key, id_of};
use crate::projection::{EXTENT_LIMIT, Projection, STRAY_M};
use crate::{Fault, Map, Options, country, line, printable, survey};

pub(super) const VERSION: u32 = 1;
#[rustfmt::skip]
pub(super) const LANE_KINDS: [(&str, LaneKind); 5] = [
    ("footway", LaneKind::Footway), ("crossing", LaneKind::Crossing), ("steps", LaneKind::Steps),
    ("road", LaneKind::Road), ("connector", LaneKind::Connector),
];
#[rustfmt::skip]
pub(super) const WORK_POINT_KINDS: [(&str, WorkPointKind); 6] = [
    ("bus_stop", WorkPointKind::BusStop), ("shop_window", WorkPointKind::ShopWindow),
    ("bench", WorkPointKind::Bench), ("kerb", WorkPointKind::Kerb), ("spot", WorkPointKind::Spot),
    ("tram_stop", WorkPointKind::TramStop),
];
#[rustfmt::skip]
pub(super) const RIGHTS_OF_WAY: [(&str, RightOfWay); 4] = [
    ("inferred", RightOfWay::Inferred), ("priority", RightOfWay::Priority),
    ("give_way", RightOfWay::GiveWay), ("stop", RightOfWay::Stop),
];

/// The collection's `throng` member, which holds the data that belongs to no feature.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Header {
    pub version: u32,
    pub origin: Option<[f64; 2]>,
    pub offset_m: [f64; 2],
    pub keep_left: bool,
    pub road_km: f64,
    pub footway_km: f64,
    pub zones: Vec<ZoneRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signal_programs: Vec<ProgramRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<LineRecord>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_modes: bool,
    pub warnings: Vec<String>,
    pub unused: BTreeMap<String, u64>,
    pub guessed: BTreeMap<String, u64>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct ZoneRecord {
    pub name: String,
    pub people: f32,
    pub vehicles: f32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub people_hourly: Option<[f32; 24]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vehicles_hourly: Option<[f32; 24]>,
}

impl From<ZoneRecord> for Zone {
    fn from(record: ZoneRecord) -> Self {
        let mut zone = Zone::new(record.name, PerKind::new(record.people, record.vehicles));
        zone.hourly = PerKind::new(record.people_hourly, record.vehicles_hourly);
        zone
    }
}

impl Header {
    pub fn of(members: &serde_json::Map<String, Value>) -> Result<Option<Self>, Fault> {
        let Some(header) = members.get("throng") else { return Ok(None) };
        match header["version"].as_u64() {
            Some(newer) if newer > VERSION.into() => {
                Err(Fault::NewerVersion(newer.try_into().unwrap_or(u32::MAX)))
            }
            _ => Self::deserialize(header)
                .map(Some)
                .map_err(|error| Fault::damaged(format_args!("in \"throng\", {error}"))),
        }
    }
}

/// A lane or work point without its geometry. Missing ids and nodes are later derived from the geometry.
pub(super) enum Record {
    Lane { lane: LanePlan, ids: [Option<u64>; 3], zone: Option<String>, source: Option<String> },
    WorkPoint { id: Option<u64>, kind: WorkPointKind, capacity: u16 },
}

impl Record {
    pub fn of(properties: &Value) -> Option<Result<Self, String>> {
        let fields = Fields(properties);
        if let Some(kind) = fields.named("lane", &LANE_KINDS) {
            return Some(fields.lane(kind));
        }
        let kind = fields.named("work_point", &WORK_POINT_KINDS)?;
        Some(fields.whole("capacity").map(|capacity| Self::WorkPoint {
            id: fields.id("id"),
            kind,
            capacity: capacity.unwrap_or(1),
        }))
    }
}

pub(super) struct Fields<'a>(pub &'a Value);

impl Fields<'_> {
    pub fn named<T: Copy>(&self, key: &str, names: &[(&str, T)]) -> Option<T> {
        let name = self.0[key].as_str()?.trim();
        names.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, kind)| kind)
    }

    /// Any text is accepted as an id.
    pub fn id(&self, key: &str) -> Option<u64> {
        text(&self.0[key]).map(|id| id_of(&id))
    }

    pub fn read<T>(
        &self,
        key: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let wrong = |value| format!("{key} must be {wanted}, not \"{}\"", quotable(value));
        text(&self.0[key]).map(|value| parse(&value).ok_or_else(|| wrong(value))).transpose()
    }

    pub fn whole<T: std::str::FromStr>(&self, key: &str) -> Result<Option<T>, String> {
        self.read(key, "a small whole number", |value| value.parse().ok())
    }

    fn truth(&self, key: &str) -> Result<Option<bool>, String> {
        self.read(key, "true or false", |value| match value.to_ascii_lowercase().as_str() {
            "yes" | "true" | "1" => Some(true),
            "no" | "false" | "0" => Some(false),
            _ => None,
        })
    }

    fn lane(&self, kind: LaneKind) -> Result<Record, String> {
        let mut lane = LanePlan::new(0, kind, [0; 2], Vec::new());
        for (key, field) in [
            ("width_m", &mut lane.width_m),
            ("speed_limit_mps", &mut lane.speed_limit_mps),
            ("busyness", &mut lane.busyness),
        ] {
            *field = self
                .read(key, "a number", |value| number(&value.into()))?
                .map_or(*field, |number| number as f32);
        }
        lane.two_way = self.truth("two_way")?.unwrap_or(lane.two_way);
        if self.truth("open")? == Some(false) {
            lane.admits = KindSet::empty();
        }
        (lane.junction, lane.signal_group) =
            (self.id("junction").unwrap_or(0), self.whole("signal_group")?.unwrap_or(0));
        let right_of_way = |_: &str| self.named("right_of_way", &RIGHTS_OF_WAY);
        lane.right_of_way = self
            .read("right_of_way", "priority, give_way or stop", right_of_way)?
            .unwrap_or_default();
        let flags = |names: &str| {
            names
                .split([',', ' '])
                .filter(|name| !name.is_empty())
                .map(|name| LaneFlags::from_name(&name.to_ascii_uppercase()))
                .collect()
        };
        lane.flags =
            self.read("flags", "names such as \"bridge one_way\"", flags)?.unwrap_or_default();
        let [zone, source] = ["zone", "source"].map(|key| self.0[key].as_str().map(str::to_owned));
        Ok(Record::Lane { lane, ids: ["id", "from", "to"].map(|key| self.id(key)), zone, source })
    }
}

/// Adds the features to an empty map.
pub(super) fn read(
    mut features: Vec<Feature>,
    header: Option<Header>,
    is_in_degrees: bool,
    options: &Options,
    map: &mut Map,
) -> Result<(), Fault> {
    let header = header.filter(|header| header.origin.is_some() == is_in_degrees);
    settle(&mut features, header.as_ref(), is_in_degrees, map)?;
    let plan = &mut map.plan;
    let usual = header
        .as_ref()
        .map_or(plan.geo_origin.is_some_and(country::keeps_left), |header| header.keep_left);
    plan.keep_left = options.keep_left.unwrap_or(usual);
    if let Some(header) = header {
        (map.road_km, map.footway_km) = (header.road_km, header.footway_km);
        map.warnings = header.warnings.iter().map(|warning| printable(warning)).collect();
        for (tally, kinds) in [(&mut map.unused, header.unused), (&mut map.guessed, header.guessed)]
        {
            tally.add_all(kinds.iter().map(|(kind, &count)| (kind.as_str(), count)));
        }
        let programs = header.signal_programs.into_iter().map(ProgramRecord::into_program);
        plan.signal_programs = programs.collect::<Result<_, _>>()?;
        plan.lines =
            header.lines.into_iter().map(LineRecord::into_line).collect::<Result<_, _>>()?;
        plan.all_modes = header.all_modes;
        if !header.zones.is_empty() {
            plan.zones = header.zones.into_iter().map(Zone::from).collect();
        }
    }
    let mut zones: HashMap<String, usize> = plan
        .zones
        .iter()
        .enumerate()
        .rev()
        .map(|(place, zone)| (zone.name.clone(), place))
        .collect();
    for mut feature in features {
        let Some(record) = feature.properties.record.take() else { continue };
        match (record.map_err(|problem| feature.invalid(problem))?, &feature.shapes[..]) {
            (Record::WorkPoint { id, kind, capacity }, &[Shape::Point(point)]) => {
                plan.work_points.push(WorkPoint::new(
                    id.unwrap_or(Key::of_place(point.into()).0),
                    kind,
                    point.into(),
                    capacity,
                ));
            }
            (Record::Lane { mut lane, ids: [id, from, to], zone, source }, [Shape::Line(line)]) => {
                lane.points = line.iter().map(|&point| point.into()).collect();
                let node = |end: DVec3| {
                    Key::of_place(line::rounded(end)).with(lane.kind.traveller() as u64).0
                };
                (lane.from, lane.to) =
                    (from.unwrap_or(node(line[0])), to.unwrap_or(node(line[line.len() - 1])));
                lane.id = id.unwrap_or(Key(lane.from).with(lane.to).0);
                let zone = zone.map_or(0, |name| {
                    *zones.entry(name).or_insert_with_key(|name| {
                        plan.zones.push(Zone::new(name, PerKind::both(1.0)));
                        plan.zones.len() - 1
                    })
                });
                lane.zone = zone.try_into().unwrap_or(u16::MAX);
                if let Some(source) = source.or_else(|| id.is_none().then(|| feature.source())) {
                    plan.sources.push(printable(&source));
                    lane.source = plan.sources.len() as u32;
                }
                plan.lanes.push(lane);
            }
            _ => return Err(feature.invalid("a lane must be one line, and a work point one point")),
        }
    }
    crate::repair::tidy_sources(plan);
    if plan.lanes.is_empty() { Err(Fault::NoStreets) } else { Ok(()) }
}

/// Converts the features' points to metres relative to the map's origin.
fn settle(
    features: &mut [Feature],
    header: Option<&Header>,
    is_in_degrees: bool,
    map: &mut Map,
) -> Result<(), Fault> {
    let shapes = features.iter_mut().flat_map(|feature| &mut feature.shapes);
    let points: Vec<&mut DVec3> = shapes.flat_map(|shape| shape.points_mut()).collect();
    let flat = || points.iter().map(|point| point.truncate());
    let first = flat().next().ok_or(Fault::NoStreets)?;
    if !is_in_degrees {
        map.offset_m = header.map_or_else(|| survey::offset_m(flat()), |header| header.offset_m);
        points.into_iter().for_each(|point| *point -= DVec2::from(map.offset_m).extend(0.0));
        return Ok(());
    }
    let projection = header
        .and_then(|header| header.origin)
        .map_or_else(|| Projection::round(flat().map(Into::into), first.into()), Projection::new);
    map.plan.geo_origin = Some(projection.origin);
    for point in points {
        let [x, y, _] = line::rounded(
            projection.within(point.truncate().into(), STRAY_M).ok_or(EXTENT_LIMIT)?.extend(0.0),
        );
        (point.x, point.y) = (x, y);
    }
    Ok(())
}
