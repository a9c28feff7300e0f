//! Validates the changes that are waiting for a sync point. Unsafe code relies on every component
//! that a plan adds having a queued value.

use throng_layouts::{Archetypes, Signature, Tally, bits_of};

use super::{DESTROY, MAX_PLANS, NO_PLAN, Plan, PlanId, Reassignments, WORDS_PER_BLOCK};
use crate::Handle;
use crate::base::error::{Error, ensure};
use crate::ecs::systems::changes::record::{Log, Op, Record};
use crate::ecs::systems::registry::Registry;
use crate::ecs::systems::tags::{HOST_BITS, SKIPS};
use crate::state::stubs::Stubs;

impl Reassignments {
    /// Whether the table has never been used.
    pub fn is_unused(&self) -> bool {
        self.plans.known.keys().is_empty()
            && self.plans.last.is_none()
            && [self.of_entities.len(), self.marks.len(), self.is_marked.len()] == [0; 3]
            && [self.of_stubs.len(), self.stub_positions.len()] == [0; 2]
    }

    /// The tables must be valid.
    pub fn validate(
        &self,
        (entities, stubs): (&Archetypes, &Stubs),
        registry: &Registry,
    ) -> Result<(), Error> {
        let (plans, tables) = (self.plans.known.keys(), entities.tables().len());
        let fits = self.of_entities.len() == entities.handles().capacity()
            && (self.marks.len(), self.is_marked.len()) == (tables * WORDS_PER_BLOCK, tables)
            && self.stub_positions.len() == stubs.slots.len();
        ensure(fits, "changes", "they must have an entry for each handle and table")?;
        let changeable = registry.host_bits() | SKIPS;
        let all = Plan { added: Signature::MAX, removed: Signature::MAX };
        let is_known = |id: PlanId| usize::from(id) < plans.len();
        let is_sound = plans.starts_with(&[Plan::default(), all])
            && plans.len() <= MAX_PLANS
            && plans[2..].iter().all(|plan| (plan.added | plan.removed) & !changeable == 0)
            && self.plans.last.is_none_or(|(change, result)| self.plans.leads_to(change, result))
            && self.of_entities.iter().copied().all(is_known)
            && self.of_stubs.iter().all(|&(stub, id)| is_known(id) && !stub.0.is_entity());
        ensure(is_sound, "changes.plans", "each must be known, and of registered components")?;

        let is_placed = |(&(stub, _), position): (&(Handle, PlanId), u32)| {
            self.stub_positions.get(stub.0.index()) == Some(&position)
        };
        ensure(
            self.of_stubs.iter().zip(0..).all(is_placed),
            "changes.stubs",
            "each must be indexed",
        )?;
        self.validate_marks(entities)?;
        ensure(
            self.is_pending || self.planned(entities).next().is_none(),
            "changes",
            "they must be pending",
        )
    }

    fn planned(&self, entities: &Archetypes) -> impl Iterator<Item = (Handle, PlanId)> {
        let planned = self.of_entities.iter().enumerate().filter(|it| *it.1 != NO_PLAN);
        let planned = planned.map(|(index, &id)| (Handle(entities.handles().handle_at(index)), id));
        planned.chain(self.of_stubs.iter().copied())
    }

    /// Checks valid plans against a valid log. It allocates.
    pub fn validate_values(&self, entities: &Archetypes, log: &Log) -> Result<(), Error> {
        let additions = Record::all(log.bytes()).filter(|record| record.op == Op::Add);
        let mut queued: Vec<_> = additions.map(|record| (record.target, record.number)).collect();
        queued.sort_unstable();
        let has_values = self.planned(entities).all(|(target, id)| {
            let mut added = bits_of(self.plans.get(id).added & HOST_BITS);
            id == DESTROY || added.all(|bit| queued.binary_search(&(target, bit)).is_ok())
        });
        ensure(has_values, "changes.values", "each component that is added must have a value")
    }

    /// Checks that exactly the rows with a plan are marked, and that their tables are marked.
    fn validate_marks(&self, entities: &Archetypes) -> Result<(), Error> {
        let mut planned = Tally::default();
        for (index, _) in self.of_entities.iter().enumerate().filter(|it| *it.1 != NO_PLAN) {
            let place =
                entities.handles().live_value_at(index).filter(|it| self.is_marked[it.table()]);
            let first_row =
                |table: usize| entities.labels()[table].first_block as usize * WORDS_PER_BLOCK * 64;
            planned.add(place.map_or(u64::MAX, |it| (first_row(it.table()) + it.row()) as u64), 1);
        }
        let words = self.marks.iter().zip((0_u64..).step_by(64));
        let marked = words.flat_map(|(&word, first)| {
            throng_layouts::set_bits(word).map(move |bit| first + bit as u64)
        });
        let is_in_use =
            |table: usize| !entities.tables()[table].is_empty() && table < entities.labels().len();
        let is_sound = planned == Tally::of(marked)
            && self
                .is_marked
                .iter()
                .enumerate()
                .all(|(table, &is_marked)| !is_marked || is_in_use(table));
        ensure(is_sound, "changes.marks", "exactly the rows with a plan must be marked")
    }
}
