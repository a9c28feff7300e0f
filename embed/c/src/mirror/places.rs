//! Buildings, doors and spots.

use throng::city as native;

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::city::DoorKind)] enum DoorKind { Home, Shop, Office, Station }
}

records! {
    #[of(throng::city::Building)] #[input(native::Building::new(0, Vec::new(), 10.0), throng_building_defaults)] #[spare(16)]
    struct Building { id: u64, footprint: List<Point>, courtyards: List<Polygon>, height_m: f32, clearance_m: f32 }

    #[of(throng::city::Door)] #[input(native::Door::new(0, native::DoorKind::Shop, [0.0; 3], 0.0), throng_door_defaults)] #[spare(15)]
    struct Door { id: u64, position: Point, heading: Heading, width_m: f32, depth_m: f32, busyness: f32, kind: DoorKind }

    #[of(throng::city::Seat)] #[input(native::Seat::new([0.0; 3], 0.0), throng_seat_defaults)] #[spare(12)]
    struct Seat { position: Point, heading: Heading }

    /// A work point whose users go to exact positions, such as a bench, a kiosk or a cash machine. It
    /// is baked as a work point of the kind `SPOT`, with the same id.
    #[of(throng::city::Spot)] #[input(native::Spot::new(0, Vec::new()), throng_work_spot_defaults)] #[spare(15)]
    struct WorkSpot {
        id: u64, seats: List<Seat>, queue_line: List<Point>, stay_seconds: [f32; 2], appeal: f32, kind: u16,
        queue_length: u16, activity: Activity,
    }
}
