//! Compares what a host would draw in one frame and the next, knowing nothing of how pops are avoided.

use glam::{DVec2, DVec3, Vec3};
use throng::{Control, Kind, Observer, Stub, World};

use crate::fault::{Checked, promise};

const SHORTEST_FADE_SECONDS: f64 = 0.5;
const NEAREST_FADE_M: f64 = 60.0;
/// Opacity is a byte, and a dot's clock counts in 256ths of a second.
const ALPHA_GRAIN: f64 = 0.012;
const POSITION_GRAIN_M: f64 = 0.05;
const FASTEST_ON_FOOT_MPS: f64 = 8.0;
const FASTEST_MPS: f64 = 43.0;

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
    alpha: f64,
    look: u16,
    is_on_foot: bool,
    /// The host may put it anywhere.
    is_hosts: bool,
}

/// A wedge of view, a hair narrower than the observer's so that rounding decides nothing.
#[derive(Clone, Copy)]
struct Wedge {
    id: u64,
    eye: DVec2,
    facing: DVec2,
    cosine: f64,
    view_m: f64,
}

pub struct Picture {
    /// In order of name.
    drawn: Vec<Drawn>,
    wedges: Vec<Wedge>,
}

impl Picture {
    /// `origin` is the step's, and `observers` are those whose view counts.
    pub fn take(
        world: &World,
        stubs: &[Stub],
        origin: DVec3,
        observers: impl Iterator<Item = Observer>,
    ) -> Checked<Self> {
        let (frame, mut drawn) = (world.frame(), Vec::new());
        let plain = |name, kind, position: [f64; 3], alpha: f32, look| {
            let (position, alpha) = (DVec3::from(position).truncate(), alpha.into());
            Drawn { name, kind, position, alpha, look, is_on_foot: false, is_hosts: false }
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
        let doubled = drawn.windows(2).find(|pair| pair[0].name == pair[1].name);
        promise!(doubled.is_none(), "nothing is drawn twice", "{doubled:?}");
        let wedges = observers.map(|observer| Wedge {
            id: observer.id,
            eye: DVec3::from(observer.eye).truncate(),
            facing: Vec3::from(observer.facing).as_dvec3().truncate().normalize(),
            cosine: (f64::from(observer.fov_deg) / 2.0 - 0.05).to_radians().cos(),
            view_m: f64::from(observer.view_m) - POSITION_GRAIN_M,
        });
        Ok(Self { drawn, wedges: wedges.collect() })
    }

    fn find(&self, name: Name) -> Option<&Drawn> {
        self.drawn.binary_search_by_key(&name, |it| it.name).ok().map(|index| &self.drawn[index])
    }
}

/// How a step may differ from the last.
pub struct Leeway {
    pub dt_seconds: f64,
    /// The pops that the world has owned up to, and those that the host may have caused.
    pub exceptions: u32,
    /// Whether cameras have lately come nearer than their speed allows: by a cut, or in a pause.
    pub may_fade_near: bool,
}

/// Gives how many fades and changes of tier were seen, which shows that there was something to get wrong.
pub fn check(before: &Picture, now: &Picture, leeway: &Leeway) -> Checked<u64> {
    let mut changes = 0;
    for (picture, other, verb) in [(before, now, "went"), (now, before, "came")] {
        let mut popped = Vec::new();
        // What a shorter view distance hides is the host's own doing.
        let in_both = |wedge: &Wedge| {
            let twin = other.wedges.iter().find(|it| it.id == wedge.id)?;
            Some(Wedge { view_m: wedge.view_m.min(twin.view_m), ..*wedge })
        };
        let wedges: Vec<Wedge> = picture.wedges.iter().filter_map(in_both).collect();
        for drawn in &picture.drawn {
            let Some(distance_m) = seen_from(&wedges, drawn.position) else { continue };
            let follows = |twin: &&Drawn| {
                let speed_mps = if drawn.is_on_foot && twin.is_on_foot {
                    FASTEST_ON_FOOT_MPS
                } else {
                    FASTEST_MPS
                };
                let is_near = twin.position.distance(drawn.position)
                    <= speed_mps * leeway.dt_seconds + POSITION_GRAIN_M;
                (twin.kind, twin.look) == (drawn.kind, drawn.look)
                    && (is_near || twin.is_hosts || drawn.is_hosts)
            };
            let same = other.find(drawn.name).filter(follows);
            changes += u64::from(same.is_none());
            let change_to = |twin: &Drawn| (drawn.alpha - twin.alpha).abs();
            let change = same.map_or_else(
                || other.drawn.iter().filter(follows).map(change_to).fold(drawn.alpha, f64::min),
                change_to,
            );
            if change > leeway.dt_seconds / SHORTEST_FADE_SECONDS + ALPHA_GRAIN {
                popped.push(format!(
                    "{drawn:?} {verb} {distance_m:.1} m away, against {:?}",
                    other.find(drawn.name).or(other.drawn.iter().find(|it| it.look == drawn.look))
                ));
            }
            let is_fading_near =
                std::ptr::eq(picture, now) && drawn.alpha < 1.0 && distance_m < NEAREST_FADE_M;
            promise!(
                !is_fading_near || leeway.may_fade_near || drawn.is_hosts,
                "nothing fades near",
                "{drawn:?} {distance_m:.1} m away"
            );
        }
        promise!(
            popped.len() <= leeway.exceptions as usize,
            "nothing pops",
            "{} with {} excused, in {} s: {}",
            popped.len(),
            leeway.exceptions,
            leeway.dt_seconds,
            popped[0]
        );
    }
    Ok(changes)
}

fn seen_from(wedges: &[Wedge], point: DVec2) -> Option<f64> {
    let sees = |wedge: &Wedge| {
        let distance_m = point.distance(wedge.eye);
        let is_ahead = (point - wedge.eye).dot(wedge.facing) >= distance_m * wedge.cosine;
        (is_ahead && distance_m <= wedge.view_m).then_some(distance_m)
    };
    wedges.iter().filter_map(sees).reduce(f64::min)
}
