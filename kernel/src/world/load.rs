//! Loads saved components. Everything that can fail is checked before anything is changed.

use std::collections::{BTreeMap, BTreeSet};

use throng_layouts::{Shortage, Signature, bits_of};

use super::World;
use crate::Handle;
use crate::ecs::systems::changes::plans::Plan;
use crate::ecs::systems::changes::record::{Op, Record};
use crate::ecs::systems::registry::Registry;
use crate::ecs::systems::runtime::Runtime;
use crate::ecs::systems::saved::convert::Conversion;
use crate::ecs::systems::saved::read::{Row, Saved};
use crate::ecs::systems::tags::{HOST_BITS, PROTOTYPE};
use crate::ecs::systems::{Component, Fault, LoadError, Loaded, Phases, Prototype, Refusal};

const CHECKED: &str = "the load was checked";

/// Saved components, matched with a world's.
pub(super) struct Source<'a> {
    pub saved: &'a Saved<'a>,
    pub components: Vec<Option<Conversion<'a>>>,
    resources: Vec<Option<Conversion<'a>>>,
}

/// The change that loading a row makes to an existing stub or entity.
#[derive(Clone, Copy)]
struct Change {
    target: Handle,
    had: Signature,
    added: Signature,
    removed: Signature,
    phases: Phases,
}

/// # Loading components
impl World {
    /// Loads what [`Self::save_components`] saved. It loads everything, or fails and changes
    /// nothing. The first rows are loaded `onto` these stubs or entities, in order, and the
    /// remaining rows become new entities.
    ///
    /// Saved resources are set at once, and everything else takes effect at the next sync point. A
    /// target loses the components that its row lacks, except those that the saving world had not
    /// registered.
    ///
    /// Components, fields and variants are matched by name. A new field is zero, saved data that no
    /// longer has a match is [skipped](Loaded::skipped), and a changed type must hold each value
    /// exactly.
    pub fn load_components(&mut self, bytes: &[u8], onto: &[Handle]) -> Result<Loaded, LoadError> {
        let (saved, registry) = (&Saved::parse(bytes)?, &self.runtime.registry);
        let too_many = LoadError::TooManyTargets { given: onto.len(), saved: saved.rows.len() };
        let new_rows = saved.rows.get(onto.len()..).ok_or(too_many)?;
        let mut source = Source::new(saved, registry);
        let skipped = source.check_values()?;
        let changes = self.changes_for(&source, onto)?;
        self.activate();
        let plans = self.dry_run_plans(&changes)?;
        self.check_queue_room(&changes)?;
        self.check_entity_room(&source, new_rows, changes.iter().zip(plans))?;

        // A value may refer to any row, so every row gets its handle before the first is written.
        let mut handles = onto.to_vec();
        handles.extend(new_rows.iter().map(|row| self.spawn_blank(source.signature(row), row)));
        for change in changes {
            for (op, number) in change.steps() {
                self.runtime.plan(&self.stubs, change.target, op, number).expect(CHECKED);
            }
        }
        self.write_loaded(source, &handles, 0, onto.len());
        Ok(Loaded { handles, skipped })
    }

    /// Creates entities from the rows from `first` on, and sets the resources. The values must have
    /// been checked. Returns the handle of each row, which is null for rows before `first`.
    pub(super) fn load_entities(
        &mut self,
        source: Source,
        first: usize,
    ) -> Result<Vec<Handle>, Refusal> {
        let (rows, mut handles) = (&source.saved.rows[first..], vec![Handle::NULL; first]);
        if !rows.is_empty() {
            self.activate();
            self.check_entity_room(&source, rows, std::iter::empty())?;
        }
        handles.extend(rows.iter().map(|row| self.spawn_blank(source.signature(row), row)));
        self.write_loaded(source, &handles, first, 0);
        Ok(handles)
    }

    fn changes_for(&self, source: &Source, onto: &[Handle]) -> Result<Vec<Change>, Refusal> {
        let (runtime, stubs) = (&self.runtime, &self.stubs);
        let (known, mut seen) = (source.known(), BTreeSet::new());
        let change_for = |(&target, row): (&Handle, &Row)| {
            let (had, wanted) = (self.signature_of(target)?, source.signature(row));
            let (added, stub) = (wanted & HOST_BITS, stubs.find_for_host(target));
            let shape = stub.map(|location| runtime.registry.stub_shapes[stubs.kind(location)]);
            let misfits = shape.map_or(0, |shape| added & !shape.varying);
            let (fault, about) = match () {
                () if !seen.insert(target) => (Fault::Twice, Some("Handle")),
                () if stub.is_some_and(|at| stubs.is_leaving(at)) => (Fault::Leaving, None),
                () if misfits != 0 => (Fault::WrongKind, runtime.registry.first_name(misfits)),
                () if (had ^ wanted) & PROTOTYPE != 0 => (Fault::BuiltIn, Some(Prototype::NAME)),
                () => {
                    let removed = known & !added & (had | self.waiting_for(target).added);
                    return Ok(Change { target, had, added, removed, phases: row.phases });
                }
            };
            Err(fault.on(target, about))
        };
        onto.iter().zip(&source.saved.rows).map(change_for).collect()
    }

    pub(super) fn waiting_for(&self, target: Handle) -> Plan {
        let Runtime { is_active, reassignments, .. } = &self.runtime;
        let plan = is_active.then(|| reassignments.plans.get(reassignments.plan_of(target)));
        plan.unwrap_or_default()
    }

    /// The plan that each target would have, including the changes already queued for it.
    fn dry_run_plans(&mut self, changes: &[Change]) -> Result<Vec<Plan>, Refusal> {
        let (reassignments, registry) = (&mut self.runtime.reassignments, &self.runtime.registry);
        let firsts: Vec<_> = changes.iter().map(|it| reassignments.plan_of(it.target)).collect();
        let lists = firsts.iter().zip(changes).map(|(&first, change)| (first, change.steps()));
        reassignments.plans.dry_run(lists).map_err(|(index, fault)| {
            let (change, waiting) = (changes[index], reassignments.plans.get(firsts[index]));
            let clash = registry.first_name(waiting.added & change.removed);
            fault.on(change.target, clash.filter(|_| fault == Fault::AddedThenRemoved))
        })
    }

    fn check_queue_room(&self, changes: &[Change]) -> Result<(), Refusal> {
        let components = &self.runtime.registry.components;
        let bits = changes.iter().flat_map(|change| bits_of(change.added));
        let records = bits.map(|bit| Record::HEADER_BYTES + components.get(bit).packed_bytes);
        // The log allows for one header itself.
        match records.fold(0, usize::saturating_add).checked_sub(Record::HEADER_BYTES) {
            Some(bytes) if !self.runtime.log.has_room(bytes) => Err(Fault::QUEUE_FULL.into()),
            _ => Ok(()),
        }
    }

    /// Entities that change tables count as new rows, as they are copied before they are removed.
    fn check_entity_room<'a>(
        &self,
        source: &Source,
        new_rows: &[Row],
        planned: impl Iterator<Item = (&'a Change, Plan)>,
    ) -> Result<(), Refusal> {
        let entities = &self.runtime.entities;
        if new_rows.len() > self.runtime.max_entities.saturating_sub(entities.handles().live()) {
            return Err(Fault::from(Shortage::Handles).into());
        }
        let moved = planned.filter_map(|(change, Plan { added, removed })| {
            let signature = change.had & !removed | added;
            (change.target.0.is_entity() && signature != change.had).then_some(signature)
        });
        let mut counts = BTreeMap::new();
        for signature in new_rows.iter().map(|row| source.signature(row)).chain(moved) {
            *counts.entry(signature).or_insert(0) += 1;
        }
        Ok(entities.check_tables(counts).map_err(Fault::from)?)
    }

    fn spawn_blank(&mut self, signature: Signature, row: &Row) -> Handle {
        let components = &self.runtime.registry.components;
        let bytes =
            bits_of(signature & HOST_BITS).map(|bit| components.get(bit).packed_bytes).sum();
        let bits: Vec<u8> = bits_of(signature & (HOST_BITS | PROTOTYPE)).collect();
        self.runtime.spawn_packed(row.phases, &bits, &vec![0; bytes]).expect(CHECKED)
    }

    /// Writes the values of the rows from `first` on. Those of the first `queued_rows` rows are
    /// queued instead, because their changes are planned.
    fn write_loaded(
        &mut self,
        mut source: Source,
        handles: &[Handle],
        first: usize,
        queued_rows: usize,
    ) {
        let rows = source.saved.rows.iter().zip(handles).enumerate();
        for (position, (row, &handle)) in rows.skip(first) {
            for (index, bytes) in source.saved.values(row) {
                let Some(conversion) = &mut source.components[index] else { continue };
                let bit = conversion.number;
                let packed = conversion.apply(bytes, handles).expect(CHECKED);
                if position < queued_rows {
                    self.runtime
                        .log
                        .push(handle, Op::Add, bit, packed.len())
                        .copy_from_slice(packed);
                } else {
                    self.unpack_component(handle, bit, packed);
                }
            }
        }
        for ((_, bytes), conversion) in source.saved.resources.iter().zip(source.resources) {
            let Some(mut conversion) = conversion else { continue };
            let number = conversion.number;
            self.unpack_resource(number, conversion.apply(bytes, handles).expect(CHECKED));
        }
    }
}

impl<'a> Source<'a> {
    pub fn new(saved: &'a Saved<'a>, registry: &Registry) -> Self {
        let components =
            saved.components.iter().map(|it| Conversion::new(it, &registry.components));
        let resources =
            saved.resources.iter().map(|it| Conversion::new(&it.0, &registry.resources));
        Self { saved, components: components.collect(), resources: resources.collect() }
    }

    /// The components that both worlds have registered.
    pub fn known(&self) -> Signature {
        self.components.iter().flatten().fold(0, |all, it| all | 1 << it.number)
    }

    /// Converts every value as a dry run, and returns the names of what is skipped.
    pub fn check_values(&mut self) -> Result<Vec<String>, LoadError> {
        let (saved, mut skipped) = (self.saved, Vec::new());
        let handles = vec![Handle::NULL; saved.rows.len()];
        let mut is_used = vec![false; saved.components.len()];
        for (index, bytes) in saved.rows.iter().flat_map(|row| saved.values(row)) {
            let conversion = self.components[index].as_mut();
            if !std::mem::replace(&mut is_used[index], true) {
                skipped
                    .extend(Conversion::skipped(&saved.components[index], conversion.as_deref()));
            }
            conversion.map(|it| it.apply(bytes, &handles)).transpose()?;
        }
        for ((layout, bytes), conversion) in saved.resources.iter().zip(&mut self.resources) {
            skipped.extend(Conversion::skipped(layout, conversion.as_ref()));
            conversion.as_mut().map(|it| it.apply(bytes, &handles)).transpose()?;
        }
        Ok(skipped)
    }

    /// The signature that a row has in this world.
    pub fn signature(&self, row: &Row) -> Signature {
        let tag = if row.is_prototype { PROTOTYPE } else { 0 };
        let known = self.saved.values(row).filter_map(|(index, _)| self.components[index].as_ref());
        known.fold(tag | Signature::from((!row.phases).bits()), |all, it| all | 1 << it.number)
    }
}

impl Change {
    fn steps(self) -> impl Iterator<Item = (Op, u8)> {
        let removals = bits_of(self.removed).map(|bit| (Op::Remove, bit));
        let additions = bits_of(self.added).map(|bit| (Op::Add, bit));
        removals.chain(additions).chain([(Op::SetPhases, self.phases.bits())])
    }
}
