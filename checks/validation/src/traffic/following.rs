//! Stop-and-go waves on a ring road, the discharge of a queue at a signal, and pictures of a junction.

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::{Command, Driving, Input, Light, Observer, World};

use super::track::{DT, Track, ring, share_of_ring};
use crate::film::Film;
use crate::page::{Page, Result};
use crate::plot::{Series, plot};
use crate::rush_hour;

const RING_M: f64 = 230.0;
const RING_CARS: usize = 22;
const QUEUE_CARS: usize = 15;

pub fn page(page: &mut Page) -> Result<()> {
    page.text("# Following and signals");
    waves(page)?;
    discharge(page)?;
    junction(page)
}

fn waves(page: &mut Page) -> Result<()> {
    page.text("## Stop-and-go waves");
    page.text(
        "Sugiyama and others (2008) put 22 cars on a ring of 230 m. A jam formed with no external cause. Cars \
         stopped in the jam, and it travelled backwards at about 20 km/h. The default drivers accelerate and \
         brake too strongly to form such a jam, so this test uses an acceleration of 1 m/s² and a deceleration \
         of 1.5 m/s², with a speed limit of 50 km/h. The figures cover two minutes, after a warm-up of ten \
         minutes.",
    );
    let mut driving = Driving::default();
    (driving.acceleration_mps2, driving.braking_mps2, driving.variety) = (1.0, 1.5, 0.0);
    let mut track = Track::new(&ring(RING_M, 50.0 / 3.6), driving, [0.0; 2])?;
    track.fill_ring(RING_M, RING_CARS)?;
    track.run(600.0)?;
    let (mut lines, mut speeds) = (vec![vec![Vec::<(f64, f64)>::new()]; RING_CARS], Vec::new());
    let (mut jam, mut jam_m) = (None, 0.0);
    for moment in 0..240 {
        let stubs = track.stubs()?;
        for (stub, lines) in stubs.iter().zip(&mut lines) {
            let point = (f64::from(moment) / 2.0, share_of_ring(stub) * RING_M);
            let mut line = lines
                .pop_if(|line| line.last().is_none_or(|last| last.1 <= point.1 + 1.0))
                .unwrap_or_default();
            line.push(point);
            lines.push(line);
            speeds.push(f64::from(stub.speed_mps) * 3.6);
        }
        // The jam is where the cars are densest: the direction of the sum of their positions.
        let [x, y] = [0, 1].map(|axis| stubs.iter().map(|stub| stub.position[axis]).sum::<f64>());
        let share = y.atan2(x) / std::f64::consts::TAU;
        jam_m += jam
            .replace(share)
            .map_or(0.0, |last: f64| ((share - last + 0.5).rem_euclid(1.0) - 0.5) * RING_M);
        track.run(0.5)?;
    }
    page.figure("Slowest car, km/h", speeds.iter().copied().fold(f64::MAX, f64::min), 1, 0.0..=1.0);
    page.figure("Fastest car, km/h", speeds.iter().copied().fold(0.0, f64::max), 1, 20.0..=50.0);
    page.figure("Backward speed of the jam, km/h", -jam_m / 119.5 * 3.6, 1, 10.0..=25.0);
    let series: Vec<_> = lines.into_iter().flatten().map(|line| Series::Line("", line)).collect();
    let path = page.picture("ring.svg", "Each car's position on the ring over time");
    plot(&path, ("seconds", 0.0..120.0), ("metres round the ring", 0.0..RING_M), &series)
}

/// Returns the time from the start of green at which the centre of each queued car crosses the stop line.
fn crossing_times(observer_y: f64) -> Result<Vec<f64>> {
    let mut plan = CityPlan::default();
    let ends = [-500.0, 0.0, 20.0, 1500.0];
    for (id, kind) in [LaneKind::Road, LaneKind::Connector, LaneKind::Road].into_iter().enumerate()
    {
        let points = vec![[ends[id], 0.0, 0.0], [ends[id + 1], 0.0, 0.0]];
        plan.lanes.push(LanePlan::new(id as u64, kind, [id as u64, id as u64 + 1], points));
    }
    (plan.lanes[1].junction, plan.lanes[1].signal_group) = (1, 1);
    let mut track = Track::new(&plan, Driving::default(), [0.0, observer_y])?;
    track.world.submit(Command::SetSignal { junction: 1, group: 1, light: Light::Red })?;
    for car in 1..=QUEUE_CARS as u16 {
        track.add([-30.0 * f64::from(car), 0.0, 0.0], car)?;
    }
    track.run(120.0)?;
    track.world.submit(Command::SetSignal { junction: 1, group: 1, light: Light::Green })?;
    let mut times = Vec::new();
    for step in 1..=(60.0 / DT) as u32 {
        track.run(DT)?;
        times.resize(
            track.stubs()?.iter().filter(|car| car.position[0] > 0.0).count(),
            f64::from(step) * DT,
        );
    }
    if times.len() == QUEUE_CARS { Ok(times) } else { Err("the queue did not clear".into()) }
}

fn discharge(page: &mut Page) -> Result<()> {
    page.text("## A queue at a signal");
    page.text(
        "Fifteen cars with default drivers are stopped at a red light. The flow on green is measured from the \
         fourth car, as it is for the Highway Capacity Manual's figure of 1,900 cars per hour. Stubs near the \
         observer update twelve times per second, and far stubs update twice per second.",
    );
    let mut series = Vec::new();
    for (name, observer_y) in [("near", 0.0), ("far", 400.0)] {
        let times = crossing_times(observer_y)?;
        let flow = 3600.0 * (QUEUE_CARS - 4) as f64 / (times[QUEUE_CARS - 1] - times[3]);
        page.figure(&format!("Cars per hour, {name}"), flow, 0, 1600.0..=2000.0);
        let headways =
            times.windows(2).zip(2..).map(|(pair, place)| (f64::from(place), pair[1] - pair[0]));
        series.push(Series::Line(name, headways.collect()));
    }
    let path = page.picture("discharge.svg", "The time between cars at the stop line");
    plot(
        &path,
        ("position in the queue", 1.0..15.0),
        ("seconds after the previous car", 0.0..4.0),
        &series,
    )
}

fn junction(page: &mut Page) -> Result<()> {
    page.text("## A junction");
    page.text(
        "The picture shows a signalled junction of the generated city at rush hour every four seconds, in a \
         view 70 m across. Vehicles have a yellow front, and are purple while they are braking or stopped. Discs \
         are signals and people.",
    );
    let city = throng_maps::generate(&throng_maps::CitySpec::default(), &mut |_| {})?.bake()?;
    let signalled =
        city.lanes().filter(|lane| lane.kind() == LaneKind::Connector && lane.signal_group() != 0);
    let away_m = |lane: &throng::city::Lane| {
        lane.points().map(|[x, y, _]| x.hypot(y)).fold(0.0, f64::max) as u32
    };
    let junction = signalled.min_by_key(away_m).ok_or("the city has no signals")?.junction();
    let points: Vec<_> = city
        .lanes()
        .filter(|lane| lane.junction() == junction)
        .flat_map(|lane| lane.points())
        .collect();
    let [x, y, z] = [0, 1, 2]
        .map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
    let (mut world, mut film) = (World::new(city, rush_hour::config())?, Film::default());
    let observers = [Observer::new([x, y, z + 20.0], [1.0, 0.0, 0.0])];
    for frame in 0..27 {
        for _ in 0..(4.0 / DT) as u32 {
            world.step(&Input::new(DT, &observers))?;
        }
        if frame >= 15 {
            film.shoot(&world, [x, y], 70.0)?;
        }
    }
    film.save(&page.picture("junction.png", "Twelve moments at a junction"))
}
