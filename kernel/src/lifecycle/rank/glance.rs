//! The batch pass that finds where a batch of stubs are, and which are on their way with nothing amiss.

use throng_layouts::{Isa, LANES, Lanes, Pass, Table, lanes};

use crate::base::fade::Fade;
use crate::state::stubs::columns::{
    BASE, FADE, FRAGMENT, OFFSET, RATE, SINCE, SPEED, STEP, UNTIL, WAY,
};
use crate::state::stubs::course;
use crate::state::stubs::way::Way;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Glances {
    /// In the world.
    pub point: [Lanes<f32>; 3],
    /// Whether it is not fading, and moves or has cause to stand.
    pub is_content: Lanes<bool>,
}

/// Lanes past the end of the table are left with any values.
pub(super) struct Glance<'a> {
    pub table: &'a Table,
    pub batch: usize,
    pub now: u32,
    pub glances: &'a mut Glances,
}

/// Asks for what a glance reads of a row.
#[inline(always)]
pub(super) fn fetch(table: &Table, row: usize) {
    course::fetch_position(table, row);
    table.fetch(FADE, row);
    table.fetch(SPEED, row);
    table.fetch(WAY, row);
}

impl Pass for Glance<'_> {
    fn scalar(self) {
        let Self { table, batch, now, glances } = self;
        for (lane, row) in (batch * LANES..table.len()).take(LANES).enumerate() {
            let point = table[FRAGMENT][row].cell().coarse_origin().extend(0.0)
                + course::local_point(table, row, course::offset(table, row, now));
            (0..3).for_each(|axis| glances.point[axis][lane] = point[axis]);
            glances.is_content[lane] = table[FADE][row].way == Fade::NONE
                && match Way::of(table, row) {
                    Way::Open => table[SPEED][row] > 0,
                    way => way == Way::Held,
                };
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { table, batch, now, glances } = self;
        macro_rules! read {
            ($($key:expr),*) => { ($(&table.batches($key)[batch]),*) };
        }
        let (offset, rate, since, until, fragment) = read!(OFFSET, RATE, SINCE, UNTIL, FRAGMENT);
        let offset = lanes(|lane| {
            course::offset_of(offset[lane], rate[lane], [since[lane], until[lane]], now)
        });
        macro_rules! axis {
            ($axis:literal) => {
                let (base, step) = read!(BASE[$axis], STEP[$axis]);
                glances.point[$axis] = lanes(|lane| {
                    fragment[lane].cell().coarse_origin().extend(0.0)[$axis]
                        + (base[lane] + step[lane] * offset[lane])
                });
            };
        }
        axis!(0);
        axis!(1);
        axis!(2);
        let (fade, speed, way) = read!(FADE, SPEED, WAY);
        glances.is_content = lanes(|lane| {
            let moves = (way[lane] == Way::Open as u8) & (speed[lane] > 0);
            (fade[lane].way == Fade::NONE) & (moves | (way[lane] == Way::Held as u8))
        });
    }
}

#[cfg(test)]
mod tests {
    use throng_layouts::{Store, SupportedSimd};

    use super::*;
    use crate::base::random::{Draw, Purpose};
    use crate::city::FragmentId;

    #[test]
    fn a_glance_matches_its_scalar_twin() {
        let mut store = Store::new(0, &[&crate::state::stubs::columns::of_tables()[0]]);
        store.reserve_handles(8 * LANES);
        store.tables[0].reserve(8 * LANES);
        for row in 0..8 * LANES {
            store.create([0, 0], 0, 0).unwrap();
            let (table, draw) =
                (&mut store.tables[0], Draw::new(1, Purpose::Placement, 0, row as u64));
            for (key, number) in [OFFSET, RATE].iter().chain(&BASE).chain(&STEP).zip(0..) {
                table[*key][row] = draw.then(number).unit() * 60.0 - 30.0;
            }
            let bits = |number| draw.then(number).short();
            (table[SINCE][row], table[UNTIL][row]) = (bits(10).into(), u32::from(bits(11)) << 6);
            table[FRAGMENT][row] = FragmentId::from_bits(u32::from(bits(12)) << 16);
            (table[FADE][row].way, table[SPEED][row]) = (bits(13) % 2, bits(14) % 2);
            table[WAY][row] = bits(15) as u8 % 4;
        }
        for batch in 0..8 {
            let mut results = SupportedSimd::all().map(|simd| {
                let mut glances = Glances::default();
                simd.run(Glance {
                    table: &store.tables[0],
                    batch,
                    now: 1 << 21,
                    glances: &mut glances,
                });
                glances
            });
            let scalar = results.next().unwrap();
            assert!(scalar.is_content.contains(&true) && results.all(|other| other == scalar));
        }
    }
}
