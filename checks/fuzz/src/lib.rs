//! What the targets share.

pub mod link;

use std::io::Write;

use tempfile::NamedTempFile;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, WorkPoint, WorkPointKind};
use throng::{Budgets, City, Config, Input, Observer, World};

pub const ONLOOKER: [Observer; 1] = [Observer::new([0.0, 6.0, 1.7], [1.0, 0.0, 0.0])];

/// One street with a bench.
pub fn street() -> City {
    let mut plan = CityPlan::default();
    for (id, kind, from_x, y) in [
        (1, LaneKind::Footway, -150.0, 6.0),
        (2, LaneKind::Road, -150.0, -1.6),
        (3, LaneKind::Road, 150.0, 1.6),
    ] {
        let mut lane = LanePlan::new(
            id,
            kind,
            [2 * id, 2 * id + 1],
            vec![[from_x, y, 0.0], [-from_x, y, 0.0]],
        );
        lane.flags = LaneFlags::PARKING;
        plan.lanes.push(lane);
    }
    plan.work_points.push(WorkPoint::new(1, WorkPointKind::Bench, [9.0, 7.0, 0.0], 2));
    City::bake(&plan).expect("the plan is sound")
}

/// A world that is quick to make.
pub fn small_world() -> World {
    let mut config = Config::default();
    config.budgets = Budgets::totals(40, 40, 8);
    let limits = &mut config.limits;
    (limits.events, limits.commands, limits.occluded, limits.fixed_ids) = (256, 64, 16, 64);
    (limits.pending_spawns, limits.reservations, limits.shelved, limits.hosted) = (16, 16, 16, 16);
    (limits.entities, limits.entity_bytes, limits.queue_bytes) = (256, 1 << 19, 1 << 14);
    World::new(street(), config).expect("the config is sound")
}

/// Steps a world, so that what a file put in it is used.
pub fn live(world: &mut World) {
    for _ in 0..4 {
        world.step(&Input::new(0.1, &ONLOOKER)).expect("the input is sound");
    }
}

/// Makes a call, which must change nothing if it is refused. Gives whether it was accepted.
pub fn attempt<T, E>(world: &mut World, call: impl FnOnce(&mut World) -> Result<T, E>) -> bool {
    let hash = world.state_hash();
    let is_accepted = call(world).is_ok();
    assert!(is_accepted || world.state_hash() == hash, "a refused call changed the world");
    is_accepted
}

pub fn on_disk(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("there is a temporary folder");
    file.write_all(bytes).expect("it has room");
    file
}

/// The same bytes, ending in their right checksum. Otherwise every mutation would stop at that.
pub fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    let covered = &bytes[..bytes.len().saturating_sub(8)];
    [covered, &xxhash_rust::xxh3::xxh3_64(covered).to_le_bytes()].concat()
}

/// A save, a region or a recording, with its right length too.
pub fn sealed(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if let Some(body) = bytes.len().checked_sub(28) {
        bytes[12..20].copy_from_slice(&(body as u64).to_le_bytes());
    }
    with_checksum(&bytes)
}
