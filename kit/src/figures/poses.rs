//! Animations, baked as the position and pitch of each joint. Each has one key for standing still and one for a full
//! stride, and the shader blends them by the stride that a member's speed needs. A planted foot moves back in
//! proportion to that stride, so it does not slide.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::Vec2;
use throng::Activity;

pub(crate) const FRAMES: usize = 32;
/// The rows of a clip: one for each joint, and then one for the stride.
const ROWS: usize = 19;
const HIP_M: f32 = 0.91;
const ANKLE_M: f32 = 0.07;
const SPINE_M: f32 = 0.52;
/// The length of each half of a leg, and of an arm.
const SHIN_M: f32 = 0.425;
const FOREARM_M: f32 = 0.28;
/// Above this speed, every person runs.
const RUNNING_CMPS: u16 = 230;

/// `Thigh` and the joints after it have a left and a right side.
#[derive(Clone, Copy)]
pub(crate) enum Joint {
    Root,
    Hip,
    Chest,
    Head,
    Thigh,
    Knee,
    Ankle,
    Foot,
    Shoulder,
    Elbow,
    Hand,
}

impl Joint {
    /// Side 0 is the left.
    pub const fn number(self, side: u8) -> u8 {
        self as u8 + 7 * side
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Clip {
    Walk,
    Run,
    Watch,
    Confront,
    Sit,
    Cower,
    Lie,
    Drive,
    Pedal,
    Straddle,
    Trot,
    Fly,
}

impl Clip {
    const ALL: [Self; 12] = [
        Self::Walk,
        Self::Run,
        Self::Watch,
        Self::Confront,
        Self::Sit,
        Self::Cower,
        Self::Lie,
        Self::Drive,
        Self::Pedal,
        Self::Straddle,
        Self::Trot,
        Self::Fly,
    ];

    #[inline]
    pub fn on_foot(activity: Activity, speed_cmps: u16) -> Self {
        match activity {
            Activity::Dead | Activity::Fallen => Self::Lie,
            Activity::Driving => Self::Drive,
            _ if speed_cmps > RUNNING_CMPS => Self::Run,
            Activity::Watching => Self::Watch,
            Activity::Confronting => Self::Confront,
            Activity::Sitting | Activity::Riding if speed_cmps < 20 => Self::Sit,
            Activity::Cowering if speed_cmps < 20 => Self::Cower,
            _ => Self::Walk,
        }
    }

    /// Returns the distance covered in one phase cycle at the second key, and the maximum blend, which may exceed 1.
    fn stride_m(self) -> [f32; 2] {
        match self {
            Self::Walk | Self::Watch | Self::Confront => [1.6, 2.2],
            Self::Run => [5.0, 1.7],
            Self::Trot => [1.6, 1.5],
            _ => [1.0, 1.0],
        }
    }

    fn posture(self, phase: f32, moves: f32) -> Posture {
        let (stride_m, at) = (self.stride_m()[0] * moves, Vec2::new);
        let still = |hip, lean, feet: [Vec2; 2], hand| Posture {
            hip,
            lean,
            feet,
            hands: [hand; 2],
            ..Posture::default()
        };
        match self {
            Self::Walk => walk(phase, stride_m),
            // A runner takes two strides in a cycle.
            Self::Run => run((2.0 * phase).fract(), stride_m / 2.0),
            Self::Watch => {
                Posture { hands: [at(0.14, -0.26), at(0.2, 0.2)], ..walk(phase, stride_m) }
            }
            Self::Confront => {
                let shake_m = 0.06 * (2.0 * TAU * phase).sin();
                Posture {
                    hands: [at(0.28, -0.05), at(0.3 + shake_m, 0.3)],
                    lean: 0.12,
                    ..walk(phase, stride_m)
                }
            }
            Self::Sit => still(at(0.0, 0.54), -0.06, [at(0.44, ANKLE_M); 2], at(0.3, -0.4)),
            Self::Cower => still(at(-0.2, 0.34), 0.85, [at(0.05, ANKLE_M); 2], at(0.14, 0.26)),
            Self::Lie => Posture {
                hands: [at(0.5, -0.04), at(-0.45, -0.04)],
                foot_pitch: FRAC_PI_2,
                spread_m: 0.16,
                ..still(at(0.0, 0.1), -FRAC_PI_2, [at(0.84, 0.06), at(0.76, 0.06)], Vec2::ZERO)
            },
            Self::Drive => still(at(0.0, 0.42), -0.22, [at(0.74, 0.34); 2], at(0.46, -0.12)),
            Self::Pedal => {
                let crank = Vec2::from_angle(-TAU * phase).lerp(Vec2::X, 1.0 - moves) * 0.16;
                still(
                    at(-0.24, 0.98),
                    0.55,
                    [at(-0.08, 0.35) + crank, at(-0.08, 0.35) - crank],
                    at(0.34, -0.4),
                )
            }
            Self::Straddle => Posture {
                spread_m: 0.1,
                ..still(at(-0.2, 0.88), 0.45, [at(-0.1, 0.36); 2], at(0.38, -0.3))
            },
            Self::Trot => {
                let paw =
                    |offset: f32| step((3.0 * phase + offset).fract(), stride_m / 3.0, 0.5, 0.1);
                Posture { feet: [0.0, 0.5].map(paw), ..Posture::default() }
            }
            Self::Fly => Posture {
                feet: [at(0.0, 0.2 * moves * (4.0 * TAU * phase).sin()); 2],
                ..Posture::default()
            },
        }
    }
}

/// A body seen from the side: x is forwards and y is up.
#[derive(Default)]
struct Posture {
    hip: Vec2,
    /// Forwards, in radians.
    lean: f32,
    feet: [Vec2; 2],
    foot_pitch: f32,
    /// Relative to the shoulders.
    hands: [Vec2; 2],
    /// How much further apart than usual the hands and feet are.
    spread_m: f32,
}

/// The position of a foot that is on the ground for the fraction `planted` of the cycle, and is then raised by `lift`
/// times the stride.
fn step(phase: f32, stride_m: f32, planted: f32, lift: f32) -> Vec2 {
    let swing = ((phase - planted) / (1.0 - planted)).max(0.0);
    let ahead =
        if phase <= planted { planted / 2.0 - phase } else { -planted / 2.0 * (PI * swing).cos() };
    stride_m * Vec2::new(ahead, lift * (PI * swing).sin())
}

fn walk(phase: f32, stride_m: f32) -> Posture {
    let feet =
        [0.0, 0.5].map(|it| step((phase + it).fract(), stride_m, 0.5, 0.07) + Vec2::Y * ANKLE_M);
    let sink_m = stride_m * (0.024 + 0.02 * (2.0 * TAU * phase).cos());
    let hands = feet.map(|foot| Vec2::new(0.03 - 0.45 * foot.x, -0.55 + 0.03 * stride_m));
    Posture {
        hip: Vec2::Y * (HIP_M - sink_m),
        lean: 0.03 * stride_m,
        feet,
        hands,
        ..Posture::default()
    }
}

fn run(phase: f32, stride_m: f32) -> Posture {
    let feet = [0.0, 0.5]
        .map(|it| step((phase + it).fract(), stride_m, 6.0 / 16.0, 0.15) + Vec2::Y * ANKLE_M);
    let hip = Vec2::new(0.08, HIP_M - 0.07 - 0.012 * stride_m * (2.0 * TAU * (phase - 0.19)).cos());
    Posture {
        hip,
        lean: 0.22,
        feet,
        hands: feet.map(|foot| Vec2::new(0.14 - 0.5 * foot.x, -0.28 - 0.2 * foot.x)),
        ..Posture::default()
    }
}

/// Converts from a model's axes to the kit's.
pub(super) fn to_kit_axes([ahead, left, up]: [f32; 3]) -> [f32; 3] {
    [-left, up, -ahead]
}

/// The knee or elbow of a limb, which bends forwards or backwards. A limb that is too short is stretched.
fn bend(from: Vec2, to: Vec2, half_m: f32, side: f32) -> Vec2 {
    let out_m = (half_m * half_m - from.distance_squared(to) / 4.0).max(0.0).sqrt();
    from.midpoint(to) + (to - from).normalize_or_zero().perp() * out_m * side
}

fn joints(clip: Clip, posture: &Posture) -> [[f32; 4]; ROWS] {
    let mut rows = [[0.0; 4]; ROWS];
    let mut set = |joint: Joint, side: u8, at: Vec2, out_m: f32, pitch: f32| {
        let [x, y, z] = to_kit_axes([at.x, if side == 0 { out_m } else { -out_m }, at.y]);
        rows[usize::from(joint.number(side))] = [x, y, z, pitch];
    };
    let &Posture { hip, lean, feet, foot_pitch, hands, spread_m } = posture;
    let spine = Vec2::new(lean.sin(), lean.cos());
    let (chest, pitch) =
        (hip + spine * SPINE_M, |from: Vec2, to: Vec2| Vec2::NEG_Y.angle_to(to - from));
    set(Joint::Hip, 0, hip, 0.0, -lean);
    set(Joint::Chest, 0, chest, 0.0, -lean);
    set(
        Joint::Head,
        0,
        chest + spine * 0.04,
        0.0,
        if lean.abs() < 0.6 { -0.3 * lean } else { -lean },
    );
    for (side, (foot, hand)) in (0..).zip(feet.into_iter().zip(hands)) {
        if matches!(clip, Clip::Trot | Clip::Fly) {
            set(Joint::Foot, side, foot, 0.0, 0.0);
            continue;
        }
        let (knee, shoulder) = (bend(hip, foot, SHIN_M, 1.0), chest - spine * 0.04);
        let elbow = bend(shoulder, shoulder + hand, FOREARM_M, -1.0);
        set(Joint::Thigh, side, hip, 0.09, pitch(hip, knee));
        set(Joint::Knee, side, knee, 0.095 + spread_m, pitch(hip, foot));
        set(Joint::Ankle, side, foot, 0.09 + spread_m, pitch(knee, foot));
        set(Joint::Foot, side, foot, 0.09 + spread_m, foot_pitch);
        set(Joint::Shoulder, side, shoulder, 0.235, pitch(shoulder, elbow));
        set(Joint::Elbow, side, elbow, 0.255 + spread_m, pitch(Vec2::ZERO, hand));
        set(Joint::Hand, side, shoulder + hand, 0.24 + spread_m, pitch(elbow, shoulder + hand));
    }
    let [stride_m, max_blend] = clip.stride_m();
    rows[ROWS - 1] = [stride_m, max_blend, 0.0, 0.0];
    rows
}

pub(super) fn rows() -> impl Iterator<Item = [f32; 4]> {
    Clip::ALL.into_iter().flat_map(|clip| {
        let column = |it: usize| {
            joints(clip, &clip.posture((it % FRAMES) as f32 / FRAMES as f32, (it / FRAMES) as f32))
        };
        let columns: Vec<_> = (0..2 * FRAMES).map(column).collect();
        (0..ROWS * columns.len()).map(move |it| columns[it % columns.len()][it / columns.len()])
    })
}
