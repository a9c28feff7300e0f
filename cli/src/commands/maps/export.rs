//! `throng export`: writes a city as GeoJSON, or its scenery as glTF.

use std::path::PathBuf;

use clap::Args;
use throng_maps::printable;

use super::source::Source;
use crate::console::{self, Bar};
use crate::failure::Result;
use crate::figures::counted;
use crate::output::Output;

#[derive(Args)]
pub struct ExportArgs {
    #[command(flatten)]
    source: Source,
    /// Write the ground, streets and buildings as glTF instead of GeoJSON; binary unless FILE ends in .gltf
    #[arg(long)]
    gltf: bool,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn export(args: &ExportArgs) -> Result<()> {
    let output = Output::check(&args.output, &[&args.source.map])?;
    let mut bar = Bar::new("opening", 0);
    let mut map = args.source.open(&mut bar)?;
    bar.begin("writing", 0);
    if args.gltf {
        map.plan.all_modes = true;
        let (city, is_text) = (
            map.bake()?,
            args.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("gltf")),
        );
        output.write_whole(&super::gltf::scenery(&city, is_text)?)?;
        drop(bar);
        let cells = counted(city.cells().count() as u64, "cell");
        return console::print(&format!(
            "Wrote {}: {cells}.",
            printable(&args.output.to_string_lossy())
        ));
    }
    output.write_whole(map.to_geojson().as_bytes())?;
    drop(bar);
    let lines = counted(map.plan.lanes.len() as u64, "line");
    let points = counted(map.plan.work_points.len() as u64, "point");
    console::print(&format!(
        "Wrote {}: {lines} and {points}.",
        printable(&args.output.to_string_lossy())
    ))
}
