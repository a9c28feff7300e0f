//! What snapshots and communities cost, each as a ratio to a yardstick of the same run. Without
//! `--bench` it takes the smallest scene, as a test that it works.

use std::hint::black_box;
use std::time::Instant;

use throng::city::LaneKind;
use throng::demand::{Archetype, ArchetypeKind, Community, Demand, Entry, Spot, TimePhase};
use throng::{City, Command, Phase, World};

const ROUNDS: usize = 31;
/// The steps after a change of hour in which communities are seen to it: three quarters of a second.
const BOUNDARY_STEPS: usize = 45;

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1.0e3
}

/// Each of the three follows a step, so that none finds its bytes in the cache more than another.
fn snapshots(scene: &str) {
    let mut step = throng_cli::standard_world(scene);
    let (mut bytes, mut copy, mut times) = (Vec::new(), Vec::new(), [const { Vec::new() }; 3]);
    for _ in 0..ROUNDS {
        step(&mut |world| times[0].push(milliseconds(|| world.snapshot(&mut bytes).unwrap())));
        copy.resize(bytes.len(), 1);
        step(&mut |_| times[1].push(milliseconds(|| black_box(&mut copy).copy_from_slice(&bytes))));
        step(&mut |world| {
            let mut present = Vec::new();
            world.snapshot(&mut present).unwrap();
            world.restore(&present).unwrap();
            times[2].push(milliseconds(|| drop(world.restore(&bytes).unwrap())));
            world.restore(&present).unwrap();
        });
    }
    let [snapshot, copy, restore] = times.map(median);
    println!(
        "{scene}: {:.2} MB; copy {copy:.3} ms; snapshot {snapshot:.3} ms, {:.2} copies; restore {restore:.3} ms, {:.2} copies",
        bytes.len() as f64 / 1.0e6,
        snapshot / copy,
        restore / copy
    );
}

/// Communities spread evenly over the footways, each of which changes at every hour: one member
/// moves, and a second comes or goes.
fn demand(city: &City, count: usize) -> Demand {
    let footways: Vec<_> = city.lanes().filter(|lane| lane.kind() == LaneKind::Footway).collect();
    let community = |number: usize| {
        let ends = footways[number * footways.len() / count].fragments().next().unwrap();
        let phase = |hour: u16| {
            let mut spots = vec![Spot::new(ends.start), Spot::new(ends.end)];
            spots.rotate_left(usize::from(hour % 2));
            TimePhase::new(hour.into(), 1 + (hour + number as u16) % 2, spots)
        };
        Community::new(number.to_string(), vec![Entry::new("", 0, (11..15).map(phase).collect())])
    };
    let mut demand = Demand::default();
    demand.archetypes = vec![Archetype::new("", ArchetypeKind::Person, 0.0)];
    (demand.communities, demand.budgets.members) =
        ((0..count).map(community).collect(), 2 * count as u32);
    demand
}

/// The median and the mean time of the spawn phase, which demand is part of, and the median frame.
fn run(step: &mut impl FnMut(&mut dyn FnMut(&mut World)) -> f64, steps: usize) -> [f64; 3] {
    let mut spawning = Vec::new();
    let mut note = |world: &mut World| {
        spawning.push(f64::from(world.frame().stats().phase_seconds(Phase::Spawn)) * 1.0e3)
    };
    let frames: Vec<_> = (0..=steps).map(|_| step(&mut note)).collect();
    spawning.remove(0);
    [median(spawning.clone()), spawning.iter().sum::<f64>() / steps as f64, median(frames)]
}

fn communities(scene: &str, count: usize) {
    let (mut step, start) = (throng_cli::standard_world(scene), Instant::now());
    let mut full = Demand::default();
    step(&mut |world| {
        world.set_stopwatch(Some(std::sync::Arc::new(move || start.elapsed())));
        // The same crowd at every hour, so that only the communities change.
        let mut config = *world.config();
        config.density.hourly = throng::PerKind::both([1.0; 24]);
        world.configure(config).unwrap();
        full = demand(world.city(), count);
    });
    let (mut rows, mut members) = ([const { Vec::new() }; 3], 0);
    for _ in 0..3 {
        for (first, demand) in [(0, Demand::default()), (1, full.clone())] {
            step(&mut |world| world.set_demand(demand.clone()).unwrap());
            run(&mut step, 240);
            rows[first].push(run(&mut step, 120));
        }
        step(&mut |world| {
            members = world.members().count();
            let hour = 12.0 + f32::from(u8::from(world.frame().hour() < 13.0));
            world.submit(Command::SetHour { hour }).unwrap();
        });
        rows[2].push(run(&mut step, BOUNDARY_STEPS));
    }
    let [none, between, boundary] =
        rows.map(|runs| [0, 1, 2].map(|at| median(runs.iter().map(|run| run[at]).collect())));
    println!("{scene} with {count} communities, {members} members about:");
    for (name, [spawning, mean, frame]) in
        [("none", none), ("between", between), ("boundary", boundary)]
    {
        let share = (mean - none[1]) / none[2] * 100.0;
        println!(
            "  {name:<8} frame {frame:.3} ms; spawn phase {spawning:.3} ms, mean {mean:.3}: {share:+.1}% of a frame"
        );
    }
}

fn main() {
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    let ([small, large], count) =
        if has("--bench") { (["city", "metropolis"], 10_000) } else { (["street"; 2], 100) };
    if !has("communities") {
        snapshots(small);
    }
    if !has("snapshots") {
        communities(large, count);
    }
}
