//! The API, as every language's writer sees it.

use heck::ToUpperCamelCase;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// By its name in Rust.
    Number(String),
    Bool,
    Text,
    /// To the host's own data, or to a buffer of numbers.
    Pointer {
        to: Option<Box<Type>>,
        is_const: bool,
    },
    Array(Box<Type>, usize),
    Named(String),
}

impl Type {
    /// Its part of the name of a list, or of another type that is made for it.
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
    /// Their offsets are from the start of the first.
    pub fields: Vec<Field>,
    /// Whether its one field stands in the union itself.
    pub is_bare: bool,
}

/// Where the fields of every variant start.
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
    /// Its tags count from one.
    Union {
        variants: Vec<Variant>,
        is_input: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    /// How `throng-c` spells it.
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

    /// The value that it may hold, if that is all that it is.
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
    /// With the name of its count.
    Items(Type, String),
    /// With its capacity and its count.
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
    /// Whether finding nothing is an ordinary answer.
    pub looks_up: bool,
}

/// Only C spells these out, so their parts are kept as C.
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
    /// Its class if it has one, its name there, and whether it is called on an instance.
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

    /// The parameters that a method's caller gives.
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
    /// Each after those that it needs.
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

    /// Sets the offsets as C would, and gives the size and alignment of the whole.
    pub fn lay_out(&self, fields: &mut [Field]) -> (usize, usize) {
        let (mut end, mut most) = (0_usize, 1);
        for field in fields {
            let (size, align) = self.layout(&field.of);
            field.offset = end.next_multiple_of(align);
            (end, most) = (field.offset + size, most.max(align));
        }
        (end.next_multiple_of(most), most)
    }
}
