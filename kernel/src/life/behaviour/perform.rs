//! What each built-in task does in a turn, and how an act becomes an intent.

use crate::movement::walking;
use glam::{DVec3, Vec2};
use throng_layouts::Location;

use super::journey::{Ending, Traveller};
use super::mind::Slot;
use super::turn::Thinker;
use super::{Act, Assignment, Cause, Journey, TaskKind, TaskState, Turn, find_living, panic};
use crate::base::error::position as check_position;
use crate::city::{LaneId, LaneKind};
use crate::lifecycle::company;
use crate::lifecycle::company::{MAX_IN_PARTY, leave_party};
use crate::lifecycle::retire;
use crate::movement::{Traffic, TrafficView};
use crate::state::stubs::columns::LifecycleFlags;
use crate::state::stubs::intent::{Aim, Intent, percent};
use crate::state::stubs::kind_at;
use crate::state::validate::is_position;
use crate::{Activity, Handle, Kind};

/// The distance within which a leader on the same lane is joined, and the distance at which it is lost again.
const JOIN_M: f64 = 8.0;
pub(super) const LOST_M: f64 = 50.0;
/// The minimum pace of a person who is catching up with a leader.
const CATCH_UP_PACE: f32 = 1.8;

/// A dying person lies still for this long first.
const DYING_SECONDS: f32 = 0.5;
const AT_REST_MPS: f32 = 0.15;

/// What a task makes its stub do: an act or, for built-in tasks, something more direct.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub act: Act,
    /// Overrides the aim and the point that follow from the act.
    pub aim: Option<(Aim, DVec3)>,
    /// The activity shown at rest.
    pub activity: Option<Activity>,
    /// Overrides the task's pace.
    pub pace: Option<f32>,
    pub beyond_m: i8,
    pub heading: u16,
    pub jambs_cm: [u16; 2],
}

impl From<Act> for Move {
    fn from(act: Act) -> Self {
        Self {
            act,
            aim: None,
            activity: None,
            pace: None,
            beyond_m: 0,
            heading: 0,
            jambs_cm: [0; 2],
        }
    }
}

impl Move {
    pub fn aim(aim: Aim, point: DVec3) -> Self {
        Self { aim: Some((aim, point)), ..Act::Wander.into() }
    }

    /// Follows a route to `goal` and, when close, the trail of `point`.
    pub fn chase(goal: DVec3, point: DVec3) -> Self {
        Self { act: Act::GoTo(goal.into()), ..Self::aim(Aim::Chase, point) }
    }

    /// Goes straight to `point` and stands there with the given facing.
    pub fn reach(point: DVec3, facing: Vec2) -> Self {
        Self { heading: walking::heading_of(facing), ..Self::aim(Aim::Reach, point) }
    }

    pub fn showing(self, activity: Activity) -> Self {
        Self { activity: Some(activity), ..self }
    }

    pub fn stopping(self, beyond_m: i8) -> Self {
        Self { beyond_m, ..self }
    }
}

impl Thinker<'_> {
    /// Runs the active task in a slot. Returns its intent if it steers and has not ended.
    pub fn perform(&mut self, location: Location, index: usize, steers: bool) -> Option<Intent> {
        let mut slot = self.mind.slots[index]?;
        let wanted = self.choose_move(location, &mut slot, steers);
        let Assignment { task, .. } = slot.assignment;
        let outcome = match wanted.act {
            Act::Complete => Err(TaskState::Completed),
            Act::Abort => Err(TaskState::Aborted),
            _ if steers => self
                .steer(location, wanted, wanted.pace.unwrap_or(task.pace))
                .ok_or(TaskState::Aborted)
                .map(Some),
            _ => Ok(None),
        };
        slot.assignment.state = match (task.kind, self.mind.way.journey) {
            (TaskKind::GoTo, Journey::Arrived) => TaskState::Completed,
            (
                TaskKind::GoTo
                | TaskKind::UseWorkPoint(_)
                | TaskKind::Accompany(_)
                | TaskKind::GetIn(_)
                | TaskKind::GoIn(_),
                Journey::NoWay,
            ) => TaskState::Aborted,
            _ => outcome.err().unwrap_or(TaskState::Active),
        };
        self.mind.slots[index] = Some(slot);
        // The vehicle waits there for its passenger or for its next order.
        self.mind.is_parked |= matches!(wanted.act, Act::StopAt(_))
            && (task.kind, slot.assignment.state) == (TaskKind::GoTo, TaskState::Completed);
        outcome.ok().flatten()
    }

    fn choose_move(&mut self, location: Location, slot: &mut Slot, steers: bool) -> Move {
        let Slot { assignment, memory, .. } = slot;
        let seen = self
            .stubs
            .locate(self.context, assignment.task.target)
            .filter(|(point, _)| is_position(*point));
        if let Some((point, _)) = seen {
            assignment.task.point = point.into();
        }
        let (task, velocity) = (&assignment.task, seen.map(|(_, velocity)| velocity));
        let (position, is_vehicle) =
            (self.position(location), self.stubs.kind(location) == Kind::Vehicle);
        let act = match task.kind {
            TaskKind::GoTo if is_vehicle && assignment.cause == Cause::Order => {
                Act::StopAt(task.point)
            }
            TaskKind::GoTo => Act::GoTo(task.point),
            TaskKind::Accompany(leader) => Act::Accompany(leader),
            TaskKind::UseWorkPoint(point) => return self.use_work_point(location, point),
            TaskKind::GoIn(door) => return self.go_in(location, door),
            TaskKind::ComeOut(door) => return self.come_out(location, door),
            TaskKind::Watch | TaskKind::Cower if self.is_in_the_road(location) => Act::Wander,
            TaskKind::Watch => Act::Stand(task.point, Activity::Watching),
            TaskKind::Flee => {
                panic::store_start(memory, position);
                Act::Shun(task.point)
            }
            TaskKind::Cower => Act::Stand(task.point, Activity::Cowering),
            TaskKind::PullOver | TaskKind::MakeWay => Act::Stand(task.point, Activity::Standing),
            TaskKind::Wander | TaskKind::Glance | TaskKind::KeepPace | TaskKind::WaitToCross => {
                Act::Wander
            }
            TaskKind::Follow(distance_m) => {
                return velocity
                    .map_or(Act::Abort.into(), |it| self.follow(location, task, it, distance_m));
            }
            TaskKind::Pursue(flank) => {
                return velocity.map_or(Act::Abort.into(), |it| {
                    self.pursue(location, task, it, flank, memory)
                });
            }
            TaskKind::GetIn(vehicle) => return self.get_in(location, vehicle),
            TaskKind::TakeCover => return self.take_cover(location, task.point.into(), memory),
            TaskKind::Confront => return self.confront(location, task, memory),
            TaskKind::Dodge => return self.dodge(location, memory),
            TaskKind::SoundHorn => {
                self.effects.sounds_horn |= std::mem::replace(&mut memory[0], 1) == 0;
                Act::Wander
            }
            TaskKind::Die
                if assignment.active_seconds > DYING_SECONDS
                    && self.stubs.speed_mps(location, self.context.clock.now()) < AT_REST_MPS
                    && self.die(location) =>
            {
                Act::Complete
            }
            TaskKind::Fall | TaskKind::Die => {
                return Move::aim(Aim::Halt, position).showing(Activity::Fallen);
            }
            TaskKind::Halt => return Move::aim(Aim::Halt, task.point.into()),
            TaskKind::Routine(id) => {
                let turn = Turn {
                    stub: self.mind.subject.stub,
                    position: position.into(),
                    assignment,
                    journey: if steers { self.mind.way.journey } else { Journey::None },
                    nearby: self.mind.nearby(),
                    alertness: self.mind.alertness,
                };
                let act = self.routines.act(id, &turn, memory);
                if steers && !matches!(act, Act::GoTo(_) | Act::StopAt(_) | Act::Accompany(_)) {
                    self.mind.way = Default::default();
                }
                act
            }
        };
        act.into()
    }

    /// Kills a background stub, and returns whether it did. Only the host may kill any other stub.
    fn die(&mut self, location: Location) -> bool {
        let Self { context, streets, stubs, junctions, hosted, tokens, report, .. } = self;
        let traffic = &mut Traffic { streets, stubs, junctions };
        self.effects.has_died = traffic.stubs.lifecycle(location).is_background()
            && !traffic.stubs.lifecycle(location).has(LifecycleFlags::PINNED)
            && report.has_room(1)
            && retire::kill(context, traffic, hosted, tokens, report, location).is_ok();
        self.effects.has_died
    }

    /// The stub's lane or, for a weaving vehicle, the lane that it is following.
    pub fn own_lane(&self, location: Location) -> LaneId {
        let guide = || {
            Some(self.hosted.guide_of(self.mind.subject.stub))
                .filter(|&lane| self.context.city.lane(lane).is_some())
        };
        self.stubs.lane(location).or_else(guide).unwrap_or(LaneId::NONE)
    }

    pub fn is_in_the_road(&self, location: Location) -> bool {
        let lane = self.stubs.lane(location).unwrap_or(LaneId::NONE);
        self.context.city.lane(lane).is_some_and(|lane| lane.kind() == LaneKind::Crossing)
    }

    pub fn position(&self, location: Location) -> DVec3 {
        self.stubs.position(location, self.context.clock.now())
    }

    /// The intent that carries out an act, or `None` if the act is impossible.
    fn steer(&mut self, location: Location, wanted: Move, pace: f32) -> Option<Intent> {
        let act = wanted.act;
        if let Act::GoTo(point) | Act::StopAt(point) | Act::Shun(point) | Act::Stand(point, _) = act
        {
            check_position("act", point).ok()?;
        }
        if !matches!(act, Act::GoTo(_) | Act::StopAt(_) | Act::Accompany(_)) {
            self.routes.release(self.mind.subject.stub);
        }
        let (aim, point, activity) = match act {
            Act::Accompany(leader) => return self.accompany(location, leader, pace),
            Act::GoTo(point) | Act::StopAt(point) => {
                let traveller = Traveller {
                    at: location,
                    lane: self.own_lane(location),
                    ending: match (act, wanted.aim) {
                        (Act::StopAt(_), _) => Ending::Stop,
                        (_, Some(_)) => Ending::Never,
                        _ => Ending::Pass,
                    },
                };
                let traffic = TrafficView {
                    streets: self.streets,
                    stubs: self.stubs,
                    junctions: self.junctions,
                };
                let lookout = traffic.now(self.context);
                let (aim, point) =
                    self.mind.way.steer(&lookout, self.routes, traveller, point.into());
                (aim, point, None)
            }
            Act::Shun(point) => (Aim::Shun, point.into(), None),
            Act::Stand(point, activity) => (Aim::Stand, point.into(), Some(activity)),
            Act::Wander | Act::Complete | Act::Abort => (Aim::Roam, DVec3::ZERO, None),
        };
        let (aim, point) = wanted.aim.unwrap_or((aim, point));
        check_position("act", point.into()).ok()?;
        self.stop_following(location);
        let mut intent = Intent::default();
        intent.set_aim(aim);
        intent.set_point(point);
        (intent.beyond_m, intent.heading, intent.jambs_cm) =
            (wanted.beyond_m, wanted.heading, wanted.jambs_cm);
        intent.pace_percent = percent(pace);
        intent.activity = activity.or(wanted.activity).map_or(0, |activity| activity as u8);
        Some(intent)
    }

    /// Leaves the party in which the stub is a follower. A party that the stub leads comes along.
    fn stop_following(&mut self, location: Location) {
        let stubs = &mut *self.stubs;
        if kind_at(location) == Some(Kind::Person)
            && company::leader_of(stubs, location.row()).is_some()
        {
            leave_party(self.context, stubs, location);
        }
        self.mind.has_joined = false;
    }

    fn accompany(&mut self, location: Location, leader: Handle, pace: f32) -> Option<Intent> {
        let (context, stubs, row) = (self.context, &*self.stubs, location.row());
        let is_person = |location: Location| kind_at(location) == Some(Kind::Person);
        let other = find_living(stubs, leader)
            .filter(|&other| other != location && is_person(other) && is_person(location))?;
        let point = self.position(other);
        let apart_m = point.distance(self.position(location));
        let [own_lane, lane] = [location, other].map(|at| stubs.lane(at).unwrap_or(LaneId::NONE));
        let twin = context.city.lane(lane).and_then(|lane| lane.twin());
        let is_beside = [Some(lane), twin].contains(&Some(own_lane)) && apart_m < JOIN_M;
        let is_with = company::party(stubs, row).any(|member| member == other.row());
        if !(is_beside || (is_with && apart_m < LOST_M)) {
            return self.steer(location, Act::GoTo(point.into()).into(), pace.max(CATCH_UP_PACE));
        }
        let stubs = &mut *self.stubs;
        if !is_with || company::leader_of(stubs, row).is_none() {
            leave_party(context, stubs, location);
            if company::party(stubs, other.row()).count() == MAX_IN_PARTY {
                return None;
            }
            company::join(context, stubs, row, other.row());
        }
        self.routes.release(self.mind.subject.stub);
        (self.mind.has_joined, self.mind.way) = (true, Default::default());
        Some(company::idle_intent(context, stubs, location))
    }
}
