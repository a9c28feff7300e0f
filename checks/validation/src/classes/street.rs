//! A world with every class, and one observer.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::{City, Config, DotOutput, Input, Kind, Mode, Observer, Stub, World};
use throng_audit::{Changes, Picture, Walls};
use throng_maps::CitySpec;

use crate::page::Result;
use crate::rush_hour;

pub const STEP_SECONDS: f64 = 0.1;

pub struct Street {
    pub world: World,
    pub eye: DVec3,
    pub facing: DVec2,
    pub step_seconds: f64,
    /// The number of pops that the observer has seen, or `None` if pops are not checked.
    pub pops: Option<u64>,
    last: Option<Picture>,
}

/// Generates a city with transit lines and cycleways.
pub fn town(size_m: f64) -> Result<Arc<City>> {
    let mut spec = CitySpec::default();
    (spec.size_m, spec.all_modes) = (size_m, true);
    Ok(Arc::new(throng_maps::generate(&spec, &mut |_| {})?.bake()?))
}

impl Street {
    /// Rush hour, seen from above a place.
    pub fn new(
        city: &Arc<City>,
        place: [f64; 3],
        change: impl FnOnce(&mut Config),
    ) -> Result<Self> {
        let mut config = rush_hour::config();
        (config.dot_output, config.limits.max_step_seconds) = (DotOutput::All, 0.5);
        change(&mut config);
        let mut world = World::new(Arc::clone(city), config)?;
        world.set_demand(rush_hour::town())?;
        // Raise the observer so that its body blocks nothing.
        let eye = DVec3::from(place) + 5.0 * DVec3::Z;
        Ok(Self {
            world,
            eye,
            facing: DVec2::X,
            step_seconds: STEP_SECONDS,
            pops: None,
            last: None,
        })
    }

    pub fn seconds(&self) -> f64 {
        self.world.frame().time_seconds()
    }

    /// Turns the observer at a rate of one full circle per two minutes.
    pub fn look_round(&mut self) {
        self.facing = DVec2::from_angle(self.seconds() * std::f64::consts::TAU / 120.0);
    }

    pub fn look_at(&mut self, point: DVec3) {
        self.facing = (point - self.eye).xy().normalize_or(self.facing);
    }

    pub fn step(&mut self) -> Result<()> {
        let observer = Observer::new(self.eye.into(), self.facing.as_vec2().extend(0.0).into());
        self.world.step(&Input::new(self.step_seconds, &[observer]))?;

        let Some(pops) = &mut self.pops else { return Ok(()) };
        let picture = Picture::take(
            &self.world,
            &Vec::from_iter(self.world.stubs()),
            DVec3::ZERO,
            std::iter::once(observer),
        );
        if let Some(last) = self.last.as_ref().filter(|_| !self.world.frame().stats().filling) {
            let changes = Changes::between(last, &picture, self.step_seconds, &Walls::default());
            for pop in changes.pops.iter().flatten().chain(&changes.near_fades) {
                eprintln!("at {:.1} s: {pop}", self.world.frame().time_seconds());
                *pops += 1;
            }
        }
        self.last = Some(picture);
        Ok(())
    }

    pub fn vehicles(&self) -> impl Iterator<Item = Stub> {
        self.world.stubs().filter(|stub| stub.kind == Kind::Vehicle && stub.alpha > 0.0)
    }

    pub fn mode(&self, vehicle: &Stub) -> Mode {
        self.world.classes().of(vehicle.look).mode
    }
}
