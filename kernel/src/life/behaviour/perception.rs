//! Perception. Scans turn stimuli into percepts, which wait in a queue for their stubs' reaction times. This module
//! only produces percepts: it never changes what a stub does.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::hash::Hasher;

use bytemuck::cast_slice;
use glam::DVec3;
use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use super::mind::NEARBY;
use super::responses::{Chance, draw_of};
use super::{Counters, Percept, Settings, Stimulus, StimulusKind, is_important};
use crate::base::clock::{TICKS_PER_SECOND, ticks};
use crate::base::error::{Error, Problem, in_range, position, require};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::IDENTITY;
use crate::state::validate::{MAX_POSITION_M, are_at_most, is_position};
use crate::{Handle, Kind, PerKind};

/// The radius of a nearby list.
const NEARBY_M: f32 = 6.0;
const EYE_M: f64 = 1.5;
/// How often a lasting stimulus is scanned.
const RESCAN_SECONDS: f32 = 1.0;
/// The reaction time is the minimum, plus a part that differs by person, plus a part that grows as the stimulus
/// gets fainter. The last part makes a reaction spread outward, and must be well over the one second that it takes
/// to break into a run.
const MIN_DELAY_SECONDS: f32 = 0.2;
const PERSONAL_DELAY_SECONDS: f32 = 0.5;
const FAINT_DELAY_SECONDS: f32 = 2.5;

#[derive(Clone, Copy, Debug, Persist)]
struct Source {
    stimulus: Stimulus,
    event: u32,
    /// The kinds of stub that can perceive the stimulus.
    audience: PerKind<bool>,
    /// The tick of the next scan, and the tick after which there are no more scans.
    due: u64,
    until: u64,
}

fn percept(
    &Stimulus { source, position, kind, faction, .. }: &Stimulus,
    event: u32,
    strength: f32,
) -> Percept {
    Percept { source, position: position.map(|x| x as f32), strength, event, kind, faction }
}

/// A percept that is waiting for its decision.
#[derive(Clone, Copy, Debug, Persist)]
struct Waiting {
    due: u64,
    stub: Handle,
    percept: Percept,
}

impl Ord for Waiting {
    fn cmp(&self, other: &Self) -> Ordering {
        let order = (self.due, self.stub).cmp(&(other.due, other.stub));
        order.then_with(|| self.percept.words().cmp(&other.percept.words()))
    }
}

impl PartialOrd for Waiting {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Waiting {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Waiting {}

#[derive(Debug, Default, Persist)]
pub(super) struct Perception {
    /// Sorted by the time of the next scan.
    sources: Vec<Source>,
    last_event: u32,
    /// The percepts of important stubs, and those of all other stubs.
    queues: [BinaryHeap<Reverse<Waiting>>; 2],
    queue_length: usize,
}

/// Calls `each` with every stub of a kind that holds a slot within `radius_m` of `centre`, and with its distance.
fn around(
    context: &Context,
    stubs: &Stubs,
    kind: Kind,
    (centre, radius_m): (DVec3, f64),
    mut each: impl FnMut(Location, f32),
) {
    for (slot, offset) in stubs.slots_around(context, kind, centre, radius_m as f32) {
        if offset.length() < radius_m as f32 {
            each(kind.at(stubs.row_of(kind, slot)), offset.length());
        }
    }
}

/// Whether a wall blocks the line of sight between two positions on the ground.
fn is_out_of_sight(context: &Context, from: DVec3, to: DVec3) -> bool {
    let [from, to] = [from, to].map(|place| (place + DVec3::Z * EYE_M).as_vec3());
    context.config.buildings && context.city.is_ray_blocked(from, to)
}

/// The people nearest to a stub, nearest first, padded with null handles.
pub(super) fn nearby(
    context: &Context,
    stubs: &Stubs,
    own: Location,
    position: DVec3,
) -> [Handle; NEARBY] {
    let mut nearest = [(f32::MAX, Handle::NULL); NEARBY];
    for (row, offset) in stubs.people_near(context, position, NEARBY_M) {
        let (other, squared) = (Kind::Person.at(row), offset.length_squared());
        if other != own
            && squared <= nearest[NEARBY - 1].0
            && !is_out_of_sight(context, position, position + offset.as_dvec3())
        {
            let entry = (squared, stubs.handle(other));
            if let Some(place) = nearest.iter().position(|&known| entry < known) {
                nearest[place..].rotate_right(1);
                nearest[place] = entry;
            }
        }
    }
    nearest.map(|(_, stub)| stub)
}

pub(super) fn is_percept_sound(percept: &Percept) -> bool {
    are_at_most(&percept.position, MAX_POSITION_M) && are_at_most(&[percept.strength], 2.0)
}

impl Perception {
    pub fn is_sound(&self) -> bool {
        let is_in_range = |Stimulus { position, radius_m, .. }: Stimulus| {
            is_position(position) && (0.0..=500.0).contains(&radius_m)
        };
        self.sources.iter().all(|source| is_in_range(source.stimulus))
            && self.queues.iter().flatten().all(|waiting| is_percept_sound(&waiting.0.percept))
    }

    pub fn reserve(&mut self, settings: &Settings, minds: usize) {
        reserve_total(&mut self.sources, settings.stimuli as usize);
        self.queue_length = minds;
        for queue in &mut self.queues {
            queue.reserve_exact(minds.saturating_sub(queue.len()));
        }
    }

    /// Creates a percept, with a new event number, for an event that only one stub perceives.
    pub fn percept_of(&mut self, stimulus: &Stimulus, strength: f32) -> Percept {
        self.last_event = self.last_event.wrapping_add(1);
        percept(stimulus, self.last_event, strength)
    }

    pub fn stimulate(
        &mut self,
        stimulus: Stimulus,
        audience: PerKind<bool>,
        limit: u32,
        now: u64,
    ) -> Result<(), Error> {
        position("stimulus.position", stimulus.position)?;
        in_range("stimulus.radius_m", [stimulus.radius_m], 0.0..=500.0)?;
        in_range("stimulus.seconds", [stimulus.seconds], 0.0..=3600.0)?;
        require(self.sources.len() < limit as usize, "stimuli", Problem::TooMany { limit })?;
        self.last_event = self.last_event.wrapping_add(1);
        let until = now + (f64::from(stimulus.seconds) * f64::from(TICKS_PER_SECOND)) as u64;
        self.queue_scan(Source { stimulus, audience, event: self.last_event, due: now, until });
        Ok(())
    }

    fn queue_scan(&mut self, source: Source) {
        let place = self.sources.partition_point(|other| other.due <= source.due);
        self.sources.insert(place, source);
    }

    /// Scans the stimuli that are due, oldest first, until the budget is spent.
    pub fn scan(&mut self, context: &Context, stubs: &Stubs, budget: u32, counters: &mut Counters) {
        let now = context.clock.elapsed;
        while counters.scanned < budget && self.sources.first().is_some_and(|next| next.due <= now)
        {
            let source = self.sources.remove(0);
            let Stimulus { position, radius_m, .. } = source.stimulus;
            for kind in Kind::ON_LANES.into_iter().filter(|&kind| source.audience[kind]) {
                let reach = (position.into(), radius_m.into());
                around(context, stubs, kind, reach, |location, distance_m| {
                    counters.scanned += 1;
                    let place = || stubs.position(location, context.clock.now());
                    if source.stimulus.needs_sight
                        && is_out_of_sight(context, position.into(), place())
                    {
                        return;
                    }
                    let percept =
                        percept(&source.stimulus, source.event, 1.0 - distance_m / radius_m);
                    self.produce(context, stubs, location, percept, counters);
                });
            }
            let due = now + u64::from(ticks(RESCAN_SECONDS));
            if due <= source.until {
                self.queue_scan(Source { due, ..source });
            }
        }
        counters.stimuli = self.sources.len() as u32;
        counters.stimuli_waiting = self.sources.partition_point(|next| next.due <= now) as u32;
    }

    /// Queues a percept for a stub, unless the stub is its source.
    pub fn produce(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        location: Location,
        percept: Percept,
        counters: &mut Counters,
    ) {
        let stub = stubs.handle(location);
        let queue = &mut self.queues[usize::from(!is_important(stubs, location))];
        if stub == percept.source {
            return;
        }
        if queue.len() >= self.queue_length {
            counters.missed += 1;
            return;
        }
        let id = stubs.table_at(location)[IDENTITY][location.row()].id;
        let own_seconds =
            MIN_DELAY_SECONDS + PERSONAL_DELAY_SECONDS * draw_of(context, id, Chance::Delay).unit();
        let delay_seconds = match percept.kind {
            StimulusKind::HIT | StimulusKind::DRAGGED_OUT => 0.0,
            // These are weak when there is time to spare, not because they are hard to notice.
            StimulusKind::ONCOMING | StimulusKind::SIREN => own_seconds,
            _ => own_seconds + FAINT_DELAY_SECONDS * (1.0 - percept.strength),
        };
        let due = context.clock.elapsed + u64::from(ticks(delay_seconds));
        queue.push(Reverse(Waiting { due, stub, percept }));
        counters.perceived += 1;
    }

    fn due_queue(&self, now: u64) -> Option<usize> {
        self.queues.iter().position(|queue| queue.peek().is_some_and(|first| first.0.due <= now))
    }

    pub fn has_due(&self, now: u64) -> bool {
        self.due_queue(now).is_some()
    }

    /// Takes the next percept that is due. Important stubs come first.
    pub fn take_due(&mut self, now: u64) -> Option<(Handle, Percept)> {
        let Reverse(waiting) = self.queues[self.due_queue(now)?].pop()?;
        Some((waiting.stub, waiting.percept))
    }

    pub fn percepts(&self) -> usize {
        self.queues.iter().map(BinaryHeap::len).sum()
    }

    pub fn clear(&mut self) {
        self.sources.clear();
        self.queues.iter_mut().for_each(BinaryHeap::clear);
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write_u32(self.last_event);
        for source in &self.sources {
            hasher.write(cast_slice(&[source.due, source.until]));
            hasher.write(cast_slice(&source.stimulus.position));
            hasher.write(cast_slice(
                &percept(&source.stimulus, source.event, source.stimulus.radius_m).words(),
            ));
            hasher.write(&Kind::ON_LANES.map(|kind| source.audience[kind].into()));
            hasher.write_u8(source.stimulus.needs_sight.into());
        }
        for queue in &self.queues {
            // Sum the hashes, because the order within a heap is unspecified.
            let hash_of = |Reverse(waiting): &Reverse<Waiting>| {
                let seed = waiting.due.rotate_left(32) ^ waiting.stub.to_bits();
                xxhash_rust::xxh3::xxh3_64_with_seed(cast_slice(&waiting.percept.words()), seed)
            };
            hasher.write_u64(queue.iter().map(hash_of).fold(0, u64::wrapping_add));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let room: usize = self.queues.iter().map(BinaryHeap::capacity).sum();
        allocated_bytes(&self.sources) + room * size_of::<Waiting>()
    }
}
