//! Output for a renderer. Every column is in a vertex format that GPUs read directly.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use crate::{Activity, Kind};

/// Declares the columns once for the shared view, the host's buffers and the world's buffers.
macro_rules! instance_columns {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        /// Dots or stubs of one kind, ready to draw: columns of equal length, in no fixed order.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct Instances<'a> {
            $($(#[$doc])* pub $name: &'a [$type],)*
        }

        /// A host's buffers for [`Instances`]. Start from the default, and set the columns that you
        /// want. Empty columns are skipped.
        #[derive(Debug, Default)]
        #[non_exhaustive]
        pub struct InstancesMut<'a> {
            $($(#[$doc])* pub $name: &'a mut [$type],)*
        }

        impl<'a> InstancesMut<'a> {
            /// Whether every non-empty column has room for `count` items.
            pub(crate) fn holds(&self, count: usize) -> bool {
                true $(&& (self.$name.is_empty() || self.$name.len() >= count))*
            }

            /// Splits off the first `count` items of each non-empty column.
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
    /// A number that is stable for the member's lifetime. Dots and stubs are numbered separately.
    slot: u32,
    /// Metres from the step's origin.
    x: f32,
    /// Metres from the step's origin.
    y: f32,
    /// Metres from the step's origin.
    z: f32,
    /// The position one step ago, from the same origin. For a new member, or a dot that has just
    /// turned a corner, it is extrapolated backwards from the current motion.
    previous_x: f32,
    /// See `previous_x`.
    previous_y: f32,
    /// See `previous_x`.
    previous_z: f32,
    /// Anticlockwise from +x; 65,536 is a full turn.
    heading: u16,
    /// The heading one step ago. For a dot, it equals the current heading.
    previous_heading: u16,
    /// The seed of the member's appearance. It is kept when a dot becomes a stub, and the reverse.
    look: u16,
    /// Opacity, where 255 is opaque. It is zero for a stub whose actor is attached.
    alpha: u8,
    /// The phase of the walk cycle, where 256 is a full cycle.
    phase: u8,
    /// Speed, in centimetres per second.
    speed: u16,
    /// What the member is doing: an [`Activity`] as a number.
    activity: u8,
    /// A vehicle's index in [`World::classes`](crate::World::classes). It is zero for a person.
    class: u8,
    /// The host's character or vehicle type. It is kept when a dot becomes a stub, and the reverse,
    /// unless the archetype is unloaded.
    archetype: u16,
}

/// The world's buffer for the dots of one kind. Every dot has the same activity, and its previous
/// heading equals its heading, so a step writes neither column.
#[derive(Debug, Default)]
pub(crate) struct DotBuffer {
    pub len: usize,
    /// `previous_heading` is empty, and `activity` is filled once, by `reserve`.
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

/// One row of [`Instances`], converted to ordinary units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Instance {
    /// A number that is stable for the member's lifetime.
    pub slot: u32,
    /// Metres from the step's origin.
    pub position: [f32; 3],
    /// The position one step ago.
    pub previous_position: [f32; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// The heading one step ago.
    pub previous_heading: f32,
    /// Opacity, from 0 to 1.
    pub alpha: f32,
    /// The phase of the walk cycle, from 0 to 1.
    pub phase: f32,
    /// The member's speed.
    pub speed_mps: f32,
    /// The seed of the member's appearance.
    pub look: u16,
    /// What the member is doing.
    pub activity: Activity,
    /// A vehicle's class index.
    pub class: u8,
    /// The host's character or vehicle type.
    pub archetype: u16,
}

/// Rounds a value below 2^22 to the nearest integer, which is returned in the low 22 bits. Unlike a
/// cast, which must saturate, this is a single addition at every SIMD level.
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

    /// Whether there are no rows.
    pub const fn is_empty(&self) -> bool {
        self.slot.is_empty()
    }

    /// Iterates over the rows.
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

/// A dot's motion, for a shader to evaluate at [`DotMotion::time`]. The record of a free slot is
/// all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[non_exhaustive]
#[repr(C)]
pub struct MotionRecord {
    /// The position at the time `since`, in metres from the step's origin.
    pub position: [f32; 3],
    /// The record's reference time.
    pub since: f32,
    /// The dot is at `position + velocity * (time - since)`.
    pub velocity: [f32; 3],
    /// Radians anticlockwise from +x.
    pub heading: f32,
    /// The dot's opacity is `alpha + alpha_rate * (time - since)`, clamped from 0 to 1.
    pub alpha: f32,
    /// See `alpha`.
    pub alpha_rate: f32,
    /// The seed of the dot's appearance.
    pub look: u32,
    /// The dot's [`Kind`](crate::Kind) as a number.
    pub kind: u32,
}

/// A range of consecutive slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct SlotRange {
    /// The first slot.
    pub start: u32,
    /// One past the last slot.
    pub end: u32,
}

/// The motion of every dot, indexed by slot, and the ranges that must be uploaded again.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DotMotion<'a> {
    /// One record for each slot.
    pub records: &'a [MotionRecord],
    /// Ranges that cover every record that changed in this step. Moving the origin changes all
    /// records.
    pub changed: &'a [SlotRange],
    /// The current time, in seconds on the records' clock. That clock restarts occasionally to keep
    /// its precision.
    pub time: f32,
}
