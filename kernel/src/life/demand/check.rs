//! Validates demand before any of it is applied.

use std::collections::BTreeSet;

use super::{ArchetypeKind, Community, Demand, Entry, Habitat, Scenario, Spot, ZoneRules};
use crate::base::classes::MAX_CLASSES;
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, Problem, at_most, in_range, require};
use crate::city::MAX_COORDINATE_M;
use crate::{City, Kind};

/// The maximum length of any list, and the maximum total number of members and of spots.
pub(super) const MAX_ITEMS: u32 = 1_000_000;
const MAX_TOGETHER: f64 = 1024.0;
const DAY_SECONDS: f64 = 86_400.0;

/// Why a [`Demand`] was rejected, and where the fault is. The world keeps its previous demand.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{list}{}: {error}", .path.iter().map(|index| format!("[{index}]")).collect::<String>())]
#[non_exhaustive]
pub struct DemandError {
    /// The field of [`Demand`], such as `communities`.
    pub list: &'static str,
    /// The index in that list, followed by the indices of the entry, phase and spot where they apply.
    pub path: Vec<usize>,
    /// What is wrong there.
    pub error: Error,
}

pub(super) type Checked<T = ()> = Result<T, DemandError>;

pub(crate) fn at(list: &'static str, path: &[usize]) -> impl FnOnce(Error) -> DemandError {
    move |error| DemandError { list, path: path.to_vec(), error }
}

fn each<'a, T>(
    list: &'static str,
    (items, max_len): (&'a [T], u32),
    mut check: impl FnMut(&'a T) -> Result<(), Error>,
) -> Checked {
    at_most("length", items.len(), max_len).map_err(at(list, &[]))?;
    items.iter().enumerate().try_for_each(|(index, item)| check(item).map_err(at(list, &[index])))
}

fn in_city(field: &'static str, point: [f64; 3]) -> Result<(), Error> {
    in_range(field, point, -MAX_COORDINATE_M..=MAX_COORDINATE_M)
}

fn check_spot(spot: &Spot) -> Result<(), Error> {
    in_city("position", spot.position)?;
    in_range("heading", [spot.heading], -1.0e6..=1.0e6)
}

impl Demand {
    /// Checks everything except that the spots are near lanes.
    pub(super) fn check(&self, city: &City) -> Checked {
        let budgets = &self.budgets;
        let counts = [budgets.members, budgets.scenario_users, budgets.animals, budgets.real_props];
        in_range("count", counts, 0.0..=MAX_ITEMS.into()).map_err(at("budgets", &[]))?;
        in_range("changes", [budgets.changes], 1.0..=MAX_ITEMS.into())
            .map_err(at("budgets", &[]))?;
        let mut names = BTreeSet::new();
        each("classes", (&self.classes, MAX_CLASSES as u32), |class| {
            require(names.insert(&class.name), "name", Problem::Taken)?;
            class.check(city.zones().len())
        })?;
        each("archetypes", (&self.archetypes, MAX_ARCHETYPES as u32), |archetype| {
            in_range(
                "class",
                [archetype.class],
                0.0..=self.classes.len().saturating_sub(1) as f64,
            )?;
            in_range("weight", [archetype.weight], 0.0..=1.0e6)
        })?;
        let mut zones = BTreeSet::new();
        each("zones", (&self.zones, MAX_ITEMS), |rules| {
            require(zones.insert(rules.zone), "zone", Problem::Taken)?;
            self.check_zone(rules, city)
        })?;
        self.check_communities()?;
        each("scenarios", (&self.scenarios, MAX_ITEMS), |it| self.check_scenario(it))?;
        each("habitats", (&self.habitats, MAX_ITEMS), |it| self.check_habitat(it))?;
        each("responders", (&self.responders, 256), |level| {
            self.kind_of(level.archetype)?;
            in_range("budget", [level.budget], 0.0..=MAX_TOGETHER)
        })?;
        let mut ids = BTreeSet::new();
        each("props", (&self.props, MAX_ITEMS), |prop| {
            require(ids.insert(prop.id), "id", Problem::Taken)?;
            self.check_archetype(prop.archetype, ArchetypeKind::Prop)?;
            in_city("position", prop.position)?;
            in_range("real_m", [prop.real_m], 0.0..=500.0)
        })
    }

    /// The kind of an archetype. Fails unless it is a person or a vehicle.
    pub(crate) fn kind_of(&self, archetype: u16) -> Result<Kind, Error> {
        let listed = self.archetypes.get(usize::from(archetype));
        listed
            .and_then(|it| it.kind.on_lanes())
            .ok_or(Error::new("archetype", Problem::NotApplicable))
    }

    fn check_archetype(&self, archetype: u16, kind: ArchetypeKind) -> Result<(), Error> {
        let fits = self.archetypes.get(usize::from(archetype)).is_some_and(|it| it.kind == kind);
        require(fits, "archetype", Problem::NotApplicable)
    }

    fn check_zone(&self, rules: &ZoneRules, city: &City) -> Result<(), Error> {
        require(usize::from(rules.zone) < city.zones().len(), "zone", Problem::NotInCity)?;
        in_range("density", rules.density.values(), 0.0..=100.0)?;
        in_range("hourly", rules.hourly.values().into_iter().flatten(), 0.0..=100.0)?;
        at_most("mix", rules.mix.len(), MAX_ARCHETYPES as u32)?;
        rules.mix.iter().try_for_each(|&(archetype, weight)| {
            self.kind_of(archetype)?;
            in_range("mix", [weight], 0.0..=1.0e6)
        })
    }

    fn check_communities(&self) -> Checked {
        let (mut names, mut members, mut spots) = (BTreeSet::new(), 0, 0);
        each("communities", (&self.communities, MAX_ITEMS), |Community { name, entries }| {
            let phases = entries.iter().flat_map(|entry| &entry.phases);
            members += entries.iter().map(|entry| entry.size().max(1)).sum::<usize>();
            spots += phases.map(|phase| phase.spots.len()).sum::<usize>();
            at_most("members", members, MAX_ITEMS)?;
            at_most("spots", spots, MAX_ITEMS)?;
            require(names.insert(name), "name", Problem::Taken)
        })?;
        for (community, Community { entries, .. }) in self.communities.iter().enumerate() {
            let mut names = BTreeSet::new();
            for (index, entry) in entries.iter().enumerate() {
                require(names.insert(&entry.name), "name", Problem::Taken)
                    .and(self.kind_of(entry.archetype))
                    .and(in_range("phases' length", [entry.phases.len() as f64], 1.0..=255.0))
                    .map_err(at("communities", &[community, index]))?;
                check_phases(entry, [community, index])?;
            }
        }
        Ok(())
    }

    fn check_scenario(&self, scenario: &Scenario) -> Result<(), Error> {
        self.kind_of(scenario.archetype)?;
        check_spot(&scenario.spot)?;
        in_range("hours", scenario.hours, 0.0..=24.0)?;
        in_range("chance", [scenario.chance], 0.0..=1.0)?;
        in_range("stay_seconds", [scenario.stay_seconds], 0.0..=DAY_SECONDS)?;
        in_range("cooldown_seconds", [scenario.cooldown_seconds], 0.0..=DAY_SECONDS)
    }

    fn check_habitat(&self, habitat: &Habitat) -> Result<(), Error> {
        self.check_archetype(habitat.archetype, ArchetypeKind::Animal)?;
        in_city("centre", habitat.centre)?;
        in_range("radius_m", [habitat.radius_m], 1.0..=1000.0)?;
        in_range("depth_m", [habitat.depth_m], 0.0..=1000.0)?;
        in_range("range_m", [habitat.range_m], 0.0..=2000.0)?;
        in_range("speed_mps", [habitat.speed_mps], 0.0..=30.0)?;
        in_range("shy_m", [habitat.shy_m], 0.0..=100.0)?;
        in_range("hours", habitat.hours, 0.0..=24.0)?;
        in_range("count", [habitat.count], 0.0..=MAX_TOGETHER)
    }
}

impl Entry {
    /// The number of members in the entry.
    pub(super) fn size(&self) -> usize {
        self.phases.iter().map(|phase| phase.quantity).max().unwrap_or(0).into()
    }
}

fn check_phases(entry: &Entry, [community, index]: [usize; 2]) -> Checked {
    let mut last_hour = -1.0;
    for (number, phase) in entry.phases.iter().enumerate() {
        in_range("hour", [phase.hour], 0.0..=24.0)
            .and(require(phase.hour > last_hour, "hour", Problem::OutOfOrder))
            .and(in_range("quantity", [phase.quantity], 0.0..=MAX_TOGETHER))
            .and(require(phase.quantity == 0 || !phase.spots.is_empty(), "spots", Problem::Missing))
            .map_err(at("communities", &[community, index, number]))?;
        for (place, spot) in phase.spots.iter().enumerate() {
            check_spot(spot).map_err(at("communities", &[community, index, number, place]))?;
        }
        last_hour = phase.hour;
    }
    Ok(())
}
