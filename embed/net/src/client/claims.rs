//! The stubs that a client owns or has requested, and its other commands for the server.

use glam::DVec3;
use throng::behaviour::Order;
use throng::foreign::Numbered;
use throng::replica::Replica;
use throng::{Command, Control, Handle, StubId};

use super::Connection;
use super::stubs::Copies;
use crate::wire::down::Answer;
use crate::wire::up::{Action, Ask, Deed, Report, Request, Wish};
use crate::wire::{List, within_world};
use crate::{ClaimState, MAX_CLAIMS};

/// A client's claim to a stub or a parked car.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Claim {
    /// The stub in the client's world. For a parked car it is null until the claim is granted.
    pub stub: Handle,
    /// The id of the parked car, if the claim is for a parked car.
    pub parked_car: u64,
    /// The state of the claim.
    pub state: ClaimState,
}

#[derive(Debug)]
pub(super) struct Claims {
    listed: Vec<Claim>,
    /// For each claim: the request, its stub's id once known, and whether its end has been reported to the host.
    records: Vec<(Ask, Option<StubId>, bool)>,
    next_number: u8,
    has_changed: bool,
}

impl Claims {
    pub fn new() -> Self {
        // Ended claims stay in the list for one frame.
        Self {
            listed: Vec::with_capacity(2 * MAX_CLAIMS),
            records: Vec::with_capacity(2 * MAX_CLAIMS),
            next_number: 0,
            has_changed: false,
        }
    }

    pub fn listed(&self) -> &[Claim] {
        &self.listed
    }

    pub fn take_changed(&mut self) -> bool {
        self.records
            .iter_mut()
            .zip(&self.listed)
            .for_each(|(record, claim)| record.2 = !claim.is_open());
        std::mem::take(&mut self.has_changed)
    }

    pub fn begin_frame(&mut self) {
        while let Some(index) = self.records.iter().position(|record| record.2) {
            self.remove(index);
        }
    }

    fn remove(&mut self, index: usize) {
        self.listed.remove(index);
        self.records.remove(index);
    }

    pub fn lose_all(&mut self) {
        self.listed
            .iter_mut()
            .filter(|it| it.is_open())
            .for_each(|claim| claim.state = ClaimState::Lost);
    }

    /// Handles a command that the world has accepted. Returns it as a request for the server, unless it
    /// concerns a claim.
    pub fn take(
        &mut self,
        replica: &mut Replica,
        copies: &mut Copies,
        command: &Command,
        connection: Connection,
    ) -> Option<Request> {
        let id_of = |stub| replica.world().stub(stub).map_or(0, |it| it.id.0);
        let plain = |deed, stub, number| {
            Some(Request { deed, stub: id_of(stub), number, ..Request::default() })
        };
        let (action, stub, parked_car) = match *command {
            _ if matches!(connection, Connection::Joining | Connection::Refused) => return None,
            Command::SetControl { stub, control: Control::Host } => (Action::Take, stub, 0),
            Command::DragOut { stub } => (Action::DragOut, stub, 0),
            Command::TakeParkedCar { car } => (Action::TakeParked, Handle::NULL, car),
            Command::SetControl { stub, .. } => {
                self.remove(self.listed.iter().position(|it| it.stub == stub && it.is_open())?);
                copies.set_own(stub, false);
                self.has_changed = true;
                return None;
            }
            Command::Kill { stub } => return plain(Deed::Kill, stub, 0),
            Command::GetOut { stub, count } => return plain(Deed::GetOut, stub, count.into()),
            Command::Behaviour(Order::Stimulate(it)) => {
                let request = plain(Deed::Stimulate, it.source, it.kind.number())?;
                // Only finite numbers can be sent, so send an out-of-range value, which the server rejects.
                let [radius_m, seconds] =
                    [it.radius_m, it.seconds].map(|it| if it.is_finite() { it } else { -1.0 });
                return Some(Request {
                    position: DVec3::from(it.position).as_vec3(),
                    radius_m,
                    seconds,
                    needs_sight: it.needs_sight,
                    ..request
                });
            }
            _ => return None,
        };
        let id = (stub != Handle::NULL).then(|| StubId(id_of(stub)));
        let ask =
            Ask { number: self.next_number, action, target: id.map_or(parked_car, |id| id.0) };
        let is_same = |it: &Claim| {
            if id.is_some() {
                it.stub == stub
            } else {
                it.parked_car == parked_car && it.stub == Handle::NULL
            }
        };
        if self.listed.iter().any(|it| it.is_open() && is_same(it)) {
            return None;
        }
        let has_room = self.listed.iter().filter(|it| it.is_open()).count() < MAX_CLAIMS
            && self.listed.len() < self.listed.capacity();
        if self.listed.len() < self.listed.capacity() {
            self.listed.push(Claim {
                stub,
                parked_car,
                state: if has_room { ClaimState::Asked } else { ClaimState::Refused },
            });
            self.records.push((ask, id, false));
        }
        (self.next_number, self.has_changed) = (self.next_number.wrapping_add(1), true);
        copies.set_own(stub, has_room);
        if !has_room {
            replica.give_back(stub);
        }
        None
    }

    pub fn apply_answers(
        &mut self,
        answers: &[Answer],
        replica: &mut Replica,
        copies: &mut Copies,
    ) {
        for (claim, (ask, id, _)) in
            self.listed.iter_mut().zip(&mut self.records).filter(|it| it.0.is_open())
        {
            let Some(answer) = answers.iter().find(|it| it.number == ask.number) else { continue };
            *id = id.or(answer.id.map(StubId));
            match answer.state {
                ClaimState::Refused | ClaimState::Lost => claim.end(answer.state, replica, copies),
                ClaimState::Granted if claim.stub != Handle::NULL => {
                    claim.state = ClaimState::Granted
                }
                _ => {}
            }
        }
    }

    /// Takes control of claimed parked cars that have become stubs, and ends the claims to stubs that have despawned.
    pub fn update(&mut self, replica: &mut Replica, copies: &mut Copies) {
        for (claim, (_, id, _)) in
            self.listed.iter_mut().zip(&self.records).filter(|it| it.0.is_open())
        {
            match id.and_then(|id| replica.handle_of(id)) {
                Some(stub) if claim.stub == Handle::NULL && replica.take(stub) => {
                    (claim.stub, claim.state) = (stub, ClaimState::Granted);
                    copies.set_own(stub, true);
                }
                stub if claim.stub != Handle::NULL && stub != Some(claim.stub) => {
                    claim.end(ClaimState::Lost, replica, copies)
                }
                _ => {}
            }
        }
    }

    pub fn wishes(&self, replica: &mut Replica) -> List<Wish, MAX_CLAIMS> {
        let open = self.listed.iter().zip(&self.records).filter(|it| it.0.is_open());
        let wish = |(claim, record): (&Claim, &(Ask, _, _))| {
            let velocity = replica.velocity_of_own(claim.stub);
            let report = replica.pose(claim.stub, 0.0).map(|pose| Report {
                position: within_world(pose.position.as_vec3()),
                velocity,
                heading: pose.heading,
            });
            Wish { ask: record.0, report }
        };
        open.map(wish).collect()
    }
}

impl Claim {
    fn is_open(&self) -> bool {
        matches!(self.state, ClaimState::Asked | ClaimState::Granted)
    }

    fn end(&mut self, state: ClaimState, replica: &mut Replica, copies: &mut Copies) {
        self.state = state;
        replica.give_back(self.stub);
        copies.set_own(self.stub, false);
    }
}
