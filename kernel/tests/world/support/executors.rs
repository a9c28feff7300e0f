//! Job systems that do their tasks in awkward orders.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use throng::Executor;

/// Claims eight workers, and runs the tasks one by one in an order of its own.
pub struct Ordered {
    pub name: &'static str,
    order: fn(&mut Vec<usize>, usize),
    tasks: AtomicUsize,
}

impl Ordered {
    /// One of each order. The last breaks its contract, by skipping some tasks and repeating others.
    pub fn all() -> [Arc<Self>; 4] {
        let new = |name, order| Arc::new(Self { name, order, tasks: AtomicUsize::new(0) });
        [
            new("serial", |_, _| {}),
            new("reversed", |tasks, _| tasks.reverse()),
            new("shuffled", |tasks, salt| {
                tasks.sort_by_key(|task| (task + 1) * (salt + 7) * 31 % 101)
            }),
            new("careless", |tasks, salt| {
                tasks.iter_mut().for_each(|task| *task = (*task * *task + salt) % 37)
            }),
        ]
    }

    /// How many tasks it has been given.
    pub fn tasks(&self) -> usize {
        self.tasks.load(Ordering::Relaxed)
    }
}

impl Executor for Ordered {
    fn workers(&self) -> usize {
        8
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        let mut order = (0..tasks).collect();
        (self.order)(&mut order, self.tasks.fetch_add(tasks, Ordering::Relaxed));
        order.into_iter().for_each(|task| job(task, task % 8));
    }
}
