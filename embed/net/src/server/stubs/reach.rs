//! Fits the range of one kind of stub to a client's bandwidth and capacity.

use throng::replica::Range;

/// How fast the range shrinks under a backlog, and how fast it recovers.
const SHRINKING_MPS: f32 = 30.0;
const GROWING_MPS: f32 = 3.0;
/// The share of the capacity above which the range shrinks, and the share below which it grows.
const FULL: f32 = 0.92;
const ROOMY: f32 = 0.85;

#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    limit_m: f32,
}

impl Reach {
    pub const UNBOUNDED: Self = Self { limit_m: f32::MAX };

    /// The part of the world's range that the client gets. Its dots cannot come nearer than `min_m`, so it
    /// always gets at least that range.
    pub fn narrow(self, range: Range, max_m: f32) -> Range {
        let min_m = range.min_m.min(max_m);
        let radius_m = range.radius_m.min(self.limit_m.max(min_m)).min(max_m);
        Range { radius_m, min_m, inner_m: range.inner_m - (range.radius_m - radius_m), ..range }
    }

    /// `fullness` is the number of stubs in the narrowed range, divided by the capacity.
    pub fn adapt(&mut self, narrowed: Range, fullness: f32, is_short_of_bytes: bool, seconds: f32) {
        self.limit_m = match () {
            () if fullness > FULL => narrowed.radius_m * (0.98 * FULL / fullness).sqrt(),
            () if is_short_of_bytes => narrowed.radius_m - SHRINKING_MPS * seconds,
            () if fullness < ROOMY => self.limit_m + GROWING_MPS * seconds,
            () => self.limit_m,
        };
    }
}
