//! The host's records of tokens and actors, and its answers to actor requests.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use throng::{Command, Event, EventKind, Handle, Status, Token, World};

use crate::checks::may_hold_leavers;
use crate::dice::Dice;
use crate::fault::{Checked, promise};

/// How many answers are kept so that they can be repeated.
const REMEMBERED: usize = 64;

/// How requests for actors are answered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Prompt,
    /// Answers late and out of order, and sometimes with a failure or not at all.
    Sloppy,
    Silent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Actor {
    /// Taken from the pool, and not yet used in an answer.
    Offered,
    Hidden,
    Attached(Handle),
    Pooled,
}

struct Debt {
    token: Token,
    frames_left: usize,
    offer: Option<u64>,
}

pub struct Host {
    pub manner: Manner,
    pub open_tokens: BTreeSet<Token>,
    pub tokens_ended: u64,
    dice: Dice,
    actors: BTreeMap<u64, Actor>,
    debts: Vec<Debt>,
    answers: VecDeque<(Token, u64)>,
    /// Actors that had already been destroyed when an answer in this step repeated them.
    repeated: Vec<u64>,
    last_actor: u64,
}

impl Host {
    pub fn new(seed: u64) -> Self {
        Self {
            manner: Manner::Prompt,
            open_tokens: BTreeSet::new(),
            tokens_ended: 0,
            dice: Dice(seed),
            actors: BTreeMap::new(),
            debts: Vec::new(),
            answers: VecDeque::new(),
            repeated: Vec::new(),
            last_actor: 0,
        }
    }

    fn build(&mut self) -> u64 {
        self.last_actor += 1;
        self.last_actor
    }

    /// Adds the answers that are due.
    pub fn answer(&mut self, commands: &mut Vec<Command>) {
        let is_prompt = self.manner == Manner::Prompt;
        self.debts
            .iter_mut()
            .for_each(|debt| debt.frames_left = debt.frames_left.saturating_sub(1));
        let due: Vec<Debt> =
            self.debts.extract_if(.., |debt| is_prompt || debt.frames_left == 0).collect();
        for Debt { token, offer, .. } in due {
            if !is_prompt && offer.is_none() && self.dice.one_in(8) {
                commands.push(Command::ActorFailed { token });
            } else {
                let actor = offer.unwrap_or_else(|| self.build());
                commands.push(self.give(token, actor));
            }
        }
    }

    fn give(&mut self, token: Token, actor: u64) -> Command {
        self.actors.insert(actor, Actor::Hidden);
        self.answers.truncate(REMEMBERED);
        self.answers.push_front((token, actor));
        Command::ActorBuilt { token, actor }
    }

    /// Answers a token again: with the same actor, another actor, or a failure.
    pub fn repeat_answer(&mut self, dice: &mut Dice) -> Option<Command> {
        let (token, actor) = dice.any(self.answers.iter().copied())?;
        Some(match dice.below(3) {
            0 => Command::ActorFailed { token },
            1 if self.actors.get(&actor) != Some(&Actor::Offered) => {
                self.repeated.extend((!self.actors.contains_key(&actor)).then_some(actor));
                Command::ActorBuilt { token, actor }
            }
            _ => {
                let second = self.build();
                self.give(token, second)
            }
        })
    }

    /// Drops the requests in progress, as a host must after a restore.
    pub fn forget_requests(&mut self) {
        self.debts.clear();
        self.answers.clear();
        self.actors.retain(|_, actor| *actor != Actor::Offered);
    }

    pub fn open(&mut self, token: Token) -> Checked {
        promise!(self.open_tokens.insert(token), "a token is given once", "{token:?}");
        Ok(())
    }

    pub fn hear(&mut self, event: &Event) -> Checked {
        let (was, is_in_turn) = match event.kind {
            EventKind::BuildActor { token, .. } => {
                let frames_left = self.dice.pick(&[1, 2, 9, 40, 700]);
                if self.manner == Manner::Prompt
                    || self.manner == Manner::Sloppy && !self.dice.one_in(8)
                {
                    self.debts.push(Debt { token, frames_left, offer: None });
                }
                return self.open(token);
            }
            EventKind::TokenRestored { token, .. } => return self.open(token),
            EventKind::TokenEnded { token, .. } => {
                self.tokens_ended += 1;
                (None, self.open_tokens.remove(&token))
            }
            EventKind::RestoreActor { actor, .. } => {
                let was = self.actors.insert(actor, Actor::Hidden);
                (was, was.is_none())
            }
            EventKind::AttachActor { actor, .. } => {
                let was = self.actors.insert(actor, Actor::Attached(event.stub));
                (was, was == Some(Actor::Hidden))
            }
            EventKind::ChangeActorTier { actor, .. } => {
                let was = self.actors.get(&actor).copied();
                (was, was == Some(Actor::Attached(event.stub)))
            }
            EventKind::PoolActor { actor, .. } => {
                let was = self.actors.insert(actor, Actor::Pooled);
                (was, matches!(was, Some(Actor::Hidden | Actor::Attached(_))))
            }
            EventKind::OfferActor { token, actor, .. } => {
                let was = self.actors.remove(&actor);
                // The host owns the actor again, so the earlier answers that used it must not be repeated.
                self.answers.retain(|&(_, given)| given != actor);
                if let Some(debt) = self.debts.iter_mut().find(|debt| debt.token == token) {
                    debt.offer = Some(actor);
                    self.actors.insert(actor, Actor::Offered);
                }
                (was, was == Some(Actor::Pooled))
            }
            EventKind::DisposeActor { actor, .. } => {
                let was = self.actors.remove(&actor);
                (was, was.map_or(self.repeated.contains(&actor), |was| was != Actor::Offered))
            }
            _ => return Ok(()),
        };
        promise!(is_in_turn, "tokens and actors end once, and in turn", "{event:?} after {was:?}");
        Ok(())
    }

    /// Compares the host's records with the frame. Call it after handling the frame's events.
    pub fn check(&mut self, world: &World) -> Checked {
        self.repeated.clear();
        let (frame, stats) = (world.frame(), world.frame().stats());
        let count =
            |wanted: fn(&Actor) -> bool| self.actors.values().filter(|it| wanted(it)).count();
        let attached = count(|actor| matches!(actor, Actor::Attached(_)));
        let ours = [attached, attached, count(|&actor| actor == Actor::Hidden)];
        let theirs = [
            frame.actors().len(),
            stats.actors.total() as usize,
            stats.waiting_actors.total() as usize,
        ];
        promise!(
            ours == theirs,
            "no actor leaks",
            "the host has {ours:?}, and the world {theirs:?}"
        );
        let mut stubs = BTreeSet::new();
        for actor in frame.actors() {
            let is_ours = self.actors.get(&actor.actor) == Some(&Actor::Attached(actor.stub));

            let has_tier = world
                .stub(actor.stub)
                .map_or(may_hold_leavers(world), |stub| stub.tier == Some(actor.tier));
            promise!(
                is_ours && has_tier && stubs.insert(actor.stub),
                "an actor has one stub",
                "{actor:?}"
            );
        }
        for &token in &self.open_tokens {
            use Status::{ActorAttached, ActorSpawning, Queued, Reserved};
            let status = world.token_status(token);
            let is_open = matches!(status, Some(Queued | ActorSpawning | ActorAttached | Reserved));
            promise!(is_open, "a token ends with an event", "{token:?} is {status:?}");
        }
        Ok(())
    }

    pub fn check_nothing_is_lent(&self) -> Checked {
        promise!(
            self.open_tokens.is_empty(),
            "a shutdown ends every token",
            "{:?}",
            self.open_tokens
        );
        promise!(self.actors.is_empty(), "a shutdown disposes of every actor", "{:?}", self.actors);
        Ok(())
    }
}
