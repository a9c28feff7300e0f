//! Finds the counters' positions, in the file of counts or in a separate file of places.

use std::collections::HashMap;

use super::Counter;
use super::numbers::decimal;
use super::table::{TOP_ROWS, Table, has_word, words};
use crate::{Fault, printable};

const AXIS_WORDS: [[&str; 2]; 2] = [
    ["longitude lon lng long längengrad longitud", "latitude lat breitengrad latitud"],
    ["x easting", "y northing"],
];
const POINT_WORDS: &str = "geo geopunkt geopoint point coordinates koordinaten coordonnées position location geometry wkt latlon";

pub(super) enum Position {
    /// Longitude and latitude, or x and y.
    Columns([usize; 2]),
    /// `latitude, longitude`, or `POINT (x y)`.
    Cell(usize),
}

fn axes<'a>(headings: impl Iterator<Item = &'a str> + Clone) -> Option<[usize; 2]> {
    let find = |names| {
        headings.clone().position(|heading| words(heading).len() <= 2 && has_word(heading, names))
    };
    AXIS_WORDS
        .iter()
        .find_map(|&[x, y]| find(x).zip(find(y)).filter(|(x, y)| x != y))
        .map(Into::into)
}

fn pair(cell: &str) -> Option<[f64; 2]> {
    let is_wkt = cell.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("point"));
    let inner = cell[if is_wkt { 5 } else { 0 }..].trim_matches(['(', ')', '[', ']', ' ']);
    let (first, second) =
        [", ", ";", " ", ","].into_iter().find_map(|mark| inner.split_once(mark))?;
    let [first, second] = [first, second]
        .map(|number| decimal(number.trim()).filter(|_| is_wkt || number.contains(['.', ','])));
    if is_wkt { Some([first?, second?]) } else { Some([second?, first?]) }
}

impl Position {
    pub fn find(table: &Table) -> Option<Self> {
        let columns = axes(table.columns().map(|column| table.heading(column))).map(Self::Columns);
        let is_point = |&column: &usize| {
            table.is_headed(column, POINT_WORDS)
                && table.is_mostly(column, |cell| pair(cell).is_some())
        };
        columns.or_else(|| table.columns().find(is_point).map(Self::Cell))
    }

    pub fn uses(&self, column: usize) -> bool {
        match self {
            Self::Columns(columns) => columns.contains(&column),
            Self::Cell(own) => *own == column,
        }
    }

    pub fn of(&self, table: &Table, row: usize) -> Option<[f64; 2]> {
        match *self {
            Self::Columns([x, y]) => {
                Some([decimal(table.cell(row, x))?, decimal(table.cell(row, y))?])
            }
            Self::Cell(column) => pair(table.cell(row, column)),
        }
    }
}

/// Uses the column that matches the most counter names, ignoring case and punctuation.
pub(super) fn locate(mut table: Table, counters: &mut [Counter]) -> Result<(), Fault> {
    let no_columns = || {
        Fault::Invalid("no columns say where the counters are; name two columns \"longitude\" and \"latitude\", or \"x\" and \"y\"".into())
    };
    let top = || 0..table.row_count().min(TOP_ROWS);
    let headings = top().find(|&row| axes(table.row(row)).is_some());
    let headings = headings.or_else(|| {
        top().find(|&row| {
            table.row(row).count() > 1 && table.row(row).any(|cell| has_word(cell, POINT_WORDS))
        })
    });
    table.take_headings(headings.ok_or_else(no_columns)?)?;
    let position = Position::find(&table).ok_or_else(no_columns)?;
    let wanted: HashMap<Vec<String>, usize> =
        counters.iter().enumerate().map(|(place, counter)| (words(&counter.name), place)).collect();
    let matches = |column: usize| -> Vec<(usize, [f64; 2])> {
        let of_row = |row| {
            Some((
                *wanted.get(&words(&printable(table.cell(row, column))))?,
                position.of(&table, row)?,
            ))
        };
        (0..table.row_count()).filter_map(of_row).collect()
    };
    let mut found = table.columns().map(matches).max_by_key(Vec::len).unwrap_or_default();
    if found.is_empty() && counters.len() == 1 && table.row_count() == 1 {
        found.extend(position.of(&table, 0).map(|coordinates| (0, coordinates)));
    }
    if found.is_empty() {
        let example =
            counters.first().map_or(String::new(), |counter| crate::error::quotable(&counter.name));
        return Err(Fault::Invalid(format!(
            "no row names a counter of the counts, such as \"{example}\""
        )));
    }
    found.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]).then(b.1[1].total_cmp(&a.1[1])));
    found
        .into_iter()
        .for_each(|(place, coordinates)| counters[place].coordinates = Some(coordinates));
    Ok(())
}
