//! Converts saved values to the current declarations of their components, matching by name.

use std::collections::BTreeMap;

use super::LoadError;
use super::read::{Layout, SavedField};
use crate::ecs::systems::reflect::{item_path, packed_fields};
use crate::ecs::systems::registry::Catalogue;
use crate::ecs::systems::{Field, Scalar, Value};
use crate::{Handle, Token};

/// A conversion from one saved layout to the registered type of the same name.
pub(crate) struct Conversion<'a> {
    /// The type's number in its catalogue.
    pub number: u8,
    layout: &'a Layout<'a>,
    /// For each saved field that still exists: its current offset and declaration.
    places: Vec<Option<(usize, Field)>>,
    /// The last converted value. Bytes that no saved field covers stay zero, which is valid for
    /// every type.
    packed: Vec<u8>,
}

impl<'a> Conversion<'a> {
    pub fn new(layout: &'a Layout, catalogue: &Catalogue) -> Option<Self> {
        let (number, erased) = catalogue.iter().find(|(_, it)| it.info.name == layout.name)?;
        let by_path: BTreeMap<&str, _> =
            packed_fields(&erased.info).map(|place| (&*place.1.path, place)).collect();
        let place = |saved: &SavedField| by_path.get(saved.path).map(|&(at, it)| (at, it.clone()));
        let places = layout.fields.iter().map(place).collect();
        Some(Self { number, layout, places, packed: vec![0; erased.packed_bytes] })
    }

    /// The names of the saved component or fields that are dropped, given the layout's conversion,
    /// if any.
    pub fn skipped(layout: &Layout, conversion: Option<&Self>) -> Vec<String> {
        let Some(Self { places, .. }) = conversion else { return vec![layout.name.into()] };
        let dropped = layout.fields.iter().zip(places).filter(|(_, place)| place.is_none());
        dropped.map(|(field, _)| full_name(layout, field.path)).collect()
    }

    /// Converts a saved value to a valid packed value. `handles` has the handle of each row.
    pub fn apply(&mut self, mut bytes: &[u8], handles: &[Handle]) -> Result<&[u8], LoadError> {
        for (saved, place) in self.layout.fields.iter().zip(&self.places) {
            let items;
            (items, bytes) = bytes.split_at(saved.count * saved.scalar.width());
            let Some((start, field)) = place else { continue };
            for (item, bytes) in items.chunks_exact(saved.scalar.width()).enumerate() {
                let value = read(saved, bytes, handles)
                    .ok_or(LoadError::Damaged("a value is not one of its type"))?;
                let is_kept = if item < field.count {
                    let slot = &mut self.packed[start + item * field.scalar.width()..];
                    across_bool(value, field.scalar).write(field.scalar, slot).is_some()
                } else {
                    // Dropping zeros loses nothing: they would come back if the array grew again.
                    bytes.iter().all(|&byte| byte == 0)
                };
                if !is_kept {
                    let field = full_name(self.layout, &item_path(saved.path, saved.count, item));
                    let value = match value {
                        Value::Handle(_) => "a handle".into(),
                        _ => value.to_string(),
                    };
                    return Err(LoadError::Lossy { field, value });
                }
            }
        }
        Ok(&self.packed)
    }
}

fn read<'a>(field: &SavedField<'a>, bytes: &[u8], handles: &[Handle]) -> Option<Value<'a>> {
    Some(match field.scalar {
        Scalar::Enum(_) => Value::Variant(field.variants.get(usize::from(bytes[0]))?),
        Scalar::Token => Value::Token(Token::NULL),
        Scalar::Handle => Value::Handle(match u64::from_le_bytes(*bytes.first_chunk()?) {
            0 => Handle::NULL,
            row => *handles.get(usize::try_from(row - 1).ok()?)?,
        }),
        scalar => Value::read(scalar, bytes)?,
    })
}

/// Allows a `bool` to have become an integer, and an integer of 0 or 1 to have become a `bool`.
fn across_bool(value: Value, scalar: Scalar) -> Value {
    match (value, scalar) {
        (Value::Int(whole @ 0..=1), Scalar::Bool) => Value::Bool(whole == 1),
        (Value::Bool(flag), _) if scalar != Scalar::Bool => Value::Int(flag.into()),
        _ => value,
    }
}

fn full_name(layout: &Layout, path: &str) -> String {
    if path.is_empty() { layout.name.into() } else { Field::join(layout.name, path) }
}
