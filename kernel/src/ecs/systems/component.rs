//! What declaring a component provides: a packed form for queueing, hashing and saving, and a list
//! of its fields for display.

#![allow(unsafe_code, reason = "columns rely on their values being plain")]

use crate::{Handle, StubId, Token};

/// Plain data that stubs and entities can have, or that serves as a resource or a message. Declare
/// it with `#[derive(Component)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it"
)]
pub trait Component: Plain {
    /// The name under which the component is saved and displayed.
    const NAME: &'static str;
}

/// A type that can be a field of a component: `bool`, a fixed-width number, a [`Handle`], a
/// [`StubId`], a [`Token`], another component, or an array of one of these.
///
/// # Safety
/// Only the derive macro implements this trait. A value must be safe to copy as bytes and to
/// forget, and unpacking its packed form must succeed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a component",
    note = "a field is a bool, a number of fixed width (not usize), a Handle, a StubId, a Token, \
            another component, or an array of one of these"
)]
pub unsafe trait Plain: Sized + Send + Sync + 'static {
    /// The size of the packed form: the fields in order, little-endian and without padding.
    #[doc(hidden)]
    const PACKED_BYTES: usize;
    /// Whether each field is laid out in memory as in C, with each enum as one byte that counts
    /// from zero.
    #[doc(hidden)]
    const IS_PORTABLE: bool = true;
    #[doc(hidden)]
    fn pack(&self, bytes: &mut [u8]);
    #[doc(hidden)]
    fn unpack(bytes: &[u8]) -> Option<Self>;
    #[doc(hidden)]
    fn describe(path: &str, offset: usize, fields: &mut Vec<Field>);
}

/// A description of a component, for tools.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentInfo {
    /// The component's name.
    pub name: &'static str,
    /// The size of a value in memory, in bytes.
    pub size: usize,
    /// The fields in order, with the fields of nested components flattened in place.
    pub fields: Vec<Field>,
}

impl ComponentInfo {
    /// Describes a component.
    pub fn of<T: Component>() -> Self {
        let mut fields = Vec::new();
        T::describe("", 0, &mut fields);
        Self { name: T::NAME, size: size_of::<T>(), fields }
    }
}

/// One scalar of a component, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The field's path, such as `points`, `pose.heading` or `limbs.2.length`. It is empty if the
    /// component itself is an enum.
    pub path: String,
    /// The field's type.
    pub scalar: Scalar,
    /// The number of values: 1, unless the field is an array.
    pub count: usize,
    /// The field's byte offset in memory. It may differ between builds.
    pub offset: usize,
}

impl Field {
    #[doc(hidden)]
    pub fn join(path: &str, name: &str) -> String {
        if path.is_empty() { name.into() } else { format!("{path}.{name}") }
    }

    #[doc(hidden)]
    pub fn choice(path: &str, offset: usize, variants: &'static [&'static str]) -> Self {
        Self::one(path, offset, Scalar::Enum(variants))
    }

    pub(crate) fn one(path: &str, offset: usize, scalar: Scalar) -> Self {
        Self { path: path.into(), scalar, count: 1, offset }
    }
}

/// The type of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the Rust type of its name")]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    Handle,
    StubId,
    Token,
    /// An enum, with the names of its variants in order.
    Enum(&'static [&'static str]),
}

macro_rules! scalars {
    ($($type:ty, $scalar:ident, $bits:ty, $to_bits:expr, $from_bits:expr;)*) => {$(
        // SAFETY: the type is `Copy`, and round-trips through its bits.
        unsafe impl Plain for $type {
            const PACKED_BYTES: usize = size_of::<$bits>();

            #[inline]
            fn pack(&self, bytes: &mut [u8]) {
                bytes[..Self::PACKED_BYTES].copy_from_slice(&<$bits>::to_le_bytes($to_bits(*self)));
            }

            #[inline]
            fn unpack(bytes: &[u8]) -> Option<Self> {
                $from_bits(<$bits>::from_le_bytes(*bytes.first_chunk()?))
            }

            fn describe(path: &str, offset: usize, fields: &mut Vec<Field>) {
                fields.push(Field::one(path, offset, Scalar::$scalar));
            }
        }
    )*};
    ($($type:ty: $scalar:ident),*) => {
        scalars!($($type, $scalar, $type, std::convert::identity, Some;)*);
    };
}

scalars!(u8: U8, u16: U16, u32: U32, u64: U64, i8: I8, i16: I16, i32: I32, i64: I64);
scalars!(f32: F32, f64: F64);
scalars! {
    bool, Bool, u8, u8::from, |bits| (bits <= 1).then_some(bits == 1);
    Handle, Handle, u64, Handle::to_bits, |bits| Some(Handle::from_bits(bits));
    Token, Token, u64, Token::to_bits, |bits| Some(Token::from_bits(bits));
    StubId, StubId, u64, |id: StubId| id.0, |bits| Some(StubId(bits));
}

// SAFETY: the items are plain, and are packed consecutively.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const PACKED_BYTES: usize = N * T::PACKED_BYTES;
    const IS_PORTABLE: bool = T::IS_PORTABLE;

    #[inline]
    fn pack(&self, bytes: &mut [u8]) {
        let bytes = &mut bytes[..Self::PACKED_BYTES];
        for (index, item) in self.iter().enumerate() {
            item.pack(&mut bytes[index * T::PACKED_BYTES..]);
        }
    }

    #[inline]
    fn unpack(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..Self::PACKED_BYTES)?;
        let item = |index: usize| T::unpack(&bytes[index * T::PACKED_BYTES..]);
        let is_valid = (0..N).all(|index| item(index).is_some());
        is_valid.then(|| std::array::from_fn(|index| item(index).expect("it was checked")))
    }

    fn describe(path: &str, offset: usize, fields: &mut Vec<Field>) {
        let mut item = Vec::new();
        T::describe(path, offset, &mut item);
        match &item[..] {
            _ if N == 0 => {}
            [only] if only.path == path => {
                fields.push(Field { count: only.count * N, ..only.clone() });
            }
            _ => (0..N).for_each(|index| {
                let path = Field::join(path, &index.to_string());
                T::describe(&path, offset + index * size_of::<T>(), fields);
            }),
        }
    }
}
