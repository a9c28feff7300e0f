//! C++ classes, whose methods are the calls.

use super::c::{safe, spell};
use super::{NOTICE, Page};
use crate::model::*;

/// The type that a method returns on success.
fn result(api: &Api, call: &Call) -> String {
    match call.output().map(|output| &output.role) {
        Some(Role::Out(of)) => match (api.class_of(of), api.items_of(of)) {
            (Some(class), _) => class.into(),
            (_, Some(items)) => format!("std::span<{} const>", spell(items)),
            _ => spell(of),
        },
        Some(_) => "std::size_t".into(),
        None => "void".into(),
    }
}

fn parameters(api: &Api, call: &Call) -> Vec<String> {
    let parameter = |Parameter { name, role }: &Parameter| match role {
        Role::Value(of) => api
            .class_of(of)
            .map_or(format!("{} {name}", spell(of)), |class| format!("const {class}& {name}")),
        Role::Name => format!("const char* {name}"),
        Role::In(of) | Role::Out(of) => format!("const {}& {name}", spell(of)),
        Role::Items(of, _) => format!("std::span<const {}> {name}", spell(of)),
        Role::Room(of) => format!("std::span<{}> {name}", spell(of)),
        Role::Callback(of) => format!("Throng{of} {name}"),
    };
    call.arguments().map(parameter).collect()
}

fn body(page: &mut Page, api: &Api, call: &Call) {
    let (class, _, is_method) = call.member();
    let argument = |(index, Parameter { name, role }): (usize, &Parameter)| match role {
        _ if index == 0 && is_method => {
            if class == Some("Batch") { "this" } else { "this->id()" }.into()
        }
        Role::Value(of) if api.class_of(of).is_some() => format!("{name}.id()"),
        Role::In(_) => format!("&{name}"),
        Role::Items(..) => format!("{name}.data(), {name}.size()"),
        Role::Room(_) => format!("{name}.data(), {name}.size(), &out"),
        Role::Out(_) => "&out".into(),
        _ => name.clone(),
    };
    let given = match call.output().map(|output| &output.role) {
        Some(Role::Out(of)) => {
            page.line(format!("{} out{{}};", spell(of)));
            if api.find(of).is_some_and(Declaration::is_sized) {
                page.line("out.size = sizeof out;");
            }
            match (api.class_of(of), api.items_of(of)) {
                (Some(class), _) => format!(", {class}(out)"),
                (_, Some(_)) => ", span(out)".into(),
                _ => ", out".into(),
            }
        }
        Some(_) => {
            page.line("uint64_t out = 0;");
            ", out".into()
        }
        None => String::new(),
    };
    let arguments: Vec<String> = call.parameters.iter().enumerate().map(argument).collect();
    page.list(&format!("const ThrongStatus status = throng_{}", call.name), &arguments, ";");
    page.line(format!("return {{status{given}}};"));
}

pub fn objects(api: &Api) -> String {
    let mut page = Page::default();
    page.line(format!("// {NOTICE}\n// Include <throng.hpp>.\n\n#pragma once\n\n#include \"core.hpp\"\n\nnamespace throng {{\n"));
    CLASSES.iter().for_each(|(class, _)| page.line(format!("class {class};")));
    let calls = || api.calls.iter().filter(|call| call.member().1 != "destroy");
    for (class, receiver) in CLASSES {
        page.line("");
        page.wrapped(
            "//",
            &api.find(&Type::Named(receiver.into()))
                .expect(receiver)
                .docs
                .replace(" Destroy it when done.", ""),
        );
        let start = match class {
            "Batch" => "class Batch : public ThrongBatch {\npublic:".into(),
            _ => format!(
                "class {class} : public Owned<Throng{receiver}, throng_{}_destroy> {{\npublic:\n    using Owned::Owned;",
                class.to_lowercase()
            ),
        };
        page.block(start, "};", |page| {
            for call in calls().filter(|call| call.member().0 == Some(class)) {
                let (_, name, is_method) = call.member();
                let (before, after) = if is_method { ("", " const;") } else { ("static ", ";") };
                page.wrapped("//", &call.docs);
                page.list(
                    &format!("{before}Result<{}> {}", result(api, call), safe(name)),
                    &parameters(api, call),
                    after,
                );
            }
        });
    }
    for call in calls() {
        let (class, name, is_method) = call.member();
        page.line("");
        page.wrapped("//", if class.is_none() { &call.docs } else { "" });
        let scope = class.map(|class| format!("{class}::")).unwrap_or_default();
        let start = format!("inline Result<{}> {scope}{}", result(api, call), safe(name));
        page.list(&start, &parameters(api, call), if is_method { " const {" } else { " {" });
        page.indented(|page| body(page, api, call));
        page.line("}");
    }
    page.line("\n}  // namespace throng");
    page.text
}
