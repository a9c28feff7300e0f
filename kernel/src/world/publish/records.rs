//! Motion records, for a host that interpolates dots in its own shader.

use glam::DVec3;
use throng_layouts::{allocated_bytes, reserve_total};

use super::classes::LineDot;
use crate::base::api::instances::{opacity, radians};
use crate::base::clock::TICKS_PER_SECOND;
use crate::base::fade::Fade;
use crate::state::Context;
use crate::state::dots::{Address, Changes, Dots};
use crate::{Axes, DotMotion, MotionRecord, SlotRange};

/// The records' clock restarts this often, which keeps a vehicle's position accurate to a
/// millimetre.
const EPOCH_TICKS: u64 = 256 * TICKS_PER_SECOND as u64;
/// Changed slots this near each other are uploaded as one range.
const MERGED_WITHIN: u32 = 8;

#[derive(Debug, Default)]
pub(crate) struct Records {
    records: Vec<MotionRecord>,
    changed: Vec<SlotRange>,
    /// The epoch, the origin and the axes that the records are written for.
    written_for: Option<(u64, (DVec3, Axes))>,
    time: f32,
}

impl Records {
    pub fn reserve(&mut self, dots: &Dots) {
        *self = Self::default();
        if dots.changes.is_some() {
            self.records = vec![MotionRecord::default(); dots.slots.capacity()];
            reserve_total(&mut self.changed, dots.slots.capacity() / MERGED_WITHIN as usize + 2);
        }
    }

    /// The transit dots use the slots after all the others.
    pub fn reserve_for_lines(&mut self, dots: &Dots, runs: usize) {
        if dots.changes.is_some() {
            self.records.resize(dots.slots.capacity() + runs, MotionRecord::default());
        }
    }

    pub fn view(&self) -> DotMotion<'_> {
        DotMotion { records: &self.records, changed: &self.changed, time: self.time }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.records) + allocated_bytes(&self.changed)
    }

    pub fn update(
        &mut self,
        context: &Context,
        dots: &mut Dots,
        on_lines: &[LineDot],
        space: (DVec3, Axes),
    ) {
        let Some(mut changes) = dots.changes.take() else { return };
        let elapsed = context.clock.elapsed;
        self.time = (elapsed % EPOCH_TICKS) as f32 / TICKS_PER_SECOND as f32;
        let basis = (elapsed / EPOCH_TICKS, space);
        if self.written_for.replace(basis) != Some(basis) {
            changes.slots.words.fill(u64::MAX);
            (0..dots.blocks.len() as u32).for_each(|block| changes.blocks.insert(block));
        }
        self.rewrite(context, dots, &changes, space);
        let (start, end) = (dots.slots.capacity() as u32, self.records.len() as u32);
        if start < end {
            self.records[start as usize..].fill(MotionRecord::default());
            for dot in on_lines {
                self.records[dot.slot as usize] = to_host(dot.record(space.0, self.time), space.1);
            }
            self.changed.push(SlotRange { start, end });
        }
        changes.slots.words.fill(0);
        changes.blocks.words.fill(0);
        dots.changes = Some(changes);
    }

    fn rewrite(
        &mut self,
        context: &Context,
        dots: &Dots,
        changes: &Changes,
        (origin, axes): (DVec3, Axes),
    ) {
        self.changed.clear();
        for slot in changes.slots.iter() {
            self.records[slot as usize] = MotionRecord::default();
            match self.changed.last_mut() {
                Some(range) if slot < range.end + MERGED_WITHIN => range.end = slot + 1,
                _ => self.changed.push(SlotRange { start: slot, end: slot + 1 }),
            }
        }
        for address in changes.blocks.iter().flat_map(|block| dots.addresses_of(block as usize)) {
            let slot = dots.blocks[address.block()].slot(address.row());
            if changes.slots.contains(slot) {
                self.records[slot as usize] =
                    to_host(self.record(context, dots, address, origin), axes);
            }
        }
    }

    fn record(
        &self,
        context: &Context,
        dots: &Dots,
        address: Address,
        origin: DVec3,
    ) -> MotionRecord {
        let (dot, header) = (dots.get(address), dots.headers[address.block()]);
        let to_cell = (context.city.cells[header.cell as usize].origin - origin).as_vec3();
        let direction = match dot.fade.way {
            Fade::IN => 1.0,
            Fade::OUT => -1.0,
            _ => 0.0,
        };
        MotionRecord {
            position: (to_cell + dot.position(header.kind, &context.clock)).into(),
            since: self.time,
            velocity: dot.velocity_mps(header.kind).into(),
            heading: radians(u16::from(dot.heading) << 8),
            alpha: opacity(context.ramp.alpha(dot.fade, context.clock.beat())),
            alpha_rate: direction / context.ramp.seconds(),
            look: dot.look.into(),
            kind: header.kind as u32,
        }
    }
}

fn to_host(mut record: MotionRecord, axes: Axes) -> MotionRecord {
    if axes != Axes::THRONG {
        record.position = axes.vector_to_host(record.position);
        record.velocity = axes.vector_to_host(record.velocity);
        record.heading = axes.heading_to_host(record.heading);
    }
    record
}
