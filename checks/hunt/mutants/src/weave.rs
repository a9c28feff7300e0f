//! Puts a mutated copy of a function's body before the body, for each of its mutants.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::Outcome;

/// Added to the crate's root. It notes which functions run, unless a mutant is on.
const SWITCH: &str = r#"
#[inline]
fn mutant(numbers: &'static [usize]) -> usize {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    static ON: std::sync::OnceLock<Option<usize>> = std::sync::OnceLock::new();
    static REACHED: [AtomicBool; 1 << 15] = [const { AtomicBool::new(false) }; _];
    let on = ON.get_or_init(|| std::env::var("MUTANT").ok()?.parse().ok());
    if on.is_none() && !REACHED[numbers[0]].load(Relaxed) {
        REACHED[numbers[0]].store(true, Relaxed);
        note_reached(numbers);
    }
    on.unwrap_or(usize::MAX)
}

#[cold]
fn note_reached(numbers: &[usize]) {
    if let Ok(path) = std::env::var("REACHED") {
        let mut file = std::fs::File::options().append(true).open(path).unwrap();
        let line: String = numbers.iter().map(|it| format!("{it} ")).collect();
        std::io::Write::write_all(&mut file, line.as_bytes()).unwrap();
    }
}
"#;

/// As `cargo mutants --list --json` gives it.
#[derive(Deserialize)]
pub struct Mutant {
    pub name: String,
    file: String,
    function: Option<Function>,
    span: Span,
    replacement: String,
}

#[derive(Deserialize)]
struct Function {
    span: Span,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    start: Position,
    end: Position,
}

/// Both count from one, and columns are of characters.
#[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    line: usize,
    column: usize,
}

impl Mutant {
    /// One in a constant has no function to be switched in.
    pub fn can_be_woven(&self) -> bool {
        self.function.is_some()
    }
}

impl Span {
    fn bytes(self, text: &str) -> Range<usize> {
        let [start, end] = [self.start, self.end].map(|Position { line, column }| {
            let before: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
            before + text[before..].chars().take(column - 1).map(char::len_utf8).sum::<usize>()
        });
        start..end
    }

    /// What is between the braces of the function that it spans.
    fn body(self, text: &str) -> Option<Range<usize>> {
        let whole = self.bytes(text);
        let mut start = whole.start;
        for line in text[whole.clone()].split_inclusive('\n') {
            match line.find('{').filter(|_| !line.trim_start().starts_with(['/', '#'])) {
                Some(brace) => return Some(start + brace + 1..whole.end - 1),
                None => start += line.len(),
            }
        }
        None
    }
}

/// The lines that each mutant was given, and those of its function's own body.
#[derive(Default)]
pub struct Places(Vec<Place>);

struct Place {
    number: usize,
    file: String,
    lines: Range<usize>,
    function_lines: Range<usize>,
}

impl Places {
    /// The mutants that a compiler's error lies in, or else all those of the function that it lies in.
    pub fn blamed_by(&self, error: &Value) -> Vec<usize> {
        let spans = error["spans"].as_array().map_or(&[][..], Vec::as_slice).iter();
        let expansions = spans.filter(|span| span["is_primary"] == true).flat_map(|span| {
            std::iter::successors(Some(span), |span| span["expansion"].get("span"))
        });
        let spots: Vec<_> = expansions
            .filter_map(|it| Some((it["file_name"].as_str()?, it["line_start"].as_u64()? as usize)))
            .collect();
        let within = |lines: fn(&Place) -> &Range<usize>| -> Vec<usize> {
            let holds = |place: &&Place| {
                spots.iter().any(|(file, line)| *file == place.file && lines(place).contains(line))
            };
            self.0.iter().filter(holds).map(|place| place.number).collect()
        };
        Some(within(|it| &it.lines))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| within(|it| &it.function_lines))
    }
}

fn weave_file(
    file: &str,
    mutants: &[Mutant],
    chosen: &BTreeSet<usize>,
    places: &mut Places,
) -> Outcome<String> {
    let mut functions: BTreeMap<Span, Vec<usize>> = BTreeMap::new();
    for &number in chosen.iter().filter(|&&it| mutants[it].file == file) {
        let function = mutants[number].function.as_ref().ok_or("a mutant has no function")?;
        functions.entry(function.span).or_default().push(number);
    }
    let (text, mut woven, mut copied) = (std::fs::read_to_string(file)?, String::new(), 0);
    let line = |woven: &str| woven.matches('\n').count() + 1;
    for (function, numbers) in functions {
        let body = function.body(&text).ok_or("a function has no body")?;
        woven += text.get(copied..body.start).ok_or("functions are nested")?;
        let (first_line, first_place) = (line(&woven), places.0.len());
        woven += &format!("\nmatch crate::mutant(&{numbers:?}) {{\n");
        for number in numbers {
            let Mutant { span, replacement, .. } = &mutants[number];
            let (changed, start) = (span.bytes(&text), line(&woven));
            let (before, after) = (&text[body.start..changed.start], &text[changed.end..body.end]);
            // A field that is dropped leaves its comma.
            let after = after.strip_prefix(',').filter(|_| replacement.is_empty()).unwrap_or(after);
            woven += &format!("{number} => return {{{before} {replacement} {after}}},\n");
            places.0.push(Place {
                number,
                file: file.into(),
                lines: start..line(&woven),
                function_lines: 0..0,
            });
        }
        woven += "_ => {}\n}";
        woven += &text[body.clone()];
        let function_lines = first_line..line(&woven) + 1;
        places.0[first_place..]
            .iter_mut()
            .for_each(|it| it.function_lines = function_lines.clone());
        copied = body.end;
    }
    Ok(woven + &text[copied..])
}

/// Weaves from the sources in the working folder into the copy.
pub fn write(copy: &Path, mutants: &[Mutant], chosen: &BTreeSet<usize>) -> Outcome<Places> {
    let (mut places, root) = (Places::default(), "kernel/src/lib.rs");
    let mut texts = vec![(root, std::fs::read_to_string(root)? + SWITCH)];
    for file in mutants.iter().map(|it| it.file.as_str()).collect::<BTreeSet<_>>() {
        texts.push((file, weave_file(file, mutants, chosen, &mut places)?));
    }
    for (file, text) in texts {
        std::fs::write(copy.join(file), text)?;
    }
    Ok(places)
}
