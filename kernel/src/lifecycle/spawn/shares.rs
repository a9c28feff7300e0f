//! Keeps each vehicle class at its share of the traffic. Drawing by the shares is not enough: a
//! lorry is barred from some lanes, and a cyclist stays in range for longer than a car. So the
//! vehicles are counted, a few cells in each step, and an under-represented class is drawn more
//! often.

use throng_derive::Persist;

use crate::base::classes::MAX_CLASSES;
use crate::base::error::{Error, ensure};
use crate::base::random::Draw;
use crate::city::cell::{Cell, Track};
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::validate::are_within;
use crate::{Kind, VehicleClass};

/// The time in which all active cells are counted.
const COUNT_SECONDS: f32 = 4.0;
/// How much of a class's shortfall is added to its long-term gain after each count, and the maximum
/// gain.
const LEARNING_RATE: f32 = 0.06;
const MAX_GAIN: f32 = 24.0;

#[derive(Debug, Persist)]
pub(crate) struct Shares {
    /// The multipliers on each class's share: the current ones, and their long-term part.
    gains: [f32; MAX_CLASSES],
    lasting: [f32; MAX_CLASSES],
    /// The count in progress: each class's actual and wanted number, and the next cell to count.
    actual: [f32; MAX_CLASSES],
    wanted: [f32; MAX_CLASSES],
    next_cell: u32,
    carry: f32,
}

impl Default for Shares {
    fn default() -> Self {
        let [ones, zeros] = [[1.0; MAX_CLASSES], [0.0; MAX_CLASSES]];
        Self { gains: ones, lasting: ones, actual: zeros, wanted: zeros, next_cell: 0, carry: 0.0 }
    }
}

/// Each class's share in a zone at this hour.
fn shares_in(context: &Context, zone: u16) -> [f32; MAX_CLASSES] {
    let of_class = |class: &VehicleClass| {
        let in_zone = class.zones.iter().find(|it| it.0 == zone).map_or(1.0, |it| it.1);
        class.share * class.hourly[context.clock.hour as usize % 24] * in_zone
    };
    std::array::from_fn(|number| context.classes.rows().get(number).map_or(0.0, of_class))
}

/// Counts this step's share of the dots and of the stubs. Each tier has its own gains, as the streets
/// round an observer may suit a class less than the city's do.
pub(super) fn count(
    [of_dots, of_stubs]: &mut [Shares; 2],
    context: &Context,
    streets: &Streets,
    dots: &Dots,
    stubs: &Stubs,
) {
    of_dots.count(context, streets, |cell, count| {
        dots.addresses_in(cell, Kind::Vehicle)
            .for_each(|it| count(dots.blocks[it.block()].look(it.row())))
    });
    let tiles = &stubs.tiles.vehicles;
    of_stubs.count(context, streets, |cell, count| {
        for slot in tiles.blocks_in(cell).flat_map(|block| tiles.slots_of(block)) {
            let drivers = &stubs.drivers[slot.block()];
            // Transit vehicles are additional to the shares.
            let is_on_line = || stubs.runs.of(stubs.handle_in(Kind::Vehicle, slot)).is_some();
            if drivers.id[slot.row()].some().is_some()
                && !(drivers.may_run_line(slot.row()) && is_on_line())
            {
                count(tiles.courses[slot.block()].look[slot.row()]);
            }
        }
    });
}

impl Shares {
    /// For each class, from -1 if it is far below its share to 1 if it is far above.
    pub fn excess(&self) -> [f32; MAX_CLASSES] {
        self.gains.map(|gain| (1.0 - gain) / (1.0 + gain))
    }

    /// The look of a new vehicle on a fragment. `None` if the fragment admits no class that has a
    /// share.
    pub fn draw_look(
        &self,
        context: &Context,
        cell: &Cell,
        track: &Track,
        draw: Draw,
    ) -> Option<u16> {
        let (classes, seed) = (&context.classes, draw.short());
        if !classes.are_own() {
            // The lowest looks are cars.
            let car = || {
                (f32::from(draw.then(1).short()) * (1.0 - context.config.driving.bus_share)) as u16
            };
            let is_admitted = |&look: &u16| cell.admits(track, classes.access(look));
            return Some(seed).filter(is_admitted).or_else(|| Some(car()).filter(is_admitted));
        }
        let mut weights = shares_in(context, cell.profile(track.lane.into()).zone);
        for ((weight, gain), number) in
            weights.iter_mut().zip(self.gains).zip(0..).filter(|it| *it.0.0 > 0.0)
        {
            let is_admitted = classes
                .look_for(number, seed)
                .is_some_and(|it| cell.admits(track, classes.access(it)));
            *weight *= gain * f32::from(is_admitted);
        }
        let mut left = draw.then(1).unit() * weights.iter().sum::<f32>();
        let number = weights.iter().position(|weight| {
            left -= weight;
            left < 0.0
        });
        classes.look_for(number? as u8, seed)
    }

    /// `count_cell` reports the look of each vehicle in a cell.
    fn count(
        &mut self,
        context: &Context,
        streets: &Streets,
        mut count_cell: impl FnMut(usize, &mut dyn FnMut(u16)),
    ) {
        self.carry += streets.active.len() as f32 * (context.clock.dt() / COUNT_SECONDS).min(1.0);
        while self.carry >= 1.0 {
            self.carry -= 1.0;
            let Some(&cell) = streets.active.get(self.next_cell as usize) else {
                self.adjust();
                continue;
            };
            let mut total = 0.0;
            count_cell(cell as usize, &mut |look| {
                self.actual[usize::from(context.classes.number_of(look))] += 1.0;
                total += 1.0;
            });
            if total > 0.0 {
                let shares = shares_in(context, context.city.cells[cell as usize].zone);
                let per_share = total / shares.iter().sum::<f32>().max(1.0e-6);
                self.wanted
                    .iter_mut()
                    .zip(shares)
                    .for_each(|(wanted, share)| *wanted += share * per_share);
            }
            self.next_cell += 1;
        }
    }

    fn adjust(&mut self) {
        let within = |gain: f32| gain.clamp(1.0 / MAX_GAIN, MAX_GAIN);
        for class in 0..MAX_CLASSES {
            let short = ((self.wanted[class] + 1.0) / (self.actual[class] + 1.0)).clamp(0.5, 2.0);
            let shortfall = (self.wanted[class] - self.actual[class]) / (self.wanted[class] + 0.5);
            self.lasting[class] =
                within(self.lasting[class] * (1.0 + LEARNING_RATE * shortfall.clamp(-3.0, 1.0)));
            self.gains[class] = within(self.lasting[class] * (short * short) * (short * short));
        }
        *self =
            Self { gains: self.gains, lasting: self.lasting, carry: self.carry, ..Self::default() };
    }

    pub fn validate(&self) -> Result<(), Error> {
        let is_sound =
            are_within([self.gains, self.lasting].as_flattened(), 1.0 / MAX_GAIN..=MAX_GAIN)
                && are_within([self.actual, self.wanted].as_flattened(), 0.0..=f32::MAX)
                && (0.0..1.0).contains(&self.carry)
                && self.next_cell < u32::MAX;
        ensure(is_sound, "catalogue.shares", "numbers must be in range")
    }
}
