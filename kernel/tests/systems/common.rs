//! The components, worlds and probes of the plain tests.

use std::sync::{Arc, Mutex};

pub use throng::systems::*;
pub use throng::*;

pub use crate::support::{DT, Host, cities, config, deserted};

macro_rules! numbers {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, Component, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub u32);
    )*};
}
numbers!(Health Armour Hit Score);

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub struct Marked;

/// Fifteen of these fill the smallest table.
#[derive(Component)]
pub struct Bulk(pub [u8; 3840]);

pub const BULK: Bulk = Bulk([7; 3840]);

/// A world without stubs, in which nothing is registered.
pub fn blank_world(change: impl FnOnce(&mut Limits)) -> World {
    let config = config(|config| {
        config.budgets = Budgets::totals(0, 40, 0);
        change(&mut config.limits);
    });
    World::new(cities::line(city::LaneKind::Footway, [0.0; 2], [90.0, 0.0]), config).unwrap()
}

pub fn register_all(world: &mut World) {
    world.register::<Health>().unwrap();
    world.register::<Armour>().unwrap();
    world.register::<Marked>().unwrap();
    world.set_resource(Score(0)).unwrap();
}

pub fn world_with(change: impl FnOnce(&mut Limits)) -> World {
    let mut world = blank_world(change);
    register_all(&mut world);
    world
}

pub fn world() -> World {
    world_with(|_| {})
}

pub fn idle() -> Input<'static> {
    Input::new(DT, &[])
}

pub fn step(world: &mut World) -> Frame<'_> {
    world.step(&idle()).unwrap()
}

pub fn sync(world: &mut World) {
    assert_eq!(world.sync().unwrap(), []);
}

/// Entities that have joined, with healths from zero up.
pub fn crowd(world: &mut World, count: u32) -> Vec<Handle> {
    let handles = world.spawn_batch((0..count).map(Health)).unwrap().to_vec();
    sync(world);
    handles
}

pub fn joined(world: &mut World, bundle: impl Bundle) -> Handle {
    let handle = world.spawn(bundle).unwrap();
    sync(world);
    handle
}

/// In the order of their rows.
pub fn healths(world: &mut World) -> Vec<u32> {
    world.query::<&Health>().unwrap().iter().map(|health| health.0).collect()
}

pub fn count<Q: QueryData>(world: &mut World) -> usize {
    world.query::<Q>().unwrap().count()
}

pub fn named(name: &'static str) -> SystemOptions {
    SystemOptions::default().named(name)
}

#[track_caller]
pub fn fault<T>(result: Result<T, Refusal>) -> Fault {
    result.err().expect("it was not refused").fault
}

#[track_caller]
pub fn message<T>(result: Result<T, Refusal>) -> String {
    result.err().expect("it was not refused").to_string()
}

pub fn refusals(frame: Frame) -> Vec<String> {
    frame.refusals().iter().map(Refusal::to_string).collect()
}

pub type Hashes = Vec<((&'static str, &'static str), u64)>;

pub fn hashes(world: &World) -> Hashes {
    let mut hashes = Vec::new();
    world.column_hashes(|table, column, hash| hashes.push(((table, column), hash)));
    hashes
}

/// A list that systems write to, for a test to read.
pub struct Notes<T>(Arc<Mutex<Vec<T>>>);

impl<T> Notes<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// What a system captures to write to it.
    pub fn pen(&self) -> impl Fn(T) + use<T> {
        let notes = self.0.clone();
        move |note| notes.lock().unwrap().push(note)
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}
