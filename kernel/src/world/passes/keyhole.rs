//! Sample data for keyhole categorisation.

use glam::Vec2;

use super::{Sample, draw, supported};
use crate::Simd;
use crate::city::cell::UNITS_PER_M;
use crate::state::view::categorise::{Categorise, Link, LinkRef, LinkVec};
use crate::state::view::keyhole::{Band, Keyhole, sample_keyhole};

const FACING: Vec2 = Vec2::new(0.6, 0.8);

/// A keyhole, in metres.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named as the keyhole's are; pairs are least and most")]
pub struct KeyholeRow {
    pub centre: [f32; 2],
    pub facing: [f32; 2],
    pub cos_half_angle: f32,
    pub sin_half_angle: f32,
    pub in_view_m: [f32; 2],
    pub out_of_view_m: [f32; 2],
    pub side_wall_m: f32,
    pub z: [f32; 2],
}

/// A link, in metres.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named as the links' columns are")]
pub struct LinkRow {
    pub start: [f32; 2],
    pub end: [f32; 2],
    pub z: f32,
}

/// Keyhole categorisation of links up to 45 m long, all round a keyhole. Some have zero length.
pub struct KeyholeSample {
    links: LinkVec,
    bands: Vec<u8>,
}

impl KeyholeSample {
    /// Its keyhole and its links.
    pub fn rows(&self) -> (KeyholeRow, Vec<LinkRow>) {
        let link = |LinkRef { start_x, start_y, end_x, end_y, z }: LinkRef| {
            let [start_x, start_y, end_x, end_y, z] =
                [start_x, start_y, end_x, end_y, z].map(|&units| f32::from(units) / UNITS_PER_M);
            LinkRow { start: [start_x, start_y], end: [end_x, end_y], z }
        };
        let keyhole = sample_keyhole();
        let row = KeyholeRow {
            centre: keyhole.centre.into(),
            facing: FACING.into(),
            cos_half_angle: keyhole.cos_half_angle,
            sin_half_angle: keyhole.sin_half_angle,
            in_view_m: [keyhole.in_view_inner_m, keyhole.in_view_outer_m],
            out_of_view_m: [keyhole.out_of_view_inner_m, keyhole.out_of_view_outer_m],
            side_wall_m: keyhole.side_wall_m,
            z: [keyhole.lowest_z, keyhole.highest_z],
        };
        (row, self.links.iter().map(link).collect())
    }

    /// Each link's band in the last run, as a number.
    pub fn bands(&self) -> impl Iterator<Item = u8> {
        self.bands.iter().copied()
    }
}

impl Sample for KeyholeSample {
    fn new(count: usize) -> Self {
        let mut links = LinkVec::with_capacity(count);
        for item in 0..count {
            let eighth = |field| draw(item, field).short() as i16 / 8;
            let span = |axis: u64| if item.is_multiple_of(100) { 0 } else { eighth(axis + 2) };
            let (start_x, start_y, z) = (eighth(0) * 7, eighth(1) * 7, eighth(4) * 7 / 4);
            let (end_x, end_y) = (start_x + span(0), start_y + span(1));
            links.push(Link { start_x, start_y, end_x, end_y, z });
        }
        Self { links, bands: vec![Band::Outside as u8; count] }
    }

    fn items(&self) -> usize {
        self.bands.len()
    }

    fn run(&mut self, simd: Simd) {
        self.bands.fill(Band::Outside as u8);
        supported(simd).run(Categorise {
            keyhole: Keyhole { facing: FACING, ..sample_keyhole() },
            links: self.links.as_slice(),
            bands: &mut self.bands,
        });
    }
}
