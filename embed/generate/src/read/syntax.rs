//! Helpers for reading Rust syntax.

use std::path::{Path, PathBuf};

use syn::{Attribute, Expr, GenericArgument, Item, Lit, Meta, PathArguments};

/// The Rust files in a folder and its subfolders, sorted.
pub fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a folder's entry").path()).collect();
    paths.sort();
    let below = |path: PathBuf| if path.is_dir() { rust_files(&path) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(below)
        .filter(|path| path.extension() == Some("rs".as_ref()))
        .collect()
}

pub fn items(path: &Path) -> Vec<Item> {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{path:?}: {error}")).items
}

/// The docs as one line, without links and without examples.
pub fn docs(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    let lines: Vec<String> = lines.take_while(|line| !line.contains("```")).collect();
    let text = lines.join(" ").split_whitespace().collect::<Vec<_>>().join(" ");
    let mut parts = text.split("](");
    let first = parts.next().unwrap_or_default().to_owned();
    let unlinked =
        parts.fold(first, |text, part| text + part.split_once(')').map_or(part, |it| it.1));
    unlinked.replace(['[', ']'], "").replace("Self::", "")
}

/// The arguments of an attribute, without spaces.
pub fn arguments(attributes: &[Attribute], name: &str) -> Option<String> {
    let found = attributes.iter().find(|attribute| attribute.path().is_ident(name))?;
    let text = found.meta.require_list().map(|list| list.tokens.to_string()).unwrap_or_default();
    Some(text.split_whitespace().collect())
}

/// The last segment of a type's path, and its first type argument if it has one.
pub fn name_of(of: &syn::Type) -> (String, Option<&syn::Type>) {
    let syn::Type::Path(path) = of else { return Default::default() };
    let last = path.path.segments.last().expect("a path has a segment");
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first() {
            Some(GenericArgument::Type(argument)) => Some(argument),
            _ => None,
        },
        _ => None,
    };
    (last.ident.to_string(), argument)
}

/// The value of a number, of a shift, or of a number in a wrapper.
pub fn value(expression: &Expr) -> u64 {
    match expression {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => {
            number.base10_parse().expect("a number")
        }
        Expr::Binary(shift) if matches!(shift.op, syn::BinOp::Shl(_)) => {
            value(&shift.left) << value(&shift.right)
        }
        Expr::Call(wrapper) => value(&wrapper.args[0]),
        _ => panic!("a constant is not a number or a shift"),
    }
}
