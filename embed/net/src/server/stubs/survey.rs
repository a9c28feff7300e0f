//! Compares the world with what a client knows, and lists the messages that are due.

use glam::{Vec2, Vec3Swizzles};
use throng::replica::{Range, Sighting};
use throng::{Handle, Kind, PerKind, Reason};

use super::{Class, Due, Entry, Known, NO_VEHICLE};
use crate::course::{Tick, angle_between, heading_tolerance};
use crate::server::delivery::{Delivery, Fate};
use crate::server::session::Turn;
use crate::wire::stubs::Parts;

/// The tolerated position error: `TOLERANCE_M[0]` within `TOLERANCE_FROM_M[0]`, rising to `TOLERANCE_M[1]` at
/// `TOLERANCE_FROM_M[1]`.
const TOLERANCE_M: [f32; 2] = [0.08, 0.7];
const TOLERANCE_FROM_M: [f32; 2] = [42.0, 160.0];
/// The error is predicted this many updates ahead, assuming that no new trajectory is sent.
const TURNS_AHEAD: f32 = 1.5;
/// Hysteresis: a replicated stub is kept until it is this far out of range.
const BORDER_M: f32 = 8.0;
/// A stub's details are checked in every fourth update within this distance, and in every sixteenth beyond it.
pub(super) const DETAILED_M: f32 = 100.0;
/// With more than this share of a client's stubs waiting for the budget, its range shrinks.
const BACKLOG_SHARE: f32 = 0.02;

struct Survey<'a> {
    turn: &'a Turn<'a>,
    delivery: &'a Delivery,
    time: Tick,
    eye: Vec2,
    is_listing_fill: bool,
}

/// A stub's situation relative to the client.
#[derive(Clone, Copy)]
struct Placing {
    class: Class,
    vehicle: u16,
    distance_m: f32,
    /// Whether it may start to be replicated.
    may_enter: bool,
    /// Whether it is nearer than stubs normally enter the range.
    is_close: bool,
    is_host_moved: bool,
}

impl Known {
    /// `is_listing_fill` is true during the world's own fill. `is_filling` stays true until the client has
    /// acknowledged all of it.
    pub fn survey(
        &mut self,
        turn: &Turn,
        ranges: &PerKind<Range>,
        delivery: &Delivery,
        [is_filling, is_listing_fill]: [bool; 2],
    ) {
        let survey = Survey {
            turn,
            delivery,
            time: Tick::at(turn.news.seconds),
            eye: turn.viewpoint.eye.xy(),
            is_listing_fill,
        };
        let is_short =
            !is_filling && self.due.len() as f32 > BACKLOG_SHARE * self.counts().0 as f32;
        (self.round, self.awaited) = (self.round.wrapping_add(1), 0);
        self.due.clear();
        for kind in Kind::ON_LANES {
            let range = self.reach[kind].narrow(ranges[kind], turn.rules.range_m - BORDER_M);
            let wanted = self.survey_kind(&survey, kind, range);
            self.reach[kind].adapt(
                range,
                wanted as f32 / self.room[kind as usize].max(1) as f32,
                is_short,
                turn.period,
            );
            self.range_m[kind] = range.inner_m;
        }
        for rider in &turn.news.riders {
            let distance_m = rider.vehicle_position.xy().distance(survey.eye);
            let vehicle = (distance_m < turn.rules.range_m)
                .then(|| self.slots.get(&rider.vehicle_slot))
                .flatten();
            if let Some(&vehicle) =
                vehicle.filter(|&&slot| self.entries[usize::from(slot)].round == self.round)
            {
                let is_close = distance_m < ranges.people.min_m;
                self.consider(
                    &survey,
                    &rider.sighting,
                    Placing {
                        class: Class::Occupant,
                        vehicle,
                        distance_m,
                        may_enter: true,
                        is_close,
                        is_host_moved: false,
                    },
                );
            }
        }
        self.sweep(&survey);
        self.due.sort_unstable_by(|a, b| a.urgency.total_cmp(&b.urgency).then(b.slot.cmp(&a.slot)));
    }

    /// Returns the number of stubs in range.
    fn survey_kind(&mut self, survey: &Survey, kind: Kind, range: Range) -> u32 {
        let (turn, class) =
            (survey.turn, if kind == Kind::Vehicle { Class::Vehicle } else { Class::Person });
        let mut wanted = 0;
        let mut see = |sighting: &Sighting, is_host_moved: bool| {
            let point = sighting.position.xy();
            let distance_m = point.distance(survey.eye);
            // No dot replaces a host-moved stub, so it is replicated out to the view distance.
            let near_m =
                if is_host_moved { turn.viewpoint.view_m.max(range.min_m) } else { range.min_m };
            let beyond_m = (point.distance(range.centre) - range.radius_m).min(distance_m - near_m);
            if beyond_m < BORDER_M && distance_m < turn.rules.range_m {
                let (may_enter, is_close) =
                    (beyond_m < 0.0, distance_m < range.min_m - 2.0 * BORDER_M);
                wanted += u32::from(may_enter);
                self.consider(
                    survey,
                    sighting,
                    Placing {
                        class,
                        vehicle: NO_VEHICLE,
                        distance_m,
                        may_enter,
                        is_close,
                        is_host_moved,
                    },
                );
            }
        };
        turn.news
            .loose
            .iter()
            .filter(|it| it.sighting.kind == kind)
            .for_each(|it| see(&it.sighting, it.is_host_moved));
        let radius_m = range.radius_m.max(range.min_m + range.centre.distance(survey.eye));
        turn.source.scan(kind, range.centre, radius_m + BORDER_M, |sighting| see(sighting, false));
        wanted
    }

    #[inline]
    fn consider(&mut self, survey: &Survey, sighting: &Sighting, placing: Placing) {
        let handle = survey.turn.source.handle(sighting.slot);
        let known = self
            .slots
            .get(&sighting.slot)
            .copied()
            .filter(|&slot| self.entries[usize::from(slot)].handle == handle);
        let present = known.filter(|&slot| !self.entries[usize::from(slot)].is_leaving);
        let Some(slot) = present.or_else(|| self.admit(survey, handle, known, placing)) else {
            return;
        };
        let entry = &mut self.entries[usize::from(slot)];
        entry.round = self.round;
        if entry.class != placing.class || entry.vehicle != placing.vehicle {
            self.counts[entry.class as usize] -= 1;
            self.counts[placing.class as usize] += 1;
            (entry.class, entry.vehicle, entry.dirty) =
                (placing.class, placing.vehicle, entry.dirty | Parts::COURSE);
        }
        entry.check_delivery(survey.delivery);
        self.awaited += u32::from(entry.is_of_fill);
        let every = if placing.distance_m < DETAILED_M { 4 } else { 16 };
        if self.round.wrapping_add(slot as u8).is_multiple_of(every) {
            entry.check_details(survey.turn, placing.distance_m);
        }
        let error = entry.error(survey, sighting, placing.distance_m);
        let mut parts = entry.dirty;
        parts.set(
            Parts::ACTIVITY,
            parts.contains(Parts::ACTIVITY) || entry.activity != sighting.activity,
        );
        // A new activity is usually followed by a new trajectory, and one message is cheaper than two.
        parts.set(
            Parts::COURSE,
            parts.contains(Parts::COURSE) || error > if parts.is_empty() { 1.0 } else { 0.5 },
        );
        let is_repeat = std::mem::take(&mut entry.repeats) && parts.is_empty();
        if !parts.is_empty() || is_repeat {
            entry.dirty = if is_repeat { Parts::empty() } else { parts };
            let weight = if is_repeat { 0.5 } else { 1.0 + error.min(4.0) };
            self.due.push(Due {
                urgency: weight / (placing.distance_m + 20.0),
                slot,
                distance_m: placing.distance_m,
                is_repeat,
                sighting: Some(*sighting),
            });
        }
    }

    /// Finds a slot for a stub that is new, or that was leaving from `old_slot`.
    #[cold]
    fn admit(
        &mut self,
        survey: &Survey,
        handle: Handle,
        old_slot: Option<u16>,
        placing: Placing,
    ) -> Option<u16> {
        let (count, room) =
            (self.counts[placing.class as usize], self.room[placing.class as usize]);
        // Reserve the last 5% of the capacity for close and host-moved stubs.
        let usable =
            if placing.is_close || placing.is_host_moved { room } else { room - room / 20 };
        (placing.may_enter && count < usable).then_some(())?;
        let slot = old_slot.or_else(|| self.free.pop()).or_else(|| {
            (self.entries.len() < self.slot_count).then(|| self.entries.push(Entry::default()))?;
            Some(self.entries.len() as u16 - 1)
        })?;
        self.entries[usize::from(slot)] = Entry {
            handle,
            class: placing.class,
            vehicle: placing.vehicle,
            dirty: Parts::IDENTITY | Parts::COURSE | Parts::DETAILS | Parts::COMPONENTS,
            was_sent: old_slot.is_some(),
            is_forced: placing.is_close && (placing.is_host_moved || survey.turn.news.has_forced()),
            is_of_fill: survey.is_listing_fill,
            ..Entry::default()
        };
        self.slots.insert(handle.slot(), slot);
        self.counts[placing.class as usize] += 1;
        Some(slot)
    }

    /// Removes the stubs that the survey did not find.
    fn sweep(&mut self, survey: &Survey) {
        for (entry, slot) in self.entries.iter_mut().zip(0..) {
            if entry.handle == Handle::NULL || (entry.round == self.round && !entry.is_leaving) {
                continue;
            }
            if !entry.is_leaving {
                self.counts[entry.class as usize] -= 1;
                entry.begin_leaving(survey);
            }
            entry.round = self.round.wrapping_sub(1);
            entry.check_delivery(survey.delivery);
            if !entry.was_sent || (entry.dirty | entry.rest).is_empty() {
                if self.slots.get(&entry.handle.slot()) == Some(&slot) {
                    self.slots.remove(&entry.handle.slot());
                }
                entry.handle = Handle::NULL;
                self.free.push(slot);
            } else if !entry.dirty.is_empty() {
                self.due.push(Due {
                    urgency: 1.0,
                    slot,
                    distance_m: 0.0,
                    is_repeat: false,
                    sighting: None,
                });
            }
        }
    }
}

impl Entry {
    #[inline]
    fn check_delivery(&mut self, delivery: &Delivery) {
        if self.course_packet != 0 && delivery.fate(self.course_packet) != Fate::InFlight {
            self.dirty.set(
                Parts::COURSE,
                self.dirty.contains(Parts::COURSE)
                    || delivery.fate(self.course_packet) == Fate::Lost,
            );
            self.course_packet = 0;
        }
        if !self.rest.is_empty() {
            match delivery.fate(self.rest_packet) {
                Fate::InFlight => {}
                Fate::Arrived => (self.rest, self.is_of_fill) = (Parts::empty(), false),
                Fate::Lost => self.dirty |= std::mem::take(&mut self.rest),
            }
        }
    }

    fn check_details(&mut self, turn: &Turn, distance_m: f32) {
        if turn.source.details(self.handle, distance_m < DETAILED_M) != self.details {
            self.dirty |= Parts::DETAILS;
        }
        if !turn.components.is_empty()
            && turn.components.read(turn.source, self.handle).hash() != self.values_hash
        {
            self.dirty |= Parts::COMPONENTS;
        }
    }

    /// The error of the client's forecast, as a share of the tolerance.
    #[inline]
    fn error(&self, survey: &Survey, sighting: &Sighting, distance_m: f32) -> f32 {
        let farness = ((distance_m - TOLERANCE_FROM_M[0])
            / (TOLERANCE_FROM_M[1] - TOLERANCE_FROM_M[0]))
            .clamp(0.0, 1.0);
        let motion = self.forecast.at(survey.time.seconds_since(self.forecast.since));
        let (off, drift) = (
            sighting.position - motion.position,
            sighting.velocity.xy() - motion.along * motion.speed_mps,
        );
        let later = off + drift.extend(0.0) * (TURNS_AHEAD * survey.turn.period);
        let off_m = off.length_squared().max(later.length_squared()).sqrt();
        let turned = f32::from(angle_between(sighting.heading, motion.heading))
            / f32::from(heading_tolerance(sighting.kind, farness));
        (off_m / (TOLERANCE_M[0] + (TOLERANCE_M[1] - TOLERANCE_M[0]) * farness)).max(turned)
    }

    fn begin_leaving(&mut self, survey: &Survey) {
        let (news, world) = (survey.turn.news, survey.turn.source.0);
        let reason = news.reason_of(self.handle);
        let is_forced =
            news.has_forced() && world.stub(self.handle).is_none_or(|it| it.retired.is_some());
        *self = Self {
            handle: self.handle,
            was_sent: self.was_sent,
            dirty: Parts::GONE,
            reason: Reason::ALL.iter().position(|&it| it == reason).unwrap_or(0) as u8,
            is_leaving: true,
            is_forced,
            ..Self::default()
        };
    }
}
