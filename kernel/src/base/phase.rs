//! The phases of a step.

macro_rules! phases {
    ($($(#[$doc:meta])* $phase:ident $name:literal,)*) => {
        /// A part of a step. Phases are listed in the order in which they run. Six are host phases,
        /// which run only the host's [systems](crate::systems).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Phase {
            $($(#[$doc])* $phase,)*
        }

        impl Phase {
            /// Every phase, in order.
            pub const ALL: &[Self] = &[$(Self::$phase),*];

            /// The name, for a profiler.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$phase => $name,)*
                }
            }
        }
    };
}

phases! {
    /// Validates the input and runs its commands.
    TakeCommands "take commands",
    /// Computes the observers' keyholes and cells.
    Observe "observe",
    /// Advances time.
    Clock "clock",
    /// Ends the tokens that are complete, invalid or timed out.
    CompleteTokens "complete tokens",
    /// A host phase, for decisions.
    Control "control",
    /// A host phase, just before stubs move.
    PrePhysics "pre-physics",
    /// Moves stubs and dots.
    Move "move",
    /// A host phase, for moving the host's own entities.
    Physics "physics",
    /// A host phase, once everything has moved.
    PostPhysics "post-physics",
    /// Scores the stubs that are due.
    Rank "rank",
    /// Retires and frees stubs, and takes dots off their lanes.
    Retire "retire",
    /// Promotes dots, fills deficits and serves spawn requests.
    Spawn "spawn",
    /// Releases, attaches and requests actors.
    AssignTiers "assign tiers",
    /// Computes the suggested update intervals of actors.
    Think "think",
    /// A host phase, after the step's spawns and despawns.
    PreRender "pre-render",
    /// Writes the instances and publishes the events.
    Publish "publish",
    /// A host phase, which can read the step's events.
    PostPreRender "post-pre-render",
}
