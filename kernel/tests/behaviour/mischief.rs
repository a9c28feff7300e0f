//! A seeded stream of orders, sound and unsound.

use throng::behaviour::*;
use throng::city::{LaneId, WorkPointId};
use throng::*;

/// Does something else in each turn.
struct Fickle;

impl Routine for Fickle {
    type Memory = u8;

    fn act(&self, turn: &Turn, count: &mut u8) -> Act {
        *count += 1;
        match *count % 16 {
            0 => Act::Complete,
            1..4 => Act::GoTo([turn.position[0] + 90.0, 7.0, 0.0]),
            4..9 => turn.nearby.first().map_or(Act::Wander, |&other| Act::Accompany(other)),
            9..12 => Act::Shun(turn.position),
            _ => Act::Stand(turn.position, Activity::Sitting),
        }
    }
}

pub struct Mischief {
    state: u64,
    routine: RoutineId,
    /// Some stubs, which may be gone.
    stubs: [Handle; 12],
}

impl Mischief {
    pub fn new(seed: u64, world: &mut World) -> Self {
        Self { state: seed, routine: world.add_routine(Fickle).unwrap(), stubs: Default::default() }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.below(values.len())]
    }

    /// Mostly the sound value.
    fn or_odd(&mut self, sound: f64) -> f64 {
        if self.below(12) > 0 {
            sound
        } else {
            self.pick(&[f64::NAN, f64::INFINITY, -1.0, 0.0, 1.0e6])
        }
    }

    fn point(&mut self) -> [f64; 3] {
        let x = self.below(300) as f64 - 100.0;
        [self.or_odd(x), self.pick(&[7.0, -1.75, 93.0]), 0.0]
    }

    fn task(&mut self, world: &World, other: Handle) -> Task {
        use TaskKind::*;
        let bench = world.city().work_points().next().unwrap().0;
        let nowhere = WorkPointId::from_bits(self.state as u32);
        let kinds =
            [Wander, GoTo, GoTo, Watch, Flee, Cower, PullOver, Glance, KeepPace, WaitToCross];
        let others =
            [Accompany(other), UseWorkPoint(bench), UseWorkPoint(nowhere), Routine(self.routine)];
        let kind = if self.below(2) == 0 { self.pick(&kinds) } else { self.pick(&others) };
        Task::new(kind)
            .at(self.point())
            .lasting(self.or_odd(3.0) as f32)
            .paced(self.or_odd(1.5) as f32)
    }

    pub fn command(&mut self, world: &World) -> Command {
        use Urgency::*;
        if self.below(6) == 0 {
            let (place, point) = (self.below(self.stubs.len()), self.point());
            let stub = world.stubs_within(point, 20.0).min();
            self.stubs[place] = stub.unwrap_or(Handle::from_bits(self.state));
        }
        let [stub, other] = [(); 2].map(|()| self.stubs[self.below(self.stubs.len())]);
        let urgency = self.pick(&[Habit, Interest, Errand, Alarm, Script]);
        Command::Behaviour(match self.below(40) {
            0 => return Command::Despawn { stub, force: self.below(2) == 0 },
            1 => {
                let lane = world.city().nearest_lane(self.point(), Kind::Person, 9.0);
                let state = self.pick(&[LaneState::Open, LaneState::Open, LaneState::Closed]);
                return Command::SetLane {
                    lane: lane.map_or(LaneId::from_bits(0), |at| at.lane),
                    state,
                };
            }
            2 => {
                let kinds = [StimulusKind::GUNSHOT, StimulusKind::CORPSE, StimulusKind::host(9)];
                let mut stimulus = Stimulus::new(self.pick(&kinds), self.point());
                (stimulus.source, stimulus.radius_m) = (other, self.or_odd(40.0) as f32);
                Order::Stimulate(stimulus)
            }
            3..6 => {
                Order::Cancel { stub, tree: self.pick(&[Tree::Primary, Tree::Movement]), urgency }
            }
            6..8 => Order::Suppress { stub, suppressed: self.below(3) == 0 },
            8..10 => Order::Report { stub, reported: self.below(2) == 0 },
            10..13 => {
                let relationship = self.pick(&[Relationship::Enemy, Relationship::Stranger]);
                Order::Relate { stub, other, relationship }
            }
            13..15 => {
                let control = self.pick(&[Control::Host, Control::Throng]);
                return Command::SetControl { stub, control };
            }
            _ => Order::Give { stub, task: self.task(world, other), urgency },
        })
    }
}
