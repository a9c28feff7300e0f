//! Finished buildings, doors, spots and walk areas: the features whose property `plan` names one of those.

use glam::DVec3;
use serde_json::{Value, json};
use throng::Activity;
use throng::city::{Building, CityPlan, Door, DoorKind, Seat, Spot, WalkArea};

use super::document::{Feature, Shape};
use super::lanes::Fields;
use super::write::{Writer, name_of};
use crate::json::number;
use crate::key::Key;
use crate::projection::EXTENT_LIMIT;
use crate::{Fault, Map, line};

#[derive(Clone, Copy)]
enum Kind {
    Building,
    Door,
    Spot,
    WalkArea,
}

#[rustfmt::skip]
const KINDS: [(&str, Kind); 4] = [
    ("building", Kind::Building), ("door", Kind::Door), ("spot", Kind::Spot), ("walk_area", Kind::WalkArea),
];
#[rustfmt::skip]
const DOOR_KINDS: [(&str, DoorKind); 4] = [
    ("home", DoorKind::Home), ("shop", DoorKind::Shop), ("office", DoorKind::Office), ("station", DoorKind::Station),
];

pub(super) fn is_place(properties: &Value) -> bool {
    Fields(properties).named("plan", &KINDS).is_some()
}

/// `has_webs` is set for a file of finished lanes, in which walk areas already have their lanes.
pub(super) fn read(features: Vec<Feature>, map: &mut Map, has_webs: bool) -> Result<(), Fault> {
    for mut feature in features {
        let Some(properties) = feature.properties.place.take() else { continue };
        for point in feature.points_mut() {
            let [x, y] = map.point_at(point.truncate().into()).ok_or(EXTENT_LIMIT)?;
            let exact = DVec3::new(x, y, point.z);
            *point = if map.plan.geo_origin.is_some() {
                DVec3::from(line::rounded(exact)).with_z(point.z)
            } else {
                exact
            };
        }
        add(&Fields(&properties), &feature.shapes, &mut map.plan, has_webs)
            .map_err(|it| feature.invalid(it))?;
    }
    Ok(())
}

fn corners(ring: &[DVec3]) -> Vec<[f64; 3]> {
    ring.iter().map(|&corner| corner.into()).collect()
}

fn add(
    fields: &Fields,
    shapes: &[Shape],
    plan: &mut CityPlan,
    has_webs: bool,
) -> Result<(), String> {
    let first =
        shapes.first().and_then(|shape| shape.points().first()).ok_or("it has no geometry")?;
    let id = fields.id("id").unwrap_or(Key::of_place((*first).into()).0);
    let polygons = || {
        shapes
            .iter()
            .filter_map(|it| if let Shape::Polygon(polygon) = it { Some(polygon) } else { None })
    };
    match (fields.named("plan", &KINDS), shapes) {
        (Some(Kind::Building), _) if polygons().count() == shapes.len() => {
            for polygon in polygons() {
                let height_m = fields.number("height")?.ok_or("a building needs a height")?;
                let mut building = Building::new(id, corners(&polygon.outline), height_m);
                building.courtyards = polygon.holes.iter().map(|hole| corners(hole)).collect();
                building.clearance_m = fields.number("min_height")?.unwrap_or(0.0);
                plan.buildings.push(building);
            }
        }
        (Some(Kind::Door), &[Shape::Point(point)]) => {
            let kind = fields.read("door", "home, shop, office or station", |_| {
                fields.named("door", &DOOR_KINDS)
            })?;
            let heading = fields.number("heading")?.ok_or("a door needs a heading")?;
            let mut door = Door::new(id, kind.unwrap_or(DoorKind::Home), point.into(), heading);
            for (key, field) in [
                ("width_m", &mut door.width_m),
                ("depth_m", &mut door.depth_m),
                ("busyness", &mut door.busyness),
            ] {
                *field = fields.number(key)?.unwrap_or(*field);
            }
            plan.doors.push(door);
        }
        (Some(Kind::Spot), _) if polygons().count() == 0 => {
            plan.spots.push(spot(id, fields, shapes)?)
        }
        (Some(Kind::WalkArea), _) if polygons().count() == shapes.len() => {
            let pieces = polygons().flat_map(|polygon| polygon.pieces());
            let mut area =
                WalkArea::new(id, pieces.map(|piece| corners(&piece)).collect(), Vec::new());
            area.busyness = fields.number("busyness")?.unwrap_or(1.0);
            if has_webs {
                area.zone = fields.whole("zone")?.unwrap_or(0);
                area.portals = fields.0["portals"]
                    .as_str()
                    .unwrap_or("")
                    .split(' ')
                    .filter_map(|it| it.parse().ok())
                    .collect();
                plan.walk_areas.push(area);
            } else {
                plan.add_walk_area(&area).map_err(|error| error.to_string())?;
            }
        }
        _ => {
            return Err(
                "a building or a walk area must be polygons, a door one point, and a spot points"
                    .into(),
            );
        }
    }
    Ok(())
}

fn spot(id: u64, fields: &Fields, shapes: &[Shape]) -> Result<Spot, String> {
    let parse = |text: &str| {
        text.split_whitespace().map(|it| it.parse().ok()).collect::<Option<Vec<f32>>>()
    };
    let headings =
        fields.read("heading", "a number, or one for each seat", parse)?.unwrap_or_default();
    let points = shapes.iter().filter(|it| matches!(it, Shape::Point(_))).flat_map(Shape::points);
    if headings.len() != 1 && headings.len() != points.clone().count() {
        return Err("a spot needs a heading, or one for each seat".into());
    }
    let mut spot = Spot::new(
        id,
        points
            .zip(headings.iter().cycle())
            .map(|(&it, &heading)| Seat::new(it.into(), heading))
            .collect(),
    );
    let named = |name: &str| {
        (0..=u8::MAX).map(Activity::from_number).find(|it| it.name().eq_ignore_ascii_case(name))
    };
    spot.activity =
        fields.read("activity", "one such as sitting or standing", named)?.unwrap_or(spot.activity);
    (spot.kind, spot.queue_length) =
        (fields.whole("spot")?.unwrap_or(0), fields.whole("queue")?.unwrap_or(0));
    let [min, max] = &mut spot.stay_seconds;
    for (key, field) in [("min_seconds", min), ("max_seconds", max), ("appeal", &mut spot.appeal)] {
        *field = fields.number(key)?.unwrap_or(*field);
    }
    spot.queue_line = shapes
        .iter()
        .find(|it| matches!(it, Shape::Line(_)))
        .map_or(Vec::new(), |it| corners(it.points()));
    Ok(spot)
}

impl Fields<'_> {
    fn number(&self, key: &str) -> Result<Option<f32>, String> {
        self.read(key, "a number", |value| number(&value.into()).map(|it| it as f32))
    }
}

fn spaced<T: ToString>(items: impl Iterator<Item = T>) -> String {
    Vec::from_iter(items.map(|item| item.to_string())).join(" ")
}

/// Formats a float with only the digits that 32 bits justify.
fn short(value: f32) -> Value {
    value.to_string().parse().unwrap_or(Value::Null)
}

pub(super) fn write(plan: &CityPlan, writer: &mut Writer) {
    let ring = |writer: &Writer, ring: &[[f64; 3]]| {
        Vec::from_iter(ring.iter().chain(ring.first()).map(|&it| writer.position(it)))
    };
    for building in &plan.buildings {
        let rings = Vec::from_iter(building.rings().map(|it| ring(writer, it)));
        let properties = json!({
            "plan": "building", "building": "yes", "id": building.id.to_string(),
            "height": short(building.height_m), "min_height": short(building.clearance_m),
        });
        writer.feature("Polygon", &rings, &properties);
    }
    for door in &plan.doors {
        let properties = json!({
            "plan": "door", "door": name_of(&DOOR_KINDS, door.kind), "id": door.id.to_string(),
            "heading": short(door.heading), "width_m": short(door.width_m), "depth_m": short(door.depth_m),
            "busyness": short(door.busyness),
        });
        writer.point(door.position, &properties);
    }
    for spot in &plan.spots {
        let properties = json!({
            "plan": "spot", "spot": spot.kind, "id": spot.id.to_string(),
            "heading": spaced(spot.seats.iter().map(|it| it.heading)), "activity": spot.activity.name(),
            "min_seconds": short(spot.stay_seconds[0]), "max_seconds": short(spot.stay_seconds[1]),
            "appeal": short(spot.appeal), "queue": spot.queue_length,
        });
        let seats = Vec::from_iter(spot.seats.iter().map(|it| writer.position(it.position)));
        let line = Vec::from_iter(spot.queue_line.iter().map(|&it| writer.position(it)));
        match line.is_empty() {
            true => writer.feature("MultiPoint", &seats, &properties),
            false => {
                let parts = json!([{"type": "MultiPoint", "coordinates": seats}, {"type": "LineString", "coordinates": line}]);
                writer.feature("GeometryCollection", &parts, &properties);
            }
        }
    }
    for area in &plan.walk_areas {
        let properties = json!({
            "plan": "walk_area", "id": area.id.to_string(), "busyness": short(area.busyness),
            "zone": area.zone, "portals": spaced(area.portals.iter()),
        });
        writer.feature(
            "MultiPolygon",
            &Vec::from_iter(area.polygons.iter().map(|it| [ring(writer, it)])),
            &properties,
        );
    }
}
