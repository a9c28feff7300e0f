//! The parallel jobs that turn dots on to a fragment of the same cell.
//!
//! A turn follows a chain of addresses, each likely to miss the cache. So turns go through a pipeline,
//! each stage of which prefetches what the next one reads.

use throng_layouts::{prefetch, set_bits};

use super::{QUOTA_SPARE, is_over_quota};
use crate::base::timers::Timer;
use crate::city::cell::to_metres;
use crate::state::Context;
use crate::state::dots::outcome::{MAX_JOB_TURNS, Outcome, Turned};
use crate::state::dots::record::Block;
use crate::state::dots::{Dots, Header};
use crate::state::ledger::Streets;

/// The blocks that are worth a thread, and whose turns are listed at once.
const GRAIN_BLOCKS: usize = 256;
/// The blocks between prefetching the ends of their legs and reading them.
const PREFETCH_BLOCKS: usize = 16;
/// The turns between one stage of the pipeline and the next.
const STAGE_TURNS: usize = 4;

/// Turns the dots of `expired`, which is in ascending order, and fills in an outcome for each block.
pub(super) fn turn_within_cells(
    context: &Context,
    streets: &Streets,
    dots: &mut Dots,
    expired: &[u32],
    outcomes: &mut [Outcome],
) {
    let len = context.dispatcher.part_len(expired.len(), GRAIN_BLOCKS);
    let (mut blocks, mut due) = (&mut dots.blocks[..], dots.due.as_flattened_mut());
    let (headers, mut end) = (&dots.headers[..], 0);
    let parts = expired.chunks(len).zip(outcomes.chunks_mut(len)).map(|(expired, outcomes)| {
        let first = std::mem::replace(&mut end, expired[expired.len() - 1] as usize + 1);
        let blocks = blocks.split_off_mut(..end - first).expect("an expired block exists");
        let due = due.split_off_mut(..end - first).expect("every block has a timer");
        (Job { context, streets, headers, blocks, due, first }, expired, outcomes)
    });
    context.dispatcher.for_each_part(parts, |(mut job, expired, outcomes)| {
        let batches = expired.chunks(GRAIN_BLOCKS).zip(outcomes.chunks_mut(GRAIN_BLOCKS));
        batches.for_each(|(expired, outcomes)| job.run(expired, outcomes));
    });
}

struct Job<'a> {
    context: &'a Context,
    streets: &'a Streets,
    /// Those of all blocks.
    headers: &'a [Header],
    /// Its own blocks and their timers, from the block `first` on.
    blocks: &'a mut [Block],
    due: &'a mut [u16],
    first: usize,
}

/// A turn in the pipeline.
#[derive(Clone, Copy, Default)]
struct Turn {
    /// Among the job's own blocks.
    block: u32,
    cell: u32,
    /// The index of its block's outcome.
    outcome: u8,
    row: u8,
    from: u16,
    /// The next fragment, once it is known to be in the same cell.
    to: Option<u16>,
}

impl Job<'_> {
    fn run(&mut self, expired: &[u32], outcomes: &mut [Outcome]) {
        const { assert!(GRAIN_BLOCKS <= 1 << u8::BITS) };
        let mut turns = [Turn::default(); GRAIN_BLOCKS * MAX_JOB_TURNS];
        let len = self.list_turns(expired, outcomes, &mut turns);
        let turns = &mut turns[..len];
        for newest in 0..len + 4 * STAGE_TURNS {
            let at = |stage: usize| newest.wrapping_sub(stage * STAGE_TURNS);
            if let Some(turn) = turns.get(at(0)) {
                self.prefetch_dot(turn);
            }
            if let Some(turn) = turns.get_mut(at(1)) {
                self.find_fragment(turn);
            }
            if let Some(turn) = turns.get_mut(at(2)) {
                self.find_next(turn, &mut outcomes[usize::from(turn.outcome)]);
            }
            if let Some(turn) = turns.get(at(3)) {
                self.prefetch_quota(turn);
            }
            if let Some(turn) = turns.get(at(4)) {
                self.turn(turn, &mut outcomes[usize::from(turn.outcome)]);
            }
        }
        let now = self.context.clock.beat();
        for block in expired.iter().map(|&block| block as usize) {
            let own = block - self.first;
            self.due[own] = self.blocks[own].first_end(self.headers[block].len, now);
        }
    }

    /// Lists the dots whose legs have ended, and gives how many.
    fn list_turns(&self, expired: &[u32], outcomes: &mut [Outcome], turns: &mut [Turn]) -> usize {
        let prefetch_ends = |&block: &u32| {
            prefetch(&self.headers[block as usize]);
            prefetch(&self.blocks[block as usize - self.first].end);
        };
        expired.iter().take(PREFETCH_BLOCKS).for_each(prefetch_ends);
        let (simd, now, mut count) = (self.context.simd, self.context.clock.beat(), 0);
        for (place, (&block, outcome)) in expired.iter().zip(outcomes).enumerate() {
            expired.get(place + PREFETCH_BLOCKS).into_iter().for_each(prefetch_ends);
            let Header { cell, kind, len, .. } = self.headers[block as usize];
            let block = block - self.first as u32;
            let ended = self.blocks[block as usize].ended(simd, now);
            let mut rows = set_bits(u64::from(ended) & ((1 << len) - 1));
            for row in rows.by_ref().take(MAX_JOB_TURNS) {
                turns[count] =
                    Turn { block, cell, outcome: place as u8, row: row as u8, from: 0, to: None };
                count += 1;
            }
            *outcome = Outcome::new(cell, kind);
            outcome.unturned = rows.next().map(|row| row as u8);
        }
        count
    }

    #[inline(always)]
    fn prefetch_dot(&self, turn: &Turn) {
        let cell = &self.context.city.cells[turn.cell as usize];
        self.blocks[turn.block as usize].prefetch_row(turn.row.into());
        prefetch(&cell.id);
        prefetch(&cell.fragments.track);
        prefetch(&self.streets.cells[turn.cell as usize].counts);
    }

    #[inline(always)]
    fn find_fragment(&self, turn: &mut Turn) {
        turn.from = self.blocks[turn.block as usize].fragment(turn.row.into());
        let tracks = &self.context.city.cells[turn.cell as usize].fragments.track;
        prefetch(tracks.as_ptr().wrapping_add(turn.from.into()));
    }

    #[inline(always)]
    fn find_next(&self, turn: &mut Turn, outcome: &mut Outcome) {
        let cell = &self.context.city.cells[turn.cell as usize];
        let counts = self.streets.cells[turn.cell as usize].counts.as_ptr();
        let next = cell.fragments.track[usize::from(turn.from)].chain_next;
        prefetch(counts.wrapping_add(turn.from.into()));
        if next.cell() == cell.id {
            turn.to = Some(next.index() as u16);
            prefetch(cell.fragments.track.as_ptr().wrapping_add(next.index()));
            prefetch(counts.wrapping_add(next.index()));
        } else {
            (outcome.unturned, outcome.next) = (Some(turn.row), next);
        }
    }

    #[inline(always)]
    fn prefetch_quota(&self, turn: &Turn) {
        let state = &self.streets.cells[turn.cell as usize];
        if let Some(to) = turn.to.map(usize::from)
            && state.counts[to] >= QUOTA_SPARE
        {
            prefetch(&state.is_loaded);
            self.context.city.cells[turn.cell as usize].prefetch_profile(to);
        }
    }

    /// Starts a dot on its next fragment, unless it is fading out, or that one is closed or full.
    #[inline(always)]
    fn turn(&mut self, turn: &Turn, outcome: &mut Outcome) {
        let Self { context, streets, .. } = *self;
        let (Turn { row, from, .. }, Some(to)) = (*turn, turn.to) else { return };
        let (cell, kind, now) = (turn.cell as usize, outcome.kind, context.clock.beat());
        let (block, state) = (&mut self.blocks[turn.block as usize], &streets.cells[cell]);
        let track = &context.city.cells[cell].fragments.track[usize::from(to)];
        let (mut dot, count) = (block.get(row.into()), state.counts[usize::from(to)] + 1);
        if dot.fade.is_out()
            || (streets.has_restrictions() && state.is_closed(track.lane))
            || is_over_quota(context, streets, (cell, to.into()), kind, count)
        {
            outcome.unturned = Some(row);
            return;
        }
        dot.fade = dot.fade.settled(now);
        dot.go_on(kind, to_metres(dot.goal), to.into(), track);
        block.set(row.into(), &dot);
        outcome.turns[usize::from(outcome.len)] = Turned { row, from, to };
        outcome.len += 1;
        if dot.end.has_expired(now) {
            outcome.unturned = Some(row);
        }
    }
}
