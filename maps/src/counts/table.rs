//! The cells of a CSV file, whatever its encoding and separator.

use std::collections::BTreeMap;
use std::path::Path;

use crate::open::unpack;
use crate::{Fault, text};

const MAX_BYTES: u64 = 1 << 30;
const SIZE_LIMIT: Fault = Fault::PastLimit("a CSV file is at most 1 GiB");
const NOT_CSV: Fault = Fault::WrongKind("a CSV file; a spreadsheet can save one");
const MAX_CELLS: usize = 200_000_000;
const MAX_COLUMNS: usize = 16_384;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// The number of rows that are searched for the separator and the headings.
pub(super) const TOP_ROWS: usize = 200;
const TOP_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
struct Row {
    first_cell: u32,
    cells: u32,
    line: u32,
}

/// A table with no empty rows, and with trimmed cells.
pub(super) struct Table {
    text: String,
    /// Where each cell starts in `text`, and where the last ends.
    starts: Vec<u32>,
    rows: Vec<Row>,
    headings: Vec<String>,
    /// A warning if the encoding was guessed.
    pub warning: Option<String>,
}

fn reader(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text)
}

/// Picks the separator that splits the most rows into the same number of cells. A comma loses a tie, as it may
/// be a decimal comma, which splits no heading.
fn separator(text: &[u8]) -> u8 {
    let score = |&separator: &u8| {
        let mut rows_of_width = BTreeMap::new();
        for record in reader(&text[..text.len().min(TOP_BYTES)], separator)
            .byte_records()
            .take(TOP_ROWS)
            .flatten()
        {
            *rows_of_width.entry(record.len()).or_insert(0) += 1;
        }
        let best = rows_of_width
            .into_iter()
            .filter(|&(width, _)| width > 1)
            .map(|(width, rows)| (rows, width))
            .max();
        best.map(|(rows, width)| (rows, separator != b',', width))
    };
    SEPARATORS.into_iter().max_by_key(score).unwrap_or(b',')
}

impl Table {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let bytes = unpack(path, |source| source.whole(MAX_BYTES, SIZE_LIMIT))?;
        // A workbook is a ZIP archive, or an older compound file.
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(NOT_CSV);
        }
        let text::Decoded { text, warning } = text::decode(&bytes)?;
        if text.lines().next().is_some_and(|line| line.contains('\0')) {
            return Err(NOT_CSV);
        }
        drop(bytes);
        // Old Macs end lines with a carriage return, which the parser does not count.
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        let stated = text
            .trim_start_matches('"')
            .strip_prefix("sep=")
            .and_then(|rest| rest.bytes().next())
            .filter(u8::is_ascii);
        let table = Self::parse(&text, stated.unwrap_or_else(|| separator(text.as_bytes())))?;
        Ok(Self { warning, ..table })
    }

    fn parse(text: &str, separator: u8) -> Result<Self, Fault> {
        let mut table = Self {
            text: String::new(),
            starts: vec![0],
            rows: Vec::new(),
            headings: Vec::new(),
            warning: None,
        };
        let (mut reader, mut record) =
            (reader(text.as_bytes(), separator), csv::StringRecord::new());
        let (mut line, mut counted) = (1, 0);
        while reader.read_record(&mut record).map_err(Fault::damaged)? {
            let from = record.position().map_or(counted, |position| position.byte() as usize);
            let start = from
                + text.as_bytes()[from..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            line += text.as_bytes()[counted..start].iter().filter(|&&byte| byte == b'\n').count()
                as u32;
            counted = start;
            if record.len() > MAX_COLUMNS {
                return Err(Fault::PastLimit("a CSV file has at most 16,384 columns"));
            }
            let cells = || record.iter().map(bare);
            let Some(last) = cells().enumerate().filter(|(_, cell)| !cell.is_empty()).last() else {
                continue;
            };
            table.rows.push(Row {
                first_cell: table.starts.len() as u32 - 1,
                cells: last.0 as u32 + 1,
                line,
            });
            for cell in cells().take(last.0 + 1) {
                table.text.extend(
                    cell.chars()
                        .map(|character| if character.is_whitespace() { ' ' } else { character }),
                );
                table.starts.push(table.text.len() as u32);
            }
            if table.starts.len() > MAX_CELLS {
                return Err(CELL_LIMIT);
            }
        }
        if table.rows.is_empty() { Err(Fault::Empty) } else { Ok(table) }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn line(&self, row: usize) -> u32 {
        self.rows[row].line
    }

    pub fn cell(&self, row: usize, column: usize) -> &str {
        let Row { first_cell, cells, .. } = self.rows[row];
        let at = first_cell as usize + column;
        if column < cells as usize {
            &self.text[self.starts[at] as usize..self.starts[at + 1] as usize]
        } else {
            ""
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = &str> + Clone {
        (0..self.rows[row].cells as usize).map(move |column| self.cell(row, column))
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        (0..self.rows.len()).map(move |row| self.cell(row, column))
    }

    /// Uses `row` as the headings. Removes that row, the rows above it, and any repeats of it.
    pub fn take_headings(&mut self, row: usize) -> Result<(), Fault> {
        self.headings = self
            .row(row)
            .map(|heading| heading.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect();
        let is_kept: Vec<bool> = (0..self.rows.len())
            .map(|other| other > row && !self.row(other).eq(self.row(row)))
            .collect();
        self.retain(&is_kept);
        if self.rows.is_empty() {
            return Err(Fault::Invalid("it has headings, and no rows below them".into()));
        }
        if self.headings.len().saturating_mul(self.rows.len()) > MAX_CELLS {
            Err(CELL_LIMIT)
        } else {
            Ok(())
        }
    }

    pub fn retain(&mut self, is_kept: &[bool]) {
        let mut is_kept = is_kept.iter();
        self.rows.retain(|_| is_kept.next() == Some(&true));
    }

    pub fn columns(&self) -> std::ops::Range<usize> {
        0..self.headings.len()
    }

    pub fn heading(&self, column: usize) -> &str {
        &self.headings[column]
    }

    /// Whether a heading has one of the `words`.
    pub fn is_headed(&self, column: usize, words: &str) -> bool {
        has_word(self.heading(column), words)
    }

    /// Whether `fit` accepts at least half of the column's first `TOP_ROWS` non-empty cells.
    pub fn is_mostly(&self, column: usize, fit: impl Fn(&str) -> bool) -> bool {
        let filled = self.column(column).filter(|cell| !cell.is_empty()).take(TOP_ROWS);
        let (count, fitting) = filled
            .fold((0, 0), |(count, fitting), cell| (count + 1, fitting + usize::from(fit(cell))));
        count > 0 && 2 * fitting >= count
    }
}

const CELL_LIMIT: Fault = Fault::PastLimit("a CSV file has at most 200 million cells");

/// Strips whitespace, quotes that follow a space, and a spreadsheet's `="..."`.
fn bare(cell: &str) -> &str {
    let cell = cell.trim_matches(|character: char| {
        character.is_whitespace() || matches!(character, '\0' | '\u{feff}' | '\u{200b}' | '\u{1a}')
    });
    let quoted =
        cell.trim_start_matches('=').strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.map_or(cell, str::trim)
}

/// Splits a heading into lower-case words, including at camel-case boundaries.
pub(super) fn words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, character) in " ".chars().chain(heading.chars()).zip(heading.chars()) {
        spaced.extend((before.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.extend(character.to_lowercase());
    }
    spaced
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

/// `wanted` is a space-separated list of words.
pub(super) fn has_word(heading: &str, wanted: &str) -> bool {
    words(heading).iter().any(|word| wanted.split(' ').any(|wanted| wanted == word))
}
