//! Adds members one by one, with all the detail that the world has.

use glam::{DVec2, DVec3};
use throng::demand::Medium;
use throng::explain::Glimpse;
use throng::{Activity, Handle, Kind, Lights, Stub, VehicleDetail, World};

use super::Crowd;
use super::row::{Fields, Figure, UNSCALED};
use crate::Shape;
use crate::figures::flags;

/// How far behind a two-wheeler's centre the world seats its rider. The kit's poses are relative to the centre.
const SADDLE_M: f64 = 0.1;

pub(super) fn responders(world: &World) -> impl Iterator<Item = Handle> {
    (0..=u8::MAX).take(world.demand().responders.len()).flat_map(|level| world.responders(level))
}

impl Crowd {
    /// Adds a dot, or a stub with its occupants, without using the frame's instance columns. `tag` is called with each
    /// stub, or with `None` for a dot.
    pub fn add_glimpse(
        &mut self,
        world: &World,
        seen: &Glimpse,
        tag: impl Fn(Option<&Stub>) -> u8,
    ) {
        if let Some(stub) = world.stub(seen.stub) {
            return self.add_stub(world, &stub, world.vehicle(stub.handle), |it| tag(Some(it)));
        }
        let style = (seen.kind == Kind::Vehicle)
            .then(|| self.styles[usize::from(world.classes().number_of(seen.look))]);
        let mut figure = self.figure(
            style.map_or(Shape::FarPerson, |it| it.shape),
            seen.position,
            seen.heading,
            seen.look,
        );
        (figure.alpha, figure.speed_mps, figure.tag) = (seen.alpha, seen.speed_mps, tag(None));
        (figure.size_m, figure.lights) = (
            Some(world.classes().size_m(seen.look)),
            Lights::from_bits_retain(self.default_lights),
        );
        let Some(style) = style else { return self.add(&figure) };
        let fields = self.fields_of(&figure, flags::RIDER);
        self.push(figure.shape, fields);
        self.add_trailers(fields, &style);
    }

    /// Adds the parked cars, the animals and the stubs' trailing sections, if `is_shown` accepts their positions.
    pub fn add_props(&mut self, world: &World, tag: u8, is_shown: impl Fn([f64; 3]) -> bool) {
        let frame = world.frame();
        let class_of = |look| usize::from(world.classes().number_of(look));
        for car in frame.parked_cars().iter().filter(|it| is_shown(it.position)) {
            let figure = self.figure(
                self.styles[class_of(car.look)].shape,
                car.position,
                car.heading,
                car.look,
            );
            let size_m = Some([car.length_m, car.width_m]);
            self.push(
                figure.shape,
                Figure { alpha: car.alpha, pitch: car.pitch, size_m, tag, ..figure }.fields(0, 0.0),
            );
        }
        for it in frame.sections().iter().filter(|it| is_shown(it.position)) {
            let figure = self.figure(
                self.styles[class_of(it.look)].trailer_shape,
                it.position,
                it.heading,
                it.look,
            );
            let (size_m, lights) =
                (Some([it.length_m, it.width_m]), Lights::from_bits_retain(self.default_lights));
            if !self.skips_actors || world.stub(it.stub).is_none_or(|stub| stub.tier.is_none()) {
                self.add(&Figure {
                    alpha: it.alpha,
                    pitch: it.pitch,
                    size_m,
                    lights,
                    tag,
                    ..figure
                });
            }
        }
        for it in frame.animals().iter().filter(|it| is_shown(it.position)) {
            let figure = self.figure(
                if it.medium == Medium::Ground { Shape::Dog } else { Shape::Bird },
                it.position,
                it.heading,
                it.look,
            );
            self.add(&Figure { alpha: it.alpha, speed_mps: it.speed_mps, tag, ..figure });
        }
    }

    pub(super) fn add_stub(
        &mut self,
        world: &World,
        stub: &Stub,
        detail: Option<VehicleDetail>,
        tag: impl Fn(&Stub) -> u8,
    ) {
        if stub.kind == Kind::Person {
            let figure = self.figure_of(Shape::Person, stub, tag(stub));
            return self.add(&figure);
        }
        let shape = Shape::of_class(world.classes().of(stub.look));
        let lights = detail.map_or(Lights::from_bits_retain(self.default_lights), |it| it.lights);
        let is_police =
            lights.contains(Lights::BEACON) || responders(world).any(|it| it == stub.handle);
        let shape = if is_police && matches!(shape, Shape::Car | Shape::Van) {
            Shape::PoliceCar
        } else {
            shape
        };
        let (pitch, size_m) =
            (detail.map_or(0.0, |it| it.pitch), Some(world.classes().size_m(stub.look)));
        let figure = Figure { lights, pitch, size_m, ..self.figure_of(shape, stub, tag(stub)) };
        let mut has_rider = false;
        for occupant in world.occupants(stub.handle).filter_map(|it| world.stub(it)) {
            has_rider |= occupant.alpha >= stub.alpha;
            self.add_occupant(&occupant, (stub, &figure), tag(&occupant));
        }
        let is_ridden = !has_rider && detail.is_none_or(|it| it.occupants > 0);
        self.push(shape, self.fields_of(&figure, u8::from(is_ridden) * flags::RIDER));
    }

    fn add_occupant(&mut self, occupant: &Stub, (vehicle, drawn): (&Stub, &Figure), tag: u8) {
        let mut figure = self.figure_of(Shape::Person, occupant, tag);
        if !matches!(occupant.activity, Activity::Riding | Activity::Dead) {
            return self.add(&figure);
        }
        let ((clip, floor_m), along) =
            (drawn.shape.seat(), DVec2::from_angle(vehicle.heading.into()));
        let is_astride = matches!(drawn.shape, Shape::Bicycle | Shape::Motorbike);
        let mut seat = DVec3::from(occupant.position)
            + (along * if is_astride { SADDLE_M } else { 0.0 }).extend(0.0);
        let ahead_m = (seat - DVec3::from(vehicle.position)).truncate().dot(along);
        seat.z = vehicle.position[2] + f64::from(floor_m) + ahead_m * f64::from(drawn.pitch);
        (figure.position, figure.speed_mps) =
            (self.figure(Shape::Person, seat.into(), 0.0, 0).position, drawn.speed_mps);
        // All occupants have the same height, so that no head goes through the roof.
        self.push(Shape::Person, Fields { clip, size: UNSCALED, ..self.fields_of(&figure, 0) });
    }

    /// Also marks the stub as added.
    fn figure_of(&mut self, shape: Shape, stub: &Stub, tag: u8) -> Figure {
        let slot = stub.handle.slot() as usize;
        self.is_added.resize(self.is_added.len().max(slot + 1), false);
        self.is_added[slot] = true;
        let alpha = if self.skips_actors && stub.tier.is_some() { 0.0 } else { stub.alpha };
        let figure = self.figure(shape, stub.position, stub.heading, stub.look);
        Figure { alpha, speed_mps: stub.speed_mps, activity: stub.activity, tag, ..figure }
    }
}
