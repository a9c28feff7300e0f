//! Groups of observers that are close together, and bounds that let a pass test a whole group at
//! once.

use glam::{Vec2, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use super::Watcher;

/// Observers share a group if their positions are in one grid square of this size, and their
/// cameras are too.
const SQUARE_M: f32 = 64.0;

/// A horizontal disc, in world coordinates.
#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Disc {
    pub centre: Vec2,
    pub radius_m: f32,
}

impl Disc {
    #[inline]
    pub fn new(centre: Vec2, radius_m: f32) -> Self {
        Self { centre, radius_m }
    }

    /// A disc that contains all the given discs. For a single disc, it is that disc.
    #[inline]
    pub fn round(discs: impl Iterator<Item = Self> + Clone) -> Self {
        let (low, high) = discs.clone().fold((Vec2::MAX, Vec2::MIN), |(low, high), disc| {
            (low.min(disc.centre), high.max(disc.centre))
        });
        let centre = low.midpoint(high);
        Self::new(centre, discs.map(|disc| disc.reach_from(centre)).fold(0.0, f32::max))
    }

    /// The distance from a point to the disc's furthest point.
    #[inline]
    pub fn reach_from(self, point: Vec2) -> f32 {
        self.centre.distance(point) + self.radius_m
    }
}

/// Bounds that hold for every observer of a group in this step.
#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Bounds {
    /// Contains everything that they see.
    pub view: Disc,
}

impl Bounds {
    pub fn of(members: &[u16], watchers: &[Watcher]) -> Self {
        let members = members.iter().map(|&member| &watchers[usize::from(member)]);
        Self {
            view: Disc::round(members.map(|it| Disc::new(it.sight.eye.xy(), it.observer.view_m))),
        }
    }
}

/// A division of the observers into groups.
#[derive(Debug, Default, Persist)]
pub(crate) struct Groups {
    /// The observers' indices, group by group, in ascending order within each.
    members: Vec<u16>,
    /// Each group's range in `members`.
    ranges: Vec<[u16; 2]>,
}

impl Groups {
    pub fn reserve(&mut self, observers: usize) {
        reserve_total(&mut self.members, observers);
        reserve_total(&mut self.ranges, observers);
    }

    /// Regroups the observers. `keys` is scratch space, with room for one key per observer.
    pub fn form(&mut self, watchers: &[Watcher], keys: &mut Vec<(u64, u16)>) {
        let square = |point: Vec2| {
            let [x, y] = (point / SQUARE_M + 32_768.0).to_array().map(|it| u64::from(it as u16));
            y << 16 | x
        };
        let key = |it: &Watcher| square(it.position.xy()) << 32 | square(it.sight.eye.xy());
        keys.clear();
        keys.extend(watchers.iter().map(key).zip(0..));
        keys.sort_unstable();
        self.members.clear();
        self.ranges.clear();
        for group in keys.chunk_by(|a, b| a.0 == b.0) {
            let start = self.members.len() as u16;
            self.members.extend(group.iter().map(|&(_, index)| index));
            self.ranges.push([start, self.members.len() as u16]);
        }
    }

    /// The indices of a group's observers. There is at least one.
    #[inline]
    pub fn members(&self, group: usize) -> &[u16] {
        let [start, end] = self.ranges[group].map(usize::from);
        &self.members[start..end]
    }

    pub fn count(&self) -> usize {
        self.ranges.len()
    }

    /// Whether each group has members, and every member's index is below `observers`.
    pub fn is_sound(&self, observers: usize) -> bool {
        self.ranges.len() <= observers
            && self.members.iter().all(|&member| usize::from(member) < observers)
            && self
                .ranges
                .iter()
                .all(|&[start, end]| start < end && usize::from(end) <= self.members.len())
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u16]> {
        (0..self.ranges.len()).map(|group| self.members(group))
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.members) + allocated_bytes(&self.ranges)
    }
}
