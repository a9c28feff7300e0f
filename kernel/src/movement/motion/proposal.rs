//! What a job proposes for one block, and the batch pass that commits it.

use std::mem::offset_of;

use bytemuck::Zeroable;
use glam::Vec2;
use throng_layouts::{
    Floats, Ints, Isa, Lender, Mask, Pass, ROWS, Vec2s, ordered_max, ordered_min, prefetch,
    row_block,
};

use super::Due;
use crate::Kind;
use crate::city::LaneId;
use crate::state::junctions::Turn;
use crate::state::stubs::course::{Courses, Statuses, TURN_UNIT, numbers};
use crate::state::stubs::tiles::Bounds;

row_block! {
    /// New values for the columns with the same names in a stub's course and status.
    pub(crate) struct Choice in Choices {
        x: f32,
        y: f32,
        z: f32,
        dx: f32,
        dy: f32,
        dz: f32,
        speed_mps: f32,
        heading: u16,
        turn: i16,
        activity: u16,
        way: u16,
        /// Only for people.
        cues: u32,
        line: f32,
        /// Only for vehicles.
        acceleration_mps2: f32,
        duration_seconds: f32,
    }
}

/// The lanes that a stub is waiting for. Unused entries are `LaneId::NONE`.
#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct Wanted {
    pub lanes: [LaneId; Wanted::MAX_LANES],
    pub turn: Turn,
}

impl Wanted {
    /// Enough for an ordinary junction: the lane before it, a connector, and the lane after.
    pub const MAX_LANES: usize = 3;
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub(crate) struct Proposal {
    pub choices: Choices,
    pub bounds: Bounds,
    /// Four bit masks of rows: those that needed scalar code, those whose fragment or lanes changed, those with an
    /// entry in `wanted`, and those with work for the stepping thread.
    pub attended: u32,
    pub moved: u32,
    pub waiting: u32,
    pub errands: u32,
    /// One bit for each pedestrian in a crowd.
    pub crowded: u32,
    /// Two bit masks of pedestrians: those whom drivers must be told of, and those of them that a vehicle is about
    /// to touch.
    pub strays: u32,
    pub endangered: u32,
    pub wanted: [Wanted; ROWS],
}

impl Proposal {
    #[inline(always)]
    pub fn begin(&mut self) {
        [self.attended, self.moved, self.waiting, self.errands] = [0; 4];
        [self.crowded, self.strays, self.endangered] = [0; 3];
    }
}

/// Accumulates the bounds of a block's new trajectories.
pub(crate) struct Extremes<S: Isa> {
    low: Vec2s<S>,
    high: Vec2s<S>,
}

impl<S: Isa> Extremes<S> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { low: Vec2s::splat(Vec2::MAX), high: Vec2s::splat(Vec2::MIN) }
    }

    #[inline(always)]
    pub fn add(&mut self, counts: Mask<S>, start: Vec2s<S>, end: Vec2s<S>) {
        let low = Vec2s { x: start.x.min(end.x), y: start.y.min(end.y) };
        let high = Vec2s { x: start.x.max(end.x), y: start.y.max(end.y) };
        let low = Vec2s::select(counts, low, Vec2::MAX);
        let high = Vec2s::select(counts, high, Vec2::MIN);
        self.low = Vec2s { x: self.low.x.min(low.x), y: self.low.y.min(low.y) };
        self.high = Vec2s { x: self.high.x.max(high.x), y: self.high.y.max(high.y) };
    }

    /// Minima and maxima do not depend on the order of reduction, once negative zeros are made positive.
    #[inline(always)]
    pub fn bounds(self) -> Bounds {
        let [mut low_x, mut low_y, mut high_x, mut high_y] = [[0.0; ROWS]; 4];
        self.low.store(&mut low_x, &mut low_y, 0);
        self.high.store(&mut high_x, &mut high_y, 0);
        let (mut low, mut high) = (Vec2::MAX, Vec2::MIN);
        for at in 0..S::WIDTH {
            low = Vec2::new(ordered_min(low.x, low_x[at]), ordered_min(low.y, low_y[at]));
            high = Vec2::new(ordered_max(high.x, high_x[at]), ordered_max(high.y, high_y[at]));
        }
        Bounds::new(low + 0.0, high + 0.0)
    }
}

/// The value of `Course::turn` for turning by `angle` (in 1/65,536 turns) in `seconds`.
#[inline(always)]
pub(crate) fn turn_of<S: Isa>(angle: Floats<S>, seconds: Floats<S>) -> Ints<S> {
    (angle / (seconds * TURN_UNIT)).clamp(f32::from(i16::MIN), f32::from(i16::MAX)).round()
}

/// Copies proposals to the rows that are on lanes.
pub(super) struct Commit<'a> {
    pub kind: Kind,
    pub since: u32,
    pub due: &'a [Due],
    pub proposals: &'a [Proposal],
    pub courses: &'a Lender<'a, Courses>,
    pub statuses: &'a Lender<'a, Statuses>,
}

impl Pass for Commit<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        for (place, (due, Proposal { choices, .. })) in
            self.due.iter().zip(self.proposals).enumerate()
        {
            if let Some(coming) = self.due.get(place + 3).map(|due| due.block as usize) {
                self.courses.prefetch(coming, 0..size_of::<Courses>());
                self.statuses.prefetch(coming, 0..offset_of!(Statuses, party_leader));
                prefetch(&self.proposals[place + 3].choices);
            }
            let courses = self.courses.take(due.block as usize);
            let statuses = self.statuses.take(due.block as usize);
            for at in (0..ROWS).step_by(S::WIDTH) {
                let on_lane = !Ints::<S>::load(numbers(&statuses.lane), at).eq(0);
                if !on_lane.any() {
                    continue;
                }
                macro_rules! copy {
                    ($vector:ident $store:ident $to:ident: $($name:ident),*) => {{
                        $(on_lane.$store($vector::load(&choices.$name, at), &mut $to.$name, at);)*
                    }};
                }
                copy!(Floats store courses: x, y, z, dx, dy, dz, speed_mps);
                copy!(Ints store_ints courses: heading, turn, activity);
                copy!(Ints store_ints statuses: way);
                on_lane.store_ints(self.since as i32, &mut courses.since, at);
                if self.kind == Kind::Person {
                    copy!(Ints store_ints statuses: cues);
                    copy!(Floats store statuses: line);
                } else {
                    copy!(Floats store statuses: acceleration_mps2, duration_seconds);
                }
            }
        }
    }
}
