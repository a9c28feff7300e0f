//! The cases in bevy_ecs, with query states kept, and change detection bypassed where it can be.

use std::sync::Arc;

use bevy_ecs::prelude::*;

use crate::data::{letters::*, *};
use crate::race::Entrant;

#[derive(Message)]
struct Blow(Entity, u32);

#[derive(Resource)]
struct Attack(Arc<Targets<Entity>>);

fn of_positions(world: &mut World) -> u64 {
    checksum(world.query::<&Position>().iter(world).flat_map(bits_of))
}

fn of_healths(world: &mut World) -> u64 {
    checksum(world.query_filtered::<&Health, Without<Burning>>().iter(world).map(|health| health.0))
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
        (world.query::<(&mut Position, &Velocity)>(), world)
    };
    let ((mut rows, first), (mut slices, second)) = (filled(), filled());
    let by_row = move |world: &mut World| {
        rows.iter_mut(world).for_each(|(mut position, velocity)| {
            integrate(position.bypass_change_detection(), velocity)
        });
    };
    let by_slice = move |world: &mut World| {
        for (mut positions, velocities) in slices.contiguous_iter_mut(world).unwrap() {
            integrate_all(positions.bypass_change_detection(), velocities);
        }
    };
    vec![
        Entrant::new("bevy_ecs, iter_mut", first, by_row, of_positions),
        Entrant::new("bevy_ecs, contiguous_iter_mut", second, by_slice, of_positions),
    ]
}

pub fn iterate_fragmented(rows: usize) -> Vec<Entrant> {
    let filled = || {
        let mut world = World::new();
        macro_rules! spawn {
            ($($letter:ident)*) => {{ $(world.spawn_batch((0..rows).map(|row| ($letter(0.0), Data(row as f32))));)* }};
        }
        with_letters!(spawn);
        (world.query::<&mut Data>(), world)
    };
    let ((mut rows, first), (mut slices, second)) = (filled(), filled());
    let by_row = move |world: &mut World| {
        rows.iter_mut(world).for_each(|mut data| grow(data.bypass_change_detection()))
    };
    let by_slice = move |world: &mut World| {
        for mut data in slices.contiguous_iter_mut(world).unwrap() {
            data.bypass_change_detection().iter_mut().for_each(grow);
        }
    };
    let of_data = |world: &mut World| {
        checksum(world.query::<&Data>().iter(world).map(|data| data.0.to_bits()))
    };
    vec![
        Entrant::new("bevy_ecs, iter_mut", first, by_row, of_data),
        Entrant::new("bevy_ecs, contiguous_iter_mut", second, by_slice, of_data),
    ]
}

pub fn spawn(count: usize) -> Vec<Entrant> {
    let empty = World::despawn_all::<With<Position>>;
    let in_a_batch = move |world: &mut World| _ = world.spawn_batch((0..count).map(body));
    vec![Entrant::prepared("bevy_ecs, spawn_batch", World::new(), empty, in_a_batch, of_positions)]
}

/// Stored as bevy advises for a component that is often added and removed.
#[derive(Clone, Copy, Component)]
#[component(storage = "SparseSet")]
struct SparselyBurning(#[expect(dead_code, reason = "it is only stored")] f32);

pub fn add_and_remove(count: usize, chosen: &[usize]) -> Vec<Entrant> {
    fn entrant<T: Component + Copy>(
        name: &'static str,
        count: usize,
        chosen: &[usize],
        value: T,
    ) -> Entrant {
        let (world, entities) = living(count);
        let entities: Vec<Entity> = chosen.iter().map(|&index| entities[index]).collect();
        let run = move |world: &mut World| {
            world.insert_batch(entities.iter().map(|&entity| (entity, value)));
            entities.iter().for_each(|&entity| _ = world.entity_mut(entity).remove::<T>());
        };
        Entrant::new(name, world, run, of_healths)
    }
    vec![
        entrant("bevy_ecs, insert_batch and remove", count, chosen, Burning(1.0)),
        entrant("bevy_ecs, the same in a sparse set", count, chosen, SparselyBurning(1.0)),
    ]
}

pub fn messages(count: usize, targets: &Targets) -> Vec<Entrant> {
    fn attack(attack: Res<Attack>, mut blows: MessageWriter<Blow>) {
        blows.write_batch(attack.0.next_list().map(|(target, amount)| Blow(target, amount)));
    }
    fn suffer(mut blows: MessageReader<Blow>, mut healths: Query<&mut Health>) {
        for &Blow(target, amount) in blows.read() {
            if let Ok(mut health) = healths.get_mut(target) {
                strike(health.bypass_change_detection(), amount);
            }
        }
    }
    let (mut world, entities) = living(count);
    world.insert_resource(Attack(targets.among(&entities)));
    world.init_resource::<Messages<Blow>>();
    let mut schedule = Schedule::default();
    schedule.add_systems((attack, suffer).chain());
    let run = move |world: &mut World| {
        schedule.run(world);
        world.resource_mut::<Messages<Blow>>().clear();
    };
    vec![Entrant::new("bevy_ecs, two systems", world, run, of_healths)]
}
