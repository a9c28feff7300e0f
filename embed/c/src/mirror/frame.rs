//! The output of a step.

use std::mem::offset_of;

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::Phase)]
    enum Phase {
        TakeCommands, Observe, Clock, CompleteTokens, Control, PrePhysics, Move, Physics, PostPhysics, Rank,
        Retire, Spawn, AssignTiers, Think, PreRender, Publish, PostPreRender,
    }
    #[of(throng::Role)] enum Role { Kernel, Host, Sync }
    #[of(throng::SpanKind)] enum SpanKind { Phase, System, Chunk }
}

flags! {
    #[of(throng::HeldBack)] struct HeldBack(u32);
}

/// An array with one value per key, padded with zeros.
fn padded<K: Copy, T: Default, const N: usize>(all: &[K], value: impl Fn(K) -> T) -> [T; N] {
    std::array::from_fn(|index| all.get(index).map_or_else(T::default, |&key| value(key)))
}

records! {
    /// Dots or stubs of one kind, ready to draw: columns of equal length, with rows in no fixed order.
    /// The columns point into the world's memory. Positions and headings are in the host's axes and
    /// units.
    #[of(throng::Instances<'_>)] #[spare(32)]
    struct Instances {
        slot: List<u32>, x: List<f32>, y: List<f32>, z: List<f32>, previous_x: List<f32>,
        previous_y: List<f32>, previous_z: List<f32>, heading: List<u16>, previous_heading: List<u16>,
        look: List<u16>, alpha: List<u8>, phase: List<u8>, speed: List<u16>, activity: List<u8>,
        class: List<u8>, archetype: List<u16>,
    }

    #[of(throng::MotionRecord)]
    struct MotionRecord {
        position: [f32; 3], since: f32, velocity: [f32; 3], heading: f32, alpha: f32, alpha_rate: f32,
        look: u32, kind: u32,
    }

    #[of(throng::SlotRange)]
    struct SlotRange { start: u32, end: u32 }

    #[of(throng::DotMotion<'_>)]
    struct DotMotion { records: List<MotionRecord>, changed: List<SlotRange>, time: f32 }

    #[of(throng::ParkedCar)]
    struct ParkedCar {
        id: u64, position: Point, heading: Heading, pitch: f32, length_m: f32, width_m: f32, alpha: f32,
        look: u16,
    }

    #[of(throng::SpawnPoint)] #[spare(7)]
    struct SpawnPoint { position: Point, kind: Kind }

    #[of(throng::DotsLifted)] #[spare(12)]
    struct DotsLifted { invalid_lane: u32, too_far: u32, stalled: u32, over_quota: u32, refused: u32 }

    #[of(throng::Exceptions)] #[spare(8)]
    struct Exceptions { cut: u32, screen_faded: u32, forced: u32, capacity: u32 }

    #[of(throng::Stats)] #[spare(67)]
    struct Stats {
        dots: PerKind<u32>, stubs: PerKind<u32>, occupants: u32, actors: PerKind<u32>,
        waiting_actors: PerKind<u32>, actors_in_flight: u32, stub_range_m: PerKind<f32>,
        dot_range_m: PerKind<f32>, gates: Gates, held_back: HeldBack, dots_positioned: u32,
        stubs_positioned: u32, stubs_updated: u32, stubs_steered: u32, spawned: u32, promoted: u32,
        demoted: u32, dots_placed: u32, dots_lifted: DotsLifted, exceptions: Exceptions, entities: u32,
        refused: u32,
        /// The number of stubs retired, indexed by reason.
        #[get(|it| padded::<_, _, 32>(throng::Reason::ALL, |reason| it.retired_for(reason)))] retired: [u32; 32],
        /// The time that each phase took, indexed by phase. All zero unless a stopwatch is set.
        #[get(|it| padded::<_, _, 32>(throng::Phase::ALL, |phase| it.phase_seconds(phase)))] phase_seconds: [f32; 32],
        filling: Bool,
    }

    #[of(throng::Memory)] #[spare(32)]
    struct Memory {
        dots: u64, stubs: u64, city: u64, ledgers: u64, output: u64, pools: u64, working: u64, systems: u64,
    }

    #[of(throng::Scheduled)] #[spare(14)]
    struct Scheduled { name: Text, phase: Phase, role: Role }

    #[of(throng::Span)] #[spare(14)]
    struct Span { name: Text, worker: Optional<u32>, phase: Phase, kind: SpanKind }
}

/// Exposes a kernel list without copying it, and asserts that its items have the layout of their twins.
macro_rules! zero_copy_lists {
    ($($name:ident { $($field:ident),* })*) => {$(
        const _: () = {
            assert!(size_of::<$name>() == size_of::<throng::$name>());
            $(assert!(offset_of!($name, $field) == offset_of!(throng::$name, $field));)*
        };

        impl ToC<&[throng::$name]> for List<$name> {
            #[inline]
            fn of(native: &&[throng::$name], _: &Space) -> Self {
                let List { items, count } = List::lend(native);
                Self { items: Pointer(items.0.cast()), count }
            }
        }
    )*};
}

zero_copy_lists! {
    MotionRecord { position, since, velocity, heading, alpha, alpha_rate, look, kind }
    SlotRange { start, end }
    ParkedCar { id, position, heading, pitch, length_m, width_m, alpha, look }
}

/// The output of a step. Its lists are valid until the next call that changes the world. Submitting a
/// command or changing components does not invalidate them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Frame {
    /// The number of steps so far, including this one.
    pub number: u64,
    /// The simulated time since the world was created.
    pub time_seconds: f64,
    /// The step's events, in order. Events are never dropped.
    pub events: List<Event>,
    /// One reply for each command of the input.
    pub replies: List<Reply>,
    /// The attached actors.
    pub actors: List<Actor>,
    /// The dots that the config's `dot_output` selects.
    pub dots: PerKind<Instances>,
    /// Every stub that is on a lane. A stub whose actor is attached has zero opacity.
    pub stubs: PerKind<Instances>,
    /// The dots' motion records, if the config's `dot_output` selects them.
    pub dot_motion: DotMotion,
    /// The vehicles at the real or dummy level, sorted by handle.
    pub vehicles: List<VehicleDetail>,
    /// The parked cars around the observers.
    pub parked_cars: List<ParkedCar>,
    /// The animals around the observers.
    pub animals: List<Animal>,
    /// Where background stubs will spawn in the next step, if the config sets `vets_spawns`.
    pub spawn_points: List<SpawnPoint>,
    /// Counts of what the step did, and what limited it. `throng_world_check_refusal` explains rejected
    /// changes.
    pub stats: Stats,
    /// Counts of what each stage of behaviour did.
    pub thinking: Thinking,
    /// The time of day, from 0 to 24.
    pub hour: f32,
    /// Always zero.
    pub padding: [u8; 4],
    /// The sections behind the first section of each long vehicle stub, sorted by handle.
    pub sections: List<Section>,
    /// The line vehicles that are drawn, sorted by line.
    pub line_vehicles: List<LineVehicle>,
    /// Reserved for future fields.
    pub spare: [u8; 88],
}

/// The host's own buffers for instances. They must not overlap. Null buffers are skipped.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InstanceBuffers {
    /// The number of items that each buffer can hold.
    pub capacity: u64,
    /// Receives the instance column of the same name.
    pub slot: Pointer<u32>,
    /// Receives the instance column of the same name.
    pub x: Pointer<f32>,
    /// Receives the instance column of the same name.
    pub y: Pointer<f32>,
    /// Receives the instance column of the same name.
    pub z: Pointer<f32>,
    /// Receives the instance column of the same name.
    pub previous_x: Pointer<f32>,
    /// Receives the instance column of the same name.
    pub previous_y: Pointer<f32>,
    /// Receives the instance column of the same name.
    pub previous_z: Pointer<f32>,
    /// Receives the instance column of the same name.
    pub heading: Pointer<u16>,
    /// Receives the instance column of the same name.
    pub previous_heading: Pointer<u16>,
    /// Receives the instance column of the same name.
    pub look: Pointer<u16>,
    /// Receives the instance column of the same name.
    pub alpha: Pointer<u8>,
    /// Receives the instance column of the same name.
    pub phase: Pointer<u8>,
    /// Receives the instance column of the same name.
    pub speed: Pointer<u16>,
    /// Receives the instance column of the same name.
    pub activity: Pointer<u8>,
    /// Receives the instance column of the same name.
    pub class: Pointer<u8>,
    /// Receives the instance column of the same name.
    pub archetype: Pointer<u16>,
    /// Reserved for future fields. Must be zero.
    pub spare: [u8; 16],
}
