//! Events as dictionaries.

use godot::prelude::*;
use throng::{EventKind, TargetKind, World, behaviour, demand};

use super::id_of;
use super::orders::stimulus_name;
use crate::convert::{name_of, to_godot};
use crate::running::Happening;

/// None for those that the node deals with itself.
pub fn describe(world: &World, &Happening { id, kind }: &Happening) -> Option<VarDictionary> {
    use EventKind::*;
    let mut told = match kind {
        StubCreated
        | StubRemoved
        | StubRevived
        | Horn
        | AttachActor { .. }
        | DisposeActor { .. } => vdict! {},
        StubRetired { reason, .. } => vdict! { "reason" => name_of(reason) },
        TokenEnded { token, status, obstacle, .. } => {
            vdict! { "token" => token.to_bits() as i64, "status" => name_of(status), "obstacle" => name_of(obstacle) }
        }
        VehicleLevelChanged { level, .. } => vdict! { "level" => name_of(level) },
        GotIn { vehicle, .. }
        | GotOut { vehicle, .. }
        | Boarded { vehicle, .. }
        | DraggedOut { vehicle, .. } => {
            vdict! { "vehicle" => id_of(world, vehicle) }
        }
        AtDoor { door, .. } | CameOut { door, .. } | WentIn { door, .. } => {
            vdict! { "door" => door.to_bits(), "position" => to_godot(world.city().door(door)?.position) }
        }
        Contact { by, closing_mps, point, .. } => vdict! {
            "by" => name_of(by.kind),
            "other" => if by.kind == TargetKind::Stub { id_of(world, throng::Handle::from_bits(by.id)) } else { 0 },
            "position" => to_godot(point.map(f64::from)),
            "speed_mps" => closing_mps,
        },
        Behaviour(behaviour::Notice::Noticed { kind, strength, .. }) => {
            vdict! { "stimulus" => stimulus_name(kind), "strength" => strength }
        }
        Behaviour(behaviour::Notice::Task { kind, state, .. }) => {
            vdict! { "task" => name_of(kind), "state" => name_of(state) }
        }
        Demand(
            demand::Notice::Arrived { level, .. }
            | demand::Notice::TargetFound { level, .. }
            | demand::Notice::TargetLost { level, .. },
        ) => {
            vdict! { "level" => level }
        }
        Demand(demand::Notice::PhaseChanged { community, entry, phase, .. }) => {
            vdict! { "community" => community, "entry" => entry, "phase" => phase }
        }
        _ => return None,
    };
    let name = match kind {
        Behaviour(notice) => name_of(notice),
        Demand(notice) => name_of(notice),
        other => name_of(other),
    };
    told.set("kind", name);
    told.set("id", id.0 as i64);
    Some(told)
}
