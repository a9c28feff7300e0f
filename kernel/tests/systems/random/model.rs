//! What a game should come to: one system after another, one row after another, in plain maps.
//!
//! It takes from the world only what is the world's to choose: the order of rows, the handles of new
//! entities, and which stubs come and go.

use std::collections::HashMap;

use throng::systems::Phases;
use throng::*;

use super::game::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    values: [Option<u64>; COMPONENTS],
    phases: u8,
}

impl State {
    fn in_world(world: &World, handle: Handle) -> Self {
        let phases = world.phases(handle).expect("the world has lost a row").bits();
        Self { values: values_of(world, handle), phases }
    }
}

struct Row {
    now: State,
    /// What it will be after the next sync point.
    next: Next,
    kind: Option<Kind>,
    is_visible: bool,
    is_leaving: bool,
}

#[derive(Default)]
struct Next {
    /// For each component that changes, its value or that it goes.
    values: [Option<Option<u64>>; COMPONENTS],
    phases: Option<u8>,
}

impl Row {
    fn new(now: State, kind: Option<Kind>, is_visible: bool) -> Self {
        Self { now, next: Next::default(), kind, is_visible, is_leaving: false }
    }
}

#[derive(Default)]
pub struct Model {
    rows: HashMap<Handle, Row>,
    resources: [u64; 2],
    /// In the order that they run, each with its queue of messages.
    systems: Vec<(Spec, Vec<(Handle, u64)>)>,
    /// What systems have asked for since the last sync point.
    changes: Vec<Change>,
    hosts_letters: Vec<(Handle, usize, u64)>,
    /// The entities that systems have made, whose handles are not known yet.
    born: Vec<State>,
    pub refused: u32,
    pub delivered: usize,
}

impl Model {
    pub fn add_system(&mut self, spec: Spec) {
        self.systems.push((spec, Vec::new()));
        self.systems.sort_by_key(|(spec, _)| spec.phase);
    }

    pub fn follow_stubs(&mut self, world: &World) {
        self.rows.retain(|&handle, row| row.kind.is_none() || world.contains(handle));
        for stub in world.stubs() {
            let values = [Some(BIRTH_VALUE), None, None, None];
            let new =
                Row::new(State { values, phases: Phases::all().bits() }, Some(stub.kind), true);
            let row = self.rows.entry(stub.handle).or_insert(new);
            if stub.retired.is_some() {
                (row.is_visible, row.is_leaving) = (false, true);
            }
        }
    }

    /// Takes a change of the host's, with the world's answer to it.
    pub fn ask(&mut self, change: Change, answer: Option<Handle>) {
        assert_eq!(self.plan(change).is_some(), answer.is_some(), "{change:?}");
        if let Some(state) = self.born.pop() {
            assert!(self.rows.insert(answer.unwrap(), Row::new(state, None, false)).is_none());
        }
    }

    /// Gives none if it is refused.
    fn plan(&mut self, change: Change) -> Option<()> {
        match change {
            Change::Spawn(values, phases) => {
                self.born.push(State { values, phases: phases.bits() })
            }
            Change::Clone(original) => {
                let state = self.staying(original)?.now;
                self.born.push(state);
            }
            Change::Destroy(target) => {
                let row = self.rows.get_mut(&target)?;
                (row.is_leaving, row.next) = (true, Next::default());
            }
            Change::Add(target, index, value) => {
                let row = self.staying(target)?;
                (index != PEOPLE_ONLY || row.kind != Some(Kind::Vehicle)).then_some(())?;
                row.next.values[index] = Some(Some(value));
            }
            Change::Remove(target, index) => match &mut self.staying(target)?.next.values[index] {
                Some(Some(_)) => return None,
                value => *value = Some(None),
            },
            Change::SetPhases(target, phases) => {
                self.staying(target)?.next.phases = Some(phases.bits())
            }
            Change::Leave(target, phase) => {
                if let Some(Row { now, next, .. }) = self.staying(target) {
                    next.phases = Some(next.phases.unwrap_or(now.phases) & !phase.bits());
                }
            }
            Change::Send(target, message, value) => {
                self.rows.get(&target)?;
                self.hosts_letters.push((target, message, value));
            }
        }
        Some(())
    }

    fn staying(&mut self, handle: Handle) -> Option<&mut Row> {
        self.rows.get_mut(&handle).filter(|row| !row.is_leaving)
    }

    /// Makes the sync point that the world has just made.
    pub fn sync(&mut self, world: &mut World) {
        for change in std::mem::take(&mut self.changes) {
            self.refused += u32::from(self.plan(change).is_none());
        }
        self.rows.retain(|_, row| row.kind.is_some() || !row.is_leaving);
        for row in self.rows.values_mut() {
            let Next { values, phases } = std::mem::take(&mut row.next);
            row.now.values = std::array::from_fn(|at| values[at].unwrap_or(row.now.values[at]));
            row.now.phases = phases.unwrap_or(row.now.phases);
            row.is_visible |= row.kind.is_none();
        }
        self.name_the_born(world);
        for index in 0..self.systems.len() {
            let (spec, mut queue) =
                (self.systems[index].0, std::mem::take(&mut self.systems[index].1));
            queue.retain(|&(target, _)| self.matches(&spec, target));
            self.systems[index].1 = queue;
        }
        for (target, message, value) in std::mem::take(&mut self.hosts_letters) {
            self.send(target, message, value);
        }
    }

    /// Entities that are alike can take each other's handles.
    fn name_the_born(&mut self, world: &mut World) {
        let unknown = order(world).into_iter().filter(|handle| !self.rows.contains_key(handle));
        let mut found: Vec<_> = unknown.map(|new| (State::in_world(world, new), new)).collect();
        found.sort();
        self.born.sort();
        assert_eq!(found.len(), self.born.len(), "new entities");
        for ((_, handle), state) in found.into_iter().zip(self.born.drain(..)) {
            self.rows.insert(handle, Row::new(state, None, true));
        }
    }

    pub fn assert_equals(&self, world: &mut World) {
        assert_eq!(resources_of(world), self.resources);
        for (&handle, row) in &self.rows {
            assert_eq!(State::in_world(world, handle), row.now, "{handle:?} {:?}", row.kind);
        }
        let order = order(world);
        assert_eq!(order.len(), self.rows.values().filter(|row| row.is_visible).count());
        assert!(order.iter().all(|handle| self.rows[handle].is_visible));
    }

    fn send(&mut self, target: Handle, message: usize, value: u64) {
        for index in 0..self.systems.len() {
            let spec = &self.systems[index].0;
            if spec.receives(message) && self.matches(spec, target) {
                self.systems[index].1.push((target, value));
            }
        }
    }

    /// A component as a query finds it, whatever the phases.
    fn value(&self, handle: Handle, index: usize) -> Option<u64> {
        self.rows.get(&handle).filter(|row| row.is_visible)?.now.values[index]
    }

    fn stir(&mut self, handle: Handle, index: usize, other: u64) -> Option<u64> {
        let value = mix(self.value(handle, index)?, other);
        self.rows.get_mut(&handle)?.now.values[index] = Some(value);
        Some(value)
    }

    fn matches(&self, spec: &Spec, handle: Handle) -> bool {
        let Some(row) = self.rows.get(&handle).filter(|row| row.is_visible) else { return false };
        let [x, y] = [spec.types().x, spec.types().y].map(|at| row.now.values[at].is_some());
        row.now.phases & Phases::of(spec.phase).unwrap().bits() != 0
            && match spec.form {
                Form::Rows | Form::With => x && y,
                Form::Without | Form::PeekApart => x && !y,
                Form::People => x && row.kind == Some(Kind::Person),
                Form::Optional => true,
                Form::Note => !x,
                _ => x,
            }
    }

    /// Runs the system that has this place in the order.
    pub fn run(&mut self, index: usize, order: &[Handle], targets: &Targets, used: Phases) {
        let (spec, queue) = (self.systems[index].0, std::mem::take(&mut self.systems[index].1));
        let types = spec.types();
        if matches!(spec.form, Form::Scan | Form::ScanSome) {
            let is_all = spec.form == Form::Scan;
            let mut last = if is_all { self.resources[types.resource] } else { spec.salt };
            for &row in order {
                if is_all || self.value(row, types.y).is_some() {
                    last = self.stir(row, types.x, last).unwrap_or(last);
                }
            }
        } else if spec.receives(types.message) {
            for (own, message) in queue {
                if self.matches(&spec, own) {
                    self.receive(&spec, own, message, targets);
                }
            }
        } else {
            for &own in order {
                if self.matches(&spec, own) {
                    self.call(&spec, own, targets, used);
                }
            }
        }
    }

    fn receive(&mut self, spec: &Spec, own: Handle, message: u64, targets: &Targets) {
        let Types { x, y, reply, .. } = spec.types();
        self.delivered += 1;
        match spec.form {
            Form::Receive => _ = self.stir(own, x, message),
            Form::Relay => {
                let value = mix(self.value(own, x).unwrap(), message);
                if value.is_multiple_of(2) {
                    self.send(targets.pick(value), reply, value);
                }
            }
            _ => self.changes.push(Change::Add(own, y, message)),
        }
    }

    fn call(&mut self, spec: &Spec, own: Handle, targets: &Targets, used: Phases) {
        let (Types { x, y, message, resource, .. }, salt) = (spec.types(), spec.salt);
        let Some(own_x) = self.value(own, x) else { return };
        let (own_y, peeked) = (self.value(own, y).unwrap_or(salt), targets.pick(own_x));
        let value = mix(own_x, salt);
        let (target, phases) = (targets.pick(value), some_phases(used, value));
        match spec.form {
            Form::Rows | Form::Optional => _ = self.stir(own, x, own_y),
            Form::Slices => _ = self.stir(own, x, own_y ^ own.to_bits()),
            Form::With | Form::Without => _ = self.stir(own, x, salt),
            Form::People => _ = self.stir(own, x, own.to_bits()),
            Form::Peek => _ = self.stir(own, x, self.value(peeked, y).unwrap_or(salt)),
            Form::PeekApart => {
                let other = self.value(peeked, y).and(self.value(peeked, x));
                self.stir(own, x, other.unwrap_or(salt));
            }
            Form::Poke => _ = self.stir(peeked, y, own_x),
            Form::Fold => self.resources[resource] = mix(self.resources[resource], own_x),
            Form::Scale => _ = self.stir(own, x, self.resources[resource]),
            Form::Send => self.send(target, message, value),
            Form::Edit => self.changes.extend(match value % 8 {
                0 | 1 => Some(Change::Add(target, y, value)),
                2 | 3 => Some(Change::Remove(target, y)),
                _ => None,
            }),
            Form::Create if value.is_multiple_of(32) => {
                let mut values = [None; COMPONENTS];
                (values[y], values[x]) = (Some(value), Some(!value));
                self.changes.push(Change::Spawn(values, phases));
            }
            Form::Entities => self.changes.extend(match value % 64 {
                0 => Some(Change::Destroy(own)),
                1 => Some(Change::Destroy(target)),
                2 | 3 => Some(Change::Clone(target)),
                4..8 => Some(Change::SetPhases(target, phases)),
                _ => None,
            }),
            Form::Leave => {
                if self.stir(own, x, salt).unwrap().is_multiple_of(16) {
                    self.changes.push(Change::Leave(own, Phases::of(spec.phase).unwrap()));
                }
            }
            Form::Create | Form::Scan | Form::ScanSome => {}
            Form::Receive | Form::Relay | Form::Note => unreachable!("they take messages"),
        }
    }
}

/// Every row that a query can match, in the world's order.
pub fn order(world: &mut World) -> Vec<Handle> {
    world.query::<Handle>().unwrap().iter().collect()
}
