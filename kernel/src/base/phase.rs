//! The phases of a step.

macro_rules! phases {
    ($($(#[$doc:meta])* $phase:ident $name:literal,)*) => {
        /// A part of a step, in the order that they run. Six are host phases, which hold the host's
        /// [systems](crate::systems) and are otherwise empty.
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
    /// Checks the input and takes its commands.
    TakeCommands "take commands",
    /// Works out the observers' keyholes and cells.
    Observe "observe",
    /// Advances time.
    Clock "clock",
    /// Ends the tokens that are done, void or overdue.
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
    /// Retires and frees stubs, and lifts dots.
    Retire "retire",
    /// Promotes dots, and meets deficits and requests.
    Spawn "spawn",
    /// Releases, attaches and asks for actors.
    AssignTiers "assign tiers",
    /// Advises on the actors' updates.
    Think "think",
    /// A host phase, once the step's stubs have come and gone.
    PreRender "pre-render",
    /// Writes the instances and publishes the events.
    Publish "publish",
    /// A host phase, which can read the step's events.
    PostPreRender "post-pre-render",
}
