//! Compares the pops that the auditor finds between two frames with the number that the world reports.

use throng_audit::{Changes, Picture, Walls};

use crate::fault::{Checked, promise};

/// The changes allowed between one step and the next.
pub struct Leeway {
    pub dt_seconds: f64,
    /// The number of pops that the world has reported, plus those that the host may have caused.
    pub exceptions: u32,
    /// Whether a camera has recently moved further than its speed allows: by a cut, or during a pause.
    pub may_fade_near: bool,
}

/// Returns the number of fades and tier changes seen, which shows that the check had something to test.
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
