//! Checks that a vehicle seen from close by has a driver.

use std::collections::HashSet;

use throng::{Control, Handle, Kind, Stub, World};

use crate::footprint::seen_from_m;
use crate::{Fault, Finding};

const CLOSE_M: f64 = 40.0;

/// Only moving vehicles are checked, because the driver of a stopped vehicle may have left it.
pub(crate) fn find_missing(world: &World, stubs: &[Stub]) -> Vec<Finding> {
    let occupied: HashSet<Handle> = stubs.iter().filter_map(|stub| stub.vehicle).collect();
    let is_empty = |stub: &&Stub| {
        stub.kind == Kind::Vehicle
            && stub.control == Control::Throng
            && stub.speed_mps > 0.0
            && !occupied.contains(&stub.handle)
            && !world.frame().stats().filling
    };
    let finding = |stub: &Stub| {
        let distance_m = seen_from_m(world, stub.position.into()).filter(|&it| it < CLOSE_M)?;
        Some(Finding::new(world, Fault::NoDriver, stub, distance_m as f32))
    };
    stubs.iter().filter(is_empty).filter_map(finding).collect()
}
