//! Detects that the host has put the player in a vehicle. Otherwise the player's body would be an obstacle to that
//! vehicle.

use glam::Vec3Swizzles;

use super::Hosted;
use crate::Handle;
use crate::movement::Lookout;
use crate::movement::outline::Outline;
use crate::state::stubs::kind_at;
use crate::state::view::Solid;

/// The number of vehicles that may carry the host's bodies, in addition to one per observer.
pub(super) const SPARE: usize = 64;
/// A body larger than a person counts as riding only if its velocity is within this of the vehicle's.
const SLIP_MPS: f32 = 2.0;
/// The host may place a body where its seat was this long ago, or will be this long from now.
const LAG_SECONDS: f32 = 0.1;

fn holds(vehicle: &Solid, body: &Solid) -> bool {
    let outline = Outline::of(vehicle, body.position.xy());
    let slack_m = vehicle.velocity.length() * LAG_SECONDS;
    let place = outline.local(outline.centre).abs();
    place.x < outline.half_m.x + slack_m
        && place.y < outline.half_m.y
        && vehicle.is_level_with(body.position.z as f32)
        && (body.is_person() || body.velocity.distance(vehicle.velocity) < SLIP_MPS)
}

fn solid_of(lookout: &Lookout, vehicle: Handle) -> Option<Solid> {
    lookout.stubs.find(vehicle).filter(|&at| kind_at(at).is_some()).map(|at| lookout.solid_of(at))
}

impl Hosted {
    /// Whether `body` is inside one of the known carrier vehicles.
    pub fn carries(&self, lookout: &Lookout, body: &Solid) -> bool {
        self.carriers
            .iter()
            .filter_map(|&it| solid_of(lookout, it))
            .any(|vehicle| holds(&vehicle, body))
    }

    /// Checks each body twice per second.
    pub(super) fn find_carriers(&mut self, lookout: &Lookout) {
        let Lookout { context, stubs, .. } = *lookout;
        let passengers = || context.view.bodies.passengers();
        if context.clock.is_turn(0) {
            self.carriers.retain(|&it| {
                solid_of(lookout, it)
                    .is_some_and(|vehicle| passengers().any(|body| holds(&vehicle, body)))
            });
        }
        let max_carriers = context.config.limits.observers as usize + SPARE;
        for (body, _) in
            passengers().zip(0..).filter(|&(_, turn)| context.clock.is_turn_of(2, turn))
        {
            let mut near = lookout.vehicles_around(body.position, 0.0);
            let Some((slot, _)) = near.find(|(_, vehicle)| holds(vehicle, body)) else { continue };
            let vehicle = stubs.handle_in(crate::Kind::Vehicle, slot);
            if !self.carriers.contains(&vehicle) && self.carriers.len() < max_carriers {
                self.carriers.push(vehicle);
            }
        }
    }
}
