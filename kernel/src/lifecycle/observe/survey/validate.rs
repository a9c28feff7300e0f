//! Checks the survey, and the sweep that it has under way.

use throng_layouts::ROWS;

use super::{Area, Survey};
use crate::Kind;
use crate::base::error::{Error, ensure};
use crate::state::Context;
use crate::state::validate::{MAX_POSITION_M, are_at_most, are_within};
use crate::state::view::extents::tile_count;

/// No disc of this size reaches the placeholder extents of absent cells.
const MAX_REACH_M: f32 = 1.0e11;

impl Survey {
    /// The context must be valid.
    pub fn validate(&self, context: &Context) -> Result<(), Error> {
        let (city, observers) = (&*context.city, context.view.watchers.len());
        let fits = self.discs.len() == observers
            && self.coverage.fits(city, observers.max(context.config.limits.observers as usize))
            && Kind::ON_LANES.into_iter().all(|kind| self.choices[kind].fits(city))
            && are_within(&self.dot_range_m.values(), 0.0..=MAX_POSITION_M);
        ensure(fits, "survey", "it must match the city's cells and the observers")?;
        // A survey that is due at once restarts, so its sweep need not be valid.
        let Some(swept) = self.next_tile.filter(|_| self.due != 0).map(|tile| tile as usize) else {
            return Ok(());
        };
        let is_in_range = |area: &Area| {
            are_within(&area.scale.values(), 1.0e-6..=1.0e6)
                && are_within(&area.needed_m.values(), 0.0..=MAX_REACH_M)
                && area
                    .concern
                    .iter()
                    .all(|it| are_at_most(&[it.centre.x, it.centre.y, it.radius_m], MAX_REACH_M))
                && are_within(&[area.positions.radius_m], 0.0..=MAX_POSITION_M)
                && are_at_most(&area.positions.centre.to_array(), MAX_POSITION_M)
        };
        let is_sound = swept < tile_count(city)
            && swept.is_multiple_of(ROWS)
            && self.coverage.refers_only_to(observers, swept)
            && self.areas.len() == self.coverage.groups.count()
            && self.areas.iter().all(is_in_range)
            && Kind::ON_LANES.into_iter().all(|kind| self.choices[kind].can_resume(context));
        ensure(is_sound, "survey.sweep", "its next tile, groups and ranges must be in range")
    }
}
