//! Checks that no solid things overlap, whether they are moving, stopped or parked.

use std::collections::HashMap;
use std::f32::consts::TAU;

use glam::{DVec3, Vec3Swizzles};
use throng::{Activity, Handle, Kind, Stub, World};

use crate::footprint::seen_from_m;
use crate::{Fault, Finding, Footprint};

/// Members whose heights differ by more than this are on different levels.
const LEVEL_M: f64 = 2.0;
/// The grid's square size. It exceeds the maximum distance between the centres of two vehicles that touch.
const SQUARE_M: f64 = 13.0;
/// People nearer than this to each other are crowded.
const CROWDED_M: f64 = 0.3;

/// A uniform 2D grid for neighbour queries.
struct Grid<T> {
    side_m: f64,
    squares: HashMap<[i64; 2], Vec<(DVec3, T)>>,
}

impl<T> Grid<T> {
    fn new(side_m: f64, things: impl Iterator<Item = (DVec3, T)>) -> Self {
        let mut grid = Self { side_m, squares: HashMap::new() };
        for thing in things {
            grid.squares.entry(grid.square(thing.0)).or_default().push(thing);
        }
        grid
    }

    fn square(&self, place: DVec3) -> [i64; 2] {
        (place.xy() / self.side_m).floor().as_i64vec2().into()
    }

    /// Returns every item on the same level within one square's side of `place`, and some that are further away.
    fn round(&self, place: DVec3) -> impl Iterator<Item = &T> {
        let [x, y] = self.square(place);
        (0..9)
            .filter_map(move |near| self.squares.get(&[x + near % 3 - 1, y + near / 3 - 1]))
            .flatten()
            .filter(move |(other, _)| (other.z - place.z).abs() < LEVEL_M)
            .map(|(_, thing)| thing)
    }
}

fn pedestrians(stubs: &[Stub]) -> impl Iterator<Item = (DVec3, &Stub)> {
    let is_afoot = |stub: &&Stub| {
        stub.kind == Kind::Person && stub.vehicle.is_none() && stub.activity != Activity::Dead
    };
    stubs.iter().filter(is_afoot).map(|stub| (stub.position.into(), stub))
}

/// Returns the boxes of the vehicle dots that are not fully transparent.
fn dots(world: &World, origin: DVec3) -> impl Iterator<Item = Footprint> {
    let dots = world.frame().dots(Kind::Vehicle);
    (0..dots.len()).filter(move |&row| dots.alpha[row] > 0).map(move |row| {
        let place = DVec3::from([dots.x[row], dots.y[row], dots.z[row]].map(f64::from)) + origin;
        let heading = f32::from(dots.heading[row]) * (TAU / 65_536.0);
        Footprint::new(place.into(), heading, world.classes().size_m(dots.look[row]))
    })
}

/// Returns the overlaps among `stubs`, the parked cars and the dots. Dots' positions are relative to `origin`.
pub fn find_overlaps(world: &World, stubs: &[Stub], origin: [f64; 3]) -> Vec<Finding> {
    let vehicles = || stubs.iter().filter(|stub| stub.kind == Kind::Vehicle);
    let parked = world.frame().parked_cars().iter().filter(|car| car.alpha > 0.0);
    let footprints = |stub: &Stub| {
        let sections = world.frame().sections().iter().filter(|it| it.stub == stub.handle);
        Vec::from_iter(sections.map(Footprint::of_section).chain([Footprint::of(world, stub)]))
    };
    let parts =
        || vehicles().flat_map(|stub| footprints(stub).into_iter().map(move |part| (stub, part)));
    let boxes = (parts().map(|(stub, part)| (stub.handle, part)))
        .chain(parked.map(|car| (Handle::NULL, Footprint::of_parked(car))));
    let boxes = Grid::new(SQUARE_M, boxes.map(|solid| (solid.1.middle, solid)));
    let dots = Grid::new(SQUARE_M, dots(world, origin.into()).map(|dot| (dot.middle, dot)));

    let mut found = Vec::new();
    let mut judge = |fault: Fault, stub: &Stub, other: Handle, depth_m: f64| {
        if depth_m > 0.0 {
            found.push(Finding::new(world, fault, stub, depth_m as f32).with(other));
        }
    };
    for (stub, own) in parts() {
        for (other, its) in boxes.round(own.middle).filter(|(other, _)| *other < stub.handle) {
            judge(Fault::VehiclesOverlap, stub, *other, own.overlap_m(its));
        }
        if seen_from_m(world, own.middle).is_some() {
            for dot in dots.round(own.middle) {
                judge(Fault::DotInVehicle, stub, Handle::NULL, own.overlap_m(dot));
            }
        }
    }
    for (place, stub) in pedestrians(stubs) {
        for (vehicle, its) in boxes.round(place) {
            judge(Fault::PersonInVehicle, stub, *vehicle, its.depth_m(place.xy()));
        }
    }
    found
}

/// Returns the number of pedestrians that have another pedestrian within 0.3 m.
pub fn count_crowded(stubs: &[Stub]) -> usize {
    let people = Grid::new(1.0, pedestrians(stubs));
    let is_crowded = |&(place, stub): &(DVec3, &Stub)| {
        people.round(place).any(|other| {
            other.handle != stub.handle
                && DVec3::from(other.position).xy().distance(place.xy()) < CROWDED_M
        })
    };
    pedestrians(stubs).filter(is_crowded).count()
}
