//! The result of a failed check.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// A violated guarantee.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The guarantee. Shrinking accepts a shorter script only if it violates the same one.
    pub promise: &'static str,
    /// What the check observed.
    pub detail: String,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "broken: {}: {}", self.promise, self.detail)
    }
}

pub type Checked<T = ()> = Result<T, Fault>;

/// Returns a fault unless the condition holds.
macro_rules! promise {
    ($holds:expr, $promise:literal, $($detail:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::fault::Fault { promise: $promise, detail: format!($($detail)+) });
        }
    };
}
pub(crate) use promise;

pub fn accepted<T>(outcome: Result<T, impl std::fmt::Display>) -> Checked<T> {
    outcome
        .map_err(|error| Fault { promise: "a legal call is accepted", detail: error.to_string() })
}

pub fn without_panic<T>(work: impl FnOnce() -> Checked<T>) -> Checked<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let literal = payload.downcast_ref::<&str>().map(|&text| text.to_owned());
        let detail = literal.or(payload.downcast_ref::<String>().cloned()).unwrap_or_default();
        Err(Fault { promise: "nothing panics", detail })
    })
}
