//! Decides which columns hold the counts and which hold the places. Ambiguous tables are rejected.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use throng::Kind;

use super::Columns;
use super::modes::{self, Mode};
use super::numbers::Numbers;
use super::places::Position;
use super::spelling::{stamp, time_of_day};
use super::sums::{self, TOTAL_WORDS};
use super::table::{Table, has_word, words};
use super::time::Moments;
use crate::error::quotable;
use crate::{Fault, Warnings};

const COUNT_WORDS: &str =
    "count counts volume vol flow anzahl comptage débit aantal conteo intensidad";
/// Heading words for a column of places, strongest evidence first.
const PLACE_WORDS: [&str; 2] = [
    "place location site station sensor counter detector standort zählstelle ort compteur lieu место пункт 地点 位置 場所",
    "name street road straße strasse segment link nom nombre",
];
const PART_WORDS: &str = "direction dir richtung sens lane spur";
/// Words that distinguish the directions of one counter in headings.
const DIRECTION_WORDS: &str = "in out up down north south east west northbound southbound eastbound westbound nb sb eb wb inbound outbound ltr rtl";
/// With at least this many numeric columns that name no mode, the columns are taken to be places.
const MIN_PLACE_COLUMNS: usize = 4;
/// A column holds no counts if its heading has only these words, or ends in one of `OTHER_ENDS`.
const OTHER_WORDS: &str = "year month day mdate week weekday of hour minute time date jahr monat tag woche wochentag stunde unnamed 0";
const OTHER_ENDS: &str =
    "id no nr index code temp temperature temperatur rain snow wind humidity speed";

/// A column of counts, and its time of day if the heading gives one.
#[derive(Clone, Copy)]
pub(super) struct Series {
    pub column: usize,
    pub minute: Option<u16>,
}

pub(super) struct Layout {
    pub series: Vec<Series>,
    /// The place name of each series, used unless the rows name their places.
    names: Vec<String>,
    place: Option<usize>,
    /// A column of directions or lanes, whose counts add up.
    pub part: Option<usize>,
    /// A column of travel modes. Modes of the same kind, such as cars and buses, are summed.
    pub mode: Option<usize>,
    /// Which rows are read.
    pub is_read: Vec<bool>,
    pub position: Option<Position>,
    /// The kind that was counted, if known.
    pub kind: Option<Kind>,
    has_hour_columns: bool,
    /// Whether places are distinguished only by their coordinates.
    is_named_by_position: bool,
}

impl Layout {
    pub fn of(
        table: &Table,
        moments: &Moments,
        chosen: &Columns,
        warnings: &mut Warnings,
    ) -> Result<Self, Fault> {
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
        let named_place = chosen.place.as_ref().map(|name| find(table, name)).transpose()?;
        free.retain(|&column| Some(column) != named_place);
        let mode = modes::find_column(table, &free);
        free.retain(|&column| Some(column) != mode);
        let place = named_place.or_else(|| place(table, moments, &free, [part, mode]));
        let (mut kind, mut is_read) = (chosen.kind, vec![true; table.row_count()]);
        if let Some(column) = mode {
            let (mode, rows) = modes::choose_rows(table, column, chosen.kind, warnings)?;
            (kind, is_read) = (kind.or(mode.kind()), rows);
        }
        for rows in [place, part].into_iter().flatten().map(|it| sums::rows_of_parts(table, it)) {
            warnings.count(
                "rows that are sums of others, left out",
                rows.iter().filter(|it| !**it).count(),
            );
            is_read.iter_mut().zip(rows).for_each(|(is_read, is_part)| *is_read &= is_part);
        }
        free.retain(|&column| Some(column) != place);
        let mut series: Vec<Series> = moments
            .hour_columns
            .iter()
            .map(|&(column, minute)| Series { column, minute: Some(minute) })
            .collect();
        let has_hour_columns = !series.is_empty();
        if !has_hour_columns {
            let counts = if counts.is_empty() {
                count_columns(table, &free, place.is_some(), chosen.kind, warnings)?
            } else {
                counts
            };
            series = counts.into_iter().map(|column| Series { column, minute: None }).collect();
        }
        let said: BTreeSet<_> =
            series.iter().map(|it| Mode::of_counts(table.heading(it.column))).collect();
        if kind.is_none() && !said.contains(&None) {
            kind = modes::choose(&said.iter().flatten().copied().collect(), None)?.kind();
        }
        let position =
            position.filter(|_| place.is_some() || has_hour_columns || series.len() == 1);
        let varies = |position: &Position| {
            (0..table.row_count()).any(|row| position.of(table, row) != position.of(table, 0))
        };
        let is_named_by_position = place.is_none() && position.as_ref().is_some_and(varies);
        let mut names: Vec<String> =
            series.iter().map(|it| table.heading(it.column).into()).collect();
        if series.len() > 1 && !said.contains(&None) {
            names.iter_mut().for_each(|name| *name = without_mode_and_direction(name));
        }
        Ok(Self {
            series,
            names,
            place,
            part,
            mode,
            is_read,
            position,
            kind,
            has_hour_columns,
            is_named_by_position,
        })
    }

    /// The place name for a row of a series.
    pub fn place_of<'a>(&'a self, table: &'a Table, row: usize, series: usize) -> Cow<'a, str> {
        let name = self.place.map(|place| table.cell(row, place));
        let position =
            self.position.as_ref().filter(|_| self.is_named_by_position || name == Some(""));
        match (name, position.and_then(|position| position.of(table, row))) {
            (_, Some([x, y])) => format!("{x}, {y}").into(),
            (Some(name), _) if !name.is_empty() => name.into(),
            _ if self.has_hour_columns => "counter".into(),
            _ => self.names[series].as_str().into(),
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

/// Whether a column holds only numbers, apart from a few markers for missing values.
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

/// The column that distinguishes rows with the same time.
fn place(
    table: &Table,
    moments: &Moments,
    free: &[usize],
    parts: [Option<usize>; 2],
) -> Option<usize> {
    let rows = moments.rows.len();
    let key =
        |row: usize| (moments.rows[row], parts.map(|part| part.map(|part| table.cell(row, part))));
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
        // A weather column also distinguishes rows, but only a place column has most values at most times.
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

/// A heading without its mode and direction words, which leaves the counter's name.
fn without_mode_and_direction(heading: &str) -> String {
    let is_kept = |word: &&str| {
        !words(word).iter().all(|it| {
            Mode::is_named_by(it) || has_word(it, DIRECTION_WORDS) || has_word(it, COUNT_WORDS)
        })
    };
    let name = Vec::from_iter(heading.split([' ', '_']).filter(is_kept)).join(" ");
    if name.is_empty() { "counter".into() } else { name }
}

/// The columns of counts, excluding other modes and columns that duplicate others.
fn count_columns(
    table: &Table,
    free: &[usize],
    has_places: bool,
    wanted: Option<Kind>,
    warnings: &mut Warnings,
) -> Result<Vec<usize>, Fault> {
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
    let mut leave_out = |cause: &str, all: &[usize], kept: &[usize]| {
        if kept.len() < all.len() {
            let others = listed(table, all.iter().copied().filter(|it| !kept.contains(it)));
            warnings.push(format!("{cause} are left out: {others}"));
        }
    };
    let mode_of = |&column: &usize| Mode::of_counts(table.heading(column));
    let present: BTreeSet<Mode> = numeric.iter().filter_map(mode_of).collect();
    let has_named_places =
        numeric.iter().filter(|it| mode_of(it).is_none()).count() >= MIN_PLACE_COLUMNS;
    let (mut columns, mut is_one_mode) = (numeric.clone(), false);
    if has_named_places && !has_places {
        columns.retain(|column| mode_of(column) != Some(Mode::Riders));
    } else if present.len() > 1 || present.contains(&Mode::Riders) {
        let mode = modes::choose(&present, wanted)?;
        columns.retain(|column| mode_of(column) == Some(mode));
        is_one_mode = true;
    }
    leave_out("the columns of other modes, or of none,", &numeric, &columns);
    let columns = match likeliest(table, columns.clone(), has_places, texts.is_empty()) {
        Err(_) if is_one_mode => columns,
        likeliest => likeliest?,
    };
    let kept = sums::without_repeats(table, &columns);
    leave_out("the columns that repeat others as sums or parts", &columns, &kept);
    Ok(kept)
}

/// Picks the numeric columns that certainly hold counts.
fn likeliest(
    table: &Table,
    numeric: Vec<usize>,
    has_places: bool,
    is_all_numbers: bool,
) -> Result<Vec<usize>, Fault> {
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
        .filter(|&column| {
            says(column, &[COUNT_WORDS, TOTAL_WORDS])
                || Mode::of_counts(table.heading(column)).is_some()
        })
        .collect();
    let is_wide = !has_places
        && is_all_numbers
        && (numeric.iter().all(is_whole) || !numeric.iter().any(is_whole));
    let (totals, parts): (Vec<usize>, Vec<usize>) = numeric.iter().partition(|&&column| {
        words(table.heading(column)).iter().all(|word| has_word(word, TOTAL_WORDS))
    });
    // Finds a heading for the whole, such as "Visitors" beside "Visitors in" and "Visitors out".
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
