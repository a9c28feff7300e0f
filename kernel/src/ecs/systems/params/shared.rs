//! The parameters that are the same for every row: resources, the time, the crowd and randomness.

#![allow(unsafe_code, reason = "a resource is the one row of an opaque column")]

use std::ops::{Deref, DerefMut};

use super::{Call, Param, param};
use crate::base::random::{Draw, Purpose};
use crate::city::City;
use crate::ecs::job::Job;
use crate::ecs::scope::Scope;
use crate::ecs::systems::effects::Effects;
use crate::ecs::systems::registry::Registry;
use crate::ecs::systems::tables::Run;
use crate::ecs::systems::{Component, Fault, Refusal};
use crate::{Event, Handle, Neighbour, Stub, StubId};

#[cfg(doc)]
use crate::World;

/// Reads a resource: a value of which the world has a single instance.
#[derive(Debug)]
pub struct Res<'w, T>(&'w T);

/// Writes a resource. A system with this parameter is not divided among threads.
#[derive(Debug)]
pub struct ResMut<'w, T>(&'w mut T);

impl<T> Deref for Res<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

fn borrow<T: Component>(
    effects: &mut Effects,
    registry: &Registry,
    is_write: bool,
) -> Result<u8, Refusal> {
    let number = registry.resources.find::<T>().ok_or(Fault::NoResource.of(T::NAME))?;
    effects.resources.borrow(number, is_write).map_err(|fault| fault.of(T::NAME))?;
    Ok(number)
}

param! {
    impl[T: Component] Res<'_, T> => Res<'a, T>;
    declare(effects, registry) -> u8 { borrow::<T>(effects, registry, false) }
    open(number, job) -> *mut T { job.world.runtime.resource(number).cast() }
    get(&mut value, _) {
        // SAFETY: a resource is initialised when it is registered, and the caller guarantees that
        // there is no conflicting access.
        Res(unsafe { &*value })
    }
}

param! {
    impl[T: Component] ResMut<'_, T> => ResMut<'a, T>;
    declare(effects, registry) -> u8 { borrow::<T>(effects, registry, true) }
    open(number, job) -> *mut T { job.world.runtime.resource(number).cast() }
    get(&mut value, _) {
        // SAFETY: as for `Res`.
        ResMut(unsafe { &mut *value })
    }
}

/// The world's clock in this step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Time {
    /// The simulated time that the step covers. It is zero while the world is paused.
    pub dt_seconds: f32,
    /// The time of day, from 0 to 24.
    pub hour: f32,
    /// The simulated time since the world was created.
    pub seconds: f64,
    /// The number of steps so far, including this one.
    pub frame: u64,
}

impl Time {
    #[inline]
    pub(crate) fn of(world: Scope) -> Self {
        let clock = &world.context.clock;
        Self {
            dt_seconds: clock.dt(),
            hour: clock.hour as f32,
            seconds: clock.seconds(),
            frame: clock.frame,
        }
    }
}

param! {
    impl[] Time => Time;
    declare(_, _) -> () { Ok(()) }
    open((), job) -> Time { Time::of(job.world) }
    get(time, _) { *time }
}

/// Queries the population, which cannot change while a system runs. Each method works like the
/// [`World`] method of the same name.
#[derive(Clone, Copy, Debug)]
pub struct Crowd<'w>(Scope<'w>);

impl<'w> Crowd<'w> {
    /// See [`World::stub`].
    pub fn stub(self, handle: Handle) -> Option<Stub> {
        self.0.owner.census().stub(handle)
    }

    /// See [`World::stub_by_id`].
    pub fn stub_by_id(self, id: StubId) -> Option<Stub> {
        self.0.owner.census().stub_by_id(id)
    }

    /// See [`World::stubs_within`].
    pub fn stubs_within(self, centre: [f64; 3], radius_m: f64) -> impl Iterator<Item = Handle> {
        self.0.owner.census().stubs_within(centre, radius_m)
    }

    /// See [`World::stubs_in_box`].
    pub fn stubs_in_box(self, low: [f64; 3], high: [f64; 3]) -> impl Iterator<Item = Handle> {
        self.0.owner.census().stubs_in_box(low, high)
    }

    /// See [`World::nearest_stubs`].
    pub fn nearest_stubs(self, point: [f64; 3], nearest: &mut [Neighbour]) -> &[Neighbour] {
        self.0.owner.census().nearest_stubs(point, nearest)
    }

    /// See [`World::city`].
    pub fn city(self) -> &'w City {
        &self.0.context.city
    }

    /// The most recently published events: this step's in [`Phase::PostPreRender`](crate::Phase),
    /// and the previous step's in earlier phases.
    pub fn events(self) -> &'w [Event] {
        self.0.owner.events()
    }
}

param! {
    impl[] Crowd<'_> => Crowd<'a>;
    declare(_, _) -> () { Ok(()) }
    open((), job) -> Scope<'w> { job.world }
    get(world, _) { Crowd(*world) }
}

/// Random numbers that depend on the seed, the system, the frame, the entity and the message, and
/// not on the order of work. A system is identified by the order in which it was added.
#[derive(Clone, Debug)]
pub struct Random {
    key: Draw,
    drawn: u64,
}

impl Random {
    /// Sixty-four random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.draw().bits()
    }

    /// A uniform value that is at least 0 and below 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        self.draw().unit()
    }

    /// Returns true with this probability.
    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        self.unit() < probability
    }

    /// An integer below `end`, or zero if `end` is zero.
    #[inline]
    pub fn below(&mut self, end: u32) -> u32 {
        ((u128::from(self.bits()) * u128::from(end)) >> u64::BITS) as u32
    }

    #[inline]
    fn draw(&mut self) -> Draw {
        self.drawn += 1;
        self.key.then(self.drawn)
    }
}

impl Param for Random {
    type State = ();
    type Open<'w> = Draw;
    type Bound<'w> = Run<'w>;
    type Item<'a> = Self;

    fn declare(_: &mut Effects, _: &mut Registry) -> Result<(), Refusal> {
        Ok(())
    }

    #[inline(always)]
    fn open((): (), job: &Job) -> Draw {
        let context = job.world.context;
        context.draw(Purpose::Host, job.system.number, context.clock.frame)
    }

    #[inline(always)]
    fn bind<'w>((): (), run: &Run<'w>) -> Run<'w> {
        *run
    }

    #[inline(always)]
    unsafe fn get<'a, 'w: 'a>(
        key: &'a mut Self::Open<'w>,
        run: Self::Bound<'w>,
        call: Call<'a>,
    ) -> Self::Item<'a> {
        let handle = if call.rows.len == 0 { Handle::NULL } else { call.rows.first_handle(&run) };
        Self { key: key.then(handle.to_bits()).then(call.ordinal as u64), drawn: 0 }
    }
}
