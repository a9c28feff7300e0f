//! Writes GeoJSON, with a feature on each line.

use std::collections::BTreeMap;

use serde::Serialize;
use throng::city::{LanePlan, RightOfWay};

use super::lanes::{Header, LANE_KINDS, RIGHTS_OF_WAY, VERSION, WORK_POINT_KINDS, ZoneRecord};
use super::lines::LineRecord;
use super::programs::ProgramRecord;
use crate::{Map, Tally};

/// About a tenth of a millimetre, which is enough to recover a plan's point exactly.
const STEPS_PER_DEGREE: f64 = 1.0e9;

pub(crate) struct Writer<'a> {
    map: &'a Map,
    text: String,
    features: usize,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records hold only numbers, text and lists")
}

impl<'a> Writer<'a> {
    /// Starts a collection in the map's coordinates, with its credit line.
    pub fn new(map: &'a Map) -> Self {
        let text = format!(r#"{{"type":"FeatureCollection","credit":{},"#, json(&map.plan.credit));
        Self { map, text, features: 0 }
    }

    pub(super) fn position(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let round = |degrees: f64| (degrees * STEPS_PER_DEGREE).round() / STEPS_PER_DEGREE;
        let place = self.map.coordinates_of([x, y]);
        let [x, y] = if self.map.plan.geo_origin.is_some() { place.map(round) } else { place };
        [x, y, z]
    }

    pub fn point(&mut self, point: [f64; 3], properties: &impl Serialize) {
        self.feature("Point", &self.position(point), properties);
    }

    pub(super) fn feature(
        &mut self,
        kind: &str,
        coordinates: &impl Serialize,
        properties: &impl Serialize,
    ) {
        self.text += if self.features == 0 { "\"features\":[\n" } else { ",\n" };
        self.features += 1;
        let (coordinates, properties) = (json(coordinates), json(properties));
        let member = if kind == "GeometryCollection" { "geometries" } else { "coordinates" };
        self.text += &format!(
            r#"{{"type":"Feature","properties":{properties},"geometry":{{"type":"{kind}","{member}":{coordinates}}}}}"#
        );
    }

    pub fn finish(self) -> String {
        self.text + if self.features == 0 { "\"features\":[]}\n" } else { "\n]}\n" }
    }
}

/// Ids are text, since many programs read numbers as floats.
#[derive(Serialize)]
struct LaneRecord<'a> {
    lane: &'a str,
    id: String,
    from: String,
    to: String,
    two_way: bool,
    open: bool,
    width_m: f32,
    speed_limit_mps: f32,
    busyness: f32,
    zone: Option<&'a str>,
    flags: String,
    junction: Option<String>,
    signal_group: u8,
    right_of_way: Option<&'a str>,
    source: Option<&'a str>,
}

#[derive(Serialize)]
struct WorkPointRecord {
    work_point: &'static str,
    id: String,
    capacity: u16,
}

pub(super) fn name_of<T: PartialEq>(names: &[(&'static str, T)], kind: T) -> &'static str {
    names.iter().find(|(_, known)| *known == kind).map_or("", |(name, _)| name)
}

fn by_kind(tally: &Tally) -> BTreeMap<String, u64> {
    tally.kinds().into_iter().map(|(kind, count)| (kind.to_owned(), count)).collect()
}

impl Map {
    /// Writes every lane, work point and place as GeoJSON. [`open`](crate::open) reads it back to the same map.
    pub fn to_geojson(&self) -> String {
        let (mut writer, plan) = (Writer::new(self), &self.plan);
        let zones = plan.zones.iter().map(|zone| ZoneRecord {
            name: zone.name.clone(),
            people: zone.density.people,
            vehicles: zone.density.vehicles,
            people_hourly: zone.hourly.people,
            vehicles_hourly: zone.hourly.vehicles,
        });
        let header = Header {
            version: VERSION,
            origin: plan.geo_origin,
            offset_m: self.offset_m,
            keep_left: plan.keep_left,
            road_km: self.road_km,
            footway_km: self.footway_km,
            zones: zones.collect(),
            signal_programs: plan.signal_programs.iter().map(ProgramRecord::of).collect(),
            lines: plan.lines.iter().map(LineRecord::of).collect(),
            all_modes: plan.all_modes,
            warnings: self.warnings.clone(),
            unused: by_kind(&self.unused),
            guessed: by_kind(&self.guessed),
        };
        writer.text += &format!("\n\"throng\":{},\n", json(&header));
        for lane in &plan.lanes {
            let line: Vec<[f64; 3]> =
                lane.points.iter().map(|&point| writer.position(point)).collect();
            writer.feature("LineString", &line, &self.lane_record(lane));
        }
        for point in &plan.work_points {
            let work_point = name_of(&WORK_POINT_KINDS, point.kind);
            writer.point(
                point.position,
                &WorkPointRecord { work_point, id: point.id.to_string(), capacity: point.capacity },
            );
        }
        super::places::write(plan, &mut writer);
        writer.finish()
    }

    fn lane_record(&self, lane: &LanePlan) -> LaneRecord<'_> {
        let flags: Vec<String> =
            lane.flags.iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
        LaneRecord {
            lane: name_of(&LANE_KINDS, lane.kind),
            id: lane.id.to_string(),
            from: lane.from.to_string(),
            to: lane.to.to_string(),
            two_way: lane.two_way,
            open: !lane.admits.is_empty(),
            width_m: lane.width_m,
            speed_limit_mps: lane.speed_limit_mps,
            busyness: lane.busyness,
            zone: self.plan.zones.get(usize::from(lane.zone)).map(|zone| zone.name.as_str()),
            flags: flags.join(" "),
            junction: (lane.junction != 0).then(|| lane.junction.to_string()),
            signal_group: lane.signal_group,
            right_of_way: (lane.right_of_way != RightOfWay::Inferred)
                .then(|| name_of(&RIGHTS_OF_WAY, lane.right_of_way)),
            source: self.plan.source_of(lane),
        }
    }
}
