//! What a map is made from: splines, routes, and the options of the generator and the importers.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

unions! {
    #[of(throng_maps::Curve)] #[words(2)] #[input(curve)]
    enum Curve {
        Polyline { #[is(0)] points: List<Point> },
        CatmullRom { #[is(0)] points: List<Point> },
        Bezier { #[is(0)] points: List<Point> },
        Hermite { #[is(0)] knots: List<Knot> },
    }
}

records! {
    /// A point of a Hermite curve.
    #[of([[f64; 3]; 2])]
    struct Knot {
        /// The position.
        #[get(|it| it[0])] point: Point,
        /// The tangent: the change in position over one piece of the curve, at this point's rate.
        #[get(|it| it[1])] tangent: Point,
    }

    #[of(throng_maps::Spline)]
    #[input(throng_maps::Spline::road(0, throng_maps::Curve::Polyline(Vec::new())), throng_spline_defaults)] #[spare(14)]
    struct Spline {
        id: u64, curve: Curve, width_m: f32, speed_limit_mps: f32, busyness: f32, kind: LaneKind,
        lanes: [u8; 2], sidewalks: [Bool; 2], right_of_way: RightOfWay,
    }

    /// Splines to build a city from. A junction is created wherever they cross at the same height.
    #[of(throng_maps::Builder)] #[input(throng_maps::Builder::default(), throng_splines_defaults)] #[first(size)]
    struct Splines {
        keep_left: Bool, splines: List<Spline>, signals: List<Point>, stop_signs: List<Point>,
        give_way_signs: List<Point>, walk_areas: List<ListedArea>, work_points: List<WorkPoint>,
        spots: List<WorkSpot>, buildings: List<Building>, doors: List<Door>,
        routes: List<LineRoute>, cycleways: List<Cycleway>,
    }

    #[of(throng_maps::CitySpec)] #[input(throng_maps::CitySpec::default(), throng_city_spec_defaults)] #[first(size)] #[spare(6)]
    struct CitySpec { seed: u64, size_m: f64, block_m: f64, buildings: Bool, all_modes: Bool }

    /// Options for reading a map. The defaults use what the file says.
    #[of(throng_maps::Options)] #[input(throng_maps::Options::default(), throng_map_options_defaults)] #[first(size)]
    struct MapOptions { keep_left: Optional<Bool>, bbox: Optional<[f64; 4]>, crs: Text, lines: Text, credit: Text }

    #[of(throng_maps::Route)]
    #[input(throng_maps::Route::new(0, "", throng::Mode::Bus, Vec::new()), throng_line_route_defaults)] #[spare(19)]
    struct LineRoute { id: u64, name: Text, path: List<Point>, stops: List<Point>, headway_seconds: f32, mode: Mode }

    #[of(throng_maps::Cycleway)]
    #[input(throng_maps::Cycleway::new(Vec::new()), throng_cycleway_defaults)] #[spare(15)]
    struct Cycleway { path: List<Point>, two_way: Bool }
}

impl ToRust<[[f64; 3]; 2]> for Knot {
    fn native(&self, space: &Space) -> Result<[[f64; 3]; 2], BadArgument> {
        Ok([self.point.native(space)?, self.tangent.native(space)?])
    }
}
