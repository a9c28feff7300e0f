//! Settings.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

/// An engine whose axes are built in.
#[derive(Clone, Copy, PartialEq)]
pub enum KnownAxes {
    /// Metres, with x east, y north and z up, right-handed, facing +x.
    Throng,
    /// Metres, y up, right-handed, facing -z.
    Godot,
    /// The same as Godot's.
    Bevy,
    /// The same as Godot's, but facing +z, as glTF and three.js models do.
    Gltf,
    /// Metres, y up, left-handed, facing +z.
    Unity,
    /// Centimetres, z up, left-handed, facing +x.
    Unreal,
}

enums! {
    #[of(crate::mirror::config::KnownAxes)] enum Engine { Throng, Godot, Bevy, Gltf, Unity, Unreal }
    #[of(throng::Axis)] enum Axis { PlusX, MinusX, PlusY, MinusY, PlusZ, MinusZ }
    #[of(throng::Simd)] enum Simd { Auto, Scalar, Sse2, Avx2, Avx512, Neon, Wasm128 }
    #[of(throng::DotOutput)] enum DotOutput { InView, All, Motion, None }
    #[of(throng::Preset)] enum Preset { Low, Medium, High, Ultra }
}

records! {
    /// The host's coordinate system. Every point, vector, heading and instance is passed in these axes
    /// and units. A field whose name ends in a unit, such as `_m`, is always in that unit.
    #[of(throng::Axes)]
    struct Axes {
        /// From 0.001 to 10,000.
        #[get(|it| it.units_per_metre())] units_per_metre: f64,
        /// The host's axis that points east.
        #[get(|it| it.east_north_up()[0])] east: Axis,
        /// The host's axis that points north.
        #[get(|it| it.east_north_up()[1])] north: Axis,
        /// The host's axis that points up.
        #[get(|it| it.east_north_up()[2])] up: Axis,
        /// The horizontal axis that the host's models face.
        #[get(|it| it.forward())] forward: Axis,
    }

    #[of(throng::Budgets)] #[input(throng::Budgets::default(), throng_budgets_defaults)] #[spare(16)]
    struct Budgets {
        dots: PerKind<u32>, stubs: PerKind<u32>, actors: PerKind<u32>, waiting_actors: PerKind<u32>,
        real_vehicles: u32, dummy_vehicles: u32, occupants: u32, parked_cars: u32, memory_scale: f32,
    }

    #[of(throng::Density)] #[input(throng::Density::default(), throng_density_defaults)] #[spare(16)]
    struct Density { per_km: PerKind<f32>, hourly: PerKind<[f32; 24]>, dead_band: f32 }

    #[of(throng::Ranges)] #[input(throng::Ranges::default(), throng_ranges_defaults)] #[spare(19)]
    struct Ranges {
        stubs_m: PerKind<f32>, dots_m: PerKind<f32>, actors_m: PerKind<f32>, height_m: f32,
        look_ahead_seconds: f32, grow_to_budget: Bool,
    }

    #[of(throng::Concealment)] #[input(throng::Concealment::default(), throng_concealment_defaults)] #[spare(16)]
    struct Concealment {
        least_distance_m: f32, fade_seconds: f32, top_speed_mps: f32, braking_mps2: f32,
        memory_seconds: f32, memory_range_m: f32, stuck_seconds: f32,
    }

    #[of(throng::Driving)] #[input(throng::Driving::default(), throng_driving_defaults)] #[spare(16)]
    struct Driving {
        headway_seconds: f32, standing_gap_m: f32, acceleration_mps2: f32, braking_mps2: f32,
        variety: f32, bus_share: f32, bus_stop_seconds: f32,
    }

    #[of(throng::Vehicles)] #[input(throng::Vehicles::default(), throng_vehicles_defaults)] #[spare(16)]
    struct Vehicles {
        real_m: f32, dummy_m: f32, hysteresis: f32, emergency_weight: f32, dummy_step_seconds: f32,
        parked_share: f32, parked_m: f32, dusk_hour: f32, dawn_hour: f32,
    }

    #[of(throng::Signals)] #[input(throng::Signals::default(), throng_signals_defaults)] #[spare(16)]
    struct Signals { green_seconds: f32, walk_seconds: f32, amber_seconds: f32, all_red_seconds: f32 }

    #[of(throng::ActorPolicy)] #[input(throng::ActorPolicy::default(), throng_actor_policy_defaults)] #[spare(16)]
    struct ActorPolicy {
        latency_seconds: f32, timeout_seconds: f32, retry_seconds: f32, least_stay_seconds: f32,
        hysteresis: f32, full_m: f32, crowd_m: f32, pool: u32, pool_seconds: f32,
    }

    #[of(throng::Corpses)] #[input(throng::Corpses::default(), throng_corpses_defaults)] #[spare(8)]
    struct Corpses { inner_m: f32, outer_m: f32, threshold: u32 }

    #[of(throng::Rate)] #[input(throng::Rate::new(0.0, 0), throng_rate_defaults)]
    struct Rate { per_second: f32, per_step: u32 }

    #[of(throng::Limits)] #[input(throng::Limits::default(), throng_limits_defaults)] #[spare(64)]
    struct Limits {
        observers: u32, commands: u32, events: u32, pending_spawns: u32, fixed_ids: u32,
        reservations: u32, shelved: u32, volumes: u32, bodies: u32, hosted: u32, flagged_vehicles: u32,
        level_changes: u32, points_of_interest: u32, occluded: u32, actors_in_flight: u32,
        slot_tries: u32, dot_turns: u32, entities: u32, entity_bytes: u32, queue_bytes: u32,
        spawns: Rate, deletes: Rate, dot_changes: Rate, actor_requests: Rate, fill_boost: u32,
        max_step_seconds: f32, reuse_delay_seconds: f32, spawn_timeout_seconds: f32,
    }

    #[of(throng::Config)] #[input(throng::Config::default(), throng_config_defaults)] #[first(size)] #[spare(7)]
    struct Config {
        tag: u16, simd: Simd, dot_output: DotOutput, seed: u64, vets_spawns: Bool, hour: f32,
        day_speed: f32, archetypes: PerKind<u16>, budgets: Budgets, density: Density, ranges: Ranges,
        concealment: Concealment, driving: Driving, vehicles: Vehicles, signals: Signals,
        actors: ActorPolicy, corpses: Corpses, limits: Limits, buildings: Bool,
    }
}

impl KnownAxes {
    pub(crate) const fn axes(self) -> throng::Axes {
        match self {
            Self::Throng => throng::Axes::THRONG,
            Self::Godot => throng::Axes::GODOT,
            Self::Bevy => throng::Axes::BEVY,
            Self::Gltf => throng::Axes::GLTF,
            Self::Unity => throng::Axes::UNITY,
            Self::Unreal => throng::Axes::UNREAL,
        }
    }
}

impl crate::boundary::params::In<Axes> {
    pub(crate) fn axes(&self) -> crate::boundary::failure::Outcome<throng::Axes> {
        let Axes { units_per_metre, east, north, up, forward } = *self.get("axes")?;
        let axis = |axis: Axis| axis.native(&Space::native()).map_err(|error| error.within("axes"));
        Ok(throng::Axes::new(
            [axis(east)?, axis(north)?, axis(up)?],
            axis(forward)?,
            units_per_metre,
        )?)
    }
}
