//! Gives the stubs that come from the shelf the state that the fleet stores: a vehicle's flags, and a person's seat.

use super::riders::{Rider, Stage};
use super::seats::Cabin;
use super::{Fleet, living_row};
use crate::lifecycle::retire::{RETIRE_EVENTS, Retirer};
use crate::lifecycle::shelf::Seat;
use crate::movement::hosted::Hosted;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{IDENTITY, Lifecycle, LifecycleFlags};
use crate::state::view::PopException;
use crate::{EventKind, Handle, Kind, Reason};

impl Fleet {
    /// The vehicle that a living person is in or is getting into, and the seat's number.
    pub fn seat_of(&self, stubs: &Stubs, person: Handle) -> Option<(Handle, u8)> {
        let rider = self.riders.iter().find(|rider| rider.stub == person)?;
        let is_aboard = matches!(rider.stage, Stage::ToDoor | Stage::ToSeat | Stage::Seated);
        (is_aboard && living_row(stubs, rider.vehicle).is_some())
            .then_some((rider.vehicle, rider.seat))
    }

    pub(super) fn restore_arrivals(&mut self, retirer: &mut Retirer, hosted: &mut Hosted) {
        for index in 0..retirer.report.coming.len() {
            let (event, stubs) = (retirer.report.coming[index], &*retirer.traffic.stubs);
            let at = stubs.find(event.stub).filter(|_| event.kind == EventKind::StubCreated);
            let id = at.map(|at| stubs.table_at(at)[IDENTITY][at.row()].id);
            let Some(shelved) = id.and_then(|id| retirer.shelf.remove(id)) else { continue };
            match shelved.saved.seat {
                Some(seat) => _ = self.restore_seat(retirer, hosted, event.stub, seat),
                // This fails only at the limit on flagged vehicles.
                None => {
                    _ = self.set_flags(
                        retirer.context,
                        stubs,
                        event.stub,
                        shelved.saved.vehicle_flags,
                    )
                }
            }
        }
    }

    /// Moves a person who has just spawned into a seat. The vehicle's count of occupants already includes the person.
    /// If that is not possible, the person stays on foot.
    fn restore_seat(
        &mut self,
        retirer: &mut Retirer,
        hosted: &mut Hosted,
        person: Handle,
        seat: Seat,
    ) -> Option<()> {
        let (context, stubs) = (retirer.context, &*retirer.traffic.stubs);
        let vehicle = stubs.handle_of_id(seat.vehicle)?;
        let (row, at) = (living_row(stubs, vehicle)?, stubs.find(person)?);
        let cabin = Cabin::of(context, stubs, row);
        let fits = seat.number < cabin.seats()
            && stubs.lane(at).is_some()
            && self.has_room_for_rider(context);
        if !fits || !retirer.report.has_room(RETIRE_EVENTS + 2) {
            return None;
        }
        self.find_or_add(vehicle, context.clock.now())?;
        // A background occupant may have spawned with the vehicle.
        let is_in_seat = |it: &&mut Rider| {
            (it.vehicle, it.seat) == (vehicle, seat.number) && it.stage != Stage::Gone
        };
        let is_anonymous = |it: &Lifecycle| !it.is_savable() && !it.has(LifecycleFlags::PINNED);
        if let Some(other) = self.riders.iter_mut().find(is_in_seat) {
            let at = stubs
                .find(other.stub)
                .filter(|&at| is_anonymous(stubs.lifecycle(at)) && other.stage == Stage::Seated)?;
            let transition = context.departure(&stubs.spot(context, Kind::Vehicle, row));
            retirer
                .retire(at, Reason::Aboard, transition.overridden(PopException::Forced))
                .then_some(())?;
            other.stage = Stage::Gone;
        }
        let Retirer { traffic, actors, report, .. } = retirer;
        hosted.forget(person);
        super::boarding::leave_street(context, traffic, &mut actors.tokens, report, at);
        self.add_seated(context, traffic.stubs, report, (at.row(), row), seat.number);
        Some(())
    }
}
