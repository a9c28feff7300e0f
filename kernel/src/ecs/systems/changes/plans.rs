//! The reassignment table. For each stub and entity, it merges all changes since the last sync
//! point into one plan. Equal plans share an id, so a row costs two bytes, and sorting groups rows
//! into batches.

mod dry_run;
mod validate;

use throng_derive::Persist;
use throng_layouts::{
    Archetypes, BLOCK_ROWS, Interner, Place, Signature, allocated_bytes, reserve_total, set_bits,
};

use super::record::Op;
use crate::Handle;
use crate::ecs::systems::tags::SKIPS;
use crate::ecs::systems::{Fault, Phases};

/// The maximum number of distinct plans at one sync point, including intermediate plans.
const MAX_PLANS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Persist)]
pub(crate) struct Plan {
    pub added: Signature,
    pub removed: Signature,
}

pub(crate) type PlanId = u16;
pub(crate) const NO_PLAN: PlanId = 0;
pub(crate) const DESTROY: PlanId = 1;
/// Marks a plan that failed for lack of room, until its queued values have been skipped.
pub(crate) const REFUSED: PlanId = PlanId::MAX;

#[derive(Debug, Default, Persist)]
#[persist(in_place)]
pub(crate) struct Plans {
    known: Interner<Plan>,
    /// Caches the last change and its result, because a batch repeats the same change.
    last: Option<((PlanId, Op, u8), PlanId)>,
}

impl Plans {
    #[inline]
    pub fn get(&self, id: PlanId) -> Plan {
        self.known.keys()[usize::from(id)]
    }

    pub fn clear(&mut self) {
        self.known.reserve(MAX_PLANS);
        self.known.truncate(0);
        self.known.push(Plan::default());
        self.known.push(Plan { added: Signature::MAX, removed: Signature::MAX });
        self.last = None;
    }

    /// The plan that results from applying a change to a plan.
    #[inline(always)]
    fn after(&mut self, change: (PlanId, Op, u8)) -> Result<PlanId, Fault> {
        match self.last {
            Some((last, result)) if last == change => Ok(result),
            _ => self.intern_result(change).inspect(|&result| self.last = Some((change, result))),
        }
    }

    /// Whether both plans are known, and applying the change to the first gives `result`.
    fn leads_to(&self, change @ (id, op, number): (PlanId, Op, u8), result: PlanId) -> bool {
        let is_bit = !matches!(op, Op::Add | Op::Remove) || u32::from(number) < Signature::BITS;
        usize::from(id.max(result)) < self.known.keys().len()
            && is_bit
            && self.changed(change) == Ok(self.get(result))
    }

    fn intern_result(&mut self, change: (PlanId, Op, u8)) -> Result<PlanId, Fault> {
        let plan = self.changed(change)?;
        match self.known.find(&plan) {
            Some(id) => Ok(id as PlanId),
            None if self.known.keys().len() < MAX_PLANS => Ok(self.known.push(plan) as PlanId),
            None => Err(Fault::Full { limit: "the limit of 16,384 different changes at once" }),
        }
    }

    fn changed(&self, (id, op, number): (PlanId, Op, u8)) -> Result<Plan, Fault> {
        let Plan { added, removed } = self.get(id);
        let (set, unset) = match op {
            Op::Destroy => return Ok(self.get(DESTROY)),
            _ if id == DESTROY => return Err(Fault::Leaving),
            Op::Add => (1 << number, 0),
            Op::Remove if added >> number & 1 != 0 => return Err(Fault::AddedThenRemoved),
            Op::Remove => (0, 1 << number),
            Op::Leave => (number.into(), 0),
            Op::SetPhases => (Phases::from_bits_retain(number).skips()?.into(), SKIPS),
            Op::Send | Op::Clone | Op::Void => return Ok(self.get(id)),
        };
        Ok(Plan { added: added & !unset | set, removed: (removed | unset) & !set })
    }
}

const WORDS_PER_BLOCK: usize = BLOCK_ROWS / 64;

#[derive(Debug, Default, Persist)]
#[persist(in_place)]
pub(crate) struct Reassignments {
    pub plans: Plans,
    /// Each entity's plan, indexed by its handle's index.
    pub of_entities: Vec<PlanId>,
    /// A bit for each entity row that has a plan. A table's bits are at the position of its blocks.
    marks: Vec<u64>,
    /// Whether each table has any marked row.
    is_marked: Vec<bool>,
    /// The stubs that have a plan. `stub_positions` maps a handle's index to a candidate position
    /// in this list.
    pub of_stubs: Vec<(Handle, PlanId)>,
    stub_positions: Vec<u32>,
    pub is_pending: bool,
}

impl Reassignments {
    pub fn reserve(&mut self, entities: usize, tables: usize, stub_handles: usize) {
        if self.plans.known.keys().is_empty() {
            self.plans.clear();
        }
        self.of_entities.resize(entities, NO_PLAN);
        self.marks.resize(tables * WORDS_PER_BLOCK, 0);
        self.is_marked.resize(tables, false);
        self.stub_positions.resize(stub_handles, 0);
        reserve_total(&mut self.of_stubs, stub_handles);
    }

    #[inline(always)]
    pub fn plan_entity(
        &mut self,
        index: usize,
        (place, first_block): (Place, u32),
        op: Op,
        number: u8,
    ) -> Result<(), Fault> {
        let id = &mut self.of_entities[index];
        *id = self.plans.after((*id, op, number))?;
        self.marks[first_block as usize * WORDS_PER_BLOCK + place.row() / 64] |=
            1 << (place.row() % 64);
        (self.is_marked[place.table()], self.is_pending) = (true, true);
        Ok(())
    }

    pub fn plan_stub(&mut self, stub: Handle, op: Op, number: u8) -> Result<(), Fault> {
        let position = &mut self.stub_positions[stub.0.index()];
        let listed = self.of_stubs.get_mut(*position as usize);
        // Reuse the entry of an earlier owner of the index, so that the list never has more entries
        // than there are handle indices.
        match listed.filter(|(owner, _)| owner.0.index() == stub.0.index()) {
            Some(entry) => {
                let id = if entry.0 == stub { entry.1 } else { NO_PLAN };
                *entry = (stub, self.plans.after((id, op, number))?);
            }
            None => {
                let id = self.plans.after((NO_PLAN, op, number))?;
                *position = self.of_stubs.len() as u32;
                self.of_stubs.push((stub, id));
            }
        }
        self.is_pending = true;
        Ok(())
    }

    pub fn plan_of(&self, handle: Handle) -> PlanId {
        if handle.0.is_entity() {
            return self.of_entities.get(handle.0.index()).copied().unwrap_or(NO_PLAN);
        }
        let position = self.stub_positions.get(handle.0.index());
        let entry = position.and_then(|&position| self.of_stubs.get(position as usize));
        entry.filter(|(owner, _)| *owner == handle).map_or(NO_PLAN, |&(_, id)| id)
    }

    /// Unmarks the first marked table from `first` on, and lists its marked rows.
    pub fn take_marked(
        &mut self,
        entities: &Archetypes,
        first: usize,
        rows: &mut Vec<u32>,
    ) -> Option<usize> {
        let table = first + self.is_marked.get(first..)?.iter().position(|&is| is)?;
        self.is_marked[table] = false;
        rows.clear();
        let marks =
            &mut self.marks[entities.labels()[table].first_block as usize * WORDS_PER_BLOCK..];
        for (word, start) in
            marks[..entities.tables()[table].len().div_ceil(64)].iter_mut().zip((0..).step_by(64))
        {
            match std::mem::take(word) {
                u64::MAX => rows.extend(start..start + 64),
                word => rows.extend(set_bits(word).map(|bit| start + bit as u32)),
            }
        }
        Some(table)
    }

    /// Discards every plan.
    pub fn clear(&mut self) {
        self.of_entities.fill(NO_PLAN);
        self.marks.fill(0);
        self.is_marked.fill(false);
        self.finish();
    }

    /// Finishes a sync point, which has already consumed the entities' plans.
    pub fn finish(&mut self) {
        self.of_stubs.clear();
        if std::mem::take(&mut self.is_pending) {
            self.plans.clear();
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.of_entities)
            + allocated_bytes(&self.marks)
            + allocated_bytes(&self.of_stubs)
            + allocated_bytes(&self.stub_positions)
            + if self.marks.is_empty() { 0 } else { MAX_PLANS * size_of::<Plan>() }
    }
}
