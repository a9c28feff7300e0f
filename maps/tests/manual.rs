//! Runs each Rust example of the manual, with what it needs round it. They are laid out as there.

use std::error::Error;
use std::path::{Path, PathBuf};
use throng::VehicleClass;
use throng::demand::Demand;

use throng::behaviour::{Order, Stimulus, StimulusKind, Task, TaskKind, Urgency};
use throng::city::{Building, CellId, Door, DoorKind, Seat, Spot};
use throng::systems::{Component, Entities, Message, Time};
use throng::*;
use throng_maps::{Builder, CitySpec, Columns, Counts, Curve, Map, Spline};

type Outcome = Result<(), Box<dyn Error>>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn town() -> Map {
    let mut spec = CitySpec::default();
    spec.size_m = 600.0;
    throng_maps::generate(&spec, &mut |_| {}).unwrap()
}

fn run(world: &mut World, steps: u32) {
    let camera = [Observer::new([0.0, 0.0, 1.7], [1.0, 0.0, 0.0])];
    (0..steps).for_each(|_| _ = world.step(&Input::new(0.1, &camera)).unwrap());
}

fn empty_world() -> World {
    World::new(town().bake().unwrap(), Config::default()).unwrap()
}

fn full_world() -> World {
    let mut world = empty_world();
    run(&mut world, 30);
    world
}

fn nearest(world: &World, kind: Kind) -> Stub {
    let stubs = world.stubs().filter(|stub| stub.kind == kind && stub.lane.is_some());
    stubs.min_by_key(|stub| stub.position[0].hypot(stub.position[1]) as u32).unwrap()
}

#[test]
fn every_rust_example_of_the_manual_is_here() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (here, mut found) = (squeezed(include_str!("manual.rs")), 0);
    for folder in ["docs", "docs/maps"] {
        for entry in std::fs::read_dir(root().join(folder)).unwrap() {
            let path = entry.unwrap().path();
            let page = std::fs::read_to_string(&path).unwrap_or_default();
            for block in page.split("```rust").skip(1) {
                let example = block.split("```").next().unwrap();
                assert!(here.contains(&squeezed(example)), "{}:{example}", path.display());
                found += 1;
            }
        }
    }
    assert!(found >= 10);
}

#[test]
#[rustfmt::skip]
fn behaviour() -> Outcome {
    let mut world = full_world();
    let Stub { handle: stub, position, .. } = nearest(&world, Kind::Person);
    let door = world.city().nearest_lane([100.0, 0.0, 0.0], Kind::Person, 100.0).unwrap().position;

    // Those within 80 m hear a shot.
    let shot = Stimulus::new(StimulusKind::GUNSHOT, position);
    world.submit(Command::Behaviour(Order::Stimulate(shot)))?;

    // A stub walks or drives somewhere. A `Notice::Task` event tells when it has arrived.
    let task = Task::new(TaskKind::GoTo).at(door);
    world.submit(Command::Behaviour(Order::Give { stub, task, urgency: Urgency::Errand }))?;

    for assignment in world.tasks(stub) {
        println!("{:?} is {:?}, because of {:?}", assignment.task.kind, assignment.state, assignment.cause);
    }

    run(&mut world, 1);
    assert!(world.tasks(stub).any(|it| it.task.kind == TaskKind::GoTo));
    Ok(())
}

#[test]
#[rustfmt::skip]
fn systems() -> Outcome {
    let mut world = empty_world();

    #[derive(Component)]
    struct Health { points: f32 }

    #[derive(Component)]
    struct Blow { points: f32 }

    fn heal(health: &mut Health, time: Time) {
        health.points += 2.0 * time.dt_seconds;
    }

    fn suffer(blow: Message<Blow>, victim: Handle, health: &mut Health, mut entities: Entities) {
        health.points -= blow.points;
        if health.points <= 0.0 {
            entities.destroy(victim);
        }
    }

    world.give_new_stubs(KindSet::PEOPLE, Health { points: 100.0 })?;
    world.add_system(Phase::Control, heal)?;
    world.add_system(Phase::PostPhysics, suffer)?;
    let barrel = world.spawn(Health { points: 5.0 })?;
    world.send(barrel, Blow { points: 9.0 })?;

    run(&mut world, 2);
    assert!(!world.contains(barrel));
    Ok(())
}

#[test]
fn saved_components() -> Outcome {
    #[derive(Component)]
    struct Stock(u32);
    let [mut world, mut later_world] = [empty_world(), empty_world()];
    world.register::<Stock>()?;
    later_world.register::<Stock>()?;
    let [vendor, stall] = [world.spawn(Stock(3))?, world.spawn(Stock(40))?];
    let restored_vendor = later_world.spawn(Stock(0))?;
    world.sync()?;
    later_world.sync()?;

    let bytes = world.save_components(&[vendor, stall], true)?; // true: with the resources
    // The first row goes onto a restored stub, and the rest become new entities.
    let loaded = later_world.load_components(&bytes, &[restored_vendor])?;
    later_world.sync()?;

    let stock = |handle| later_world.get::<Stock>(handle).unwrap().0;
    assert_eq!([stock(restored_vendor), stock(loaded.handles[1])], [3, 40]);
    Ok(())
}

#[test]
fn signals() -> Outcome {
    let mut world = full_world();
    let signalled = world.city().lanes().find(|lane| lane.signal_group() == 1).unwrap();
    let (lane, junction, frame) = (signalled.id(), signalled.junction(), world.frame());

    let light = frame.signal(lane); // Some(Light::Green), or None for a lane without a signal
    world.submit(Command::SetSignal { junction, group: 1, light: Light::Red })?;
    world.submit(Command::ResumeSignals { junction })?;

    assert!(light.is_some());
    Ok(())
}

#[test]
#[rustfmt::skip]
fn signal_programs() -> Outcome {
    use throng::Light::{Amber, Green, Red};
    use throng::city::{SignalPhase, SignalProgram};
    let mut plan = town().plan;
    let junction = plan.lanes.iter().find(|lane| lane.signal_group == 1).unwrap().junction;
    plan.lanes.iter_mut().for_each(|lane| lane.signal_group = lane.signal_group.min(2));

    let phases = [(30.0, [Green, Red]), (3.0, [Amber, Red]), (12.0, [Red, Green]), (3.0, [Red, Amber])];
    let phases = phases.map(|(seconds, lights)| SignalPhase::new(seconds, lights.into()));
    let mut program = SignalProgram::new(junction, phases.into());
    program.offset_seconds = 10.0; // The first phase starts 10 s after the world begins.
    plan.signal_programs.push(program);

    City::bake(&plan)?;
    Ok(())
}

#[test]
fn vehicles() -> Outcome {
    let mut world = full_world();
    let (car, parked) = (nearest(&world, Kind::Vehicle).handle, world.frame().parked_cars()[0]);

    // Once the car has stopped, all occupants get out and walk to a footway. Each has a `GotOut` event.
    world.submit(Command::GetOut { stub: car, count: u8::MAX })?;

    // In the next step, the car becomes a stub that the host controls, at the same position.
    let stub = world.submit(Command::TakeParkedCar { car: parked.id })?.stub;

    run(&mut world, 2);
    assert_eq!(world.stub(stub).unwrap().control, Control::Host);
    Ok(())
}

#[test]
fn streaming() -> Outcome {
    let (plan, x, y) = (town().plan, 10.0, 10.0);

    let whole = City::bake(&plan)?;
    let mut world = World::new(City::streamed(&plan, 225)?, Config::default())?;

    let id = CellId::at(x, y);
    if let Some(cell) = whole.copy_cell(id) {
        world.add_cell(cell)?;
    }
    // Later, once a frame until it gives true.
    let is_gone = world.remove_cell(id)?;

    assert!(is_gone && whole.copy_cell(id).is_some());
    Ok(())
}

#[test]
fn splines() -> Outcome {
    let points = vec![[0.0, -50.0, 0.0], [0.0, 30.0, 0.0], [20.0, 90.0, 0.0]];
    let controls =
        vec![[-50.0, 30.0, 0.0], [-20.0, 30.0, 0.0], [20.0, 30.0, 0.0], [50.0, 40.0, 0.0]];

    let mut builder = Builder::default();
    builder.splines.push(Spline::road(1, Curve::CatmullRom(points)));
    builder.splines.push(Spline::footway(2, Curve::Bezier(controls)));
    builder.signals.push([0.0, 30.0, 0.0]);
    let map = builder.build()?;

    assert!(map.road_km > 0.14 && map.bake()?.lane_count() > 4);
    Ok(())
}

#[test]
fn many_observers() -> Outcome {
    let mut config = Config::default();

    config.budgets = Budgets::default().for_observers(256);
    config.limits.observers = 256;

    World::new(town().bake()?, config)?;
    assert!(config.budgets.stubs.people > 100 * Budgets::default().stubs.people);
    Ok(())
}

/// It changes the working folder, on which no other test here depends.
#[test]
fn files() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    // A map is told by its content.
    std::fs::copy(root().join("fixtures/maps/town.osm"), "town.osm.pbf")?;

    let map = throng_maps::open("town.osm.pbf", &mut |progress| eprintln!("{}", progress.stage))?;
    map.save("town.city")?;
    let city = map.bake()?;
    println!("{:?}", map.summary(&city));

    let mut map = throng_maps::open("town.city", &mut |_| {})?;
    let footway = city.nearest_lane([0.0; 3], Kind::Person, 200.0).unwrap().position;
    let [x, y] = map.coordinates_of([footway[0], footway[1]]);
    std::fs::write("footfall.csv", format!("time,lon,lat,people\n2024-05-01 08:00,{x},{y},60\n"))?;

    let counts = Counts::open("footfall.csv", &Columns::default())?;
    let fits = map.calibrate(counts.kind, &counts.counters, &mut |_| {})?;

    assert_eq!(fits.len(), 1);

    std::fs::copy("town.osm.pbf", "town.osm")?;
    std::fs::copy(root().join("fixtures/maps/hall.obj"), "station.obj")?;
    let footprint = vec![[0.0, 20.0, 0.0], [30.0, 20.0, 0.0], [30.0, 30.0, 0.0]];
    let (threshold, hatch, heading) = ([25.0, 20.0, 0.0], [15.0, 7.5, 0.0], -1.57);

    let mut map = throng_maps::open("town.osm", &mut |_| {})?;
    let plan = &mut map.plan;
    plan.add_walk_area(&throng_maps::open_mesh("station.obj", 1)?)?;
    plan.buildings.push(Building::new(2, footprint, 12.0));
    plan.doors.push(Door::new(3, DoorKind::Shop, threshold, heading));
    plan.spots.push(Spot::counter(4, Seat::new(hatch, heading), 20));
    let mut config = Config::default();
    config.buildings = true;
    let world = World::new(map.bake()?, config)?;

    assert!(world.city().doors().any(|(_, door)| door.id == 3));

    let mut map = throng_maps::open("town.osm", &mut |_| {})?;
    map.plan.all_modes = true;
    let mut world = World::new(map.bake()?, Config::default())?;

    let mut rickshaw = VehicleClass::new("rickshaw", [2.6, 1.3], 5.0);
    rickshaw.top_speed_mps = [8.0, 11.0];
    let mut demand = Demand::default();
    demand.classes = VehicleClass::town();
    demand.classes.push(rickshaw);
    world.set_demand(demand)?;

    assert_eq!(world.classes().rows()[8].name, "rickshaw");
    Ok(std::env::set_current_dir(root())?)
}

#[test]
#[rustfmt::skip]
fn answering_the_player() -> Outcome {
    let mut world = full_world();
    let victim = nearest(&world, Kind::Person);
    let (mut observer, dt) = (Observer::new(victim.position, [1.0, 0.0, 0.0]), 0.02);
    let (mut car, mut crashes) = (throng::Body::new(victim.position, 0.0, 4.5, 1.8), Vec::new());
    car.velocity[0] = 10.0;
    let (mut play_crash, play_horn) = (|stub, _, _| crashes.push(stub), |_| {});

    observer.body_m = [4.5, 1.8];
    observer.velocity = car.velocity;
    for event in world.step(&Input::new(dt, &[observer]))?.events() {
        match event.kind {
            EventKind::Contact { point, closing_mps, .. } => play_crash(event.stub, point, closing_mps),
            EventKind::Horn => play_horn(event.stub),
            _ => {}
        }
    }

    assert!(crashes.contains(&victim.handle));
    Ok(())
}

#[test]
#[rustfmt::skip]
fn targets_and_rides() -> Outcome {
    use throng::demand::{Archetype, ArchetypeKind, Demand, Responder};
    let (mut world, mut police) = (full_world(), Demand::default());
    let [bodyguard, taxi] = Kind::ON_LANES.map(|kind| nearest(&world, kind).handle);
    let (fare, rank) = (bodyguard, world.stub(bodyguard).unwrap().position);
    police.archetypes = vec![Archetype::new("police", ArchetypeKind::Vehicle, 0.0)];
    police.responders = vec![Responder::new(0, 4)];
    world.set_demand(police)?;

    let player = Target::observer(0);
    let task = Task::new(TaskKind::Follow(10)).after(player);
    world.submit(Command::Behaviour(Order::Give { stub: bodyguard, task, urgency: Urgency::Errand }))?;
    world.submit(Command::Demand(demand::Order::Pursue { level: 0, count: 4, target: player }))?;

    run(&mut world, 5);
    assert!(world.responders(0).count() > 0);
    world.submit(Command::Demand(demand::Order::CancelCall { level: 0 }))?;
    for stub in [taxi, fare] {
        world.submit(Command::SetPriority { stub, priority: throng::Priority::Story })?;
    }

    let give = |stub, task| Command::Behaviour(Order::Give { stub, task, urgency: Urgency::Errand });
    world.submit(give(taxi, Task::new(TaskKind::GoTo).at(rank)))?;
    world.submit(give(fare, Task::new(TaskKind::GetIn(taxi))))?;

    let has_boarded = |_| {
        run(&mut world, 1);
        world.frame().events().iter().any(|it| it.stub == fare && matches!(it.kind, EventKind::Boarded { .. }))
    };
    assert!((0..4000).any(has_boarded));

    world.submit(Command::GetOut { stub: fare, count: 1 })?;

    run(&mut world, 60);
    assert_eq!(world.stub(fare).unwrap().vehicle, None);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn multiplayer() -> Outcome {
    use throng_net::{Mirror, MirrorSettings, Replicator, Rules, ServerSettings};
    let (mut server, mut world) = (empty_world(), empty_world());
    let (mut from_client, mut to_client) = (Vec::<Vec<u8>>::new(), Vec::<Vec<u8>>::new());
    let (camera, dt_seconds, mut drawn) = (Observer::new([0.0, 0.0, 1.7], [1.0, 0.0, 0.0]), 0.05, 0);
    let mut draw = |frame: &Frame| drawn = frame.stubs(Kind::Person).x.len();

    // Once:
    let mut replicator = Replicator::new(&server, ServerSettings::default())?;
    // For each connection that your transport accepts:
    let client = replicator.connect(Rules::default())?;

    // Once, with a world that has never been stepped:
    let mut mirror = Mirror::new(&mut world, MirrorSettings::default())?;

    for _ in 0..60 {
        for packet in from_client.drain(..) {
            // A bad packet is counted in the client's stats, and must not stop the server.
            _ = replicator.receive(client, &packet);
        }
        replicator.apply(&mut server, dt_seconds)?;
        server.step(&Input::new(dt_seconds, replicator.observers()))?;
        replicator.replicate(&server)?;
        for packet in replicator.packets_for(client)? {
            to_client.push(packet.to_vec());
        }

        for packet in to_client.drain(..) {
            mirror.receive(&packet)?;
        }
        let frame = mirror.step(&mut world, &Input::new(dt_seconds, &[camera]))?;
        draw(&frame);
        from_client.extend(mirror.packet().map(<[u8]>::to_vec));
    }
    assert!(drawn > 20);
    Ok(())
}

/// The whole program of `docs/tutorial.md`, followed by its tests.
#[rustfmt::skip]
mod tutorial {
    use std::collections::HashMap;
    use throng::{Command, Config, EventKind, Frame, Input, Kind, Observer, World};
    use throng_maps::CitySpec;

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    fn create_world() -> Result<World> {
        let mut spec = CitySpec::default();
        spec.size_m = 1000.0;
        let map = throng_maps::generate(&spec, &mut |_progress| {})?;
        Ok(World::new(map.bake()?, Config::default())?)
    }

    fn create_camera(world: &World) -> Result<Observer> {
        let footway = world.city().nearest_lane([0.0; 3], Kind::Person, 500.0).ok_or("no footway nearby")?;
        let [x, y, z] = footway.position;
        Ok(Observer::new([x, y, z + 1.7], [1.0, 0.0, 0.0]))
    }

    #[derive(Default)]
    struct Character {
        is_visible: bool,
        position: [f64; 3],
        heading: f32,
        opacity: f32,
    }

    #[derive(Default)]
    struct Game {
        characters: HashMap<u64, Character>,
        last_id: u64,
        /// Commands for the next step.
        commands: Vec<Command>,
    }

    impl Game {
        fn update(&mut self, world: &mut World, camera: Observer, dt_seconds: f64) -> Result<()> {
            let frame = world.step(&Input::new(dt_seconds, &[camera]).with_commands(&self.commands))?;
            self.commands.clear();

            for event in frame.events() {
                match event.kind {
                    EventKind::BuildActor { token, .. } => {
                        self.last_id += 1;
                        self.characters.insert(self.last_id, Character::default());
                        self.commands.push(Command::ActorBuilt { token, actor: self.last_id });
                    }
                    EventKind::AttachActor { actor, .. } => {
                        self.characters.get_mut(&actor).ok_or("unknown actor")?.is_visible = true;
                    }
                    EventKind::DisposeActor { actor, .. } => {
                        self.characters.remove(&actor);
                    }
                    _ => {}
                }
            }

            // Throng moves the stubs, and each character follows its stub.
            for actor in frame.actors() {
                let character = self.characters.get_mut(&actor.actor).ok_or("unknown actor")?;
                character.position = actor.position;
                character.heading = actor.heading;
                character.opacity = actor.alpha;
            }
            Ok(())
        }
    }

    fn count_instances(frame: Frame) -> usize {
        let mut count = 0;
        for kind in [Kind::Person, Kind::Vehicle] {
            for instances in [frame.dots(kind), frame.stubs(kind)] {
                count += instances.alpha.iter().filter(|&&alpha| alpha > 0).count();
            }
        }
        count
    }

    fn main() -> Result<()> {
        let mut world = create_world()?;
        let mut camera = create_camera(&world)?;
        let mut game = Game::default();

        for number in 1..=600 {
            let angle = number as f32 / 600.0 * std::f32::consts::TAU;
            camera.facing = [angle.cos(), angle.sin(), 0.0];
            game.update(&mut world, camera, 1.0 / 60.0)?;

            if number % 60 == 0 {
                let actors = game.characters.values().filter(|character| character.is_visible).count();
                println!("{} s: {} instances, {actors} actors", number / 60, count_instances(world.frame()));
            }
        }
        Ok(())
    }

    #[test]
    fn the_blocks_of_the_page_make_this_program_and_it_runs() -> Result<()> {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let page = std::fs::read_to_string(super::root().join("docs/tutorial.md"))?;
        let blocks = page.split("```rust").skip(1).map(|block| block.split("```").next().unwrap());
        let program = format!("mod tutorial {{ {} #[test]", blocks.collect::<String>());
        assert!(squeezed(include_str!("manual.rs")).contains(&squeezed(&program)));
        main()
    }

    #[test]
    fn the_visible_characters_are_the_attached_actors_among_a_crowd() -> Result<()> {
        let (mut world, mut game) = (create_world()?, Game::default());
        let camera = create_camera(&world)?;
        for _ in 0..120 {
            game.update(&mut world, camera, 1.0 / 60.0)?;
        }
        let actors = world.frame().actors();
        assert!(!actors.is_empty() && count_instances(world.frame()) > actors.len());
        assert_eq!(game.characters.values().filter(|character| character.is_visible).count(), actors.len());
        for actor in actors {
            let Character { position, heading, opacity, .. } = game.characters[&actor.actor];
            assert_eq!((position, heading, opacity), (actor.position, actor.heading, actor.alpha));
        }
        Ok(())
    }
}
