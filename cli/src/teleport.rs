//! Times the instant fill that follows a teleport.

use serde::Serialize;

use crate::failure::Result;
use crate::simulation::Simulation;

/// Long enough for the members left behind to despawn, which is part of the teleport's cost.
const AFTERMATH_FRAMES: u32 = 30;

#[derive(Serialize)]
pub struct Teleport {
    /// How many observers jumped at once.
    pub observers: usize,
    /// The mean length of their jumps.
    pub distance_m: f64,
    /// The slowest step of the fill and its aftermath.
    pub worst_ms: f64,
    pub worst_yardsticks: f64,
    pub frames_until_full: u32,
    /// The number of dots and stubs when the fill ended, as a share of the number before the jump.
    pub fullness: f64,
}

/// Teleports the first `observers` observers within their regions, and times the fill.
pub fn measure(
    simulation: &mut Simulation,
    observers: usize,
    yardstick_ms: f64,
) -> Result<Teleport> {
    let members_before = members(simulation);
    let distance_m = simulation.teleport(observers);
    let fill_ms = simulation.fill()?;
    let fullness = members(simulation) / members_before;
    let mut worst_ms = fill_ms.iter().copied().fold(0.0, f64::max);
    for _ in 0..AFTERMATH_FRAMES {
        worst_ms = worst_ms.max(simulation.step()?);
    }
    Ok(Teleport {
        observers,
        distance_m,
        worst_ms,
        worst_yardsticks: worst_ms / yardstick_ms,
        // The last step only shows that the fill is over.
        frames_until_full: fill_ms.len() as u32 - 1,
        fullness,
    })
}

fn members(simulation: &Simulation) -> f64 {
    let stats = simulation.world().frame().stats();
    f64::from(stats.dots.total() + stats.stubs.total())
}
