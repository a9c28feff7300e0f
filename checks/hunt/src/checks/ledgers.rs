//! Checks the ledgers against a recount.

use throng::{Control, Gates, HeldBack, Kind, PerKind, Stub, World};

use crate::fault::{Checked, promise};

pub fn check(world: &World, stubs: &[Stub]) -> Checked {
    let (frame, stats) = (world.frame(), world.frame().stats());
    let mut living = PerKind::both(0);
    let mut lanes = Vec::with_capacity(stubs.len());
    for stub in stubs.iter().filter(|stub| stub.retired.is_none() && stub.vehicle.is_none()) {
        living[stub.kind] += 1;
        lanes.extend(
            stub.lane.filter(|_| stub.control == Control::Throng).map(|lane| lane.to_bits()),
        );
    }
    let all_living = stubs.iter().filter(|stub| stub.retired.is_none()).count() as u32;
    let is_counted = all_living == stats.stubs.total() + stats.occupants
        && living.vehicles == stats.stubs.vehicles;
    promise!(
        is_counted,
        "the stats equal a recount",
        "{all_living} and {living:?} against {stats:?}"
    );

    lanes.sort_unstable();
    let mut booked = PerKind::both(0);
    for lane in world.city().lanes() {
        let ledgers = lane.fragments().filter_map(|fragment| world.ledger(fragment.id));
        let (actual, bits): (u32, u32) =
            (ledgers.map(|ledger| ledger.actual).sum(), lane.id().to_bits());
        booked[lane.kind().traveller()] += actual;
        let found = lanes[lanes.partition_point(|&it| it < bits)..]
            .iter()
            .take_while(|&&it| it == bits)
            .count();
        promise!(
            found <= actual as usize,
            "a lane's ledger has its stubs",
            "{found} against {actual} on {lane:?}"
        );
    }

    let is_frozen = stats.gates.intersects(Gates::PAUSED | Gates::REPLAY);
    for kind in Kind::ON_LANES {
        let drawn = frame.dots(kind);
        let dots = stats.dots[kind];
        promise!(
            dots as usize <= drawn.len(),
            "every dot is drawn",
            "{dots} of {kind:?} against {}",
            drawn.len()
        );
        let scheduled = i64::from(booked[kind]) - i64::from(dots + stats.stubs[kind]);
        let is_balanced = if world.config().vets_spawns && !is_frozen {
            scheduled == frame.spawn_points().iter().filter(|it| it.kind == kind).count() as i64
        } else {
            // The API does not show scheduled spawns, but they outlast a step only if something held them back.
            let may_wait = stats.held_back.intersects(HeldBack::SPAWNS | HeldBack::EVENTS)
                || !stats.gates.is_empty();
            scheduled == 0 || scheduled > 0 && may_wait
        };
        promise!(
            is_balanced,
            "the ledgers equal a recount",
            "{scheduled} more of {kind:?}: {stats:?}"
        );
    }
    Ok(())
}
