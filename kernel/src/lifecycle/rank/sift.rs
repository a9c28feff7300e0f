//! Sets aside the stubs of which there is nothing to say, which is nearly all: far ones that are well
//! inside their range and on their way, and near ones between their turns.

use glam::{Vec3, Vec3Swizzles};
use throng_layouts::{LANES, allocated_bytes, prefetch, reserve_total};

use super::glance::{Glance, Glances, fetch};
use super::regard::{Judge, Rings};
use super::turn_shift;
use crate::Kind;
use crate::base::clock::ROUND_SECONDS;
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{DUE, FRAGMENT, Marks, STANDING};
use crate::state::view::Watcher;

#[derive(Debug, Default)]
pub(super) struct Sieve {
    /// The rows of one kind that need a full regard, in order.
    pub notable: Vec<u32>,
    /// Those that only need their next turn.
    plain: Vec<u32>,
}

impl Sieve {
    pub fn reserve(&mut self, rows: usize) {
        reserve_total(&mut self.notable, rows);
        reserve_total(&mut self.plain, rows);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.notable) + allocated_bytes(&self.plain)
    }

    /// Sorts the rows that are due, and gives how many near ones it left for their turn.
    pub fn sift(
        &mut self,
        judge: &Judge,
        rings: &[Rings],
        due: &[u32],
        over_budget: bool,
    ) -> usize {
        self.notable.clear();
        self.plain.clear();
        let passed_over = if judge.context.view.has_jumped {
            self.notable.extend(0..judge.stubs.table(judge.kind).len() as u32);
            0
        } else {
            self.notable.extend(due);
            self.pass_over_the_near(judge)
        };
        if !over_budget {
            self.set_aside_the_plain(judge, rings);
        }
        passed_over
    }

    /// A near stub with no prospect of an actor waits for its turn, unless a view is sweeping past it.
    fn pass_over_the_near(&mut self, &Judge { context, stubs, kind, .. }: &Judge) -> usize {
        let (table, view, clock) = (stubs.table(kind), &context.view, &context.clock);
        if clock.step == 0 {
            return 0;
        }
        let sweeps = |watcher: &Watcher| {
            watcher.sight.sweeps(&watcher.last_sight, ROUND_SECONDS / clock.dt())
        };
        // Observers share bits, which at worst ranks a few too many.
        let sweeping = (view.watchers.iter().zip(0..))
            .fold(0, |bits, (watcher, index)| bits | u64::from(sweeps(watcher)).rotate_left(index));
        let (standings, fragments) = (&table[STANDING], &table[FRAGMENT]);
        let (rows, shift, mut len) = (&mut self.notable[..], turn_shift(context, kind), 0);
        for place in 0..rows.len() {
            let row = rows[place];
            let standing = &standings[row as usize];
            let waits = standing.has(Marks::EVERY_STEP)
                && standing.is_ordinary(Marks::CONTENDS)
                && !clock.is_turn(row >> shift)
                && (sweeping == 0 || {
                    let cell = context.city.cell_index(fragments[row as usize].cell());
                    view.watchers_folded(cell) & sweeping == 0
                });
            (rows[len], len) = (row, len + usize::from(!waits));
        }
        let passed_over = rows.len() - len;
        self.notable.truncate(len);
        passed_over
    }

    fn set_aside_the_plain(&mut self, judge: &Judge, rings: &[Rings]) {
        let Judge { context, stubs, actors, kind, .. } = *judge;
        let (table, now) = (stubs.table(kind), context.clock.now());
        let (fragments, standings) = (&table[FRAGMENT], &table[STANDING]);
        self.plain.resize(self.notable.len(), 0);
        let (rows, plain) = (&mut self.notable[..], &mut self.plain[..]);
        let (mut lens, mut glances, mut batch) = ([0; 2], Glances::default(), usize::MAX);
        for place in 0..rows.len() {
            let row = rows[place] as usize;
            let (standing, lane) = (&standings[row], row % LANES);
            prefetch(standings.as_ptr().wrapping_add(row + 2 * LANES));
            let mut is_plain = standing.is_ordinary(Marks::REMEMBERED | Marks::EVERY_STEP);
            if is_plain {
                if std::mem::replace(&mut batch, row / LANES) != batch {
                    context.simd.run(Glance { table, batch, now, glances: &mut glances });
                    [LANES, LANES * 3 / 2].iter().for_each(|on| fetch(table, batch * LANES + on));
                }
                let [x, y, z] = &glances.point;
                let (point, weight) =
                    (Vec3::new(x[lane], y[lane], z[lane]), actors.weight(standing));
                let (mut is_kept, mut is_near) = (false, false);
                let cell = context.city.cell_index(fragments[row].cell());
                for rings in context.view.watcher_indices(cell).map(|index| &rings[index]) {
                    is_kept |= rings.keep.holds_in_range(point);
                    is_near |= rings.may_matter(point.xy(), weight);
                }
                is_plain = is_kept & !is_near & glances.is_content[lane];
            }
            (rows[lens[0]], plain[lens[1]]) = (row as u32, row as u32);
            lens = [lens[0] + usize::from(!is_plain), lens[1] + usize::from(is_plain)];
        }
        self.notable.truncate(lens[0]);
        self.plain.truncate(lens[1]);
    }

    /// Writes what a full regard would have come to.
    pub fn note_the_plain(&self, context: &Context, stubs: &mut Stubs, kind: Kind) {
        let (table, clock, shift) =
            (stubs.table_mut(kind), context.clock, turn_shift(context, kind));
        let standings = &mut table[STANDING];
        self.plain.iter().for_each(|&row| standings[row as usize].moved_at = clock.now());
        let due = &mut table[DUE];
        self.plain.iter().for_each(|&row| due[row as usize] = clock.next_turn(row >> shift));
    }
}
