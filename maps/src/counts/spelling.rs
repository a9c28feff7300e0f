//! Parses the many written forms of dates and times.

use jiff::civil::{Date, DateTime, date};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::numbers::decimal;

/// Month name prefixes in English, German, French, Spanish, Italian, Portuguese and Dutch.
const MONTHS: [&str; 12] = [
    "jan jän ene gen",
    "feb fév fev",
    "mar mär mrz mrt maa",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû aou ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
];
/// AM and PM in Chinese, Japanese, Korean, Arabic, Greek, Turkish, Spanish, German, Czech and Russian.
const HALVES: [(&str, &str); 2] = [
    ("am", "上午|凌晨|早上|午前|오전|ص|π.μ.|πμ|öö|a. m.|a.m.|vorm.|dop.|дп"),
    ("pm", "下午|晚上|午後|오후|م|μ.μ.|μμ|ös|p. m.|p.m.|nachm.|odp.|пп"),
];
/// The epoch of spreadsheet day numbers. The accepted ranges of day numbers and Unix times span 1982 to 2064.
const SERIAL_EPOCH: Date = date(1899, 12, 30);
const SERIAL_DAYS: std::ops::Range<f64> = 30_000.0..60_000.0;
const UNIX_SECONDS: std::ops::Range<f64> = 4.0e8..3.0e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Day {
    #[default]
    Unstated,
    Known(Date),
    /// A year, and the day and month in the order written.
    Either(i16, [i8; 2]),
}

impl Day {
    pub fn date(self, is_day_first: bool) -> Option<Date> {
        match self {
            Self::Unstated => None,
            Self::Known(date) => Some(date),
            Self::Either(year, parts) => {
                Date::new(year, parts[usize::from(is_day_first)], parts[usize::from(!is_day_first)])
                    .ok()
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    pub day: Day,
    pub minute: Option<u16>,
    pub offset_minutes: Option<i16>,
}

/// Parses a date, with an optional time and UTC offset.
pub(super) fn stamp(cell: &str) -> Option<Stamp> {
    if cell.len() > 80 {
        return None;
    }
    let text = half_of_day(&cell.to_lowercase());
    if let Some(stamp) = counted(&text).filter(|_| !text.contains(' ')) {
        return Some(stamp);
    }
    let (mut numbers, mut month, mut rest) = (Vec::new(), None, text.as_str());
    while numbers.len() + usize::from(month.is_some()) < 3 {
        rest = rest.trim_start_matches(|character: char| !character.is_alphanumeric());
        let is_number = rest.chars().next()?.is_ascii_digit();
        let length = rest.find(|character: char| {
            !character.is_alphanumeric() || character.is_ascii_digit() != is_number
        });
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        match token.len() {
            _ if !is_number => month = month_named(token).or(month),
            _ if rest.starts_with(':') && month.is_none() => return None,
            8 if numbers.is_empty() => numbers.extend([&token[..4], &token[4..6], &token[6..]]),
            _ => numbers.push(token),
        }
    }
    let day = day(&numbers, month, text.split(' ').next().is_some_and(|date| date.contains('.')))?;
    let rest = rest.trim_start_matches(|character: char| !character.is_ascii_digit());
    if rest.is_empty() {
        return Some(Stamp { day, ..Stamp::default() });
    }
    let (time, offset_minutes) = split_offset(rest);
    Some(Stamp { day, minute: Some(time_of_day(time)?), offset_minutes })
}

fn month_named(word: &str) -> Option<i8> {
    // The French and Spanish words for Tuesday start like March.
    let is_named = |starts: &&str| {
        starts.split(' ').any(|start| word.starts_with(start))
            && !matches!(word, "mardi" | "martes")
    };
    MONTHS.iter().position(is_named).map(|month| month as i8 + 1)
}

fn day(numbers: &[&str], month: Option<i8>, has_dots: bool) -> Option<Day> {
    let year = |text: &str| match (text.len(), text.parse::<i16>().ok()?) {
        (2, year) => Some(2000 + year - if year > 68 { 100 } else { 0 }),
        (_, year) => (1900..2200).contains(&year).then_some(year),
    };
    let known = |years, month: i8, day: &str| {
        Some(Day::Known(Date::new(year(years)?, month, day.parse().ok()?).ok()?))
    };
    match (numbers, month) {
        (&[first, second], Some(month)) if first.len() == 4 => known(first, month, second),
        (&[first, second], Some(month)) => known(second, month, first),
        (&[first, second, third], None) if first.len() == 4 => {
            known(first, second.parse().ok()?, third)
        }
        (&[first, second, third], None) if has_dots => known(third, second.parse().ok()?, first)
            .or_else(|| known(third, first.parse().ok()?, second)),
        (&[first, second, third], None) => {
            let day = Day::Either(year(third)?, [first.parse().ok()?, second.parse().ok()?]);
            day.date(true).or(day.date(false)).map(|_| day)
        }
        _ => None,
    }
}

/// Parses a spreadsheet day number, a Unix time in seconds or milliseconds, or `YYYYMMDDHH`.
fn counted(text: &str) -> Option<Stamp> {
    let is_whole = text.bytes().all(|byte| byte.is_ascii_digit());
    if is_whole && matches!(text.len(), 10 | 12 | 14) && text.starts_with("20") {
        return stamp(&format!("{}t{}", &text[..8], &text[8..]));
    }
    let number = if is_whole { text.parse().ok()? } else { decimal(text)? };
    let seconds =
        [number, number / 1000.0].into_iter().find(|seconds| UNIX_SECONDS.contains(seconds));
    let time: DateTime = match seconds {
        Some(seconds) => Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?),
        None if SERIAL_DAYS.contains(&number) => DateTime::from(SERIAL_EPOCH)
            .checked_add(SignedDuration::from_mins((number * 1440.0).round() as i64))
            .ok()?,
        None => return None,
    };
    let minute =
        (seconds.is_some() || !is_whole).then_some(time.hour() as u16 * 60 + time.minute() as u16);
    Some(Stamp { day: Day::Known(time.date()), minute, offset_minutes: seconds.map(|_| 0) })
}

fn split_offset(time: &str) -> (&str, Option<i16>) {
    if let Some(time) =
        time.strip_suffix('z').or(time.strip_suffix("utc")).or(time.strip_suffix("gmt"))
    {
        return (time, Some(0));
    }
    let offset = time.rfind(['+', '-']).and_then(|at| {
        let minutes = time_of_day(&time[at + 1..])? as i16;
        Some((&time[..at], Some(if time[at..].starts_with('-') { -minutes } else { minutes })))
    });
    offset.unwrap_or((time, None))
}

/// Replaces an AM or PM word anywhere in lower-case `text` with `am` or `pm` at the end.
pub(super) fn half_of_day(text: &str) -> String {
    if text.is_ascii() && !text.contains("m.") && !text.contains("p.") {
        return text.into();
    }
    let is_letter =
        |side: Option<char>| side.is_some_and(|it| it.is_alphabetic() && it != '日' && it != '일');
    for (half, words) in HALVES {
        for (before, after) in words.split('|').filter_map(|word| text.split_once(word)) {
            if !is_letter(before.chars().next_back()) && !is_letter(after.chars().next()) {
                return format!("{} {half}", format!("{} {}", before.trim(), after.trim()).trim());
            }
        }
    }
    text.into()
}

fn split_range(text: &str) -> Option<(&str, &str)> {
    text.split_once(['-', '–', '~']).or(text.split_once(" to "))
}

/// The end of a range such as `8:00-9:00 AM`, in minutes from midnight.
pub(super) fn period_end(cell: &str) -> Option<u16> {
    let text = cell.to_lowercase();
    let (start, end) = split_range(&text)?;
    let [start, end] = [start, end].map(half_of_day);
    // In `1 pm-2`, the `pm` applies to both ends.
    let is_afternoon = start.ends_with("pm") && !end.ends_with('m');
    time_of_day(&end).map(|end| if is_afternoon && end <= 12 * 60 { end + 12 * 60 } else { end })
}

/// Parses `8`, `08:00:00`, `0800`, `8.00`, `8h`, `8 am` or the start of `8:00-9:00 AM`, as minutes from midnight.
pub(super) fn time_of_day(cell: &str) -> Option<u16> {
    let text = cell.trim().to_lowercase();
    let (start, end) = split_range(&text).unwrap_or((&text, ""));
    let [start, end] = [start, end].map(half_of_day);
    let split = |text: &'_ str| {
        let text = text.trim();
        let (digits, unit) = text.split_at(
            text.find(|character: char| !"0123456789:.,h".contains(character))
                .unwrap_or(text.len()),
        );
        (digits.to_owned(), unit.trim().to_owned())
    };
    let ((digits, unit), (end_digits, end_unit)) = (split(&start), split(&end));
    let mut parts = digits.split([':', '.', ',', 'h']);
    let (hour, minute): (u16, u16) = match (parts.next()?, parts.next()) {
        (packed, None) if matches!(packed.len(), 3 | 4 | 6) => {
            let (hour, rest) = packed.split_at(if packed.len() == 3 { 1 } else { 2 });
            (hour.parse().ok()?, rest[..2].parse().ok()?)
        }
        (hour, None | Some("")) => (hour.parse().ok()?, 0),
        (hour, Some(minute)) => (hour.parse().ok()?, minute.parse().ok()?),
    };
    // An hour that ends at twelve starts in the other half of the day.
    let turns = unit.is_empty() && end_digits.starts_with("12") && hour != 12;
    let hour = match if unit.is_empty() { &end_unit } else { &unit }.split(' ').next()? {
        half @ ("am" | "pm") if hour <= 12 => {
            hour % 12 + if (half == "pm") != turns { 12 } else { 0 }
        }
        unit if unit.len() <= 4
            && unit.chars().all(char::is_alphabetic)
            && (digits.contains(':') || matches!(unit, "" | "uhr" | "h")) =>
        {
            hour
        }
        _ => return None,
    };
    (minute < 60 && hour <= 24).then(|| hour * 60 + minute).filter(|&minutes| minutes <= 24 * 60)
}
