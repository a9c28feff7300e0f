//! Generates the source that declares a component in another language, so that it is written by hand
//! only once.

use std::collections::BTreeSet;

use throng::foreign::Type;
use throng::systems::{Component, ComponentInfo, Field, Scalar};

use crate::boundary::failure::{Failure, Status};

/// A language that a type's source can be generated in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A header for C and C++.
    C,
    /// C# 9.
    CSharp,
}

/// Returns source that declares a component in another language, with the layout that it has in this
/// build. Code that registers the generated type in a [shared](crate::share) world uses the same
/// columns as `T`.
///
/// If you keep the generated source between builds, give `T` `#[repr(C)]`, because Rust may otherwise
/// reorder its fields.
pub fn bindings<T: Component>(language: Language) -> Result<String, Failure> {
    Ok(write(Type::of::<T>().map_err(|fault| undeclared(T::NAME, fault))?.info(), language))
}

pub(crate) fn undeclared(name: &str, fault: &str) -> Failure {
    Failure::with_message(Status::Invalid, format_args!("the type `{name}` {fault}"))
}

/// A scalar's name in the API, its types in C and in C#, and its size.
fn spelling(scalar: Scalar) -> (&'static str, &'static str, &'static str, usize) {
    match scalar {
        Scalar::Bool => ("Bool", "bool", "bool", 1),
        Scalar::U8 => ("U8", "uint8_t", "byte", 1),
        Scalar::U16 => ("U16", "uint16_t", "ushort", 2),
        Scalar::U32 => ("U32", "uint32_t", "uint", 4),
        Scalar::U64 => ("U64", "uint64_t", "ulong", 8),
        Scalar::I8 => ("I8", "int8_t", "sbyte", 1),
        Scalar::I16 => ("I16", "int16_t", "short", 2),
        Scalar::I32 => ("I32", "int32_t", "int", 4),
        Scalar::I64 => ("I64", "int64_t", "long", 8),
        Scalar::F32 => ("F32", "float", "float", 4),
        Scalar::F64 => ("F64", "double", "double", 8),
        Scalar::Handle => ("Handle", "ThrongHandle", "Throng.Handle", 8),
        Scalar::StubId => ("StubId", "ThrongStubId", "Throng.StubId", 8),
        Scalar::Token => ("Token", "ThrongToken", "Throng.Token", 8),
        _ => ("Enum", "uint8_t", "byte", 1),
    }
}

/// C and C++ keywords, which cannot be field names. C# names are capitalised, so they never clash with
/// keywords.
const RESERVED: &str = "and asm auto bool break case catch char class compl concept const continue default \
    delete do double else enum explicit export extern false float for friend goto if inline int long mutable \
    namespace new not operator or private protected public register requires restrict return short signed \
    sizeof static struct switch template this throw true try typedef typeid typename union unsigned using \
    virtual void volatile while xor";

/// Turns arbitrary text into unique identifiers.
#[derive(Default)]
struct Names(BTreeSet<String>);

impl Names {
    fn make(&mut self, text: &str, is_pascal: bool) -> String {
        let words =
            text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let capital = |word: &str| word[..1].to_ascii_uppercase() + &word[1..];
        let mut name: String = match is_pascal {
            true => words.map(capital).collect(),
            false => words.collect::<Vec<_>>().join("_"),
        };
        if !name.starts_with(|it: char| it.is_ascii_alphabetic()) {
            name.insert_str(0, if is_pascal { "Value" } else { "value" });
        }
        while RESERVED.split(' ').any(|word| word == name) || !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}

/// A string literal in which everything but letters, digits and a few punctuation marks is escaped.
fn quoted(text: &str, language: Language) -> String {
    let is_plain = |unit: u16| {
        u8::try_from(unit).is_ok_and(|it| it.is_ascii_alphanumeric() || b"_., -".contains(&it))
    };
    let (units, escape): (Vec<u16>, fn(u16) -> String) = match language {
        Language::C => (text.bytes().map(u16::from).collect(), |unit| format!("\\{unit:03o}")),
        Language::CSharp => (text.encode_utf16().collect(), |unit| format!("\\u{unit:04x}")),
    };
    let spell =
        |unit| if is_plain(unit) { char::from(unit as u8).to_string() } else { escape(unit) };
    format!("\"{}\"", units.into_iter().map(spell).collect::<String>())
}

fn variants(field: &Field) -> &'static [&'static str] {
    if let Scalar::Enum(variants) = field.scalar { variants } else { &[] }
}

pub(crate) fn write(info: &ComponentInfo, language: Language) -> String {
    let text = match language {
        Language::C => write_c(info),
        Language::CSharp => write_c_sharp(info),
    };
    format!("// Generated from the component's one declaration.\n{}\n", text.join("\n"))
}

fn write_c(info: &ComponentInfo) -> Vec<String> {
    let (mut names, size, quoted) =
        (Names::default(), info.size, |text: &str| quoted(text, Language::C));
    let name = names.make(info.name, true);
    let (mut lines, mut constants, mut end) =
        (vec![format!("#include <throng.h>\n\ntypedef struct {name} {{")], Vec::new(), 0);
    let mut in_memory: Vec<&Field> = info.fields.iter().collect();
    in_memory.sort_by_key(|field| field.offset);
    for field in in_memory.into_iter().map(Some).chain([None]) {
        let gap = field.map_or(size.max(1), |field| field.offset) - end;
        if gap > 0 {
            lines.push(format!("    uint8_t {}[{gap}];", names.make("padding", false)));
        }
        let Some(field) = field else { break };
        let ((_, kind, _, width), member) =
            (spelling(field.scalar), names.make(&field.path, false));
        let count = if field.count > 1 { format!("[{}]", field.count) } else { String::new() };
        lines.push(format!("    {kind} {member}{count};"));
        for (number, variant) in variants(field).iter().enumerate() {
            constants.push(format!(
                "enum {{ {} = {number} }};",
                names.make(&format!("{name} {member} {variant}"), false)
            ));
        }
        end = field.offset + field.count * width;
    }
    lines.push(format!(
        "}} {name};\nstatic_assert(sizeof({name}) == {}, \"{name} has another layout\");",
        size.max(1)
    ));
    lines.append(&mut constants);
    lines.push(format!("\nstatic inline ThrongStatus {name}_declare(ThrongType* declared) {{\n    static const ThrongField fields[] = {{"));
    for field in &info.fields {
        let scalar = spelling(field.scalar).0.replace("StubId", "Stub_Id").to_ascii_uppercase();
        let (Field { offset, count, .. }, path, variants) =
            (field, quoted(&field.path), quoted(&variants(field).join(",")));
        lines.push(format!(
            "        {{{path}, {offset}, {count}, THRONG_SCALAR_{scalar}, {variants}}},"
        ));
    }
    let (title, count) = (quoted(info.name), info.fields.len());
    lines.push(format!(
        "        {{0, 0, 0, 0, 0}},\n    }};\n    return throng_type_declare({title}, {size}, fields, {count}, declared);\n}}\n\n\
         #ifdef __cplusplus\ninline ThrongStatus throng_declare(const {name}*, ThrongType* declared) {{\n    \
         return {name}_declare(declared);\n}}\n#endif"
    ));
    lines
}

fn write_c_sharp(info: &ComponentInfo) -> Vec<String> {
    let (mut names, quoted) = (Names::default(), |text: &str| quoted(text, Language::CSharp));
    let mut lines = vec![format!(
        "using System.Runtime.InteropServices;\n\n[Throng.SavedAs({})]\n[StructLayout(LayoutKind.Explicit, Size = {})]\npublic unsafe struct {}\n{{",
        quoted(info.name),
        info.size,
        names.make(info.name, true),
    )];
    for field in &info.fields {
        let ((scalar, _, kind, _), member) =
            (spelling(field.scalar), names.make(&field.path, true));
        let (path, variants) = (quoted(&field.path), quoted(&variants(field).join(",")));
        let declared = match field.count {
            1 => format!("{kind} {member}"),
            count => format!(
                "fixed {} {member}[{count}]",
                if kind.contains('.') { "ulong" } else { kind }
            ),
        };
        lines.push(format!("    [Throng.SavedAs({path}, Throng.Scalar.{scalar}, {variants})]"));
        lines.push(format!("    [FieldOffset({})] public {declared};", field.offset));
    }
    lines.push("}".into());
    lines
}
