//! Removes a cell's surplus, starting with the fragments that have the largest. Also removes dots
//! that are out of range or on closed lanes.

use throng_layouts::{ROWS, prefetch};

use super::RetirePass;
use crate::base::random::{Draw, Purpose};
use crate::city::FragmentId;
use crate::state::dots::{Address, despawn_dot, spot_of};
use crate::state::ledger::{Audit, Correction, Targets};
use crate::state::stubs::columns::{LIFECYCLE, LifecycleFlags};
use crate::state::stubs::tiles::Slot;
use crate::state::view::{PopException, Spot, Transition};
use crate::{Handle, Kind, Reason};

/// Marks a candidate as a stub's slot, not a dot's address.
const STUB: u32 = 1 << 31;
/// Keeps surpluses above zero, below which candidates would not sort.
const BIAS: f32 = 1024.0;

/// Among buildings, up to this many members that would be seen to fade are skipped in favour of a
/// hidden one.
const HIDDEN_TRIES: u32 = 32;

/// A vehicle stub whose class is far above its share counts as this much more surplus. Most stubs
/// come from dots, so choosing the classes of new stubs is not enough to hold the shares.
const CLASS_WEIGHT: f32 = 3.0;

fn slot_of(item: u32) -> Slot {
    let index = (item ^ STUB) as usize;
    Slot::new(index / ROWS, index % ROWS)
}

/// The surplus of a candidate's fragment, plus a random fraction to spread removals evenly. A busy
/// footway deviates further from its target by chance, so its surplus counts for less. A road's
/// surplus is a queue, and counts in full.
#[inline(always)]
fn surplus_of(kind: Kind, (targets, counts): (&[f32], &[u32]), fragment: usize, draw: Draw) -> f32 {
    let target = targets[fragment];
    let spread = if kind == Kind::Person { (1.0 + target).sqrt() } else { 1.0 };
    BIAS + (counts[fragment] as f32 - target + draw.unit()) / spread
}

impl RetirePass<'_> {
    pub(super) fn remove_surplus(&mut self, audit: &mut Audit, correction: &Correction) {
        let (context, Correction { cell, kind, .. }) = (self.context, *correction);
        let cell = cell as usize;
        let state = &self.retirer.traffic.streets.cells[cell];
        if !state.accounts[kind].is_wanted || !state.is_loaded {
            self.clear_dots(audit, cell, kind);
            if !self.retirer.traffic.streets.cells[cell].accounts[kind].is_wanted {
                // Its stubs are out of range, and despawn for that reason.
                return self.retirer.traffic.streets.cells[cell].accounts[kind].unsettle();
            }
        }
        let draw = context.draw(Purpose::Surplus, cell as u64, context.clock.frame);
        self.list_candidates(&mut audit.targets, cell, kind, draw);
        let wanted = correction.amount.unsigned_abs();
        let removable = self.removable_surplus(&mut audit.targets, cell, kind);
        let mut left = removable.unwrap_or(wanted).min(wanted);
        let is_whole = left == wanted;
        let mut hidden_tries = if context.has_cover(cell) { HIDDEN_TRIES } else { 0 };
        while left > 0 {
            let Some((listed, item)) = audit.targets.pop() else { break };
            let (counts, fragment) =
                (&self.retirer.traffic.streets.cells[cell].counts, self.fragment_of(kind, item));
            if !is_whole && audit.targets.bands[fragment] != 0 {
                continue;
            }
            let surplus = surplus_of(
                kind,
                (&audit.targets.targets, counts),
                fragment,
                draw.then(item.into()),
            ) + self.class_bias(kind, item);
            if surplus < listed && surplus > 0.0 {
                // Another member of its fragment has been removed since it was listed.
                audit.targets.largest_first.push(Targets::entry(surplus, item));
            } else if context.config.buildings
                && (hidden_tries > 0 || context.has_doors_for(cell, fragment))
                && context.departure(&self.spot_of(cell, kind, item)) == Transition::Fade
            {
                hidden_tries = hidden_tries.saturating_sub(1);
            } else if item & STUB != 0 {
                let row = self.retirer.traffic.stubs.row_of(kind, slot_of(item));
                if !self.is_spare(kind, row) {
                    continue;
                }
                let transition =
                    context.departure(&self.retirer.traffic.stubs.spot(context, kind, row));
                left -= u32::from(self.retirer.retire(kind.at(row), Reason::Surplus, transition));
            } else if audit.dot_changes.has_one(self.retirer.report)
                && self.try_despawn_dot(cell, kind, Address(item), None)
            {
                audit.dot_changes.spend();
                self.retirer.report.stats.dots_lifted.over_quota += 1;
                left -= 1;
            }
        }
        self.dots.sweep(cell, kind, context.clock.beat());
        if left == 0 && is_whole {
            self.retirer.traffic.streets.cells[cell].accounts[kind].settle(correction.settles_at);
        }
    }

    /// Lists the cell's living dots, and its stubs that are on lanes. No stub changes its slot until
    /// the deleter frees one.
    fn list_candidates(&self, targets: &mut Targets, cell: usize, kind: Kind, draw: Draw) {
        let (dots, tiles, streets) =
            (&*self.dots, &self.retirer.traffic.stubs.tiles[kind], &*self.retirer.traffic.streets);
        dots.blocks_in(cell, kind).skip(1).for_each(|block| prefetch(&dots.blocks[block]));
        targets.work_out(self.context, streets, cell, kind);
        let (home, counts) = (self.context.city.cells[cell].id, &streets.cells[cell].counts[..]);
        let Targets { targets, largest_first, .. } = targets;
        let entry = |item: u32, fragment: usize| {
            Targets::entry(
                surplus_of(kind, (targets, counts), fragment, draw.then(item.into()))
                    + self.class_bias(kind, item),
                item,
            )
        };
        let of_dots = dots.addresses_in(cell, kind).filter_map(|address| {
            let (block, row) = (&dots.blocks[address.block()], address.row());
            (!block.fade(row).is_out()).then(|| entry(address.0, block.fragment(row).into()))
        });
        let slots = tiles.blocks_in(cell).flat_map(|block| tiles.slots_of(block));
        let of_stubs = slots.filter_map(|slot| {
            let (statuses, row) = (&tiles.statuses[slot.block()], slot.row());
            let (item, fragment) =
                ((slot.block() * ROWS + row) as u32 | STUB, statuses.fragment[row]);
            (statuses.lane[row].some().is_some() && fragment.cell() == home)
                .then(|| entry(item, fragment.index()))
        });
        Targets::set_candidates(largest_first, of_dots.chain(of_stubs));
    }

    /// If no member can be removed from part of a cell, returns the surplus of the rest, and marks
    /// that part in `bands`. The rest must not be emptied to make up for a crowd that the observer
    /// is looking at.
    fn removable_surplus(&self, targets: &mut Targets, cell: usize, kind: Kind) -> Option<u32> {
        let (context, stubs) = (self.context, &*self.retirer.traffic.stubs);
        let (home, memory_m) =
            (&context.city.cells[cell], context.config.concealment.memory_range_m);
        let is_near = context.view.ranging_in(cell).any(|(_, watcher)| {
            let near_m = watcher.reach[kind].fade_m.max(memory_m + watcher.spread_m);
            home.distance_squared(watcher.eye()) < near_m * near_m
        });
        // Vehicles are soon out of view, so sparing the rest of the cell would only make traffic
        // denser.
        if !is_near || kind == Kind::Vehicle {
            return None;
        }
        // The bands are no longer needed, so their storage is reused as a flag for each fragment.
        let (Targets { targets, bands: is_held, .. }, range) = (targets, home.fragments_of(kind));
        for index in range.clone() {
            let fragment = FragmentId::new(home.id, index);
            let point = home.origin.as_vec3() + home.fragments.track[index].point(0.5, 0.0);
            let is_occluded = context.view.is_occluded(fragment, Handle::default);
            let spot = Spot { kind, cell, fragment, point, is_occluded, overhang_m: 0.0 };
            is_held[index] = u8::from(
                context.view.is_near(&spot) && context.departure(&spot) == Transition::Wait,
            );
        }
        for at in stubs.rows_in(cell, kind).map(|row| kind.at(row)) {
            if stubs.lifecycle(at).has(LifecycleFlags::REMEMBERED)
                && stubs.fragment(at).cell() == home.id
            {
                is_held[stubs.fragment(at).index()] = 1;
            }
        }
        let counts = &self.retirer.traffic.streets.cells[cell].counts;
        let free = range.clone().filter(|&index| is_held[index] == 0);
        let surplus = free.fold(0.0, |sum, index| sum + counts[index] as f32 - targets[index]);
        is_held[range].contains(&1).then_some(surplus as u32)
    }

    #[inline]
    fn class_bias(&self, kind: Kind, item: u32) -> f32 {
        if item & STUB == 0 || kind != Kind::Vehicle || !self.context.classes.are_own() {
            return 0.0;
        }
        let (slot, tiles) = (slot_of(item), &self.retirer.traffic.stubs.tiles.vehicles);
        let class = self.context.classes.number_of(tiles.courses[slot.block()].look[slot.row()]);
        CLASS_WEIGHT * self.class_excess[usize::from(class)]
    }

    /// Whether a stub may be despawned as surplus.
    fn is_spare(&self, kind: Kind, row: usize) -> bool {
        let (stubs, streets) = (&*self.retirer.traffic.stubs, &*self.retirer.traffic.streets);
        let lifecycle = &stubs.table(kind)[LIFECYCLE][row];
        lifecycle.is_expendable()
            && lifecycle.retired().is_none()
            && !lifecycle.has(LifecycleFlags::REMEMBERED | LifecycleFlags::DRIVERLESS)
            // A person in a doorway is hidden, but the host has opened the door for it.
            && stubs.intent(kind.at(row)).jambs_cm == [0; 2]
            && !streets.protects(&self.context.city, stubs.fragment(kind.at(row)), || {
                stubs.spot(self.context, kind, row).point
            })
    }

    fn spot_of(&self, cell: usize, kind: Kind, item: u32) -> Spot {
        match item & STUB {
            0 => spot_of(self.context, cell, kind, &self.dots.get(Address(item))),
            _ => self.retirer.traffic.stubs.spot_in(self.context, kind, slot_of(item)),
        }
    }

    #[inline]
    fn fragment_of(&self, kind: Kind, item: u32) -> usize {
        if item & STUB == 0 {
            return self.dots.blocks[Address(item).block()].fragment(Address(item).row()).into();
        }
        let slot = slot_of(item);
        self.retirer.traffic.stubs.tiles[kind].statuses[slot.block()].fragment[slot.row()].index()
    }

    /// Despawns the dots of a cell that is out of range or not loaded.
    fn clear_dots(&mut self, audit: &mut Audit, cell: usize, kind: Kind) {
        let despawned = self.despawn_dots(cell, kind, None, |exit, _| {
            let has_one = audit.dot_changes.has_one(exit.retirer.report);
            audit.dot_changes.spend();
            has_one
        });
        let causes = &mut self.retirer.report.stats.dots_lifted;
        *(if self.retirer.traffic.streets.cells[cell].is_loaded {
            &mut causes.too_far
        } else {
            &mut causes.invalid_lane
        }) += despawned;
    }

    /// Despawns the dots on a cell's closed lanes.
    pub(super) fn clear_closed_lanes(&mut self, cell: usize) {
        let tracks = &self.context.city.cells[cell].fragments.track;
        for kind in Kind::ON_LANES {
            let on_closed = |exit: &mut Self, fragment: u16| {
                exit.retirer.traffic.streets.cells[cell]
                    .is_closed(tracks[usize::from(fragment)].lane)
            };
            self.retirer.report.stats.dots_lifted.invalid_lane +=
                self.despawn_dots(cell, kind, None, on_closed);
        }
    }

    /// Despawns a cell's living dots whose fragment is `chosen`, and returns how many.
    pub(super) fn despawn_dots(
        &mut self,
        cell: usize,
        kind: Kind,
        exception: Option<PopException>,
        mut chosen: impl FnMut(&mut Self, u16) -> bool,
    ) -> u32 {
        let (mut despawned, mut next) = (0, self.dots.first_block(cell, kind));
        while let Some(index) = next {
            next = self.dots.next_block(index);
            for address in self.dots.addresses_of(index) {
                let block = &self.dots.blocks[index];
                let (is_living, fragment) =
                    (!block.fade(address.row()).is_out(), block.fragment(address.row()));
                despawned += u32::from(
                    is_living
                        && chosen(self, fragment)
                        && self.try_despawn_dot(cell, kind, address, exception),
                );
            }
        }
        self.dots.sweep(cell, kind, self.context.clock.beat());
        despawned
    }

    fn try_despawn_dot(
        &mut self,
        cell: usize,
        kind: Kind,
        address: Address,
        exception: Option<PopException>,
    ) -> bool {
        let mut dot = self.dots.get(address);
        let spot = spot_of(self.context, cell, kind, &dot);
        let transition: Transition = self.context.departure(&spot);
        let transition = exception.map_or(transition, |exception| transition.overridden(exception));
        let despawned = despawn_dot(
            self.context,
            self.retirer.traffic.streets,
            self.dots,
            self.retirer.report,
            (&mut dot, &spot),
            transition,
        );
        self.dots.set(address, &dot);
        despawned
    }
}
