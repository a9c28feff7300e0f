//! Times the bake of a large navigation mesh, and compares the cost of a crowd on a square with one in streets.

use std::time::Instant;

use glam::DVec2;
use throng::city::{CityPlan, WalkArea};
use throng::{City, Input};
use throng_validation::page::Result;
use throng_validation::places::square::{add_footway, crowded, tiles};

const PEOPLE: u32 = 5000;
const WARM_UP_STEPS: usize = 30 * 60;
const ROUNDS: usize = 9;
const STEPS: usize = 100;

fn main() -> Result<()> {
    time_bake()?;
    let mut square = CityPlan::default();
    let polygons = tiles(DVec2::splat(100.0), 2.0, |it| (it - 50.0).extend(0.0).into(), |_| false);
    square.add_walk_area(&WalkArea::new(1, polygons, Vec::new()))?;
    // Footways 3 m wide with the same total area, so with the same number of people per square metre.
    let mut streets = CityPlan::default();
    for y in (-16..=16).map(|row| f64::from(row) * 5.0) {
        add_footway(&mut streets, [[-50.0, y], [50.0, y]]);
    }
    // The same number of people at the usual density of a busy street, which is a tenth of that.
    let mut town = CityPlan::default();
    for y in (-33..=33).map(|row| f64::from(row) * 7.0) {
        add_footway(&mut town, [[-250.0, y], [250.0, y]]);
    }
    let mut worlds = Vec::new();
    for plan in [&square, &streets, &town] {
        worlds.push((crowded(plan, PEOPLE, [0.0, 0.0, 1.7])?, Vec::new()));
    }
    for round in 0..=ROUNDS {
        for ((world, observer), times) in &mut worlds {
            let (start, steps) = (Instant::now(), if round == 0 { WARM_UP_STEPS } else { STEPS });
            (0..steps)
                .try_for_each(|_| world.step(&Input::new(1.0 / 60.0, &[*observer])).map(drop))?;
            times.extend(
                (round > 0).then(|| {
                    start.elapsed().as_secs_f64() / (steps * world.stubs().count()) as f64
                }),
            );
        }
    }
    let mut on_square = None;
    for (name, ((world, _), mut times)) in
        ["square", "streets as dense", "streets a tenth as dense"].into_iter().zip(worlds)
    {
        times.sort_by(f64::total_cmp);
        let (each, people) = (times[ROUNDS / 2], world.stubs().count());
        let ratio = *on_square.get_or_insert(each) / each;
        println!(
            "{name}: {people} people, {:.0} ns per person per step; the square costs {ratio:.2} times that",
            each * 1.0e9
        );
    }
    Ok(())
}

/// Two floors of 100 by 70 m with pillars, and a ramp between them.
fn time_bake() -> Result<()> {
    let (size_m, tile_m) = (DVec2::new(100.0, 70.0), 0.5);
    let is_pillar = |it: DVec2| ((it + 3.0) % 12.0).max_element() < 2.0;
    let mut polygons = tiles(size_m, tile_m, |it| it.extend(0.0).into(), is_pillar);
    polygons.extend(tiles(size_m, tile_m, |it| it.extend(5.0).into(), is_pillar));
    polygons.extend(tiles(DVec2::new(6.0, 4.0), tile_m, |it| [it.x, -it.y, 0.0], |_| false));
    polygons.extend(tiles(DVec2::new(6.0, 4.0), tile_m, |it| [it.x + 56.0, -it.y, 5.0], |_| false));
    polygons.extend(tiles(
        DVec2::new(50.0, 3.0),
        tile_m,
        |it| [it.x + 6.0, -1.0 - it.y, it.x / 10.0],
        |_| false,
    ));
    let (triangles, start, mut plan) = (polygons.len(), Instant::now(), CityPlan::default());
    plan.add_walk_area(&WalkArea::new(1, polygons, Vec::new()))?;
    let city = City::bake(&plan)?;
    println!(
        "{triangles} triangles are added and baked in {:.2} s, to {} kB",
        start.elapsed().as_secs_f64(),
        city.memory_bytes() / 1000
    );
    Ok(())
}
