//! A world with everything that a step needs. It holds no Godot objects, so another thread can step it.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use throng::{Body, Event, EventKind, Gates, Handle, Input, Observer, PerKind, StubId, World};
use throng_net::{ClientId, Mirror, Replicator};
use throng_scene::Director;

use crate::Outcome;

/// Godot's id for the server.
pub const SERVER_PEER: i64 = 1;

pub enum Link {
    Alone,
    /// The map holds the client for each of Godot's peers.
    Server(Box<Replicator>, BTreeMap<i64, ClientId>),
    Client(Box<Mirror>),
}

/// An event with the id of its stub, which may have been removed since.
#[derive(Clone, Copy)]
pub struct Happening {
    pub id: StubId,
    pub kind: EventKind,
}

pub struct Step {
    pub dt_seconds: f64,
    pub observers: Vec<Observer>,
    pub bodies: Vec<Body>,
    pub gates: Gates,
    pub density_scale: PerKind<f32>,
    pub range_scale: PerKind<f32>,
    pub points_of_interest: Vec<[f64; 3]>,
    pub occluded_stubs: Vec<Handle>,
}

/// The results of steps that the node has not yet handled.
#[derive(Default)]
pub struct StepResults {
    pub events: Vec<Happening>,
    pub packets: Vec<(i64, Vec<u8>)>,
    pub error: Option<String>,
}

pub struct Running {
    pub world: World,
    pub link: Link,
    pub results: Option<StepResults>,
    pub ids: HashMap<Handle, StubId>,
    director: Director,
}

impl Running {
    pub fn new(world: World, director: Director, link: Link) -> Self {
        Self { world, link, results: None, ids: HashMap::new(), director }
    }

    pub fn step(&mut self, step: Step) {
        let outcome = self.try_to_step(step);
        self.results.get_or_insert_default().error = outcome.err().map(|it| it.to_string());
    }

    fn try_to_step(&mut self, step: Step) -> Outcome {
        let Step { dt_seconds, mut observers, .. } = step;
        let Self { world, link, director, results, .. } = self;
        if !matches!(link, Link::Client(_)) {
            director.play(world, observers.first(), |_| {})?;
        }
        if let Link::Server(replicator, _) = link {
            replicator.apply(world, dt_seconds)?;
            observers.extend(replicator.observers());
        }
        let (mut input, packets) =
            (Input::new(dt_seconds, &observers), &mut results.get_or_insert_default().packets);
        (input.gates, input.bodies) = (step.gates, &step.bodies);
        (input.density_scale, input.range_scale) = (step.density_scale, step.range_scale);
        (input.points_of_interest, input.occluded_stubs) =
            (&step.points_of_interest, &step.occluded_stubs);
        match link {
            Link::Alone => _ = world.step(&input)?,
            Link::Client(mirror) => {
                mirror.step(world, &input)?;
                packets.extend(mirror.packet().map(|it| (SERVER_PEER, it.into())));
            }
            Link::Server(replicator, clients) => {
                world.step(&input)?;
                replicator.replicate(world)?;
                for (&peer, &client) in &*clients {
                    packets.extend(replicator.packets_for(client)?.map(|it| (peer, it.into())));
                }
            }
        }
        let events = world.frame().events().to_vec();
        self.note(&events);
        Ok(())
    }

    pub fn note(&mut self, events: &[Event]) {
        for &Event { stub, kind, .. } in events {
            let id = self
                .world
                .stub(stub)
                .map(|it| it.id)
                .or_else(|| self.ids.get(&stub).copied())
                .unwrap_or(StubId(0));
            match kind {
                EventKind::StubCreated => _ = self.ids.insert(stub, id),
                EventKind::StubRemoved => _ = self.ids.remove(&stub),
                _ => {}
            }
            self.results.get_or_insert_default().events.push(Happening { id, kind });
        }
    }
}

/// A thread that steps each world that it is sent, and sends it back.
struct Worker {
    jobs: Sender<(Box<Running>, Step)>,
    results: Receiver<Box<Running>>,
    thread: JoinHandle<()>,
}

impl Worker {
    fn start() -> Outcome<Self> {
        let ((jobs, inbox), (outbox, results)) = (channel::<(Box<Running>, Step)>(), channel());
        let thread = std::thread::Builder::new().name("throng-step".into()).spawn(move || {
            for (mut running, step) in inbox {
                running.step(step);
                _ = outbox.send(running);
            }
        })?;
        Ok(Self { jobs, results, thread })
    }
}

/// Owns the world, and lends it to a worker thread for a background step.
#[derive(Default)]
pub struct Holder {
    idle: Option<Box<Running>>,
    /// Started by the first background step.
    worker: Option<Worker>,
    is_lent: bool,
}

impl Holder {
    pub fn of(running: Running) -> Self {
        Self { idle: Some(Box::new(running)), worker: None, is_lent: false }
    }

    pub fn is_started(&self) -> bool {
        self.idle.is_some() || self.is_lent
    }

    /// Waits for the background step, if there is one.
    pub fn get(&mut self) -> Outcome<&mut Running> {
        if let Some(worker) = &self.worker
            && std::mem::take(&mut self.is_lent)
        {
            self.idle =
                Some(worker.results.recv().map_err(|_| "the background step has panicked")?);
        }
        Ok(self.idle.as_deref_mut().ok_or("the Throng node has not been started")?)
    }

    pub fn step_in_background(&mut self, step: Step) -> Outcome {
        self.get()?;
        let worker = self.worker.take().map_or_else(Worker::start, Ok)?;
        let jobs = &self.worker.insert(worker).jobs;
        self.is_lent = self.idle.take().is_some_and(|running| jobs.send((running, step)).is_ok());
        Ok(())
    }
}

/// No thread may outlive the extension's library.
impl Drop for Holder {
    fn drop(&mut self) {
        if let Some(Worker { jobs, thread, .. }) = self.worker.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}
