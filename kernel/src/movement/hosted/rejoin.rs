//! Returns a loose stub to the lanes: through the host's waypoints, and then on to a suitable lane. The stub avoids
//! members and bodies but cannot see walls, which is why the waypoints exist.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::afoot::Nearest;
use super::arcs::{self, MAX_CURVATURE};
use super::{Record, Surroundings, recount};
use crate::base::classes::Access;
use crate::city::LaneKind;
use crate::city::cell::{Track, TrackFlags};
use crate::city::{FragmentId, LaneId};
use crate::movement::place::{Placement, Source};
use crate::movement::{Lookout, Traffic, driving, place, walking};
use crate::state::Context;
use crate::state::stubs::columns::LOOK;
use crate::{Kind, LaneState, PerKind};

/// The search radius for a lane, and the interval between searches if none is found.
const SEARCH_M: f64 = 200.0;
const SEARCH_INTERVAL_SECONDS: f32 = 2.0;
/// A road that runs opposite to the vehicle counts as further away by twice this distance.
const AGAINST_M: f32 = 8.0;
/// A vehicle targets only a fragment with at least this much length left to line up on.
const MIN_LEFT_M: f32 = 1.0;
/// A dead-end lane must have this much length left, or the vehicle would circle round its end.
const LINING_UP_M: f32 = 15.0;

struct ReturnParams {
    speed_mps: f32,
    acceleration_mps2: f32,
    /// The distance at which a waypoint counts as reached, and the look-ahead distance along a lane.
    reach_m: f32,
}

const RETURN_PARAMS: PerKind<ReturnParams> = PerKind::new(
    ReturnParams { speed_mps: 1.34, acceleration_mps2: 2.0, reach_m: 0.5 },
    ReturnParams { speed_mps: 3.5, acceleration_mps2: 3.0, reach_m: 5.0 },
);

/// A pedestrian's maximum turn per second, and any stub's maximum turn per step, as the tangent of the angle.
const TURN_PER_SECOND: f32 = 4.0;
const MAX_TURN: f32 = 0.5;
/// A vehicle's emergency deceleration.
const HARD_BRAKING_MPS2: f32 = 8.0;

/// A vehicle joins the lane within this distance of the centre line, and within an angle with this sine.
const LINED_UP_M: f32 = 0.1;
const LINED_UP_SINE: f32 = 0.03;
/// The same tolerances for a vehicle stopped in a queue. It lines up when the queue moves.
const QUEUED_M: f32 = 0.65;
const QUEUED_SINE: f32 = 0.15;
/// Within this distance of the centre line, a vehicle waits behind the lane's queue and does not pass it on the
/// footway.
const IN_LANE_M: f32 = 7.0;
/// The vehicle brakes for a leader whose tail is this close to its nose.
const HEADWAY_M: f32 = 3.5;
const CLIMBING_SECONDS: f32 = 0.5;
const MAX_CLIMB_MPS: f32 = 4.0;

/// A point's position relative to a fragment.
struct Bearing {
    along: Vec2,
    /// The distance along the fragment from its start, and the distance to its right.
    along_m: f32,
    right_m: f32,
    /// The vector to the nearest point of the centre line.
    offset: Vec3,
    left_m: f32,
}

fn bearing(track: &Track, point: Vec3) -> Bearing {
    let (start, span) = (track.point(0.0, 0.0), track.span());
    let (along, length_m) = (span.xy().normalize_or(Vec2::X), span.xy().length().max(0.01));
    let (along_m, right_m) =
        ((point - start).xy().dot(along), (point - start).xy().perp_dot(along));
    let offset = start + span * (along_m / length_m).clamp(0.0, 1.0) - point;
    Bearing { along, along_m, right_m, offset, left_m: length_m - along_m }
}

fn bearing_of(context: &Context, record: &Record) -> Option<Bearing> {
    let cell = context.city.cell(record.target.some()?.cell());
    let point = (DVec3::from(record.position) - cell.origin).as_vec3();
    Some(bearing(&cell.fragments.track[record.target.index()], point))
}

/// The nearest open fragment that the stub may join, preferring one that runs in the stub's direction.
fn best_fragment(
    &Lookout { context, streets, stubs, .. }: &Lookout,
    kind: Kind,
    record: &Record,
) -> FragmentId {
    let look = stubs.look_of(record.stub);
    let access = Access { is_large: false, ..context.access(kind, look) };
    let (position, mut best) = (DVec3::from(record.position), (SEARCH_M as f32, FragmentId::NONE));
    let is_open =
        |cell: usize, lane: u16| streets.is_loaded(cell) && !streets.cells[cell].is_closed(lane);
    if kind == Kind::Person
        && let Some((area, ground)) = context.city.area_at(position)
        && let Some(fragment) =
            context.city.nearest_on_web(area.key(), (ground, record.facing.into()), is_open)
    {
        return fragment;
    }
    let against_m = if kind == Kind::Vehicle { AGAINST_M } else { 0.2 };
    for (index, cell) in context.city.cells_within(position.xy(), SEARCH_M) {
        let (point, state) = ((position - cell.origin).as_vec3(), &streets.cells[index]);
        for fragment in cell.fragments_of(kind).filter(|_| state.is_loaded) {
            let track = &cell.fragments.track[fragment];
            let Bearing { along, offset, left_m, .. } = bearing(track, point);
            let cost_m = offset.length() + against_m * (1.0 - along.dot(record.facing.into()));
            let is_dead_end = || {
                let lane = &cell.lanes[usize::from(track.lane)];
                lane.next_count == 0
                    && lane.length_m - track.lane_offset_m - (track.length_m - left_m).max(0.0)
                        < LINING_UP_M
            };
            let is_admitted = match kind {
                Kind::Vehicle if track.flags.contains(TrackFlags::RESERVED) => {
                    cell.lanes[usize::from(track.lane)].kind == LaneKind::Road
                        && cell.admits(track, access)
                }
                Kind::Vehicle => {
                    track.flags.contains(TrackFlags::SPAWNABLE) && cell.admits(track, access)
                }
                Kind::Person => track.flags.contains(TrackFlags::SPAWNABLE),
            };
            let fits =
                is_admitted && (kind == Kind::Person || (left_m > MIN_LEFT_M && !is_dead_end()));
            if fits && cost_m < best.0 && !state.is_closed(track.lane) {
                best = (cost_m, FragmentId::new(cell.id, fragment));
            }
        }
    }
    best.1
}

/// The vector to the stub's current goal, if it has one.
fn goal(
    lookout @ &Lookout { context, streets, .. }: &Lookout,
    kind: Kind,
    record: &mut Record,
) -> Option<Vec3> {
    while record.waypoint_count > 0 {
        let way = (DVec3::from(record.waypoints[0]) - DVec3::from(record.position)).as_vec3();
        if way.xy().length() > RETURN_PARAMS[kind].reach_m {
            return Some(way);
        }
        record.waypoints.rotate_left(1);
        record.waypoint_count -= 1;
    }
    let is_open = |target: FragmentId| {
        let lane = LaneId::new(target.cell(), context.city.track(target).lane.into());
        streets.lane_state(&context.city, lane) != LaneState::Closed
    };
    let is_ahead = |bearing: Bearing| kind == Kind::Person || bearing.left_m > MIN_LEFT_M;
    record.rest_seconds = (record.rest_seconds - context.clock.dt()).max(0.0);
    if !(bearing_of(context, record).is_some_and(is_ahead) && is_open(record.target))
        && record.rest_seconds == 0.0
    {
        record.target = best_fragment(lookout, kind, record);
        record.rest_seconds =
            if record.target == FragmentId::NONE { SEARCH_INTERVAL_SECONDS } else { 0.0 };
    }
    let Bearing { along, right_m, offset, .. } = bearing_of(context, record)?;
    Some(match kind {
        Kind::Person => offset,
        Kind::Vehicle if offset.length() > 4.0 * RETURN_PARAMS[kind].reach_m => offset,
        Kind::Vehicle => {
            (along * RETURN_PARAMS[kind].reach_m + along.perp() * right_m).extend(offset.z)
        }
    })
}

/// Turns a stub towards its goal and sets its velocity for this step. `pace` applies only to pedestrians.
pub(super) fn steer(surroundings: &Surroundings, kind: Kind, record: &mut Record, pace: f32) {
    let (params, dt) = (&RETURN_PARAMS[kind], surroundings.lookout.context.clock.dt());
    let way = goal(&surroundings.lookout, kind, record).unwrap_or(Vec3::ZERO);
    let nearest = (kind == Kind::Person).then(|| Nearest::find(surroundings, record));
    let (speed_mps, turn) = match &nearest {
        Some(nearest) => walk(nearest, record, way, pace.max(1.0), dt),
        None => drive(surroundings, record, way, dt),
    };
    let facing = Vec2::from(record.facing);
    let facing = (facing + facing.perp() * turn.clamp(-MAX_TURN, MAX_TURN)).normalize();
    let level_m = (way.xy().length() - params.reach_m).max(0.0);
    let climb_mps = (way.z / (CLIMBING_SECONDS + level_m / params.speed_mps))
        .clamp(-MAX_CLIMB_MPS, MAX_CLIMB_MPS);
    let velocity = (facing * speed_mps).extend(climb_mps);
    record.facing = facing.into();
    record.velocity = nearest.map_or(velocity, |nearest| nearest.limit(velocity, dt)).into();
}

/// The sine of the angle from `facing` to `wish`, or ±1 beyond a quarter turn.
fn sine_to(facing: Vec2, wish: Vec2) -> f32 {
    if facing.dot(wish) < 0.0 { facing.perp_dot(wish).signum() } else { facing.perp_dot(wish) }
}

/// Returns a pedestrian's speed and its turn in this step.
fn walk(nearest: &Nearest, record: &Record, way: Vec3, pace: f32, dt: f32) -> (f32, f32) {
    let (params, facing) = (&RETURN_PARAMS.people, Vec2::from(record.facing));
    let wish = way.xy().try_normalize().map_or(facing, |wish| nearest.skirt(wish));
    let wanted_mps =
        params.speed_mps * pace * facing.dot(wish).max(0.0) * way.xy().length().min(1.0);
    let (old_mps, gain_mps) =
        (Vec3::from(record.velocity).xy().dot(facing), params.acceleration_mps2 * pace * dt);
    let speed_mps = old_mps + (wanted_mps - old_mps).clamp(-gain_mps, gain_mps);
    (speed_mps, sine_to(facing, wish).clamp(-TURN_PER_SECOND * dt, TURN_PER_SECOND * dt))
}

/// Returns a vehicle's speed and its turn in this step.
fn drive(surroundings: &Surroundings, record: &mut Record, way: Vec3, dt: f32) -> (f32, f32) {
    let (params, facing) = (&RETURN_PARAMS.vehicles, Vec2::from(record.facing));
    let stands = way == Vec3::ZERO || is_held_up(&surroundings.lookout, record);
    // Follow the arc through the goal (pure pursuit), which lines the vehicle up without overshoot.
    let curvature = 2.0 * sine_to(facing, way.xy().normalize_or(facing)) / params.reach_m;
    let wanted = [
        if stands { 0.0 } else { params.speed_mps },
        curvature.clamp(-MAX_CURVATURE, MAX_CURVATURE),
    ];
    let chosen = arcs::choose(surroundings, record, wanted, params.speed_mps);
    let (old_mps, [ahead_m, behind_m]) =
        (Vec3::from(record.velocity).xy().dot(facing), chosen.free_m);
    let is_urgent = old_mps > 0.0 && old_mps * old_mps > 2.0 * params.acceleration_mps2 * ahead_m;
    let gain_mps = params.acceleration_mps2 * dt;
    let loss_mps =
        if is_urgent { (HARD_BRAKING_MPS2 * dt).min(old_mps).max(gain_mps) } else { gain_mps };
    let speed_mps = old_mps + (chosen.wanted_mps - old_mps).clamp(-loss_mps, gain_mps);
    let speed_mps = speed_mps.clamp(-behind_m / dt, ahead_m / dt);
    (speed_mps, chosen.curvature * speed_mps.abs() * dt)
}

fn placement(
    context: &Context,
    kind: Kind,
    record: &Record,
    bearing: &Bearing,
    look: u16,
) -> Placement {
    let along = (bearing.along_m / (bearing.along_m + bearing.left_m)).clamp(0.0, 0.999);
    let placement = Placement::new(context, kind, record.target, along, look);
    let point =
        (DVec3::from(record.position) - context.city.cells[placement.cell].origin).as_vec3();
    Placement { point, speed_mps: Vec3::from(record.velocity).length(), ..placement }
}

/// Whether a vehicle that is in a lane, or about to enter it, has another vehicle just ahead.
fn is_held_up(lookout: &Lookout, record: &Record) -> bool {
    let context = lookout.context;
    let near = bearing_of(context, record).filter(|bearing| bearing.right_m.abs() < IN_LANE_M);
    near.is_some_and(|bearing| {
        let track = context.city.track(record.target);
        let offset_m = track.lane_offset_m + bearing.along_m;
        let lane = LaneId::new(record.target.cell(), track.lane.into());
        lookout.holders(lane).any(|other| {
            other.middle_m > offset_m
                && other.tail_m() < offset_m + record.size_m[0] / 2.0 + HEADWAY_M
        })
    })
}

/// Gives the stub a slot if it has reached its lane. Returns whether it did.
pub(super) fn join(
    context: &Context,
    traffic: &mut Traffic,
    (kind, row): (Kind, usize),
    record: &mut Record,
) -> bool {
    let Some(bearing) = bearing_of(context, record).filter(|_| record.waypoint_count == 0) else {
        return false;
    };
    let (facing, table) = (Vec2::from(record.facing), traffic.stubs.table(kind));
    let placement = Placement {
        fade: traffic.stubs.fade(kind.at(row)),
        ..placement(context, kind, record, &bearing, table[LOOK][row])
    };
    let is_queued = kind == Kind::Vehicle
        && placement.speed_mps == 0.0
        && is_held_up(&traffic.at(context, context.clock.now()), record);
    let is_on_area = context.city.area_of(record.target).is_some_and(|area| {
        area.mesh.surface.under(area.mesh.local(record.position.into())).is_some()
    });
    let is_there = match kind {
        Kind::Person if is_on_area => true,
        Kind::Person => {
            bearing.offset.xy().length()
                <= walking::room_m(context.city.track(record.target)).max(0.3)
        }
        Kind::Vehicle => {
            let (max_m, max_sine) = match is_queued {
                true => (QUEUED_M, QUEUED_SINE),
                false => (LINED_UP_M, LINED_UP_SINE),
            };
            bearing.along_m >= 0.0
                && Vec3::from(record.velocity).xy().dot(facing) >= 0.0
                && bearing.right_m.abs() < max_m
                && facing.perp_dot(bearing.along).abs() < max_sine
                && facing.dot(bearing.along) > 0.0
        }
    };
    // Pedestrians need no free room, because they separate by themselves.
    let has_room = || {
        kind == Kind::Person
            || placement.has_room_among_stubs(context, traffic.view(), Source::Loose(record.stub))
    };
    if !is_there || (bearing.offset.z.abs() > 0.3 && !is_on_area) || !has_room() {
        return false;
    }
    recount(context, traffic, (kind, row), record.target);
    let heading = traffic.stubs.heading(kind.at(row), context.clock.now());
    place::set_out(context, traffic, row, &placement);
    if is_queued {
        driving::ease_in(context, traffic, row, bearing.right_m, heading);
    }
    if kind == Kind::Person {
        walking::carry_on(traffic.stubs, row, facing, record.velocity.into(), context.clock.now());
    }
    record.target = FragmentId::NONE;
    true
}
