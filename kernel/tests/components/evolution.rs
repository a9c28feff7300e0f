//! Saves that are opened after the game has changed.

use throng::systems::{Component, LoadError};
use throng::{Handle, World};

use crate::support::*;

/// Saves an `Old` and loads it where `New` has its name.
fn reopen<Old: Component, New: Component + Copy>(old: Old) -> Result<(New, Vec<String>), String> {
    let (mut before, mut after) = (bare_world(|_| {}), bare_world(|_| {}));
    before.register::<Old>().unwrap();
    after.register::<New>().unwrap();
    let entities = [before.spawn(()).unwrap(), before.spawn(old).unwrap()];
    sync(&mut before);
    let hash = after.state_hash();
    let loaded = after.load_components(&before.save_components(&entities, false).unwrap(), &[]);
    let loaded = loaded.map_err(|error| {
        assert!(matches!(error, LoadError::Lossy { .. }) && after.state_hash() == hash);
        error.to_string()
    })?;
    sync(&mut after);
    Ok((*after.get(loaded.handles[1]).unwrap(), loaded.skipped))
}

/// What a field `value` becomes when its type changes.
macro_rules! retyped {
    ($value:expr, $old:ty => $new:ty) => {{
        #[derive(Component)]
        #[component(name = "Thing")]
        struct Old {
            value: $old,
        }
        #[derive(Clone, Copy, Component)]
        #[component(name = "Thing")]
        struct New {
            value: $new,
        }
        reopen::<Old, New>(Old { value: $value }).map(|(new, _)| new.value)
    }};
}

#[test]
fn reordered_fields_are_matched_by_name_and_new_ones_are_zero() {
    #[derive(Clone, Copy, Component, Debug, PartialEq)]
    #[component(name = "Health")]
    struct New {
        mood: Mood,
        lives: u8,
        medic: Handle,
        points: f32,
    }
    let new = New { mood: Mood::Calm, lives: 3, medic: Handle::NULL, points: 0.1 };
    assert_eq!(reopen(HEALTH), Ok((new, vec![])));
}

#[test]
fn a_dropped_field_is_skipped_and_reported() {
    #[derive(Clone, Copy, Component, Debug, PartialEq)]
    #[component(name = "Health")]
    struct New {
        lives: u8,
    }
    assert_eq!(reopen(HEALTH), Ok((New { lives: 3 }, vec!["Health.points".into()])));
}

#[test]
fn variants_are_matched_by_name_and_a_dropped_one_matters_only_if_it_was_used() {
    #[derive(Clone, Copy, Component, Debug, PartialEq)]
    #[component(name = "Mood")]
    enum New {
        Furious,
        Sleepy,
        Calm,
    }
    assert_eq!(reopen(Mood::Furious), Ok((New::Furious, vec![])));
    assert_eq!(reopen(Mood::Calm), Ok((New::Calm, vec![])));
    let error = "`Mood` was saved as Wary, which its type no longer holds";
    assert_eq!(reopen::<_, New>(Mood::Wary), Err(error.into()));
}

#[test]
fn unknown_components_and_resources_are_skipped_and_reported_in_any_order_of_registration() {
    let mut world = bare_world(|_| {});
    world.register::<Mood>().unwrap();
    world.register::<Sheet>().unwrap();
    let loaded = world.load_components(&saved_cast(), &[]).unwrap();
    sync(&mut world);
    assert_eq!(loaded.skipped, ["Ties", "Wanted", "Health", "Score"]);
    assert_eq!(world.get(loaded.handles[1]), Some(&Mood::Wary));
    assert_eq!(world.get(loaded.handles[2]), Some(&SHEET));

    let mut knows_nothing: World = bare_world(|_| {});
    let person = stub(&mut knows_nothing, throng::Kind::Person);
    assert_eq!(knows_nothing.load_components(&saved_cast(), &[person]).unwrap().skipped.len(), 6);
    sync(&mut knows_nothing);
}

#[test]
fn a_changed_type_is_converted_when_no_value_is_lost() {
    assert_eq!(retyped!(200, u8 => i64), Ok(200));
    assert_eq!(retyped!(-128, i64 => i8), Ok(-128));
    assert_eq!(retyped!(1 << 24, u32 => f32), Ok(16_777_216.0));
    assert_eq!(retyped!(-3.0, f32 => i16), Ok(-3));
    assert_eq!(retyped!(0.1, f32 => f64), Ok(f64::from(0.1_f32)));
    assert_eq!(retyped!(f64::INFINITY, f64 => f32), Ok(f32::INFINITY));
    assert!(retyped!(f64::NAN, f64 => f32).unwrap().is_nan());
    assert_eq!(retyped!(f32::from_bits(!0), f32 => f32).map(f32::to_bits), Ok(!0));
    assert_eq!(retyped!(true, bool => u8), Ok(1));
    assert_eq!(retyped!(1, u32 => bool), Ok(true));
    assert_eq!(retyped!([1, 2], [u8; 2] => [u16; 3]), Ok([1, 2, 0]));
    assert_eq!(retyped!([1, 2, 0], [u8; 3] => [u8; 2]), Ok([1, 2]));
}

#[test]
fn a_changed_type_that_would_lose_a_value_is_refused_by_name() {
    let lossy = |field: &str, value: &str| {
        format!("`Thing.{field}` was saved as {value}, which its type no longer holds")
    };
    assert_eq!(retyped!(256, u16 => u8), Err(lossy("value", "256")));
    assert_eq!(retyped!(-1, i8 => u64), Err(lossy("value", "-1")));
    assert_eq!(retyped!(16_777_217, u32 => f32), Err(lossy("value", "16777217")));
    assert_eq!(retyped!(u64::MAX, u64 => f64), Err(lossy("value", "18446744073709551615")));
    assert_eq!(retyped!(0.1, f64 => f32), Err(lossy("value", "0.1")));
    assert_eq!(retyped!(2.5, f32 => i32), Err(lossy("value", "2.5")));
    assert_eq!(retyped!(2, u8 => bool), Err(lossy("value", "2")));
    assert_eq!(retyped!(1, u8 => Mood), Err(lossy("value", "1")));
    assert_eq!(retyped!(1, u64 => Handle), Err(lossy("value", "1")));
    assert_eq!(retyped!(Handle::NULL, Handle => u64), Err(lossy("value", "a handle")));
    assert_eq!(retyped!([1, 2, 3], [u8; 3] => [u8; 2]), Err(lossy("value.2", "3")));
}

#[test]
fn a_resource_that_would_lose_a_value_keeps_the_entities_out_too() {
    #[derive(Component)]
    #[component(name = "Score")]
    struct New {
        points: bool,
    }
    let mut world = bare_world(|_| {});
    world.register::<Health>().unwrap();
    world.set_resource(New { points: false }).unwrap();
    let error = refused(&mut world, &saved_cast(), &[]);
    assert!(matches!(error, LoadError::Lossy { field, .. } if field == "Score.points"));
}
