//! The arithmetic for one item. The peers share it with each other, but not with the kernel. It is branch-free,
//! so that the compiler can vectorise it wherever a peer's layout allows.

use std::hint::select_unpredictable as choose;

use throng::passes::{DotRows, ImportanceSample, KeyholeRow, LinkRow, ProspectRow};
use throng_layouts::{ordered_max, ordered_min};

use crate::Work;

/// Throng's velocities have 16 bits, which shifts a dot by up to this distance.
const POSITION_TOLERANCE_M: f32 = 0.01;
/// The maximum share of links that rounding may put on the other side of a band's edge.
const EDGE_SHARE: f64 = 1.0e-4;

/// The input data for every implementation.
pub struct Rows {
    pub dots: DotRows,
    pub keyhole: KeyholeRow,
    pub links: Vec<LinkRow>,
    pub prospects: Vec<ProspectRow>,
}

/// One field for each column of `throng::Instances`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Instance {
    pub position: [f32; 3],
    pub previous: [f32; 3],
    pub slot: u32,
    pub heading: u16,
    pub previous_heading: u16,
    pub look: u16,
    pub speed: u16,
    pub alpha: u8,
    pub phase: u8,
    pub activity: u8,
}

#[derive(Clone, Default)]
pub struct Results {
    pub instances: Vec<Instance>,
    pub bands: Vec<u8>,
    /// Best first.
    pub chosen: Vec<u32>,
}

impl Results {
    /// Returns which result of `work` differs from `expected`, if any.
    pub fn fault(&self, expected: &Self, work: Work) -> Option<&'static str> {
        let (agrees, what) = match work {
            Work::Dots => {
                let mut pairs = self.instances.iter().zip(&expected.instances);
                let is_whole = self.instances.len() == expected.instances.len();
                (is_whole && pairs.all(|(one, other)| one.is_near(other)), "the dots")
            }
            Work::Keyhole => {
                let same = self.bands.iter().zip(&expected.bands).filter(|(a, b)| a == b).count();
                (same as f64 >= (1.0 - EDGE_SHARE) * expected.bands.len() as f64, "the bands")
            }
            Work::Importance => (self.chosen == expected.chosen, "the selection"),
        };
        (!agrees).then_some(what)
    }
}

impl Instance {
    fn is_near(&self, other: &Self) -> bool {
        let near = |a: [f32; 3], b: [f32; 3]| {
            (0..3).all(|axis| (a[axis] - b[axis]).abs() <= POSITION_TOLERANCE_M)
        };
        let Self { position, previous, speed, alpha, .. } = *other;
        near(self.position, position)
            && near(self.previous, previous)
            && self.speed.abs_diff(speed) <= 1
            && self.alpha.abs_diff(alpha) <= 1
            && Self { position, previous, speed, alpha, ..*self } == *other
    }
}

/// A dot's motion to the end of its segment.
#[derive(Clone, Copy)]
pub struct Leg {
    pub goal: [f32; 3],
    pub velocity: [f32; 3],
    pub end: u16,
    pub heading: u16,
    /// Horizontal speed, in centimetres per second.
    pub speed: u16,
}

/// The data that a dot keeps from one leg to the next.
#[derive(Clone, Copy)]
pub struct Appearance {
    pub slot: u32,
    pub look: u16,
    pub fade_end: u16,
    pub fade_way: u8,
    /// The stride's cadence, computed once from the look.
    pub cadence: u8,
}

impl Appearance {
    pub fn new(row: &throng::passes::DotRow) -> Self {
        let bits = row.look.wrapping_mul(40_503) ^ 0x5a3c;
        let cadence = (0..4).map(|nibble| (bits >> (4 * nibble) & 15) as u8).sum();
        let fade_way = row.fade_way as u8;
        Self { slot: row.slot, look: row.look, fade_end: row.fade_end, fade_way, cadence }
    }
}

#[derive(Clone, Copy)]
pub struct Time {
    beat: u16,
    fraction: f32,
    dt_seconds: f32,
    fade_beats: i32,
    /// Change in opacity per beat, in 256ths.
    fade_slope: i32,
}

impl Time {
    pub fn new(rows: &DotRows) -> Self {
        let fade_beats = (rows.fade_seconds * 256.0).ceil() as i32;
        let (beat, fraction, dt_seconds) = (rows.beat, rows.beat_fraction, rows.dt_seconds);
        Self { beat, fraction, dt_seconds, fade_beats, fade_slope: 65_535 / fade_beats }
    }

    #[inline(always)]
    pub fn instance(self, leg: &Leg, dot: &Appearance) -> Instance {
        let beats_until = |beat: u16| beat.wrapping_sub(self.beat) as i16;
        let left = (f32::from(beats_until(leg.end)) - self.fraction) * (1.0 / 256.0);
        let position: [f32; 3] =
            std::array::from_fn(|axis| leg.goal[axis] - leg.velocity[axis] * left);
        let stride = self.beat.wrapping_mul(170 + 2 * u16::from(dot.cadence));
        // Few dots are fading, so this branch is well predicted, and faster than branch-free code.
        let alpha = if dot.fade_way == 0 {
            255
        } else {
            let beats = i32::from(beats_until(dot.fade_end)).max(0).min(self.fade_beats);
            let ramp = ((beats * self.fade_slope) >> 8) as u8;
            choose(dot.fade_way == 2, ramp, 255 - ramp)
        };
        Instance {
            position,
            previous: std::array::from_fn(|axis| {
                position[axis] - leg.velocity[axis] * self.dt_seconds
            }),
            slot: dot.slot,
            heading: leg.heading,
            previous_heading: leg.heading,
            look: dot.look,
            speed: leg.speed,
            alpha,
            phase: (stride.wrapping_add(dot.look.wrapping_mul(25_033)) >> 8) as u8,
            activity: throng::Activity::Driving as u8,
        }
    }
}

/// Returns the link's band, from 0 to 5: out of view, in view, side wall, only if occluded, too near, outside.
#[inline(always)]
pub fn band(keyhole: &KeyholeRow, link: LinkRow) -> u8 {
    let KeyholeRow { centre, facing, in_view_m, out_of_view_m, side_wall_m, .. } = *keyhole;
    let turned = |[x, y]: [f32; 2]| {
        let (x, y) = (x - centre[0], y - centre[1]);
        (x * facing[0] + y * facing[1], y * facing[0] - x * facing[1])
    };
    let outside = |x: f32, y: f32| y.abs() * keyhole.cos_half_angle - x * keyhole.sin_half_angle;
    let ((x0, y0), (x1, y1)) = (turned(link.start), turned(link.end));
    let (dx, dy) = (x1 - x0, y1 - y0);
    let along = ordered_min(
        ordered_max(-(x0 * dx + y0 * dy) / ordered_max(dx * dx + dy * dy, 1.0e-6), 0.0),
        1.0,
    );
    let (near_x, near_y) = (x0 + dx * along, y0 + dy * along);
    let nearest = near_x * near_x + near_y * near_y;
    let farthest = ordered_max(x0 * x0 + y0 * y0, x1 * x1 + y1 * y1);
    let meets = |inner: f32, outer: f32| (farthest >= inner * inner) & (nearest <= outer * outer);

    let (at_start, at_end) = (outside(x0, y0), outside(x1, y1));
    let on_axis = choose(y0 * y1 < 0.0, outside(x0 - dx * (y0 / dy), 0.0), at_start);
    let least = ordered_min(ordered_min(at_start, at_end), on_axis);
    let most = ordered_max(ordered_max(at_start, at_end), on_axis);
    let in_reach = meets(out_of_view_m[0], in_view_m[1]);
    let mut band = choose(meets(0.0, out_of_view_m[0]), 4_u32, 5);
    band = choose((least <= 0.0) & in_reach, 3, band);
    band = choose((least <= side_wall_m) & (most > 0.0) & in_reach, 2, band);
    band = choose((least <= 0.0) & meets(in_view_m[0], in_view_m[1]), 1, band);
    band = choose((most > side_wall_m) & meets(out_of_view_m[0], out_of_view_m[1]), 0, band);
    choose((link.z < keyhole.z[0]) | (link.z > keyhole.z[1]), 5, band) as u8
}

#[inline(always)]
pub fn score(stub: ProspectRow) -> f32 {
    let [x, y, z] = stub.offset;
    let (later_x, later_y) = (x + stub.drift[0], y + stub.drift[1]);
    let level_m = ordered_min(x * x + y * y, later_x * later_x + later_y * later_y).sqrt();
    let cost_m = (level_m + 2.0 * z.abs()) * choose(stub.is_seen, 1.0, 2.0);
    let cost_m = ordered_min(cost_m, stub.interest_squared.sqrt() + 0.25 * cost_m);
    let half_m = 100.0 * stub.favour;
    let score = 2.0 * f32::from(stub.priority) + half_m / (half_m + cost_m);
    choose(level_m < ImportanceSample::RANGE_M * stub.favour, score, 0.0)
}

/// Selects the best scores without a full sort. It keeps the scores above a threshold, and raises the threshold
/// whenever it has twice as many as it needs.
#[derive(Default)]
pub struct Best(Vec<(std::cmp::Reverse<u32>, u32)>);

impl Best {
    pub fn select(&mut self, scores: &[f32]) {
        const BUDGET: usize = ImportanceSample::BUDGET;
        let (kept, mut bar, mut first) = (&mut self.0, 0.0, 0);
        kept.clear();
        for scores in scores.chunks(64) {
            if scores.iter().fold(false, |any, &score| any | (score > bar)) {
                let above = (first..).zip(scores).filter(|(_, score)| **score > bar);
                kept.extend(above.map(|(item, score)| (std::cmp::Reverse(score.to_bits()), item)));
                if kept.len() >= 2 * BUDGET {
                    bar = f32::from_bits(kept.select_nth_unstable(BUDGET).1.0.0);
                    kept.truncate(BUDGET);
                }
            }
            first += scores.len() as u32;
        }
        kept.sort_unstable();
        kept.truncate(BUDGET);
    }

    pub fn chosen(&self) -> Vec<u32> {
        self.0.iter().map(|&(_, item)| item).collect()
    }
}
