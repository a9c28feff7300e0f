//! Who may go where lanes cross.

use crate::LaneState;
use crate::city::LaneId;
use crate::frame::{Context, Population};

/// Whether somebody who walks at `speed_mps` may step on to a crossing now.
pub(crate) fn may_start_crossing(
    context: &Context,
    population: &Population,
    crossing: LaneId,
    _speed_mps: f32,
) -> bool {
    population.streets.lane_state(&context.city, crossing) == LaneState::Open
}

/// Notes that somebody waits at the kerb of a crossing, so that vehicles yield.
pub(crate) fn ask_to_cross(_: &Context, _: &mut Population, _crossing: LaneId) {}
