//! Parked cars for a replica and its server. A replica lists only the cars that it receives.

use glam::{DVec2, DVec3};
use throng_layouts::set_bits;

use super::{Bay, COMPLETE, Entry, Parking, id_of, spot_of};
use crate::base::api::instances::opacity;
use crate::base::fade::Fade;
use crate::city::LaneId;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::view::Transition;
use crate::{Handle, ParkedCar};

/// A stub and a parked car with the same look that are this close are the same car, which has just left its slot or
/// parked in it. The two changes may arrive separately.
const SAME_CAR_M: f64 = 8.0;

impl Parking {
    /// Calls `each` with the id of every listed car of the strips that reach into a disc.
    pub fn for_each_near(
        &self,
        context: &Context,
        centre: DVec2,
        radius_m: f32,
        mut each: impl FnMut(u64),
    ) {
        for (_, cell) in context.city.cells_within(centre, radius_m.into()) {
            let (local, slots) =
                (cell.local(centre), &self.slots[cell.rules.strips_before as usize..]);
            for (strip, slots) in cell.rules.strips.iter().zip(slots) {
                let (listed, reach_m) =
                    (slots.listed & !COMPLETE, radius_m + f32::from(strip.radius_m));
                if listed != 0 && strip.middle().distance_squared(local) < reach_m * reach_m {
                    let lane = LaneId::new(cell.id, strip.lane.into());
                    set_bits(listed.into()).for_each(|slot| each(id_of(lane, slot)));
                }
            }
        }
    }

    /// The car in slot `id`, or `None` if the slot is empty or does not exist.
    pub fn car_with_id(&self, context: &Context, id: u64) -> Option<ParkedCar> {
        Self::car_with_look(context, id, self.car_of(context, id)?.0)
    }

    /// A car with `look` in slot `id`, if that slot exists.
    pub fn car_with_look(context: &Context, id: u64, look: u16) -> Option<ParkedCar> {
        let bay = Bay(id);
        (id_of(bay.lane(), bay.slot()) == id && bay.exists(&context.city))
            .then(|| bay.car(context, look).0)
    }

    /// Lists a car returned by [`Self::car_with_look`]. Returns false if it must wait. A car that replaces a stub
    /// appears immediately.
    pub fn add_copy(
        &mut self,
        context: &Context,
        report: &mut Report,
        car: &ParkedCar,
        replaces_stub: bool,
    ) -> bool {
        let (bay, beat) = (Bay(car.id), context.clock.beat());
        if let Some(index) = self.cars.iter().position(|it| it.id == car.id) {
            // The car already in the slot is being removed. Keep it if it is the same car.
            let is_same = self.cars[index].look == car.look;
            if is_same && self.entries[index].fade.is_out() {
                self.entries[index].fade =
                    context.ramp.turned(self.entries[index].fade, Fade::IN, beat);
            }
            return is_same;
        }
        let Some((place, _)) =
            bay.strip(&context.city).filter(|_| self.cars.len() < self.max_count)
        else {
            return false;
        };
        let fragment = bay.car(context, car.look).1;
        let spot = spot_of(context, context.city.cell_index(fragment.cell()), fragment, car);
        let mut fade = Fade::default();
        match context.transition_of_copy(&spot, 0.0) {
            _ if replaces_stub => {}
            Transition::Wait => return false,
            Transition::Fade => fade = context.ramp.fade_in(beat),
            Transition::Instant(exception) => report.count_exception(exception),
        }
        self.cars.push(*car);
        self.entries.push(Entry {
            taker: Handle::NULL,
            fragment,
            strip: place as u16,
            slot: bay.slot() as u16,
            share_threshold: 0.0,
            fade,
        });
        true
    }

    /// Starts removing a car. Returns false if it must wait.
    pub fn remove_copy(&mut self, context: &Context, report: &mut Report, id: u64) -> bool {
        let index = self.cars.iter().position(|it| it.id == id);
        let Some(index) = index.filter(|&index| !self.entries[index].fade.is_out()) else {
            return true;
        };
        let (Entry { fragment, fade, .. }, beat) = (self.entries[index], context.clock.beat());
        let spot =
            spot_of(context, context.city.cell_index(fragment.cell()), fragment, &self.cars[index]);
        let fade = match context.transition_of_copy(&spot, 0.0) {
            Transition::Wait => return false,
            Transition::Fade => context.ramp.turned(fade, Fade::OUT, beat),
            Transition::Instant(exception) => {
                report.count_exception(exception);
                Fade::hidden(beat)
            }
        };
        let index = self.unsettle(index);
        self.entries[index].fade = fade;
        true
    }

    /// Removes the parked car that a new stub represents, if any, and returns it with its fade.
    pub fn take_twin(&mut self, look: u16, position: DVec3) -> Option<(ParkedCar, Fade)> {
        let index = self.cars.iter().position(|car| Self::is_twin(car, look, position))?;
        let index = self.unsettle(index);
        Some((self.cars.swap_remove(index), self.entries.swap_remove(index).fade))
    }

    pub fn is_twin(car: &ParkedCar, look: u16, position: DVec3) -> bool {
        car.look == look && position.distance(car.position.into()) < SAME_CAR_M
    }

    /// A replica's complete update of its parked cars.
    pub(in crate::life::vehicles) fn run_fades(&mut self, context: &Context) {
        let (mut index, beat) = (self.settled, context.clock.beat());
        while let Some(entry) = self.entries.get_mut(index) {
            entry.fade = entry.fade.settled(beat);
            self.cars.set_alpha(index, opacity(context.ramp.alpha(entry.fade, beat)));
            if entry.fade.is_out() && entry.fade.is_over(beat) {
                self.cars.swap_remove(index);
                self.entries.swap_remove(index);
                continue;
            }
            if entry.fade == Fade::default() {
                self.swap(index, self.settled);
                self.settled += 1;
            }
            index += 1;
        }
    }
}
