//! The terms of a stub's importance, as the host is shown them.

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
