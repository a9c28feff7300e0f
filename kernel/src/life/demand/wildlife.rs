//! Animals. They are few, short-lived and off the lanes. Each moves from one point of its habitat to another.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Tally, allocated_bytes, reserve_total};

use super::plan::is_within;
use super::{Demand, Habitat, Medium, Round};
use crate::base::api::instances::opacity;
use crate::base::fade::Fade;
use crate::base::random::{Draw, Purpose};
use crate::state::Context;
use crate::state::validate::{MAX_COUNT, are_at_most, are_within, is_position};
use crate::state::view::{Transition, Watcher};
use crate::{Gates, HeldBack};

/// A habitat keeps its animals this far beyond the range at which it spawns them.
const HYSTERESIS_M: f32 = 20.0;
const TURNS_PER_SECOND: f32 = 1.0;
/// The longest rest of an animal on the ground.
const REST_SECONDS: f32 = 4.0;
const FLEEING_PACE: f32 = 2.0;
/// The number of random points that a fleeing animal chooses from.
const REFUGES: u64 = 4;

/// An animal, for the host to draw. It has no handle, and gets no actor.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Animal {
    /// A serial number, counting the world's animals from 1.
    pub id: u64,
    /// The position in world coordinates.
    pub position: [f64; 3],
    /// The heading, in radians anticlockwise from +x.
    pub heading: f32,
    /// The speed.
    pub speed_mps: f32,
    /// The opacity, from 0 to 1.
    pub alpha: f32,
    /// The archetype of the animal's habitat.
    pub archetype: u16,
    /// The seed for the animal's appearance.
    pub look: u16,
    /// The medium of the animal's habitat.
    pub medium: Medium,
}

#[derive(Clone, Copy, Debug, Persist)]
struct Life {
    /// A copy of the habitat, kept while the animal despawns, and the habitat's index until it is removed from the
    /// demand.
    home: Habitat,
    habitat: Option<u32>,
    goal: DVec3,
    /// The heading towards `goal`.
    course: f32,
    rests_until: u32,
    legs: u32,
    fade: Fade,
}

#[derive(Debug, Default, Persist)]
pub(super) struct Wildlife {
    pub animals: Vec<Animal>,
    lives: Vec<Life>,
    /// The number of animals in each habitat.
    counts: Vec<u16>,
    last_id: u64,
}

fn point_in(home: &Habitat, draw: Draw) -> DVec3 {
    let (sine, cosine) = libm::sincosf(draw.unit() * TAU);
    let radius_m = home.radius_m * draw.then(0).unit().sqrt();
    let rise_m = home.depth_m * draw.then(1).unit();
    let rise_m = match home.medium {
        Medium::Ground => 0.0,
        Medium::Water => -rise_m,
        Medium::Air => rise_m,
    };
    DVec3::from(home.centre) + Vec3::new(cosine * radius_m, sine * radius_m, rise_m).as_dvec3()
}

fn is_near(watcher: &Watcher, home: &Habitat, margin_m: f32) -> bool {
    let centre = DVec3::from(home.centre).as_vec3();
    centre.xy().distance(watcher.position.xy()) < home.radius_m + home.range_m + margin_m
}

fn transition(context: &Context, home: &Habitat, point: DVec3) -> Transition {
    context.transition_off_lanes(point.as_vec3(), FLEEING_PACE * home.speed_mps)
}

impl Wildlife {
    pub fn reserve(&mut self, demand: &Demand) {
        let wanted: usize = demand.habitats.iter().map(|home| usize::from(home.count)).sum();
        let room = self.animals.len() + wanted.min(demand.budgets.animals as usize);
        reserve_total(&mut self.animals, room);
        reserve_total(&mut self.lives, room);
    }

    /// Keeps the animals of unchanged habitats, and lets the others despawn.
    pub fn update_habitats(&mut self, habitats: &[Habitat]) {
        self.counts = vec![0; habitats.len()];
        for life in &mut self.lives {
            life.habitat = life.habitat.filter(|&at| habitats.get(at as usize) == Some(&life.home));
            life.habitat.inspect(|&at| self.counts[at as usize] += 1);
        }
    }

    pub fn is_sound(&self, habitats: &[Habitat]) -> bool {
        let is_in_range = |(animal, life): (&Animal, &Life)| {
            let Habitat { centre, radius_m, depth_m, speed_mps, .. } = life.home;
            [animal.position, life.goal.into(), centre].into_iter().all(is_position)
                && are_at_most(&[animal.heading, life.course], 100.0)
                && are_within(&[animal.speed_mps, radius_m, depth_m, speed_mps], 0.0..=1000.0)
                && life.habitat.is_none_or(|at| habitats.get(at as usize) == Some(&life.home))
        };
        let mut counted = Tally::default();
        (0..).zip(&self.counts).for_each(|(habitat, &count)| counted.add(habitat, count.into()));
        (self.animals.len(), self.counts.len()) == (self.lives.len(), habitats.len())
            && self.last_id < MAX_COUNT
            && self.animals.iter().all(|animal| animal.id <= self.last_id)
            && self.animals.iter().zip(&self.lives).all(is_in_range)
            && counted == Tally::of(self.lives.iter().filter_map(|life| life.habitat))
    }

    pub fn is_empty(&self) -> bool {
        self.animals.is_empty()
    }

    pub fn clear(&mut self) {
        self.animals.clear();
        self.lives.clear();
        self.counts.fill(0);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.animals)
            + allocated_bytes(&self.lives)
            + allocated_bytes(&self.counts)
    }
}

impl Life {
    fn head_for(&mut self, animal: &mut Animal, goal: DVec3, pace: f32) {
        let way = (goal - DVec3::from(animal.position)).as_vec3();
        (self.goal, self.course) = (goal, libm::atan2f(way.y, way.x));
        (self.legs, animal.speed_mps) = (self.legs.wrapping_add(1), self.home.speed_mps * pace);
    }

    fn advance(&mut self, context: &Context, animal: &mut Animal) {
        let (clock, position) = (&context.clock, DVec3::from(animal.position));
        let draw = context.draw(Purpose::Wildlife, animal.id, self.legs.into());
        if animal.speed_mps == 0.0 && clock.has_passed(self.rests_until) {
            self.head_for(animal, point_in(&self.home, draw), 1.0);
            self.rests_until = clock.now();
        }
        animal.position =
            position.move_towards(self.goal, (animal.speed_mps * clock.dt()).into()).into();
        if animal.speed_mps > 0.0 && DVec3::from(animal.position) == self.goal {
            if self.home.medium == Medium::Ground {
                (animal.speed_mps, self.rests_until) =
                    (0.0, clock.after(REST_SECONDS * draw.unit()));
            } else {
                self.head_for(animal, point_in(&self.home, draw), 1.0);
            }
        }
        let max_turn = TURNS_PER_SECOND * TAU * clock.dt();
        let turn = (self.course - animal.heading + PI).rem_euclid(TAU) - PI;
        animal.heading = (animal.heading + turn.clamp(-max_turn, max_turn)).rem_euclid(TAU);
        self.fade = self.fade.settled(clock.beat());
        animal.alpha = opacity(context.ramp.alpha(self.fade, clock.beat()));
    }

    /// Makes an animal flee from an observer that is too close.
    fn flee_if_threatened(&mut self, context: &Context, animal: &mut Animal) {
        let point = DVec3::from(animal.position).as_vec3();
        let is_threat = |it: &&Watcher| it.position.distance(point) < self.home.shy_m;
        let Some(threat) = context.view.watchers.iter().find(is_threat) else { return };
        // Score by the first stride, because the furthest refuge may lie beyond the threat.
        let safety = |goal: &DVec3| {
            point.move_towards(goal.as_vec3(), 1.0).distance(threat.position).to_bits()
        };
        let draw = context.draw(Purpose::Wildlife, animal.id, self.legs.into());
        let refuges = (0..REFUGES).map(|number| point_in(&self.home, draw.then(2 + number)));
        let goal = refuges.chain([self.goal]).max_by_key(safety).unwrap_or(self.goal);
        self.head_for(animal, goal, FLEEING_PACE);
    }

    fn is_wanted(&self, context: &Context) -> bool {
        let mut watchers = context.view.watchers.iter();
        self.habitat.is_some()
            && is_within(self.home.hours, context.clock.hour as f32)
            && (context.gates.contains(Gates::NO_OBSERVER)
                || watchers.any(|watcher| is_near(watcher, &self.home, HYSTERESIS_M)))
    }
}

impl Round<'_> {
    pub(super) fn move_animals(&mut self, is_all_due: bool) {
        let (context, beat) = (self.context, self.context.clock.beat());
        let Wildlife { animals, lives, counts, .. } = &mut self.state.wildlife;
        for index in (0..animals.len()).rev() {
            let is_over_budget = index >= self.index.demand.budgets.animals as usize;
            let (animal, life) = (&mut animals[index], &mut lives[index]);
            life.advance(context, animal);
            if is_all_due || context.clock.is_turn(animal.id as u32) {
                life.flee_if_threatened(context, animal);
                if !life.fade.is_out() && (is_over_budget || !life.is_wanted(context)) {
                    match transition(context, &life.home, animal.position.into()) {
                        Transition::Wait => {}
                        Transition::Fade => {
                            life.fade = context.ramp.turned(life.fade, Fade::OUT, beat)
                        }
                        Transition::Instant(exception) => {
                            self.retirer.report.count_exception(exception);
                            life.fade = Fade::hidden(beat);
                        }
                    }
                }
            }
            if life.fade.is_out() && life.fade.is_over(beat) {
                life.habitat.inspect(|&at| counts[at as usize] -= 1);
                animals.swap_remove(index);
                lives.swap_remove(index);
            }
        }
    }

    pub(super) fn visit_habitat(&mut self, watcher: &Watcher, habitat: usize) {
        let (context, demand) = (self.context, &self.index.demand);
        let home = demand.habitats[habitat];
        if !is_near(watcher, &home, 0.0) || !is_within(home.hours, self.hour()) {
            return;
        }
        for number in self.state.wildlife.counts[habitat]..home.count {
            if self.state.wildlife.animals.len() >= demand.budgets.animals as usize {
                return self.retirer.report.hold_back(HeldBack::DEMAND);
            }
            let draw = context.draw(Purpose::Habitat, habitat as u64, context.clock.frame);
            let draw = draw.then(number.into());
            let (point, mut fade) = (point_in(&home, draw), Fade::default());
            let transition = transition(context, &home, point);
            if transition == Transition::Wait || context.view.would_run_into(point.as_vec3()) {
                continue;
            }
            if !self.catalogue.ask_for(home.archetype) || !self.may_change() {
                return;
            }
            match transition {
                Transition::Instant(exception) => self.retirer.report.count_exception(exception),
                _ => fade = context.ramp.fade_in(context.clock.beat()),
            }
            let (wildlife, course) = (&mut self.state.wildlife, draw.then(2).unit() * TAU);
            wildlife.last_id += 1;
            wildlife.counts[habitat] += 1;
            wildlife.animals.push(Animal {
                id: wildlife.last_id,
                position: point.into(),
                heading: course,
                speed_mps: 0.0,
                alpha: opacity(context.ramp.alpha(fade, context.clock.beat())),
                archetype: home.archetype,
                look: draw.short(),
                medium: home.medium,
            });
            let (habitat, rests_until) = (Some(habitat as u32), context.clock.now());
            wildlife.lives.push(Life {
                home,
                habitat,
                goal: point,
                course,
                rests_until,
                legs: 0,
                fade,
            });
        }
    }
}
