//! Types declared from other languages, which are known only by their fields.

#![allow(unsafe_code, reason = "reads and writes values whose type is known only by its fields")]

use std::sync::{Mutex, PoisonError};
use std::{ptr, slice};

use throng_layouts::Signature;

use crate::Kind;
use crate::ecs::systems::reflect::packed_fields;
use crate::ecs::systems::registry::MAX_RESOURCE_BYTES;
use crate::ecs::systems::{Component, ComponentInfo, Field, Scalar, tags};

/// The maximum number of types in a process. Each lives as long as the process, like a Rust type.
const MAX_TYPES: usize = 4096;
const MAX_FIELDS: usize = 4096;

static DECLARED: Mutex<Vec<Type>> = Mutex::new(Vec::new());

/// The type of a component, resource or message. Equal declarations give the same `Type`.
#[derive(Clone, Copy, Debug)]
pub struct Type(&'static ComponentInfo);

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

const fn tag(name: &'static str) -> ComponentInfo {
    ComponentInfo { name, size: 0, fields: Vec::new() }
}

static TAGS: [ComponentInfo; 4] = [tag("Stub"), tag("Person"), tag("Vehicle"), tag("Prototype")];
const TAG_BITS: [Signature; 4] =
    [tags::STUB, tags::of_kind(Kind::Person), tags::of_kind(Kind::Vehicle), tags::PROTOTYPE];

impl Type {
    /// The tags of stubs, people, vehicles and prototypes.
    pub fn tags() -> [Self; 4] {
        TAGS.each_ref().map(Self)
    }

    /// Declares a type of `size` bytes. Each field is a path, a scalar type, a count and an offset.
    pub fn declare<'a>(
        name: &'static str,
        size: usize,
        fields: impl Iterator<Item = (&'a str, Scalar, usize, usize)>,
    ) -> Result<Self, &'static str> {
        let field =
            |(path, scalar, count, offset)| Field { count, ..Field::one(path, offset, scalar) };
        Self::intern(ComponentInfo {
            name,
            size,
            fields: fields.take(MAX_FIELDS + 1).map(field).collect(),
        })
    }

    /// The type that is declared in Rust as `T`.
    pub fn of<T: Component>() -> Result<Self, &'static str> {
        match T::IS_PORTABLE {
            true => Self::intern(ComponentInfo::of::<T>()),
            false => {
                Err("has an enum that is not one byte counted from zero; give it `#[repr(u8)]`")
            }
        }
    }

    fn intern(info: ComponentInfo) -> Result<Self, &'static str> {
        check(&info)?;
        let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
        match declared.iter().find(|known| *known.0 == info) {
            Some(&known) => Ok(known),
            None if declared.len() == MAX_TYPES => Err("is past the limit of 4,096 types"),
            None => {
                let new = Self(Box::leak(Box::new(info)));
                declared.push(new);
                Ok(new)
            }
        }
    }

    /// The type's name, size and fields.
    pub fn info(self) -> &'static ComponentInfo {
        self.0
    }

    pub(crate) fn packed_bytes(self) -> usize {
        self.0.fields.iter().map(bytes_of).sum()
    }

    pub(crate) fn built_in(self) -> Option<u8> {
        let index = Self::tags().iter().position(|&tag| tag == self)?;
        Some(TAG_BITS[index].ilog2() as u8)
    }
}

fn bytes_of(field: &Field) -> usize {
    field.count.saturating_mul(field.scalar.width())
}

fn check(info: &ComponentInfo) -> Result<(), &'static str> {
    let require = |holds: bool, fault: &'static str| if holds { Ok(()) } else { Err(fault) };
    require(!info.name.is_empty(), "has no name")?;
    require(info.size <= MAX_RESOURCE_BYTES, "is larger than 16 MiB")?;
    require(info.fields.len() <= MAX_FIELDS, "has more than 4,096 fields")?;
    let mut fields: Vec<&Field> = info.fields.iter().collect();
    fields.sort_by_key(|field| &field.path);
    require(fields.is_sorted_by(|a, b| a.path < b.path), "has two fields of one name")?;
    fields.sort_by_key(|field| field.offset);
    let mut end = 0;
    for field in fields {
        require(field.count > 0, "has a field with a count of zero")?;
        require(field.offset >= end, "has fields that overlap")?;
        end = field.offset.saturating_add(bytes_of(field));
        require(end <= info.size, "has a field that lies beyond its size")?;
        if let Scalar::Enum(variants) = field.scalar {
            require((1..=256).contains(&variants.len()), "has an enum without 1 to 256 variants")?;
            let is_repeated = |index: usize| variants[..index].contains(&variants[index]);
            require(!(0..variants.len()).any(is_repeated), "has two variants of one name")?;
        }
    }
    Ok(())
}

/// The number of valid values of a one-byte type, or `None` if every bit pattern is valid.
fn choices(scalar: Scalar) -> Option<usize> {
    match scalar {
        Scalar::Bool => Some(2),
        Scalar::Enum(variants) => Some(variants.len()),
        _ => None,
    }
}

fn holds(scalar: Scalar, bytes: &[u8]) -> bool {
    choices(scalar).is_none_or(|end| bytes.iter().all(|&byte| usize::from(byte) < end))
}

pub(crate) fn is_value(info: &ComponentInfo, packed: &[u8]) -> bool {
    packed_fields(info).all(|(start, field)| {
        packed.get(start..start + bytes_of(field)).is_some_and(|bytes| holds(field.scalar, bytes))
    })
}

/// Packs a value. Foreign code writes to columns unchecked, so a bool or an enum that is out of
/// range is clamped to its last value. Packed data can then always be unpacked.
///
/// # Safety
/// `value` must point to a value whose fields are all initialised.
pub(crate) unsafe fn pack(info: &ComponentInfo, value: *const u8, packed: &mut [u8]) {
    for (start, field) in packed_fields(info) {
        let room = &mut packed[start..start + bytes_of(field)];
        // SAFETY: the field lies within the value, and the caller guarantees that it is
        // initialised.
        room.copy_from_slice(unsafe { slice::from_raw_parts(value.add(field.offset), room.len()) });
        if let Some(end) = choices(field.scalar) {
            room.iter_mut().for_each(|byte| *byte = (end - 1).min((*byte).into()) as u8);
        }
    }
}

/// # Safety
/// `slot` must have room for a value, and the caller must have exclusive access to it.
pub(crate) unsafe fn unpack(info: &ComponentInfo, packed: &[u8], slot: *mut u8) {
    // SAFETY: the caller guarantees that `slot` has room for a value, and is not in use.
    unsafe { slot.write_bytes(0, info.size) };
    for (start, field) in packed_fields(info) {
        let bytes = &packed[start..start + bytes_of(field)];
        // SAFETY: the field lies within the value.
        unsafe { slot.add(field.offset).copy_from(bytes.as_ptr(), bytes.len()) };
    }
}

/// A pointer to a value that has been validated.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a> {
    pub(crate) of: Type,
    start: *const u8,
    borrow: std::marker::PhantomData<&'a u8>,
}

impl Raw<'_> {
    /// Validates a value. On failure, returns the path of a field that is out of range.
    ///
    /// # Safety
    /// While the result lives, `start` must point to a value whose fields are all initialised.
    pub unsafe fn new(of: Type, start: *const u8) -> Result<Self, &'static str> {
        let is_wrong = |field: &&Field| {
            // SAFETY: the field lies within the value, and the caller guarantees that it is
            // initialised.
            !holds(field.scalar, unsafe {
                slice::from_raw_parts(start.add(field.offset), bytes_of(field))
            })
        };
        match of.0.fields.iter().find(is_wrong) {
            Some(field) => Err(&field.path),
            None => Ok(Self { of, start, borrow: std::marker::PhantomData }),
        }
    }

    pub(crate) fn pack(self, packed: &mut [u8]) {
        // SAFETY: the caller of `new` guaranteed that `start` points to an initialised value.
        unsafe { pack(self.of.0, self.start, packed) }
    }

    pub(crate) fn packed(self) -> Vec<u8> {
        let mut packed = vec![0; self.of.packed_bytes()];
        self.pack(&mut packed);
        packed
    }
}
