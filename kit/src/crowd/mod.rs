//! Everything that moves, as rows for the GPU.

mod columns;
mod members;
mod row;

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{DVec3, Vec3};
use throng::{Activity, Kind, Light, Lights, World};

use crate::figures::flags;
use crate::figures::poses::Clip;
use crate::{AXES, Shape, Surroundings};
use columns::{Columns, Style};
use row::Fields;
pub use row::{Figure, Row};

const SHAPES: usize = Shape::ALL.len();
/// Vehicles this near have their own lights and occupants. Further off they have no driver stub.
const DETAIL_M: f64 = 130.0;
/// Further off, a person is a few pixels high.
const NEAR_PERSON_M: f32 = 100.0;
const SIGNALS_M: f64 = 250.0;
const INDICATOR_HZ: f64 = 1.5;
const BEACON_HZ: f64 = 2.5;

/// Makes a frame's rows. In each frame call [`gather`](Self::gather), [`add`](Self::add) any figures of your
/// own, and [`write`](Self::write). It allocates only when the crowd is larger than ever before.
#[derive(Debug, Default)]
pub struct Crowd {
    /// Whether it leaves out members that have actors, for a host whose actors have meshes of their own.
    pub skips_actors: bool,
    /// The step's [`origin`](throng::Input::origin), which rows are relative to.
    pub origin: [f64; 3],
    /// All rows but those of dots, which are written straight from their columns.
    staged: [Vec<Row>; SHAPES],
    /// The dots on foot, and those of each class.
    walkers: usize,
    vehicles: [usize; 16],
    styles: Vec<Style>,
    /// By a stub's slot, whether it has been added in detail.
    is_added: Vec<bool>,
    seconds: f64,
    /// The flags of a vehicle that nothing else is known of.
    usual_lights: u8,
}

impl Crowd {
    /// Empties it, for a host that adds members one by one.
    pub fn begin(&mut self, world: &World) {
        self.staged.iter_mut().for_each(Vec::clear);
        self.is_added.fill(false);
        self.styles.clear();
        self.styles.extend(Style::of_all(world));
        (self.walkers, self.vehicles, self.seconds) = (0, [0; 16], world.frame().time_seconds());
        self.usual_lights =
            u8::from(world.config().vehicles.is_dark(world.frame().hour())) * flags::HEAD;
    }

    /// Takes all of the last frame. The world's instances must be in the kit's [`AXES`]. Those near
    /// `eye`, which is in Throng's axes, get the most detail.
    pub fn gather(&mut self, world: &World, eye: [f64; 3]) {
        self.begin(world);
        let frame = world.frame();
        // The columns have all that there is to know of a pedestrian, unless an actor has taken its opacity.
        let near = world.stubs_within(eye, DETAIL_M).filter(|&it| world.vehicle(it).is_some());
        let near = near.chain(frame.actors().iter().map(|it| it.stub));
        for stub in near.chain(members::responders(world)) {
            if !self.has(stub.slot())
                && let Some(stub) = world
                    .stub(stub)
                    .filter(|it| it.vehicle.is_none() && it.activity != Activity::Riding)
            {
                self.add_stub(world, &stub, |_| 0);
            }
        }
        self.add_other_stubs(world, self.figure(Shape::Person, eye, 0.0, 0).position.into());
        self.add_props(world, 0, |_| true);
        let dots = Columns::of(frame.dots(Kind::Vehicle));
        self.walkers = frame.dots(Kind::Person).len();
        for class in 0..self.styles.len() {
            let style = self.styles[class];
            let rows = memchr::memchr_iter(class as u8, dots.0.class);
            self.vehicles[class] = match style.trailers {
                0 => rows.count(),
                _ => rows
                    .map(|index| {
                        self.add_in_line(
                            world,
                            dots.vehicle(index, &style, self.usual_lights),
                            &style,
                        )
                    })
                    .count(),
            };
        }
    }

    /// Adds something of the host's own.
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

    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.walkers
            + self.vehicles.iter().sum::<usize>()
            + self.staged.iter().map(Vec::len).sum::<usize>()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes the rows, and gives the range of each of [`Shape::ALL`] among them.
    ///
    /// # Panics
    ///
    /// If there is no room for [`len`](Self::len) rows, or the world has been stepped since `gather`.
    pub fn write(&self, world: &World, rows: &mut [Row]) -> [Range<u32>; SHAPES] {
        let (frame, mut end, mut firsts) = (world.frame(), 0, [0; 16]);
        let ranges = std::array::from_fn(|shape| {
            let start = end;
            end += self.staged[shape].len();
            rows[start..end].copy_from_slice(&self.staged[shape]);
            if shape == Shape::FarPerson as usize && self.walkers > 0 {
                columns::write_walkers(frame.dots(Kind::Person), &mut rows[end..]);
                end += self.walkers;
            }
            for (class, _) in
                self.styles.iter().enumerate().filter(|it| it.1.shape as usize == shape)
            {
                (firsts[class], end) = (end, end + self.vehicles[class]);
            }
            start as u32..end as u32
        });
        if self.vehicles != [0; 16] {
            columns::write_vehicles(
                frame.dots(Kind::Vehicle),
                &self.styles,
                self.usual_lights,
                firsts,
                rows,
            );
        }
        ranges
    }

    fn add_other_stubs(&mut self, world: &World, eye: Vec3) {
        let [people, vehicles] = Kind::ON_LANES.map(|kind| Columns::of(world.frame().stubs(kind)));
        for (index, &slot) in people.0.slot.iter().enumerate() {
            let (fields, activity) = (people.walker(index), people.0.activity[index]);
            if fields.alpha > 0 && activity != Activity::Riding as u8 && !self.has(slot) {
                let is_walking = activity == Activity::Walking as u8 && fields.speed_cmps < 200;
                let clip = if is_walking {
                    Clip::Walk
                } else {
                    Clip::on_foot(Activity::from_number(activity), fields.speed_cmps)
                };
                let is_near =
                    eye.distance_squared(fields.position.into()) < NEAR_PERSON_M * NEAR_PERSON_M;
                self.push(
                    if is_near { Shape::Person } else { Shape::FarPerson },
                    Fields { clip, ..fields },
                );
            }
        }
        for (index, &slot) in vehicles.0.slot.iter().enumerate() {
            if !self.has(slot) {
                let style = &self.styles[usize::from(vehicles.0.class[index])];
                self.push(style.shape, vehicles.vehicle(index, style, self.usual_lights));
            }
        }
    }

    /// A dot has no sections of its own, so its trailers go straight behind it.
    fn add_in_line(&mut self, world: &World, first: Fields, style: &Style) {
        let [length_m, width_m] = world.classes().size_m(first.look);
        let (sine, cosine) = (f32::from(first.yaw) * TAU / 65_536.0).sin_cos();
        for number in 1..=style.trailers {
            let behind_m = (length_m - style.trailer_length_m) / 2.0
                + f32::from(number) * (style.coupling_m + style.trailer_length_m);
            let position =
                (Vec3::from(first.position) + Vec3::new(sine, 0.0, cosine) * behind_m).into();
            let size = row::size_word(style.trailer_shape, [style.trailer_length_m, width_m]);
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

    /// From a position and a heading in Throng's axes.
    fn figure(&self, shape: Shape, position: [f64; 3], heading: f32, look: u16) -> Figure {
        let position =
            AXES.point_to_host((DVec3::from(position) - DVec3::from(self.origin)).into());
        Figure::new(shape, position.map(|it| it as f32), AXES.heading_to_host(heading), look)
    }

    /// With its indicators and beacon as they are at this moment.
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
