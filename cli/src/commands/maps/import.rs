//! `throng import`: turns a map into a city file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use throng_maps::{Counts, Fit, Map, Summary, Tally, printable};

use super::counts::{self, Reading};
use super::source::Source;
use crate::console::{self, Bar};
use crate::failure::{Failure, Result};
use crate::figures::counted;
use crate::output::Output;

#[derive(Args)]
pub struct ImportArgs {
    #[command(flatten)]
    source: Source,
    /// The city file to write
    #[arg(short, long, value_name = "CITY")]
    output: PathBuf,
    /// Calibrate the density and its daily curve from a CSV file of hourly counts
    #[arg(long, value_name = "FILE")]
    counts: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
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
    unused: BTreeMap<&'a str, u64>,
    guessed: BTreeMap<&'a str, u64>,
    credit: &'a str,
    origin: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counts: Option<counts::Report<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calibration: Vec<Calibrated<'a>>,
}

#[derive(Serialize)]
struct Calibrated<'a> {
    name: &'a str,
    position: [f64; 3],
    counted_per_hour: f32,
    simulated_per_hour: f32,
}

#[derive(Serialize)]
struct Shares {
    walk: f64,
    drive: f64,
}

pub fn import(args: &ImportArgs) -> Result<()> {
    let inputs =
        [Some(&*args.source.map), args.counts.as_deref(), args.reading.counters.as_deref()];
    let output = Output::check(&args.output, &Vec::from_iter(inputs.into_iter().flatten()))?;
    let counts = args.counts.as_ref().map(|file| args.reading.read(file)).transpose()?;
    if let Some((file, _)) =
        args.counts.as_ref().zip(counts.as_ref()).filter(|(_, it)| !it.is_kind_known)
    {
        return Err(Failure::in_file(
            file,
            "no heading says whether people or vehicles were counted; add --counted",
        ));
    }
    let mut bar = Bar::new("opening", 0);
    let (mut map, mut fits) = (args.source.open(&mut bar)?, Vec::new());
    if let Some(counts) = &counts {
        map.warnings.extend_from_slice(&counts.warnings);
        fits =
            map.calibrate(counts.kind, &counts.counters, &mut |progress| bar.follow(progress))?;
    }
    bar.begin("baking", 0);
    let summary =
        map.summary(&map.bake().map_err(|error| Failure::in_file(&args.source.map, error))?);
    bar.begin("writing", 0);
    output.write_whole(&map.to_bytes())?;
    drop(bar);
    if args.json {
        return console::print_json(&Report::new(&map, &summary, counts.as_ref(), &fits));
    }
    for warning in &map.warnings {
        console::warn(warning);
    }
    let mut lines = vec![describe(&printable(&args.output.to_string_lossy()), &summary)];
    lines.extend(fits.iter().map(|fit| {
        format!(
            "  {}: {:.0} pass in the busiest hour, of {:.0} counted",
            fit.name, fit.simulated_per_hour, fit.counted_per_hour
        )
    }));
    lines.extend(table("Not used", &map.unused));
    lines.extend(table("Guessed", &map.guessed));
    console::print(&lines.join("\n"))
}

impl<'a> Report<'a> {
    fn new(map: &'a Map, summary: &Summary, counts: Option<&'a Counts>, fits: &'a [Fit]) -> Self {
        let calibrated = |fit: &'a Fit| Calibrated {
            name: &fit.name,
            position: fit.position,
            counted_per_hour: fit.counted_per_hour,
            simulated_per_hour: fit.simulated_per_hour,
        };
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
            warnings: &map.warnings,
            unused: map.unused.kinds().into_iter().collect(),
            guessed: map.guessed.kinds().into_iter().collect(),
            credit: &map.plan.credit,
            origin: map.plan.geo_origin,
            counts: counts.map(counts::Report::new),
            calibration: fits.iter().map(calibrated).collect(),
        }
    }
}

fn table(heading: &str, tally: &Tally) -> Option<String> {
    let rows: String =
        tally.kinds().iter().map(|(kind, count)| format!("\n  {count:>8}  {kind}")).collect();
    (!rows.is_empty()).then(|| format!("{heading}:{rows}"))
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
