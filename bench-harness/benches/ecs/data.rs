//! The components and inputs that every library gets.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

macro_rules! components {
    ($($name:ident($type:ty);)*) => {$(
        #[derive(Clone, Copy, bevy_ecs::component::Component, throng::systems::Component)]
        pub struct $name(pub $type);
    )*};
}

components! {
    Transform([f32; 16]);
    Position([f32; 3]);
    Rotation([f32; 3]);
    Velocity([f32; 3]);
    Data(f32);
    Health(u32);
    Burning(f32);
}

/// Calls a macro with the 26 components that fragment the tables.
macro_rules! with_letters {
    ($each:ident) => {
        $each!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z)
    };
}
pub(crate) use with_letters;

pub mod letters {
    macro_rules! letters {
        ($($letter:ident)*) => {
            components!($($letter(f32);)*);
        };
    }
    letters!(A B C D E F G H I J K L M N O P Q R S T U V W X Y Z);
}

pub type Body = (Transform, Position, Rotation, Velocity);

#[inline]
pub fn body(index: usize) -> Body {
    let number = index as f32;
    (
        Transform([1.0; 16]),
        Position([number, 0.0, 0.0]),
        Rotation([0.0; 3]),
        Velocity([1.0, 0.5, number]),
    )
}

#[inline]
pub fn integrate(position: &mut Position, velocity: &Velocity) {
    position.0 = std::array::from_fn(|axis| position.0[axis] + velocity.0[axis]);
}

#[inline]
pub fn integrate_all(positions: &mut [Position], velocities: &[Velocity]) {
    positions
        .iter_mut()
        .zip(velocities)
        .for_each(|(position, velocity)| integrate(position, velocity));
}

#[inline]
pub fn grow(data: &mut Data) {
    data.0 += 1.0;
}

/// The result depends on the order of the blows, so a library that reordered them would disagree.
#[inline]
pub fn strike(health: &mut Health, amount: u32) {
    health.0 = health.0.wrapping_mul(3).wrapping_sub(amount);
}

fn mixed(number: u64) -> u64 {
    let bits = number.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits ^ bits >> 29
}

/// A hash of values in any order.
pub fn checksum(values: impl Iterator<Item = u32>) -> u64 {
    values.map(|value| mixed(value.into())).fold(0, u64::wrapping_add)
}

pub fn bits_of(position: &Position) -> [u32; 3] {
    position.0.map(f32::to_bits)
}

pub fn shuffled(count: usize) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..count);
    indices.sort_by_key(|&index| mixed(index as u64));
    indices
}

/// Lists of random targets. Runs take them in turn, so none finds its own still in the cache.
pub struct Targets<T = usize> {
    lists: Vec<Vec<T>>,
    turn: AtomicUsize,
}

impl Targets {
    const LISTS: usize = 8;

    pub fn new(messages: usize, entities: usize) -> Self {
        let target = |number: usize| mixed(number as u64) as usize % entities;
        let list = |list: usize| (list * messages..(list + 1) * messages).map(target).collect();
        Self { lists: (0..Self::LISTS).map(list).collect(), turn: AtomicUsize::new(0) }
    }

    /// The same targets, by a library's own handles.
    pub fn among<T: Copy>(&self, handles: &[T]) -> Arc<Targets<T>> {
        let list = |list: &Vec<usize>| list.iter().map(|&index| handles[index]).collect();
        Arc::new(Targets {
            lists: self.lists.iter().map(list).collect(),
            turn: AtomicUsize::new(0),
        })
    }
}

impl<T: Copy> Targets<T> {
    /// The next list, each target with its amount.
    pub fn next_list(&self) -> impl ExactSizeIterator<Item = (T, u32)> {
        let list = &self.lists[self.turn.fetch_add(1, Ordering::Relaxed) % self.lists.len()];
        list.iter().enumerate().map(|(amount, &target)| (target, amount as u32))
    }
}
