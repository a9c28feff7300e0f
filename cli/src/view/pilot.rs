//! The observers of a viewed scene: the scene's cameras, which a browser can take over, and any observers that
//! a browser has added.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use throng::{City, Kind, Observer, World};
use throng_inspect::internals::{Direction, Steering};
use throng_scene::Director;

use crate::failure::Result;

const STROLL_MPS: f64 = 5.0;
const HURRY_MPS: f64 = 20.0;
const TURN_RATE: f64 = 1.8;
const EYE_HEIGHT_M: f64 = 1.7;
/// Keys count as released after this long, in case the browser has disconnected.
const STEERING_SECONDS: f64 = 0.6;
/// A piloted observer follows the height of a lane within this distance.
const GROUND_M: f64 = 60.0;
/// A piloted observer may go this far outside the city.
const BEYOND_M: f64 = 500.0;
const MAX_ADDED: usize = 16;

#[derive(Clone, Default)]
pub struct Observers {
    /// The observers of the last step: the scene's first, and then the added ones.
    all: Vec<Observer>,
    /// Cameras that a browser has taken over, by camera index.
    taken: BTreeMap<usize, Pilot>,
    added: Vec<Pilot>,
    /// Cameras that have just been returned to the scene's control.
    released: Vec<usize>,
    cameras: usize,
    ever_added: u64,
}

#[derive(Clone)]
struct Pilot {
    observer: Observer,
    heading: f64,
    steering: Steering,
    steering_seconds: f64,
    goal: Option<DVec2>,
}

impl Observers {
    pub fn new(cameras: u32) -> Self {
        Self { cameras: cameras as usize, ..Self::default() }
    }

    pub fn advance(
        &mut self,
        director: &mut Director,
        city: &City,
        dt: f64,
    ) -> Result<&[Observer]> {
        director.move_cameras(dt, &mut self.all)?;
        self.released.drain(..).for_each(|index| self.all[index].cut = true);
        self.taken.iter_mut().for_each(|(&index, pilot)| self.all[index] = pilot.advance(city, dt));
        self.all.extend(self.added.iter_mut().map(|pilot| pilot.advance(city, dt)));
        Ok(&self.all)
    }

    /// Applies a direction. Returns `None` if there is no such observer.
    pub fn direct(&mut self, city: &City, direction: &Direction) -> Option<()> {
        match *direction {
            Direction::Steer { observer, steering } => {
                let pilot = self.pilot(observer)?;
                (pilot.steering, pilot.steering_seconds, pilot.goal) =
                    (steering, STEERING_SECONDS, None);
            }
            Direction::Turn { observer, radians } => self.pilot(observer)?.heading += radians % TAU,
            Direction::DriveTo { observer, at } => {
                self.pilot(observer)?.goal = Some(within(city, at.into()));
            }
            Direction::Teleport { observer, at } => self.pilot(observer)?.jump(city, at.into()),
            Direction::Release { observer } => match observer.checked_sub(self.cameras) {
                Some(index) => _ = (index < self.added.len()).then(|| self.added.remove(index))?,
                None => self.released.extend(self.taken.remove(&observer).map(|_| observer)),
            },
            _ => {}
        }
        Some(())
    }

    pub fn add(&mut self, world: &mut World, at: [f64; 2]) -> std::result::Result<(), String> {
        if self.added.len() == MAX_ADDED {
            return Err(format!("at most {MAX_ADDED} observers can be added"));
        }
        let (mut config, count) = (*world.config(), (self.cameras + self.added.len() + 1) as u32);
        if count > config.limits.observers {
            config.limits.observers = count;
            world.configure(config).map_err(|error| error.to_string())?;
        }
        let mut observer = Observer::new([0.0; 3], [1.0, 0.0, 0.0]);
        self.ever_added += 1;
        observer.id = u64::MAX - self.ever_added;
        let mut pilot = Pilot::new(observer);
        pilot.jump(world.city(), at.into());
        self.added.push(pilot);
        Ok(())
    }

    fn pilot(&mut self, index: usize) -> Option<&mut Pilot> {
        match index.checked_sub(self.cameras) {
            Some(added) => self.added.get_mut(added),
            None => {
                let observer = *self.all.get(index)?;
                Some(self.taken.entry(index).or_insert_with(|| Pilot::new(observer)))
            }
        }
    }
}

fn within(city: &City, point: DVec2) -> DVec2 {
    let [low, high] = city.bounds().map(|corner| DVec3::from(corner).xy());
    point.clamp(low - BEYOND_M, high + BEYOND_M)
}

impl Pilot {
    fn new(mut observer: Observer) -> Self {
        // With no body, it passes through the crowd like a free camera, and can be placed anywhere.
        (observer.body_m, observer.cut) = ([0.0; 2], false);
        let heading = Vec3::from(observer.facing).xy().to_angle().into();
        Self { observer, heading, steering: Steering::default(), steering_seconds: 0.0, goal: None }
    }

    fn jump(&mut self, city: &City, to: DVec2) {
        let to = within(city, to);
        let points = city.lanes_around(to.into(), GROUND_M).flat_map(|lane| lane.points());
        let nearest = points.min_by_key(|&point| DVec3::from(point).xy().distance(to) as u64);
        self.stand(to.extend(nearest.map_or(0.0, |point| point[2])));
        (self.observer.cut, self.goal) = (true, None);
    }

    fn stand(&mut self, ground: DVec3) {
        let position = ground + DVec3::Z * f64::from(self.observer.altitude_m);
        (self.observer.position, self.observer.eye) =
            (position.into(), (position + DVec3::Z * EYE_HEIGHT_M).into());
    }

    fn advance(&mut self, city: &City, dt: f64) -> Observer {
        let from =
            DVec3::from(self.observer.position) - DVec3::Z * f64::from(self.observer.altitude_m);
        let to = within(city, from.xy() + self.velocity(from.xy(), dt) * dt);
        let lane = city.nearest_lane(to.extend(from.z).into(), Kind::Person, GROUND_M);
        let climb_m = lane.map_or(0.0, |lane| (lane.position[2] - from.z) * (4.0 * dt).min(1.0));
        self.stand(to.extend(from.z + climb_m));
        let pitch = Vec3::from(self.observer.facing).normalize().z;
        let level =
            DVec2::from_angle(self.heading).as_vec2() * (1.0 - pitch * pitch).max(0.01).sqrt();
        self.observer.facing = level.extend(pitch).into();
        self.observer.velocity = ((to - from.xy()) / dt).as_vec2().extend(0.0).into();
        let observer = self.observer;
        self.observer.cut = false;
        observer
    }

    /// Returns the velocity for this step, and updates the heading.
    fn velocity(&mut self, from: DVec2, dt: f64) -> DVec2 {
        self.steering_seconds -= dt;
        if let Some(way) = self.goal.map(|goal| goal - from).filter(|way| way.length() > 0.1) {
            let turn = (way.to_angle() - self.heading + PI).rem_euclid(TAU) - PI;
            self.heading += turn.clamp(-TURN_RATE * dt, TURN_RATE * dt);
            return (way / dt).clamp_length_max(HURRY_MPS);
        }
        let Steering { ahead, left, turn, is_hurried } =
            if self.steering_seconds > 0.0 { self.steering } else { Steering::default() };
        self.heading += f64::from(turn.signum()) * TURN_RATE * dt;
        let way = DVec2::new(ahead.signum().into(), left.signum().into()).normalize_or_zero();
        DVec2::from_angle(self.heading).rotate(way)
            * if is_hurried { HURRY_MPS } else { STROLL_MPS }
    }
}
