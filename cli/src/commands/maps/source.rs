//! The arguments that select a map and control how it is read.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use throng_maps::{Map, Options};

use crate::console::Bar;
use crate::failure::Result;

#[derive(Args)]
pub struct Source {
    /// OpenStreetMap data (.osm.pbf, .osm), a SUMO .net.xml, GeoJSON or a .city; it may be .gz or .bz2
    pub map: PathBuf,
    /// Crop to this box: in degrees, or in metres if the map is not georeferenced
    #[arg(long, value_name = "WEST,SOUTH,EAST,NORTH", allow_hyphen_values = true, value_parser = bbox)]
    bbox: Option<[f64; 4]>,
    /// The side of the road that traffic drives on [default: from the map's location]
    #[arg(long, value_name = "SIDE")]
    drive_on: Option<Side>,
    /// The coordinate system: an EPSG code, a PROJ string or "local" [default: from the file]
    #[arg(long, value_name = "SYSTEM")]
    crs: Option<String>,
    /// The kind of GeoJSON lines that specify none: road, footway or a class such as residential
    #[arg(long, value_name = "KIND")]
    lines: Option<String>,
    /// The credit line for the data [default: from the file]
    #[arg(long, value_name = "TEXT")]
    credit: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Side {
    Left,
    Right,
}

impl Source {
    pub fn open(&self, bar: &mut Bar) -> Result<Map> {
        let mut options = Options::default();
        options.bbox = self.bbox;
        options.keep_left = self.drive_on.map(|side| side == Side::Left);
        options.crs.clone_from(&self.crs);
        options.lines.clone_from(&self.lines);
        options.credit.clone_from(&self.credit);
        Ok(throng_maps::open_with(&self.map, &options, &mut |progress| bar.follow(progress))?)
    }
}

pub fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.split(',').map(number).collect::<Option<Vec<f64>>>()?.try_into().ok()
}

fn bbox(text: &str) -> std::result::Result<[f64; 4], &'static str> {
    match numbers(text) {
        Some(bbox @ [west, south, east, north]) if west < east && south < north => Ok(bbox),
        Some(_) => Err("west must be less than east, and south less than north"),
        None => Err("expected four numbers, such as 7.41,43.73,7.43,43.74"),
    }
}
