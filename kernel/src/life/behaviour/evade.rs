//! Evasive tasks: dodging an oncoming body, and taking cover.

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_layouts::Location;

use super::Act;
use super::perform::Move;
use super::routine::Memory;
use super::turn::Thinker;
use crate::movement::Lookout;
use crate::movement::driving::PANIC_BRAKING_MPS2;
use crate::movement::oncoming::Oncoming;
use crate::movement::open_ground::{OpenGround, Surface};
use crate::movement::outline::Outline;
use crate::state::parked_cars::ParkedCars;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::tiles::Slot;
use crate::state::view::Solid;
use crate::{Activity, Kind};

/// A person jumps this far clear of a vehicle's path, and does not move if it is already this far clear.
const CLEARANCE_M: f32 = 0.8;
const SAFE_M: f32 = 0.45;
/// The offsets along the vehicle's path at which a refuge is tried, and the search radius.
const ALONG_M: [f32; 5] = [0.0, 1.5, -1.5, 3.0, -3.0];
const DODGE_REACH_M: f32 = 6.0;
/// A person nearer than this to a vehicle's path would be hit, and so runs away. The slants are the directions that
/// it tries, as tangents, and the distance is the shortest useful run.
const GRAZING_M: f32 = 0.15;
const FLEEING_SLANTS: [f32; 5] = [0.0, 0.2, -0.2, 0.6, -0.6];
const MIN_FLEEING_M: f32 = 1.5;
/// The cost of a refuge on the road, and of one in the way of traffic, in metres of running.
const ROAD_COST_M: f32 = 1.0;
const TRAFFIC_COST_M: f32 = 8.0;
const TRAFFIC_SECONDS: f32 = 2.5;
/// The gap that a person needs from a car.
const CAR_GAP_M: f32 = 0.35;
/// The search radius for cover, the distance at which a person crouches behind it, and the arrival tolerance.
const COVER_REACH_M: f32 = 20.0;
const CROUCHING_M: f32 = 0.55;
const ARRIVAL_TOLERANCE_M: f64 = 1.0;
/// In a world without buildings, a line of sight counts as blocked if this much of it is off every road and footway.
const WALL_M: f32 = 4.0;
const STANDING_MPS: f32 = 0.15;
/// The sine of the minimum angle at which a vehicle counts as crossing another's path.
const CROSSING: f32 = 0.7;

/// How a task has chosen to reach its refuge.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Undecided,
    Straight,
    ByLanes,
    Nowhere,
}

fn remember(memory: &mut Memory, point: DVec3, choice: Choice) {
    *memory = [point.x.to_bits(), point.y.to_bits(), point.z.to_bits(), choice as u64];
}

fn recall(&[x, y, z, choice]: &Memory) -> (DVec3, Choice) {
    let all = [Choice::Undecided, Choice::Straight, Choice::ByLanes, Choice::Nowhere];
    (DVec3::from([x, y, z].map(f64::from_bits)), all[choice as usize % all.len()])
}

/// The ground round a person, and the stationary cars on it.
struct Scene<'a> {
    lookout: Lookout<'a>,
    parked_cars: &'a ParkedCars,
    place: DVec3,
    reach_m: f32,
    ground: OpenGround<'a>,
}

impl<'a> Scene<'a> {
    fn new(lookout: Lookout<'a>, parked_cars: &'a ParkedCars, place: DVec3, reach_m: f32) -> Self {
        Self {
            lookout,
            parked_cars,
            place,
            reach_m,
            ground: OpenGround::survey(lookout.context, place, reach_m, |_| true),
        }
    }

    fn standing_cars(&self) -> impl Iterator<Item = Outline> {
        let parked = (self.parked_cars.near(self.place, self.reach_m))
            .map(|car| Outline::of_parked(car, self.place.xy()));
        let on_lanes =
            self.lookout.vehicles_around(self.place, self.reach_m).map(|(_, solid)| solid);
        let loose = self.lookout.context.view.bodies.loose().iter().copied().filter(|it| {
            !it.is_person() && it.position.distance(self.place) < f64::from(self.reach_m)
        });
        let stands = |solid: &Solid| solid.velocity.length() < STANDING_MPS;
        parked.chain(
            on_lanes.chain(loose).filter(stands).map(|solid| Outline::of(&solid, self.place.xy())),
        )
    }

    fn world(&self, point: Vec2) -> DVec3 {
        self.place + point.extend(0.0).as_dvec3()
    }

    /// The best place to jump to. In a passage that is too narrow for that, the person runs ahead of the vehicle.
    fn refuge(&self, corridor: &Outline) -> Vec2 {
        let (mut best, left) = ((f32::MAX, Vec2::ZERO), corridor.along.perp());
        let sides = [1.0, -1.0].map(|side| {
            (corridor.centre.dot(left) + side * (corridor.half_m.y + CLEARANCE_M)) * left
        });
        let mut reaches = [[1.0_f32; ALONG_M.len()]; 2];
        let goal = |side: usize, along: usize| sides[side] + corridor.along * ALONG_M[along];
        for car in self.standing_cars() {
            let person = Outline { centre: Vec2::ZERO, along: left, half_m: Vec2::ZERO };
            let gap_limit_m = CAR_GAP_M.min(0.9 * car.gap_m(&person));
            for (side, along) in
                (0..2).flat_map(|side| (0..ALONG_M.len()).map(move |along| (side, along)))
            {
                let share = car.meeting_seconds(&person, goal(side, along), gap_limit_m);
                reaches[side][along] = reaches[side][along].min(share.unwrap_or(1.0));
            }
        }
        for (side, along) in
            (0..2).flat_map(|side| (0..ALONG_M.len()).map(move |along| (side, along)))
        {
            let point = self.ground.open_part(goal(side, along) * reaches[side][along]);
            let short_m = (corridor.half_m.y + CLEARANCE_M
                - corridor.local(point - corridor.centre).y.abs())
            .max(0.0);
            let mut cost =
                point.length() + short_m * if short_m > CLEARANCE_M - SAFE_M { 20.0 } else { 2.0 };
            if cost < best.0 && self.ground.surface(point) == Surface::Road {
                let has_traffic =
                    self.lookout.is_under_vehicle(self.world(point), TRAFFIC_SECONDS, Slot::NONE);
                cost += if has_traffic { TRAFFIC_COST_M } else { ROAD_COST_M };
            }
            if cost < best.0 {
                best = (cost, point);
            }
        }
        let is_trapped =
            corridor.local(best.1 - corridor.centre).y.abs() < corridor.half_m.y + GRAZING_M;
        if is_trapped { self.way_ahead_of(corridor).unwrap_or(best.1) } else { best.1 }
    }

    /// The furthest place that a person can run to ahead of a vehicle, if running is worth it.
    fn way_ahead_of(&self, corridor: &Outline) -> Option<Vec2> {
        let ways =
            FLEEING_SLANTS.map(|slant| corridor.along.rotate(Vec2::new(1.0, slant).normalize()));
        let points = ways.into_iter().map(|way| self.ground.open_part(way * self.reach_m));
        points
            .max_by(|a, b| a.dot(corridor.along).total_cmp(&b.dot(corridor.along)))
            .filter(|point| point.length() > MIN_FLEEING_M)
    }

    /// The nearest place that is hidden from a threat: behind a car, or else round a corner.
    fn cover(&self, threat: Vec2) -> (Vec2, Choice) {
        let nearest = |a: &Vec2, b: &Vec2| a.length_squared().total_cmp(&b.length_squared());
        let is_worth_it = |point: &Vec2| {
            point.length() < self.reach_m && point.distance(threat) > 0.7 * threat.length()
        };
        let behind = |car: Outline| {
            let away = car.local(car.centre - threat).normalize_or(Vec2::Y);
            let edge_m =
                ((car.half_m + CROUCHING_M) / away.abs().max(Vec2::splat(1.0e-3))).min_element();
            car.centre + car.along.rotate(away) * edge_m
        };
        let is_open = |point: &Vec2| self.ground.open_part(*point) == *point;
        if let Some(point) =
            self.standing_cars().map(behind).filter(is_worth_it).filter(is_open).min_by(nearest)
        {
            return (point, Choice::Straight);
        }
        let context = self.lookout.context;
        let is_hidden = |point: &Vec2| {
            if context.config.buildings {
                return context.has_wall_between(self.world(threat), self.world(*point));
            }
            let toward = (threat - *point).normalize_or_zero();
            let samples = (1..point.distance(threat).min(self.reach_m) as u8)
                .map(|metres| *point + toward * f32::from(metres));
            let unknown = samples.filter(|it| {
                it.length() < self.reach_m && self.ground.surface(*it) == Surface::Unknown
            });
            unknown.count() as f32 >= WALL_M
        };
        let footways =
            self.ground.strips().iter().filter(|strip| !strip.is_road && self.ground.is_whole());
        let places = footways.flat_map(|strip| {
            let (along, nearest) =
                (strip.span.xy().normalize_or_zero(), strip.nearest(Vec2::ZERO).xy());
            [-8.0, 0.0, 8.0].map(|along_m| strip.nearest(nearest + along * along_m).xy())
        });
        let hidden = places.filter(is_worth_it).fold(None, |best: Option<Vec2>, point| {
            if best.is_none_or(|best| nearest(&point, &best).is_lt()) && is_hidden(&point) {
                Some(point)
            } else {
                best
            }
        });
        hidden.map_or((Vec2::ZERO, Choice::Nowhere), |point| (point, Choice::ByLanes))
    }
}

impl Thinker<'_> {
    pub fn dodge(&self, location: Location, memory: &mut Memory) -> Move {
        let lookout = self.lookout();
        let own = lookout.solid_of(location);
        let Some(Oncoming { corridor, .. }) =
            Oncoming::find(self.context, &own, self.own_lane(location))
        else {
            return Act::Complete.into();
        };
        let outline = Outline::of(&own, own.position.xy());
        if self.stubs.kind(location) == Kind::Vehicle {
            let stopping =
                own.velocity * (own.velocity.length() / (2.0 * PANIC_BRAKING_MPS2) + 0.2);
            let stops_clear = outline.swept(stopping).gap_m(&corridor) > 0.0
                && self.stubs.lane(location).is_some();
            let left = corridor.along.perp();
            let is_past = self.stubs.lane(location).is_some()
                && outline.gap_m(&corridor) > SAFE_M
                && own.along.dot(left) * corridor.centre.dot(left).signum() < -CROSSING;
            if is_past {
                return Act::Complete.into();
            }
            return Move::aim(if stops_clear { Aim::Brake } else { Aim::Dash }, own.position);
        }
        let is_clear = |point: DVec3| {
            corridor.shifted((own.position - point).xy().as_vec2()).edge().gap_m > SAFE_M
        };
        let (point, choice) = recall(memory);
        if choice == Choice::Undecided
            && is_clear(own.position + (own.velocity * 0.4).extend(0.0).as_dvec3())
            && is_clear(own.position)
            && self.stubs.lane(location).is_some()
        {
            let coming = own.position
                - (corridor.along * corridor.half_m.x - corridor.centre).extend(0.0).as_dvec3();
            return Act::Stand(coming.into(), Activity::Watching).into();
        }
        if choice == Choice::Undecided || !is_clear(point) {
            let scene = Scene::new(lookout, self.parked_cars, own.position, DODGE_REACH_M);
            remember(memory, scene.world(scene.refuge(&corridor)), Choice::Straight);
        }
        Move::aim(Aim::Dash, recall(memory).0)
    }

    pub fn take_cover(&self, location: Location, threat: DVec3, memory: &mut Memory) -> Move {
        let position = self.position(location);
        if recall(memory).1 == Choice::Undecided {
            let scene = Scene::new(self.lookout(), self.parked_cars, position, COVER_REACH_M);
            let (point, choice) = scene.cover((threat - position).xy().as_vec2());
            remember(memory, scene.world(point), choice);
        }
        match recall(memory) {
            (point, Choice::Straight) => Move::aim(Aim::Dash, point).showing(Activity::Cowering),
            (point, Choice::ByLanes)
                if point.xy().distance(position.xy()) > ARRIVAL_TOLERANCE_M
                    && self.mind.way.journey != super::Journey::Arrived =>
            {
                Act::GoTo(point.into()).into()
            }
            _ => {
                remember(memory, position, Choice::Nowhere);
                if self.is_in_the_road(location) {
                    Act::Shun(threat.into())
                } else {
                    Act::Stand(threat.into(), Activity::Cowering)
                }
                .into()
            }
        }
    }
}
