//! bevy_ecs at its fastest: table storage, cached query states, whole slices from `contiguous_iter_mut`, and
//! change detection bypassed. Each dot stores its own leg, because looking up a lane's entity costs more.

use bevy_ecs::prelude::*;
use throng::passes::{KeyholeRow, LinkRow, ProspectRow};

use crate::model::{Appearance, Best, Instance, Leg, Results, Rows, Time, band, score};
use crate::{Entrant, Work};

/// Wraps any plain value as a component.
#[derive(Component)]
struct Is<T: Send + Sync + 'static>(T);

/// One numeric field of a link or a stub. One component per field lets the compiler vectorise their passes.
#[derive(Component)]
struct N<const FIELD: u8>(f32);

type LinkFields = (&'static N<0>, &'static N<1>, &'static N<2>, &'static N<3>, &'static N<4>);
type StubPlace = (&'static N<5>, &'static N<6>, &'static N<7>, &'static N<8>, &'static N<9>);
type StubRest = (&'static N<10>, &'static N<11>, &'static Priority, &'static Is<bool>);

#[derive(Component)]
struct Priority(u8);

/// Reads `Input`, and writes one component.
type Pass<Input, Output> = QueryState<(Input, &'static mut Is<Output>)>;

pub struct Bevy {
    world: World,
    time: Time,
    keyhole: KeyholeRow,
    dots: Pass<(&'static Is<Leg>, &'static Is<Appearance>), Instance>,
    links: Pass<LinkFields, u8>,
    stubs: QueryState<(StubPlace, StubRest)>,
    scores: Vec<f32>,
    best: Best,
}

impl Bevy {
    pub fn new(Rows { dots, keyhole, links, prospects }: &Rows) -> Self {
        let mut world = World::new();
        world.spawn_batch(dots.dots.iter().map(|dot| {
            let segment = dots.segments[dot.segment as usize];
            let velocity = segment.direction.map(|part| part * dot.speed_mps);
            let speed = (100.0 * velocity[0].hypot(velocity[1])).round() as u16;
            let leg =
                Leg { goal: segment.end, velocity, end: dot.end, heading: segment.heading, speed };
            (Is(leg), Is(Appearance::new(dot)), Is(Instance::default()))
        }));
        world.spawn_batch(links.iter().map(|&LinkRow { start, end, z }| {
            (
                N::<0>(start[0]),
                N::<1>(start[1]),
                N::<2>(end[0]),
                N::<3>(end[1]),
                N::<4>(z),
                Is(0_u8),
            )
        }));
        world.spawn_batch(prospects.iter().map(|stub| {
            let ([x, y, z], drift) = (stub.offset, stub.drift);
            let place = (N::<5>(x), N::<6>(y), N::<7>(z), N::<8>(drift[0]), N::<9>(drift[1]));
            (
                place,
                N::<10>(stub.interest_squared),
                N::<11>(stub.favour),
                Priority(stub.priority),
                Is(stub.is_seen),
            )
        }));
        Self {
            dots: world.query(),
            links: world.query(),
            stubs: world.query(),
            world,
            time: Time::new(dots),
            keyhole: *keyhole,
            scores: vec![0.0; prospects.len()],
            best: Best::default(),
        }
    }

    fn column<T: Copy + Send + Sync + 'static>(&mut self) -> Vec<T> {
        self.world.query::<&Is<T>>().iter(&self.world).map(|value| value.0).collect()
    }
}

impl Entrant for Bevy {
    fn run(&mut self, work: Work) {
        const DENSE: &str = "every component is stored in tables";
        let (world, time, keyhole) = (&mut self.world, self.time, self.keyhole);
        match work {
            Work::Dots => {
                for ((legs, dots), mut out) in self.dots.contiguous_iter_mut(world).expect(DENSE) {
                    let rows = legs.iter().zip(dots).zip(out.bypass_change_detection());
                    rows.for_each(|((leg, dot), out)| out.0 = time.instance(&leg.0, &dot.0));
                }
            }
            Work::Keyhole => {
                for ((x0, y0, x1, y1, z), mut out) in
                    self.links.contiguous_iter_mut(world).expect(DENSE)
                {
                    let links = x0.iter().zip(y0).zip(x1).zip(y1).zip(z);
                    for (((((x0, y0), x1), y1), z), out) in links.zip(out.bypass_change_detection())
                    {
                        out.0 = band(
                            &keyhole,
                            LinkRow { start: [x0.0, y0.0], end: [x1.0, y1.0], z: z.0 },
                        );
                    }
                }
            }
            Work::Importance => {
                self.scores.clear();
                for (place, rest) in self.stubs.contiguous_iter_mut(world).expect(DENSE) {
                    let ((x, y, z, drift_x, drift_y), (interest, favour, priority, is_seen)) =
                        (place, rest);
                    let places = x.iter().zip(y).zip(z).zip(drift_x.iter().zip(drift_y));
                    let rest = interest.iter().zip(favour).zip(priority.iter().zip(is_seen));
                    self.scores.extend(places.zip(rest).map(|(place, rest)| {
                        let (((x, y), z), (drift_x, drift_y)) = place;
                        let ((interest, favour), (priority, is_seen)) = rest;
                        score(ProspectRow {
                            offset: [x.0, y.0, z.0],
                            drift: [drift_x.0, drift_y.0],
                            interest_squared: interest.0,
                            favour: favour.0,
                            priority: priority.0,
                            is_seen: is_seen.0,
                        })
                    }));
                }
                self.best.select(&self.scores);
            }
        }
    }

    fn results(&mut self) -> Option<Results> {
        Some(Results { instances: self.column(), bands: self.column(), chosen: self.best.chosen() })
    }
}
