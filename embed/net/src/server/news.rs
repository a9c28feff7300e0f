//! Data that is read from the world once per frame, and shared by all clients.

use std::collections::VecDeque;

use glam::Vec3;
use throng::replica::{Conditions, Happening, Sighting, Source};
use throng::{EventKind, Gates, Handle, Reason, World};

/// Longer than the interval between a client's updates.
const KEPT_SECONDS: f64 = 0.25;
const MAX_KEPT: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(super) struct Loose {
    pub sighting: Sighting,
    pub is_host_moved: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rider {
    /// In its vehicle's frame.
    pub sighting: Sighting,
    pub vehicle_slot: u32,
    pub vehicle_position: Vec3,
}

#[derive(Debug, Default)]
pub(super) struct News {
    pub now: f64,
    /// The world's own time.
    pub seconds: f64,
    pub is_paused: bool,
    pub conditions: Conditions,
    /// Stubs that hold no lane and are in no vehicle.
    pub loose: Vec<Loose>,
    pub riders: Vec<Rider>,
    /// This frame's events, each with its position.
    pub happenings: Vec<(Happening, Vec3)>,
    /// Stubs that recently despawned for a reason other than distance.
    retired: VecDeque<(Handle, Reason, f64)>,
    forced_until: f64,
    frame: u64,
}

impl News {
    pub fn new(world: &World) -> Self {
        let config = world.config();
        Self {
            loose: Vec::with_capacity(2 * config.limits.hosted as usize),
            riders: Vec::with_capacity(2 * config.budgets.occupants as usize + 256),
            happenings: Vec::with_capacity(MAX_KEPT),
            retired: VecDeque::with_capacity(MAX_KEPT),
            ..Self::default()
        }
    }

    /// Whether a world is at an earlier frame than the last that was read.
    pub fn is_ahead_of(&self, world: &World) -> bool {
        world.frame().number() < self.frame || world.frame().time_seconds() < self.seconds
    }

    pub fn gather(&mut self, world: &World, now: f64, is_anybody_due: bool) {
        let (source, frame) = (Source(world), world.frame());
        (self.now, self.seconds, self.conditions) =
            (now, frame.time_seconds(), source.conditions());
        self.is_paused = frame.stats().gates.intersects(Gates::PAUSED | Gates::REPLAY);
        self.happenings.clear();
        if std::mem::replace(&mut self.frame, frame.number()) != frame.number() {
            self.read_events(world);
        }
        if is_anybody_due {
            self.loose.clear();
            self.riders.clear();
            source.for_each_loose(|sighting, is_host_moved| {
                self.loose.push(Loose { sighting, is_host_moved })
            });
            source.for_each_rider(|sighting, vehicle_slot, vehicle_position| {
                self.riders.push(Rider { sighting, vehicle_slot, vehicle_position })
            });
        }
    }

    fn read_events(&mut self, world: &World) {
        while self.retired.pop_front_if(|it| self.now - it.2 > KEPT_SECONDS).is_some() {}
        let excused = world.frame().stats().exceptions;
        if excused.forced + excused.screen_faded + excused.capacity > 0 {
            self.forced_until = self.now + KEPT_SECONDS;
        }
        for event in world.frame().events() {
            if let EventKind::StubRetired { reason, .. } = event.kind {
                let is_kept = reason != Reason::OutOfRange && self.retired.len() < MAX_KEPT;
                self.retired.extend(is_kept.then_some((event.stub, reason, self.now)));
            } else if self.happenings.len() < MAX_KEPT
                && let Some(happening) = Happening::of(world, event.stub, event.kind)
            {
                let place =
                    world.stub(event.stub).map(|it| glam::DVec3::from(it.position).as_vec3());
                self.happenings.extend(place.map(|place| (happening, place)));
            }
        }
    }

    pub fn reason_of(&self, stub: Handle) -> Reason {
        self.retired.iter().find(|it| it.0 == stub).map_or(Reason::OutOfRange, |it| it.1)
    }

    /// Whether the host has recently forced a spawn or despawn in plain view.
    pub fn has_forced(&self) -> bool {
        self.now < self.forced_until
    }
}
