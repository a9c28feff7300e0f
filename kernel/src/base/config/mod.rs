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

/// A world's settings. [`World::configure`](crate::World::configure) can change all of them, except
/// those marked as fixed at creation.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Config {
    /// The seed of all randomness. Fixed at creation.
    pub seed: u64,
    /// A tag, below 32,768, that is stored in this world's handles and ids. Give worlds different
    /// tags if their handles could be mixed up. Fixed at creation.
    pub tag: u16,
    /// The instruction set that the batch passes use.
    #[persist(skip)]
    pub simd: Simd,
    /// The form in which a frame outputs its dots.
    #[persist(skip)]
    pub dot_output: DotOutput,
    /// Delays each background spawn by one step, during which the host may veto it. See
    /// [`Frame::spawn_points`](crate::Frame::spawn_points).
    pub vets_spawns: bool,
    /// Set this if the host draws the city's buildings. Buildings then hide members and block
    /// sight, and people use their doors. Otherwise buildings are ignored, because a spawn behind a
    /// wall that is not drawn would be a pop.
    pub buildings: bool,
    /// The time of day to start at. Fixed at creation; use a command to change the time later.
    pub hour: f32,
    /// How many times faster than simulated time the time of day passes.
    pub day_speed: f32,
    /// The number of archetypes in the crowd. A stub's archetype is its look modulo this number.
    pub archetypes: PerKind<u16>,
    /// The maximum numbers of members.
    pub budgets: Budgets,
    /// The target density of members.
    pub density: Density,
    /// How far from an observer each tier reaches.
    pub ranges: Ranges,
    /// Settings that hide spawning and despawning from the player.
    pub concealment: Concealment,
    /// How vehicles are driven.
    pub driving: Driving,
    /// How much detail vehicles have.
    pub vehicles: Vehicles,
    /// How long signals show each light.
    pub signals: Signals,
    /// When actors are requested and released.
    pub actors: ActorPolicy,
    /// When corpses are removed.
    pub corpses: Corpses,
    /// Limits on the input and the work of a step.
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

/// The form in which a frame outputs its dots. It has no effect on the simulation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum DotOutput {
    /// Instances for the dots of every cell that is at least partly in an observer's view.
    #[default]
    InView,
    /// Instances for all dots.
    All,
    /// Motion records, in [`Frame::dot_motion`](crate::Frame::dot_motion).
    Motion,
    /// Nothing: for a server, or a host that calls [`Frame::write_dots`](crate::Frame::write_dots).
    None,
}

/// The target density of the crowd.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Density {
    /// Members per kilometre of lane, when the lane's busyness and the zone's and hour's
    /// multipliers are all 1. Both directions of a footway count together.
    /// 1. Both directions of a footway count together.
    pub per_km: PerKind<f32>,
    /// The multiplier at each hour from midnight. It is interpolated linearly between hours.
    pub hourly: PerKind<[f32; 24]>,
    /// How far a cell's count may drift before it is corrected, in standard deviations of a random
    /// crowd. A wider band means fewer fades.
    pub dead_band: f32,
}

impl Density {
    /// Members per kilometre of lane at a time of day.
    pub fn per_km_at(&self, kind: Kind, hour: f32) -> f32 {
        let hour = hour.rem_euclid(24.0);
        let [from, to] = [0, 1].map(|ahead| self.hourly[kind][(hour as usize + ahead) % 24]);
        self.per_km[kind] * (from + (to - from) * hour.fract())
    }
}

impl Default for Density {
    /// A busy town centre on a working day. The multipliers are 1 from 12:00 to 13:00.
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

/// Horizontal distances from an observer, before scaling by its speed, zoom and other properties.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Ranges {
    /// The range of stubs in view. Out of view it is three quarters of this. It shrinks to fit the
    /// budget, but never below about 130 m: the distance needed to fade out a dot that cannot
    /// become a stub.
    pub stubs_m: PerKind<f32>,
    /// The range of dots. When dots exceed their budget, they thin out evenly.
    pub dots_m: PerKind<f32>,
    /// The range of actors.
    pub actors_m: PerKind<f32>,
    /// The range of stubs above and below the observer.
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

/// Settings that hide spawning and despawning from the player.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Concealment {
    /// No visible member fades nearer than this.
    pub least_distance_m: f32,
    /// How long a fade takes, from 0.5 to 5. Fixed at creation.
    pub fade_seconds: f32,
    /// Fades start far enough away that an observer can move towards them at this speed without
    /// warning.
    pub top_speed_mps: f32,
    /// How hard an observer can brake. Nothing appears within its braking distance.
    pub braking_mps2: f32,
    /// A stub that was seen nearby within this time is still there when the observer turns back.
    pub memory_seconds: f32,
    /// The distance that counts as nearby for `memory_seconds`.
    pub memory_range_m: f32,
    /// A stub that is stopped for this long without a valid cause is stuck.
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

/// When actors are requested and released.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct ActorPolicy {
    /// How long the host takes to build an actor. Actors are requested this long before they are
    /// needed.
    pub latency_seconds: f32,
    /// A token that is not answered for this long times out.
    pub timeout_seconds: f32,
    /// After a failure or a time-out, no actor is requested for the stub for this long.
    pub retry_seconds: f32,
    /// The minimum time that an attached actor is kept, unless the budget or a stub of higher
    /// priority needs it.
    pub least_stay_seconds: f32,
    /// A stub with an actor counts as nearer by this fraction, from 0 to 0.9, so that two stubs do
    /// not keep swapping an actor. The same hysteresis applies to the borders between tiers.
    pub hysteresis: f32,
    /// Background actors nearer than this have the `Full` tier.
    pub full_m: f32,
    /// Background actors between `full_m` and this distance have the `Crowd` tier. Those further
    /// away have the `Simple` tier.
    pub crowd_m: f32,
    /// How many released actors the host keeps for reuse, up to 100,000. If this is not zero, the
    /// host must handle [`PoolActor`](crate::EventKind::PoolActor) and
    /// [`OfferActor`](crate::EventKind::OfferActor).
    pub pool: u32,
    /// How long a pooled actor is kept.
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

/// When corpses are removed. The rule depends on which of three distance rings round the observers
/// a corpse is in, and never causes a pop. Story, pinned, flagged and protected corpses are kept.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Corpses {
    /// Corpses nearer than this are kept. Corpses between this distance and `outer_m` are removed
    /// when they are not seen.
    pub inner_m: f32,
    /// Corpses further away than this are removed even if they are seen, by fading out.
    pub outer_m: f32,
    /// If there are more corpses than this, the budget is full and the rings remove none, the
    /// farthest corpse is removed.
    pub threshold: u32,
}

impl Default for Corpses {
    fn default() -> Self {
        Self { inner_m: 40.0, outer_m: 150.0, threshold: 16 }
    }
}
