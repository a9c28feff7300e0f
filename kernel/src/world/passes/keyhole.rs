//! Sample data for keyhole categorisation.

use glam::Vec2;

use super::{Sample, draw, supported};
use crate::Simd;
use crate::city::cell::UNITS_PER_M;
use crate::state::view::keyhole::{Band, Categorise, Keyhole, Links, sample_keyhole};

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

/// Keyhole categorisation, of links of up to 45 m all round a keyhole. Some have no length.
pub struct KeyholeSample {
    columns: [Vec<i16>; 5],
    bands: Vec<Band>,
}

impl KeyholeSample {
    /// Its keyhole and its links.
    pub fn rows(&self) -> (KeyholeRow, Vec<LinkRow>) {
        let link = |item: usize| {
            let [start_x, start_y, end_x, end_y, z] =
                self.columns.each_ref().map(|column| f32::from(column[item]) / UNITS_PER_M);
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
        (row, (0..self.items()).map(link).collect())
    }

    /// Each link's band in the last run, as a number.
    pub fn bands(&self) -> impl Iterator<Item = u8> {
        self.bands.iter().map(|&band| band as u8)
    }
}

impl Sample for KeyholeSample {
    fn new(count: usize) -> Self {
        let start = |axis| (0..count).map(move |item| draw(item, axis).short() as i16 / 8 * 7);
        let span = |item: usize, axis: u64| {
            if item.is_multiple_of(100) { 0 } else { draw(item, axis + 2).short() as i16 / 8 }
        };
        let end =
            |axis| start(axis).enumerate().map(|(item, start)| start + span(item, axis)).collect();
        let columns = [
            start(0).collect(),
            start(1).collect(),
            end(0),
            end(1),
            start(4).map(|z| z / 4).collect(),
        ];
        Self { columns, bands: vec![Band::Outside; count] }
    }

    fn items(&self) -> usize {
        self.bands.len()
    }

    fn run(&mut self, simd: Simd) {
        let [start_x, start_y, end_x, end_y, z] = &self.columns;
        self.bands.fill(Band::Outside);
        supported(simd).run(Categorise {
            keyhole: Keyhole { facing: FACING, ..sample_keyhole() },
            links: Links { start_x, start_y, end_x, end_y, z },
            bands: &mut self.bands,
        });
    }
}
