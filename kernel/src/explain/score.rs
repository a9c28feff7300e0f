//! How the observers bear on who is a stub and who has an actor.

use crate::rank::explain_score;
use crate::stubs::kind_at;
use crate::{Handle, Kind, Observer, Token, World};

/// How much a stub deserves an actor. Within range, `total` is
/// `priority + half_m / (half_m + cost_m)`, and beyond it zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The score.
    pub total: f32,
    /// What a stub without an actor had to beat, in the last step, to be considered for one.
    pub threshold: f32,
    /// Twice its priority class.
    pub priority: f32,
    /// The cost at which closeness is a half. It grows with the archetype's weight and the observer's
    /// scale, and for a stub that has an actor already.
    pub half_m: f32,
    /// The sum of the next four.
    pub cost_m: f32,
    /// The level distance, now or by when an actor could be built, whichever is less.
    pub distance_m: f32,
    /// What being on another level adds.
    pub height_m: f32,
    /// What not having been seen lately adds.
    pub unseen_m: f32,
    /// What a point of interest takes off: zero or less.
    pub interest_m: f32,
    /// The index of the observer that it is judged by.
    pub observer: u32,
}

/// The bands round an observer in which stubs may appear: a wedge in view, on a disc out of view.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Keyhole {
    /// Its middle, at the observer's height.
    pub centre: [f64; 3],
    /// The way that the wedge points, in radians anticlockwise from +x.
    pub heading: f32,
    /// Half of the wedge's angle, in radians.
    pub half_angle: f32,
    /// Nobody appears within this.
    pub too_near_m: f32,
    /// Out of view, they appear as far as this.
    pub out_of_view_m: f32,
    /// In view, they fade in from this far. Nearer, they appear only if they are occluded.
    pub in_view_from_m: f32,
    /// And as far as this. Beyond it are dots.
    pub in_view_to_m: f32,
    /// The width of the band along each side of the wedge.
    pub side_wall_m: f32,
}

impl World {
    /// The observers of the last step.
    pub fn observers(&self) -> impl ExactSizeIterator<Item = &Observer> {
        self.context.view.watchers.iter().map(|watcher| &watcher.observer)
    }

    /// The keyhole of one of them, by index.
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

    /// A stub's score as it would be now. One that is pending or retired, or that no observer is
    /// near, has none.
    pub fn score(&self, stub: Handle) -> Option<Score> {
        let location = self.population.stubs.find_for_host(stub)?;
        let place = (kind_at(location)?, location.row());
        explain_score(&self.context, &self.population, &self.actors, place)
    }

    /// The token of a stub's actor, if one has been asked for: see [`Self::token_status`].
    pub fn actor_token(&self, stub: Handle) -> Option<Token> {
        let stubs = &self.population.stubs;
        Some(self.actors.record_of(stubs.standing(stubs.find_for_host(stub)?))?.token)
    }
}
