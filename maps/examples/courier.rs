//! A small game, played by a bot: a courier takes parcels to customers who wait about a town. One
//! delivery ends in a shot and a call for the police, and the game is saved and loaded half-way.
//!
//! `cargo run -p throng-maps --example courier`

use glam::DVec3;
use throng::behaviour::{self, Stimulus, StimulusKind, Task, TaskKind, Urgency};
use throng::demand::{self, Archetype, ArchetypeKind, Demand, Responder};
use throng::systems::{Component, Time};
use throng::{
    Activity, City, Command, Config, EventKind, Handle, Input, Kind, Observer, Phase, Priority,
    Spawn, Status, StubId, World,
};
use throng_maps::CitySpec;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const DT_SECONDS: f64 = 1.0 / 30.0;
const COURIER: StubId = StubId::fixed(0);
/// A parcel is handed over from this near.
const REACH_M: f64 = 4.0;
const MAX_STEPS: u32 = 30 * 60 * 10;

/// How long a customer has waited.
#[derive(Component)]
struct Waiting {
    seconds: f32,
}

fn grow_impatient(waiting: &mut Waiting, time: Time) {
    waiting.seconds += time.dt_seconds;
}

struct Game {
    world: World,
    /// Where the camera last was.
    camera: [f64; 3],
    answers: Vec<Command>,
    actors_built: u64,
    have_police_come: bool,
}

impl Game {
    fn new(city: City, camera: [f64; 3]) -> Outcome<Self> {
        let mut world = World::new(city, Config::default())?;
        world.register::<Waiting>()?;
        world.add_system(Phase::Control, grow_impatient)?;
        let mut demand = Demand::default();
        demand.archetypes.push(Archetype::new("police", ArchetypeKind::Person, 0.0));
        demand.responders.push(Responder::new(0, 2));
        world.set_demand(demand)?;
        Ok(Self { world, camera, answers: Vec::new(), actors_built: 0, have_police_come: false })
    }

    fn step(&mut self) -> Outcome {
        self.camera = self.world.stub_by_id(COURIER).map_or(self.camera, |it| it.position);
        let mut observers = [Observer::new(self.camera, [1.0, 0.0, 0.0])];
        // The courier is a stub, and would step aside for a camera that had a body.
        observers[0].body_m = [0.0; 2];
        let frame =
            self.world.step(&Input::new(DT_SECONDS, &observers).with_commands(&self.answers))?;
        self.answers.clear();
        for event in frame.events() {
            match event.kind {
                EventKind::BuildActor { token, .. } => {
                    self.actors_built += 1;
                    self.answers.push(Command::ActorBuilt { token, actor: self.actors_built });
                }
                EventKind::Demand(demand::Notice::Arrived { .. }) => self.have_police_come = true,
                _ => {}
            }
        }
        Ok(())
    }

    fn play_until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) -> Outcome {
        for _ in 0..MAX_STEPS {
            self.step()?;
            if is_done(self) {
                return Ok(());
            }
        }
        Err(format!("it never happened that {what}").into())
    }

    fn has_joined(&self, id: StubId) -> bool {
        self.world.stub_by_id(id).is_some_and(|it| it.status != Status::Queued)
    }

    /// Puts somebody of the story on the footway that is nearest to a place.
    fn introduce(&mut self, id: StubId, near: [f64; 3]) -> Outcome<Handle> {
        let lane = self.world.city().nearest_lane(near, Kind::Person, 200.0).ok_or("no footway")?;
        let mut spawn = Spawn::new(Kind::Person, Priority::Story, lane.position);
        // Only the courier may appear in front of the camera.
        (spawn.id, spawn.force) = (id, id == COURIER);
        let stub = self.world.submit(Command::Spawn(spawn))?.stub;
        self.play_until("they came", |game| game.has_joined(id))?;
        Ok(stub)
    }

    fn give(&mut self, stub: Handle, task: Task) -> Outcome {
        let order = behaviour::Order::Give { stub, task, urgency: Urgency::Script };
        self.world.submit(Command::Behaviour(order))?;
        Ok(())
    }

    /// Gives how long the customer waited.
    fn deliver(&mut self, number: u64, near: [f64; 3]) -> Outcome<f32> {
        let customer = self.introduce(StubId::fixed(number), near)?;
        self.world.add(customer, Waiting { seconds: 0.0 })?;
        let door = self.world.stub(customer).ok_or("no customer")?.position;
        self.give(customer, Task::new(TaskKind::Watch).at(door))?;

        let courier = self.world.stub_by_id(COURIER).ok_or("no courier")?;
        self.give(courier.handle, Task::new(TaskKind::GoTo).at(door).paced(2.0))?;
        self.play_until("the parcel came", |game| {
            let place = game.world.stub(customer).map(|it| DVec3::from(it.position));
            place.is_some_and(|place| place.distance(game.camera.into()) < REACH_M)
        })?;

        // The count of parcels is kept with the courier, so it is in a save.
        let (stub, state) = (courier.handle, courier.state + 1);
        self.world.submit(Command::SetValues { stub, user: 0, state })?;
        let waited = self.world.get::<Waiting>(customer).ok_or("nobody waited")?.seconds;
        self.world.submit(Command::Despawn { stub: customer, force: false })?;
        Ok(waited)
    }

    /// Gives how many were running from it after three seconds.
    fn ambush(&mut self) -> Outcome<usize> {
        let shot = Stimulus::new(StimulusKind::GUNSHOT, self.camera);
        self.world.submit(Command::Behaviour(behaviour::Order::Stimulate(shot)))?;
        let call = demand::Order::Call { level: 0, count: 2, target: self.camera };
        self.world.submit(Command::Demand(call))?;
        (0..90).try_for_each(|_| self.step())?;
        let running = self.world.stubs().filter(|it| it.activity == Activity::Running).count();
        self.play_until("the police came", |game| game.have_police_come)?;
        self.world.submit(Command::Demand(demand::Order::CancelCall { level: 0 }))?;
        Ok(running)
    }
}

/// Gives the parcels that were delivered, and how many ran from the shot.
fn play() -> Outcome<(u32, usize)> {
    let mut spec = CitySpec::default();
    spec.size_m = 800.0;
    let city = throng_maps::generate(&spec, &mut |_| {})?.bake()?;

    let mut game = Game::new(city.clone(), [0.0; 3])?;
    game.introduce(COURIER, [0.0; 3])?;
    println!("The first customer waited {:.0} s.", game.deliver(1, [150.0, 20.0, 0.0])?);
    let running = game.ambush()?;
    println!("A shot! {running} ran, and the police came.");
    let (save, camera) = (game.world.save()?, game.camera);

    let mut game = Game::new(city, camera)?;
    game.world.load(&save)?;
    game.play_until("the courier came back", |game| game.has_joined(COURIER))?;
    println!("After a load, the second waited {:.0} s.", game.deliver(2, [60.0, 160.0, 0.0])?);
    game.step()?;
    Ok((game.world.stub_by_id(COURIER).ok_or("no courier")?.state, running))
}

fn main() -> Outcome {
    println!("{} parcels were delivered.", play()?.0);
    Ok(())
}

#[test]
fn both_parcels_are_delivered_and_the_shot_is_run_from() {
    let (parcels, running) = play().unwrap();
    assert!(parcels == 2 && running > 0, "{parcels} parcels, {running} running");
}
