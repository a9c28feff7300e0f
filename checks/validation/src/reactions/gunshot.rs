//! Compares a crowded quarter with and without a gunshot. Reactions are read from the activity that a host
//! would animate, not from the stubs' tasks.

use std::collections::BTreeMap;

use throng::behaviour::{Order, Settings, Stimulus, StimulusKind};
use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::*;

use super::{DT, level_distance, mean};
use crate::film::Film;
use crate::page::{Page, Result};
use crate::plot::{Series, plot};

const PEOPLE: f32 = 5000.0;
/// The number of streets on each side of the middle street, in both directions.
const STREETS: i32 = 5;
const BLOCK_M: f64 = 30.0;
const SHOT: [f64; 3] = [0.0; 3];
const SETTLING_SECONDS: f64 = 20.0;
const WATCHED_SECONDS: u32 = 120;
/// By this time the last people have walked back and calmed down.
const FORGOTTEN_SECONDS: f64 = 180.0;
/// The radius of the central area, which the shot empties.
const MIDDLE_M: f64 = 40.0;
const FILMED_SECONDS: [u32; 9] = [0, 1, 2, 4, 8, 16, 40, 70, 120];
/// Several seeds are needed, because the count in the central area fluctuates by a tenth, with or without a shot.
const SEEDS: u64 = 5;
const EARSHOTS_M: [f32; 2] = [80.0, 300.0];

/// One person's record, from the time of the shot.
struct Witness {
    distance_m: f64,
    timidity: f32,
    /// When the person first ran, cowered or stared, and which of these it was.
    reaction: Option<(f64, Activity)>,
}

/// The street at one moment.
struct Moment {
    reacting: f64,
    in_middle: f64,
    speed_mps: f64,
}

#[derive(Default)]
struct Run {
    witnesses: BTreeMap<Handle, Witness>,
    /// One entry per second.
    moments: Vec<Moment>,
    most_decisions: u32,
    most_turns: u32,
    most_minds: u32,
    missed: u32,
    minds_left: u32,
    film: Film,
}

fn quarter(seed: u64) -> Result<World> {
    let mut plan = CityPlan::default();
    let node = |[x, y]: [i32; 2]| ((x + STREETS) * 100 + y + STREETS) as u64;
    let point = |[x, y]: [i32; 2]| [f64::from(x) * BLOCK_M, f64::from(y) * BLOCK_M, 0.0];
    for (street, block) in
        (-STREETS..=STREETS).flat_map(|a| (-STREETS..STREETS).map(move |b| (a, b)))
    {
        for ends in [[[street, block], [street, block + 1]], [[block, street], [block + 1, street]]]
        {
            let id = plan.lanes.len() as u64;
            let mut lane =
                LanePlan::new(id, LaneKind::Footway, ends.map(node), ends.map(point).into());
            lane.width_m = 6.0;
            plan.lanes.push(lane);
        }
    }
    let city = City::bake(&plan)?;
    let mut config = Config::default();
    config.density.per_km = PerKind::new(PEOPLE / city.weighted_km(Kind::Person) as f32, 0.0);
    (config.budgets, config.day_speed) = (Budgets::totals(0, 9000, 0), 0.0);
    (config.seed, config.ranges.grow_to_budget) = (seed, true);
    Ok(World::new(city, config)?)
}

fn is_reaction(activity: Activity) -> bool {
    matches!(activity, Activity::Running | Activity::Cowering | Activity::Watching)
}

fn play(earshot_m: Option<f32>, seed: u64) -> Result<Run> {
    let mut observer = Observer::new([BLOCK_M / 2.0, BLOCK_M / 2.0, 1.7], [1.0, 0.0, 0.0]);
    observer.fov_deg = 360.0;
    let (mut world, observers, mut run) = (quarter(seed)?, [observer], Run::default());
    let input = Input::new(DT, &observers);
    while world.step(&input)?.time_seconds() < SETTLING_SECONDS {}
    for stub in world.stubs() {
        let timidity = world.personality(stub.handle).ok_or("a stub has no personality")?.timidity;
        let distance_m = level_distance(stub.position, SHOT);
        run.witnesses.insert(stub.handle, Witness { distance_m, timidity, reaction: None });
    }
    if let Some(radius_m) = earshot_m {
        let mut shot = Stimulus::new(StimulusKind::GUNSHOT, SHOT);
        shot.radius_m = radius_m;
        world.submit(Command::Behaviour(Order::Stimulate(shot)))?;
    }
    let steps_per_second = (1.0 / DT).round() as u32;
    for step in 0..=WATCHED_SECONDS * steps_per_second {
        let counters = *world.step(&input)?.thinking();
        run.most_decisions = run.most_decisions.max(counters.decisions);
        run.most_turns = run.most_turns.max(counters.turns);
        run.most_minds = run.most_minds.max(counters.minds);
        run.missed += counters.missed;
        if FILMED_SECONDS.iter().any(|second| second * steps_per_second == step) {
            run.film.shoot(&world, [SHOT[0], SHOT[1]], 72.0)?;
        }
        if step % 3 == 0 {
            run.look(&world, f64::from(step) * DT, step % steps_per_second == 0);
        }
    }
    while world.step(&input)?.time_seconds() < SETTLING_SECONDS + FORGOTTEN_SECONDS {}
    run.minds_left = world.frame().thinking().minds;
    Ok(run)
}

impl Run {
    fn look(&mut self, world: &World, seconds: f64, is_whole_second: bool) {
        let reacting = || world.stubs().filter(|stub| is_reaction(stub.activity));
        for stub in reacting() {
            if let Some(witness) = self.witnesses.get_mut(&stub.handle) {
                witness.reaction.get_or_insert((seconds, stub.activity));
            }
        }
        if is_whole_second {
            self.moments.push(Moment {
                reacting: reacting().count() as f64,
                in_middle: world.stubs_within(SHOT, MIDDLE_M).count() as f64,
                speed_mps: mean(world.stubs().map(|stub| stub.speed_mps.into())),
            });
        }
    }

    fn ring(&self, inner_m: f64, outer_m: f64) -> impl Iterator<Item = &Witness> {
        self.witnesses
            .values()
            .filter(move |witness| (inner_m..outer_m).contains(&witness.distance_m))
    }

    /// Returns the median reaction time of the people who were in a ring around the shot.
    fn onset_seconds(&self, inner_m: f64, outer_m: f64) -> Option<f64> {
        let mut times: Vec<f64> =
            self.ring(inner_m, outer_m).filter_map(|witness| Some(witness.reaction?.0)).collect();
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).copied()
    }

    fn over_time(&self, value: fn(&Moment) -> f64) -> Vec<(f64, f64)> {
        (0..).map(f64::from).zip(self.moments.iter().map(value)).collect()
    }

    /// The mean over the last ten seconds.
    fn at_end(&self, value: fn(&Moment) -> f64) -> f64 {
        mean(self.moments.iter().rev().take(10).map(value))
    }
}

pub fn measure(page: &mut Page) -> Result<()> {
    let play_all =
        |earshot_m| (0..SEEDS).map(|seed| play(earshot_m, seed)).collect::<Result<Vec<_>>>();
    let (calms, shots) = (play_all(None)?, play_all(Some(EARSHOTS_M[0]))?);
    let (shot, loud) = (&shots[0], play(Some(EARSHOTS_M[1]), 0)?);
    page.text(&format!(
        "## A gunshot\n\n\
         The test area is 300 m square, with a footway 6 m wide every 30 m. It has {} people, all in view. A \
         shot is fired in the centre, and can be heard up to 80 m away. A person counts as reacting from the \
         moment when a host would first draw that person running, cowering or staring. The bounds are this \
         project's own, and are not based on measurements of real crowds.",
        shot.witnesses.len()
    ));
    page.text(&format!(
        "The picture shows the central 72 m at {FILMED_SECONDS:?} seconds. People are red if they are running, \
         purple if cowering, and green if staring."));
    shot.film.save(&page.picture("gunshot.png", "Nine moments after a shot"))?;
    spread(page, &shots)?;
    personality(page, shot);
    recovery(page, &calms, &shots)?;
    page.text("### The thinking budget\n\nThe second shot can be heard in the whole test area.");
    let settings = Settings::default();
    for (run, earshot_m) in [shot, &loud].into_iter().zip(EARSHOTS_M) {
        for (what, most, budget) in [
            ("maximum decisions per step", run.most_decisions, settings.decisions),
            ("maximum mind updates per step", run.most_turns, settings.turns),
            ("maximum number of minds", run.most_minds, settings.minds),
            ("percepts missed", run.missed, 0),
            ("minds left after three minutes", run.minds_left, 0),
        ] {
            page.figure(
                &format!("Audible to {earshot_m} m: {what}"),
                most.into(),
                0,
                0.0..=budget.into(),
            );
        }
    }
    Ok(())
}

fn spread(page: &mut Page, shots: &[Run]) -> Result<()> {
    let shot = &shots[0];
    page.text(
        "### The reaction spreads outward\n\nBeyond 80 m, people react only to other people who run past them.",
    );
    let rings = (0..7).map(|ring| f64::from(ring) * 20.0);
    let onsets: Vec<(f64, f64)> =
        rings.filter_map(|m| Some((m + 10.0, shot.onset_seconds(m, m + 20.0)?))).collect();
    let early = onsets.windows(2).filter(|pair| pair[1].1 <= pair[0].1).count();
    page.figure(
        "Rings, 20 m wide, whose median reaction is no later than that of the next ring inward",
        early as f64,
        0,
        0.0..=0.0,
    );
    let share_in = |shot: &Run, inner_m, outer_m| {
        100.0 * mean(shot.ring(inner_m, outer_m).map(|witness| witness.reaction.is_some().into()))
    };
    let share = |inner_m, outer_m| share_in(shot, inner_m, outer_m);
    let far = shots.iter().map(|shot| share_in(shot, 160.0, f64::MAX)).fold(0.0, f64::max);
    page.figure("People within 20 m who react, %", share(0.0, 20.0), 1, 90.0..=100.0);
    page.figure("People at 80 to 120 m who react, %", share(80.0, 120.0), 1, 5.0..=60.0);
    page.figure(
        &format!("People beyond 160 m who react, maximum over {SEEDS} seeds, %"),
        far,
        1,
        0.0..=5.0,
    );
    plot(
        &page.picture("reactions-onset.svg", "The median time to react, against distance"),
        ("Distance from the shot, m", 0.0..140.0),
        ("Median time to react, s", 0.0..30.0),
        &[Series::Line("", onsets.clone()), Series::Points("", onsets)],
    )
}

fn personality(page: &mut Page, shot: &Run) {
    let share = |third: u8, activity: Activity| {
        let own = shot.ring(0.0, 80.0).filter(|witness| (witness.timidity * 3.0) as u8 == third);
        100.0
            * mean(
                own.map(|witness| witness.reaction.is_some_and(|(_, own)| own == activity).into()),
            )
    };
    let row = |(third, name)| {
        let [run, cower, stare] = [Activity::Running, Activity::Cowering, Activity::Watching]
            .map(|activity| share(third, activity));
        format!(
            "| {name} | {run:.0} | {cower:.0} | {stare:.0} | {:.0} |",
            100.0 - run - cower - stare
        )
    };
    page.text(
        "### The reaction depends on personality\n\n\
         The table gives the first reactions of the people within earshot, in percent, for each third of the \
         range of timidity.",
    );
    page.text(&format!(
        "| Personality | Run | Cower | Stare | None |\n|---|--:|--:|--:|--:|\n{}",
        [(0, "Boldest"), (1, "Middle"), (2, "Most timid")].map(row).join("\n")
    ));
    let lead = |more, less, activity| share(more, activity) - share(less, activity);
    let at_least = 10.0..=f64::INFINITY;
    page.figure(
        "Share who run, most timid minus boldest, percentage points",
        lead(2, 0, Activity::Running),
        0,
        at_least.clone(),
    );
    page.figure(
        "Share who stare, boldest minus most timid, percentage points",
        lead(0, 2, Activity::Watching),
        0,
        at_least,
    );
}

fn recovery(page: &mut Page, calms: &[Run], shots: &[Run]) -> Result<()> {
    let (calm, shot) = (&calms[0], &shots[0]);
    page.text(&format!(
        "### The street recovers\n\n\
         Percentages are relative to the same area with no shot. They are averaged over the last ten seconds of \
         a two-minute run, and over {SEEDS} seeds."
    ));
    let last = shot.moments.iter().rposition(|moment| moment.reacting > calm.moments[0].reacting);
    let at_end = |runs: &[Run], value| mean(runs.iter().map(|run| run.at_end(value)));
    let share = |value| 100.0 * at_end(shots, value) / at_end(calms, value);
    page.figure(
        "Time until the last reaction ends, s",
        last.map_or(0.0, |second| second as f64 + 1.0),
        0,
        0.0..=120.0,
    );
    page.figure("Mean speed, %", share(|moment| moment.speed_mps), 0, 95.0..=105.0);
    page.figure(
        "People within 40 m of the shot, %",
        share(|moment| moment.in_middle),
        0,
        80.0..=120.0,
    );
    plot(
        &page.picture(
            "reactions-recovery.svg",
            "People reacting and people near the shot, over time",
        ),
        ("Time since the shot, s", 0.0..WATCHED_SECONDS.into()),
        ("People", 0.0..1200.0),
        &[
            Series::Line("Reacting", shot.over_time(|moment| moment.reacting)),
            Series::Line("Within 40 m", shot.over_time(|moment| moment.in_middle)),
            Series::Line("Within 40 m, with no shot", calm.over_time(|moment| moment.in_middle)),
        ],
    )
}
