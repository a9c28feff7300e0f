//! `throng import`: turns a map into a city file.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use throng_maps::Summary;

use super::source::Source;
use crate::console::{self, Bar};
use crate::failure::Result;
use crate::figures::counted;
use crate::output::Output;

#[derive(Args)]
pub struct ImportArgs {
    #[command(flatten)]
    source: Source,
    /// The city file to write
    #[arg(short, long, value_name = "CITY")]
    output: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    lanes: usize,
    fragments: usize,
    walk_km: f64,
    drive_km: f64,
    road_km: f64,
    footway_km: f64,
    crossings: usize,
    signals: usize,
    work_points: usize,
    largest_component: Shares,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Shares {
    walk: f64,
    drive: f64,
}

pub fn import(args: &ImportArgs) -> Result<()> {
    let output = Output::check(&args.output, &[&args.source.map])?;
    let mut bar = Bar::new("opening", 0);
    let map = args.source.open(&mut bar)?;
    bar.begin("baking", 0);
    let summary = map.summary(&map.bake()?);
    bar.begin("writing", 0);
    output.write_whole(&map.to_bytes())?;
    drop(bar);
    if args.json {
        return console::print_json(&Report::new(&summary, &map.warnings));
    }
    for warning in &map.warnings {
        console::warn(warning);
    }
    console::print(&describe(&throng_maps::printable(&args.output.to_string_lossy()), &summary))
}

impl<'a> Report<'a> {
    fn new(summary: &Summary, warnings: &'a [String]) -> Self {
        Self {
            lanes: summary.lanes,
            fragments: summary.fragments,
            walk_km: summary.walk_km,
            drive_km: summary.drive_km,
            road_km: summary.road_km,
            footway_km: summary.footway_km,
            crossings: summary.crossings,
            signals: summary.signals,
            work_points: summary.work_points,
            largest_component: Shares {
                walk: summary.largest_walk_component,
                drive: summary.largest_drive_component,
            },
            warnings,
        }
    }
}

fn describe(name: &str, summary: &Summary) -> String {
    let count = |count: usize, noun| counted(count as u64, noun);
    let (lanes, fragments) = (count(summary.lanes, "lane"), count(summary.fragments, "fragment"));
    let network = |name: &str, km: f64, share: f64| {
        format!("  {name:<8} {km:>8.1} km of lane, {:.0}% connected", share * 100.0)
    };
    [
        format!("Wrote {name}: {lanes} in {fragments}, from {:.1} km of road.", summary.road_km),
        network("walking", summary.walk_km, summary.largest_walk_component),
        network("driving", summary.drive_km, summary.largest_drive_component),
        format!(
            "  {}, {}, {}",
            count(summary.crossings, "crossing"),
            count(summary.signals, "signalled junction"),
            count(summary.work_points, "work point"),
        ),
    ]
    .join("\n")
}
