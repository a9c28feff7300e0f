//! The scene file's `[[classes]]`, `[[lines]]` and `[[cycleways]]`.

use std::collections::BTreeMap;

use serde::Deserialize;
use throng::{City, Mode, VehicleClass};
use throng_maps::{Cycleway, Map, Route};

use super::demand::{check_names, hourly};
use super::mistake::{Checked, Mistake, find, min_and_max};
use super::position::Position;
use super::spanned::Spanned;
use crate::bounds::{BodySize, Headway, MixWeight, Multiplier, Seats, Speed};

const MAX_CLASSES: usize = 16;
/// A line's id is this plus its index in the file.
const FIRST_ID: u64 = 9_100_000_000_000;

/// The built-in classes that a scene starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "docs would become the program's help")]
pub enum ClassSet {
    Basic,
    Town,
}

#[derive(Default)]
pub struct ClassTables {
    pub set: Option<ClassSet>,
    pub classes: Vec<ClassTable>,
    pub lines: Vec<Spanned<LineTable>>,
    pub cycleways: Vec<Spanned<CyclewayTable>>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum ModeName {
    Motor,
    Bus,
    Bicycle,
    Tram,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[classes]]")]
pub struct ClassTable {
    pub name: Spanned<String>,
    mode: Option<ModeName>,
    length_m: Option<Spanned<Vec<BodySize>>>,
    width_m: Option<Spanned<Vec<BodySize>>>,
    top_speed_mps: Option<Spanned<Vec<Speed>>>,
    acceleration_share: Option<Multiplier>,
    turning_radius_m: Option<BodySize>,
    seats: Option<Seats>,
    trailers: Option<Seats>,
    trailer_length_m: Option<BodySize>,
    coupling_m: Option<BodySize>,
    parks: Option<bool>,
    share: Option<MixWeight>,
    hourly: Option<Spanned<Vec<Multiplier>>>,
    #[serde(default)]
    zones: BTreeMap<String, Spanned<Multiplier>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[lines]]")]
pub struct LineTable {
    name: String,
    mode: ModeName,
    path: Vec<Position>,
    #[serde(default)]
    stops: Vec<Position>,
    headway_seconds: Option<Headway>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[cycleways]]")]
pub struct CyclewayTable {
    path: Vec<Position>,
    two_way: Option<bool>,
}

impl From<ModeName> for Mode {
    fn from(name: ModeName) -> Self {
        match name {
            ModeName::Motor => Self::Motor,
            ModeName::Bus => Self::Bus,
            ModeName::Bicycle => Self::Bicycle,
            ModeName::Tram => Self::Tram,
        }
    }
}

impl ClassTables {
    /// Whether the scene has every built-in class. That is the default for a scene with lines or cycleways.
    pub fn is_town(&self) -> bool {
        self.set.map_or(!self.lines.is_empty() || !self.cycleways.is_empty(), |set| {
            set == ClassSet::Town
        })
    }

    /// The built-in classes, overridden by tables with the same names, followed by the remaining tables.
    pub fn rows(&self, city: Option<&City>) -> Checked<Vec<VehicleClass>> {
        check_names(self.classes.iter().map(|table| &table.name), MAX_CLASSES)?;
        let (town, count) = (VehicleClass::town(), if self.classes.is_empty() { 0 } else { 2 });
        let mut rows = if self.is_town() { town.clone() } else { town[..count].to_vec() };
        for table in &self.classes {
            let name = table.name.get_ref();
            let place = rows.iter().position(|row| row.name == *name).unwrap_or(rows.len());
            if place == MAX_CLASSES {
                return Err(Mistake::at(
                    &table.name,
                    "more than 16 classes, including the built-in classes",
                ));
            } else if place == rows.len() {
                let built_in = town.iter().find(|row| row.name == *name).cloned();
                rows.push(built_in.unwrap_or_else(|| VehicleClass::new(name, [4.5, 1.8], 1.0)));
            }
            table.apply(&mut rows[place], city)?;
        }
        Ok(rows)
    }

    pub fn add_to(&self, map: &mut Map) -> Checked<()> {
        let placed = |points: &[Position], map: &Map| {
            points.iter().map(|it| it.or_at(it.height_in(&map.plan))).collect()
        };
        for (id, spanned) in (FIRST_ID..).zip(&self.lines) {
            let table = spanned.get_ref();
            let mut route =
                Route::new(id, &table.name, table.mode.into(), placed(&table.path, map));
            route.stops = placed(&table.stops, map);
            route.headway_seconds = table.headway_seconds.map_or(route.headway_seconds, |it| it.0);
            map.add_routes(&[route]).map_err(|error| Mistake::at(spanned, error.to_string()))?;
        }
        for table in &self.cycleways {
            let mut cycleway = Cycleway::new(placed(&table.get_ref().path, map));
            cycleway.two_way = table.get_ref().two_way.unwrap_or(false);
            if map
                .add_cycleways(&[cycleway])
                .map_err(|error| Mistake::at(table, error.to_string()))?
                > 0
            {
                return Err(Mistake::at(
                    table,
                    "the cycleway has no room, or passes no junctions at which to leave and rejoin the road",
                ));
            }
        }
        map.plan.all_modes = self.is_town() || self.classes.iter().any(ClassTable::has_own_lanes);
        Ok(())
    }
}

impl ClassTable {
    fn has_own_lanes(&self) -> bool {
        let built_in =
            || VehicleClass::town().into_iter().find(|row| row.name == *self.name.get_ref());
        self.mode
            .map(Mode::from)
            .or_else(|| built_in().map(|row| row.mode))
            .is_some_and(|mode| mode != Mode::Motor)
    }

    fn apply(&self, row: &mut VehicleClass, city: Option<&City>) -> Checked<()> {
        for (given, pair) in
            [(&self.length_m, &mut row.length_m), (&self.width_m, &mut row.width_m)]
        {
            *pair = given.as_ref().map_or(Ok(*pair), |given| min_and_max(given, |it| it.0))?;
        }
        if let Some(given) = &self.top_speed_mps {
            row.top_speed_mps = min_and_max(given, |it| it.0 as f32)?;
        }
        if self.hourly.is_some() {
            row.hourly = hourly(&self.hourly)?;
        }
        row.mode = self.mode.map_or(row.mode, Into::into);
        row.acceleration_share = self.acceleration_share.map_or(row.acceleration_share, |it| it.0);
        row.turning_radius_m = self.turning_radius_m.map_or(row.turning_radius_m, |it| it.0);
        row.seats = self.seats.map_or(row.seats, |it| it.0);
        row.trailers = self.trailers.map_or(row.trailers, |it| it.0);
        row.trailer_length_m = self.trailer_length_m.map_or(row.trailer_length_m, |it| it.0);
        row.coupling_m = self.coupling_m.map_or(row.coupling_m, |it| it.0);
        row.parks = self.parks.unwrap_or(row.parks);
        row.share =
            self.share.map_or(if row.mode == Mode::Tram { 0.0 } else { row.share }, |it| it.0);
        for (city, (name, share)) in
            city.into_iter().flat_map(|city| self.zones.iter().map(move |zone| (city, zone)))
        {
            let name = Spanned(toml::Spanned::new(share.span(), name.clone()));
            row.zones.push((
                find("zone", &name, city.zones().iter().map(|it| &*it.name))? as u16,
                share.get_ref().0,
            ));
        }
        Ok(())
    }
}
