//! The quick set of games and a short soak, and the hunt's own tools.

use throng::World;
use throng::persist::Recording;
use throng_hunt::{Failure, Fault, Script, Tally, play, record, shrink, soak};
use throng_maps::Map;

const GAMES: u64 = 40;

#[test]
fn every_promise_holds_against_a_hostile_host_and_each_game_has_its_committed_hash() {
    let (path, is_blessing) = ("tests/hashes.txt", std::env::var_os("THRONG_BLESS").is_some());
    let committed = std::fs::read_to_string(path).unwrap();
    let (mut tally, mut hashes, mut committed) =
        (Tally::default(), String::new(), committed.lines());
    for seed in 0..std::env::var("THRONG_SEEDS").map_or(GAMES, |seeds| seeds.parse().unwrap()) {
        let played =
            play(&Script::new(seed, 1000)).unwrap_or_else(|it| panic!("seed {seed}: {it:?}"));
        let hash = format!("{:016x}", played.hash);
        let is_known = committed.next().map_or(seed >= GAMES, |it| it == hash);
        assert!(
            is_known || is_blessing,
            "seed {seed} plays otherwise: if that is meant, run .ci/bless"
        );
        hashes += &(hash + "\n");
        tally += played;
    }
    if is_blessing {
        std::fs::write(path, hashes).unwrap();
    }
    assert!(tally.stubs > 1000 && tally.tokens > 1000 && tally.changes_seen > 1000, "{tally:?}");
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
