//! The reference host. Like a game under load, it builds actors late, out of order, and sometimes not at all.

use std::collections::{BTreeMap, HashMap};

use throng::demand::{Notice, Order};
use throng::{Command, EventKind, Frame, Token};
use throng_scene::internals::{LATENCY_SECONDS, Purpose, Random};

use crate::failure::{Failure, Result};

const USUAL_SECONDS: [f64; 2] = [0.05, LATENCY_SECONDS as f64];
const SLOW_SECONDS: [f64; 2] = [LATENCY_SECONDS as f64, 2.0];
/// The shares of requests that are answered slowly, never, with a failure, and twice.
const SLOW_SHARE: f64 = 0.12;
const LOST_SHARE: f64 = 0.01;
const FAILED_SHARE: f64 = 0.03;
const REPEATED_SHARE: f64 = 0.03;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ActorState {
    Hidden,
    Attached,
}

#[derive(Clone)]
pub struct Host {
    random: Random,
    frame_rate: f64,
    /// Answers, keyed by due frame and then by creation order.
    answers: BTreeMap<(u64, u64), Command>,
    answer_count: u64,
    /// Every actor that was built and has not been disposed of.
    actors: HashMap<u64, ActorState>,
    actor_count: u64,
    batch: Vec<Command>,
    frame: u64,
}

impl Host {
    pub fn new(seed: u64, frame_rate: f64) -> Self {
        Self {
            random: Random::new(seed, Purpose::Host, 0),
            frame_rate,
            answers: BTreeMap::new(),
            answer_count: 0,
            actors: HashMap::new(),
            actor_count: 0,
            batch: Vec::new(),
            frame: 0,
        }
    }

    /// The answers that are due in the next step. Any beyond `limit` wait for a later step.
    pub fn commands(&mut self, limit: u32) -> &[Command] {
        self.frame += 1;
        self.batch.clear();
        while self.batch.len() < limit as usize
            && let Some(answer) = self.answers.first_entry()
            && answer.key().0 <= self.frame
        {
            self.batch.push(answer.remove());
        }
        &self.batch
    }

    /// Handles a frame's events, and checks the frame's actors against the host's own records.
    pub fn receive(&mut self, frame: &Frame) -> Result<()> {
        let mut events = frame.events().iter().peekable();
        while let Some(event) = events.next() {
            match event.kind {
                EventKind::BuildActor { token, .. } => match events.peek().map(|next| next.kind) {
                    Some(EventKind::OfferActor { actor, .. }) => self.reuse(token, actor)?,
                    _ => self.build(token),
                },
                EventKind::PoolActor { actor, .. } => {
                    let before = self.actors.insert(actor, ActorState::Hidden);
                    check(before.is_some(), "a pooled actor was never built")?;
                }
                EventKind::Demand(Notice::ConvertProp { prop, serial, .. }) => {
                    let is_converted = !self.random.chance(FAILED_SHARE);
                    let answer = Order::ResolveProp { prop, serial, is_converted };
                    self.schedule(Command::Demand(answer), self.frame);
                }
                EventKind::AttachActor { actor, .. } => {
                    let before = self.actors.insert(actor, ActorState::Attached);
                    check(before == Some(ActorState::Hidden), "an attached actor was not waiting")?;
                }
                EventKind::ChangeActorTier { actor, .. } => {
                    check(self.is_attached(actor), "an actor changed tier while not attached")?;
                }
                // A repeated answer may cause this event twice for one actor.
                EventKind::DisposeActor { actor, .. } => drop(self.actors.remove(&actor)),
                _ => {}
            }
        }
        let attached = self.actors.values().filter(|&&state| state == ActorState::Attached).count();
        let all_known = frame.actors().iter().all(|shown| self.is_attached(shown.actor));
        let agree = all_known && attached == frame.actors().len();
        check(agree, "the frame's actors are not those that its events attached")
    }

    fn is_attached(&self, actor: u64) -> bool {
        self.actors.get(&actor) == Some(&ActorState::Attached)
    }

    /// Answers in the next step, as there is nothing to build.
    fn reuse(&mut self, token: Token, actor: u64) -> Result<()> {
        self.answer_at(self.frame, Command::ActorBuilt { token, actor });
        check(
            self.actors.get(&actor) == Some(&ActorState::Hidden),
            "an offered actor was not hidden",
        )
    }

    fn build(&mut self, token: Token) {
        if self.random.chance(LOST_SHARE) {
            return;
        }
        let answer = if self.random.chance(FAILED_SHARE) {
            Command::ActorFailed { token }
        } else {
            self.actor_count += 1;
            self.actors.insert(self.actor_count, ActorState::Hidden);
            Command::ActorBuilt { token, actor: self.actor_count }
        };
        let due = self.schedule(answer, self.frame);
        if self.random.chance(REPEATED_SHARE) {
            self.schedule(answer, due);
        }
    }

    /// Queues an answer with a random delay after `after_frame`, and returns the frame in which it is due.
    fn schedule(&mut self, answer: Command, after_frame: u64) -> u64 {
        let seconds = if self.random.chance(SLOW_SHARE) { SLOW_SECONDS } else { USUAL_SECONDS };
        let due = after_frame + (self.random.between(seconds) * self.frame_rate).ceil() as u64;
        self.answer_at(due, answer);
        due
    }

    fn answer_at(&mut self, frame: u64, answer: Command) {
        self.answer_count += 1;
        self.answers.insert((frame, self.answer_count), answer);
    }
}

fn check(holds: bool, what: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Failure::Input(format!("failed check: {what}"))) }
}
