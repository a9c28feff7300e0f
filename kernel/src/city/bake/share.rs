//! Deduplicates a finished city: lanes with equal rules share one rule, and cells share tables of
//! stretches.

use std::sync::Arc;

use super::parallel;
use crate::city::City;
use crate::city::cell::Cell;
use crate::city::intern::Interner;
use crate::city::masks::StretchTable;

pub(super) fn share(city: &mut City) {
    let (mut table, mut tables) = (StretchTable::default(), Vec::<Arc<[_]>>::new());
    let mut renumberings = Vec::with_capacity(city.cells.len());
    for cell in &city.cells {
        if table.room() < cell.stretches.len() {
            tables.push(table.take());
        }
        let numbers: Vec<u16> = cell.stretches.iter().map(|&entry| table.add(entry)).collect();
        renumberings.push((tables.len(), numbers));
    }
    tables.push(table.take());
    parallel::update(&mut city.cells, renumberings, |cell, (table, numbers)| {
        cell.renumber_stretches(|old| numbers[usize::from(old)]);
        cell.stretches = Arc::clone(&tables[table]);
        share_rules(cell);
    });
}

fn share_rules(cell: &mut Cell) {
    let mut distinct = Interner::default();
    for row in &mut cell.lanes {
        let rule = cell.rules.distinct[usize::from(row.rule)];
        row.rule = distinct.intern(rule, rule);
    }
    cell.rules.distinct = distinct.take();
}
