//! The figures that `run` and `bench` both report.

use serde::Serialize;
use throng::demand::{Prop, PropForm};
use throng::{Activity, Stats, World};
pub use throng_scene::internals::grouped;

/// The living members of each tier, people and vehicles together.
#[derive(Clone, Copy, Serialize)]
pub struct Population {
    pub dots: u32,
    pub stubs: u32,
    pub actors: u32,
}

impl Population {
    pub fn of(stats: &Stats) -> Self {
        Self { dots: stats.dots.total(), stubs: stats.stubs.total(), actors: stats.actors.total() }
    }
}

/// Counts of what demand has spawned.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Presence {
    pub members: usize,
    pub scenario_users: usize,
    pub responders: usize,
    pub animals: usize,
    pub real_props: usize,
    pub corpses: usize,
}

impl Presence {
    pub fn of(world: &World) -> Self {
        let is_real = |prop: &&Prop| world.prop(prop.id).form == Some(PropForm::Real);
        let levels = (0..=u8::MAX).take(world.demand().responders.len());
        Self {
            members: world.members().filter(|member| member.is_on_duty).count(),
            scenario_users: world.scenario_users().count(),
            responders: levels.flat_map(|level| world.responders(level)).count(),
            animals: world.frame().animals().len(),
            real_props: world.demand().props.iter().filter(is_real).count(),
            corpses: world
                .stubs()
                .filter(|it| it.activity == Activity::Dead && it.retired.is_none())
                .count(),
        }
    }
}

/// The spread of step times, in milliseconds.
#[derive(Clone, Copy, Serialize)]
pub struct FrameTimes {
    pub p50: f64,
    pub p99: f64,
    pub max: f64,
}

impl FrameTimes {
    /// Nearest-rank percentiles. `times_ms` must not be empty.
    pub fn of(mut times_ms: Vec<f64>) -> Self {
        times_ms.sort_by(f64::total_cmp);
        let at = |percent: usize| times_ms[(times_ms.len() * percent).div_ceil(100) - 1];
        Self { p50: at(50), p99: at(99), max: at(100) }
    }
}

pub fn milliseconds(duration: std::time::Duration) -> f64 {
    duration.as_nanos() as f64 / 1.0e6
}

pub fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}

/// A count and its noun, with a plural `s` unless the count is 1.
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    let count = count.into();
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A time of day as `HH:MM`.
pub fn clock(hour: f32) -> String {
    let minutes = (hour * 60.0).round() as u32;
    format!("{:02}:{:02}", minutes / 60 % 24, minutes % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_taken_by_nearest_rank() {
        let times = FrameTimes::of((1..=200).rev().map(f64::from).collect());
        assert_eq!([times.p50, times.p99, times.max], [100.0, 198.0, 200.0]);
        assert_eq!(FrameTimes::of(vec![3.0]).p50, 3.0);
    }

    #[test]
    fn counts_are_grouped_by_thousands() {
        assert_eq!(
            [0_u32, 999, 1000, 14_000_020].map(grouped),
            ["0", "999", "1,000", "14,000,020"]
        );
    }
}
