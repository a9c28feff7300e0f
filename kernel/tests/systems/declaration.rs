//! What the derive accepts, and what follows from it: fields and hashes.

#![forbid(unsafe_code)]

use crate::common::*;

#[derive(Clone, Copy, Component, Debug, PartialEq)]
enum Mood {
    Calm = 7,
    Afraid = 1000,
}

#[derive(Clone, Copy, Component, Debug, PartialEq)]
struct Limb(bool, f64);

/// It has the name of a type that the derive uses.
#[derive(Clone, Copy, Component, Debug, PartialEq)]
struct Field {
    r#type: Mood,
    bytes: [[i8; 2]; 3],
    limbs: [Limb; 2],
    path: Handle,
    offset: Marked,
}

const FIELD: Field = Field {
    r#type: Mood::Afraid,
    bytes: [[-1, 2], [3, 4], [5, -6]],
    limbs: [Limb(true, -0.5), Limb(false, 1e300)],
    path: Handle::from_bits(u64::MAX),
    offset: Marked,
};

/// A queued value is packed, and unpacked at the sync point.
fn after_a_queue<T: Component + Copy>(value: T) -> T {
    let mut world = blank_world(|_| {});
    world.register::<T>().unwrap();
    let entity = world.spawn(()).unwrap();
    world.add(entity, value).unwrap();
    sync(&mut world);
    *world.get(entity).unwrap()
}

#[test]
fn unit_tuple_and_nested_structs_enums_and_arrays_keep_their_values() {
    assert_eq!(after_a_queue(Marked), Marked);
    assert_eq!([Mood::Calm, Mood::Afraid].map(after_a_queue), [Mood::Calm, Mood::Afraid]);
    assert_eq!(after_a_queue(Limb(true, 2.5)), Limb(true, 2.5));
    assert_eq!(after_a_queue(FIELD), FIELD);
}

#[test]
fn a_declaration_lists_its_fields_with_nested_ones_in_their_place() {
    let info = ComponentInfo::of::<Field>();
    let fields = Vec::from_iter(info.fields.iter().map(|it| (&*it.path, it.scalar, it.count)));
    let expected = [
        ("type", Scalar::Enum(&["Calm", "Afraid"]), 1),
        ("bytes", Scalar::I8, 6),
        ("limbs.0.0", Scalar::Bool, 1),
        ("limbs.0.1", Scalar::F64, 1),
        ("limbs.1.0", Scalar::Bool, 1),
        ("limbs.1.1", Scalar::F64, 1),
        ("path", Scalar::Handle, 1),
    ];
    assert_eq!((info.name, info.size, &fields[..]), ("Field", size_of::<Field>(), &expected[..]));
    let value = FIELD;
    assert_eq!(
        info.fields[5].offset,
        (&raw const value.limbs[1].1).addr() - (&raw const value).addr()
    );
}

#[test]
fn the_derive_does_not_depend_on_the_names_in_scope() {
    #[allow(dead_code, reason = "the names are the test")]
    mod crowded {
        pub struct Option;
        pub struct Vec;
        pub struct Some;
        pub struct Plain;

        #[derive(throng::systems::Component)]
        pub struct Odd(u16);
    }
    assert_eq!(ComponentInfo::of::<crowded::Odd>().fields.len(), 1);
}

#[test]
fn column_hashes_name_the_hosts_column_where_two_worlds_differ() {
    let differing = |change: &dyn Fn(&mut World, Handle, Handle)| {
        let mut host = Host::on_grid(deserted).filled();
        register_all(&mut host.world);
        host.world.give_new_stubs(KindSet::all(), Health(0)).unwrap();
        let entity = host.world.spawn((Health(0), Armour(0))).unwrap();
        let stub = host.place(Kind::Person, Priority::Story, [60.0, 7.0, 0.0]);
        let (before, whole) = (hashes(&host.world), host.world.state_hash());
        change(&mut host.world, stub, entity);
        assert_ne!(host.world.state_hash(), whole);
        let pairs = before.into_iter().zip(hashes(&host.world));
        Vec::from_iter(pairs.filter(|(old, new)| old != new).map(|(old, _)| old.0))
    };
    assert_eq!(
        differing(&|world, stub, _| *world.get_mut(stub).unwrap() = Health(1)),
        [("people", "Health")]
    );
    assert_eq!(
        differing(&|world, _, entity| *world.get_mut(entity).unwrap() = Armour(1)),
        [("entities", "Armour")]
    );
    assert_eq!(
        differing(&|world, _, _| world.set_resource(Score(1)).unwrap()),
        [("resources", "Score")]
    );
    assert_eq!(
        differing(&|world, _, entity| world.destroy(entity).unwrap()),
        [("systems", "queues")]
    );
    let mark = |world: &mut World, stub, _| {
        world.add(stub, Marked).unwrap();
        sync(world);
    };
    assert_eq!(differing(&mark), [("people", "Marked")]);
    let skip = |world: &mut World, stub, _| {
        world.set_phases(stub, Phases::CONTROL).unwrap();
        sync(world);
    };
    assert_eq!(differing(&skip).len(), 1);
}

#[test]
fn padding_does_not_reach_a_hash() {
    #[derive(Component)]
    #[repr(C, align(64))]
    struct Loose(u8, u64);
    #[derive(Component)]
    struct Tight([u8; 9]);

    fn hash_of<T: Component>(value: T) -> u64 {
        let mut world = blank_world(|_| {});
        world.register::<T>().unwrap();
        joined(&mut world, value);
        hashes(&world).into_iter().find(|&(name, _)| name == ("entities", T::NAME)).unwrap().1
    }
    assert_eq!(hash_of(Loose(1, 2)), hash_of(Tight([1, 2, 0, 0, 0, 0, 0, 0, 0])));
    assert_ne!(hash_of(Loose(1, 2)), hash_of(Loose(1, 3)));
}

#[test]
fn the_value_that_a_stub_once_had_does_not_reach_a_hash() {
    let [first, second] = [1, 2].map(|points| {
        let mut host = Host::on_grid(deserted).filled();
        host.world.register::<Health>().unwrap();
        let stub = host.place(Kind::Person, Priority::Story, [60.0, 7.0, 0.0]);
        host.world.add(stub, Health(points)).unwrap();
        sync(&mut host.world);
        host.world.remove::<Health>(stub).unwrap();
        sync(&mut host.world);
        host.world.state_hash()
    });
    assert_eq!(first, second);
}
