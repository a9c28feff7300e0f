//! Shows the host where background stubs are about to spawn, and lets it veto them.

use super::{SpawnPass, Spawner};
use crate::base::error::{Error, in_range};
use crate::movement::place::Placement;
use crate::{Kind, SpawnPoint};

impl Spawner {
    /// How many spawns at the front of a queue may be served: all, unless the host has yet to see
    /// some.
    pub(super) fn servable(&self, kind: Kind, is_vetting: bool) -> usize {
        if is_vetting { self.shown[kind] } else { self.scheduled[kind].len() }
    }

    /// Vetoes one of the last frame's spawn points.
    pub fn veto(&mut self, index: u32) -> Result<(), Error> {
        in_range("index", [index], 0.0..=self.points.len() as f64 - 1.0)?;
        match (index as usize).checked_sub(self.shown.people) {
            None => self.scheduled.people[index as usize].is_vetoed = 1,
            Some(index) => self.scheduled.vehicles[index].is_vetoed = 1,
        }
        Ok(())
    }
}

impl SpawnPass<'_> {
    /// Lists all scheduled spawns, people first.
    pub(super) fn show_spawn_points(&mut self) {
        let (context, Spawner { scheduled, points, shown, .. }) =
            (self.context, &mut *self.spawner);
        points.clear();
        for kind in Kind::ON_LANES {
            shown[kind] = if context.config.vets_spawns { scheduled[kind].len() } else { 0 };
            points.extend(scheduled[kind].iter().take(shown[kind]).map(|scheduled| {
                let Placement { cell, point, .. } = Placement::new(
                    context,
                    kind,
                    scheduled.fragment,
                    scheduled.along,
                    scheduled.look,
                );
                SpawnPoint {
                    position: (context.city.cells[cell].origin + point.as_dvec3()).into(),
                    kind,
                }
            }));
        }
    }
}
