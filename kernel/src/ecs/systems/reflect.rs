//! Field values, for code that does not know the Rust types. Values are read from the packed form,
//! and only valid values are written to it.

use std::fmt;

use super::{ComponentInfo, Field, Scalar};
use crate::{Handle, StubId, Token};

/// The value of a field, or of one item of an array.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A `bool`.
    Bool(bool),
    /// An integer of any width and signedness.
    Int(i128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A handle.
    Handle(Handle),
    /// A stub's id.
    StubId(StubId),
    /// A token.
    Token(Token),
    /// The name of an enum's variant.
    Variant(&'a str),
}

/// A copy of a component or a resource, from [`World::inspect`](crate::World::inspect).
#[derive(Clone, Debug)]
pub struct Inspected<'w> {
    pub(crate) info: &'w ComponentInfo,
    pub(crate) packed: Vec<u8>,
}

impl<'w> Inspected<'w> {
    /// The component's name, and the types of its fields.
    pub fn info(&self) -> &'w ComponentInfo {
        self.info
    }

    /// Each value in order, with the path by which it can be set. An array's items are `colour.0`,
    /// `colour.1` and so on, unless the array has only one item.
    pub fn values(&self) -> impl Iterator<Item = (String, Value<'static>)> {
        packed_fields(self.info).flat_map(move |(start, field)| {
            (0..field.count).map(move |item| {
                let bytes = &self.packed[start + item * field.scalar.width()..];
                let value = Value::read(field.scalar, bytes).expect("it was packed from a value");
                (item_path(&field.path, field.count, item), value)
            })
        })
    }
}

pub(crate) fn item_path(path: &str, count: usize, item: usize) -> String {
    if count == 1 { path.into() } else { Field::join(path, &item.to_string()) }
}

/// Each field, with its offset in the packed form.
pub(crate) fn packed_fields(info: &ComponentInfo) -> impl Iterator<Item = (usize, &Field)> {
    info.fields.iter().scan(0, |end, field| {
        let start = *end;
        *end += field.count * field.scalar.width();
        Some((start, field))
    })
}

/// The packed offset and the type of the value at a path from [`Inspected::values`].
pub(crate) fn find_item(info: &ComponentInfo, path: &str) -> Option<(usize, Scalar)> {
    packed_fields(info).find_map(|(start, field)| {
        let item = if field.count == 1 { 0 } else { path.rsplit('.').next()?.parse().ok()? };
        (item < field.count && item_path(&field.path, field.count, item) == path)
            .then(|| (start + item * field.scalar.width(), field.scalar))
    })
}

impl Scalar {
    /// The scalar's size in the packed form, in bytes.
    pub(crate) const fn width(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 | Self::Enum(_) => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Handle | Self::StubId | Self::Token => 8,
        }
    }

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Handle => "Handle",
            Self::StubId => "StubId",
            Self::Token => "Token",
            Self::Enum(_) => "enum",
        }
    }
}

impl Value<'_> {
    /// Reads the value at the start of `bytes`. Returns `None` if they hold no valid value of this
    /// type.
    pub(crate) fn read(scalar: Scalar, bytes: &[u8]) -> Option<Self> {
        let (mut word, width) = ([0; 8], scalar.width());
        word[..width].copy_from_slice(bytes.get(..width)?);
        let (bits, spare) = (u64::from_le_bytes(word), 64 - 8 * width);
        Some(match scalar {
            Scalar::Bool => Self::Bool((bits <= 1).then_some(bits == 1)?),
            Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => Self::Int(bits.into()),
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
                Self::Int(((bits << spare) as i64 >> spare).into())
            }
            Scalar::F32 => Self::F32(f32::from_bits(bits as u32)),
            Scalar::F64 => Self::F64(f64::from_bits(bits)),
            Scalar::Handle => Self::Handle(Handle::from_bits(bits)),
            Scalar::StubId => Self::StubId(StubId(bits)),
            Scalar::Token => Self::Token(Token::from_bits(bits)),
            Scalar::Enum(variants) => Self::Variant(variants.get(bits as usize)?),
        })
    }

    /// Writes the value at the start of `bytes`, if the type can hold it exactly.
    pub(crate) fn write(self, scalar: Scalar, bytes: &mut [u8]) -> Option<()> {
        let width = scalar.width();
        let within = |low: i128| {
            let whole =
                self.whole().filter(|whole| (low..low + (1 << (8 * width))).contains(whole));
            whole.map(|whole| whole as u64)
        };
        let bits = match (scalar, self) {
            (Scalar::Bool, Self::Bool(value)) => value.into(),
            (Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64, _) => within(0)?,
            (Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64, _) => {
                within(-1 << (8 * width - 1))?
            }
            (Scalar::F32, Self::F32(value)) => value.to_bits().into(),
            (Scalar::F64, Self::F64(value)) => value.to_bits(),
            // A cast does not treat a NaN's payload bits the same on every machine.
            (Scalar::F32, _) if self.real()?.is_nan() => 0x7fc0_0000,
            (Scalar::F64, _) if self.real()?.is_nan() => 0x7ff8 << 48,
            (Scalar::F32, _) => {
                let real = self.real().filter(|&real| f64::from(real as f32) == real)?;
                (real as f32).to_bits().into()
            }
            (Scalar::F64, _) => self.real()?.to_bits(),
            (Scalar::Handle, Self::Handle(handle)) => handle.to_bits(),
            (Scalar::StubId, Self::StubId(id)) => id.0,
            (Scalar::Token, Self::Token(token)) => token.to_bits(),
            (Scalar::Enum(variants), Self::Variant(name)) => {
                variants.iter().position(|&variant| variant == name)? as u64
            }
            _ => return None,
        };
        bytes[..width].copy_from_slice(&u64::to_le_bytes(bits)[..width]);
        Some(())
    }

    fn whole(self) -> Option<i128> {
        match self {
            Self::Int(whole) => Some(whole),
            _ => self.real().filter(|real| real.fract() == 0.0).map(|real| real as i128),
        }
    }

    fn real(self) -> Option<f64> {
        match self {
            Self::F32(real) => Some(real.into()),
            Self::F64(real) => Some(real),
            // The cast back saturates, which would hide the rounding of `i128::MAX`.
            Self::Int(whole) if whole < i128::MAX && whole as f64 as i128 == whole => {
                Some(whole as f64)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = match *self {
            Self::Bool(value) => return value.fmt(formatter),
            Self::Int(value) => return value.fmt(formatter),
            Self::F32(value) => return value.fmt(formatter),
            Self::F64(value) => return value.fmt(formatter),
            Self::Variant(name) => return name.fmt(formatter),
            Self::Handle(handle) => handle.to_bits(),
            Self::StubId(id) => id.0,
            Self::Token(token) => token.to_bits(),
        };
        if bits == 0 { formatter.pad("null") } else { formatter.pad(&format!("{bits:#x}")) }
    }
}
