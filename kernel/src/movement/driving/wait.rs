//! Who waits for whom.

use super::ahead::Lookout;
use crate::movement::TrafficView;
use crate::movement::junctions::vehicle;
use crate::state::Context;
use crate::state::stubs::columns::TRAVEL;
use crate::state::stubs::drive::{DRIVE, FAR_M, PATH, cause_of};
use crate::state::stubs::kind_at;
use crate::state::stubs::way::Way;
use crate::{Handle, Kind, Wait, WaitCause};

/// Bounds the search for a cycle of waiting, in vehicles.
const LONGEST_CYCLE: usize = 64;

/// What the vehicle in a row waits for, if it stands.
pub(crate) fn wait_of(context: &Context, traffic: TrafficView, row: usize) -> Option<Wait> {
    wait(&Lookout::new(context, traffic, context.clock.now()), row)
}

fn wait(lookout: &Lookout, row: usize) -> Option<Wait> {
    let (stubs, drive, path) =
        (&lookout.traffic.stubs, &lookout.table[DRIVE][row], &lookout.table[PATH][row]);
    let cause = cause_of(drive.cause)?;
    let on = match cause {
        WaitCause::Queue => lookout
            .leader(row, drive, FAR_M)
            .map_or(Handle::NULL, |leader| vehicle(stubs, leader.row)),
        _ if drive.cause == drive.halt_cause => path.halt_for,
        _ if drive.cause == drive.line_cause => path.line_for,
        _ => Handle::NULL,
    };
    Some(Wait::new(cause, if stubs.find(on).is_some() { on } else { Handle::NULL }))
}

/// Whether the vehicles that a vehicle waits for wait, in the end, for it.
pub(super) fn is_in_cycle(lookout: &Lookout, row: usize) -> bool {
    let next = |&row: &usize| {
        let location = lookout.traffic.stubs.find(wait(lookout, row)?.on)?;
        (kind_at(location) == Some(Kind::Vehicle)).then(|| location.row())
    };
    std::iter::successors(next(&row), next).take(LONGEST_CYCLE).any(|other| other == row)
}

pub(super) fn is_moving_or_excused(lookout: &Lookout, stub: Handle) -> bool {
    let stubs = &lookout.traffic.stubs;
    stubs.find(stub).filter(|&location| kind_at(location).is_some()).is_some_and(|location| {
        let (table, row) = (stubs.table_at(location), location.row());
        table[TRAVEL][row].speed_mps > 0.0 || Way::of(table, row) == Way::Held
    })
}
