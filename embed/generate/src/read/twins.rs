//! Reads the twins, and checks that they cover every field and variant of their Rust types.

use std::collections::BTreeMap;

use heck::ToShoutySnakeCase;
use syn::{Fields, Item, ItemEnum, ItemStruct};

use super::natives::{Native, Natives};
use super::syntax::{self, arguments, docs, name_of};
use crate::model::{
    Api, Constant, Declaration, Field, Meaning, Shape, Type, VARIANT_OFFSET, Variant,
};

const NUMBERS: [&str; 7] = ["u8", "u16", "u32", "u64", "usize", "f32", "f64"];

pub struct Reader {
    pub api: Api,
    /// The items that are not declared yet, each with the name of its enclosing macro.
    waiting: BTreeMap<String, (String, Item)>,
    /// The topic of each struct and enum, by name.
    topics: BTreeMap<String, usize>,
    constants: Vec<(String, Constant)>,
    /// The defaults function of each struct that is declared outside `records!`.
    defaults: BTreeMap<String, String>,
    natives: Natives,
}

fn field(name: &str, docs: &str, of: Type) -> Field {
    Field { name: name.into(), docs: docs.into(), of, offset: 0 }
}

fn or(docs: String, native: &Native) -> String {
    if docs.is_empty() { native.docs.clone() } else { docs }
}

fn check_complete<'a>(twin: &str, native: &Native, has: impl Iterator<Item = &'a String> + Clone) {
    for member in &native.members {
        assert!(has.clone().any(|name| *name == member.name), "{twin} lacks `{}`", member.name);
    }
}

impl Reader {
    pub fn new(items: &[(usize, Item)], natives: Natives) -> Self {
        let (waiting, topics, constants, defaults) = Default::default();
        let mut reader =
            Self { api: Api::default(), waiting, topics, constants, defaults, natives };
        items.iter().for_each(|(topic, item)| reader.note(*topic, "", item));
        reader
    }

    fn add_waiting(&mut self, name: &syn::Ident, topic: usize, within: &str, item: &Item) {
        self.waiting.insert(name.to_string(), (within.into(), item.clone()));
        self.topics.insert(name.to_string(), topic);
    }

    fn note(&mut self, topic: usize, within: &str, item: &Item) {
        match item {
            Item::Struct(it) if !within.is_empty() || arguments(&it.attrs, "repr").is_some() => {
                self.add_waiting(&it.ident, topic, within, item)
            }
            Item::Enum(it) if !within.is_empty() => {
                self.add_waiting(&it.ident, topic, within, item)
            }
            Item::Const(it) if it.ident == "API_LEVEL" => self.api.level = syntax::value(&it.expr),
            Item::Const(it) if matches!(it.vis, syn::Visibility::Public(_)) => {
                let of = name_of(&it.ty).0;
                let name = it.ident.to_string().replacen(
                    &format!("{}_", of.to_shouty_snake_case()),
                    "",
                    1,
                );
                self.constants.push((
                    of,
                    Constant { name, docs: docs(&it.attrs), value: syntax::value(&it.expr) },
                ));
            }
            Item::Macro(it) => match it.mac.path.segments[0].ident.to_string().as_str() {
                name @ ("enums" | "flags" | "ids" | "records" | "unions") => {
                    let file: syn::File = it.mac.parse_body().expect("a macro holds items");
                    file.items.iter().for_each(|item| self.note(topic, name, item));
                }
                "defaults" => {
                    let text = it.mac.tokens.to_string();
                    let mut words = text.split(',').map(|word| word.trim().to_owned());
                    self.defaults.extend(words.next().zip(words.next()));
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// Declares the twins that no call uses.
    pub fn finish(mut self) -> Api {
        let is_twin = |(name, (within, _)): (&String, &(String, Item))| {
            (!within.is_empty()).then(|| name.clone())
        };
        while let Some(name) = self.waiting.iter().find_map(is_twin) {
            self.named(&name);
        }
        self.api
    }

    /// Resolves a type, and declares it first if necessary.
    pub fn resolve(&mut self, of: &syn::Type) -> Type {
        if let syn::Type::Array(array) = of {
            return Type::Array(
                self.resolve(&array.elem).into(),
                syntax::value(&array.len) as usize,
            );
        }
        match name_of(of) {
            (name, Some(to)) if name == "Pointer" => match name_of(to).0.as_str() {
                "Constant" => Type::Pointer { to: None, is_const: true },
                _ => Type::Pointer { to: Some(self.resolve(to).into()), is_const: false },
            },
            (name, Some(argument)) => {
                let argument = self.resolve(argument);
                self.generic(&name, argument)
            }
            (name, None) => self.named(&name),
        }
    }

    fn named(&mut self, name: &str) -> Type {
        match name {
            "Bool" => return Type::Bool,
            "Text" => return Type::Text,
            "Untyped" | "User" | "Slot" => return Type::Pointer { to: None, is_const: false },
            "Direction" => return self.named("Vector"),
            "Heading" => return self.named("f32"),
            "Height" => return self.named("f64"),
            _ if NUMBERS.contains(&name) => return Type::Number(name.into()),
            _ => {}
        }
        match self.waiting.remove(name) {
            Some((within, Item::Struct(it))) if matches!(it.fields, Fields::Unnamed(_)) => {
                self.number(&within, &it)
            }
            Some((_, Item::Struct(it))) => self.record(&it),
            Some((within, Item::Enum(it))) if within == "enums" => self.choice(&it),
            Some((_, Item::Enum(it))) => self.union(&it),
            _ => {
                assert!(self.api.find(&Type::Named(name.into())).is_some(), "{name} is not a twin")
            }
        }
        Type::Named(name.into())
    }

    fn rust(&self, of: &Type) -> String {
        match of {
            Type::Number(name) => name.clone(),
            Type::Pointer { .. } => "Untyped".into(),
            Type::Array(of, count) => format!("[{}; {count}]", self.rust(of)),
            _ => self.api.find(of).map_or(of.label(), |it| it.rust.clone()),
        }
    }

    fn generic(&mut self, generic: &str, of: Type) -> Type {
        let (label, rust) = (of.label(), format!("{generic}<{}>", self.rust(&of)));
        // A list goes in the header of its items.
        let topic = self.api.find(&of).map_or(0, |it| it.topic);
        let (name, docs, mut fields) = match generic {
            "List" => (format!("{label}List"), "A contiguous array of items.", Vec::new()),
            "PerKind" => {
                let fields = ["people", "vehicles"].map(|kind| field(kind, "", of.clone()));
                (
                    format!("{label}PerKind"),
                    "One value for people and one for vehicles.",
                    fields.into(),
                )
            }
            "Optional" => {
                let fields = vec![field("is_set", "", Type::Bool), field("value", "", of.clone())];
                (format!("Optional{label}"), "An optional value.", fields)
            }
            _ => panic!("{generic} is not a twin"),
        };
        if self.api.find(&Type::Named(name.clone())).is_none() {
            let ((size, align), shape) = match generic {
                "List" => ((16, 8), Shape::List(of)),
                _ => (self.api.lay_out(&mut fields), Shape::Record { fields, defaults: None }),
            };
            self.api.declarations.push(Declaration {
                name: name.clone(),
                rust,
                topic,
                docs: docs.into(),
                size,
                align,
                shape,
            });
        }
        Type::Named(name)
    }

    fn native(&self, attributes: &[syn::Attribute]) -> Native {
        arguments(attributes, "of").map(|path| self.natives.find(&path)).unwrap_or_default()
    }

    fn declare(
        &mut self,
        name: &syn::Ident,
        docs: String,
        (size, align): (usize, usize),
        shape: Shape,
    ) {
        self.api.declarations.push(Declaration {
            name: name.to_string(),
            rust: name.to_string(),
            topic: self.topics[&name.to_string()],
            docs,
            size,
            align,
            shape,
        });
    }

    fn number(&mut self, within: &str, item: &ItemStruct) {
        let (native, bits) =
            (self.native(&item.attrs), name_of(&item.fields.iter().next().expect("bits").ty).0);
        let meaning = match arguments(&item.attrs, "object") {
            Some(_) => Meaning::Object,
            None if within == "flags" => Meaning::Flags,
            None => Meaning::Id,
        };
        let flags = native.members.iter().map(|it| Constant {
            name: it.name.clone(),
            docs: it.docs.clone(),
            value: it.value,
        });
        let own = self
            .constants
            .iter()
            .filter(|(of, _)| item.ident == of)
            .map(|(_, constant)| constant.clone());
        let (constants, layout) =
            (flags.chain(own).collect(), self.api.layout(&Type::Number(bits.clone())));
        self.declare(
            &item.ident,
            or(docs(&item.attrs), &native),
            layout,
            Shape::Number { meaning, bits, constants },
        );
    }

    fn choice(&mut self, item: &ItemEnum) {
        let native = self.native(&item.attrs);
        let constant = |(value, variant): (u64, &syn::Variant)| {
            let name = variant.ident.to_string();
            Constant { docs: native.member(&name).docs, name, value }
        };
        let constants: Vec<_> = (0..).zip(&item.variants).map(constant).collect();
        check_complete(&item.ident.to_string(), &native, constants.iter().map(|it| &it.name));
        let shape = Shape::Number { meaning: Meaning::Enum, bits: "u8".into(), constants };
        self.declare(&item.ident, or(docs(&item.attrs), &native), (1, 1), shape);
    }

    fn fields(&mut self, twin: &str, fields: &Fields, native: &Native) -> Vec<Field> {
        let one = |it: &syn::Field| {
            let name = it.ident.as_ref().expect("a twin's fields have names").to_string();
            let mut docs = or(docs(&it.attrs), &native.member(&name));
            if name_of(&it.ty).0 == "Heading" {
                docs = "The facing direction: the yaw about the host's up axis, in radians.".into();
            }
            field(&name, &docs, self.resolve(&it.ty))
        };
        let fields: Vec<Field> = fields.iter().map(one).collect();
        check_complete(twin, native, fields.iter().map(|it| &it.name));
        fields
    }

    fn record(&mut self, item: &ItemStruct) {
        let (native, name) = (self.native(&item.attrs), item.ident.to_string());
        let mut fields = self.fields(&name, &item.fields, &native);
        if arguments(&item.attrs, "first").is_some() {
            fields.insert(
                0,
                field("size", "The size of this struct, in bytes.", Type::Number("u32".into())),
            );
        }
        if let Some(bytes) = arguments(&item.attrs, "spare") {
            let of = Type::Array(Type::Number("u8".into()).into(), bytes.parse().expect("a count"));
            fields.push(field("spare", "Reserved for future fields.", of));
        }
        let (layout, last) = (self.api.lay_out(&mut fields), &fields[fields.len() - 1]);
        // A future field would go in that padding, and so be read from an older struct that lacks it.
        let is_padded = last.offset + self.api.layout(&last.of).0 < layout.0;
        assert!(!(is_padded && fields[0].name == "size"), "{name} has a size, and ends in padding");
        let input = arguments(&item.attrs, "input")
            .and_then(|text| Some(text.rsplit(',').next()?.to_owned()));
        let defaults = input.or(self.defaults.get(&name).cloned());
        self.declare(
            &item.ident,
            or(docs(&item.attrs), &native),
            layout,
            Shape::Record { fields, defaults },
        );
    }

    fn union(&mut self, item: &ItemEnum) {
        let native = self.native(&item.attrs);
        let variant = |it: &syn::Variant| {
            let (name, native) = (it.ident.to_string(), native.member(&it.ident.to_string()));
            let mut fields = self.fields(&name, &it.fields, &native);
            self.api.lay_out(&mut fields);
            let is_bare = fields.len() == 1
                && it.fields.iter().all(|it| arguments(&it.attrs, "is").is_some());
            Variant { name, docs: native.docs, fields, is_bare }
        };
        let variants: Vec<Variant> = item.variants.iter().map(variant).collect();
        check_complete(&item.ident.to_string(), &native, variants.iter().map(|it| &it.name));
        let words: usize =
            arguments(&item.attrs, "words").and_then(|it| it.parse().ok()).expect("words");
        let shape = Shape::Union { variants, is_input: arguments(&item.attrs, "input").is_some() };
        self.declare(
            &item.ident,
            or(docs(&item.attrs), &native),
            (VARIANT_OFFSET + 8 * words, 8),
            shape,
        );
    }
}
