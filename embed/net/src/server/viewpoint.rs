//! The server's validated view of a client's camera. It outlasts a session, so rejoining cannot be used to teleport.

use glam::Vec3;
use throng::{Locomotion, Observer};

use super::bucket::Bucket;
use super::leash::Leash;
use crate::course::{Tick, direction};
use crate::wire::up::Camera;
use crate::wire::within_world;
use crate::{ClientId, Permissions, Rules};

const MAX_EYE_OFFSET_M: f32 = 50.0;
/// The size of a van. Anything larger must be a stub that the client owns.
const MAX_BODY_M: [f32; 2] = [6.0, 2.5];

#[derive(Debug)]
pub(super) struct Viewpoint {
    leash: Option<Leash>,
    camera: Camera,
    cut_rate: Bucket,
    must_cut: bool,
    /// The client's latest cut that has been acted on.
    pub cuts: u8,
    pub is_misplaced: bool,
    /// The camera position and view distance of the latest observer.
    pub eye: Vec3,
    pub view_m: f32,
}

impl Viewpoint {
    pub fn new() -> Self {
        Self {
            leash: None,
            camera: Camera::default(),
            cut_rate: Bucket::new(2.0, 4.0),
            must_cut: false,
            cuts: 0,
            is_misplaced: false,
            eye: Vec3::ZERO,

            view_m: 0.0,
        }
    }

    pub fn place(&mut self, position: Vec3, now: f64) {
        (self.leash, self.must_cut) = (Some(Leash::at(position, 0, now)), true);
    }

    /// Applies a client's camera, and returns whether its position is accepted.
    pub fn follow(
        &mut self,
        camera: &Camera,
        stamp: Option<Tick>,
        is_joining: bool,
        rules: &Rules,
        now: f64,
    ) -> bool {
        let is_cut = is_joining || camera.cuts != self.cuts;
        // A cut over the rate limit is deferred to a later packet.
        if is_cut && !is_joining && !self.cut_rate.take(now) {
            return true;
        }
        if is_cut && rules.permissions.contains(Permissions::TELEPORT) {
            self.leash = None;
        }
        let leash = self
            .leash
            .get_or_insert_with(|| Leash::at(camera.body.position, camera.body.heading, now));
        self.is_misplaced = !leash.follow(camera.body, stamp, rules.top_speed_mps, now);
        (self.camera, self.cuts) = (*camera, camera.cuts);
        self.must_cut |= is_cut;
        !self.is_misplaced
    }

    pub fn has_cut(&self) -> bool {
        self.must_cut
    }

    /// The observer for a step that ends at `time`.
    pub fn observer(
        &mut self,
        client: ClientId,
        rules: &Rules,
        time: Tick,
        now: f64,
    ) -> Option<Observer> {
        let (body, camera) = (self.leash?.forecast(time, now), &self.camera);

        self.eye = within_world(body.position + camera.eye.clamp_length_max(MAX_EYE_OFFSET_M));
        self.view_m = f32::from(camera.view_m).min(rules.range_m);
        let mut observer = Observer::new(
            body.position.as_dvec3().into(),
            direction(body.heading).extend(0.0).into(),
        );
        (observer.id, observer.eye, observer.velocity) =
            (client.0, self.eye.as_dvec3().into(), body.velocity.into());
        (observer.fov_deg, observer.view_m, observer.interior) =
            (360.0, self.view_m, camera.interior);
        observer.body_m =
            [0, 1].map(|axis| (f32::from(camera.size_dm[axis]) / 10.0).min(MAX_BODY_M[axis]));
        observer.altitude_m = f32::from(camera.altitude_m).min(rules.range_m);
        observer.locomotion = match camera.locomotion {
            Locomotion::Flying if !rules.permissions.contains(Permissions::FLY) => {
                Locomotion::Driving
            }
            locomotion => locomotion,
        };
        (observer.cut, observer.is_remote) = (std::mem::take(&mut self.must_cut), true);
        Some(observer)
    }
}
