//! Parked cars. The seed determines which slots have a car and what it looks like. Only cars near an observer are
//! listed, and the list changes only where a car is added or removed.

mod copies;
mod intruders;
mod turnover;
mod validate;

use intruders::Intruders;
pub(super) use turnover::Bay;

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total, set_bits};

use super::riders::Rider;
use super::{pitch_of, seats};
use crate::base::api::instances::{opacity, radians};
use crate::base::error::{Error, Problem};
use crate::base::fade::Fade;
use crate::base::random::Purpose;
use crate::city::cell::Cell;
use crate::city::rules::Strip;
use crate::city::{FragmentId, LaneId};
use crate::lifecycle::retire::Retirer;
use crate::movement::hosted::Hosted;
use crate::movement::{Lookout, Traffic, hosted};
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::parked_cars::ParkedCars;
use crate::state::report::Report;
use crate::state::view::{Spot, Transition, Watcher};
use crate::{Body, City, Config, Handle, HeldBack, Kind, ParkedCar, Priority, Reply, Spawn};

/// A car stays listed this far beyond the listing range, for hysteresis.
const BORDER_M: f32 = 16.0;
/// The time in which a sweep checks every listed car.
const SWEEP_SECONDS: f32 = 2.0;
/// The fraction of the cars checked per step after a few of many observers have cut.
const LOCAL_FILL_SWEEP_SHARE: f32 = 1.0 / 8.0;
/// Maximum listing distance, however the host scales an observer's ranges.
const MAX_RANGE_M: f32 = 4000.0;

/// The state of a strip's slots, one bit per slot.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Slots {
    /// The listed slots, plus `COMPLETE` if no more need listing.
    listed: u32,
    taken: u32,
}

throng_layouts::persist_pod!(Slots);

const COMPLETE: u32 = 1 << 31;

/// The internal state of a listed car, which the host does not see.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    /// The pending stub that the car is about to become, or null.
    taker: Handle,
    fragment: FragmentId,
    /// The index of the strip in its cell, and of the slot in the strip.
    strip: u16,
    slot: u16,
    /// The parked share above which the car exists.
    share_threshold: f32,
    fade: Fade,
}

throng_layouts::persist_pod!(Entry);

#[derive(Debug, Default, Persist)]
pub(crate) struct Parking {
    /// Cars that are fading or being taken come last, from index `settled`.
    pub cars: ParkedCars,
    entries: Vec<Entry>,
    settled: usize,
    max_count: usize,
    /// One for each strip of the city.
    slots: Vec<Slots>,
    /// The parked share at which strips were marked `COMPLETE`.
    share: f32,
    swept: usize,
    /// The slots that differ from what the seed gives, sorted by id.
    changes: Vec<turnover::Change>,
}

fn id_of(lane: LaneId, slot: usize) -> u64 {
    u64::from(lane.to_bits()) << 8 | slot as u64
}

fn range_m(context: &Context, watcher: &Watcher) -> f32 {
    let reach = &watcher.reach.vehicles;
    let range_m = (context.config.vehicles.parked_m * reach.scale).min(MAX_RANGE_M);
    (range_m + watcher.spread_m).max(reach.guard_m)
}

/// Whether any part of a strip is within an observer's range plus `margin_m`.
fn reaches(
    context: &Context,
    watcher: &Watcher,
    cell: &Cell,
    strip: &Strip,
    margin_m: f32,
) -> bool {
    let reach_m = range_m(context, watcher) + margin_m + f32::from(strip.radius_m);
    strip.middle().distance_squared(cell.local(watcher.eye())) < reach_m * reach_m
}

fn spot_of(context: &Context, cell: usize, fragment: FragmentId, car: &ParkedCar) -> Spot {
    let point = Vec3::from(car.position.map(|coordinate| coordinate as f32));
    let is_occluded = context.view.is_occluded(fragment, Handle::default);
    Spot { kind: Kind::Vehicle, cell, fragment, point, is_occluded, overhang_m: 0.0 }
}

/// The look of the car that the seed puts in a slot, if any, and the parked share above which it exists.
fn seeded_car(context: &Context, id: u64) -> Option<(u16, f32)> {
    let (classes, draw) = (&context.classes, context.draw(Purpose::Parking, id, 0));
    let look = if classes.are_own() {
        let parking = || (0..).zip(classes.rows()).filter(|(_, class)| class.parks);
        let mut left = draw.then(1).unit() * parking().map(|(_, class)| class.share).sum::<f32>();
        let drawn = parking().find(|(_, class)| {
            left -= class.share;
            left <= 0.0
        });
        classes.look_for(drawn?.0, draw.short())
    } else {
        // The highest looks are buses.
        Some(draw.short() / 2).filter(|&look| !context.config.driving.is_bus(look))
    };
    Some((look?, draw.unit()))
}

/// A car with `look` in a slot, and the index of the fragment beside it.
fn car_in(
    context: &Context,
    cell: &Cell,
    lane: usize,
    slot: usize,
    look: u16,
) -> (ParkedCar, usize) {
    let offset_m = Strip::offset_m(slot);
    let (fragment, track) = cell.track_at(lane, offset_m);
    let right_m = Strip::right_m(cell.profile(lane).width_m, context.city.keep_left);
    let point = track.point((offset_m - track.lane_offset_m) / track.length_m, right_m);
    let [length_m, width_m] = context.classes.size_m(look);
    let car = ParkedCar {
        id: id_of(LaneId::new(cell.id, lane), slot),
        position: (cell.origin + point.as_dvec3()).into(),
        heading: radians(track.heading),
        pitch: pitch_of(track.span()),
        length_m,
        width_m,
        alpha: 1.0,
        look,
    };
    (car, fragment)
}

impl Parking {
    pub(super) fn reserve(&mut self, config: &Config, city: &City) {
        self.max_count = self.max_count.max(config.budgets.parked_cars as usize);
        self.cars.reserve(self.max_count);
        reserve_total(&mut self.entries, self.max_count);
        self.slots.resize(self.slots.len().max(city.numbers()[1]), Slots::default());
    }

    /// Initialises the strips of a cell that has just been loaded into `slot`.
    pub fn on_cell_loaded(&mut self, city: &City, slot: usize) {
        let [_, strips, _] = city.numbers_of(slot);
        self.slots.resize(self.slots.len().max(strips.end), Slots::default());
        self.slots[strips].fill(Slots::default());
    }

    /// Each lane of a cell from which cars have been taken, with a bit mask of their slots.
    pub fn taken_in<'a>(&'a self, cell: &'a Cell) -> impl Iterator<Item = (LaneId, u32)> + 'a {
        let strips = cell.rules.strips.iter().zip(&self.slots[cell.rules.strips_before as usize..]);
        let taken = strips.filter(|(_, slots)| slots.taken != 0);
        taken.map(|(strip, slots)| (LaneId::new(cell.id, strip.lane.into()), slots.taken))
    }

    /// Like [`Self::taken_in`], for the cars whose stubs are still pending.
    pub fn being_taken<'a>(&'a self, city: &'a City) -> impl Iterator<Item = (LaneId, u32)> + 'a {
        let entries = self.entries[self.settled..].iter().filter(|it| it.taker != Handle::NULL);
        entries.map(|entry| {
            let cell = city.cell(entry.fragment.cell());
            let strip = &cell.rules.strips[usize::from(entry.strip)];
            (LaneId::new(cell.id, strip.lane.into()), 1 << entry.slot)
        })
    }

    /// Leaves some slots of a lane empty from now on.
    pub fn mark_taken(&mut self, city: &City, lane: LaneId, slots: u32) {
        let rules = &city.cell(lane.cell()).rules;
        if let Some(place) = rules.strips.iter().position(|it| usize::from(it.lane) == lane.index())
        {
            self.slots[rules.strips_before as usize + place].taken |= slots & !COMPLETE;
        }
    }

    pub fn any_in(&self, cell: crate::city::CellId) -> bool {
        self.entries.iter().any(|entry| entry.fragment.cell() == cell)
    }

    /// Removes every car at once, and forgets which were taken.
    pub fn reset(&mut self) {
        self.cars.clear();
        self.entries.clear();
        self.slots.fill(Slots::default());
        self.changes.clear();
        (self.settled, self.swept) = (0, 0);
    }

    /// Requests the stub that a listed car becomes. The car stays listed until that stub has been placed.
    pub fn take(&mut self, retirer: &mut Retirer, id: u64) -> Result<Reply, Error> {
        let index = self.cars.iter().position(|car| car.id == id);
        let index = index.ok_or(Error::new("car", Problem::Stale))?;
        if self.entries[index].taker != Handle::NULL {
            return Err(Error::new("car", Problem::Taken));
        }
        let ParkedCar { position, look, .. } = self.cars[index];
        let mut spawn = Spawn::new(Kind::Vehicle, Priority::Quest, position);
        (spawn.look, spawn.is_hosts) = (look, true);
        spawn.archetype = look % retirer.context.config.archetypes.vehicles;
        let reply = retirer.request_stub(&spawn)?;
        let index = self.unsettle(index);
        self.entries[index].taker = reply.stub;
        Ok(reply)
    }

    pub(super) fn run(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        hosted: &mut Hosted,
        riders: &[Rider],
        report: &mut Report,
    ) {
        let share =
            if context.per_km.vehicles > 0.0 { context.config.vehicles.parked_share } else { 0.0 };
        if std::mem::replace(&mut self.share, share) < share {
            self.slots.iter_mut().for_each(|slots| slots.listed &= !COMPLETE);
        }
        if !context.is_frozen() {
            self.sweep(context, traffic.streets, report);
        }
        for (index, watcher) in context.view.ranging() {
            let is_due = context.clock.is_turn(index as u32 + 1) || context.view.hurries(watcher);
            if is_due && share > 0.0 && context.may_spawn() {
                let intruders = Intruders { lookout: traffic.view().now(context), hosted, riders };
                self.list_near(intruders, report, (index, watcher));
            }
        }
        self.tend_unsettled(context, traffic, hosted);
    }

    fn list_near(
        &mut self,
        intruders: Intruders,
        report: &mut Report,
        (number, watcher): (usize, &Watcher),
    ) {
        let context = intruders.lookout.context;
        for (index, cell) in
            context.city.cells_within(watcher.eye(), range_m(context, watcher).into())
        {
            if !context.view.watcher_indices(index).any(|other| other == number) {
                continue;
            }
            for (place, strip) in cell.rules.strips.iter().enumerate() {
                let slots = self.slots[cell.rules.strips_before as usize + place];
                if slots.listed & COMPLETE == 0 && reaches(context, watcher, cell, strip, 0.0) {
                    self.list_strip(intruders, report, index, place);
                }
            }
        }
    }

    fn list_strip(
        &mut self,
        intruders: Intruders,
        report: &mut Report,
        index: usize,
        place: usize,
    ) {
        let Lookout { context, streets, .. } = intruders.lookout;
        let cell = &context.city.cells[index];
        let (strip, number) =
            (&cell.rules.strips[place], cell.rules.strips_before as usize + place);
        let (lane, Slots { listed, taken }) = (usize::from(strip.lane), self.slots[number]);
        let mut complete = COMPLETE;
        for slot in set_bits((strip.slots & !listed & !taken).into()) {
            let id = id_of(LaneId::new(cell.id, lane), slot);
            let Some((look, share_threshold)) = self.car_of(context, id) else { continue };
            if self.cars.len() >= context.budgets.parked_cars as usize {
                return report.hold_back(HeldBack::PARKED_BUDGET);
            }
            let (car, fragment) = car_in(context, cell, lane, slot, look);
            let is_open = streets.size_km(&context.city, index, fragment, Kind::Vehicle) > 0.0;
            let fragment = FragmentId::new(cell.id, fragment);
            let transition = context.arrival(&spot_of(context, index, fragment, &car));
            let is_in_use = || self.is_beside_held(id) || intruders.obstruct(index, &car);
            if !is_open || transition == Transition::Wait || is_in_use() {
                complete = 0;
                continue;
            }
            let (taker, fade) = (Handle::NULL, Fade::default());
            let mut entry = Entry {
                taker,
                fragment,
                strip: place as u16,
                slot: slot as u16,
                share_threshold,
                fade,
            };
            match transition {
                Transition::Instant(exception) => report.count_exception(exception),
                _ => entry.fade = context.ramp.fade_in(context.clock.beat()),
            }
            self.slots[number].listed |= 1 << slot;
            self.cars.push(car);
            self.entries.push(entry);
        }
        self.slots[number].listed |= complete;
    }

    /// Checks some of the cars, round-robin, and removes those that are no longer wanted.
    fn sweep(&mut self, context: &Context, streets: &Streets, report: &mut Report) {
        let share = match (context.view.has_jumped, context.view.fill.is_local) {
            (true, false) => 1.0,
            (true, true) => LOCAL_FILL_SWEEP_SHARE,
            (false, _) => context.clock.dt() / SWEEP_SECONDS,
        };
        let mut excess = self.settled.saturating_sub(context.budgets.parked_cars as usize);
        for _ in 0..(self.settled as f32 * share.min(1.0)).ceil() as usize {
            // Go backwards, so that the car that replaces a removed one has already been checked.
            self.swept = self.swept.min(self.settled).checked_sub(1).unwrap_or(self.settled - 1);
            let Entry { fragment, strip, share_threshold, .. } = self.entries[self.swept];
            let index = context.city.cell_index(fragment.cell());
            let cell = &context.city.cells[index];
            let strip = &cell.rules.strips[usize::from(strip)];
            let mut watchers = context.view.ranging_in(index);
            let is_wanted = (context.view.watchers.is_empty()
                || watchers.any(|(_, watcher)| reaches(context, watcher, cell, strip, BORDER_M)))
                && share_threshold < self.share
                && streets.size_km(&context.city, index, fragment.index(), Kind::Vehicle) > 0.0;
            if is_wanted && excess == 0 {
                continue;
            }
            let spot = spot_of(context, index, fragment, &self.cars[self.swept]);
            // A car that is only over the budget is still in range, and an observer may look at it again.
            let fade = match context.departure(&spot) {
                _ if is_wanted && context.view.is_near(&spot) => continue,
                Transition::Wait => continue,
                Transition::Fade => {
                    context.ramp.turned(Fade::default(), Fade::OUT, context.clock.beat())
                }
                Transition::Instant(exception) => {
                    report.count_exception(exception);
                    Fade::hidden(context.clock.beat())
                }
            };
            excess = excess.saturating_sub(1);
            let index = self.unsettle(self.swept);
            self.entries[index].fade = fade;
        }
    }

    /// Advances the fades, and hands over the cars whose stubs have been placed in the city.
    fn tend_unsettled(&mut self, context: &Context, traffic: &mut Traffic, hosted: &mut Hosted) {
        let (mut index, beat) = (self.settled, context.clock.beat());
        while let Some(entry) = self.entries.get_mut(index) {
            let (car, stubs) = (self.cars[index], &*traffic.stubs);
            entry.fade = entry.fade.settled(beat);
            self.cars.set_alpha(index, opacity(context.ramp.alpha(entry.fade, beat)));
            let taken = super::living_row(stubs, entry.taker);
            if stubs.find(entry.taker).is_none_or(|at| stubs.lifecycle(at).retired().is_some()) {
                entry.taker = Handle::NULL;
            }
            if taken.is_some() || (entry.fade.is_out() && entry.fade.is_over(beat)) {
                let before = context.city.cell(entry.fragment.cell()).rules.strips_before;
                let slots = &mut self.slots[before as usize + usize::from(entry.strip)];
                slots.listed &= !(1 << entry.slot | COMPLETE);
                if let Some(row) = taken {
                    slots.taken |= 1 << entry.slot;
                    seats::set_aboard(traffic.stubs.table_mut(Kind::Vehicle), row, 0);
                    let body = Body::new(car.position, car.heading, car.length_m, car.width_m);
                    // This fails only if the host has already given up the car.
                    _ = hosted::report(context, traffic, hosted, entry.taker, &body);
                }
                self.cars.swap_remove(index);
                self.entries.swap_remove(index);
                continue;
            }
            if entry.fade == Fade::default() && entry.taker == Handle::NULL {
                self.swap(index, self.settled);
                self.settled += 1;
            }
            index += 1;
        }
    }

    /// Moves a car into the range that is updated in every step, and returns its new index.
    fn unsettle(&mut self, index: usize) -> usize {
        if index >= self.settled {
            return index;
        }
        self.settled -= 1;
        self.swap(index, self.settled);
        self.settled
    }

    fn swap(&mut self, first: usize, second: usize) {
        self.cars.swap(first, second);
        self.entries.swap(first, second);
    }

    pub(super) fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::cast_slice(&self.entries));
        hasher.write(bytemuck::cast_slice(&self.slots));
        hasher.write(bytemuck::cast_slice(&self.changes));
        hasher.write(bytemuck::cast_slice(&[self.settled as u32, self.swept as u32]));
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.cars.memory_bytes()
            + allocated_bytes(&self.entries)
            + allocated_bytes(&self.slots)
            + allocated_bytes(&self.changes)
    }
}
