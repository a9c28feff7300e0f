//! The sections of a city file that hold buildings, doors, spots and walk areas.

use throng::Activity;
use throng::city::{Building, Door, DoorKind, Seat, Spot, WalkArea};

use super::body::{POINT_BYTES, code, decode};
use super::bytes::{Reader, Writer};
use crate::{Fault, Map};

/// A value's code is its index in the list.
const DOOR_KINDS: [DoorKind; 4] =
    [DoorKind::Home, DoorKind::Shop, DoorKind::Office, DoorKind::Station];
#[rustfmt::skip]
const ACTIVITIES: [Activity; 13] = [
    Activity::Standing, Activity::Walking, Activity::Running, Activity::Waiting, Activity::Sitting,
    Activity::Watching, Activity::Cowering, Activity::Driving, Activity::Braking, Activity::Riding,
    Activity::Dead, Activity::Fallen, Activity::Confronting,
];

// The minimum size of each record.
const BUILDING_BYTES: usize = 18;
const DOOR_BYTES: usize = 28;
const SPOT_BYTES: usize = 27;
const SEAT_BYTES: usize = 7;
const AREA_BYTES: usize = 16;

fn write_floats<const N: usize>(writer: &mut Writer, values: [f32; N]) {
    values.into_iter().for_each(|value| writer.put(value.to_le_bytes()));
}

fn write_rings(writer: &mut Writer, rings: &[Vec<[f64; 3]>]) {
    writer.list(rings, |writer, ring| writer.list(ring, Writer::point));
}

fn read_points(reader: &mut Reader) -> Result<Vec<[f64; 3]>, Fault> {
    reader.list(POINT_BYTES, Reader::point)
}

pub(super) fn write_buildings(map: &Map, writer: &mut Writer) {
    writer.list(&map.plan.buildings, |writer, building| {
        writer.put(building.id.to_le_bytes());
        writer.list(&building.footprint, Writer::point);
        write_floats(writer, [building.height_m, building.clearance_m]);
        write_rings(writer, &building.courtyards);
    });
}

pub(super) fn read_buildings(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    map.plan.buildings = reader.list(BUILDING_BYTES, |reader| {
        let mut building = Building::new(reader.u64()?, read_points(reader)?, reader.f32()?);
        (building.clearance_m, building.courtyards) = (reader.f32()?, reader.list(1, read_points)?);
        Ok(building)
    })?;
    Ok(())
}

pub(super) fn write_doors(map: &Map, writer: &mut Writer) {
    writer.list(&map.plan.doors, |writer, door| {
        writer.put(door.id.to_le_bytes());
        writer.put([code(&DOOR_KINDS, door.kind)]);
        writer.point(&door.position);
        write_floats(writer, [door.heading, door.width_m, door.depth_m, door.busyness]);
    });
}

pub(super) fn read_doors(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    map.plan.doors = reader.list(DOOR_BYTES, |reader| {
        let mut door = Door::new(
            reader.u64()?,
            decode(&DOOR_KINDS, reader.u8()?)?,
            reader.point()?,
            reader.f32()?,
        );
        (door.width_m, door.depth_m, door.busyness) = (reader.f32()?, reader.f32()?, reader.f32()?);
        Ok(door)
    })?;
    Ok(())
}

pub(super) fn write_spots(map: &Map, writer: &mut Writer) {
    writer.list(&map.plan.spots, |writer, spot| {
        writer.put(spot.id.to_le_bytes());
        writer.list(&spot.seats, |writer, seat| {
            writer.point(&seat.position);
            write_floats(writer, [seat.heading]);
        });
        writer.put(spot.kind.to_le_bytes());
        writer.put([code(&ACTIVITIES, spot.activity)]);
        write_floats(writer, [spot.stay_seconds[0], spot.stay_seconds[1], spot.appeal]);
        writer.put(spot.queue_length.to_le_bytes());
        writer.list(&spot.queue_line, Writer::point);
    });
}

pub(super) fn read_spots(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    let seat = |reader: &mut Reader| Ok(Seat::new(reader.point()?, reader.f32()?));
    map.plan.spots = reader.list(SPOT_BYTES, |reader| {
        let mut spot = Spot::new(reader.u64()?, reader.list(SEAT_BYTES, seat)?);
        (spot.kind, spot.activity) = (reader.u16()?, decode(&ACTIVITIES, reader.u8()?)?);
        (spot.stay_seconds, spot.appeal) = ([reader.f32()?, reader.f32()?], reader.f32()?);
        (spot.queue_length, spot.queue_line) = (reader.u16()?, read_points(reader)?);
        Ok(spot)
    })?;
    Ok(())
}

pub(super) fn write_walk_areas(map: &Map, writer: &mut Writer) {
    writer.list(&map.plan.walk_areas, |writer, area| {
        writer.put(area.id.to_le_bytes());
        write_rings(writer, &area.polygons);
        writer.list(&area.portals, |writer, node| writer.put(node.to_le_bytes()));
        write_floats(writer, [area.busyness]);
        writer.put(area.zone.to_le_bytes());
    });
}

pub(super) fn read_walk_areas(reader: &mut Reader, map: &mut Map) -> Result<(), Fault> {
    map.plan.walk_areas = reader.list(AREA_BYTES, |reader| {
        let mut area = WalkArea::new(
            reader.u64()?,
            reader.list(1, read_points)?,
            reader.list(8, Reader::u64)?,
        );
        (area.busyness, area.zone) = (reader.f32()?, reader.u16()?);
        Ok(area)
    })?;
    Ok(())
}
