//! Half an hour of rush hour in four real cities.

use throng::{PerKind, Reason};
use throng_audit::Fault;

use crate::page::{Page, Result};
use crate::plot::{Series, plot};
use crate::rush_hour::{Run, Tally};

const CITIES: [(&str, &str); 4] = [
    ("Helsinki", "helsinki"),
    ("Monaco", "monaco"),
    ("Newport", "newport"),
    ("São Paulo", "sao-paulo"),
];
const MINUTES: usize = 30;

pub fn page(page: &mut Page) -> Result<()> {
    page.text("# Rush hour in real cities");
    page.text(
        "Each run is thirty simulated minutes at 17:00, with the default densities and drivers, in steps of 0.1 \
         s. An observer stands where the roads are densest, and makes a full turn every two minutes. The street \
         auditor checks every stub, near or far, in every step. A faulty stub or pair of stubs is counted once, \
         however long the fault lasts. The maps are © OpenStreetMap contributors.",
    );
    let mut series = Vec::new();
    for (name, file) in CITIES {
        let Some(path) = page.data(&format!("osm/{file}.osm.pbf")) else { return Ok(()) };
        let city = throng_maps::open(path, &mut |_| {})?.bake()?;
        let run =
            Run { minutes: MINUTES, steps_per_second: 10, density: 1.0, seed: 0, is_town: false };
        let tally = run.watch(city.into(), |_, _| Ok(()))?;
        report(page, name, &tally);
        let speed = |minute: usize| (minute as f64 + 0.5, tally.speed(minute..minute + 1).0 * 3.6);
        series.push(Series::Line(name, (0..MINUTES).map(speed).collect()));
    }
    page.text("## Speed over time");
    let path = page.picture("cities-speed.svg", "The vehicles' mean speed in each minute");
    plot(&path, ("minutes", 0.0..MINUTES as f64), ("mean speed, km/h", 0.0..60.0), &series)
}

fn report(page: &mut Page, name: &str, tally: &Tally) {
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
    let (stuck, inf) = (tally.removals[Reason::Stuck as usize], f64::INFINITY);
    page.text(&format!("## {name}"));
    page.text(&format!(
        "There are {} people and {} vehicles at a time. The whole run has {} people and {} vehicles.",
        tally.seen.people / tally.checks,
        tally.seen.vehicles / tally.checks,
        tally.members.people,
        tally.members.vehicles,
    ));
    for fault in Fault::ALL {
        page.figure(fault.title(), tally.auditor.findings(fault).count() as f64, 0, 0.0..=0.0);
    }
    let acceleration_mps2 = tally.auditor.acceleration_mps2(0.99).into();
    page.figure(
        "Vehicle acceleration or braking, 99th percentile, m/s²",
        acceleration_mps2,
        1,
        -inf..=5.0,
    );
    page.figure(
        "People within 0.3 m of another person, %",
        percent(tally.crowded, tally.seen.people),
        3,
        -inf..=0.1,
    );
    page.figure(
        "People despawned as stuck, %",
        percent(stuck.people, tally.members.people),
        2,
        -inf..=1.0,
    );
    page.figure(
        "Vehicles despawned as stuck, %",
        percent(stuck.vehicles, tally.members.vehicles),
        2,
        -inf..=1.0,
    );
    page.figure(
        "Mean vehicle speed, % of the speed limit",
        100.0 * tally.speed(0..MINUTES).1,
        1,
        25.0..=inf,
    );
    let kept = tally.speed(MINUTES - 5..MINUTES).0 / tally.speed(0..5).0;
    page.figure(
        "Mean speed in the last five minutes, % of that in the first five",
        100.0 * kept,
        1,
        80.0..=inf,
    );
    let mut table = String::from("| Despawn reason | People | Vehicles |\n|---|--:|--:|");
    for (reason, counts) in
        Reason::ALL.iter().zip(&tally.removals).filter(|(_, counts)| **counts != PerKind::default())
    {
        table += &format!("\n| `{reason:?}` | {} | {} |", counts.people, counts.vehicles);
    }
    page.text(&table);
}
