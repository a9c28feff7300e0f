//! Spells types and declarations in C.

use heck::{ToShoutySnakeCase, ToSnakeCase};

use super::{NOTICE, Page};
use crate::model::*;

pub fn spell(of: &Type) -> String {
    match of {
        Type::Number(name) => match name.as_str() {
            "f32" => "float".into(),
            "f64" => "double".into(),
            "usize" => "size_t".into(),
            _ => format!("uint{}_t", &name[1..]),
        },
        Type::Bool => "bool".into(),
        Type::Text => "const char*".into(),
        Type::Pointer { to, is_const } => {
            format!(
                "{}{}*",
                if *is_const { "const " } else { "" },
                to.as_deref().map_or("void".into(), spell)
            )
        }
        Type::Array(of, _) => spell(of),
        Type::Named(name) => format!("Throng{name}"),
    }
}

fn constant_pointer(to: &Type) -> String {
    match spell(to) {
        pointer if pointer.ends_with('*') => format!("{pointer} const*"),
        plain => format!("const {plain}*"),
    }
}

/// Appends an underscore to a name that is a C++ keyword.
pub fn safe(name: &str) -> String {
    if ["class", "friend", "register"].contains(&name) { format!("{name}_") } else { name.into() }
}

fn member(Field { name, of, .. }: &Field) -> String {
    let count = if let Type::Array(_, count) = of { format!("[{count}]") } else { String::new() };
    format!("{} {}{count}", spell(of), safe(name))
}

fn structure(page: &mut Page, name: &str, body: impl FnOnce(&mut Page)) {
    page.block(format!("typedef struct Throng{name} {{"), format!("}} Throng{name};"), body);
}

fn members(page: &mut Page, fields: &[Field]) {
    for field in fields {
        page.wrapped("//", &field.docs);
        page.line(member(field) + ";");
    }
}

fn constants(page: &mut Page, of: &str, constants: impl Iterator<Item = Constant>) {
    page.block("enum {", "};", |page| {
        for Constant { name, docs, value } in constants {
            page.wrapped("//", &docs);
            page.line(format!("{} = {value},", shouted(of, &name)));
        }
    });
}

fn shouted(of: &str, name: &str) -> String {
    format!("THRONG_{}_{}", of.to_shouty_snake_case(), name.to_shouty_snake_case())
}

fn number(page: &mut Page, name: &str, meaning: Meaning, bits: &str, all: &[Constant]) {
    let bits = spell(&Type::Number(bits.into()));
    page.line(match meaning {
        Meaning::Enum | Meaning::Flags => format!("typedef {bits} Throng{name};"),
        Meaning::Id | Meaning::Object => format!("THRONG_ID(Throng{name}, {bits});"),
    });
    if meaning == Meaning::Enum {
        return constants(page, name, all.iter().cloned());
    }
    for constant in all {
        page.wrapped("//", &constant.docs);
        page.line(format!(
            "#define {} THRONG_AS(Throng{name}, {:#x}u)",
            shouted(name, &constant.name),
            constant.value
        ));
    }
}

fn defaults(page: &mut Page, declaration: &Declaration, function: &str) {
    let name = &declaration.name;
    page.line(format!("ThrongStatus {function}(Throng{name}* defaults);"));
    page.block(
        format!("static inline Throng{name} throng_default_{}(void) {{", name.to_snake_case()),
        "}",
        |page| {
            page.line(format!("Throng{name} value;"));
            if declaration.is_sized() {
                page.line("value.size = sizeof value;");
            }
            page.line(format!("{function}(&value);\nreturn value;"));
        },
    );
}

fn union(
    page: &mut Page,
    Declaration { name, docs, size, .. }: &Declaration,
    variants: &[Variant],
) {
    let with_fields = || variants.iter().filter(|it| !it.fields.is_empty());
    for variant in with_fields().filter(|it| !it.is_bare) {
        structure(page, &format!("{name}{}", variant.name), |page| members(page, &variant.fields));
        page.line("");
    }
    page.line(format!("// The tags of a Throng{name}."));
    let tag = |(value, it): (u64, &Variant)| Constant {
        name: it.name.clone(),
        docs: it.docs.clone(),
        value,
    };
    constants(page, name, (1..).zip(variants).map(tag));
    page.line("");
    page.wrapped("//", docs);
    structure(page, name, |page| {
        page.block("// The variant. The union member of the same name, if there is one, holds its fields.\nuint32_t tag;\nunion {", "};", |page| {
            for it in with_fields() {
                let of = if it.is_bare { spell(&it.fields[0].of) } else { format!("Throng{name}{}", it.name) };
                page.line(format!("{of} {};", it.name.to_snake_case()));
            }
            page.line(format!("uint64_t spare[{}];", (size - VARIANT_OFFSET) / 8));
        });
    });
}

fn constructor(page: &mut Page, name: &str, variant: &Variant) {
    let (own, parameters): (_, Vec<_>) =
        (variant.name.to_snake_case(), variant.fields.iter().map(member).collect());
    let parameters = if parameters.is_empty() { vec!["void".into()] } else { parameters };
    page.list(
        &format!("static inline Throng{name} throng_{}_{own}", name.to_snake_case()),
        &parameters,
        " {",
    );
    page.indented(|page| {
        page.line(format!(
            "Throng{name} made;\nmemset(&made, 0, sizeof made);\nmade.tag = {};",
            shouted(name, &variant.name)
        ));
        for Field { name, .. } in &variant.fields {
            let place = if variant.is_bare { own.clone() } else { format!("{own}.{name}") };
            page.line(format!("made.{place} = {name};"));
        }
        page.line("return made;");
    });
    page.line("}");
}

pub(super) fn declaration(page: &mut Page, declaration: &Declaration) {
    let name = &declaration.name;
    if !matches!(declaration.shape, Shape::Union { .. }) {
        page.wrapped("//", &declaration.docs);
    }
    match &declaration.shape {
        Shape::Number { meaning, bits, constants } => number(page, name, *meaning, bits, constants),
        Shape::List(of) => structure(page, name, |page| {
            page.line(format!("{} items;\nsize_t count;", constant_pointer(of)))
        }),
        Shape::Record { fields, defaults: function } => {
            structure(page, name, |page| members(page, fields));
            function.iter().for_each(|function| defaults(page, declaration, function));
        }
        Shape::Union { variants, is_input } => {
            union(page, declaration, variants);
            variants
                .iter()
                .filter(|_| *is_input)
                .for_each(|variant| constructor(page, name, variant));
        }
    }
}

pub(super) fn parameter(Parameter { name, role }: &Parameter) -> Vec<String> {
    match role {
        Role::Value(of) => vec![format!("{} {name}", spell(of))],
        Role::Name => vec![format!("const char* {name}")],
        Role::In(of) => vec![format!("{} {name}", constant_pointer(of))],
        Role::Items(of, count) => {
            vec![format!("{} {name}", constant_pointer(of)), format!("size_t {count}")]
        }
        Role::Room(of) => vec![
            format!("{}* {name}", spell(of)),
            "size_t capacity".into(),
            "uint64_t* count".into(),
        ],
        Role::Out(of) => vec![format!("{}* {name}", spell(of))],
        Role::Callback(of) => vec![format!("Throng{of} {name}")],
    }
}

pub(super) fn assertions(page: &mut Page, Declaration { name, size, shape, .. }: &Declaration) {
    let places: Vec<(String, usize)> = match shape {
        Shape::Record { fields, .. } => {
            fields.iter().map(|it| (safe(&it.name), it.offset)).collect()
        }
        Shape::Union { variants, .. } => {
            let of_variant = |variant: &Variant| -> Vec<_> {
                let member = |it: &Field| {
                    if variant.is_bare { String::new() } else { format!(".{}", it.name) }
                };
                let place = |it: &Field| {
                    (variant.name.to_snake_case() + &member(it), VARIANT_OFFSET + it.offset)
                };
                variant.fields.iter().map(place).collect()
            };
            variants.iter().flat_map(of_variant).collect()
        }
        Shape::List(_) => vec![("count".into(), 8)],
        Shape::Number { .. } => return,
    };
    page.line(format!("THRONG_SIZE({name}, {size});"));
    let places = places.iter().filter(|(_, offset)| *offset > 0);
    places
        .for_each(|(member, offset)| page.line(format!("THRONG_AT({name}, {member}, {offset});")));
}

/// One invocation of every call, for the misuse test. It passes the test's object ids, and zero for all
/// else.
pub fn sweep(api: &Api) -> String {
    let mut page = Page::default();
    page.line(format!(
        "// {NOTICE}\n// CALL(whether it takes an id, whether it needs a pointer, the call)"
    ));
    for call in api.calls.iter().filter(|call| call.member().1 != "destroy") {
        let object =
            |it: &Parameter| if let Role::Value(of) = &it.role { api.class_of(of) } else { None };
        let argument = |it: &Parameter| match object(it) {
            Some(class) => vec![class.to_lowercase()],
            None => vec!["0".into(); parameter(it).len()],
        };
        let has_id = call.parameters.iter().any(|it| object(it).is_some());
        let has_pointer = call
            .parameters
            .iter()
            .any(|it| matches!(it.role, Role::Name | Role::In(_) | Role::Out(_) | Role::Room(_)));
        let arguments: Vec<String> = call.parameters.iter().flat_map(argument).collect();
        page.line(format!(
            "CALL({has_id}, {has_pointer}, throng_{}({}));",
            call.name,
            arguments.join(", ")
        ));
    }
    page.text
}
