//! Squares and halls, for a picture of tracks and for timing.

use std::path::Path;

use glam::DVec2;
use throng::city::{CityPlan, LaneKind, LanePlan, WalkArea};
use throng::{City, Config, Input, Kind, Observer, PerKind, World};
use tiny_skia::{Color, Pixmap, PremultipliedColorU8};

use crate::page::Result;

const PIXELS_PER_M: f64 = 8.0;
const SHOWN_M: DVec2 = DVec2::new(100.0, 70.0);

/// Returns two triangles for each floor tile that is not a hole. Tiles are counted from the floor's south-west corner.
pub fn tiles(
    size_m: DVec2,
    tile_m: f64,
    place: impl Fn(DVec2) -> [f64; 3],
    is_hole: impl Fn(DVec2) -> bool,
) -> Vec<Vec<[f64; 3]>> {
    let [columns, rows] = (size_m / tile_m).round().as_uvec2().to_array();
    let lows = (0..columns * rows)
        .map(|it| DVec2::new((it % columns).into(), (it / columns).into()) * tile_m);
    let halves = [[DVec2::ZERO, DVec2::X, DVec2::ONE], [DVec2::ZERO, DVec2::ONE, DVec2::Y]];
    let solid = lows.filter(|&low| !is_hole(low + tile_m / 2.0));
    solid
        .flat_map(|low| halves.map(|half| half.map(|it| place(low + it * tile_m)).into()))
        .collect()
}

/// Adds a straight footway.
pub fn add_footway(plan: &mut CityPlan, ends: [[f64; 2]; 2]) {
    let id = 100 + 2 * plan.lanes.len() as u64;
    plan.lanes.push(LanePlan::new(
        id,
        LaneKind::Footway,
        [id, id + 1],
        ends.map(|[x, y]| [x, y, 0.0]).into(),
    ));
}

/// Creates a world with only `people` pedestrians, all stubs, and an observer with a 360° view.
pub fn crowded(plan: &CityPlan, people: u32, eye: [f64; 3]) -> Result<(World, Observer)> {
    let (city, mut config) = (City::bake(plan)?, Config::default());
    (config.day_speed, config.density.hourly.people) = (0.0, [1.0; 24]);
    config.density.per_km =
        PerKind::new((f64::from(people) / city.weighted_km(Kind::Person)) as f32, 0.0);
    (config.budgets.stubs, config.budgets.actors) =
        (PerKind::new(people + people / 4, 0), PerKind::both(0));
    (config.ranges.stubs_m, config.ranges.dots_m) = (PerKind::both(3000.0), PerKind::both(3000.0));
    let mut observer = Observer::new(eye, [1.0, 0.0, 0.0]);
    (observer.fov_deg, observer.is_harmless) = (360.0, true);
    Ok((World::new(city, config)?, observer))
}

pub fn draw_tracks(path: &Path) -> Result<()> {
    let mut plan = CityPlan::default();
    let gates = [[0.0, 8.0], [0.0, 40.0], [80.0, 20.0], [20.0, 0.0], [64.0, 0.0], [50.0, 50.0]];
    let outwards = [DVec2::NEG_X, DVec2::NEG_X, DVec2::X, DVec2::NEG_Y, DVec2::NEG_Y, DVec2::Y];
    for (gate, outward) in gates.into_iter().zip(outwards) {
        add_footway(&mut plan, [gate, (DVec2::from(gate) + outward * 60.0).into()]);
    }
    let is_hole = |it: DVec2| {
        it.distance(DVec2::new(28.0, 26.0)) < 5.0
            || (it - DVec2::new(58.0, 22.0)).abs().cmplt(DVec2::new(2.0, 9.0)).all()
    };
    let polygons = tiles(DVec2::new(80.0, 50.0), 0.5, |it| it.extend(0.0).into(), is_hole);
    plan.add_walk_area(&WalkArea::new(1, polygons, Vec::new()))?;
    let (mut world, observer) = crowded(&plan, 250, [28.0, 26.0, 1.7])?;
    let size = (SHOWN_M * PIXELS_PER_M).as_uvec2();
    let mut visits = vec![0_i32; size.element_product() as usize];
    for _ in 0..300 * 15 {
        world.step(&Input::new(1.0 / 15.0, &[observer]))?;
        for stub in world.stubs().filter(|it| it.speed_mps > 0.3) {
            let pixel = (DVec2::new(stub.position[0] + 10.0, 60.0 - stub.position[1])
                * PIXELS_PER_M)
                .as_ivec2();
            if pixel.min_element() >= 0 && pixel.as_uvec2().cmplt(size).all() {
                visits[(pixel.y * size.x as i32 + pixel.x) as usize] += 1;
            }
        }
    }
    let mut pixmap = Pixmap::new(size.x, size.y).ok_or("the picture has no size")?;
    pixmap.fill(Color::WHITE);
    for (pixel, count) in pixmap.pixels_mut().iter_mut().zip(visits) {
        let grey = (255.0 * 0.88_f32.powi(count)) as u8;
        *pixel =
            PremultipliedColorU8::from_rgba(grey, grey, grey, u8::MAX).ok_or("no such colour")?;
    }
    Ok(pixmap.save_png(path)?)
}
