//! Checks street life as a player would see it, using only the public API. The auditor shares no code with the
//! kernel, so a bug in the kernel cannot also hide in the check.
//!
//! [`find_overlaps`] checks one frame. An [`Auditor`] tracks every stub from frame to frame.

mod drivers;
mod finding;
mod footprint;
mod motion;
mod overlaps;
mod pops;
mod waiting;
mod walls;

use std::collections::{BTreeMap, HashMap};

use throng::{Control, Handle, Kind, Stub, World};

pub use finding::{Fault, Finding};
pub use footprint::Footprint;
pub use overlaps::{count_crowded, find_overlaps};
pub use pops::{Changes, Picture};
pub use walls::Walls;

/// The bin width of the acceleration histogram. The next constant is its number of bins.
const ACCELERATION_STEP_MPS2: f32 = 0.1;
const ACCELERATION_STEPS: usize = 300;

/// Collects the faults of a run. Call [`Auditor::watch`] on every frame.
#[derive(Default)]
pub struct Auditor {
    tracks: HashMap<Handle, Track>,
    /// One entry per fault and pair of stubs, however long the fault lasts.
    findings: BTreeMap<(Fault, [Handle; 2]), Finding>,
    accelerations: Vec<u64>,
    seconds: f64,
}

/// The state kept for one stub.
struct Track {
    last: Stub,
    motion: motion::Record,
    waiting: waiting::Record,
}

impl Auditor {
    /// Checks the world's last frame, whose instances are relative to `origin`. Returns the new findings.
    pub fn watch(&mut self, world: &World, origin: [f64; 3]) -> Vec<Finding> {
        let seconds = world.frame().time_seconds();
        let dt_seconds = (seconds - std::mem::replace(&mut self.seconds, seconds)) as f32;
        let stubs: Vec<Stub> = world.stubs().filter(|stub| stub.alpha > 0.0).collect();
        let mut found = find_overlaps(world, &stubs, origin);
        found.extend(drivers::find_missing(world, &stubs));
        self.accelerations.resize(ACCELERATION_STEPS, 0);
        for stub in stubs.iter().filter(|it| it.control == Control::Throng && it.vehicle.is_none())
        {
            let track = self.tracks.entry(stub.handle).or_insert_with(|| Track {
                last: *stub,
                motion: motion::Record::default(),
                waiting: waiting::Record::new(stub, seconds),
            });
            if dt_seconds > 0.0 {
                let last = std::mem::replace(&mut track.last, *stub);
                track.motion.judge(world, [&last, stub], dt_seconds, &mut found);
                track.waiting.judge(world, stub, &mut found);
                if stub.kind == Kind::Vehicle && last.speed_mps.max(stub.speed_mps) > 0.0 {
                    let mps2 = (stub.speed_mps - last.speed_mps).abs() / dt_seconds;
                    let step = (mps2 / ACCELERATION_STEP_MPS2) as usize;
                    self.accelerations[step.min(ACCELERATION_STEPS - 1)] += 1;
                }
            }
        }
        self.tracks.retain(|_, track| track.waiting.was_seen_at(seconds));
        found.retain(|finding| self.note(finding));
        found
    }

    /// Records a finding, keeping its first time and place and its worst amount. Returns whether it is new.
    fn note(&mut self, finding: &Finding) -> bool {
        let count = self.findings.len();
        let known = self.findings.entry((finding.fault, finding.stubs)).or_insert(*finding);
        known.amount = known.amount.max(finding.amount);
        self.findings.len() > count
    }

    /// Returns every finding of one fault.
    pub fn findings(&self, fault: Fault) -> impl Iterator<Item = &Finding> {
        self.findings.values().filter(move |finding| finding.fault == fault)
    }

    /// Returns the `share` quantile of moving vehicles' absolute frame-to-frame acceleration, in m/s².
    pub fn acceleration_mps2(&self, share: f64) -> f32 {
        let wanted = share * self.accelerations.iter().sum::<u64>() as f64;
        let mut count = 0;
        let is_reached = |&step: &u64| {
            count += step;
            count as f64 >= wanted
        };
        let step = self.accelerations.iter().position(is_reached).unwrap_or_default();
        (step + 1) as f32 * ACCELERATION_STEP_MPS2
    }
}
