//! Schedules props: forced props and then the nearest props are real, up to the budget.

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Tally, allocated_bytes, reserve_total};

use super::index::Index;
use super::{Demand, Effect, Notice, Round, Sources, long_ticks};
use crate::base::api::prop::{Blockers, PropFacts, PropForm, Verdict};
use crate::base::error::{Error, Problem, require};
use crate::city::CellId;
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::report::Subject;
use crate::state::view::Transition;
use crate::{EventKind, HeldBack};

/// A real prop's distance is scaled by this, so that no prop is converted back and forth.
const REAL_SHARE: f32 = 0.8;
const FORCING: Blockers = Blockers::PINNED_REAL.union(Blockers::NEEDED_BY_SCRIPT);

#[derive(Clone, Copy, Debug, Persist)]
struct PropState {
    /// Includes only the blockers that the host set.
    facts: PropFacts,
    /// The tick until which no conversion is requested, after the host has failed one.
    rests_until: u64,
    is_engaged: bool,
}

impl PropState {
    const NEW: Self = Self {
        facts: PropFacts {
            form: Some(PropForm::Dummy),
            representation: Some(PropForm::Dummy),
            pending: None,
            serial: 0,
            blockers: Blockers::empty(),
        },
        rests_until: 0,
        is_engaged: false,
    };

    /// Whether the prop counts against the budget.
    fn is_real(&self) -> bool {
        [self.facts.form, self.facts.pending].contains(&Some(PropForm::Real))
    }
}

#[derive(Debug, Default, Persist)]
pub(super) struct Props {
    states: Vec<PropState>,
    /// The props that are real, pending or forced. They are reviewed wherever they are.
    engaged: Vec<u32>,
    last_serial: u32,
    /// Each prop's distance during a review. Infinite between reviews.
    #[persist(skip)]
    distances_m: Vec<f32>,
    #[persist(skip)]
    ranked: Vec<(u32, u32)>,
}

impl Props {
    pub fn reserve(&mut self, demand: &Demand) {
        self.distances_m.resize(demand.props.len(), f32::INFINITY);
        reserve_total(&mut self.engaged, demand.props.len());
        reserve_total(&mut self.ranked, demand.props.len());
    }

    pub fn is_sound(&self, props: usize) -> bool {
        let engaged = (0_u32..).zip(&self.states).filter(|it| it.1.is_engaged).map(|it| it.0);
        self.states.len() == props && Tally::of(engaged) == Tally::of(self.engaged.iter().copied())
    }

    /// Keeps the state of each prop whose id is in both the old and the new demand.
    pub fn carry_over(&mut self, old: &Index, new: &Index) {
        let state = |id| old.find_prop(id).map_or(PropState::NEW, |at| self.states[at]);
        self.states = new.demand.props.iter().map(|prop| state(prop.id)).collect();
        self.engaged =
            (0..).zip(&self.states).filter(|it| it.1.is_engaged).map(|it| it.0).collect();
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.states)
            + allocated_bytes(&self.engaged)
            + allocated_bytes(&self.distances_m)
            + allocated_bytes(&self.ranked)
    }

    fn engage(&mut self, prop: usize) {
        if !std::mem::replace(&mut self.states[prop].is_engaged, true) {
            self.engaged.push(prop as u32);
        }
    }

    /// Adds a prop to the review. Unwanted props have the distance `f32::MAX`, so they sort last.
    fn enter(&mut self, prop: usize, distance_m: f32) {
        if self.distances_m[prop] == f32::INFINITY {
            self.ranked.push((0, prop as u32));
        }
        self.distances_m[prop] = self.distances_m[prop].min(distance_m);
    }

    /// Lists the props that are near, forced or engaged: forced props first, and then the nearest.
    fn rank(&mut self, context: &Context, streets: &Streets, index: &Index) {
        let point = |prop: usize| DVec3::from(index.demand.props[prop].position).as_vec3();
        self.ranked.clear();
        for place in 0..self.engaged.len() {
            let prop = self.engaged[place] as usize;
            let is_forced = self.states[prop].facts.blockers.intersects(FORCING);
            self.enter(prop, if is_forced { 0.0 } else { f32::MAX });
        }
        for volume in streets.volumes().filter(|it| it.effect == Effect::ForceReal) {
            let centre = DVec3::from(volume.position).as_vec3().xy();
            let inside = index.prop_sites.around(centre, volume.radius_m);
            inside.filter(|&prop| volume.holds(point(prop))).for_each(|prop| self.enter(prop, 0.0));
        }
        for watcher in &context.view.watchers {
            for prop in
                index.prop_sites.around(watcher.position.xy(), index.prop_reach_m / REAL_SHARE)
            {
                let share = if self.states[prop].is_real() { REAL_SHARE } else { 1.0 };
                let distance_m = point(prop).distance(watcher.position) * share;
                if distance_m < index.demand.props[prop].real_m {
                    self.enter(prop, 1.0 + distance_m);
                }
            }
        }
        for (key, prop) in &mut self.ranked {
            *key =
                std::mem::replace(&mut self.distances_m[*prop as usize], f32::INFINITY).to_bits();
        }
        self.ranked.sort_unstable();
    }

    fn facts(
        &self,
        context: &Context,
        streets: &Streets,
        catalogue: &Catalogue,
        index: &Index,
        prop: usize,
    ) -> PropFacts {
        let (mut facts, prop) = (self.states[prop].facts, &index.demand.props[prop]);
        let point: Vec3 = DVec3::from(prop.position).as_vec3();
        let cell = context.city.find_cell(CellId::at(prop.position[0], prop.position[1]));
        let is_out = cell.is_some_and(|cell| !streets.is_loaded(cell));
        let (mut volumes, mut watchers) = (streets.volumes(), context.view.watchers.iter());
        for (blocker, applies) in [
            (Blockers::STREAMING, is_out && facts.form == Some(PropForm::Dummy)),
            (Blockers::ASSET_NOT_READY, !catalogue.is_loaded(prop.archetype)),
            (
                Blockers::PINNED_REAL,
                volumes.any(|it| it.effect == Effect::ForceReal && it.holds(point)),
            ),
            (Blockers::VISIBLE, context.transition_off_lanes(point, 0.0) == Transition::Wait),
            (
                Blockers::SCOPED,
                watchers.any(|it| it.observer.zoom > 1.0 && it.sight.sees(point, 1.0)),
            ),
            (Blockers::REPLAY, context.is_replaying()),
        ] {
            facts.blockers |= if applies { blocker } else { Blockers::empty() };
        }
        facts
    }
}

impl Sources {
    pub(crate) fn prop_facts(
        &self,
        context: &Context,
        streets: &Streets,
        catalogue: &Catalogue,
        id: u64,
    ) -> PropFacts {
        let facts = |prop| self.state.props.facts(context, streets, catalogue, &self.index, prop);
        self.index.find_prop(id).map(facts).unwrap_or_default()
    }

    /// The id and blockers of each prop on which the host has set blockers.
    pub fn blocked_props(&self) -> impl Iterator<Item = (u64, Blockers)> {
        let props = self.index.demand.props.iter().zip(&self.state.props.states);
        props.map(|(prop, state)| (prop.id, state.facts.blockers)).filter(|it| !it.1.is_empty())
    }

    /// Changes the facts that the host has reported for a prop.
    pub(super) fn change_prop(
        &mut self,
        id: u64,
        change: impl FnOnce(&mut PropFacts),
    ) -> Result<(), Error> {
        let prop = self.index.find_prop(id).ok_or(Error::new("prop", Problem::Stale))?;
        change(&mut self.state.props.states[prop].facts);
        self.state.props.engage(prop);
        Ok(())
    }

    pub(super) fn resolve_prop(
        &mut self,
        context: &Context,
        (id, serial): (u64, u32),
        is_converted: bool,
    ) -> Result<(), Error> {
        let prop = self.index.find_prop(id).ok_or(Error::new("prop", Problem::Stale))?;
        let PropState { facts, rests_until, .. } = &mut self.state.props.states[prop];
        require(facts.pending.is_some() && facts.serial == serial, "serial", Problem::Stale)?;
        if is_converted {
            (facts.form, facts.representation) = (facts.pending, facts.pending);
        } else {
            *rests_until = context.clock.elapsed + long_ticks(context.config.actors.retry_seconds);
        }
        facts.pending = None;
        Ok(())
    }
}

impl Round<'_> {
    pub(super) fn review_props(&mut self) {
        let (context, index) = (self.context, self.index);
        if index.demand.props.is_empty() {
            return;
        }
        let (props, budget) = (&mut self.state.props, index.demand.budgets.real_props as usize);
        props.rank(context, self.retirer.traffic.streets, index);
        let mut real =
            props.engaged.iter().filter(|&&at| props.states[at as usize].is_real()).count();
        let wanted = props.ranked.partition_point(|&(key, _)| key < f32::MAX.to_bits());
        if wanted > budget {
            self.retirer.report.hold_back(HeldBack::DEMAND);
        }
        for place in 0..props.ranked.len() {
            let prop = self.state.props.ranked[place].1 as usize;
            if place >= wanted.min(budget) {
                self.convert(prop, PropForm::Dummy);
            } else if real < budget {
                real += usize::from(self.convert(prop, PropForm::Real));
            }
        }
        let Props { engaged, states, .. } = &mut self.state.props;
        engaged.retain(|&prop| {
            let state = &mut states[prop as usize];
            state.is_engaged = state.is_real() || state.facts.blockers.intersects(FORCING);
            state.is_engaged
        });
    }

    /// Asks the host for a conversion, if the verdict and the step's budget allow it.
    fn convert(&mut self, prop: usize, to: PropForm) -> bool {
        let (context, state) = (self.context, &self.state.props.states[prop]);
        let facts = || {
            self.state.props.facts(
                context,
                self.retirer.traffic.streets,
                self.catalogue,
                self.index,
                prop,
            )
        };
        // The host's own facts are usually enough to reject the conversion.
        if state.facts.verdict(to) != Verdict::Allowed || context.clock.elapsed < state.rests_until
        {
            return false;
        }
        let verdict = facts().verdict(to);
        if verdict == Verdict::Blocked(Blockers::ASSET_NOT_READY) {
            self.catalogue.ask_for(self.index.demand.props[prop].archetype);
        }
        if verdict != Verdict::Allowed || !self.may_change() {
            return false;
        }
        let props = &mut self.state.props;
        props.last_serial = props.last_serial.wrapping_add(1);
        let (serial, facts) = (props.last_serial, &mut props.states[prop].facts);
        (facts.pending, facts.serial) = (Some(to), serial);
        props.engage(prop);
        let notice = Notice::ConvertProp { prop: self.index.demand.props[prop].id, serial, to };
        self.retirer.report.emit(Subject::default(), EventKind::Demand(notice));
        true
    }
}
