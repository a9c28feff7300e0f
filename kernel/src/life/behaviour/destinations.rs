//! Gives a destination to each person whom an observer follows, so that the observer never sees anyone wander in
//! circles.

use std::hash::Hasher;

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use super::habits::stay_seconds;
use super::{Minds, Task, TaskKind};
use crate::base::clock::ROUND_SECONDS;
use crate::base::random::Purpose;
use crate::city::{DoorId, WorkPointId};
use crate::lifecycle::company;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::{Config, Handle, Kind};

/// Each observer checks the few people nearest to it once in this many rounds.
const LOOK_ROUNDS: u32 = 8;
const NEAREST: usize = 4;
const NEAR_M: f32 = 20.0;
/// A person who is still among the nearest after the observer has moved this far is being followed.
const FOLLOWED_M: f32 = 8.0;
/// The distance range of a destination, and the cosine of the preferred maximum angle from straight ahead.
const DISTANCES_M: std::ops::Range<f32> = 30.0..220.0;
const AHEAD: f32 = 0.6;
const LEVEL_M: f64 = 30.0;
/// A person who has not reached the door in this time gives up.
const ERRAND_SECONDS: f32 = 600.0;

/// For each observer: the nearest people, each with the observer's position when that person became one of them.
#[derive(Debug, Default, Persist)]
pub(super) struct Followed(Vec<[(Handle, Vec2); NEAREST]>);

impl Followed {
    pub fn reserve(&mut self, config: &Config) {
        reserve_total(&mut self.0, config.limits.observers as usize);
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        for (stub, from) in self.0.as_flattened() {
            hasher.write(bytemuck::bytes_of(stub));
            hasher.write(bytemuck::cast_slice(&from.to_array()));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.0)
    }
}

impl Minds {
    pub(super) fn give_destinations(
        &mut self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
        report: &mut Report,
    ) {
        if self.settings.habit_searches == 0 {
            return;
        }
        self.followed.0.resize(context.view.watchers.len(), Default::default());
        // Skip large groups of observers, which represent no single camera. A driving observer follows no pedestrian.
        let cameras = context.view.ranging().filter(|(_, it)| it.spread_m == 0.0);
        for (index, watcher) in
            cameras.filter(|it| context.clock.is_turn_of(LOOK_ROUNDS, it.0 as u32))
        {
            let (last, here) = (std::mem::take(&mut self.followed.0[index]), watcher.position.xy());
            if watcher.velocity.length() * ROUND_SECONDS * LOOK_ROUNDS as f32 > NEAR_M {
                continue;
            }
            for (place, row) in nearest(context, stubs, watcher.position).enumerate() {
                let stub = stubs.handle(Kind::Person.at(row));
                let mut from = last.iter().find(|it| it.0 == stub).map_or(here, |it| it.1);
                let leader = company::leader_of(stubs, row).unwrap_or(row);

                if from.distance(here) > FOLLOWED_M && self.is_aimless(stubs, leader) {
                    let at = Kind::Person.at(leader);
                    if let Some(task) = self.choose_destination(context, streets, stubs, at) {
                        self.give_habit(context, stubs, report, at, task);
                    }
                    from = here;
                }
                self.followed.0[index][place] = (stub, from);
            }
        }
    }

    /// Gives a destination to a person who has just parked.
    pub fn send_somewhere(
        &mut self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
        report: &mut Report,
        at: Location,
    ) {
        if let Some(task) = self
            .choose_destination(context, streets, stubs, at)
            .filter(|_| self.has_room_for_habits())
        {
            self.give_habit(context, stubs, report, at, task);
        }
    }

    fn choose_destination(
        &self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
        at: Location,
    ) -> Option<Task> {
        let (city, now) = (&*context.city, context.clock.now());
        let (position, forward) = (stubs.position(at, now), stubs.facing(at, now));
        let draw =
            context.draw(Purpose::Behaviour, stubs.handle(at).to_bits(), context.clock.frame);
        let mut best: Option<(f32, Task)> = None;
        let mut offer = |point: DVec3, id: u32, task: &dyn Fn() -> Option<Task>| {
            let way = (point - position).xy().as_vec2();
            let is_ahead = way.dot(forward) > AHEAD * way.length();
            let score = draw.then(id.into()).unit()
                + f32::from(is_ahead)
                + way.normalize_or_zero().dot(forward);
            let fits =
                DISTANCES_M.contains(&way.length()) && (point.z - position.z).abs() < LEVEL_M;
            if fits && best.is_none_or(|(best, _)| score > best) {
                best = task().map(|task| (score, task.at(point.into()))).or(best);
            }
        };
        let may_go_in = context.config.buildings && stubs.lifecycle(at).is_expendable();
        for (index, cell) in city.cells_within(position.xy(), DISTANCES_M.end.into()) {
            if !streets.is_loaded(index) {
                continue;
            }
            for (number, doorway) in cell.places().doors.iter().enumerate().filter(|_| may_go_in) {
                let door = DoorId::new(cell.id, number);
                let task = || {
                    (doorway.door.busyness > 0.0)
                        .then(|| Task::new(TaskKind::GoIn(door)).lasting(ERRAND_SECONDS))
                };
                offer(doorway.landing, !door.to_bits(), &task);
            }
            for (number, point) in
                cell.work_points.iter().enumerate().filter(|_| self.settings.pause_chance > 0.0)
            {
                let id = WorkPointId::new(cell.id, number);
                let task = || {
                    let ([min_seconds, max_seconds], appeal) = stay_seconds(context, cell, number)?;
                    let task = Task::new(TaskKind::UseWorkPoint(id))
                        .lasting(min_seconds + (max_seconds - min_seconds) * draw.unit());
                    (appeal > 0.0 && streets.cells[index].reserved[number] < point.capacity)
                        .then_some(task)
                };
                offer(point.position.into(), id.to_bits(), &task);
            }
        }
        best.map(|(_, task)| task)
    }
}

/// The rows of the pedestrians nearest to a point.
fn nearest(context: &Context, stubs: &Stubs, point: Vec3) -> impl Iterator<Item = usize> + use<> {
    let mut nearest = [(u32::MAX, 0); NEAREST];
    for (row, offset) in stubs.people_near(context, point.as_dvec3(), NEAR_M) {
        let entry = (offset.length_squared().to_bits(), row);
        if let Some(place) = nearest.iter().position(|&known| entry < known) {
            nearest[place..].rotate_right(1);
            nearest[place] = entry;
        }
    }
    nearest.into_iter().take_while(|it| it.0 != u32::MAX).map(|(_, row)| row)
}
