//! A vehicle's occupant count, and the positions of its seats and doors. Positions are in metres ahead of the
//! vehicle's centre and to its left.

use glam::{DVec3, Vec2};
use throng_layouts::Table;

use crate::Kind;
use crate::base::api::instances::radians;
use crate::base::classes::is_large;
use crate::base::config::driving::LARGEST_M;
use crate::base::random::Purpose;
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{ABOARD, LOOK, LifecycleFlags};
use crate::{Mode, VehicleClass};

/// A vehicle narrower than this has its seats in one line.
const SADDLE_M: f32 = 1.2;
/// The distance from the nose of a van or a lorry to its front seats.
const CAB_M: f32 = 1.3;
/// The fractions of cars with at most one, two and three occupants. The mean is 1.4.
const CAR_SHARES: [f32; 3] = [0.72, 0.91, 0.97];
/// The minimum number of occupants that a bus starts with, and the range above that.
const MIN_BUS_OCCUPANTS: u8 = 5;
const BUS_OCCUPANT_RANGE: f32 = 16.0;
/// A person who has got out stands this far from the vehicle's side.
const BESIDE_M: f32 = 0.5;
/// The distance from a bus's centre to its entrance. The exit is at the centre.
const ENTRANCE_M: f32 = 4.8;

/// Whether people board this class as they board a bus.
pub(super) fn has_aisle(class: &VehicleClass) -> bool {
    matches!(class.mode, Mode::Bus | Mode::Tram) && class.length_m[0] > LARGEST_M[0][0]
}

/// The number of people in the vehicle in `row`.
pub(super) fn aboard(context: &Context, table: &Table, row: usize) -> u8 {
    table[ABOARD][row].checked_sub(1).unwrap_or_else(|| {
        let look = table[LOOK][row];
        let chance = context.draw(Purpose::Occupants, look.into(), 0).unit();
        let class = context.classes.of(look);
        let usual = match has_aisle(class) {
            true => MIN_BUS_OCCUPANTS + (chance * BUS_OCCUPANT_RANGE) as u8,
            false => 1 + CAR_SHARES.iter().filter(|&&share| chance >= share).count() as u8,
        };
        usual.min(class.seats)
    })
}

/// Whether the vehicle has a driver, either as a stub or only as a count.
pub(super) fn is_driven(context: &Context, stubs: &Stubs, row: usize) -> bool {
    !stubs.lifecycle(Kind::Vehicle.at(row)).has(LifecycleFlags::DRIVERLESS)
        && aboard(context, stubs.table(Kind::Vehicle), row) > 0
}

pub(super) fn set_aboard(table: &mut Table, row: usize, count: u8) {
    table[ABOARD][row] = count + 1;
}

/// A vehicle's pose and interior layout.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cabin {
    pub position: DVec3,
    pub heading: u16,
    along: Vec2,
    pub is_bus: bool,
    half_width_m: f32,
    half_length_m: f32,
    seats: u8,
    /// 1 if the kerb is to the vehicle's left, otherwise -1.
    kerb: f32,
}

impl Cabin {
    pub fn of(context: &Context, stubs: &Stubs, row: usize) -> Self {
        let (table, at) = (stubs.table(Kind::Vehicle), Kind::Vehicle.at(row));
        let (now, look) = (context.clock.now(), table[LOOK][row]);
        let (class, [length_m, width_m]) = (context.classes.of(look), context.classes.size_m(look));
        let heading = stubs.heading(at, now);
        let (sine, cosine) = libm::sincosf(radians(heading));
        Self {
            position: stubs.position(at, now),
            heading,
            along: Vec2::new(cosine, sine),
            is_bus: has_aisle(class),
            half_width_m: width_m / 2.0,
            half_length_m: length_m / 2.0,
            seats: class.seats,
            kerb: if context.city.keep_left { 1.0 } else { -1.0 },
        }
    }

    pub fn seats(&self) -> u8 {
        self.seats
    }

    /// The scale from positions in a standard bus to positions in this one.
    fn bus_scale(&self) -> Vec2 {
        2.0 * Vec2::new(self.half_length_m, self.half_width_m) / Vec2::from(LARGEST_M[1])
    }

    /// Seat 0 is the driver's. A bus fills from the middle, where its exit is.
    pub fn seat(&self, seat: u8) -> Vec2 {
        const BUS_ROWS_M: [f32; 10] = [0.9, -0.9, 1.8, -1.8, 2.7, -2.7, 3.6, -3.6, -4.5, -5.4];
        const BUS_FILES_M: [f32; 4] = [0.95, -0.95, 0.45, -0.45];
        let (ahead_m, kerbward_m) = match usize::from(seat) {
            0 if self.is_bus => (5.2, -0.7),
            seat if self.is_bus => (BUS_ROWS_M[(seat - 1) % 10], BUS_FILES_M[(seat - 1) / 10]),
            seat if 2.0 * self.half_width_m < SADDLE_M => (-0.1 - 0.45 * seat as f32, 0.0),
            seat => {
                let front_m =
                    if is_large(self.half_length_m) { self.half_length_m - CAB_M } else { 0.3 };
                (
                    front_m - (seat / 2) as f32,
                    (self.half_width_m / 2.0).min(0.4) * if seat % 2 == 0 { -1.0 } else { 1.0 },
                )
            }
        };
        let place = Vec2::new(ahead_m, kerbward_m * self.kerb);
        if self.is_bus {
            place * self.bus_scale()
        } else {
            place.with_x(ahead_m.max(0.2 - self.half_length_m))
        }
    }

    /// The point just outside the exit door for a seat.
    pub fn exit(&self, seat: u8) -> Vec2 {
        let (seat, outside_m) = (self.seat(seat), self.half_width_m + BESIDE_M);
        match self.is_bus {
            true => Vec2::new(0.0, outside_m * self.kerb),
            false => Vec2::new(
                seat.x,
                outside_m.copysign(if seat.y == 0.0 { self.kerb } else { seat.y }),
            ),
        }
    }

    /// The point just outside the entrance door.
    pub fn entrance(&self) -> Vec2 {
        Vec2::new(
            if self.is_bus { ENTRANCE_M * self.bus_scale().x } else { 0.0 },
            (self.half_width_m + BESIDE_M) * self.kerb,
        )
    }

    pub fn is_beside(&self, place: Vec2) -> bool {
        place.y.abs() > self.half_width_m
    }

    /// Whether a place is on the side that has a bus's doors.
    pub fn is_kerbside(&self, place: Vec2) -> bool {
        place.y * self.kerb > self.half_width_m
    }

    /// Converts a vector from the vehicle's frame to the world's.
    pub fn turned(&self, way: Vec2) -> Vec2 {
        self.along.rotate(way)
    }

    pub fn world(&self, place: Vec2) -> DVec3 {
        self.position + self.turned(place).extend(0.0).as_dvec3()
    }

    pub fn local(&self, position: DVec3) -> Vec2 {
        let way = (position - self.position).truncate().as_vec2();
        Vec2::new(self.along.dot(way), self.along.perp_dot(way))
    }
}
