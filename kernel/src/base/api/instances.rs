//! Output for a renderer. Every column is a vertex format that GPUs read as it is.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use crate::{Activity, Kind};

/// Declares the columns once, for the shared view, the host's buffers and the world's own.
macro_rules! instance_columns {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// Dots or stubs of one kind, ready to draw: columns of equal length, in no fixed order.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Instances<'a> {
            $($(#[$doc])* pub $name: &'a [$type],)*
        }

        /// A host's buffers for [`Instances`]. Start from the default, and set the columns that are
        /// wanted; empty ones are skipped.
        #[derive(Debug, Default)]
        #[non_exhaustive]
        pub struct InstancesMut<'a> {
            $($(#[$doc])* pub $name: &'a mut [$type],)*
        }

        impl<'a> InstancesMut<'a> {
            /// Whether every column that is wanted holds `count` items.
            pub(crate) fn holds(&self, count: usize) -> bool {
                true $(&& (self.$name.is_empty() || self.$name.len() >= count))*
            }

            /// Splits off the first `count` items of each column that is wanted.
            pub(crate) fn take_front(&mut self, count: usize) -> InstancesMut<'a> {
                InstancesMut { $($name: self.$name.split_off_mut(..count).unwrap_or_default(),)* }
            }

            pub(crate) fn reborrow(&mut self) -> InstancesMut<'_> {
                InstancesMut { $($name: self.$name,)* }
            }
        }

        #[derive(Debug, Default)]
        pub(crate) struct InstanceBuffer {
            pub len: usize,
            $($name: Vec<$type>,)*
        }

        impl InstanceBuffer {
            pub fn reserve(&mut self, capacity: usize) {
                $(if capacity > self.$name.len() {
                    throng_layouts::reserve_total(&mut self.$name, capacity);
                    self.$name.resize(capacity, Default::default());
                })*
            }

            pub fn view(&self) -> Instances<'_> {
                self.first_rows(self.len)
            }

            fn first_rows(&self, len: usize) -> Instances<'_> {
                Instances { $($name: self.$name.get(..len).unwrap_or_default(),)* }
            }

            pub fn columns(&mut self) -> InstancesMut<'_> {
                InstancesMut { $($name: &mut self.$name,)* }
            }

            pub fn memory_bytes(&self) -> usize {
                0 $(+ throng_layouts::allocated_bytes(&self.$name))*
            }
        }
    };
}

instance_columns! {
    /// A number that a member keeps while it lives. Dots and stubs are numbered apart.
    slot: u32,
    /// Metres from the step's origin.
    x: f32,
    /// Metres from the step's origin.
    y: f32,
    /// Metres from the step's origin.
    z: f32,
    /// Where it was a step ago, from the same origin. For a dot that has just turned a corner, or
    /// a member that is new, it is where its present motion would have had it.
    previous_x: f32,
    /// As `previous_x`.
    previous_y: f32,
    /// As `previous_x`.
    previous_z: f32,
    /// Anticlockwise from +x; 65,536 is a full turn.
    heading: u16,
    /// Its heading a step ago; for a dot, its present one.
    previous_heading: u16,
    /// The seed of its appearance, which it keeps between dot and stub.
    look: u16,
    /// Its opacity; 255 is solid. It is zero for a stub whose actor is attached.
    alpha: u8,
    /// How far through its stride it is; 256 is a full cycle.
    phase: u8,
    /// Its speed, in centimetres a second.
    speed: u16,
    /// What it is doing: an [`Activity`] as a number.
    activity: u8,
    /// A vehicle's number among [`World::classes`](crate::World::classes). A person's is zero.
    class: u8,
    /// Which of the host's types it is. It keeps that between dot and stub, unless it is unloaded.
    archetype: u16,
}

/// The world's own buffer for the dots of one kind. Every dot has the same activity, and a previous
/// heading equal to its heading, so a step need write neither column.
#[derive(Debug, Default)]
pub(crate) struct DotBuffer {
    pub len: usize,
    /// Its `previous_heading` is empty, and its `activity` is filled in when it is reserved.
    buffer: InstanceBuffer,
}

impl DotBuffer {
    pub fn reserve(&mut self, capacity: usize, kind: Kind) {
        if capacity > self.buffer.slot.len() {
            self.buffer.reserve(capacity);
            self.buffer.previous_heading = Vec::new();
            self.buffer.activity.fill(Activity::travelling(kind) as u8);
        }
    }

    pub fn view(&self) -> Instances<'_> {
        let view = self.buffer.first_rows(self.len);
        Instances { previous_heading: view.heading, ..view }
    }

    /// The columns that a step writes.
    pub fn columns(&mut self) -> InstancesMut<'_> {
        InstancesMut { activity: &mut [], ..self.buffer.columns() }
    }

    pub fn memory_bytes(&self) -> usize {
        self.buffer.memory_bytes()
    }
}

/// One row of [`Instances`], in plain units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Instance {
    /// A number that the member keeps while it lives.
    pub slot: u32,
    /// Metres from the step's origin.
    pub position: [f32; 3],
    /// Where it was a step ago.
    pub previous_position: [f32; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// Its heading a step ago.
    pub previous_heading: f32,
    /// From 0 to 1.
    pub alpha: f32,
    /// From 0 to 1.
    pub phase: f32,
    /// Its speed.
    pub speed_mps: f32,
    /// The seed of its appearance.
    pub look: u16,
    /// What it is doing.
    pub activity: Activity,
    /// A vehicle's number among the classes.
    pub class: u8,
    /// Which of the host's types it is.
    pub archetype: u16,
}

/// The nearest whole number to a value below 2^22, in the low 22 bits. Unlike a cast, which must
/// saturate, it is one addition at every SIMD level.
#[inline(always)]
pub(crate) fn whole(value: f32) -> u32 {
    (value + 12_582_912.0).to_bits()
}

pub(crate) fn radians(heading: u16) -> f32 {
    f32::from(heading) * (TAU / 65_536.0)
}

pub(crate) fn opacity(alpha: u8) -> f32 {
    f32::from(alpha) / 255.0
}

impl<'a> Instances<'a> {
    /// The number of rows.
    pub const fn len(&self) -> usize {
        self.slot.len()
    }

    /// Whether there are none.
    pub const fn is_empty(&self) -> bool {
        self.slot.is_empty()
    }

    /// The rows, one by one.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Instance> + use<'a> {
        (0..self.len()).map(move |row| Instance {
            slot: self.slot[row],
            position: [self.x[row], self.y[row], self.z[row]],
            previous_position: [self.previous_x[row], self.previous_y[row], self.previous_z[row]],
            heading: radians(self.heading[row]),
            previous_heading: radians(self.previous_heading[row]),
            alpha: opacity(self.alpha[row]),
            phase: f32::from(self.phase[row]) / 256.0,
            speed_mps: f32::from(self.speed[row]) * 0.01,
            look: self.look[row],
            activity: Activity::from_number(self.activity[row]),
            class: self.class[row],
            archetype: self.archetype[row],
        })
    }
}

/// A dot's motion, for a shader to evaluate at [`DotMotion::time`]. A free slot's is all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[non_exhaustive]
#[repr(C)]
pub struct MotionRecord {
    /// Where it is at `since`, in metres from the step's origin.
    pub position: [f32; 3],
    /// The time that the record counts from.
    pub since: f32,
    /// It is at `position + velocity * (time - since)`.
    pub velocity: [f32; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// Its opacity is `alpha + alpha_rate * (time - since)`, clamped from 0 to 1.
    pub alpha: f32,
    /// See `alpha`.
    pub alpha_rate: f32,
    /// The seed of its appearance.
    pub look: u32,
    /// Its [`Kind`](crate::Kind) as a number.
    pub kind: u32,
}

/// A run of slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct SlotRange {
    /// The first.
    pub start: u32,
    /// One past the last.
    pub end: u32,
}

/// Every dot's motion, by slot, and what to upload again.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DotMotion<'a> {
    /// One record for each slot.
    pub records: &'a [MotionRecord],
    /// Covers every record that changed in this step. Moving the origin changes them all.
    pub changed: &'a [SlotRange],
    /// The present, in seconds on the records' clock, which restarts now and then to stay precise.
    pub time: f32,
}
