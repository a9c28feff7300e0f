//! Reading and setting by name.

use throng::systems::{Fault, Inspected, Value};
use throng::{Handle, Kind, StubId, Token};

use crate::support::*;

fn text(inspected: &[Inspected]) -> Vec<String> {
    let line = |it: &Inspected| {
        it.values()
            .fold(it.info().name.into(), |line, (path, value)| format!("{line} {path}={value}"))
    };
    inspected.iter().map(line).collect()
}

#[test]
fn every_type_of_field_is_listed_with_its_path_and_value() {
    let mut world = world();
    let ties =
        Ties { friends: [Handle::NULL, Handle::from_bits(255)], errand: Token::from_bits(9) };
    let entity = world.spawn((Wanted, Mood::Wary, ties, SHEET)).unwrap();
    sync(&mut world);
    let sheet = format!(
        "Sheet flag=true unsigned.0=255 unsigned.1=258 unsigned.2=16909060 \
         unsigned.3=18446744073709551615 signed.0=-128 signed.1=-2 signed.2=-3 \
         signed.3=-9223372036854775808 place.0=1.5 place.1={} limbs.0.points=0.1 limbs.0.lives=3 \
         limbs.1.points=-4 limbs.1.lives=0 moods.0=Furious moods.1=Wary id=0x8000000000000007",
        -1e300
    );
    let ties = "Ties friends.0=null friends.1=0xff errand=0x9";
    assert_eq!(text(&world.inspect(entity).unwrap()), [&sheet, ties, "Mood =Wary", "Wanted"]);
    assert_eq!(text(&world.inspect_resources()), ["Score points=0 leader=null"]);
}

#[test]
fn every_listed_value_can_be_set_by_its_path_before_one_sync() {
    let mut world = world();
    let ties =
        Ties { friends: [Handle::from_bits(1), Handle::from_bits(2)], errand: Token::from_bits(3) };
    let model = world.spawn((SHEET, ties, Mood::Furious)).unwrap();
    let blank = Sheet {
        flag: false,
        unsigned: Unsigned(0, 0, 0, 0),
        signed: Signed(0, 0, 0, 0),
        place: [0.0; 2],
        limbs: [Health { points: 9.0, lives: 9 }; 2],
        moods: [Mood::Calm; 2],
        id: StubId(0),
    };
    let targets = [stub(&mut world, Kind::Person), world.spawn(()).unwrap()];
    for target in targets {
        world.add(target, blank).unwrap();
        world.add(target, Ties { friends: [target; 2], errand: Token::NULL }).unwrap();
        world.add(target, Mood::Calm).unwrap();
    }
    step(&mut world);
    let listed = world.inspect(model).unwrap();
    let values = listed.iter().flat_map(|it| it.values().map(|value| (it.info().name, value)));
    for (name, (path, value)) in values.collect::<Vec<_>>() {
        targets.iter().for_each(|&target| world.set_field(target, name, &path, value).unwrap());
    }
    assert!(targets.iter().all(|&target| world.get(target) == Some(&blank)));
    sync(&mut world);
    for target in targets {
        let found = (world.get(target), world.get(target), world.get(target));
        assert_eq!(found, (Some(&SHEET), Some(&ties), Some(&Mood::Furious)));
    }
}

#[test]
fn a_set_builds_on_an_add_that_still_waits() {
    let mut world = world();
    let entity = world.spawn(()).unwrap();
    world.add(entity, HEALTH).unwrap();
    world.set_field(entity, "Health", "points", Value::Int(7)).unwrap();
    sync(&mut world);
    assert_eq!(world.get(entity), Some(&Health { points: 7.0, ..HEALTH }));
}

#[test]
fn a_wrong_name_type_or_range_is_refused_and_changes_nothing() {
    let mut world = world();
    let entity = world.spawn(SHEET).unwrap();
    sync(&mut world);
    let (before, wrong) = (world.state_hash(), |expected| Fault::WrongValue { expected });
    for (name, path, value, fault) in [
        ("Shet", "flag", Value::Bool(true), Fault::UnknownName),
        ("Health", "lives", Value::Int(1), Fault::Absent),
        ("Sheet", "flags", Value::Bool(true), Fault::UnknownField),
        ("Sheet", "place", Value::F64(0.0), Fault::UnknownField),
        ("Sheet", "place.2", Value::F64(0.0), Fault::UnknownField),
        ("Sheet", "flag", Value::Int(1), wrong("bool")),
        ("Sheet", "unsigned.0", Value::Int(256), wrong("u8")),
        ("Sheet", "unsigned.3", Value::Int(-1), wrong("u64")),
        ("Sheet", "unsigned.3", Value::Int(1 << 64), wrong("u64")),
        ("Sheet", "signed.0", Value::Int(128), wrong("i8")),
        ("Sheet", "signed.0", Value::Int(-129), wrong("i8")),
        ("Sheet", "signed.2", Value::F32(0.5), wrong("i32")),
        ("Sheet", "signed.2", Value::F32(f32::NAN), wrong("i32")),
        ("Sheet", "place.0", Value::Int(i128::MAX), wrong("f64")),
        ("Sheet", "limbs.1.points", Value::F64(0.1), wrong("f32")),
        ("Sheet", "moods.0", Value::Variant("Sleepy"), wrong("enum")),
        ("Sheet", "moods.0", Value::Int(1), wrong("enum")),
        ("Sheet", "id", Value::Handle(entity), wrong("StubId")),
    ] {
        let refusal = world.set_field(entity, name, path, value).unwrap_err();
        assert_eq!((refusal.fault, refusal.target), (fault, entity), "{path} = {value}");
    }
    assert_eq!(world.state_hash(), before);
    let refusal = world.set_field(entity, "Sheet", "unsigned.0", Value::Int(256)).unwrap_err();
    assert_eq!(refusal.to_string(), "`Sheet` cannot hold this value exactly in a field of type u8");
}

#[test]
fn a_set_brings_back_nothing_that_is_gone_or_going() {
    let mut world = world();
    let [stripped, doomed] = [(); 2].map(|()| world.spawn(HEALTH).unwrap());
    sync(&mut world);
    world.remove::<Health>(stripped).unwrap();
    world.destroy(doomed).unwrap();
    let pending = world.spawn(HEALTH).unwrap();
    let faults = [stripped, doomed, pending, Handle::NULL]
        .map(|target| world.set_field(target, "Health", "lives", Value::Int(1)).unwrap_err().fault);
    assert_eq!(faults, [Fault::Absent, Fault::Leaving, Fault::Pending, Fault::Stale]);
    assert_eq!(world.inspect(pending).unwrap_err().fault, Fault::Pending);
    sync(&mut world);
    assert_eq!(world.inspect(doomed).unwrap_err().fault, Fault::Stale);
}

#[test]
fn a_field_of_a_resource_is_set_at_once() {
    let mut world = world();
    let leader = world.spawn(()).unwrap();
    world.set_resource_field("Score", "points", Value::Int(5)).unwrap();
    world.set_resource_field("Score", "leader", Value::Handle(leader)).unwrap();
    let faults =
        [("Health", "points"), ("Score", "point"), ("Score", "points")].map(|(name, path)| {
            world.set_resource_field(name, path, Value::Int(-1)).unwrap_err().fault
        });
    let wrong = Fault::WrongValue { expected: "u32" };
    assert_eq!(faults, [Fault::UnknownName, Fault::UnknownField, wrong]);
    assert_eq!(world.resource(), Some(&Score { points: 5, leader }));
}
