//! Throng's route finding beside the `pathfinding` crate's A*, on the same walks with the same costs
//! and estimate. What matters to a frame is the longest single call, and whether it allocates.

#[path = "../world/support/cities.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod cities;

use std::alloc::System;
use std::time::Instant;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::behaviour::{Order, Task, TaskKind, Urgency};
use throng::city::{LaneId, LaneKind};
use throng::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const START: [f64; 3] = [-1450.0, -1393.0, 0.0];
/// Each call is timed this often and its least time taken, so that the worst is not the machine's.
const REPEATS: usize = 5;

/// The microseconds and the allocations of each call.
type Calls = Vec<(f64, usize)>;

fn timed(call: impl FnOnce()) -> (f64, usize) {
    let (region, start) = (Region::new(ALLOCATOR), Instant::now());
    call();
    let (elapsed, change) = (start.elapsed(), region.change());
    (elapsed.as_secs_f64() * 1.0e6, change.allocations + change.reallocations)
}

fn with_library(city: &City, goals: &[[f64; 3]]) -> Calls {
    let nearest = |point| city.nearest_lane(point, Kind::Person, 5.0).unwrap().lane;
    let lane = |id: LaneId| city.lane(id).unwrap();
    let centimetres = |id: LaneId| {
        let wait_m = if lane(id).kind() == LaneKind::Crossing { 12.0 } else { 0.0 };
        (100.0 * (lane(id).length_m() + wait_m)) as u32
    };
    let search = |goal: &[f64; 3]| {
        let (first, last) = (nearest(START), nearest(*goal));
        let estimate = |&id: &LaneId| {
            let [x, y, _] = lane(id).fragments().last().unwrap().end;
            (120.0 * ((x - goal[0]).powi(2) + (y - goal[1]).powi(2)).sqrt()) as u32
        };
        let onward = |&id: &LaneId| lane(id).next().map(|next| (next, centimetres(next)));
        let ends = [Some(last), lane(last).twin()];
        timed(|| {
            let is_there = |&id: &LaneId| ends.contains(&Some(id));
            std::hint::black_box(pathfinding::prelude::astar(&first, onward, estimate, is_there));
        })
    };
    goals.iter().map(search).collect()
}

/// Times the whole think phase of each step that searches.
fn with_throng(city: &std::sync::Arc<City>, goals: &[[f64; 3]]) -> Result<Calls, Error> {
    let mut config = Config::default();
    config.density.per_km = PerKind::both(0.0);
    let mut world = World::new(city.clone(), config)?;
    let observers = [Observer::new([0.0; 3], [1.0, 0.0, 0.0])];
    let (input, mut calls) = (Input::new(0.0, &observers), Vec::new());
    let stub = world.submit(Command::Spawn(Spawn::new(Kind::Person, Priority::Story, START)))?.stub;
    world.step(&Input::new(0.01, &observers))?;
    for &goal in goals {
        let task = Task::new(TaskKind::GoTo).at(goal);
        world.submit(Command::Behaviour(Order::Give { stub, task, urgency: Urgency::Errand }))?;
        loop {
            world.begin(&input)?;
            world.run_through(Phase::AssignTiers)?;
            calls.push(timed(|| world.run_through(Phase::Think).unwrap()));
            if world.end()?.thinking().searches_waiting == 0 {
                break;
            }
        }
    }
    Ok(calls)
}

fn report(name: &str, walks: &str, run: impl Fn() -> Calls) {
    let least = |a: Calls, b: Calls| a.iter().zip(b).map(|(a, b)| (a.0.min(b.0), a.1)).collect();
    let calls = (0..REPEATS).map(|_| run()).reduce(least).unwrap_or_default();
    let worst_us = calls.iter().map(|call| call.0).fold(0.0, f64::max);
    let total_us: f64 = calls.iter().map(|call| call.0).sum();
    let allocations: usize = calls.iter().map(|call| call.1).sum();
    println!(
        "| {walks} | {name} | {} | {total_us:.0} | {worst_us:.0} | {allocations} |",
        calls.len()
    );
}

fn main() {
    let mut plan = cities::grid_plan(15, [0.0; 2]);
    cities::add(&mut plan, LaneKind::Footway, &[[40.0, 50.0], [60.0, 50.0]]);
    let city = cities::bake(&plan);
    let block = |index: u32| f64::from(index % 29) * cities::BLOCK_M - 1400.0;
    let across: Vec<_> =
        (0..100).map(|walk| [block(walk) + 50.0, block(walk * 7 + walk / 29) + 7.0, 0.0]).collect();
    println!("| Walks | Search | Calls | In all, µs | Longest call, µs | Allocations |");
    println!("|---|---|--:|--:|--:|--:|");
    for (walks, goals) in
        [("100 of up to 4 km", &across[..]), ("1 with no way", &[[50.0, 50.0, 0.0]])]
    {
        report("`pathfinding`", walks, || with_library(&city, goals));
        report("Throng", walks, || with_throng(&city, goals).unwrap());
    }
}
