//! The host's vehicle commands. Each is fully validated before it changes anything.

use super::riders::Stage;
use super::{Fleet, Record, living_row, seats};
use crate::base::error::{Error, Problem, at_most, in_range, require};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::IDENTITY;
use crate::{Handle, Kind, StubId, VehicleFlags};

fn id_of(stubs: &Stubs, vehicle: Handle) -> Option<StubId> {
    living_row(stubs, vehicle).map(|row| stubs.table(Kind::Vehicle)[IDENTITY][row].id)
}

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
        record.id = id_of(stubs, stub).unwrap_or_default();
        // Cancel any pending level change, which was decided under the old flags.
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
        if let Some(rider) = self.riders.iter_mut().find(|rider| rider.stub == stub) {
            require(
                matches!(rider.stage, Stage::Seated | Stage::Leaving),
                "stub",
                Problem::NotApplicable,
            )?;
            rider.stage = if count > 0 { Stage::Leaving } else { rider.stage };
            return Ok(());
        }
        let record = self.record_for_host(context, stubs, stub)?;
        (record.leaving, record.is_ordered_out, record.is_dismounting) = (count, true, false);
        Ok(())
    }

    /// Makes a unit's whole crew get out.
    pub fn dismount(&mut self, context: &Context, stubs: &Stubs, stub: Handle) {
        if let Ok(record) = self.record_for_host(context, stubs, stub) {
            (record.leaving, record.is_ordered_out, record.is_dismounting) = (u8::MAX, true, true);
        }
    }

    pub fn check_drag_out(
        &self,
        context: &Context,
        stubs: &Stubs,
        stub: Handle,
    ) -> Result<(), Error> {
        const MAX_MPS: f64 = 4.0;

        let row = living_row(stubs, stub)
            .filter(|&row| seats::is_driven(context, stubs, row))
            .ok_or(Error::new("stub", Problem::NotApplicable))?;
        in_range(
            "stub.speed_mps",
            [stubs.speed_mps(Kind::Vehicle.at(row), context.clock.now())],
            0.0..=MAX_MPS,
        )?;
        require(
            self.find(stub).is_ok() || self.records.len() < self.max_records,
            "stub",
            Problem::Full,
        )
    }

    /// The passengers get out too, once the vehicle has stopped.
    pub fn drag_out(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        stub: Handle,
    ) -> Result<(), Error> {
        let record = self.record_for_host(context, stubs, stub)?;
        (record.leaving, record.is_ordered_out, record.is_dismounting, record.is_robbed) =
            (u8::MAX, true, false, true);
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
