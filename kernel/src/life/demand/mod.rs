//! The population besides the background crowd: [communities](Community), [scenario points](Scenario),
//! [response units](Responder), [wildlife](Habitat) and [props](Prop). This module also has the types that shape the
//! crowd: [archetypes](Archetype), [zones](ZoneRules) and [volumes](Volume).
//!
//! A host describes them in a [`Demand`], and controls them with an [`Order`]. Only items near an observer are checked,
//! four times per second, so the other items cost nothing in a step.
//!
//! ```
//! # fn open(world: &mut throng::World) -> Result<(), throng::demand::DemandError> {
//! use throng::demand::*;
//!
//! let stalls = vec![Spot::new([20.0, 8.0, 0.0]), Spot::new([26.0, 8.0, 0.0])];
//! let day = vec![TimePhase::new(7.0, 2, stalls), TimePhase::new(18.0, 0, Vec::new())];
//! let mut demand = Demand::default();
//! demand.archetypes = vec![Archetype::new("vendor", ArchetypeKind::Person, 0.0)];
//! demand.communities = vec![Community::new("market", vec![Entry::new("vendors", 0, day)])];
//! world.set_demand(demand)?;
//! # Ok(()) }
//! ```

mod attendants;
pub(crate) mod check;
mod city_curves;
mod communities;
mod host;
mod index;
mod plan;
mod posts;
mod props;
mod pursuit;
mod replace;
mod responders;
mod scenarios;
mod validate;
mod wildlife;

use glam::Vec3Swizzles;
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::clock::TICKS_PER_SECOND;
use crate::life::behaviour::Minds;
use crate::life::vehicles::Fleet;
use crate::lifecycle::retire::{RETIRE_EVENTS, Retirer};
use crate::lifecycle::shelf::Shelf;
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::view::Watcher;
use crate::{HeldBack, Kind};
use attendants::Attendant;
use index::Index;
use props::Props;
use responders::Call;
use scenarios::Rest;
use wildlife::Wildlife;

pub use crate::base::api::demand::{Effect, Notice, Order, Volume};
pub use crate::base::api::prop::{Blockers, PropFacts, PropForm, Verdict};
pub use check::DemandError;
pub use host::Member;
pub use plan::{
    Archetype, ArchetypeKind, Community, Demand, DemandBudgets, Entry, Habitat, Medium, Prop,
    Responder, Scenario, Spot, TimePhase, ZoneRules,
};
pub(crate) use replace::Prepared;
pub use wildlife::Animal;

/// A zone's daily curve is applied in this many steps per hour.
const CURVE_STEPS: f32 = 4.0;

/// The demand, and the state of meeting it.
#[derive(Debug, Default)]
pub(crate) struct Sources {
    index: Index,
    pub state: State,
}

#[derive(Debug, Default, Persist)]
#[persist(in_place)]
pub(crate) struct State {
    attendants: Vec<Attendant>,
    /// How many attendants are community members, and how many use scenario points.
    members: u32,
    scenario_users: u32,
    /// The next attendant to update, and the fractional update carried over to the next step.
    cursor: u32,
    carry: f32,
    /// Whether each member is an attendant.
    is_about: Vec<bool>,
    /// For each entry, the phase last reported to the host, plus one.
    phases_told: Vec<u8>,
    rests: Vec<Rest>,
    /// Indexed by level.
    calls: Vec<Option<Call>>,
    wildlife: Wildlife,
    props: Props,
    /// Whether the next step checks everything, not only what is due.
    must_review: bool,
}

/// The state that a demand update reads and writes.
struct Round<'a> {
    context: &'a Context,
    retirer: Retirer<'a>,
    dots: &'a Dots,
    catalogue: &'a mut Catalogue,
    minds: &'a mut Minds,
    fleet: &'a mut Fleet,
    index: &'a Index,
    state: &'a mut State,
    changes_left: u32,
}

/// Converts a time to 64-bit ticks, so it may be long.
pub(crate) fn long_ticks(seconds: f32) -> u64 {
    (f64::from(seconds) * f64::from(TICKS_PER_SECOND)) as u64
}

impl Sources {
    /// The demand as bytes. Empty if there is no demand.
    pub fn encoded(&self) -> &[u8] {
        &self.index.encoded
    }

    pub fn reserve(&mut self, stubs: &mut Stubs, shelf: &mut Shelf) {
        let Self { index: Index { demand, members, .. }, state } = self;
        let max_members = (*members).min(demand.budgets.members as usize);
        let users = demand.scenarios.len().min(demand.budgets.scenario_users as usize);
        let units: usize = demand.responders.iter().map(|level| usize::from(level.budget)).sum();
        // Attendants from before a change of demand, or of a call, stay until their next update.
        let earlier = state.attendants.len();
        reserve_total(&mut state.attendants, earlier + max_members + users + 2 * units);
        state.wildlife.reserve(demand);
        state.props.reserve(demand);
        stubs.member_ids = max_members as u32;
        shelf.members = earlier + *members;
    }

    /// The stubs on duty, sorted.
    pub fn attendants(&self) -> Vec<crate::Handle> {
        let mut stubs: Vec<_> = self.state.attendants.iter().map(|it| it.stub).collect();
        stubs.sort_unstable();
        stubs
    }

    pub fn memory_bytes(&self) -> usize {
        let state = &self.state;
        self.index.memory_bytes()
            + allocated_bytes(&state.attendants)
            + allocated_bytes(&state.is_about)
            + allocated_bytes(&state.phases_told)
            + allocated_bytes(&state.rests)
            + state.wildlife.memory_bytes()
            + state.props.memory_bytes()
    }

    /// Ends the calls and removes the animals immediately, as all other members are about to be removed.
    pub fn reset(&mut self) {
        self.state.calls.fill(None);
        self.state.rests.iter_mut().for_each(|rest| rest.until = 0);
        self.state.wildlife.clear();
        self.state.must_review = true;
    }

    /// Runs before the spawn phase, which then serves the spawn requests in the same step.
    pub fn tend<'a>(
        &'a mut self,
        retirer: Retirer<'a>,
        dots: &'a Dots,
        catalogue: &'a mut Catalogue,
        minds: &'a mut Minds,
        fleet: &'a mut Fleet,
    ) {
        let context = retirer.context;
        retirer.traffic.streets.expire_volumes(&context.city, context.clock.elapsed);
        let Self { index, state } = self;
        city_curves::follow(context, retirer.traffic.streets, &index.demand);
        if index.encoded.is_empty() && state.attendants.is_empty() && state.wildlife.is_empty() {
            return;
        }
        let boost = if context.view.fill.is_active { context.config.limits.fill_boost } else { 1 };
        let is_all_due = std::mem::take(&mut state.must_review) || context.view.has_jumped;
        let changes_left = index.demand.budgets.changes.saturating_mul(boost);

        let mut round =
            Round { context, retirer, dots, catalogue, minds, fleet, index, state, changes_left };
        if is_all_due || context.clock.is_turn(0) {
            follow_curves(context, round.retirer.traffic.streets, &index.demand);
            round.track_quarries();
            round.answer_calls();
            round.review_props();
        }
        round.tend_attendants(is_all_due);
        round.move_animals(is_all_due);
        for (number, watcher) in (1..).zip(&context.view.watchers) {
            if context.may_spawn() && (is_all_due || context.clock.is_turn(number)) {
                round.visit(watcher);
            }
        }
    }
}

/// Sets each zone's multipliers for the time of day.
fn follow_curves(context: &Context, streets: &mut Streets, demand: &Demand) {
    let hour = (context.clock.hour as f32 * CURVE_STEPS).floor() / CURVE_STEPS;
    for rules in &demand.zones {
        let scale = crate::PerKind::from_fn(|kind| {
            let [from, to] = [0, 1].map(|ahead| rules.hourly[kind][(hour as usize + ahead) % 24]);
            let own = city_curves::factor(context, rules.zone, kind);
            rules.density[kind] * (from + (to - from) * hour.fract()) * own
        });
        streets.rule_zone(rules.zone, scale, rules.is_protected);
    }
}

impl Round<'_> {
    /// Meets the demand round one observer.
    fn visit(&mut self, watcher: &Watcher) {
        let (index, eye) = (self.index, watcher.sight.eye.xy());
        let reach_m = Kind::ON_LANES.map(|kind| {
            let reach = &watcher.reach[kind];
            reach.keyhole.in_view_outer_m + reach.keyhole.centre.distance(eye)
        });
        let reach_m = reach_m[0].max(reach_m[1]);
        if !self.context.is_replica() {
            index
                .entry_sites
                .around(eye, reach_m)
                .for_each(|entry| self.visit_entry(watcher, entry));
            index
                .scenario_sites
                .around(eye, reach_m)
                .for_each(|it| self.visit_scenario(watcher, it));
        }
        let habitats = index.habitat_sites.around(watcher.position.xy(), index.habitat_reach_m);
        habitats.for_each(|habitat| self.visit_habitat(watcher, habitat));
    }

    /// A look for a member of an archetype. For a vehicle, the look is from that archetype's class.
    fn look_of(&self, kind: Kind, archetype: u16, seed: u16) -> u16 {
        let class =
            self.index.demand.archetypes.get(usize::from(archetype)).map_or(0, |it| it.class);
        let has_class = kind == Kind::Vehicle && self.context.classes.are_own();
        has_class.then(|| self.context.classes.look_for(class, seed)).flatten().unwrap_or(seed)
    }

    fn hour(&self) -> f32 {
        self.context.clock.hour as f32
    }

    /// Spends one of the step's changes. Returns whether one was left and there is room for its events.
    fn may_change(&mut self) -> bool {
        if self.changes_left == 0 {
            self.retirer.report.hold_back(HeldBack::DEMAND);
            return false;
        }
        self.changes_left -= 1;
        self.retirer.report.has_room(RETIRE_EVENTS)
    }
}
