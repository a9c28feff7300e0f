//! Finds a table's headings and the time of each row. A daily curve needs only the hour and whether two days
//! are the same, so an ambiguous day and month order is never guessed.

use std::collections::HashMap;

use jiff::civil::Date;

use super::numbers::decimal;
use super::periods;
use super::spelling::{Day, Stamp, half_of_day, stamp, time_of_day};
use super::table::{TOP_ROWS, Table, has_word, words};
use crate::error::quotable;
use crate::{Fault, Warnings};

const DATE_WORDS: &str = "date datetime timestamp datum zeitstempel fecha data dato day tag jour";
const TIME_WORDS: &str = "hour hours hr hh time stunde uhrzeit zeit heure hora ora uur tid start";
pub(super) const END_WORDS: &str = "end until to bis ende fin";
const PART_WORDS: [&str; 3] =
    ["year yr jahr année año", "month monat mois mes", "day mdate tag jour día dia"];
const TOTAL_WORDS: &str = "total totals sum summe gesamt average mean subtotal totaal totale";
/// The minimum number of hours in the headings for a table to have one column per hour.
const MIN_HOUR_COLUMNS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Moment {
    pub day: Day,
    /// Distinguishes the hour that repeats when clocks go back.
    pub offset_minutes: i16,
    /// From midnight.
    pub minute: u16,
    /// The duration that the count covers, or zero if it is not stated.
    pub period_minutes: u16,
}

pub(super) struct Moments {
    pub rows: Vec<Moment>,
    /// The columns that the times were read from.
    pub columns: Vec<usize>,
    /// The columns that are each a time of day, if the table has that form.
    pub hour_columns: Vec<(usize, u16)>,
}

/// Reads each row's time, and removes the rows that hold no counts from the table.
pub(super) fn of_rows(table: &mut Table, warnings: &mut Warnings) -> Result<Moments, Fault> {
    table.take_headings(heading_row(table)?)?;
    let clock = Clock::of(table)?;
    let read: Vec<Option<Moment>> =
        (0..table.row_count()).map(|row| clock.read(table, row)).collect();
    let mut columns: Vec<usize> = clock
        .date
        .iter()
        .chain(clock.parts.iter().flatten())
        .chain(&clock.time)
        .chain(&clock.half)
        .copied()
        .collect();
    let mut timeless = 0;
    for row in (0..read.len()).filter(|&row| read[row].is_none()) {
        let is_note = table.row(row).filter(|cell| !cell.is_empty()).count() < 2
            || table.row(row).any(|cell| has_word(cell, TOTAL_WORDS));
        let written =
            Vec::from_iter(columns.iter().map(|&column| table.cell(row, column))).join(" ");
        timeless += usize::from(!is_note && table.row(row).any(|cell| decimal(cell).is_some()));
        if !is_note && written.contains(|character: char| character.is_ascii_digit()) {
            let (line, written) = (table.line(row), quotable(written.trim()));
            return Err(Fault::Invalid(format!(
                "line {line}: \"{written}\" is not a date and time; write it as 2024-09-01 08:00"
            )));
        }
    }
    table.retain(&Vec::from_iter(read.iter().map(Option::is_some)));
    warnings.count("rows with numbers and no time, left out", timeless);
    let mut rows: Vec<Moment> = read.into_iter().flatten().collect();
    if rows.is_empty() {
        return Err(no_times());
    }
    check_halves(table, clock.time.or(clock.date), &rows)?;
    if clock.hour_columns.is_empty() {
        periods::read(table, clock.time, &columns, &mut rows);
        columns.extend(periods::length_column(table).map(|(column, _)| column));
    }
    // Hours numbered from 1 to 24 are labelled by their end times.
    let by_ends = rows.iter().all(|moment| moment.minute > 0)
        && rows.iter().any(|moment| moment.minute == 24 * 60);
    rows.iter_mut().for_each(|moment| {
        moment.minute = moment.minute.saturating_sub(if by_ends { 60 } else { 0 }) % (24 * 60)
    });
    if clock.hour_columns.is_empty() {
        periods::settle(&mut rows, warnings)?;
    }
    if clock.date.is_some_and(|column| {
        table.is_mostly(column, |cell| {
            stamp(cell).is_some_and(|stamp| stamp.offset_minutes == Some(0))
        })
    }) {
        warnings.push("the times are in UTC, and are treated as the city's local time");
    }
    Ok(Moments { rows, columns, hour_columns: clock.hour_columns })
}

/// Rejects a 12-hour clock with unknown words for AM and PM. The sign is two cells with the same time that
/// differ only in their letters.
fn check_halves(table: &Table, column: Option<usize>, rows: &[Moment]) -> Result<(), Fault> {
    let has_twelve_hours = rows.iter().all(|moment| (60..13 * 60).contains(&moment.minute));
    let (Some(column), true) = (column, has_twelve_hours) else { return Ok(()) };
    let letters =
        |cell: &str| String::from_iter(cell.to_lowercase().chars().filter(|it| it.is_alphabetic()));
    let mut first_at = HashMap::new();
    for (row, (moment, cell)) in rows.iter().zip(table.column(column)).enumerate() {
        let first: &str = first_at.entry(moment).or_insert(cell);
        if first != cell && letters(first) != letters(cell) {
            let (line, [first, cell]) = (table.line(row), [first, cell].map(quotable));
            return Err(Fault::Invalid(format!(
                "line {line}: cannot tell \"{cell}\" from \"{first}\"; write the hours from 0 to 23"
            )));
        }
    }
    Ok(())
}

fn names_a_time(heading: &str) -> bool {
    has_word(heading, DATE_WORDS) || has_word(heading, TIME_WORDS)
}

fn no_times() -> Fault {
    Fault::Invalid("no column has the hour of each count; it needs a heading, and times such as 2024-09-01 08:00".into())
}

/// Finds the heading row: the best of the first rows that are nearly full, and that name a time or hold no values.
pub(super) fn heading_row(table: &Table) -> Result<usize, Fault> {
    let filled = |row: usize| table.row(row).filter(|cell| !cell.is_empty()).count();
    let top = 0..table.row_count().min(TOP_ROWS);
    let mut widths: Vec<usize> = top.clone().map(filled).collect();
    widths.sort_unstable();
    let usual = widths[widths.len() / 2];
    let is_value = |cell: &str| decimal(cell).is_some() || stamp(cell).is_some();
    let is_heading = |&row: &usize| {
        let names_hours = hour_columns(table.row(row)).len() >= MIN_HOUR_COLUMNS;
        let names_time =
            table.row(row).any(names_a_time) && table.row(row).all(|cell| stamp(cell).is_none());
        filled(row) >= 2
            && 4 * filled(row) >= 3 * usual
            && (names_hours || names_time || !table.row(row).any(is_value))
    };
    let first = top.clone().find(is_heading).ok_or_else(|| {
        Fault::Invalid("no row has the columns' headings; add one above the first count".into())
    })?;
    // A title can be as wide as a narrow table, and a row of units can follow the headings.
    let run =
        (first..top.end).take_while(|row| is_heading(row) || filled(*row) < 2).filter(is_heading);
    let names = |&row: &usize| (table.row(row).any(names_a_time), filled(row));
    Ok(run.max_by_key(names).unwrap_or(first))
}

/// The columns whose headings are increasing times of day, with those times.
fn hour_columns<'a>(headings: impl Iterator<Item = &'a str>) -> Vec<(usize, u16)> {
    let time = |heading: &str| {
        time_of_day(heading.to_ascii_lowercase().trim_start_matches(['h', 'o', 'u', 'r', '_', ' ']))
    };
    let mut columns: Vec<(usize, u16)> = headings
        .enumerate()
        .filter_map(|(column, heading)| Some((column, time(heading)?)))
        .collect();
    let by_ends = columns.last().is_some_and(|last| last.1 == 24 * 60);
    columns.iter_mut().for_each(|(_, minute)| {
        *minute = minute.saturating_sub(if by_ends { 60 } else { 0 }) % (24 * 60)
    });
    let rises = columns
        .windows(2)
        .filter(|pair| pair[0].1 < pair[1].1 && pair[1].1 - pair[0].1 <= 60)
        .count();
    if columns.len() >= MIN_HOUR_COLUMNS && 4 * rises >= 3 * columns.len() {
        columns
    } else {
        Vec::new()
    }
}

/// Which columns hold a table's times.
struct Clock {
    date: Option<usize>,
    /// The year, month and day columns, if they are separate.
    parts: Option<[usize; 3]>,
    time: Option<usize>,
    /// A column of nothing but AM and PM.
    half: Option<usize>,
    hour_columns: Vec<(usize, u16)>,
}

impl Clock {
    fn of(table: &Table) -> Result<Self, Fault> {
        let starts = || {
            table
                .columns()
                .filter(|&column| !table.is_headed(column, END_WORDS))
                .chain(table.columns())
        };
        let is_date = |&column: &usize| {
            let is_named = names_a_time(table.heading(column));
            table.is_mostly(column, |cell| {
                stamp(cell).is_some() && (is_named || decimal(cell).is_none())
            })
        };
        let has_hours = |&column: &usize| {
            table
                .column(column)
                .filter_map(stamp)
                .any(|stamp| stamp.minute.is_some_and(|minute| minute > 0))
        };
        let timed = starts().filter(is_date).find(has_hours);
        let date = timed.or_else(|| starts().find(is_date));
        let is_time = |&column: &usize| {
            let is_named = table.is_headed(column, TIME_WORDS);
            Some(column) != date
                && table.is_mostly(column, |cell| {
                    time_of_day(cell).is_some() && (is_named || decimal(cell).is_none())
                })
        };
        let hour_columns = hour_columns(table.columns().map(|column| table.heading(column)));
        let time = starts().find(is_time).filter(|_| timed.is_none() && hour_columns.is_empty());
        let part = |names: &str| {
            let is_part = |&column: &usize| {
                words(table.heading(column)).len() == 1 && table.is_headed(column, names)
            };
            table
                .columns()
                .filter(is_part)
                .min_by_key(|&column| !table.is_mostly(column, |cell| decimal(cell).is_some()))
        };
        let parts = match PART_WORDS.map(part) {
            [Some(year), Some(month), Some(day)] if date.is_none() => Some([year, month, day]),
            _ => None,
        };
        let is_midnight = date.is_some_and(|column| {
            table.is_mostly(column, |cell| stamp(cell).is_some_and(|stamp| stamp.minute.is_some()))
        });
        if timed.is_none() && time.is_none() && hour_columns.is_empty() && !is_midnight {
            return Err(no_times());
        }
        let is_half = |cell: &str| matches!(half_of_day(&cell.to_lowercase()).trim(), "am" | "pm");
        let half = table.columns().find(|&column| table.is_mostly(column, is_half));
        Ok(Self { date, parts, time, half, hour_columns })
    }

    fn read(&self, table: &Table, row: usize) -> Option<Moment> {
        let stamp = match (self.date, self.parts) {
            (Some(column), _) => stamp(table.cell(row, column))?,
            (_, Some(parts)) => stamp(&parts.map(|column| table.cell(row, column)).join("-"))?,
            _ if table.row(row).any(|cell| has_word(cell, TOTAL_WORDS)) => return None,
            _ => Stamp::default(),
        };
        let minute = match self.time {
            Some(column) => time_of_day(table.cell(row, column))?,
            None => stamp.minute.unwrap_or(0),
        };
        let minute = match self.half.filter(|_| minute < 13 * 60) {
            Some(half) => {
                time_of_day(&format!("{}:{} {}", minute / 60, minute % 60, table.cell(row, half)))?
            }
            None => minute,
        };
        let offset_minutes = stamp.offset_minutes.unwrap_or(0);
        Some(Moment { day: stamp.day, offset_minutes, minute, period_minutes: 0 })
    }
}

/// The first and the last moment. `None` if the order of day and month is ambiguous.
pub(super) fn span(moments: impl Iterator<Item = Moment> + Clone) -> Option<[String; 2]> {
    let ends = |is_day_first: bool| {
        let mut ends: Option<[(Date, u16); 2]> = None;
        for moment in moments.clone() {
            let time = (moment.day.date(is_day_first)?, moment.minute);
            ends = Some(ends.map_or([time; 2], |[first, last]| [first.min(time), last.max(time)]));
        }
        ends
    };
    let ends = match [true, false].map(ends) {
        [Some(first), Some(second)] if first != second => return None,
        [first, second] => first.or(second)?,
    };
    Some(ends.map(|(date, minute)| format!("{date}T{:02}:{:02}", minute / 60, minute % 60)))
}
