//! The model of the API that every language's writer uses.

use heck::ToUpperCamelCase;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Holds the Rust name of the type.
    Number(String),
    Bool,
    Text,
    /// A pointer to the host's own data, or to a buffer of numbers.
    Pointer {
        to: Option<Box<Type>>,
        is_const: bool,
    },
    Array(Box<Type>, usize),
    Named(String),
}

impl Type {
    /// The type's part of a derived name, such as that of its list type.
    pub fn label(&self) -> String {
        match self {
            Self::Number(name) => name.to_upper_camel_case(),
            Self::Bool => "Bool".into(),
            Self::Text => "Text".into(),
            Self::Pointer { .. } => "Pointer".into(),
            Self::Array(of, count) => format!("{}x{count}", of.label()),
            Self::Named(name) => name.clone(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub docs: String,
    pub of: Type,
    pub offset: usize,
}

/// A variant of an enum, a flag, or a constant.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    pub docs: String,
    pub value: u64,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub docs: String,
    /// Offsets are relative to the variant's first field.
    pub fields: Vec<Field>,
    /// Whether the variant's single field is a direct member of the union, with no struct around it.
    pub is_bare: bool,
}

/// The offset of every variant's fields.
pub const VARIANT_OFFSET: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Enum,
    Flags,
    Id,
    Object,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Number {
        meaning: Meaning,
        bits: String,
        constants: Vec<Constant>,
    },
    Record {
        fields: Vec<Field>,
        defaults: Option<String>,
    },
    List(Type),
    /// Tags are numbered from one.
    Union {
        variants: Vec<Variant>,
        is_input: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    /// The type as written in `throng-c`.
    pub rust: String,
    /// An index into `TOPICS`.
    pub topic: usize,
    pub docs: String,
    pub size: usize,
    pub align: usize,
    pub shape: Shape,
}

impl Declaration {
    pub fn is_sized(&self) -> bool {
        matches!(&self.shape, Shape::Record { fields, .. } if fields[0].name == "size")
    }

    pub fn is_object(&self) -> bool {
        matches!(self.shape, Shape::Number { meaning: Meaning::Object, .. })
    }

    /// The value field, if this is an optional type.
    pub fn optional(&self) -> Option<&Field> {
        let Shape::Record { fields, .. } = &self.shape else { return None };
        fields.get(1).filter(|_| fields[0].name == "is_set")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Value(Type),
    Name,
    In(Type),
    /// An input array, with the name of its count parameter.
    Items(Type, String),
    /// An output array, followed by its capacity and count parameters.
    Room(Type),
    Out(Type),
    Callback(String),
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Without `throng_`.
    pub name: String,
    /// An index into `TOPICS`.
    pub topic: usize,
    pub docs: String,
    pub parameters: Vec<Parameter>,
    /// Whether finding nothing is a normal result.
    pub looks_up: bool,
}

/// Only C declares callback types, so their parts are stored as C source.
#[derive(Clone, Debug)]
pub struct Callback {
    pub name: String,
    /// An index into `TOPICS`.
    pub topic: usize,
    pub docs: String,
    pub returns: String,
    pub parameters: Vec<String>,
}

/// The classes, each with the type of the first argument of its methods.
pub const CLASSES: [(&str, &str); 8] = [
    ("Map", "MapId"),
    ("City", "CityId"),
    ("Scene", "SceneId"),
    ("World", "WorldId"),
    ("Facade", "FacadeId"),
    ("Replicator", "ReplicatorId"),
    ("Mirror", "MirrorId"),
    ("Batch", "Batch"),
];

impl Call {
    /// Returns the call's class if it has one, its name in that class, and whether it is an instance
    /// method.
    pub fn member(&self) -> (Option<&'static str>, &str, bool) {
        let first = self.parameters.first().map(|parameter| &parameter.role);
        let member = CLASSES.into_iter().find_map(|(class, receiver)| {
            let name = self.name.strip_prefix(&format!("{}_", class.to_lowercase()))?;
            let is_method =
                matches!(first, Some(Role::Value(of) | Role::In(of)) if of.label() == receiver);
            Some((Some(class), name, is_method))
        });
        member.unwrap_or((None, &self.name, false))
    }

    /// The parameters that a method's caller passes.
    pub fn arguments(&self) -> impl Iterator<Item = &Parameter> {
        let given = self.parameters.iter().skip(self.member().2.into());
        given.filter(|parameter| !matches!(parameter.role, Role::Out(_)))
    }

    pub fn output(&self) -> Option<&Parameter> {
        self.parameters.last().filter(|last| matches!(last.role, Role::Out(_) | Role::Room(_)))
    }
}

#[derive(Default)]
pub struct Api {
    pub level: u64,
    /// In dependency order.
    pub declarations: Vec<Declaration>,
    pub callbacks: Vec<Callback>,
    pub calls: Vec<Call>,
}

impl Api {
    pub fn find(&self, of: &Type) -> Option<&Declaration> {
        let Type::Named(name) = of else { return None };
        self.declarations.iter().find(|declaration| declaration.name == *name)
    }

    /// The class of an object's id.
    pub fn class_of(&self, of: &Type) -> Option<&str> {
        self.find(of).filter(|it| it.is_object()).and_then(|it| it.name.strip_suffix("Id"))
    }

    /// The type of a list's items.
    pub fn items_of(&self, of: &Type) -> Option<&Type> {
        if let Shape::List(items) = &self.find(of)?.shape { Some(items) } else { None }
    }

    /// A type's size and alignment, which are the same on every target.
    pub fn layout(&self, of: &Type) -> (usize, usize) {
        match of {
            Type::Number(name) => [name[1..].parse().map_or(8, |bits: usize| bits / 8); 2].into(),
            Type::Bool => (1, 1),
            Type::Text | Type::Pointer { .. } => (8, 8),
            Type::Array(of, count) => (self.layout(of).0 * count, self.layout(of).1),
            Type::Named(name) => self.find(of).map(|it| (it.size, it.align)).expect(name),
        }
    }

    /// Sets the offsets as a C compiler would, and returns the struct's size and alignment.
    pub fn lay_out(&self, fields: &mut [Field]) -> (usize, usize) {
        let (mut end, mut max_align) = (0_usize, 1);
        for field in fields {
            let (size, align) = self.layout(&field.of);
            field.offset = end.next_multiple_of(align);
            (end, max_align) = (field.offset + size, max_align.max(align));
        }
        (end.next_multiple_of(max_align), max_align)
    }
}
