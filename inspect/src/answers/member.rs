//! Explains a stub: its identity, what it is doing, and why it despawned.

use throng::behaviour::{Assignment, Cause, StimulusKind};
use throng::demand::ArchetypeKind;
use throng::explain::{Happening, Score};
use throng::systems::Value;
use throng::{EventKind, Kind, Obstacle, Reason, Stub, StubId, WaitCause, World};

use super::{Answer, Row, StreetNames, lane, row, words};

const EVENTS_LISTED: usize = 12;
/// The maximum length of a listed chain of waits.
const WAITS_LISTED: usize = 8;

pub fn title(kind: Kind, id: StubId) -> String {
    format!("{} {}", kind.name(), id.0)
}

pub fn about(world: &World, id: StubId, names: &StreetNames) -> Answer {
    let history: Vec<Row> = world.history(id).filter_map(|it| happening(world, it)).collect();
    let history = history.into_iter().rev().take(EVENTS_LISTED);
    match (world.stub_by_id(id), world.departure(id)) {
        (Some(stub), _) => {
            Answer::new(title(stub.kind, id), summary(world, &stub), Some(stub.position))
                .with("Identity", identity(world, &stub, names))
                .with("Waiting for", waits(world, &stub))
                .with("Tasks", world.tasks(stub.handle).map(|it| task(world, &it)))
                .with("Importance", world.score(stub.handle).into_iter().flat_map(terms))
                .with("Components", components(world, &stub))
                .with("History", history)
        }
        (_, Some(left @ &Happening { event: EventKind::StubRetired { reason, .. }, .. })) => {
            let summary = format!(
                "Despawned {}, in frame {}: {}.",
                ago(world, left),
                left.frame,
                why(reason)
            );
            Answer::new(title(left.kind, id), summary, Some(left.position)).with("History", history)
        }
        _ => Answer::new(
            format_args!("Id {}", id.0),
            "No current or recently despawned stub has this id.",
            None,
        ),
    }
}

fn summary(world: &World, stub: &Stub) -> String {
    match (stub.retired, world.wait(stub.handle)) {
        (Some(reason), _) => format!("Despawning: {}.", why(reason)),
        (_, Some(wait)) => format!("It is {}.", waiting(wait.cause)),
        _ => format!("It is {}, at {:.1} m/s.", words(stub.activity), stub.speed_mps),
    }
}

fn waiting(cause: WaitCause) -> &'static str {
    match cause {
        WaitCause::Queue => "waiting behind the vehicle ahead",
        WaitCause::Signal => "waiting for a green light",
        WaitCause::HeldLane => "waiting at a lane that the game is holding",
        WaitCause::RightOfWay => "yielding to a vehicle",
        WaitCause::NoRoom => "waiting for room on the far side",
        WaitCause::Person => "waiting for a pedestrian to pass",
        WaitCause::Body => "blocked by the player, or by one of the game's obstacles",
        WaitCause::Halt => "pulled over, or at a stop",
        WaitCause::DeadEnd => "at the end of a lane that leads nowhere",
        WaitCause::Closure => "waiting, as every lane ahead is closed",
        _ => "waiting",
    }
}

fn why(reason: Reason) -> String {
    let cause = match reason {
        Reason::OutOfRange => "it left the stubs' range, and usually continues as a dot",
        Reason::Stuck => "it was stuck for too long",
        Reason::SpawnError => "its request failed or timed out",
        Reason::DeadEnd => "its lane led nowhere",
        Reason::Blocked => "every lane ahead was closed",
        Reason::Arrived => "it reached its destination",
        Reason::Dead => "it died",
        Reason::Surplus => "there were more members than the target density",
        Reason::PoolPressure => "there were more stubs than the budget",
        Reason::HostRequest => "the host asked",
        Reason::Aboard => "its vehicle despawned, or now only counts it as an occupant",
        Reason::Dismissed => "its time was over, or its call was cancelled",
        Reason::Cleared => "a script cleared the place",
        Reason::StreamedOut => "its cell was streamed out",
        other => return words(other),
    };
    cause.into()
}

fn identity(world: &World, stub: &Stub, names: &StreetNames) -> Vec<Row> {
    let kind =
        if stub.kind == Kind::Person { ArchetypeKind::Person } else { ArchetypeKind::Vehicle };
    let archetype = world.demand().archetypes.get(usize::from(stub.archetype));
    let archetype = archetype
        .filter(|it| it.kind == kind && (it.weight > 0.0 || stub.priority > Default::default()));
    let token = world.actor_token(stub.handle).and_then(|token| world.token_status(token));
    let vehicle = stub.vehicle.and_then(|vehicle| world.stub(vehicle));
    let rows = [
        Some(row("Id", stub.id.0)),
        Some(row(
            "Tier",
            stub.tier.map_or("stub".into(), |tier| format!("actor, {} detail", tier.name())),
        )),
        token.map(|it| row("Actor request", words(it))),
        archetype.map(|it| row("Type", &it.name)),
        (archetype.is_none() && stub.archetype != 0)
            .then(|| row("Type", format_args!("the game's number {}", stub.archetype))),
        (stub.kind == Kind::Vehicle).then(|| row("Class", &world.classes().of(stub.look).name)),
        Some(row("Priority", words(stub.priority))),
        Some(row("Moved by", words(stub.control))),
        stub.lane.and_then(|it| world.city().lane(it)).map(|it| row("On", lane::name(it, names))),
        vehicle.map(|it| row("In", title(it.kind, it.id)).finding(it.id)),
        world
            .vehicle(stub.handle)
            .map(|it| row("Level", format_args!("{}, {} aboard", it.level.name(), it.occupants))),
    ];
    rows.into_iter().flatten().collect()
}

/// The chain of waits: the stub that this stub waits for, the stub that that one waits for, and so on.
fn waits(world: &World, stub: &Stub) -> impl Iterator<Item = Row> {
    let waits = std::iter::successors(world.wait(stub.handle), |wait| world.wait(wait.on));
    waits.take(WAITS_LISTED).map(|wait| match world.stub(wait.on) {
        Some(other) => row(title(other.kind, other.id), waiting(wait.cause)).finding(other.id),
        None => row("At the front", waiting(wait.cause)),
    })
}

fn task(world: &World, it: &Assignment) -> Row {
    let value = |cause: &str| format!("{}, {}: {cause}", words(it.state), words(it.tree));
    let Cause::Event(percept) = it.cause else {
        return row(words(it.task.kind), value(&words(it.cause)));
    };
    let task = row(words(it.task.kind), value(stimulus(percept.kind)));
    match world.stub(percept.source) {
        Some(source) => task.finding(source.id),
        None => task,
    }
}

fn stimulus(kind: StimulusKind) -> &'static str {
    match kind {
        StimulusKind::GUNSHOT => "a gunshot",
        StimulusKind::COLLISION => "a collision",
        StimulusKind::HORN => "a horn",
        StimulusKind::CORPSE => "a corpse",
        StimulusKind::PANIC => "another's panic",
        StimulusKind::ONCOMING => "something coming at it",
        StimulusKind::NEAR_MISS => "a near miss",
        StimulusKind::HIT => "being hit",
        StimulusKind::SIREN => "a siren",
        StimulusKind::DRAGGED_OUT => "being dragged out",
        StimulusKind::CARJACKING => "a carjacking",
        _ => "a stimulus of the host's",
    }
}

fn terms(score: Score) -> impl Iterator<Item = Row> {
    let metres = |label, value: f32| {
        (value != 0.0).then(|| {
            row(
                label,
                format_args!(
                    "counts as {:.0} m {}",
                    value.abs(),
                    if value > 0.0 { "further" } else { "nearer" }
                ),
            )
        })
    };
    let rows = [
        Some(row("Score", format_args!("{:.2}", score.total))),
        Some(row("Needed for an actor", format_args!("{:.2}", score.threshold.max(0.0)))),
        Some(row(
            "Distance",
            format_args!("{:.0} m from observer {}", score.distance_m, score.observer + 1),
        )),
        (score.priority != 0.0)
            .then(|| row("Its priority", format_args!("adds {:.0}", score.priority))),
        metres("On another level", score.height_m),
        metres("Out of sight", score.unseen_m),
        metres("At a point of interest", score.interest_m),
    ];
    rows.into_iter().flatten()
}

fn components(world: &World, stub: &Stub) -> Vec<Row> {
    let mut rows = Vec::new();
    for component in world.inspect(stub.handle).unwrap_or_default() {
        let (name, before) = (component.info().name, rows.len());
        rows.extend(component.values().take(super::MAX_ROWS).map(|(path, value)| {
            field(
                world,
                if path.is_empty() { name.into() } else { format!("{name}.{path}") },
                value,
            )
        }));
        rows.extend((rows.len() == before).then(|| row(name, "present")));
    }
    rows
}

fn field(world: &World, label: String, value: Value) -> Row {
    match value {
        Value::Bool(it) => row(label, it),
        Value::Int(it) => row(label, it),
        Value::F32(it) => row(label, it),
        Value::F64(it) => row(label, it),
        Value::Variant(it) => row(label, it),
        Value::StubId(id) => row(label, id.0).finding(id),
        Value::Handle(handle) => match world.stub(handle) {
            Some(other) => row(label, title(other.kind, other.id)).finding(other.id),
            None => row(label, format_args!("{:#x}", handle.to_bits())),
        },
        other => row(label, format_args!("{other:?}")),
    }
}

fn ago(world: &World, happening: &Happening) -> String {
    format!("{:.1} s ago", world.frame().time_seconds() - happening.time_seconds)
}

fn happening(world: &World, it: &Happening) -> Option<Row> {
    let what = match it.event {
        EventKind::StubCreated => "became a stub".into(),
        EventKind::BuildActor { tier, .. } => format!("{} actor asked for", tier.name()),
        EventKind::AttachActor { .. } => "actor attached".into(),
        EventKind::ChangeActorTier { tier, .. } => format!("actor is now {}", tier.name()),
        EventKind::DisposeActor { .. } => "actor disposed of".into(),
        EventKind::TokenEnded { status, obstacle: Obstacle::None, .. } => {
            format!("token {}", words(status))
        }
        EventKind::TokenEnded { status, obstacle, .. } => {
            format!("token {}: {}", words(status), words(obstacle))
        }
        EventKind::StubRetired { reason, .. } => format!("despawned: {}", words(reason)),
        EventKind::VehicleLevelChanged { level, .. } => format!("level is now {}", level.name()),
        EventKind::Behaviour(notice) => words(notice),
        EventKind::Demand(notice) => words(notice),
        EventKind::OfferActor { .. } => return None,
        other => words(other),
    };
    Some(row(ago(world, it), what))
}
