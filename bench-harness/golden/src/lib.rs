//! A small scene with all of street life in it, which is quick even on an emulated CPU.

mod city;

use std::collections::VecDeque;

use throng::behaviour::{Order, Stimulus, StimulusKind, Task, TaskKind, Urgency};
use throng::{Budgets, City, Command, Config, Error, EventKind, Input, Observer, Simd, World};

const STEPS_PER_SECOND: u32 = 30;
const ERRAND_STEP: u32 = 40;
const GUNSHOT_STEP: u32 = 100;
const CUT_STEP: u32 = 240;
/// The host answers a request for an actor so many steps late.
const ANSWER_STEPS: u32 = 7;

/// A world and its host. One observer walks, hears a gunshot and teleports; another rides by.
pub struct Scene {
    /// The world.
    pub world: World,
    steps: u32,
    answers: VecDeque<(u32, Command)>,
    commands: Vec<Command>,
}

impl Scene {
    /// The scene before its first step. It fails if the CPU lacks the level.
    pub fn new(simd: Simd) -> Result<Self, Box<dyn std::error::Error>> {
        let mut config = Config::default();
        config.simd = simd;
        config.budgets = Budgets::totals(3000, 800, 40);
        config.density.per_km.people = 100.0;
        let world = World::new(City::bake(&city::plan())?, config)?;
        Ok(Self { world, steps: 0, answers: VecDeque::new(), commands: Vec::new() })
    }

    /// Makes one step.
    pub fn step(&mut self) -> Result<(), Error> {
        let observers = self.observers();
        self.commands.clear();
        while let Some((_, answer)) = self.answers.pop_front_if(|(due, _)| *due <= self.steps) {
            self.commands.push(answer);
        }
        if self.steps == ERRAND_STEP {
            let (task, urgency) =
                (Task::new(TaskKind::GoTo).at(city::metres([0, 0])), Urgency::Errand);
            let give = |stub: throng::Stub| Order::Give { stub: stub.handle, task, urgency };
            self.commands.extend(self.world.stubs().step_by(40).map(give).map(Command::Behaviour));
        }
        if self.steps == GUNSHOT_STEP {
            let shot = Stimulus::new(StimulusKind::GUNSHOT, observers[0].position);
            self.commands.push(Command::Behaviour(Order::Stimulate(shot)));
        }
        let input = Input::new(1.0 / f64::from(STEPS_PER_SECOND), &observers);
        let frame = self.world.step(&input.with_commands(&self.commands))?;
        for event in frame.events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                let answer = Command::ActorBuilt { token, actor: token.to_bits() };
                self.answers.push_back((self.steps + ANSWER_STEPS, answer));
            }
        }
        self.steps += 1;
        Ok(())
    }

    fn observers(&self) -> [Observer; 2] {
        let moving = |[x, y]: [i32; 2], cm_per_step: i32| {
            let [x, y, z] = city::metres([x + cm_per_step * self.steps as i32, y]);
            let mut observer = Observer::new([x, y, z + 1.7], [1.0, 0.25, 0.0]);
            observer.velocity[0] = (cm_per_step * STEPS_PER_SECOND as i32) as f32 / 100.0;
            observer
        };
        let street = if self.steps < CUT_STEP { -2 } else { 0 } * city::BLOCK_CM;
        let mut walker = moving([street, street + city::SIDEWALK_CM], 5);
        walker.cut = self.steps == CUT_STEP;
        [walker, moving([city::BLOCK_CM, 3 * city::BLOCK_CM], 50)]
    }
}
