//! All that is not a member is drawn as strokes: straight lines with a width and round ends.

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
    /// The page draws none thinner than its paint's least width in pixels.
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
    /// It is one more piece of the whole city's outline.
    Outline,
    /// It is the streets of one more cell.
    Cell,
    /// The same, and all earlier cells are to be dropped.
    FirstCell,
    /// It replaces the last.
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
    most: usize,
    /// Whether it lacks part of what it should show.
    pub is_partial: bool,
    /// Shorter pieces of a lane are joined, as they would be too small to tell apart.
    #[serde(skip)]
    detail_m: f64,
}

impl Layer {
    /// One that holds at most so many strokes, whose ends lie within `reach_m` of the origin.
    pub fn new(role: Role, origin: DVec3, reach_m: f64, most: usize) -> Self {
        let unit_m = reach_m / f64::from(i16::MAX);
        Self {
            role,
            origin: origin.into(),
            unit_m,
            count: 0,
            strokes: Vec::new(),
            most,
            is_partial: false,
            detail_m: 0.0,
        }
    }

    /// One with room for lines that end some way outside a window.
    pub fn over(window: &Window, role: Role, most: usize) -> Self {
        let detail_m = if window.eye.is_some() { 0.0 } else { window.size_m() / 80.0 };
        Self {
            detail_m,
            ..Self::new(role, window.centre().extend(window.z), window.size_m() + 600.0, most)
        }
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.strokes)
    }

    pub fn is_full(&self) -> bool {
        self.count >= self.most
    }

    /// Leaves out a line that does not fit.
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

    /// A lane's centre line, moved so far to its right.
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

    /// An arc, which a whole circle would have so many pieces of.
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
