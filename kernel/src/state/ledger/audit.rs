//! Audits each active cell in turn, and decides from its balance how many members to spawn or
//! remove.

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, prefetch, reserve_total, set_bits};

use super::{Account, Streets, Targets};
use crate::base::clock::ROUND_SECONDS;
use crate::base::random::Purpose;
use crate::state::Context;
use crate::state::allowance::Allowance;
use crate::{City, HeldBack, Kind};

/// A balance of one member that lasts this long counts as one more member.
const CARRY_SECONDS: f32 = 8.0;
/// A target that has changed by this share, and by at least half a member, is met exactly. The dead
/// band absorbs members who wander, not a change in demand.
const SETTLE_SHARE: f32 = 0.03;
/// The prefetch distance, in cells.
const PREFETCH_AHEAD: usize = 16;

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Correction {
    pub cell: u32,
    pub kind: Kind,
    /// How many to spawn, or if negative to remove.
    pub amount: i32,
    /// The cell's new settled target, once the correction is applied in full.
    pub settles_at: Option<f32>,
}

#[derive(Debug, Persist)]
#[persist(in_place)]
pub(crate) struct Audit {
    /// The cells whose turn it is.
    pub turns: Vec<u32>,
    /// Largest first, or nearest first during a paced fill.
    pub corrections: Vec<Correction>,
    #[persist(skip)]
    pub targets: Targets,
    /// The dots that may still be spawned or despawned in this step.
    pub dot_changes: Allowance,
    /// Scratch space: the cells of `turns`, each keyed by its distance from an observer that has
    /// cut.
    #[persist(skip)]
    by_distance: Vec<u64>,
}

impl Audit {
    pub fn new(city: &City) -> Self {
        let dot_changes = Allowance::new(HeldBack::DOT_CHANGES);
        let mut audit = Self {
            turns: Vec::new(),
            corrections: Vec::new(),
            targets: Targets::new(),
            dot_changes,
            by_distance: Vec::new(),
        };
        reserve_total(&mut audit.by_distance, city.cells.len());
        reserve_total(&mut audit.turns, city.cells.len());
        reserve_total(&mut audit.corrections, city.cells.len() * Kind::ON_LANES.len());
        audit
    }

    pub fn run(&mut self, context: &Context, streets: &mut Streets) {
        self.dot_changes.renew_for(context.config.limits.dot_changes, context);
        self.list_turns(context, streets);
        if let Some(pace) = context.view.fill.pace {
            self.dot_changes.withhold(pace.dots);
            self.put_nearest_first(context);
        }
        self.corrections.clear();
        if context.view.watchers.is_empty() {
            return;
        }
        for (place, &cell) in self.turns.iter().enumerate() {
            if let Some(&coming) = self.turns.get(place + PREFETCH_AHEAD) {
                prefetch(std::ptr::from_ref(&streets.cells[coming as usize]).cast::<[u8; 128]>());
            }
            streets.measure_if_stale(&context.city, cell as usize);
            for kind in Kind::ON_LANES {
                let account = streets.cells[cell as usize].accounts[kind];
                let target = match account.is_wanted {
                    false => 0.0,
                    true if context.view.dot_share[kind] < 1.0 => {
                        self.targets.total(context, streets, cell as usize, kind)
                    }
                    true => account.size_km * context.per_km[kind],
                };
                let account = &mut streets.cells[cell as usize].accounts[kind];
                self.corrections.extend(judge(context, account, cell, kind, target));
            }
        }
        for correction in &self.corrections {
            context.city.cells[correction.cell as usize].prefetch_lists();
        }
        if context.view.fill.pace.is_none() {
            self.corrections.sort_unstable_by_key(|correction| {
                (-correction.amount.abs(), correction.cell, correction.kind)
            });
        }
    }

    /// Prefetches for the next correction after `index` that has the same sign, and returns its
    /// cell.
    #[inline]
    pub fn prefetch_next(
        &self,
        context: &Context,
        streets: &Streets,
        index: usize,
    ) -> Option<(usize, Kind)> {
        let sign = self.corrections[index].amount.signum();
        let next = self.corrections[index + 1..].iter().find(|it| it.amount.signum() == sign)?;
        Targets::prefetch(context, streets, next.cell as usize, next.kind);
        Some((next.cell as usize, next.kind))
    }

    fn list_turns(&mut self, context: &Context, streets: &Streets) {
        let (clock, view) = (&context.clock, &context.view);
        self.turns.clear();
        if view.has_jumped {
            let is_due = |&&cell: &&u32| clock.is_turn(cell) || view.is_hurried(cell as usize);
            return self.turns.extend(streets.active.iter().filter(is_due));
        }
        // A mask for each chunk, because a branch for each cell would often be mispredicted.
        for cells in streets.active.chunks(u32::BITS as usize) {
            let flags =
                cells.iter().zip(0_u32..).map(|(&cell, bit)| u32::from(clock.is_turn(cell)) << bit);
            let due = flags.fold(0, |all, flag| all | flag);
            self.turns.extend(set_bits(due.into()).map(|bit| cells[bit]));
        }
    }

    fn put_nearest_first(&mut self, context: &Context) {
        self.by_distance.clear();
        self.by_distance.extend(self.turns.iter().map(|&cell| {
            let home = &context.city.cells[cell as usize];
            let cut = context.view.ranging_in(cell as usize).filter(|(_, it)| it.is_blind);
            let squared = cut.map(|(_, it)| home.distance_squared(it.eye()));
            Targets::entry(squared.fold(f32::MAX, f32::min), cell)
        }));
        self.by_distance.sort_unstable();
        self.turns.clear();
        self.turns.extend(self.by_distance.iter().map(|&entry| entry as u32));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.turns)
            + allocated_bytes(&self.corrections)
            + allocated_bytes(&self.by_distance)
            + self.targets.memory_bytes()
    }
}

/// Updates a cell's account at its turn, and returns the correction that it needs.
pub(crate) fn judge(
    context: &Context,
    account: &mut Account,
    cell: u32,
    kind: Kind,
    target: f32,
) -> Option<Correction> {
    // No budget is this large, and it keeps amounts within their type.
    let target = target.min(1.0e8);
    let balance = target - account.actual as f32;
    let moved = (target - account.settled_target).abs() > (target * SETTLE_SHARE).max(0.5);
    let is_new = account.settled_target <= 0.0;
    let (amount, settles_at) = if moved || is_new || target == 0.0 {
        account.carry = 0.0;
        // Each cell rounds with its own random offset, so fractions add up over a district.
        let rounding = || context.draw(Purpose::Rounding, cell.into(), kind as u64).unit();
        let whole = if target == 0.0 { 0.0 } else { (target + rounding()).floor() };
        (whole - account.actual as f32, Some(target))
    } else {
        let band = 0.5 + context.config.density.dead_band * target.sqrt();
        let max = band + 1.0;
        account.carry = (account.carry + balance * ROUND_SECONDS / CARRY_SECONDS).clamp(-max, max);
        let pressure = balance + account.carry;
        if pressure.abs() <= band {
            return None;
        }
        ((pressure - pressure.clamp(-band, band)).round(), None)
    };
    if amount == 0.0 {
        account.settle(settles_at);
        return None;
    }
    Some(Correction { cell, kind, amount: amount as i32, settles_at })
}

impl Account {
    /// Records that a correction was done in full.
    pub fn settle(&mut self, settles_at: Option<f32>) {
        self.settled_target = settles_at.unwrap_or(self.settled_target);
    }

    /// Makes the next audit meet the target exactly, after a spawn that was already counted has
    /// failed.
    pub fn unsettle(&mut self) {
        self.settled_target = 0.0;
    }
}
