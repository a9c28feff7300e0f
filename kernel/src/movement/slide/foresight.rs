//! Predicts whether a vehicle dot will touch a vehicle stub before the dot could fade out.
//!
//! A dot cannot brake, and stubs do not see dots. But a dot's path is known exactly and a stub stays on the lanes
//! that it holds, so both are simulated forward, with a growing margin for changes in the stub's speed.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Kind;
use crate::base::classes::{Modes, is_large};
use crate::base::clock::LONG_ROUND_SECONDS;
use crate::city::cell::TrackFlags;
use crate::city::gait::LaneKeeping;
use crate::city::rules::{AXLE_SHARE, LARGEST_M};
use crate::city::{City, FragmentId, LaneId};
use crate::movement::outline::direction_of;
use crate::movement::place::Placement;
use crate::state::Context;
use crate::state::dots::record::Dot;
use crate::state::stubs::Stubs;
use crate::state::stubs::tiles::Slot;
use crate::state::view::{Spot, Watcher};

/// The number of future moments at which the two are compared.
const SAMPLES: usize = 8;
/// The acceleration and the deceleration that the prediction allows for in a stub.
const GAINING_MPS2: f32 = 2.5;
const BRAKING_MPS2: f32 = 5.0;
/// The lateral margin round a stub, and its growth rate. The margin must stay below the gap between two lanes.
const BESIDE_M: f32 = 0.15;
const DRIFT_MPS: f32 = 0.25;
/// The lateral acceleration with which bends may take the two off their current straight lines.
const BENDING_MPS2: f32 = 10.0;
/// Members further apart in height are on different levels.
const LEVEL_M: f32 = 3.0;
/// Bounds the search along chains of very short fragments.
const MAX_FRAGMENTS: u32 = 48;
/// The view is widened by this fraction of the distance, in case the camera starts to turn.
const VIEW_SLACK: f32 = 0.35;

/// The prediction horizon: one fade, plus the time until the next check.
pub(super) fn horizon_seconds(context: &Context) -> f32 {
    context.ramp.seconds() + LONG_ROUND_SECONDS + context.clock.dt()
}

/// A dot and a stub whose straight-line extrapolations stay further apart than this, plus the lengths of their
/// trailers, cannot touch.
pub(super) fn slack_m(seconds: f32) -> f32 {
    LARGEST_M[1][0] + 0.5 * BENDING_MPS2 * seconds * seconds
}

/// The maximum distance from which a dot can touch a stub within the horizon.
pub(crate) fn reach_m(context: &Context) -> f32 {
    2.0 * context.city.top_speed_mps * horizon_seconds(context)
        + LARGEST_M[1][0]
        + context.classes.trailing_m()
}

/// Returns a test of whether an observer may see a vehicle at a point within the horizon.
#[inline]
fn may_see<'a>(context: &Context, watcher: &'a Watcher) -> impl Fn(Vec3) -> bool + use<'a> {
    let seconds = horizon_seconds(context);
    let way_m = watcher.reach.vehicles.closing_mps * seconds
        + LARGEST_M[1][0]
        + context.classes.trailing_m();
    let sweeps = watcher.sight.sweeps(&watcher.last_sight, seconds / context.clock.dt());
    move |point| {
        let distance_m = watcher.level_distance_squared(point).sqrt();
        distance_m < watcher.observer.view_m + way_m
            && (sweeps || watcher.sight.sees(point, way_m + VIEW_SLACK * distance_m))
    }
}

/// Like [`may_see`], for any observer whose range includes `cell`.
#[inline]
pub(crate) fn may_be_seen(context: &Context, cell: usize, point: Vec3) -> bool {
    context.view.ranging_in(cell).any(|(_, watcher)| may_see(context, watcher)(point))
}

/// Whether a vehicle dot that is about to be created would touch a stub in view, other than the one in slot `except`.
pub(crate) fn would_touch_any(
    context: &Context,
    stubs: &Stubs,
    (dot, spot): (&Dot, &Spot),
    except: Option<Slot>,
) -> bool {
    spot.kind == Kind::Vehicle
        && may_be_seen(context, spot.cell, spot.point)
        && stubs.slots_around(context, Kind::Vehicle, spot.point.as_dvec3(), reach_m(context)).any(
            |(slot, _)| {
                Some(slot) != except && will_touch(context, Driven::Stub(stubs, slot), (dot, spot))
            },
        )
}

/// An oriented box in world space.
#[derive(Clone, Copy)]
struct Footprint {
    middle: Vec3,
    along: Vec2,
    half_m: Vec2,
}

impl Footprint {
    fn reach_m(&self, way: Vec2) -> f32 {
        self.half_m.x * self.along.dot(way).abs() + self.half_m.y * self.along.perp_dot(way).abs()
    }

    fn meets(&self, other: &Self) -> bool {
        let way = other.middle - self.middle;
        let sides = [self.along, self.along.perp(), other.along, other.along.perp()];
        way.z.abs() < LEVEL_M
            && sides
                .into_iter()
                .all(|side| way.xy().dot(side).abs() < self.reach_m(side) + other.reach_m(side))
    }
}

/// A vehicle stub, or one that is about to be created.
#[derive(Clone, Copy)]
pub(crate) enum Driven<'a> {
    Stub(&'a Stubs, Slot),
    New(&'a Placement),
}

/// Whether a dot will touch a vehicle within the horizon.
pub(crate) fn will_touch(context: &Context, driven: Driven, (dot, spot): (&Dot, &Spot)) -> bool {
    let (now, seconds) = (context.clock.now(), horizon_seconds(context));
    let (middle, velocity) = match driven {
        Driven::Stub(stubs, slot) => (
            stubs.position_in(Kind::Vehicle, slot, now).as_vec3(),
            stubs.tiles.vehicles.block(slot.block()).velocity(slot.row(), now).xy(),
        ),
        Driven::New(placement) => (
            context.city.cells[placement.cell].origin.as_vec3() + placement.point,
            direction_of(context.city.track(placement.fragment).heading) * placement.speed_mps,
        ),
    };
    let (way, drift) =
        ((spot.point - middle).xy(), dot.velocity_mps(Kind::Vehicle).xy() - velocity);
    let nearest_seconds = (-way.dot(drift) / drift.length_squared().max(0.01)).clamp(0.0, seconds);
    let look = match driven {
        Driven::Stub(stubs, slot) => stubs.tiles.vehicles.courses[slot.block()].look[slot.row()],
        Driven::New(placement) => placement.look,
    };
    let slack_m = slack_m(seconds)
        + context.classes.of(look).trailing_m()
        + context.classes.of(dot.look).trailing_m();
    if (way + drift * nearest_seconds).length_squared() > slack_m * slack_m {
        return false;
    }
    let interval = seconds / SAMPLES as f32;
    // A fading dot's leg ends when its fade ends, so its timer does not tell when it leaves its fragment.
    let (home, track) = (&context.city.cells[spot.cell], context.city.track(spot.fragment));
    let left_m = (home.origin.as_vec3() + track.point(1.0, 0.0)).distance(spot.point);
    let build = context.classes.build(dot.look);
    let mut search = Search {
        context,
        stub: Forecast::new(context, driven, middle, velocity.length()),
        interval,
        look: dot.look,
        half_m: Vec2::from(build.size_m) / 2.0,
        trailing_m: build.rear_m - build.size_m[0] / 2.0,
        fragments_left: MAX_FRAGMENTS,
    };
    search.touches_from(
        spot.fragment,
        0,
        search.seconds_over(spot.fragment) * left_m / track.length_m,
    )
}

/// Where a vehicle may be at each sample. Computed only for the samples at which a dot is close.
struct Forecast<'a> {
    context: &'a Context,
    driven: Driven<'a>,
    /// If false, the vehicle may move in any direction.
    is_on_lane: bool,
    present: Footprint,
    speed_mps: f32,
    /// The length that the vehicle's trailers add.
    trailing_m: f32,
    /// The vector from the vehicle's point on its lane to its actual centre, computed lazily.
    shift: Option<Vec3>,
}

impl<'a> Forecast<'a> {
    fn new(context: &'a Context, driven: Driven<'a>, middle: Vec3, speed_mps: f32) -> Self {
        let city = &*context.city;
        let (look, heading, is_on_lane) = match driven {
            Driven::Stub(stubs, slot) => {
                let block = stubs.tiles.vehicles.block(slot.block());
                let (row, now) = (slot.row(), context.clock.now());
                (
                    block.courses.look[row],
                    block.heading(row, now),
                    block.statuses.lane[row].some().is_some(),
                )
            }
            Driven::New(placement) => {
                (placement.look, city.track(placement.fragment).heading, true)
            }
        };
        let half_m = Vec2::from(context.classes.size_m(look)) / 2.0;
        let present = Footprint { middle, along: direction_of(heading), half_m };
        let trailing_m = context.classes.of(look).trailing_m();
        Self { context, driven, is_on_lane, present, speed_mps, trailing_m, shift: None }
    }

    /// The vehicle's position and direction after `way_m` along its lanes, including its swerve.
    fn ahead(&self, way_m: f32) -> (Vec3, Vec2) {
        let (context, Footprint { along, half_m, .. }) = (self.context, self.present);
        let (stub, lane) = match self.driven {
            Driven::Stub(stubs, slot) => {
                (Some((stubs, slot)), stubs.vehicle_place(slot, context.clock.now()))
            }
            Driven::New(placement) => (None, Some((placement.lane(context), placement.offset_m))),
        };
        let Some((lane, offset_m)) = lane else { return (along.extend(0.0) * way_m, along) };
        let (city, later) = (&*context.city, || {
            stub.into_iter().flat_map(|(stubs, slot)| stubs.lanes_held_in(slot))
        });
        let [rear, front] = [-2.0 * AXLE_SHARE, 2.0 * AXLE_SHARE]
            .map(|side| point_on(city, lane, later(), offset_m + way_m + side * half_m.x));
        let along = (front - rear).xy().normalize_or(along);
        let right_m = stub.map_or(0.0, |(stubs, slot)| stubs.swerve_m(slot, offset_m + way_m));
        (rear.midpoint(front) - along.perp().extend(0.0) * right_m, along)
    }

    /// Whether a trailer may touch `other` within `seconds`, during which it travels at most `way_m`.
    fn trailer_meets(&self, other: &Footprint, way_m: f32, seconds: f32) -> bool {
        let Footprint { middle, along, half_m } = self.present;
        let meets = |middle: Vec3, along: Vec2, half_m: Vec2| {
            let half_m = half_m + Vec2::new(way_m / 2.0, DRIFT_MPS * seconds) + BESIDE_M;
            Footprint { middle: middle + along.extend(0.0) * (way_m / 2.0), along, half_m }
                .meets(other)
        };
        let train = match self.driven {
            Driven::Stub(stubs, slot) => stubs.trains.of(stubs.handle_in(Kind::Vehicle, slot)),
            Driven::New(_) => None,
        };
        match train {
            Some(train) => (train.trailers().iter()).any(|it| {
                meets(middle + Vec3::from(it.offset), it.along.into(), train.half_m.into())
            }),
            None => meets(
                middle - along.extend(0.0) * (half_m.x + self.trailing_m / 2.0),
                along,
                half_m.with_x(self.trailing_m / 2.0),
            ),
        }
    }

    /// Whether the vehicle may touch `other` at a sample.
    fn meets(&mut self, other: &Footprint, sample: usize, interval: f32) -> bool {
        let (seconds, speed_mps) = (sample as f32 * interval, self.speed_mps);
        let braking_seconds = seconds.min(speed_mps / BRAKING_MPS2);
        let min_m = braking_seconds * (speed_mps - 0.5 * BRAKING_MPS2 * braking_seconds);
        let max_m = seconds * (speed_mps + 0.5 * GAINING_MPS2 * seconds);
        let half_m = self.present.half_m
            + Vec2::new((max_m - min_m + speed_mps * interval) / 2.0, DRIFT_MPS * seconds)
            + BESIDE_M;
        let (Footprint { middle, along, .. }, way_m) = (self.present, (min_m + max_m) / 2.0);
        let straight = Footprint { middle: middle + along.extend(0.0) * way_m, along, half_m };
        if self.trailing_m > 0.0 && self.trailer_meets(other, max_m, seconds) {
            return true;
        }
        if sample == 0 {
            return straight.meets(other);
        }
        if !self.is_on_lane {
            let half_m = Vec2::splat(self.present.half_m.length() + max_m);
            return Footprint { middle, along, half_m }.meets(other);
        }
        let bent_m = way_m.min(0.5 * BENDING_MPS2 * seconds * seconds);
        let reach_m = half_m.length() + other.half_m.length() + bent_m;
        if straight.middle.xy().distance_squared(other.middle.xy()) > reach_m * reach_m {
            return false;
        }
        let shift = self.shift.unwrap_or_else(|| middle - self.ahead(0.0).0);
        let (point, along) = self.ahead(way_m);
        self.shift = Some(shift);
        Footprint { middle: point + shift, along, half_m }.meets(other)
    }
}

/// The point at an offset along `lane` and the `later` lanes, extrapolated straight beyond their ends.
fn point_on(
    city: &City,
    mut lane: LaneId,
    mut later: impl Iterator<Item = LaneId>,
    mut offset_m: f32,
) -> Vec3 {
    while offset_m > city.lane_row(lane).length_m
        && let Some(next) = later.next()
    {
        (offset_m, lane) = (offset_m - city.lane_row(lane).length_m, next);
    }
    let cell = city.cell(lane.cell());
    let track = cell.track_at(lane.index(), offset_m).1;
    cell.origin.as_vec3() + track.point((offset_m - track.lane_offset_m) / track.length_m, 0.0)
}

/// Follows a dot along its chain, and at a chain's end along every lane that it might take.
struct Search<'a> {
    context: &'a Context,
    look: u16,
    /// The length that the dot's trailers add.
    trailing_m: f32,
    stub: Forecast<'a>,
    interval: f32,
    half_m: Vec2,
    fragments_left: u32,
}

impl Search<'_> {
    fn lane_keeping(&self, fragment: FragmentId) -> LaneKeeping {
        let city = &*self.context.city;
        self.context.lane_keeping_at_end(
            Kind::Vehicle,
            self.look,
            city.cell(fragment.cell()),
            city.track(fragment),
        )
    }

    fn seconds_over(&self, fragment: FragmentId) -> f32 {
        let track = self.context.city.track(fragment);
        track.length_m / self.lane_keeping(fragment).speed_mps(track)
    }

    /// Whether the dot touches the stub at `sample` or later, if it leaves `fragment` after `end_seconds`.
    fn touches_from(&mut self, fragment: FragmentId, mut sample: usize, end_seconds: f32) -> bool {
        let city = &*self.context.city;
        let (cell, track, lane_keeping) =
            (city.cell(fragment.cell()), city.track(fragment), self.lane_keeping(fragment));
        let (velocity, along) =
            (track.span() / self.seconds_over(fragment), track.span().xy().normalize_or(Vec2::X));
        let half_m = self.half_m
            + Vec2::X * ((lane_keeping.speed_mps(track) * self.interval + self.trailing_m) / 2.0);
        let end = cell.origin.as_vec3() + track.point(1.0, lane_keeping.right_m)
            - along.extend(0.0) * (self.trailing_m / 2.0);
        // A long dot's tail swings out as it enters a fragment, which may be between two samples.
        let entering = Footprint { middle: end - track.span(), along, half_m };
        if is_large(self.half_m.x)
            && sample > 0
            && self.stub.meets(&entering, sample, self.interval)
        {
            return true;
        }
        while sample <= SAMPLES && sample as f32 * self.interval <= end_seconds {
            let middle = end - velocity * (end_seconds - sample as f32 * self.interval);
            if self.stub.meets(&Footprint { middle, along, half_m }, sample, self.interval) {
                return true;
            }
            sample += 1;
        }
        if sample > SAMPLES || self.fragments_left == 0 {
            return false;
        }
        self.fragments_left -= 1;
        let stands = Footprint { middle: end, along, half_m };
        let mut meets_standing =
            || (sample..=SAMPLES).any(|it| self.stub.meets(&stands, it, self.interval));
        if track.chain_next.some().is_none() && meets_standing() {
            return true;
        }
        let access = self.context.classes.access(self.look);
        let may_turn_off = access.modes == Modes::BICYCLE && track.flags.contains(TrackFlags::LAST);
        let mut go_on = |next: FragmentId| {
            self.touches_from(next, sample, end_seconds + self.seconds_over(next))
        };
        match track.chain_next.some() {
            Some(next) if !may_turn_off => go_on(next),
            _ => cell
                .next_lanes(&cell.lanes[usize::from(track.lane)])
                .filter(|&next| city.allows(next, access))
                .any(|next| {
                    go_on(FragmentId::new(next.cell(), city.lane_row(next).fragments().start))
                }),
        }
    }
}
