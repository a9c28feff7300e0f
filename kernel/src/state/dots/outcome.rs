//! What the jobs that turn dots hand to the serial layer.

use crate::Kind;
use crate::city::FragmentId;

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
    /// The fragment that this row's chain leads to, if it is known. It only guides prefetching.
    pub next: FragmentId,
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
        let (turns, next) = (Default::default(), FragmentId::NONE);
        Self { cell, kind, turns, len: 0, unturned: None, next }
    }
}
