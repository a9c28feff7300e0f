//! Matches a host-moved body to the lanes: whether it drives with the traffic and, if it drives the wrong way,
//! which vehicles it will meet.

use glam::{DVec3, Vec2, Vec3Swizzles};

use crate::city::LaneId;
use crate::state::view::Solid;
use crate::{City, Kind};

/// Cosine of the maximum angle between two directions that count as the same.
pub(crate) const SAME_WAY: f32 = 0.7;
const MAX_LANES: usize = 16;
/// The search for oncoming lanes stops at this distance from the body.
const REACH_M: f32 = 130.0;

/// Returns the lane under `point` whose traffic travels in direction `along`, and the point's offset to the left of
/// the centre line.
pub(crate) fn lane_under(city: &City, point: DVec3, along: Vec2) -> Option<(LaneId, f32)> {
    let tracks = city.cells_within(point.xy(), 0.0).flat_map(|(_, cell)| {
        let local = cell.local(point.xy());
        cell.fragments.track[cell.fragments_of(Kind::Vehicle)].iter().filter_map(move |track| {
            let ((share, squared), half_m) =
                (track.nearest(local), f32::from(track.width_dm) * 0.05);
            if squared >= half_m * half_m {
                return None;
            }
            let own = track.span().xy() / track.length_m;
            let left_m = own.perp_dot(local - track.point(share, 0.0).xy());
            (own.dot(along) > SAME_WAY).then(|| {
                (squared - own.dot(along), LaneId::new(cell.id, track.lane.into()), left_m)
            })
        })
    });
    tracks.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, lane, left_m)| (lane, left_m))
}

/// The lanes whose traffic is heading for a body that drives the wrong way.
pub(crate) struct WrongWay {
    lanes: [LaneId; MAX_LANES],
    /// The body's offset to the left of the centre line, as seen by the traffic on these lanes.
    pub left_m: f32,
}

impl WrongWay {
    pub fn of(city: &City, body: &Solid) -> Option<Self> {
        let way = body.velocity.normalize_or_zero();
        let (lane, left_m) = lane_under(city, body.position, -way).filter(|_| !body.is_person())?;
        if lane_under(city, body.position, way).is_some() {
            return None;
        }
        let (mut lanes, mut len) = ([LaneId::NONE; MAX_LANES], 1);
        lanes[0] = lane;
        for index in 0..MAX_LANES {
            let Some(lane) = lanes[index].some() else { break };
            let runs_at_it = |&lane: &LaneId| {
                city.lane(lane).is_some()
                    && city.lane_end(lane).distance(body.position.xy().as_vec2()) < REACH_M
                    && city.tracks(lane).all(|it| {
                        (it.point(0.0, 0.0) - it.point(1.0, 0.0)).xy().dot(way)
                            > SAME_WAY * it.length_m
                    })
            };
            for earlier in city
                .cell(lane.cell())
                .previous_lanes(city.lane_row(lane))
                .filter(runs_at_it)
                .take(MAX_LANES - len)
            {
                (lanes[len], len) = (earlier, len + 1);
            }
        }
        Some(Self { lanes, left_m })
    }

    /// Whether the vehicle `own`, on `lane`, has the wrong-way body ahead of it.
    pub fn meets(&self, body: &Solid, lane: LaneId, own: &Solid) -> bool {
        lane != LaneId::NONE
            && self.lanes.contains(&lane)
            && (own.position - body.position).xy().as_vec2().dot(body.velocity) > 0.0
    }
}
