//! The listed parked cars, with a compact column of coarse positions for finding those near a point.

use std::ops::Deref;

use glam::{DVec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::ParkedCar;
use crate::city::rules::LARGEST_M;

/// The side of a grid square. Square numbers wrap every 2,000 km, which only adds candidates.
const SQUARE_M: f64 = 32.0;
/// The squares that are tested together, without a branch.
const CHUNK: usize = 64;

#[derive(Debug, Default, Persist)]
pub(crate) struct ParkedCars {
    cars: Vec<ParkedCar>,
    /// The grid square of each car.
    squares: Vec<[u16; 2]>,
}

fn square_of(position: DVec3) -> [u16; 2] {
    (position.xy() / SQUARE_M).floor().to_array().map(|number| number as i64 as u16)
}

impl ParkedCars {
    pub fn reserve(&mut self, count: usize) {
        reserve_total(&mut self.cars, count);
        reserve_total(&mut self.squares, count);
    }

    pub fn capacity(&self) -> usize {
        self.cars.capacity()
    }

    pub fn push(&mut self, car: ParkedCar) {
        self.squares.push(square_of(car.position.into()));
        self.cars.push(car);
    }

    pub fn swap(&mut self, first: usize, second: usize) {
        self.squares.swap(first, second);
        self.cars.swap(first, second);
    }

    pub fn swap_remove(&mut self, index: usize) -> ParkedCar {
        self.squares.swap_remove(index);
        self.cars.swap_remove(index)
    }

    pub fn clear(&mut self) {
        self.squares.clear();
        self.cars.clear();
    }

    pub fn set_alpha(&mut self, index: usize, alpha: f32) {
        self.cars[index].alpha = alpha;
    }

    /// The cars whose centres are within `reach_m` plus their own length of a point, in list order.
    pub fn near(&self, point: DVec3, reach_m: f32) -> impl Iterator<Item = &ParkedCar> + Clone {
        let margin = DVec3::splat((reach_m + LARGEST_M[1][0]).into());
        let (first, last) = (square_of(point - margin), square_of(point + margin));
        let is_in_range = move |square: &[u16; 2]| {
            (square[0].wrapping_sub(first[0]) <= last[0].wrapping_sub(first[0]))
                & (square[1].wrapping_sub(first[1]) <= last[1].wrapping_sub(first[1]))
        };
        (self.squares.chunks(CHUNK).zip(self.cars.chunks(CHUNK)))
            .filter(move |(squares, _)| squares.iter().fold(false, |any, it| any | is_in_range(it)))
            .flat_map(|(squares, cars)| squares.iter().zip(cars))
            .filter(move |(square, car)| {
                is_in_range(square)
                    && point.distance(car.position.into()) < f64::from(reach_m + car.length_m)
            })
            .map(|(_, car)| car)
    }

    pub fn is_sound(&self) -> bool {
        self.cars.iter().map(|car| square_of(car.position.into())).eq(self.squares.iter().copied())
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.cars) + allocated_bytes(&self.squares)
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
    use throng_layouts::persist::Value;

    use super::*;

    #[test]
    fn near_finds_what_a_scan_of_every_car_does() {
        let mut cars = ParkedCars::default();
        for id in 0..900 {
            let position = [(id % 30) as f64 * 7.0 - 100.0, (id / 30) as f64 * 7.0 - 100.0, 0.0];
            cars.push(ParkedCar { id, position, length_m: 4.5, ..ParkedCar::blank() });
        }
        cars.swap(3, 800);
        cars.swap_remove(450);
        for point in [DVec3::ZERO, DVec3::new(-64.1, 31.9, 0.0), DVec3::new(95.0, -99.0, 0.0)] {
            let scanned = cars.iter().filter(|car| point.distance(car.position.into()) < 24.5);
            let found: Vec<u64> = cars.near(point, 20.0).map(|car| car.id).collect();
            assert!(found.len() > 10);
            assert_eq!(found, scanned.map(|car| car.id).collect::<Vec<_>>());
        }
    }
}
