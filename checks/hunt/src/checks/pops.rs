//! Holds what the auditor notices between two frames against what the world has owned up to.

use throng_audit::{Changes, Picture, Walls};

use crate::fault::{Checked, promise};

/// How a step may differ from the last.
pub struct Leeway {
    pub dt_seconds: f64,
    /// The pops that the world has owned up to, and those that the host may have caused.
    pub exceptions: u32,
    /// Whether cameras have lately come nearer than their speed allows: by a cut, or in a pause.
    pub may_fade_near: bool,
}

/// Gives how many fades and changes of tier were seen, which shows that there was something to get wrong.
pub fn check(before: &Picture, now: &Picture, walls: &Walls, leeway: &Leeway) -> Checked<u64> {
    let Changes { pops, near_fades, count, .. } =
        Changes::between(before, now, leeway.dt_seconds, walls);
    promise!(
        near_fades.is_empty() || leeway.may_fade_near,
        "nothing fades near",
        "{}",
        near_fades[0]
    );
    for popped in pops {
        promise!(
            popped.len() <= leeway.exceptions as usize,
            "nothing pops",
            "{} with {} excused, in {} s: {}",
            popped.len(),
            leeway.exceptions,
            leeway.dt_seconds,
            popped[0]
        );
    }
    Ok(count)
}
