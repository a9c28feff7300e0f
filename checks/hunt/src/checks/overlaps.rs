//! Checks with the street auditor that nothing that Throng moves overlaps anything else. The host may put its
//! own stubs anywhere, so an overlap that begins with a host's stub is allowed for as long as it lasts.

use std::collections::{BTreeSet, HashMap};

use throng::{Control, EventKind, Handle, Kind, Stub, World};
use throng_audit::{Fault, Finding, find_overlaps};

use crate::fault::{Checked, promise};

/// The time needed to stop by a vehicle that the host returns at speed, and by the vehicles that it cuts in front of.
const STOPPING_SECONDS: f64 = 4.0;

#[derive(Clone, Default)]
pub struct Overlaps {
    /// When the host last controlled each stub.
    hosted_at: HashMap<Handle, f64>,
    /// The pairs that overlapped in the last frame.
    excused: BTreeSet<[Handle; 2]>,
}

impl Overlaps {
    /// Records that the host controls a stub, or has just moved it.
    pub fn note_hosted(&mut self, world: &World, stub: Handle) {
        self.hosted_at.insert(stub, world.frame().time_seconds());
    }

    pub fn check(&mut self, world: &World, stubs: &[Stub], origin: [f64; 3]) -> Checked {
        let now_seconds = world.frame().time_seconds();
        for stub in stubs.iter().filter(|stub| stub.control != Control::Throng) {
            self.note_hosted(world, stub.handle);
        }
        // An occupant that the host keeps is placed in the road when its vehicle despawns.
        for event in world.frame().events() {
            let EventKind::GotOut { vehicle, .. } = event.kind else { continue };
            if world.stub(vehicle).is_none_or(|it| it.retired.is_some()) {
                self.note_hosted(world, event.stub);
            }
            // If the host put the vehicle inside another vehicle, the occupant gets out inside that one too.
            let other =
                |&[a, b]: &[Handle; 2]| (a == vehicle).then_some(b).or((b == vehicle).then_some(a));
            let others: Vec<_> = self.excused.iter().filter_map(other).collect();
            self.excused.extend(others.into_iter().map(|other| [event.stub, other]));
        }
        self.hosted_at.retain(|_, &mut at| (0.0..STOPPING_SECONDS).contains(&(now_seconds - at)));
        let shown: Vec<Stub> = stubs.iter().filter(|stub| stub.alpha > 0.0).copied().collect();
        let mut found = find_overlaps(world, &shown, origin);
        // A dot needs the time of a fade to get out of the way, and this host turns its cameras instantly.
        found.retain(|finding| finding.fault != Fault::DotInVehicle);
        let is_excused = |Finding { stubs, .. }: &Finding| {
            stubs.iter().any(|stub| self.hosted_at.contains_key(stub))
                || self.excused.contains(stubs)
        };
        for finding in &found {
            promise!(
                is_excused(finding),
                "nothing passes through anything",
                "{finding}: {}",
                finding.stubs.map(|stub| describe(world, stub)).join("; and ")
            );
        }
        self.excused = found.iter().map(|finding| finding.stubs).collect();
        Ok(())
    }
}

fn describe(world: &World, stub: Handle) -> String {
    let Some(it) = world.stub(stub) else { return "a parked car".to_owned() };

    let lane = it.lane.and_then(|lane| world.city().lane(lane));
    format!(
        "{} of opacity {:.2}, {:?} at {:.1} m/s, on {}, waiting for {:?}",
        if it.kind == Kind::Vehicle {
            world.classes().of(it.look).name.clone()
        } else {
            format!("{:?}", it.kind)
        },
        it.alpha,
        it.activity,
        it.speed_mps,
        lane.map_or("no lane".to_owned(), |lane| {
            format!("{:?} at {:.1} of {:.1} m", lane.kind(), it.offset_m, lane.length_m())
        }),
        world.wait(stub).map(|wait| wait.cause),
    )
}
