//! Arranges the C declarations in files: one header per topic, the layout assertions, and `throng.h`,
//! which includes them all. Each header also compiles alone.

use std::collections::BTreeSet;

use super::c::{assertions, declaration, parameter};
use super::{NOTICE, Page};
use crate::model::{Api, Declaration, Type};
use crate::topics::{FIRST_CALLS, TOPICS};

/// The types, callbacks and calls of one topic.
fn topic_body(api: &Api, topic: usize) -> String {
    let mut page = Page::default();
    if topic == 0 {
        page.line("\n// The number of releases that added to the API. A library works with every header whose level is");
        page.line(format!("// at most its own.\n#define THRONG_API_LEVEL {}", api.level));
        page.line(format!("\n{}", include_str!("basics.h").trim_end()));
    }
    for (index, it) in api.declarations.iter().filter(|it| it.topic == topic).enumerate() {
        page.line(if index == 0 { "\n// ---- Types\n" } else { "" });
        declaration(&mut page, it);
    }
    for (index, it) in api.callbacks.iter().filter(|it| it.topic == topic).enumerate() {
        page.line(if index == 0 { "\n// ---- Callbacks\n" } else { "" });
        page.wrapped("//", &it.docs);
        page.list(&format!("typedef {} (*Throng{})", it.returns, it.name), &it.parameters, ";");
    }
    for (index, call) in api.calls.iter().filter(|it| it.topic == topic).enumerate() {
        page.line(if index == 0 { "\n// ---- Calls\n" } else { "" });
        let not_found = if call.looks_up { " May return THRONG_STATUS_NOT_FOUND." } else { "" };
        page.wrapped("//", &format!("{}{not_found}", call.docs));
        let parameters: Vec<String> = call.parameters.iter().flat_map(parameter).collect();
        page.list(&format!("ThrongStatus throng_{}", call.name), &parameters, ";");
    }
    page.text
}

/// The other topics whose types a topic's code names.
fn topics_used(api: &Api, topic: usize, body: &str) -> BTreeSet<usize> {
    let code = body.lines().filter(|line| !line.trim_start().starts_with("//"));
    let words = code.flat_map(|line| line.split(|it: char| !it.is_ascii_alphanumeric()));
    let used = words.filter_map(|word| api.find(&Type::Named(word.strip_prefix("Throng")?.into())));
    let checked = |it: &Declaration| {
        let (user, owner) = (TOPICS[topic].name, TOPICS[it.topic].name);
        assert!(it.topic <= topic, "{user}.h uses {} from the later topic {owner}.h", it.name);
        it.topic
    };
    used.map(checked).filter(|&other| other != topic).collect()
}

/// A header with its opening comment and its include guard.
fn guarded(guard: &str, comment: &str, body: &str) -> String {
    format!("{comment}\n//\n// {NOTICE}\n\n#ifndef {guard}\n#define {guard}\n\n{body}\n#endif\n")
}

fn topic_header(api: &Api, topic: usize) -> String {
    let body = topic_body(api, topic);
    let includes: String = match topic {
        0 => ["assert", "stdbool", "stddef", "stdint", "string"]
            .map(|name| format!("#include <{name}.h>\n"))
            .concat(),
        _ => topics_used(api, topic, &body)
            .iter()
            .map(|&it| format!("#include \"{}.h\"\n", TOPICS[it].name))
            .collect(),
    };
    guarded(
        &format!("THRONG_{}_H", TOPICS[topic].name.to_uppercase()),
        &format!(
            "// {}\n// Include <throng.h>, which explains the conventions.",
            TOPICS[topic].summary
        ),
        &format!(
            "{includes}\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n{body}\n#ifdef __cplusplus\n}}\n#endif\n"
        ),
    )
}

fn layouts_header(api: &Api) -> String {
    let mut page = Page::default();
    TOPICS.iter().for_each(|topic| page.line(format!("#include \"{}.h\"", topic.name)));
    page.line(
        "\n#define THRONG_SIZE(name, size) static_assert(sizeof(Throng##name) == size, #name)",
    );
    page.line("#define THRONG_AT(name, member, at) static_assert(offsetof(Throng##name, member) == at, #name)");
    api.declarations.iter().for_each(|it| assertions(&mut page, it));
    page.line("#undef THRONG_SIZE\n#undef THRONG_AT");
    let comment = "// Checks at compile time that your compiler lays out every struct as the library does. There is\n\
                   // no API here. If an assertion fails, look for a packing option or a target that is not 64-bit.";
    guarded("THRONG_LAYOUTS_H", comment, &page.text)
}

fn main_header(api: &Api) -> String {
    let first_calls = FIRST_CALLS.map(|(name, summary)| {
        let topic = match name {
            // Declared by hand, as it returns no status.
            "message" => 0,
            _ => api.calls.iter().find(|call| call.name == name).expect(name).topic,
        };
        format!("//   throng_{name:<15}{summary:<57}{}.h", TOPICS[topic].name)
    });
    let comment =
        include_str!("preamble.h").trim_end().replace("// @FIRST_CALLS@", &first_calls.join("\n"));
    let mut page = Page::default();
    for topic in TOPICS {
        page.line(format!("// {}\n#include \"throng/{}.h\"", topic.summary, topic.name));
    }
    page.line("\n// Compile-time checks of every struct's layout.\n#include \"throng/layouts.h\"");
    guarded("THRONG_H", &comment, &page.text)
}

/// Every C header, with its path below `include`.
pub fn all(api: &Api) -> Vec<(String, String)> {
    let topics = TOPICS
        .iter()
        .enumerate()
        .map(|(index, it)| (format!("throng/{}.h", it.name), topic_header(api, index)));
    let others = [("throng.h", main_header(api)), ("throng/layouts.h", layouts_header(api))];
    topics.chain(others.map(|(name, text)| (name.into(), text))).collect()
}
