//! The scene file's format, which `docs/scenes.md` describes.

mod behaviour;
mod camera;
pub(crate) mod classes;
pub(crate) mod demand;
mod demand_tables;
pub(crate) mod mistake;
pub(crate) mod places;
pub mod position;
pub(crate) mod script;
mod spanned;
pub(crate) mod text;
pub(crate) mod vehicles;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use throng::demand::DemandBudgets;
use throng::{Budgets, Corpses, Preset};

use crate::bounds::{
    Actors, BlockSize, CitySize, DaySpeed, DetailRange, Dots, FrameRate, Frames, Hour,
    MAX_OBSERVERS, Minds, PeoplePerKm, Seed, Stubs, VehiclesPerKm,
};
use crate::error::Result;
use crate::scene::{CitySource, Scene};
use behaviour::{BehaviourTable, ResponseTable, StimulusTable};
use camera::CameraTable;
use classes::{ClassTable, ClassTables, CyclewayTable, LineTable};
use demand::DemandTables;
use demand_tables::{
    ArchetypeTable, CommunityTable, HabitatTable, PropTable, ResponderTable, ScenarioTable,
    ZoneTable,
};
use mistake::{Checked, Mistake, Source};
use places::{AreaTable, BuildingTable, DoorTable, PlaceTables, SpotTable};

use script::ScriptTable;
use spanned::Spanned;
use vehicles::VehiclesTable;

const VERSION: i64 = 1;

/// Parsed first, so that a newer file gives a version error instead of an unknown-field error.
#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<toml::Value>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct SceneFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    seed: Option<Seed>,
    hour: Option<Hour>,
    day_speed: Option<DaySpeed>,
    frames: Option<Frames>,
    frame_rate: Option<FrameRate>,
    preset: Option<PresetName>,
    #[serde(default)]
    city: CityTable,
    #[serde(default)]
    budgets: BudgetsTable,
    #[serde(default)]
    density: DensityTable,
    #[serde(default)]
    cameras: Vec<Spanned<CameraTable>>,
    #[serde(default)]
    vehicles: VehiclesTable,
    #[serde(default)]
    behaviour: BehaviourTable,
    #[serde(default)]
    responses: Vec<ResponseTable>,
    #[serde(default)]
    stimuli: Vec<StimulusTable>,
    #[serde(default)]
    archetypes: Vec<ArchetypeTable>,
    #[serde(default)]
    zones: Vec<ZoneTable>,
    #[serde(default)]
    communities: Vec<CommunityTable>,
    #[serde(default)]
    scenarios: Vec<ScenarioTable>,
    #[serde(default)]
    habitats: Vec<HabitatTable>,
    #[serde(default)]
    responders: Vec<ResponderTable>,
    #[serde(default)]
    props: Vec<PropTable>,
    #[serde(default)]
    script: Vec<ScriptTable>,
    #[serde(default)]
    corpses: CorpsesTable,
    #[serde(default)]
    areas: Vec<Spanned<AreaTable>>,
    #[serde(default)]
    buildings: Vec<Spanned<BuildingTable>>,
    #[serde(default)]
    doors: Vec<Spanned<DoorTable>>,
    #[serde(default)]
    spots: Vec<Spanned<SpotTable>>,
    #[serde(default)]
    classes: Vec<ClassTable>,
    #[serde(default)]
    lines: Vec<Spanned<LineTable>>,
    #[serde(default)]
    cycleways: Vec<Spanned<CyclewayTable>>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum PresetName {
    Low,
    Medium,
    High,
    Ultra,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [city]")]
struct CityTable {
    map: Option<Spanned<PathBuf>>,
    seed: Option<Seed>,
    size_m: Option<CitySize>,
    block_m: Option<BlockSize>,
    buildings: Option<bool>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [budgets]")]
struct BudgetsTable {
    dots: Option<Dots>,
    stubs: Option<Stubs>,
    actors: Option<Actors>,
    grow_ranges: Option<bool>,
    pooled_actors: Option<Actors>,
    members: Option<Minds>,
    scenario_users: Option<Minds>,
    animals: Option<Minds>,
    real_props: Option<Minds>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [corpses]")]
struct CorpsesTable {
    inner_m: Option<Spanned<DetailRange>>,
    outer_m: Option<Spanned<DetailRange>>,
    threshold: Option<Actors>,
}

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [density]")]
struct DensityTable {
    people_per_km: Option<PeoplePerKm>,
    vehicles_per_km: Option<VehiclesPerKm>,
}

pub fn parse(text: String, path: &Path) -> Result<Scene> {
    let source = Source { text, path: path.to_owned() };
    match scene(&source.text, path.parent().unwrap_or(Path::new(""))) {
        Ok(scene) => Ok(Scene { source, ..scene }),
        Err(mistake) => Err(mistake.in_file(&source)),
    }
}

fn scene(text: &str, folder: &Path) -> Checked<Scene> {
    if let Some(version) = toml::from_str::<Header>(text)?.version
        && version.get_ref().as_integer() != Some(VERSION)
    {
        let what = match version.get_ref() {
            toml::Value::Integer(_) => format!("this Throng reads only version {VERSION}"),
            _ => "must be a whole number, without quotes".to_owned(),
        };
        return Err(Mistake::at(&version, what));
    }
    let file: SceneFile = toml::from_str(text)?;
    let SceneFile { areas, buildings, doors, spots, .. } = file;
    let places = PlaceTables { areas, buildings, doors, spots };
    places.check()?;
    let buildings = file.city.buildings.unwrap_or(places.has_walls());
    let mut scene =
        Scene { city: file.city.source(folder)?, buildings, places, ..Scene::default() };
    scene.seed = file.seed.map_or(scene.seed, |seed| seed.0);
    scene.hour = file.hour.map_or(scene.hour, |hour| hour.0);
    scene.frames = file.frames.map_or(scene.frames, |frames| frames.0);
    scene.frame_rate = file.frame_rate.map_or(scene.frame_rate, |rate| rate.0);
    if let Some(Budgets { dots, stubs, actors, .. }) = file.preset.map(PresetName::budgets) {
        scene.set_budgets(Some(dots.total()), Some(stubs.total()), Some(actors.total()));
    }
    scene.day_speed = file.day_speed.map_or(scene.day_speed, |speed| speed.0);
    let BudgetsTable { dots, stubs, actors, grow_ranges, pooled_actors, .. } = file.budgets;
    scene.pooled_actors = pooled_actors.map_or(0, |count| count.0);
    scene.corpses = file.corpses.corpses()?;
    scene.set_budgets(dots.map(|n| n.0), stubs.map(|n| n.0), actors.map(|n| n.0));
    scene.grow_ranges = grow_ranges.unwrap_or(scene.grow_ranges);
    let per_km = &mut scene.density.per_km;
    per_km.people = file.density.people_per_km.map_or(per_km.people, |people| people.0);
    per_km.vehicles = file.density.vehicles_per_km.map_or(per_km.vehicles, |vehicles| vehicles.0);
    scene.vehicles = file.vehicles;
    scene.behaviour = file.behaviour.settings(&file.responses)?;
    for table in &file.stimuli {
        scene.cues.push(file.behaviour.cue(table)?);
    }
    if !file.cameras.is_empty() {
        scene.cameras.clear();
    }
    for table in &file.cameras {
        scene.cameras.push(table.get_ref().group()?);
        if scene.observers() > MAX_OBSERVERS {
            return Err(Mistake::at(table, format!("more than {MAX_OBSERVERS} observers in all")));
        }
    }
    let SceneFile {
        archetypes, zones, communities, scenarios, habitats, responders, props, ..
    } = file;
    let budgets = file.budgets.of_demand();
    let SceneFile { classes, lines, cycleways, .. } = file;
    let classes = ClassTables { set: file.vehicles.classes, classes, lines, cycleways };
    scene.demand = DemandTables {
        archetypes,
        zones,
        communities,
        scenarios,
        habitats,
        responders,
        props,
        budgets,
        classes,
    };
    scene.script = file.script;
    scene.demand_and_script(None)?;
    Ok(scene)
}

impl BudgetsTable {
    fn of_demand(&self) -> DemandBudgets {
        let mut budgets = DemandBudgets::default();
        budgets.members = self.members.map_or(budgets.members, |count| count.0);
        budgets.scenario_users =
            self.scenario_users.map_or(budgets.scenario_users, |count| count.0);
        budgets.animals = self.animals.map_or(budgets.animals, |count| count.0);
        budgets.real_props = self.real_props.map_or(budgets.real_props, |count| count.0);
        budgets
    }
}

impl CorpsesTable {
    fn corpses(&self) -> Checked<Corpses> {
        let mut corpses = Corpses::default();
        corpses.inner_m = self.inner_m.as_ref().map_or(corpses.inner_m, |m| m.get_ref().0);
        corpses.outer_m = self.outer_m.as_ref().map_or(corpses.outer_m, |m| m.get_ref().0);
        corpses.threshold = self.threshold.map_or(corpses.threshold, |count| count.0);
        match self.inner_m.as_ref().or(self.outer_m.as_ref()) {
            Some(ring) if corpses.inner_m > corpses.outer_m => {
                Err(Mistake::at(ring, "the inner ring must not be larger than the outer"))
            }
            _ => Ok(corpses),
        }
    }
}

impl PresetName {
    fn budgets(self) -> Budgets {
        Budgets::preset(match self {
            Self::Low => Preset::Low,
            Self::Medium => Preset::Medium,
            Self::High => Preset::High,
            Self::Ultra => Preset::Ultra,
        })
    }
}

impl CityTable {
    fn source(self, folder: &Path) -> Checked<CitySource> {
        let seed = self.seed.map(|seed| seed.0);
        let (size_m, block_m) = (self.size_m.map(|m| m.0), self.block_m.map(|m| m.0));
        match self.map {
            None => Ok(CitySource::Generated { seed, size_m, block_m }),
            Some(map) if seed.is_some() || size_m.is_some() || block_m.is_some() => {
                Err(Mistake::at(&map, "give a map or the generator's settings, not both"))
            }
            Some(map) if map.get_ref().as_os_str().is_empty() => {
                Err(Mistake::at(&map, "must name a file"))
            }
            Some(map) => Ok(CitySource::Map(folder.join(map.get_ref()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The JSON schema for editors, with nulls removed because TOML has no null.
    fn schema() -> String {
        fn drop_nulls(value: &mut serde_json::Value) {
            let is_null =
                |it: &serde_json::Value| it == "null" || it.is_null() || it["type"] == "null";
            if let Some(list) = value.as_array_mut() {
                list.retain(|item| !is_null(item));
                list.iter_mut().for_each(drop_nulls);
            } else if let Some(object) = value.as_object_mut() {
                object.values_mut().for_each(drop_nulls);
            }
            if let Some([only]) = value["anyOf"].as_array().map(Vec::as_slice) {
                *value = only.clone();
            }
        }
        let generator = schemars::generate::SchemaSettings::draft07().into_generator();
        let mut schema = generator.into_root_schema_for::<SceneFile>().to_value();
        schema["title"] = "A Throng scene".into();
        drop_nulls(&mut schema);
        format!("{schema:#}\n")
    }

    #[test]
    fn the_published_schema_is_that_of_the_format() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/scene.schema.json");
        if std::env::var_os("THRONG_WRITE_SCHEMA").is_some() {
            std::fs::write(path, schema()).unwrap();
        }
        let published = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(published == schema(), "run this test with THRONG_WRITE_SCHEMA=1 to update {path}");
    }

    #[test]
    fn every_truncation_and_a_thousand_flipped_bits_of_a_scene_give_a_reading_or_a_line() {
        let text = include_str!("../../../fixtures/market.toml");
        let flipped = (1..=1000).filter_map(|seed: usize| {
            let mut bytes = text.as_bytes().to_vec();
            bytes[seed * 7919 % text.len()] ^= 1 << (seed % 7);
            String::from_utf8(bytes).ok()
        });
        let (mut read, mut refused) = (0, 0);
        for text in (0..text.len()).map(|length| text[..length].to_owned()).chain(flipped) {
            match parse(text, Path::new("a.toml")) {
                Ok(_) => read += 1,
                Err(crate::SceneError(message)) => {
                    let line =
                        message.strip_prefix("a.toml:").and_then(|rest| rest.split_once(": "));
                    assert!(line.is_some_and(|(line, _)| line.parse::<u32>().is_ok()), "{message}");
                    refused += 1;
                }
            }
        }
        assert!(read > 500 && refused > 2000, "{read} read, {refused} refused");
    }
}
