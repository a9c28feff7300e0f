//! Despawns a dot. It leaves the ledger at once, so the ledger can place a replacement
//! elsewhere.

use super::Dots;
use super::record::Dot;
use crate::base::fade::Fade;
use crate::city::FragmentId;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::view::{Spot, Transition};
use crate::{Handle, Kind};

#[inline]
pub(crate) fn spot_of(context: &Context, cell: usize, kind: Kind, dot: &Dot) -> Spot {
    let home = &context.city.cells[cell];
    let point = home.origin.as_vec3() + dot.position(kind, &context.clock);
    let fragment = FragmentId::new(home.id, dot.fragment.into());
    Spot {
        kind,
        cell,
        fragment,
        point,
        is_occluded: context.view.is_occluded(fragment, Handle::default),
        overhang_m: context.overhang_m(kind, dot.look),
    }
}

/// Starts to despawn a living dot, or returns false if it must wait. The caller writes the dot
/// back. A dot that vanished instantly is removed by the next sweep.
pub(crate) fn despawn_dot(
    context: &Context,
    streets: &mut Streets,
    dots: &mut Dots,
    report: &mut Report,
    (dot, spot): (&mut Dot, &Spot),
    transition: Transition,
) -> bool {
    let now = context.clock.beat();

    dot.fade = match transition {
        Transition::Wait => return false,
        Transition::Fade => context.ramp.turned(dot.fade, Fade::OUT, now),
        Transition::Instant(exception) => {
            report.count_exception(exception);
            Fade::hidden(now)
        }
    };
    dot.stop_at_fade_end(spot.kind);
    streets.leave(spot.cell, spot.fragment, spot.kind);
    dots.living[spot.kind] -= 1;
    true
}
