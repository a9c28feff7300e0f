//! Breaks one thing at a time in a busy world.

use throng_layouts::ROWS;
use throng_layouts::persist::Reader;
use xxhash_rust::xxh3::xxh3_64;

use crate::city::{FragmentId, LaneId};
use crate::persist::FileError;
use crate::state::junctions::Turn;
use crate::state::stubs::columns::{COMPANION, IDENTITY, INTENT, LIFECYCLE, LifecycleFlags};
use crate::state::stubs::course::StatusFlags;
use crate::state::stubs::paths::{Claim, VehicleId};
use crate::state::stubs::tiles::{Bounds, Slot};
use crate::world::test_cities as cities;
use crate::{
    Budgets, Command, Config, Control, EventKind, Handle, Input, Kind, Observer, Problem, StubId,
    World,
};

/// Steps a world whose observer drives along a street, and whose host builds every actor.
fn run(world: &mut World, steps: u32, mut after_each: impl FnMut(&World)) {
    for _ in 0..steps {
        let answer = |event: &crate::Event| match event.kind {
            EventKind::BuildActor { token, .. } => {
                Some(Command::ActorBuilt { token, actor: token.to_bits() })
            }
            _ => None,
        };
        let commands: Vec<_> = world.frame().events().iter().filter_map(answer).collect();
        let x = (world.frame().number() % 600) as f64 - 300.0;
        let observers = [Observer::new([x, 7.0, 1.7], [1.0, 0.0, 0.0])];
        world.step(&Input::new(0.1, &observers).with_commands(&commands)).unwrap();
        after_each(world);
    }
}

fn empty_world() -> World {
    let config = Config { budgets: Budgets::totals(4000, 1500, 40), ..Config::default() };
    World::new(cities::bake(&cities::grid_plan(4, [0.0; 2])), config).unwrap()
}

fn busy_world() -> World {
    let mut world = empty_world();
    run(&mut world, 200, |_| {});
    world
}

fn snapshot_of(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.snapshot(&mut bytes).unwrap();
    bytes
}

/// The slot of a living stub on a lane.
fn on_lane(world: &World, kind: Kind) -> Slot {
    let stubs = &world.stubs;
    let mut all = stubs.locations(kind);
    stubs.slot_at(all.find(|&at| stubs.lane(at).is_some() && !stubs.is_leaving(at)).unwrap()).1
}

fn a_vehicle(world: &World) -> VehicleId {
    let slot = on_lane(world, Kind::Vehicle);
    world.stubs.drivers[slot.block()].id[slot.row()]
}

fn a_claim(world: &World) -> Claim {
    Claim::new(a_vehicle(world), world.stubs.paths.presence(a_vehicle(world)).first)
}

fn a_dot_block(world: &World) -> usize {
    world.dots.headers.iter().position(|header| header.len > 1).unwrap()
}

/// Where a living stub on a lane is stored.
#[derive(Clone, Copy)]
struct Row {
    block: usize,
    row: usize,
}

type Change = fn(&mut World, Row);

/// Makes each change to a fresh copy of a busy world, and expects the error to name the paired
/// part.
fn assert_named(kind: Kind, changes: &[(&str, Change)]) {
    let mut world = busy_world();
    let (bytes, slot) = (snapshot_of(&world), on_lane(&world, kind));
    for (number, (part, change)) in changes.iter().enumerate() {
        world.restore(&bytes).unwrap();
        change(&mut world, Row { block: slot.block(), row: slot.row() });
        let error = world.validate().expect_err(part);
        assert_eq!(error.field, *part, "change {number}: {error}");
        assert!(matches!(error.problem, Problem::Corrupt { .. }));
        world = empty_world();
    }
}

#[test]
fn a_busy_world_is_valid_after_every_step() {
    let mut world = empty_world();
    world.validate().unwrap();
    run(&mut world, 900, |world| world.validate().unwrap());
    let stats = world.frame().stats();
    assert!(stats.stubs.people > 100 && stats.stubs.vehicles > 10 && stats.actors.total() > 0);
    assert!(stats.dots.total() > 100);
}

#[test]
fn the_greatest_fit_that_is_valid_reaches_no_cell_outside_the_city() {
    let mut world = busy_world();
    world.context.view.stub_fit = crate::PerKind::both(1.0e12);
    world.validate().unwrap();
    run(&mut world, 3, |world| world.validate().unwrap());
}

#[test]
fn validating_during_a_step_is_refused() {
    let mut world = empty_world();
    world.begin(&Input::new(0.1, &[])).unwrap();
    assert_eq!(world.validate().unwrap_err().problem, Problem::OutOfTurn);
}

#[test]
fn a_broken_person_is_named() {
    assert_named(
        Kind::Person,
        &[
            ("stubs.slots", |world, Row { block, row }| {
                let member = world.stubs.tiles.people.courses[block].member[row];
                world.stubs.slots[member as usize] = Slot::new(1 << 20, 0);
            }),
            ("stubs.member", |world, at| {
                world.stubs.tiles.people.courses[at.block].member[at.row] = u32::MAX
            }),
            ("stubs.tiles", |world, at| world.stubs.tiles.people.headers[at.block].len = 999),
            ("stubs.tiles", |world, _| _ = world.stubs.walkers.pop()),
            ("stubs.tiles", |world, _| {
                let tiles = &mut world.stubs.tiles.people;
                let block = tiles.headers.iter().position(|it| usize::from(it.len) < ROWS).unwrap();
                tiles.statuses[block].cues[ROWS - 1] = 1;
            }),
            ("stubs.courses", |world, at| {
                world.stubs.tiles.people.courses[at.block].x[at.row] = f32::NAN
            }),
            ("stubs.fragment", |world, at| {
                world.stubs.tiles.people.statuses[at.block].fragment[at.row] =
                    FragmentId::from_bits(u32::MAX)
            }),
            ("stubs.lane", |world, at| {
                world.stubs.tiles.people.statuses[at.block].lane[at.row].0 ^= 1
            }),
            ("stubs.walkers", |world, at| {
                world.stubs.walkers[at.block].lane[at.row] = LaneId::NONE
            }),
            ("stubs.flags", |world, at| {
                world.stubs.tiles.people.statuses[at.block].flags[at.row] ^=
                    StatusFlags::LISTED.bits()
            }),
            ("stubs.bounds", |world, at| {
                world.stubs.tiles.people.headers[at.block].bounds = Bounds::EMPTY
            }),
            ("stubs.intent", |world, _| {
                world.stubs.table_mut(Kind::Person)[INTENT][0].pace_percent ^= 1
            }),
            ("stubs.standing", |world, _| {
                bytemuck::bytes_of_mut(&mut world.stubs.table_mut(Kind::Person)[LIFECYCLE][0])
                    .fill(0xff)
            }),
            ("stubs.identity", |world, at| {
                let row = world.stubs.row_of(Kind::Person, Slot::new(at.block, at.row));
                world.stubs.table_mut(Kind::Person)[IDENTITY][row].id = StubId(7);
            }),
            ("stubs.companion", |world, _| {
                let table = world.stubs.table_mut(Kind::Person);
                table[COMPANION][0] = table.members()[0] + 1;
            }),
            ("stubs.companion", |world, at| {
                // It names a leader that has no link to it.
                let row = world.stubs.row_of(Kind::Person, Slot::new(at.block, at.row));
                let table = world.stubs.table_mut(Kind::Person);
                let leader = table.members()[row] + 1;
                table[INTENT][row].leader = leader;
                world.stubs.tiles.people.statuses[at.block].party_leader[at.row] = leader;
            }),
            ("hosted.records", |world, at| {
                let row = world.stubs.row_of(Kind::Person, Slot::new(at.block, at.row));
                world.stubs.lifecycle_mut(Kind::Person.at(row)).set_control(Control::Steered);
            }),
            ("junctions.walkers", |world, at| {
                let lane = world.stubs.tiles.people.statuses[at.block].lane[at.row];
                let member = world.stubs.tiles.people.courses[at.block].member[at.row];
                for _ in 0..2 {
                    world.junctions.add_walker(&world.context.city, lane, member, Turn::NONE);
                }
            }),
        ],
    );
}

#[test]
fn a_broken_vehicle_is_named() {
    assert_named(
        Kind::Vehicle,
        &[
            ("stubs.drivers", |world, at| {
                world.stubs.drivers[at.block].leader[at.row] = Claim(u32::MAX).vehicle()
            }),
            ("stubs.presences", |world, at| world.stubs.drivers[at.block].offset_m[at.row] += 1.0),
            ("stubs.paths", |world, _| _ = world.stubs.paths.add(Handle::from_bits(1))),
            ("stubs.legs", |world, _| {
                let presence = world.stubs.paths.presence_mut(a_vehicle(world));
                presence.end = presence.first.wrapping_add(100);
            }),
            ("junctions.claims", |world, _| {
                let claim = a_claim(world);
                world.stubs.paths.path_mut(claim.vehicle()).leg_mut(claim.leg()).next_claim = claim;
            }),
            ("junctions.claims", |world, _| {
                let claim = a_claim(world);
                world.junctions.remove_claim(
                    &world.context.city,
                    &mut world.stubs.paths,
                    claim,
                    Turn::NONE,
                );
            }),
            ("stubs.hold", |world, at| {
                let details = &mut world.stubs.drivers[at.block].details[at.row];
                details.hold.until = Turn::now(&world.context.clock).plus(1.0);
                details.hold.lane = LaneId::new(details.lane.cell(), 4000);
            }),
            ("stubs.sweeping_legs", |world, at| {
                world.stubs.drivers[at.block].details[at.row].sweeping_legs ^= 1
            }),
            ("junctions.sweeps", |world, _| {
                let city = &world.context.city;
                for lane in city.lanes().filter(|it| city.has_lane_for(Kind::Vehicle, it.id())) {
                    world.junctions.count_sweeps(city, (lane.id(), true), 1, |_| true);
                }
            }),
            ("junctions.borrower", |world, at| {
                let (id, lane) =
                    (a_vehicle(world), world.stubs.drivers[at.block].details[at.row].lane);
                world
                    .junctions
                    .change(&world.context.city, lane, Turn::NONE, |used| used.borrower = id);
            }),
            ("streets.counts", |world, at| {
                let fragment = world.stubs.tiles.vehicles.statuses[at.block].fragment[at.row];
                world.streets.enter(
                    world.context.city.cell_index(fragment.cell()),
                    fragment,
                    Kind::Vehicle,
                );
            }),
        ],
    );
}

#[test]
fn broken_bookkeeping_is_named() {
    assert_named(
        Kind::Person,
        &[
            ("stubs.living", |world, _| world.stubs.living.people += 1),
            ("stubs.fixed", |world, _| world.stubs.fixed.push((StubId(7), Handle::NULL))),
            ("streets.accounts", |world, _| world.streets.cells[0].accounts.people.actual += 1),
            ("streets.active", |world, _| world.streets.active.push(u32::MAX)),
            ("dots.living", |world, _| world.dots.living.vehicles += 1),
            ("dots.lists", |world, _| {
                let block = a_dot_block(world);
                world.dots.headers[block].cell = u32::MAX;
            }),
            ("dots.slots", |world, _| _ = world.dots.slots.take()),
            ("tokens.tickets", |world, _| _ = world.actors.tokens.tickets.pop()),
            ("tokens.reservations", |world, _| world.actors.tokens.reservations += 1),
            ("actors.records", |world, _| world.actors.records.swap(0, 1)),
            ("deleter.queues", |world, _| world.deleter.hidden.push_back((Handle::NULL, 0))),
            ("view.coverage", |world, _| world.context.view.coverage.tiles.push(u32::MAX)),
            ("spawner.next_queue", |world, _| world.spawner.next_queue = 9),
            ("parking", |world, _| _ = world.fleet.parking.cars.swap_remove(0)),
            ("stubs.lane", |world, at| {
                let row = world.stubs.row_of(Kind::Person, Slot::new(at.block, at.row));
                world.stubs.count(Kind::Person, row, false);
                world
                    .stubs
                    .lifecycle_mut(Kind::Person.at(row))
                    .set_flag(LifecycleFlags::RIDING, true);
            }),
        ],
    );
}

#[test]
fn a_snapshot_with_a_wrong_index_and_a_right_checksum_is_refused() {
    let mut world = busy_world();
    let (sound, slot) = (snapshot_of(&world), on_lane(&world, Kind::Person));
    let member = world.stubs.tiles.people.courses[slot.block()].member[slot.row()];
    world.stubs.slots[member as usize] = Slot::new(1 << 20, 0);

    let mut other = busy_world();
    run(&mut other, 3, |_| {});
    let before = snapshot_of(&other);
    let error = other.restore(&snapshot_of(&world)).unwrap_err();
    assert!(snapshot_of(&other) == before && other.frame().stubs(Kind::Person).iter().count() > 0);
    assert!(matches!(error, FileError::Invalid(error) if error.field == "stubs.slots"));
    let message = "the snapshot's state is not valid: stubs.slots is corrupt: a handle must lead to its own row";
    assert_eq!(error.to_string(), message);
    run(&mut other, 10, |world| world.validate().unwrap());
    other.restore(&sound).unwrap();
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "after step 64, spawner.next_queue is corrupt")]
fn a_debug_build_validates_by_itself() {
    let mut world = empty_world();
    world.spawner.next_queue = 9;
    for _ in 0..64 {
        world.step(&Input::new(0.1, &[])).unwrap();
    }
}

#[test]
fn no_changed_byte_makes_it_panic() {
    const CHANGES: u32 = 3000;
    let (mut world, mut bytes) = (busy_world(), Vec::new());
    world.write_core(&mut bytes);
    // Much of the state is spare capacity, so change only the words that hold something.
    let is_used = |&at: &usize| !matches!(bytes[at], 0 | u8::MAX);
    let used: Vec<usize> = (0..bytes.len() - 4).filter(is_used).collect();
    let mut refused = 0;
    for change in 0..CHANGES {
        let random = xxh3_64(&change.to_le_bytes());
        let at = used[(random >> 32) as usize % used.len()] + random as usize % 4;
        let old = std::mem::replace(&mut bytes[at], (random >> 8) as u8);
        refused +=
            u32::from(world.read_core(&mut Reader(&bytes)).is_ok() && world.validate().is_err());
        bytes[at] = old;
    }
    assert!(refused > CHANGES / 10, "only {refused} were refused");
}
