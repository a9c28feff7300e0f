//! The listed parked cars, with a hashed grid for finding those near a point.

use std::ops::Deref;

use glam::{DVec3, I64Vec2, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::ParkedCar;
use crate::city::rules::LARGEST_M;

/// The side of a grid square.
const SQUARE_M: f64 = 32.0;
/// The grid repeats after this many squares along each axis, which only adds candidates.
const SQUARES: i64 = 64;
/// Ends a chain.
const NO_CAR: u32 = u32::MAX;

/// The cars of each square form a chain in ascending order of index, so the order of a search's results does not
/// depend on how the list came about.
#[derive(Debug, Default, Persist)]
pub(crate) struct ParkedCars {
    cars: Vec<ParkedCar>,
    /// The first car of each square, and the car after each car.
    firsts: Vec<u32>,
    nexts: Vec<u32>,
}

fn square_of(position: DVec3) -> I64Vec2 {
    (position.xy() / SQUARE_M).floor().as_i64vec2()
}

fn chain_of(square: I64Vec2) -> usize {
    (square.y.rem_euclid(SQUARES) * SQUARES + square.x.rem_euclid(SQUARES)) as usize
}

impl ParkedCars {
    pub fn reserve(&mut self, count: usize) {
        reserve_total(&mut self.cars, count);
        reserve_total(&mut self.nexts, count);
        self.firsts.resize((SQUARES * SQUARES) as usize, NO_CAR);
    }

    pub fn capacity(&self) -> usize {
        self.cars.capacity()
    }

    /// The link in a car's chain that leads to the car, or would if the car were in the chain.
    fn link_to(&mut self, index: usize) -> &mut u32 {
        let chain = chain_of(square_of(self.cars[index].position.into()));
        match self.chain(chain).take_while(|&other| other < index).last() {
            Some(before) => &mut self.nexts[before],
            None => &mut self.firsts[chain],
        }
    }

    fn link(&mut self, index: usize) {
        self.nexts[index] = std::mem::replace(self.link_to(index), index as u32);
    }

    fn unlink(&mut self, index: usize) {
        *self.link_to(index) = self.nexts[index];
    }

    fn chain(&self, chain: usize) -> impl Iterator<Item = usize> + Clone {
        let car = |link: u32| (link != NO_CAR).then_some(link as usize);
        std::iter::successors(car(self.firsts[chain]), move |&index| car(self.nexts[index]))
    }

    pub fn push(&mut self, car: ParkedCar) {
        self.cars.push(car);
        self.nexts.push(NO_CAR);
        self.link(self.cars.len() - 1);
    }

    pub fn swap(&mut self, first: usize, second: usize) {
        if first != second {
            [first, second].into_iter().for_each(|index| self.unlink(index));
            self.cars.swap(first, second);
            [first, second].into_iter().for_each(|index| self.link(index));
        }
    }

    pub fn swap_remove(&mut self, index: usize) -> ParkedCar {
        let last = self.cars.len() - 1;
        self.swap(index, last);
        self.unlink(last);
        self.nexts.pop();
        self.cars.swap_remove(last)
    }

    pub fn clear(&mut self) {
        self.firsts.fill(NO_CAR);
        self.nexts.clear();
        self.cars.clear();
    }

    pub fn set_alpha(&mut self, index: usize, alpha: f32) {
        self.cars[index].alpha = alpha;
    }

    /// The cars whose centres are within `reach_m` plus their own length of a point.
    pub fn near(&self, point: DVec3, reach_m: f32) -> impl Iterator<Item = &ParkedCar> + Clone {
        let margin = DVec3::splat((reach_m + LARGEST_M[1][0]).into());
        let first = square_of(point - margin);
        let across = (square_of(point + margin) - first + 1).min(I64Vec2::splat(SQUARES));
        (0..across.y)
            .flat_map(move |row| (0..across.x).map(move |column| first + I64Vec2::new(column, row)))
            .flat_map(|square| self.chain(chain_of(square)))
            .map(|index| &self.cars[index])
            .filter(move |car| {
                point.distance(car.position.into()) < f64::from(reach_m + car.length_m)
            })
    }

    /// Whether every car is in the chain of its square, and the chains ascend.
    pub fn is_sound(&self) -> bool {
        let leads_on = |link: u32, from: usize| {
            link == NO_CAR || (from..self.cars.len()).contains(&(link as usize))
        };
        let count_own = |chain: usize| {
            let is_own =
                |index: usize| chain_of(square_of(self.cars[index].position.into())) == chain;
            self.chain(chain).try_fold(0, |count, index| is_own(index).then_some(count + 1))
        };
        self.firsts.len() == (SQUARES * SQUARES) as usize
            && self.nexts.len() == self.cars.len()
            && self.firsts.iter().all(|&link| leads_on(link, 0))
            && self.nexts.iter().enumerate().all(|(index, &link)| leads_on(link, index + 1))
            && (0..self.firsts.len()).map(count_own).sum::<Option<usize>>() == Some(self.cars.len())
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.cars) + allocated_bytes(&self.firsts) + allocated_bytes(&self.nexts)
    }
}

impl Deref for ParkedCars {
    type Target = [ParkedCar];

    fn deref(&self) -> &[ParkedCar] {
        &self.cars
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use throng_layouts::persist::Value;

    use super::*;

    #[test]
    fn near_finds_what_a_scan_of_every_car_does() {
        let mut cars = ParkedCars::default();
        cars.reserve(900);
        for id in 0..900 {
            let position = [(id % 30) as f64 * 7.0 - 100.0, (id / 30) as f64 * 7.0 - 100.0, 0.0];
            cars.push(ParkedCar { id, position, length_m: 4.5, ..ParkedCar::blank() });
        }
        cars.swap(3, 800);
        cars.swap_remove(450);
        assert!(cars.is_sound());
        for point in [DVec3::ZERO, DVec3::new(-64.1, 31.9, 0.0), DVec3::new(95.0, -99.0, 0.0)] {
            let scanned = cars.iter().filter(|car| point.distance(car.position.into()) < 24.5);
            let found: BTreeSet<u64> = cars.near(point, 20.0).map(|car| car.id).collect();
            assert!(found.len() > 10);
            assert_eq!(found, scanned.map(|car| car.id).collect());
        }
    }
}
