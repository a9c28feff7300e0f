//! What the host has changed in the streets: closures, lights and taken cars. Lanes are identified
//! in a way that finds them again in another bake. A save holds all edits, and a world holds the
//! edits of the cells that are streamed out.

use glam::DVec3;
use throng_derive::Persist;
use throng_layouts::allocated_bytes;

use crate::base::error::{Error, position};
use crate::city::{CellId, Lane, LaneId};
use crate::movement::junctions::signals;
use crate::{City, LaneState, Light, World};

/// The length of the longest baked lane, and so how far the cuts of a planned lane can move.
const SEARCH_M: f64 = 128.0;

/// Identifies a baked lane across bakes.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
struct LaneName {
    address: LaneId,
    author_id: u64,
    is_reversed: bool,
    ends: [[f64; 3]; 2],
}

#[derive(Clone, Copy, Debug, Persist)]
#[persist(named)]
struct Closure {
    lane: LaneName,
    state: LaneState,
}

#[derive(Clone, Copy, Debug, Persist)]
#[persist(named)]
struct SetLight {
    junction: u64,
    group: u8,
    light: Light,
}

#[derive(Clone, Copy, Debug, Persist)]
#[persist(named)]
struct TakenCars {
    lane: LaneName,
    /// A bit for each slot.
    slots: u32,
}

#[derive(Clone, Debug, Default, Persist)]
#[persist(named)]
pub(crate) struct StreetEdits {
    closures: Vec<Closure>,
    lights: Vec<SetLight>,
    taken_cars: Vec<TakenCars>,
}

impl LaneName {
    fn of(lane: Lane) -> Self {
        let ends = [lane.points().next(), lane.points().last()].map(Option::unwrap_or_default);
        Self {
            address: lane.id(),
            author_id: lane.author_id(),
            is_reversed: lane.is_reversed(),
            ends,
        }
    }

    fn is_awaited(&self, city: &City) -> bool {
        city.is_streamed() && city.find_cell(self.address.cell()).is_none()
    }

    /// The lane itself, or else the nearest piece of its planned lane that runs the same way.
    fn find(&self, city: &City) -> Option<LaneId> {
        if city.lane(self.address).map(Self::of) == Some(*self) {
            return Some(self.address);
        }
        let gap_m = |lane: &Lane| {
            let ends = Self::of(*lane).ends.into_iter().zip(self.ends);
            ends.map(|(new, old)| DVec3::from(new).distance(old.into())).sum::<f64>()
        };
        let [[x, y, _], _] = self.ends;
        city.lanes_around([x, y], SEARCH_M)
            .filter(|it| (it.author_id(), it.is_reversed()) == (self.author_id, self.is_reversed))
            .min_by(|a, b| gap_m(a).total_cmp(&gap_m(b)))
            .map(Lane::id)
    }
}

impl StreetEdits {
    pub fn is_empty(&self) -> bool {
        self.closures.is_empty() && self.lights.is_empty() && self.taken_cars.is_empty()
    }

    pub fn check(&self) -> Result<(), Error> {
        let taken = self.taken_cars.iter().map(|it| &it.lane);
        let lanes = self.closures.iter().map(|it| &it.lane).chain(taken);
        lanes.flat_map(|lane| lane.ends).try_for_each(|end| position("lane.ends", end))
    }

    /// Drops a junction's lights, and returns whether it had any.
    pub fn forget_lights(&mut self, junction: u64) -> bool {
        self.lights.extract_if(.., |it| it.junction == junction).count() > 0
    }

    pub fn forget_taken_cars(&mut self) {
        self.taken_cars.clear();
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.closures)
            + allocated_bytes(&self.lights)
            + allocated_bytes(&self.taken_cars)
    }
}

impl World {
    /// Every edit, those of absent cells included.
    pub(super) fn street_edits(&self) -> StreetEdits {
        let (city, mut edits) = (&*self.context.city, self.absent_edits.clone());
        (0..city.cells.len()).for_each(|slot| self.list_lane_edits(slot, &mut edits));
        let being_taken = self.fleet.parking.being_taken(city);
        edits.taken_cars.extend(being_taken.filter_map(|it| taken_cars(city, it)));
        edits.lights.extend(self.lights_among(0..city.signals.len()));
        edits
    }

    /// Replaces every edit, after a reset. Adds the edits that do not apply to this city to
    /// `skipped`.
    pub(super) fn replace_street_edits(&mut self, edits: StreetEdits, skipped: &mut Vec<String>) {
        let city = self.context.city.clone();
        self.streets.open_all_lanes(&city);
        self.junctions.set_lights.fill(None);
        self.absent_edits = edits;
        let lost = self.apply_lane_edits(|lane| !lane.is_awaited(&city));
        skipped.extend(lost.iter().map(|author_id| format!("the closure of lane {author_id}")));
        self.apply_lights();
        if !city.is_streamed() {
            let lost = self.absent_edits.lights.drain(..);
            skipped.extend(lost.map(|it| format!("a light of junction {}", it.junction)));
        }
    }

    /// Keeps the edits of a cell that is about to be removed.
    pub(in crate::world) fn store_edits(&mut self, slot: usize) {
        let (city, mut edits) = (&*self.context.city, std::mem::take(&mut self.absent_edits));
        self.list_lane_edits(slot, &mut edits);
        // A junction on a border has its signals in each cell. The last cell to be removed stores
        // its lights.
        let [_, _, own] = city.numbers_of(slot);
        let is_elsewhere = |light: &SetLight| {
            let mut others = city.signals.iter().enumerate().filter(|it| !own.contains(&it.0));
            others.any(|(_, it)| (it.junction, it.group) == (light.junction, light.group))
        };
        edits.lights.extend(self.lights_among(own.clone()).filter(|it| !is_elsewhere(it)));
        self.absent_edits = edits;
    }

    /// Reapplies the edits of a cell that has just been added.
    pub(in crate::world) fn reapply_edits(&mut self, cell: CellId) {
        self.apply_lane_edits(|lane| lane.address.cell() == cell);
        self.apply_lights();
    }

    fn list_lane_edits(&self, slot: usize, edits: &mut StreetEdits) {
        let (city, cell) = (&*self.context.city, &self.context.city.cells[slot]);
        let closures = self.streets.cells[slot].unopen_lanes().filter_map(|(index, state)| {
            Some(Closure { lane: LaneName::of(city.lane(LaneId::new(cell.id, index))?), state })
        });
        edits.closures.extend(closures);
        let taken = self.fleet.parking.taken_in(cell);
        edits.taken_cars.extend(taken.filter_map(|it| taken_cars(city, it)));
    }

    fn lights_among(&self, numbers: std::ops::Range<usize>) -> impl Iterator<Item = SetLight> {
        numbers.filter_map(|number| {
            let (light, signal) =
                (self.junctions.set_lights[number]?, &self.context.city.signals[number]);
            // The signals of a removed cell stay in the list, in group zero.
            (signal.group != 0).then_some(SetLight {
                junction: signal.junction,
                group: signal.group,
                light,
            })
        })
    }

    /// Removes the chosen lanes' edits from the absent edits, and applies them. Returns the author
    /// ids of the closed lanes that no longer exist.
    fn apply_lane_edits(&mut self, is_chosen: impl Fn(&LaneName) -> bool) -> Vec<u64> {
        let (city, edits, mut lost) = (&*self.context.city, &mut self.absent_edits, Vec::new());
        for Closure { lane, state } in edits.closures.extract_if(.., |it| is_chosen(&it.lane)) {
            match lane.find(city) {
                Some(lane) => self.streets.set_lane(city, lane, state),
                None => lost.push(lane.author_id),
            }
        }
        for TakenCars { lane, slots } in edits.taken_cars.extract_if(.., |it| is_chosen(&it.lane)) {
            lane.find(city).inspect(|&lane| self.fleet.parking.mark_taken(city, lane, slots));
        }
        lost
    }

    /// Sets the absent lights whose signals the city now has.
    fn apply_lights(&mut self) {
        let (city, junctions) = (&*self.context.city, &mut self.junctions);
        self.absent_edits.lights.retain(|&SetLight { junction, group, light }| {
            signals::set_light(junctions, city, junction, group, light).is_err()
        });
    }
}

fn taken_cars(city: &City, (lane, slots): (LaneId, u32)) -> Option<TakenCars> {
    Some(TakenCars { lane: LaneName::of(city.lane(lane)?), slots })
}
