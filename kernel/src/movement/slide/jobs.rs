//! The parallel jobs that turn dots on to the next fragment within the same cell.
//!
//! A turn follows a chain of pointers, each likely to miss the cache. So turns go through a software pipeline in
//! which each stage prefetches what the next stage reads.

use throng_layouts::{Isa, Pass, prefetch, set_bits};

use super::{QUOTA_SPARE, is_over_quota};
use crate::base::classes::Modes;
use crate::base::timers::Timer;
use crate::city::cell::TrackFlags;
use crate::city::cell::to_metres;
use crate::movement::place::keeps_out;
use crate::state::Context;
use crate::state::dots::outcome::{Exit, MAX_JOB_TURNS, Outcome, Turned};
use crate::state::dots::record::Block;
use crate::state::dots::{Dots, Header};
use crate::state::ledger::Streets;

/// Minimum number of blocks per thread, and the number of blocks whose turns are listed at once.
const GRAIN_BLOCKS: usize = 256;
/// The number of turns that a stage processes together. Even a prefetch waits for a TLB miss, and page walks
/// overlap only if they are close together in the instruction stream.
const STAGE_LEN: usize = 16;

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
        for (expired, outcomes) in batches {
            context.simd.run(Batch { job: &mut job, expired, outcomes });
        }
    });
}

struct Job<'a> {
    context: &'a Context,
    streets: &'a Streets,
    /// The headers of all blocks.
    headers: &'a [Header],
    /// The job's own blocks and their timers, starting at block `first`.
    blocks: &'a mut [Block],
    due: &'a mut [u16],
    first: usize,
}

/// A turn in the pipeline.
#[derive(Clone, Copy, Default)]
struct Turn {
    /// An index into the job's own blocks.
    block: u32,
    cell: u32,
    /// The index of its block's outcome.
    outcome: u8,
    row: u8,
    from: u16,
    /// The next fragment, once it is known to be in the same cell.
    to: Option<u16>,
}

/// At most `GRAIN_BLOCKS` of a job's blocks.
struct Batch<'a, 'b> {
    job: &'b mut Job<'a>,
    expired: &'b [u32],
    outcomes: &'b mut [Outcome],
}

impl Pass for Batch<'_, '_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        const { assert!(GRAIN_BLOCKS <= 1 << u8::BITS) };
        let Self { job, expired, outcomes } = self;
        let mut turns = [Turn::default(); GRAIN_BLOCKS * MAX_JOB_TURNS];
        let len = job.list_turns::<S>(expired, outcomes, &mut turns);
        job.run_pipeline(&mut turns[..len], outcomes);
        let now = job.context.clock.beat();
        for &block in expired {
            let own = block as usize - job.first;
            job.due[own] = job.blocks[own].first_end(job.headers[block as usize].len, now);
        }
    }
}

impl Job<'_> {
    #[inline(always)]
    fn run_pipeline(&mut self, turns: &mut [Turn], outcomes: &mut [Outcome]) {
        let len = turns.len();
        for round in 1..=len.div_ceil(STAGE_LEN) + 4 {
            let edge = |stage: usize| (round.saturating_sub(stage) * STAGE_LEN).min(len);
            for turn in &turns[edge(1)..edge(0)] {
                self.prefetch_dot(turn);
            }
            for turn in &mut turns[edge(2)..edge(1)] {
                self.find_fragment(turn);
            }
            for turn in &mut turns[edge(3)..edge(2)] {
                self.find_next(turn, &mut outcomes[usize::from(turn.outcome)]);
            }
            for turn in &turns[edge(4)..edge(3)] {
                self.prefetch_quota(turn);
            }
            for turn in &turns[edge(5)..edge(4)] {
                self.turn(turn, &mut outcomes[usize::from(turn.outcome)]);
            }
        }
    }

    /// Lists the dots whose legs have ended, and returns their number.
    #[inline(always)]
    fn list_turns<S: Isa>(
        &self,
        expired: &[u32],
        outcomes: &mut [Outcome],
        turns: &mut [Turn],
    ) -> usize {
        for &block in expired {
            prefetch(&self.headers[block as usize]);
            prefetch(&self.blocks[block as usize - self.first].end);
        }
        let (now, mut count) = (self.context.clock.beat(), 0);
        for (place, (&block, outcome)) in expired.iter().zip(outcomes).enumerate() {
            let Header { cell, kind, len, .. } = self.headers[block as usize];
            let block = block - self.first as u32;
            let ended = self.blocks[block as usize].ended_at::<S>(now);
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
            let onward = self.context.city.find_cell(next.cell());
            let (cell, to) =
                onward.map_or((turn.cell, turn.from), |it| (it as u32, next.index() as u16));
            (outcome.unturned, outcome.exit) = (Some(turn.row), Exit { from: turn.from, cell, to });
        }
    }

    #[inline(always)]
    fn prefetch_quota(&self, turn: &Turn) {
        // Prefetch again, because a CPU drops prefetches when too many are outstanding.
        self.blocks[turn.block as usize].prefetch_row(turn.row.into());
        let state = &self.streets.cells[turn.cell as usize];
        if let Some(to) = turn.to.map(usize::from)
            && state.counts[to] >= QUOTA_SPARE
        {
            prefetch(&state.is_loaded);
            self.context.city.cells[turn.cell as usize].prefetch_profile(to);
        }
    }

    /// Starts a dot on its next fragment, unless the dot is fading out or the fragment is closed or full.
    #[inline(always)]
    fn turn(&mut self, turn: &Turn, outcome: &mut Outcome) {
        let Self { context, streets, .. } = *self;
        let (Turn { row, from, .. }, Some(to)) = (*turn, turn.to) else { return };
        let (cell, kind, now) = (turn.cell as usize, outcome.kind, context.clock.beat());
        let (block, state) = (&mut self.blocks[turn.block as usize], &streets.cells[cell]);
        let home = &context.city.cells[cell];
        let track = &home.fragments.track[usize::from(to)];
        let (mut dot, count) = (block.get(row.into()), state.counts[usize::from(to)] + 1);
        let looks_for_cycleway = || {
            context.city.has_reserved_lanes
                && track.flags.contains(TrackFlags::FIRST)
                && context.access(kind, dot.look).modes == Modes::BICYCLE
        };
        if dot.fade.is_out()
            || (streets.has_restrictions() && state.is_closed(track.lane))
            || keeps_out(context, (kind, dot.look), home, track)
            || looks_for_cycleway()
            || is_over_quota(context, streets, (cell, to.into()), kind, count)
        {
            outcome.unturned = Some(row);
            return;
        }
        dot.fade = dot.fade.settled(now);
        dot.go_on(
            kind,
            to_metres(dot.goal),
            (to.into(), track),
            context.lane_keeping_at_end(kind, dot.look, home, track),
        );
        block.set(row.into(), &dot);
        outcome.turns[usize::from(outcome.len)] = Turned { row, from, to };
        outcome.len += 1;
        if dot.end.has_expired(now) {
            outcome.unturned = Some(row);
        }
    }
}
