//! Throng's tables and systems beside bevy_ecs and hecs, on one thread. Each library does the same
//! work in every way that its documentation offers, and the results must agree.
//!
//! An argument picks the cases whose names contain it. Under `cargo test` each runs once, small.

mod data;
mod race;
mod with_bevy;
mod with_hecs;
mod with_throng;

use data::{Targets, shuffled};
use race::{Entrant, Race};

fn main() {
    let is_timed = std::env::args().any(|argument| argument == "--bench");
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let race = Race { rounds: if is_timed { 41 } else { 1 }, filter: filter.unwrap_or_default() };
    let [million, batch] = if is_timed { [1_000_000, 100_000] } else { [10_000, 5000] };

    macro_rules! case {
        ($name:expr, $repeats:expr, $case:ident($($argument:expr),*)) => {
            race.run(&$name, $repeats, || -> Vec<Entrant> {
                let all = [with_throng::$case($($argument),*), with_bevy::$case($($argument),*), with_hecs::$case($($argument),*)];
                all.into_iter().flatten().collect()
            })
        };
    }
    case!(format!("iterate {million} rows"), 2, iterate(million));
    case!("iterate 26 archetypes of 20 rows", 500, iterate_fragmented(20));
    case!("iterate 26 archetypes of 4000 rows", 10, iterate_fragmented(4000));
    case!(format!("spawn {batch}"), 1, spawn(batch));
    let (in_order, half) = (Vec::from_iter(0..batch), &shuffled(batch)[..batch / 2]);
    case!(format!("add and remove on {batch}, in order"), 1, add_and_remove(batch, &in_order));
    case!(format!("add and remove on a random half of {batch}"), 1, add_and_remove(batch, half));
    for entities in [million, batch] {
        let targets = Targets::new(batch, entities);
        case!(format!("{batch} messages among {entities}"), 1, messages(entities, &targets));
    }
}
