//! What the jobs that turn dots hand to the serial layer.

use crate::Kind;

/// The most blocks whose dots are turned by one set of parallel jobs.
pub(crate) const MAX_ROUND_BLOCKS: usize = 4096;
/// The most dots that a job turns in one block. It leaves any more to the serial layer.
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
    /// Where such a row is going, if it leaves its cell or its chain. It only guides prefetching.
    pub exit: Exit,
}

/// A dot's way out of its cell, or off the end of its chain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Exit {
    /// The fragment that it is on.
    pub from: u16,
    /// The indices of the next cell and fragment. At a chain's end they are those that it is on.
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
