//! How often a block of stubs is updated.
//!
//! | block | updates per second |
//! |---|---|
//! | close to an observer, or near one and within reach of a body | 12 |
//! | near an observer, or with any pedestrian in a crowd | 4 |
//! | any other | 2 |

use crate::base::clock::{Clock, ROUND_SECONDS, ROUND_TICKS, seconds, ticks_between};
use crate::movement::walking;
use crate::state::Context;
use crate::state::stubs::tiles::{Bounds, Header, Nearness, Tiles};

/// A close block is updated three times per round, so that its stubs react within a tenth of a second.
const CLOSE_TICKS: u32 = ROUND_TICKS / 3 + 1;

/// When a block that is updated in this step is next due. A tile's blocks fall due together, so that they find each
/// other's data in the cache.
#[inline]
pub(crate) fn next_update(clock: &Clock, header: &Header) -> u32 {
    if header.nearness == Nearness::CLOSE {
        next_close_update(clock, header.cell)
    } else if header.is_near() || header.is_crowded != 0 {
        clock.next_turn(header.cell)
    } else {
        clock.next_long_turn(header.cell)
    }
}

#[inline]
fn next_close_update(clock: &Clock, cell: u32) -> u32 {
    let left = clock.next_turn(cell).wrapping_sub(clock.now());
    clock.now().wrapping_add((left - 1) % CLOSE_TICKS + 1)
}

/// Raises near blocks of pedestrians that a body may reach to the update rate of close blocks.
pub(super) fn wake_near_bodies(context: &Context, tiles: &mut Tiles) {
    let step_start =
        Clock { elapsed: context.clock.elapsed - u64::from(context.clock.step), ..context.clock };
    for (cell, solid) in context.view.bodies.by_cell() {
        if !context.clock.has_passed(next_close_update(&step_start, cell as u32)) {
            continue;
        }
        let mut next = tiles.first_block(cell);
        while let Some(block) = next {
            let Header { nearness, bounds, id, .. } = tiles.headers[block];
            let centre = (solid.position.truncate() - id.origin()).as_vec2();
            if nearness == Nearness::NEAR
                && bounds.meets(Bounds::around(centre, walking::body_reach_m(solid)))
            {
                tiles.advance_timer(block, context.clock.now());
            }
            next = tiles.next_block(block);
        }
    }
}

/// How long the bounds of a trajectory chosen in this step must stay valid. The next step may be longer.
#[inline]
pub(crate) fn bounds_seconds(clock: &Clock, interval_seconds: f32) -> f32 {
    interval_seconds.max(ROUND_SECONDS) + clock.dt()
}

/// How long a trajectory chosen in this step lasts, if the step length does not change.
#[inline]
pub(crate) fn interval_seconds(clock: &Clock, header: &Header) -> f32 {
    let left = ticks_between(clock.now(), next_update(clock, header)) as u32;
    seconds(left.next_multiple_of(clock.step) as i32)
}
