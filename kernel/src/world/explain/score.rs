//! How the observers determine which members are stubs and which have actors.

use crate::lifecycle::rank::explain_score;
use crate::lifecycle::score::Score;
use crate::state::stubs::kind_at;
use crate::{Handle, Kind, Observer, Token, World};

/// The bands round an observer in which stubs may spawn: a wedge in view, on a disc out of view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Keyhole {
    /// Its centre, at the observer's height.
    pub centre: [f64; 3],
    /// The direction of the wedge, in radians anticlockwise from +x.
    pub heading: f32,
    /// Half of the wedge's angle, in radians.
    pub half_angle: f32,
    /// No stub spawns within this distance.
    pub too_near_m: f32,
    /// Out of view, stubs spawn up to this distance.
    pub out_of_view_m: f32,
    /// In view, stubs fade in from this distance outwards. Nearer, they spawn only if they are
    /// occluded.
    pub in_view_from_m: f32,
    /// In view, stubs spawn up to this distance. Beyond it, members are dots.
    pub in_view_to_m: f32,
    /// The width of the band along each side of the wedge.
    pub side_wall_m: f32,
}

/// # Diagnostics: observers and scores
///
/// Why a member is a dot or a stub, and why a stub has an actor or not.
impl World {
    /// The observers of the last step.
    pub fn observers(&self) -> impl ExactSizeIterator<Item = &Observer> {
        self.context.view.watchers.iter().map(|watcher| &watcher.observer)
    }

    /// The keyhole of one of the last step's observers, by its index in [`Self::observers`].
    pub fn keyhole(&self, observer: usize, kind: Kind) -> Option<Keyhole> {
        let watcher = self.context.view.watchers.get(observer)?;
        let keyhole = &watcher.reach[kind].keyhole;
        Some(Keyhole {
            centre: keyhole.centre.extend(watcher.position.z).as_dvec3().into(),
            heading: libm::atan2f(keyhole.facing.y, keyhole.facing.x),
            half_angle: libm::atan2f(keyhole.sin_half_angle, keyhole.cos_half_angle).abs(),
            too_near_m: keyhole.out_of_view_inner_m,
            out_of_view_m: keyhole.out_of_view_outer_m,
            in_view_from_m: keyhole.in_view_inner_m,
            in_view_to_m: keyhole.in_view_outer_m,
            side_wall_m: keyhole.side_wall_m,
        })
    }

    /// A stub's importance score, as it would be computed now. `None` for a stub that is pending or
    /// retired, or that no observer is near.
    pub fn score(&self, stub: Handle) -> Option<Score> {
        let location = self.stubs.find_for_host(stub)?;
        let place = (kind_at(location)?, location.row());
        explain_score(&self.context, &self.streets, &self.stubs, &self.actors, place)
    }

    /// The token of a stub's actor, if one has been requested. See [`Self::token_status`].
    pub fn actor_token(&self, stub: Handle) -> Option<Token> {
        let stubs = &self.stubs;
        Some(self.actors.record_of(stubs.lifecycle(stubs.find_for_host(stub)?))?.token)
    }
}
