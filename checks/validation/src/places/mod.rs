//! Validates buildings, doors and destinations in real cities, and draws pedestrians' tracks over a square.

mod followed;
pub mod square;
mod watch;

use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};
use throng::city::DoorKind;
use throng::{City, Config, Kind};
use throng_audit::Walls;

use crate::page::{Page, Result};
use watch::{Seen, Setting};

const CITIES: [(&str, &str); 2] = [("Helsinki", "helsinki"), ("Newport", "newport")];
const SEEDS: [u64; 3] = [1, 2, 3];
const NEAR_M: f64 = 60.0;
const STEPS_PER_SECOND: usize = 15;
const EYE: DVec3 = DVec3::new(0.0, 0.0, 1.7);

pub fn page(page: &mut Page) -> Result<()> {
    page.text("# Places");
    page.text(
        "Each run is at noon, with the default settings, at 15 steps per second. A *standing camera* stays for \
         five minutes at the shop door that has the most other shop doors within 60 m, and makes a full turn \
         every minute. A *walking camera* starts there and walks for five minutes, looking ahead. Both are run \
         with three seeds, and with `buildings` on and off. The auditor checks occlusion by casting its own rays \
         at the walls. Finally, cameras follow a hundred people from 4 m behind, each for up to ten minutes. The \
         maps are © OpenStreetMap contributors.",
    );
    for (name, file) in CITIES {
        let Some(path) = page.data(&format!("osm/{file}.osm.pbf")) else { return Ok(()) };
        let map = throng_maps::open(path, &mut |_| {})?;
        let city = Arc::new(map.bake()?);
        let start = shopping_street(&city).ok_or("the map has no shop")?;
        page.text(&format!("## {name}"));
        report(page, &Setting { city, walls: Walls::new(&map.plan.buildings), start })?;
    }
    page.text("## A square");
    page.text("The picture shows the tracks of all pedestrians over five minutes, on a square of 80 by 50 m with two \
         obstacles and six entrances.");
    square::draw_tracks(
        &page.picture("places-tracks.png", "Tracks cover the square at every angle"),
    )
}

fn report(page: &mut Page, setting: &Setting) -> Result<()> {
    let watch = |is_walking, buildings| {
        let mut seen = Seen::default();
        SEEDS
            .into_iter()
            .try_for_each(|seed| setting.watch(config(seed, buildings), is_walking, &mut seen))?;
        Result::Ok(seen)
    };
    let [standing, bare, walking, bare_walk] =
        [watch(false, true)?, watch(false, false)?, watch(true, true)?, watch(true, false)?];
    let (inf, minutes) = (f64::INFINITY, (watch::MINUTES * SEEDS.len()) as f64);
    let percent = |part: u64, whole: u64| 100.0 * part as f64 / whole as f64;
    page.figure(
        "People who enter a building within 60 m, per minute",
        standing.went_in as f64 / minutes,
        1,
        3.0..=inf,
    );
    page.figure(
        "People who leave a building within 60 m, per minute",
        standing.came_out as f64 / minutes,
        1,
        3.0..=inf,
    );
    page.figure(
        "People within 150 m of the standing camera, % of the number without buildings",
        percent(standing.around, bare.around),
        0,
        90.0..=110.0,
    );
    page.figure(
        "People within 60 m of the walking camera, % of the number without buildings",
        percent(walking.near, bare_walk.near),
        0,
        90.0..=110.0,
    );
    for (tier, name) in ["Stubs", "Dots"].into_iter().enumerate() {
        let in_walls = (standing.in_walls[tier] + walking.in_walls[tier]) as f64;
        let millions = (standing.people + walking.people) as f64 / 1.0e6;
        let title =
            format!("{name} inside a wall and not at a door, in {millions:.0} million samples");
        page.figure(&title, in_walls, 0, 0.0..=0.0);
    }
    page.figure(
        "Maximum depth inside a wall, m",
        standing.deepest_m.max(walking.deepest_m),
        2,
        -inf..=watch::IN_WALL_M,
    );
    page.figure("Pops, and fades within 60 m", (standing.pops + walking.pops) as f64, 0, 0.0..=0.0);
    let title =
        format!("Fades seen by the walking camera, % of the {} without buildings", bare_walk.fades);
    page.figure(&title, percent(walking.fades, bare_walk.fades), 1, -inf..=10.0);
    let followed = followed::follow(setting, config(1, true))?;
    page.figure(
        "Followed people, of a hundred, who reach a building, a vehicle or a work point",
        followed.arrived.into(),
        0,
        90.0..=inf,
    );
    page.figure(
        "Followed people who walk the same loop twice",
        followed.looped.into(),
        0,
        0.0..=0.0,
    );
    Ok(())
}

fn config(seed: u64, buildings: bool) -> Config {
    let mut config = Config::default();
    (config.seed, config.buildings, config.day_speed) = (seed, buildings, 0.0);
    config
}

fn shopping_street(city: &City) -> Option<DVec3> {
    let shops = city.doors().filter(|(_, door)| door.kind == DoorKind::Shop);
    let shops: Vec<DVec3> = shops.map(|(_, door)| door.position.into()).collect();
    let rivals =
        |shop: &&DVec3| shops.iter().filter(|it| it.xy().distance(shop.xy()) < NEAR_M).count();
    Some(
        city.nearest_lane((*shops.iter().max_by_key(rivals)?).into(), Kind::Person, NEAR_M)?
            .position
            .into(),
    )
}
