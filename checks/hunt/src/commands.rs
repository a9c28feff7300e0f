//! Random commands, mostly about stubs that are near a camera.

use glam::DVec3;
use throng::behaviour::{self, Flank, Stimulus, StimulusKind, Task, TaskKind, Tree, Urgency};
use throng::city::{CellId, DoorId, Lane, WorkPointId};
use throng::demand::{self, Community, Effect, Volume};
use throng::{
    Body, Command, Control, DrivingStyle, Handle, Kind, LaneState, Light, PerKind, Priority,
    Reason, Spawn, Stub, StubId, Target, VehicleFlags,
};

use crate::dice::Dice;
use crate::game::Game;
use crate::settings::ARCHETYPES;

pub const VOLUMES: u64 = 4;
const PRIORITIES: [Priority; 4] =
    [Priority::Background, Priority::Community, Priority::Quest, Priority::Story];

/// Generates random commands for the current state of a game.
pub struct Orders<'a> {
    pub game: &'a Game,
    pub dice: &'a mut Dice,
}

impl<'a> Orders<'a> {
    /// Picks a stub. It is often one that an earlier command used, which may be pending, despawning or long removed.
    fn handle(&mut self) -> Handle {
        let game = self.game;
        let chosen = match self.dice.below(4) {
            0 | 1 => self.dice.any(game.acquaintances.iter().copied()),
            2 => self.dice.any(game.world.frame().actors()).map(|actor| actor.stub),
            _ => None,
        };
        chosen
            .or_else(|| self.dice.any(game.world.stubs()).map(|stub| stub.handle))
            .unwrap_or_default()
    }

    fn stub(&mut self) -> (Handle, Option<Stub>) {
        let handle = self.handle();
        (handle, self.game.world.stub(handle))
    }

    pub fn point(&mut self) -> [f64; 3] {
        let near = self.stub().1.filter(|_| self.dice.one_in(2));
        near.map_or_else(|| self.game.town.point(self.dice), |stub| stub.position)
    }

    fn lane(&mut self) -> Option<Lane<'a>> {
        let city = &self.game.town.city;
        let in_use = self.stub().1.and_then(|stub| city.lane(stub.lane?));
        let ahead = in_use.and_then(|lane| city.lane(self.dice.any(lane.next())?));
        let anywhere = city.lanes().nth(self.dice.below(city.lane_count()));
        self.dice.pick(&[in_use, ahead, anywhere]).or(anywhere)
    }

    fn work_point(&mut self) -> WorkPointId {
        let all = self.game.town.city.work_points().map(|(id, _)| id);
        let few = self.dice.pick(&[6, usize::MAX]);
        self.dice.any(all.take(few)).unwrap_or(WorkPointId::from_bits(0))
    }

    fn door(&mut self) -> DoorId {
        self.dice.any(self.game.town.city.doors().map(|(id, _)| id)).unwrap_or(DoorId::from_bits(0))
    }

    /// Picks a target, which may no longer exist or may never have existed.
    fn target(&mut self) -> Target {
        let camera = self.dice.any(self.game.cameras.iter().map(|it| it.observer.id)).unwrap_or(7);
        let choices = [
            Target::observer(camera),
            Target::observer(camera),
            Target::stub(self.handle()),
            Target::body(self.dice.below(4) as u32),
        ];
        self.dice.pick(&choices)
    }

    fn id(&mut self) -> StubId {
        let member = Community::member_id("market", "vendors", 0);
        self.dice.pick(&[StubId(0), StubId(0), StubId::fixed(1), StubId::fixed(2), member])
    }

    pub fn block_lane(&mut self) -> Option<Command> {
        let lane = self.lane()?;
        let (junction, group) = (lane.junction(), lane.signal_group());
        Some(match self.dice.below(8) {
            0 => Command::SetSignal {
                junction,
                group,
                light: self.dice.pick(&[Light::Red, Light::Green]),
            },
            1 => Command::ResumeSignals { junction },
            2 | 3 => {
                let lane = self.dice.any(self.game.blocked.iter().copied())?;
                Command::SetLane { lane, state: LaneState::Open }
            }
            _ => Command::SetLane {
                lane: lane.id(),
                state: self.dice.seldom(LaneState::Closed, &[LaneState::Held]),
            },
        })
    }

    pub fn cell(&mut self) -> CellId {
        let [x, y, _] = self.point();
        CellId::at(x, y)
    }

    pub fn spawn(&mut self) -> Command {
        let mut spawn =
            Spawn::new(self.dice.pick(&Kind::ON_LANES), self.dice.pick(&PRIORITIES), self.point());
        (spawn.id, spawn.look) = (self.id(), self.dice.bits() as u16);
        (spawn.force, spawn.is_hosts) = (self.dice.one_in(4), self.dice.one_in(8));
        Command::Spawn(spawn)
    }

    pub fn remove(&mut self) -> Command {
        let stub = self.handle();
        let token = self.dice.any(self.game.host.open_tokens.iter().copied()).unwrap_or_default();
        let reason =
            self.dice.pick(&[Reason::Arrived, Reason::Dead, Reason::Stuck, Reason::Blocked]);
        match self.dice.below(8) {
            0 => Command::Kill { stub },
            1 => Command::AdviseRemoval { stub, reason },
            2 => Command::Forget { id: self.id() },
            3 | 4 => Command::Cancel { token },
            _ => Command::Despawn { stub, force: self.dice.one_in(3) },
        }
    }

    pub fn body(&mut self, near: [f64; 3]) -> Body {
        let position = DVec3::from(near) + DVec3::Y * self.dice.pick(&[0.0, 0.4, -3.0, 25.0]);
        let [length_m, width_m] = self.dice.seldom([4.5, 1.8], &[[0.0; 2], [0.6; 2], [40.0; 2]]);
        let mut body =
            Body::new(position.into(), self.dice.between(-7.0, 7.0) as f32, length_m, width_m);
        body.velocity[0] = self.dice.seldom(0.0, &[1.5, -20.0]);
        body
    }

    pub fn claim(&mut self) -> Command {
        let (stub, known) = self.stub();
        let (near, is_on) = (known.map_or([0.0; 3], |stub| stub.position), self.dice.one_in(2));
        let control =
            self.dice.pick(&[Control::Throng, Control::Throng, Control::Steered, Control::Host]);
        match self.dice.below(14) {
            0 => Command::Pin { stub, pinned: is_on },
            1 => Command::SetSavable { stub, savable: is_on },
            2 => Command::SetValues { stub, user: self.dice.bits(), state: 1 },
            3 => Command::SetPriority { stub, priority: self.dice.pick(&PRIORITIES) },
            4 | 5 => Command::Reserve { stub, work_point: self.work_point() },
            6 => Command::AddWaypoint { stub, position: self.body(near).position },
            7 => Command::CorrectHeight { stub, z: near[2] + self.dice.between(-0.5, 0.5) },
            8 => Command::VetoSpawn { index: self.dice.below(3) as u32 },
            9 | 10 => Command::Report { stub, body: self.body(near) },
            _ => Command::SetControl { stub, control },
        }
    }

    pub fn use_vehicle(&mut self) -> Option<Command> {
        let (world, dice) = (&self.game.world, &mut *self.dice);
        let stub = dice.any(world.frame().vehicles())?.stub;
        Some(match dice.below(11) {
            8 => Command::DragOut { stub },
            9 => Command::SetControl {
                stub: dice.any(world.occupants(stub))?,
                control: Control::Host,
            },
            10 => Command::GetOut { stub: dice.any(world.occupants(stub))?, count: 1 },
            0 => Command::TakeParkedCar { car: dice.any(world.frame().parked_cars())?.id },
            1 => Command::Pin { stub: dice.any(world.occupants(stub))?, pinned: dice.one_in(2) },
            2 => {
                Command::SetControl { stub, control: dice.pick(&[Control::Host, Control::Throng]) }
            }
            3 | 4 => Command::SetVehicleFlags {
                stub,
                flags: VehicleFlags::from_bits_truncate(dice.bits() as u8),
            },
            _ => Command::GetOut { stub, count: dice.pick(&[0, 1, 255]) },
        })
    }

    pub fn behave(&mut self) -> Command {
        use behaviour::Order;
        let (stub, other, point) = (self.handle(), self.handle(), self.point());
        let urgency =
            self.dice.pick(&[Urgency::Habit, Urgency::Errand, Urgency::Alarm, Urgency::Script]);
        let kinds = [
            TaskKind::GoTo,
            TaskKind::GoTo,
            TaskKind::Wander,
            TaskKind::Watch,
            TaskKind::Flee,
            TaskKind::Cower,
            TaskKind::PullOver,
            TaskKind::Accompany(other),
            TaskKind::UseWorkPoint(self.work_point()),
            TaskKind::Follow(self.dice.pick(&[0, 8, u16::MAX])),
            TaskKind::Pursue(self.dice.pick(&[Flank::Behind, Flank::Ahead, Flank::Left])),
            TaskKind::GetIn(other),
            TaskKind::GoIn(self.door()),
            TaskKind::TakeCover,
            TaskKind::Confront,
            self.dice.pick(&[
                TaskKind::MakeWay,
                TaskKind::SoundHorn,
                TaskKind::Dodge,
                TaskKind::Fall,
                TaskKind::Die,
                TaskKind::Halt,
            ]),
        ];
        let task =
            Task::new(self.dice.pick(&kinds)).at(point).lasting(self.dice.pick(&[1.0, 20.0]));
        let task = if matches!(task.kind, TaskKind::Follow(_) | TaskKind::Pursue(_))
            || self.dice.one_in(4)
        {
            task.after(self.target())
        } else {
            task
        };
        let stimulus = self.dice.pick(&[
            StimulusKind::GUNSHOT,
            StimulusKind::CORPSE,
            StimulusKind::HORN,
            StimulusKind::SIREN,
            StimulusKind::HIT,
        ]);
        Command::Behaviour(match self.dice.below(14) {
            4 => Order::SetStyle {
                stub,
                style: self.dice.pick(&[
                    DrivingStyle::LAWFUL,
                    DrivingStyle::HURRIED,
                    DrivingStyle::FLEEING,
                    DrivingStyle::EMERGENCY,
                ]),
            },
            5 => Order::SetFaction { stub, faction: self.dice.below(3) as u8 },
            0 => Order::Stimulate(Stimulus::new(stimulus, point)),
            1 => Order::Cancel {
                stub,
                tree: self.dice.pick(&[Tree::Primary, Tree::Movement]),
                urgency,
            },
            2 => Order::Suppress { stub, suppressed: self.dice.one_in(2) },
            3 => Order::Report { stub, reported: self.dice.one_in(2) },
            _ => Order::Give { stub, task, urgency },
        })
    }

    pub fn script(&mut self) -> Command {
        use demand::Order;
        let (target, quarry) = (self.point(), self.target());
        let dice = &mut *self.dice;
        let (id, level) = (dice.below(VOLUMES as usize) as u64, dice.below(2) as u8);
        let effects =
            [Effect::Scale(PerKind::both(5.0)), Effect::Forbid, Effect::Clear, Effect::Protect];
        Command::Demand(match dice.below(11) {
            9 | 10 => Order::Pursue { level, count: dice.pick(&[1, 2]), target: quarry },
            0 | 1 => Order::AddVolume(Volume::new(
                id,
                dice.pick(&effects),
                target,
                dice.pick(&[20.0, 150.0]),
            )),
            2 | 3 => Order::RemoveVolume { id },
            4 | 5 => Order::Call { level, count: dice.pick(&[1, 9]), target },
            6 => Order::CancelCall { level },
            7 => Order::SetArchetypeLoaded {
                archetype: dice.below(ARCHETYPES.into()) as u16,
                loaded: !dice.one_in(3),
            },
            _ => {
                let zone = dice.below(self.game.town.city.zones().len()) as u16;
                let density = PerKind::both(dice.pick(&[0.0, 1.0, 3.0]));
                return Command::SetZone { zone, density, budget: dice.seldom(1.0, &[0.0, 0.5]) };
            }
        })
    }

    /// Returns an invalid command, which the world must reject.
    pub fn blunder(&mut self) -> Command {
        let (stub, bad) = (self.handle(), self.dice.pick(&[f64::NAN, f64::INFINITY, -1.0e300]));
        let foreign = Handle::from_bits(stub.to_bits() ^ 1 << 50);
        let choices = [
            Command::Spawn(Spawn::new(Kind::Person, Priority::Story, [0.0, bad, 0.0])),
            Command::Report { stub, body: Body::new([bad; 3], 0.0, 1.0, 1.0) },
            Command::CorrectHeight { stub, z: bad },
            Command::SetHour { hour: bad as f32 },
            Command::Despawn { stub: foreign, force: true },
            Command::Kill { stub: self.game.census.last_removed },
            Command::Reserve { stub, work_point: WorkPointId::from_bits(u32::MAX) },
            Command::Demand(demand::Order::Call { level: 0, count: 1, target: [bad; 3] }),
        ];
        self.dice.pick(&choices)
    }
}

/// Returns the stub that a command applies to, if later commands should reuse that stub.
pub fn subject(command: &Command) -> Option<Handle> {
    match *command {
        Command::SetControl { stub, .. }
        | Command::Pin { stub, .. }
        | Command::Reserve { stub, .. }
        | Command::GetOut { stub, .. }
        | Command::Despawn { stub, .. }
        | Command::Kill { stub }
        | Command::DragOut { stub }
        | Command::Behaviour(behaviour::Order::Give { stub, .. }) => Some(stub),
        _ => None,
    }
}
