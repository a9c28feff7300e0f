//! A long, ordinary game that looks for leaks and drift. Its clocks and handle generations wrap early in the run.

use glam::DVec3;
use throng::behaviour::{Order, Stimulus, StimulusKind};
use throng::{Command, Control, Kind, PerKind, Stub, World};

use crate::dice::Dice;
use crate::fault::{Checked, promise, without_panic};
use crate::game::Game;
use crate::host::Manner;
use crate::settings;
use crate::town::{Town, generated};

const STEP_SECONDS: f64 = 0.5;
const STEPS_AN_HOUR: u64 = 7200;
/// The clocks wrap after this many steps. Every frame near that step is checked in full.
const WRAP_STEP: u64 = 8192;
const AGEING_STEP: u64 = 1200;
/// The first few steps of each round are checked in full.
const ROUND_STEPS: u64 = 60;
const CHECKED_STEPS: u64 = 3;
/// One step in this many is measured. With fewer samples, an hour's means are mostly noise.
const MEASURED_STEPS: u64 = 10;
/// The share by which a later period's figure may differ from the first period's.
const DRIFT: f64 = 0.15;

/// The figures of one period of a soak.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    /// The memory that the world has allocated at the end of the period.
    pub memory_bytes: u64,
    /// Dots and stubs, as a share of what the town's lanes should hold.
    pub fullness: PerKind<f64>,
    /// The mean speed of the stubs.
    pub speed_mps: PerKind<f64>,
    /// The mean distance of a stub from its lane's centre line.
    pub off_centre_m: PerKind<f64>,
    /// The difference between the world's time and the sum of the time steps, at the end of the period.
    pub clock_error_seconds: f64,
}

#[derive(Default)]
struct Sums {
    members: PerKind<f64>,
    wanted: PerKind<f64>,
    stubs: PerKind<f64>,
    speed_mps: PerKind<f64>,
    off_centre_m: PerKind<f64>,
}

impl Sums {
    fn add(&mut self, world: &World) {
        let (frame, stats) = (world.frame(), world.frame().stats());
        for kind in Kind::ON_LANES {
            self.members[kind] += f64::from(stats.dots[kind] + stats.stubs[kind]);
            let per_km = world.config().density.per_km_at(kind, frame.hour());
            self.wanted[kind] += world.city().weighted_km(kind) * f64::from(per_km);
        }
        for stub in world.stubs().filter(|stub| stub.control == Control::Throng) {
            let Some(off_centre_m) = off_centre_m(world, &stub) else { continue };
            self.stubs[stub.kind] += 1.0;
            self.speed_mps[stub.kind] += f64::from(stub.speed_mps);
            self.off_centre_m[stub.kind] += off_centre_m;
        }
    }

    fn period(&self, world: &World, clock_error_seconds: f64) -> Period {
        let mean = |sums: PerKind<f64>| PerKind::from_fn(|kind| sums[kind] / self.stubs[kind]);
        Period {
            memory_bytes: world.memory().total(),
            fullness: PerKind::from_fn(|kind| self.members[kind] / self.wanted[kind]),
            speed_mps: mean(self.speed_mps),
            off_centre_m: mean(self.off_centre_m),
            clock_error_seconds,
        }
    }
}

fn off_centre_m(world: &World, stub: &Stub) -> Option<f64> {
    let point = DVec3::from(stub.position);
    let distances = world.city().lane(stub.lane?)?.fragments().map(|fragment| {
        let (start, way) =
            (DVec3::from(fragment.start), DVec3::from(fragment.end) - DVec3::from(fragment.start));
        point.distance(
            start + way * ((point - start).dot(way) / way.length_squared()).clamp(0.0, 1.0),
        )
    });
    distances.reduce(f64::min)
}

/// Plays `periods` periods of `hours` hours, and calls `each` after every period. A game day lasts an hour, so
/// that all periods are alike.
pub fn soak(seed: u64, periods: u32, hours: u32, mut each: impl FnMut(&Period)) -> Checked {
    without_panic(|| {
        let dice = &mut Dice(seed);
        let mut game = set_up(dice)?;
        let (started, mut first) = (game.world.frame().time_seconds(), None);
        let steps = u64::from(hours) * STEPS_AN_HOUR;
        for period in 0..u64::from(periods) {
            let mut sums = Sums::default();
            for step in period * steps..(period + 1) * steps {
                play_step(&mut game, step, dice)?;
                if step.is_multiple_of(MEASURED_STEPS) {
                    sums.add(&game.world);
                }
            }
            let played_seconds = ((period + 1) * steps) as f64 * STEP_SECONDS;
            let period = sums
                .period(&game.world, game.world.frame().time_seconds() - started - played_seconds);
            each(&period);
            compare(first.get_or_insert(period), &period)?;
        }
        game.is_watching = true;
        game.shut_down(false)
    })
}

fn set_up(dice: &mut Dice) -> Checked<Game> {
    let town = Town::new(generated(dice.bits(), 400.0, 100.0)?)?;
    let mut config = settings::calm(&Default::default());
    (config.seed, config.day_speed, config.actors.pool) = (dice.bits(), 24.0, 4);
    let demand = settings::demand(&town, dice);
    let mut game = Game::new(town, config, false)?;
    game.world.age_clocks();
    game.set_demand(demand)?;
    (game.dt_seconds, game.host.manner) = (STEP_SECONDS, Manner::Sloppy);
    Ok(game)
}

fn play_step(game: &mut Game, step: u64, dice: &mut Dice) -> Checked {
    game.is_watching = step % ROUND_STEPS < CHECKED_STEPS || step.abs_diff(WRAP_STEP) < 300;
    if step == AGEING_STEP {
        game.world.age_handles();
    }
    if step.is_multiple_of(ROUND_STEPS) {
        let target = DVec3::from(game.town.point(dice));
        let observer = &mut game.cameras[0].observer;
        let way = (target - DVec3::from(observer.position)).with_z(0.0).normalize_or_zero();
        observer.velocity = (way.as_vec3() * dice.pick(&[1.4, 1.4, 10.0])).into();
    }
    if step % 1800 == 900 {
        let shot = Stimulus::new(StimulusKind::GUNSHOT, game.cameras[0].observer.position);
        game.commands.push(Command::Behaviour(Order::Stimulate(shot)));
    }
    game.step()
}

fn compare(first: &Period, now: &Period) -> Checked {
    promise!(now.memory_bytes == first.memory_bytes, "memory is flat", "{now:?} after {first:?}");
    promise!(now.clock_error_seconds.abs() < 1.0e-5, "the clock keeps time", "{now:?}");
    let figures = |period: &Period| [period.fullness, period.speed_mps, period.off_centre_m];
    for (before, after) in figures(first).into_iter().zip(figures(now)) {
        let is_steady = |kind| (after[kind] - before[kind]).abs() <= before[kind] * DRIFT + 0.01;
        promise!(
            Kind::ON_LANES.into_iter().all(is_steady),
            "nothing drifts",
            "{now:?} after {first:?}"
        );
    }
    Ok(())
}
