//! Serialises a map, field by field. The file has its own codes for kinds and flags, independent of the kernel's.

use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, WorkPoint, WorkPointKind, Zone};
use throng::{KindSet, PerKind};

use super::bytes::{Reader, Writer};
use super::sections;
use crate::{Fault, Map};

// A kind's code, or a flag's bit, is its index in the list.
const LANE_KINDS: [LaneKind; 5] =
    [LaneKind::Footway, LaneKind::Crossing, LaneKind::Steps, LaneKind::Road, LaneKind::Connector];
const WORK_POINT_KINDS: [WorkPointKind; 6] = [
    WorkPointKind::BusStop,
    WorkPointKind::ShopWindow,
    WorkPointKind::Bench,
    WorkPointKind::Kerb,
    WorkPointKind::Spot,
    WorkPointKind::TramStop,
];
const LANE_FLAGS: [LaneFlags; 12] = [
    LaneFlags::BRIDGE,
    LaneFlags::TUNNEL,
    LaneFlags::ROUNDABOUT,
    LaneFlags::INFERRED,
    LaneFlags::ONE_WAY,
    LaneFlags::AREA,
    LaneFlags::PARKING,
    LaneFlags::EDGE,
    LaneFlags::FOR_BUSES,
    LaneFlags::FOR_BICYCLES,
    LaneFlags::RAILS,
    LaneFlags::NO_BICYCLES,
];
const ADMITTED: [KindSet; 2] = [KindSet::PEOPLE, KindSet::VEHICLES];

// The minimum size of each record.
pub(super) const POINT_BYTES: usize = 3;
const ZONE_BYTES: usize = 11;
const LANE_BYTES: usize = 54;
const WORK_POINT_BYTES: usize = 14;

pub(super) fn write(map: &Map) -> Vec<u8> {
    let (mut writer, plan) = (Writer::default(), &map.plan);
    for value in [map.road_km, map.footway_km, map.offset_m[0], map.offset_m[1]] {
        writer.put(value.to_le_bytes());
    }
    writer.list(&map.warnings, |writer, warning| writer.text(warning));
    writer.text(&plan.credit);
    writer.put([plan.keep_left.into(), plan.geo_origin.is_some().into()]);
    for degrees in plan.geo_origin.iter().flatten() {
        writer.put(degrees.to_le_bytes());
    }
    writer.list(&plan.zones, |writer, zone| {
        writer.text(&zone.name);
        writer.put(zone.density.people.to_le_bytes());
        writer.put(zone.density.vehicles.to_le_bytes());
        for curve in [zone.hourly.people, zone.hourly.vehicles] {
            writer.put([curve.is_some().into()]);
            curve.iter().flatten().for_each(|multiplier| writer.put(multiplier.to_le_bytes()));
        }
    });
    writer.list(&plan.sources, |writer, source| writer.text(source));
    writer.list(&plan.lanes, write_lane);
    writer.list(&plan.work_points, |writer, point| {
        writer.put(point.id.to_le_bytes());
        writer.put([code(&WORK_POINT_KINDS, point.kind)]);
        writer.point(&point.position);
        writer.put(point.capacity.to_le_bytes());
    });
    sections::write(map, &mut writer);
    writer.bytes
}

pub(super) fn read(body: &[u8], version: u32) -> Result<Map, Fault> {
    let (mut reader, mut plan) = (Reader::new(body), CityPlan::default());
    let [road_km, footway_km] = [reader.f64()?, reader.f64()?];
    let offset_m = [reader.f64()?, reader.f64()?];
    let warnings = reader.list(1, |reader| reader.text().map(one_line))?;
    plan.credit = one_line(reader.text()?);
    plan.keep_left = reader.u8()? != 0;
    if reader.u8()? != 0 {
        plan.geo_origin = Some([reader.f64()?, reader.f64()?]);
    }
    plan.zones = reader.list(ZONE_BYTES, |reader| {
        let mut zone = Zone::new(reader.text()?, PerKind::new(reader.f32()?, reader.f32()?));
        zone.hourly = PerKind::new(read_curve(reader)?, read_curve(reader)?);
        Ok(zone)
    })?;
    plan.sources = reader.list(1, |reader| reader.text().map(one_line))?;
    plan.lanes = reader.list(LANE_BYTES, read_lane)?;
    plan.work_points = reader.list(WORK_POINT_BYTES, |reader| {
        let (id, kind) = (reader.u64()?, decode(&WORK_POINT_KINDS, reader.u8()?)?);
        Ok(WorkPoint::new(id, kind, reader.point()?, reader.u16()?))
    })?;
    let mut map = Map { road_km, footway_km, offset_m, warnings, ..Map::from(plan) };
    if version >= 2 {
        sections::read(&mut reader, &mut map)?;
    }
    if !reader.is_at_end() {
        return Err(Fault::damaged("its body has extra bytes after the last record"));
    }
    Ok(map)
}

/// Programs print the warnings, sources and credit, so these must not contain terminal control characters.
fn one_line(text: String) -> String {
    crate::printable(&text)
}

fn read_curve(reader: &mut Reader) -> Result<Option<[f32; 24]>, Fault> {
    let mut curve = (reader.u8()? != 0).then_some([0.0; 24]);
    for multiplier in curve.iter_mut().flatten() {
        *multiplier = reader.f32()?;
    }
    Ok(curve)
}

fn write_lane(writer: &mut Writer, lane: &LanePlan) {
    for id in [lane.id, lane.from, lane.to, lane.junction] {
        writer.put(id.to_le_bytes());
    }
    let admits = to_bits(&ADMITTED, |kind| lane.admits.contains(kind)) as u8;
    writer.put([code(&LANE_KINDS, lane.kind), lane.two_way.into(), admits, lane.signal_group]);
    writer.put(to_bits(&LANE_FLAGS, |flag| lane.flags.contains(flag)).to_le_bytes());
    writer.put(lane.zone.to_le_bytes());
    for value in [lane.width_m, lane.speed_limit_mps, lane.busyness] {
        writer.put(value.to_le_bytes());
    }
    writer.source(lane.source);
    writer.list(&lane.points, Writer::point);
}

fn read_lane(reader: &mut Reader) -> Result<LanePlan, Fault> {
    let [id, from, to, junction] = [reader.u64()?, reader.u64()?, reader.u64()?, reader.u64()?];
    let [kind, two_way, admits, signal_group] = reader.array()?;
    let mut lane = LanePlan::new(id, decode(&LANE_KINDS, kind)?, [from, to], Vec::new());
    lane.junction = junction;
    lane.two_way = two_way != 0;
    lane.admits = from_bits(&ADMITTED, admits.into());
    lane.signal_group = signal_group;
    lane.flags = from_bits(&LANE_FLAGS, reader.u16()?);
    lane.zone = reader.u16()?;
    lane.width_m = reader.f32()?;
    lane.speed_limit_mps = reader.f32()?;
    lane.busyness = reader.f32()?;
    lane.source = reader.source()?;
    lane.points = reader.list(POINT_BYTES, Reader::point)?;
    Ok(lane)
}

pub(super) fn code<T: PartialEq>(kinds: &[T], kind: T) -> u8 {
    kinds.iter().position(|known| *known == kind).map_or(u8::MAX, |place| place as u8)
}

pub(super) fn decode<T: Copy>(kinds: &[T], code: u8) -> Result<T, Fault> {
    let unknown = || Fault::damaged(format_args!("{code} is not the code of any kind"));
    kinds.get(usize::from(code)).copied().ok_or_else(unknown)
}

fn to_bits<T: Copy>(flags: &[T], is_set: impl Fn(T) -> bool) -> u16 {
    flags.iter().enumerate().map(|(bit, &flag)| u16::from(is_set(flag)) << bit).sum()
}

fn from_bits<T: Copy + FromIterator<T>>(flags: &[T], bits: u16) -> T {
    let set = flags.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
    set.map(|(_, &flag)| flag).collect()
}
