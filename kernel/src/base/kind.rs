//! The kinds of member, and a container with one value for each kind.

use std::ops::{Index, IndexMut};

use throng_derive::Persist;

/// The kind of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Kind {
    /// Walks on footways, crossings and steps.
    Person,
    /// Drives on roads and connectors.
    Vehicle,
}

impl Kind {
    /// Every kind that travels on lanes.
    pub const ON_LANES: [Kind; 2] = [Kind::Person, Kind::Vehicle];

    /// The lower-case name: `person` or `vehicle`.
    pub const fn name(self) -> &'static str {
        match self {
            Kind::Person => "person",
            Kind::Vehicle => "vehicle",
        }
    }
}

bitflags::bitflags! {
    /// A set of kinds.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct KindSet: u8 {
        /// [`Kind::Person`].
        const PEOPLE = 1;
        /// [`Kind::Vehicle`].
        const VEHICLES = 2;
    }
}

impl From<Kind> for KindSet {
    fn from(kind: Kind) -> Self {
        Self::from_bits_retain(1 << kind as u8)
    }
}

/// One value for people and one for vehicles. It can be indexed by [`Kind`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct PerKind<T> {
    /// The value for people.
    pub people: T,
    /// The value for vehicles.
    pub vehicles: T,
}

impl<T> PerKind<T> {
    /// Creates the pair from its two values.
    pub const fn new(people: T, vehicles: T) -> Self {
        Self { people, vehicles }
    }

    /// Computes each value from its kind.
    pub fn from_fn(mut value: impl FnMut(Kind) -> T) -> Self {
        Self { people: value(Kind::Person), vehicles: value(Kind::Vehicle) }
    }
}

impl<T: Copy> PerKind<T> {
    /// The same value for both kinds.
    pub const fn both(value: T) -> Self {
        Self { people: value, vehicles: value }
    }

    pub(crate) const fn values(self) -> [T; 2] {
        [self.people, self.vehicles]
    }
}

impl PerKind<u32> {
    /// People and vehicles together.
    pub const fn total(self) -> u32 {
        self.people.saturating_add(self.vehicles)
    }
}

impl<T> Index<Kind> for PerKind<T> {
    type Output = T;

    #[inline]
    fn index(&self, kind: Kind) -> &T {
        match kind {
            Kind::Person => &self.people,
            Kind::Vehicle => &self.vehicles,
        }
    }
}

impl<T> IndexMut<Kind> for PerKind<T> {
    #[inline]
    fn index_mut(&mut self, kind: Kind) -> &mut T {
        match kind {
            Kind::Person => &mut self.people,
            Kind::Vehicle => &mut self.vehicles,
        }
    }
}

impl Kind {
    /// The location of a row in this kind's table of stubs.
    #[inline(always)]
    pub(crate) fn at(self, row: usize) -> throng_layouts::Location {
        throng_layouts::Location::new(self as usize, row)
    }
}
