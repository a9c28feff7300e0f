//! Buildings, doors and spots as their author describes them.

use crate::Activity;

/// A building: vertical walls round a footprint, from half a metre below the ground up to a flat
/// roof. It has an effect only if [`Config::buildings`](crate::Config::buildings) is set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Building {
    /// The author's id.
    pub id: u64,
    /// The corners of the outer wall, in order, at ground height: from 3 to 10,000 corners.
    pub footprint: Vec<[f64; 3]>,
    /// The corners of each courtyard, in the same form.
    pub courtyards: Vec<Vec<[f64; 3]>>,
    /// The height from the lowest corner to the roof, up to 1,000 m.
    pub height_m: f32,
    /// The open height under the building, for a part that spans a passage. A building with
    /// non-zero clearance hides nothing.
    pub clearance_m: f32,
}

impl Building {
    /// Creates a building that stands on the ground and has no courtyard.
    pub fn new(id: u64, footprint: Vec<[f64; 3]>, height_m: f32) -> Self {
        Self { id, footprint, courtyards: Vec::new(), height_m, clearance_m: 0.0 }
    }

    /// The footprint, followed by the courtyards.
    pub fn rings(&self) -> impl Iterator<Item = &[[f64; 3]]> {
        std::iter::once(&self.footprint).chain(&self.courtyards).map(Vec::as_slice)
    }
}

/// What is behind a door. It sets how many people use the door at each hour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum DoorKind {
    /// People leave in the morning, and come back in the evening.
    Home,
    /// Busy by day, and shut at night.
    Shop,
    /// People arrive in the morning, and leave in the late afternoon.
    Office,
    /// Always busy, and most of all in the rush hours.
    Station,
}

/// A place where people leave and enter the streets. It has an effect only if
/// [`Config::buildings`](crate::Config::buildings) is set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Door {
    /// The author's id.
    pub id: u64,
    /// The centre of the threshold. A footway or a walk area must be within 30 m and at about the
    /// same height, with no wall or road in between.
    pub position: [f64; 3],
    /// The outward direction, in radians anticlockwise from east.
    pub heading: f32,
    /// From 0.6 to 20 m.
    pub width_m: f32,
    /// How far behind the threshold people appear and vanish, from 0.5 to 10 m.
    pub depth_m: f32,
    /// Multiplies the default flow for the door's kind, from 0 to 100.
    pub busyness: f32,
    /// What is behind the door.
    pub kind: DoorKind,
}

impl Door {
    /// Creates a door 1.2 m wide and 1.5 m deep, with a busyness of 1.
    pub const fn new(id: u64, kind: DoorKind, position: [f64; 3], heading: f32) -> Self {
        Self { id, position, heading, width_m: 1.2, depth_m: 1.5, busyness: 1.0, kind }
    }
}

/// The place of one user of a [`Spot`], seated or standing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Seat {
    /// The point on the ground under the user.
    pub position: [f64; 3],
    /// The direction that the user faces, in radians anticlockwise from east.
    pub heading: f32,
}

impl Seat {
    /// Creates a seat.
    pub const fn new(position: [f64; 3], heading: f32) -> Self {
        Self { position, heading }
    }
}

/// A work point whose users go to exact positions, such as a bench, a kiosk or a cash machine. It
/// is baked as a [`WorkPoint`](super::WorkPoint) of the kind `Spot`, with the same id.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spot {
    /// The author's id.
    pub id: u64,
    /// A host-defined type number, from which the host picks an animation.
    pub kind: u16,
    /// One or more seats, all within 30 m of the first. People walk straight to them from the
    /// nearest footway or walk area.
    pub seats: Vec<Seat>,
    /// The activity that the spot's users show. Users that are `Sitting` approach their seats from
    /// the front, and do not move when others pass.
    pub activity: Activity,
    /// The minimum and maximum time that a passer-by stays, up to a day.
    pub stay_seconds: [f32; 2],
    /// Multiplies the chance that a passer-by stops, from 0 to 100.
    pub appeal: f32,
    /// How many people may queue for a seat. Seats and queue places together may number up to 64.
    pub queue_length: u16,
    /// The line along which people queue, starting at the head. Where the line ends, or if it is
    /// empty, the bake extends it through the available space.
    pub queue_line: Vec<[f64; 3]>,
}

impl Spot {
    /// Creates a spot at which people sit for 30 to 120 s, with no queue.
    pub fn new(id: u64, seats: Vec<Seat>) -> Self {
        Self {
            id,
            kind: 0,
            seats,
            activity: Activity::Sitting,
            stay_seconds: [30.0, 120.0],
            appeal: 1.0,
            queue_length: 0,
            queue_line: Vec::new(),
        }
    }

    /// Creates a spot at which one person at a time stands for 10 to 20 s, while up to
    /// `queue_length` more wait in line.
    pub fn counter(id: u64, seat: Seat, queue_length: u16) -> Self {
        let (activity, stay_seconds) = (Activity::Standing, [10.0, 20.0]);
        Self { activity, stay_seconds, queue_length, ..Self::new(id, vec![seat]) }
    }
}
