//! What a stub found ahead of it when it last chose its course.

use throng_layouts::Table;

use super::columns::WAY;

/// What lies at the end of a stub's way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Way {
    #[default]
    Open,
    /// A held lane, or a queue for one: cause to stand.
    Held,
    /// Every lane on is closed.
    Blocked,
    DeadEnd,
}

impl Way {
    #[inline]
    pub fn of(table: &Table, row: usize) -> Self {
        [Self::Open, Self::Held, Self::Blocked, Self::DeadEnd][usize::from(table[WAY][row] & 3)]
    }
}
