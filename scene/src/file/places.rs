//! The scene file's `[[areas]]`, `[[buildings]]`, `[[doors]]` and `[[spots]]`, which are added to its city.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use throng::city::{Building, CityPlan, Door, DoorKind, Seat, Spot, WalkArea};

use super::demand_tables::ActivityName;
use super::mistake::{Checked, Mistake, Source, min_and_max};
use super::position::Position;
use super::spanned::Spanned;
use crate::bounds::{
    Degrees, Depth, DoorWidth, Height, LongDuration, Multiplier, QueueLength, SpotKind,
};

/// A place's id is this plus its line number, so that a bake error identifies the line. No map uses such ids.
const FIRST_ID: u64 = 9_000_000_000_000;
const DEFAULT_HEIGHT_M: f32 = 10.0;

#[derive(Default)]
pub struct PlaceTables {
    pub areas: Vec<Spanned<AreaTable>>,
    pub buildings: Vec<Spanned<BuildingTable>>,
    pub doors: Vec<Spanned<DoorTable>>,
    pub spots: Vec<Spanned<SpotTable>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[areas]]")]
pub struct AreaTable {
    outline: Option<Vec<Position>>,
    mesh: Option<PathBuf>,
    busyness: Option<Multiplier>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[buildings]]")]
pub struct BuildingTable {
    footprint: Vec<Position>,
    #[serde(default)]
    courtyards: Vec<Vec<Position>>,
    height_m: Option<Height>,
    clearance_m: Option<Depth>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[doors]]")]
pub struct DoorTable {
    position: Position,
    heading_deg: Degrees,
    kind: DoorName,
    width_m: Option<DoorWidth>,
    busyness: Option<Multiplier>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum DoorName {
    Home,
    Shop,
    Office,
    Station,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[spots]]")]
pub struct SpotTable {
    seats: Vec<Position>,
    heading_deg: Degrees,
    kind: Option<SpotKind>,
    activity: Option<ActivityName>,
    stay_seconds: Option<Spanned<Vec<LongDuration>>>,
    appeal: Option<Multiplier>,
    queue_length: Option<QueueLength>,
    #[serde(default)]
    queue_line: Vec<Position>,
}

impl PlaceTables {
    /// Runs the checks that do not need a city.
    pub fn check(&self) -> Checked<()> {
        let nowhere = CityPlan::default();
        for area in &self.areas {
            area.get_ref().check().map_err(|what| Mistake::at(area, what))?;
        }
        for building in &self.buildings {
            let BuildingTable { footprint, courtyards, .. } = building.get_ref();
            if courtyards.iter().chain([footprint]).any(|ring| ring.len() < 3) {
                return Err(Mistake::at(
                    building,
                    "a footprint or a courtyard needs three corners or more",
                ));
            }
        }
        self.spots.iter().try_for_each(|table| spot(table, 0, &nowhere).map(drop))
    }

    pub fn has_walls(&self) -> bool {
        !self.buildings.is_empty() || !self.doors.is_empty()
    }

    pub fn add_to(&self, plan: &mut CityPlan, source: &Source) -> Checked<()> {
        let line_starts: Vec<usize> = source.text.match_indices('\n').map(|(at, _)| at).collect();
        let id = |at: usize| FIRST_ID + 1 + line_starts.partition_point(|&end| end < at) as u64;
        let folder = source.path.parent().unwrap_or(Path::new(""));
        for table in &self.areas {
            let area = table.get_ref().area(id(table.span().start), plan, folder);
            area.and_then(|area| plan.add_walk_area(&area).map_err(|error| error.to_string()))
                .map_err(|what| Mistake::at(table, what))?;
        }
        for table in &self.buildings {
            plan.buildings.push(table.get_ref().building(id(table.span().start), plan));
        }
        for table in &self.doors {
            plan.doors.push(table.get_ref().door(id(table.span().start), plan));
        }
        for table in &self.spots {
            plan.spots.push(spot(table, id(table.span().start), plan)?);
        }
        Ok(())
    }
}

/// Points without a height all take the ground height at the first point.
fn grounded(points: &[Position], plan: &CityPlan) -> Vec<[f64; 3]> {
    let ground_m = points.first().map_or(0.0, |first| first.height_in(plan));
    points.iter().map(|point| point.or_at(ground_m)).collect()
}

impl AreaTable {
    fn check(&self) -> Result<(), &'static str> {
        match (&self.outline, &self.mesh) {
            (Some(outline), None) if outline.len() < 3 => {
                Err("an outline needs three corners or more")
            }
            (Some(_), None) | (None, Some(_)) => Ok(()),
            _ => Err("give an outline or a mesh, and not both"),
        }
    }

    fn area(&self, id: u64, plan: &CityPlan, folder: &Path) -> Result<WalkArea, String> {
        let mut area = match &self.mesh {
            Some(file) => {
                throng_maps::open_mesh(folder.join(file), id).map_err(|error| error.to_string())?
            }
            None => WalkArea::new(
                id,
                self.outline.iter().map(|it| grounded(it, plan)).collect(),
                Vec::new(),
            ),
        };
        area.busyness = self.busyness.map_or(area.busyness, |it| it.0);
        Ok(area)
    }
}

impl BuildingTable {
    fn building(&self, id: u64, plan: &CityPlan) -> Building {
        let height_m = self.height_m.map_or(DEFAULT_HEIGHT_M, |it| it.0);
        let mut building = Building::new(id, grounded(&self.footprint, plan), height_m);
        building.courtyards = self.courtyards.iter().map(|ring| grounded(ring, plan)).collect();
        building.clearance_m = self.clearance_m.map_or(0.0, |it| it.0);
        building
    }
}

impl DoorTable {
    fn door(&self, id: u64, plan: &CityPlan) -> Door {
        let kind = match self.kind {
            DoorName::Home => DoorKind::Home,
            DoorName::Shop => DoorKind::Shop,
            DoorName::Office => DoorKind::Office,
            DoorName::Station => DoorKind::Station,
        };
        let position = self.position.or_at(self.position.height_in(plan));
        let mut door = Door::new(id, kind, position, self.heading_deg.0.to_radians());
        door.width_m = self.width_m.map_or(door.width_m, |it| it.0);
        door.busyness = self.busyness.map_or(door.busyness, |it| it.0);
        door
    }
}

fn spot(spanned: &Spanned<SpotTable>, id: u64, plan: &CityPlan) -> Checked<Spot> {
    let table = spanned.get_ref();
    if table.seats.is_empty() {
        return Err(Mistake::at(spanned, "a spot needs a seat"));
    }
    let seat = |position| Seat::new(position, table.heading_deg.0.to_radians());
    let mut spot = Spot::new(id, grounded(&table.seats, plan).into_iter().map(seat).collect());
    if let Some(seconds) = &table.stay_seconds {
        spot.stay_seconds = min_and_max(seconds, |it| it.0)?;
    }
    spot.kind = table.kind.map_or(spot.kind, |it| it.0);
    spot.activity = table.activity.map_or(spot.activity, Into::into);
    spot.appeal = table.appeal.map_or(spot.appeal, |it| it.0);
    spot.queue_length = table.queue_length.map_or(0, |it| it.0);
    spot.queue_line = grounded(&table.queue_line, plan);
    Ok(spot)
}
