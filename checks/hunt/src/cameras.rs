//! Observers that turn at any rate, and move at up to the maximum speed that Throng guarantees to handle.

use glam::{DVec3, Vec2, Vec3};
use throng::{Interior, Locomotion, Observer};

use crate::dice::Dice;
use crate::town::Town;

const TOP_SPEED_MPS: f32 = 50.0;

#[derive(Clone, Copy)]
pub struct Camera {
    pub observer: Observer,
    /// In radians per second.
    spin: f32,
    /// Whether the checks ignore this camera's view. They do from a cut until the fill that it began has ended.
    pub is_blind: bool,
}

impl Camera {
    pub fn joining(id: u64, position: [f64; 3]) -> Self {
        let mut camera =
            Self { observer: Observer::new(position, [1.0, 0.0, 0.0]), spin: 0.3, is_blind: true };
        camera.observer.id = id;
        camera.cut_to(position);
        camera
    }

    pub fn cut_to(&mut self, position: [f64; 3]) {
        let eye = DVec3::from(position) + DVec3::Z * 1.7;
        (self.observer.position, self.observer.eye) = (position, eye.into());
        (self.observer.cut, self.is_blind) = (true, true);
    }

    pub fn steer(&mut self, dice: &mut Dice) {
        let observer = &mut self.observer;
        let speed_mps = dice.pick(&[0.0, 1.4, 1.4, 14.0, TOP_SPEED_MPS]);
        observer.velocity = (turned(Vec3::X, dice.between(0.0, 6.3) as f32) * speed_mps).into();
        observer.facing = turned(observer.facing.into(), dice.seldom(0.0, &[1.5, 3.1])).into();
        observer.locomotion =
            dice.seldom(Locomotion::Walking, &[Locomotion::Driving, Locomotion::Flying]);
        observer.body_m = dice.seldom([0.6; 2], &[[0.0; 2], [4.5, 1.8]]);
        self.spin = dice.pick(&[0.0, 0.0, 0.5, -12.0]);
        if dice.one_in(4) {
            observer.fov_deg = dice.seldom(90.0, &[10.0, 170.0, 360.0]);
            observer.view_m = dice.seldom(400.0, &[0.0, 80.0, 200_000.0]);
            observer.zoom = dice.seldom(1.0, &[8.0]);
            observer.lod_scale = dice.seldom(1.0, &[0.1, 3.0]);
            observer.interior =
                dice.seldom(Interior::Outdoors, &[Interior::Shallow, Interior::Deep]);
            observer.cutscene = dice.one_in(8);
        }
    }

    /// Drives a car straight at a point and past it.
    pub fn drive_at(&mut self, point: [f64; 3], dice: &mut Dice) {
        let observer = &mut self.observer;
        let way = (DVec3::from(point) - DVec3::from(observer.position))
            .as_vec3()
            .with_z(0.0)
            .normalize_or(Vec3::X);
        observer.velocity = (way * dice.pick(&[3.0, 8.0, 15.0, 30.0])).into();
        (observer.locomotion, observer.body_m) = (Locomotion::Driving, [4.5, 1.8]);
    }

    /// Stops the camera, and makes it an ordinary player who slowly looks around.
    pub fn calm_down(&mut self) {
        let Observer { id, position, eye, facing, cut, .. } = self.observer;
        (self.observer, self.spin) = (Observer::new(position, facing), 0.3);
        (self.observer.id, self.observer.eye, self.observer.cut) = (id, eye, cut);
    }

    /// Moves the camera. It turns back shortly after leaving the town.
    pub fn advance(&mut self, town: &Town, dt_seconds: f64) {
        let observer = &mut self.observer;
        let outward = DVec3::from(observer.position) - town.middle();
        let mut velocity = Vec3::from(observer.velocity);
        if outward.length() > town.radius_m() && outward.dot(velocity.as_dvec3()) > 0.0 {
            velocity = -velocity;
        }
        observer.velocity = velocity.into();
        for point in [&mut observer.position, &mut observer.eye] {
            *point = (DVec3::from(*point) + velocity.as_dvec3() * dt_seconds).into();
        }
        observer.facing = turned(observer.facing.into(), self.spin * dt_seconds as f32).into();
    }
}

fn turned(direction: Vec3, radians: f32) -> Vec3 {
    // The standard library's sine may differ between machines.
    let (sine, cosine) = libm::sincosf(radians);
    Vec2::new(cosine, sine).rotate(direction.truncate()).extend(direction.z).normalize()
}
