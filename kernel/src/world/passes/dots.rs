//! Sample data for dot interpolation.

use glam::Vec3;
use throng_layouts::BATCH;

use super::{Sample, between, direction, draw, sample_clock, supported};
use crate::base::api::instances::InstanceBuffer;
use crate::base::fade::{Fade, Ramp};
use crate::city::cell::to_metres;
use crate::state::dots::interpolate::{Interpolate, Run};
use crate::state::dots::record::{Block, Dot, VELOCITY_UNIT_MPS};
use crate::{Instances, Kind, Simd};

/// Not a multiple of the block size, so that a cell's list usually ends in a partly empty block.
const DOTS_PER_CELL: usize = 208;
/// About as many as a fragment of a busy street holds.
const DOTS_PER_SEGMENT: usize = 4;
const FADE_SECONDS: f32 = 0.7;

/// A straight piece of lane.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named as the dots' records are")]
pub struct SegmentRow {
    pub end: [f32; 3],
    pub direction: [f32; 3],
    pub heading: u16,
}

/// A dot that reaches the end of its segment at a beat.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named as the dots' records are")]
pub struct DotRow {
    pub segment: u32,
    pub slot: u32,
    pub speed_mps: f32,
    pub end: u16,
    pub look: u16,
    pub fade_end: u16,
    /// None, in or out: 0, 1 or 2.
    pub fade_way: u16,
}

/// A sample's dots, sorted by segment, and the time.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "named as the clock's are")]
pub struct DotRows {
    pub segments: Vec<SegmentRow>,
    pub dots: Vec<DotRow>,
    pub beat: u16,
    pub beat_fraction: f32,
    pub dt_seconds: f32,
    pub fade_seconds: f32,
}

/// Dot interpolation.
pub struct DotSample {
    pub(super) blocks: Vec<Block>,
    runs: Vec<Run>,
    output: InstanceBuffer,
}

fn origin(cell: usize) -> Vec3 {
    Vec3::new((cell % 64) as f32 * 128.0, (cell / 64) as f32 * 128.0, 0.0)
}

fn goal(segment: usize) -> [i16; 3] {
    [0, 1, 2].map(|axis| draw(segment, axis).short() as i16 / 4)
}

impl DotSample {
    /// The dots of a sample of `count` dots, as plain rows.
    pub fn rows(count: usize) -> DotRows {
        let clock = sample_clock();
        let segment = |segment: usize| SegmentRow {
            end: (origin(segment * DOTS_PER_SEGMENT / DOTS_PER_CELL) + to_metres(goal(segment)))
                .into(),
            direction: direction(segment, 3).extend(between(segment, 4, -0.1, 0.1)).into(),
            heading: draw(segment, 5).short() & 0xff00,
        };
        let dot = |item: usize| DotRow {
            segment: (item / DOTS_PER_SEGMENT) as u32,
            slot: item as u32,
            speed_mps: between(item, 10, 0.0, 20.0),
            end: clock.beat().wrapping_add(draw(item, 6).short() % 2000),
            look: draw(item, 7).short(),
            fade_end: clock.beat().wrapping_add(draw(item, 8).short() % 400).wrapping_sub(100),
            // Few are fading at any time.
            fade_way: Some(draw(item, 9).short() % 64).filter(|&way| way < 3).unwrap_or(0),
        };
        DotRows {
            segments: (0..count.div_ceil(DOTS_PER_SEGMENT)).map(segment).collect(),
            dots: (0..count).map(dot).collect(),
            beat: clock.beat(),
            beat_fraction: clock.beat_fraction(),
            dt_seconds: clock.dt(),
            fade_seconds: FADE_SECONDS,
        }
    }

    /// What the last run wrote, in the order of the rows.
    pub fn instances(&self) -> Instances<'_> {
        self.output.view()
    }
}

fn record(row: &DotRow, segment: &SegmentRow) -> Dot {
    let units = row.speed_mps / VELOCITY_UNIT_MPS[Kind::Vehicle];
    Dot {
        goal: goal(row.segment as usize),
        velocity: segment.direction.map(|part| (part * units).round() as i16),
        end: row.end,
        look: row.look,
        fade: Fade { end: row.fade_end, way: row.fade_way },
        slot: row.slot,
        heading: (segment.heading >> 8) as u8,
        fragment: 0,
    }
}

impl Sample for DotSample {
    fn new(count: usize) -> Self {
        let DotRows { segments, dots, .. } = Self::rows(count);
        let (mut blocks, mut runs) = (Vec::new(), Vec::new());
        for (cell, rows) in dots.chunks(DOTS_PER_CELL).enumerate() {
            for rows in rows.chunks(BATCH) {
                let mut block = <Block as bytemuck::Zeroable>::zeroed();
                for (lane, row) in rows.iter().enumerate() {
                    block.set(lane, &record(row, &segments[row.segment as usize]));
                }
                let (len, origin) = (rows.len() as u32, origin(cell));
                runs.push(Run { block: blocks.len() as u32, len, origin });
                blocks.push(block);
            }
        }
        let mut output = InstanceBuffer::default();
        output.reserve(count);
        output.len = count;
        Self { blocks, runs, output }
    }

    fn items(&self) -> usize {
        self.output.len
    }

    fn run(&mut self, simd: Simd) {
        supported(simd).run(Interpolate {
            blocks: &self.blocks,
            runs: &self.runs,
            kind: Kind::Vehicle,
            clock: sample_clock(),
            ramp: Ramp::new(FADE_SECONDS),
            room: self.output.len,
            output: self.output.columns(),
        });
    }
}
