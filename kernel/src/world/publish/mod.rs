//! The think and publish phases: all that a frame gives its host. None of it is state.

mod axes;
mod dots;
mod records;
pub(crate) mod stubs;

use glam::DVec3;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::api::instances::{DotBuffer, InstanceBuffer, opacity, radians};
use crate::lifecycle::actors::{Actors, Record, Stage};
use crate::movement::hosted::Hosted;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::{Actor, ActorTier, Axes, Config, DotOutput, Kind, PerKind};
use dots::ShownDots;
use records::Records;

pub(crate) use stubs::write_stubs;

/// The actors between asking for memory and needing it.
const FETCH_AHEAD: usize = 6;
/// An actor that nobody sees needs its body updated, and its mind run, this many times less often.
const UNSEEN_SLOWDOWN: f32 = 4.0;
/// An unseen actor's body is advised no shorter an interval.
const UNSEEN_BODY_SECONDS: f32 = 0.1;

#[derive(Debug, Default)]
pub(crate) struct Output {
    pub origin: DVec3,
    pub axes: Axes,
    pub dots: PerKind<DotBuffer>,
    pub stubs: PerKind<InstanceBuffer>,
    pub actors: Vec<Actor>,
    pub records: Records,
    pub shown_dots: ShownDots,
}

impl Output {
    pub fn reserve(
        &mut self,
        config: &Config,
        streets: &Streets,
        dots: &Dots,
        stubs: &Stubs,
        actors: &Actors,
    ) {
        for kind in Kind::ON_LANES {
            self.stubs[kind].reserve(stubs.table(kind).capacity());
            if matches!(config.dot_output, DotOutput::InView | DotOutput::All) {
                self.dots[kind].reserve(dots.most_of(kind), kind);
            }
        }
        self.shown_dots.reserve(streets);
        reserve_total(&mut self.actors, actors.most_records());
        self.records.reserve(dots);
    }

    pub fn memory_bytes(&self) -> usize {
        let of_kind = |kind| self.dots[kind].memory_bytes() + self.stubs[kind].memory_bytes();
        Kind::ON_LANES.map(of_kind).iter().sum::<usize>()
            + allocated_bytes(&self.actors)
            + self.shown_dots.memory_bytes()
            + self.records.memory_bytes()
    }

    /// Drops the instances of a state that has been replaced, and lists the new one's actors.
    pub fn forget(&mut self, context: &Context, stubs: &Stubs, hosted: &Hosted, actors: &Actors) {
        for kind in Kind::ON_LANES {
            (self.dots[kind].len, self.stubs[kind].len) = (0, 0);
        }
        self.shown_dots.clear();
        self.advise(context, stubs, hosted, actors);
    }

    /// The think phase: lists the attached actors, each with advice on how often to update it.
    pub fn advise(&mut self, context: &Context, stubs: &Stubs, hosted: &Hosted, actors: &Actors) {
        let attached = actors.records.iter().filter(|record| record.stage == Stage::Attached);
        self.actors.clear();
        attached.clone().for_each(|record| stubs.store.fetch(record.stub.0));
        let mut coming = attached.clone().skip(FETCH_AHEAD);
        let attached = attached.inspect(|_| {
            if let Some(at) = coming.next().and_then(|record| stubs.find(record.stub)) {
                stubs.prefetch(at);
            }
        });
        self.actors.extend(attached.filter_map(|record| describe(context, stubs, hosted, record)));
    }

    pub fn publish(
        &mut self,
        context: &Context,
        streets: &Streets,
        dots: &mut Dots,
        stubs: &Stubs,
    ) {
        self.shown_dots.list(context, streets, dots);
        self.records.update(context, dots, (self.origin, self.axes));
        let wants_dots = matches!(context.config.dot_output, DotOutput::InView | DotOutput::All);
        for kind in Kind::ON_LANES {
            let (buffer, space) = (&mut self.dots[kind], (self.origin, &self.axes));
            buffer.len = match wants_dots {
                true => self.shown_dots.write(context, dots, kind, space, buffer.columns()),
                false => 0,
            };
            self.stubs[kind].len = stubs.table(kind).len();
            write_stubs(
                context,
                stubs,
                kind,
                (self.origin, &self.axes),
                self.stubs[kind].columns(),
            );
        }
    }
}

fn describe(context: &Context, stubs: &Stubs, hosted: &Hosted, record: &Record) -> Option<Actor> {
    let at = stubs.find(record.stub)?;
    let (body_seconds, think_seconds): (f32, f32) = match record.tier {
        ActorTier::Full => (0.0, 0.1),
        ActorTier::Crowd => (1.0 / 30.0, 0.25),
        ActorTier::Simple | ActorTier::Occupant => (1.0 / 15.0, 0.5),
    };
    Some(Actor {
        actor: record.actor,
        stub: record.stub,
        position: stubs.position(at, context.clock.now()).into(),
        heading: radians(stubs.heading(at, context.clock.now())),
        activity: stubs.activity(at),
        velocity: hosted
            .wanted_velocity(stubs, record.stub, (record.kind, at.row()), context.clock.now())
            .into(),
        speed_mps: stubs.speed_mps(at, context.clock.now()),
        alpha: opacity(context.ramp.alpha(stubs.fade(at), context.clock.beat())),
        body_interval_seconds: if record.is_seen {
            body_seconds
        } else {
            (body_seconds * UNSEEN_SLOWDOWN).max(UNSEEN_BODY_SECONDS)
        },
        think_interval_seconds: think_seconds * if record.is_seen { 1.0 } else { UNSEEN_SLOWDOWN },
        kind: record.kind,
        tier: record.tier,
    })
}
