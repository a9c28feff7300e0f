//! City plans and baked cities.

use throng::city as native;

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::city::LaneKind)] enum LaneKind { Footway, Crossing, Steps, Road, Connector }
    #[of(throng::city::RightOfWay)] enum RightOfWay { Inferred, Priority, GiveWay, Stop }
    #[of(throng::city::WorkPointKind)] enum WorkPointKind { BusStop, ShopWindow, Bench, Kerb, Spot, TramStop }
}

flags! {
    #[of(throng::city::LaneFlags)] struct LaneFlags(u16);
}

records! {
    #[of(throng::city::Zone)] #[input(native::Zone::new("", throng::PerKind::both(1.0)), throng_zone_defaults)] #[spare(16)]
    struct Zone { name: Text, density: PerKind<f32>, hourly: PerKind<Optional<[f32; 24]>> }

    #[of(throng::city::LanePlan)]
    #[input(native::LanePlan::new(0, native::LaneKind::Footway, [0; 2], Vec::new()), throng_lane_plan_defaults)] #[spare(15)]
    struct LanePlan {
        id: u64, points: List<Point>, from: u64, to: u64, junction: u64, width_m: f32, speed_limit_mps: f32,
        busyness: f32, source: u32, zone: u16, flags: LaneFlags, kind: LaneKind, two_way: Bool,
        admits: KindSet, signal_group: u8, right_of_way: RightOfWay,
    }

    #[of(throng::city::SignalPhase)]
    #[input(native::SignalPhase::new(1.0, Vec::new()), throng_signal_phase_defaults)] #[spare(12)]
    struct SignalPhase { lights: List<Light>, seconds: f32 }

    #[of(throng::city::SignalProgram)]
    #[input(native::SignalProgram::new(0, Vec::new()), throng_signal_program_defaults)] #[spare(20)]
    struct SignalProgram { junction: u64, phases: List<SignalPhase>, offset_seconds: f32 }

    #[of(throng::city::WorkPoint)]
    #[input(native::WorkPoint::new(0, native::WorkPointKind::Bench, [0.0; 3], 1), throng_work_point_defaults)] #[spare(13)]
    struct WorkPoint { id: u64, position: Point, capacity: u16, kind: WorkPointKind }

    /// The lanes, zones and work points that a city is baked from.
    #[of(throng::city::CityPlan)] #[input(native::CityPlan::default(), throng_city_plan_defaults)] #[first(size)] #[spare(7)]
    struct CityPlan {
        keep_left: Bool, credit: Text, geo_origin: Optional<[f64; 2]>, zones: List<Zone>,
        lanes: List<LanePlan>, work_points: List<WorkPoint>, sources: List<Text>,
        signal_programs: List<SignalProgram>, buildings: List<Building>, doors: List<Door>,
        spots: List<WorkSpot>, walk_areas: List<ListedArea>, lines: List<Line>, all_modes: Bool,
    }

    /// A flat polygon.
    #[of(Vec<[f64; 3]>)]
    struct Polygon {
        /// The corners, in order.
        #[get(|it| it.clone())] corners: List<Point>,
    }

    #[of(throng::city::WalkArea)] #[input(native::WalkArea::new(0, Vec::new(), Vec::new()), throng_walk_area_defaults)] #[first(size)]
    struct WalkArea { zone: u16, busyness: f32, id: u64, polygons: List<Polygon>, portals: List<u64> }

    /// A walk area as an item of a list. It has no `size` field, as list items have a fixed size.
    #[of(throng::city::WalkArea)] #[input(native::WalkArea::new(0, Vec::new(), Vec::new()), throng_listed_area_defaults)] #[spare(18)]
    struct ListedArea { id: u64, polygons: List<Polygon>, portals: List<u64>, busyness: f32, zone: u16 }

    #[of(throng::city::LanePoint)] #[spare(8)]
    struct LanePoint { position: Point, lane: LaneId, offset_m: f32 }

    #[of(throng::city::Fragment)] #[spare(12)]
    struct Fragment { start: Point, end: Point, id: FragmentId }

    #[of(throng::city::Lane<'_>)] #[spare(23)]
    struct Lane {
        #[get(|it| it.author_id())] author_id: u64,
        #[get(|it| it.junction())] junction: u64,
        #[get(|it| it.id())] id: LaneId,
        #[get(|it| it.twin())] twin: LaneId,
        #[get(|it| it.chain_previous())] chain_previous: LaneId,
        #[get(|it| it.chain_next())] chain_next: FragmentId,
        #[get(|it| it.length_m())] length_m: f32,
        #[get(|it| it.width_m())] width_m: f32,
        #[get(|it| it.speed_limit_mps())] speed_limit_mps: f32,
        #[get(|it| it.busyness())] busyness: f32,
        #[get(|it| it.zone())] zone: u16,
        #[get(|it| it.flags())] flags: LaneFlags,
        #[get(|it| it.kind())] kind: LaneKind,
        #[get(|it| it.admits())] admits: KindSet,
        #[get(|it| it.is_reversed())] is_reversed: Bool,
        #[get(|it| it.signal_group())] signal_group: u8,
        #[get(|it| it.right_of_way())] right_of_way: RightOfWay,
    }

    /// A baked city's bounds, zones and sizes.
    #[of(throng::City)] #[spare(32)]
    struct CityInfo {
        /// The bottom south-west corner of the bounding box of all lanes.
        #[get(|it| it.bounds()[0])] low: Point,
        /// The opposite corner.
        #[get(|it| it.bounds()[1])] high: Point,
        #[get(|it| it.credit().to_owned())] credit: Text,
        #[get(|it| it.geo_origin())] geo_origin: Optional<[f64; 2]>,
        #[get(|it| it.zones().to_vec())] zones: List<Zone>,
        #[get(|it| it.lane_count())] lane_count: u64,
        #[get(|it| it.fragment_count())] fragment_count: u64,
        #[get(|it| it.memory_bytes())] memory_bytes: u64,
        /// Kilometres of lane, weighted by busyness and zone. Multiply by a density to get the city's
        /// population.
        #[get(|it| throng::PerKind::from_fn(|kind| it.weighted_km(kind)))] weighted_km: PerKind<f64>,
    }
}

impl ToRust<Vec<[f64; 3]>> for Polygon {
    fn native(&self, space: &Space) -> Result<Vec<[f64; 3]>, BadArgument> {
        self.corners.native(space)
    }
}
