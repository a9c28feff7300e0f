//! Formats the kernel's explanations as text. The page displays the text without interpreting it.

mod lane;
mod member;
mod picking;

use std::collections::HashMap;
use std::fmt::{Debug, Display};
use std::sync::Arc;

pub use picking::{aim, pick};
use serde::Serialize;
use throng::city::LaneId;

use throng::{EventKind, Kind, Stub, StubId, World};

use crate::Outcome;

const DEPARTURES_LISTED: usize = 12;
/// The maximum number of rows in a section, and of characters in a row.
const MAX_ROWS: usize = 48;
const MAX_CHARACTERS: usize = 300;

pub type StreetNames = HashMap<u64, Arc<str>>;

#[derive(Clone, Copy)]
pub enum Selection {
    Stub(StubId),
    Dot(Kind),
    Lane(LaneId),
}

impl Selection {
    pub fn stub(self, world: &World) -> Option<Stub> {
        let Self::Stub(id) = self else { return None };
        world.stub_by_id(id)
    }
}

#[derive(Serialize)]
pub struct Answer {
    title: String,
    /// The answer in a sentence.
    summary: String,
    /// Where on the map it is.
    at: Option<[f64; 3]>,
    sections: Vec<Section>,
}

#[derive(Serialize)]
struct Section {
    title: &'static str,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    label: String,
    value: String,
    /// The id of the stub that a click on this row selects.
    id: Option<String>,
}

fn short(text: impl Display) -> String {
    text.to_string().chars().take(MAX_CHARACTERS).collect()
}

fn row(label: impl Display, value: impl Display) -> Row {
    Row { label: short(label), value: short(value), id: None }
}

impl Row {
    fn finding(self, id: StubId) -> Self {
        Self { id: Some(id.0.to_string()), ..self }
    }
}

impl Answer {
    fn new(title: impl Display, summary: impl Display, at: Option<[f64; 3]>) -> Self {
        Self { title: short(title), summary: short(summary), at, sections: Vec::new() }
    }

    fn with(mut self, title: &'static str, rows: impl IntoIterator<Item = Row>) -> Self {
        let rows: Vec<Row> = rows.into_iter().take(MAX_ROWS).collect();
        self.sections.extend((!rows.is_empty()).then_some(Section { title, rows }));
        self
    }
}

/// The name of a variant, in lower case: `OutOfRange` is "out of range".
pub fn words(variant: impl Debug) -> String {
    let mut text = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        text.extend((letter.is_ascii_uppercase() && !text.is_empty()).then_some(' '));
        text.push(letter.to_ascii_lowercase());
    }
    text
}

pub fn flag_words<T>(flags: impl Iterator<Item = (&'static str, T)>) -> Vec<String> {
    flags.map(|(name, _)| name.to_ascii_lowercase().replace('_', " ")).collect()
}

pub fn find(text: &str) -> Outcome<Selection> {
    // Also accept the form in a title: "Person 1042".
    let digits =
        text.trim().trim_start_matches(char::is_alphabetic).trim_start().trim_start_matches('#');
    let id = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    Ok(Selection::Stub(StubId(id.map_err(|_| "an id is a whole number, such as 1042")?)))
}

pub fn about(selection: Option<Selection>, world: &World, names: &StreetNames) -> Answer {
    match selection {
        Some(Selection::Stub(id)) => member::about(world, id, names),
        Some(Selection::Lane(id)) => lane::about(world, id, names),
        Some(Selection::Dot(kind)) => Answer::new(
            format_args!("A {} that is a dot", kind.name()),
            "It is too far from any camera to need an identity, so it has no history. It becomes a stub when an observer comes near.",
            None,
        ),
        None => Answer::new("", "Click a person, a vehicle or a street to ask about it.", None)
            .with(
                "Response units",
                responders(world).map(|unit| {
                    row(member::title(unit.kind, unit.id), words(unit.activity)).finding(unit.id)
                }),
            )
            .with("Recently despawned", departures(world)),
    }
}

pub fn responders(world: &World) -> impl Iterator<Item = Stub> {
    let levels = (0..=u8::MAX).take(world.demand().responders.len());
    levels.flat_map(|level| world.responders(level)).filter_map(|unit| world.stub(unit))
}

fn departures(world: &World) -> impl Iterator<Item = Row> {
    world.departures().take(DEPARTURES_LISTED).filter_map(|left| {
        let EventKind::StubRetired { reason, .. } = left.event else { return None };
        Some(row(member::title(left.kind, left.id), words(reason)).finding(left.id))
    })
}
