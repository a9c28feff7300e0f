//! The parking slots that cars have entered or left. They revert to what the seed gives once they are out of every
//! observer's range, so the fraction of filled slots cannot drift.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use throng_derive::Persist;
use throng_layouts::{reserve_total, set_bits};

use super::{BORDER_M, COMPLETE, Entry, Parking, car_in, id_of, range_m, seeded_car};
use crate::base::fade::Fade;
use crate::city::rules::Strip;
use crate::city::{City, FragmentId, LaneId};
use crate::state::Context;
use crate::state::view::Watcher;
use crate::{Handle, ParkedCar};

const MAX_CHANGES: usize = 4096;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Change {
    pub id: u64,
    point: [f32; 2],
    look: u16,
    /// Whether the slot has a parked car, whether it is held for a stub, and whether the seed fills it.
    has_car: u16,
    is_held: u16,
    is_seeded: u16,
}

throng_layouts::persist_pod!(Change);

/// A parking slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub(in crate::life::vehicles) struct Bay(pub(super) u64);

impl Bay {
    pub fn lane(self) -> LaneId {
        LaneId::from_bits((self.0 >> 8) as u32)
    }

    pub(super) fn slot(self) -> usize {
        (self.0 & 31) as usize
    }

    pub fn offset_m(self) -> f32 {
        Strip::offset_m(self.slot())
    }

    /// The index of the slot's strip in its cell and in the city, unless the cell is unloaded.
    pub(super) fn strip(self, city: &City) -> Option<(usize, usize)> {
        let rules = &city.cell(city.lane(self.lane())?.id().cell()).rules;
        let place =
            rules.strips.iter().position(|it| usize::from(it.lane) == self.lane().index())?;
        (rules.strips[place].slots >> self.slot() & 1 != 0)
            .then_some((place, rules.strips_before as usize + place))
    }

    pub fn exists(self, city: &City) -> bool {
        self.strip(city).is_some()
    }

    /// A car in this slot, which must exist.
    pub fn car(self, context: &Context, look: u16) -> (ParkedCar, FragmentId) {
        let cell = context.city.cell(self.lane().cell());
        let (car, fragment) = car_in(context, cell, self.lane().index(), self.slot(), look);
        (car, FragmentId::new(cell.id, fragment))
    }
}

impl Parking {
    pub(in crate::life::vehicles) fn reserve_changes(&mut self) {
        reserve_total(&mut self.changes, MAX_CHANGES);
    }

    fn change_of(&self, id: u64) -> Result<usize, usize> {
        self.changes.binary_search_by_key(&id, |change| change.id)
    }

    /// The look of the car parked in a slot, listed or not, and the parked share above which it exists.
    pub(super) fn car_of(&self, context: &Context, id: u64) -> Option<(u16, f32)> {
        match self.change_of(id).map(|index| self.changes[index]) {
            Ok(change) => (change.has_car != 0).then_some((change.look, 0.0)),
            Err(_) => {
                seeded_car(context, id).filter(|&(_, share_threshold)| share_threshold < self.share)
            }
        }
    }

    fn is_held(&self, id: u64) -> bool {
        self.change_of(id).is_ok_and(|index| self.changes[index].is_held != 0)
    }

    /// Whether a car that pulls into or out of the next or the previous slot may drive through this one.
    pub(super) fn is_beside_held(&self, id: u64) -> bool {
        self.is_held(id + 1) || self.is_held(id.wrapping_sub(1))
    }

    /// Whether a slot is empty and not held, and the host has not taken a car from it.
    fn is_free(&self, context: &Context, bay: Bay) -> bool {
        let is_untouched = |(_, number): (usize, usize)| {
            (self.slots[number].taken | self.slots[number].listed) >> bay.slot() & 1 == 0
        };
        !self.is_held(bay.0)
            && bay.strip(&context.city).is_some_and(is_untouched)
            && self.car_of(context, bay.0).is_none()
    }

    /// The slots of a lane that a car can drive into forwards: both the slot and the previous slot are free.
    pub(in crate::life::vehicles) fn free_bays<'a>(
        &'a self,
        context: &'a Context,
        lane: LaneId,
    ) -> impl Iterator<Item = Bay> + 'a {
        let strips = &context.city.cell(lane.cell()).rules.strips;
        let slots =
            strips.iter().find(|it| usize::from(it.lane) == lane.index()).map_or(0, |it| it.slots);
        let bays = set_bits((slots & slots << 1).into()).map(move |slot| Bay(id_of(lane, slot)));
        bays.filter(|&bay| self.is_free(context, bay) && self.is_free(context, Bay(bay.0 - 1)))
    }

    /// Whether a car can drive out of a slot forwards.
    pub(in crate::life::vehicles) fn is_open_ahead(&self, context: &Context, bay: Bay) -> bool {
        self.is_free(context, Bay(bay.0 + 1))
    }

    /// The slots of the listed cars that are neither fading nor being taken.
    pub(in crate::life::vehicles) fn settled_cars(
        &self,
    ) -> impl Iterator<Item = (Bay, &ParkedCar)> {
        self.cars[..self.settled].iter().map(|car| (Bay(car.id), car))
    }

    /// How many more slots round an observer are filled than the seed fills.
    pub(in crate::life::vehicles) fn surplus_near(
        &self,
        context: &Context,
        watcher: &Watcher,
    ) -> i32 {
        let near = self.changes.iter().filter(|change| change.is_near(context, watcher, 0.0));
        near.map(|it| i32::from(it.has_car | it.is_held) - i32::from(it.is_seeded)).sum()
    }

    pub(in crate::life::vehicles) fn may_change(&self) -> bool {
        self.changes.len() < MAX_CHANGES && self.share > 0.0
    }

    /// Holds a slot for a stub, and immediately removes any car listed there. There must be room for a change.
    pub(in crate::life::vehicles) fn hold(&mut self, context: &Context, bay: Bay) {
        if let (Some(index), Some((_, number))) =
            (self.cars.iter().position(|car| car.id == bay.0), bay.strip(&context.city))
        {
            let index = self.unsettle(index);
            self.cars.swap_remove(index);
            self.entries.swap_remove(index);
            self.slots[number].listed &= !(1 << bay.slot());
        }
        let change = Change {
            id: bay.0,
            point: DVec3::from(bay.car(context, 0).0.position).truncate().as_vec2().into(),
            is_held: 1,
            is_seeded: seeded_car(context, bay.0)
                .is_some_and(|(_, share_threshold)| share_threshold < self.share)
                .into(),
            ..Change::zeroed()
        };
        match self.change_of(bay.0) {
            Ok(index) => self.changes[index] = change,
            Err(index) => self.changes.insert(index, change),
        }
    }

    /// Ends a stub's hold on a slot. If `look` is given, a parked car replaces the stub immediately.
    pub(in crate::life::vehicles) fn release(
        &mut self,
        context: &Context,
        bay: Bay,
        look: Option<u16>,
    ) {
        let Ok(index) = self.change_of(bay.0) else { return };
        let change = &mut self.changes[index];
        (change.is_held, change.has_car, change.look) =
            (0, look.is_some().into(), look.unwrap_or(0));
        let Some((look, (place, number))) = look.zip(bay.strip(&context.city)) else { return };
        let slots = &mut self.slots[number];
        slots.listed &= !COMPLETE;
        if self.cars.len() < context.budgets.parked_cars as usize
            && slots.listed >> bay.slot() & 1 == 0
        {
            slots.listed |= 1 << bay.slot();
            let ((car, fragment), taker) = (bay.car(context, look), Handle::NULL);
            self.cars.push(car);
            self.entries.push(Entry {
                taker,
                fragment,
                strip: place as u16,
                slot: bay.slot() as u16,
                share_threshold: 0.0,
                fade: Fade::default(),
            });
        }
    }

    /// Drops the changes that no observer is near.
    pub(in crate::life::vehicles) fn forget_far_changes(&mut self, context: &Context) {
        let Self { changes, slots, .. } = self;
        changes.retain(|change| {
            let Some((_, number)) = Bay(change.id).strip(&context.city) else { return false };
            let is_kept = change.is_held != 0
                || slots[number].listed >> Bay(change.id).slot() & 1 != 0
                || context
                    .view
                    .watchers
                    .iter()
                    .any(|watcher| change.is_near(context, watcher, 8.0 * BORDER_M));
            slots[number].listed &= if is_kept { u32::MAX } else { !COMPLETE };
            is_kept
        });
    }
}

impl Change {
    fn is_near(&self, context: &Context, watcher: &Watcher, margin_m: f32) -> bool {
        let reach_m = range_m(context, watcher) + margin_m;
        watcher.level_distance_squared(glam::Vec2::from(self.point).extend(0.0)) < reach_m * reach_m
    }
}
