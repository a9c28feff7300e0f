//! Reads hourly counts of people or vehicles by place, from the many CSV layouts in common use.

mod columns;
mod modes;
mod numbers;
mod periods;
mod places;
mod spelling;
mod sums;
mod table;
mod time;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use throng::Kind;

use crate::error::quotable;
use crate::{Fault, MapError, Warnings, printable};
use columns::{Layout, Series};
use numbers::Numbers;
use table::Table;
use time::Moment;

const MAX_PLACES: usize = 10_000;

/// The contents of a file of counts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counts {
    /// The kind that was counted, from [`Columns::kind`] or else from the file. `Person` if neither gives it.
    pub kind: Kind,
    /// Whether `kind` was given or found. If not, there is a warning.
    pub is_kind_known: bool,
    /// Every named place, sorted by name.
    pub counters: Vec<Counter>,
    /// The number of rows that have a time.
    pub rows: usize,
    /// The number of cells in which a count is missing.
    pub missing: usize,
    /// The number of duplicate counts for the same place and time. The largest count is kept.
    pub repeated: usize,
    /// The first and the last time, as `2024-09-01T00:00`. `None` if the dates are ambiguous.
    pub span: Option<[String; 2]>,
    /// What was left out or assumed, one line for each cause.
    pub warnings: Vec<String>,
}

/// One place at which people or vehicles were counted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Counter {
    /// The name in the file. If the file has one place and no place column, this is the heading of the count column.
    pub name: String,
    /// The position in the map's coordinates: longitude and latitude, or metres.
    pub coordinates: Option<[f64; 2]>,
    /// The sum of its counts, without duplicates.
    pub total: f64,
    /// The mean count for each hour from midnight, over all days. `None` for an hour that was never counted.
    pub hourly: [Option<f32>; 24],
}

impl Counter {
    /// Creates a counter with the given count for each hour from midnight.
    pub fn new(name: impl Into<String>, coordinates: [f64; 2], hourly: [f32; 24]) -> Self {
        let total = hourly.iter().copied().map(f64::from).sum();
        Self { name: name.into(), coordinates: Some(coordinates), total, hourly: hourly.map(Some) }
    }
}

/// Selects columns by their headings, for a file that is ambiguous.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Columns {
    /// The count columns. If there are several, each is a place; with a place column, they are summed instead.
    pub counts: Vec<String>,
    /// The column of place names.
    pub place: Option<String>,
    /// The kind that was counted. In a file with both people and vehicles, this selects which counts are read.
    pub kind: Option<Kind>,
}

impl Counts {
    /// Reads a CSV file, which may be compressed with gzip or bzip2.
    pub fn open(path: impl AsRef<Path>, columns: &Columns) -> Result<Self, MapError> {
        let path = path.as_ref();
        Table::open(path)
            .and_then(|table| read(table, columns))
            .map_err(|fault| fault.in_file(path))
    }

    /// Sets the counters' coordinates from a CSV file that lists them by name.
    pub fn locate(&mut self, path: impl AsRef<Path>) -> Result<(), MapError> {
        let path = path.as_ref();
        Table::open(path)
            .and_then(|table| places::locate(table, &mut self.counters))
            .map_err(|fault| fault.in_file(path))
    }

    /// The sum of all counts, without duplicates.
    pub fn total(&self) -> f64 {
        self.counters.iter().fold(0.0, |sum, counter| sum + counter.total)
    }
}

/// A count, keyed by its time and by its direction or lane.
type Reading<'a> = ((Moment, [&'a str; 2], usize), f64);

#[derive(Default)]
struct Place<'a> {
    coordinates: Option<[f64; 2]>,
    readings: Vec<Reading<'a>>,
}

fn read(mut table: Table, columns: &Columns) -> Result<Counts, Fault> {
    let mut warnings = Warnings::default();
    warnings.lines.extend(table.warning.take());
    let moments = time::of_rows(&mut table, &mut warnings)?;
    let layout = Layout::of(&table, &moments, columns, &mut warnings)?;
    let (mut places, mut missing) = (BTreeMap::<Cow<str>, Place>::new(), 0);
    for (series, &Series { column, minute }) in layout.series.iter().enumerate() {
        let numbers = Numbers::of(table.column(column));
        for (row, &moment) in
            moments.rows.iter().enumerate().filter(|(row, _)| layout.is_read[*row])
        {
            let name = layout.place_of(&table, row, series);
            if places.len() == MAX_PLACES && !places.contains_key(&name) {
                return Err(Fault::PastLimit("counts are for at most 10,000 places"));
            }
            let place = places.entry(name).or_default();
            // Keep the smallest of several positions, so that the result does not depend on row order.
            let here = layout.position.as_ref().and_then(|position| position.of(&table, row));
            place.coordinates = here
                .filter(|&here| place.coordinates.is_none_or(|known| here < known))
                .or(place.coordinates);
            let moment = Moment { minute: minute.unwrap_or(moment.minute), ..moment };
            let part =
                [layout.part, layout.mode].map(|part| part.map_or("", |it| table.cell(row, it)));
            match numbers.read(table.cell(row, column)).filter(|&count| count >= 0.0) {
                Some(count) => place
                    .readings
                    .push(((moment, part, if minute.is_some() { 0 } else { column }), count)),
                None => missing += 1,
            }
        }
    }
    let span =
        time::span(places.values().flat_map(|place| &place.readings).map(|reading| reading.0.0));
    let (mut repeated, mut differing) = (0, 0);
    let mut counters = Vec::new();
    for (name, Place { coordinates, mut readings }) in places {
        readings.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        differing += readings
            .windows(2)
            .filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
            .count();
        let count = readings.len();
        readings.dedup_by_key(|reading| reading.0);
        repeated += count - readings.len();
        let total = readings.iter().fold(0.0, |sum, reading| sum + reading.1);
        counters.push(Counter {
            name: printable(&name),
            coordinates,
            total,
            hourly: hourly(&readings),
        });
    }
    if span.is_none() && counters.iter().all(|counter| counter.hourly == [None; 24]) {
        return Err(Fault::Invalid(format!(
            "the column \"{}\" holds no counts",
            quotable(table.heading(layout.series[0].column))
        )));
    }
    warnings.count(
        "different counts for the same place and time, of which the largest is kept",
        differing,
    );
    if layout.kind.is_none() {
        warnings
            .push("no heading says whether people or vehicles were counted; set it with --counted");
    }
    Ok(Counts {
        kind: layout.kind.unwrap_or(Kind::Person),
        is_kind_known: layout.kind.is_some(),
        counters,
        rows: moments.rows.len(),
        missing,
        repeated,
        span,
        warnings: warnings.lines,
    })
}

/// `readings` must be sorted by time. Counts for part of an hour are scaled up to the hour, and counts for
/// longer periods are spread evenly.
fn hourly(readings: &[Reading]) -> [Option<f32>; 24] {
    let times = || readings.chunk_by(|a, b| a.0.0 == b.0.0).map(|alike| (alike[0].0.0, alike));
    let same_hour = |a: Moment, b: Moment| {
        (a.day, a.offset_minutes, a.minute / 60) == (b.day, b.offset_minutes, b.minute / 60)
    };
    let steps = times().zip(times().skip(1)).filter(|((a, _), (b, _))| same_hour(*a, *b));
    let mut steps: Vec<u16> = steps.map(|((a, _), (b, _))| b.minute - a.minute).collect();
    steps.sort_unstable();
    // A few stray times in an hourly file must not be taken for a shorter interval.
    let step_minutes = if steps.len() * 3 > times().count() { steps[steps.len() / 2] } else { 60 };
    let mut sums = [(0.0, 0.0); 24];
    for (moment, alike) in times() {
        let count = alike.iter().map(|reading| reading.1).sum::<f64>();
        let minutes = if moment.period_minutes > 0 { moment.period_minutes } else { step_minutes };
        // An hourly count that starts at half past is assigned whole to the hour in which it starts.
        let start = if minutes > 60 { moment.minute } else { moment.minute / 60 * 60 };
        for hour in start / 60..(start + minutes).div_ceil(60) {
            let within = (start + minutes).min((hour + 1) * 60) - start.max(hour * 60);
            let (sum, hours) = &mut sums[usize::from(hour % 24)];
            *sum += count * f64::from(within) / f64::from(minutes);
            *hours += f64::from(within) / 60.0;
        }
    }
    sums.map(|(sum, hours)| (hours > 0.0).then(|| (sum / hours) as f32))
}
