//! A member's current activity, for choosing its animation.

use throng_derive::Persist;

use crate::Kind;

/// What a member is doing. Play the matching animation at the member's speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Activity {
    /// Stopped for no particular reason. For a vehicle, this means that it has pulled over.
    #[default]
    Standing,
    /// Walking at a normal pace.
    Walking,
    /// Running.
    Running,
    /// Stopped until it may continue: at a kerb, a stop or a signal, or in a queue.
    Waiting,
    /// Sitting on a bench.
    Sitting,
    /// Stopped, and facing something of interest.
    Watching,
    /// Cowering in fear.
    Cowering,
    /// A moving vehicle.
    Driving,
    /// A vehicle that is slowing, with its brake lights on.
    Braking,
    /// Seated in a vehicle.
    Riding,
    /// A corpse, or a wreck.
    Dead,
    /// Knocked down or dragged out of a vehicle, but alive.
    Fallen,
    /// Stopped, and confronting another character.
    Confronting,
}

impl Activity {
    const ALL: [Self; 13] = [
        Self::Standing,
        Self::Walking,
        Self::Running,
        Self::Waiting,
        Self::Sitting,
        Self::Watching,
        Self::Cowering,
        Self::Driving,
        Self::Braking,
        Self::Riding,
        Self::Dead,
        Self::Fallen,
        Self::Confronting,
    ];

    /// The lower-case name.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Standing => "standing",
            Self::Walking => "walking",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Sitting => "sitting",
            Self::Watching => "watching",
            Self::Cowering => "cowering",
            Self::Driving => "driving",
            Self::Braking => "braking",
            Self::Riding => "riding",
            Self::Dead => "dead",
            Self::Fallen => "fallen",
            Self::Confronting => "confronting",
        }
    }

    /// Converts a value of [`Instances::activity`](crate::Instances::activity). An unknown value
    /// gives `Standing`.
    pub fn from_number(number: u8) -> Self {
        Self::ALL.get(usize::from(number)).copied().unwrap_or_default()
    }

    /// The activity of a member of this kind when nothing is in its way.
    #[inline(always)]
    pub(crate) const fn travelling(kind: Kind) -> Self {
        match kind {
            Kind::Person => Self::Walking,
            Kind::Vehicle => Self::Driving,
        }
    }
}
