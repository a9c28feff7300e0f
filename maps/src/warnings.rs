//! What an import repaired, did not use or guessed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::Map;
use crate::error::quotable;

/// A file can name any number of kinds. Kinds beyond this limit are counted together.
const MAX_KINDS: usize = 1000;
const OTHER_KINDS: &str = "other kinds";
const KINDS_IN_WARNING: usize = 8;

/// Counts by kind, such as 12 of `highway=raceway`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    counts: BTreeMap<String, u64>,
    overflow: u64,
}

impl Tally {
    /// Each kind with its count, the most frequent first.
    pub fn kinds(&self) -> Vec<(&str, u64)> {
        let mut kinds: Vec<_> = self.counts.iter().map(|(kind, &count)| (&**kind, count)).collect();
        kinds.sort_by_key(|&(_, count)| Reverse(count));
        kinds.extend((self.overflow > 0).then_some((OTHER_KINDS, self.overflow)));
        kinds
    }

    /// How many of this kind were counted.
    pub fn count_of(&self, kind: &str) -> u64 {
        self.counts.get(kind).copied().unwrap_or(0)
    }

    /// `kind` may be text from a file. The result does not depend on the order of the calls.
    pub(crate) fn add(&mut self, kind: &str, count: u64) {
        if count == 0 {
            return;
        }
        let total = match kind {
            OTHER_KINDS => &mut self.overflow,
            _ => self.counts.entry(crate::printable(kind)).or_default(),
        };
        *total = total.saturating_add(count);
        if self.counts.len() > MAX_KINDS
            && let Some((_, count)) = self.counts.pop_last()
        {
            self.overflow = self.overflow.saturating_add(count);
        }
    }

    pub(crate) fn add_all<'a>(&mut self, kinds: impl IntoIterator<Item = (&'a str, u64)>) {
        kinds.into_iter().for_each(|(kind, count)| self.add(kind, count));
    }
}

/// Collects an import's warnings.
#[derive(Default)]
pub(crate) struct Warnings {
    pub lines: Vec<String>,
    unused: Tally,
    guessed: Tally,
}

impl Warnings {
    pub fn push(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// Adds a warning with the count, unless the count is zero.
    pub fn count(&mut self, what: &str, count: usize) {
        if count > 0 {
            self.push(format!("{what}: {count}"));
        }
    }

    /// Counts unused elements of the file, by a short kind such as `highway=raceway`.
    pub fn unused(&mut self, kind: &str, count: usize) {
        self.unused.add(&quotable(kind), count as u64);
    }

    /// Counts guessed values, by a short kind such as `speed limits`.
    pub fn guessed(&mut self, kind: &str, count: usize) {
        self.guessed.add(&quotable(kind), count as u64);
    }

    /// Adds everything to `map`, with one warning for all that was not used.
    pub fn finish(mut self, map: &mut Map) {
        let unused = self.unused.kinds();
        let named = unused.iter().take(KINDS_IN_WARNING);
        let mut named: Vec<String> =
            named.map(|(kind, count)| format!("{kind} ({count})")).collect();
        if unused.len() > KINDS_IN_WARNING {
            named.push(format!("and {} more", unused.len() - KINDS_IN_WARNING));
        }
        if !named.is_empty() {
            self.lines.push(format!("not used: {}", named.join(", ")));
        }
        map.warnings.extend(self.lines);
        map.unused.add_all(unused);
        map.guessed.add_all(self.guessed.kinds());
    }
}
