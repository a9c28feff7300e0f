//! The scene file's `[behaviour]`, `[[responses]]` and `[[stimuli]]`.

use serde::Deserialize;
use throng::Kind;
use throng::behaviour::{Response, Settings, Stimulus, StimulusKind, TaskKind, Urgency, Weights};

use super::mistake::{Mistake, advice, min_and_max};
use super::spanned::Spanned;
use crate::bounds::{
    Contagion, Coordinate, CueTime, Duration, Earshot, Minds, Pace, Share, Weight, Work,
};
use crate::scene::Cue;

/// The first five built-in stimulus names, `gunshot` to `panic`, are reserved. A scene's own stimuli may shadow
/// the others.
const RESERVED_NAMES: usize = 5;
/// Together with the default rows, this stays within a world's limit.
const MAX_RESPONSES: usize = 1000;

#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [behaviour]")]
pub struct BehaviourTable {
    company_share: Option<Share>,
    pause_chance: Option<Share>,
    contagion: Option<Contagion>,
    return_chance: Option<Share>,
    minds: Option<Minds>,
    decisions: Option<Work>,
    turns: Option<Work>,
    search_steps: Option<Work>,
    full_update: Option<bool>,
    #[serde(default)]
    own_stimuli: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[responses]]")]
pub struct ResponseTable {
    stimulus: Spanned<String>,
    #[serde(default)]
    who: Who,
    task: Spanned<TaskName>,
    urgency: Option<UrgencyName>,
    seconds: Option<Spanned<Vec<Duration>>>,
    pace: Option<Pace>,
    weights: WeightsTable,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, such as { base = 1 }")]
struct WeightsTable {
    base: Option<Weight>,
    strength: Option<Weight>,
    timidity: Option<Weight>,
    curiosity: Option<Weight>,
    alertness: Option<Weight>,
    friend: Option<Weight>,
    enemy: Option<Weight>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[stimuli]]")]
pub struct StimulusTable {
    kind: Spanned<String>,
    at_seconds: CueTime,
    position: Option<Spanned<Vec<Coordinate>>>,
    radius_m: Option<Earshot>,
    seconds: Option<Duration>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Who {
    #[default]
    Person,
    Vehicle,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum TaskName {
    Nothing,
    Glance,
    Watch,
    Flee,
    Cower,
    PullOver,
    GoTo,
    Wander,
    KeepPace,
    TakeCover,
    Confront,
    MakeWay,
    SoundHorn,
    Dodge,
    Fall,
    Die,
    Halt,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum UrgencyName {
    Habit,
    Interest,
    Errand,
    Alarm,
    Script,
}

impl TaskName {
    fn kind(self) -> Option<TaskKind> {
        Some(match self {
            Self::Nothing => return None,
            Self::Glance => TaskKind::Glance,
            Self::Watch => TaskKind::Watch,
            Self::Flee => TaskKind::Flee,
            Self::Cower => TaskKind::Cower,
            Self::PullOver => TaskKind::PullOver,
            Self::GoTo => TaskKind::GoTo,
            Self::Wander => TaskKind::Wander,
            Self::KeepPace => TaskKind::KeepPace,
            Self::TakeCover => TaskKind::TakeCover,
            Self::Confront => TaskKind::Confront,
            Self::MakeWay => TaskKind::MakeWay,
            Self::SoundHorn => TaskKind::SoundHorn,
            Self::Dodge => TaskKind::Dodge,
            Self::Fall => TaskKind::Fall,
            Self::Die => TaskKind::Die,
            Self::Halt => TaskKind::Halt,
        })
    }
}

impl UrgencyName {
    fn urgency(self) -> Urgency {
        match self {
            Self::Habit => Urgency::Habit,
            Self::Interest => Urgency::Interest,
            Self::Errand => Urgency::Errand,
            Self::Alarm => Urgency::Alarm,
            Self::Script => Urgency::Script,
        }
    }
}

impl WeightsTable {
    fn weights(&self) -> Weights {
        let value = |weight: Option<Weight>| weight.map_or(0.0, |weight| weight.0);
        let mut weights = Weights::default();
        (weights.base, weights.strength) = (value(self.base), value(self.strength));
        (weights.timidity, weights.curiosity) = (value(self.timidity), value(self.curiosity));
        (weights.friend, weights.enemy) = (value(self.friend), value(self.enemy));
        weights.alertness = value(self.alertness);
        weights
    }
}

impl BehaviourTable {
    /// Returns the settings. The scene's rows for a stimulus and a member kind replace the default rows for that pair.
    pub fn settings(&self, tables: &[ResponseTable]) -> Result<Settings, Mistake> {
        self.check_own_stimuli()?;
        if let Some(extra) = tables.get(MAX_RESPONSES) {
            return Err(Mistake::at(
                &extra.stimulus,
                format!("more than {MAX_RESPONSES} responses"),
            ));
        }
        let rows =
            tables.iter().map(|table| self.response(table)).collect::<Result<Vec<_>, _>>()?;
        let mut settings = Settings::default();
        let key = |row: &Response| (row.stimulus, row.kind);
        settings
            .responses
            .retain(|default_row| rows.iter().all(|row| key(row) != key(default_row)));
        settings.responses.extend(rows);
        settings.company_share = self.company_share.map_or(settings.company_share, |n| n.0);
        settings.pause_chance = self.pause_chance.map_or(settings.pause_chance, |n| n.0);
        settings.contagion = self.contagion.map_or(settings.contagion, |n| n.0);
        settings.return_chance = self.return_chance.map_or(settings.return_chance, |n| n.0);
        settings.minds = self.minds.map_or(settings.minds, |n| n.0);
        settings.decisions = self.decisions.map_or(settings.decisions, |n| n.0);
        settings.turns = self.turns.map_or(settings.turns, |n| n.0);
        settings.search_steps = self.search_steps.map_or(settings.search_steps, |n| n.0);
        settings.full_update = self.full_update.unwrap_or(settings.full_update);
        Ok(settings)
    }

    pub fn cue(&self, table: &StimulusTable) -> Result<Cue, Mistake> {
        let mut stimulus = Stimulus::new(self.stimulus(&table.kind)?, [0.0; 3]);
        if let Some(position) = &table.position {
            let [x, y, z] = position.get_ref()[..] else {
                return Err(Mistake::at(position, "must be [x, y, z]"));
            };
            stimulus.position = [x.0, y.0, z.0];
        }
        stimulus.radius_m = table.radius_m.map_or(stimulus.radius_m, |m| m.0);
        stimulus.seconds = table.seconds.map_or(stimulus.seconds, |seconds| seconds.0);
        Ok(Cue { at_seconds: table.at_seconds.0, stimulus, is_at_camera: table.position.is_none() })
    }

    fn names(&self) -> impl Iterator<Item = (&str, StimulusKind)> {
        let own = self.own_stimuli.iter().zip(0..=u8::MAX);
        let own = own.map(|(name, number)| (name.get_ref().as_str(), StimulusKind::host(number)));
        let built_in = || StimulusKind::built_in().map(|(name, kind)| (name as &str, kind));
        built_in().take(RESERVED_NAMES).chain(own).chain(built_in().skip(RESERVED_NAMES))
    }

    fn check_own_stimuli(&self) -> Result<(), Mistake> {
        for (index, name) in self.own_stimuli.iter().enumerate() {
            if index > usize::from(u8::MAX) {
                return Err(Mistake::at(name, "own_stimuli: more than 256 names"));
            }
            if self.names().take(RESERVED_NAMES + index).any(|(known, _)| known == name.get_ref()) {
                return Err(Mistake::at(
                    name,
                    format!("own_stimuli: {:?} is taken", name.get_ref()),
                ));
            }
        }
        Ok(())
    }

    fn stimulus(&self, name: &Spanned<String>) -> Result<StimulusKind, Mistake> {
        let found = self.names().find(|(known, _)| known == name.get_ref());
        found.map(|(_, kind)| kind).ok_or_else(|| {
            let (wrong, known) = (name.get_ref(), self.names().map(|(known, _)| known));
            let advice = advice(wrong, known.collect::<Vec<_>>().into_iter());
            let other = "add it to own_stimuli in [behaviour], or";
            Mistake::at(name, format!("unknown stimulus {wrong:?}; {other} {advice}"))
        })
    }

    fn response(&self, table: &ResponseTable) -> Result<Response, Mistake> {
        let kind = match table.who {
            Who::Person => Kind::Person,
            Who::Vehicle => Kind::Vehicle,
        };
        let mut row =
            Response::new(self.stimulus(&table.stimulus)?, kind, table.task.get_ref().kind());
        if row.check().is_err() {
            return Err(Mistake::at(&table.task, format!("a {} cannot do this", kind.name())));
        }
        if let Some(seconds) = &table.seconds {
            row.seconds = min_and_max(seconds, |it| it.0)?;
        }
        row.urgency = table.urgency.map_or(row.urgency, UrgencyName::urgency);
        row.pace = table.pace.map_or(row.pace, |pace| pace.0);
        row.weights = table.weights.weights();
        Ok(row)
    }
}
