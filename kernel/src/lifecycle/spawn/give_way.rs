//! Fades out the vehicle dots that would drive through a stub in view. Those that could become stubs
//! have done so by now.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::set_bits;

use super::SpawnPass;
use crate::Kind;
use crate::movement::place::Placement;
use crate::movement::slide::foresight::{self, Driven};
use crate::state::Context;
use crate::state::dots::record::Dot;
use crate::state::dots::{Address, despawn_dot, spot_of};
use crate::state::view::{Spot, Transition};

impl SpawnPass<'_> {
    /// Despawns the dots that were found to be heading into vehicle stubs.
    pub(super) fn give_way(&mut self) {
        let context = self.context;
        while let Some(stub) = self.spawner.threats.threatened.pop() {
            let stubs = &*self.traffic.stubs;
            let Some(at) = stubs.find(stub) else { continue };
            let (slot, point) = (stubs.slot_at(at).1, stubs.position(at, context.clock.now()));
            let disc = (point.xy().as_vec2(), foresight::reach_m(context));
            self.for_each_dot_in(disc, |pass, address, dot, spot| {
                let stub = Driven::Stub(pass.traffic.stubs, slot);
                if !dot.fade.is_out() && foresight::will_touch(context, stub, (&dot, spot)) {
                    pass.fade_out(address, dot, spot);
                }
            });
        }
    }

    /// Despawns the dots that would drive through a new stub, except the dot that it is promoted
    /// from. Returns whether the stub's path is already clear. If not, it must wait for their
    /// fades.
    pub(super) fn clear_way_for(&mut self, new: &Placement, own: Option<Address>) -> bool {
        let context = self.context;
        let point = context.city.cells[new.cell].origin.as_vec3() + new.point;
        if new.kind != Kind::Vehicle || !foresight::may_be_seen(context, new.cell, point) {
            return true;
        }
        let mut is_clear = self.clear_lines_for(new, point);
        self.for_each_dot_in(
            (point.xy(), foresight::reach_m(context)),
            |pass, address, dot, spot| {
                if own.is_none_or(|own| own.0 != address.0)
                    && foresight::will_touch(context, Driven::New(new), (&dot, spot))
                {
                    // Only a promoted dot displaces another dot. A new spawn does not.
                    let may_go = own.is_some() && !dot.fade.is_out();
                    is_clear &= may_go && pass.fade_out(address, dot, spot);
                }
            },
        );
        is_clear
    }

    /// Visits the vehicle dots in a disc that can still be seen. `each` must not move any.
    fn for_each_dot_in(
        &mut self,
        (centre, radius_m): (Vec2, f32),
        mut each: impl FnMut(&mut Self, Address, Dot, &Spot),
    ) {
        let (context @ Context { simd, clock, .. }, centre) = (self.context, centre.as_dvec2());
        for (cell, home) in context.city.cells_within(centre, radius_m.into()) {
            let (mut next, disc) =
                (self.dots.first_block(cell, Kind::Vehicle), (home.local(centre), radius_m));
            while let Some(index) = next {
                next = self.dots.next_block(index);
                let near = self.dots.blocks[index].within(*simd, Kind::Vehicle, clock, disc);
                let in_use = (1_u64 << self.dots.headers[index].len) - 1;
                for address in
                    set_bits(u64::from(near) & in_use).map(|row| Address::new(index, row))
                {
                    let dot = self.dots.get(address);
                    if !(dot.fade.is_out() && dot.fade.is_over(clock.beat())) {
                        each(self, address, dot, &spot_of(context, cell, Kind::Vehicle, &dot));
                    }
                }
            }
        }
    }

    /// Returns whether the dot vanished at once. It keeps its address until its block's timer
    /// fires.
    fn fade_out(&mut self, address: Address, mut dot: Dot, spot: &Spot) -> bool {
        let (context, transition) = (self.context, self.context.departure(spot));
        if despawn_dot(
            context,
            self.traffic.streets,
            self.dots,
            self.report,
            (&mut dot, spot),
            transition,
        ) {
            self.report.stats.dots_lifted.stalled += 1;
            self.dots.set(address, &dot);
            // Without this the dead band would absorb the loss, and traffic would thin at the
            // border.
            self.traffic.streets.cells[spot.cell].accounts[Kind::Vehicle].unsettle();
        }
        matches!(transition, Transition::Instant(_))
    }
}
