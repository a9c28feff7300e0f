//! Reads the exported functions, and the types of the host's callbacks.

use syn::{FnArg, Item, ItemFn, ItemType, Pat, ReturnType};

use super::syntax::{docs, name_of};
use super::twins::Reader;
use crate::model::{Call, Callback, Parameter, Role};
use crate::write::c::spell;

pub fn read(reader: &mut Reader, topic: usize, item: &Item) {
    match item {
        Item::Fn(function) if function.sig.ident.to_string().starts_with("throng_") => {
            call(reader, topic, function)
        }
        Item::Type(alias) => callback(reader, topic, alias),
        _ => {}
    }
}

fn call(reader: &mut Reader, topic: usize, function: &ItemFn) {
    let ReturnType::Type(_, returns) = &function.sig.output else {
        panic!("a call must return a status")
    };
    // `throng_message` is bound by hand in each language.
    if matches!(**returns, syn::Type::Ptr(_)) {
        return;
    }
    reader.resolve(&syn::parse_quote!(Status));
    let mut inputs = function.sig.inputs.iter().map(|input| match input {
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(name) => (name.ident.to_string(), &*typed.ty),
            _ => panic!("a parameter must have a name"),
        },
        FnArg::Receiver(_) => panic!("a call must not be a method"),
    });
    let mut parameters = Vec::new();
    while let Some((name, of)) = inputs.next() {
        let (outer, argument) = name_of(of);
        let role = match (outer.as_str(), argument.map(|it| reader.resolve(it))) {
            ("In" | "SizedIn", Some(of)) => Role::In(of),
            ("Out" | "SizedOut", Some(of)) => Role::Out(of),
            ("Items", Some(of)) => Role::Items(of, inputs.next().expect("items have a count").0),
            ("Room", Some(of)) => {
                assert_eq!(inputs.by_ref().count(), 2, "room has a capacity and a count");
                Role::Room(of)
            }
            ("Name", _) => Role::Name,
            _ if reader.api.callbacks.iter().any(|it| it.name == outer) => Role::Callback(outer),
            _ => Role::Value(reader.resolve(of)),
        };
        parameters.push(Parameter { name, role });
    }
    let name = function.sig.ident.to_string().replacen("throng_", "", 1);
    reader.api.calls.push(Call {
        name,
        topic,
        docs: docs(&function.attrs),
        parameters,
        looks_up: name_of(returns).0 == "Found",
    });
}

fn in_c(reader: &mut Reader, of: &syn::Type) -> String {
    match (of, name_of(of).0) {
        (syn::Type::Ptr(pointer), _) => {
            let qualifier = if pointer.mutability.is_none() { "const " } else { "" };
            format!("{qualifier}{}*", in_c(reader, &pointer.elem))
        }
        (_, name) if name == "c_void" => "void".into(),
        (_, name) if reader.api.callbacks.iter().any(|it| it.name == name) => {
            format!("Throng{name}")
        }
        _ => spell(&reader.resolve(of)),
    }
}

fn callback(reader: &mut Reader, topic: usize, alias: &ItemType) {
    let Some(syn::Type::BareFn(function)) = name_of(&alias.ty).1 else { return };
    let returns = match &function.output {
        ReturnType::Type(_, returns) => in_c(reader, returns),
        ReturnType::Default => "void".into(),
    };
    let parameters = function.inputs.iter().map(|input| {
        format!(
            "{} {}",
            in_c(reader, &input.ty),
            input.name.as_ref().expect("a parameter must have a name").0
        )
    });
    let parameters = parameters.collect();
    reader.api.callbacks.push(Callback {
        name: alias.ident.to_string(),
        topic,
        docs: docs(&alias.attrs),
        returns,
        parameters,
    });
}
