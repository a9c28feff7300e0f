//! Dot movement: each dot whose leg has ended turns on to the next fragment of its chain.
//!
//! Most turns stay within a cell. Parallel jobs make those turns, each writing only its own blocks and reading the
//! old ledgers. A serial pass then records them in the ledgers and makes the remaining turns in block order, so the
//! result does not depend on how the work is split.

pub(crate) mod foresight;
mod jobs;
mod serial;
pub(crate) mod threats;

use throng_layouts::{BATCH, prefetch};

use crate::base::timers::find_expired;
use crate::state::Context;
use crate::state::dots::outcome::{MAX_JOB_TURNS, MAX_ROUND_BLOCKS, Outcome};
use crate::state::dots::{Address, Dots};
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::{HeldBack, Kind};

/// A fragment is over quota when it holds this many more members than `QUOTA_SHARE` times its target.
const QUOTA_SPARE: u32 = 3;
const QUOTA_SHARE: f32 = 2.5;
/// The prefetch distance between stages, in outcomes.
const PREFETCH_OUTCOMES: usize = 12;

pub(crate) fn slide(
    context: &Context,
    streets: &mut Streets,
    dots: &mut Dots,
    report: &mut Report,
) {
    let mut expired = std::mem::take(&mut dots.expired);
    let mut outcomes = std::mem::take(&mut dots.outcomes);
    let timers = &dots.due.as_flattened()[..dots.blocks.len()];
    find_expired(context.simd, timers, context.clock.beat(), &mut expired);
    let (later, sooner) = expired.split_at(expired.partition_point(|&it| it < dots.resume_at));
    let mut turns_left =
        (context.config.limits.dot_turns as usize).max(dots.slots.count() / 8 + BATCH);
    let mut turn_all = |mut blocks: &[u32]| {
        while !blocks.is_empty() {
            // The jobs leave about half of the turn budget for the serial pass.
            let max_blocks = turns_left.div_ceil(2 * MAX_JOB_TURNS).min(MAX_ROUND_BLOCKS);
            if max_blocks == 0 {
                return Err(blocks[0]);
            }
            let round;
            (round, blocks) = blocks.split_at(blocks.len().min(max_blocks));
            let outcomes = &mut outcomes[..round.len()];
            jobs::turn_within_cells(context, streets, dots, round, outcomes);
            turns_left = turns_left.saturating_sub(count_turns(streets, dots, round, outcomes));
            turn_the_rest(context, streets, dots, report, (round, outcomes), &mut turns_left)?;
        }
        Ok(())
    };
    let stopped_at = turn_all(sooner).and_then(|()| turn_all(later)).err();
    if stopped_at.is_some() {
        report.hold_back(HeldBack::DOT_TURNS);
    }
    (dots.resume_at, dots.expired, dots.outcomes) = (stopped_at.unwrap_or(0), expired, outcomes);
}

/// Records the jobs' turns in the ledgers, and returns their number.
fn count_turns(
    streets: &mut Streets,
    dots: &mut Dots,
    blocks: &[u32],
    outcomes: &[Outcome],
) -> usize {
    let mut count = 0;
    for (place, (&block, outcome)) in blocks.iter().zip(outcomes).enumerate() {
        if let Some(ahead) = outcomes.get(place + 2 * PREFETCH_OUTCOMES) {
            prefetch(&streets.cells[ahead.cell as usize].counts);
        }
        if let Some(ahead) = outcomes.get(place + PREFETCH_OUTCOMES) {
            let counts = streets.cells[ahead.cell as usize].counts.as_ptr();
            prefetch(counts.wrapping_add(ahead.turns[0].from.into()));
            prefetch(counts.wrapping_add(ahead.turns[0].to.into()));
        }
        let counts = &mut streets.cells[outcome.cell as usize].counts;
        for turn in &outcome.turns[..outcome.len.into()] {
            counts[usize::from(turn.from)] -= 1;
            counts[usize::from(turn.to)] += 1;
            dots.note_change(Address::new(block as usize, turn.row.into()));
        }
        count += usize::from(outcome.len);
    }
    count
}

/// Makes the turns that the jobs left. If `turns_left` runs out, returns the block to resume at.
fn turn_the_rest(
    context: &Context,
    streets: &mut Streets,
    dots: &mut Dots,
    report: &mut Report,
    (blocks, outcomes): (&[u32], &[Outcome]),
    turns_left: &mut usize,
) -> Result<(), u32> {
    /// The prefetch distance between stages, in blocks.
    const LEAD: usize = 3;
    let (mut places, mut len) = ([0_u16; MAX_ROUND_BLOCKS], 0);
    for (place, outcome) in outcomes.iter().enumerate() {
        (places[len], len) = (place as u16, len + usize::from(outcome.unturned.is_some()));
    }
    let city = &*context.city;
    let unfinished = |index: usize| {
        let place = usize::from(*places[..len].get(index)?);
        Some((blocks[place] as usize, &outcomes[place]))
    };
    for index in 0..len {
        if let Some((block, outcome)) = unfinished(index + 2 * LEAD) {
            dots.blocks[block].prefetch_row(outcome.unturned.map_or(0, usize::from));
            for cell in [outcome.cell, outcome.exit.cell].map(|cell| cell as usize) {
                dots.prefetch_lists(cell);
                city.cells[cell].prefetch_lists();
                prefetch(&streets.cells[cell].counts);
                prefetch(&streets.cells[cell].is_loaded);
            }
        }
        if let Some((_, &Outcome { cell, kind, exit, .. })) = unfinished(index + LEAD) {
            for (cell, fragment) in [(cell as usize, exit.from), (exit.cell as usize, exit.to)] {
                dots.prefetch_last(cell, kind);
                prefetch(city.cells[cell].fragments.track.as_ptr().wrapping_add(fragment.into()));
                prefetch(streets.cells[cell].counts.as_ptr().wrapping_add(fragment.into()));
            }
        }
        let block = blocks[usize::from(places[index])];
        if *turns_left == 0 {
            return Err(block);
        }
        let turns = serial::turn_block(context, streets, dots, report, block as usize);
        *turns_left = turns_left.saturating_sub(turns);
    }
    Ok(())
}

/// Whether `count` members are too many for a fragment. `cell` is the cell's index.
#[inline]
fn is_over_quota(
    context: &Context,
    streets: &Streets,
    (cell, fragment): (usize, usize),
    kind: Kind,
    count: u32,
) -> bool {
    count > QUOTA_SPARE && {
        let target = streets.size_km(&context.city, cell, fragment, kind) * context.per_km[kind];
        target > 0.0 && (count - QUOTA_SPARE) as f32 > target * QUOTA_SHARE
    }
}
