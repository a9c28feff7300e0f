//! The nodes that a level is made of. Each adds itself to a [`Builder`].

use godot::classes::{
    Curve3D, IMarker3D, INavigationRegion3D, IPath3D, Marker3D, NavigationRegion3D, Path3D,
};
use godot::prelude::*;
use throng::city::{
    Building, Door, DoorKind, LaneKind, RightOfWay, Seat, Spot, WalkArea, WorkPoint, WorkPointKind,
};
use throng::{Activity, Mode};
use throng_maps::{Builder, Curve, Cycleway, Route, Spline};

use super::warnings_of;
use crate::Outcome;
use crate::convert::{from_godot, heading_of};

const SEAT_SPACING_M: f32 = 0.7;
const STOP_CAPACITY: u16 = 8;

/// Declares an enum for Godot's inspector, with the value that each variant stands for.
macro_rules! choices {
    ($name:ident: $value:ty { $first:ident => $default:expr, $($variant:ident => $meaning:expr,)* }) => {
        #[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq, Eq)]
        #[godot(via = i64)]
        pub enum $name { #[default] $first, $($variant),* }

        impl $name {
            fn value(self) -> $value {
                match self { Self::$first => $default, $(Self::$variant => $meaning),* }
            }
        }
    };
}

choices!(WayKind: Option<LaneKind> {
    Road => Some(LaneKind::Road), Footway => Some(LaneKind::Footway), Crossing => Some(LaneKind::Crossing), Steps => Some(LaneKind::Steps), Cycleway => None,
});
choices!(Precedence: RightOfWay {
    Inferred => RightOfWay::Inferred, Priority => RightOfWay::Priority, GiveWay => RightOfWay::GiveWay, Stop => RightOfWay::Stop,
});
choices!(Premises: DoorKind { Shop => DoorKind::Shop, Home => DoorKind::Home, Office => DoorKind::Office, Station => DoorKind::Station, });
choices!(Transit: (Mode, WorkPointKind) { Bus => (Mode::Bus, WorkPointKind::BusStop), Tram => (Mode::Tram, WorkPointKind::TramStop), });
choices!(Sign: fn(&mut Builder) -> &mut Vec<[f64; 3]> {
    Lights => |it| &mut it.signals, Stop => |it| &mut it.stop_signs, GiveWay => |it| &mut it.give_way_signs,
});

/// Adds a node to a builder under an id. Returns `None` if the node is not a level part.
pub fn add(node: &Gd<Node3D>, id: u64, builder: &mut Builder) -> Option<Outcome> {
    macro_rules! as_any_of {
        ($($class:ty),*) => { None$(.or_else(|| node.clone().try_cast::<$class>().ok().map(|it| it.bind().add(id, builder))))* };
    }
    as_any_of!(
        ThrongRoad,
        ThrongLine,
        ThrongArea,
        ThrongBuilding,
        ThrongDoor,
        ThrongSpot,
        ThrongSignal
    )
}

fn curve_of(path: &Gd<Path3D>) -> Outcome<Gd<Curve3D>> {
    Ok(path
        .get_curve()
        .filter(|it| it.get_point_count() > 1)
        .ok_or("the curve needs two points or more")?)
}

fn polyline(path: &Gd<Path3D>) -> Outcome<Vec<[f64; 3]>> {
    Ok(curve_of(path)?
        .tessellate()
        .as_slice()
        .iter()
        .map(|&it| from_godot(path.get_global_transform() * it))
        .collect())
}

/// A street that follows the node's curve. Streets are joined where they cross, or where an end is within 4 m of
/// another street.
#[derive(GodotClass)]
#[class(tool, init, base = Path3D)]
pub struct ThrongRoad {
    /// The type of street. A cycleway must start and end near junctions.
    #[export]
    kind: WayKind,
    /// The number of lanes in the direction of the curve.
    #[export(range = (0.0, 6.0))]
    #[init(val = 1)]
    lanes_along: u8,
    /// The number of lanes in the opposite direction. A cycleway is two-way if this is not zero.
    #[export(range = (0.0, 6.0))]
    #[init(val = 1)]
    lanes_against: u8,
    /// The width of each lane of a road, or of a whole footway.
    #[export(range = (0.5, 30.0, 0.1))]
    #[init(val = 3.2)]
    width_m: f32,
    /// A road's speed limit.
    #[export(range = (5.0, 140.0))]
    #[init(val = 50.0)]
    speed_limit_kmh: f32,
    /// Whether a road has a pavement (sidewalk) on its left.
    #[export]
    #[init(val = true)]
    has_left_pavement: bool,
    /// Whether a road has a pavement on its right.
    #[export]
    #[init(val = true)]
    has_right_pavement: bool,
    /// Multiplies the level's densities.
    #[export(range = (0.0, 50.0, 0.1))]
    #[init(val = 1.0)]
    busyness: f32,
    /// A road's right of way at junctions that have no lights.
    #[export]
    right_of_way: Precedence,
    base: Base<Path3D>,
}

impl ThrongRoad {
    fn add(&self, id: u64, builder: &mut Builder) -> Outcome {
        let Some(kind) = self.kind.value() else {
            builder.cycleways.push(Cycleway::new(polyline(&self.base())?));
            builder
                .cycleways
                .last_mut()
                .into_iter()
                .for_each(|it| it.two_way = self.lanes_against > 0);
            return Ok(());
        };
        let mut spline = Spline::road(id, Curve::Polyline(polyline(&self.base())?));
        (spline.kind, spline.lanes, spline.width_m) =
            (kind, [self.lanes_along, self.lanes_against], self.width_m);
        (spline.speed_limit_mps, spline.sidewalks) =
            (self.speed_limit_kmh / 3.6, [self.has_left_pavement, self.has_right_pavement]);
        (spline.busyness, spline.right_of_way) = (self.busyness, self.right_of_way.value());
        builder.splines.push(spline);
        Ok(())
    }
}

/// One direction of a bus or tram line, drawn along the roads. Each [Marker3D] child is a stop, on the pavement, in order.
#[derive(GodotClass)]
#[class(tool, init, base = Path3D)]
pub struct ThrongLine {
    /// Bus or tram. A tram gets its own track wherever the curve leaves the road.
    #[export]
    mode: Transit,
    /// The time between two departures.
    #[export(range = (30.0, 3600.0))]
    #[init(val = 90.0)]
    headway_seconds: f32,
    base: Base<Path3D>,
}

impl ThrongLine {
    fn add(&self, id: u64, builder: &mut Builder) -> Outcome {
        let (mode, stop) = self.mode.value();
        let mut route =
            Route::new(id, self.base().get_name().to_string(), mode, polyline(&self.base())?);
        let markers = self.base().get_children();
        route.stops = markers
            .iter_shared()
            .filter_map(|it| it.try_cast::<Marker3D>().ok())
            .map(|it| from_godot(it.get_global_position()))
            .collect();
        route.headway_seconds = self.headway_seconds;
        builder.work_points.extend(
            route
                .stops
                .iter()
                .zip(0..)
                .map(|(&at, number)| WorkPoint::new(id << 32 | number, stop, at, STOP_CAPACITY)),
        );
        builder.routes.push(route);
        Ok(())
    }
}

/// A square, a park or a hall, whose navigation mesh people cross in any direction. It is joined to the footways that
/// it touches.
#[derive(GodotClass)]
#[class(tool, init, base = NavigationRegion3D)]
pub struct ThrongArea {
    /// Multiplies the density. At 1, the area is as crowded as a footway 3 m wide.
    #[export(range = (0.0, 50.0, 0.1))]
    #[init(val = 1.0)]
    busyness: f32,
    /// How far the floor is below the mesh. Godot bakes a mesh one or two cell heights above the floor.
    #[export(range = (0.0, 2.0, 0.05))]
    drop_m: f32,
    base: Base<NavigationRegion3D>,
}

impl ThrongArea {
    fn add(&self, id: u64, builder: &mut Builder) -> Outcome {
        let mesh = self
            .base()
            .get_navigation_mesh()
            .filter(|it| it.get_polygon_count() > 0)
            .ok_or("the area needs a baked navigation mesh")?;
        let place = |&it: &Vector3| {
            from_godot(self.base().get_global_transform() * it + Vector3::DOWN * self.drop_m)
        };
        let vertices: Vec<_> = mesh.get_vertices().as_slice().iter().map(place).collect();
        let polygons = (0..mesh.get_polygon_count()).map(|it| {
            mesh.get_polygon(it).as_slice().iter().map(|&it| it as u32).collect::<Vec<_>>()
        });
        let mut area = WalkArea::from_mesh(id, &vertices, polygons)?;
        area.busyness = self.busyness;
        builder.walk_areas.push(area);
        Ok(())
    }
}

/// A box whose origin is the centre of its base. Members may spawn and despawn behind it, so the game must draw it, as
/// a [ThrongKit] does.
#[derive(GodotClass)]
#[class(tool, init, base = Marker3D)]
pub struct ThrongBuilding {
    /// The width, height and depth.
    #[export]
    #[init(val = Vector3::new(20.0, 14.0, 16.0))]
    size: Vector3,
    base: Base<Marker3D>,
}

impl ThrongBuilding {
    fn add(&self, id: u64, builder: &mut Builder) -> Outcome {
        let transform = self.base().get_global_transform();
        let corner =
            |[x, z]: [f32; 2]| from_godot(transform * (Vector3::new(x, 0.0, z) * self.size));
        let footprint = [[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]].map(corner).into();
        builder.buildings.push(Building::new(
            id,
            footprint,
            self.size.y * transform.basis.col_b().length(),
        ));
        Ok(())
    }
}

/// A door that people enter and leave a building by. Its -z axis points outwards, to a footway within 30 m.
#[derive(GodotClass)]
#[class(tool, init, base = Marker3D)]
pub struct ThrongDoor {
    /// The type of premises, which sets how many people use the door at each hour.
    #[export]
    kind: Premises,
    /// The width, in metres.
    #[export(range = (0.6, 20.0, 0.1))]
    #[init(val = 1.2)]
    width_m: f32,
    /// Multiplies the number of people that use the door.
    #[export(range = (0.0, 100.0, 0.1))]
    #[init(val = 1.0)]
    busyness: f32,
    base: Base<Marker3D>,
}

impl ThrongDoor {
    fn add(&self, id: u64, builder: &mut Builder) -> Outcome {
        let Transform3D { basis, origin } = self.base().get_global_transform();
        let mut door = Door::new(id, self.kind.value(), from_godot(origin), heading_of(basis));
        (door.width_m, door.busyness) = (self.width_m, self.busyness);
        builder.doors.push(door);
        Ok(())
    }
}

/// A bench or a counter. Its users form a row along x, and face -z.
#[derive(GodotClass)]
#[class(tool, init, base = Marker3D)]
pub struct ThrongSpot {
    /// How many people can use the spot at once.
    #[export(range = (1.0, 32.0))]
    #[init(val = 3)]
    seats: u8,
    /// Whether users sit. If not, they stand.
    #[export]
    #[init(val = true)]
    is_for_sitting: bool,
    /// How many people may queue for the spot.
    #[export(range = (0.0, 32.0))]
    queue_length: u16,
    /// The minimum and the maximum time that a user stays.
    #[export]
    #[init(val = Vector2::new(20.0, 60.0))]
    stay_seconds: Vector2,
    /// Multiplies the chance that a passer-by stops.
    #[export(range = (0.0, 100.0, 0.1))]
    #[init(val = 1.0)]
    appeal: f32,
    base: Base<Marker3D>,
}

impl ThrongSpot {
    fn add(&self, id: u64, builder: &mut Builder) -> Outcome {
        let transform = self.base().get_global_transform().orthonormalized();
        let along_m =
            |seat: u8| (f32::from(seat) - (f32::from(self.seats) - 1.0) / 2.0) * SEAT_SPACING_M;
        let seat = |seat: u8| {
            Seat::new(
                from_godot(transform * (Vector3::RIGHT * along_m(seat))),
                heading_of(transform.basis),
            )
        };
        let mut spot = Spot::new(id, (0..self.seats).map(seat).collect());
        spot.activity = if self.is_for_sitting { Activity::Sitting } else { Activity::Standing };
        (spot.queue_length, spot.stay_seconds, spot.appeal) =
            (self.queue_length, self.stay_seconds.to_array(), self.appeal);
        builder.spots.push(spot);
        Ok(())
    }
}

/// Traffic lights or a sign, for the junction that the node is on or near. Lights that are not near a junction make a
/// pedestrian crossing.
#[derive(GodotClass)]
#[class(tool, init, base = Marker3D)]
pub struct ThrongSignal {
    /// Lights, a stop sign or a give-way (yield) sign.
    #[export]
    kind: Sign,
    base: Base<Marker3D>,
}

impl ThrongSignal {
    fn add(&self, _: u64, builder: &mut Builder) -> Outcome {
        self.kind.value()(builder).push(from_godot(self.base().get_global_position()));
        Ok(())
    }
}

macro_rules! show_warnings {
    ($($class:ident: $interface:ident,)*) => {$(
        #[godot_api]
        impl $interface for $class {
            fn get_configuration_warnings(&self) -> PackedStringArray {
                warnings_of(self.base().clone().upcast())
            }
        }
    )*};
}

show_warnings! {
    ThrongRoad: IPath3D, ThrongLine: IPath3D, ThrongArea: INavigationRegion3D, ThrongBuilding: IMarker3D, ThrongDoor: IMarker3D,
    ThrongSpot: IMarker3D, ThrongSignal: IMarker3D,
}
