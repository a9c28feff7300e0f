//! Looks for pops in what a host would draw, knowing nothing of how the kernel avoids them.

use std::collections::HashMap;

use throng::{Kind, Observer};

use super::{Host, level_distance, wide};

#[derive(Clone, Copy, Debug)]
struct Drawn {
    position: [f64; 3],
    alpha: f64,
    look: u16,
    is_on_foot: bool,
}

/// Dots by slot, and stubs, parked cars and animals by id.
type Picture = HashMap<(Kind, bool, u64), Drawn>;

#[derive(Default)]
pub struct PopWatch {
    last: Option<(Picture, Vec<Observer>)>,
    /// Fades and changes of tier that were seen, which show that there was something to get wrong.
    pub fades_seen: u32,
    pub hand_offs_seen: u32,
}

/// The distance from the nearest observer that sees a point.
fn seen_from(observers: &[Observer], point: [f64; 3]) -> Option<f64> {
    let sees = |observer: &Observer| {
        let distance = level_distance(point, observer.eye);
        let ahead = (point[0] - observer.eye[0]) * f64::from(observer.facing[0])
            + (point[1] - observer.eye[1]) * f64::from(observer.facing[1]);
        let in_wedge = ahead >= distance * f64::from(observer.fov_deg / 2.0).to_radians().cos();
        (in_wedge && distance <= f64::from(observer.view_m)).then_some(distance)
    };
    observers.iter().filter_map(sees).reduce(f64::min)
}

fn picture(host: &Host) -> Picture {
    let mut picture = Picture::new();
    for kind in Kind::ON_LANES {
        for dot in host.world.frame().dots(kind).iter() {
            let drawn = Drawn {
                position: wide(dot.position),
                alpha: dot.alpha.into(),
                look: dot.look,
                is_on_foot: kind == Kind::Person,
            };
            assert!(
                picture.insert((kind, false, dot.slot.into()), drawn).is_none(),
                "two dots share a slot"
            );
        }
    }
    for stub in host.world.stubs() {
        picture.insert(
            (stub.kind, true, stub.id.0),
            Drawn {
                position: stub.position,
                alpha: stub.alpha.into(),
                look: stub.look,
                is_on_foot: stub.kind == Kind::Person && stub.vehicle.is_none(),
            },
        );
    }
    for car in host.world.frame().parked_cars() {
        let drawn = Drawn {
            position: car.position,
            alpha: car.alpha.into(),
            look: car.look,
            is_on_foot: false,
        };
        assert!(picture.insert((Kind::Vehicle, false, !car.id), drawn).is_none());
    }
    for animal in host.world.frame().animals() {
        let (position, alpha, look) = (animal.position, animal.alpha.into(), animal.look);
        picture.insert(
            (Kind::Person, false, !animal.id),
            Drawn { position, alpha, look, is_on_foot: false },
        );
    }
    picture.retain(|_, drawn| drawn.alpha > 0.0);
    picture
}

impl PopWatch {
    /// Steps the host, checking all that `watched` of its observers see.
    pub fn step(&mut self, host: &mut Host, watched: std::ops::RangeFrom<usize>) {
        let observers = host.observers[watched].to_vec();
        host.step();
        let now = picture(host);
        if let Some((before, observers_before)) = self.last.take() {
            self.compare((&before, &observers_before), &now, host.dt);
            self.compare((&now, &observers), &before, host.dt);
        }
        self.last = Some((now, observers));
    }

    pub fn run(&mut self, host: &mut Host, seconds: f64) {
        (0..(seconds / host.dt) as u32).for_each(|_| self.step(host, 0..));
    }

    /// Whatever is seen in one picture must be in the other too, or be all but invisible.
    fn compare(&mut self, (picture, observers): (&Picture, &[Observer]), other: &Picture, dt: f64) {
        let most_change = dt / 0.5;
        for (key, drawn) in picture {
            let Some(distance) = seen_from(observers, drawn.position) else { continue };
            let reach = if drawn.is_on_foot { 2.3 } else { 14.5 } * dt + 0.02;
            let follows = |twin: &&Drawn| {
                twin.look == drawn.look && level_distance(twin.position, drawn.position) <= reach
            };
            let twin = other.get(key).filter(follows).or_else(|| {
                let mut newcomers =
                    other.iter().filter(|(twin, _)| twin.0 == key.0 && !picture.contains_key(twin));
                newcomers
                    .find(|(_, twin)| follows(twin))
                    .map(|(_, twin)| twin)
                    .inspect(|_| self.hand_offs_seen += 1)
            });
            let change = (drawn.alpha - twin.map_or(0.0, |twin| twin.alpha)).abs();
            assert!(
                change <= most_change,
                "{key:?} popped {distance:.1} m away: {drawn:?} against {:?}",
                other.get(key)
            );
            assert!(drawn.alpha == 1.0 || distance >= 60.0, "{key:?} fades {distance:.1} m away");
            self.fades_seen += u32::from(twin.is_none());
        }
    }
}
