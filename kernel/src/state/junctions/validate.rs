//! Checks that the lanes' lists hold exactly the vehicles' legs and the listed people.

use throng_layouts::Tally;

use super::{Junctions, WORD_BITS, swept_from};
use crate::base::error::{Error, ensure};
use crate::city::LaneId;
use crate::state::stubs::course::StatusFlags;
use crate::state::stubs::paths::{Claim, LEGS, VehicleId};
use crate::state::stubs::{Stubs, kind_at};
use crate::{City, Kind, PerKind};

/// The lane in whose list a person should be.
fn listed_lane(stubs: &Stubs, member: u32) -> Option<LaneId> {
    let at = stubs
        .store
        .place_of_index(member as usize)
        .filter(|&at| kind_at(at) == Some(Kind::Person))?;
    let (block, row) = stubs.block_at(at);
    (block.statuses.flags[row] & StatusFlags::LISTED.bits() != 0)
        .then_some(block.statuses.lane[row])
}

/// The lane in whose list a claim should be.
fn claimed_lane(stubs: &Stubs, claim: Claim) -> Option<LaneId> {
    let presence =
        stubs.paths.has(claim.vehicle()).then(|| stubs.paths.presence(claim.vehicle()))?;
    let is_held =
        usize::from(claim.leg().wrapping_sub(presence.first)) % LEGS < presence.leg_count();
    is_held.then(|| stubs.paths.claimed(claim).lane)
}

impl Junctions {
    /// The stubs must be valid.
    pub fn validate(&self, city: &City, stubs: &Stubs) -> Result<(), Error> {
        let fits = self.uses.len() >= city.numbers()[0]
            && self.busy.len() == self.uses.len() / WORD_BITS + 2
            && self.sweeps.len() == self.uses.len()
            && self.swept.len() == self.uses.len() / WORD_BITS + 1
            && self.next_walkers.len() >= stubs.slots.len()
            && self.set_lights.len() >= city.signals.len();
        ensure(fits, "junctions", "it must have an entry for each lane, signal and handle")?;
        self.manoeuvres.validate(city)?;
        self.strays.validate()?;
        let is_vehicle =
            |stub| stubs.find(stub).is_none_or(|at| kind_at(at) == Some(Kind::Vehicle));
        let are_vehicles = self.manoeuvres.active.iter().all(|it| is_vehicle(it.stub))
            && self.manoeuvres.requests.iter().all(|it| is_vehicle(it.stub));
        ensure(are_vehicles, "manoeuvres", "each must belong to a vehicle")?;
        self.validate_sweeps(city, stubs)?;
        self.bookings.validate(|vehicle| stubs.paths.has(vehicle))?;

        // Each entry matches only one lane's list, and a list that terminates has no entry twice.
        // So the lists are correct if they have the expected number of entries. That count also
        // bounds a cycle.
        let members = stubs.table(Kind::Person).members().iter();
        let people = members.filter(|&&member| listed_lane(stubs, member).is_some()).count();
        let mut unlisted = PerKind::new(people, self.count_legs(city, stubs)?);
        let mut lists = 0;
        for cell in city.cells.iter().filter(|cell| cell.is_present()) {
            let first = city.lane_number(LaneId::new(cell.id, 0));
            for (index, used) in self.uses[first..][..cell.lanes.len()].iter().enumerate() {
                let lane = LaneId::new(cell.id, index);
                if let Some(borrower) = used.borrower.some() {
                    let has_loan = stubs.paths.has(borrower)
                        && stubs.paths.presence(borrower).leg_count() > 0
                        && stubs.paths.path(borrower).loans.iter().any(|loan| loan.lane == lane);
                    ensure(has_loan, "junctions.borrower", "it must have a loan of the lane")?;
                }
                if used.first != 0 {
                    let kind = cell.lanes[index].kind.traveller();
                    self.validate_list(city, stubs, (kind, lane), &mut unlisted[kind])?;
                    lists += 1;
                }
            }
        }
        ensure(unlisted.people == 0, "junctions.walkers", "each listed person must be in a list")?;
        ensure(unlisted.vehicles == 0, "junctions.claims", "each leg must be in a list")?;
        ensure(
            self.count_lists() == Some(lists),
            "junctions.busy",
            "each list must belong to a lane whose busy bit is set",
        )
    }

    /// Recounts, for each footway, the claims from which a vehicle could touch a pedestrian on it.
    fn validate_sweeps(&self, city: &City, stubs: &Stubs) -> Result<(), Error> {
        let mut recounted = Tally::default();
        let drivers = stubs.drivers.iter().flat_map(|block| block.id.iter().zip(&block.details));
        for (&id, details) in drivers.filter(|(id, _)| id.some().is_some()) {
            let (presence, mut sweeping) = (stubs.paths.presence(id), 0);
            for index in 0..presence.leg_count() {
                let claim = Claim::new(id, presence.first.wrapping_add(index as u8));
                for footway in
                    swept_from(city, stubs.paths.claimed(claim).lane, presence.is_large())
                {
                    sweeping |= 1 << claim.leg();
                    recounted.add(footway.to_bits().into(), city.lane(footway).is_some().into());
                }
            }
            let is_marked = details.sweeping_legs == sweeping;
            ensure(is_marked, "stubs.sweeping_legs", "it must mark the legs that reach a footway")?;
        }
        let mut counted = Tally::default();
        for cell in city.cells.iter().filter(|cell| cell.is_present()) {
            let first = city.lane_number(LaneId::new(cell.id, 0));
            let counts = self.sweeps[first..][..cell.lanes.len()].iter().enumerate();
            for (index, &count) in counts.filter(|it| *it.1 != 0) {
                let footway = LaneId::new(cell.id, index);
                ensure(
                    self.is_swept(city, footway),
                    "junctions.swept",
                    "a swept footway must have its bit",
                )?;
                counted.add(footway.to_bits().into(), count.into());
            }
        }
        ensure(counted == recounted, "junctions.sweeps", "they must equal a recount of the claims")
    }

    /// Counts the legs of all paths, and checks that each borrowed lane names its borrower.
    fn count_legs(&self, city: &City, stubs: &Stubs) -> Result<usize, Error> {
        let mut legs = 0;
        for id in stubs.drivers.iter().flat_map(|drivers| drivers.id).filter_map(VehicleId::some) {
            let mut loans = stubs.paths.path(id).loans.iter().filter_map(|loan| loan.lane.some());
            let is_borrower = loans.all(|lane| self.lane(city, lane).borrower == id);
            ensure(is_borrower, "junctions.borrower", "a lane on loan must name its borrower")?;
            legs += stubs.paths.presence(id).leg_count();
        }
        Ok(legs)
    }

    /// Follows the links directly, because the usual iterators read an entry's link before they
    /// yield the entry.
    fn validate_list(
        &self,
        city: &City,
        stubs: &Stubs,
        (kind, lane): (Kind, LaneId),
        unlisted: &mut usize,
    ) -> Result<(), Error> {
        let mut link = self.lane(city, lane).first;
        while link != 0 {
            link = match kind {
                Kind::Person => {
                    let belongs = *unlisted > 0 && listed_lane(stubs, link - 1) == Some(lane);
                    ensure(
                        belongs,
                        "junctions.walkers",
                        "a list must hold its lane's people, once each",
                    )?;
                    self.next_walkers[link as usize - 1].0
                }
                Kind::Vehicle => {
                    let belongs = *unlisted > 0 && claimed_lane(stubs, Claim(link)) == Some(lane);
                    ensure(
                        belongs,
                        "junctions.claims",
                        "a list must hold the legs on its lane, once each",
                    )?;
                    stubs.paths.claimed(Claim(link)).next_claim.0
                }
            };
            *unlisted -= 1;
        }
        Ok(())
    }
}
