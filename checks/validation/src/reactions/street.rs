//! Pictures of people at a kerb and at a bus stop of the generated city.

use throng::city::WorkPointKind;
use throng::*;
use throng_maps::{CitySpec, generate};

use super::{DT, level_distance};
use crate::film::Film;
use crate::page::{Page, Result};

/// Buses avoid some streets, so the observer moves to the next stop after this long. It tries up to `MAX_STOPS` stops.
const PATIENCE_SECONDS: f64 = 240.0;
const MAX_STOPS: usize = 8;

/// Returns a world, and an observer above the work point of this kind that is nearest to the city's centre.
fn street(kind: WorkPointKind, bus_share: f32) -> Result<(World, [Observer; 1])> {
    let mut spec = CitySpec::default();
    spec.size_m = 1500.0;
    let city = generate(&spec, &mut |_| {})?.bake()?;
    let points = city.work_points().filter(|(_, point)| point.kind == kind);
    let nearest = points.min_by_key(|(_, point)| level_distance(point.position, [0.0; 3]) as u32);
    let [x, y, z] = nearest.ok_or("the city has no suitable place for the picture")?.1.position;
    let mut config = Config::default();
    (config.density.per_km.people, config.driving.bus_share) = (200.0, bus_share);
    config.budgets = Budgets::totals(20_000, 4000, 100);
    config.budgets.actors = PerKind::both(0);
    Ok((World::new(city, config)?, [Observer::new([x, y, z + 20.0], [1.0, 0.0, 0.0])]))
}

fn shoot(
    world: &mut World,
    observers: &[Observer],
    [x, y, _]: [f64; 3],
    across_m: f32,
    apart_seconds: f64,
) -> Result<Film> {
    let mut film = Film::default();
    for _ in 0..9 {
        film.shoot(world, [x, y], across_m)?;
        for _ in 0..(apart_seconds / DT) as u32 {
            world.step(&Input::new(DT, observers))?;
        }
    }
    Ok(film)
}

/// Returns the stop, if any, at which a person has just begun to board.
fn stop_with_bus(world: &World, stops: &[[f64; 3]]) -> Option<[f64; 3]> {
    let events = world.frame().events().iter();
    let got_in = events.filter(|event| matches!(event.kind, EventKind::GotIn { .. }));
    got_in
        .filter_map(|event| world.stub(event.stub))
        .filter(|stub| stub.activity == Activity::Walking)
        .find_map(|stub| {
            stops.iter().copied().find(|&stop| level_distance(stub.position, stop) < 5.0)
        })
}

pub fn film(page: &mut Page) -> Result<()> {
    page.text(
        "## A kerb and a bus stop\n\n\
         Both scenes have 200 people per kilometre. Waiting people are blue, and parked cars are grey. The first \
         picture shows a signalled crossing every six seconds, in a view 40 m across:",
    );
    let (mut world, observers) = street(WorkPointKind::Kerb, 0.02)?;
    while world.step(&Input::new(DT, &observers))?.time_seconds() < 60.0 {}
    shoot(&mut world, &observers, observers[0].position, 40.0, 6.0)?
        .save(&page.picture("kerb.png", "Nine moments at a kerb"))?;

    page.text(
        "The second picture shows a bus at its stop every two seconds, in a view 28 m across:",
    );
    let (mut world, _) = street(WorkPointKind::BusStop, 0.1)?;
    let mut observers;
    let points = world.city().work_points().map(|(_, point)| point);
    let mut stops: Vec<[f64; 3]> =
        points.filter(|it| it.kind == WorkPointKind::BusStop).map(|it| it.position).collect();
    stops.sort_by_key(|&stop| level_distance(stop, [0.0; 3]) as u32);
    let stop = loop {
        let tried = (world.frame().time_seconds() / PATIENCE_SECONDS) as usize;
        let &[x, y, z] =
            stops.get(tried).filter(|_| tried < MAX_STOPS).ok_or("no bus came to a stop")?;
        observers = [Observer::new([x, y, z + 20.0], [1.0, 0.0, 0.0])];
        world.step(&Input::new(DT, &observers))?;
        if let Some(stop) = stop_with_bus(&world, &stops) {
            break stop;
        }
    };
    shoot(&mut world, &observers, stop, 28.0, 2.0)?
        .save(&page.picture("bus-stop.png", "Nine moments at a bus stop"))
}
