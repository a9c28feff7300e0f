//! Keeps vehicle dots apart. All dots on a chain take the same time over each fragment, so the time
//! gap that a dot has when it joins the chain never changes.

use super::Dots;
use super::record::driving_beats;
use crate::base::clock::{BEATS_PER_SECOND, beats_between};
use crate::city::FragmentId;
use crate::city::cell::TrackFlags;
use crate::state::ledger::Streets;
use crate::{City, Kind};

/// The minimum time gap. It covers a car's length at a dot's minimum speed, and a car's braking
/// distance at an urban speed limit.
const HEADWAY_BEATS: i32 = (1.45 * BEATS_PER_SECOND) as i32;
/// Bounds the search along a chain of very short fragments.
const MAX_FRAGMENTS: usize = 24;

/// Whether a vehicle that reaches the end of `fragment` at beat `end` would be clear of every dot.
pub(crate) fn has_headway(
    city: &City,
    streets: &Streets,
    dots: &Dots,
    fragment: FragmentId,
    end: u16,
    now: u16,
) -> bool {
    let is_clear = |(fragment, left): (FragmentId, i32)| {
        let cell = city.cell_index(fragment.cell());
        streets.cells[cell].counts[fragment.index()] == 0
            || dots.blocks_in(cell, Kind::Vehicle).all(|index| {
                let block = &dots.blocks[index];
                let conflicts = |lane: usize| {
                    let apart = i32::from(beats_between(now, block.end[lane])) - left;
                    (usize::from(block.fragment(lane)) == fragment.index())
                        & (apart.abs() < HEADWAY_BEATS)
                        & !block.fade(lane).is_out()
                };
                !(0..usize::from(dots.headers[index].len).min(block.end.len()))
                    .fold(false, |any, lane| any | conflicts(lane))
            })
    };
    // Each fragment, with the beats until the vehicle reaches its end.
    let own = (fragment, i32::from(beats_between(now, end)));
    let ahead = std::iter::successors(Some(own), |&(fragment, left)| {
        let next = city.track(fragment).chain_next.some().filter(|_| left < HEADWAY_BEATS)?;
        Some((next, left + i32::from(driving_beats(city.track(next)))))
    });
    let behind = std::iter::successors(Some(own), |&(fragment, left)| {
        let entered = left - i32::from(driving_beats(city.track(fragment)));
        (entered > -HEADWAY_BEATS)
            .then(|| chain_previous(city, fragment))?
            .map(|previous| (previous, entered))
    });
    ahead.take(MAX_FRAGMENTS).chain(behind.skip(1).take(MAX_FRAGMENTS)).all(is_clear)
}

fn chain_previous(city: &City, fragment: FragmentId) -> Option<FragmentId> {
    let track = city.track(fragment);
    if !track.flags.contains(TrackFlags::FIRST) {
        return Some(FragmentId::new(fragment.cell(), fragment.index() - 1));
    }
    let lane = city.cell(fragment.cell()).chain_previous(track.lane.into())?;
    Some(FragmentId::new(lane.cell(), city.lane_row(lane).fragments().end - 1))
}
