//! A world with all that a step needs. It has nothing of Godot's in it, so another thread can step it.

use std::collections::{BTreeMap, HashMap};
use std::thread::JoinHandle;

use throng::{Body, Event, EventKind, Gates, Handle, Input, Observer, StubId, World};
use throng_net::{ClientId, Mirror, Replicator};
use throng_scene::Director;

use crate::Outcome;

/// Godot's id for the server.
pub const SERVER_PEER: i64 = 1;

pub enum Link {
    Alone,
    /// With the client of each of Godot's peers.
    Server(Box<Replicator>, BTreeMap<i64, ClientId>),
    Client(Box<Mirror>),
}

/// An event, with the id of its stub, which may be gone by now.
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
}

/// What steps have given that the node has yet to act on.
#[derive(Default)]
pub struct News {
    pub events: Vec<Happening>,
    pub packets: Vec<(i64, Vec<u8>)>,
    pub error: Option<String>,
}

pub struct Running {
    pub world: World,
    pub link: Link,
    pub news: Option<News>,
    pub ids: HashMap<Handle, StubId>,
    director: Director,
}

impl Running {
    pub fn new(world: World, director: Director, link: Link) -> Self {
        Self { world, link, news: None, ids: HashMap::new(), director }
    }

    pub fn step(&mut self, step: Step) {
        let outcome = self.try_to_step(step);
        self.news.get_or_insert_default().error = outcome.err().map(|it| it.to_string());
    }

    fn try_to_step(&mut self, Step { dt_seconds, mut observers, bodies, gates }: Step) -> Outcome {
        let Self { world, link, director, news, .. } = self;
        if !matches!(link, Link::Client(_)) {
            director.play(world, observers.first(), |_| {})?;
        }
        if let Link::Server(replicator, _) = link {
            replicator.apply(world, dt_seconds)?;
            observers.extend(replicator.observers());
        }
        let (mut input, packets) =
            (Input::new(dt_seconds, &observers), &mut news.get_or_insert_default().packets);
        (input.gates, input.bodies) = (gates, &bodies);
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
            self.news.get_or_insert_default().events.push(Happening { id, kind });
        }
    }
}

/// Holds a world, or the thread that has it for a step.
#[derive(Default)]
pub struct Holder {
    idle: Option<Box<Running>>,
    busy: Option<JoinHandle<Box<Running>>>,
}

impl Holder {
    pub fn of(running: Running) -> Self {
        Self { idle: Some(Box::new(running)), busy: None }
    }

    pub fn is_started(&self) -> bool {
        self.idle.is_some() || self.busy.is_some()
    }

    /// Waits for any step that is under way.
    pub fn get(&mut self) -> Outcome<&mut Running> {
        if let Some(thread) = self.busy.take() {
            self.idle = Some(thread.join().map_err(|_| "the step has panicked")?);
        }
        Ok(self.idle.as_deref_mut().ok_or("it has not been started")?)
    }

    pub fn step_in_background(&mut self, step: Step) -> Outcome {
        self.get()?;
        self.busy = self.idle.take().map(|mut running| {
            std::thread::spawn(move || {
                running.step(step);
                running
            })
        });
        Ok(())
    }
}

/// No thread may outlive the extension's library.
impl Drop for Holder {
    fn drop(&mut self) {
        _ = self.get();
    }
}
