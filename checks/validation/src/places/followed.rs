//! Cameras that each follow one person until that person reaches a destination.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::{Activity, Config, EventKind, Handle, Input, Kind, Observer, Stub, World};

use super::watch::Setting;
use super::{EYE, STEPS_PER_SECOND};
use crate::page::Result;

const PEOPLE: u32 = 100;
const CAMERAS: usize = 10;
const SECONDS: usize = 600;
const BEHIND_M: f64 = 4.0;
const TOP_MPS: f64 = 4.0;
/// The spacing of the recorded points of a path. A loop is a return to within this distance of an earlier
/// point, in the same direction, at least `LOOP_POINTS` points later.
const NOTED_M: f64 = 2.0;
const LOOP_POINTS: usize = 15;

#[derive(Default)]
pub struct Followed {
    pub arrived: u32,
    pub looped: u32,
}

struct Camera {
    observer: Observer,
    quarry: Option<Quarry>,
}

struct Quarry {
    stub: Handle,
    steps: usize,
    way: Vec<DVec2>,
}

impl Quarry {
    /// Whether the person has passed the same point three times.
    fn has_looped(&self) -> bool {
        self.way.windows(2).enumerate().any(|(first, leg)| {
            let is_alike = |it: &[DVec2]| {
                it[0].distance(leg[0]) < NOTED_M && (it[1] - it[0]).dot(leg[1] - leg[0]) > 0.0
            };
            let again =
                |from: usize| Some(from + self.way.get(from..)?.windows(2).position(is_alike)?);
            again(first + LOOP_POINTS).and_then(|second| again(second + LOOP_POINTS)).is_some()
        })
    }

    /// Whether the person has entered a building, boarded a vehicle, or stopped at a work point.
    fn has_arrived(&self, world: &World) -> bool {
        let is_end = |kind| {
            matches!(
                kind,
                EventKind::WentIn { .. } | EventKind::Boarded { .. } | EventKind::GotIn { .. }
            )
        };
        world.frame().events().iter().any(|it| it.stub == self.stub && is_end(it.kind))
            || world.stub(self.stub).is_some_and(|it| {
                let point = it.work_point.and_then(|id| world.city().work_point(id));
                it.speed_mps == 0.0
                    && point.is_some_and(|point| {
                        DVec3::from(point.position).distance(it.position.into()) < BEHIND_M
                    })
            })
    }
}

impl Camera {
    fn follow(&mut self, stub: &Stub, dt_seconds: f64) {
        let (eye, head) = (DVec3::from(self.observer.eye), DVec3::from(stub.position) + EYE);
        let next = eye
            .move_towards(head, (eye.distance(head) - BEHIND_M).clamp(0.0, TOP_MPS * dt_seconds));
        let observer = &mut self.observer;
        (observer.eye, observer.position) = (next.into(), (next - EYE).into());
        observer.velocity = ((next - eye) / dt_seconds).as_vec3().into();
        observer.facing = (head - next).xy().normalize_or(DVec2::X).as_vec2().extend(0.0).into();
    }
}

pub fn follow(setting: &Setting, mut config: Config) -> Result<Followed> {
    (config.budgets, config.limits.observers) =
        (config.budgets.for_observers(CAMERAS as u32), CAMERAS as u32);
    let mut world = World::new(Arc::clone(&setting.city), config)?;
    let camera = |number: usize| {
        let aside = DVec2::from_angle(number as f64) * 25.0 * number as f64;
        let mut observer =
            Observer::new((setting.start + EYE + aside.extend(0.0)).into(), [1.0, 0.0, 0.0]);
        (observer.id, observer.view_m, observer.is_harmless) = (number as u64, 100.0, true);
        Camera { observer, quarry: None }
    };
    let mut cameras: Vec<Camera> = (0..CAMERAS).map(camera).collect();
    let (mut followed, mut picked, dt_seconds) =
        (Followed::default(), HashSet::new(), 1.0 / STEPS_PER_SECOND as f64);
    while picked.len() < PEOPLE as usize || cameras.iter().any(|it| it.quarry.is_some()) {
        world
            .step(&Input::new(dt_seconds, &Vec::from_iter(cameras.iter().map(|it| it.observer))))?;
        for camera in cameras.iter_mut().filter(|_| !world.frame().stats().filling) {
            let Some(quarry) = &mut camera.quarry else {
                let eye = DVec3::from(camera.observer.eye);
                let is_free = |it: &Stub| {
                    it.kind == Kind::Person
                        && it.activity == Activity::Walking
                        && !picked.contains(&it.handle)
                };
                let free =
                    world.stubs().filter(is_free).take_while(|_| picked.len() < PEOPLE as usize);
                let stub = free
                    .min_by_key(|it| eye.distance(it.position.into()).to_bits())
                    .map(|it| it.handle);
                picked.extend(stub);
                camera.quarry = stub.map(|stub| Quarry { stub, steps: 0, way: Vec::new() });
                continue;
            };
            let (has_arrived, stub) = (quarry.has_arrived(&world), world.stub(quarry.stub));
            quarry.steps += 1;
            match stub.filter(|_| !has_arrived && quarry.steps < SECONDS * STEPS_PER_SECOND) {
                Some(stub) => {
                    let here = DVec3::from(stub.position).xy();
                    quarry.way.extend(
                        quarry
                            .way
                            .last()
                            .is_none_or(|it| it.distance(here) > NOTED_M)
                            .then_some(here),
                    );
                    camera.follow(&stub, dt_seconds);
                }
                None => {
                    followed.arrived += u32::from(has_arrived);
                    followed.looped += u32::from(quarry.has_looped());
                    camera.quarry = None;
                }
            }
        }
    }
    Ok(followed)
}
