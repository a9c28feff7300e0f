//! The ground round a position that is known to be open: roads, footways and the verge between them. Anywhere else
//! there may be a wall.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::walking;
use crate::Kind;
use crate::city::area;
use crate::state::Context;

const MAX_STRIPS: usize = 256;
/// The widest gap between a road and a footway that counts as open: a row of parking slots.
const MAX_VERGE_M: f32 = 3.0;
/// A margin on each side of a lane. It also closes the gaps between connectors.
const EDGE_M: f32 = 0.25;
/// Ground is on another level if its height differs by this much, plus this much per metre of distance.
const HEADROOM_M: f32 = 2.0;
const STREET_SLOPE: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Surface {
    Road,
    Verge,
    Footway,
    Unknown,
}

/// One fragment of a lane.
#[derive(Clone, Copy, Default)]
pub(crate) struct Strip {
    pub start: Vec3,
    pub span: Vec3,
    half_width_m: f32,
    pub is_road: bool,
}

impl Strip {
    /// The nearest point of the strip's centre line, measured in the ground plane.
    pub fn nearest(&self, point: Vec2) -> Vec3 {
        let along = (point - self.start.xy()).dot(self.span.xy())
            / self.span.xy().length_squared().max(1.0e-6);
        self.start + self.span * along.clamp(0.0, 1.0)
    }

    pub fn is_within(&self, point: Vec2, margin_m: f32) -> bool {
        let reach_m = self.half_width_m + margin_m;
        self.nearest(point).xy().distance_squared(point) < reach_m * reach_m
    }
}

/// Points are relative to the surveyed position.
pub(crate) struct OpenGround<'a> {
    /// The walk area at the surveyed position, and that position on the area's surface.
    area: Option<(&'a area::Surface, Vec3)>,
    strips: [Strip; MAX_STRIPS],
    len: usize,
}

impl<'a> OpenGround<'a> {
    /// Collects the fragments within `radius_m` that pass `matters`, roads first.
    pub fn survey(
        context: &'a Context,
        place: DVec3,
        radius_m: f32,
        matters: impl Fn(&Strip) -> bool,
    ) -> Self {
        let area = context
            .city
            .area_at(place)
            .map(|(it, ground)| (&it.mesh.surface, it.mesh.local(ground)));
        let mut ground = Self { area, strips: [Strip::default(); _], len: 0 };
        for kind in [Kind::Vehicle, Kind::Person] {
            for (_, cell) in context.city.cells_within(place.xy(), radius_m.into()) {
                let (shift, is_road) = ((cell.origin - place).as_vec3(), kind == Kind::Vehicle);
                for track in &cell.fragments.track[cell.fragments_of(kind)] {
                    let [start, end] = [0.0, 1.0].map(|along| track.point(along, 0.0) + shift);
                    let room_m = if is_road {
                        f32::from(track.width_dm) * 0.05
                    } else {
                        walking::room_m(track)
                    };
                    let strip =
                        Strip { start, span: end - start, half_width_m: room_m + EDGE_M, is_road };
                    let nearest = strip.nearest(Vec2::ZERO);
                    let distance_m = nearest.xy().length();
                    if distance_m < radius_m + strip.half_width_m
                        && nearest.z.abs() < HEADROOM_M + STREET_SLOPE * distance_m
                        && ground.len < MAX_STRIPS
                        && matters(&strip)
                    {
                        (ground.strips[ground.len], ground.len) = (strip, ground.len + 1);
                    }
                }
            }
        }
        ground
    }

    pub fn strips(&self) -> &[Strip] {
        &self.strips[..self.len]
    }

    /// Whether all strips fitted. If not, some open ground counts as unknown.
    pub fn is_whole(&self) -> bool {
        self.len < MAX_STRIPS
    }

    pub fn surface(&self, point: Vec2) -> Surface {
        // For footways and for roads: the gap to the nearest strip, and the vector to it.
        let mut nearest = [(MAX_VERGE_M, Vec2::ZERO); 2];
        for strip in self.strips() {
            let way = strip.nearest(point).xy() - point;
            let (gap_m, known) =
                (way.length() - strip.half_width_m, &mut nearest[usize::from(strip.is_road)]);
            if gap_m < 0.0 {
                return if strip.is_road { Surface::Road } else { Surface::Footway };
            } else if gap_m < known.0 {
                *known = (gap_m, way);
            }
        }
        let [(footway_m, to_footway), (road_m, to_road)] = nearest;
        let is_between = footway_m + road_m < MAX_VERGE_M && to_footway.dot(to_road) < 0.0;
        let is_on_area = |(surface, place): (&area::Surface, Vec3)| {
            surface
                .under(place + point.extend(0.0))
                .is_some_and(|it| surface.clearance_m(it, EDGE_M) >= EDGE_M)
        };
        match is_between {
            _ if self.area.is_some_and(is_on_area) => Surface::Footway,
            true => Surface::Verge,
            false => Surface::Unknown,
        }
    }

    /// The leading part of the straight move `way` that stays on open ground.
    pub fn open_part(&self, way: Vec2) -> Vec2 {
        const STRIDE_M: f32 = 0.3;
        let count = (way.length() / STRIDE_M).ceil().max(1.0) as u8;
        let point = |step: u8| way * (f32::from(step) / f32::from(count));
        (1..=count)
            .find(|&step| self.surface(point(step)) == Surface::Unknown)
            .map_or(way, |step| point(step - 1))
    }

    /// The height of the nearest road.
    pub fn road_height_m(&self, point: Vec2) -> Option<f32> {
        let nearest =
            self.strips().iter().filter(|strip| strip.is_road).map(|strip| strip.nearest(point));
        let squared = |it: &Vec3| it.distance_squared(point.extend(0.0));
        nearest.min_by(|a, b| squared(a).total_cmp(&squared(b))).map(|it| it.z)
    }
}
