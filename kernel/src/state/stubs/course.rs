//! The columns that people and vehicles share, and a stub's pose as a function of time. Between two
//! updates nothing is written.

use glam::{Vec2, Vec3};
use throng_layouts::{
    Floats, Ints, Isa, Mask, Pass, ROWS, SupportedSimd, Vec2s, ordered_max, ordered_min, prefetch,
    row_block,
};

use crate::Kind;
use crate::base::clock::{seconds, ticks_between};
use crate::base::fade::Fade;
use crate::city::{FragmentId, LaneId};

/// A trajectory that is not renewed ends after this long, which is well after the next update.
pub(crate) const HORIZON_SECONDS: f32 = 4.0;
/// One unit of `Course::turn`, in 65,536ths of a turn per second. This gives a range of two turns
/// per second.
pub(crate) const TURN_UNIT: f32 = 4.0;
/// Braking to a stop leaves a rounding error in the speed, which is less than this.
const STOPPED_MPS: f32 = 1.0e-4;

row_block! {
    /// A stub's trajectory: all that is needed to draw a person. Drawing a vehicle also reads two
    /// columns of its [`Status`].
    pub(crate) struct Course in Courses {
        /// The index of its handle.
        member: u32,
        /// Its position at `since`: x and y relative to its tile's cell, z in the world.
        x: f32,
        y: f32,
        z: f32,
        /// A person's velocity. For a vehicle, its displacement per metre driven.
        dx: f32,
        dy: f32,
        dz: f32,
        since: u32,
        /// At `since`.
        speed_mps: f32,
        fade: Fade,
        heading: u16,
        turn: i16,
        look: u16,
        /// An [`Activity`](crate::Activity).
        activity: u8,
        /// A mask on the instance's opacity: all ones, or zero while an actor represents the stub.
        shown: u8,
    }
}

row_block! {
    /// What other stubs and the later phases read of a stub, besides its trajectory.
    pub(crate) struct Status in Statuses {
        /// A vehicle's acceleration, and how long it lasts. After that the vehicle is stopped.
        acceleration_mps2: f32,
        duration_seconds: f32,
        /// None while the stub is moved by the host, rides in a vehicle or is hidden. Motion skips
        /// those rows.
        lane: LaneId,
        next_lane: LaneId,
        /// The fragment whose ledger counts it.
        fragment: FragmentId,
        /// What a person signals to its neighbours: see `walking::search`. For a replica's vehicle,
        /// the lights that the server has reported.
        cues: u32,
        /// The lateral position that a person keeps, from -1 at its lane's left edge to 1 at the
        /// right.
        line: f32,
        /// A [`Way`].
        way: u8,
        /// [`StatusFlags`].
        flags: u8,
        /// Copies from its [`Intent`](super::intent::Intent).
        aim: u8,
        pace_percent: u8,
        rest_activity: u16,
        party_place: u16,
        party_leader: u32,
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct StatusFlags: u8 {
        /// The rank phase must read the stub's [`Lifecycle`](super::columns::Lifecycle) at its next
        /// turn.
        const NOTABLE = 1;
        /// Like `NOTABLE`, but at the stub's next update, whether or not that is its turn.
        const URGENT = 1 << 1;
        /// It is a person in the list of a lane that vehicles cross.
        const LISTED = 1 << 2;
        /// When the stub was last ranked it was close to an observer, was seen nearby, or was
        /// remembered. The rank phase skips it while these are still true.
        const CLOSE = 1 << 3;
        const SEEN = 1 << 4;
        const REMEMBERED = 1 << 5;
    }
}

/// The state of the way ahead of a stub.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Way {
    #[default]
    Open,
    /// A legitimate reason to stop, such as a red light or the queue for one.
    Held,
    /// Every onward lane is closed.
    Blocked,
    DeadEnd,
}

impl Way {
    #[inline]
    pub fn from_number(number: u8) -> Self {
        [Self::Open, Self::Held, Self::Blocked, Self::DeadEnd][usize::from(number & 3)]
    }
}

/// The distance that a vehicle drives in `seconds`.
#[inline(always)]
pub(crate) fn driven_m(speed_mps: f32, acceleration_mps2: f32, seconds: f32) -> f32 {
    seconds * (speed_mps + 0.5 * acceleration_mps2 * seconds)
}

/// A vehicle's speed after `seconds`.
#[inline(always)]
pub(crate) fn speed_after(speed_mps: f32, acceleration_mps2: f32, seconds: f32) -> f32 {
    let speed_mps = speed_mps + acceleration_mps2 * seconds;
    if speed_mps < STOPPED_MPS { 0.0 } else { speed_mps }
}

/// The value of `Course::turn` that takes a heading to `goal` by the shorter way in `seconds`.
#[inline]
pub(crate) fn turn_towards(heading: u16, goal: u16, seconds: f32) -> i16 {
    let turn = f32::from(goal.wrapping_sub(heading) as i16) / (TURN_UNIT * seconds);
    ordered_min(ordered_max(turn, i16::MIN.into()), i16::MAX.into()) as i16
}

/// The shared columns of one block.
#[derive(Clone, Copy)]
pub(crate) struct Block<'a> {
    pub kind: Kind,
    pub courses: &'a Courses,
    pub statuses: &'a Statuses,
}

/// The poses of one SIMD vector of stubs at one time.
#[derive(Clone, Copy)]
pub(crate) struct Poses<S: Isa> {
    pub point: Vec2s<S>,
    pub z: Floats<S>,
    /// Not wrapped to 16 bits.
    pub heading: Ints<S>,
    pub speed_mps: Floats<S>,
    /// The time since the trajectory began, and the factor on its `dx`, `dy` and `dz` at that time.
    pub age_seconds: Floats<S>,
    pub progress: Floats<S>,
}

/// Lane and fragment ids, or fades, as the numbers that a pass loads.
#[inline(always)]
pub(crate) fn numbers<T: bytemuck::Pod>(column: &[T]) -> &[u32] {
    bytemuck::cast_slice(column)
}

impl Block<'_> {
    /// How long a trajectory has run at `time`.
    #[inline(always)]
    fn seconds(&self, row: usize, time: u32) -> f32 {
        let age_seconds = seconds(ticks_between(self.courses.since[row], time));
        match self.kind {
            Kind::Person => ordered_min(age_seconds, HORIZON_SECONDS),
            Kind::Vehicle => ordered_min(age_seconds, self.statuses.duration_seconds[row]),
        }
    }

    /// As [`Poses::progress`].
    #[inline(always)]
    pub fn progress(&self, row: usize, time: u32) -> f32 {
        let (Self { courses, statuses, .. }, seconds) = (self, self.seconds(row, time));
        match self.kind {
            Kind::Person => seconds,
            Kind::Vehicle => {
                driven_m(courses.speed_mps[row], statuses.acceleration_mps2[row], seconds)
            }
        }
    }

    #[inline(always)]
    pub fn direction(&self, row: usize) -> Vec3 {
        Vec3::new(self.courses.dx[row], self.courses.dy[row], self.courses.dz[row])
    }

    /// x and y relative to its tile's cell, z in the world.
    #[inline(always)]
    pub fn point(&self, row: usize, time: u32) -> Vec3 {
        Vec3::new(self.courses.x[row], self.courses.y[row], self.courses.z[row])
            + self.direction(row) * self.progress(row, time)
    }

    #[inline(always)]
    pub fn heading(&self, row: usize, time: u32) -> u16 {
        let turned = f32::from(self.courses.turn[row]) * TURN_UNIT * self.seconds(row, time);
        self.courses.heading[row].wrapping_add(crate::base::api::instances::whole(turned) as u16)
    }

    #[inline(always)]
    pub fn speed_mps(&self, row: usize, time: u32) -> f32 {
        match self.kind {
            Kind::Person => self.courses.speed_mps[row],
            Kind::Vehicle => speed_after(
                self.courses.speed_mps[row],
                self.statuses.acceleration_mps2[row],
                self.seconds(row, time),
            ),
        }
    }

    #[inline(always)]
    pub fn velocity(&self, row: usize, time: u32) -> Vec3 {
        match self.kind {
            Kind::Person => self.direction(row),
            Kind::Vehicle => self.direction(row) * self.speed_mps(row, time),
        }
    }

    /// The vector form of the methods above, for the rows from `at` on.
    #[inline(always)]
    pub fn poses<S: Isa>(&self, at: usize, time: u32) -> Poses<S> {
        let Self { kind, courses, statuses } = *self;
        let age_ticks = Ints::<S>::from(time as i32) - Ints::load(&courses.since, at);
        let age_seconds = age_ticks.to_floats() * seconds(1);
        let speed_mps = Floats::load(&courses.speed_mps, at);
        let (seconds, progress, speed_mps) = match kind {
            Kind::Person => {
                let seconds = age_seconds.min(HORIZON_SECONDS);
                (seconds, seconds, speed_mps)
            }
            Kind::Vehicle => {
                let seconds = age_seconds.min(Floats::load(&statuses.duration_seconds, at));
                let acceleration = Floats::load(&statuses.acceleration_mps2, at);
                let later_mps = speed_mps + acceleration * seconds;
                (
                    seconds,
                    seconds * (speed_mps + 0.5 * acceleration * seconds),
                    later_mps.lt(STOPPED_MPS).select(0.0, later_mps),
                )
            }
        };
        let turned = Ints::load(&courses.turn, at).to_floats() * TURN_UNIT * seconds;
        Poses {
            point: Vec2s::load(&courses.x, &courses.y, at)
                + Vec2s::load(&courses.dx, &courses.dy, at) * progress,
            z: Floats::load(&courses.z, at) + Floats::load(&courses.dz, at) * progress,
            heading: Ints::load(&courses.heading, at) + turned.round(),
            speed_mps,
            age_seconds,
            progress,
        }
    }

    /// Prefetches the columns that give the stubs' horizontal positions.
    #[inline(always)]
    pub fn prefetch_places(&self) {
        let Courses { x, y, dx, dy, since, speed_mps, .. } = self.courses;
        [x, y, dx, dy].into_iter().for_each(|column| prefetch(column));
        prefetch(since);
        if self.kind == Kind::Vehicle {
            let Statuses { acceleration_mps2, duration_seconds, lane, .. } = self.statuses;
            [speed_mps, acceleration_mps2, duration_seconds]
                .into_iter()
                .for_each(|it| prefetch(it));
            prefetch(lane);
        }
    }

    /// Which of the rows from `at` on are on a lane. Rows that are not in use are all zeros.
    #[inline(always)]
    pub fn on_lane<S: Isa>(&self, at: usize) -> Mask<S> {
        !Ints::load(numbers(&self.statuses.lane), at).eq(0)
    }

    /// A bit for each row that is on a lane, and at `time` within a horizontal distance of a point.
    #[inline]
    pub fn within(&self, simd: SupportedSimd, time: u32, centre: Vec2, radius_m: f32) -> u32 {
        let mut found = 0;
        simd.run(Within { block: *self, time, centre, radius_m, found: &mut found });
        found
    }

    /// The multipliers of the free speeds of the rows from `at` on.
    #[inline(always)]
    pub fn paces<S: Isa>(&self, at: usize) -> Floats<S> {
        let percent = Ints::load(&self.statuses.pace_percent, at);
        percent.eq(0).select(1.0, percent.to_floats() / 100.0)
    }
}

struct Within<'a> {
    block: Block<'a>,
    time: u32,
    centre: Vec2,
    radius_m: f32,
    found: &'a mut u32,
}

impl Pass for Within<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { block, time, centre, radius_m, found } = self;
        for at in (0..ROWS).step_by(S::WIDTH) {
            let squared = (block.poses::<S>(at, time).point - centre).length_squared();
            *found |= (squared.le(radius_m * radius_m) & block.on_lane(at)).to_bits() << at;
        }
    }
}
