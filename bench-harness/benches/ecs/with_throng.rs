//! The cases in Throng. Those with systems time a whole `step` of a world that has no crowd.

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::systems::*;
use throng::{City, Command, Config, Handle, Input, KindSet, Phase, World};

use crate::data::{letters::*, *};
use crate::race::Entrant;

#[derive(Component)]
struct Blow(u32);

fn world(entities: usize) -> World {
    let mut plan = CityPlan::default();
    plan.lanes.push(LanePlan::new(1, LaneKind::Footway, [1, 2], vec![[0.0; 3], [90.0, 0.0, 0.0]]));
    let mut config = Config::default();
    config.limits.entities = entities as u32;
    config.limits.entity_bytes = 128 * entities as u32 + (2 << 20);
    config.limits.queue_bytes = 2 << 20;
    let mut world = World::new(City::bake(&plan).unwrap(), config).unwrap();
    macro_rules! register {
        ($($component:ident)*) => {{ $(world.register_for::<$component>(KindSet::empty()).unwrap();)* }};
    }
    register!(Transform Position Rotation Velocity Data Health Burning);
    with_letters!(register);
    world
}

fn step(world: &mut World) {
    assert_eq!(world.step(&Input::new(1.0 / 60.0, &[])).unwrap().stats().refused, 0);
}

fn sync(world: &mut World) {
    assert!(world.sync().unwrap().is_empty());
}

fn with_system<Marker: 'static>(mut world: World, system: impl IntoSystem<Marker>) -> World {
    world.add_system(Phase::Physics, system).unwrap();
    world
}

fn of_positions(world: &mut World) -> u64 {
    checksum(world.query::<&Position>().unwrap().iter().flat_map(bits_of))
}

fn of_healths(world: &mut World) -> u64 {
    checksum(
        world.query::<(&Health, Without<Burning>)>().unwrap().iter().map(|(health, _)| health.0),
    )
}

fn spawn_bodies(world: &mut World, count: usize) {
    world.spawn_batch((0..count).map(body)).unwrap();
    sync(world);
}

fn living(count: usize) -> (World, Vec<Handle>) {
    let mut world = world(count);
    let bundles = (0..count).map(|index| (Health(index as u32), body(index).1));
    let handles = world.spawn_batch(bundles).unwrap().to_vec();
    sync(&mut world);
    (world, handles)
}

pub fn iterate(count: usize) -> Vec<Entrant> {
    let filled = || {
        let mut world = world(count);
        spawn_bodies(&mut world, count);
        world
    };
    let by_query = |world: &mut World| {
        let mut query = world.query::<(&mut Position, &Velocity)>().unwrap();
        query.for_each(|(position, velocity)| integrate(position, velocity));
    };
    vec![
        Entrant::new(
            "throng, a system by row",
            with_system(filled(), integrate),
            step,
            of_positions,
        ),
        Entrant::new(
            "throng, a system by slice",
            with_system(filled(), integrate_all),
            step,
            of_positions,
        ),
        Entrant::new("throng, a query", filled(), by_query, of_positions),
    ]
}

pub fn iterate_fragmented(rows: usize) -> Vec<Entrant> {
    let filled = || {
        let mut world = world(26 * rows);
        macro_rules! spawn {
            ($($letter:ident)*) => {{ $(world.spawn_batch((0..rows).map(|row| ($letter(0.0), Data(row as f32)))).unwrap();)* }};
        }
        with_letters!(spawn);
        sync(&mut world);
        world
    };
    let of_data = |world: &mut World| {
        checksum(world.query::<&Data>().unwrap().iter().map(|data| data.0.to_bits()))
    };
    let by_query = |world: &mut World| world.query::<&mut Data>().unwrap().for_each(grow);
    vec![
        Entrant::new("throng, a system by row", with_system(filled(), grow), step, of_data),
        Entrant::new("throng, a query", filled(), by_query, of_data),
    ]
}

pub fn spawn(count: usize) -> Vec<Entrant> {
    let empty = |world: &mut World| {
        world.submit(Command::Reset).unwrap();
        step(world);
    };
    let in_a_batch = move |world: &mut World| spawn_bodies(world, count);
    vec![Entrant::prepared("throng, spawn_batch", world(count), empty, in_a_batch, of_positions)]
}

pub fn add_and_remove(count: usize, chosen: &[usize]) -> Vec<Entrant> {
    let (world, handles) = living(count);
    let handles: Vec<Handle> = chosen.iter().map(|&index| handles[index]).collect();
    let one_by_one = move |world: &mut World| {
        handles.iter().for_each(|&handle| world.add(handle, Burning(1.0)).unwrap());
        sync(world);
        assert_eq!(world.query::<&Burning>().unwrap().count(), handles.len());
        handles.iter().for_each(|&handle| world.remove::<Burning>(handle).unwrap());
        sync(world);
    };
    vec![Entrant::new("throng, add and remove", world, one_by_one, of_healths)]
}

pub fn messages(count: usize, targets: &Targets) -> Vec<Entrant> {
    let entrant = |name: &'static str, prefetches: bool| {
        let (mut world, handles) = living(count);
        world.set_prefetching(prefetches);
        let targets = targets.among(&handles);
        let attack = move |mut blows: Sender<Blow>| {
            targets.next_list().for_each(|(target, amount)| _ = blows.send(target, Blow(amount)));
        };
        let suffer =
            |Message(Blow(amount)): Message<Blow>, health: &mut Health| strike(health, amount);
        Entrant::new(name, with_system(with_system(world, attack), suffer), step, of_healths)
    };
    vec![
        entrant("throng, two systems", true),
        entrant("throng, the same without prefetching", false),
    ]
}
