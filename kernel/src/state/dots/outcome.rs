//! The results that the parallel jobs which turn dots pass to the serial layer.

use crate::Kind;

/// The maximum number of blocks whose dots are turned by one set of parallel jobs.
pub(crate) const MAX_ROUND_BLOCKS: usize = 4096;
/// The maximum number of dots that a job turns in one block. The serial layer turns the rest.
pub(crate) const MAX_JOB_TURNS: usize = 4;

/// A job's outbox for one block: what the serial layer must still do for it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    /// The index of the block's cell.
    pub cell: u32,
    pub kind: Kind,
    /// The dots that were turned. The first `len` are in use.
    pub turns: [Turned; MAX_JOB_TURNS],
    pub len: u8,
    /// A row whose leg has ended and that the job could not turn.
    pub unturned: Option<u8>,
    /// Where that row's dot is going, if it leaves its cell or its chain. Used only for
    /// prefetching.
    pub exit: Exit,
}

/// A dot's way out of its cell, or off the end of its chain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Exit {
    /// The dot's current fragment.
    pub from: u16,
    /// The indices of the next cell and fragment. At the end of a chain they are the current ones.
    pub cell: u32,
    pub to: u16,
}

/// A dot that went from one fragment of its cell to another.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Turned {
    pub row: u8,
    pub from: u16,
    pub to: u16,
}

impl Outcome {
    pub fn new(cell: u32, kind: Kind) -> Self {
        let exit = Exit { cell, ..Exit::default() };
        Self { cell, kind, turns: Default::default(), len: 0, unturned: None, exit }
    }
}
