//! The C# types and methods. Every struct is passed by pointer, so only strings are marshalled.

use heck::{ToLowerCamelCase, ToUpperCamelCase};

use super::{NOTICE, Page};
use crate::model::*;

/// Types that are renamed because `System` or `UnityEngine` has a type of the same name.
const RENAMED: [(&str, &str); 7] = [
    ("Type", "TypeId"),
    ("Time", "StepTime"),
    ("Input", "StepInput"),
    ("Light", "SignalLight"),
    ("Event", "FrameEvent"),
    ("Tree", "TaskTree"),
    ("Behaviour", "BehaviourSettings"),
];

fn spell(api: &Api, of: &Type) -> String {
    match (of, api.items_of(of)) {
        (_, Some(items)) => format!("Items<{}>", spell(api, items)),
        (Type::Number(name), _) => {
            let names = [
                ("u8", "byte"),
                ("u16", "ushort"),
                ("u32", "uint"),
                ("u64", "ulong"),
                ("f32", "float"),
                ("f64", "double"),
            ];
            names.iter().find(|(rust, _)| rust == name).expect(name).1.into()
        }
        (Type::Bool, _) => "bool".into(),
        (Type::Pointer { .. }, _) => "IntPtr".into(),
        (Type::Array(of, _), _) => spell(api, of),
        _ => {
            let label = of.label();
            RENAMED.iter().find(|it| it.0 == label).map_or(label, |it| it.1.into())
        }
    }
}

fn summary(page: &mut Page, docs: &str) {
    let escaped = docs.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    if !docs.is_empty() {
        page.wrapped("///", &format!("<summary>{escaped}</summary>"));
    }
}

fn local(name: &str) -> String {
    match name.to_lower_camel_case() {
        word if ["event", "base", "class", "from", "object"].contains(&word.as_str()) => {
            format!("@{word}")
        }
        word => word,
    }
}

/// C# does not allow a member to have the name of its enclosing type.
fn member(name: &str, within: &str) -> String {
    let name = name.to_upper_camel_case();
    if name == within { "Id".into() } else { name }
}

fn structure(
    page: &mut Page,
    (name, docs, size): (&str, &str, usize),
    body: impl FnOnce(&mut Page),
) {
    summary(page, docs);
    page.block(format!("[StructLayout(LayoutKind.Explicit, Size = {size})]\npublic unsafe partial struct {name}\n{{"), "}\n", body);
}

fn fields(page: &mut Page, api: &Api, within: &str, fields: &[Field]) {
    for Field { name, docs, of, offset } in fields.iter().filter(|it| it.name != "spare") {
        let (public, kind) = (member(name, within), spell(api, of));
        if let Type::Array(_, count) = of {
            let private = name.to_lower_camel_case();
            page.line(format!("[FieldOffset({offset})] private fixed {kind} {private}[{count}];"));
            summary(page, docs);
            page.line(format!("public Span<{kind}> {public} => MemoryMarshal.CreateSpan(ref {private}[0], {count});"));
        } else {
            summary(page, docs);
            page.line(format!("[FieldOffset({offset})] public {kind} {public};"));
        }
    }
}

fn constants(page: &mut Page, start: &str, constants: impl Iterator<Item = Constant>) {
    page.block(format!("{start}\n{{"), "}\n", |page| {
        for Constant { name, docs, value } in constants {
            summary(page, &docs);
            page.line(format!("{} = {value},", name.to_upper_camel_case()));
        }
    });
}

fn union(page: &mut Page, api: &Api, it: &Declaration, variants: &[Variant], is_input: bool) {
    let name = &it.name;
    let tag = |(value, it): (u64, &Variant)| Constant {
        name: it.name.clone(),
        docs: it.docs.clone(),
        value,
    };
    constants(page, &format!("public enum {name}Tag : uint"), (1..).zip(variants).map(tag));
    let with_fields = || variants.iter().filter(|it| !it.fields.is_empty());
    for variant in with_fields().filter(|it| !it.is_bare) {
        let (own, size) =
            (format!("{name}{}", variant.name), api.lay_out(&mut variant.fields.clone()).0);
        structure(page, (&own, &variant.docs, size), |page| {
            fields(page, api, &own, &variant.fields)
        });
    }
    structure(page, (name, &it.docs, it.size), |page| {
        page.line(format!("[FieldOffset(0)] public {name}Tag Tag;\n[FieldOffset({VARIANT_OFFSET})] private ulong alignment;"));
        for it in with_fields() {
            let of = if it.is_bare {
                spell(api, &it.fields[0].of)
            } else {
                format!("{name}{}", it.name)
            };
            page.line(format!("[FieldOffset({VARIANT_OFFSET})] public {of} {};", it.name));
        }
        for it in variants.iter().filter(|_| is_input) {
            let parameters: Vec<_> = it
                .fields
                .iter()
                .map(|it| format!("{} {}", spell(api, &it.of), local(&it.name)))
                .collect();
            summary(page, &it.docs);
            page.list(&format!("public static {name} New{}", it.name), &parameters, "");
            page.block("{", "}", |page| {
                page.line(format!("var made = new {name} {{ Tag = {name}Tag.{} }};", it.name));
                for field in &it.fields {
                    let inner = if it.is_bare {
                        String::new()
                    } else {
                        format!(".{}", member(&field.name, ""))
                    };
                    page.line(format!("made.{}{inner} = {};", it.name, local(&field.name)));
                }
                page.line("return made;");
            });
        }
    });
}

fn declaration(page: &mut Page, api: &Api, it: &Declaration) {
    let name = spell(api, &Type::Named(it.name.clone()));
    match &it.shape {
        Shape::Number { meaning, bits, constants: all } => {
            summary(page, &it.docs);
            let (flags, bits) = (
                if *meaning == Meaning::Flags { "[Flags]\n" } else { "" },
                spell(api, &Type::Number(bits.clone())),
            );
            let has_zero = all.iter().any(|it| it.value == 0);
            let none = (!has_zero).then(|| Constant {
                name: "None".into(),
                docs: String::new(),
                value: 0,
            });
            constants(
                page,
                &format!("{flags}public enum {name} : {bits}"),
                none.into_iter().chain(all.iter().cloned()),
            );
        }
        Shape::Record { fields: all, defaults } => {
            structure(page, (&name, &it.docs, it.size), |page| {
                fields(page, api, &name, all);
                if let Some(function) = defaults {
                    let size = if it.is_sized() {
                        format!(" {{ Size = {} }}", it.size)
                    } else {
                        "()".into()
                    };
                    page.block(format!("/// <summary>Returns the default values.</summary>\npublic static {name} Default()\n{{"), "}", |page| {
                    page.line(format!("var value = new {name}{size};\nNative.Check(Native.{function}(&value));\nreturn value;"));
                });
                }
            })
        }
        Shape::Union { variants, is_input } => union(page, api, it, variants, *is_input),
        Shape::List(_) => {}
    }
}

fn import(page: &mut Page, name: &str, parameters: &[String]) {
    page.line("[DllImport(Library, CallingConvention = CallingConvention.Cdecl)]");
    page.list(&format!("internal static extern Status {name}"), parameters, ";");
}

fn imported(api: &Api, Parameter { name, role }: &Parameter) -> String {
    let name = local(name);
    match role {
        Role::Value(Type::Bool) => format!("byte {name}"),
        Role::Value(of) => format!("{} {name}", spell(api, of)),
        Role::Name => format!("[MarshalAs(UnmanagedType.LPUTF8Str)] string {name}"),
        Role::In(_) | Role::Out(_) => format!("void* {name}"),
        Role::Items(_, count) => format!("void* {name}, nuint {}", local(count)),
        Role::Room(_) => format!("void* {name}, nuint capacity, ulong* count"),
        Role::Callback(_) => format!("IntPtr {name}"),
    }
}

/// A method's return type, the declaration of its output local, and the expression that converts the
/// local.
fn result(api: &Api, call: &Call) -> Option<[String; 3]> {
    let Role::Out(of) = &call.output()?.role else {
        return Some(["int", "ulong result = 0;", "(int)result"].map(Into::into));
    };
    let kind = spell(api, of);
    let start = match api.find(of).filter(|it| it.is_sized()) {
        Some(sized) => format!("var result = new {kind} {{ Size = {} }};", sized.size),
        None => format!("{kind} result = default;"),
    };
    Some(match (api.class_of(of), api.items_of(of)) {
        // A mirror's steps run its world's systems, and must rethrow their exceptions.
        (Some("Mirror"), _) => {
            ["Mirror".into(), start, "new Mirror(result) { World = world }".into()]
        }
        (Some(class), _) => [class.into(), start, format!("new {class}(result)")],
        (_, Some(items)) => {
            [format!("ReadOnlySpan<{}>", spell(api, items)), start, "result.Span".into()]
        }
        _ if *of == Type::Text => ["string".into(), start, "result.ToString()".into()],
        _ => [kind, start, "result".into()],
    })
}

fn method(page: &mut Page, api: &Api, call: &Call) {
    let ((class, name, is_method), result) = (call.member(), result(api, call));
    let (mut parameters, mut pinned, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (index, Parameter { name, role }) in call.parameters.iter().enumerate() {
        let (name, pointer) = (local(name), format!("{}Start", name.to_lower_camel_case()));
        let mut pin = |place: String| pinned.push(format!("fixed (void* {pointer} = {place})"));
        let (parameter, argument) = match role {
            Role::In(_) if index == 0 && is_method => {
                pin("&this".into());
                (None, pointer.clone())
            }
            _ if index == 0 && is_method => (None, "Id".into()),
            Role::Value(Type::Bool) => {
                (Some(format!("bool {name}")), format!("(byte)({name} ? 1 : 0)"))
            }
            Role::Value(of) => match api.class_of(of) {
                Some(class) => (Some(format!("{class} {name}")), format!("{name}?.Id ?? default")),
                None => (Some(format!("{} {name}", spell(api, of))), name),
            },
            Role::Name => (Some(format!("string {name}")), name),
            Role::Callback(_) => (Some(format!("IntPtr {name}")), name),
            Role::In(of) => {
                pin(format!("&{name}"));
                (Some(format!("in {} {name}", spell(api, of))), pointer.clone())
            }
            Role::Items(of, _) | Role::Room(of) => {
                pin(name.clone());
                let (span, count) = if matches!(role, Role::Room(_)) {
                    ("Span", ", &result")
                } else {
                    ("ReadOnlySpan", "")
                };
                (
                    Some(format!("{span}<{}> {name}", spell(api, of))),
                    format!("{pointer}, (nuint){name}.Length{count}"),
                )
            }
            Role::Out(_) => (None, "&result".into()),
        };
        parameters.extend(parameter);
        arguments.push(argument);
    }
    let (gives, start, given) =
        result.map_or(("void".into(), None, None), |[a, b, c]| (a, Some(b), Some(c)));
    // A method with the same name as its return type would hide that type.
    let is_type = api.find(&Type::Named(name.to_upper_camel_case())).is_some()
        || CLASSES.iter().any(|it| it.0.to_lowercase() == name);
    let prefix = if call.looks_up {
        "Try"
    } else if is_type && given.is_some() && name != "spawn" {
        "Get"
    } else {
        ""
    };
    parameters.extend(given.iter().filter(|_| call.looks_up).map(|_| format!("out {gives} found")));
    let (before, gives) =
        (if is_method { "" } else { "static " }, if call.looks_up { "bool" } else { &gives });
    summary(page, &call.docs);
    page.list(
        &format!("public {before}{gives} {prefix}{}", member(name, class.unwrap_or_default())),
        &parameters,
        "",
    );
    page.block("{", "}", |page| {
        start
            .iter()
            .chain(["Status outcome;".to_owned()].iter())
            .chain(&pinned)
            .for_each(|line| page.line(line));
        page.depth += usize::from(!pinned.is_empty());
        page.list(&format!("outcome = Native.throng_{}", call.name), &arguments, ";");
        page.depth -= usize::from(!pinned.is_empty());
        if matches!(class, Some("World" | "Mirror")) && is_method {
            page.line("ThrowWhatASystemThrew();");
        }
        page.line(match (call.looks_up, given) {
            (true, given) => {
                given.map(|it| format!("found = {it};\n")).unwrap_or_default()
                    + "return Native.Found(outcome);"
            }
            (false, given) => {
                "Native.Check(outcome);".to_owned()
                    + &given.map(|it| format!("\nreturn {it};")).unwrap_or_default()
            }
        });
    });
}

fn class(page: &mut Page, api: &Api, class: Option<&str>) {
    let start = match class {
        None => "/// <summary>Calls that need no object.</summary>\npublic static unsafe partial class Library".into(),
        Some("Batch") => "public unsafe partial struct Batch".into(),
        Some(class) => format!("public sealed unsafe partial class {class} : IDisposable"),
    };
    page.block(format!("{start}\n{{"), "}\n", |page| {
        if let Some(class) = class.filter(|&class| class != "Batch") {
            page.line(format!("/// <summary>Takes ownership of an id.</summary>\npublic {class}({class}Id id) => Id = id;"));
            page.line(format!("/// <summary>The object's id, or zero after it is disposed of.</summary>\npublic {class}Id Id {{ get; private set; }}"));
            page.block("/// <summary>Destroys the native object.</summary>\npublic void Dispose()\n{", "}", |page| {
                page.line(format!("Native.Check(Native.throng_{}_destroy(Id));\nId = default;\nDestroyed();", class.to_lowercase()));
            });
            page.line("partial void Destroyed();");
        }
        let calls = api.calls.iter().filter(|call| call.member().0 == class && call.member().1 != "destroy");
        calls.for_each(|call| method(page, api, call));
    });
}

pub fn api(api: &Api) -> String {
    let mut page = Page::default();
    page.line(format!("// <auto-generated>{NOTICE}</auto-generated>\nusing System;\nusing System.Runtime.InteropServices;\n"));
    page.block("namespace Throng\n{", "}", |page| {
        api.declarations.iter().for_each(|it| declaration(page, api, it));
        CLASSES
            .map(|it| Some(it.0))
            .into_iter()
            .chain([None])
            .for_each(|name| class(page, api, name));
        page.block("internal static unsafe partial class Native\n{", "}", |page| {
            page.line(format!("internal const uint ApiLevel = {};", api.level));
            for it in &api.declarations {
                if let Shape::Record { defaults: Some(function), .. } = &it.shape {
                    import(page, function, &["void* defaults".into()]);
                }
            }
            for call in &api.calls {
                let parameters: Vec<_> =
                    call.parameters.iter().map(|it| imported(api, it)).collect();
                import(page, &format!("throng_{}", call.name), &parameters);
            }
        });
    });
    page.text
}
