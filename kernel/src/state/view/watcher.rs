//! An observer, with the distances that follow from it in this step.

use glam::{DVec2, Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Floats, Isa, Mask, Vec2s};

use super::keyhole::{Band, Keyhole};
use super::sight::{Sight, half_angle, level_facing};
use crate::base::clock::{LONG_ROUND_SECONDS, ROUND_SECONDS};
use crate::city::gait;
use crate::{Config, Interior, Kind, Locomotion, Observer, PerKind};

/// More than any city is wide, and far less than the distance to the placeholder extents of absent
/// cells.
const MAX_RANGE_M: f32 = 1.0e8;
/// Stubs this close to an observer are updated more often.
const CLOSE_M: f32 = 100.0;
/// No member is spawned this near, seen or not.
const TOO_NEAR_M: f32 = 25.0;
/// Even a fill spawns no member this near to an observer or its path.
const CLEARANCE_M: f32 = 4.0;
const REACTION_SECONDS: f32 = 0.5;
/// How late a remote observer may learn of a new stub: a round trip, and one more for a lost
/// packet.
const REMOTE_LAG_SECONDS: f32 = 0.6;
const SIDE_WALL_M: f32 = 15.0;
const OUT_OF_VIEW_SHARE: f32 = 0.75;
/// Hysteresis: a stub is demoted this much further out than a dot is promoted, so that no member
/// flips between tiers.
pub(crate) const BORDER_M: f32 = 12.0;

/// Ranges double at this speed, and grow no further.
const DOUBLING_SPEED_MPS: f32 = 100.0;
/// Ranges double at this altitude, and triple at twice this altitude.
const DOUBLING_ALTITUDE_M: f32 = 200.0;
const MAX_ZOOM: f32 = 4.0;
const DRIVING_VEHICLE_SCALE: f32 = 1.2;
const CUTSCENE_SCALE: f32 = 0.7;
const SHALLOW_INTERIOR_SCALE: f32 = 0.7;
const DEEP_INTERIOR_SCALE: f32 = 0.4;

/// The inputs common to all of a step's watchers.
pub(crate) struct Conditions<'a> {
    pub config: &'a Config,
    pub dt: f32,
    pub top_vehicle_speed_mps: f32,
    pub range_scale: PerKind<f32>,
    pub stub_fit: PerKind<f32>,
    /// For a replica, the stubs' range in every direction.
    pub remote_range_m: Option<PerKind<f32>>,
}

/// An observer's distances for one kind.
#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Reach {
    pub keyhole: Keyhole,
    /// The multiplier on the config's ranges.
    pub scale: f32,
    /// A fade that starts this far from the camera ends before the member can be near.
    pub fade_m: f32,
    /// A dot this near the camera must become a stub now or start to fade: its cell's next turn may
    /// come too late.
    pub guard_m: f32,
    pub close_m: f32,
    /// The current maximum closing speed of the observer and a member.
    pub closing_mps: f32,
    /// Whether the keyhole can shrink no further.
    pub is_at_min: bool,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Watcher {
    pub observer: Observer,
    pub sight: Sight,
    /// A member that was in view a step ago must not vanish either.
    pub last_sight: Sight,
    /// Its view is ignored, from its cut to the end of the fill.
    pub is_blind: bool,
    /// The number of steps that its fill has run, or `None` outside a fill.
    pub filled_for: Option<u32>,
    pub position: Vec3,
    pub velocity: Vec2,
    pub braking_m: f32,
    /// For a group's proxy, the maximum distance of the observers from the proxy's camera.
    /// Otherwise zero.
    pub spread_m: f32,
    pub reach: PerKind<Reach>,
}

/// An observer's braking distance, from the square of its speed in m/s.
pub(super) fn braking_m(speed_squared: f32, config: &Config) -> f32 {
    speed_squared / (2.0 * config.concealment.braking_mps2)
}

fn range_scale(observer: &Observer, kind: Kind, speed_mps: f32) -> f32 {
    let interior = match observer.interior {
        Interior::Outdoors => 1.0,
        Interior::Shallow => SHALLOW_INTERIOR_SCALE,
        Interior::Deep => DEEP_INTERIOR_SCALE,
    };
    let locomotion = match observer.locomotion {
        Locomotion::Driving if kind == Kind::Vehicle => DRIVING_VEHICLE_SCALE,
        Locomotion::Flying => 1.0 + (observer.altitude_m / DOUBLING_ALTITUDE_M).min(2.0),
        _ => 1.0,
    };
    let cutscene = if observer.cutscene { CUTSCENE_SCALE } else { 1.0 };
    (1.0 + (speed_mps / DOUBLING_SPEED_MPS).min(1.0))
        * observer.lod_scale
        * interior
        * locomotion
        * cutscene
}

impl Watcher {
    pub(crate) fn new(
        observer: &Observer,
        last: Option<&Watcher>,
        has_cut: bool,
        conditions: &Conditions,
    ) -> Self {
        let filled_for = if has_cut { Some(0) } else { last.and_then(|last| last.filled_for) };
        let is_blind = filled_for.is_some();
        let sight = Sight::new(observer);
        let position = Vec3::from(observer.position.map(|coordinate| coordinate as f32));
        let speed = Vec3::from(observer.velocity).length();

        Self {
            observer: *observer,
            sight,
            last_sight: last.map_or(sight, |last| last.sight),
            is_blind,
            filled_for,
            position,
            velocity: Vec3::from(observer.velocity).xy(),
            braking_m: braking_m(speed * speed, conditions.config)
                + speed * REACTION_SECONDS
                + CLEARANCE_M,
            spread_m: 0.0,
            reach: PerKind::from_fn(|kind| {
                Reach::new(observer, position, kind, is_blind, conditions)
            }),
        }
    }

    pub fn eye(&self) -> DVec2 {
        self.sight.eye.xy().as_dvec2()
    }

    #[inline]
    pub fn level_distance_squared(&self, point: Vec3) -> f32 {
        point.xy().distance_squared(self.sight.eye.xy())
    }

    /// Whether a member spawned at a point would be within the observer's braking distance. While
    /// its view is ignored only its path is kept clear, or a fill at speed would leave a wide hole.
    #[inline]
    pub fn would_run_into(&self, point: Vec3, only_on_path: bool) -> bool {
        let offset = point - self.position;
        let ahead = self.velocity.normalize_or_zero();
        let on_path = ahead.perp_dot(offset.xy()).abs() < CLEARANCE_M
            && ahead.dot(offset.xy()) > -CLEARANCE_M;
        offset.xy().length_squared() < self.braking_m * self.braking_m && (on_path || !only_on_path)
    }

    /// The keyhole's band for a point. It is never `Outside` near the camera.
    #[inline]
    pub fn band(&self, kind: Kind, point: Vec3) -> Band {
        let reach = &self.reach[kind];
        match reach.keyhole.band_of_point(point) {
            Band::Outside
                if point.distance_squared(self.sight.eye) < reach.guard_m * reach.guard_m =>
            {
                Band::OnlyIfOccluded
            }
            band => band,
        }
    }

    /// The region in which the observer keeps stubs, whichever way it looks, grown by `margin_m`.
    #[inline]
    pub fn keep(&self, kind: Kind, margin_m: f32) -> Keep {
        let Reach { keyhole, guard_m, .. } = &self.reach[kind];
        let (outer_m, guard_m) =
            (keyhole.in_view_outer_m + BORDER_M + margin_m, guard_m + BORDER_M + margin_m);
        Keep {
            centre: keyhole.centre,
            outer_squared: outer_m * outer_m,
            heights: [keyhole.lowest_z - BORDER_M, keyhole.highest_z + BORDER_M],
            eye: self.sight.eye,
            guard_squared: guard_m * guard_m,
        }
    }
}

/// An upright cylinder, and a sphere round the camera.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Keep {
    centre: Vec2,
    outer_squared: f32,
    heights: [f32; 2],
    eye: Vec3,
    guard_squared: f32,
}

impl Keep {
    #[inline]
    pub fn holds(&self, point: Vec3) -> bool {
        let in_height = (point.z > self.heights[0]) & (point.z < self.heights[1]);
        (in_height & (point.xy().distance_squared(self.centre) < self.outer_squared))
            | (point.distance_squared(self.eye) < self.guard_squared)
    }

    /// Whether the cylinder contains each point of a SIMD vector.
    #[inline(always)]
    pub fn holds_in_range<S: Isa>(&self, point: Vec2s<S>, z: Floats<S>) -> Mask<S> {
        let in_height = z.gt(self.heights[0]) & z.lt(self.heights[1]);
        in_height & (point - self.centre).length_squared().lt(self.outer_squared)
    }
}

impl Reach {
    fn new(
        observer: &Observer,
        position: Vec3,
        kind: Kind,
        is_blind: bool,
        conditions: &Conditions,
    ) -> Self {
        let Config { concealment, ranges, .. } = conditions.config;
        let velocity = Vec3::from(observer.velocity);
        let speed = velocity.length();
        let (member_speed, look_ahead) = match kind {
            Kind::Person => (gait::TOP_SPEED_MPS, 0.0),
            Kind::Vehicle => (conditions.top_vehicle_speed_mps, ranges.look_ahead_seconds),
        };
        let closing = speed.max(concealment.top_speed_mps) + member_speed;
        // A pedestrian who is fading may break into a run.
        let spurt = if kind == Kind::Person { gait::TOP_RUNNING_MPS - member_speed } else { 0.0 };
        let fade_m = concealment.least_distance_m
            + CLEARANCE_M
            + (closing + spurt) * (concealment.fade_seconds + conditions.dt);
        // Two rounds, as a dot may cross into a cell that has just had its turn.
        let late_m = closing * (2.0 * ROUND_SECONDS + conditions.dt);
        let remote_m = braking_m(speed * speed, conditions.config)
            + (speed + member_speed) * REMOTE_LAG_SECONDS;
        let guard_m = late_m + if observer.is_remote { fade_m.max(remote_m) } else { fade_m };

        let scale = (range_scale(observer, kind, speed) * conditions.range_scale[kind]).max(1.0e-3);
        let range_m = (ranges.stubs_m[kind] * scale * conditions.stub_fit[kind]).min(MAX_RANGE_M);
        let zoom = observer.zoom.min(MAX_ZOOM);
        let [in_view_m, out_of_view_m] = conditions
            .remote_range_m
            .map_or([range_m * zoom, range_m * OUT_OF_VIEW_SHARE], |it| [it[kind]; 2]);
        let half = half_angle(observer.fov_deg);
        let flying = observer.locomotion == Locomotion::Flying;
        let inner_m = if is_blind { CLEARANCE_M } else { TOO_NEAR_M };
        let keyhole = Keyhole {
            centre: (position + velocity * look_ahead).xy(),
            facing: level_facing(observer),
            cos_half_angle: half.x,
            sin_half_angle: half.y,
            in_view_inner_m: if is_blind { inner_m } else { fade_m },
            in_view_outer_m: in_view_m.max(guard_m),
            out_of_view_inner_m: inner_m,
            out_of_view_outer_m: out_of_view_m.max(guard_m),
            side_wall_m: SIDE_WALL_M,
            lowest_z: position.z - ranges.height_m - if flying { observer.altitude_m } else { 0.0 },
            highest_z: position.z + ranges.height_m,
        };
        let closing_mps = speed + member_speed;
        let close_m = CLOSE_M + closing_mps * LONG_ROUND_SECONDS;
        Self {
            keyhole,
            scale: scale * zoom,
            fade_m,
            guard_m,
            close_m,
            closing_mps,
            is_at_min: in_view_m <= guard_m,
        }
    }
}
