//! What behaviour asks of a stub's motion. Behaviour writes it, and motion only reads it.

use bytemuck::{Pod, Zeroable};

/// Where a stub is trying to go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Aim {
    /// Along the lanes, turning at random.
    #[default]
    Roam,
    /// Along its route. A person turns round at once if the route continues on the twin of its
    /// lane.
    Route,
    /// To the point, as near as its lane allows, and stops there. A vehicle pulls over.
    Approach,
    /// Along the lanes that lead away from the point. A person who is heading for it turns round.
    Shun,
    /// A person stands facing the point. A vehicle pulls over to the kerb.
    Stand,
    /// A person keeps its place beside its leader, and takes the lanes that the leader takes.
    Accompany,
    /// Off the lanes. A person runs straight to the point, and a vehicle swerves away from the
    /// threat.
    Dash,
    /// Off the lanes. It comes to rest where it can, and a person lies there.
    Halt,
    /// A vehicle stops in its lane as soon as it can.
    Brake,
    /// Like `Route`, but a vehicle that weaves follows the trail of the point, and stops beside the
    /// point.
    Chase,
    /// A person walks straight to the point, off its lane if need be, and stands there facing
    /// `heading`.
    Reach,
}

bitflags::bitflags! {
/// What a driver does besides following the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Conduct: u16 {
const RUNS_LIGHTS = 1;
const OVERTAKES = 1 << 1;
const WEAVES = 1 << 2;
const SIREN = 1 << 3;
/// It yields to a siren.
const YIELDS = 1 << 4;
}
}

impl Aim {
    /// Whether the aim keeps the stub travelling, so that a stop counts as waiting.
    #[inline]
    pub fn travels(self) -> bool {
        !matches!(self, Self::Approach | Self::Stand | Self::Reach)
    }

    #[inline]
    pub fn from_number(number: u8) -> Self {
        use Aim::*;
        let all = [Roam, Route, Approach, Shun, Stand, Accompany, Dash, Halt, Brake, Chase, Reach];
        all.get(usize::from(number)).copied().unwrap_or(Roam)
    }
}

/// An intent of all zeros means roaming at the stub's own speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Intent {
    /// World x and y.
    pub point: [f32; 2],
    /// The leader's handle index plus one. Behaviour clears it before the leader is freed.
    pub leader: u32,
    aim: u8,
    /// Its speed as a percentage of its own free speed. Zero means 100.
    pub pace_percent: u8,
    /// Its place in its group, from 1.
    pub place: u8,
    /// The [`Activity`](crate::Activity) that it shows while at rest, or zero to let motion choose.
    pub activity: u8,
    /// [`Conduct`].
    pub conduct: u16,
    /// A driver's time gap to its leader, as a percentage of its usual gap. Zero means 100.
    pub gap_percent: u8,
    /// Off the lanes, how far past the point it stops.
    pub beyond_m: i8,
    /// The heading that it takes once it has reached the point.
    pub heading: u16,
    /// The point's height, which tells the storeys of a walk area apart.
    pub z_dm: i16,
    /// In a doorway, how far left and right of the point the jambs are, as seen along the heading. Otherwise zero.
    pub jambs_cm: [u16; 2],
}

impl Intent {
    #[inline]
    pub fn aim(&self) -> Aim {
        Aim::from_number(self.aim)
    }

    #[inline]
    pub fn has(&self, conduct: Conduct) -> bool {
        self.conduct & conduct.bits() != 0
    }

    pub fn pace(&self) -> f32 {
        if self.pace_percent == 0 { 1.0 } else { f32::from(self.pace_percent) / 100.0 }
    }

    pub fn leaves_lanes(&self) -> bool {
        matches!(self.aim(), Aim::Dash | Aim::Halt)
            || (self.has(Conduct::WEAVES) && self.aim().travels())
    }

    pub fn set_point(&mut self, point: glam::DVec3) {
        (self.point, self.z_dm) =
            (point.truncate().as_vec2().into(), (point.z * 10.0).round() as i16);
    }

    pub fn position(&self) -> glam::DVec3 {
        glam::Vec2::from(self.point).extend(f32::from(self.z_dm) / 10.0).as_dvec3()
    }

    pub fn set_aim(&mut self, aim: Aim) {
        self.aim = aim as u8;
    }
}

pub(crate) fn percent(pace: f32) -> u8 {
    (pace * 100.0 + 0.5) as u8
}
