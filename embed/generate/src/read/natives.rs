//! The public types of the crates that the C API wraps, with their doc comments.

use std::path::{Path, PathBuf};

use syn::parse::ParseStream;
use syn::{Attribute, Fields, Ident, ImplItem, Item, Token, Visibility};

use super::syntax::{self, docs};

const CRATES: [(&str, &str); 6] = [
    ("throng", "kernel/src"),
    ("throng", "layouts/src/simd/mod.rs"),
    ("throng_maps", "maps/src"),
    ("throng_net", "embed/net/src"),
    ("throng_scene", "scene/src"),
    ("crate", "embed/c/src"),
];

/// A type, or a field, variant or flag of one.
#[derive(Clone, Default)]
pub struct Native {
    pub name: String,
    pub docs: String,
    /// The value, if this is a flag.
    pub value: u64,
    pub members: Vec<Native>,
    pub methods: Vec<Native>,
}

impl Native {
    fn new(name: &impl ToString, attributes: &[Attribute], members: Vec<Self>) -> Self {
        Self { name: name.to_string(), docs: docs(attributes), members, ..Self::default() }
    }

    pub fn member(&self, name: &str) -> Self {
        self.members
            .iter()
            .chain(&self.methods)
            .find(|it| it.name == name)
            .cloned()
            .unwrap_or_default()
    }
}

pub struct Natives(Vec<(&'static str, PathBuf, Native)>);

fn fields(fields: &Fields, are_public: bool) -> Vec<Native> {
    let public =
        fields.iter().filter(|field| are_public || matches!(field.vis, Visibility::Public(_)));
    public
        .filter_map(|field| Some(Native::new(field.ident.as_ref()?, &field.attrs, Vec::new())))
        .collect()
}

fn flags(input: ParseStream) -> syn::Result<Native> {
    let attributes = input.call(Attribute::parse_outer)?;
    let (_, _, name): (Visibility, Token![struct], Ident) =
        (input.parse()?, input.parse()?, input.parse()?);
    let _bits: (Token![:], Ident) = (input.parse()?, input.parse()?);
    let body;
    syn::braced!(body in input);
    let mut members = Vec::new();
    while !body.is_empty() {
        let attributes = body.call(Attribute::parse_outer)?;
        let (_, name, _): (Token![const], Ident, Token![=]) =
            (body.parse()?, body.parse()?, body.parse()?);
        members.push(Native {
            value: syntax::value(&body.parse()?),
            ..Native::new(&name, &attributes, Vec::new())
        });
        body.parse::<Token![;]>()?;
    }
    Ok(Native::new(&name, &attributes, members))
}

/// Parses the name and doc comment that start each entry of a comma-separated list.
fn entries(input: ParseStream) -> syn::Result<Vec<Native>> {
    let mut entries = Vec::new();
    while !input.is_empty() {
        let attributes = input.call(Attribute::parse_outer)?;
        entries.push(Native::new(&input.parse::<Ident>()?, &attributes, Vec::new()));
        while input.parse::<Option<Token![,]>>()?.is_none() {
            input.step(|cursor| cursor.token_tree().ok_or(cursor.error("expected a comma")))?;
        }
    }
    Ok(entries)
}

fn native(item: &Item) -> Option<Native> {
    match item {
        Item::Struct(it) if matches!(it.vis, Visibility::Public(_)) => {
            Some(Native::new(&it.ident, &it.attrs, fields(&it.fields, false)))
        }
        Item::Enum(it) if matches!(it.vis, Visibility::Public(_)) => {
            let variant =
                |it: &syn::Variant| Native::new(&it.ident, &it.attrs, fields(&it.fields, true));
            Some(Native::new(&it.ident, &it.attrs, it.variants.iter().map(variant).collect()))
        }
        Item::Macro(it) => {
            let listed =
                |name: &str| Some(Native::new(&name, &[], it.mac.parse_body_with(entries).ok()?));
            match it.mac.path.segments.last()?.ident.to_string().as_str() {
                "bitflags" if it.mac.tokens.to_string().contains("pub struct") => {
                    it.mac.parse_body_with(flags).ok()
                }
                "phases" => listed("Phase"),
                "instance_columns" => listed("Instances"),
                _ => None,
            }
        }
        _ => None,
    }
}

fn methods(items: &[Item], name: &str) -> Vec<Native> {
    let blocks = items.iter().filter_map(|item| match item {
        Item::Impl(block) if syntax::name_of(&block.self_ty).0 == name => Some(&block.items),
        _ => None,
    });
    let methods = blocks
        .flatten()
        .filter_map(|item| if let ImplItem::Fn(it) = item { Some(it) } else { None });
    methods.map(|method| Native::new(&method.sig.ident, &method.attrs, Vec::new())).collect()
}

impl Natives {
    pub fn read(root: &Path) -> Self {
        let mut all = Vec::new();
        for (krate, place) in CRATES {
            let place = root.join(place);
            for path in if place.is_dir() { syntax::rust_files(&place) } else { vec![place] } {
                // The types in this folder are private, and some share a name with a public type.
                if path.starts_with(root.join("kernel/src/world/replica")) {
                    continue;
                }
                let items = syntax::items(&path);
                let within = path.strip_prefix(root).expect("it is below the root");
                for native in items.iter().filter_map(native) {
                    all.push((
                        krate,
                        within.to_owned(),
                        Native { methods: methods(&items, &native.name), ..native },
                    ));
                }
            }
        }
        Self(all)
    }

    /// The type at a path such as `throng::demand::Order`. A tuple or an array gives an empty default.
    pub fn find(&self, path: &str) -> Native {
        let segments: Vec<&str> = path.split('<').next().unwrap_or(path).split("::").collect();
        let [krate, modules @ .., name] = &segments[..] else { return Native::default() };
        if path.starts_with('(') {
            return Native::default();
        }
        let named = self.0.iter().filter(|(of, _, native)| of == krate && native.name == *name);
        let is_in =
            |file: &Path, folder: &str| file.with_extension("").iter().any(|part| part == folder);
        let folders = if modules.is_empty() { &["api", "config"] } else { modules };
        // If two types share a name, choose the one in the folder that the path names.
        let found =
            named.max_by_key(|(_, file, _)| folders.iter().filter(|it| is_in(file, it)).count());
        found.unwrap_or_else(|| panic!("there is no {path}")).2.clone()
    }
}
