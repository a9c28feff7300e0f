//! A token bucket.

#[derive(Clone, Copy, Debug)]
pub(super) struct Bucket {
    per_second: f64,
    capacity: f64,
    /// The time at which it was empty, or would have been.
    empty_at: f64,
}

impl Bucket {
    /// Creates a full bucket.
    pub const fn new(per_second: f64, capacity: f64) -> Self {
        Self { per_second, capacity, empty_at: f64::NEG_INFINITY }
    }

    /// Takes a token, if there is one.
    pub fn take(&mut self, now: f64) -> bool {
        let empty_at =
            self.empty_at.max(now - self.capacity / self.per_second) + 1.0 / self.per_second;
        if empty_at <= now {
            self.empty_at = empty_at;
        }
        empty_at <= now
    }
}
