//! `throng export`: writes a city as GeoJSON.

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
    /// The GeoJSON file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn export(args: &ExportArgs) -> Result<()> {
    let output = Output::check(&args.output, &[&args.source.map])?;
    let mut bar = Bar::new("opening", 0);
    let map = args.source.open(&mut bar)?;
    bar.begin("writing", 0);
    output.write_whole(map.to_geojson().as_bytes())?;
    drop(bar);
    let lines = counted(map.plan.lanes.len() as u64, "line");
    let points = counted(map.plan.work_points.len() as u64, "point");
    console::print(&format!(
        "Wrote {}: {lines} and {points}.",
        printable(&args.output.to_string_lossy())
    ))
}
