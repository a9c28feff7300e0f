//! A world's vehicle classes. A vehicle's class and dimensions are derived from its look, so a dot
//! does not store them, and they cannot change when it switches between dot and stub.

use throng_layouts::{Ints, Isa};

use crate::base::api::class::{Mode, VehicleClass};
use crate::base::config::driving::{Driving, LARGEST_M};

/// With host-defined classes, the top four bits of a look are the class.
const CLASS_SHIFT: u32 = 12;
pub(crate) const MAX_CLASSES: usize = 1 << (u16::BITS - CLASS_SHIFT);
/// The largest vehicle that fits on a cycleway, and that others overtake within a lane.
pub(crate) const NARROW_M: [f32; 2] = [2.5, 0.8];
/// With a larger offset, a cyclist in an outer lane would be within a metre of a lorry in the next
/// lane.
const MAX_KERB_M: f32 = 0.4;
/// Dots of a class that is no faster than this move at their own speed. Other dots move at their
/// chain's speed.
const SLOW_MPS: f32 = 15.0;

bitflags::bitflags! {
    /// A set of [`Mode`]s.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Modes: u8 {
        const MOTOR = 1;
        const BUS = 1 << 1;
        const BICYCLE = 1 << 2;
        const TRAM = 1 << 3;
    }
}

impl From<Mode> for Modes {
    #[inline]
    fn from(mode: Mode) -> Self {
        Self::from_bits_retain(1 << mode as u8)
    }
}

/// What a vehicle requires of a lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Access {
    /// The lane must allow all of these modes.
    pub modes: Modes,
    /// The vehicle needs as much room as a bus.
    pub is_large: bool,
}

impl Access {
    pub const CAR: Self = Self { modes: Modes::MOTOR, is_large: false };
}

/// One vehicle's dimensions and abilities.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Build {
    pub access: Access,
    /// The length and width of the first section.
    pub size_m: [f32; 2],
    /// The distance from the centre of the first section to the tail of the last.
    pub rear_m: f32,
    pub top_speed_mps: f32,
    /// The vehicle's offset from a road lane's centre line, towards the kerb.
    pub kerb_m: f32,
}

impl Build {
    #[inline]
    pub fn is_narrow_cycle(&self) -> bool {
        self.access.modes == Modes::BICYCLE
    }

    /// The maximum speed of the vehicle as a dot.
    #[inline]
    pub fn dot_speed_mps(&self) -> f32 {
        if self.top_speed_mps <= SLOW_MPS { self.top_speed_mps } else { f32::MAX }
    }
}

/// A world's vehicle classes: those of its [`Demand`](crate::demand::Demand), or `car` and `bus` if
/// the demand has none. A vehicle's look determines its class.
#[derive(Clone, Debug)]
pub struct Classes {
    rows: Vec<VehicleClass>,
    /// The lowest look that is a bus, if the classes are the two defaults.
    first_bus: Option<u32>,
    /// The maximum length that trailers add to any class.
    trailing_m: f32,
}

impl Classes {
    pub(crate) fn new(driving: &Driving, own: &[VehicleClass]) -> Self {
        let buses = (driving.bus_share * 65_536.0).ceil() as u32;
        let basic = || VehicleClass::basic([1.0 - driving.bus_share, driving.bus_share]).into();
        Self {
            rows: if own.is_empty() { basic() } else { own.to_vec() },
            first_bus: own.is_empty().then_some(65_536 - buses),
            trailing_m: own.iter().map(VehicleClass::trailing_m).fold(0.0, f32::max),
        }
    }

    /// The classes, indexed by class number.
    pub fn rows(&self) -> &[VehicleClass] {
        &self.rows
    }

    /// The class number of a vehicle with this look.
    #[inline]
    pub fn number_of(&self, look: u16) -> u8 {
        match self.first_bus {
            Some(first) => u8::from(u32::from(look) >= first),
            None if usize::from(look >> CLASS_SHIFT) < self.rows.len() => {
                (look >> CLASS_SHIFT) as u8
            }
            None => 0,
        }
    }

    /// The class of a vehicle with this look.
    #[inline]
    pub fn of(&self, look: u16) -> &VehicleClass {
        &self.rows[usize::from(self.number_of(look))]
    }

    /// Returns a look that belongs to a class, for use in a spawn. `seed` varies the result.
    /// Returns `None` if no look has that class.
    pub fn look_for(&self, class: u8, seed: u16) -> Option<u16> {
        let looks = match (self.first_bus, u32::from(class)) {
            (Some(first), 0) => 0..first,
            (Some(first), _) => first..65_536,
            (None, class) => class << CLASS_SHIFT..(class + 1) << CLASS_SHIFT,
        };
        (usize::from(class) < self.rows.len() && !looks.is_empty())
            .then(|| (looks.start + u32::from(seed) % looks.len() as u32) as u16)
    }

    /// The length and width of the first section of a vehicle with this look.
    #[inline]
    pub fn size_m(&self, look: u16) -> [f32; 2] {
        let (class, share) = (self.of(look), f32::from(look.wrapping_add(8) % 16) / 16.0);
        [class.length_m, class.width_m].map(|[min, max]| min + (max - min) * share)
    }

    /// Whether the classes are host-defined, not the two defaults.
    #[inline]
    pub(crate) fn are_own(&self) -> bool {
        self.first_bus.is_none()
    }

    /// The SIMD form of [`Self::number_of`].
    #[inline(always)]
    pub(crate) fn numbers<S: Isa>(&self, look: Ints<S>) -> Ints<S> {
        match self.first_bus {
            Some(first) => look.lt(first as i32).select_ints(0, 1),
            None => {
                let number = look >> CLASS_SHIFT as i32;
                number.lt(self.rows.len() as i32).select_ints(number, 0)
            }
        }
    }

    #[inline]
    pub(crate) fn trailing_m(&self) -> f32 {
        self.trailing_m
    }

    /// The first class of a mode, if the classes are host-defined.
    pub(crate) fn first_of(&self, mode: Mode) -> Option<u8> {
        let number = self.rows.iter().position(|class| class.mode == mode);
        number.filter(|_| self.are_own()).map(|number| number as u8)
    }

    #[inline(always)]
    pub(crate) fn access(&self, look: u16) -> Access {
        match self.first_bus {
            Some(first) if u32::from(look) < first => Access::CAR,
            _ => self.build(look).access,
        }
    }

    #[inline]
    pub(crate) fn build(&self, look: u16) -> Build {
        let (class, size_m @ [length_m, width_m]) = (self.of(look), self.size_m(look));
        let rear_m = length_m / 2.0 + class.trailing_m();
        let (is_large, is_cycle) = (is_large(rear_m), class.mode == Mode::Bicycle);
        let is_narrow = 2.0 * rear_m <= NARROW_M[0] && width_m <= NARROW_M[1];
        // A wide cycle keeps to the roads.
        let also = if is_cycle && !is_narrow { Modes::MOTOR } else { Modes::empty() };
        let [slowest, fastest] = class.top_speed_mps;
        Build {
            access: Access { modes: Modes::from(class.mode) | also, is_large },
            size_m,
            rear_m,
            top_speed_mps: slowest + (fastest - slowest) * f32::from(look >> 4 & 15) / 15.0,
            // Stay within the space that the bake keeps free for a car.
            kerb_m: if is_cycle && !is_large {
                ((LARGEST_M[0][1] - width_m) / 2.0).min(MAX_KERB_M)
            } else {
                0.0
            },
        }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let of_row =
            |row: &VehicleClass| row.name.capacity() + throng_layouts::allocated_bytes(&row.zones);
        throng_layouts::allocated_bytes(&self.rows) + self.rows.iter().map(of_row).sum::<usize>()
    }
}

/// Whether a vehicle whose tail is `rear_m` behind its centre needs as much room as a bus.
#[inline]
pub(crate) fn is_large(rear_m: f32) -> bool {
    2.0 * rear_m > LARGEST_M[0][0]
}
