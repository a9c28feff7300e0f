//! Parses numbers with a decimal point or comma, and any common thousands separator.

/// How one column writes its numbers.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    decimal_mark: Option<char>,
}

fn plain(cell: &str) -> Option<String> {
    let is_spacing = |character: char| character.is_whitespace() || matches!(character, '\'' | '’');
    let is_numeric = |character: char| {
        character.is_ascii_digit() || ".,+-−eE".contains(character) || is_spacing(character)
    };
    cell.chars().all(is_numeric).then(|| cell.replace(is_spacing, "").replace('−', "-"))
}

/// Whether `mark` must be a decimal separator in this number, and cannot be a thousands separator.
fn shows_decimals(number: &str, mark: char) -> bool {
    let Some((whole, fraction)) = number.trim_start_matches(['+', '-']).split_once(mark) else {
        return false;
    };
    let is_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    !fraction.contains(['.', ',']) && !is_group
}

impl Numbers {
    /// Counts are whole numbers, so `1,234` means 1234 unless the column shows that its comma is decimal: by a
    /// cell such as `12,5`, or by `,000` in every cell.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Self {
        let numbers = || {
            cells.clone().filter(|cell| cell.contains(|character: char| character.is_ascii_digit()))
        };
        let is_decimal = |&mark: &char| {
            let mut marked = numbers().filter(|cell| cell.contains(mark)).filter_map(plain);
            marked.any(|number| shows_decimals(&number, mark))
                || numbers()
                    .all(|cell| cell.strip_suffix("000").is_some_and(|rest| rest.ends_with(mark)))
        };
        Self { decimal_mark: ['.', ','].into_iter().find(is_decimal) }
    }

    pub fn read(self, cell: &str) -> Option<f64> {
        if let Ok(whole) = cell.parse::<i32>() {
            return Some(whole.into());
        }
        let number = plain(cell)?;
        let own = ['.', ','].into_iter().find(|&mark| shows_decimals(&number, mark));
        let decimal_mark = own.or(self.decimal_mark);
        let (whole, fraction) =
            decimal_mark.and_then(|mark| number.split_once(mark)).unwrap_or((&number, ""));
        if whole.split(['.', ',']).skip(1).any(|group| group.len() != 3) {
            return None;
        }
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{}{point}{fraction}", whole.replace(['.', ','], ""))
            .parse()
            .ok()
            .filter(|number: &f64| number.abs() < 1.0e12)
    }
}

/// Parses a number that has no thousands separator, such as a coordinate.
pub(super) fn decimal(cell: &str) -> Option<f64> {
    let number = plain(cell.trim_end_matches('°'))?;
    Numbers { decimal_mark: number.chars().rfind(|character| ".,".contains(*character)) }
        .read(&number)
}
