//! Watches the bodies that the host moves. A stub that is about to be hit, or is hit, gets a percept.

use std::hash::Hasher;

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use super::{Minds, Personality, Stimulus, StimulusKind, find_living};
use crate::base::clock::ticks_between;
use crate::movement::Lookout;
use crate::movement::against::{SAME_WAY, WrongWay, lane_under};
use crate::movement::outline::Outline;
use crate::state::parked_cars::ParkedCars;
use crate::state::report::{Report, Subject};
use crate::state::stubs::columns::{IDENTITY, LifecycleFlags, RoleFlags};
use crate::state::stubs::kind_at;
use crate::state::view::Solid;
use crate::{Control, EventKind, Handle, Kind, PerKind, Target};

/// The maximum warning time before a collision, and the gap within which a near miss counts as one.
const WARNING_SECONDS: PerKind<f32> = PerKind::new(2.4, 6.5);
const NEAR_MISS_GAP_M: PerKind<f32> = PerKind::new(0.5, 0.35);
/// The maximum distance from a body's path from which a stub can reach that path in the warning time.
const ASIDE_M: PerKind<f32> = PerKind::new(6.0, 65.0);
/// A person sees a vehicle from this far, hears one behind from this far, and hears up to this much further if timid.
const SEEN_M: f32 = 40.0;
const HEARD_M: f32 = 13.0;
const TIMID_HEARD_M: f32 = 12.0;
/// Cosine of half a person's field of view.
const FIELD_OF_VIEW: f32 = -0.2;

/// A body that follows a lane is trusted to stop until that would need this deceleration. The second limit applies
/// where its lane bends away before the collision point.
const TRUSTED_MPS2: PerKind<f32> = PerKind::new(5.0, 3.0);
const TRUSTED_IN_BEND_MPS2: f32 = 8.0;
const TRUSTED_GAP_M: f32 = 2.0;
/// With less warning than this, and above this speed, bystanders are alarmed too.
const NEAR_MISS_SECONDS: f32 = 1.6;
const NEAR_MISS_MPS: f32 = 2.0;
/// The closing speed at which a hit has full strength, and the speed above which bystanders perceive a crash.
const FULL_HIT_MPS: f32 = 20.0;
const CRASH_MPS: f32 = 2.0;
/// Bounds the search for what a body has hit in one step.
const MAX_MOVER_MPS: f32 = 100.0;
const MAX_NOTES: usize = 1024;

/// A kind of notification that is not repeated within its cooldown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Persist)]
#[repr(u8)]
enum Topic {
    Warning,
    Contact,
    NearMiss,
    Crash,
    /// Its subject is the id of a parked car.
    ParkedContact,
}

impl Topic {
    fn seconds(self) -> f32 {
        match self {
            Self::Contact | Self::ParkedContact => 2.0,
            Self::Warning | Self::NearMiss | Self::Crash => 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug, Persist)]
struct Note {
    topic: Topic,
    about: Target,
    until: u32,
}

#[derive(Debug, Default, Persist)]
pub(super) struct Hazards {
    notes: Vec<Note>,
}

impl Hazards {
    pub fn reserve(&mut self) {
        reserve_total(&mut self.notes, MAX_NOTES);
    }

    /// Returns whether `topic` is outside its cooldown for `about`, and starts the cooldown. Repeating a contact
    /// extends its cooldown.
    fn is_new(&mut self, lookout: &Lookout, topic: Topic, about: Target) -> bool {
        let note = Note { topic, about, until: lookout.context.clock.after(topic.seconds()) };
        match self.notes.iter().position(|it| (it.topic, it.about) == (topic, about)) {
            Some(index) if matches!(topic, Topic::Contact | Topic::ParkedContact) => {
                self.notes[index] = note
            }
            None if self.notes.len() < MAX_NOTES => {
                self.notes.push(note);
                return true;
            }
            _ => {}
        }
        false
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        for Note { topic, about, until } in &self.notes {
            hasher.write(bytemuck::cast_slice(&[
                *topic as u64,
                about.kind as u64,
                about.id,
                u64::from(*until),
            ]));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.notes)
    }
}

/// The living stubs of a kind within `radius_m` of `centre`, except those that the host moves.
fn exposed<'a>(
    lookout: &'a Lookout,
    kind: Kind,
    centre: DVec3,
    radius_m: f32,
) -> impl Iterator<Item = Location> + use<'a> {
    let Lookout { context, stubs, .. } = *lookout;
    let on_lanes = stubs
        .slots_around(context, kind, centre, radius_m)
        .map(move |(slot, _)| kind.at(stubs.row_of(kind, slot)));
    let loose = (context.view.bodies.loose().iter())
        .filter(move |solid| {
            solid.position.xy().distance_squared(centre.xy()) < f64::from(radius_m * radius_m)
        })
        .filter_map(move |solid| find_living(stubs, solid.stub))
        .filter(move |&at| kind_at(at) == Some(kind) && stubs.lane(at).is_none());
    on_lanes.chain(loose).filter(move |&at| {
        let lifecycle = stubs.lifecycle(at);
        lifecycle.retired().is_none()
            && lifecycle.control() != Control::Host
            && !lifecycle.is(RoleFlags::DEAD)
            && !lifecycle.has(LifecycleFlags::RIDING)
    })
}

/// The time until `mover` hits a stub, if the stub would be alarmed by it now.
fn warning_seconds(lookout: &Lookout, mover: &Solid, at: Location, own: &Solid) -> Option<f32> {
    let Lookout { context, stubs, .. } = *lookout;
    let (kind, speed_mps) = (stubs.kind(at), mover.velocity.length());
    let (outline, body) =
        (Outline::of(own, own.position.xy()), Outline::of(mover, own.position.xy()));
    let meeting = |velocity: Vec2| {
        outline.meeting_seconds(&body, mover.velocity - velocity, NEAR_MISS_GAP_M[kind])
    };
    let seconds = meeting(own.velocity).filter(|&seconds| seconds < WARNING_SECONDS[kind])?;
    let (way, is_ahead) = (
        mover.velocity / speed_mps,
        body.centre.normalize_or_zero().dot(own.along) > FIELD_OF_VIEW,
    );
    let is_noticed = match kind {
        Kind::Vehicle => is_ahead && way.dot(own.along) < SAME_WAY,
        Kind::Person if is_ahead => body.centre.length() < SEEN_M,
        Kind::Person => {
            let timidity =
                Personality::of(context, stubs.table_at(at)[IDENTITY][at.row()].id).timidity;
            body.centre.length() < HEARD_M + TIMID_HEARD_M * timidity
        }
    };
    if !is_noticed || !mover.is_on_street_of(own.position) {
        return None;
    }
    if lane_under(&context.city, mover.position, way).is_none() {
        return Some(seconds);
    }
    let meeting_point = mover.position
        + (mover.velocity * seconds + way * mover.reach_m(way)).extend(0.0).as_dvec3();
    let is_on_its_lane = lane_under(&context.city, meeting_point, way).is_some();
    let trusted_mps2 = if is_on_its_lane { TRUSTED_MPS2[kind] } else { TRUSTED_IN_BEND_MPS2 };
    (speed_mps * seconds < speed_mps * speed_mps / (2.0 * trusted_mps2) + TRUSTED_GAP_M)
        .then_some(seconds)
}

impl Minds {
    pub(super) fn watch_hazards(
        &mut self,
        lookout: &Lookout,
        parked_cars: &ParkedCars,
        report: &mut Report,
    ) {
        let clock = &lookout.context.clock;
        self.hazards.notes.retain(|note| ticks_between(clock.now(), note.until) > 0);
        for ((target, mover), turn) in lookout.context.view.bodies.movers().zip(0..) {
            if !mover.is_person() && clock.step > 0 {
                self.find_contacts(lookout, report, target, mover);
                self.find_parked_contacts(lookout, parked_cars, report, target, mover);
            }
            if clock.is_quick_turn(turn) {
                self.warn(lookout, target, mover);
            }
        }
    }

    fn warn(&mut self, lookout: &Lookout, target: Target, mover: &Solid) {
        let (stubs, speed_mps) = (lookout.stubs, mover.velocity.length());
        let wrong_way = WrongWay::of(&lookout.context.city, mover);
        // People are not alarmed by other people.
        for kind in
            Kind::ON_LANES.into_iter().filter(|&kind| kind == Kind::Vehicle || !mover.is_person())
        {
            let half_way = (mover.velocity * WARNING_SECONDS[kind] / 2.0)
                .clamp_length_max(ASIDE_M[Kind::Vehicle]);
            let (centre, radius_m) = (
                mover.position + half_way.extend(0.0).as_dvec3(),
                half_way.length() + mover.half_m.length() + ASIDE_M[kind],
            );
            for at in exposed(lookout, kind, centre, radius_m) {
                let own = lookout.solid_of(at);
                let head_on = (wrong_way.as_ref().zip(stubs.lane(at)))
                    .filter(|(wrong_way, lane)| wrong_way.meets(mover, *lane, &own))
                    .map(|_| {
                        own.position.distance(mover.position) as f32
                            / (speed_mps + own.velocity.length())
                    })
                    .filter(|&seconds| seconds < WARNING_SECONDS[kind]);
                let Some(seconds) = head_on.or_else(|| warning_seconds(lookout, mover, at, &own))
                else {
                    continue;
                };
                let cause = |kind| Stimulus {
                    source: mover.stub,
                    ..Stimulus::new(kind, mover.position.into())
                };
                if self.hazards.is_new(lookout, Topic::Warning, Target::stub(own.stub)) {
                    let strength = 1.0 - seconds / WARNING_SECONDS[kind];
                    self.notify_stub(
                        lookout.context,
                        stubs,
                        at,
                        cause(StimulusKind::ONCOMING),
                        strength,
                    );
                    if kind == Kind::Vehicle {
                        self.notify_stub(
                            lookout.context,
                            stubs,
                            at,
                            cause(StimulusKind::NEAR_MISS),
                            1.0,
                        );
                    }
                }
                if seconds < NEAR_MISS_SECONDS
                    && speed_mps > NEAR_MISS_MPS
                    && !mover.is_person()
                    && self.hazards.is_new(lookout, Topic::NearMiss, target)
                {
                    self.raise(
                        lookout.context,
                        Stimulus {
                            position: own.position.into(),
                            ..cause(StimulusKind::NEAR_MISS)
                        },
                    );
                }
            }
        }
    }

    /// Finds the stubs that a body touched during this step, even if it has since passed them.
    fn find_contacts(&mut self, lookout: &Lookout, report: &mut Report, by: Target, mover: &Solid) {
        const REACH_M: PerKind<f32> = PerKind::new(0.5, 6.5);
        const FASTEST_MPS: PerKind<f32> = PerKind::new(4.0, 40.0);
        let Lookout { context, stubs, .. } = *lookout;
        let dt = context.clock.dt();
        for kind in Kind::ON_LANES {
            let radius_m = mover.half_m.length()
                + REACH_M[kind]
                + (mover.velocity.length().min(MAX_MOVER_MPS) + FASTEST_MPS[kind]) * dt;
            for at in exposed(lookout, kind, mover.position, radius_m) {
                let own = lookout.solid_of(at);
                let (outline, body) =
                    (Outline::of(&own, own.position.xy()), Outline::of(mover, own.position.xy()));
                let closing = mover.velocity - own.velocity;
                let ago_seconds =
                    outline.meeting_seconds(&body, -closing, 0.0).filter(|&seconds| seconds <= dt);
                let Some(ago_seconds) =
                    ago_seconds.filter(|_| mover.is_level_with(own.position.z as f32))
                else {
                    continue;
                };
                if !report.has_room(1)
                    || !self.hazards.is_new(lookout, Topic::Contact, Target::stub(own.stub))
                {
                    continue;
                }
                let point = own.position
                    + outline
                        .nearest_to(body.shifted(-closing * ago_seconds).nearest_to(Vec2::ZERO))
                        .extend(0.0)
                        .as_dvec3();
                let closing_mps = closing.length();
                report.emit(
                    stubs.subject(at),
                    EventKind::Contact { by, point: point.as_vec3().into(), closing_mps },
                );
                let hit = Stimulus {
                    source: mover.stub,
                    ..Stimulus::new(StimulusKind::HIT, mover.position.into())
                };
                self.notify_stub(context, stubs, at, hit, (closing_mps / FULL_HIT_MPS).min(1.0));
                self.hear_crash(lookout, by, (own.stub, point), closing_mps);
            }
        }
    }

    fn find_parked_contacts(
        &mut self,
        lookout: &Lookout,
        parked_cars: &ParkedCars,
        report: &mut Report,
        by: Target,
        mover: &Solid,
    ) {
        let (dt, closing_mps) = (lookout.context.clock.dt(), mover.velocity.length());
        let (origin, radius_m) =
            (mover.position.xy(), mover.half_m.length() + closing_mps.min(MAX_MOVER_MPS) * dt);
        for car in parked_cars.near(mover.position, radius_m).filter(|car| car.alpha > 0.0) {
            let (outline, body) = (Outline::of_parked(car, origin), Outline::of(mover, origin));
            let is_hit = mover.is_level_with(car.position[2] as f32)
                && outline
                    .meeting_seconds(&body, -mover.velocity, 0.0)
                    .is_some_and(|ago| ago <= dt);
            let about = Target { id: car.id, ..Target::NONE };
            if is_hit
                && report.has_room(1)
                && self.hazards.is_new(lookout, Topic::ParkedContact, about)
            {
                report.emit(
                    Subject::default(),
                    EventKind::ParkedCarHit { car: car.id, by, closing_mps },
                );
                self.hear_crash(lookout, by, (Handle::NULL, car.position.into()), closing_mps);
            }
        }
    }

    /// Lets bystanders perceive a hit, if it is hard enough.
    fn hear_crash(
        &mut self,
        lookout: &Lookout,
        by: Target,
        (source, point): (Handle, DVec3),
        closing_mps: f32,
    ) {
        if closing_mps > CRASH_MPS && self.hazards.is_new(lookout, Topic::Crash, by) {
            let crash = Stimulus { source, ..Stimulus::new(StimulusKind::COLLISION, point.into()) };
            self.raise(lookout.context, crash);
        }
    }
}
