//! Carries out a client's commands, within its permissions.

use throng::behaviour::{Order, Stimulus, StimulusKind};
use throng::foreign::Numbered;
use throng::{Command, Handle, World};

use super::claims::{Claims, Requester, SubmitError, Submitter};
use super::stats::count;
use crate::Permissions;
use crate::wire::up::{Deed, Request};

pub(super) const MAX_WAITING: usize = 32;
/// These bound the work that one stimulus causes.
const MAX_RADIUS_M: f32 = 150.0;
const MAX_SECONDS: f32 = 5.0;

pub(super) fn carry_out(
    waiting: &mut Vec<Request>,
    submitter: &mut Submitter,
    requester: &mut Requester,
    claims: &Claims,
) {
    waiting.retain(|request| {
        let command =
            command_for(request, submitter.world, requester, claims).ok_or(SubmitError::Refused);
        let error = command.and_then(|command| submitter.submit(command)).err();
        if error == Some(SubmitError::Refused) {
            count(&mut requester.refusals.commands);
        }
        error == Some(SubmitError::Busy)
    });
}

fn command_for(
    request: &Request,
    world: &World,
    requester: &Requester,
    claims: &Claims,
) -> Option<Command> {
    let may = |permission| requester.rules.permissions.contains(permission).then_some(());
    match request.deed {
        Deed::GetOut => Some(Command::GetOut {
            stub: claims.owned_with_id(request.stub)?,
            count: request.number.try_into().ok()?,
        }),
        Deed::Kill => may(Permissions::KILL)
            .and(requester.find(world, request.stub))
            .map(|it| Command::Kill { stub: it.handle }),
        Deed::Stimulate => {
            may(Permissions::STIMULATE)?;
            let position = request.position.as_dvec3();
            let mut stimulus = Stimulus::new(kind_of(request.number)?, position.into());
            stimulus.source = if request.stub == 0 {
                Handle::NULL
            } else {
                claims.owned_with_id(request.stub)?
            };
            stimulus.radius_m = request.radius_m.min(MAX_RADIUS_M);
            (stimulus.seconds, stimulus.needs_sight) =
                (request.seconds.min(MAX_SECONDS), request.needs_sight);
            (position.distance(requester.position) <= requester.rules.range_m.into())
                .then_some(Command::Behaviour(Order::Stimulate(stimulus)))
        }
    }
}

/// The stimulus kinds that a client may send. The other kinds are detected by the world itself.
fn kind_of(number: u16) -> Option<StimulusKind> {
    let kind = StimulusKind::numbered(number);
    let is_hosts =
        (StimulusKind::host(0).number()..=StimulusKind::host(u8::MAX).number()).contains(&number);
    (is_hosts
        || matches!(kind, StimulusKind::GUNSHOT | StimulusKind::COLLISION | StimulusKind::HORN))
    .then_some(kind)
}
