//! Events as dictionaries.

use godot::prelude::*;
use throng::{EventKind, Target, TargetKind, World, behaviour, demand};

use super::id_of;
use super::orders::stimulus_name;
use crate::convert::{name_of, to_godot};
use crate::running::Happening;

fn body_of(target: Target, bodies: &[InstanceId]) -> Option<Gd<Node>> {
    let node = bodies.get(target.id as usize).filter(|_| target.kind == TargetKind::Body)?;
    Gd::try_from_instance_id(*node).ok()
}

/// Returns `None` for the events that the node handles itself.
pub fn describe(
    world: &World,
    &Happening { id, kind }: &Happening,
    bodies: &[InstanceId],
) -> Option<VarDictionary> {
    use EventKind::*;
    let hit = |by: Target, position: [f64; 3], closing_mps: f32| {
        vdict! {
            "by" => name_of(by.kind),
            "other" => if by.kind == TargetKind::Stub { id_of(world, throng::Handle::from_bits(by.id)) } else { 0 },
            "body" => &body_of(by, bodies).to_variant(),
            "position" => to_godot(position),
            "speed_mps" => closing_mps,
        }
    };
    let mut event = match kind {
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
        TokenRestored { token, .. } => vdict! { "token" => token.to_bits() as i64 },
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
        Contact { by, closing_mps, point, .. } => hit(by, point.map(f64::from), closing_mps),
        ParkedCarHit { car, by, closing_mps, .. } => {
            let parked = world.frame().parked_cars().iter().find(|it| it.id == car)?;
            let mut event = hit(by, parked.position, closing_mps);
            event.set("car", car as i64);
            event
        }
        Behaviour(behaviour::Notice::Noticed { kind, strength, .. }) => {
            vdict! { "stimulus" => stimulus_name(kind), "strength" => strength }
        }
        Behaviour(behaviour::Notice::Task { kind, state, urgency, is_given, .. }) => {
            vdict! { "task" => name_of(kind), "state" => name_of(state), "urgency" => name_of(urgency), "is_given" => is_given }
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
        Demand(demand::Notice::ConvertProp { prop, serial, to, .. }) => {
            vdict! { "prop" => prop as i64, "serial" => serial, "to" => name_of(to) }
        }
        _ => return None,
    };
    let name = match kind {
        Behaviour(notice) => name_of(notice),
        Demand(notice) => name_of(notice),
        other => name_of(other),
    };
    event.set("kind", name);
    event.set("id", id.0 as i64);
    Some(event)
}
