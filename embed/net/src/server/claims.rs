//! Stub ownership. A stub is granted only while the world controls it, and is under host control afterwards, so
//! it never has two owners.

use glam::DVec3;
use throng::{
    Activity, Body, Command, Control, Handle, Kind, Priority, Reply, Status, Stub, StubId, World,
};

use super::bucket::Bucket;
use super::leash::Leash;
use super::stats::{Refusals, count};
use super::stubs::Known;
use crate::course::{Tick, radians, turns};
use crate::wire::List;
use crate::wire::down::Answer;
use crate::wire::up::{Action, Ask, Wish};
use crate::{ClaimState, MAX_CLAIMS, Permissions, Rules};

const PERSON_M: [f32; 2] = [0.6; 2];
/// A client sees a stub's position with about this much delay.
const LATENESS_SECONDS: f32 = 0.4;

/// Submits clients' commands to the world, and records the accepted commands.
pub(super) struct Submitter<'a> {
    pub world: &'a mut World,
    taken: &'a mut Vec<Command>,
    pub now: f64,
    /// The world's time before the step.
    pub time: Tick,
}

/// Why a command was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SubmitError {
    /// The step's command limit is reached. The next step may have room.
    Busy,
    Refused,
}

impl<'a> Submitter<'a> {
    pub const MAX_COMMANDS_PER_CLIENT: usize = 5 * MAX_CLAIMS + super::requests::MAX_WAITING;

    pub fn new(world: &'a mut World, taken: &'a mut Vec<Command>, now: f64) -> Self {
        Self { time: Tick::at(world.frame().time_seconds()), world, taken, now }
    }

    pub fn submit(&mut self, command: Command) -> Result<Reply, SubmitError> {
        let reply = self.world.submit(command).map_err(|error| {
            if error.field == "commands" { SubmitError::Busy } else { SubmitError::Refused }
        })?;
        self.taken.push(command);
        Ok(reply)
    }
}

/// The client that makes a request.
pub(super) struct Requester<'a> {
    pub rules: &'a Rules,
    pub position: DVec3,
    pub known: &'a Known,
    pub rate: &'a mut Bucket,
    pub refusals: &'a mut Refusals,
}

impl Requester<'_> {
    /// The stub with `id`, if it is replicated to the client and the client may affect it.
    pub fn find(&self, world: &World, id: u64) -> Option<Stub> {
        let stub = world.stub_by_id(StubId(id)).filter(|it| self.known.has(it.handle))?;
        let is_important = stub.is_pinned || stub.priority >= Priority::Quest;
        (!is_important || self.rules.permissions.contains(Permissions::TOUCH_IMPORTANT))
            .then_some(stub)
    }

    fn reaches(&self, position: [f64; 3], speed_mps: f32) -> bool {
        self.position.distance(position.into())
            <= f64::from(self.rules.reach_m + speed_mps * LATENESS_SECONDS)
    }
}

/// A stub that is being returned to the world's control.
#[derive(Clone, Copy, Debug)]
pub(super) struct Release {
    stub: Handle,
    id: StubId,
    /// Its settings before it was claimed.
    priority: Priority,
    is_savable: bool,
    commands_done: usize,
}

impl Release {
    /// Returns false if the release must continue in the next step.
    pub fn finish(&mut self, submitter: &mut Submitter) -> bool {
        let stub = self.stub;
        let Some(found) = submitter.world.stub(stub).filter(|it| it.id == self.id) else {
            return true;
        };
        if found.status == Status::Queued {
            return false;
        }
        let commands = [
            Command::SetPriority { stub, priority: self.priority },
            Command::SetSavable { stub, savable: self.is_savable },
            Command::SetControl { stub, control: Control::Throng },
        ];
        while commands
            .get(self.commands_done)
            .is_some_and(|&it| submitter.submit(it) != Err(SubmitError::Busy))
        {
            self.commands_done += 1;
        }
        self.commands_done == commands.len()
    }
}

#[derive(Clone, Copy, Debug)]
struct Claim {
    ask: Ask,
    state: ClaimState,
    /// Set while the claim is granted.
    hold: Option<Hold>,
}

#[derive(Clone, Copy, Debug)]
struct Hold {
    release: Release,
    size_m: [f32; 2],
    leash: Leash,
    has_report: bool,
}

/// One client's claims.
#[derive(Debug)]
pub(super) struct Claims {
    all: Vec<Claim>,
    wishes: List<Wish, MAX_CLAIMS>,
    /// Whether the session that made the claims is over.
    are_void: bool,
}

impl Claims {
    pub fn new() -> Self {
        Self { all: Vec::with_capacity(MAX_CLAIMS), wishes: List::default(), are_void: false }
    }

    pub fn void(&mut self) {
        (self.wishes, self.are_void) = (List::default(), true);
    }

    /// Applies the claims and reports in a client's latest packet.
    pub fn follow(
        &mut self,
        wishes: &List<Wish, MAX_CLAIMS>,
        stamp: Option<Tick>,
        rules: &Rules,
        refusals: &mut Refusals,
        now: f64,
    ) {
        self.wishes = *wishes;
        for claim in self.all.iter_mut().filter(|_| !self.are_void) {
            let report = wishes.iter().find(|it| it.ask == claim.ask).and_then(|it| it.report);
            let Some((hold, report)) = claim.hold.as_mut().zip(report) else { continue };
            match hold.leash.follow(report, stamp, rules.top_speed_mps, now) {
                true => hold.has_report = true,
                false => count(&mut refusals.place),
            }
        }
    }

    /// Ends the claims that the client has dropped, and those whose stub the world has taken back.
    pub fn review(&mut self, world: &World, releases: &mut Vec<Release>) {
        let are_void = std::mem::take(&mut self.are_void);
        self.all.retain_mut(|claim| {
            if claim.hold.is_some_and(|hold| !hold.is_sound(world)) {
                (claim.state, claim.hold) = (ClaimState::Lost, None);
            }
            let is_wished = !are_void && self.wishes.iter().any(|it| it.ask == claim.ask);
            releases.extend(claim.hold.filter(|_| !is_wished).map(|hold| hold.release));
            is_wished
        });
    }

    pub fn release_all(self, releases: &mut Vec<Release>) {
        releases.extend(self.all.iter().filter_map(|claim| Some(claim.hold?.release)));
    }

    /// Answers new claim requests, and moves the stubs that the client owns.
    pub fn act(&mut self, submitter: &mut Submitter, requester: &mut Requester) {
        for &Wish { ask, .. } in self.wishes.iter() {
            if self.all.iter().any(|it| it.ask == ask) {
                continue;
            }
            let has_room = self.owned().count() < requester.rules.claims as usize;
            let hold = match requester.rate.take(submitter.now) {
                true if has_room => grant(submitter, requester, ask),
                true => Err(SubmitError::Refused),
                false => {
                    count(&mut requester.refusals.flood);
                    Err(SubmitError::Refused)
                }
            };
            match hold {
                Ok(hold) => {
                    self.all.push(Claim { ask, state: ClaimState::Granted, hold: Some(hold) })
                }
                Err(SubmitError::Busy) => {}
                Err(SubmitError::Refused) => {
                    count(&mut requester.refusals.claims);
                    self.all.push(Claim { ask, state: ClaimState::Refused, hold: None });
                }
            }
        }
        for hold in self.all.iter().filter_map(|claim| claim.hold.filter(|it| it.has_report)) {
            let (report, [length_m, width_m]) =
                (hold.leash.forecast(submitter.time, submitter.now), hold.size_m);
            let mut body = Body::new(
                report.position.as_dvec3().into(),
                radians(report.heading),
                length_m,
                width_m,
            );
            body.velocity = report.velocity.into();
            // If this fails, the stub coasts until the next step's report.
            _ = submitter.submit(Command::Report { stub: hold.release.stub, body });
        }
    }

    pub fn owned(&self) -> impl Iterator<Item = Handle> {
        self.all.iter().filter_map(|claim| Some(claim.hold?.release.stub))
    }

    pub fn owned_with_id(&self, id: u64) -> Option<Handle> {
        self.all
            .iter()
            .filter_map(|claim| claim.hold)
            .find(|it| it.release.id.0 == id)
            .map(|it| it.release.stub)
    }

    pub fn revoke(&mut self, stub: Handle) {
        for claim in
            self.all.iter_mut().filter(|claim| claim.hold.is_some_and(|it| it.release.stub == stub))
        {
            (claim.state, claim.hold) = (ClaimState::Lost, None);
        }
    }

    pub fn answers(&self) -> List<Answer, MAX_CLAIMS> {
        let answer = |claim: &Claim| {
            let id = claim
                .hold
                .filter(|_| claim.ask.action == Action::TakeParked)
                .map(|it| it.release.id.0);
            Answer { number: claim.ask.number, state: claim.state, id }
        };
        self.all.iter().filter(|_| !self.are_void).map(answer).collect()
    }
}

impl Hold {
    fn is_sound(&self, world: &World) -> bool {
        world.stub(self.release.stub).is_some_and(|it| {
            let is_held = it.control == Control::Host || it.status == Status::Queued;
            it.id == self.release.id
                && is_held
                && it.retired.is_none()
                && it.activity != Activity::Dead
        })
    }
}

fn grant(submitter: &mut Submitter, requester: &Requester, ask: Ask) -> Result<Hold, SubmitError> {
    let may_take = |kind| {
        requester.rules.permissions.contains(if kind == Kind::Vehicle {
            Permissions::TAKE_VEHICLES
        } else {
            Permissions::TAKE_PEOPLE
        })
    };
    let taken = if ask.action == Action::TakeParked {
        let car = throng::replica::Source(submitter.world).parked_car(ask.target);
        let car = car
            .filter(|it| may_take(Kind::Vehicle) && requester.reaches(it.position, 0.0))
            .ok_or(SubmitError::Refused)?;
        let stub = submitter.submit(Command::TakeParkedCar { car: car.id })?.stub;
        let mut taken = submitter.world.stub(stub).ok_or(SubmitError::Refused)?;
        // When released, it becomes an ordinary car.
        (taken.priority, taken.is_savable, taken.position, taken.heading) =
            (Priority::Background, false, car.position, car.heading);
        taken
    } else {
        let is_free = |it: &Stub| {
            it.control == Control::Throng && it.retired.is_none() && it.vehicle.is_none()
        };
        let is_allowed =
            |it: &Stub| may_take(it.kind) && requester.reaches(it.position, it.speed_mps);
        let found = requester
            .find(submitter.world, ask.target)
            .filter(is_free)
            .filter(is_allowed)
            .ok_or(SubmitError::Refused)?;
        let stub = found.handle;
        submitter.submit(if ask.action == Action::DragOut {
            Command::DragOut { stub }
        } else {
            Command::SetControl { stub, control: Control::Host }
        })?;
        found
    };
    let Stub { handle: stub, id, priority, is_savable, .. } = taken;
    Ok(Hold {
        release: Release { stub, id, priority, is_savable, commands_done: 0 },
        size_m: if taken.kind == Kind::Vehicle {
            submitter.world.classes().size_m(taken.look)
        } else {
            PERSON_M
        },
        leash: Leash::at(
            DVec3::from(taken.position).as_vec3(),
            turns(taken.heading),
            submitter.now,
        ),
        has_report: false,
    })
}
