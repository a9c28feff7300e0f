//! `throng counts`, and the calibration arguments that it shares with `import`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde::Serialize;
use throng::Kind;
use throng_maps::{Columns, Counter, Counts, printable};

use super::source::numbers;
use crate::console;
use crate::failure::{Failure, Result};
use crate::figures::{counted, grouped};

#[derive(Args)]
pub struct CountsArgs {
    /// A CSV file of hourly counts by place
    #[arg(id = "counts", value_name = "COUNTS")]
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
    /// Print the totals and the daily curves as JSON
    #[arg(long)]
    json: bool,
}

/// Options for reading a file of counts.
#[derive(Args)]
pub struct Reading {
    /// The heading of the column with the counts; may be repeated
    #[arg(long, value_name = "NAME", requires = "counts")]
    count_column: Vec<String>,
    /// The heading of the column with the place names
    #[arg(long, value_name = "NAME", requires = "counts")]
    place_column: Option<String>,
    /// What was counted, or which counts to read if the file has both [default: from the file]
    #[arg(long, value_name = "WHO", requires = "counts")]
    counted: Option<Who>,
    /// A CSV file with the counters' names and coordinates
    #[arg(long, value_name = "FILE", requires = "counts")]
    pub counters: Option<PathBuf>,
    /// Set a counter's position, in degrees or map metres; the name is optional if there is only one counter
    #[arg(long, value_name = "NAME=X,Y", requires = "counts", allow_hyphen_values = true, value_parser = placement)]
    counter: Vec<Placement>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Who {
    People,
    Vehicles,
}

type Placement = (Option<String>, [f64; 2]);

fn placement(text: &str) -> std::result::Result<Placement, &'static str> {
    let (name, point) = text
        .rsplit_once('=')
        .map_or((None, text), |(name, point)| (Some(name.trim().into()), point));
    Ok((name, numbers(point).ok_or("expected a name and two numbers, such as Quay=7.42,43.73")?))
}

impl Reading {
    pub fn read(&self, file: &Path) -> Result<Counts> {
        let mut columns = Columns::default();
        (columns.counts, columns.place) = (self.count_column.clone(), self.place_column.clone());
        columns.kind = self
            .counted
            .map(|who| if matches!(who, Who::People) { Kind::Person } else { Kind::Vehicle });
        let mut counts = Counts::open(file, &columns)?;
        if let Some(places) = &self.counters {
            counts.locate(places)?;
        }
        let is_lone = counts.counters.len() == 1;
        for (name, coordinates) in &self.counter {
            let is_meant = |counter: &&mut Counter| {
                name.as_ref()
                    .map_or(is_lone, |name| name.to_lowercase() == counter.name.to_lowercase())
            };
            let Some(counter) = counts.counters.iter_mut().find(is_meant) else {
                let name = name
                    .as_ref()
                    .map_or("a counter with no name".into(), |name| format!("\"{name}\""));
                return Err(Failure::in_file(
                    file,
                    format_args!(
                        "--counter places {name}, which is not among the counters that `throng counts` lists"
                    ),
                ));
            };
            counter.coordinates = Some(*coordinates);
        }
        Ok(counts)
    }
}

#[derive(Serialize)]
pub struct Report<'a> {
    counted: &'static str,
    rows: usize,
    total: serde_json::Number,
    missing: usize,
    repeated: usize,
    first: Option<&'a str>,
    last: Option<&'a str>,
    places: Vec<Place<'a>>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Place<'a> {
    name: &'a str,
    total: serde_json::Number,
    coordinates: Option<[f64; 2]>,
    hourly: [Option<f32>; 24],
}

/// A whole number is written without a fraction.
fn number(total: f64) -> serde_json::Number {
    serde_json::Number::from_f64(total)
        .filter(|_| total.fract() != 0.0)
        .unwrap_or_else(|| (total as u64).into())
}

impl<'a> Report<'a> {
    pub fn new(counts: &'a Counts) -> Self {
        let place = |counter: &'a Counter| Place {
            name: &counter.name,
            total: number(counter.total),
            coordinates: counter.coordinates,
            hourly: counter.hourly,
        };
        let [first, last] = [0, 1].map(|end| counts.span.as_ref().map(|span| span[end].as_str()));
        Self {
            counted: match counts.kind {
                _ if !counts.is_kind_known => "people or vehicles",
                Kind::Person => "people",
                _ => "vehicles",
            },
            rows: counts.rows,
            total: number(counts.total()),
            missing: counts.missing,
            repeated: counts.repeated,
            first,
            last,
            places: counts.counters.iter().map(place).collect(),
            warnings: &counts.warnings,
        }
    }
}

pub fn counts(args: &CountsArgs) -> Result<()> {
    let counts = args.reading.read(&args.file)?;
    let report = Report::new(&counts);
    if args.json {
        return console::print_json(&report);
    }
    counts.warnings.iter().for_each(|warning| console::warn(warning));
    let (total, places) =
        (grouped(counts.total().round() as u64), counted(counts.counters.len() as u64, "place"));
    let [missing, repeated] = [counts.missing, counts.repeated].map(|cells| grouped(cells as u64));
    let mut lines = vec![format!(
        "{total} {} at {places}; {missing} counts are missing and {repeated} repeated.",
        report.counted
    )];
    for counter in &counts.counters {
        let hours = counter
            .hourly
            .iter()
            .enumerate()
            .rev()
            .filter_map(|(hour, flow)| Some((hour, (*flow)?)));
        let peak =
            hours.max_by(|a, b| a.1.total_cmp(&b.1)).map_or("no counts".into(), |(hour, flow)| {
                format!("at most {} an hour, at {hour:02}:00", grouped(flow.round() as u64))
            });
        let place =
            counter.coordinates.map_or("not placed".into(), |[x, y]| format!("at {x:.6}, {y:.6}"));
        lines.push(format!(
            "  {:>12}  {}: {peak}; {place}",
            grouped(counter.total.round() as u64),
            printable(&counter.name)
        ));
    }
    console::print(&lines.join("\n"))
}
