//! Measures trams as seen by an observer that waits at a stop, follows a tram, or leaves a tram and comes back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles};
use throng::city::Service;
use throng::{City, EventKind, Kind, LineVehicle, Mode};

use super::street::Street;
use crate::page::Result;
use throng::city::WorkPointKind;
use throng_audit::Footprint;

/// A vehicle counts as calling at a stop if it is stopped for this long within `AT_STOP_M` of it.
const CALL_SECONDS: f64 = 6.0;
const AT_STOP_M: f64 = 12.0;
/// The position of a section's bogies, as a share of the distance from its centre to its ends.
const BOGIE_SHARE: f64 = 0.7;

#[derive(Debug, Default)]
pub struct Calls {
    pub lines: usize,
    pub count: usize,
    /// The maximum relative error between a line's mean interval and its headway. It is 1 for a line with fewer
    /// than two calls.
    pub headway_error: f64,
    pub furthest_from_stop_m: f64,
    pub furthest_from_rails_m: f64,
    pub got_on: u32,
    pub got_off: u32,
}

fn trams(city: &City) -> impl Iterator<Item = (u32, &Service)> + Clone {
    (0..).zip(city.lines()).filter(|(_, it)| it.line().mode == Mode::Tram)
}

/// Returns the tram stop that the most lines share, among those with a footway beside them. The most central
/// stop wins a tie.
pub fn busiest_stop(city: &City) -> Result<DVec3> {
    let stops = Vec::from_iter(trams(city).flat_map(|(_, it)| it.stops().map(DVec3::from)));
    let waiting = Vec::from_iter(
        city.work_points()
            .filter(|it| it.1.kind == WorkPointKind::TramStop)
            .map(|it| DVec3::from(it.1.position)),
    );
    let rank = |stop: &&DVec3| {
        (stops.iter().filter(|it| it.distance(**stop) < 1.0).count(), -stop.length() as i64)
    };
    Ok(*stops
        .iter()
        .filter(|stop| waiting.iter().any(|it| it.distance(**stop) < 8.0))
        .max_by_key(rank)
        .ok_or("no line has a stop")?)
}

pub fn watch_stop(city: &Arc<City>, minutes: f64) -> Result<Calls> {
    let stop = busiest_stop(city)?;
    let kerb = city.nearest_lane(stop.into(), Kind::Person, 60.0).ok_or("no footway is near")?;
    let mut street = Street::new(city, kerb.position, |_| {})?;

    let serving = trams(city).filter(|(_, it)| it.stops().any(|it| stop.distance(it.into()) < 1.0));
    let mut times: BTreeMap<u32, Vec<f64>> = serving.map(|(line, _)| (line, Vec::new())).collect();
    // For each trip: when it stopped nearest to the stop, and at what distance.
    let (mut calls, mut stands, mut made) = (Calls::default(), BTreeMap::new(), BTreeMap::new());
    while street.seconds() < 60.0 * minutes {
        street.look_round();
        street.step()?;
        let (world, now) = (&street.world, street.seconds());
        let mut there = BTreeSet::new();
        for vehicle in
            world.frame().line_vehicles().iter().filter(|it| times.contains_key(&it.line))
        {
            let (trip, away_m) =
                ((vehicle.line, vehicle.trip), stop.distance(vehicle.position.into()));
            if world.stub(vehicle.stub).is_some_and(|it| it.speed_mps < 0.05) && away_m < AT_STOP_M
            {
                there.insert(vehicle.stub);
                let since = *stands.entry(trip).or_insert(now);
                if now - since > CALL_SECONDS
                    && made.get(&trip).is_none_or(|&(_, least_m)| away_m < least_m)
                {
                    made.insert(trip, (since, away_m));
                }
            } else {
                stands.remove(&trip);
            }
        }
        for event in world.frame().events() {
            calls.got_on += u32::from(
                matches!(event.kind, EventKind::GotIn { vehicle, .. } if there.contains(&vehicle)),
            );
            calls.got_off += u32::from(
                matches!(event.kind, EventKind::GotOut { vehicle, .. } if there.contains(&vehicle)),
            );
        }
        if world.frame().number().is_multiple_of(10) {
            calls.furthest_from_rails_m = calls.furthest_from_rails_m.max(off_rails_m(&street));
        }
    }
    for ((line, _), (since, away_m)) in made {
        times.entry(line).or_default().push(since);
        (calls.count, calls.furthest_from_stop_m) =
            (calls.count + 1, calls.furthest_from_stop_m.max(away_m));
    }

    let error = |(&line, times): (&u32, &Vec<f64>)| match times[..] {
        [first, .., last] => ((last - first)
            / (times.len() - 1) as f64
            / f64::from(city.lines()[line as usize].line().headway_seconds)
            - 1.0)
            .abs(),
        _ => 1.0,
    };
    Ok(Calls {
        lines: times.len(),
        headway_error: times.iter().map(error).fold(0.0, f64::max),
        ..calls
    })
}

/// Returns the maximum distance of any tram's bogie from the nearest rails.
fn off_rails_m(street: &Street) -> f64 {
    let off_m = |place: DVec3| {
        let rails = street
            .world
            .city()
            .lanes_around(place.xy().into(), 10.0)
            .filter(|it| it.is_for(Mode::Tram));
        let lines = rails.map(|lane| Vec::from_iter(lane.points().map(|it| DVec3::from(it).xy())));
        let to_span = |&[from, to]: &[glam::DVec2; 2]| {
            from.lerp(
                to,
                ((place.xy() - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0),
            )
            .distance(place.xy())
        };
        lines
            .map(|line| line.array_windows().map(to_span).fold(f64::MAX, f64::min))
            .fold(f64::MAX, f64::min)
    };
    let (world, is_tram) =
        (&street.world, |look| street.world.classes().of(look).mode == Mode::Tram);
    let firsts =
        street.vehicles().filter(|it| is_tram(it.look)).map(|it| Footprint::of(world, &it));
    let others =
        world.frame().sections().iter().filter(|it| is_tram(it.look)).map(Footprint::of_section);
    let bogies = firsts.chain(others).flat_map(|it| {
        [-BOGIE_SHARE, BOGIE_SHARE]
            .map(|share| it.middle + (it.along * it.half_m.x * share).extend(0.0))
    });
    bogies.map(off_m).fold(0.0, f64::max)
}

/// Waits near the start of the longest tram line until a trip departs as a stub.
fn see_off(city: &Arc<City>) -> Result<(Street, LineVehicle)> {
    let (line, service) =
        trams(city).max_by_key(|(_, it)| it.length_m() as u32).ok_or("there is no tram line")?;
    let start = service
        .position_at(0, service.departure_seconds(0) + 25.0)
        .ok_or("the line is too short")?;
    let mut street = Street::new(city, start, |config| config.ranges.grow_to_budget = false)?;
    street.eye.z += 20.0;
    while street.seconds() < 3.0 * f64::from(service.line().headway_seconds) {
        street.look_round();
        street.step()?;
        let is_new = |it: &&LineVehicle| {
            it.line == line
                && street.world.stub(it.stub).is_some()
                && street.seconds() - service.departure_seconds(it.trip) < 90.0
        };
        if let Some(&tram) = street.world.frame().line_vehicles().iter().find(is_new) {
            return Ok((street, tram));
        }
    }
    Err("no tram departed".into())
}

/// Flies above a tram for as long as it stays the same stub. Returns its final distance from the end of the line.
pub fn follow(city: &Arc<City>) -> Result<f64> {
    let (mut street, tram) = see_off(city)?;
    let (service, mut place) = (&city.lines()[tram.line as usize], DVec3::from(tram.position));
    let last = service
        .lanes()
        .last()
        .and_then(|&lane| city.lane(lane)?.points().last())
        .ok_or("the line has no lanes")?;
    let deadline = street.seconds() + 4.0 * f64::from(service.duration_seconds());
    while let Some(now) = street.world.stub(tram.stub).filter(|it| it.retired.is_none())
        && place.distance(last.into()) > AT_STOP_M
        && street.seconds() < deadline
    {
        place = now.position.into();
        street.eye = street.eye.move_towards(place + DVec3::new(10.0, 10.0, 20.0), 2.0);
        street.look_at(place);
        street.step()?;
    }
    Ok(place.distance(last.into()))
}

/// Leaves a tram for ten minutes, then goes to its timetabled position. Returns the distance of its dot from
/// there, and how late the tram is when it becomes a stub.
pub fn leave_and_return(city: &Arc<City>) -> Result<(f64, f64)> {
    let (mut street, tram) = see_off(city)?;
    let (service, back_at) = (&city.lines()[tram.line as usize], street.seconds() + 600.0);
    street.eye.y += 5000.0;
    while street.seconds() < back_at {
        street.step()?;
    }
    let due = |street: &Street| {
        service
            .position_at(tram.trip, street.seconds())
            .map(DVec3::from)
            .ok_or("the trip has ended")
    };
    let (mut dot_m, deadline) = (None, back_at + 120.0);
    street.eye = due(&street)? + DVec3::new(0.0, 380.0, 20.0);
    while street.seconds() < deadline {
        street.look_at(due(&street)?);
        street.step()?;
        let found = street
            .world
            .frame()
            .line_vehicles()
            .iter()
            .find(|it| (it.line, it.trip) == (tram.line, tram.trip));
        let Some(&found) = found else { continue };
        let dot_m = *dot_m.get_or_insert(due(&street)?.distance(found.position.into()));
        if street.world.stub(found.stub).is_some() {
            return Ok((dot_m, found.late_seconds.into()));
        }
        street.eye = street.eye.move_towards(due(&street)?.with_z(20.0), 2.0);
    }
    Err("the tram is not there".into())
}
