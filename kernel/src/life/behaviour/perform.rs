//! What each built-in task does in a turn, and how an act becomes an intent.

use glam::DVec3;
use throng_layouts::Location;

use super::turn::Thinker;
use super::{Act, Assignment, Journey, TaskKind, TaskState, Turn, find_living, panic};
use crate::base::error::position as check_position;
use crate::city::{LaneId, LaneKind, WorkPointId, WorkPointKind};
use crate::lifecycle::company;
use crate::lifecycle::company::{MOST_IN_PARTY, part_company};
use crate::state::stubs::intent::{Aim, Intent, percent};
use crate::state::stubs::kind_at;
use crate::{Activity, Handle, Kind};

/// How near a leader on the same lane must be to be joined, and how far it may get away again.
const JOIN_M: f64 = 8.0;
pub(super) const LOST_M: f64 = 50.0;
/// The least pace of somebody who is catching up with a leader.
const CATCH_UP_PACE: f32 = 1.8;

fn intent(aim: Aim, point: [f64; 3], pace: f32, activity: Option<Activity>) -> Intent {
    let mut intent = Intent::default();
    intent.set_aim(aim);
    intent.point = [point[0] as f32, point[1] as f32];
    intent.pace_percent = percent(pace);
    intent.activity = activity.map_or(0, |activity| activity as u8);
    intent
}

impl Thinker<'_> {
    /// Runs the active task in a slot, and gives its intent if it steers and has not ended.
    pub fn perform(&mut self, location: Location, index: usize, steers: bool) -> Option<Intent> {
        let mut slot = self.mind.slots[index]?;
        let Assignment { task, .. } = slot.assignment;
        let act = match task.kind {
            TaskKind::GoTo => Act::GoTo(task.point),
            TaskKind::Accompany(leader) => Act::Accompany(leader),
            TaskKind::UseWorkPoint(point) => self.use_work_point(location, point),
            TaskKind::Watch if self.is_in_the_road(location) => Act::Wander,
            TaskKind::Watch => Act::Stand(task.point, Activity::Watching),
            TaskKind::Flee => {
                panic::note_start(&mut slot.memory, self.position(location));
                Act::Shun(task.point)
            }
            TaskKind::Cower if self.is_in_the_road(location) => Act::Wander,
            TaskKind::Cower => Act::Stand(task.point, Activity::Cowering),
            TaskKind::PullOver => Act::Stand(task.point, Activity::Standing),
            TaskKind::Wander | TaskKind::Glance | TaskKind::KeepPace | TaskKind::WaitToCross => {
                Act::Wander
            }
            TaskKind::Routine(id) => {
                let turn = Turn {
                    stub: self.mind.subject.stub,
                    position: self.position(location).into(),
                    assignment: &slot.assignment,
                    journey: if steers { self.mind.way.journey } else { Journey::None },
                    nearby: self.mind.nearby(),
                    alertness: self.mind.alertness,
                };
                let act = self.routines.act(id, &turn, &mut slot.memory);
                if steers && !matches!(act, Act::GoTo(_) | Act::Accompany(_)) {
                    self.mind.way = Default::default();
                }
                act
            }
        };
        let outcome = match act {
            Act::Complete => Err(TaskState::Completed),
            Act::Abort => Err(TaskState::Aborted),
            _ if steers => self.steer(location, act, task.pace).ok_or(TaskState::Aborted).map(Some),
            _ => Ok(None),
        };
        slot.assignment.state = match (task.kind, self.mind.way.journey) {
            (TaskKind::GoTo, Journey::Arrived) => TaskState::Completed,
            (
                TaskKind::GoTo | TaskKind::UseWorkPoint(_) | TaskKind::Accompany(_),
                Journey::NoWay,
            ) => TaskState::Aborted,
            _ => outcome.err().unwrap_or(TaskState::Active),
        };
        self.mind.slots[index] = Some(slot);
        outcome.ok().flatten()
    }

    fn is_in_the_road(&self, location: Location) -> bool {
        let lane = self.stubs.lane(location).unwrap_or(LaneId::NONE);
        self.context.city.lane(lane).is_some_and(|lane| lane.kind() == LaneKind::Crossing)
    }

    fn position(&self, location: Location) -> DVec3 {
        self.stubs.position(location, self.context.clock.now())
    }

    /// Holds a place at a work point, goes there, and stays.
    fn use_work_point(&mut self, location: Location, id: WorkPointId) -> Act {
        let Self { context, streets, stubs, tokens, mind, .. } = self;
        let Some(point) = context.city.work_point(id) else { return Act::Abort };
        if tokens.place_of(stubs, location).is_none_or(|(held, _)| held != id) {
            let Ok(token) = tokens.reserve_place(context, streets, stubs, location, id) else {
                return Act::Abort;
            };
            tokens.tickets[token.0.index()].is_own = true;
            mind.holds_place = true;
        }
        match (mind.way.journey, point.kind) {
            (Journey::Arrived, WorkPointKind::Bench) => {
                Act::Stand(point.position, Activity::Sitting)
            }
            (Journey::Arrived, WorkPointKind::ShopWindow) => {
                Act::Stand(point.position, Activity::Watching)
            }
            (Journey::Arrived, _) => Act::Stand(point.position, Activity::Waiting),
            _ => Act::GoTo(point.position),
        }
    }

    /// The intent that carries out an act, or none if it cannot be done.
    fn steer(&mut self, location: Location, act: Act, pace: f32) -> Option<Intent> {
        if let Act::GoTo(point) | Act::Shun(point) | Act::Stand(point, _) = act {
            check_position("act", point).ok()?;
        }
        if !matches!(act, Act::GoTo(_) | Act::Accompany(_)) {
            self.routes.release(self.mind.subject.stub);
        }
        let (aim, point, activity) = match act {
            Act::Accompany(leader) => return self.accompany(location, leader, pace),
            Act::GoTo(point) => {
                let (aim, point) = self.mind.way.steer(
                    self.context,
                    self.streets,
                    self.stubs,
                    self.routes,
                    location,
                    point.into(),
                );
                (aim, point.into(), None)
            }
            Act::Shun(point) => (Aim::Shun, point, None),
            Act::Stand(point, activity) => (Aim::Stand, point, Some(activity)),
            Act::Wander | Act::Complete | Act::Abort => (Aim::Roam, [0.0; 3], None),
        };
        self.stop_following(location);
        Some(intent(aim, point, pace, activity))
    }

    /// Leaves the party that a stub follows in. One that it leads comes along.
    fn stop_following(&mut self, location: Location) {
        let stubs = &mut *self.stubs;
        if kind_at(location) == Some(Kind::Person)
            && company::leader_of(stubs, location.row()).is_some()
        {
            part_company(self.context, stubs, location);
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
            return self.steer(location, Act::GoTo(point.into()), pace.max(CATCH_UP_PACE));
        }
        let stubs = &mut *self.stubs;
        if !is_with || company::leader_of(stubs, row).is_none() {
            part_company(context, stubs, location);
            if company::party(stubs, other.row()).count() == MOST_IN_PARTY {
                return None;
            }
            company::join(context, stubs, row, other.row());
        }
        self.routes.release(self.mind.subject.stub);
        (self.mind.has_joined, self.mind.way) = (true, Default::default());
        Some(company::at_ease(context, stubs, location))
    }
}
