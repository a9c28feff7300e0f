//! Finds the vehicle stubs in view that a dot is about to drive through. Parallel jobs check each stub when it has
//! chosen a new trajectory.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::{Floats, Isa, Pass, ROWS, Vec2s, allocated_bytes, reserve_total, set_bits};

use super::foresight::{self, Driven};
use crate::movement::motion::Motion;
use crate::state::Context;
use crate::state::dots::{Address, Dots, spot_of};
use crate::state::stubs::Stubs;
use crate::state::stubs::tiles::{Bounds, Slot};
use crate::{Handle, Kind};

/// Minimum number of blocks per thread.
const GRAIN: usize = 16;

/// A block of vehicles and a bit mask: the rows to check on input, and the threatened rows on output.
#[derive(Clone, Copy, Debug)]
struct Rows {
    block: u32,
    rows: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Threats {
    pub threatened: Vec<Handle>,
    blocks: Vec<Rows>,
}

impl Threats {
    pub fn reserve(&mut self, stubs: &Stubs) {
        let vehicles = stubs.table(Kind::Vehicle).capacity();
        reserve_total(&mut self.blocks, stubs.tiles.vehicles.max_blocks() + vehicles);
        reserve_total(&mut self.threatened, 2 * vehicles);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.threatened) + allocated_bytes(&self.blocks)
    }

    pub fn find(&mut self, context: &Context, motion: &Motion, stubs: &Stubs, dots: &Dots) {
        self.list_blocks(context, motion, stubs);
        let len = context.dispatcher.part_len(self.blocks.len(), GRAIN);
        context.dispatcher.for_each_part(self.blocks.chunks_mut(len), |blocks| {
            context.simd.run(Foresee { context, stubs, dots, blocks });
        });
        self.threatened.clear();
        for &Rows { block, rows } in &self.blocks {
            let slots = set_bits(rows.into()).map(|row| Slot::new(block as usize, row));
            self.threatened.extend(slots.map(|slot| stubs.handle_in(Kind::Vehicle, slot)));
        }
    }

    fn list_blocks(&mut self, context: &Context, motion: &Motion, stubs: &Stubs) {
        self.blocks.clear();
        for due in &motion.due.vehicles {
            let header = &stubs.tiles.vehicles.headers[due.block as usize];
            if !header.is_near() || context.clock.is_turn(due.cell) {
                self.blocks.push(Rows { block: due.block, rows: (1 << header.len) - 1 });
            }
        }
        // Migrants have left the blocks in which they were updated.
        let slots = motion.migrants.vehicles.iter().map(|&member| stubs.slots[member as usize]);
        for slot in slots.filter(|&slot| slot != Slot::NONE) {
            self.blocks.push(Rows { block: slot.block() as u32, rows: 1 << slot.row() });
        }
    }
}

struct Foresee<'a> {
    context: &'a Context,
    stubs: &'a Stubs,
    dots: &'a Dots,
    blocks: &'a mut [Rows],
}

impl Pass for Foresee<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { context, stubs, dots, blocks } = self;
        for Rows { block, rows } in blocks {
            *rows = threatened_rows::<S>(context, (stubs, dots), *block as usize, *rows);
        }
    }
}

#[inline(always)]
fn threatened_rows<S: Isa>(
    context: &Context,
    (stubs, dots): (&Stubs, &Dots),
    index: usize,
    mut rows: u32,
) -> u32 {
    let (Context { city, clock, .. }, tiles) = (context, &stubs.tiles.vehicles);
    let (header, block) = (&tiles.headers[index], tiles.block(index));
    let (origin, seconds) = (header.id.coarse_origin(), foresight::horizon_seconds(context));
    let (reach_m, slack_m) = (foresight::reach_m(context), foresight::slack_m(seconds));
    let trailing_m = |look: u16| context.classes.of(look).trailing_m();
    let slacks_m = match context.classes.trailing_m() > 0.0 {
        true => block.courses.look.map(|look| slack_m + trailing_m(look)),
        false => [slack_m; ROWS],
    };
    let [mut x, mut y, mut dx, mut dy] = [[0.0; ROWS]; 4];
    let mut bounds = Bounds::EMPTY;
    for at in (0..ROWS).step_by(S::WIDTH) {
        let poses = block.poses::<S>(at, clock.now());
        (poses.point + origin).store(&mut x, &mut y, at);
        let direction = Vec2s::<S>::load(&block.courses.dx, &block.courses.dy, at);
        (direction * poses.speed_mps).store(&mut dx, &mut dy, at);
    }
    for point in set_bits(rows.into()).map(|row| Vec2::new(x[row % ROWS], y[row % ROWS])) {
        bounds = bounds.union(Bounds::around(point, reach_m));
    }
    if rows == 0 {
        return 0;
    }
    let (middle, radius_m) = (bounds.low().midpoint(bounds.high()), bounds.size().length() / 2.0);
    let mut threatened = 0;
    for (cell, home) in city.cells_within(middle.as_dvec2(), radius_m.into()) {
        let (shift, local) =
            (home.origin.xy().as_vec2(), bounds.shifted(-home.origin.xy().as_vec2()));
        if dots.count_in(cell, Kind::Vehicle) == 0
            || !Bounds::new(home.low.xy(), home.high.xy()).meets(local)
        {
            continue;
        }
        for dot_block in dots.blocks_in(cell, Kind::Vehicle) {
            let courses = dots.blocks[dot_block].courses::<S>(Kind::Vehicle, clock);
            let in_use = (1_u64 << dots.headers[dot_block].len) - 1;
            for dot_row in
                set_bits(u64::from(courses.inside::<S>(local.low(), local.high())) & in_use)
            {
                let (point, velocity) = courses.get(dot_row);
                let (mut near, its_m) = (0, trailing_m(dots.blocks[dot_block].look(dot_row)));
                for at in (0..ROWS).step_by(S::WIDTH) {
                    let way = Vec2s::<S>::load(&x, &y, at) - (point + shift);
                    let drift = Vec2s::<S>::load(&dx, &dy, at) - velocity;
                    let nearest =
                        (-way.dot(drift) / drift.length_squared().max(0.01)).clamp(0.0, seconds);
                    let slack_m = Floats::<S>::load(&slacks_m, at) + its_m;
                    near |=
                        (way + drift * nearest).length_squared().le(slack_m * slack_m).to_bits()
                            << at;
                }
                if near & rows != 0 {
                    let dot = (cell, Address::new(dot_block, dot_row));
                    let (unseen, touched) =
                        classify(context, (stubs, dots), (index, near & rows), dot);
                    (rows, threatened) = (rows & !(unseen | touched), threatened | touched);
                }
            }
        }
    }
    threatened
}

/// Returns two subsets of a block's `rows`: the unseen vehicles, and the vehicles that the given dot will touch.
#[inline(never)]
fn classify(
    context: &Context,
    (stubs, dots): (&Stubs, &Dots),
    (index, rows): (usize, u32),
    (cell, address): (usize, Address),
) -> (u32, u32) {
    let (tiles, dot, clock) = (&stubs.tiles.vehicles, dots.get(address), &context.clock);
    let (header, block) = (&tiles.headers[index], tiles.block(index));
    let (mut unseen, mut touched) = (0, 0);
    for row in set_bits(rows.into()).filter(|_| !dot.fade.is_out()) {
        let point = header.id.coarse_origin().extend(0.0) + block.point(row, clock.now());
        let fade = block.courses.fade[row];
        if (fade.is_out() && fade.is_over(clock.beat()))
            || !foresight::may_be_seen(context, header.cell as usize, point)
        {
            unseen |= 1 << row;
            continue;
        }
        let (stub, spot) = (
            Driven::Stub(stubs, Slot::new(index, row)),
            spot_of(context, cell, Kind::Vehicle, &dot),
        );
        touched |= u32::from(foresight::will_touch(context, stub, (&dot, &spot))) << row;
    }
    (unseen, touched)
}
