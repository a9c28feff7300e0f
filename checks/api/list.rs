//! Prints what a program may rely on in a crate, one item to a line. `.ci/api` gives it the rustdoc JSON.

use std::collections::HashSet;

/// Traits that nobody outside can name, or would.
const UNPROMISED: [&str; 6] = [
    "throng_layouts::persist",
    "::Freeze ",
    "Unpin ",
    "UnwindSafe ",
    "::StructuralPartialEq ",
    "TrivialClone ",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: throng-api RUSTDOC_JSON")?;
    let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
    let implements_a_trait = |line: &str| line.contains("impl") && line.contains(" for ");
    let trait_impls: HashSet<_> =
        api.items().filter(|it| implements_a_trait(&it.to_string())).map(|it| it.id()).collect();
    for item in api.items() {
        let line = item.to_string();
        // A trait's methods and constants follow from the line that names the trait.
        let is_implied = (line.starts_with("pub fn") || line.starts_with("pub const"))
            && item.parent_id().is_some_and(|it| trait_impls.contains(&it));
        let is_unpromised =
            implements_a_trait(&line) && UNPROMISED.iter().any(|it| line.contains(it));
        if !is_implied && !is_unpromised {
            println!("{line}");
        }
    }
    Ok(())
}
