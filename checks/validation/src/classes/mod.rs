//! Validates every vehicle class, with transit lines, cycleways and parking.

pub mod kerb;
pub mod lines;
pub mod street;
pub mod traffic;

use std::sync::Arc;

use throng::City;
use throng_audit::{Auditor, Fault};

use crate::page::{Page, Result};
use crate::rush_hour::busiest_place;
use street::Street;
use traffic::Traffic;

const NO_MOST: f64 = f64::INFINITY;

/// Runs rush hour at the busiest place, with the auditor and the pop check.
pub fn rush_hour(city: &Arc<City>, minutes: f64) -> Result<(Street, Auditor, Traffic)> {
    let (mut street, mut auditor, mut traffic) =
        (Street::new(city, busiest_place(city), |_| {})?, Auditor::default(), Traffic::default());
    street.pops = Some(0);
    while street.seconds() < 60.0 * minutes {
        street.look_round();
        street.step()?;
        auditor.watch(&street.world, [0.0; 3]).iter().for_each(|finding| eprintln!("{finding}"));
        traffic.watch(&street);
    }
    Ok((street, auditor, traffic))
}

pub fn page(page: &mut Page) -> Result<()> {
    let Some(path) = page.data("osm/helsinki.osm.pbf") else { return Ok(()) };
    let mut map = throng_maps::open(path, &mut |_| {})?;
    map.plan.all_modes = true;
    let (helsinki, generated) = (Arc::new(map.bake()?), street::town(6000.0)?);
    page.text(
        "# Classes, lines and parking\n\n\
         `cargo run --release -p throng-validation classes` writes this page. Each run is at 17:00, with every \
         built-in vehicle class, at 10 steps per second and with one seed. The Helsinki map is © OpenStreetMap \
         contributors.",
    );
    for (name, city) in [("Helsinki", &helsinki), ("The generated city", &generated)] {
        page.text(&format!("## {name}\n\n\
             The observer stands at the busiest place for half an hour, and makes a full turn every two minutes."));
        traffic_figures(page, city)?;
        page.text("The observer watches a tram stop for an hour. Of the stops that have a footway beside them, this \
             stop is served by the most lines. For the last row, the observer flies above one tram of the \
             longest line.");
        tram_figures(page, city)?;
    }
    page.text(
        "The observer leaves a tram, and returns to it after ten minutes. This is not run in Helsinki, because \
         no trip through that extract lasts ten minutes.",
    );
    let (dot_m, late_seconds) = lines::leave_and_return(&generated)?;
    page.figure(
        "Distance of the tram from its timetabled position when the observer returns, m",
        dot_m,
        1,
        -NO_MOST..=2.0,
    );
    page.figure("Delay of the tram when it becomes a stub, s", late_seconds, 1, -5.0..=5.0);
    page.text(
        "## Parking\n\n\
         The observer watches a side street of a generated city for a whole day, at 2 steps per second.",
    );
    let kerb = kerb::watch(&street::town(900.0)?, 24.0, 0.5)?;
    page.figure(
        "Cars that parked and whose driver walked away",
        kerb.parked.into(),
        0,
        24.0..=NO_MOST,
    );
    page.figure(
        "Share of those cars that used a turn signal",
        f64::from(kerb.indicated) / f64::from(kerb.parked),
        2,
        0.9..=NO_MOST,
    );
    page.figure(
        "Parked cars that a pedestrian got into and drove away",
        kerb.driven_off.into(),
        0,
        24.0..=NO_MOST,
    );
    let [first, least, most] = kerb.filled.map(|count| count as f64);
    page.figure(
        &format!("Minimum number of parked cars within 130 m, as a ratio to the initial {first}"),
        least / first,
        2,
        0.85..=NO_MOST,
    );
    page.figure(
        "Maximum number of parked cars, as the same ratio",
        most / first,
        2,
        -NO_MOST..=1.15,
    );
    page.figure("Pops", kerb.pops as f64, 0, 0.0..=0.0);
    Ok(())
}

fn traffic_figures(page: &mut Page, city: &Arc<City>) -> Result<()> {
    let (street, auditor, traffic) = rush_hour(city, 30.0)?;
    for fault in Fault::ALL {
        page.figure(fault.title(), auditor.findings(fault).count() as f64, 0, 0.0..=0.0);
    }
    page.figure("Pops", street.pops.unwrap_or(0) as f64, 0, 0.0..=0.0);
    let ([slow_mps, fast_mps], [came, took]) = (traffic.cycling_mps(), traffic.at_cycleways);
    page.figure("Cyclists' top speeds, 5th percentile, m/s", slow_mps, 1, 4.0..=6.0);
    page.figure("Cyclists' top speeds, maximum, m/s", fast_mps, 1, 4.0..=6.0);
    page.figure(
        &format!("Share of the {came} cyclists reaching a cycleway who took it"),
        f64::from(took) / f64::from(came),
        2,
        0.8..=NO_MOST,
    );
    let least_m = traffic.passes_m.values().copied().fold(f64::NAN, f64::min);
    page.figure(
        &format!(
            "Minimum gap when a vehicle passes a cyclist, over {} passes, m",
            traffic.passes_m.len()
        ),
        least_m,
        2,
        1.0..=NO_MOST,
    );
    page.figure(
        "Maximum distance of a trailer from its geometrically exact position, m",
        traffic.trailer_error_m,
        2,
        -NO_MOST..=0.3,
    );
    page.figure(
        "Minimum turning radius of a lorry, measured over 12 m of its path, m",
        traffic.tightest_turn_m.unwrap_or(f64::NAN),
        1,
        7.4..=NO_MOST,
    );
    for (tier, error) in ["dots", "stubs"].into_iter().zip(traffic.share_errors(&street.world)) {
        page.figure(
            &format!("Maximum relative error in a class's share of the {tier}, %"),
            100.0 * error,
            0,
            -NO_MOST..=10.0,
        );
    }
    page.figure(
        "Instances whose class does not match their look",
        traffic.misclassed as f64,
        0,
        0.0..=0.0,
    );
    Ok(())
}

fn tram_figures(page: &mut Page, city: &Arc<City>) -> Result<()> {
    let calls = lines::watch_stop(city, 60.0)?;
    let what = format!(
        "Maximum error in a line's mean headway (arrivals: {}, lines: {}), %",
        calls.count, calls.lines
    );
    page.figure(&what, 100.0 * calls.headway_error, 0, -NO_MOST..=20.0);
    page.figure(
        "Maximum distance of a stopped tram from the stop, m",
        calls.furthest_from_stop_m,
        2,
        -NO_MOST..=2.0,
    );
    page.figure(
        "Maximum distance of a bogie from the rails, m",
        calls.furthest_from_rails_m,
        2,
        -NO_MOST..=0.5,
    );
    page.figure("Passengers who boarded", calls.got_on.into(), 0, 1.0..=NO_MOST);
    page.figure("Passengers who got off", calls.got_off.into(), 0, 1.0..=NO_MOST);
    page.figure(
        "Distance from the end of the line at which the followed tram last had its id, m",
        lines::follow(city)?,
        0,
        -NO_MOST..=20.0,
    );
    Ok(())
}
