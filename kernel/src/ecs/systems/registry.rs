//! The types that a world knows. Each has a number, and functions that handle its values without
//! the Rust type.

#![allow(unsafe_code, reason = "reads and writes columns whose type is known only by number")]

use std::any::TypeId;

use throng_layouts::{COLUMN_ALIGN, Interner, Signature};

use super::effects::Shape;
use super::tags::FIRST_HOST_BIT;
use super::{Component, ComponentInfo, Fault, Refusal, tags};
use crate::PerKind;
use crate::ecs::foreign;
use crate::ecs::foreign::Type;

/// The maximum size of a component or a message. The smallest entity table holds 14 values of this
/// size.
pub(crate) const MAX_VALUE_BYTES: usize = 4096;
pub(crate) const MAX_RESOURCE_BYTES: usize = 1 << 24;

/// A type-erased type: its description and its functions.
#[derive(Debug)]
pub(crate) struct Erased {
    pub info: ComponentInfo,
    pub packed_bytes: usize,
    /// The type by which code in another language knows it.
    foreign: Option<Type>,
    is_portable: bool,
    pack: unsafe fn(&ComponentInfo, *const u8, &mut [u8]),
    unpack: unsafe fn(&ComponentInfo, &[u8], *mut u8),
    is_value: fn(&ComponentInfo, &[u8]) -> bool,
}

impl Erased {
    fn of<T: Component>() -> Self {
        Self {
            info: ComponentInfo::of::<T>(),
            packed_bytes: T::PACKED_BYTES,
            foreign: None,
            is_portable: T::IS_PORTABLE,
            is_value: |_, bytes| T::unpack(bytes).is_some(),
            // SAFETY: the caller of `Self::pack` guarantees that `value` points to a `T`.
            pack: |_, value, bytes| unsafe { &*value.cast::<T>() }.pack(bytes),
            unpack: |_, bytes, slot| {
                let value = T::unpack(bytes).expect("it was packed from a value");
                // SAFETY: the caller of `Self::unpack` guarantees exclusive access to a slot for a
                // `T`.
                unsafe { slot.cast::<T>().write(value) }
            },
        }
    }

    fn of_foreign(foreign: Type) -> Self {
        Self {
            info: foreign.info().clone(),
            packed_bytes: foreign.packed_bytes(),
            foreign: Some(foreign),
            is_portable: true,
            is_value: foreign::is_value,
            pack: foreign::pack,
            unpack: foreign::unpack,
        }
    }

    /// Whether bytes can be unpacked.
    pub fn is_value(&self, bytes: &[u8]) -> bool {
        (self.is_value)(&self.info, bytes)
    }

    /// Packs the value in a row of a column.
    ///
    /// # Safety
    /// The row must hold a value of this type, and nothing may be writing to it.
    #[inline]
    pub unsafe fn pack(&self, column: *mut u8, row: usize, bytes: &mut [u8]) {
        // SAFETY: the caller guarantees that the row holds a value of this type, which is not being
        // written.
        unsafe { (self.pack)(&self.info, column.add(row * self.info.size), bytes) }
    }

    /// Writes a packed value to a row of a column.
    ///
    /// # Safety
    /// The column must be of this type and contain the row, and the caller must have exclusive
    /// access to the row.
    #[inline]
    pub unsafe fn unpack(&self, bytes: &[u8], column: *mut u8, row: usize) {
        // SAFETY: the caller guarantees exclusive access to this row of a column of this type.
        unsafe { (self.unpack)(&self.info, bytes, column.add(row * self.info.size)) }
    }
}

/// The registered types of one category: components, resources or messages.
#[derive(Debug)]
pub(crate) struct Catalogue {
    types: Interner<TypeId>,
    entries: Vec<Erased>,
    /// The number of the first type. All numbers are below 128.
    first: u8,
    max_bytes: usize,
    limit: &'static str,
}

impl Catalogue {
    fn new(first: u8, max_bytes: usize, limit: &'static str) -> Self {
        Self { types: Interner::default(), entries: Vec::new(), first, max_bytes, limit }
    }

    #[inline]
    pub fn find<T: 'static>(&self) -> Option<u8> {
        self.types.find(&TypeId::of::<T>()).map(|index| self.first + index as u8)
    }

    /// Returns a type's number, and registers the type if it is new.
    pub fn enter<T: Component>(&mut self) -> Result<u8, Refusal> {
        match self.find::<T>() {
            Some(number) => Ok(number),
            _ if tags::built_in::<T>().is_some() => Err(Fault::BuiltIn.of(T::NAME)),
            _ => self.push(TypeId::of::<T>(), Erased::of::<T>(), align_of::<T>()),
        }
    }

    pub fn find_foreign(&self, foreign: Type) -> Option<u8> {
        self.iter().find(|(_, entry)| entry.foreign == Some(foreign)).map(|(number, _)| number)
    }

    /// Like [`Self::enter`]. A Rust type with the same name and layout is treated as the same type.
    pub fn enter_foreign(&mut self, foreign: Type) -> Result<u8, Refusal> {
        let is_same = |entry: &Erased| entry.is_portable && entry.info == *foreign.info();
        match self.entries.iter().position(is_same) {
            _ if foreign.built_in().is_some() => Err(Fault::BuiltIn.of(foreign.info().name)),
            Some(index) => {
                self.entries[index].foreign = Some(foreign);
                Ok(self.first + index as u8)
            }
            // `Type` is not a component, so a lookup by Rust type never finds this entry.
            None => self.push(TypeId::of::<Type>(), Erased::of_foreign(foreign), 1),
        }
    }

    fn push(&mut self, id: TypeId, erased: Erased, align: usize) -> Result<u8, Refusal> {
        let ComponentInfo { name, size, .. } = erased.info;
        let fault = match () {
            _ if self.entries.iter().any(|entry| entry.info.name == name) => Fault::NameTaken,
            _ if size.max(erased.packed_bytes) > self.max_bytes || align > COLUMN_ALIGN => {
                Fault::TooLarge { bytes: self.max_bytes as u32 }
            }
            _ if usize::from(self.first) + self.len() == Signature::BITS as usize => {
                Fault::Full { limit: self.limit }
            }
            _ => {
                self.entries.push(erased);
                return Ok(self.first + self.types.push(id) as u8);
            }
        };
        Err(fault.of(name))
    }

    #[inline]
    pub fn get(&self, number: u8) -> &Erased {
        &self.entries[usize::from(number - self.first)]
    }

    /// Whether `number` is a registered type, and `packed` is a valid packed value of that type.
    pub fn is_value(&self, number: u8, packed: &[u8]) -> bool {
        let erased =
            number.checked_sub(self.first).and_then(|it| self.entries.get(usize::from(it)));
        erased.is_some_and(|erased| packed.len() == erased.packed_bytes && erased.is_value(packed))
    }

    pub fn name(&self, number: u8) -> &'static str {
        self.get(number).info.name
    }

    pub fn iter(&self) -> impl Iterator<Item = (u8, &Erased)> {
        (self.first..).zip(&self.entries)
    }

    /// The Rust and foreign identity of each type, indexed by number.
    pub fn keys(&self) -> Vec<(TypeId, Option<Type>)> {
        self.types.keys().iter().zip(&self.entries).map(|(&id, it)| (id, it.foreign)).collect()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.types.truncate(len);
        self.entries.truncate(len);
    }
}

#[derive(Debug)]
pub struct Registry {
    pub(crate) components: Catalogue,
    pub(crate) resources: Catalogue,
    pub(crate) messages: Catalogue,
    /// The components that the rows of each stub table can have.
    pub(crate) stub_shapes: PerKind<Shape>,
}

impl Registry {
    pub(crate) fn new() -> Self {
        Self {
            components: Catalogue::new(
                FIRST_HOST_BIT,
                MAX_VALUE_BYTES,
                "the limit of 112 components",
            ),
            resources: Catalogue::new(0, MAX_RESOURCE_BYTES, "the limit of 128 resources"),
            messages: Catalogue::new(0, MAX_VALUE_BYTES, "the limit of 128 types of message"),
            stub_shapes: PerKind::from_fn(|kind| Shape {
                fixed: tags::STUB | tags::of_kind(kind),
                varying: tags::SKIPS | tags::LEAVING,
            }),
        }
    }

    /// The bit of any component.
    #[inline]
    pub(crate) fn bit<T: Component>(&self) -> Result<u8, Refusal> {
        let bit = tags::built_in::<T>().or_else(|| self.components.find::<T>());
        bit.ok_or(Fault::Unregistered.of(T::NAME))
    }

    /// The bit of a component that can be added and removed.
    #[inline]
    pub(crate) fn host_bit<T: Component>(&self) -> Result<u8, Refusal> {
        let bit = self.bit::<T>()?;
        if bit < FIRST_HOST_BIT { Err(Fault::BuiltIn.of(T::NAME)) } else { Ok(bit) }
    }

    /// The bits of the components that the host has registered.
    pub(crate) fn host_bits(&self) -> Signature {
        self.components.iter().fold(0, |all, (bit, _)| all | 1 << bit)
    }

    /// The name of the lowest component of a signature.
    pub(crate) fn first_name(&self, signature: Signature) -> Option<&'static str> {
        match signature & signature.wrapping_neg() {
            bit if bit & tags::HOST_BITS != 0 => Some(self.components.name(bit.ilog2() as u8)),
            bit if bit == tags::of_kind(crate::Kind::Person) => Some(super::Person::NAME),
            bit if bit == tags::of_kind(crate::Kind::Vehicle) => Some(super::Vehicle::NAME),
            tags::PROTOTYPE => Some(super::Prototype::NAME),
            _ => None,
        }
    }
}
