//! Structural changes. Each is validated and merged into its target's plan when it is requested. A
//! sync point then moves each row once, and writes the values of the added components.

#![allow(unsafe_code, reason = "writes values to opaque columns")]

pub(crate) mod create;
pub(crate) mod plans;
pub(crate) mod record;

use throng_layouts::{Location, Signature, TABLE_ROWS};

use super::presence::{bytes_of, present};
use super::runtime::Runtime;
use super::{Fault, Refusal};
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::presence;
use crate::{Handle, Reason};
use plans::{DESTROY, NO_PLAN, Plan, PlanId, REFUSED};
use record::{Op, Record};

/// Scratch lists, each with capacity for one table's rows.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    rows: Vec<u32>,
    /// Each row index, with its plan in the higher bits.
    keys: Vec<u32>,
    gone: Vec<u32>,
}

impl Scratch {
    pub fn reserve(&mut self, rows: usize) {
        for list in [&mut self.rows, &mut self.keys, &mut self.gone] {
            throng_layouts::reserve_total(list, rows);
        }
    }
}

impl Runtime {
    /// Validates a change and adds it to the target's plan.
    #[inline(always)]
    pub fn plan(
        &mut self,
        stubs: &Stubs,
        target: Handle,
        op: Op,
        number: u8,
    ) -> Result<(), Refusal> {
        let planned = match self.entities.handles().find(target.0) {
            Some(place) => {
                let first_block = self.entities.labels()[place.table()].first_block;
                self.reassignments.plan_entity(target.0.index(), (place, first_block), op, number)
            }
            None => self.plan_stub(stubs, target, op, number),
        };
        planned.map_err(|fault| self.refusal_of(fault, target, op, number))
    }

    fn plan_stub(&mut self, stubs: &Stubs, stub: Handle, op: Op, number: u8) -> Result<(), Fault> {
        let location = stubs.find_for_host(stub).ok_or(Fault::Stale)?;
        let possible = self.registry.stub_shapes[stubs.kind(location)].varying;
        match op {
            Op::Destroy if stubs.is_leaving(location) => Ok(()),
            _ if stubs.is_leaving(location) => Err(Fault::Leaving),
            Op::Add if possible >> number & 1 == 0 => Err(Fault::WrongKind),
            _ => self.reassignments.plan_stub(stub, op, number),
        }
    }

    #[cold]
    fn refusal_of(&self, fault: Fault, target: Handle, op: Op, number: u8) -> Refusal {
        let component =
            matches!(op, Op::Add | Op::Remove).then(|| self.registry.components.name(number));
        fault.on(target, component)
    }

    /// Plans the changes in a queue. Rejected changes are voided and reported.
    pub fn plan_all(&mut self, stubs: &Stubs, mut bytes: &mut [u8], system: Option<&'static str>) {
        while let Some(record) = Record::first(bytes) {
            let (Record { target, op, number, .. }, len) = (record, record.len());
            let planned = match op {
                Op::Send | Op::Void => Ok(()),
                Op::Clone => self.clone_entity(stubs, target, 1, |_| {}),
                _ => self.plan(stubs, target, op, number),
            };
            match planned {
                // Leaving a phase is not an error for a target that is being removed anyway.
                Err(Refusal { fault: Fault::Leaving, .. }) if op == Op::Leave => {}
                Err(refusal) => {
                    self.refuse(Refusal { system, ..refusal });
                    Record::void(bytes);
                }
                Ok(()) => {}
            }
            bytes = &mut bytes[len..];
        }
    }

    /// Applies every plan. Columns that a row gains are uninitialised until [`Self::write_values`]
    /// has processed every queue.
    pub fn reassign(&mut self, stubs: &mut Stubs, now: u32) {
        let mut scratch = std::mem::take(&mut self.scratch);
        let mut first = 0;
        while let Some(table) =
            self.reassignments.take_marked(&self.entities, first, &mut scratch.rows)
        {
            self.reassign_table(table, &mut scratch);
            first = table + 1;
        }
        self.scratch = scratch;
        for &(stub, id) in &self.reassignments.of_stubs {
            match stubs.find(stub).filter(|&location| !stubs.is_leaving(location)) {
                Some(location) if id == DESTROY => {
                    stubs.request_despawn(location, Reason::HostRequest, false, now)
                }
                Some(location) => {
                    let possible = self.registry.stub_shapes[stubs.kind(location)].varying;
                    set_presence(stubs, location, self.reassignments.plans.get(id), possible);
                }
                None => {}
            }
        }
    }

    fn reassign_table(&mut self, table: usize, Scratch { rows, keys, gone }: &mut Scratch) {
        let (members, planned) =
            (self.entities.tables()[table].members(), &mut self.reassignments.of_entities);
        let mut take_plan =
            |row: u32| std::mem::replace(&mut planned[members[row as usize] as usize], NO_PLAN);
        keys.clear();
        keys.extend(rows.iter().map(|&row| u32::from(take_plan(row)) * TABLE_ROWS as u32 + row));
        keys.sort_unstable();
        gone.clear();
        let mut rest = &keys[..];
        while let Some(id) = rest.first().map(|key| key / TABLE_ROWS as u32) {
            let batch;
            (batch, rest) =
                rest.split_at(rest.partition_point(|key| key / TABLE_ROWS as u32 == id));
            rows.clear();
            rows.extend(batch.iter().map(|key| key % TABLE_ROWS as u32));
            let left = self.apply_plan(id as PlanId, table, rows);
            gone.extend_from_slice(&rows[..left]);
        }
        gone.sort_unstable();
        self.entities.remove_rows(table, gone);
    }

    /// Returns how many of `rows`, counted from the first, must be removed from their table.
    fn apply_plan(&mut self, id: PlanId, table: usize, rows: &[u32]) -> usize {
        if id == DESTROY {
            self.entities.free_handles(table, rows);
            return rows.len();
        }
        let (Plan { added, removed }, old) =
            (self.reassignments.plans.get(id), self.entities.labels()[table].signature);
        let signature = old & !removed | added;
        if signature == old {
            return 0;
        }
        let Err((moved, shortage)) = self.entities.rehouse(table, rows, signature) else {
            return rows.len();
        };
        for &row in &rows[moved..] {
            let index = self.entities.tables()[table].members()[row as usize] as usize;
            let target = Handle(self.entities.handles().handle_at(index));
            self.reassignments.of_entities[index] = REFUSED;
            self.refuse(
                Fault::from(shortage).on(
                    target,
                    self.registry.first_name((signature ^ old) & super::tags::HOST_BITS),
                ),
            );
        }
        self.has_refused_plans = true;
        moved
    }

    /// Writes the values that a queue adds. Their rows must already have been reassigned.
    pub fn write_values(&mut self, stubs: &mut Stubs, bytes: &[u8]) {
        for Record { target, number, packed, .. } in
            Record::all(bytes).filter(|record| record.op == Op::Add)
        {
            let column: Signature = 1 << number;
            let (table, row) = if let Some(place) = self.entities.handles().find(target.0) {
                let is_refused =
                    self.has_refused_plans && self.reassignments.plan_of(target) == REFUSED;
                if is_refused || self.entities.labels()[place.table()].signature & column == 0 {
                    continue;
                }
                (&self.entities.tables()[place.table()], place.row())
            } else {
                let has_it = |at: Location| present(stubs.table_at(at), at.row(), column) != 0;
                match stubs.find(target).filter(|&at| !stubs.is_leaving(at) && has_it(at)) {
                    Some(location) => (stubs.table_at(location), location.row()),
                    None => continue,
                }
            };
            // SAFETY: the row has the component, and both stores are borrowed exclusively.
            unsafe {
                self.registry.components.get(number).unpack(packed, table.opaque(number), row)
            }
        }
    }

    /// Finishes a sync point, after its values have been written.
    pub fn settle(&mut self) {
        if std::mem::take(&mut self.has_refused_plans) {
            self.reassignments.of_entities.fill(NO_PLAN);
        }
        self.reassignments.finish();
        self.entities.compact();
        self.entities.reveal();
    }
}

fn set_presence(
    stubs: &mut Stubs,
    location: Location,
    Plan { added, removed }: Plan,
    possible: Signature,
) {
    for (number, changed) in bytes_of((added | removed) & possible) {
        let byte = &mut stubs.table_at_mut(location)[presence(number)][location.row()];
        *byte = *byte & !changed | (added >> (8 * number)) as u8;
    }
}
