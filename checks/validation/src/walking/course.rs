//! The setting for an experiment: some footways, with no people except those placed on them.

use std::fmt;

use glam::{DVec2, DVec3};
use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::{
    City, Command, Config, Handle, Input, Kind, Observer, PerKind, Priority, Spawn, Status, World,
};

use crate::page::Result;

const STEPS_PER_SECOND: u32 = 60;
/// The maximum number of attempts to find room for the people. Each attempt takes a step.
const MAX_TRIES: u32 = 20_000;

#[derive(Clone, Copy)]
pub enum Attention {
    Near,
    Far,
}

impl Attention {
    pub const BOTH: [Self; 2] = [Self::Near, Self::Far];
}

impl fmt::Display for Attention {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if matches!(self, Self::Near) { "near" } else { "far" })
    }
}

/// Adds a one-way footway between two nodes.
pub fn add_path(
    plan: &mut CityPlan,
    nodes: [u64; 2],
    width_m: f64,
    points: impl Iterator<Item = DVec3>,
) {
    let id = plan.lanes.len() as u64 + 1;
    let mut lane = LanePlan::new(id, LaneKind::Footway, nodes, points.map(Into::into).collect());
    (lane.two_way, lane.width_m) = (false, width_m as f32);
    plan.lanes.push(lane);
}

pub struct Course {
    world: World,
    observer: Observer,
    people: Vec<Handle>,
    asked: u32,
}

impl Course {
    pub fn new(plan: &CityPlan, attention: Attention) -> Result<Self> {
        let mut config = Config::default();
        config.density.per_km = PerKind::both(0.0);
        config.budgets.actors = PerKind::both(0);
        config.budgets.stubs.people = 2000;
        config.limits.slot_tries = 17;
        let y = if matches!(attention, Attention::Near) { 0.0 } else { 200.0 };
        let mut observer = Observer::new([0.0, y, 1.7], [1.0, 0.0, 0.0]);
        observer.body_m = [0.0; 2];
        let mut world = World::new(City::bake(plan)?, config)?;
        // The published figures are for people who walk alone.
        let mut settings = world.behaviour().clone();
        settings.habit_searches = 0;
        world.set_behaviour(settings)?;
        Ok(Self { world, observer, people: Vec::new(), asked: 0 })
    }

    /// Spawns `count` people as fast as there is room. `place` returns a position from a person's number and a
    /// fraction. A person that finds no room is retried with the same look, so the distribution of speeds is
    /// not biased.
    pub fn fill(&mut self, count: usize, place: impl Fn(usize, f64) -> DVec3) -> Result<()> {
        let mut missing: Vec<usize> = (0..count).collect();
        self.people = vec![Handle::NULL; count];
        for _ in 0..MAX_TRIES {
            for &number in &missing {
                self.asked += 1;
                let position = place(number, (f64::from(self.asked) * 0.618_034).fract());
                let mut spawn = Spawn::new(Kind::Person, Priority::Quest, position.into());
                (spawn.look, spawn.force) = ((number as u16).wrapping_mul(25_173), true);
                self.people[number] = self.world.submit(Command::Spawn(spawn))?.stub;
            }
            self.step()?;
            missing.retain(|&number| {
                self.world
                    .stub(self.people[number])
                    .is_none_or(|stub| stub.status == Status::Queued)
            });
            for &number in &missing {
                self.world.submit(Command::Despawn { stub: self.people[number], force: true })?;
            }
            if missing.is_empty() {
                return Ok(());
            }
            self.run(0.25)?;
        }
        Err("there is no room for so many people".into())
    }

    pub fn run(&mut self, seconds: f64) -> Result<()> {
        (0..(seconds * f64::from(STEPS_PER_SECOND)).round() as u32).try_for_each(|_| self.step())
    }

    /// Returns every person's position, indexed by number.
    pub fn places(&self) -> Result<Vec<DVec2>> {
        let place = |&stub: &Handle| {
            self.world.stub(stub).map(|stub| DVec3::from(stub.position).truncate())
        };
        Ok(self
            .people
            .iter()
            .map(place)
            .collect::<Option<_>>()
            .ok_or("a pedestrian was despawned")?)
    }

    fn step(&mut self) -> Result<()> {
        self.world.step(&Input::new(1.0 / f64::from(STEPS_PER_SECOND), &[self.observer]))?;
        Ok(())
    }
}
