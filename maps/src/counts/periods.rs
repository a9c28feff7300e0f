//! Finds the duration that each count covers, where that is not an hour.

use std::collections::BTreeSet;

use super::numbers::decimal;
use super::spelling::{period_end, stamp, time_of_day};
use super::table::Table;
use super::time::{END_WORDS, Moment};
use crate::{Fault, Warnings};

const DAY_MINUTES: u16 = 24 * 60;
const LENGTH_WORDS: &str = "duration interval period length dauer intervall durée";
/// Units that a duration column may name, each with its length in minutes.
const UNITS: [(&str, f64); 3] = [
    ("min mins minutes minuten", 1.0),
    ("s sec secs seconds", 1.0 / 60.0),
    ("h hr hrs hours stunden", 60.0),
];

/// A period that ends at 59 minutes past includes that minute.
fn minutes_between(start: u16, end: u16) -> u16 {
    let minutes = (end + DAY_MINUTES - start % DAY_MINUTES) % DAY_MINUTES;
    let minutes = minutes + u16::from(minutes % 5 == 4);
    if minutes == 0 { DAY_MINUTES } else { minutes }
}

/// A column of durations, and the length of its unit in minutes.
pub(super) fn length_column(table: &Table) -> Option<(usize, f64)> {
    table.columns().filter(|&column| table.is_headed(column, LENGTH_WORDS)).find_map(|column| {
        let unit = UNITS.iter().find(|unit| table.is_headed(column, unit.0))?;
        table.is_mostly(column, |cell| decimal(cell).is_some()).then_some((column, unit.1))
    })
}

/// Sets each row's stated duration: from a range in the column `time`, or from a column of end times or durations.
pub(super) fn read(table: &Table, time: Option<usize>, used: &[usize], rows: &mut [Moment]) {
    let end_of = |cell: &str| stamp(cell).map_or_else(|| time_of_day(cell), |stamp| stamp.minute);
    let ends = table.columns().find(|&column| {
        !used.contains(&column)
            && table.is_headed(column, END_WORDS)
            && table.is_mostly(column, |cell| cell.contains(':') && end_of(cell).is_some())
    });
    let lengths = length_column(table);
    // `2024-09-01 07:00-10:00` parses as a UTC offset. No place has more than two offsets, so more means ranges.
    let offsets: BTreeSet<i16> = rows.iter().map(|moment| moment.offset_minutes).collect();
    let are_ranges = offsets.len() > 2 && offsets.iter().all(|&offset| offset <= 0);
    for (row, moment) in rows.iter_mut().enumerate() {
        let end = (time.and_then(|column| period_end(table.cell(row, column))))
            .or_else(|| end_of(table.cell(row, ends?)))
            .or_else(|| {
                are_ranges.then(|| std::mem::take(&mut moment.offset_minutes).unsigned_abs())
            });
        let length =
            lengths.and_then(|(column, unit)| Some(decimal(table.cell(row, column))? * unit));
        let stated = length.map(|minutes| minutes.round() as u16);
        moment.period_minutes =
            stated.or(end.map(|end| minutes_between(moment.minute, end))).unwrap_or(0);
    }
}

/// Rejects daily totals. If the times divide the day into equal steps of several hours, each count covers one step.
pub(super) fn settle(rows: &mut [Moment], warnings: &mut Warnings) -> Result<(), Fault> {
    let is_unstated = rows.iter().all(|moment| moment.period_minutes == 0);
    let starts = Vec::from_iter(BTreeSet::from_iter(rows.iter().map(|moment| moment.minute)));
    let has_days = rows.iter().any(|moment| moment.day != rows[0].day);
    if (is_unstated && has_days && starts == [0])
        || rows.iter().any(|it| it.period_minutes >= DAY_MINUTES)
    {
        return Err(Fault::Invalid(
            "these are totals for whole days or more; a daily curve needs counts by the hour"
                .into(),
        ));
    }
    let step = DAY_MINUTES / starts.len() as u16;
    let is_even = starts.windows(2).all(|pair| pair[1] - pair[0] == step);
    if is_unstated && starts.len() > 1 && step > 60 && is_even {
        rows.iter_mut().for_each(|moment| moment.period_minutes = step);
        warnings.push(format!(
            "the times are {step} minutes apart, so each count is assumed to cover that long"
        ));
    }
    Ok(())
}
