//! The cases in hecs. It has no messages, so they go through a vector and a view.

use hecs::{ColumnBatchType, Entity, PreparedQuery, World};

use crate::data::{letters::*, *};
use crate::race::Entrant;

fn of_positions(world: &mut World) -> u64 {
    checksum(world.query_mut::<&Position>().into_iter().flat_map(bits_of))
}

fn of_healths(world: &mut World) -> u64 {
    checksum(world.query_mut::<&Health>().without::<&Burning>().into_iter().map(|health| health.0))
}

fn living(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let entities =
        world.spawn_batch((0..count).map(|index| (Health(index as u32), body(index).1))).collect();
    (world, entities)
}

pub fn iterate(count: usize) -> Vec<Entrant> {
    let filled = || {
        let mut world = World::new();
        world.spawn_batch((0..count).map(body));
        world
    };
    let by_row = |world: &mut World| {
        for (position, velocity) in world.query_mut::<(&mut Position, &Velocity)>() {
            integrate(position, velocity);
        }
    };
    let by_slice = |world: &mut World| {
        for archetype in world.archetypes() {
            if let Some((mut positions, velocities)) =
                archetype.get::<&mut Position>().zip(archetype.get::<&Velocity>())
            {
                integrate_all(&mut positions, &velocities);
            }
        }
    };
    vec![
        Entrant::new("hecs, query_mut", filled(), by_row, of_positions),
        Entrant::new("hecs, archetypes' columns", filled(), by_slice, of_positions),
    ]
}

pub fn iterate_fragmented(rows: usize) -> Vec<Entrant> {
    let filled = || {
        let mut world = World::new();
        macro_rules! spawn {
            ($($letter:ident)*) => {{ $(world.spawn_batch((0..rows).map(|row| ($letter(0.0), Data(row as f32))));)* }};
        }
        with_letters!(spawn);
        world
    };
    let mut query = PreparedQuery::<&mut Data>::new();
    let prepared = move |world: &mut World| query.query_mut(world).for_each(grow);
    let by_row = |world: &mut World| world.query_mut::<&mut Data>().into_iter().for_each(grow);
    let by_slice = |world: &mut World| {
        let columns = world.archetypes().filter_map(|archetype| archetype.get::<&mut Data>());
        columns.for_each(|mut data| data.iter_mut().for_each(grow));
    };
    let of_data = |world: &mut World| {
        checksum(world.query_mut::<&Data>().into_iter().map(|data| data.0.to_bits()))
    };
    vec![
        Entrant::new("hecs, query_mut", filled(), by_row, of_data),
        Entrant::new("hecs, PreparedQuery", filled(), prepared, of_data),
        Entrant::new("hecs, archetypes' columns", filled(), by_slice, of_data),
    ]
}

pub fn spawn(count: usize) -> Vec<Entrant> {
    let in_a_batch = move |world: &mut World| _ = world.spawn_batch((0..count).map(body));
    let by_column = move |world: &mut World| {
        let mut types = ColumnBatchType::new();
        types.add_bundle::<Body>();
        let batch = types.into_batch(count as u32);
        macro_rules! fill {
            ($($index:tt)*) => {$({
                let mut writer = batch.writer().unwrap();
                (0..count).for_each(|index| _ = writer.push(body(index).$index));
            })*};
        }
        fill!(0 1 2 3);
        world.spawn_column_batch(batch.build().unwrap());
    };
    vec![
        Entrant::prepared(
            "hecs, spawn_batch",
            World::new(),
            World::clear,
            in_a_batch,
            of_positions,
        ),
        Entrant::prepared(
            "hecs, spawn_column_batch",
            World::new(),
            World::clear,
            by_column,
            of_positions,
        ),
    ]
}

pub fn add_and_remove(count: usize, chosen: &[usize]) -> Vec<Entrant> {
    let (world, entities) = living(count);
    let entities: Vec<Entity> = chosen.iter().map(|&index| entities[index]).collect();
    let one_by_one = move |world: &mut World| {
        entities.iter().for_each(|&entity| world.insert_one(entity, Burning(1.0)).unwrap());
        entities.iter().for_each(|&entity| _ = world.remove_one::<Burning>(entity).unwrap());
    };
    vec![Entrant::new("hecs, insert_one and remove_one", world, one_by_one, of_healths)]
}

pub fn messages(count: usize, targets: &Targets) -> Vec<Entrant> {
    let (world, entities) = living(count);
    let (targets, mut blows) = (targets.among(&entities), Vec::new());
    let run = move |world: &mut World| {
        blows.clear();
        blows.extend(targets.next_list());
        let mut healths = world.view_mut::<&mut Health>();
        for &(target, amount) in &blows {
            if let Some(health) = healths.get_mut(target) {
                strike(health, amount);
            }
        }
    };
    vec![Entrant::new("hecs, a vector and view_mut", world, run, of_healths)]
}
