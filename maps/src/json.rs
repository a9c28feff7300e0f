//! Parses a sequence of JSON objects. Long lists are parsed one item at a time, and values are read leniently,
//! to accept what attribute tables and scripts write.

use std::fmt;

use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map as Members, Value};

use crate::Fault;

pub(crate) const MAX_BYTES: u64 = 2 << 30;
pub(crate) const SIZE_LIMIT: Fault = Fault::PastLimit("GeoJSON and other JSON is at most 2 GiB");
pub(crate) const MAX_FEATURES: usize = 10_000_000;
pub(crate) const FEATURE_LIMIT: &str = "GeoJSON has at most 10 million features";
const MAX_ELEMENTS: usize = 50_000_000;
const ELEMENT_LIMIT: &str = "OpenStreetMap JSON has at most 50 million elements";
/// A parsed value takes many times the size of its text in memory.
const MAX_VALUE_BYTES: usize = 32 << 20;
const VALUE_LIMIT: Fault = Fault::PastLimit("a JSON feature, element or member is at most 32 MiB");
const MAX_MEMBERS: usize = 1000;
/// Comes before each feature of a GeoJSON text sequence.
const RECORD_SEPARATOR: char = '\u{1e}';

pub(crate) struct Object<'a> {
    /// All but the two lists below.
    pub members: Members<String, Value>,
    /// GeoJSON's list.
    pub features: Option<Vec<&'a RawValue>>,
    /// OpenStreetMap's list.
    pub elements: Option<Vec<&'a RawValue>>,
}

pub(crate) fn is_json(head: &[u8]) -> bool {
    crate::text::first_sign(head).is_some_and(|sign| ['{', RECORD_SEPARATOR].contains(&sign.into()))
}

/// Removes non-standard syntax that common writers produce.
pub(crate) fn standard(mut text: String) -> String {
    if text.contains(RECORD_SEPARATOR) {
        text = text.replace(RECORD_SEPARATOR, " ");
    }
    if text.contains("NaN") || text.contains("Infinity") {
        text = without_non_numbers(&text);
    }
    text
}

/// Iterates over consecutive JSON objects. Do not continue after an error.
pub(crate) fn objects(text: &str) -> impl Iterator<Item = Result<Object<'_>, Fault>> {
    let mut parser = serde_json::Deserializer::from_str(text);
    std::iter::from_fn(move || {
        parser.end().err()?;
        Some(parser.deserialize_map(Unparsed::default()).map_err(fault).and_then(Unparsed::parse))
    })
}

/// Python writes missing values as `NaN`, which is not JSON.
fn without_non_numbers(mut rest: &str) -> String {
    let (mut text, mut is_quoted, mut is_escaped) =
        (String::with_capacity(rest.len()), false, false);
    while let Some(character) = rest.chars().next() {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter().filter(|_| !is_quoted);
        if let Some(after) = words.find_map(|word| rest.strip_prefix(word)) {
            text += "null";
            rest = after;
            continue;
        }
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        text.push(character);
        rest = &rest[character.len_utf8()..];
    }
    text
}

pub(crate) fn value(raw: &RawValue) -> Result<Value, Fault> {
    if raw.get().len() > MAX_VALUE_BYTES {
        Err(VALUE_LIMIT)
    } else {
        serde_json::from_str(raw.get()).map_err(fault)
    }
}

/// Attribute tables often hold numbers as text.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| value.as_str()?.trim().replace(',', ".").parse().ok())
        .filter(|number| number.is_finite())
}

pub(crate) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        // A table with missing values turns its integers into floats.
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
        Value::Bool(truth) => Some(if *truth { "yes" } else { "no" }.into()),
        Value::Array(values) => values.first().and_then(text),
        _ => None,
    }
}

fn fault(error: serde_json::Error) -> Fault {
    match error.to_string() {
        _ if error.is_eof() => Fault::CutShort,
        text if text.starts_with(FEATURE_LIMIT) => Fault::PastLimit(FEATURE_LIMIT),
        text if text.starts_with(ELEMENT_LIMIT) => Fault::PastLimit(ELEMENT_LIMIT),
        text if text.starts_with("recursion limit") => {
            Fault::PastLimit("JSON nests at most 127 deep")
        }
        text => Fault::damaged(text),
    }
}

#[derive(Default)]
struct Unparsed<'a> {
    members: Vec<(String, &'a RawValue)>,
    features: Option<Vec<&'a RawValue>>,
    elements: Option<Vec<&'a RawValue>>,
}

impl<'a> Unparsed<'a> {
    fn parse(self) -> Result<Object<'a>, Fault> {
        let Self { members, features, elements } = self;
        if members.iter().map(|(_, raw)| raw.get().len()).sum::<usize>() > MAX_VALUE_BYTES {
            return Err(VALUE_LIMIT);
        }
        let members = members.into_iter().map(|(name, raw)| Ok((name, value(raw)?)));
        Ok(Object { members: members.collect::<Result<_, Fault>>()?, features, elements })
    }
}

impl<'a> Visitor<'a> for Unparsed<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(name) = members.next_key::<String>()? {
            let (items, max_items, limit) = match name.as_str() {
                "features" => (&mut self.features, MAX_FEATURES, FEATURE_LIMIT),
                "elements" => (&mut self.elements, MAX_ELEMENTS, ELEMENT_LIMIT),
                _ if self.members.len() < MAX_MEMBERS => {
                    self.members.push((name, members.next_value()?));
                    continue;
                }
                _ => return Err(A::Error::custom("an object has over 1,000 members")),
            };
            members.next_value_seed(List {
                items: items.get_or_insert_default(),
                max_items,
                limit,
            })?;
        }
        Ok(self)
    }
}

/// Appends a list's items, unparsed.
struct List<'a, 'b> {
    items: &'b mut Vec<&'a RawValue>,
    max_items: usize,
    limit: &'static str,
}

impl<'a> serde::de::DeserializeSeed<'a> for List<'a, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a> Visitor<'a> for List<'a, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of features or elements")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            if self.items.len() == self.max_items {
                return Err(A::Error::custom(self.limit));
            }
            self.items.push(item);
        }
        Ok(())
    }
}
