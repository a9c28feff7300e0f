//! The layout tables that JavaScript uses to read and write memory, and the TypeScript types.
//! JavaScript gets every call that has no callback and no pointer to the host's own data.

use heck::ToLowerCamelCase;

use super::{NOTICE, Page};
use crate::model::*;

/// A type and all the types that it contains.
fn reach(api: &Api, of: &Type, found: &mut Vec<Type>) {
    if found.contains(of) {
        return;
    }
    found.push(of.clone());
    let parts: Vec<&Type> = match (of, api.find(of).map(|it| &it.shape)) {
        (Type::Array(of, _), _) => vec![of],
        (_, Some(Shape::List(of))) => vec![of],
        (_, Some(Shape::Record { fields, .. })) => shown(fields).map(|it| &it.of).collect(),
        (_, Some(Shape::Union { variants, .. })) => {
            variants.iter().flat_map(|it| &it.fields).map(|it| &it.of).collect()
        }
        _ => Vec::new(),
    };
    parts.into_iter().for_each(|part| reach(api, part, found));
}

fn shown(fields: &[Field]) -> impl Iterator<Item = &Field> {
    fields.iter().filter(|it| !["spare", "size"].contains(&it.name.as_str()))
}

fn types_of<'a>(api: &Api, calls: impl IntoIterator<Item = &'a Call>) -> Vec<Type> {
    let mut found = vec![];
    for parameter in calls.into_iter().flat_map(|call| &call.parameters) {
        match &parameter.role {
            Role::Value(of)
            | Role::In(of)
            | Role::Items(of, _)
            | Role::Room(of)
            | Role::Out(of) => reach(api, of, &mut found),
            Role::Callback(_) => found.push(Type::Pointer { to: None, is_const: true }),
            Role::Name => {}
        }
    }
    found
}

fn calls(api: &Api) -> Vec<&Call> {
    let is_foreign = |of: &Type| {
        matches!(of, Type::Pointer { .. }) || ["Type", "FacadeId"].contains(&of.label().as_str())
    };
    api.calls.iter().filter(|&call| !types_of(api, [call]).iter().any(is_foreign)).collect()
}

fn all_types(api: &Api) -> Vec<Type> {
    let mut found = types_of(api, calls(api));
    reach(api, &Type::Named("Status".into()), &mut found);
    found.sort_by_key(Type::label);
    found
}

fn table(fields: &[Field], start: usize) -> String {
    let entry = |it: &Field| {
        format!(
            "[\"{}\", \"{}\", {}]",
            it.name.to_lower_camel_case(),
            it.of.label(),
            start + it.offset
        )
    };
    format!("[{}]", shown(fields).map(entry).collect::<Vec<_>>().join(", "))
}

fn layout(api: &Api, of: &Type) -> String {
    let declaration = api.find(of);
    match (of, declaration.map(|it| &it.shape)) {
        (Type::Array(of, count), _) => {
            format!("kind: \"array\", of: \"{}\", count: {count}", of.label())
        }
        (_, Some(Shape::Number { meaning: Meaning::Enum, constants, .. })) => {
            let names: Vec<_> = constants.iter().map(|it| it.name.to_lower_camel_case()).collect();
            format!("kind: \"enum\", names: {names:?}")
        }
        (_, Some(Shape::Number { meaning: Meaning::Object, .. })) => {
            format!("kind: \"object\", of: \"{}\"", api.class_of(of).unwrap_or_default())
        }
        (Type::Number(bits), _) | (_, Some(Shape::Number { bits, .. })) => {
            format!("kind: \"number\", bits: \"{bits}\"")
        }
        (_, Some(Shape::List(of))) => format!("kind: \"list\", of: \"{}\"", of.label()),
        (_, Some(Shape::Record { fields, defaults })) => match declaration
            .and_then(Declaration::optional)
        {
            Some(value) => format!(
                "kind: \"optional\", of: \"{}\", offset: {}",
                value.of.label(),
                value.offset
            ),
            None => {
                let defaults =
                    defaults.as_ref().map(|it| format!(", defaults: {it:?}")).unwrap_or_default();
                let is_sized = declaration.is_some_and(Declaration::is_sized);
                format!(
                    "kind: \"record\", isSized: {is_sized}{defaults}, fields: {}",
                    table(fields, 0)
                )
            }
        },
        (_, Some(Shape::Union { variants, .. })) => {
            let entry = |it: &Variant| {
                format!(
                    "\n    [\"{}\", {}]",
                    it.name.to_lower_camel_case(),
                    table(&it.fields, VARIANT_OFFSET)
                )
            };
            format!(
                "kind: \"union\", variants: [{}]",
                variants.iter().map(entry).collect::<Vec<_>>().join(",")
            )
        }
        _ => format!("kind: \"{}\"", of.label().to_lowercase()),
    }
}

/// The flags and the ids that have constants.
fn constants(api: &Api) -> Vec<(&Declaration, &str, &[Constant])> {
    let with_constants = |of: &Type| match api.find(of).map(|it| (it, &it.shape))? {
        (it, Shape::Number { meaning, bits, constants })
            if *meaning != Meaning::Enum && !constants.is_empty() =>
        {
            Some((it, if bits == "u64" { "n" } else { "" }, &constants[..]))
        }
        _ => None,
    };
    all_types(api).iter().filter_map(with_constants).collect()
}

pub fn schema(api: &Api) -> String {
    let mut page = Page::default();
    page.line(format!("// {NOTICE}\n\nexport const apiLevel = {};\n", api.level));
    page.block(
        "/** @type {Record<string, import(\"./schema.js\").Layout>} */\nexport const layouts = {",
        "};\n",
        |page| {
            for of in all_types(api) {
                page.line(format!(
                    "{}: {{ size: {}, {} }},",
                    of.label(),
                    api.layout(&of).0,
                    layout(api, &of)
                ));
            }
        },
    );
    page.block("/** @type {import(\"./schema.js\").Call[]} */\nexport const calls = [", "];\n", |page| {
        for call in calls(api) {
            let parameter = |Parameter { name, role }: &Parameter| {
                let (role, of) = match role {
                    Role::Value(of) => ("value", of.label()),
                    Role::In(of) => ("in", of.label()),
                    Role::Items(of, _) => ("items", of.label()),
                    Role::Room(of) => ("room", of.label()),
                    Role::Out(of) => ("out", of.label()),
                    _ => ("name", "Text".into()),
                };
                format!("[\"{}\", \"{role}\", \"{of}\"]", name.to_lower_camel_case())
            };
            let ((class, name, is_method), parameters) = (call.member(), call.parameters.iter().map(parameter).collect::<Vec<_>>());
            page.line(format!(
                "{{ symbol: \"throng_{}\", owner: \"{}\", name: \"{}\", isMethod: {is_method}, looksUp: {},\n    parameters: [{}] }},",
                call.name,
                class.unwrap_or_default(),
                name.to_lower_camel_case(),
                call.looks_up,
                parameters.join(", "),
            ));
        }
    });
    page.block("export const constants = {", "};", |page| {
        for (it, suffix, all) in constants(api) {
            let all: Vec<_> = all
                .iter()
                .map(|it| format!("{}: {}{suffix}", it.name.to_lower_camel_case(), it.value))
                .collect();
            page.line(format!("{}: {{ {} }},", it.name, all.join(", ")));
        }
    });
    page.text
}

/// The type of an output, or with `is_given` the type of an input.
fn spell(api: &Api, of: &Type, is_given: bool) -> String {
    let declaration = api.find(of);
    match (of, api.items_of(of), declaration.and_then(Declaration::optional)) {
        (Type::Number(bits), ..) => if bits == "u64" { "bigint" } else { "number" }.into(),
        (Type::Bool, ..) => "boolean".into(),
        (Type::Text, ..) => "string".into(),
        (Type::Array(of, _), ..) => format!("{}[]", spell(api, of, is_given)),
        (_, Some(Type::Number(bits)), _) => {
            let family = if bits.starts_with('f') {
                "Float"
            } else if bits == "u64" {
                "BigUint"
            } else {
                "Uint"
            };
            format!("{family}{}Array", &bits[1..])
        }
        (_, Some(items), _) => format!("Items<{}>", spell(api, items, false)),
        (.., Some(value)) => format!("{} | undefined", spell(api, &value.of, is_given)),
        _ if is_given
            && matches!(
                declaration.map(|it| &it.shape),
                Some(Shape::Record { .. } | Shape::Union { .. })
            ) =>
        {
            format!("Given<{}>", of.label())
        }
        _ => api.class_of(of).map_or(of.label(), Into::into),
    }
}

fn docs(page: &mut Page, text: &str) {
    match text.len() {
        0 => {}
        1..=84 => page.line(format!("/** {text} */")),
        _ => {
            page.line("/**");
            page.wrapped(" *", text);
            page.line(" */");
        }
    }
}

fn members(page: &mut Page, api: &Api, fields: &[Field]) {
    for field in shown(fields) {
        docs(page, &field.docs);
        page.line(format!(
            "{}: {};",
            field.name.to_lower_camel_case(),
            spell(api, &field.of, false)
        ));
    }
}

fn declaration(page: &mut Page, api: &Api, it: &Declaration) {
    let name = &it.name;
    docs(page, &it.docs);
    match &it.shape {
        Shape::Number { meaning: Meaning::Enum, constants, .. } => {
            let names: Vec<_> = constants
                .iter()
                .map(|it| format!("\n    | {:?}", it.name.to_lower_camel_case()))
                .collect();
            page.line(format!("export type {name} ={};", names.concat()));
        }
        Shape::Number { bits, .. } => page.line(format!(
            "export type {name} = {};",
            spell(api, &Type::Number(bits.clone()), false)
        )),
        Shape::Record { fields, .. } => {
            page.block(format!("export interface {name} {{"), "}", |page| {
                members(page, api, fields)
            })
        }
        Shape::Union { variants, .. } => page.block(format!("export type {name} ="), ";", |page| {
            for variant in variants {
                page.block("| {", "}", |page| {
                    docs(page, &variant.docs);
                    page.line(format!("tag: {:?};", variant.name.to_lower_camel_case()));
                    members(page, api, &variant.fields);
                });
            }
        }),
        Shape::List(_) => {}
    }
}

fn method(page: &mut Page, api: &Api, call: &Call) {
    let parameter = |Parameter { name, role }: &Parameter| {
        let name = name.to_lower_camel_case();
        match role {
            Role::Value(of) | Role::In(of) => format!("{name}: {}", spell(api, of, true)),
            Role::Items(of, _) => format!("{name}: Iterable<{}>", spell(api, of, true)),
            Role::Room(_) => "most?: number".into(),
            _ => format!("{name}: string"),
        }
    };
    let gives = match call.output().map(|it| &it.role) {
        Some(Role::Room(of)) => format!("{}[]", spell(api, of, false)),
        Some(Role::Out(of)) => {
            spell(api, of, false) + if call.looks_up { " | undefined" } else { "" }
        }
        _ => "void".into(),
    };
    docs(page, &call.docs);
    page.list(
        &call.member().1.to_lower_camel_case(),
        &call.arguments().map(parameter).collect::<Vec<_>>(),
        &format!(": {gives};"),
    );
}

pub fn types(api: &Api) -> String {
    let mut page = Page::default();
    page.line(format!("// {NOTICE}\n\nimport type {{ Given, Items }} from \"./index.js\";"));
    for it in all_types(api).iter().filter_map(|of| api.find(of)) {
        if !(it.is_object() || it.optional().is_some() || matches!(it.shape, Shape::List(_))) {
            page.line("");
            declaration(&mut page, api, it);
        }
    }
    let methods = |page: &mut Page, class: Option<&str>, are_methods: bool| {
        let own = calls(api)
            .into_iter()
            .filter(|call| (call.member().0, call.member().2) == (class, are_methods));
        own.for_each(|call| method(page, api, call));
    };
    let classes = || {
        CLASSES
            .iter()
            .map(|it| it.0)
            .filter(|&class| calls(api).iter().any(|it| it.member().0 == Some(class)))
    };
    for class in classes() {
        page.block(format!("\nexport interface {class} {{"), "}", |page| {
            methods(page, Some(class), true)
        });
    }
    page.block("\n/** A loaded module. */\nexport interface Api {", "}", |page| {
        methods(page, None, false);
        classes().for_each(|class| {
            page.block(format!("{class}: {{"), "};", |page| methods(page, Some(class), false))
        });
        for (it, _, all) in constants(api) {
            page.block(format!("{}: {{", it.name), "};", |page| {
                for constant in all {
                    docs(page, &constant.docs);
                    page.line(format!("{}: {};", constant.name.to_lower_camel_case(), it.name));
                }
            });
        }
    });
    page.text
}
