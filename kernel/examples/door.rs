//! A door in object-oriented style: a struct with methods, and no reference to the world. A facade
//! links it to an entity, which passers-by push and a system swings.

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::systems::{Component, Crowd, Facade, Message, Refusal, Sender, Time};
use throng::{City, Config, Handle, Input, Observer, Phase, World};

const OPEN_DEGREES: f32 = 90.0;
const DEGREES_PER_SECOND: f32 = 60.0;
/// How long a push holds the door open.
const HOLD_SECONDS: f32 = 2.0;
const REACH_M: f64 = 2.0;

#[derive(Component, Default)]
struct Hinge {
    position: [f64; 3],
    degrees: f32,
    held_seconds: f32,
    is_locked: bool,
}

#[derive(Component)]
enum Action {
    Push,
    Lock,
    Unlock,
}

/// The interface for the rest of the game. Reads return the state at the last sync point, and
/// actions take effect at the next.
struct Door(Facade<Hinge>);

impl Door {
    fn new(world: &mut World, position: [f64; 3]) -> Result<Self, Refusal> {
        let entity = world.spawn(Hinge { position, ..Hinge::default() })?;
        world.facade(entity).map(Self)
    }

    fn open(&self) -> Result<(), Refusal> {
        self.0.call(Action::Push)
    }

    fn lock(&self) -> Result<(), Refusal> {
        self.0.call(Action::Lock)
    }

    fn unlock(&self) -> Result<(), Refusal> {
        self.0.call(Action::Unlock)
    }

    fn degrees(&self) -> f32 {
        self.0.read().map_or(0.0, |hinge| hinge.degrees)
    }
}

fn notice_people(door: Handle, hinge: &Hinge, crowd: Crowd, mut actions: Sender<Action>) {
    if crowd.stubs_within(hinge.position, REACH_M).next().is_some() {
        actions.send(door, Action::Push);
    }
}

/// Handles the actions from both the door's methods and passers-by.
fn obey(action: Message<Action>, hinge: &mut Hinge) {
    match *action {
        Action::Push if hinge.is_locked => {}
        Action::Push => hinge.held_seconds = HOLD_SECONDS,
        Action::Lock => (hinge.is_locked, hinge.held_seconds) = (true, 0.0),
        Action::Unlock => hinge.is_locked = false,
    }
}

fn swing(hinge: &mut Hinge, time: Time) {
    let speed = if hinge.held_seconds > 0.0 { DEGREES_PER_SECOND } else { -DEGREES_PER_SECOND };
    hinge.degrees = (hinge.degrees + speed * time.dt_seconds).clamp(0.0, OPEN_DEGREES);
    hinge.held_seconds = (hinge.held_seconds - time.dt_seconds).max(0.0);
}

/// Plays a short scene. Returns, for each second, the door's angle and whether a person is at the
/// door.
fn play() -> Result<Vec<(f32, bool)>, Box<dyn std::error::Error>> {
    let mut plan = CityPlan::default();
    let pavement = vec![[-200.0, 0.0, 0.0], [200.0, 0.0, 0.0]];
    plan.lanes.push(LanePlan::new(1, LaneKind::Footway, [1, 2], pavement));
    let mut world = World::new(City::bake(&plan)?, Config::default())?;
    world.register::<Hinge>()?;
    world.add_system(Phase::Control, notice_people)?;
    world.add_system(Phase::Control, obey)?;
    world.add_system(Phase::Physics, swing)?;
    let door = Door::new(&mut world, [0.0; 3])?;

    let camera = [Observer::new([0.0, -10.0, 1.7], [0.0, 1.0, 0.0])];
    let mut seconds = Vec::new();
    for second in 0..40 {
        let remark = match second {
            0 => door.open().map(|()| "the baker opens up")?,
            20 => door.lock().map(|()| "locked for lunch")?,
            32 => door.unlock().map(|()| "unlocked")?,
            _ => "",
        };
        for _ in 0..20 {
            world.step(&Input::new(0.05, &camera))?;
        }
        let is_anybody =
            |x: i32, within_m| world.stubs_within([x.into(), 0.0, 0.0], within_m).next().is_some();
        let picture: String = (-20..=20)
            .map(|x| match door.degrees() {
                _ if x != 0 => {
                    if is_anybody(x, 1.0) {
                        'o'
                    } else {
                        '.'
                    }
                }
                0.0 => '_',
                OPEN_DEGREES => '|',
                _ => '/',
            })
            .collect();
        println!("{second:2} s  {picture}  {:2.0}°  {remark}", door.degrees());
        seconds.push((door.degrees(), is_anybody(0, REACH_M)));
    }
    Ok(seconds)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("A bakery's door, shut _ or open |, and people o on the pavement.");
    play().map(drop)
}

#[test]
fn the_door_opens_for_its_owner_and_for_passers_by_unless_it_is_locked() {
    let seconds = play().unwrap();
    assert!(seconds[0].0 > 0.0 && seconds[1].0 == OPEN_DEGREES);
    let (unlocked, locked) = ([&seconds[5..20], &seconds[33..]].concat(), &seconds[22..32]);
    assert!(unlocked.contains(&(OPEN_DEGREES, true)) && unlocked.contains(&(0.0, false)));
    assert!(!unlocked.contains(&(0.0, true)));
    assert!(locked.iter().all(|&(degrees, _)| degrees == 0.0) && locked.contains(&(0.0, true)));
}
