//! Everything except members is drawn as strokes: straight lines with a width and round ends.

use std::f64::consts::TAU;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3};
use serde::Serialize;
use throng::city::Lane;

use super::Window;

macro_rules! paints {
    ($($name:ident)*) => {
        /// The page's style sheet gives each a colour, by its name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Paint { $($name),* }

        impl Paint {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

paints! {
    Outline Tunnel Footway Road Crossing Bridge Blocked Surplus Deficit Red Amber Green WorkPoint
    CellWanted CellIdle CellOut ChainA ChainB ChainC ChainD ChainE TooNear OutOfView InView SideWall
    Observer Sight Selected Waiting Route Police Shot
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stroke {
    ends: [[i16; 3]; 2],
    decimetres: u16,
    paint: u8,
    opacity: u8,
}

/// How a stroke looks.
#[derive(Clone, Copy)]
pub struct Pen {
    pub paint: Paint,
    /// The page enforces a minimum width in pixels for each paint.
    pub width_m: f32,
    pub opacity: f32,
}

impl Paint {
    pub const fn thin(self) -> Pen {
        self.wide(0.0)
    }

    pub const fn wide(self, width_m: f32) -> Pen {
        Pen { paint: self, width_m, opacity: 1.0 }
    }
}

/// What a page does with a layer.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// Adds a piece of the whole city's outline.
    Outline,
    /// Adds the streets of one cell.
    Cell,
    /// Drops all earlier cells, and adds the streets of one cell.
    FirstCell,
    /// Replaces the previous layer with the same role.
    Overlays,
    Marks,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Layer {
    role: Role,
    origin: [f64; 3],
    /// What its coordinates are multiplied by.
    unit_m: f64,
    count: usize,
    #[serde(skip)]
    strokes: Vec<Stroke>,
    #[serde(skip)]
    max_strokes: usize,
    /// Whether it lacks part of what it should show.
    pub is_partial: bool,
    /// Shorter pieces of a lane are joined, as they would be too small to tell apart.
    #[serde(skip)]
    detail_m: f64,
}

impl Layer {
    /// Creates a layer of at most `max_strokes` strokes, whose ends lie within `reach_m` of the origin.
    pub fn new(role: Role, origin: DVec3, reach_m: f64, max_strokes: usize) -> Self {
        let unit_m = reach_m / f64::from(i16::MAX);
        Self {
            role,
            origin: origin.into(),
            unit_m,
            count: 0,
            strokes: Vec::new(),
            max_strokes,
            is_partial: false,
            detail_m: 0.0,
        }
    }

    /// Creates a layer that covers a window, with a margin for lines that end outside it.
    pub fn over(window: &Window, role: Role, max_strokes: usize) -> Self {
        let detail_m = if window.eye.is_some() { 0.0 } else { window.size_m() / 80.0 };
        Self {
            detail_m,
            ..Self::new(
                role,
                window.centre().extend(window.z),
                window.size_m() + 600.0,
                max_strokes,
            )
        }
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.strokes)
    }

    pub fn is_full(&self) -> bool {
        self.count >= self.max_strokes
    }

    /// Adds a line, unless the layer is full or the line is out of range.
    pub fn line(&mut self, pen: Pen, from: DVec3, to: DVec3) {
        let ends = [from, to].map(|end| ((end - DVec3::from(self.origin)) / self.unit_m).round());
        let is_in_reach = |end: &DVec3| end.truncate().abs().max_element() <= f64::from(i16::MAX);
        if !self.is_full() && ends.iter().all(is_in_reach) {
            self.count += 1;
            self.strokes.push(Stroke {
                ends: ends.map(|end| end.to_array().map(|it| it as i16)),
                decimetres: (pen.width_m * 10.0).round() as u16,
                paint: pen.paint as u8,
                opacity: (pen.opacity * 255.0) as u8,
            });
        }
    }

    /// Draws a lane's centre line, offset `right_m` to its right.
    pub fn lane(&mut self, pen: Pen, lane: Lane, right_m: f32) {
        let mut points = lane.points().map(DVec3::from).peekable();
        let Some(mut start) = points.next() else { return };
        while let Some(end) = points.next() {
            if start.distance(end) < self.detail_m && points.peek().is_some() {
                continue;
            }
            let shift = (end - start).cross(DVec3::Z).normalize_or_zero() * f64::from(right_m);
            self.line(pen, start + shift, end + shift);
            start = end;
        }
    }

    /// Draws an arc. `pieces` is the number of segments that a whole circle would have.
    pub fn arc(
        &mut self,
        pen: Pen,
        (centre, radius_m): (DVec3, f64),
        radians: Range<f64>,
        pieces: u32,
    ) {
        let sweep = radians.end - radians.start;
        let pieces = (f64::from(pieces) * sweep / TAU).ceil();
        let point = |piece: u32| {
            let angle = radians.start + sweep * f64::from(piece) / pieces;
            centre + (DVec2::from_angle(angle) * radius_m).extend(0.0)
        };
        (0..pieces as u32).for_each(|piece| self.line(pen, point(piece), point(piece + 1)));
    }
}
