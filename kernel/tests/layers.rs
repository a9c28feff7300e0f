//! The kernel's folders are layers, and each imports only from itself and from those below it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// From the bottom.
const LAYERS: [&str; 8] =
    ["base", "city", "state", "movement", "lifecycle", "life", "ecs", "world"];

/// The city's ids are plain numbers that errors and commands carry, so they count as `base`.
const CITY_IDS: [&str; 2] = ["city", "ids"];

type ItemPath = Vec<String>;

struct Source {
    file: String,
    module: ItemPath,
    tokens: Vec<String>,
}

/// Splits source text into words, `::` and single marks, without comments and strings.
fn tokens_of(text: &str) -> Vec<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let len = match first {
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '#' if rest.starts_with("#[cfg(doc)]") => rest.find(';').unwrap(),
            '\'' if rest.starts_with("'\"'") => 3,
            '"' => {
                let mut is_escaped = false;
                let is_end = |c: char| {
                    let was_escaped = is_escaped;
                    is_escaped = c == '\\' && !was_escaped;
                    c == '"' && !was_escaped
                };
                rest[1..].find(is_end).unwrap() + 2
            }
            _ => {
                let len = match first {
                    ':' if rest.starts_with("::") => 2,
                    _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                    _ => first.len_utf8(),
                };
                tokens.push(rest[..len].to_owned());
                len
            }
        };
        rest = rest[len..].trim_start();
    }
    tokens
}

fn read_sources(folder: &Path, root: &Path, sources: &mut Vec<Source>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            read_sources(&path, root, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let file = path.strip_prefix(root).unwrap();
            let stem = file.with_extension("");
            let names = stem.iter().map(|name| name.to_str().unwrap().to_owned());
            sources.push(Source {
                file: file.display().to_string(),
                module: names.filter(|name| name != "mod" && name != "lib").collect(),
                tokens: tokens_of(&fs::read_to_string(&path).unwrap()),
            });
        }
    }
}

fn sources() -> Vec<Source> {
    let (root, mut sources) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    read_sources(&root, &root, &mut sources);
    sources
}

/// Adds the paths of the tree that starts at `tokens`, such as `a::{b, c::d}`. Gives what follows it.
fn expand<'a>(
    mut tokens: &'a [String],
    mut path: ItemPath,
    paths: &mut Vec<ItemPath>,
) -> &'a [String] {
    while tokens[0] != "{" {
        match tokens[0].as_str() {
            "crate" | "throng" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            name => path.push(name.to_owned()),
        }
        if tokens[1] != "::" {
            paths.push(path);
            return &tokens[if tokens[1] == "as" { 3 } else { 1 }..];
        }
        tokens = &tokens[2..];
    }
    tokens = &tokens[1..];
    while tokens[0] != "}" {
        tokens = if tokens[0] == "," { &tokens[1..] } else { expand(tokens, path.clone(), paths) };
    }
    &tokens[1..]
}

/// Every path in a file that starts at the crate's root or at a parent module, from the root.
fn paths_in(Source { module, tokens, .. }: &Source) -> Vec<ItemPath> {
    let (mut paths, mut module) = (Vec::new(), module.clone());
    let (mut depth, mut inline_modules) = (0, Vec::new());
    for (index, window) in tokens.windows(3).enumerate() {
        match [&window[0], &window[1], &window[2]].map(String::as_str) {
            ["mod", name, "{"] => {
                module.push(name.to_owned());
                inline_modules.push(depth);
            }
            [before, "crate" | "throng" | "super", "::"] if before != "::" => {
                expand(&tokens[index + 1..], module.clone(), &mut paths);
            }
            _ => {}
        }
        depth += i32::from(window[0] == "{") - i32::from(window[0] == "}");
        if window[0] == "}" && inline_modules.pop_if(|outer| *outer == depth).is_some() {
            module.pop();
        }
    }
    paths
}

/// The names that the crate's root re-exports, each with its path.
fn root_exports(sources: &[Source]) -> BTreeMap<String, ItemPath> {
    let tokens = &sources.iter().find(|source| source.module.is_empty()).unwrap().tokens;
    let mut paths = Vec::new();
    for index in (0..tokens.len()).filter(|&index| tokens[index] == "use") {
        expand(&tokens[index + 1..], Vec::new(), &mut paths);
    }
    paths.into_iter().map(|path| (path[path.len() - 1].clone(), path)).collect()
}

fn layer_of(path: &[String]) -> Option<usize> {
    if path.iter().take(2).eq(CITY_IDS) {
        return Some(0);
    }
    LAYERS.iter().position(|layer| path.first().is_some_and(|first| first == layer))
}

fn layered(sources: &[Source]) -> impl Iterator<Item = (&Source, usize)> {
    sources.iter().filter(|source| !source.module.is_empty()).map(|source| {
        let layer = layer_of(&source.module);
        (source, layer.unwrap_or_else(|| panic!("{} is in no layer", source.file)))
    })
}

#[test]
fn imports_point_only_down() {
    let sources = sources();
    let (exports, mut faults) = (root_exports(&sources), Vec::new());
    for (source, own) in layered(&sources) {
        for path in paths_in(source) {
            let target = path.first().and_then(|name| exports.get(name)).unwrap_or(&path);
            let is_external = target.first().is_some_and(|name| name == "throng_layouts");
            // A path in no layer, such as `crate::*`, could reach any of them.
            if !is_external && layer_of(target).is_none_or(|layer| layer > own) {
                faults.push(format!("{} uses {}", source.file, target.join("::")));
            }
        }
    }
    assert!(faults.is_empty(), "imports from a higher layer:\n{}", faults.join("\n"));
}

/// The type of the inherent `impl` block that `tokens` start with, after the keyword.
fn inherent_type(tokens: &[String]) -> Option<&str> {
    let (mut depth, mut name) = (0, None);
    for token in tokens.iter().map(String::as_str) {
        match token {
            "<" => depth += 1,
            ">" => depth -= 1,
            "{" | "where" if depth == 0 => return name,
            "for" | "$" | "[" | ";" if depth == 0 => return None,
            _ if depth == 0 => name = Some(token),
            _ => {}
        }
    }
    None
}

/// Otherwise a lower layer could call a higher one's code without importing it.
#[test]
fn methods_are_in_the_layer_of_their_type() {
    let sources = sources();
    let mut types = BTreeSet::new();
    for (source, layer) in layered(&sources) {
        let declarations =
            source.tokens.windows(2).filter(|it| it[0] == "struct" || it[0] == "enum");
        types.extend(declarations.map(|pair| (pair[1].as_str(), layer)));
    }
    let mut faults = Vec::new();
    for (source @ Source { file, tokens, .. }, own) in layered(&sources) {
        let imports = paths_in(source);
        for (index, pair) in tokens.windows(2).enumerate() {
            if ["}", ";", "]", "{"].contains(&pair[0].as_str())
                && pair[1] == "impl"
                && let Some(name) = inherent_type(&tokens[index + 2..])
                && !types.contains(&(name, own))
                && imports.iter().any(|path| path.last().is_some_and(|last| last == name))
            {
                faults.push(format!("{file} has methods of {name}"));
            }
        }
    }
    assert!(faults.is_empty(), "methods of a lower layer's type:\n{}", faults.join("\n"));
}
