//! Saved components.

#![no_main]

use throng::Handle;
use throng::systems::Component;
use throng_fuzz::{attempt, live, small_world, with_checksum};

#[derive(Component)]
enum Mood {
    Calm,
    Furious,
}

#[derive(Component)]
struct Health {
    points: f64,
    lives: i8,
}

#[derive(Component)]
struct Ties {
    friends: [Handle; 2],
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    let mut world = small_world();
    let registered =
        [world.register::<Mood>(), world.register::<Health>(), world.register::<Ties>()];
    assert!(registered.iter().all(Result::is_ok));
    if attempt(&mut world, |it| it.load_components(&with_checksum(bytes), &[])) {
        live(&mut world);
    }
}
