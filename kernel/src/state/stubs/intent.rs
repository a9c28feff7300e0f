//! What behaviour asks of a stub's motion. Behaviour writes it, and motion only reads it.

use bytemuck::{Pod, Zeroable};

/// Where a stub wants to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Aim {
    /// Along the lanes, turning at random.
    #[default]
    Roam,
    /// Along its route, turning round at once if a person's goes on by the twin of its lane.
    Route,
    /// A person goes to the point, as near as its lane allows, and stands there.
    Approach,
    /// Along the lanes that lead away from the point. A person who is heading for it turns round.
    Shun,
    /// A person stands facing the point. A vehicle pulls over to the kerb.
    Stand,
    /// A person keeps its place beside its leader, and takes the lanes that the leader takes.
    Accompany,
}

impl Aim {
    /// Whether it goes along the lanes, so that to stand is to wait.
    #[inline]
    pub fn travels(self) -> bool {
        !matches!(self, Self::Approach | Self::Stand)
    }

    #[inline]
    pub fn from_number(number: u8) -> Self {
        use Aim::*;
        [Roam, Route, Approach, Shun, Stand, Accompany, Roam, Roam][usize::from(number % 8)]
    }
}

/// All zeros is to roam at the stub's own speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Intent {
    /// In the world, seen from above.
    pub point: [f32; 2],
    /// The leader's handle index plus one. Behaviour clears it before the leader is freed.
    pub leader: u32,
    aim: u8,
    /// Its speed in hundredths of its own, or zero for its own.
    pub pace_percent: u8,
    /// Its place in its group, from 1.
    pub place: u8,
    /// The [`Activity`](crate::Activity) that it shows while it is at rest, or zero for motion's own.
    pub activity: u8,
}

impl Intent {
    #[inline]
    pub fn aim(&self) -> Aim {
        Aim::from_number(self.aim)
    }

    pub fn set_aim(&mut self, aim: Aim) {
        self.aim = aim as u8;
    }
}

pub(crate) fn percent(pace: f32) -> u8 {
    (pace * 100.0 + 0.5) as u8
}
