//! Reflection data about components, for tools.

use throng::systems::{self, Value as Native};

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, zeroed};

/// A component that a world has registered.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ComponentInfo {
    /// The name that identifies the component in saves and tools.
    pub name: Text,
    /// The size of one value in memory, in bytes.
    pub value_bytes: u64,
    /// The fields, in order.
    pub fields: List<Field>,
}

/// The value of a field, or of one item of an array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FieldValue {
    /// The field's path, such as `points` or `colour.2`.
    pub path: Text,
    /// The field's type, which says which of the members below holds the value.
    pub scalar: Scalar,
    /// A bool, an integer, a handle, an id or a token. Negative integers are in two's complement.
    pub whole: u64,
    /// A float or a double.
    pub real: f64,
    /// The name of an enum's variant.
    pub variant: Text,
}

/// A copy of a component or a resource.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Inspected {
    /// The name of the component or resource.
    pub name: Text,
    /// The values of its fields, in order.
    pub values: List<FieldValue>,
}

macro_rules! same_scalars {
    ($scalar:expr, $($same:ident)*) => {
        match $scalar {
            $(systems::Scalar::$same => ScalarKind::$same,)*
            _ => ScalarKind::Enum,
        }
    };
}

impl ToC<systems::Scalar> for Scalar {
    fn of(native: &systems::Scalar, space: &Space) -> Self {
        let kind =
            same_scalars!(native, Bool U8 U16 U32 U64 I8 I16 I32 I64 F32 F64 Handle StubId Token);
        ToC::of(&kind, space)
    }
}

impl ToC<systems::Field> for Field {
    fn of(native: &systems::Field, space: &Space) -> Self {
        let variants = match native.scalar {
            systems::Scalar::Enum(names) => Some(names.join(",")),
            _ => None,
        };
        Self {
            path: ToC::of(&native.path, space),
            offset: native.offset as u32,
            count: native.count as u32,
            scalar: ToC::of(&native.scalar, space),
            variants: ToC::of(&variants, space),
        }
    }
}

impl ToC<&systems::ComponentInfo> for ComponentInfo {
    fn of(native: &&systems::ComponentInfo, space: &Space) -> Self {
        Self {
            name: ToC::of(&native.name, space),
            value_bytes: native.size as u64,
            fields: ToC::of(&native.fields, space),
        }
    }
}

impl ToC<((String, Native<'static>), systems::Scalar)> for FieldValue {
    fn of(
        ((path, value), scalar): &((String, Native<'static>), systems::Scalar),
        space: &Space,
    ) -> Self {
        let (path, scalar) = (ToC::of(path, space), ToC::of(scalar, space));
        let blank = Self { path, scalar, whole: 0, real: 0.0, variant: zeroed() };
        match *value {
            Native::Bool(it) => Self { whole: it.into(), ..blank },
            Native::Int(it) => Self { whole: it as u64, ..blank },
            Native::Handle(it) => Self { whole: it.to_bits(), ..blank },
            Native::StubId(it) => Self { whole: it.0, ..blank },
            Native::Token(it) => Self { whole: it.to_bits(), ..blank },
            Native::F32(it) => Self { real: it.into(), ..blank },
            Native::F64(real) => Self { real, ..blank },
            Native::Variant(name) => Self { variant: ToC::of(&name, space), ..blank },
            _ => blank,
        }
    }
}

impl ToC<systems::Inspected<'_>> for Inspected {
    fn of(native: &systems::Inspected, space: &Space) -> Self {
        let info = native.info();
        let scalars = info.fields.iter().flat_map(|it| std::iter::repeat_n(it.scalar, it.count));
        let values: Vec<_> = native.values().zip(scalars).collect();
        Self { name: ToC::of(&info.name, space), values: ToC::of(&values, space) }
    }
}

impl FieldValue {
    pub(crate) fn path_and_value(&self) -> Result<(&str, Native<'_>), BadArgument> {
        use ScalarKind::*;
        let value = match self.scalar.native(&Space::native())? {
            Bool => Native::Bool(self.whole != 0),
            U8 | U16 | U32 | U64 => Native::Int(self.whole.into()),
            I8 | I16 | I32 | I64 => Native::Int(self.whole.cast_signed().into()),
            F32 => Native::F32(self.real as f32),
            F64 => Native::F64(self.real),
            Handle => Native::Handle(throng::Handle::from_bits(self.whole)),
            StubId => Native::StubId(throng::StubId(self.whole)),
            Token => Native::Token(throng::Token::from_bits(self.whole)),
            Enum => Native::Variant(self.variant.get()?),
        };
        Ok((self.path.get()?, value))
    }
}
