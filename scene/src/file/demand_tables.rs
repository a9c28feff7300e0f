//! The scene file's demand tables, as deserialised.

use std::collections::BTreeMap;

use serde::Deserialize;
use throng::Activity;
use throng::demand::{ArchetypeKind, Medium};

use super::position::Position;
use super::spanned::Spanned;
use crate::bounds::{
    AnimalSpeed, Degrees, Depth, DetailRange, Earshot, Hour, LongDuration, MixWeight, Multiplier,
    Quantity, Radius, Share, Shyness,
};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[archetypes]]")]
pub struct ArchetypeTable {
    pub name: Spanned<String>,
    #[serde(default)]
    pub kind: KindName,
    pub weight: Option<MixWeight>,
    pub loaded: Option<bool>,
    pub class: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[zones]]")]
pub struct ZoneTable {
    pub name: Spanned<String>,
    pub people: Option<Multiplier>,
    pub vehicles: Option<Multiplier>,
    pub people_hourly: Option<Spanned<Vec<Multiplier>>>,
    pub vehicles_hourly: Option<Spanned<Vec<Multiplier>>>,
    pub mix: Option<BTreeMap<String, Spanned<MixWeight>>>,
    pub protected: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[communities]]")]
pub struct CommunityTable {
    pub name: Spanned<String>,
    pub entries: Vec<EntryTable>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[communities.entries]]")]
pub struct EntryTable {
    pub name: Spanned<String>,
    pub archetype: Spanned<String>,
    pub phases: Vec<Spanned<PhaseTable>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, such as { hour = 7, spots = [[0, 0]] }")]
pub struct PhaseTable {
    pub hour: Hour,
    pub quantity: Option<Quantity>,
    pub spots: Option<Vec<Spanned<Position>>>,
    pub in_order: Option<bool>,
    pub heading_deg: Option<Degrees>,
    #[serde(default)]
    pub activity: ActivityName,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[scenarios]]")]
pub struct ScenarioTable {
    pub archetype: Spanned<String>,
    pub position: Spanned<Position>,
    pub heading_deg: Option<Degrees>,
    #[serde(default)]
    pub activity: ActivityName,
    pub hours: Option<Spanned<Vec<Hour>>>,
    pub chance: Option<Share>,
    pub stay_seconds: Option<LongDuration>,
    pub cooldown_seconds: Option<LongDuration>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[habitats]]")]
pub struct HabitatTable {
    pub archetype: Spanned<String>,
    pub position: Position,
    pub count: Quantity,
    #[serde(default)]
    pub medium: MediumName,
    pub radius_m: Option<Radius>,
    pub depth_m: Option<Depth>,
    pub range_m: Option<DetailRange>,
    pub speed_mps: Option<AnimalSpeed>,
    pub shy_m: Option<Shyness>,
    pub hours: Option<Spanned<Vec<Hour>>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[responders]]")]
pub struct ResponderTable {
    pub name: Spanned<String>,
    pub archetype: Spanned<String>,
    pub budget: Quantity,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[props]]")]
pub struct PropTable {
    pub archetype: Spanned<String>,
    pub positions: Vec<Position>,
    pub real_m: Option<Earshot>,
}

/// Declares a scene-file enum that mirrors one of the library's enums.
macro_rules! names {
    ($($name:ident for $type:ident: $first:ident $(, $rest:ident)*;)*) => {$(
        #[derive(Clone, Copy, Default, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "lowercase")]
        pub enum $name {
            #[default]
            $first,
            $($rest,)*
        }

        impl From<$name> for $type {
            fn from(name: $name) -> Self {
                match name {
                    $name::$first => Self::$first,
                    $($name::$rest => Self::$rest,)*
                }
            }
        }
    )*};
}

names! {
    KindName for ArchetypeKind: Person, Vehicle, Animal, Prop;
    ActivityName for Activity: Standing, Waiting, Sitting, Watching;
    MediumName for Medium: Ground, Water, Air;
}
