//! Cells that are added, removed and swapped while the world runs.

use std::collections::BTreeSet;
use std::sync::Arc;

use throng::city::{CELL_M, CellId, CityPlan, LaneKind};
use throng::persist::{FileError, Recorder, Recording};
use throng::*;

use crate::support::cities::{add, bake, grid_plan};
use crate::support::pops::PopWatch;
use crate::support::*;

/// Streets 2.4 km across, with signals at every third junction.
fn town() -> CityPlan {
    let mut plan = grid_plan(12, [0.0; 2]);
    for lane in plan.lanes.iter_mut().filter(|lane| lane.junction != 0 && lane.junction % 3 == 0) {
        lane.signal_group = 1 + u8::from(lane.kind == LaneKind::Crossing);
    }
    plan
}

fn streamed(plan: &CityPlan, most_cells: u32, change: impl FnOnce(&mut Config)) -> Host {
    Host::new(&Arc::new(City::streamed(plan, most_cells).unwrap()), config(change))
}

/// Keeps the cells within a distance of the observer, and gives how many it removed.
fn stream(host: &mut Host, whole: &City, radius_m: f64) -> usize {
    let is_wanted = |cell: &CellId| {
        let [x, y] = cell.centre();
        level_distance([x, y, 0.0], host.observers[0].position) < radius_m
    };
    let wanted: BTreeSet<CellId> = whole.cells().filter(is_wanted).collect();
    let held: BTreeSet<CellId> = host.world.city().cells().collect();
    for &cell in wanted.difference(&held) {
        host.world.add_cell(whole.copy_cell(cell).unwrap()).unwrap();
    }
    held.difference(&wanted).filter(|&&cell| host.world.remove_cell(cell).unwrap()).count()
}

fn remove(host: &mut Host, cell: CellId) {
    for _ in 0..60 {
        if host.world.remove_cell(cell).unwrap() {
            return;
        }
        host.run(0.5);
    }
    panic!("{cell:?} never emptied");
}

fn problem<T: std::fmt::Debug>(result: Result<T, Error>) -> Problem {
    result.unwrap_err().problem
}

#[test]
fn driving_through_streamed_cells_keeps_the_streets_full_without_pops_and_in_bounded_memory() {
    let (plan, mut watch) = (town(), PopWatch::default());
    let whole = bake(&plan);
    let mut host = streamed(&plan, 48, |config| config.ranges.dots_m = PerKind::both(400.0));
    (host.observers[0].view_m, host.observers[0].body_m, host.dt) = (300.0, [0.0; 2], 0.05);
    host.move_to(-900.0, 7.0);
    stream(&mut host, &whole, 650.0);
    host = host.filled();
    host.observers[0].velocity = [25.0, 0.0, 0.0];
    let (mut removed, mut most_cells) = (0, 0);
    for _ in 0..144 {
        watch.run(&mut host, 0.5);
        removed += stream(&mut host, &whole, 650.0);
        most_cells = most_cells.max(host.world.city().cells().count());
    }
    assert!(removed > 20 && most_cells < 36, "{removed} {most_cells}");
    host.observers[0].velocity = [0.0; 3];
    assert_both_near(host.fullness(5, 0.0, 250.0), 1.0, 0.25);

    host.observers.clear();
    host.submit(Command::Shutdown);
    let (full, cells) = (host.world.memory().city, host.world.city().cells().collect::<Vec<_>>());
    let held: usize = cells.iter().map(|&it| whole.copy_cell(it).unwrap().memory_bytes()).sum();
    cells.into_iter().for_each(|cell| remove(&mut host, cell));
    assert_near((full - host.world.memory().city) as f64, held as f64, 0.05);
}

#[test]
fn cells_baked_from_parts_of_a_plan_fit_each_other_and_the_wholes() {
    let plan = town();
    let (whole, mut host) = (bake(&plan), streamed(&plan, 9, |_| {}));
    let lanes = |city: &City, cell| -> Vec<_> {
        let own = city.lanes().filter(|lane| lane.id().cell() == cell);
        own.map(|lane| (lane.id(), lane.author_id(), lane.next().collect::<Vec<_>>())).collect()
    };
    for place in 0..9 {
        let cell = CellId::at(f64::from(place % 3) * CELL_M, f64::from(place / 3) * CELL_M);
        let part = plan.part(cell, cell);
        assert!(part.lanes.len() < plan.lanes.len() / 4);
        let source = if place == 4 { whole.clone() } else { bake(&part) };
        host.world.add_cell(source.copy_cell(cell).unwrap()).unwrap();
        assert_eq!(lanes(host.world.city(), cell), lanes(&whole, cell));
    }
}

#[test]
fn a_request_waits_for_its_cell_and_a_story_stub_comes_back_with_it() {
    let plan = town();
    let (whole, mut host) = (bake(&plan), streamed(&plan, 4, deserted));
    let (position, cell) = ([150.0, 107.0, 0.0], CellId::at(150.0, 107.0));
    host.observers[0].facing = [-1.0, 0.0, 0.0];
    let Reply { stub, token, .. } =
        host.submit(Command::Spawn(Spawn::new(Kind::Person, Priority::Story, position)));
    host.run(1.0);
    assert_eq!(host.ending(token), None);
    host.world.add_cell(whole.copy_cell(cell).unwrap()).unwrap();
    host.run(0.5);
    let id = host.stub(stub).id;
    assert!(level_distance(host.stub(stub).position, position) < 2.0);

    assert_eq!(host.world.remove_cell(cell), Ok(false));
    remove(&mut host, cell);
    host.run(1.0);
    assert_eq!(host.world.stubs().count(), 0);
    host.world.add_cell(whole.copy_cell(cell).unwrap()).unwrap();
    host.run(1.0);
    let back = host.world.stubs().find(|stub| stub.id == id).unwrap();
    assert!(level_distance(back.position, position) < 6.0);
}

#[test]
fn an_edited_cell_is_swapped_in_with_its_neighbours_and_refused_without_them() {
    let (plan, mut edited) = (town(), town());
    let cell = CellId::at(100.0, 100.0);
    add(&mut edited, LaneKind::Footway, &[[120.0, 150.0], [180.0, 150.0]]).busyness = 10.0;
    let (old, new) = (bake(&plan), bake(&edited));
    let mut host = streamed(&plan, 40, |_| {});
    host.move_to(-300.0, 7.0);
    (host.observers[0].facing, host.dt) = ([-1.0, 0.0, 0.0], 0.1);
    stream(&mut host, &old, 750.0);
    host = host.filled();

    assert_eq!(problem(host.world.add_cell(new.copy_cell(cell).unwrap())), Problem::Taken);
    remove(&mut host, cell);
    let mut swapped = vec![cell];
    while let Err(error) = host.world.add_cell(new.copy_cell(cell).unwrap()) {
        let Problem::OtherBake { neighbour } = error.problem else { panic!("{error}") };
        remove(&mut host, neighbour);
        swapped.push(neighbour);
    }
    assert!((5..=9).contains(&swapped.len()), "{swapped:?}");
    for &neighbour in &swapped[1..] {
        host.world.add_cell(new.copy_cell(neighbour).unwrap()).unwrap();
    }
    host.run(10.0);
    let on_new_path = |[x, y, _]: [f64; 3]| (120.0..180.0).contains(&x) && (y - 150.0).abs() < 2.0;
    assert!(host.members(Kind::Person).iter().filter(|(at, _)| on_new_path(*at)).count() > 5);
}

#[test]
fn a_cell_that_does_not_belong_is_refused_by_its_cause() {
    let plan = town();
    let (whole, mut host) = (bake(&plan), streamed(&plan, 1, |_| {}));
    let [first, second] = [0.0, CELL_M].map(|x| whole.copy_cell(CellId::at(x, 0.0)).unwrap());
    assert_eq!(problem(host.world.remove_cell(first.id())), Problem::NotInCity);
    host.world.add_cell(first.clone()).unwrap();
    let hash = host.world.state_hash();
    assert_eq!(problem(host.world.add_cell(first.clone())), Problem::Taken);
    assert_eq!(problem(host.world.add_cell(second)), Problem::TooMany { limit: 1 });
    assert_eq!(host.world.state_hash(), hash);

    let mut mirrored = town();
    mirrored.keep_left = true;
    assert_eq!(
        streamed(&mirrored, 1, |_| {}).world.add_cell(first.clone()).unwrap_err().field,
        "keep_left"
    );
    assert_eq!(problem(Host::on_grid(|_| {}).world.add_cell(first)), Problem::NotApplicable);
    assert!(City::streamed(&plan, 0).is_err());
}

#[test]
fn cells_that_come_and_go_at_random_leave_a_world_that_a_snapshot_carries_on() {
    let plan = town();
    let (whole, mut random) = (bake(&plan), 7_u64);
    let mut host = streamed(&plan, 16, |config| {
        config.density.per_km = PerKind::new(80.0, 40.0);
        config.driving.bus_share = 0.2;
    });
    (host.observers[0].view_m, host.dt) = (0.0, 0.1);
    let mut removed = 0;
    for _ in 0..1500 {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let [x, y] = [40, 50].map(|shift| ((random >> shift) % 4) as f64 * CELL_M - 2.0 * CELL_M);
        let cell = CellId::at(x, y);
        if (random >> 30) % 4 == 0 {
            _ = host.world.add_cell(whole.copy_cell(cell).unwrap());
        } else if (random >> 20) % 2 == 0 {
            removed += usize::from(host.world.remove_cell(cell) == Ok(true));
        }
        host.step();
        let lanes = host.world.stubs().filter_map(|stub| stub.lane);
        assert!(lanes.into_iter().all(|lane| host.world.city().lane(lane).is_some()));
    }
    assert!(removed > 30 && host.stats().stubs.total() > 50, "{removed} {:?}", host.stats());

    let mut bytes = Vec::new();
    host.world.snapshot(&mut bytes).unwrap();
    let mut twin = World::new(host.world.city().clone(), *host.world.config()).unwrap();
    twin.restore(&bytes).unwrap();
    for world in [&mut host.world, &mut twin] {
        (0..50).for_each(|_| _ = world.step(&Input::new(0.1, &host.observers)).unwrap());
    }
    assert_eq!(twin.state_hash(), host.world.state_hash());
}

#[test]
fn a_game_that_streams_replays_once_it_is_given_its_cells() {
    let plan = town();
    let whole = bake(&plan);
    let new_world = || World::new(City::streamed(&plan, 16).unwrap(), config(|_| {})).unwrap();
    let mut world = new_world();
    let mut recorder = Recorder::new(&world, 5, &[]).unwrap();
    let cells = [[10.0, 10.0], [-10.0, 10.0], [300.0, 10.0]].map(|[x, y]| CellId::at(x, y));
    let (observers, mut is_gone) = ([Observer::new([0.0, 7.0, 0.0], [-1.0, 0.0, 0.0])], false);
    for step in 0..200 {
        if let Some(&cell) = cells.get(step) {
            world.add_cell(whole.copy_cell(cell).unwrap()).unwrap();
            recorder.cell_added(cell);
        } else if step > 30 && !is_gone {
            is_gone = world.remove_cell(cells[2]).unwrap();
            recorder.cell_removed(cells[2]);
        }
        let input = Input::new(0.1, &observers);
        world.step(&input).unwrap();
        recorder.stepped(&world, &input);
    }
    assert!(world.stubs().count() > 20);
    let bytes = recorder.finish(&world);
    let (recording, mut twin) = (Recording::open(&bytes).unwrap(), new_world());

    let untouched = twin.state_hash();
    assert_eq!(recording.replay(&mut twin, |_| {}), Err(FileError::MissingCell(cells[0])));
    assert_eq!(twin.state_hash(), untouched);
    let first = whole.copy_cell(cells[0]);
    let mistaken = recording.clone().with_cells(move |_| first.clone());
    assert_eq!(mistaken.replay(&mut new_world(), |_| {}), Err(FileError::MissingCell(cells[1])));

    let recording = recording.with_cells(move |cell| whole.copy_cell(cell));
    let replayed = recording.replay(&mut twin, |_| {}).unwrap();
    assert_eq!((replayed.checks, replayed.divergence), (40, None));
    assert!(
        twin.state_hash() == world.state_hash() && twin.city().cells().eq(world.city().cells())
    );
}
