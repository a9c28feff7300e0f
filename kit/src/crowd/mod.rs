//! Everything that moves, as rows for the GPU.

mod columns;
mod members;
mod row;

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{DVec3, Vec3};
use throng::{
    Activity, Handle, Instances, Kind, Light, Lights, VehicleClass, VehicleDetail, World,
};

use crate::figures::flags;
use crate::figures::poses::Clip;
use crate::{AXES, Shape, Surroundings};
use columns::{Columns, Style};
use row::Fields;
pub use row::{Figure, Row};

const SHAPES: usize = Shape::ALL.len();
/// Vehicles within this distance are drawn with their own lights and occupants. Further away they have no driver stub.
const DETAIL_M: f64 = 130.0;
/// Beyond this distance, a person is only a few pixels high.
const NEAR_PERSON_M: f32 = 100.0;
const SIGNALS_M: f64 = 250.0;
const INDICATOR_HZ: f64 = 1.5;
const BEACON_HZ: f64 = 2.5;

/// Builds a frame's rows. In each frame, call [`gather`](Self::gather), [`add`](Self::add) any figures of your own, and
/// then call [`write`](Self::write). It allocates only when the crowd is larger than ever before, or the vehicle
/// classes change.
#[derive(Debug, Default)]
pub struct Crowd {
    /// Whether to skip members that have actors, for a host whose actors have their own meshes.
    pub skips_actors: bool,
    /// The step's [`origin`](throng::Input::origin), which rows are relative to.
    pub origin: [f64; 3],
    /// All rows except those of dots, which are written straight from their columns.
    staged: [Vec<Row>; SHAPES],
    /// The number of pedestrian dots, and of vehicle dots in each class.
    pedestrians: usize,
    vehicles: [usize; 16],
    styles: Vec<Style>,
    /// What `styles` was computed from: the classes, and the first look of the second class, which `bus_share` moves.
    classes: (Vec<VehicleClass>, Option<u16>),
    /// Whether each stub has been added in detail, indexed by slot.
    is_added: Vec<bool>,
    seconds: f64,
    /// The light flags of a vehicle that is drawn without detail.
    default_lights: u8,
}

impl Crowd {
    /// Empties the crowd, for a host that adds members one by one.
    pub fn begin(&mut self, world: &World) {
        self.staged.iter_mut().for_each(Vec::clear);
        self.is_added.fill(false);
        let (classes, first_look) = (world.classes().rows(), world.classes().look_for(1, 0));
        if (&self.classes.0[..], self.classes.1) != (classes, first_look) {
            self.styles = Style::of_all(world).collect();
            self.classes = (classes.into(), first_look);
        }
        (self.pedestrians, self.vehicles, self.seconds) =
            (0, [0; 16], world.frame().time_seconds());
        self.default_lights =
            u8::from(world.config().vehicles.is_dark(world.frame().hour())) * flags::HEAD;
    }

    /// Collects everything in the last frame. The world's instances must be in the kit's [`AXES`]. Members near `eye`,
    /// the camera's position in Throng's axes, get the most detail.
    pub fn gather(&mut self, world: &World, eye: [f64; 3]) {
        self.begin(world);
        let frame = world.frame();
        // The columns describe a pedestrian fully, unless it has an actor, which zeroes its opacity there.
        let near = world.stubs_within(eye, DETAIL_M).filter_map(|it| world.vehicle(it));
        near.for_each(|it| self.add_in_detail(world, it.stub, Some(it)));
        for stub in frame.actors().iter().map(|it| it.stub).chain(members::responders(world)) {
            if !self.has(stub.slot()) {
                self.add_in_detail(world, stub, world.vehicle(stub));
            }
        }
        self.add_other_stubs(world, self.figure(Shape::Person, eye, 0.0, 0).position.into());
        self.add_props(world, 0, |_| true);
        let dots = Columns::of(frame.dots(Kind::Vehicle));
        self.pedestrians = frame.dots(Kind::Person).len();
        for class in 0..self.styles.len() {
            let style = self.styles[class];
            self.vehicles[class] = columns::count_class(dots.0.class, class as u8);
            if style.trailers > 0 {
                columns::for_each_of_class(dots.0.class, class as u8, |index| {
                    self.add_trailers(dots.vehicle(index, &style, self.default_lights), &style)
                });
            }
        }
    }

    /// Adds a figure of the host's own.
    pub fn add(&mut self, figure: &Figure) {
        self.push(figure.shape, self.fields_of(figure, flags::RIDER));
    }

    /// Adds the lamps of the signals that are near a point in Throng's axes.
    pub fn add_signals(&mut self, world: &World, surroundings: &Surroundings, eye: [f64; 3]) {
        for head in surroundings.signals_near(eye, SIGNALS_M) {
            let lamp = match world.frame().signal(head.lane) {
                Some(Light::Green) => flags::RIGHT,
                Some(Light::Amber) => flags::LEFT,
                Some(_) => flags::BRAKE,
                None => 0,
            };
            self.push(
                Shape::Signal,
                self.figure(Shape::Signal, head.position, head.heading, 0).fields(lamp, 0.0),
            );
        }
    }

    /// Returns the number of rows.
    pub fn len(&self) -> usize {
        self.pedestrians
            + self.vehicles.iter().sum::<usize>()
            + self.staged.iter().map(Vec::len).sum::<usize>()
    }

    /// Returns whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes the rows, and returns the range of rows for each of [`Shape::ALL`].
    ///
    /// # Panics
    ///
    /// If `rows` is shorter than [`len`](Self::len), or the world has been stepped since `gather`.
    pub fn write(&self, world: &World, rows: &mut [Row]) -> [Range<u32>; SHAPES] {
        self.write_with(world, |first, part| rows[first..first + part.len()].copy_from_slice(part))
    }

    /// Like [`write`](Self::write), for memory that cannot be borrowed as a slice, such as a mapped GPU buffer. It calls
    /// `put` with an index and the rows that start there, until each of the [`len`](Self::len) rows has been passed
    /// once. The calls are many, short and not in order, so `put` should be inlined.
    pub fn write_with(
        &self,
        world: &World,
        mut put: impl FnMut(usize, &[Row]),
    ) -> [Range<u32>; SHAPES] {
        let (frame, mut end, mut firsts) = (world.frame(), 0, [0; 16]);
        let ranges = std::array::from_fn(|shape| {
            let start = end;
            put(start, &self.staged[shape]);
            end += self.staged[shape].len();
            if shape == Shape::FarPerson as usize {
                end += self.pedestrians;
            }
            for (class, _) in
                self.styles.iter().enumerate().filter(|it| it.1.shape as usize == shape)
            {
                (firsts[class], end) = (end, end + self.vehicles[class]);
            }
            start as u32..end as u32
        });
        if self.pedestrians > 0 {
            let first = ranges[Shape::FarPerson as usize].end as usize - self.pedestrians;
            columns::write_pedestrians(frame.dots(Kind::Person), first, &mut put);
        }
        if self.vehicles != [0; 16] {
            let dots = frame.dots(Kind::Vehicle);
            columns::write_vehicles(dots, &self.styles, self.default_lights, firsts, &mut put);
        }
        ranges
    }

    /// Skips occupants, which are added with their vehicles.
    fn add_in_detail(&mut self, world: &World, stub: Handle, detail: Option<VehicleDetail>) {
        if !self.has(stub.slot())
            && let Some(stub) = world
                .stub(stub)
                .filter(|it| it.vehicle.is_none() && it.activity != Activity::Riding)
        {
            self.add_stub(world, &stub, detail, |_| 0);
        }
    }

    fn add_other_stubs(&mut self, world: &World, eye: Vec3) {
        let [people, vehicles] = Kind::ON_LANES.map(|kind| Columns::of(world.frame().stubs(kind)));
        people.for_each_row(
            #[inline(always)]
            |index, mut row| {
                let Instances { slot, alpha, speed, activity, .. } = people.0;
                let (speed_cmps, activity) = (speed[index], activity[index]);
                if alpha[index] == 0 || activity == Activity::Riding as u8 || self.has(slot[index])
                {
                    return;
                }
                if activity != Activity::Walking as u8 || speed_cmps >= 200 {
                    let clip = Clip::on_foot(Activity::from_number(activity), speed_cmps);
                    row.state[1] = row::word(speed_cmps, clip as u8);
                }
                let is_near = eye.distance_squared(Vec3::from_slice(&row.place))
                    < NEAR_PERSON_M * NEAR_PERSON_M;
                let shape = if is_near { Shape::Person } else { Shape::FarPerson };
                self.staged[shape as usize].push(row);
            },
        );
        for (index, &slot) in vehicles.0.slot.iter().enumerate() {
            if !self.has(slot) {
                let style = &self.styles[usize::from(vehicles.0.class[index])];
                self.push(style.shape, vehicles.vehicle(index, style, self.default_lights));
            }
        }
    }

    /// A dot has no sections, so its trailers are drawn in a straight line behind it.
    fn add_trailers(&mut self, first: Fields, style: &Style) {
        let (size, offset_m) = style.trailer_sizes[usize::from(first.look % 16)];
        let (sine, cosine) = (f32::from(first.yaw) * TAU / 65_536.0).sin_cos();
        for number in 1..=style.trailers {
            let behind_m = offset_m + f32::from(number) * style.trailer_spacing_m;
            let position =
                (Vec3::from(first.position) + Vec3::new(sine, 0.0, cosine) * behind_m).into();
            self.push(style.trailer_shape, Fields { position, size, ..first });
        }
    }

    #[inline]
    fn has(&self, slot: u32) -> bool {
        self.is_added.get(slot as usize) == Some(&true)
    }

    #[inline]
    fn push(&mut self, shape: Shape, fields: Fields) {
        if fields.alpha > 0 {
            self.staged[shape as usize].push(fields.into());
        }
    }

    /// Makes a figure from a position and a heading in Throng's axes.
    fn figure(&self, shape: Shape, position: [f64; 3], heading: f32, look: u16) -> Figure {
        let position =
            AXES.point_to_host((DVec3::from(position) - DVec3::from(self.origin)).into());
        Figure::new(shape, position.map(|it| it as f32), AXES.heading_to_host(heading), look)
    }

    /// Returns a figure's fields, with its indicators and beacon flashing on or off for the current time.
    fn fields_of(&self, figure: &Figure, rider: u8) -> Fields {
        let (mut lights, is_on) =
            (figure.lights, |hertz: f64| (self.seconds * hertz).fract() < 0.5);
        if !is_on(INDICATOR_HZ) {
            lights -= Lights::LEFT | Lights::RIGHT;
        }
        let swaps = lights.contains(Lights::BEACON) && is_on(BEACON_HZ);
        figure.fields(
            (lights.bits() ^ (u8::from(swaps) * (flags::BEACON | flags::OTHER_BEACON))) | rider,
            self.seconds,
        )
    }
}
