//! Finds pops by comparing what a host would draw in two consecutive frames. It knows nothing of how the kernel
//! avoids them.

use glam::{DVec2, DVec3, Vec3};
use throng::{Control, Kind, Observer, Stub, World};

use crate::Walls;

const SHORTEST_FADE_SECONDS: f64 = 0.5;
const NEAREST_FADE_M: f64 = 60.0;
/// Opacity is a byte, and a dot's clock counts in 256ths of a second.
const ALPHA_GRAIN: f64 = 0.012;
const POSITION_GRAIN_M: f64 = 0.05;
const FASTEST_ON_FOOT_MPS: f64 = 8.0;
const FASTEST_MPS: f64 = 43.0;
/// A member's half width and its height.
const PERSON_M: [f64; 2] = [0.25, 1.8];
const VEHICLE_M: [f64; 2] = [2.2, 1.5];
const FOOT_M: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Dot(u32),
    Stub(u64),
    Parked(u64),
    Animal(u64),
}

#[derive(Clone, Copy, Debug)]
struct Drawn {
    name: Name,
    kind: Kind,
    position: DVec2,
    height_m: f64,
    alpha: f64,
    look: u16,
    is_on_foot: bool,
    /// The host controls it, and may move it anywhere.
    is_hosts: bool,
}

/// An observer's view wedge, made slightly narrower so that rounding cannot affect the result.
#[derive(Clone, Copy)]
struct Wedge {
    id: u64,
    eye: DVec2,
    height_m: f64,
    facing: DVec2,
    cosine: f64,
    view_m: f64,
}

/// What a host would draw in one frame.
pub struct Picture {
    /// Sorted by name.
    drawn: Vec<Drawn>,
    wedges: Vec<Wedge>,
}

impl Picture {
    /// Captures the last frame. `origin` is the origin passed to the step. Only the views of `observers` are checked.
    pub fn take(
        world: &World,
        stubs: &[Stub],
        origin: DVec3,
        observers: impl Iterator<Item = Observer>,
    ) -> Self {
        let (frame, mut drawn) = (world.frame(), Vec::new());
        let plain = |name, kind, position: [f64; 3], alpha: f32, look| {
            let (position, height_m, alpha) =
                (DVec3::from(position).truncate(), position[2], alpha.into());
            Drawn {
                name,
                kind,
                position,
                height_m,
                alpha,
                look,
                is_on_foot: false,
                is_hosts: false,
            }
        };
        for kind in Kind::ON_LANES {
            drawn.extend(frame.dots(kind).iter().map(|dot| {
                let position = (origin + Vec3::from(dot.position).as_dvec3()).into();
                Drawn {
                    is_on_foot: kind == Kind::Person,
                    ..plain(Name::Dot(dot.slot), kind, position, dot.alpha, dot.look)
                }
            }));
        }
        drawn.extend(stubs.iter().map(|stub| {
            let mover = stub.vehicle.and_then(|vehicle| world.stub(vehicle)).unwrap_or(*stub);
            Drawn {
                is_on_foot: stub.kind == Kind::Person
                    && stub.lane.is_some()
                    && f64::from(stub.speed_mps) < FASTEST_ON_FOOT_MPS,
                is_hosts: mover.control != Control::Throng,
                ..plain(
                    Name::Stub(stub.handle.to_bits()),
                    stub.kind,
                    stub.position,
                    stub.alpha,
                    stub.look,
                )
            }
        }));
        drawn.extend(
            frame.parked_cars().iter().map(|it| {
                plain(Name::Parked(it.id), Kind::Vehicle, it.position, it.alpha, it.look)
            }),
        );
        drawn.extend(
            frame
                .animals()
                .iter()
                .map(|it| plain(Name::Animal(it.id), Kind::Person, it.position, it.alpha, it.look)),
        );
        drawn.retain(|it| it.alpha > 0.0);
        drawn.sort_unstable_by_key(|it| it.name);

        let wedges = observers.map(|observer| Wedge {
            id: observer.id,
            eye: DVec3::from(observer.eye).truncate(),
            height_m: observer.eye[2],
            facing: Vec3::from(observer.facing).as_dvec3().truncate().normalize(),
            cosine: (f64::from(observer.fov_deg) / 2.0 - 0.05).to_radians().cos(),
            view_m: f64::from(observer.view_m) - POSITION_GRAIN_M,
        });
        Self { drawn, wedges: wedges.collect() }
    }

    /// Returns a description of something that is drawn twice, if there is any.
    pub fn doubled(&self) -> Option<String> {
        self.drawn
            .windows(2)
            .find(|pair| pair[0].name == pair[1].name)
            .map(|pair| format!("{pair:?}"))
    }

    fn find(&self, name: Name) -> Option<&Drawn> {
        self.drawn.binary_search_by_key(&name, |it| it.name).ok().map(|index| &self.drawn[index])
    }
}

/// What an observer could notice from one frame to the next.
#[derive(Default)]
pub struct Changes {
    /// Descriptions of the members that disappeared without a fade, then of those that appeared without one.
    pub pops: [Vec<String>; 2],
    /// Descriptions of the members that are fading near an observer.
    pub near_fades: Vec<String>,
    /// The number of fades that began in view.
    pub fades: u64,
    /// The number of members that appeared, disappeared or changed tier inside a wedge. It shows that the check
    /// had something to test.
    pub count: u64,
}

impl Changes {
    /// Compares two consecutive frames. Changes hidden by `walls` are ignored.
    pub fn between(before: &Picture, now: &Picture, dt_seconds: f64, walls: &Walls) -> Self {
        let mut changes = Self::default();
        for (way, (picture, other)) in [(before, now), (now, before)].into_iter().enumerate() {
            // If the host shortens the view distance, what that hides is not a pop.
            let in_both = |wedge: &Wedge| {
                let twin = other.wedges.iter().find(|it| it.id == wedge.id)?;
                Some(Wedge { view_m: wedge.view_m.min(twin.view_m), ..*wedge })
            };
            let wedges: Vec<Wedge> = picture.wedges.iter().filter_map(in_both).collect();
            for drawn in
                picture.drawn.iter().filter(|it| wedges.iter().any(|wedge| wedge.holds(it)))
            {
                let follows = |twin: &&Drawn| drawn.may_be(twin, dt_seconds);
                let same = other.find(drawn.name).filter(follows);
                changes.count += u64::from(same.is_none());
                if same.is_some_and(|twin| twin.alpha.min(drawn.alpha) == 1.0) {
                    continue;
                }
                let seeing = wedges
                    .iter()
                    .filter(|it| it.holds(drawn) && it.has_line_of_sight(drawn, walls));
                let away_m = |it: &Wedge| it.eye.distance(drawn.position);
                let Some(wedge) = seeing.min_by(|a, b| away_m(a).total_cmp(&away_m(b))) else {
                    continue;
                };
                let (distance_m, eye) = (away_m(wedge), wedge.eye.extend(wedge.height_m));
                let change = |twin: &&Drawn| (drawn.alpha - twin.alpha).abs();
                let likest = || {
                    other
                        .drawn
                        .iter()
                        .filter(follows)
                        .min_by(|a, b| change(a).total_cmp(&change(b)))
                };
                let twin = same.or_else(|| likest().filter(|it| change(it) < drawn.alpha));
                if twin.as_ref().map_or(drawn.alpha, change)
                    > dt_seconds / SHORTEST_FADE_SECONDS + ALPHA_GRAIN
                {
                    let suspect = other
                        .find(drawn.name)
                        .or(other.drawn.iter().find(|it| it.look == drawn.look));
                    let verb = ["went", "came"][way];
                    changes.pops[way].push(format!(
                        "{drawn:?} {verb} {distance_m:.1} m from {eye:.2}, against {suspect:?}"
                    ));
                }
                if std::ptr::eq(picture, now) && drawn.alpha < 1.0 {
                    changes.fades += u64::from(twin.is_none_or(|it| it.alpha == 1.0));
                    if distance_m < NEAREST_FADE_M && !drawn.is_hosts {
                        changes.near_fades.push(format!("{drawn:?} {distance_m:.1} m away"));
                    }
                }
            }
        }
        changes
    }
}

impl Drawn {
    /// Whether `self` and `twin` could be the same member, one step apart.
    fn may_be(&self, twin: &Self, dt_seconds: f64) -> bool {
        let speed_mps =
            if self.is_on_foot && twin.is_on_foot { FASTEST_ON_FOOT_MPS } else { FASTEST_MPS };
        let is_near =
            twin.position.distance(self.position) <= speed_mps * dt_seconds + POSITION_GRAIN_M;
        (twin.kind, twin.look) == (self.kind, self.look)
            && (is_near || twin.is_hosts || self.is_hosts)
    }
}

impl Wedge {
    fn holds(&self, drawn: &Drawn) -> bool {
        let distance_m = drawn.position.distance(self.eye);
        (drawn.position - self.eye).dot(self.facing) >= distance_m * self.cosine
            && distance_m <= self.view_m
    }

    /// Casts rays at a member's top and bottom, at the centre and on each side.
    fn has_line_of_sight(&self, drawn: &Drawn, walls: &Walls) -> bool {
        let [half_m, tall_m] = if drawn.kind == Kind::Person { PERSON_M } else { VEHICLE_M };
        let aside = (drawn.position - self.eye).normalize_or_zero().perp() * half_m;
        [tall_m, FOOT_M].into_iter().any(|up_m| {
            let is_open = |aside: DVec2| {
                !walls.block(
                    self.eye.extend(self.height_m),
                    (drawn.position + aside).extend(drawn.height_m + up_m),
                )
            };
            [DVec2::ZERO, aside, -aside].into_iter().any(is_open)
        })
    }
}
