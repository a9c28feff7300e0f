//! Validates traffic around obstacles that the player leaves in the street.

use std::sync::Arc;

use throng::City;
use throng_audit::Fault;
use throng_maps::CitySpec;

use crate::film::Film;
use crate::obstacle::{Obstacle, Trial};
use crate::page::{Page, Result};

const PLACES: usize = 3;
const MINUTES: f64 = 5.0;
/// An obstacle may lengthen the longest stop by at most this: one cycle of a signal with three groups.
const CYCLE_SECONDS: f64 = 72.0;
const MAX_HOLD_UP_SECONDS: f64 = 60.0;

pub fn page(page: &mut Page) -> Result<()> {
    let Some(path) = page.data("osm/west-oakland.osm.bz2") else { return Ok(()) };
    page.text("# Obstacles");
    page.text(
        "Each obstacle is tested for five minutes at noon, at three places near the busiest part of a city, \
         with a different seed for each place. The *flow* is the number of vehicles that come within 20 m of the \
         place and leave again. The *baseline* is the same run without the obstacle. An observer overhead sees \
         200 m in every direction, so that jammed vehicles are not despawned. Stops include waits at red lights, which last 49 s at a junction \
         with three signal groups. \
         The real map is © OpenStreetMap contributors.",
    );
    let generated = Arc::new(throng_maps::generate(&CitySpec::default(), &mut |_| {})?.bake()?);
    let real = Arc::new(throng_maps::open(path, &mut |_| {})?.bake()?);
    for (name, city) in [("The generated city", &generated), ("West Oakland", &real)] {
        page.text(&format!("## {name}"));
        for obstacle in Obstacle::ALL {
            measure(page, city, obstacle)?;
        }
    }
    film(page, &generated)
}

fn measure(page: &mut Page, city: &Arc<City>, obstacle: Obstacle) -> Result<()> {
    let (mut passed, mut stood, mut touches) = ([0; 2], [0.0_f64; 2], 0);
    let mut held_up = 0.0_f64;
    for (body, seed) in obstacle.places(city).into_iter().take(PLACES).zip(1..) {
        for has_obstacle in [false, true] {
            let outcome =
                Trial { body, seed, minutes: MINUTES }.run(city, has_obstacle, |_| Ok(()))?;
            let side = usize::from(has_obstacle);
            passed[side] += outcome.passed;
            stood[side] = stood[side].max(outcome.longest_stand_seconds);
            held_up = held_up.max(if has_obstacle { outcome.longest_hold_up_seconds } else { 0.0 });
            touches += outcome.crashes + outcome.auditor.findings(Fault::VehiclesOverlap).count();
        }
    }
    let (title, inf) = (obstacle.title(), f64::INFINITY);
    if obstacle != Obstacle::Barricade {
        let share = 100.0 * passed[1] as f64 / passed[0] as f64;
        page.figure(
            &format!("{title}: flow, % of the baseline {}", passed[0]),
            share,
            0,
            50.0..=inf,
        );
    }
    let what = format!("{title}: longest stop, s (baseline {:.0})", stood[0]);
    page.figure(&what, stood[1], 0, -inf..=stood[0] + CYCLE_SECONDS);
    let what = format!("{title}: longest stop without the time at signals, s");
    page.figure(&what, held_up, 0, -inf..=MAX_HOLD_UP_SECONDS);
    page.figure(
        &format!("{title}: vehicles that touch the obstacle or each other"),
        touches as f64,
        0,
        0.0..=0.0,
    );
    Ok(())
}

/// Draws nine pictures, starting when a vehicle first leaves its lane near a car left across a junction.
fn film(page: &mut Page, city: &Arc<City>) -> Result<()> {
    const ACROSS_M: f32 = 50.0;
    let places = Obstacle::CarAcrossJunction.places(city);
    let body = *places.get(2).ok_or("the city has too few junctions")?;
    let ([x, y, _], mut film, mut shots, mut next_seconds) =
        (body.position, Film::default(), 0, None);
    Trial { body, seed: 1, minutes: MINUTES }.run(city, true, |world| {
        let is_manoeuvring = |stub: throng::Stub| {
            let is_near = (stub.position[0] - x).hypot(stub.position[1] - y) < 20.0;
            is_near && stub.kind == throng::Kind::Vehicle && stub.lane.is_none()
        };
        let seconds = world.frame().time_seconds();
        if shots < 9
            && next_seconds.map_or_else(|| world.stubs().any(is_manoeuvring), |at| seconds >= at)
        {
            film.shoot(world, [x, y], ACROSS_M)?;
            film.add_body(&body, [x, y], ACROSS_M);
            (shots, next_seconds) = (shots + 1, Some(seconds + 1.0));
        }
        Ok(())
    })?;
    page.text("## A manoeuvre");
    film.save(&page.picture(
        "obstacle.png",
        "A car steers round another car in a junction, in pictures one second apart",
    ))
}
