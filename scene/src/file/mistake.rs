//! Scene errors, reported with the file, line and field, and a suggestion for a misspelt name.

use std::ops::Range;
use std::path::PathBuf;

use super::spanned::Spanned;
use crate::SceneError;

/// Looks like a space, and often appears in text pasted from a web page.
const NO_BREAK_SPACE: char = '\u{a0}';
const TABLE_FOR_LIST: &str = "invalid type: map, expected a sequence";
/// A message may quote the file, so it is truncated to this length.
const MAX_MESSAGE_CHARS: usize = 240;
/// A longer word is unlikely to be a typo, so it is not compared.
const MAX_NAME_BYTES: usize = 200;

/// An error message, and the byte range of the text that it refers to.
pub struct Mistake(Range<usize>, String);

pub type Checked<T> = Result<T, Mistake>;

/// A scene's text, and where it came from.
#[derive(Default)]
pub struct Source {
    pub text: String,
    pub path: PathBuf,
}

/// Suggests the known word closest to `wrong`, or lists the known words if none is close.
pub fn advice<'a>(wrong: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let (wrong, names) = (wrong.to_lowercase(), known.clone());
    let names = names.filter(|name| name.len().max(wrong.len()) <= MAX_NAME_BYTES);
    let distances = names.map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
    match distances.min_by_key(|&(distance, _)| distance) {
        Some((distance, name)) if distance <= name.len().max(wrong.len()).div_ceil(2) => {
            format!("did you mean {name:?}?")
        }
        Some(_) => {
            format!("use one of {}", known.take(MAX_MESSAGE_CHARS).collect::<Vec<_>>().join(", "))
        }
        None => "there are none".to_owned(),
    }
}

/// The index of a name in a list.
pub fn find<'a>(
    what: &str,
    name: &Spanned<String>,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Checked<usize> {
    let wrong = name.get_ref();
    known.clone().position(|known| known == wrong).ok_or_else(|| {
        Mistake::at(name, format!("unknown {what} {wrong:?}; {}", advice(wrong, known)))
    })
}

/// Reads a range written as a two-element list.
pub fn min_and_max<T>(list: &Spanned<Vec<T>>, value: impl Fn(&T) -> f32) -> Checked<[f32; 2]> {
    match &list.get_ref()[..] {
        [min, max] if value(min) <= value(max) => Ok([value(min), value(max)]),
        _ => Err(Mistake::at(list, "must be [min, max]")),
    }
}

impl Mistake {
    pub fn at<T>(value: &Spanned<T>, what: impl Into<String>) -> Self {
        Self(value.span(), what.into())
    }

    pub fn over(span: Range<usize>, what: impl Into<String>) -> Self {
        Self(span, what.into())
    }

    pub fn in_file(self, Source { text, path }: &Source) -> SceneError {
        let Self(span, what) = self;
        let before = text.get(..span.start).unwrap_or(text);
        let line = 1 + before.matches('\n').count();
        let header = text.get(span).filter(|header| header.starts_with('['));
        // A number in a list belongs to the last key before it.
        let listed =
            || key_ending(&before[..=before.rfind('=')?]).filter(|_| what.starts_with("must be"));
        let what = match key_ending(before).or_else(listed) {
            _ if what == TABLE_FOR_LIST && header.is_some() => {
                let header = header.and_then(|header| header.lines().next()).unwrap_or_default();
                format!("write [{}], with double brackets", header.trim_end())
            }
            _ if text[before.len()..].starts_with(NO_BREAK_SPACE) => {
                "a no-break space; type an ordinary one".to_owned()
            }
            Some(key) => {
                format!("{key}: {}", what.strip_prefix(&format!("{key} ")).unwrap_or(&what))
            }
            None => what,
        };
        let what: String = what.chars().take(MAX_MESSAGE_CHARS).collect();
        SceneError(format!("{}:{line}: {}", path.display(), what.replace(char::is_control, " ")))
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        let message = error.message();
        let what =
            match message.split_once("`, expected ").filter(|_| message.starts_with("unknown ")) {
                Some((start, known)) => {
                    let wrong = start.split_once('`').map_or("", |(_, wrong)| wrong);
                    format!("{start}`; {}", advice(wrong, known.split('`').skip(1).step_by(2)))
                }
                None => message.to_owned(),
            };
        Self(error.span().unwrap_or_default(), what)
    }
}

/// The key, if the text ends just before that key's value.
fn key_ending(text: &str) -> Option<&str> {
    let text = text.trim_end_matches([' ', '\t']).strip_suffix('=')?.trim_end();
    text.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .next()
        .filter(|key| !key.is_empty())
}
