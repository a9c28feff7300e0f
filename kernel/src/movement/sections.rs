//! Moves the trailing sections of long vehicles. A tram's sections follow its path. A trailer is pulled by its
//! hitch and so cuts corners, whether Throng or the host moves the vehicle.

use bytemuck::Zeroable;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::{Lookout, Traffic, driving};
use crate::city::rules::AXLE_SHARE;
use crate::state::Context;
use crate::state::stubs::columns::LOOK;
use crate::state::stubs::kind_at;
use crate::state::stubs::trains::{Trailer, Train};
use crate::{Kind, Mode};

/// A hitch that moves further than this in one step has been teleported.
const JUMP_M: f32 = 30.0;
/// Cosine and sine of the maximum angle between a trailer and the section in front: 90 degrees.
const JACK_KNIFE: Vec2 = Vec2::Y;
/// A trailer's maximum slope.
const MAX_RISE: f32 = 0.5;
/// Sections that are aligned to within this sine need no update while their vehicle drives straight.
const STRAIGHT_SINE: f32 = 1.0e-3;

/// Creates the sections of a newly placed vehicle, if its class has any.
pub(crate) fn couple(context: &Context, traffic: &mut Traffic, row: usize) {
    let look = traffic.stubs.table(Kind::Vehicle)[LOOK][row];
    let class = context.classes.of(look);
    if class.trailers > 0 {
        let mut train = Train {
            stub: traffic.stubs.handle(Kind::Vehicle.at(row)),
            count: class.trailers.into(),
            half_m: [class.trailer_length_m / 2.0, context.classes.size_m(look)[1] / 2.0],
            coupling_m: class.coupling_m,
            ..Train::zeroed()
        };
        follow(&traffic.view().now(context), &mut train, true);
        traffic.stubs.trains.add(train);
    }
}

/// Updates every vehicle's sections to match its current pose.
pub(crate) fn run(context: &Context, traffic: &mut Traffic) {
    let mut trains = std::mem::take(&mut traffic.stubs.trains.0);
    let lookout = traffic.view().now(context);
    trains.retain_mut(|train| follow(&lookout, train, false));
    traffic.stubs.trains.0 = trains;
}

/// A train as [`run`] will leave it.
pub(crate) fn moved(lookout: &Lookout, train: &Train) -> Train {
    let mut train = *train;
    follow(lookout, &mut train, false);
    train
}

/// Returns whether the vehicle still exists.
fn follow(lookout: &Lookout, train: &mut Train, is_new: bool) -> bool {
    let Lookout { context, stubs, time, .. } = *lookout;
    let Some(at) = stubs.find(train.stub).filter(|&at| kind_at(at) == Some(Kind::Vehicle)) else {
        return false;
    };
    let slot = stubs.slots[train.stub.0.index()];
    let look = stubs.tiles.vehicles.courses[slot.block()].look[slot.row()];
    let (position, facing) = (stubs.position(at, time), stubs.facing(at, time));
    let half_length_m = context.classes.size_m(look)[0] / 2.0;
    let hitch = -(facing * half_length_m).extend(0.0);
    let moved = (position + hitch.as_dvec3() - DVec3::from(train.hitch)).as_vec3();
    train.hitch = (position + hitch.as_dvec3()).into();

    let is_placed = is_new || moved.length() > JUMP_M;
    let is_in_line =
        |it: &Trailer| it.rise == 0.0 && facing.perp_dot(it.along.into()).abs() < STRAIGHT_SINE;
    if !is_placed
        && moved.z == 0.0
        && facing.perp_dot(moved.xy()).abs() < STRAIGHT_SINE
        && train.trailers().iter().all(is_in_line)
    {
        return true;
    }
    let is_tram = context.classes.of(look).mode == Mode::Tram;
    // A replica's tram holds no lanes, but knows its line.
    let run = (is_tram && context.is_replica()).then(|| stubs.runs.of(train.stub)).flatten();
    let section_behind = |behind_m: f32, half_m: f32| match run {
        None => driving::section_behind(lookout, slot, behind_m, half_m),
        Some(run) => {
            let service = &context.city.lines()[run.line as usize];
            let middle_m = service.metres_near(run.segment.start_m, position) - behind_m;
            let [back, front] =
                [-2.0, 2.0].map(|side| service.point_at(middle_m + side * AXLE_SHARE * half_m).0);
            (back.midpoint(front), (front - back).as_vec3())
        }
    };
    if run.is_some() || ((is_placed || is_tram) && stubs.lane(at).is_some()) {
        let (half_m, pitch_m) = (train.half_m[0], 2.0 * train.half_m[0] + train.coupling_m);
        for (trailer, number) in train.trailers.iter_mut().zip(1..=train.count) {
            let behind_m = half_length_m + number as f32 * pitch_m - half_m;
            let (middle, way) = section_behind(behind_m, half_m);
            let level_m = way.xy().length().max(0.1);
            let (along, rise) = (
                way.xy().normalize_or(facing).into(),
                (way.z / level_m).clamp(-MAX_RISE, MAX_RISE),
            );
            *trailer = Trailer {
                offset: (middle - position).as_vec3().clamp_length_max(99.0).into(),
                along,
                rise,
            };
        }
    } else {
        pull(train, (hitch, facing), if is_placed { None } else { Some(moved) });
    }
    true
}

/// Drags each trailer after its hitch. `moved` is the first hitch's displacement; `None` puts the trailers in line.
fn pull(train: &mut Train, (mut hitch, mut facing): (Vec3, Vec2), mut moved: Option<Vec3>) {
    let (half_m, drawbar_m) = (train.half_m[0], train.coupling_m + train.half_m[0]);
    for trailer in &mut train.trailers[..train.count as usize] {
        let old = Vec2::from(trailer.along).extend(trailer.rise);
        let way = moved.map_or(facing.extend(0.0), |moved| {
            let along = trail(old.xy(), moved.xy(), drawbar_m);
            let side = JACK_KNIFE * Vec2::new(1.0, 1.0_f32.copysign(facing.perp_dot(along)));
            let along = if along.dot(facing) < JACK_KNIFE.x { facing.rotate(side) } else { along };
            let rise = old.z + (moved.z - old.z * moved.xy().length().min(drawbar_m)) / drawbar_m;
            along.extend(rise.clamp(-MAX_RISE, MAX_RISE))
        });
        *trailer = Trailer {
            offset: (hitch - way * drawbar_m).into(),
            along: way.xy().into(),
            rise: way.z,
        };
        moved = moved.map(|moved| moved - (way - old) * (drawbar_m + half_m));
        (hitch, facing) = (hitch - way * (drawbar_m + half_m), way.xy());
    }
}

/// A trailer's direction after its hitch has moved in a straight line by `moved`. The trailer follows a tractrix:
/// the tangent of half its angle to the line falls by a factor of e per drawbar length.
fn trail(along: Vec2, moved: Vec2, drawbar_m: f32) -> Vec2 {
    let Some(way) = moved.try_normalize().filter(|_| moved.length() > 1.0e-5) else { return along };
    // In reverse it is the same curve, run the other way.
    let sign = 1.0_f32.copysign(way.dot(along));
    let way = way * sign;
    let tangent = way.perp_dot(along) / (1.0 + way.dot(along))
        * libm::expf(-sign * moved.length() / drawbar_m);
    way.rotate(Vec2::new(1.0 - tangent * tangent, 2.0 * tangent)).normalize_or(along)
}
