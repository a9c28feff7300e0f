//! Walk areas, buildings, doors and spots, tested through the public API.

mod buildings;
mod doors;
mod meshes;
mod spots;
#[path = "../world/support/mod.rs"]
#[allow(dead_code, reason = "shared with the other tests")]
mod support;

use throng::behaviour::{Order, Task, TaskKind, Urgency};
use throng::city::{Building, CityPlan, WalkArea};
use throng::*;

use support::cities::bake;
use support::{Host, config, deserted};

/// West, south, east and north.
type Rectangle = [f64; 4];

fn corners([west, south, east, north]: Rectangle) -> Vec<[f64; 3]> {
    vec![[west, south, 0.0], [east, south, 0.0], [east, north, 0.0], [west, north, 0.0]]
}

fn holds([west, south, east, north]: Rectangle, [x, y, _]: [f64; 3]) -> bool {
    west < x && x < east && south < y && y < north
}

fn house(id: u64, footprint: Rectangle) -> Building {
    Building::new(id, corners(footprint), 12.0)
}

fn floor(rooms: &[Rectangle]) -> CityPlan {
    let mut plan = CityPlan::default();
    plan.add_walk_area(&WalkArea::new(1, rooms.iter().copied().map(corners).collect(), Vec::new()))
        .unwrap();
    plan
}

/// Watched all round from a point, at 30 steps a second.
fn watched(plan: &CityPlan, [x, y]: [f64; 2], change: impl FnOnce(&mut Config)) -> Host {
    let mut host = Host::new(&bake(plan), config(change));
    host.move_to(x, y);
    (host.dt, host.observers[0].fov_deg, host.observers[0].is_harmless) = (1.0 / 30.0, 360.0, true);
    host.filled()
}

fn empty(plan: &CityPlan, eye: [f64; 2]) -> Host {
    watched(plan, eye, deserted).with_loners()
}

/// Puts a person exactly at a point.
fn put(host: &mut Host, position: [f64; 3], look: u16) -> Handle {
    let mut spawn = Spawn::new(Kind::Person, Priority::Quest, position);
    (spawn.is_hosts, spawn.look) = (true, look);
    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.step();
    host.submit(Command::SetControl { stub, control: Control::Throng });
    stub
}

fn give(host: &mut Host, stub: Handle, task: Task) {
    host.submit(Command::Behaviour(Order::Give { stub, task, urgency: Urgency::Errand }));
}

fn send(host: &mut Host, stub: Handle, point: [f64; 3]) {
    give(host, stub, Task::new(TaskKind::GoTo).at(point));
}
