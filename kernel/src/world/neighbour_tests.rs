//! Compares the pedestrians' neighbour search with a brute-force search.

use glam::{DVec2, Vec2};

use super::test_cities::{bake, grid_plan};
use crate::movement::walking::search::neighbours_of;
use crate::movement::walking::steer::MAX_NEIGHBOURS;
use crate::{Budgets, Config, Input, Kind, Observer, World};

/// Covers the rounding of positions, and the bits of a distance that a key leaves out.
const TOLERANCE_M: f64 = 0.002;

#[test]
fn a_walker_minds_the_nearest_of_those_ahead_whatever_their_tile() {
    let mut config = Config { budgets: Budgets::totals(0, 4000, 0), ..Config::default() };
    (config.density.per_km.people, config.density.per_km.vehicles) = (2500.0, 0.0);
    let mut world = World::new(bake(&grid_plan(1, [0.0; 2])), config).unwrap();
    let observers = [Observer::new([0.0, 7.0, 1.7], [1.0, 0.0, 0.0])];
    for _ in 0..100 {
        world.step(&Input::new(0.1, &observers)).unwrap();
    }
    let (stubs, now) = (&world.stubs, world.context.clock.now());
    let tiles = &stubs.tiles.people;
    let people: Vec<_> = (stubs.table(Kind::Person).members().iter().enumerate())
        .map(|(row, &member)| (member, stubs.slot(Kind::Person, row), row))
        .filter(|(_, slot, _)| tiles.statuses[slot.block()].lane[slot.row()].some().is_some())
        .map(|(member, slot, row)| {
            (member, slot, stubs.position(Kind::Person.at(row), now).truncate())
        })
        .collect();
    let (mut full_lists, mut across_borders) = (0, 0);
    for &(member, slot, point) in &people {
        let wish = Vec2::from_angle(member as f32);
        let ahead = |by_m: f64| -> DVec2 { point + wish.as_dvec2() * by_m };
        let minded = neighbours_of((&world.context.city, tiles), slot, now, wish);
        let is_full = minded.len() == MAX_NEIGHBOURS;
        let (mut furthest_neighbour_m, mut nearest_missed_m) = (0.0_f64, f64::MAX);
        for &(other, other_slot, at) in people.iter().filter(|it| it.0 != member) {
            let (notice_m, rank_m) = (at.distance(ahead(1.0)), at.distance(ahead(0.4)));
            if minded.contains(&other) {
                assert!(notice_m < 2.0 + TOLERANCE_M);
                furthest_neighbour_m = furthest_neighbour_m.max(rank_m);
                let tile = |block: usize| tiles.headers[block].id;
                across_borders += u32::from(tile(slot.block()) != tile(other_slot.block()));
            } else if notice_m < 2.0 - TOLERANCE_M {
                assert!(is_full, "{member} misses {other}");
                nearest_missed_m = nearest_missed_m.min(rank_m);
            }
        }
        assert!(furthest_neighbour_m < nearest_missed_m + TOLERANCE_M, "{member}");
        full_lists += u32::from(is_full);
    }
    assert!(full_lists > 10 && across_borders > 10, "{full_lists} and {across_borders}");
}
