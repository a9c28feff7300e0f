//! A few times a second, works out which cells each observer concerns, and which are to be kept
//! populated. Between surveys, observers may stray by `SLACK_M` without making it wrong.

use glam::{DVec2, Vec2, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::clock::ROUND_TICKS;
use crate::lifecycle::retire::GRACE_M;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::view::Extent;
use crate::state::view::watcher::{BORDER_M, Watcher};
use crate::{City, Kind, Limits, PerKind};

const SLACK_M: f32 = 32.0;
/// A populated cell counts as this much nearer, so that those at the edge do not come and go.
const KEEP_M: f32 = 48.0;
/// The share of the dots' budget that cells may be added up to, and kept up to. The rest is for
/// stand-ins and for chance.
const ADD_SHARE: f32 = 0.985;
const KEEP_SHARE: f32 = 0.995;
/// No observer's range need be longer than this to cover a city.
const MOST_RANGE_M: f32 = 300_000.0;

/// The discs that an observer concerns: round its eye, and round the centre of each keyhole.
#[derive(Clone, Copy, Debug, Persist)]
struct Discs([(Vec2, f32); 3]);

impl Discs {
    fn of(watcher: &Watcher) -> Self {
        let [people, vehicles] = watcher.reach.values();
        let kept_m = BORDER_M + GRACE_M;
        let near_m = people.guard_m.max(vehicles.guard_m).max(vehicles.close_m) + kept_m;
        let round_keyhole = |keyhole: crate::state::view::keyhole::Keyhole, least_m: f32| {
            (keyhole.centre, (keyhole.in_view_outer_m + kept_m).max(least_m))
        };
        Self([
            (watcher.sight.eye.xy(), near_m.max(watcher.observer.view_m + SLACK_M)),
            round_keyhole(people.keyhole, watcher.braking_m),
            round_keyhole(vehicles.keyhole, 0.0),
        ])
    }

    /// How far `now` reaches outside these.
    fn strayed_m(&self, now: &Self) -> f32 {
        let strays =
            self.0.iter().zip(&now.0).map(|(then, now)| then.0.distance(now.0) + now.1 - then.1);
        strays.fold(0.0, f32::max)
    }
}

#[derive(Debug, Default, Persist)]
pub(crate) struct Survey {
    /// When the next is due.
    pub due: u64,
    /// How far dots reach, before an observer's scale.
    pub dot_range_m: PerKind<f32>,
    discs: Vec<Discs>,
    /// For each cell, how far it is from being needed: zero if it must be populated.
    #[persist(skip)]
    remoteness: Vec<f32>,
    #[persist(skip)]
    candidates: Vec<(u32, u32)>,
}

impl Survey {
    pub fn reserve(&mut self, city: &City, limits: &Limits) {
        reserve_total(&mut self.discs, limits.observers as usize);
        reserve_total(&mut self.candidates, city.cells.len());
        self.remoteness.resize(city.cells.len(), f32::INFINITY);
        self.due = 0;
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.discs)
            + allocated_bytes(&self.remoteness)
            + allocated_bytes(&self.candidates)
    }

    pub(super) fn run_if_due(
        &mut self,
        context: &mut Context,
        streets: &mut Streets,
        dots: &Dots,
        stubs: &Stubs,
    ) {
        let watchers = &context.view.watchers;
        let strayed =
            self.discs.iter().zip(watchers).map(|(then, now)| then.strayed_m(&Discs::of(now)));
        let strayed_m =
            if self.discs.len() == watchers.len() { strayed.fold(0.0, f32::max) } else { f32::MAX };
        let filling = context.view.fill.is_active && !context.is_frozen();
        // Stubs come round by the clock, so while it stands still any move is a jump.
        context.view.has_jumped =
            filling || strayed_m > if context.is_frozen() { SLACK_M } else { 2.0 * SLACK_M };
        if !filling && strayed_m <= SLACK_M && context.clock.elapsed < self.due {
            return;
        }
        self.due = context.clock.elapsed + u64::from(ROUND_TICKS);
        self.mark_concerned_cells(context, streets, dots);
        if !context.view.watchers.is_empty() {
            for kind in Kind::ON_LANES {
                context.view.dot_share[kind] = self.choose_cells(context, streets, stubs, kind);
            }
        }
    }

    fn mark_concerned_cells(&mut self, context: &mut Context, streets: &mut Streets, dots: &Dots) {
        let Context { view, city, .. } = context;

        for Extent { cell, .. } in view.concerned.drain(..) {
            view.masks[cell as usize * view.mask_words..][..view.mask_words].fill(0);
        }
        streets.deactivate_unless(|cell| dots.any_in(cell));
        self.discs.clear();
        self.discs.extend(view.watchers.iter().map(Discs::of));
        for (index, Discs(discs)) in self.discs.iter().enumerate() {
            let (eye, eye_m) = discs[0];
            let apart = |&(centre, radius_m): &(Vec2, f32)| centre.distance(eye) + radius_m > eye_m;
            for (centre, radius_m) in discs[1..].iter().copied().filter(apart).chain([discs[0]]) {
                for (cell, home) in
                    city.cells_within(centre.as_dvec2(), (radius_m + SLACK_M).into())
                {
                    let mask = &mut view.masks[cell * view.mask_words..][..view.mask_words];
                    if mask.iter().all(|&word| word == 0) {
                        view.concerned.push(Extent::of(cell, home, index));
                        streets.activate(cell);
                    }
                    mask[index / 64] |= 1 << (index % 64);
                }
            }
        }
        for extent in &mut view.concerned {
            let mask = &view.masks[extent.cell as usize * view.mask_words..][..view.mask_words];
            extent.is_shared = mask.iter().map(|word| word.count_ones()).sum::<u32>() > 1;
        }
    }

    /// Marks the cells that are wanted: all in view and in range, then others, nearest first, while
    /// the budget lasts. Gives the share of their density that dots can afford.
    fn choose_cells(
        &mut self,
        context: &Context,
        streets: &mut Streets,
        stubs: &Stubs,
        kind: Kind,
    ) -> f32 {
        let ranges = &context.config.ranges;
        let (budget, stubs) = (context.budgets.dots[kind] as f32, stubs.living[kind] as f32);

        let demand_of = |streets: &Streets, cell: u32| {
            streets.cells[cell as usize].accounts[kind].size_km * context.per_km[kind]
        };
        let grown_m =
            if ranges.grow_to_budget { self.dot_range_m[kind] * 1.05 + 2.0 * KEEP_M } else { 0.0 };
        let mut range_m = ranges.dots_m[kind].max(grown_m).min(MOST_RANGE_M);
        loop {
            self.gather_candidates(context, streets, kind, range_m);
            let demand: f32 =
                self.candidates.iter().map(|&(_, cell)| demand_of(streets, cell)).sum();
            let covers_city =
                self.candidates.len() == context.city.cell_count() || range_m >= MOST_RANGE_M;
            if !ranges.grow_to_budget || covers_city || demand >= budget + stubs {
                break;
            }
            range_m *= 1.5;
        }

        for &cell in &streets.active {
            streets.cells[cell as usize].accounts[kind].is_chosen = false;
        }
        let mut demand = -stubs;
        self.dot_range_m[kind] = 0.0;
        for &(remoteness, cell) in &self.candidates {
            let kept = streets.cells[cell as usize].accounts[kind].is_wanted;
            let more = demand + demand_of(streets, cell);
            if remoteness != 0 && more >= budget * if kept { KEEP_SHARE } else { ADD_SHARE } {
                self.dot_range_m[kind] = f32::from_bits(remoteness);
                break;
            }
            (demand, self.dot_range_m[kind]) =
                (more, if ranges.grow_to_budget { f32::from_bits(remoteness) } else { range_m });
            streets.activate(cell as usize);
            streets.cells[cell as usize].accounts[kind].is_chosen = true;
        }
        for &cell in &streets.active {
            let account = &mut streets.cells[cell as usize].accounts[kind];
            account.is_wanted = account.is_chosen;
        }
        if demand < budget { 1.0 } else { budget * ADD_SHARE / demand.max(1.0) }
    }

    /// Lists the cells within a range of any observer, least remote first.
    fn gather_candidates(
        &mut self,
        context: &Context,
        streets: &Streets,
        kind: Kind,
        range_m: f32,
    ) {
        self.candidates.clear();
        for watcher in &context.view.watchers {
            let reach = &watcher.reach[kind];
            let seen_m =
                (context.config.ranges.dots_m[kind] * reach.scale).min(watcher.observer.view_m);
            let ahead_m = reach.keyhole.centre.distance(watcher.position.xy());
            let needed_m = seen_m.max(reach.keyhole.in_view_outer_m + ahead_m) + SLACK_M;
            let centre: DVec2 = watcher.position.xy().as_dvec2();
            let reach_m = needed_m.max(range_m * reach.scale);
            for (index, cell) in context.city.cells_within(centre, (reach_m + KEEP_M).into()) {
                let kept = streets.cells[index].accounts[kind].is_wanted;
                let distance_m =
                    cell.distance_squared(centre).sqrt() - if kept { KEEP_M } else { 0.0 };
                if distance_m <= reach_m {
                    let remoteness =
                        if distance_m <= needed_m { 0.0 } else { distance_m / reach.scale };
                    if self.remoteness[index] == f32::INFINITY {
                        self.candidates.push((0, index as u32));
                    }
                    self.remoteness[index] = self.remoteness[index].min(remoteness);
                }
            }
        }
        for (remoteness, cell) in &mut self.candidates {
            // The bits of floats that are not negative sort as the floats do.
            *remoteness =
                std::mem::replace(&mut self.remoteness[*cell as usize], f32::INFINITY).to_bits();
        }
        self.candidates.sort_unstable();
    }
}
