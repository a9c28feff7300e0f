//! The host's commands about vehicles. Each is checked in full before it changes anything.

use super::{Fleet, Record, living_row};
use crate::base::error::{Error, Problem, at_most, require};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::{Handle, VehicleFlags};

impl Fleet {
    /// The flags of a living vehicle.
    pub fn flags(&self, stubs: &Stubs, stub: Handle) -> Option<VehicleFlags> {
        living_row(stubs, stub)?;
        Some(
            self.find(stub)
                .map_or_else(|_| VehicleFlags::default(), |at| self.records[at].vehicle.flags),
        )
    }

    pub fn set_flags(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        stub: Handle,
        flags: VehicleFlags,
    ) -> Result<(), Error> {
        let is_at_odds = flags.contains(VehicleFlags::FORCE_REAL | VehicleFlags::BLOCK_REAL);
        require(
            VehicleFlags::all().contains(flags) && !is_at_odds,
            "flags",
            Problem::NotApplicable,
        )?;
        let had = self.find(stub).is_ok_and(|at| !self.records[at].vehicle.flags.is_empty());
        let flagged = self.flagged + usize::from(!flags.is_empty()) - usize::from(had);
        if flagged > self.flagged {
            at_most("flagged_vehicles", flagged, context.config.limits.flagged_vehicles)?;
        }
        let record = self.record_for_host(context, stubs, stub)?;
        record.vehicle.flags = flags;
        // A change that is still to be made was decided under the old flags.
        if flags.contains(VehicleFlags::BLOCK_CHANGE) {
            record.wanted = record.vehicle.level;
        }
        (self.flagged, self.must_review) = (flagged, true);
        Ok(())
    }

    pub fn order_out(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        stub: Handle,
        count: u8,
    ) -> Result<(), Error> {
        let record = self.record_for_host(context, stubs, stub)?;
        (record.leaving, record.is_ordered_out) = (count, true);
        Ok(())
    }

    fn record_for_host(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        stub: Handle,
    ) -> Result<&mut Record, Error> {
        require(living_row(stubs, stub).is_some(), "stub", Problem::NotApplicable)?;
        self.find_or_add(stub, context.clock.now()).ok_or(Error::new("stub", Problem::Full))
    }
}
