//! Times the step's three batch passes against peers (other implementations of the same work), and against a
//! loop that only streams the same number of bytes. Every peer's results must agree with Throng's. Prints JSON,
//! in nanoseconds per item.

mod model;
mod ours;
mod streaming;
#[cfg(feature = "peers")]
mod with_bevy;
mod with_columns;
mod with_structs;

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

use model::{Results, Rows};
use throng::Simd;
use throng_layouts::SupportedSimd;

/// The number of dots, of links and of stubs.
const ITEMS: usize = 1_000_000;
const ROUNDS: usize = 31;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Work {
    Dots,
    Keyhole,
    /// Includes selecting the best scores.
    Importance,
}

const ALL_WORK: [Work; 3] = [Work::Dots, Work::Keyhole, Work::Importance];
const CASES: [(&str, &[Work]); 4] = [
    ("dots", &[Work::Dots]),
    ("keyhole", &[Work::Keyhole]),
    ("importance", &[Work::Importance]),
    ("together", &ALL_WORK),
];

/// One implementation of the work.
trait Entrant {
    fn does(&self, _: Work) -> bool {
        true
    }

    fn run(&mut self, work: Work);

    /// Returns the results of the last runs, or `None` if this implementation computes nothing.
    fn results(&mut self) -> Option<Results>;
}

type Entrants = Vec<(&'static str, Box<dyn Entrant>)>;

/// Throng is the first in the list.
fn entrants(count: usize, simd: SupportedSimd) -> Entrants {
    let ours = ours::Ours::new(count, simd.level());
    let rows: Rows = ours.rows();
    vec![
        ("throng", Box::new(ours)),
        ("streaming", Box::new(streaming::Streaming::new(count, simd))),
        ("plain loop", Box::new(with_columns::Columns::new(&rows))),
        #[cfg(feature = "peers")]
        ("bevy_ecs", Box::new(with_bevy::Bevy::new(&rows))),
        ("array of structs", Box::new(with_structs::Structs::new(rows))),
    ]
}

fn check(entrants: &mut Entrants) -> Result<(), String> {
    let mut expected = None;
    for (name, entrant) in entrants {
        let work: Vec<Work> = ALL_WORK.into_iter().filter(|&work| entrant.does(work)).collect();
        work.iter().for_each(|&work| entrant.run(work));
        match (entrant.results(), &expected) {
            (Some(results), Some(expected)) => {
                if let Some(what) = work.iter().find_map(|&work| results.fault(expected, work)) {
                    return Err(format!("{name} disagrees on {what}"));
                }
            }
            (results, None) => expected = results,
            (None, _) => {}
        }
    }
    Ok(())
}

/// Returns each implementation's median time. They take turns, so that a slow period of the machine affects all
/// of them equally. Each timed run follows a run that warms the cache.
fn race(entrants: &mut Entrants, case: &[Work]) -> BTreeMap<&'static str, f64> {
    let mut times: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    for _ in 0..ROUNDS {
        for (name, entrant) in &mut *entrants {
            if case.iter().all(|&work| entrant.does(work)) {
                let [_, seconds] = [(); 2].map(|()| {
                    let start = Instant::now();
                    case.iter().for_each(|&work| black_box(&mut *entrant).run(work));
                    start.elapsed().as_secs_f64()
                });
                times.entry(*name).or_default().push(seconds * 1.0e9 / ITEMS as f64);
            }
        }
    }
    let median = |mut times: Vec<f64>| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1;
    times.into_iter().map(|(name, times)| (name, median(times))).collect()
}

fn main() -> Result<(), String> {
    let simd = SupportedSimd::new(Simd::Auto).ok_or("no SIMD level")?;
    let mut entrants = entrants(ITEMS, simd);
    check(&mut entrants)?;
    let times = BTreeMap::from(CASES.map(|(name, case)| (name, race(&mut entrants, case))));
    // A threshold is kept between runs, so check that the last run agrees too.
    check(&mut entrants)?;
    println!(
        "{:#}",
        serde_json::json!({ "simd": simd.level().name(), "items": ITEMS, "ns": times })
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn peers_agree_with_ours_and_one_with_other_data_does_not() {
        let mut all = entrants(64_000, SupportedSimd::new(Simd::Auto).unwrap());
        assert_eq!(check(&mut all), Ok(()));
        let spoilers: [fn(&mut Rows); 3] = [
            |rows| rows.dots.beat += 8,
            |rows| rows.keyhole.side_wall_m += 1.0,
            |rows| rows.prospects.rotate_left(1),
        ];
        for spoil in spoilers {
            let mut rows = ours::Ours::new(64_000, Simd::Auto).rows();
            spoil(&mut rows);
            all.truncate(1);
            all.push(("spoilt", Box::new(with_structs::Structs::new(rows))));
            assert!(check(&mut all).is_err());
        }
    }
}
