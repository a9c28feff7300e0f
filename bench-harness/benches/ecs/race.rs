//! Times entrants by turns, so that a slow spell of the machine falls on all alike.

use std::time::{Duration, Instant};

/// One way of doing a case in one library.
pub struct Entrant {
    name: &'static str,
    state: Box<dyn State>,
}

trait State {
    fn prepare(&mut self);
    fn run(&mut self);
    fn checksum(&mut self) -> u64;
}

struct Functions<S, Run> {
    state: S,
    prepare: fn(&mut S),
    run: Run,
    checksum: fn(&mut S) -> u64,
}

impl<S, Run: FnMut(&mut S)> State for Functions<S, Run> {
    fn prepare(&mut self) {
        (self.prepare)(&mut self.state);
    }

    fn run(&mut self) {
        (self.run)(std::hint::black_box(&mut self.state));
    }

    fn checksum(&mut self) -> u64 {
        (self.checksum)(&mut self.state)
    }
}

impl Entrant {
    /// `name` starts with the library's. Only `run` is timed.
    pub fn new<S: 'static>(
        name: &'static str,
        state: S,
        run: impl FnMut(&mut S) + 'static,
        checksum: fn(&mut S) -> u64,
    ) -> Self {
        Self::prepared(name, state, |_| {}, run, checksum)
    }

    /// The same, with something to do before each run.
    pub fn prepared<S: 'static>(
        name: &'static str,
        state: S,
        prepare: fn(&mut S),
        run: impl FnMut(&mut S) + 'static,
        checksum: fn(&mut S) -> u64,
    ) -> Self {
        Self { name, state: Box::new(Functions { state, prepare, run, checksum }) }
    }

    fn is_ours(&self) -> bool {
        self.name.starts_with("throng")
    }

    /// The mean of so many runs, after one that warms the cache.
    fn time(&mut self, repeats: u32) -> Duration {
        self.state.prepare();
        self.state.run();
        self.state.prepare();
        let start = Instant::now();
        (0..repeats).for_each(|_| self.state.run());
        start.elapsed() / repeats
    }
}

pub struct Race {
    pub rounds: usize,
    pub filter: String,
}

impl Race {
    /// Prints each entrant's median, and for ours how many times faster than the best peer it is.
    pub fn run(&self, case: &str, repeats: u32, entrants: impl FnOnce() -> Vec<Entrant>) {
        if !case.contains(&self.filter) {
            return;
        }
        let mut entrants = entrants();
        let mut times = vec![Vec::new(); entrants.len()];
        for _ in 0..self.rounds {
            entrants
                .iter_mut()
                .zip(&mut times)
                .for_each(|(entrant, times)| times.push(entrant.time(repeats)));
        }
        let expected = entrants[0].state.checksum();
        for entrant in &mut entrants {
            assert_eq!(entrant.state.checksum(), expected, "{case}: {} disagrees", entrant.name);
        }
        let median =
            |mut times: Vec<Duration>| times.select_nth_unstable(self.rounds / 2).1.as_secs_f64();
        let results: Vec<(&Entrant, f64)> =
            entrants.iter().zip(times.into_iter().map(median)).collect();
        let peers = results.iter().filter(|(entrant, _)| !entrant.is_ours());
        let best_peer = peers.map(|&(_, seconds)| seconds).fold(f64::INFINITY, f64::min);
        println!("\n{case}");
        for (entrant, seconds) in results {
            let ratio = if entrant.is_ours() {
                format!("{:8.2} x", best_peer / seconds)
            } else {
                String::new()
            };
            println!("  {:<44}{:>10.3} us{ratio}", entrant.name, seconds * 1.0e6);
        }
    }
}
