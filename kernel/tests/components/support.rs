//! A small world, and a cast with a field of every type.

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::systems::{Component, Fault, LoadError, Phases, Prototype};
use throng::{City, Command, Config, Handle, Input, Kind, Limits, Observer};
use throng::{Priority, Spawn, StubId, Token, World};

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub enum Mood {
    Calm,
    Wary,
    Furious,
}

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub struct Health {
    pub points: f32,
    pub lives: u8,
}

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub struct Sheet {
    pub flag: bool,
    pub unsigned: Unsigned,
    pub signed: Signed,
    pub place: [f64; 2],
    pub limbs: [Health; 2],
    pub moods: [Mood; 2],
    pub id: StubId,
}

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub struct Unsigned(pub u8, pub u16, pub u32, pub u64);

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub struct Signed(pub i8, pub i16, pub i32, pub i64);

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub struct Ties {
    pub friends: [Handle; 2],
    pub errand: Token,
}

#[derive(Clone, Copy, Component, Debug, PartialEq)]
pub struct Wanted;

#[derive(Clone, Copy, Component, Debug, Default, PartialEq)]
pub struct Score {
    pub points: u32,
    pub leader: Handle,
}

pub const HEALTH: Health = Health { points: 0.1, lives: 3 };
pub const SHEET: Sheet = Sheet {
    flag: true,
    unsigned: Unsigned(u8::MAX, 0x0102, 0x0102_0304, u64::MAX),
    signed: Signed(i8::MIN, -2, -3, i64::MIN),
    place: [1.5, -1e300],
    limbs: [HEALTH, Health { points: -4.0, lives: 0 }],
    moods: [Mood::Furious, Mood::Wary],
    id: StubId::fixed(7),
};

pub fn bare_world(limit: impl FnOnce(&mut Limits)) -> World {
    let mut plan = CityPlan::default();
    for (id, kind, y) in [(1, LaneKind::Footway, 6.0), (2, LaneKind::Road, 0.0)] {
        let points = vec![[-200.0, y, 0.0], [200.0, y, 0.0]];
        plan.lanes.push(LanePlan::new(id, kind, [2 * id, 2 * id + 1], points));
    }
    let mut config = Config::default();
    (config.limits.entities, config.limits.entity_bytes) = (8192, 1 << 20);
    limit(&mut config.limits);
    World::new(City::bake(&plan).unwrap(), config).unwrap()
}

pub fn world_with(limit: impl FnOnce(&mut Limits)) -> World {
    let mut world = bare_world(limit);
    world.register::<Health>().unwrap();
    world.register::<Sheet>().unwrap();
    world.register::<Ties>().unwrap();
    world.register::<Mood>().unwrap();
    world.register_for::<Wanted>(Kind::Person.into()).unwrap();
    world.set_resource(Score::default()).unwrap();
    world
}

pub fn world() -> World {
    world_with(|_| {})
}

/// A stub that has been asked for, and joins in a later step.
pub fn stub(world: &mut World, kind: Kind) -> Handle {
    let spawn = Spawn::new(kind, Priority::Quest, [100.0, 3.0, 0.0]);
    world.submit(Command::Spawn(spawn)).unwrap().stub
}

pub fn step(world: &mut World) {
    let camera = [Observer::new([0.0, 6.0, 1.7], [-1.0, 0.0, 0.0])];
    assert_eq!(world.step(&Input::new(0.05, &camera)).unwrap().refusals(), []);
}

pub fn sync(world: &mut World) {
    assert_eq!(world.sync().unwrap(), []);
}

/// The bytes of a person, a prototype, an entity and an empty one, with the score.
pub fn saved_cast() -> Vec<u8> {
    let mut world = world();
    let (person, outsider) = (stub(&mut world, Kind::Person), world.spawn(()).unwrap());
    let prototype = world.spawn((Prototype, HEALTH, Mood::Wary)).unwrap();
    let ties = Ties { friends: [person, outsider], errand: Token::from_bits(9) };
    let entity = world.build_entity().with(SHEET).with(ties).in_phases(Phases::PHYSICS);
    let (entity, empty) = (entity.spawn().unwrap(), world.spawn(()).unwrap());
    world.add(person, Ties { friends: [entity, person], ..ties }).unwrap();
    world.add(person, Wanted).unwrap();
    world.set_phases(person, !Phases::CONTROL).unwrap();
    world.set_resource(Score { points: 12, leader: entity }).unwrap();
    step(&mut world);
    world.save_components(&[person, prototype, entity, empty], true).unwrap()
}

pub fn assert_is_cast(world: &mut World, handles: &[Handle]) {
    let &[person, prototype, entity, empty] = handles else { panic!("{handles:?}") };
    let ties = |friends| Ties { friends, errand: Token::NULL };
    assert_eq!(names(world, person), ["Ties", "Wanted"]);
    assert_eq!(world.get(person), Some(&ties([entity, person])));
    assert_eq!((world.get(prototype), world.get(prototype)), (Some(&HEALTH), Some(&Mood::Wary)));
    assert_eq!(world.get(entity), Some(&SHEET));
    assert_eq!(world.get(entity), Some(&ties([person, Handle::NULL])));
    assert!(names(world, empty).is_empty());
    let phases = [person, entity, empty].map(|handle| world.phases(handle).unwrap());
    assert_eq!(phases, [!Phases::CONTROL, Phases::PHYSICS, Phases::all()]);
    let prototypes = world.query::<(Handle, &Prototype)>().unwrap();
    assert_eq!(prototypes.iter().map(|(handle, _)| handle).collect::<Vec<_>>(), [prototype]);
    assert_eq!(world.resource(), Some(&Score { points: 12, leader: entity }));
}

pub fn names(world: &World, handle: Handle) -> Vec<&'static str> {
    world.inspect(handle).unwrap().iter().map(|component| component.info().name).collect()
}

/// The error of a load that must fail and change nothing, not even what waits for a sync point.
#[track_caller]
pub fn refused(world: &mut World, bytes: &[u8], onto: &[Handle]) -> LoadError {
    let before = world.state_hash();
    let error = world.load_components(bytes, onto).unwrap_err();
    assert_eq!(world.state_hash(), before, "{error}");
    error
}

#[track_caller]
pub fn fault(world: &mut World, bytes: &[u8], onto: &[Handle]) -> Fault {
    match refused(world, bytes, onto) {
        LoadError::Refused(refusal) => refusal.fault,
        other => panic!("{other}"),
    }
}
