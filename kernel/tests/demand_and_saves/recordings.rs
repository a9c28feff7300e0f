//! Recordings and their replay.

use throng::persist::{Recorder, Recording, Replayed};
use throng::*;

use crate::snapshots::Game;
use crate::{city, town};

/// Records 120 steps, after some that are not recorded. `meddle` is called before each.
fn recorded(
    lead_in: u32,
    hash_every: u32,
    meddle: impl Fn(&mut World, &mut Recorder),
) -> (Vec<u8>, u64) {
    let mut game = Game::new(town::config(), false);
    game.world.set_demand(town::demand()).unwrap();
    (0..lead_in).for_each(|_| _ = game.step(|_, _| {}));
    let mut recorder = Recorder::new(&game.world, hash_every, b"note").unwrap();
    for _ in 0..120 {
        meddle(&mut game.world, &mut recorder);
        game.step(|world, input| recorder.stepped(world, input));
    }
    (recorder.finish(&game.world), game.world.state_hash())
}

fn replayed(bytes: &[u8]) -> (Replayed, u64) {
    let recording = Recording::open(bytes).unwrap();
    assert_eq!((recording.note(), recording.steps()), (&b"note"[..], 120));
    let mut config = recording.config();
    config.simd = Simd::Scalar;
    let mut world = World::new(city(), config).unwrap();
    (recording.replay(&mut world, |_| {}).unwrap(), world.state_hash())
}

#[test]
fn a_replay_makes_every_recorded_call_and_ends_in_the_same_state() {
    let meddle = |world: &mut World, recorder: &mut Recorder| match world.frame().number() {
        31 => {
            world.submit(Command::SetHour { hour: 3.0 }).unwrap();
            recorder.submitted(Command::SetHour { hour: 3.0 });
        }
        42 => {
            let mut config = *world.config();
            config.density.per_km.people = 200.0;
            world.configure(config).unwrap();
            recorder.configured(world);
        }
        53 => {
            world.set_demand(town::archetypes()).unwrap();
            recorder.demand_set(world);
        }
        64 => {
            let region = world.export_region([-50.0; 3], [50.0; 3]).unwrap();
            recorder.exported([-50.0; 3], [50.0; 3]);
            world.import_region(&region).unwrap();
            recorder.opened(&region);
        }
        75 => {
            let save = world.save().unwrap();
            world.load(&save).unwrap();
            recorder.opened(&save);
        }
        _ => {}
    };
    for lead_in in [0, 20] {
        let (bytes, hash) = recorded(lead_in, 50, meddle);
        let (outcome, replayed_hash) = replayed(&bytes);
        assert_eq!((outcome.steps, outcome.checks, outcome.divergence), (120, 3, None));
        assert!(outcome.is_comparable && replayed_hash == hash);
    }
}

#[test]
fn a_replay_names_the_first_frame_and_column_that_differ() {
    let unrecorded = |world: &mut World, _: &mut Recorder| {
        if world.frame().number() == 57 {
            let stub = world.stubs().find(|stub| stub.kind == Kind::Vehicle).unwrap().handle;
            world.submit(Command::Pin { stub, pinned: true }).unwrap();
        }
    };
    let (outcome, _) = replayed(&recorded(0, 1, unrecorded).0);
    let found = outcome.divergence.unwrap();
    assert_eq!((found.frame, found.last_agreed, outcome.steps), (58, 57, 58));
    assert_eq!((&*found.table, &*found.column), ("vehicles", "standing"));
}

#[test]
fn a_world_that_never_had_demand_replays_alike() {
    let mut world = World::new(city(), town::config()).unwrap();
    let (mut recorder, observers) =
        (Recorder::new(&world, 1, b"note").unwrap(), [town::observer(0)]);
    for input in [Input::new(0.01, &observers); 120] {
        world.step(&input).unwrap();
        recorder.stepped(&world, &input);
    }
    assert_eq!(replayed(&recorder.finish(&world)).0.checks, 120);
}
