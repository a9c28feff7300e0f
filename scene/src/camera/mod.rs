//! Scripted cameras that follow the streets or a given path. They use only `libm` for trigonometry, so a seed
//! gives the same observers on every machine.

mod path;
mod route;
mod search;
mod sites;

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use throng::{City, Kind, Locomotion, Observer};

use crate::census::Patch;
use crate::random::{Purpose, Random};
use crate::scene::{CameraGroup, CameraKind, Scene};
use path::Path;
use route::Route;
use sites::{Site, Territory};

const WALKING_EYE_HEIGHT_M: f64 = 1.7;
const DRIVING_EYE_HEIGHT_M: f64 = 1.3;
/// The length and width of a driving camera's car, which the crowd avoids.
const CAR_M: [f32; 2] = [4.5, 1.8];
/// A camera whose body is longer than this counts as a vehicle.
const MAX_PERSON_M: f32 = 1.0;
/// A camera looks at the point that it will reach after this time, but at least `MIN_GAZE_M` along its route.
const GAZE_SECONDS: f64 = 1.2;
const MIN_GAZE_M: f64 = 8.0;
/// The time constant for turning towards that point, and the maximum turn rate.
const TURN_SECONDS: f64 = 0.35;
const MAX_TURNS_PER_SECOND: f64 = 0.4;
const SPIN_TURNS_PER_SECOND: f64 = 0.75;
/// A teleporting camera cycles through this many sites, and stays at each for a time within `STAY_SECONDS`.
const TELEPORT_SITES: usize = 12;
const STAY_SECONDS: [f64; 2] = [3.0, 5.0];

#[derive(Clone)]
pub struct Camera {
    group: CameraGroup,
    /// The first site is the current one.
    sites: Vec<Site>,
    route: Route,
    /// If set, it is followed instead of `route`.
    path: Option<Path>,
    random: Random,
    /// Radians anticlockwise from +x.
    heading: f64,
    stay_seconds: f64,
    has_jumped: bool,
}

/// Creates the scene's cameras, each in its own region. `patches` must not be empty.
pub fn place(scene: &Scene, city: &City, patches: &[Patch]) -> Vec<Camera> {
    let groups = scene.cameras.iter().flat_map(|group| {
        let on_roads = matches!(group.kind, CameraKind::Drive | CameraKind::Fly);
        let kind = if on_roads { Kind::Vehicle } else { Kind::Person };
        // This searches every lane, so it is done once for the group.
        let given = group.start.and_then(|point| Site::near(city, point, kind));
        std::iter::repeat_n((group, kind, given), group.count as usize)
    });
    let regions = sites::regions(patches.to_vec(), scene.observers() as usize);
    let cameras = groups.zip(regions).enumerate().map(|(index, ((group, kind, given), region))| {
        let territory = Territory::new(city, region, kind, group.view_m.into());
        let mut sites = vec![given.unwrap_or_else(|| territory.central_site())];
        // Any camera can be teleported on request, so each needs a second site.
        let count = if group.kind == CameraKind::Teleport { TELEPORT_SITES } else { 2 };
        let mut random = Random::new(scene.seed, Purpose::Sites, index);
        sites.extend((1..count).map(|_| territory.random_site(&mut random)));
        Camera::new(city, group.clone(), sites, Random::new(scene.seed, Purpose::Route, index))
    });
    cameras.collect()
}

impl Camera {
    fn new(city: &City, group: CameraGroup, sites: Vec<Site>, mut random: Random) -> Self {
        let route = Route::new(city, sites[0], &mut random);
        let path =
            (!group.points.is_empty()).then(|| Path::new(city, &group.points, group.is_loop));
        let mut camera = Self {
            group,
            sites,
            route,
            path,
            random,
            heading: 0.0,
            stay_seconds: 0.0,
            has_jumped: false,
        };
        camera.arrive(city);
        camera
    }

    pub fn position(&self) -> DVec2 {
        self.ground().truncate()
    }

    fn ground(&self) -> DVec3 {
        self.path.as_ref().map_or(self.route.position(), |path| path.point_ahead(0.0))
    }

    /// Advances the camera by one step.
    pub fn advance(&mut self, city: &City, dt_seconds: f64) -> Observer {
        self.stay_seconds -= dt_seconds;
        if self.group.kind == CameraKind::Teleport && self.stay_seconds <= 0.0 {
            self.jump(city);
        }
        let (before, way_m) = (self.ground(), self.group.speed_mps * dt_seconds);
        match &mut self.path {
            Some(path) => path.advance(way_m),
            None => self.route.advance(city, way_m, &mut self.random),
        }
        self.heading = (self.heading + self.turn(city, dt_seconds)) % TAU;
        let mut observer = self.observer();
        let velocity = ((self.ground() - before) / dt_seconds).as_vec3();
        observer.velocity = if velocity.is_finite() { velocity.into() } else { [0.0; 3] };
        observer.cut = std::mem::take(&mut self.has_jumped);
        observer
    }

    /// Teleports to the next site and sets `cut` on the next step's observer. Returns the distance moved.
    pub fn jump(&mut self, city: &City) -> f64 {
        let before = self.position();
        self.sites.rotate_left(1);
        self.route = Route::new(city, self.sites[0], &mut self.random);
        self.path.iter_mut().for_each(Path::restart);
        self.arrive(city);
        self.has_jumped = true;
        self.position().distance(before)
    }

    fn arrive(&mut self, city: &City) {
        self.heading = self.gaze(city);
        self.stay_seconds = self.random.between(STAY_SECONDS);
    }

    /// The heading of the street ahead.
    fn gaze(&mut self, city: &City) -> f64 {
        let distance_m = (self.group.speed_mps * GAZE_SECONDS).max(MIN_GAZE_M);
        let ahead = match &self.path {
            Some(path) => path.point_ahead(distance_m),
            None => self.route.point_ahead(city, distance_m, &mut self.random),
        };
        let towards = ahead - self.ground();
        if self.path.is_some() && towards == DVec3::ZERO {
            self.heading
        } else {
            libm::atan2(towards.y, towards.x)
        }
    }

    fn turn(&mut self, city: &City, dt_seconds: f64) -> f64 {
        if self.group.kind == CameraKind::Spin {
            return SPIN_TURNS_PER_SECOND * TAU * dt_seconds;
        }
        let wanted = libm::remainder(self.gaze(city) - self.heading, TAU);
        let fastest = MAX_TURNS_PER_SECOND * TAU;
        (wanted / TURN_SECONDS).clamp(-fastest, fastest) * dt_seconds
    }

    fn observer(&self) -> Observer {
        let body_m =
            self.group
                .body_m
                .or(matches!(self.group.kind, CameraKind::Drive | CameraKind::Path)
                    .then_some(CAR_M));
        let (locomotion, height_m) = match self.group.kind {
            CameraKind::Drive => (Locomotion::Driving, DRIVING_EYE_HEIGHT_M),
            CameraKind::Fly => (Locomotion::Flying, self.group.altitude_m.into()),
            _ if body_m.is_some_and(|[length_m, _]| length_m > MAX_PERSON_M) => {
                (Locomotion::Driving, DRIVING_EYE_HEIGHT_M)
            }
            _ => (Locomotion::Walking, WALKING_EYE_HEIGHT_M),
        };
        let position = self.ground() + DVec3::Z * height_m;
        let facing = [libm::cos(self.heading) as f32, libm::sin(self.heading) as f32, 0.0];
        let mut observer = Observer::new(position.into(), facing);
        observer.fov_deg = self.group.fov_deg;
        // A level camera with no vertical bound sees exactly the wedge that a trace describes.
        observer.vertical_fov_deg = 180.0;
        observer.view_m = self.group.view_m;
        observer.altitude_m = self.group.altitude_m;
        observer.locomotion = locomotion;
        observer.body_m = body_m.unwrap_or(observer.body_m);
        // Other cameras represent a player who would steer round obstacles. A scripted camera cannot, so it is
        // harmless.
        observer.is_harmless = self.group.body_m.is_none() && self.path.is_none();
        observer
    }
}
