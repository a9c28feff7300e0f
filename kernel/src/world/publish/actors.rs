//! Lists the attached actors, each with its pose and with advice on how often to update it.

use throng_layouts::{Location, prefetch};

use crate::base::api::instances::{opacity, radians};
use crate::lifecycle::actors::{Record, Stage};
use crate::movement::hosted::Hosted;
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::tiles::Slot;
use crate::{Activity, Actor, ActorTier, Control, Handle, Kind};

/// The minimum number of records per job.
const GRAIN: usize = 256;
/// The prefetch distance, in actors.
const PREFETCH_AHEAD: usize = 4;
/// A placeholder in the list, until a job has described the actor.
const BLANK_ACTOR: Actor = Actor {
    actor: 0,
    stub: Handle::NULL,
    position: [0.0; 3],
    heading: 0.0,
    activity: Activity::Walking,
    velocity: [0.0; 3],
    speed_mps: 0.0,
    alpha: 0.0,
    body_interval_seconds: 0.0,
    think_interval_seconds: 0.0,
    kind: Kind::Person,
    tier: ActorTier::Full,
};
/// An unseen actor needs its body and its AI updated this many times less often.
const UNSEEN_SLOWDOWN: f32 = 4.0;
/// The minimum body update interval advised for an unseen actor.
const UNSEEN_BODY_SECONDS: f32 = 0.1;

/// What is looked up of a stub before its actor is described.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    record: &'a Record,
    at: Location,
    slot: Slot,
    is_steered_vehicle: bool,
}

pub(super) fn list(
    context: &Context,
    stubs: &Stubs,
    hosted: &Hosted,
    records: &[Record],
    actors: &mut Vec<Actor>,
) {
    let count =
        |records: &[Record]| records.iter().filter(|it| it.stage == Stage::Attached).count();
    actors.resize(count(records), BLANK_ACTOR);
    let mut rest = &mut actors[..];
    let parts = records
        .chunks(context.dispatcher.part_len(records.len(), GRAIN))
        .map(|records| (records, rest.split_off_mut(..count(records)).unwrap_or_default()));
    context.dispatcher.for_each_part(parts, |(records, actors)| {
        let mut actors = actors.iter_mut();
        for records in records.chunks(GRAIN) {
            describe_all(context, stubs, hosted, records, &mut actors);
        }
        actors.for_each(|unused| *unused = BLANK_ACTOR);
    });
    actors.retain(|actor| actor.stub != Handle::NULL);
}

/// Each indirection is followed for all the records in a separate loop, so that cache misses
/// overlap.
fn describe_all(
    context: &Context,
    stubs: &Stubs,
    hosted: &Hosted,
    records: &[Record],
    actors: &mut std::slice::IterMut<Actor>,
) {
    let (mut lookups, mut len) = ([None; GRAIN], 0);
    for record in records.iter().filter(|record| record.stage == Stage::Attached) {
        if let Some(at) = stubs.find(record.stub) {
            let slot = stubs.slots[record.stub.0.index()];
            (lookups[len], len) =
                (Some(Lookup { record, at, slot, is_steered_vehicle: false }), len + 1);
        }
    }
    for lookup in lookups[..len].iter_mut().flatten().filter(|it| it.record.kind == Kind::Vehicle) {
        lookup.is_steered_vehicle = stubs.lifecycle(lookup.at).control() == Control::Steered;
    }
    for (place, (lookup, actor)) in lookups[..len].iter().flatten().zip(actors).enumerate() {
        if let Some(Some(Lookup { record, slot, .. })) = lookups.get(place + PREFETCH_AHEAD) {
            let tiles = &stubs.tiles[record.kind];
            prefetch(&tiles.headers[slot.block()]);
            prefetch(&tiles.courses[slot.block()]);
            if record.kind == Kind::Vehicle {
                prefetch(&tiles.statuses[slot.block()].acceleration_mps2);
                prefetch(&tiles.statuses[slot.block()].duration_seconds);
            }
        }
        *actor = describe(context, stubs, hosted, lookup);
    }
}

#[inline]
fn describe(context: &Context, stubs: &Stubs, hosted: &Hosted, lookup: &Lookup) -> Actor {
    let (Lookup { record, at, slot, is_steered_vehicle }, now) = (*lookup, context.clock.now());
    let (block, row) = (stubs.tiles[record.kind].block(slot.block()), slot.row());
    let (body_seconds, think_seconds): (f32, f32) = match record.tier {
        ActorTier::Full => (0.0, 0.1),
        ActorTier::Crowd => (1.0 / 30.0, 0.25),
        ActorTier::Simple | ActorTier::Occupant => (1.0 / 15.0, 0.5),
    };
    let velocity = match is_steered_vehicle {
        true => hosted.wanted_velocity(stubs, record.stub, (record.kind, at.row()), now),
        false => block.velocity(row, now),
    };
    Actor {
        actor: record.actor,
        stub: record.stub,
        position: stubs.position_in(record.kind, slot, now).into(),
        heading: radians(block.heading(row, now)),
        activity: Activity::from_number(block.courses.activity[row]),
        velocity: velocity.into(),
        speed_mps: block.speed_mps(row, now),
        alpha: opacity(context.ramp.alpha(block.courses.fade[row], context.clock.beat())),
        body_interval_seconds: if record.is_seen {
            body_seconds
        } else {
            (body_seconds * UNSEEN_SLOWDOWN).max(UNSEEN_BODY_SECONDS)
        },
        think_interval_seconds: think_seconds * if record.is_seen { 1.0 } else { UNSEEN_SLOWDOWN },
        kind: record.kind,
        tier: record.tier,
    }
}
