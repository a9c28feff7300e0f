//! Checks the streets against the city, and the ledgers against a recount.

use throng_layouts::Tally;

use super::sizes::MAX_SIZE_KM;
use super::{Account, Streets, ZoneState};
use crate::base::error::{Error, ensure};
use crate::city::FragmentId;
use crate::state::validate::{are_at_most, are_within};
use crate::{City, Kind, LaneState};

impl Streets {
    pub fn validate(&self, city: &City) -> Result<(), Error> {
        let fits = self.cells.len() == city.cells.len() && self.zones.len() == city.zones().len();
        ensure(fits, "streets", "it must have the city's cells and zones")?;
        let mut restrictions = 0;
        for (state, cell) in self.cells.iter().zip(&city.cells) {
            let fits = state.counts.len() == cell.fragments.track.len()
                && state.lane_states.len() == cell.lanes.len()
                && state.reserved.len() == cell.work_points.len();
            ensure(
                fits,
                "streets.cells",
                "each must have its cell's fragments, lanes and work points",
            )?;
            let is_shut = state.is_shut && !state.is_loaded;
            ensure(cell.is_present() || is_shut, "streets.cells", "an absent cell must be shut")?;
            let unopen = state.lane_states.iter().filter(|&&it| it != LaneState::Open).count();
            let is_counted = unopen == usize::from(state.unopen_lanes);
            ensure(
                is_counted,
                "streets.unopen_lanes",
                "it must count the lanes that are not open",
            )?;
            restrictions += unopen + usize::from(!state.is_loaded);
            let is_in_range = |account: Account| {
                are_within(&[account.size_km, account.settled_target], 0.0..=MAX_SIZE_KM)
                    && are_at_most(&[account.carry], 1.0e8)
            };
            let is_in_range = state.accounts.values().into_iter().all(is_in_range)
                && state.zone_sizes.is_sound(self.zones.len());
            ensure(is_in_range, "streets.accounts", "their sizes and targets must be in range")?;
            for kind in Kind::ON_LANES {
                let sum: u64 =
                    state.counts[cell.fragments_of(kind)].iter().map(|&it| u64::from(it)).sum();
                let is_sum = sum == u64::from(state.accounts[kind].actual);
                ensure(
                    is_sum,
                    "streets.accounts",
                    "each must be the sum of its fragments' counts",
                )?;
            }
        }
        let is_counted = restrictions == self.restrictions;
        ensure(
            is_counted,
            "streets.restrictions",
            "it must count held or closed lanes and unloaded cells",
        )?;
        let is_in_range = |zone: &ZoneState| {
            are_within(&zone.density.values(), 0.0..=100.0)
                && are_within(&zone.scale.values(), 0.0..=MAX_SIZE_KM)
                && are_within(&[zone.budget], 0.0..=1.0)
        };
        ensure(
            self.zones.iter().all(is_in_range),
            "streets.zones",
            "multipliers must be in range",
        )?;
        let are_in_range = self.volumes().all(|volume| volume.check().is_ok());
        ensure(are_in_range, "streets.volumes", "each must be in range")?;
        let protected = self.zones.iter().filter(|zone| zone.is_protected).count();
        let is_counted = protected == self.protected_zones as usize;
        ensure(is_counted, "streets.protected_zones", "it must count the protected zones")?;
        let flagged = self.cells.iter().zip(0_u32..).filter(|(state, _)| state.is_active);
        let is_listed =
            Tally::of(flagged.map(|(_, cell)| cell)) == Tally::of(self.active.iter().copied());
        ensure(is_listed, "streets.active", "it must list each active cell once")
    }

    pub fn is_active(&self, cell: usize) -> bool {
        self.cells[cell].is_active
    }

    /// Compares the fragments' counts with a list of the fragment of each member.
    pub fn validate_counts(
        &self,
        city: &City,
        members: impl Iterator<Item = FragmentId>,
    ) -> Result<(), Error> {
        let mut counted = Tally::default();
        for (state, cell) in self.cells.iter().zip(&city.cells) {
            for (index, &count) in state.counts.iter().enumerate().filter(|it| *it.1 > 0) {
                counted.add(FragmentId::new(cell.id, index).to_bits().into(), count);
            }
        }
        let is_equal = counted == Tally::of(members.map(FragmentId::to_bits));
        ensure(
            is_equal,
            "streets.counts",
            "they must equal a recount of dots, stubs and scheduled spawns",
        )
    }
}
