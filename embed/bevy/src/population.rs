//! The world as a resource, and its step.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use throng::persist::{FileError, Recorder};
use throng::{Axes, Body, Command, Error, Event, Executor, Gates, Input, Observer, PerKind, Reply};
use throng_scene::{Director, Scene, SceneError};

use crate::actors::Actors;

/// A city's population. Replacing or removing it despawns its actors.
#[derive(Resource, Debug)]
pub struct Population {
    /// The gates that the game keeps closed. `PAUSED` is added while virtual time is paused.
    pub gates: Gates,
    /// Multiplies the densities, from 0 to 100.
    pub density_scale: PerKind<f32>,
    /// Multiplies the ranges, from 0 to 100.
    pub range_scale: PerKind<f32>,
    /// Places, such as a fight, near which members are more likely to get actors.
    pub points_of_interest: Vec<Vec3>,
    /// The members that the game has found hidden from every observer. Keep the list up to date in each frame.
    pub occluded_stubs: Vec<throng::Handle>,
    pub(crate) world: throng::World,
    director: Option<Director>,
    pub(crate) observers: Vec<Observer>,
    pub(crate) bodies: Vec<Body>,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) answers: VecDeque<Command>,
    pub(crate) cast: Actors,
    /// The events that have not been handled yet.
    pub(crate) events: Vec<Event>,
}

/// An event of a step. The plugin has already handled the events about actors.
#[derive(Message, Clone, Copy, Debug, Deref)]
pub struct ThrongEvent(pub Event);

impl Population {
    /// Wraps an existing world.
    pub fn new(mut world: throng::World) -> Self {
        world.set_instance_axes(Axes::BEVY);
        world.set_executor(Arc::new(ComputeThreads));
        let (gates, director, observers, bodies, recorder, answers, cast, events) =
            Default::default();
        let (density_scale, range_scale) = (PerKind::new(1.0, 1.0), PerKind::new(1.0, 1.0));
        let (points_of_interest, occluded_stubs) = Default::default();
        Self {
            gates,
            density_scale,
            range_scale,
            points_of_interest,
            occluded_stubs,
            world,
            director,
            observers,
            bodies,
            recorder,
            answers,
            cast,
            events,
        }
    }

    /// Bakes a scene's city and starts its world. The scene's script is played, and its cameras are ignored.
    pub fn from_scene(scene: &Scene) -> Result<Self, SceneError> {
        let (world, director) = scene.start(scene.map(&mut |_| {})?.bake()?, |_| {})?;
        Ok(Self { director: Some(director), ..Self::new(world) })
    }

    /// Returns the world, for queries.
    pub fn world(&self) -> &throng::World {
        &self.world
    }

    /// Returns the world, to [command](throng::World::submit), configure or load. Leave stepping to the plugin.
    pub fn world_mut(&mut self) -> &mut throng::World {
        &mut self.world
    }

    /// Restores a [snapshot](throng::World::snapshot). The actors are updated in the next frame.
    pub fn restore(&mut self, snapshot: &[u8]) -> Result<(), FileError> {
        self.events.extend(self.world.restore(snapshot)?.events);
        self.recorder.iter_mut().for_each(|it| it.opened(snapshot));
        Ok(())
    }

    /// Starts a [recording](Recorder::new) of the steps, the calls to this resource and the changes made in the
    /// inspector. Report what you do through `world_mut` to the [`recorder`](Self::recorder) yourself.
    pub fn start_recording(&mut self, hash_every: u32, note: &[u8]) -> Result<(), Error> {
        self.recorder = Some(Recorder::new(&self.world, hash_every, note)?);
        Ok(())
    }

    /// Returns the recorder, during a recording.
    pub fn recorder(&mut self) -> Option<&mut Recorder> {
        self.recorder.as_mut()
    }

    /// Ends the recording, and returns its bytes.
    pub fn finish_recording(&mut self) -> Option<Vec<u8>> {
        Some(self.recorder.take()?.finish(&self.world))
    }

    /// Submits a command that is in Throng's axes.
    pub(crate) fn submit(&mut self, command: Command) -> Result<Reply, Error> {
        let reply = self.world.submit(command)?;
        self.recorder.iter_mut().for_each(|it| it.submitted(command));
        Ok(reply)
    }

    /// Returns the observers that the cameras were converted to in the last step.
    pub fn observers(&self) -> &[Observer] {
        &self.observers
    }

    /// Returns the entity of one of the world's actors.
    pub fn entity_of(&self, actor: u64) -> Option<Entity> {
        self.cast.entity_of(actor)
    }

    fn step(&mut self, time: &Time<Virtual>) -> Result {
        // An answer that the world has no room for is retried in the next step.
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
        (input.density_scale, input.range_scale) = (self.density_scale, self.range_scale);
        let points: Vec<_> =
            self.points_of_interest.iter().copied().map(crate::from_bevy).collect();
        (input.points_of_interest, input.occluded_stubs) = (&points, &self.occluded_stubs);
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
        error!("the population cannot step: {error}");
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
