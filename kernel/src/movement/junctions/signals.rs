//! The state of traffic signals. It is a function of time unless the host has set it, so a signal costs nothing
//! until it is queried.

use crate::base::clock::ticks;
use crate::base::error::{Error, Problem, require};
use crate::city::program::Timetable;
use crate::city::rules::Signal;
use crate::state::Context;
use crate::state::junctions::Junctions;
use crate::{City, Light};

/// A driver may always start during this much of the green, however far away its signal is.
const MIN_GO_SECONDS: f32 = 3.0;

/// The state of a signal at one moment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Aspect {
    pub light: Light,
    /// The time since the phase began, and the time until the next group's phase begins.
    pub gone_seconds: f32,
    pub left_seconds: f32,
    /// The time until the next green begins, or zero if the host controls the signal.
    pub next_green_seconds: f32,
    pub amber_seconds: f32,
}

impl Aspect {
    fn steady(light: Light) -> Self {
        Self {
            light,
            gone_seconds: 0.0,
            left_seconds: f32::MAX,
            next_green_seconds: 0.0,
            amber_seconds: 0.0,
        }
    }

    #[inline(never)]
    fn programmed(context: &Context, timetable: &Timetable) -> Self {
        let (Timetable { cycle, offset, windows }, elapsed) = (timetable, context.clock.elapsed);
        let now = timetable.since(*offset, (elapsed % u64::from(*cycle)) as u32);
        let begun = windows.partition_point(|window| window.start <= now);
        let Some(window) = windows[..begun].last().or(windows.last()) else {
            return Self::steady(Light::Red);
        };
        if window.green == *cycle {
            return Self::steady(Light::Green);
        }
        let seconds = |count: u32| count as f32 / ticks(1.0) as f32;
        let (gone, until_red) = (timetable.since(window.start, now), window.green + window.amber);
        let light = match gone {
            _ if gone < window.green => Light::Green,
            _ if gone < until_red => Light::Amber,
            _ => Light::Red,
        };
        Self {
            light,
            gone_seconds: seconds(gone),
            // Callers subtract the config's all-red time again.
            left_seconds: seconds(until_red) - seconds(gone)
                + context.config.signals.all_red_seconds,
            next_green_seconds: seconds(timetable.since(now, windows[begun % windows.len()].start)),
            amber_seconds: seconds(window.amber),
        }
    }
}

/// The state of a lane's `signal`, which must not be zero.
pub(crate) fn aspect(context: &Context, junctions: &Junctions, signal: u32) -> Aspect {
    let index = signal as usize - 1;
    if let Some(light) = junctions.set_lights[index] {
        return Aspect::steady(light);
    }
    let (signal, times) = (&context.city.signals[index], &context.config.signals);
    if let Some(timetable) = &signal.timetable {
        return Aspect::programmed(context, timetable);
    }
    let greens = [times.green_seconds, times.walk_seconds];
    let needed_seconds = Signal::needed_amber_seconds(signal.approach_mps);
    let ambers = [times.amber_seconds.max(needed_seconds), times.amber_seconds];
    let phases = [0, 1].map(|kind| greens[kind] + ambers[kind] + times.all_red_seconds);
    let span = |counts: [u8; 2]| {
        [0, 1]
            .map(|kind| u64::from(counts[kind]) * u64::from(ticks(phases[kind])))
            .iter()
            .sum::<u64>()
    };
    let (cycle, kind) = (span(signal.phases), usize::from(!signal.is_driven));
    let start = (cycle * u64::from(signal.start)) >> u16::BITS;
    let gone = (context.clock.elapsed + start + cycle - span(signal.phases_before)) % cycle;
    let gone_seconds = gone as f32 / ticks(1.0) as f32;
    let light = match gone_seconds - greens[kind] {
        over if over < 0.0 => Light::Green,
        over if over < ambers[kind] => Light::Amber,
        _ => Light::Red,
    };
    let next_green_seconds = (cycle - gone) as f32 / ticks(1.0) as f32;
    let (left_seconds, amber_seconds) = (phases[kind] - gone_seconds, ambers[kind]);
    Aspect { light, gone_seconds, left_seconds, next_green_seconds, amber_seconds }
}

/// The state of a crossing's `signal`. Unless a program sets its length, the pedestrian green is short, so that
/// turning vehicles get the rest of their green.
pub(crate) fn aspect_on_foot(context: &Context, junctions: &Junctions, signal: u32) -> Aspect {
    let aspect = aspect(context, junctions, signal);
    let is_over = aspect.light == Light::Green
        && aspect.gone_seconds >= context.config.signals.walk_seconds
        && context.city.signals[signal as usize - 1].timetable.is_none();
    Aspect { light: if is_over { Light::Amber } else { aspect.light }, ..aspect }
}

/// How much longer a driver may start towards a lane's `signal`, which may be none. The signal must be green, and
/// must not be red after the `way_seconds` needed to reach it.
#[inline]
pub(crate) fn go_seconds(
    context: &Context,
    junctions: &Junctions,
    signal: u32,
    way_seconds: impl FnOnce() -> f32,
) -> f32 {
    let Some(aspect) = (signal != 0).then(|| aspect(context, junctions, signal)) else {
        return f32::MAX;
    };
    if aspect.light != Light::Green {
        return 0.0;
    }
    let until_red_seconds = aspect.left_seconds - context.config.signals.all_red_seconds;
    let in_time_seconds = (until_red_seconds - way_seconds() - Signal::NOTICE_SECONDS)
        .max(MIN_GO_SECONDS - aspect.gone_seconds);
    (until_red_seconds - aspect.amber_seconds).max(f32::MIN_POSITIVE).min(in_time_seconds)
}

/// Whether a lane's `signal`, which must not be zero, is red or will be within `seconds`.
pub(crate) fn is_red_within(
    context: &Context,
    junctions: &Junctions,
    signal: u32,
    seconds: f32,
) -> bool {
    let aspect = aspect(context, junctions, signal);
    let until_red_seconds = aspect.left_seconds - context.config.signals.all_red_seconds;
    aspect.light == Light::Red || (aspect.light == Light::Amber && until_red_seconds < seconds)
}

/// Whether a lane's `signal` is green, or is none.
#[inline]
pub(crate) fn is_green(context: &Context, junctions: &Junctions, signal: u32) -> bool {
    signal == 0 || aspect(context, junctions, signal).light == Light::Green
}

pub(crate) fn set_light(
    junctions: &mut Junctions,
    city: &City,
    junction: u64,
    group: u8,
    light: Light,
) -> Result<(), Error> {
    let signals = signals_of(city, junction)?.filter(|&it| city.signals[it].group == group);
    let mut is_found = false;
    signals.for_each(|index| (junctions.set_lights[index], is_found) = (Some(light), true));
    junctions.are_lights_set |= is_found;
    require(is_found, "group", Problem::NotInCity)
}

/// Returns one signal group to its cycle.
pub(crate) fn resume_group(junctions: &mut Junctions, city: &City, junction: u64, group: u8) {
    let signals = signals_of(city, junction).into_iter().flatten();
    signals
        .filter(|&it| city.signals[it].group == group)
        .for_each(|it| junctions.set_lights[it] = None);
}

pub(crate) fn resume(junctions: &mut Junctions, city: &City, junction: u64) -> Result<(), Error> {
    signals_of(city, junction)?.for_each(|index| junctions.set_lights[index] = None);
    Ok(())
}

fn signals_of(city: &City, junction: u64) -> Result<impl Iterator<Item = usize>, Error> {
    let first = city.signals.partition_point(|signal| signal.junction < junction);
    let end = city.signals.partition_point(|signal| signal.junction <= junction);
    let all = if city.is_streamed() { 0..city.signals.len() } else { first..end };
    let own =
        all.filter(move |&it| city.signals[it].junction == junction && city.signals[it].group != 0);
    require(own.clone().next().is_some(), "junction", Problem::NotInCity).map(|()| own)
}
