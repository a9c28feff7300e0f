//! `throng check`: lists what a level designer must fix.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde::Serialize;
use throng::Kind;
use throng_maps::{Finding, Map, Problem};

use super::source::Source;
use crate::console::{self, Bar};
use crate::failure::{Failure, Result};
use crate::figures::{counted, grouped};
use crate::output::Output;

/// How many findings of each problem are printed as text.
const MAX_SHOWN: usize = 20;

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    source: Source,
    /// Do not report this kind of problem; may be repeated
    #[arg(long, value_name = "PROBLEM", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Problem::ALL.iter().map(|problem| problem.name())))]
    ignore: Vec<String>,
    /// Write the findings as GeoJSON points
    #[arg(long, short = 'o', alias = "output", value_name = "FILE")]
    geojson: Option<PathBuf>,
    /// Print all findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    problem: &'static str,
    kind: &'static str,
    detail: &'a str,
    position: [f64; 3],
    coordinates: [f64; 2],
    sources: &'a [String],
    lanes: Vec<String>,
}

pub fn check(args: &CheckArgs) -> Result<()> {
    let output =
        args.geojson.as_ref().map(|path| Output::check(path, &[&args.source.map])).transpose()?;
    let mut bar = Bar::new("opening", 0);
    let map = args.source.open(&mut bar)?;
    bar.begin("checking", 0);
    let mut findings = map.check().map_err(|error| Failure::in_file(&args.source.map, error))?;
    findings.retain(|finding| !args.ignore.iter().any(|name| name == finding.problem.name()));
    drop(bar);
    if let Some(output) = output {
        output.write_whole(map.findings_to_geojson(&findings).as_bytes())?;
    }
    let entries: Vec<Entry> = findings.iter().map(|finding| Entry::new(&map, finding)).collect();
    if args.json {
        console::print_json(&Report { findings: entries })?;
    } else {
        console::print(&describe(&entries, map.plan.geo_origin.is_some()))?;
    }
    match findings.len() {
        0 => Ok(()),
        count => Err(Failure::in_file(
            &args.source.map,
            format_args!("{} to fix", counted(count as u64, "thing")),
        )),
    }
}

impl<'a> Entry<'a> {
    fn new(map: &Map, finding: &'a Finding) -> Self {
        let [x, y, _] = finding.position;
        Self {
            problem: finding.problem.name(),
            kind: if finding.kind == Kind::Person { "person" } else { "vehicle" },
            detail: &finding.detail,
            position: finding.position,
            coordinates: map.coordinates_of([x, y]),
            sources: &finding.sources,
            lanes: finding.lanes.iter().map(u64::to_string).collect(),
        }
    }
}

fn describe(entries: &[Entry], is_in_degrees: bool) -> String {
    if entries.is_empty() {
        return "Nothing to fix.".into();
    }
    let (mut lines, decimals) = (Vec::new(), if is_in_degrees { 6 } else { 1 });
    for alike in entries.chunk_by(|a, b| a.problem == b.problem) {
        lines.push(format!("{}: {}", alike[0].problem, grouped(alike.len() as u64)));
        for Entry { coordinates: [x, y], detail, sources, lanes, .. } in
            alike.iter().take(MAX_SHOWN)
        {
            let names = match (sources.is_empty(), lanes.is_empty()) {
                (false, _) => format!(" ({})", sources.join(", ")),
                (true, false) => format!(" (lane {})", lanes.join(", ")),
                (true, true) => String::new(),
            };
            lines.push(format!("  {x:.decimals$}, {y:.decimals$}  {detail}{names}"));
        }
        if alike.len() > MAX_SHOWN {
            lines.push(format!(
                "  and {} more, which --json and --geojson list",
                grouped((alike.len() - MAX_SHOWN) as u64)
            ));
        }
    }
    lines.join("\n")
}
