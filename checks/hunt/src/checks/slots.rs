//! Checks that no work point is over capacity and no two vehicles hold the same place in a lane.

use std::collections::BTreeMap;

use throng::{Kind, Stub, World};

use crate::fault::{Checked, promise};
use throng::Mode;

/// The minimum gap between two vehicles in one lane, unless one is passing a cyclist.
const MIN_GAP_M: f32 = 0.25;

pub fn check(world: &World, stubs: &[Stub]) -> Checked {
    let mut holders = BTreeMap::<u32, u16>::new();
    let mut cars = Vec::new();
    for stub in stubs {
        let is_finite = stub.position.iter().all(|it| it.is_finite())
            && (stub.heading + stub.speed_mps).is_finite();
        promise!(is_finite, "a pose is finite", "{stub:?}");
        if let Some(id) = stub.work_point {
            let held = holders.entry(id.to_bits()).or_default();
            *held += 1;
            let capacity = world.city().work_point(id).map(|it| it.capacity);
            promise!(
                capacity.is_none_or(|it| *held <= it),
                "a work point keeps its capacity",
                "{stub:?}"
            );
            promise!(stub.retired.is_none(), "the retired hold no work point", "{stub:?}");
        }
        let Some(id) = stub.lane else { continue };
        let fits = world.city().lane(id).is_some_and(|lane| lane.kind().traveller() == stub.kind);
        promise!(fits, "a stub is on a lane of its kind", "{stub:?}");
        let is_cycle = world.classes().of(stub.look).mode == Mode::Bicycle;
        cars.extend((stub.kind == Kind::Vehicle).then_some(((id.to_bits(), is_cycle), stub)));
    }
    cars.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.offset_m.total_cmp(&b.1.offset_m)));
    let half_m = |stub: &Stub| world.classes().of(stub.look).length_m[0] / 2.0;
    for pair in cars.windows(2) {
        let is_apart = pair[0].0 != pair[1].0
            || pair[1].1.offset_m - pair[0].1.offset_m
                > half_m(pair[0].1) + half_m(pair[1].1) + MIN_GAP_M;
        promise!(is_apart, "no traffic slot is held twice", "{pair:?}");
    }
    Ok(())
}
