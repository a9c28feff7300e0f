//! Signal programs: the lights that a junction shows, phase by phase, and their baked form.

use super::BakeError;
use crate::Light;
use crate::base::clock::ticks;

const MAX_PHASES: usize = 1000;
const MIN_PHASE_SECONDS: f32 = 0.01;
/// An hour of ticks fits in 32 bits.
const MAX_CYCLE_SECONDS: f32 = 3600.0;
/// When a green is shortened to lengthen a short amber, it keeps at least this long.
const MIN_GREEN_SECONDS: f32 = 3.0;

/// A fixed cycle for one junction's signals, which replaces the timings in
/// [`Config::signals`](crate::Config::signals).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SignalProgram {
    /// The junction that the program controls. A junction has at most one program.
    pub junction: u64,
    /// A time, in seconds since the world began, at which the first phase starts.
    pub offset_seconds: f32,
    /// From 1 to 1,000 phases, which together last at most an hour, and then repeat.
    pub phases: Vec<SignalPhase>,
}

/// A part of a signal program in which no light changes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SignalPhase {
    /// How long the phase lasts: 0.01 s or more.
    pub seconds: f32,
    /// The light of each signal group, starting with group 1. Every group of the junction needs a
    /// light.
    pub lights: Vec<Light>,
}

impl SignalPhase {
    /// Creates a phase with a light for each signal group, starting with group 1.
    pub fn new(seconds: f32, lights: Vec<Light>) -> Self {
        Self { seconds, lights }
    }
}

impl SignalProgram {
    /// Creates a program whose first phase starts when the world begins.
    pub fn new(junction: u64, phases: Vec<SignalPhase>) -> Self {
        Self { junction, offset_seconds: 0.0, phases }
    }

    /// `last_group` is the highest signal group of any lane in the junction.
    pub(super) fn check(&self, last_group: u8) -> Result<(), BakeError> {
        let phases = || self.phases.iter();
        let rules = [
            ((1..=MAX_PHASES).contains(&self.phases.len()), "phases must be from 1 to 1,000"),
            (
                phases().all(|phase| phase.seconds >= MIN_PHASE_SECONDS),
                "a phase's seconds must be 0.01 or more",
            ),
            (
                phases().map(|phase| phase.seconds).sum::<f32>() <= MAX_CYCLE_SECONDS,
                "its phases must last 3,600 seconds at most",
            ),
            (self.offset_seconds.is_finite(), "offset_seconds must be a number"),
            (
                phases().all(|phase| phase.lights.len() >= last_group.into()),
                "a phase's lights must include a light for every signal group of the junction",
            ),
        ];
        match rules.into_iter().find(|(holds, _)| !holds) {
            Some((_, problem)) => {
                Err(BakeError::SignalProgram { junction: self.junction, problem })
            }
            None => Ok(()),
        }
    }
}

/// One signal group's part of a program. Times are in ticks.
#[derive(Debug)]
pub(crate) struct Timetable {
    pub cycle: u32,
    /// A time, within the first cycle, at which a cycle starts.
    pub offset: u32,
    /// Sorted by start. The last window may extend into the next cycle. The light is red between
    /// windows.
    pub windows: Box<[Window]>,
}

/// A green and the amber that follows it. Either may have zero length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub start: u32,
    pub green: u32,
    pub amber: u32,
}

impl Timetable {
    /// `program` must have been validated. An amber shorter than `min_amber_seconds` starts early.
    pub(super) fn new(program: &SignalProgram, group: u8, min_amber_seconds: f32) -> Self {
        let phases = program.phases.iter();
        let phases: Vec<(u32, Light)> =
            phases.map(|it| (ticks(it.seconds), it.lights[usize::from(group) - 1])).collect();
        let (mut windows, mut cycle) = (Vec::new(), 0);
        for (index, &(length, light)) in phases.iter().enumerate() {
            let before = phases[(index + phases.len() - 1) % phases.len()].1;
            if light != before && (light == Light::Green || before == Light::Red) {
                let onward = || phases.iter().cycle().skip(index).take(phases.len());
                let greens = onward().take_while(|phase| phase.1 == Light::Green);
                let ambers = onward().skip(greens.clone().count());
                let ambers = ambers.take_while(|phase| phase.1 == Light::Amber);
                let window = Window {
                    start: cycle,
                    green: greens.map(|phase| phase.0).sum(),
                    amber: ambers.map(|phase| phase.0).sum(),
                };
                windows.push(window.with_amber_of(ticks(min_amber_seconds)));
            }
            cycle += length;
        }
        if windows.is_empty() && phases[0].1 != Light::Red {
            let green = if phases[0].1 == Light::Green { cycle } else { 0 };
            windows.push(Window { start: 0, green, amber: cycle - green });
        }
        let offset = (f64::from(program.offset_seconds) * f64::from(ticks(1.0))) as i64;
        Self { cycle, offset: offset.rem_euclid(cycle.into()) as u32, windows: windows.into() }
    }

    /// The time from `start` to `time`, wrapping round the cycle if necessary.
    pub fn since(&self, start: u32, time: u32) -> u32 {
        if time >= start { time - start } else { self.cycle - (start - time) }
    }

    /// Whether this group is ever green at the same time as another group of the same program.
    pub(super) fn shares_green_with(&self, other: &Self) -> bool {
        let starts_in =
            |a: &Window, b: &Window| a.green > 0 && self.since(b.start, a.start) < b.green;
        let meet = |a: &Window| other.windows.iter().any(|b| starts_in(a, b) || starts_in(b, a));
        self.windows.iter().any(meet)
    }

    pub(super) fn memory_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.windows)
    }
}

impl Window {
    fn with_amber_of(self, amber: u32) -> Self {
        let spare = self.green.saturating_sub(ticks(MIN_GREEN_SECONDS));
        let moved = amber.saturating_sub(self.amber).min(spare);
        Self { green: self.green - moved, amber: self.amber + moved, ..self }
    }
}
