//! Finds columns and rows that are sums of others, so that nothing is counted twice.

use super::numbers::Numbers;
use super::table::{Table, has_word, words};

pub(super) const TOTAL_WORDS: &str =
    "total totals sum summe gesamt totale totaal всего итого 合计 总计 合計";
/// Columns are compared over up to `MAX_ROWS` rows, of which at least `MIN_ROWS` must have counts.
const MAX_ROWS: usize = 200;
const MIN_ROWS: usize = 3;
/// The maximum number of directions or classes that are tried for one counter.
const MAX_PARTS: usize = 4;

/// Drops a column that is the sum of all the others. If a sum is next to its parts and shares a word with them,
/// as with the directions of one counter, drops the parts instead.
pub(super) fn without_repeats(table: &Table, columns: &[usize]) -> Vec<usize> {
    let read = |&column: &usize| {
        let numbers = Numbers::of(table.column(column));
        let cells = table.column(column).take(MAX_ROWS);
        cells.map(|cell| numbers.read(cell).unwrap_or(0.0).max(0.0)).collect()
    };
    let counts: Vec<Vec<f64>> = columns.iter().map(read).collect();
    let is_sum = |whole: usize, of_parts: &dyn Fn(usize) -> f64| {
        let rows = || counts[whole].iter().enumerate();
        rows().all(|(row, count)| (count - of_parts(row)).abs() < 0.01)
            && rows().filter(|(_, count)| **count > 0.0).count() >= MIN_ROWS
    };
    let mut is_kept = vec![true; columns.len()];
    for whole in 0..columns.len() {
        let name = words(table.heading(columns[whole]));
        let is_akin = |part: usize| name.iter().any(|word| table.is_headed(columns[part], word));
        let sides = (2..=MAX_PARTS)
            .flat_map(|count| [whole + 1..whole + 1 + count, whole.wrapping_sub(count)..whole]);
        let mut sides = sides.filter(|parts| !parts.is_empty() && parts.end <= columns.len());
        let parts = sides.find(|parts| {
            parts.clone().all(|part| is_kept[part] && is_akin(part))
                && is_sum(whole, &|row| parts.clone().map(|part| counts[part][row]).sum())
        });
        if let Some(parts) = parts.filter(|_| is_kept[whole]) {
            is_kept[parts].fill(false);
        }
    }
    let kept: Vec<usize> = (0..columns.len()).filter(|&place| is_kept[place]).collect();
    let rows = 0..table.row_count().min(MAX_ROWS);
    let totals: Vec<f64> = rows.map(|row| kept.iter().map(|&it| counts[it][row]).sum()).collect();
    let is_total =
        |&&whole: &&usize| kept.len() > 2 && is_sum(whole, &|row| totals[row] - counts[whole][row]);
    let total = kept.iter().find(is_total);
    kept.iter().filter(|&place| Some(place) != total).map(|&place| columns[place]).collect()
}

/// Marks the rows to keep: those that do not say "all" or "both" in a column of places or directions. If every
/// row says so, all are kept.
pub(super) fn rows_of_parts(table: &Table, column: usize) -> Vec<bool> {
    let is_total = |cell: &str| {
        let words = words(cell);
        let is_whole =
            |word: &String| has_word(word, TOTAL_WORDS) || has_word(word, "all both alle beide");
        words.iter().any(is_whole)
            && words.iter().all(|word| {
                is_whole(word) || has_word(word, "directions lanes sites places richtungen")
            })
    };
    let is_kept: Vec<bool> = table.column(column).map(|cell| !is_total(cell)).collect();
    if is_kept.contains(&true) { is_kept } else { vec![true; is_kept.len()] }
}
