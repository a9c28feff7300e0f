//! The scene file's format, which `docs/scenes.md` describes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use throng::{Budgets, Preset};
use toml::Spanned;

use super::behaviour::{BehaviourTable, ResponseTable, StimulusTable};
use super::vehicles::VehiclesTable;
use super::{CameraGroup, CameraKind, CitySource, Scene};
use crate::bounds::{
    Actors, Altitude, BlockSize, CitySize, Dots, FieldOfView, FrameRate, Frames, Hour,
    MAX_OBSERVERS, Observers, PeoplePerKm, Seed, Speed, Stubs, VehiclesPerKm, View,
};
use crate::failure::{Failure, Result};

const VERSION: i64 = 1;
/// Comes with text that is pasted from a web page, and looks like a space.
const NO_BREAK_SPACE: char = '\u{a0}';
const TABLE_FOR_LIST: &str = "invalid type: map, expected a sequence";
/// A message may quote the file, and is cut to this length.
const MAX_MESSAGE_CHARS: usize = 240;

/// Read first, so that a later version is reported as such and not by its new fields.
#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<toml::Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneFile {
    #[serde(rename = "version")]
    _version: Option<i64>,
    seed: Option<Seed>,
    hour: Option<Hour>,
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
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PresetName {
    Low,
    Medium,
    High,
    Ultra,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, [city]")]
struct CityTable {
    map: Option<Spanned<PathBuf>>,
    seed: Option<Seed>,
    size_m: Option<CitySize>,
    block_m: Option<BlockSize>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, [budgets]")]
struct BudgetsTable {
    dots: Option<Dots>,
    stubs: Option<Stubs>,
    actors: Option<Actors>,
    grow_ranges: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, [density]")]
struct DensityTable {
    people_per_km: Option<PeoplePerKm>,
    vehicles_per_km: Option<VehiclesPerKm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, [[cameras]]")]
struct CameraTable {
    #[serde(default)]
    kind: CameraKind,
    count: Option<Observers>,
    speed_mps: Option<Spanned<Speed>>,
    view_m: Option<View>,
    fov_deg: Option<FieldOfView>,
    altitude_m: Option<Spanned<Altitude>>,
}

/// What is wrong, and at which bytes of the text.
pub(super) struct Mistake(Range<usize>, String);

impl Mistake {
    pub fn at<T>(value: &Spanned<T>, what: impl Into<String>) -> Self {
        Self(value.span(), what.into())
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        Self(error.span().unwrap_or_default(), error.message().to_owned())
    }
}

pub fn parse(text: &str, path: &Path) -> Result<Scene> {
    let folder = path.parent().unwrap_or(Path::new(""));
    scene(text, folder).map_err(|Mistake(span, what)| {
        let before = text.get(..span.start).unwrap_or(text);
        let line = 1 + before.matches('\n').count();
        let header = text.get(span).filter(|header| header.starts_with('['));
        let what = match key_ending(before) {
            _ if what == TABLE_FOR_LIST && header.is_some() => {
                let header = header.and_then(|header| header.lines().next()).unwrap_or_default();
                format!("write [{}], with double brackets", header.trim_end())
            }
            _ if text[before.len()..].starts_with(NO_BREAK_SPACE) => {
                "a no-break space; type an ordinary one".to_owned()
            }
            Some(key) => format!("{key}: {what}"),
            None => what,
        };
        let what: String = what.chars().take(MAX_MESSAGE_CHARS).collect();
        Failure::Input(format!("{}:{line}: {what}", path.display()))
    })
}

/// The key, if the text ends just before that key's value.
fn key_ending(text: &str) -> Option<&str> {
    let text = text.trim_end_matches([' ', '\t']).strip_suffix('=')?.trim_end();
    text.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .next()
        .filter(|key| !key.is_empty())
}

fn scene(text: &str, folder: &Path) -> std::result::Result<Scene, Mistake> {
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
    let mut scene = Scene { city: file.city.source(folder)?, ..Scene::default() };
    scene.seed = file.seed.map_or(scene.seed, |seed| seed.0);
    scene.hour = file.hour.map_or(scene.hour, |hour| hour.0);
    scene.frames = file.frames.map_or(scene.frames, |frames| frames.0);
    scene.frame_rate = file.frame_rate.map_or(scene.frame_rate, |rate| rate.0);
    scene.budgets = file.preset.map_or(scene.budgets, PresetName::budgets);
    let BudgetsTable { dots, stubs, actors, grow_ranges } = file.budgets;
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
    Ok(scene)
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
    fn source(self, folder: &Path) -> std::result::Result<CitySource, Mistake> {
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
            Some(map) => Ok(CitySource::Map(folder.join(map.into_inner()))),
        }
    }
}

impl CameraTable {
    fn group(&self) -> std::result::Result<CameraGroup, Mistake> {
        if let Some(altitude) = self.altitude_m.as_ref().filter(|_| self.kind != CameraKind::Fly) {
            return Err(Mistake::at(altitude, "only a fly camera has an altitude"));
        }
        if let Some(speed) = self.speed_mps.as_ref().filter(|_| self.kind == CameraKind::Spin) {
            return Err(Mistake::at(speed, "a spin camera stands still"));
        }
        let usual = CameraGroup::new(self.kind);
        Ok(CameraGroup {
            kind: self.kind,
            count: self.count.map_or(usual.count, |count| count.0),
            speed_mps: self.speed_mps.as_ref().map_or(usual.speed_mps, |speed| speed.get_ref().0),
            view_m: self.view_m.map_or(usual.view_m, |view| view.0),
            fov_deg: self.fov_deg.map_or(usual.fov_deg, |fov| fov.0),
            altitude_m: self.altitude_m.as_ref().map_or(usual.altitude_m, |m| m.get_ref().0),
        })
    }
}
