//! Checks that nothing solid is inside anything else.

use throng::*;

use super::{Host, level_distance};

/// A box seen from above: its middle, heading, length and width.
type Outline = ([f64; 3], f32, [f32; 2]);

fn overlap(first: Outline, second: Outline) -> bool {
    let reach = |(_, heading, [length, width]): Outline, axis: f32| {
        f64::from(length * (heading - axis).cos().abs() + width * (heading - axis).sin().abs())
            / 2.0
    };
    let overlaps_along = |axis: f32| {
        let apart = (first.0[0] - second.0[0]) * f64::from(axis.cos())
            + (first.0[1] - second.0[1]) * f64::from(axis.sin());
        apart.abs() < reach(first, axis) + reach(second, axis)
    };
    let quarter = std::f32::consts::FRAC_PI_2;
    level_distance(first.0, second.0) < 13.0
        && [first.1, first.1 + quarter, second.1, second.1 + quarter]
            .into_iter()
            .all(overlaps_along)
}

impl Host {
    /// The people who are on foot.
    pub fn pedestrians(&self) -> Vec<Stub> {
        let is_afoot =
            |it: &Stub| it.kind == Kind::Person && it.vehicle.is_none() && it.alpha > 0.0;
        self.world.stubs().filter(is_afoot).collect()
    }

    /// Fails if a vehicle overlaps another, or somebody is inside one. Parked cars count.
    pub fn assert_solid(&self) {
        let size_m = |stub: &Stub| self.world.config().driving.size_m(stub.look);
        let vehicles = self.world.stubs().filter(|it| it.kind == Kind::Vehicle && it.alpha > 0.0);
        let mut boxes: Vec<Outline> =
            vehicles.map(|it| (it.position, it.heading, size_m(&it))).collect();
        let (count, seconds) = (boxes.len(), self.world.frame().time_seconds());
        let parked = self.world.frame().parked_cars().iter();
        boxes.extend(parked.map(|car| (car.position, car.heading, [car.length_m, car.width_m])));
        for (index, &own) in boxes[..count].iter().enumerate() {
            let other = boxes[index + 1..].iter().find(|&&other| overlap(own, other));
            assert!(other.is_none(), "at {seconds} s, {own:?} overlaps {other:?}");
        }
        for person in self.pedestrians() {
            let other = boxes.iter().find(|&&it| overlap((person.position, it.1, [0.0; 2]), it));
            assert!(other.is_none(), "at {seconds} s, {person:?} is inside {other:?}");
        }
    }

    /// The least distance between two people on foot.
    pub fn least_spacing_m(&self) -> f64 {
        let mut places: Vec<_> = self.pedestrians().iter().map(|it| it.position).collect();
        places.sort_by(|a, b| a[1].total_cmp(&b[1]));
        let to_later = |index: usize| {
            let later = places[index + 1..].iter().take_while(|it| it[1] < places[index][1] + 1.0);
            later.map(|&other| level_distance(places[index], other)).fold(f64::MAX, f64::min)
        };
        (0..places.len()).map(to_later).fold(f64::MAX, f64::min)
    }
}
