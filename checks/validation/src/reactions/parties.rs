//! Counts the groups that walk together around a stationary observer in a generated city.

use std::collections::BTreeMap;

use throng::behaviour::TaskKind;
use throng::*;
use throng_maps::{CitySpec, generate};

use super::{DT, level_distance, mean};
use crate::page::{Page, Result};

const SETTLING_SECONDS: u32 = 120;
const COUNTED_SECONDS: u32 = 240;
const COUNTED_M: f64 = 150.0;
/// A follower counts as part of a group only while it is this near its leader, as a human onlooker would judge.
const TOGETHER_M: f64 = 3.5;
/// A person slower than this counts as waiting, not walking.
const WALKING_MPS: f64 = 0.5;

#[derive(Default)]
struct Census {
    /// The leader's speed for each party seen, indexed by party size minus one.
    parties: [Vec<f64>; 4],
    at_work_points: usize,
}

impl Census {
    fn take(&mut self, world: &World, centre: [f64; 3]) {
        let mut sizes = BTreeMap::new();
        let near = world.stubs_within(centre, COUNTED_M).filter_map(|stub| world.stub(stub));
        for stub in near.filter(|stub| stub.kind == Kind::Person) {
            let leader = world.tasks(stub.handle).find_map(|task| match task.task.kind {
                TaskKind::Accompany(leader) => world.stub(leader),
                _ => None,
            });
            let leader =
                leader.filter(|it| level_distance(it.position, stub.position) < TOGETHER_M);
            let leader = leader.unwrap_or(stub);
            sizes.entry(leader.handle).or_insert((0, leader.speed_mps)).0 += 1;
            self.at_work_points += usize::from(stub.work_point.is_some());
        }
        sizes.into_values().for_each(|(size, speed)| self.parties[size - 1].push(speed.into()));
    }

    fn people(&self) -> f64 {
        (1..).zip(&self.parties).map(|(size, all)| size * all.len()).sum::<usize>() as f64
    }

    fn percent_of_parties(&self, size: usize) -> f64 {
        let all: usize = self.parties.iter().map(Vec::len).sum();
        100.0 * self.parties[size - 1].len() as f64 / all as f64
    }

    fn speed_mps(&self, size: usize) -> f64 {
        mean(self.parties[size - 1].iter().copied().filter(|&speed| speed > WALKING_MPS))
    }
}

fn count(people_per_km: f32) -> Result<Census> {
    let mut spec = CitySpec::default();
    spec.size_m = 1500.0;
    let city = City::bake(&generate(&spec, &mut |_| {})?.plan)?;
    let centre = city.nearest_lane([0.0; 3], Kind::Person, 500.0).ok_or("no footway")?.position;
    let mut config = Config::default();
    config.density.per_km = PerKind::new(people_per_km, 0.0);
    (config.budgets, config.day_speed) = (Budgets::totals(20_000, 4000, 0), 0.0);
    config.ranges.grow_to_budget = true;
    let mut observer = Observer::new(centre, [1.0, 0.0, 0.0]);
    observer.body_m = [0.0; 2];
    let (mut world, mut census) = (World::new(city, config)?, Census::default());
    for second in 0..SETTLING_SECONDS + COUNTED_SECONDS {
        while world.step(&Input::new(DT, &[observer]))?.time_seconds() < second.into() {}
        if second >= SETTLING_SECONDS {
            census.take(&world, centre);
        }
    }
    Ok(census)
}

pub fn measure(page: &mut Page) -> Result<()> {
    page.text(
        "## Parties\n\n\
         People within 150 m of an observer in a generated city are counted every second for four minutes, after \
         a warm-up of two minutes. A follower counts as part of a party only within 3.5 m of its leader. The \
         speed of a party of n people must be within 0.08 m/s of 1.26 - 0.04 n (Moussaïd and others, 2010). \
         Party sizes have no bounds. They are shown beside zero-truncated Poisson distributions with parameters \
         of 0.8 and 1.2, which other simulations use for offices and for shops.\n\n\
         A party forms only from people who are within 40 m of each other on one lane. So quiet streets have \
         fewer large parties than those distributions predict, and busy streets have more pairs.",
    );
    for people_per_km in [60.0, 200.0] {
        page.text(&format!("### {people_per_km} people per kilometre"));
        let census = count(people_per_km)?;
        let company = 100.0 * (1.0 - census.parties[0].len() as f64 / census.people());
        let mut table = format!(
            "| Share, % | Measured | Poisson |\n|---|--:|--:|\n| People in a party | {company:.0} | 55 to 70 |"
        );
        for (size, poisson) in [(2, "26 to 31"), (3, "7 to 12"), (4, "2 to 5")] {
            let percent = census.percent_of_parties(size);
            table += &format!("\n| Parties of {size} | {percent:.1} | {poisson} |");
        }
        page.text(&table);
        for size in [2, 3] {
            let published = 1.26 - 0.04 * size as f64;
            let wanted = published - 0.08..=published + 0.08;
            page.figure(
                &format!("Speed of parties of {size}, m/s"),
                census.speed_mps(size),
                2,
                wanted,
            );
        }
        let stopped = 100.0 * census.at_work_points as f64 / census.people();
        page.text(&format!(
            "{stopped:.1}% of them hold a place at a bench, a shop window or a bus stop."
        ));
    }
    Ok(())
}
