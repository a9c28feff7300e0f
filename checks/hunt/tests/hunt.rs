//! The quick set of games and a short soak, and the hunt's own tools.

use std::sync::LazyLock;

use throng::World;
use throng::persist::Recording;
use throng_hunt::{Failure, Fault, Script, Tally, play, record, shrink, soak};
use throng_maps::Map;

const GAMES: u64 = 40;

/// Each game is played once, for both tests, and to its end whatever the others come to.
static PLAYED: LazyLock<Vec<Result<Tally, Failure>>> = LazyLock::new(|| {
    let games = std::env::var("THRONG_SEEDS").map_or(GAMES, |seeds| seeds.parse().unwrap());
    (0..games).map(|seed| play(&Script::new(seed, 1000))).collect()
});

#[test]
fn every_promise_holds_against_a_hostile_host() {
    let (mut tally, mut failures) = (Tally::default(), String::new());
    for (seed, played) in PLAYED.iter().enumerate() {
        match played {
            Ok(played) => tally += *played,
            Err(failure) => failures += &format!("seed {seed}: {failure:?}\n"),
        }
    }
    assert!(failures.is_empty(), "{failures}");
    assert!(tally.stubs > 1000 && tally.tokens > 1000 && tally.changes_seen > 1000, "{tally:?}");
}

/// A game that breaks a promise has no hash. The test above reports that, and it cannot be blessed.
#[test]
fn each_game_has_its_committed_hash() {
    let path = "tests/hashes.txt";
    let hashes = PLAYED.iter().map(|it| it.as_ref().map(|it| format!("{:016x}", it.hash)));
    if std::env::var_os("THRONG_BLESS").is_some() {
        let lines: String = hashes.map(|hash| hash.unwrap() + "\n").collect();
        return std::fs::write(path, lines).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    assert_eq!(committed.lines().count() as u64, GAMES);
    let pairs = hashes.zip(committed.lines()).enumerate();
    let changed = pairs.filter(|(_, (hash, known))| hash.as_ref().is_ok_and(|hash| hash != known));
    let seeds: Vec<usize> = changed.map(|(seed, _)| seed).collect();
    assert!(seeds.is_empty(), "seeds {seeds:?} play otherwise: if that is meant, run .ci/bless");
}

#[test]
fn an_occupant_who_fades_at_the_edge_of_a_view_is_not_cut_short() {
    play(&Script::new(3567, 2000)).unwrap();
}

#[test]
fn a_stub_that_is_forced_out_goes_as_soon_as_its_events_fit() {
    for seed in [93, 109] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn nothing_leaks_or_drifts_as_the_clocks_and_generations_wrap() {
    let mut periods = Vec::new();
    soak(0, 3, 1, |period| periods.push(*period)).unwrap();
    let last = periods[2];
    assert!((last.fullness.people - 1.0).abs() < 0.1 && last.speed_mps.vehicles > 3.0, "{last:?}");
}

#[test]
fn shrinking_keeps_only_the_moves_that_break_the_same_promise() {
    let script = Script::new(3, 1000);
    let needed = [script.moves[17], script.moves[140]];
    let failure = |promise| Failure { frame: 900, fault: Fault { promise, detail: String::new() } };
    let pretend = |script: &Script| match needed.map(|it| script.moves.contains(&it)) {
        [true, true] => Err(failure("this")),
        [true, false] => Err(failure("another")),
        _ => Ok(Tally::default()),
    };
    let (shrunk, found) = shrink(script, failure("this"), 200, pretend);
    assert_eq!((shrunk.moves, found), (needed.to_vec(), failure("this")));
}

#[test]
fn a_recording_starts_shortly_before_its_frame_and_replays_to_the_same_bits() {
    let scripts = (0..).map(|seed| Script::new(seed, 400));
    for script in scripts.filter(|script| !script.streams()).take(4) {
        let bytes = record(&script, 300).unwrap();
        let recording = Recording::open(&bytes).unwrap();
        let city = Map::from_bytes(recording.note()).unwrap().bake().unwrap();
        let mut world = World::new(city, recording.config()).unwrap();
        let replayed = recording.replay(&mut world, |_| {}).unwrap();
        assert!(replayed.divergence.is_none() && replayed.checks > 0, "{replayed:?}");
        assert_eq!(replayed.steps + 240, play(&script).unwrap().frames);
    }
}

#[test]
fn nobody_is_moved_by_a_pause_or_dragged_along_by_a_car_or_seen_to_vanish_indoors() {
    for seed in [228, 97, 90, 234] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn drivers_stop_for_a_pedestrian_who_is_pushed_off_the_footway() {
    play(&Script::new(241, 2000)).unwrap();
}

#[test]
fn nothing_off_the_lanes_runs_into_a_vehicle_that_stands() {
    for seed in [160, 217, 244, 320, 361] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn nothing_overlaps_on_lanes_that_are_almost_vertical() {
    for seed in [235, 275, 382] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn a_loose_vehicle_steers_while_it_fades_out() {
    play(&Script::new(401, 2000)).unwrap();
}

#[test]
fn a_fast_animal_and_a_tram_that_leaves_the_loaded_cells_do_not_pop() {
    for seed in [481, 495] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn an_abandoned_car_is_restored_clear_of_everything() {
    for seed in [696, 901, 917, 921] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn a_dot_that_becomes_a_stub_behind_a_body_has_room_to_stop() {
    for seed in [1117, 1168] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn a_step_never_ends_with_a_loose_stub_or_a_pedestrian_inside_a_vehicle() {
    for seed in [999, 1076, 1122, 1125, 1196, 1272, 1306, 1362, 2004, 2234] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn neither_a_rider_nor_a_clients_copy_jumps_in_view() {
    for seed in [1029, 1549] {
        play(&Script::new(seed, 2000)).unwrap();
    }
}

#[test]
fn a_pedestrian_who_faces_the_edge_of_its_lane_keeps_a_direction() {
    play(&Script::new(2244, 2000)).unwrap();
}

#[test]
fn no_parked_car_appears_in_the_slot_that_a_parking_car_drives_through() {
    play(&Script::new(6108, 2000)).unwrap();
}
