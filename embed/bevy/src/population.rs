//! The world as a resource, and its step.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use throng::persist::{FileError, Recorder};
use throng::{Axes, Body, Command, Error, Event, Executor, Gates, Input, Observer, Reply};
use throng_scene::{Director, Scene, SceneError};

use crate::actors::Cast;

/// A city's population. Replacing or removing it despawns its actors.
#[derive(Resource, Debug)]
pub struct Population {
    /// The gates that the game holds shut. `PAUSED` is added while virtual time is paused.
    pub gates: Gates,
    pub(crate) world: throng::World,
    director: Option<Director>,
    pub(crate) observers: Vec<Observer>,
    pub(crate) bodies: Vec<Body>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) answers: VecDeque<Command>,
    pub(crate) cast: Cast,
    /// Those that have not been acted on.
    pub(crate) events: Vec<Event>,
}

/// Each of a step's events. The plugin has acted on those about actors.
#[derive(Message, Clone, Copy, Debug, Deref)]
pub struct ThrongEvent(pub Event);

impl Population {
    /// Takes over a world.
    pub fn new(mut world: throng::World) -> Self {
        world.set_instance_axes(Axes::BEVY);
        world.set_executor(Arc::new(ComputeThreads));
        let (gates, director, observers, bodies, recorder, answers, cast, events) =
            Default::default();
        Self { gates, world, director, observers, bodies, recorder, answers, cast, events }
    }

    /// Bakes a scene's city and starts its world. Its script is played, and its cameras are not used.
    pub fn from_scene(scene: &Scene) -> Result<Self, SceneError> {
        let (world, director) = scene.start(scene.map(&mut |_| {})?.bake()?, |_| {})?;
        Ok(Self { director: Some(director), ..Self::new(world) })
    }

    /// The world, to ask.
    pub fn world(&self) -> &throng::World {
        &self.world
    }

    /// The world, to [command](throng::World::submit), configure or load. Leave stepping to the plugin.
    pub fn world_mut(&mut self) -> &mut throng::World {
        &mut self.world
    }

    /// Goes back to a [snapshot](throng::World::snapshot). The actors follow in the next frame.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), FileError> {
        self.events.extend(self.world.restore(snapshot)?.events);
        self.recorder.iter_mut().for_each(|it| it.opened(snapshot));
        Ok(())
    }

    /// Starts a [recording](Recorder::new). It has the steps, what this resource is told and what the inspector's
    /// page changes. Tell [`recorder`](Self::recorder) of what you do through `world_mut`.
    pub fn start_recording(&mut self, hash_every: u32, note: &[u8]) -> Result<(), Error> {
        self.recorder = Some(Recorder::new(&self.world, hash_every, note)?);
        Ok(())
    }

    /// The recorder, while there is one.
    pub fn recorder(&mut self) -> Option<&mut Recorder> {
        self.recorder.as_mut()
    }

    /// Ends the recording, and gives it.
    pub fn finish_recording(&mut self) -> Option<Vec<u8>> {
        Some(self.recorder.take()?.finish(&self.world))
    }

    /// For a command in Throng's axes.
    pub(crate) fn submit(&mut self, command: Command) -> Result<Reply, Error> {
        let reply = self.world.submit(command)?;
        self.recorder.iter_mut().for_each(|it| it.submitted(command));
        Ok(reply)
    }

    /// What the cameras were taken for in the last step.
    pub fn observers(&self) -> &[Observer] {
        &self.observers
    }

    /// The entity of one of the world's actors.
    pub fn entity_of(&self, actor: u64) -> Option<Entity> {
        self.cast.entity_of(actor)
    }

    fn step(&mut self, time: &Time<Virtual>) -> Result {
        // An answer that the world has no room for waits for the next step.
        while self.answers.front().copied().is_some_and(|answer| self.submit(answer).is_ok()) {
            self.answers.pop_front();
        }
        if let Some(director) = &mut self.director {
            let record = |command| self.recorder.iter_mut().for_each(|it| it.submitted(command));
            director.play(&mut self.world, self.observers.first(), record)?;
        }
        let mut input = Input::new(time.delta_secs_f64(), &self.observers);
        input.gates = self.gates | if time.is_paused() { Gates::PAUSED } else { Gates::empty() };
        input.bodies = &self.bodies;
        self.events.extend(self.world.step(&input)?.events());
        self.recorder.iter_mut().for_each(|it| it.stepped(&self.world, &input));
        Ok(())
    }
}

pub(crate) fn step(
    mut population: ResMut<Population>,
    time: Res<Time<Virtual>>,
    mut events: MessageWriter<ThrongEvent>,
    mut last_error: Local<String>,
) {
    let error = population.step(&time).err().map(|it| it.to_string()).unwrap_or_default();
    events.write_batch(population.events.iter().copied().map(ThrongEvent));
    if !error.is_empty() && error != *last_error {
        error!("the population stands still: {error}");
    }
    *last_error = error;
}

struct ComputeThreads;

impl Executor for ComputeThreads {
    fn workers(&self) -> usize {
        ComputeTaskPool::try_get().map_or(1, |pool| pool.thread_num().max(1))
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        let workers = self.workers().min(tasks);
        let share = |worker| (worker..tasks).step_by(workers).for_each(|task| job(task, worker));
        match ComputeTaskPool::try_get().filter(|_| workers > 1) {
            Some(pool) => drop(pool.scope(|scope| {
                (0..workers).for_each(|worker| scope.spawn(async move { share(worker) }));
            })),
            None => (0..tasks).for_each(|task| job(task, 0)),
        }
    }
}
