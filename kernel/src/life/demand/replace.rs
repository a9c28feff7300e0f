//! Replaces the demand of a running world. Items that are in both the old and the new demand keep their stubs and
//! state.

use std::collections::BTreeMap;

use throng_layouts::persist::{Persist, Reader};

use super::attendants::Duty;
use super::check::Checked;
use super::index::Index;
use super::{Demand, Sources};
use crate::city::CellId;
use crate::lifecycle::spawn::catalogue::{Catalogue, Mix};
use crate::state::ledger::Streets;
use crate::{City, PerKind};

/// Demand that has been validated against a city, so applying it cannot fail.
pub(crate) struct Prepared(Index);

impl Prepared {
    pub fn new(demand: Demand, city: &City) -> Checked<Self> {
        Index::new(demand, city).map(Self)
    }

    /// The demand of a new world.
    pub fn none() -> Self {
        Self(Index::default())
    }

    /// Decodes the output of [`Sources::encoded`].
    pub fn decode(bytes: &[u8], city: &City) -> Option<Self> {
        let mut demand = Demand::default();
        if !bytes.is_empty() {
            demand.read(&mut Reader(bytes)).ok()?;
        }
        Self::new(demand, city).ok()
    }
}

impl Sources {
    /// Matches posts and calls to lanes again after a cell has been loaded or unloaded.
    pub fn find_lanes_again(&mut self, city: &City, changed: CellId) {
        if !self.encoded().is_empty()
            && let Ok(same) = Prepared::new(self.index.demand.clone(), city)
        {
            self.put_back(same);
            self.state.must_review = true;
        }
        for (call, level) in self.state.calls.iter_mut().zip(&self.index.demand.responders) {
            if let (Some(call), Ok(kind)) = (call, self.index.demand.kind_of(level.archetype)) {
                call.find_lane_again(city, kind, changed);
            }
        }
    }

    /// Swaps in demand whose state is restored separately, and returns the previous demand.
    pub fn put_back(&mut self, Prepared(index): Prepared) -> Prepared {
        Prepared(std::mem::replace(&mut self.index, index))
    }

    /// Returns the previous demand.
    pub fn replace(
        &mut self,
        Prepared(new): Prepared,
        streets: &mut Streets,
        catalogue: &mut Catalogue,
    ) -> Prepared {
        let old = std::mem::replace(&mut self.index, new);
        let Self { index: new, state } = self;
        let entries: BTreeMap<u64, u32> = new.entries.iter().map(|it| it.key).zip(0..).collect();
        let same_scenario =
            |at: usize| old.demand.scenarios.get(at) == new.demand.scenarios.get(at);
        let same_level = |at: usize| old.demand.responders.get(at) == new.demand.responders.get(at);
        let carried = |duty: Duty| match duty {
            Duty::Member { entry, member } => {
                let was = &old.entries[entry as usize];
                let entry = *entries.get(&was.key)?;
                let row = &new.entries[entry as usize];
                let size = new.demand.communities[row.community as usize].entries
                    [row.entry as usize]
                    .size();
                ((was.archetype, was.kind) == (row.archetype, row.kind)
                    && usize::from(member) < size)
                    .then_some(Duty::Member { entry, member })
            }
            Duty::Scenario(point) => same_scenario(point as usize).then_some(duty),
            Duty::Responder(level) => same_level(level.into()).then_some(duty),
            Duty::None => None,
        };
        let rest = |at: usize| if same_scenario(at) { state.rests[at] } else { Default::default() };
        state.rests = (0..new.demand.scenarios.len()).map(rest).collect();
        let call = |at: usize| if same_level(at) { state.calls[at] } else { None };
        state.calls = (0..new.demand.responders.len()).map(call).collect();
        (state.is_about, state.phases_told) =
            (vec![false; new.members], vec![0; new.entries.len()]);
        (state.members, state.scenario_users) = (0, 0);
        state.must_review |= !(old.encoded.is_empty() && new.encoded.is_empty());
        for mut attendant in std::mem::take(&mut state.attendants) {
            attendant.duty = carried(attendant.duty).unwrap_or(Duty::None);
            state.enlist(new, attendant);
        }
        state.wildlife.update_habitats(&new.demand.habitats);
        state.props.carry_over(&old, new);

        for rules in &old.demand.zones {
            streets.rule_zone(rules.zone, PerKind::both(1.0), false);
        }
        *catalogue = catalogue_of(&new.demand, streets.zones.len());
        Prepared(old)
    }
}

fn mix_of(demand: &Demand, weights: impl Iterator<Item = (u16, f32)> + Clone) -> Mix {
    PerKind::from_fn(|kind| {
        let fits =
            |&(number, weight): &(u16, f32)| weight > 0.0 && demand.kind_of(number) == Ok(kind);
        weights.clone().filter(fits).collect()
    })
}

fn catalogue_of(demand: &Demand, zones: usize) -> Catalogue {
    let has_mixes = demand.zones.iter().any(|rules| !rules.mix.is_empty());
    let mut of_zones = vec![Mix::default(); if has_mixes { zones } else { 0 }];
    for rules in demand.zones.iter().filter(|rules| !rules.mix.is_empty()) {
        of_zones[usize::from(rules.zone)] = mix_of(demand, rules.mix.iter().copied());
    }
    let usual = mix_of(demand, (0..).zip(demand.archetypes.iter().map(|it| it.weight)));
    let classes = demand.archetypes.iter().map(|it| it.class).collect();
    Catalogue::new(
        (demand.archetypes.iter().map(|it| it.is_loaded).collect(), classes),
        usual,
        of_zones,
    )
}
