//! Everything that can be tuned. Start from [`Config::default`] and change fields.

pub(crate) mod budgets;
mod check;
pub(crate) mod driving;
pub(crate) mod limits;
mod memory;
pub(crate) mod vehicles;

use throng_derive::Persist;

use crate::{Budgets, Driving, Kind, Limits, PerKind, Signals, Simd, Vehicles};

/// Archetypes are numbered below this.
pub(crate) const MAX_ARCHETYPES: usize = 4096;

/// A world's settings. All but those that say so can be changed by
/// [`World::configure`](crate::World::configure).
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Config {
    /// The key of all randomness. Fixed at creation.
    pub seed: u64,
    /// Marks this world's handles and ids, below 32,768. Give each world that a handle could stray
    /// into its own. Fixed at creation.
    pub tag: u16,
    /// The instructions that the batch passes use.
    #[persist(skip)]
    pub simd: Simd,
    /// What a frame gives of its dots.
    #[persist(skip)]
    pub dot_output: DotOutput,
    /// Holds each background spawn back for a step, in which the host may veto it: see
    /// [`Frame::spawn_points`](crate::Frame::spawn_points).
    pub vets_spawns: bool,
    /// Says that the host draws the city's buildings. They then hide members and block sight, and people
    /// use their doors. Without it they count for nothing, as a spawn behind an undrawn wall is a pop.
    pub buildings: bool,
    /// The time of day to start at. Fixed at creation; later, use a command.
    pub hour: f32,
    /// How many times faster than simulated time the time of day passes.
    pub day_speed: f32,
    /// How many archetypes the crowd is drawn from. A stub's is its look modulo this.
    pub archetypes: PerKind<u16>,
    /// How many members there may be.
    pub budgets: Budgets,
    /// How many members there should be.
    pub density: Density,
    /// How far from an observer each tier reaches.
    pub ranges: Ranges,
    /// What keeps comings and goings from being noticed.
    pub concealment: Concealment,
    /// How vehicles are driven.
    pub driving: Driving,
    /// How much detail vehicles have.
    pub vehicles: Vehicles,
    /// How long signals show each light.
    pub signals: Signals,
    /// When actors are asked for and given up.
    pub actors: ActorPolicy,
    /// When corpses are removed.
    pub corpses: Corpses,
    /// How much a step may take in and do.
    pub limits: Limits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            seed: 1,
            tag: 0,
            simd: Simd::Auto,
            dot_output: DotOutput::InView,
            vets_spawns: false,
            buildings: false,
            hour: 12.0,
            day_speed: 1.0,
            archetypes: PerKind::both(1),
            budgets: Budgets::default(),
            density: Density::default(),
            ranges: Ranges::default(),
            concealment: Concealment::default(),
            driving: Driving::default(),
            vehicles: Vehicles::default(),
            signals: Signals::default(),
            actors: ActorPolicy::default(),
            corpses: Corpses::default(),
            limits: Limits::default(),
        }
    }
}

/// What a frame gives of its dots. It has no effect on the simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum DotOutput {
    /// Instances for the dots of every cell that an observer sees some of.
    #[default]
    InView,
    /// Instances for all dots.
    All,
    /// Motion records, in [`Frame::dot_motion`](crate::Frame::dot_motion).
    Motion,
    /// Nothing: for a server, or a host that calls [`Frame::write_dots`](crate::Frame::write_dots).
    None,
}

/// The crowd that the streets should have.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Density {
    /// Members on a kilometre of lane whose busyness and zone are 1, at an hour whose multiplier is
    /// 1. Both directions of a footway count together.
    pub per_km: PerKind<f32>,
    /// The multiplier on each hour from midnight; it changes evenly between them.
    pub hourly: PerKind<[f32; 24]>,
    /// How far a cell's count may wander before it is corrected, in standard deviations of a
    /// random crowd. A wider band means fewer fades.
    pub dead_band: f32,
}

impl Density {
    /// Members on a kilometre of lane at a time of day.
    pub fn per_km_at(&self, kind: Kind, hour: f32) -> f32 {
        let hour = hour.rem_euclid(24.0);
        let [from, to] = [0, 1].map(|ahead| self.hourly[kind][(hour as usize + ahead) % 24]);
        self.per_km[kind] * (from + (to - from) * hour.fract())
    }
}

impl Default for Density {
    /// A busy town centre on a working day. The multipliers are 1 from noon to one.
    fn default() -> Self {
        #[rustfmt::skip]
        let hourly = PerKind::new(
            [0.12, 0.08, 0.05, 0.04, 0.04, 0.08, 0.2, 0.5, 0.85, 0.75, 0.75, 0.85,
             1.0, 1.0, 0.9, 0.9, 0.95, 1.1, 1.0, 0.75, 0.55, 0.45, 0.35, 0.2],
            [0.2, 0.12, 0.1, 0.1, 0.15, 0.35, 0.75, 1.15, 1.25, 1.05, 0.95, 0.95,
             1.0, 1.0, 1.0, 1.1, 1.2, 1.25, 1.1, 0.8, 0.65, 0.55, 0.45, 0.3],
        );
        Self { per_km: PerKind::new(60.0, 18.0), hourly, dead_band: 1.0 }
    }
}

/// Level distances from an observer, before its speed, zoom and the rest scale them.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Ranges {
    /// Stubs reach this far in view, and three quarters of it elsewhere. It shrinks to fit the
    /// budget, but never below what hiding a refused dot needs: about 130 m.
    pub stubs_m: PerKind<f32>,
    /// Dots reach this far. Over their budget, they thin out evenly.
    pub dots_m: PerKind<f32>,
    /// Actors reach this far.
    pub actors_m: PerKind<f32>,
    /// Stubs reach this far above and below.
    pub height_m: f32,
    /// The vehicles' range is centred on where the observer will be after this long.
    pub look_ahead_seconds: f32,
    /// Lets all three ranges grow until their budgets are used.
    pub grow_to_budget: bool,
}

impl Default for Ranges {
    fn default() -> Self {
        Self {
            stubs_m: PerKind::new(250.0, 350.0),
            dots_m: PerKind::new(700.0, 900.0),
            actors_m: PerKind::new(100.0, 150.0),
            height_m: 150.0,
            look_ahead_seconds: 1.5,
            grow_to_budget: false,
        }
    }
}

/// What keeps comings and goings from being noticed.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Concealment {
    /// Nobody is seen fading nearer than this.
    pub least_distance_m: f32,
    /// How long a fade takes, from 0.5 to 5. Fixed at creation.
    pub fade_seconds: f32,
    /// Fades start far enough away for an observer to rush at them this fast without warning.
    pub top_speed_mps: f32,
    /// How hard an observer can brake. Nothing appears within its braking distance.
    pub braking_mps2: f32,
    /// Whoever was seen nearby this recently is still there when the observer turns back.
    pub memory_seconds: f32,
    /// How near "nearby" is.
    pub memory_range_m: f32,
    /// A stub that stands this long without cause is stuck.
    pub stuck_seconds: f32,
}

impl Default for Concealment {
    fn default() -> Self {
        Self {
            least_distance_m: 60.0,
            fade_seconds: 0.7,
            top_speed_mps: 50.0,
            braking_mps2: 6.0,
            memory_seconds: 15.0,
            memory_range_m: 100.0,
            stuck_seconds: 45.0,
        }
    }
}

/// When actors are asked for and given up.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct ActorPolicy {
    /// How long the host takes to build an actor. They are asked for that far ahead of need.
    pub latency_seconds: f32,
    /// A token that is not answered for this long times out.
    pub timeout_seconds: f32,
    /// After a failure or a time-out, a stub is not given another request for this long.
    pub retry_seconds: f32,
    /// An attached actor is kept this long at least, unless its budget or a higher class needs it.
    pub least_stay_seconds: f32,
    /// A stub with an actor counts as this share nearer, from 0 to 0.9, so that two do not swap to
    /// and fro. The borders between tiers are as wide.
    pub hysteresis: f32,
    /// Background actors nearer than this are full.
    pub full_m: f32,
    /// Those from there to here are crowd, and those beyond simple.
    pub crowd_m: f32,
    /// How many released actors the host keeps for reuse, up to 100,000. With any, it must act on
    /// [`PoolActor`](crate::EventKind::PoolActor) and [`OfferActor`](crate::EventKind::OfferActor).
    pub pool: u32,
    /// How long one is kept.
    pub pool_seconds: f32,
}

impl Default for ActorPolicy {
    fn default() -> Self {
        Self {
            latency_seconds: 0.25,
            timeout_seconds: 10.0,
            retry_seconds: 10.0,
            least_stay_seconds: 2.0,
            hysteresis: 0.2,
            full_m: 15.0,
            crowd_m: 50.0,
            pool: 0,
            pool_seconds: 20.0,
        }
    }
}

/// When corpses go: by three rings round the observers, and never with a pop. Those of the story,
/// and the pinned, flagged and protected, stay.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Corpses {
    /// Those nearer than this are kept. Those from here to `outer_m` go when they are unseen.
    pub inner_m: f32,
    /// Those further than this go even if they are seen, by fading.
    pub outer_m: f32,
    /// With more than so many, a full budget and none for the rings to remove, the farthest goes.
    pub threshold: u32,
}

impl Default for Corpses {
    fn default() -> Self {
        Self { inner_m: 40.0, outer_m: 150.0, threshold: 16 }
    }
}
