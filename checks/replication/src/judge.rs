//! Compares what a client draws with the server's state at the same instant, using only the public API.

use std::collections::{HashMap, VecDeque};

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng::{Control, Kind, Observer, Stub, StubId, World};
use throng_audit::{Changes, Picture, Walls};
use throng_net::{Connection, Mirror};

pub const NEAR_M: f64 = 40.0;
/// How long the server's frames are kept. This exceeds any client's delay.
const KEPT_SECONDS: f64 = 1.0;

/// A list of samples, for computing percentiles.
#[derive(Clone, Debug, Default)]
pub struct Spread(Vec<f32>);

impl Spread {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Returns the `share` quantile.
    pub fn at(&self, share: f64) -> f32 {
        assert!(!self.0.is_empty(), "nothing was measured");
        let rank = ((share * self.0.len() as f64).ceil() as usize).max(1) - 1;
        *self.0.clone().select_nth_unstable_by(rank, f32::total_cmp).1
    }
}

#[derive(Default)]
pub struct Judge {
    /// Position errors in metres, of the stubs within 40 m. The next field is for all stubs in view.
    pub near_m: Spread,
    pub in_view_m: Spread,
    /// How fast the position errors change, for stubs in view within 40 m. A snap would show as tens of metres
    /// per second.
    pub sliding_mps: Spread,
    pub pops: Vec<String>,
    pub near_fades: Vec<String>,
    /// The number of members that appeared or disappeared in view. It shows that the check had something to test.
    pub changes: u64,
    /// This field and the next three count stubs within 40 m, summed over frames: those that only the server
    /// has, those that only the client has, those whose activity differs, and those whose look or archetype
    /// differs.
    pub missing: u64,
    pub ghosts: u64,
    pub other_activity: u64,
    pub other_look: u64,
    server: VecDeque<(f64, HashMap<StubId, Stub>)>,
    errors: HashMap<StubId, DVec3>,
    last: Option<(f64, Picture)>,
}

impl Judge {
    /// Clears the figures collected so far.
    pub fn restart(&mut self) {
        *self = Self {
            server: std::mem::take(&mut self.server),
            last: self.last.take(),
            ..Self::default()
        };
    }

    /// A count as a share of the stubs within 40 m.
    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.near_m.count() as f64
    }

    pub(crate) fn watch_server(&mut self, world: &World, observer: &Observer) {
        let seconds = world.frame().time_seconds();
        self.server.retain(|frame| (seconds - KEPT_SECONDS..seconds).contains(&frame.0));
        let stubs = world
            .stubs_within(observer.eye, f64::from(observer.view_m).min(600.0))
            .filter_map(|stub| world.stub(stub));
        self.server.push_back((seconds, stubs.map(|stub| (stub.id, stub)).collect()));
    }

    pub(crate) fn watch_client(
        &mut self,
        world: &World,
        mirror: &Mirror,
        observer: &Observer,
        walls: &Walls,
    ) {
        let (seconds, stubs) = (world.frame().time_seconds(), world.stubs().collect::<Vec<_>>());
        let is_covered =
            mirror.connection() == Connection::Joining || world.frame().stats().filling;
        let picture = Picture::take(
            world,
            &stubs,
            DVec3::ZERO,
            (!is_covered).then_some(*observer).into_iter(),
        );
        self.pops.extend(picture.doubled());
        let dt_seconds = self.last.as_ref().map_or(0.0, |last| seconds - last.0);
        if let Some((_, before)) = &self.last {
            let changes = Changes::between(before, &picture, dt_seconds, walls);
            self.pops.extend(
                changes.pops.into_iter().flatten().map(|pop| format!("{seconds:.2} s: {pop}")),
            );
            self.near_fades.extend(
                changes.near_fades.into_iter().map(|fade| format!("{seconds:.2} s: {fade}")),
            );
            self.changes += changes.count;
        }
        self.last = Some((seconds, picture));
        if !is_covered {
            self.compare(world, &stubs, observer, dt_seconds);
        }
    }

    fn compare(&mut self, world: &World, stubs: &[Stub], observer: &Observer, dt_seconds: f64) {
        let (seconds, last_errors) =
            (world.frame().time_seconds(), std::mem::take(&mut self.errors));
        let later = self.server.partition_point(|frame| frame.0 < seconds);
        let (Some(before), Some(after)) =
            (self.server.get(later.wrapping_sub(1)), self.server.get(later))
        else {
            return;
        };
        let share = (seconds - before.0) / (after.0 - before.0);
        let nearest = if share < 0.5 { &before.1 } else { &after.1 };
        let from_eye = |stub: &Stub| (DVec3::from(stub.position) - DVec3::from(observer.eye)).xy();
        let facing = Vec3::from(observer.facing).as_dvec3().xy().normalize();
        let cosine = f64::from(observer.fov_deg / 2.0).to_radians().cos();
        for stub in stubs.iter().filter(|it| it.alpha > 0.0 && it.control == Control::Throng) {
            let distance_m = from_eye(stub).length();
            let is_near = distance_m < NEAR_M;
            let is_in_view = from_eye(stub).dot(facing) >= distance_m * cosine
                && distance_m < observer.view_m.into();
            let Some((from, to)) = before.1.get(&stub.id).zip(after.1.get(&stub.id)) else {
                self.ghosts += u64::from(is_near && is_in_view && !nearest.contains_key(&stub.id));
                continue;
            };
            let error = DVec3::from(stub.position)
                - DVec3::from(from.position).lerp(to.position.into(), share);
            self.in_view_m.0.extend(is_in_view.then_some(error.length() as f32));
            if is_near {
                let truth = &nearest[&stub.id];
                self.near_m.0.push(error.length() as f32);
                self.other_activity += u64::from(stub.activity != truth.activity);
                self.other_look += u64::from(
                    (stub.kind, stub.look, stub.archetype)
                        != (truth.kind, truth.look, truth.archetype),
                );
                let last = last_errors.get(&stub.id).filter(|_| is_in_view && dt_seconds > 0.0);
                self.sliding_mps
                    .0
                    .extend(last.map(|last| (last.distance(error) / dt_seconds) as f32));
                self.errors.extend(is_in_view.then_some((stub.id, error)));
            }
        }
        let is_plain = |it: &&Stub| {
            it.alpha == 1.0
                && it.retired.is_none()
                && Kind::ON_LANES.contains(&it.kind)
                && from_eye(it).length() < NEAR_M
        };
        self.missing += nearest
            .values()
            .filter(is_plain)
            .filter(|it| world.stub_by_id(it.id).is_none())
            .count() as u64;
    }
}
