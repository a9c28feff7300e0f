//! Answers a driver's request with a manoeuvre, or queues the next kind of manoeuvre to try.

use bytemuck::Zeroable;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::goals::{Goal, GoalFinder};
use super::search::ARC_M;
use super::site::{ObstacleKind, REACH_M, solid_in};
use super::{Planner, TRAFFIC_M, drive, driven_vehicle};
use crate::base::classes::Access;
use crate::movement::outline::Outline;
use crate::movement::routes::Routes;
use crate::movement::{Lookout, Traffic, driving};
use crate::state::Context;
use crate::state::junctions::Turn;
use crate::state::junctions::manoeuvres::{
    Escape, MAX_MANOEUVRES, Manoeuvre, ManoeuvreFlags, Manoeuvres, Mark, Obstruction, Request,
};
use crate::state::stubs::driver::FAR_M;
use crate::state::stubs::intent::Conduct;
use crate::state::view::Solid;
use crate::{City, Kind};

/// A driver that has found no way past for this long treats the street as blocked.
const SHUT_SECONDS: f32 = 4.0;
/// The same limit when nearby vehicles are waiting, as they may be what blocks the driver.
const BUSY_SHUT_SECONDS: f32 = 30.0;
/// A driver tries to turn round for this long before it reverses out.
const BACKING_SECONDS: f32 = 12.0;
/// How far a driver reverses along its lane before it searches again.
const MIN_BACKING_M: f32 = 4.0;
const MAX_BACKING_M: f32 = 24.0;
/// Maximum number of lanes before an obstacle that are marked as leading only to the obstacle.
const MAX_MARKED: usize = 16;

/// The vehicle that requested the search.
struct Requester {
    solid: Solid,
    from: Mark,
    stood_seconds: f32,
    /// The index of its manoeuvre, if one is under way.
    index: Option<usize>,
}

impl Planner {
    pub(super) fn answer(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        routes: &Routes,
        Request { stub, escape }: Request,
    ) {
        let lookout = traffic.view().now(context);
        let Some(at) = driven_vehicle(lookout.stubs, stub) else { return };
        let Some(requester) = Requester::of(&lookout, at) else { return };
        let cell = context.city.cell_index(lookout.stubs.fragment(at).cell());
        self.site.survey(&lookout, &requester.solid, cell);
        if escape == Escape::PastQueue {
            self.site.obstacles.iter_mut().for_each(|it| it.obstacle_kind = ObstacleKind::Fixed);
        }
        let mut finder =
            GoalFinder::new(lookout, &self.site, &mut self.goals, requester.stood_seconds);
        finder.runs_lights = lookout.stubs.intent(at).has(Conduct::RUNS_LIGHTS);
        let mut goal = None;
        match escape {
            Escape::PastBus | Escape::PastQueue | Escape::Onward => finder.look_onward(
                requester.from,
                requester.stood_seconds >= driving::JAM_SECONDS,
                &|lane| driving::lane_after(&lookout, routes, at, lane),
            ),
            Escape::TurnRound => finder.look_aside(requester.from),
            Escape::BackOut => {
                // Further back there may be a junction, or a gap between the parked cars to turn in.
                let may_help = finder.has_junction_behind(requester.from)
                    || (requester.stood_seconds > BUSY_SHUT_SECONDS
                        && finder.has_lane_aside(requester.from));
                if may_help {
                    goal = back_out(&finder, requester.from, &mut self.search.path)
                }
            }
        }
        let GoalFinder { blocked, has_met_red, .. } = finder;
        if !self.goals.is_empty() {
            self.site.map(&lookout, requester.stood_seconds);
            goal = self.search.run(&self.site, &self.goals);
        }

        if let Some(goal) = goal {
            let new = self.manoeuvre_to(&goal, &requester, escape);
            // A vehicle that is already under way starts at once, so no other may be about to cross its new path.
            if requester.index.is_none() || !is_crossed(&lookout, &new) {
                reserve_ground(&mut traffic.junctions.manoeuvres, new, requester.index);
            }
            return;
        }
        let (manoeuvres, now) = (&mut traffic.junctions.manoeuvres, Turn::now(&context.clock));
        // Vehicles stopped for another manoeuvre or for a light will soon be out of the way.
        let is_busy = (manoeuvres.active.iter())
            .any(|it| it.stub != stub && it.is_near(requester.solid.position, REACH_M / 4.0));
        let Mark { lane, offset_m } = requester.from;
        let is_shut = requester.stood_seconds
            > if is_busy || has_met_red { BUSY_SHUT_SECONDS } else { SHUT_SECONDS }
            || manoeuvres.is_obstructed(lane, offset_m);
        let may_back_out = requester.index.is_some() || requester.stood_seconds > BACKING_SECONDS;
        let escape = match escape {
            Escape::Onward if is_shut => {
                for (at, middle) in blocked.into_iter().flatten() {
                    let obstacle =
                        self.site.origin.xy().as_vec2() + self.site.facing.rotate(middle);
                    let new = Obstruction { at, obstacle: obstacle.into(), since: now };
                    obstruct(&context.city, manoeuvres, new, &mut { MAX_MARKED });
                }
                Escape::TurnRound
            }
            Escape::TurnRound if may_back_out && manoeuvres.is_obstructed(lane, offset_m) => {
                Escape::BackOut
            }
            _ => return,
        };
        manoeuvres.request(Request { stub, escape }, true);
    }

    /// The manoeuvre along the path that was found.
    fn manoeuvre_to(&self, to: &Goal, requester: &Requester, escape: Escape) -> Manoeuvre {
        let mut flags = match escape {
            Escape::PastBus => ManoeuvreFlags::PASSES_BUS,
            Escape::BackOut => ManoeuvreFlags::BACKS_OUT,
            _ => ManoeuvreFlags::empty(),
        };
        flags.set(ManoeuvreFlags::UNDER_WAY, requester.index.is_some());
        let mut new = Manoeuvre {
            stub: requester.solid.stub,
            from: requester.from,
            to: to.mark,
            signal: to.signal,
            flags: flags.bits(),
            ..Manoeuvre::zeroed()
        };
        drive::set_path(&mut new, &self.site, &self.search.path);
        new
    }
}

/// Whether any vehicle would be unable to stop short of a manoeuvre's ground.
fn is_crossed(lookout: &Lookout, manoeuvre: &Manoeuvre) -> bool {
    let (origin, reach_m) = (DVec3::from(manoeuvre.origin), manoeuvre.radius_m + TRAFFIC_M);
    let mut vehicles = lookout.stubs.slots_around(lookout.context, Kind::Vehicle, origin, reach_m);
    vehicles.any(|(slot, _)| driving::would_run_into(lookout, slot, manoeuvre))
}

/// Reserves a manoeuvre's ground, unless part of it is already reserved. Replaces the manoeuvre at `index`, if given.
fn reserve_ground(manoeuvres: &mut Manoeuvres, new: Manoeuvre, index: Option<usize>) {
    let origin = DVec3::from(new.origin);
    let shapes = |it: &Manoeuvre| {
        let (it, count) = (*it, it.poses().len());
        (it.passed as usize..count)
            .map(move |pose| Outline::of(&it.solid_at(&it.poses[pose]), origin.xy()))
    };
    let clashes = |other: &Manoeuvre| {
        other.stub != new.stub
            && other.is_near(origin, new.radius_m)
            && (other.reserved().map(|solid| Outline::of(&solid, origin.xy())))
                .any(|its| shapes(&new).any(|own| own.gap_m(&its) < 0.0))
    };
    match index {
        _ if manoeuvres.active.iter().any(clashes) => {}
        Some(index) => manoeuvres.active[index] = new,
        None if manoeuvres.active.len() < MAX_MANOEUVRES => manoeuvres.active.push(new),
        None => {}
    }
}

impl Requester {
    /// The vehicle at `at`, if it is still stopped and its request is still unanswered.
    fn of(lookout: &Lookout, at: throng_layouts::Location) -> Option<Self> {
        let (stubs, active) = (lookout.stubs, &lookout.junctions.manoeuvres.active);
        let index = active.iter().position(|it| it.stub == stubs.handle(at));
        if let Some(it) = index.map(|index| &active[index]) {
            let Manoeuvre { from, stood_seconds, .. } = *it;
            return (it.has(ManoeuvreFlags::UNDER_WAY) && stood_seconds > 0.0).then(|| Self {
                solid: drive::current_solid(it),
                from,
                stood_seconds,
                index,
            });
        }
        let (lane, slot) = (stubs.lane(at)?, stubs.slot(Kind::Vehicle, at.row()));
        let from =
            Mark { lane, offset_m: stubs.lane_offset_m(lookout.context, Kind::Vehicle, at.row()) };
        let stood_seconds = stubs.drivers[slot.block()].stood_seconds[slot.row()];
        let solid = solid_in(lookout, slot);
        (solid.velocity == Vec2::ZERO).then_some(Self { solid, from, stood_seconds, index })
    }
}

/// Builds a reversing path along a vehicle's lanes, as far as they are clear, and returns its end.
fn back_out(finder: &GoalFinder, mut mark: Mark, path: &mut Vec<(Vec3, Vec2)>) -> Option<Goal> {
    path.clear();
    path.push((Vec3::ZERO, Vec2::X));
    let mut end = None;
    while (path.len() as f32) * ARC_M < MAX_BACKING_M {
        let Some(behind) = finder.behind(mark, ARC_M) else { break };
        let ((middle, along), (last, last_along)) = (finder.pose_at(behind), path[path.len() - 1]);
        let is_smooth = middle.distance(last - last_along.extend(0.0) * ARC_M) < 0.3 * ARC_M;
        let is_blocked = |way_m: f32| {
            finder.behind(behind, way_m).is_some_and(|mark| finder.obstacle_at(mark).is_some())
        };
        if !is_smooth || is_blocked(0.0) || is_blocked(1.0) {
            break;
        }
        path.push((middle, along));
        mark = behind;
        if finder.may_stand_at(mark) && path.len() as f32 * ARC_M > MIN_BACKING_M {
            end = Some((path.len(), Goal::new(mark, middle, along)));
        }
    }
    let (len, goal) = end?;
    path.truncate(len);
    Some(goal)
}

/// Marks a place as obstructed, along with up to `left` preceding lanes that lead nowhere else.
fn obstruct(city: &City, manoeuvres: &mut Manoeuvres, new: Obstruction, left: &mut usize) {
    manoeuvres.obstruct(new);
    for lane in city.previous_lanes(new.at.lane).filter(|&lane| city.lane(lane).is_some()) {
        if *left > 0
            && city
                .next_lanes(lane)
                .all(|next| manoeuvres.is_obstructed(next, 0.0) || !city.allows(next, Access::CAR))
        {
            *left -= 1;
            let at = Mark { lane, offset_m: FAR_M };
            obstruct(city, manoeuvres, Obstruction { at, ..new }, left);
        }
    }
}
