//! Records what each stub has recently waited for, to explain a finding.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;

use throng::{Handle, WaitCause, World};

/// The maximum number of changes kept per stub.
const MAX_CHANGES: usize = 24;

struct Change {
    seconds: f64,
    position: [f64; 3],
    /// The cause, and the slot of the stub waited for.
    wait: Option<(WaitCause, u32)>,
}

#[derive(Default)]
pub struct History(HashMap<Handle, VecDeque<Change>>);

impl History {
    pub fn note(&mut self, world: &World) {
        self.0.retain(|&stub, _| world.stub(stub).is_some());
        for stub in world.stubs() {
            let wait = world.wait(stub.handle).map(|wait| (wait.cause, wait.on.slot()));
            let changes = self.0.entry(stub.handle).or_default();
            if changes.back().is_none_or(|last| last.wait != wait) {
                changes.drain(..changes.len().saturating_sub(MAX_CHANGES - 1));
                let seconds = world.frame().time_seconds();
                changes.push_back(Change { seconds, position: stub.position, wait });
            }
        }
    }

    /// Describes one stub's changes, oldest first. The position is included only when it has changed.
    pub fn of(&self, stub: Handle) -> String {
        let (mut text, mut last_place) = (String::new(), String::new());
        for Change { seconds, position: [x, y, _], wait } in self.0.get(&stub).into_iter().flatten()
        {
            let _ = match wait {
                Some((cause, on)) => write!(text, " {seconds:.0} s {cause:?} {on}"),
                None => write!(text, " {seconds:.0} s not waiting"),
            };
            let place = format!(" ({x:.0}, {y:.0})");
            if place != last_place {
                text += &place;
            }
            (last_place, text) = (place, text + ";");
        }
        text
    }
}
