//! The scene file's `[[script]]`: timed actions that stand in for a game's scripts.

use serde::Deserialize;
use throng::city::{CellId, LaneKind};
use throng::demand::{Community, Demand, Effect, Order, Volume};
use throng::{City, Command, Kind, LaneState, PerKind, StubId, Target};

use super::demand::DemandTables;
use super::mistake::{Checked, Mistake, advice, find};
use super::position::Position;
use super::spanned::Spanned;
use crate::bounds::{CueTime, DetailRange, Hour, LongDuration, Multiplier, Quantity, State};

const DEFAULT_RADIUS_M: f32 = 20.0;
/// The maximum distance from a call's target to a lane that the world accepts.
const TARGET_M: f64 = 50.0;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "a table, [[script]]")]
pub struct ScriptTable {
    action: Spanned<ActionName>,
    at_hour: Option<Hour>,
    at_seconds: Option<CueTime>,
    position: Option<Spanned<Position>>,
    radius_m: Option<DetailRange>,
    seconds: Option<LongDuration>,
    scale: Option<Multiplier>,
    responders: Option<Spanned<String>>,
    count: Option<Spanned<Quantity>>,
    member: Option<Spanned<String>>,
    state: Option<State>,
    pursue: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum ActionName {
    CloseRoad,
    OpenRoad,
    Call,
    CancelCall,
    Kill,
    Scale,
    Forbid,
    Clear,
    Protect,
    ForceReal,
    UnloadCell,
    LoadCell,
    SetState,
}

#[derive(Clone, Copy)]
pub enum Time {
    /// Once, this many seconds into the run.
    Seconds(f64),
    /// Every day, at this hour.
    Hour(f32),
}

#[derive(Clone)]
pub enum Action {
    Commands(Vec<Command>),
    /// Kills this many background pedestrians, nearest to the point first.
    Kill([f64; 3], u16),
    /// Sets a community member's state, once it has spawned.
    SetState(StubId, u32),
}

impl ActionName {
    /// The action's required fields and its optional fields.
    fn fields(self, pursues: bool) -> [&'static [&'static str]; 2] {
        match self {
            Self::CloseRoad | Self::OpenRoad => [&["position"], &["radius_m"]],
            Self::Call if pursues => [&["responders", "pursue"], &["count"]],
            Self::Call => [&["responders", "position"], &["count"]],
            Self::CancelCall => [&["responders"], &[]],
            Self::Kill => [&["position"], &["count"]],
            Self::Scale => [&["position", "scale"], &["radius_m", "seconds"]],
            Self::Forbid | Self::Clear | Self::Protect | Self::ForceReal => {
                [&["position"], &["radius_m", "seconds"]]
            }
            Self::UnloadCell | Self::LoadCell => [&["position"], &[]],
            Self::SetState => [&["member", "state"], &[]],
        }
    }
}

/// The name of a community member in scenes and traces.
pub fn member_name(community: &Community, entry: usize, number: u16) -> String {
    format!("{}/{}/{number}", community.name, community.entries[entry].name)
}

fn member_id(name: &Spanned<String>, demand: &Demand) -> Checked<StubId> {
    let (group, number) = name.get_ref().rsplit_once('/').unwrap_or_default();
    let number = number
        .parse::<u16>()
        .map_err(|_| Mistake::at(name, "must be \"community/entry/number\""))?;
    let entries =
        demand.communities.iter().flat_map(|it| it.entries.iter().map(move |entry| (it, entry)));
    let names: Vec<_> =
        entries.clone().map(|(it, entry)| format!("{}/{}", it.name, entry.name)).collect();
    let Some(((community, entry), _)) = entries.zip(&names).find(|(_, known)| *known == group)
    else {
        let advice = advice(group, names.iter().map(String::as_str));
        return Err(Mistake::at(name, format!("unknown entry {group:?}; {advice}")));
    };
    match entry.phases.iter().map(|phase| phase.quantity).max().unwrap_or(0) {
        size if number < size => Ok(Community::member_id(&community.name, &entry.name, number)),
        size => Err(Mistake::at(name, format!("this entry has {size} members, counted from 0"))),
    }
}

impl ScriptTable {
    /// How many people this action kills.
    pub fn killings(&self) -> u32 {
        match self.action.get_ref() {
            ActionName::Kill => self.count.as_ref().map_or(1, |it| it.get_ref().0.into()),
            _ => 0,
        }
    }

    pub fn time(&self) -> Checked<Time> {
        match (self.at_hour, self.at_seconds) {
            (Some(hour), None) => Ok(Time::Hour(hour.0 % 24.0)),
            (None, Some(seconds)) => Ok(Time::Seconds(seconds.0)),
            _ => Err(Mistake::at(&self.action, "give either at_hour or at_seconds")),
        }
    }

    fn pursues(&self) -> bool {
        self.pursue == Some(true)
    }

    fn check_fields(&self) -> Checked<()> {
        let [needed, allowed] = self.action.get_ref().fields(self.pursues());
        for (field, is_given) in [
            ("position", self.position.is_some()),
            ("radius_m", self.radius_m.is_some()),
            ("seconds", self.seconds.is_some()),
            ("scale", self.scale.is_some()),
            ("responders", self.responders.is_some()),
            ("count", self.count.is_some()),
            ("member", self.member.is_some()),
            ("state", self.state.is_some()),
            ("pursue", self.pursues()),
        ] {
            if is_given != needed.contains(&field) && !allowed.contains(&field) {
                let verb = if is_given { "takes no" } else { "needs" };
                return Err(Mistake::at(&self.action, format!("this action {verb} `{field}`")));
            }
        }
        Ok(())
    }

    /// `number` is the action's index in the script. Without a city, only names and fields are checked.
    pub fn action(
        &self,
        number: u64,
        (tables, demand): (&DemandTables, &Demand),
        city: Option<&City>,
    ) -> Checked<Action> {
        self.check_fields()?;
        let position = self.position.as_ref().map_or([0.0; 3], |it| it.get_ref().in_city(city));
        let radius_m = self.radius_m.map_or(DEFAULT_RADIUS_M, |m| m.0);
        let volume = |effect| {
            let mut volume = Volume::new(number, effect, position, radius_m);
            volume.seconds = self.seconds.map_or(volume.seconds, |seconds| seconds.0);
            vec![Command::Demand(Order::AddVolume(volume))]
        };
        Ok(Action::Commands(match *self.action.get_ref() {
            ActionName::CloseRoad => self.set_roads(city, radius_m.into(), LaneState::Closed)?,
            ActionName::OpenRoad => self.set_roads(city, radius_m.into(), LaneState::Open)?,
            ActionName::Call | ActionName::CancelCall => {
                vec![Command::Demand(self.call(tables, demand, city)?)]
            }
            ActionName::Scale => {
                volume(Effect::Scale(PerKind::both(self.scale.map_or(1.0, |it| it.0))))
            }
            ActionName::Forbid => volume(Effect::Forbid),
            ActionName::Clear => volume(Effect::Clear),
            ActionName::Protect => volume(Effect::Protect),
            ActionName::ForceReal => volume(Effect::ForceReal),
            name @ (ActionName::UnloadCell | ActionName::LoadCell) => {
                let cell = CellId::at(position[0], position[1]);
                self.require(
                    city.is_none_or(|city| city.cells().any(|it| it == cell)),
                    "is not in this city",
                )?;
                vec![Command::SetCellLoaded { cell, loaded: matches!(name, ActionName::LoadCell) }]
            }
            ActionName::Kill => {
                return Ok(Action::Kill(position, self.killings() as u16));
            }
            ActionName::SetState => {
                let id = self.member.as_ref().map(|name| member_id(name, demand)).transpose()?;
                return Ok(Action::SetState(
                    id.unwrap_or_default(),
                    self.state.map_or(0, |it| it.0),
                ));
            }
        }))
    }

    fn require(&self, holds: bool, what: &str) -> Checked<()> {
        self.position
            .as_ref()
            .filter(|_| !holds)
            .map_or(Ok(()), |position| Err(Mistake::at(position, what)))
    }

    fn set_roads(
        &self,
        city: Option<&City>,
        radius_m: f64,
        state: LaneState,
    ) -> Checked<Vec<Command>> {
        let Some((city, position)) = city.zip(self.position.as_ref().map(|it| *it.get_ref()))
        else {
            return Ok(Vec::new());
        };
        let is_near = |it: throng::city::Fragment| {
            position.nearest_on(it.start, it.end).truncate().distance(position.level) <= radius_m
        };
        let lanes = city.lanes_around(position.level.into(), radius_m);
        let roads =
            lanes.filter(|lane| lane.kind() == LaneKind::Road && lane.fragments().any(is_near));
        let commands: Vec<_> =
            roads.map(|lane| Command::SetLane { lane: lane.id(), state }).collect();
        self.require(!commands.is_empty(), &format!("has no road within {radius_m} m"))?;
        Ok(commands)
    }

    fn call(&self, tables: &DemandTables, demand: &Demand, city: Option<&City>) -> Checked<Order> {
        let names = tables.responders.iter().map(|table| table.name.get_ref().as_str());
        let index =
            self.responders.as_ref().map(|name| find("responders", name, names)).transpose()?;
        let (level, responder) = (index.unwrap_or(0) as u8, demand.responders[index.unwrap_or(0)]);

        if let Some(count) =
            self.count.as_ref().filter(|count| count.get_ref().0 > responder.budget)
        {
            return Err(Mistake::at(
                count,
                format!("is more than their budget of {}", responder.budget),
            ));
        }
        let count = self.count.as_ref().map_or(responder.budget, |it| it.get_ref().0);
        let target = match &self.position {
            Some(position) => position.get_ref().in_city(city),
            None if self.pursues() => {
                return Ok(Order::Pursue { level, count, target: Target::observer(0) });
            }
            None => return Ok(Order::CancelCall { level }),
        };
        let drives = demand.archetypes[usize::from(responder.archetype)].kind
            == throng::demand::ArchetypeKind::Vehicle;
        let kind = if drives { Kind::Vehicle } else { Kind::Person };
        let is_near = city.is_none_or(|city| city.nearest_lane(target, kind, TARGET_M).is_some());
        self.require(
            is_near,
            &format!("is more than {TARGET_M} m from any lane for a {}", kind.name()),
        )?;
        Ok(Order::Call { level, count, target })
    }
}
