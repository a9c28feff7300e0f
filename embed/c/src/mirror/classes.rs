//! Vehicle classes, lines and cycleways.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::Mode)] enum Mode { Motor, Bus, Bicycle, Tram }
}

records! {
    /// A multiplier of a vehicle class's share in one zone.
    #[of((u16, f32))] #[spare(2)]
    struct ZoneShare {
        /// From 0 to 100.
        #[get(|it| it.1)] multiplier: f32,
        /// An index into the city's zones.
        #[get(|it| it.0)] zone: u16,
    }

    #[of(throng::VehicleClass)]
    #[input(throng::VehicleClass::new("", [4.5, 1.8], 1.0), throng_vehicle_class_defaults)] #[spare(32)]
    struct VehicleClass {
        name: Text, zones: List<ZoneShare>, length_m: [f32; 2], width_m: [f32; 2], top_speed_mps: [f32; 2],
        acceleration_share: f32, turning_radius_m: f32, trailer_length_m: f32, coupling_m: f32, share: f32,
        hourly: [f32; 24], mode: Mode, seats: u8, trailers: u8, parks: Bool,
    }

    #[of(throng::Section)] #[spare(17)]
    struct Section {
        stub: Handle, position: Point, heading: Heading, pitch: f32, length_m: f32, width_m: f32, alpha: f32,
        look: u16, number: u8,
    }

    #[of(throng::LineVehicle)] #[spare(12)]
    struct LineVehicle { stub: Handle, trip: u64, position: Point, line: u32, slot: u32, late_seconds: f32 }

    #[of(throng::city::Line)]
    #[input(throng::city::Line::new(0, "", throng::Mode::Bus, Vec::new()), throng_line_defaults)] #[spare(19)]
    struct Line { id: u64, name: Text, lanes: List<u64>, stops: List<Point>, headway_seconds: f32, mode: Mode }

    #[of(throng::city::Service)] #[spare(16)]
    struct Service {
        #[get(|it| it.line().clone())] line: Line,
        #[get(|it| it.lanes().to_vec())] lanes: List<LaneId>,
        #[get(|it| Vec::from_iter(it.stops()))] stops: List<Point>,
        #[get(|it| it.length_m())] length_m: f32,
        #[get(|it| it.duration_seconds())] duration_seconds: f32,
        /// The departure time of trip zero, in simulated time. Each later trip departs one headway
        /// after the previous trip.
        #[get(|it| it.departure_seconds(0))] first_departure_seconds: f64,
    }
}

impl ToRust<(u16, f32)> for ZoneShare {
    fn native(&self, _: &Space) -> Result<(u16, f32), BadArgument> {
        Ok((self.zone, self.multiplier))
    }
}
