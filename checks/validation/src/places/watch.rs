//! Measures what a camera sees when it stands or walks among buildings.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use throng::city::{Lane, LaneFlags, LaneId};
use throng::{City, Config, DotOutput, EventKind, Input, Kind, Observer, Stub, World};
use throng_audit::{Changes, Picture, Walls};

use super::{EYE, NEAR_M, STEPS_PER_SECOND};
use crate::page::Result;

pub const MINUTES: usize = 5;
const WALKING_MPS: f64 = 1.4;
/// The walking camera looks at the point of its route that is this many steps ahead.
const LOOK_AHEAD_STEPS: usize = 40;
const AROUND_M: f64 = 150.0;
/// A person deeper than this inside a building counts as in a wall, unless a door is within `AT_DOOR_M`.
pub const IN_WALL_M: f64 = 0.1;
const AT_DOOR_M: f64 = 3.0;

pub struct Setting {
    pub city: Arc<City>,
    pub walls: Walls,
    pub start: DVec3,
}

/// Sums over runs. People are counted once per second.
#[derive(Default)]
pub struct Seen {
    pub went_in: u64,
    pub came_out: u64,
    pub near: u64,
    pub around: u64,
    /// Stubs, and then dots.
    pub in_walls: [u64; 2],
    pub people: u64,
    pub deepest_m: f64,
    pub pops: u64,
    pub fades: u64,
}

impl Setting {
    pub fn watch(&self, mut config: Config, is_walking: bool, seen: &mut Seen) -> Result<()> {
        config.dot_output = DotOutput::All;
        let (dt_seconds, no_walls) = (1.0 / STEPS_PER_SECOND as f64, Walls::default());
        let walls = if config.buildings { &self.walls } else { &no_walls };
        let steps = MINUTES * 60 * STEPS_PER_SECOND;
        let way = self.stroll(config.seed, steps + LOOK_AHEAD_STEPS, WALKING_MPS * dt_seconds)?;
        let (mut world, mut before) = (World::new(Arc::clone(&self.city), config)?, None);
        for step in 0..steps {
            let (eye, facing) = match is_walking {
                true => (
                    way[step],
                    (way[step + LOOK_AHEAD_STEPS] - way[step]).xy().normalize_or(DVec2::X),
                ),
                false => (
                    self.start,
                    DVec2::from_angle(step as f64 * dt_seconds * std::f64::consts::TAU / 60.0),
                ),
            };
            let observer = Observer::new((eye + EYE).into(), facing.as_vec2().extend(0.0).into());
            world.step(&Input::new(dt_seconds, &[observer]))?;
            let stubs: Vec<Stub> = world.stubs().collect();
            let picture = Picture::take(&world, &stubs, DVec3::ZERO, std::iter::once(observer));
            if let Some(before) = before.filter(|_| !world.frame().stats().filling) {
                let changes = Changes::between(&before, &picture, dt_seconds, walls);
                for pop in changes.pops.iter().flatten().chain(&changes.near_fades) {
                    eprintln!("step {step}, from {eye:.1}: {pop}");
                    seen.pops += 1;
                }
                seen.fades += changes.fades;
            }
            before = Some(picture);
            seen.hear(&world, eye);
            if step.is_multiple_of(STEPS_PER_SECOND) {
                seen.count(&world, &stubs, eye, walls);
            }
        }
        Ok(())
    }

    /// Returns a route as points one stride apart. It prefers footways that are above ground and not yet walked.
    fn stroll(&self, seed: u64, count: usize, stride_m: f64) -> Result<Vec<DVec3>> {
        let first =
            self.city.nearest_lane(self.start.into(), Kind::Person, NEAR_M).ok_or("no footway")?;
        let (mut lane, mut walked) = (first.lane, HashSet::<LaneId>::new());
        let (mut way, mut corners) = (Vec::new(), VecDeque::<DVec3>::new());
        let mut here =
            self.city.lane(lane).and_then(|it| it.points().next()).ok_or("no lane")?.into();
        while way.len() < count {
            if let Some(&corner) = corners.front() {
                here = DVec3::move_towards(here, corner, stride_m);
                way.push(here);
                corners.pop_front_if(|it| *it == here);
                continue;
            }
            let current = self.city.lane(lane).ok_or("no lane")?;
            corners.extend(current.points().skip(1).map(DVec3::from));
            walked.extend([lane].into_iter().chain(current.twin()));
            let dislike = |it: &Lane| {
                let whim = (u64::from(it.id().to_bits()) + way.len() as u64 + seed)
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                (it.flags().contains(LaneFlags::TUNNEL), walked.contains(&it.id()), whim)
            };
            let next = current.next().chain(current.twin()).filter_map(|id| self.city.lane(id));
            lane = next.min_by_key(dislike).ok_or("the camera's route ends")?.id();
        }
        Ok(way)
    }
}

impl Seen {
    fn hear(&mut self, world: &World, eye: DVec3) {
        let is_near =
            |id| world.city().door(id).is_some_and(|it| eye.distance(it.position.into()) < NEAR_M);
        for event in world.frame().events() {
            match event.kind {
                EventKind::WentIn { door, .. } => self.went_in += u64::from(is_near(door)),
                EventKind::CameOut { door, .. } => self.came_out += u64::from(is_near(door)),
                _ => {}
            }
        }
    }

    fn count(&mut self, world: &World, stubs: &[Stub], eye: DVec3, walls: &Walls) {
        let on_foot = stubs
            .iter()
            .filter(|it| it.kind == Kind::Person && it.vehicle.is_none() && it.alpha > 0.0);
        let frame = world.frame();
        let dots = frame.dots(Kind::Person);
        let dots =
            dots.iter().filter(|it| it.alpha > 0.0).map(|it| Vec3::from(it.position).as_dvec3());
        for (tier, person) in
            on_foot.map(|it| (0, DVec3::from(it.position))).chain(dots.map(|it| (1, it)))
        {
            self.people += 1;
            self.near += u64::from(person.distance(eye) < NEAR_M);
            self.around += u64::from(person.distance(eye) < AROUND_M);
            let depth_m = walls.depth_m(person + DVec3::Z);
            let is_at_door = || {
                world.city().doors().any(|(_, it)| person.distance(it.position.into()) < AT_DOOR_M)
            };
            if depth_m > IN_WALL_M && !is_at_door() {
                (self.in_walls[tier], self.deepest_m) =
                    (self.in_walls[tier] + 1, self.deepest_m.max(depth_m));
            }
        }
    }
}
