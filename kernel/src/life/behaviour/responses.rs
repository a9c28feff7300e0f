//! The response table, and the weighted random choice of one of its rows.

use throng_derive::Persist;

use super::{Percept, Relationship, StimulusKind, Task, TaskKind, Urgency};
use crate::base::api::task::PACES;
use crate::base::error::{Error, Problem, in_range, require};
use crate::base::random::{Draw, Purpose};
use crate::state::Context;
use crate::{Kind, StubId};

/// A stub's character traits. They are derived from the world's seed and the stub's id.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Personality {
    /// From 0 (bold) to 1, uniformly distributed.
    pub timidity: f32,
    /// From 0 to 1, uniformly distributed.
    pub curiosity: f32,
    /// From 0 (walks alone) to 1, uniformly distributed.
    pub sociability: f32,
}

/// The root of all of a stub's random draws. [`Chance`] selects the stream.
pub(super) fn draw_of(context: &Context, id: StubId, chance: Chance) -> Draw {
    context.draw(Purpose::Behaviour, id.0, chance as u64)
}

#[derive(Clone, Copy)]
pub(super) enum Chance {
    Personality,
    Delay,
    Decision,
    PartySize,
    Pause,
    Return,
}

impl Personality {
    pub(crate) fn of(context: &Context, id: StubId) -> Self {
        let bits = draw_of(context, id, Chance::Personality).bits();
        let part = |index: u32| f32::from((bits >> (16 * index)) as u16) / 65_536.0;
        Self { timidity: part(0), curiosity: part(1), sociability: part(2) }
    }
}

/// The weight of a response: `base`, plus each other field times the value that it applies to, which is from 0 to
/// 1. A negative sum counts as zero. Each field is from -1,000 to 1,000.
#[derive(Clone, Copy, Debug, Default, PartialEq, Persist)]
#[non_exhaustive]
#[persist(named)]
pub struct Weights {
    /// The constant term.
    pub base: f32,
    /// Multiplied by [`Percept::strength`].
    pub strength: f32,
    /// Multiplied by [`Personality::timidity`].
    pub timidity: f32,
    /// Multiplied by [`Personality::curiosity`].
    pub curiosity: f32,
    /// Multiplied by the alertness left by earlier events.
    pub alertness: f32,
    /// Added if the source is a friend.
    pub friend: f32,
    /// Added if the source is an enemy.
    pub enemy: f32,
}

impl Weights {
    fn values(&self) -> [f32; 7] {
        let Self { base, strength, timidity, curiosity, alertness, friend, enemy } = *self;
        [base, strength, timidity, curiosity, alertness, friend, enemy]
    }
}

/// One row of the response table. A stub that notices a stimulus picks one of the rows for that stimulus and its
/// own kind at random, in proportion to their weights. If there is no such row, or all weights are zero, it does
/// nothing.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[persist(named)]
pub struct Response {
    /// The stimulus that this row responds to.
    pub stimulus: StimulusKind,
    /// The kind of stub that responds.
    pub kind: Kind,
    /// The task, or none to do nothing. The task's point is the stimulus's position.
    pub task: Option<TaskKind>,
    /// The task's urgency.
    pub urgency: Urgency,
    /// The minimum and maximum duration of the task, up to an hour.
    pub seconds: [f32; 2],
    /// The task's pace.
    pub pace: f32,
    /// How likely this row is to be picked.
    pub weights: Weights,
}

/// The inputs to a decision.
pub(super) struct Facts {
    pub kind: Kind,
    pub percept: Percept,
    pub personality: Personality,
    pub relationship: Relationship,
    pub alertness: f32,
}

impl Response {
    /// A row with zero weights, and the default urgency, duration and pace for its task.
    pub fn new(stimulus: StimulusKind, kind: Kind, task: Option<TaskKind>) -> Self {
        let (urgency, seconds) = match task {
            Some(TaskKind::Flee) => (Urgency::Alarm, [12.0, 28.0]),
            Some(
                TaskKind::Cower | TaskKind::PullOver | TaskKind::TakeCover | TaskKind::Confront,
            ) => (Urgency::Alarm, [8.0, 20.0]),
            Some(TaskKind::Dodge) => (Urgency::Alarm, [12.0, 12.0]),
            Some(TaskKind::Fall | TaskKind::Die) => (Urgency::Script, [3.0, 7.0]),
            Some(TaskKind::Halt) => (Urgency::Script, [12.0, 25.0]),
            Some(TaskKind::MakeWay) => (Urgency::Errand, [2.0, 3.0]),
            Some(TaskKind::SoundHorn) => (Urgency::Interest, [1.0, 3.0]),
            Some(TaskKind::Glance) => (Urgency::Interest, [1.0, 3.0]),
            _ => (Urgency::Interest, [8.0, 30.0]),
        };
        let pace = task.map_or(1.0, |task| Task::new(task).pace);
        Self { stimulus, kind, task, urgency, seconds, pace, weights: Weights::default() }
    }

    /// Checks everything that can be checked without a world.
    pub fn check(&self) -> Result<(), Error> {
        if let Some(task) = self.task {
            task.check(self.kind, "responses.task")?;
            let is_particular = matches!(
                task,
                TaskKind::Accompany(_) | TaskKind::UseWorkPoint(_) | TaskKind::GetIn(_)
            );
            require(!is_particular, "responses.task", Problem::NotApplicable)?;
        }
        in_range("responses.seconds", [self.seconds[0]], 0.0..=3600.0)?;
        in_range("responses.seconds", [self.seconds[1]], self.seconds[0].into()..=3600.0)?;
        in_range("responses.pace", [self.pace], PACES)?;
        in_range("responses.weights", self.weights.values(), -1000.0..=1000.0)
    }

    fn weight(&self, facts: &Facts) -> f32 {
        let is = |relationship| f32::from(facts.relationship == relationship);
        let Personality { timidity, curiosity, .. } = facts.personality;
        let (friend, enemy) = (is(Relationship::Friend), is(Relationship::Enemy));
        let values =
            [1.0, facts.percept.strength, timidity, curiosity, facts.alertness, friend, enemy];
        let terms = self.weights.values().into_iter().zip(values);
        terms.fold(0.0, |sum, (weight, value)| sum + weight * value).max(0.0)
    }
}

/// The task that a stub decides on, if any.
pub(super) fn decide(table: &[Response], facts: &Facts, draw: Draw) -> Option<(Task, Urgency)> {
    let rows =
        table.iter().filter(|row| (row.stimulus, row.kind) == (facts.percept.kind, facts.kind));
    let mut left = draw.unit() * rows.clone().fold(0.0, |sum, row| sum + row.weight(facts));
    let row = rows.into_iter().find(|row| {
        left -= row.weight(facts);
        left < 0.0
    })?;
    let [min_seconds, max_seconds] = row.seconds;
    let task = Task::new(row.task?).at(facts.percept.position.map(f64::from)).paced(row.pace);
    Some((
        task.lasting(min_seconds + (max_seconds - min_seconds) * draw.then(0).unit()),
        row.urgency,
    ))
}

/// The default table. It is chosen to look plausible, and is not based on measurements.
#[rustfmt::skip]
pub(super) fn default_table() -> Vec<Response> {
    use Kind::{Person, Vehicle};
    use StimulusKind as S;
    use TaskKind::{Confront, Cower, Die, Dodge, Fall, Flee, Glance, Halt, MakeWay, PullOver};
    use TaskKind::{SoundHorn, TakeCover, Watch};
    let rows = [
        //                                           base strength timid curious alert friend enemy
        (S::GUNSHOT,     Person,  Some(Flee),      [-1.0,  8.0,  4.0,  0.0,  4.0, -3.0,  4.0]),
        (S::GUNSHOT,     Person,  Some(Cower),     [-3.0,  3.0,  4.0,  0.0,  0.0,  0.0,  1.0]),
        (S::GUNSHOT,     Person,  Some(TakeCover), [-2.0,  2.0,  1.5,  0.0,  0.0,  0.0,  1.0]),
        (S::GUNSHOT,     Person,  Some(Watch),     [ 1.5, -3.0, -3.0,  4.0, -2.0,  4.0, -2.0]),
        (S::GUNSHOT,     Person,  None,            [ 3.0, -6.0, -2.0,  0.0, -3.0,  0.0, -3.0]),
        (S::GUNSHOT,     Vehicle, Some(Flee),      [ 1.0,  4.0,  0.0,  0.0,  2.0,  0.0,  2.0]),
        (S::GUNSHOT,     Vehicle, Some(PullOver),  [-1.0,  1.0,  2.0,  0.0,  0.0,  0.0,  0.0]),
        (S::GUNSHOT,     Vehicle, None,            [ 3.0, -3.0,  0.0,  0.0, -2.0,  0.0,  0.0]),
        (S::PANIC,       Person,  Some(Flee),      [-1.5,  6.0,  3.0,  0.0,  1.0,  3.0,  0.0]),
        (S::PANIC,       Person,  Some(Glance),    [ 1.0,  0.0,  0.0,  2.0,  0.0,  0.0,  0.0]),
        (S::PANIC,       Person,  None,            [ 3.0, -3.0, -2.0,  0.0, -1.0, -2.0,  0.0]),
        (S::COLLISION,   Person,  Some(Watch),     [ 0.0,  3.0, -1.0,  4.0,  0.0,  8.0,  0.0]),
        (S::COLLISION,   Person,  Some(Flee),      [-5.0,  4.0,  3.0,  0.0,  2.0, -4.0,  0.0]),
        (S::COLLISION,   Person,  Some(Glance),    [ 3.0,  0.0,  0.0,  0.0,  0.0, -3.0,  0.0]),
        (S::COLLISION,   Vehicle, Some(PullOver),  [-1.5,  3.0,  0.0,  1.0,  0.0,  4.0,  0.0]),
        (S::COLLISION,   Vehicle, None,            [ 3.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::HORN,        Person,  Some(Glance),    [ 0.0,  3.0,  0.0,  1.0,  2.0,  2.0,  0.0]),
        (S::HORN,        Person,  None,            [ 2.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::CORPSE,      Person,  Some(Watch),     [ 1.0,  0.0, -2.0,  4.0,  0.0, 10.0,  0.0]),
        (S::CORPSE,      Person,  Some(Flee),      [-2.0,  0.0,  4.0,  0.0,  3.0, -2.0,  0.0]),
        (S::CORPSE,      Person,  Some(Glance),    [ 2.0,  0.0,  0.0,  0.0,  0.0, -2.0,  2.0]),
        (S::ONCOMING,    Person,  Some(Dodge),     [ 6.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::ONCOMING,    Vehicle, Some(Dodge),     [ 6.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::NEAR_MISS,   Person,  Some(Flee),      [-1.5,  6.0,  3.0,  0.0,  2.0,  0.0,  2.0]),
        (S::NEAR_MISS,   Person,  Some(Glance),    [ 2.0, -1.0,  0.0,  2.0,  0.0,  0.0,  0.0]),
        (S::NEAR_MISS,   Vehicle, Some(SoundHorn), [-3.0,  8.0, -2.0,  0.0,  0.0,  0.0,  0.0]),
        (S::NEAR_MISS,   Vehicle, None,            [ 3.0, -2.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::HIT,         Person,  Some(Fall),      [ 9.0,-10.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::HIT,         Person,  Some(Die),       [-4.0, 10.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::HIT,         Vehicle, Some(Halt),      [ 1.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::SIREN,       Vehicle, Some(MakeWay),   [ 1.0,  0.0,  0.0,  0.0,  0.0,  0.0,  0.0]),
        (S::DRAGGED_OUT, Person,  Some(Flee),      [-1.0,  0.0,  8.0,  0.0,  0.0,  0.0,  0.0]),
        (S::DRAGGED_OUT, Person,  Some(Confront),  [ 4.0,  0.0, -8.0,  0.0,  0.0,  0.0,  2.0]),
        (S::CARJACKING,  Person,  Some(Flee),      [-2.0,  3.0,  4.0,  0.0,  1.0, -2.0,  0.0]),
        (S::CARJACKING,  Person,  Some(Watch),     [ 1.0,  0.0, -2.0,  4.0,  0.0,  4.0,  0.0]),
        (S::CARJACKING,  Person,  Some(Glance),    [ 2.0,  0.0,  0.0,  0.0,  0.0, -2.0,  0.0]),
    ];
    let response = |(stimulus, kind, task, weights): (_, _, _, [f32; 7])| {
        let [base, strength, timidity, curiosity, alertness, friend, enemy] = weights;
        let weights = Weights { base, strength, timidity, curiosity, alertness, friend, enemy };
        let row = Response { weights, ..Response::new(stimulus, kind, task) };
        // People who scatter from a car do not run far.
        let scatters = (stimulus, task) == (S::NEAR_MISS, Some(Flee));
        Response { seconds: if scatters { [3.0, 7.0] } else { row.seconds }, ..row }
    };
    rows.map(response).into()
}
