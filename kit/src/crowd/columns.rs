//! Turns instance columns into rows. Nearly the whole crowd passes through here, so nothing is looked up in the world.

use bytemuck::cast;
use glam::{UVec4, Vec4};
use throng::{Activity, Instances, Mode, World};
use wide::{f32x4, u8x16, u16x8};

use super::row::{Fields, LEVEL, Row, size_word};
use crate::Shape;
use crate::figures::flags;
use crate::figures::poses::Clip;

/// How the vehicles of one class are drawn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub shape: Shape,
    clip: Clip,
    /// Size words, indexed by the low four bits of a look, which decide a vehicle's size.
    sizes: [u32; 16],
    pub trailers: u8,
    pub trailer_shape: Shape,
    /// Indexed like `sizes`: a trailer's size word, and half the difference in length between the first section and a
    /// trailer.
    pub trailer_sizes: [(u32, f32); 16],
    /// From the middle of one trailer to the middle of the next.
    pub trailer_spacing_m: f32,
}

impl Style {
    pub fn of_all(world: &World) -> impl Iterator<Item = Self> {
        let classes = world.classes();
        classes.rows().iter().zip(0..).map(|(class, number)| {
            let (shape, mut sizes) = (Shape::of_class(class), [super::row::UNSCALED; 16]);
            let trailer_shape =
                if class.mode == Mode::Tram { Shape::TramCar } else { Shape::Trailer };
            let mut trailer_sizes = [(super::row::UNSCALED, 0.0); 16];
            for look in (0..16).filter_map(|seed| classes.look_for(number, seed)) {
                let [length_m, width_m] = classes.size_m(look);
                trailer_sizes[usize::from(look % 16)] = (
                    size_word(trailer_shape, [class.trailer_length_m, width_m]),
                    (length_m - class.trailer_length_m) / 2.0,
                );
                sizes[usize::from(look % 16)] = size_word(shape, [length_m, width_m]);
            }
            Self {
                shape,
                clip: shape.seat().0,
                sizes,
                trailers: class.trailers,
                trailer_shape,
                trailer_sizes,
                trailer_spacing_m: class.coupling_m + class.trailer_length_m,
            }
        })
    }
}

/// The columns that rows are made from, cut to one length so that loops over them need no bounds checks.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a>(pub Instances<'a>);

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn of(mut all: Instances<'a>) -> Self {
        let len = all.len();
        macro_rules! cut {
            ($($column:ident)*) => { $(all.$column = &all.$column[..len];)* };
        }
        cut!(slot x y z heading look speed alpha phase class activity);
        Self(all)
    }

    #[inline(always)]
    pub fn pedestrian(&self, index: usize) -> Fields {
        let Instances { x, y, z, heading, alpha, look, phase, speed, .. } = self.0;
        Fields {
            position: [x[index], y[index], z[index]],
            yaw: heading[index],
            alpha: alpha[index],
            look: look[index],
            phase: phase[index],
            speed_cmps: speed[index],
            clip: Clip::Walk,
            size: 0,
            rest: LEVEL,
        }
    }

    #[inline(always)]
    pub fn vehicle(&self, index: usize, style: &Style, lights: u8) -> Fields {
        let fields = self.pedestrian(index);
        let brake = u8::from(self.0.activity[index] == Activity::Braking as u8) * flags::BRAKE;
        let rest = LEVEL | u32::from(lights | brake | flags::RIDER);
        Fields {
            clip: style.clip,
            size: style.sizes[usize::from(fields.look % 16)],
            rest,
            ..fields
        }
    }
}

/// How many instances are packed at once: a 128-bit vector of each 16-bit column.
const BLOCK: usize = 8;

impl Columns<'_> {
    /// Calls `visit` with the index and the [pedestrian](Self::pedestrian) row of each instance, in order.
    #[inline(always)]
    pub fn for_each_row(self, mut visit: impl FnMut(usize, Row)) {
        let whole_blocks = self.0.len() / BLOCK;
        for block in 0..whole_blocks {
            for (offset, row) in self.pack(block).into_iter().enumerate() {
                visit(BLOCK * block + offset, row);
            }
        }
        for index in BLOCK * whole_blocks..self.0.len() {
            visit(index, self.pedestrian(index).into());
        }
    }

    /// The SIMD twin of [`Self::pedestrian`]: builds each field for a whole block, and transposes the fields into rows.
    #[inline(always)]
    fn pack(&self, block: usize) -> [Row; BLOCK] {
        let Instances { x, y, z, heading, alpha, look, phase, speed, .. } = self.0;
        let [x, y, z]: [[f32x4; 2]; 3] = cast([load(x, block), load(y, block), load(z, block)]);
        let yaws = words(load(heading, block), load(alpha, block));
        let looks = words(load(look, block), load(phase, block));
        let speeds = words(load(speed, block), [Clip::Walk as u8; BLOCK]);
        let half = |it: usize| {
            let places = f32x4::transpose([x[it], y[it], z[it], yaws[it]]);
            let states =
                f32x4::transpose([looks[it], speeds[it], f32x4::ZERO, f32x4::splat(LEVEL as f32)]);
            [
                [places[0], states[0]],
                [places[1], states[1]],
                [places[2], states[2]],
                [places[3], states[3]],
            ]
        };
        cast([half(0), half(1)])
    }
}

#[inline(always)]
fn load<T: Copy>(column: &[T], block: usize) -> [T; BLOCK] {
    column.as_chunks().0[block]
}

#[inline(always)]
fn widen(bytes: [u8; BLOCK]) -> u16x8 {
    u16x8::from_u8x16_low(cast([bytes, [0; BLOCK]]))
}

/// The SIMD twin of [`word`](super::row::word).
#[inline(always)]
fn words(low: [u16; BLOCK], high: [u8; BLOCK]) -> [f32x4; 2] {
    let (low, high) = (u16x8::from_array(low), widen(high));
    [
        f32x4::from_i32x4(cast(low.interleave_low(high))),
        f32x4::from_i32x4(cast(low.interleave_high(high))),
    ]
}

#[inline(never)]
pub(super) fn write_pedestrians(
    dots: Instances,
    first: usize,
    put: &mut impl FnMut(usize, &[Row]),
) {
    let dots = Columns::of(dots);
    let whole_blocks = dots.0.len() / BLOCK;
    for block in 0..whole_blocks {
        put(first + BLOCK * block, &dots.pack(block));
    }
    for index in BLOCK * whole_blocks..dots.0.len() {
        put(first + index, &[dots.pedestrian(index).into()]);
    }
}

/// `next` holds the index of each class's next row. Dots never brake.
#[inline(never)]
pub(super) fn write_vehicles(
    dots: Instances,
    styles: &[Style],
    lights: u8,
    mut next: [usize; 16],
    put: &mut impl FnMut(usize, &[Row]),
) {
    // What to add to a pedestrian's state to get a vehicle's, by class and by the low bits of the look.
    let mut changes = [Vec4::ZERO; 256];
    for (changes, style) in changes.as_chunks_mut().0.iter_mut().zip(styles) {
        *changes = style.sizes.map(|size| {
            UVec4::new(0, (style.clip as u32) << 16, size, (lights | flags::RIDER).into()).as_vec4()
        });
    }
    let mut put_vehicle = |row: Row, class: u8, key: u8| {
        let (index, state) =
            (&mut next[usize::from(class % 16)], Vec4::from(row.state) + changes[usize::from(key)]);
        *index += 1;
        put(*index - 1, &[Row { state: state.into(), ..row }]);
    };
    let dots = Columns::of(dots);
    let whole_blocks = dots.0.len() / BLOCK;
    for block in 0..whole_blocks {
        let (classes, looks) = (load(dots.0.class, block), load(dots.0.look, block));
        let keys: u16x8 = widen(classes) << 4 | u16x8::from_array(looks) & u16x8::splat(15);
        for ((row, class), key) in dots.pack(block).into_iter().zip(classes).zip(keys.to_array()) {
            put_vehicle(row, class, key as u8);
        }
    }
    for index in BLOCK * whole_blocks..dots.0.len() {
        let (class, look) = (dots.0.class[index], dots.0.look[index]);
        put_vehicle(dots.pedestrian(index).into(), class, class << 4 | (look % 16) as u8);
    }
}

/// Counts the instances of a class.
pub(super) fn count_class(classes: &[u8], class: u8) -> usize {
    let (runs, rest) = classes.as_chunks::<16>();
    // A match is -1 in each byte. A byte's sum cannot overflow in 255 runs.
    let count_in = |runs: &[[u8; 16]]| {
        let matches = runs.iter().map(|&run| u8x16::from_array(run).simd_eq(u8x16::splat(class)));
        let sums = matches.fold(u8x16::ZERO, |sums, it| sums - it);
        sums.to_array().into_iter().map(usize::from).sum::<usize>()
    };
    runs.chunks(255).map(count_in).sum::<usize>() + rest.iter().filter(|&&it| it == class).count()
}

/// Calls `visit` with the index of each instance of a class.
#[inline]
pub(super) fn for_each_of_class(classes: &[u8], class: u8, mut visit: impl FnMut(usize)) {
    let (runs, rest) = classes.as_chunks::<64>();
    for (number, &run) in runs.iter().enumerate() {
        let mut matches = 0;
        for (quarter, bytes) in cast::<_, [u8x16; 4]>(run).into_iter().enumerate() {
            matches |= u64::from(bytes.simd_eq(u8x16::splat(class)).to_bitmask()) << (16 * quarter);
        }
        while matches != 0 {
            visit(64 * number + matches.trailing_zeros() as usize);
            matches &= matches - 1;
        }
    }
    (64 * runs.len()..).zip(rest).filter(|it| *it.1 == class).for_each(|it| visit(it.0));
}
