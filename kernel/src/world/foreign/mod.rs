//! Components and systems that are declared in another language, for the crate `throng-c`. They share
//! the tables, the scheduler, the hashes and the saves of Rust's. Not a stable API.

#![allow(unsafe_code, reason = "reads and writes values whose type is known only by its fields")]

mod batch;
mod host;
mod terms;

pub use crate::ecs::foreign::{Raw, Type};
pub use batch::Batch;
pub use host::{Facade, Foreign};
pub use terms::{MAX_TERMS, Term};

use crate::World;
use crate::life::behaviour::{RoutineId, StimulusKind};

/// The numbers that identify stimuli and routines outside Rust. Any number is safe, because the
/// world validates it.
pub trait Numbered {
    /// Converts the id to a number.
    fn number(self) -> u16;
    /// Converts a number to an id.
    fn numbered(number: u16) -> Self;
}

macro_rules! numbered {
    ($($type:ty),*) => {$(
        impl Numbered for $type {
            fn number(self) -> u16 {
                self.0
            }

            fn numbered(number: u16) -> Self {
                Self(number)
            }
        }
    )*};
}
numbered!(StimulusKind, RoutineId);

/// The maximum length of each of a frame's lists. It holds until the world is changed between
/// steps.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the list of its name")]
pub struct Capacities {
    pub events: usize,
    pub actors: usize,
    pub vehicles: usize,
    pub spawn_points: usize,
    pub animals: usize,
    pub parked_cars: usize,
    pub sections: usize,
    pub line_vehicles: usize,
}

impl Capacities {
    /// The capacities of a world.
    pub fn of(world: &World) -> Self {
        Self {
            events: world.report.events.capacity(),
            actors: world.output.actors.capacity(),
            vehicles: world.fleet.detailed.capacity(),
            spawn_points: world.spawner.points.capacity(),
            animals: world.sources.max_animals(),
            parked_cars: world.fleet.parking.cars.capacity(),
            sections: world.output.classes.sections.capacity(),
            line_vehicles: world.output.classes.line_vehicles.capacity(),
        }
    }
}
