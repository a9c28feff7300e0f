//! The maximum number of members in each tier.

use throng_derive::Persist;

use crate::PerKind;

/// The largest budgets that a world accepts: for dots, for stubs or parked cars, and for each of
/// the rest.
pub(super) const MAX_DOTS: u32 = 14_000_000;
pub(crate) const MAX_STUBS: u32 = 4_000_000;
pub(super) const MAX_DETAILED: u32 = 100_000;

/// Budgets are counts, never times. Each can change while the world runs, and a lowered budget is
/// reached without pops.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Budgets {
    /// Dots: up to 14,000,000 for both kinds together.
    pub dots: PerKind<u32>,
    /// Stubs: up to 4,000,000 for both kinds together.
    pub stubs: PerKind<u32>,
    /// Attached actors: up to 100,000 for both kinds together.
    pub actors: PerKind<u32>,
    /// Actors that are built in advance and not yet attached: up to 100,000 for both kinds
    /// together.
    pub waiting_actors: PerKind<u32>,
    /// Vehicles at the real level: up to 100,000.
    pub real_vehicles: u32,
    /// Vehicles at the dummy level: up to 100,000.
    pub dummy_vehicles: u32,
    /// Stubs inside vehicles, in addition to the other stubs: up to 100,000. Drivers take
    /// precedence.
    pub occupants: u32,
    /// Parked cars: up to 4,000,000.
    pub parked_cars: u32,
    /// Multiplies all the budgets, from 0 to 1. Use it when the host is short of memory.
    pub memory_scale: f32,
}

/// A set of budgets for a class of machine and one observer. For more observers, see
/// [`Budgets::for_observers`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Preset {
    /// 5,000 dots, 600 stubs and 40 actors.
    Low,
    /// 20,000 dots, 2,000 stubs and 100 actors.
    #[default]
    Medium,
    /// 100,000 dots, 10,000 stubs and 300 actors.
    High,
    /// 1,000,000 dots, 100,000 stubs and 500 actors.
    Ultra,
}

impl Budgets {
    /// Creates budgets with these totals, of which a quarter are vehicles. The budget for waiting
    /// actors is a quarter of `actors`. For 100 actors there are 10 real vehicles, 40 dummies and
    /// 600 occupants. For 100 stubs there are 25 parked cars.
    pub fn totals(dots: u32, stubs: u32, actors: u32) -> Self {
        let split = |total: u32| PerKind::new(total - total / 4, total / 4);
        Self {
            dots: split(dots),
            stubs: split(stubs),
            actors: split(actors),
            waiting_actors: PerKind::from_fn(|kind| split(actors)[kind].div_ceil(4)),
            real_vehicles: actors / 10,
            dummy_vehicles: actors / 5 * 2,
            // Up to the default preset, every vehicle stub can have a driver. Beyond it, growth is
            // slow.
            occupants: actors.saturating_mul(6).min(550 + actors / 2),
            parked_cars: stubs / 4,
            memory_scale: 1.0,
        }
    }

    /// A preset's budgets.
    pub fn preset(preset: Preset) -> Self {
        match preset {
            Preset::Low => Self::totals(5_000, 600, 40),
            Preset::Medium => Self::totals(20_000, 2_000, 100),
            Preset::High => Self::totals(100_000, 10_000, 300),
            Preset::Ultra => Self::totals(1_000_000, 100_000, 500),
        }
    }

    /// Scales budgets for one observer up to `observers` observers that may be far apart. Each
    /// extra observer adds half of the stubs, occupants and parked cars, and a quarter of the rest,
    /// up to the maximum that a world accepts. Raise
    /// [`Limits::observers`](crate::Limits::observers) too.
    pub fn for_observers(&self, observers: u32) -> Self {
        let further = u64::from(observers.saturating_sub(1));
        let grown = |count: u32, part: u64, max: u32| {
            let count = u64::from(count);
            (count + count * further / part).min(max.into()).max(count) as u32
        };
        let both = |counts: PerKind<u32>, part: u64, max: u32| {
            let total = u64::from(counts.people) + u64::from(counts.vehicles);
            let share = |count: u32| (u64::from(max) * u64::from(count) / total.max(1)) as u32;
            PerKind::from_fn(|kind| grown(counts[kind], part, share(counts[kind])))
        };
        Self {
            dots: both(self.dots, 4, MAX_DOTS),
            stubs: both(self.stubs, 2, MAX_STUBS),
            actors: both(self.actors, 4, MAX_DETAILED),
            waiting_actors: both(self.waiting_actors, 4, MAX_DETAILED),
            real_vehicles: grown(self.real_vehicles, 4, MAX_DETAILED),
            dummy_vehicles: grown(self.dummy_vehicles, 4, MAX_DETAILED),
            occupants: grown(self.occupants, 2, MAX_DETAILED),
            parked_cars: grown(self.parked_cars, 2, MAX_STUBS),
            memory_scale: self.memory_scale,
        }
    }

    /// The effective budgets, after the memory multiplier and a zone's multiplier.
    pub(crate) fn scaled(&self, zone_scale: f32) -> Self {
        let scale = f64::from(self.memory_scale) * f64::from(zone_scale);
        let one = |count: u32| (f64::from(count) * scale).round() as u32;
        let scaled = |counts: PerKind<u32>| PerKind::from_fn(|kind| one(counts[kind]));
        Self {
            dots: scaled(self.dots),
            stubs: scaled(self.stubs),
            actors: scaled(self.actors),
            waiting_actors: scaled(self.waiting_actors),
            real_vehicles: one(self.real_vehicles),
            dummy_vehicles: one(self.dummy_vehicles),
            occupants: one(self.occupants),
            parked_cars: one(self.parked_cars),
            memory_scale: 1.0,
        }
    }
}

impl Default for Budgets {
    fn default() -> Self {
        Self::preset(Preset::default())
    }
}

/// The capacity to allocate for a budget, with headroom for members that are fading out.
pub(crate) fn with_headroom(budget: u32) -> usize {
    (budget + budget / 16 + 128) as usize
}
