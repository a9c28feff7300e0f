//! Turns instance columns into rows. Nearly all of a crowd goes through here, so nothing is looked up
//! in the world.

use glam::{UVec4, Vec4};
use throng::{Activity, Instances, Mode, World};

use super::row::{Fields, LEVEL, Row, size_word};
use crate::Shape;
use crate::figures::flags;
use crate::figures::poses::Clip;

/// How the vehicles of one class are drawn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub shape: Shape,
    clip: Clip,
    /// By the low four bits of a look, which decide a vehicle's size.
    sizes: [u32; 16],
    pub trailers: u8,
    pub trailer_shape: Shape,
    pub trailer_length_m: f32,
    pub coupling_m: f32,
}

impl Style {
    pub fn of_all(world: &World) -> impl Iterator<Item = Self> {
        let classes = world.classes();
        classes.rows().iter().zip(0..).map(|(class, number)| {
            let (shape, mut sizes) = (Shape::of_class(class), [super::row::UNSCALED; 16]);
            for look in (0..16).filter_map(|seed| classes.look_for(number, seed)) {
                sizes[usize::from(look % 16)] = size_word(shape, classes.size_m(look));
            }
            Self {
                shape,
                clip: shape.seat().0,
                sizes,
                trailers: class.trailers,
                trailer_shape: if class.mode == Mode::Tram {
                    Shape::TramCar
                } else {
                    Shape::Trailer
                },
                trailer_length_m: class.trailer_length_m,
                coupling_m: class.coupling_m,
            }
        })
    }
}

/// The columns that rows are made of, cut to one length so that loops over them need no bounds checks.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a>(pub Instances<'a>);

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn of(all: Instances<'a>) -> Self {
        Self::part(all, 0..all.len())
    }

    #[inline(always)]
    fn part(mut all: Instances<'a>, rows: std::ops::Range<usize>) -> Self {
        macro_rules! cut {
            ($($column:ident)*) => { $(all.$column = &all.$column[rows.start..][..rows.len()];)* };
        }
        cut!(slot x y z heading look speed alpha phase class activity);
        Self(all)
    }

    #[inline(always)]
    pub fn walker(&self, index: usize) -> Fields {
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
        let fields = self.walker(index);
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

pub(super) fn write_walkers(dots: Instances, rows: &mut [Row]) {
    pack(Columns::of(dots), 0, &mut rows[..dots.len()]);
}

/// The compiler makes SIMD of this loop, and of none that also sorts by class.
#[inline(never)]
fn pack(dots: Columns, first: usize, rows: &mut [Row]) {
    let dots = Columns::part(dots.0, first..first + rows.len());
    rows.iter_mut().enumerate().for_each(|(index, row)| *row = dots.walker(index).into());
}

/// `next` has the place in `rows` for each class's next dot. Dots never brake.
pub(super) fn write_vehicles(
    dots: Instances,
    styles: &[Style],
    lights: u8,
    mut next: [usize; 16],
    rows: &mut [Row],
) {
    const RUN: usize = 256;
    // What turns the state of a walker into that of a vehicle, by class and by the low bits of the look.
    let mut changes = [[Vec4::ZERO; 16]; 16];
    for (changes, style) in changes.iter_mut().zip(styles) {
        *changes = style.sizes.map(|size| {
            UVec4::new(0, (style.clip as u32) << 16, size, (lights | flags::RIDER).into()).as_vec4()
        });
    }
    let mut packed = [Row::default(); RUN];
    for (run, (classes, looks)) in dots.class.chunks(RUN).zip(dots.look.chunks(RUN)).enumerate() {
        pack(Columns(dots), run * RUN, &mut packed[..classes.len()]);
        for ((row, &class), &look) in packed.iter().zip(classes).zip(looks) {
            let class = usize::from(class % 16);
            rows[next[class]] = Row {
                state: (Vec4::from(row.state) + changes[class][usize::from(look % 16)]).into(),
                ..*row
            };
            next[class] += 1;
        }
    }
}
