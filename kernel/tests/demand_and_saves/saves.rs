//! Saves, streaming and hand-overs between worlds.

use std::collections::BTreeMap;

use throng::city::CellId;
use throng::demand::TimePhase;
use throng::persist::FileError;
use throng::*;

use crate::support::cities::{bake, grid_plan};
use crate::support::pops::PopWatch;
use crate::support::{Host, config, deserted, level_distance};
use crate::town::{market, row_of, vendor};
use crate::{city, host_with};

/// What must last of each stub, by id.
fn identities(world: &World) -> BTreeMap<u64, (u64, u32, u16, u16, Kind, Priority)> {
    let living = || world.stubs().filter(|stub| stub.retired.is_none() && stub.vehicle.is_none());
    let all: BTreeMap<_, _> = living()
        .map(|it| (it.id.0, (it.user, it.state, it.look, it.archetype, it.kind, it.priority)))
        .collect();
    assert_eq!(all.len(), living().count(), "two stubs share an id");
    all
}

fn with_market(settings: impl FnOnce(&mut Config)) -> Host {
    let day = vec![TimePhase::new(0.0, 2, row_of(2, -60.0, 7.0))];
    host_with(settings, |demand| demand.communities = market(day))
}

fn savable(world: &World) -> Vec<Stub> {
    let mut stubs: Vec<_> = world.stubs().filter(|stub| stub.is_savable).collect();
    stubs.sort_by_key(|stub| stub.id);
    stubs
}

#[test]
fn a_save_holds_the_story_the_flagged_and_those_dealt_with_and_actors_are_built_again() {
    let mut host = with_market(|_| {});
    let story = host.place(Kind::Vehicle, Priority::Story, [150.0, -1.75, 0.0]);
    host.place(Kind::Person, Priority::Quest, [50.0, -7.0, 0.0]);
    let is_walker =
        |&stub: &Handle| host.stub(stub).kind == Kind::Person && host.stub(stub).lane.is_some();
    let crowd: Vec<_> = host.world.stubs_within([50.0, 7.0, 0.0], 30.0).filter(is_walker).collect();
    let member = host.world.stub_by_id(vendor(1)).unwrap().handle;
    host.submit(Command::SetSavable { stub: crowd[0], savable: true });
    host.submit(Command::Kill { stub: crowd[1] });
    host.submit(Command::SetValues { stub: member, user: 3, state: 4 });
    host.submit(Command::SetHour { hour: 15.5 });
    let mut wanted = [story, crowd[0], crowd[1], member].map(|stub| host.stub(stub));
    wanted.sort_by_key(|stub| stub.id);
    let bytes = host.world.save().unwrap();

    let mut later = with_market(|_| {});
    let loaded = later.world.load(&bytes).unwrap();
    assert_eq!((loaded.ids, loaded.moved), (wanted.map(|stub| stub.id).into(), Vec::new()));
    later.run(1.0);
    assert_eq!((savable(&later.world).len(), later.world.frame().hour()), (4, 15.5));
    for (was, is) in wanted.iter().zip(savable(&later.world)) {
        assert_eq!(identities(&host.world)[&was.id.0], identities(&later.world)[&is.id.0]);
        assert_eq!(was.activity == Activity::Dead, is.activity == Activity::Dead);
        assert!(level_distance(was.position, is.position) < 15.0, "{was:?} {is:?}");
    }
    assert!(later.world.stub_by_id(host.stub(crowd[0]).id).unwrap().tier.is_some());
}

#[test]
fn a_companion_and_a_car_that_were_saved_beside_the_player_are_there_after_a_load() {
    let mut host = host_with(deserted, |_| {});
    host.move_to(50.0, 7.0);
    let friend = host.place(Kind::Person, Priority::Story, [51.0, 7.0, 0.0]);
    let car = host.place(Kind::Vehicle, Priority::Story, [50.0, 1.75, 0.0]);
    host.submit(Command::SetControl { stub: car, control: Control::Host });
    host.submit(Command::Report { stub: car, body: Body::new([50.0, 6.0, 0.0], 0.0, 4.5, 1.8) });
    host.step();
    let wanted = [friend, car].map(|stub| host.stub(stub));
    host.world.load(&host.world.save().unwrap()).unwrap();
    host.run(0.2);
    for was in wanted {
        let is = host.world.stub_by_id(was.id).unwrap();
        assert!(
            is.status != Status::Queued && level_distance(was.position, is.position) < 4.0,
            "{is:?}"
        );
    }
}

#[test]
fn a_new_world_never_gives_a_loaded_id_to_another_stub() {
    let mut host = host_with(|_| {}, |_| {});
    let flagged: Vec<_> =
        host.world.stubs().filter(|stub| stub.vehicle.is_none()).take(50).collect();
    flagged
        .iter()
        .for_each(|it| _ = host.submit(Command::SetValues { stub: it.handle, user: 8, state: 0 }));
    let mut fresh = Host::new(&city(), config(|_| {}));
    fresh.world.load(&host.world.save().unwrap()).unwrap();
    let cells: Vec<_> = city().cells().collect();
    let far = cells.iter().filter(|cell| cell.centre()[0] > 0.0);
    far.for_each(|&cell| _ = fresh.submit(Command::SetCellLoaded { cell, loaded: false }));
    let fresh = fresh.filled();
    let all = identities(&fresh.world);
    assert!(
        all.len() > 100
            && flagged.iter().all(|it| all.get(&it.id.0).is_none_or(|stub| stub.0 == 8))
    );
}

#[test]
fn savable_stubs_leave_with_their_cell_and_come_back_with_it_and_no_other_can_take_their_ids() {
    let (mut host, mut watch) = (with_market(deserted), PopWatch::default());
    let mut spawn = Spawn::new(Kind::Person, Priority::Story, [-150.0, 93.0, 0.0]);
    (spawn.id, spawn.state) = (StubId::fixed(1), 11);
    let story = host.submit(Command::Spawn(spawn)).stub;
    let stub = host.world.stub_by_id(vendor(0)).unwrap().handle;
    host.submit(Command::SetValues { stub, user: 3, state: 4 });
    host.step();
    let (before, cell) = (identities(&host.world), CellId::at(-100.0, 50.0));
    host.submit(Command::SetCellLoaded { cell, loaded: false });
    watch.run(&mut host, 1.0);
    assert_eq!(
        (host.world.stubs().count(), host.retirement(story)),
        (0, Some(Reason::StreamedOut))
    );
    assert_eq!(host.world.submit(Command::Spawn(spawn)).unwrap_err().problem, Problem::Taken);

    let mut other = with_market(deserted);
    other.world.load(&host.world.save().unwrap()).unwrap();
    other.run(1.0);
    host.submit(Command::SetCellLoaded { cell, loaded: true });
    watch.run(&mut host, 1.0);
    assert!(
        before.len() == 3
            && identities(&host.world) == before
            && identities(&other.world) == before
    );
}

#[test]
fn on_an_edited_city_a_stub_whose_lane_is_gone_is_moved_to_the_nearest_and_reported() {
    let mut host = host_with(deserted, |_| {});
    let [kept, lost] =
        [7.0, 93.0].map(|y| host.place(Kind::Person, Priority::Story, [50.0, y, 0.0]));
    let lane = city().lane(host.stub(lost).lane.unwrap()).unwrap().author_id();
    let mut plan = grid_plan(5, [0.0; 2]);
    plan.lanes.retain(|planned| planned.id != lane);
    let mut edited = Host::new(&bake(&plan), config(deserted));
    let moved = edited.world.load(&host.world.save().unwrap()).unwrap().moved;
    assert_eq!((moved.len(), moved[0].id, moved[0].to[1]), (1, host.stub(lost).id, 107.0));
    edited.step();
    let place = |stub| edited.world.stub_by_id(host.stub(stub).id).unwrap().position;
    assert!(level_distance(place(lost), moved[0].to) < 0.1);
    assert!(level_distance(place(kept), host.stub(kept).position) < 0.1);
}

#[test]
fn two_worlds_hand_a_region_back_and_forth_a_thousand_times_and_none_is_lost_or_doubled() {
    let (low, high) = ([-600.0; 3], [600.0; 3]);
    let mut hosts =
        [1, 2].map(|tag| host_with(|config| (deserted(config), config.tag = tag).1, |_| {}));
    for number in 0..40_u32 {
        let kind = Kind::ON_LANES[usize::from(number % 4 == 0)];
        let priority = [Priority::Quest, Priority::Story][number as usize % 2];
        let stub = hosts[0].place(
            kind,
            priority,
            [20.0 + f64::from(number % 4) * 15.0, f64::from(number / 4) * 100.0 - 493.0, 0.0],
        );
        hosts[0].submit(Command::SetValues { stub, user: number.into(), state: number });
    }
    let everybody = identities(&hosts[0].world);
    for turn in 0..1000 {
        let bytes = hosts[0].world.export_region(low, high).unwrap();
        let ids = hosts[1].world.import_region(&bytes).unwrap().ids;
        assert!(ids.iter().map(|id| &id.0).eq(everybody.keys()), "turn {turn}");
        assert!(matches!(hosts[1].world.import_region(&bytes), Err(FileError::Stub { .. })));
        // Some are handed back before either world has stepped, and some while they are pending.
        (0..turn % 3).for_each(|_| hosts.iter_mut().for_each(|host| _ = host.step()));
        assert!(identities(&hosts[0].world).is_empty());
        hosts.swap(0, 1);
    }
    hosts.iter_mut().for_each(|host| host.run(10.0));
    assert!(everybody.len() == 40 && identities(&hosts[0].world) == everybody);
    assert_eq!(hosts[1].world.stubs().count(), 0);
}

#[test]
fn an_export_takes_only_its_box_and_its_walkers_go_on_from_where_they_were() {
    let mut from = with_market(|config| config.tag = 1);
    let mut to = host_with(|config| config.density.dead_band = 10.0, |_| {});
    to.configure(|config| config.density.per_km = PerKind::both(0.0));
    to.submit(Command::Reset);
    to.run(1.0);
    let is_inside =
        |stub: &Stub| (-85.0..-15.0).contains(&stub.position[0]) && stub.position[1].abs() < 20.0;
    let before: Vec<_> = from.world.stubs().filter(|stub| stub.vehicle.is_none()).collect();
    let bytes = from.world.export_region([-85.0, -20.0, -9.0], [-15.0, 20.0, 9.0]).unwrap();
    let ids = to.world.import_region(&bytes).unwrap().ids;
    to.step();
    for stub in before {
        let is_taken = is_inside(&stub) && stub.priority == Priority::Background;
        assert_eq!([ids.contains(&stub.id), from.world.stub(stub.handle).is_none()], [is_taken; 2]);
        if is_taken && stub.kind == Kind::Person {
            let twin = to.world.stub_by_id(stub.id).unwrap();
            assert!(level_distance(stub.position, twin.position) < 0.01 && stub.lane == twin.lane);
        }
    }
    assert!(ids.len() > 3);
}

#[test]
fn loading_over_a_running_world_brings_those_in_close_view_back_at_once() {
    let mut host = host_with(deserted, |_| {});
    let stub = host.place(Kind::Person, Priority::Story, [50.0, 7.0, 0.0]);
    let (id, save) = (host.stub(stub).id, host.world.save().unwrap());
    host.world.load(&save).unwrap();
    host.dt = 0.001;
    host.step();
    assert!(host.world.stub(stub).is_none() && host.world.stub_by_id(id).unwrap().alpha == 1.0);
}
