//! Buildings, doors and spots as their author gives them.

use crate::Activity;

/// A building: upright walls round a footprint, from half a metre under the ground up to a flat roof. It counts only in a world whose
/// [`Config::buildings`](crate::Config::buildings) is set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Building {
    /// The author's id.
    pub id: u64,
    /// The corners of its outer wall, in order, at the height of the ground: from 3 to 10,000.
    pub footprint: Vec<[f64; 3]>,
    /// The same for each of its courtyards.
    pub courtyards: Vec<Vec<[f64; 3]>>,
    /// From its lowest corner to its roof, up to 1,000 m.
    pub height_m: f32,
    /// The open height under it, for a part that spans a passage. A building with any hides nobody.
    pub clearance_m: f32,
}

impl Building {
    /// A building that stands on the ground, and has no courtyard.
    pub fn new(id: u64, footprint: Vec<[f64; 3]>, height_m: f32) -> Self {
        Self { id, footprint, courtyards: Vec::new(), height_m, clearance_m: 0.0 }
    }

    /// Its footprint, and then its courtyards.
    pub fn rings(&self) -> impl Iterator<Item = &[[f64; 3]]> {
        std::iter::once(&self.footprint).chain(&self.courtyards).map(Vec::as_slice)
    }
}

/// What is behind a door, which sets how many use it at each hour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum DoorKind {
    /// People leave in the morning, and come back in the evening.
    Home,
    /// Busy by day, and shut at night.
    Shop,
    /// People come in the morning, and leave in the late afternoon.
    Office,
    /// Always busy, and most of all in the rush hours.
    Station,
}

/// A place where people leave the streets and join them. It counts only in a world whose
/// [`Config::buildings`](crate::Config::buildings) is set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Door {
    /// The author's id.
    pub id: u64,
    /// The middle of its threshold. A footway or a walk area must be within 30 m and about level, with no wall or
    /// road between.
    pub position: [f64; 3],
    /// The way out of it, in radians from east, counter-clockwise.
    pub heading: f32,
    /// From 0.6 to 20 m.
    pub width_m: f32,
    /// How far behind the threshold people appear and vanish, from 0.5 to 10 m.
    pub depth_m: f32,
    /// Multiplies the flow of its kind, from 0 to 100.
    pub busyness: f32,
    /// What is behind it.
    pub kind: DoorKind,
}

impl Door {
    /// A door 1.2 m wide and 1.5 m deep, of the usual busyness.
    pub const fn new(id: u64, kind: DoorKind, position: [f64; 3], heading: f32) -> Self {
        Self { id, position, heading, width_m: 1.2, depth_m: 1.5, busyness: 1.0, kind }
    }
}

/// The place of one user of a [`Spot`], seated or standing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Seat {
    /// The ground under the user.
    pub position: [f64; 3],
    /// The way that the user faces, in radians from east, counter-clockwise.
    pub heading: f32,
}

impl Seat {
    /// A seat.
    pub const fn new(position: [f64; 3], heading: f32) -> Self {
        Self { position, heading }
    }
}

/// A work point whose users go to exact places: a bench, a kiosk, a cash machine. It is baked as a
/// [`WorkPoint`](super::WorkPoint) of the kind `Spot`, with its id.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spot {
    /// The author's id.
    pub id: u64,
    /// The host's own number for what it is, by which it picks an animation.
    pub kind: u16,
    /// One or more, within 30 m of the first. People walk straight to them from the nearest footway
    /// or walk area.
    pub seats: Vec<Seat>,
    /// What its users show. Those who are `Sitting` come to their seats from the front, and stay put
    /// when others pass.
    pub activity: Activity,
    /// The least and the most time that a passer-by stays, up to a day.
    pub stay_seconds: [f32; 2],
    /// Multiplies the chance that a passer-by stops, from 0 to 100.
    pub appeal: f32,
    /// How many may wait in line for a seat. With the seats, there may be 64.
    pub queue_length: u16,
    /// The line that they stand along, from its head. Where it ends, or if it is empty, the bake
    /// leads the line on through the space that there is.
    pub queue_line: Vec<[f64; 3]>,
}

impl Spot {
    /// A spot at which people sit for half a minute to two, with no queue.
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

    /// A spot at which one person at a time stands for 10 to 20 s, while so many more wait in line.
    pub fn counter(id: u64, seat: Seat, queue_length: u16) -> Self {
        let (activity, stay_seconds) = (Activity::Standing, [10.0, 20.0]);
        Self { activity, stay_seconds, queue_length, ..Self::new(id, vec![seat]) }
    }
}
