//! The models that are drawn as instances, and the table that poses and colours them.

mod creatures;
mod paints;
mod parts;
pub(crate) mod poses;
mod vehicles;

use throng::{Mode, VehicleClass};

use crate::Mesh;
use parts::Model;
pub(crate) use parts::flags;
use poses::Clip;

/// The width of the [`table`], in texels.
pub const TABLE_WIDTH: usize = 2 * poses::FRAMES;

/// Returns a texture with four floats per texel, to be read without filtering. The first rows hold the joints of each
/// animation, and the rest hold the colours of each paint.
pub fn table() -> Vec<[f32; 4]> {
    poses::rows().chain(paints::rows()).collect()
}

/// A model that is drawn as instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Shape {
    /// A person.
    Person,
    /// A person with a quarter of the triangles, for the distance.
    FarPerson,
    /// A car.
    Car,
    /// A car in police colours, with a light bar.
    PoliceCar,
    /// A van.
    Van,
    /// A lorry.
    Lorry,
    /// A lorry's trailer.
    Trailer,
    /// A bus.
    Bus,
    /// The first section of a tram.
    Tram,
    /// A further section of a tram.
    TramCar,
    /// A bicycle.
    Bicycle,
    /// A motorbike.
    Motorbike,
    /// An animal on the ground.
    Dog,
    /// An animal in the air or on water.
    Bird,
    /// The lamps of a traffic signal.
    Signal,
}

impl Shape {
    /// Every shape, in the order of their numbers.
    pub const ALL: &[Self] = &[
        Self::Person,
        Self::FarPerson,
        Self::Car,
        Self::PoliceCar,
        Self::Van,
        Self::Lorry,
        Self::Trailer,
        Self::Bus,
        Self::Tram,
        Self::TramCar,
        Self::Bicycle,
        Self::Motorbike,
        Self::Dog,
        Self::Bird,
        Self::Signal,
    ];

    /// Returns the shape that suits a class's mode and size.
    pub fn of_class(class: &VehicleClass) -> Self {
        match class.mode {
            Mode::Tram => Self::Tram,
            Mode::Bus if class.length_m[0] > 5.2 => Self::Bus,
            Mode::Bicycle => Self::Bicycle,
            _ if class.width_m[1] < 1.2 => Self::Motorbike,
            _ if class.length_m[1] > 5.2 => Self::Lorry,
            _ if class.length_m[0] >= 4.8 => Self::Van,
            _ => Self::Car,
        }
    }

    /// Builds the shape's mesh.
    pub fn mesh(self) -> Mesh {
        let mut model = Model::default();
        match self {
            Self::Person => creatures::person(&mut model),
            Self::FarPerson => creatures::far_person(&mut model),
            Self::Car | Self::PoliceCar => vehicles::car(&mut model, self == Self::PoliceCar),
            Self::Van => vehicles::van(&mut model),
            Self::Lorry => vehicles::lorry(&mut model),
            Self::Trailer => vehicles::trailer(&mut model),
            Self::Bus => vehicles::bus(&mut model),
            Self::Tram | Self::TramCar => vehicles::tram(&mut model, self == Self::Tram),
            Self::Bicycle => vehicles::bicycle(&mut model),
            Self::Motorbike => vehicles::motorbike(&mut model),
            Self::Dog => creatures::dog(&mut model),
            Self::Bird => creatures::bird(&mut model),
            Self::Signal => vehicles::signal(&mut model),
        }
        let [length_m, width_m] = self.size_m();
        if length_m > 0.0 {
            model.shadow([0.54 * length_m, 0.62 * width_m], -0.02);
        }
        model.mesh.turned(poses::to_kit_axes)
    }

    /// Returns the length and width of a vehicle's mesh, or zeros for any other shape.
    pub(crate) const fn size_m(self) -> [f32; 2] {
        match self {
            Self::Car | Self::PoliceCar => [4.4, 1.8],
            Self::Van => [5.0, 1.9],
            Self::Lorry => [8.6, 2.4],
            Self::Trailer => [7.0, 2.4],
            Self::Bus => [12.0, 2.5],
            Self::Tram | Self::TramCar => [8.6, 2.3],
            Self::Bicycle => [1.8, 0.6],
            Self::Motorbike => [2.1, 0.8],
            _ => [0.0; 2],
        }
    }

    /// Returns the occupants' pose, and the height of their floor.
    pub(crate) const fn seat(self) -> (Clip, f32) {
        match self {
            Self::Bicycle => (Clip::Pedal, 0.0),
            Self::Motorbike => (Clip::Straddle, 0.0),
            Self::Bus | Self::Tram => (Clip::Sit, 0.75),
            Self::Lorry => (Clip::Drive, 1.15),
            Self::Van => (Clip::Drive, 0.42),
            _ => (Clip::Drive, 0.0),
        }
    }
}
