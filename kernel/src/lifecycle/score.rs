//! The terms of a stub's importance score, as reported to the host.

/// How much a stub deserves an actor. Within range, `total` is `priority + half_m / (half_m +
/// cost_m)`. Out of range it is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The score.
    pub total: f32,
    /// The score that a stub without an actor had to exceed, in the last step, to be considered for
    /// one.
    pub threshold: f32,
    /// Twice the stub's priority class.
    pub priority: f32,
    /// The cost at which the closeness term is 0.5. It grows with the archetype's weight and the
    /// observer's scale, and is larger for a stub that already has an actor.
    pub half_m: f32,
    /// The sum of `distance_m`, `height_m`, `unseen_m` and `interest_m`.
    pub cost_m: f32,
    /// The horizontal distance from the observer, now or by the time an actor could be built,
    /// whichever is less.
    pub distance_m: f32,
    /// The penalty for being above or below the observer.
    pub height_m: f32,
    /// The penalty for not having been seen recently.
    pub unseen_m: f32,
    /// The reduction for being near a point of interest: zero or negative.
    pub interest_m: f32,
    /// The index of the observer that the stub is scored against.
    pub observer: u32,
}
