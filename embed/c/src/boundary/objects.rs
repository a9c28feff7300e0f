//! The registry of objects that a host refers to by id. Ids are never reused, so the id of a destroyed
//! object, or of another kind of object, finds nothing.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, TryLockError};

use super::failure::{Failure, Outcome, Status};

/// Starts far from zero, so that a count or an index passed by mistake is not a valid id.
static NEXT_ID: AtomicU64 = AtomicU64::new(0x7468 << 32);

pub(crate) struct Objects<T> {
    name: &'static str,
    all: RwLock<BTreeMap<u64, Arc<RwLock<T>>>>,
}

impl<T> Objects<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, all: RwLock::new(BTreeMap::new()) }
    }

    pub fn add(&self, object: T) -> u64 {
        let (id, object) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), Arc::new(RwLock::new(object)));
        self.all.write().unwrap_or_else(PoisonError::into_inner).insert(id, object);
        id
    }

    /// Allows any number of concurrent readers. Never blocks, because the call may come from inside a
    /// step.
    pub fn read<R>(&self, id: u64, body: impl FnOnce(&T) -> Outcome<R>) -> Outcome<R> {
        body(&*self.find(id)?.try_read().map_err(|error| self.refusal(&error))?)
    }

    pub fn write<R>(&self, id: u64, body: impl FnOnce(&mut T) -> Outcome<R>) -> Outcome<R> {
        body(&mut *self.find(id)?.try_write().map_err(|error| self.refusal(&error))?)
    }

    /// Ignores zero, as `free` ignores null.
    pub fn destroy(&self, id: u64) -> Outcome {
        if id == 0 {
            return Ok(());
        }
        let object = self.find(id)?;
        let held = object.try_write();
        if let Err(busy @ TryLockError::WouldBlock) = &held {
            return Err(self.refusal(busy));
        }
        self.all.write().unwrap_or_else(PoisonError::into_inner).remove(&id);
        Ok(())
    }

    fn find(&self, id: u64) -> Outcome<Arc<RwLock<T>>> {
        let found = self.all.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned();
        found.ok_or(Failure::new(
            Status::Stale,
            self.name,
            "is zero, destroyed, or another kind of id",
        ))
    }

    fn refusal<G>(&self, error: &TryLockError<G>) -> Failure {
        let (status, problem) = match error {
            TryLockError::WouldBlock => (Status::Busy, "is in use by another call"),
            TryLockError::Poisoned(_) => {
                (Status::Panic, "hit a bug in Throng earlier, and can only be destroyed")
            }
        };
        Failure::new(status, self.name, problem)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::boundary::failure::guard;

    #[test]
    fn an_object_that_a_panic_passed_through_can_only_be_destroyed() {
        let objects = Objects::new("thing");
        let id = objects.add(0);
        guard(|| objects.write(id, |_| panic!("half done")));
        assert_eq!(objects.read(id, |_| Ok(())).unwrap_err().status, Status::Panic);
        objects.destroy(id).unwrap();
        assert_eq!(objects.read(id, |_| Ok(())).unwrap_err().status, Status::Stale);
    }
}
