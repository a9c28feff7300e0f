//! Cities for Throng: a seeded generator, importers, a builder for splines, and the city file.
//!
//! ```
//! use throng_maps::{CitySpec, generate};
//!
//! let mut spec = CitySpec::default();
//! spec.size_m = 800.0;
//! let map = generate(&spec, &mut |_| {})?;
//! let city = map.bake()?;
//! assert!(map.summary(&city).walk_km > 10.0);
//! # Ok::<(), throng_maps::MapError>(())
//! ```
//!
//! The generator and most importers describe a network of streets, from which one shared step lays
//! out lanes, junctions, sidewalks and crossings.

mod builder;
mod calibrate;
mod check;
mod clip;
mod connections;
mod country;
mod counts;
mod crop;
mod crs;
mod error;
mod file;
mod generate;
mod geojson;
mod json;
mod key;
mod layout;
mod line;
mod mesh;
mod modes;
mod network;
mod open;
mod options;
mod osm;
mod projection;
mod repair;
mod roadway;
mod spans;
mod summary;
mod sumo;
mod survey;
mod text;
mod warnings;
mod xml;

use throng::City;
use throng::city::CityPlan;

pub use builder::{Builder, Curve, Spline};
pub use calibrate::Fit;
pub use check::{Finding, Problem};
pub use counts::{Columns, Counter, Counts};
pub use error::{Fault, MapError};
pub use generate::{CitySpec, generate};
pub use mesh::open_mesh;
pub use modes::{Cycleway, Route};
pub use open::{open, open_with};
pub use options::Options;
pub use summary::Summary;
#[doc(hidden)]
pub use text::{Decoded, decode, printable};
pub use warnings::Tally;
use warnings::Warnings;

/// A city's plan, with information about its source.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Map {
    /// The lanes, zones and places.
    pub plan: CityPlan,
    /// The length of the source's road centre lines.
    pub road_km: f64,
    /// The length of the source's footways, paths and steps, without inferred sidewalks.
    pub footway_km: f64,
    /// For a map that is not georeferenced, the position of the plan's origin in the source's coordinates, in metres.
    pub offset_m: [f64; 2],
    /// What was repaired or left out, one line for each cause.
    pub warnings: Vec<String>,
    /// What the import found in the source but did not use, by kind.
    pub unused: Tally,
    /// What the import assumed because the source did not specify it, by kind.
    pub guessed: Tally,
}

impl From<CityPlan> for Map {
    fn from(plan: CityPlan) -> Self {
        Self {
            plan,
            road_km: 0.0,
            footway_km: 0.0,
            offset_m: [0.0; 2],
            warnings: Vec::new(),
            unused: Tally::default(),
            guessed: Tally::default(),
        }
    }
}

impl Map {
    /// Bakes the plan. This always succeeds for a generated or imported plan that has not been edited.
    pub fn bake(&self) -> Result<City, MapError> {
        City::bake(&self.plan).map_err(|error| Fault::Bake(error).into())
    }
}

/// The progress of a long operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, in a few lower-case words.
    pub stage: &'static str,
    /// How much of this stage is done.
    pub done: u64,
    /// The value of `done` at the end of this stage, or zero if that is not known.
    pub total: u64,
}

impl Progress {
    fn new(stage: &'static str, done: usize, total: usize) -> Self {
        Self { stage, done: done as u64, total: total as u64 }
    }
}
