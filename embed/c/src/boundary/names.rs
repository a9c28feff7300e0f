//! Interned, null-terminated strings that live as long as the process.

use std::collections::BTreeSet;
use std::sync::{PoisonError, RwLock};

static NAMES: RwLock<BTreeSet<&'static str>> = RwLock::new(BTreeSet::new());

/// Returns the interned copy of a name. Allocates only the first time.
pub(crate) fn intern(name: &str) -> &'static str {
    if let Some(known) = NAMES.read().unwrap_or_else(PoisonError::into_inner).get(name) {
        return known;
    }
    let mut names = NAMES.write().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied();
    let kept =
        kept.unwrap_or_else(|| &Box::leak(format!("{name}\0").into_boxed_str())[..name.len()]);
    names.insert(kept);
    kept
}
