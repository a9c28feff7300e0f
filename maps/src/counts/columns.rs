//! Decides which columns hold counts, and which the places. What could be read two ways is refused.

use std::borrow::Cow;
use std::collections::HashSet;

use throng::Kind;

use super::Columns;
use super::numbers::Numbers;
use super::places::Position;
use super::spelling::{stamp, time_of_day};
use super::table::{Table, has_word, words};
use super::time::Moments;
use crate::Fault;
use crate::error::quotable;

const PEOPLE_WORDS: &str = "pedestrians pedestrian peds ped people persons footfall visitors passanten fußgänger piétons peatones";
const VEHICLE_WORDS: &str =
    "traffic vehicles vehicle cars veh kfz pkw fahrzeuge véhicules vehículos";
const COUNT_WORDS: &str =
    "count counts volume vol flow anzahl comptage débit aantal conteo intensidad";
const TOTAL_WORDS: &str = "total totals sum summe gesamt";
/// In falling order of how surely they head a column of places.
const PLACE_WORDS: [&str; 2] = [
    "place location site station sensor counter detector standort zählstelle ort compteur lieu",
    "name street road straße strasse segment link nom nombre",
];
const PART_WORDS: &str = "direction dir richtung sens lane spur";
/// A heading made only of these, or that ends in one of the next, is that of no count.
const OTHER_WORDS: &str = "year month day mdate week weekday of hour minute time date jahr monat tag woche wochentag stunde unnamed 0";
const OTHER_ENDS: &str =
    "id no nr index code temp temperature temperatur rain snow wind humidity speed";

/// A column of counts, and the time of day that it is for, if its heading gives that.
#[derive(Clone, Copy)]
pub(super) struct Series {
    pub column: usize,
    pub minute: Option<u16>,
}

pub(super) struct Layout {
    pub series: Vec<Series>,
    place: Option<usize>,
    /// A column of directions or lanes, whose counts add up.
    pub part: Option<usize>,
    pub position: Option<Position>,
    pub kind: Kind,
    has_hour_columns: bool,
    /// Whether only their coordinates tell several places apart.
    is_named_by_position: bool,
}

impl Layout {
    pub fn of(table: &Table, moments: &Moments, chosen: &Columns) -> Result<Self, Fault> {
        let position = Position::find(table);
        let is_free = |column: &usize| {
            let is_hour = moments.hour_columns.iter().any(|(hour, _)| hour == column);
            !is_hour
                && !moments.columns.contains(column)
                && position.as_ref().is_none_or(|position| !position.uses(*column))
        };
        let mut free: Vec<usize> = table.columns().filter(is_free).collect();
        let counts: Vec<usize> =
            chosen.counts.iter().map(|name| find(table, name)).collect::<Result<_, _>>()?;
        free.retain(|column| !counts.contains(column));
        let part = free.iter().copied().find(|&column| is_part(table, column));
        free.retain(|&column| Some(column) != part);
        let place = match &chosen.place {
            Some(name) => Some(find(table, name)?),
            None => place(table, moments, &free, part),
        };
        free.retain(|&column| Some(column) != place);
        let mut series: Vec<Series> = moments
            .hour_columns
            .iter()
            .map(|&(column, minute)| Series { column, minute: Some(minute) })
            .collect();
        let has_hour_columns = !series.is_empty();
        if !has_hour_columns {
            let counts = if counts.is_empty() {
                count_columns(table, &free, place.is_some())?
            } else {
                counts
            };
            series = counts.into_iter().map(|column| Series { column, minute: None }).collect();
        }
        let all_say = |names| series.iter().all(|series| table.is_headed(series.column, names));
        let kind = if all_say(VEHICLE_WORDS) && !all_say(PEOPLE_WORDS) && !all_say("foot") {
            Kind::Vehicle
        } else {
            Kind::Person
        };
        let position =
            position.filter(|_| place.is_some() || has_hour_columns || series.len() == 1);
        let varies = |position: &Position| {
            (0..table.row_count()).any(|row| position.of(table, row) != position.of(table, 0))
        };
        let is_named_by_position = place.is_none() && position.as_ref().is_some_and(varies);
        Ok(Self { series, place, part, position, kind, has_hour_columns, is_named_by_position })
    }

    pub fn place_of<'a>(&self, table: &'a Table, row: usize, column: usize) -> Cow<'a, str> {
        let position = self.position.as_ref().filter(|_| self.is_named_by_position);
        match (self.place, position.and_then(|position| position.of(table, row))) {
            (Some(place), _) => table.cell(row, place).into(),
            (_, Some([x, y])) => format!("{x}, {y}").into(),
            _ if self.has_hour_columns => "counter".into(),
            _ => table.heading(column).into(),
        }
    }
}

fn listed(table: &Table, columns: impl Iterator<Item = usize>) -> String {
    let mut names: Vec<String> =
        columns.map(|column| format!("\"{}\"", quotable(table.heading(column)))).collect();
    if names.len() > 20 {
        let more = format!("{} more", names.len() - 20);
        names.splice(20.., [more]);
    }
    names.join(", ")
}

fn find(table: &Table, name: &str) -> Result<usize, Fault> {
    let exact = table.columns().find(|&column| table.heading(column) == name.trim());
    exact
        .or_else(|| table.columns().find(|&column| words(table.heading(column)) == words(name)))
        .ok_or_else(|| {
            Fault::Invalid(format!(
                "no column is headed \"{}\"; there are {}",
                quotable(name),
                listed(table, table.columns())
            ))
        })
}

/// Whether a column has numbers, and nothing else but a few marks for a missing one.
fn is_numeric(table: &Table, column: usize) -> bool {
    let (numbers, mut others, mut has_number) =
        (Numbers::of(table.column(column)), HashSet::new(), false);
    for cell in table.column(column).filter(|cell| !cell.is_empty()) {
        if numbers.read(cell).is_some() {
            has_number = true;
        } else if others.insert(cell) && others.len() > 3 {
            return table.is_mostly(column, |cell| numbers.read(cell).is_some());
        }
    }
    let is_gap = |cell: &&str| {
        has_word(cell, "na nan n null none undefined missing")
            || !cell.contains(char::is_alphanumeric)
    };
    has_number || others.iter().all(is_gap)
}

fn is_part(table: &Table, column: usize) -> bool {
    let is_plain = words(table.heading(column))
        .iter()
        .all(|word| PART_WORDS.split(' ').chain(["of", "travel", "id"]).any(|known| known == word));
    is_plain && table.is_headed(column, PART_WORDS)
}

/// The column that tells apart the rows which share a time.
fn place(table: &Table, moments: &Moments, free: &[usize], part: Option<usize>) -> Option<usize> {
    let rows = moments.rows.len();
    let key = |row: usize| (moments.rows[row], part.map(|part| table.cell(row, part)));
    let times = (0..rows).map(key).collect::<HashSet<_>>().len();
    let rank = |column: usize| {
        let is_text = !is_numeric(table, column);
        let named = PLACE_WORDS.iter().position(|names| table.is_headed(column, names));
        let is_label = words(table.heading(column)).iter().all(|word| {
            PLACE_WORDS.into_iter().chain([OTHER_ENDS, "number"]).any(|names| has_word(word, names))
        });
        let is_id = is_label && table.is_headed(column, &format!("{} id", PLACE_WORDS[0]));
        if !is_text && !is_id {
            return None;
        }
        let names = table.column(column).collect::<HashSet<_>>().len();
        let pairs =
            (0..rows).map(|row| (key(row), table.cell(row, column))).collect::<HashSet<_>>().len();
        // The weather tells rows apart too; but most places are there at most times.
        let is_grid = 2 * pairs >= 3 * times && 2 * pairs >= names * times;
        (is_grid || (named.is_some() && (is_text || names < rows))).then_some((
            pairs,
            is_text,
            named.map(std::cmp::Reverse),
        ))
    };
    let ranked = free.iter().rev().filter_map(|&column| Some((rank(column)?, column)));
    ranked.max_by_key(|&(rank, _)| rank).map(|(_, column)| column)
}

fn count_columns(table: &Table, free: &[usize], has_places: bool) -> Result<Vec<usize>, Fault> {
    let is_other = |&column: &usize| {
        let words = words(table.heading(column));
        let is_time = table.is_mostly(column, |cell| {
            cell.contains([':', '/', '-']) && (stamp(cell).is_some() || time_of_day(cell).is_some())
        });
        is_time
            || words.iter().all(|word| has_word(word, OTHER_WORDS))
            || words.last().is_some_and(|last| has_word(last, OTHER_ENDS))
    };
    let (numeric, texts): (Vec<usize>, Vec<usize>) = free
        .iter()
        .filter(|column| !is_other(column))
        .partition(|&&column| is_numeric(table, column));
    let is_whole = |&column: &usize| {
        let numbers = Numbers::of(table.column(column));
        table
            .column(column)
            .filter_map(|cell| numbers.read(cell))
            .all(|number| number.fract() == 0.0)
    };
    let says =
        |column: usize, lists: &[&str]| lists.iter().any(|names| table.is_headed(column, names));
    let named: Vec<usize> = numeric
        .iter()
        .copied()
        .filter(|&column| says(column, &[COUNT_WORDS, PEOPLE_WORDS, VEHICLE_WORDS, TOTAL_WORDS]))
        .collect();
    let is_wide = !has_places
        && texts.is_empty()
        && (numeric.iter().all(is_whole) || !numeric.iter().any(is_whole));
    let (totals, parts): (Vec<usize>, Vec<usize>) = numeric.iter().partition(|&&column| {
        words(table.heading(column)).iter().all(|word| has_word(word, TOTAL_WORDS))
    });
    // As "Visitors" is to "Visitors in" and "Visitors out".
    let heads = |&whole: &usize| {
        named.iter().all(|&column| {
            words(table.heading(whole)).iter().all(|word| table.is_headed(column, word))
        })
    };
    let is_plain = |&column: &usize| words(table.heading(column)).len() <= 3;
    match Vec::from_iter(named.iter().copied().filter(heads))[..] {
        _ if numeric.is_empty() => Err(Fault::Invalid(format!(
            "no column holds counts; there are {}",
            listed(table, table.columns())
        ))),
        _ if numeric.len() == 1 => Ok(numeric),
        _ if is_wide && !parts.is_empty() && named.iter().all(|column| totals.contains(column)) => {
            Ok(parts)
        }
        [whole] if !is_wide || (is_plain(&whole) && numeric.len() - named.len() <= 3) => {
            Ok(vec![whole])
        }
        _ if has_places && totals.len() == 1 => Ok(totals),
        _ if is_wide && parts.len() > 3 => Ok(parts),
        _ => {
            let candidates = if named.len() > 1 { named } else { numeric };
            Err(Fault::Invalid(format!(
                "the counts could be in {}; pick one with --count-column, or repeat that for each",
                listed(table, candidates.into_iter())
            )))
        }
    }
}
