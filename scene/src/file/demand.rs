//! Converts the scene file's tables into demand. This runs twice: first without the city, so that a wrong name
//! is reported before a large city is built, and then with the city.

use std::ops::Range;

use throng::City;
use throng::demand::{
    Archetype, ArchetypeKind, Community, Demand, DemandBudgets, DemandError, Entry, Habitat, Prop,
    Responder, Scenario, Spot, TimePhase, ZoneRules,
};

use super::classes::ClassTables;
use super::demand_tables::*;
use super::mistake::{Checked, Mistake, advice, find};
use super::position::Position;
use super::spanned::Spanned;
use crate::bounds::{Degrees, Hour, Multiplier};

const ON_LANES: &[ArchetypeKind] = &[ArchetypeKind::Person, ArchetypeKind::Vehicle];
const MAX_ARCHETYPES: usize = 4096;
const MAX_LEVELS: usize = 256;

#[derive(Default)]
pub struct DemandTables {
    pub archetypes: Vec<ArchetypeTable>,
    pub zones: Vec<ZoneTable>,
    pub communities: Vec<CommunityTable>,
    pub scenarios: Vec<ScenarioTable>,
    pub habitats: Vec<HabitatTable>,
    pub responders: Vec<ResponderTable>,
    pub props: Vec<PropTable>,
    pub budgets: DemandBudgets,
    pub classes: ClassTables,
}

fn all<T, U>(tables: &[T], convert: impl FnMut(&T) -> Checked<U>) -> Checked<Vec<U>> {
    tables.iter().map(convert).collect()
}

pub(super) fn check_names<'a>(
    names: impl Iterator<Item = &'a Spanned<String>>,
    max: usize,
) -> Checked<()> {
    let mut seen = std::collections::BTreeSet::new();
    for name in names {
        if !seen.insert(name.get_ref()) {
            return Err(Mistake::at(name, format!("{:?} is taken", name.get_ref())));
        } else if seen.len() > max {
            return Err(Mistake::at(name, format!("more than {max} of these")));
        }
    }
    Ok(())
}

fn hours(given: &Option<Spanned<Vec<Hour>>>) -> Checked<[f32; 2]> {
    given.as_ref().map_or(Ok([0.0; 2]), |hours| match hours.get_ref()[..] {
        [from, until] => Ok([from.0, until.0]),
        _ => Err(Mistake::at(hours, "must be [from, until]")),
    })
}

pub(super) fn hourly(given: &Option<Spanned<Vec<Multiplier>>>) -> Checked<[f32; 24]> {
    given.as_ref().map_or(Ok([1.0; 24]), |list| {
        let what =
            format!("must have 24 numbers, one for each hour, and has {}", list.get_ref().len());
        let numbers = <[Multiplier; 24]>::try_from(&list.get_ref()[..]);
        numbers.map(|numbers| numbers.map(|number| number.0)).map_err(|_| Mistake::at(list, what))
    })
}

fn spot(
    city: Option<&City>,
    position: Position,
    heading: Option<Degrees>,
    activity: ActivityName,
) -> Spot {
    let mut spot = Spot::new(position.in_city(city));
    (spot.heading, spot.activity) = (heading.map_or(0.0, |it| it.0.to_radians()), activity.into());
    spot
}

impl DemandTables {
    pub fn demand(&self, city: Option<&City>) -> Checked<Demand> {
        check_names(self.archetypes.iter().map(|table| &table.name), MAX_ARCHETYPES)?;
        check_names(self.responders.iter().map(|table| &table.name), MAX_LEVELS)?;
        let mut demand = Demand::default();
        demand.budgets = self.budgets;
        demand.classes = self.classes.rows(city)?;
        demand.archetypes = all(&self.archetypes, |table| {
            let weight = table.weight.map_or(0.0, |weight| weight.0);
            let mut archetype = Archetype::new(table.name.get_ref(), table.kind.into(), weight);
            archetype.is_loaded = table.loaded.unwrap_or(true);
            let class = table
                .class
                .as_ref()
                .map(|name| find("class", name, demand.classes.iter().map(|it| &*it.name)));
            archetype.class = class.transpose()?.unwrap_or(0) as u8;
            Ok(archetype)
        })?;
        demand.zones = all(&self.zones, |table| self.zone(table, city))?;
        demand.communities = all(&self.communities, |table| {
            Ok(Community::new(
                table.name.get_ref(),
                all(&table.entries, |it| self.entry(it, city))?,
            ))
        })?;
        demand.scenarios = all(&self.scenarios, |table| self.scenario(table, city))?;
        demand.habitats = all(&self.habitats, |table| self.habitat(table, city))?;
        demand.responders = all(&self.responders, |table| {
            Ok(Responder::new(self.archetype(&table.archetype, ON_LANES)?, table.budget.0))
        })?;
        for table in &self.props {
            let archetype = self.archetype(&table.archetype, &[ArchetypeKind::Prop])?;
            for position in &table.positions {
                let mut prop =
                    Prop::new(demand.props.len() as u64, position.in_city(city), archetype);
                prop.real_m = table.real_m.map_or(prop.real_m, |m| m.0);
                demand.props.push(prop);
            }
        }
        Ok(demand)
    }

    /// Locates in the file the demand item that the world rejected.
    pub fn mistake(&self, refusal: &DemandError) -> Mistake {
        let entry = |community: usize, entry: usize| &self.communities[community].entries[entry];
        let span = match (refusal.list, &refusal.path[..]) {
            ("zones", &[zone]) => self.zones[zone].name.span(),
            ("classes", &[class]) => {
                let name =
                    self.classes.rows(None).ok().map(|mut rows| rows.swap_remove(class).name);
                let table = self
                    .classes
                    .classes
                    .iter()
                    .find(|table| Some(table.name.get_ref()) == name.as_ref());
                table.map_or(0..0, |table| table.name.span())
            }
            ("archetypes", &[archetype]) => self.archetypes[archetype].name.span(),
            ("scenarios", &[point]) => self.scenarios[point].position.span(),
            ("communities", &[community]) => self.communities[community].name.span(),
            ("communities", &[community, number]) => entry(community, number).name.span(),
            ("communities", &[community, number, phase, ref spot @ ..]) => {
                let phase = &entry(community, number).phases[phase];
                let spot = spot.first().zip(phase.get_ref().spots.as_ref());
                spot.map_or(phase.span(), |(&spot, spots)| spots[spot].span())
            }
            _ => return Mistake::over(0..0, refusal.to_string()),
        };
        Mistake::over(span, refusal.error.to_string())
    }

    fn archetype(&self, name: &Spanned<String>, kinds: &[ArchetypeKind]) -> Checked<u16> {
        self.archetype_at(name.get_ref(), name.span(), kinds)
    }

    fn archetype_at(
        &self,
        name: &str,
        span: Range<usize>,
        kinds: &[ArchetypeKind],
    ) -> Checked<u16> {
        let names = self.archetypes.iter().map(|table| table.name.get_ref().as_str());
        let what = match names.clone().position(|known| known == name) {
            Some(index) if kinds.contains(&self.archetypes[index].kind.into()) => {
                return Ok(index as u16);
            }
            Some(_) => {
                let kinds: Vec<_> =
                    kinds.iter().map(|kind| format!("{kind:?}").to_lowercase()).collect();
                format!("the kind of {name:?} must be {} here", kinds.join(" or "))
            }
            None if self.archetypes.is_empty() => {
                format!("unknown archetype {name:?}; add it to [[archetypes]]")
            }
            None => format!("unknown archetype {name:?}; {}", advice(name, names)),
        };
        Err(Mistake::over(span, what))
    }

    fn zone(&self, table: &ZoneTable, city: Option<&City>) -> Checked<ZoneRules> {
        let zone =
            city.map(|city| find("zone", &table.name, city.zones().iter().map(|it| &*it.name)));
        let mut rules = ZoneRules::new(zone.transpose()?.unwrap_or(0) as u16);
        rules.density.people = table.people.map_or(1.0, |scale| scale.0);
        rules.density.vehicles = table.vehicles.map_or(1.0, |scale| scale.0);
        rules.hourly.people = hourly(&table.people_hourly)?;
        rules.hourly.vehicles = hourly(&table.vehicles_hourly)?;
        rules.is_protected = table.protected.unwrap_or(false);
        for (name, weight) in table.mix.iter().flatten() {
            rules.mix.push((self.archetype_at(name, weight.span(), ON_LANES)?, weight.get_ref().0));
        }
        Ok(rules)
    }

    fn entry(&self, table: &EntryTable, city: Option<&City>) -> Checked<Entry> {
        let phases = all(&table.phases, |phase| {
            let PhaseTable { hour, quantity, ref spots, in_order, heading_deg, activity } =
                *phase.get_ref();
            let spots: Vec<_> = spots
                .iter()
                .flatten()
                .map(|it| spot(city, *it.get_ref(), heading_deg, activity))
                .collect();
            let quantity =
                quantity.map_or(spots.len().try_into().unwrap_or(u16::MAX), |count| count.0);
            let mut phase = TimePhase::new(hour.0, quantity, spots);
            phase.is_in_order = in_order.unwrap_or(true);
            Ok(phase)
        })?;
        Ok(Entry::new(table.name.get_ref(), self.archetype(&table.archetype, ON_LANES)?, phases))
    }

    fn scenario(&self, table: &ScenarioTable, city: Option<&City>) -> Checked<Scenario> {
        let spot = spot(city, *table.position.get_ref(), table.heading_deg, table.activity);
        let mut scenario = Scenario::new(spot, self.archetype(&table.archetype, ON_LANES)?);
        scenario.hours = hours(&table.hours)?;
        scenario.chance = table.chance.map_or(scenario.chance, |share| share.0);
        scenario.stay_seconds = table.stay_seconds.map_or(scenario.stay_seconds, |it| it.0);
        scenario.cooldown_seconds =
            table.cooldown_seconds.map_or(scenario.cooldown_seconds, |it| it.0);
        Ok(scenario)
    }

    fn habitat(&self, table: &HabitatTable, city: Option<&City>) -> Checked<Habitat> {
        let archetype = self.archetype(&table.archetype, &[ArchetypeKind::Animal])?;
        let mut habitat = Habitat::new(
            table.medium.into(),
            table.position.in_city(city),
            archetype,
            table.count.0,
        );
        habitat.hours = hours(&table.hours)?;
        habitat.radius_m = table.radius_m.map_or(habitat.radius_m, |m| m.0);
        habitat.depth_m = table.depth_m.map_or(habitat.depth_m, |m| m.0);
        habitat.range_m = table.range_m.map_or(habitat.range_m, |m| m.0);
        habitat.speed_mps = table.speed_mps.map_or(habitat.speed_mps, |speed| speed.0);
        habitat.shy_m = table.shy_m.map_or(habitat.shy_m, |m| m.0);
        Ok(habitat)
    }
}
