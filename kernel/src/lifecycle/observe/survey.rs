//! A few times per second, finds which cells are relevant to each observer, and which are to be
//! kept populated.
//!
//! A survey sweeps the city's tiles over several steps, and its result replaces the last one when
//! it is complete. It always completes before an observer has moved `SLACK_M` from its position in
//! the last result, so after a jump the whole survey runs in one step.

mod validate;

use std::ops::Range;

use throng_derive::Persist;
use throng_layouts::{Isa, Pass, ROWS, allocated_bytes, reserve_total, set_bits};

use super::area::{Area, Discs, SLACK_M};
use super::choice::{Choice, Shortlist};
use crate::base::clock::{ROUND_SECONDS, ROUND_TICKS};
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::view::coverage::Coverage;
use crate::state::view::extents::{Extents, TILE_CELLS, cells_of, tile_count};
use crate::{City, Kind, Limits, PerKind};

/// A sweep takes this long, so that it is complete before the next is due.
const SWEEP_SECONDS: f32 = ROUND_SECONDS * 0.75;
/// This many tiles take only microseconds, so a smaller city is surveyed in one step.
const MIN_TILES_PER_STEP: usize = 64;

#[derive(Debug, Default, Persist)]
pub(crate) struct Survey {
    /// When the next survey is due. Zero runs a whole survey in the next step.
    pub due: u64,
    /// How far dots reach, before an observer's scale.
    pub dot_range_m: PerKind<f32>,
    /// The next tile to sweep, while a sweep is under way.
    pub next_tile: Option<u32>,
    /// Each observer's discs, when the latest survey started.
    discs: Vec<Discs>,
    /// How far the observers had by then moved since the previous survey.
    strayed_before_m: f32,
    /// For each group of `coverage`.
    areas: Vec<Area>,
    /// What the sweep is filling in.
    coverage: Coverage,
    choices: PerKind<Choice>,
    #[persist(skip)]
    shortlist: Shortlist,
    #[persist(skip)]
    group_keys: Vec<(u64, u16)>,
}

impl Survey {
    pub fn reserve(&mut self, city: &City, limits: &Limits) {
        let (tiles, observers) = (tile_count(city), limits.observers as usize);
        reserve_total(&mut self.discs, observers);
        reserve_total(&mut self.areas, observers);
        reserve_total(&mut self.group_keys, observers);
        self.coverage.reserve(tiles, observers);
        self.shortlist.reserve(tiles);
        Kind::ON_LANES.into_iter().for_each(|kind| self.choices[kind].reserve(tiles));
        self.due = 0;
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.discs)
            + allocated_bytes(&self.areas)
            + allocated_bytes(&self.group_keys)
            + self.coverage.memory_bytes()
            + self.shortlist.memory_bytes()
            + self.choices.people.memory_bytes()
            + self.choices.vehicles.memory_bytes()
    }

    /// Updates a slot of a streamed city whose cell has just been added or removed, and so is not
    /// wanted.
    pub fn renew(&mut self, slot: usize) {
        for kind in Kind::ON_LANES {
            self.choices[kind].wanted[slot / TILE_CELLS] &= !(1 << (slot % TILE_CELLS));
        }
        self.due = 0;
    }

    /// Does this step's share of the survey.
    pub(super) fn advance(
        &mut self,
        context: &mut Context,
        streets: &mut Streets,
        dots: &Dots,
        stubs: &Stubs,
    ) {
        let watchers = &context.view.watchers;
        let strayed =
            self.discs.iter().zip(watchers).map(|(then, now)| then.strayed_m(&Discs::of(now)));
        let mut strayed_m =
            if self.discs.len() == watchers.len() { strayed.fold(0.0, f32::max) } else { f32::MAX };
        let filling = context.view.fill.is_active && !context.is_frozen();
        // Stubs are updated by the clock, so while it is stopped no update catches up with a move.
        context.view.has_jumped =
            filling || strayed_m > if context.is_frozen() { SLACK_M } else { 2.0 * SLACK_M };

        let is_urgent =
            (filling && !context.view.fill.is_local) || self.due == 0 || strayed_m > SLACK_M;
        let is_fast = strayed_m > SLACK_M / 2.0 && !context.is_frozen();
        let is_due = context.clock.elapsed >= self.due || is_fast;
        if is_urgent || (is_due && self.next_tile.is_none()) {
            self.start(context);
            self.strayed_before_m = std::mem::take(&mut strayed_m);
        }
        let Some(first) = self.next_tile.map(|tile| tile as usize) else { return };

        // The sweep keeps pace with the clock, and with the slack that the observers use up.
        let (tiles, slack_m) = (tile_count(&context.city), SLACK_M - self.strayed_before_m);
        let share_of_tiles = |share: f32| (tiles as f32 * share) as usize;
        let count = share_of_tiles(context.view.dt_seconds as f32 / SWEEP_SECONDS);
        let end = match is_urgent || strayed_m >= slack_m {
            true => tiles,
            false => (first + count.max(MIN_TILES_PER_STEP))
                .max(share_of_tiles(strayed_m / slack_m))
                .next_multiple_of(ROWS),
        };
        self.sweep(context, streets, first..end.min(tiles));
        self.next_tile = (end < tiles).then_some(end as u32);
        if self.next_tile.is_none() {
            self.conclude(context, streets, dots, stubs);
        }
    }

    fn start(&mut self, context: &Context) {
        let watchers = &context.view.watchers;
        (self.due, self.next_tile) = (context.clock.elapsed + u64::from(ROUND_TICKS), Some(0));
        self.discs.clear();
        self.discs.extend(watchers.iter().map(Discs::of));
        self.coverage.groups.form(watchers, &mut self.group_keys);
        let area_of = |members| Area::of(members, watchers, &self.discs, &context.config);
        self.areas.clear();
        self.areas.extend(self.coverage.groups.iter().map(area_of));
        for kind in Kind::ON_LANES {
            self.choices[kind].set_range(context, kind, self.dot_range_m[kind]);
        }
    }

    /// Surveys some tiles. The first is a multiple of 16.
    fn sweep(&mut self, context: &Context, streets: &Streets, tiles: Range<usize>) {
        let Self { areas, coverage, choices, .. } = self;
        if tiles.start == 0 {
            coverage.tiles.clear();
            Kind::ON_LANES.into_iter().for_each(|kind| choices[kind].restart());
        }
        for tile in tiles.clone() {
            coverage.clear(tile);
            Kind::ON_LANES.into_iter().for_each(|kind| choices[kind].clear(tile));
        }
        let extents = &context.view.extents;
        context.simd.run(Measure { extents, tiles: tiles.clone(), areas, coverage, choices });
        let concerned = tiles.clone().filter(|&tile| coverage.cells[tile] != 0);
        coverage.tiles.extend(concerned.map(|tile| tile as u32));
        for kind in Kind::ON_LANES {
            choices[kind].weigh(streets, tiles.clone(), kind);
        }
    }

    /// Puts a complete sweep into effect.
    fn conclude(
        &mut self,
        context: &mut Context,
        streets: &mut Streets,
        dots: &Dots,
        stubs: &Stubs,
    ) {
        let is_watched = !self.areas.is_empty();
        let grows = |choices: &mut PerKind<Choice>| {
            Kind::ON_LANES
                .map(|kind| choices[kind].grow_if_short(context, kind, stubs.living[kind]))
        };
        while is_watched && grows(&mut self.choices).contains(&true) {
            self.sweep(context, streets, 0..tile_count(&context.city));
        }

        std::mem::swap(&mut context.view.coverage, &mut self.coverage);
        let (now, before) = (&context.view.coverage, &self.coverage);
        let (people, vehicles) = (&self.choices.people.wanted, &self.choices.vehicles.wanted);
        streets.deactivate_unless(|cell| {
            let tile = cell / TILE_CELLS;
            (now.cells[tile] | people[tile] | vehicles[tile]) >> (cell % TILE_CELLS) & 1 != 0
                || dots.any_in(cell)
        });
        for tile in now.tiles.iter().map(|&tile| tile as usize) {
            let new = set_bits((now.cells[tile] & !before.cells[tile]).into());
            new.for_each(|row| streets.activate(cells_of(tile).start + row));
        }
        for kind in Kind::ON_LANES.into_iter().filter(|_| is_watched) {
            let (choice, living) = (&mut self.choices[kind], stubs.living[kind]);
            let verdict = choice.conclude(context, streets, (kind, living), &mut self.shortlist);
            (self.dot_range_m[kind], context.view.dot_share[kind]) =
                (verdict.range_m, verdict.share);
        }
    }
}

/// Finds the cells of some tiles that are relevant to each area, and their remoteness.
struct Measure<'a> {
    extents: &'a Extents,
    tiles: Range<usize>,
    areas: &'a [Area],
    coverage: &'a mut Coverage,
    choices: &'a mut PerKind<Choice>,
}

impl Pass for Measure<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { extents, tiles, areas, coverage, choices } = self;
        for (group, area) in areas.iter().enumerate() {
            let centre = area.positions.centre;
            let concern_m = area.concern.iter().map(|it| it.reach_from(centre)).fold(0.0, f32::max);
            let reach_m = PerKind::from_fn(|kind| choices[kind].reach_m(area, kind));
            let max_m = concern_m.max(reach_m.people).max(reach_m.vehicles);
            for first in tiles.clone().step_by(ROWS) {
                if extents.tiles.within::<S>(first, centre, max_m) == 0 {
                    continue;
                }
                for row in set_bits(extents.tiles.within::<S>(first, centre, concern_m).into()) {
                    let (start, mut cells) = (cells_of(first + row).start, 0);
                    for disc in &area.concern {
                        cells |= extents.cells.within::<S>(start, disc.centre, disc.radius_m);
                    }
                    if cells != 0 {
                        coverage.add(first + row, cells, group);
                    }
                }
                for kind in Kind::ON_LANES {
                    for row in
                        set_bits(extents.tiles.within::<S>(first, centre, reach_m[kind]).into())
                    {
                        choices[kind].measure::<S>(&extents.cells, first + row, area, kind);
                    }
                }
            }
        }
    }
}
