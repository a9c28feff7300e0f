//! What the city's buildings hide, in a world whose host draws them.

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::Watcher;
use crate::base::random::Purpose;
use crate::city::DoorId;
use crate::city::cell_places::Doorway;
use crate::state::Context;
use crate::{Kind, PerKind};

/// The height and the half width of the largest member of each kind.
const HEIGHT_M: PerKind<f32> = PerKind::new(2.1, 3.5);
const HALF_WIDTH_M: PerKind<f32> = PerKind::new(0.6, 6.5);

/// The height of a person's eyes.
const EYE_M: f32 = 1.5;

const RECAST_SHARE: f32 = 0.25;

impl Context {
    /// Whether walls hide a member's whole width, in this step and the last. The member extends `overhang_m` further
    /// than most of its kind.
    #[inline]
    pub fn is_behind_walls(
        &self,
        watcher: &Watcher,
        kind: Kind,
        point: Vec3,
        overhang_m: f32,
    ) -> bool {
        if self.has_line_of_sight(watcher, kind, point) {
            return false;
        }
        let (eye, top) = (watcher.sight.eye, point + Vec3::Z * HEIGHT_M[kind]);
        // It may move this far in the step.
        let stride_m = self.view.body_radius_m[kind] - super::BODY_RADIUS_M[kind];
        let reach_m = HALF_WIDTH_M[kind]
            .max(super::BODY_RADIUS_M[kind] * f32::from(overhang_m > 0.0) + overhang_m)
            + stride_m;
        let towards = (eye - point).xy().normalize_or_zero().extend(0.0);
        let aside = towards.xy().perp().extend(0.0) * reach_m;
        let rays = [
            (eye, point),
            // From above, its far end is the first to show over a roof.
            (eye, top - towards * reach_m),
            (watcher.last_sight.eye, top + towards * reach_m),
        ];
        rays.into_iter().all(|(from, to)| self.city.is_ray_blocked(from, to))
            && self.city.is_span_hidden(eye, [top - aside, top + aside])
            && (watcher.last_sight.eye == eye
                || self.city.is_span_hidden(watcher.last_sight.eye, [top - aside, top + aside]))
    }

    /// Whether no wall is between an observer and the top of a member, wherever the observer looks.
    #[inline]
    pub fn has_line_of_sight(&self, watcher: &Watcher, kind: Kind, point: Vec3) -> bool {
        // A proxy's camera is not a real camera.
        !self.config.buildings
            || watcher.spread_m > 0.0
            || !self.city.is_ray_blocked(watcher.sight.eye, point + Vec3::Z * HEIGHT_M[kind])
    }

    /// Whether a wall that the host draws is between the eyes of people who stand at two points.
    pub fn has_wall_between(&self, from: DVec3, to: DVec3) -> bool {
        let [from, to] = [from, to].map(|point| point.as_vec3() + Vec3::Z * EYE_M);
        self.config.buildings && self.city.is_ray_blocked(from, to)
    }

    /// Whether an observer is in the building behind a door, where it would see people spawn and
    /// despawn.
    pub fn is_watched_from_indoors(&self, id: DoorId, doorway: &Doorway) -> bool {
        let depth_m = doorway.door.depth_m;
        let ends = [-depth_m, depth_m].map(|out_m| doorway.point(out_m, 0.0).as_vec3());
        let is_indoors = |(_, watcher): (usize, &Watcher)| {
            // Test at the camera's height, so that a camera above the roof is not indoors.
            let [inside, outside] = ends.map(|it| it.with_z(watcher.sight.eye.z));
            !self.city.is_ray_blocked(inside, watcher.sight.eye)
                && self.city.is_ray_blocked(inside, outside)
        };
        self.city.find_cell(id.cell()).is_some_and(|cell| self.view.watching(cell).any(is_indoors))
    }

    /// Whether this step reuses the last occlusion results, when it records which stubs were seen.
    /// That saves most raycasts. The gate on spawning and despawning never relies on it.
    #[inline]
    pub fn reuses_occlusion(&self) -> bool {
        self.config.buildings
            && !self.view.has_jumped
            && self.draw(Purpose::Sight, 0, self.clock.frame).unit() > RECAST_SHARE
    }

    /// Whether a cell has walls behind which members can spawn and despawn.
    #[inline]
    pub fn has_cover(&self, cell: usize) -> bool {
        self.config.buildings && self.city.cells[cell].places().has_walls()
    }

    /// Whether people on a fragment spawn and despawn through doors, so that none needs to fade
    /// there.
    #[inline]
    pub fn has_doors_for(&self, cell: usize, fragment: usize) -> bool {
        self.config.buildings && self.city.cells[cell].places().has_doors_for(fragment)
    }
}
