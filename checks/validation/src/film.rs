//! Draws top-down pictures of a place at several moments, side by side.

use std::path::Path;

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::city::LaneKind;
use throng::{Activity, Body, Kind, Light, Lights, World};
use throng_audit::Footprint;
use tiny_skia::{Color, FillRule, Paint, PathBuilder, Pixmap, PixmapPaint, Stroke, Transform};

use crate::page::Result;

const SIDE: u32 = 400;
const COLUMNS: u32 = 3;
const GAP: u32 = 4;

#[derive(Default)]
pub struct Film {
    frames: Vec<Pixmap>,
}

struct Canvas {
    pixmap: Pixmap,
    centre: DVec2,
    scale: f32,
}

impl Canvas {
    /// Strokes a path with the given width, or fills it if the width is zero.
    fn draw(
        &mut self,
        points: impl IntoIterator<Item = DVec2>,
        width_m: f32,
        [red, green, blue]: [u8; 3],
    ) {
        let mut line = PathBuilder::new();
        for point in points.into_iter().map(|point| (point - self.centre).as_vec2()) {
            if line.is_empty() {
                line.move_to(point.x, point.y)
            } else {
                line.line_to(point.x, point.y)
            }
        }
        let (Some(line), mut paint) = (line.finish(), Paint::default()) else { return };
        paint.set_color_rgba8(red, green, blue, 255);
        let middle = SIDE as f32 / 2.0;
        let place = Transform::from_row(self.scale, 0.0, 0.0, -self.scale, middle, middle);
        if width_m == 0.0 {
            self.pixmap.fill_path(&line, &paint, FillRule::Winding, place, None);
        } else {
            self.pixmap.stroke_path(
                &line,
                &paint,
                &Stroke { width: width_m, ..Stroke::default() },
                place,
                None,
            );
        }
    }

    fn disc(&mut self, centre: DVec2, radius_m: f64, colour: [u8; 3]) {
        let rim = (0..12).map(|step| {
            centre + DVec2::from_angle(f64::from(step) * std::f64::consts::FRAC_PI_6) * radius_m
        });
        self.draw(rim, 0.0, colour);
    }

    fn vehicles(&mut self, world: &World) {
        for car in world.frame().parked_cars() {
            self.draw(Footprint::of_parked(car).corners(), 0.0, [110, 116, 124]);
        }
        for section in world.frame().sections() {
            self.draw(Footprint::of_section(section).corners(), 0.0, [70, 140, 190]);
        }
        for stub in world.stubs().filter(|stub| stub.kind == Kind::Vehicle && stub.alpha > 0.0) {
            let corners = Footprint::of(world, &stub).corners();
            self.draw(
                corners,
                0.0,
                if stub.activity == Activity::Driving { [86, 170, 225] } else { [170, 130, 200] },
            );
            self.draw([corners[0], corners[3]], 0.4, [255, 230, 90]);
            let lights = world.vehicle(stub.handle).map_or(Lights::empty(), |it| it.lights);
            if lights.contains(Lights::BEACON) {
                self.disc(DVec3::from(stub.position).xy(), 0.7, [0, 30, 200]);
            }
            for (side, corner) in [(Lights::LEFT, corners[0]), (Lights::RIGHT, corners[3])] {
                if lights.contains(side) {
                    self.disc(corner, 0.45, [255, 120, 0]);
                }
            }
        }
    }

    fn people(&mut self, world: &World) {
        for stub in world.stubs().filter(|stub| stub.kind == Kind::Person && stub.alpha > 0.0) {
            let colour = match stub.activity {
                Activity::Running => [213, 60, 0],
                Activity::Cowering => [150, 0, 170],
                Activity::Watching => [0, 140, 90],
                Activity::Waiting => [0, 90, 200],
                Activity::Fallen => [240, 170, 0],
                Activity::Dead => [120, 0, 0],
                Activity::Confronting => [230, 0, 120],
                _ => [20, 20, 20],
            };
            let place = DVec3::from(stub.position).xy();
            self.disc(place, 0.25, colour);
            self.draw([place, place + DVec2::from_angle(stub.heading.into()) * 0.5], 0.1, colour);
        }
    }
}

impl Film {
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    pub fn shoot(&mut self, world: &World, centre: [f64; 2], across_m: f32) -> Result<()> {
        let mut pixmap = Pixmap::new(SIDE, SIDE).ok_or("a frame has no size")?;
        pixmap.fill(Color::WHITE);
        let mut canvas = Canvas { pixmap, centre: centre.into(), scale: SIDE as f32 / across_m };
        let flat = |point: [f64; 3]| DVec3::from(point).xy();
        let lanes = || world.city().lanes_around(centre, across_m.into());
        for (kind, colour) in [
            (LaneKind::Footway, [232, 228, 216]),
            (LaneKind::Connector, [196, 198, 202]),
            (LaneKind::Road, [186, 188, 192]),
            (LaneKind::Crossing, [220, 222, 226]),
        ] {
            for lane in lanes().filter(|lane| lane.kind() == kind) {
                canvas.draw(lane.points().map(flat), lane.width_m() - 0.15, colour);
            }
        }
        for (lane, light) in
            lanes().filter_map(|lane| Some((lane, world.frame().signal(lane.id())?)))
        {
            let colour = match light {
                Light::Green => [0, 170, 90],
                Light::Amber => [240, 170, 0],
                _ => [220, 40, 40],
            };
            let radius_m = if lane.kind() == LaneKind::Crossing { 0.3 } else { 0.6 };
            lane.points().take(1).for_each(|start| canvas.disc(flat(start), radius_m, colour));
        }
        canvas.vehicles(world);
        canvas.people(world);
        self.frames.push(canvas.pixmap);
        Ok(())
    }

    /// Adds a body to the last picture. `centre` and `across_m` must be that picture's.
    pub fn add_body(&mut self, body: &Body, centre: [f64; 2], across_m: f32) {
        let Some(pixmap) = self.frames.pop() else { return };
        let mut canvas = Canvas { pixmap, centre: centre.into(), scale: SIDE as f32 / across_m };
        let shape = Footprint::new(body.position, body.heading, [body.length_m, body.width_m]);
        canvas.draw(shape.corners(), 0.0, [200, 30, 30]);
        self.frames.push(canvas.pixmap);
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let rows = (self.frames.len() as u32).div_ceil(COLUMNS);
        let mut sheet =
            Pixmap::new(COLUMNS * (SIDE + GAP), rows * (SIDE + GAP)).ok_or("the film is empty")?;
        for (frame, number) in self.frames.iter().zip(0..) {
            let [x, y] =
                [number % COLUMNS, number / COLUMNS].map(|place| (place * (SIDE + GAP)) as i32);
            sheet.draw_pixmap(
                x,
                y,
                frame.as_ref(),
                &PixmapPaint::default(),
                Transform::identity(),
                None,
            );
        }
        Ok(sheet.save_png(path)?)
    }
}
