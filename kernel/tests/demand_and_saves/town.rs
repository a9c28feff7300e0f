//! Demand of every sort round the middle of the grid, and a host that keeps it all busy.

use throng::demand::*;
use throng::*;

pub const WALKER: u16 = 0;
pub const VENDOR: u16 = 1;
pub const POLICE: u16 = 2;
pub const POLICE_CAR: u16 = 3;
pub const PIGEON: u16 = 4;
pub const CRATE: u16 = 5;

pub fn archetypes() -> Demand {
    use ArchetypeKind::*;
    let mut demand = Demand::default();
    let kinds = [Person, Person, Person, Vehicle, Animal, Prop];
    demand.archetypes = kinds.map(|kind| Archetype::new("", kind, 0.0)).into();
    demand.archetypes[usize::from(WALKER)].weight = 1.0;
    demand
}

/// So many spots, 4 m apart on the sidewalk that runs east from a point.
pub fn row_of(count: u16, x: f64, y: f64) -> Vec<Spot> {
    (0..count).map(|number| Spot::new([x + 4.0 * f64::from(number), y, 0.0])).collect()
}

pub fn market(phases: Vec<TimePhase>) -> Vec<Community> {
    vec![Community::new("market", vec![Entry::new("vendors", VENDOR, phases)])]
}

pub fn vendor(number: u16) -> StubId {
    Community::member_id("market", "vendors", number)
}

pub fn demand() -> Demand {
    let mut demand = archetypes();
    demand.communities = market(vec![
        TimePhase::new(6.0, 4, row_of(4, 60.0, 7.0)),
        TimePhase::new(13.0, 6, row_of(3, -60.0, 7.0)),
        TimePhase::new(15.0, 1, row_of(1, 120.0, -7.0)),
    ]);
    let mut scenario = Scenario::new(Spot::new([20.0, -7.0, 0.0]), WALKER);
    (scenario.stay_seconds, scenario.cooldown_seconds) = (2.0, 1.0);
    demand.scenarios = vec![scenario];
    let habitat = |medium| Habitat::new(medium, [10.0, 20.0, 0.0], PIGEON, 5);
    demand.habitats = [Medium::Ground, Medium::Water, Medium::Air].map(habitat).into();
    demand.responders = vec![Responder::new(POLICE, 4), Responder::new(POLICE_CAR, 2)];
    demand.props = (0..20).map(|id| Prop::new(id, [id as f64 * 8.0, 9.0, 0.0], CRATE)).collect();
    let mut rules = ZoneRules::new(0);
    rules.hourly.people[13] = 0.5;
    demand.zones = vec![rules];
    demand
}

pub fn config() -> Config {
    let mut config = Config::default();
    (config.budgets, config.day_speed) = (Budgets::totals(800, 300, 30), 720.0);
    config.actors.pool = 4;
    config
}

/// Walks east and back, and cuts once.
pub fn observer(frame: u64) -> Observer {
    let x = if frame < 150 { frame as f64 * 0.5 } else { -150.0 + (frame - 150) as f64 * 0.5 };
    let mut observer = Observer::new([x, 7.0, 1.7], [1.0, 0.0, 0.0]);
    (observer.velocity, observer.cut) = ([5.0, 0.0, 0.0], frame == 150);
    observer
}

/// The next step's commands. They follow from the world alone, as its tokens are answered when their
/// numbers come up, so a host that has only just restored it gives the same.
pub fn commands(world: &World, asked: &[Token]) -> Vec<Command> {
    let frame = world.frame().number();
    let is_due = |token: &&Token| (token.to_bits() + frame).is_multiple_of(7);
    let mut due: Vec<_> = asked.iter().filter(is_due).copied().collect();
    due.sort();
    let answer = |token: Token| Command::ActorBuilt { token, actor: token.to_bits() };
    let mut commands: Vec<_> = due.into_iter().map(answer).collect();
    for prop in 0..20 {
        let PropFacts { pending: Some(_), serial, .. } = world.prop(prop) else { continue };
        commands.push(Command::Demand(Order::ResolveProp { prop, serial, is_converted: true }));
    }
    let walker = world.stubs().find(|stub| stub.kind == Kind::Person && stub.lane.is_some());
    let (stub, target) = (walker.map_or(Handle::NULL, |stub| stub.handle), [60.0, 7.0, 0.0]);
    let (cell, lane) = (city::CellId::at(60.0, 7.0), world.city().lanes().nth(40).unwrap().id());
    let shot = behaviour::Stimulus::new(behaviour::StimulusKind::GUNSHOT, target);
    let volume = |effect| Command::Demand(Order::AddVolume(Volume::new(1, effect, target, 40.0)));
    commands.extend(match frame % 100 {
        10 => Some(Command::Demand(Order::Call { level: 0, count: 3, target })),
        12 => Some(Command::Demand(Order::Call { level: 1, count: 2, target })),
        20 => Some(Command::Kill { stub }),
        25 => Some(Command::Behaviour(behaviour::Order::Stimulate(shot))),
        30 => Some(Command::Spawn(Spawn::new(Kind::Person, Priority::Story, [30.0, 93.0, 0.0]))),
        35 => {
            world.members().next().map(|it| Command::SetValues { stub: it.stub, user: 9, state: 7 })
        }
        40 => Some(volume(Effect::Clear)),
        45 => Some(Command::SetLane { lane, state: LaneState::Closed }),
        50 => Some(Command::SetCellLoaded { cell, loaded: false }),
        60 => Some(volume(Effect::ForceReal)),
        70 => Some(Command::SetCellLoaded { cell, loaded: true }),
        80 => Some(Command::Demand(Order::CancelCall { level: 0 })),
        _ => None,
    });
    commands
}

/// Keeps the list of the tokens that have yet to be answered.
pub fn note(asked: &mut Vec<Token>, commands: &[Command], events: &[Event]) {
    let is_answer = |command: &Command, wanted: Token| matches!(*command, Command::ActorBuilt { token, .. } if token == wanted);
    asked.retain(|&token| !commands.iter().any(|command| is_answer(command, token)));
    for event in events {
        match event.kind {
            EventKind::BuildActor { token, .. } => asked.push(token),
            EventKind::TokenEnded { token, .. } => asked.retain(|&other| other != token),
            _ => {}
        }
    }
}
