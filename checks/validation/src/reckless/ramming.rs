//! The player drives at people and at traffic, and never brakes or steers to avoid them.

use std::collections::{HashMap, HashSet};
use std::ops::AddAssign;

use glam::{DVec2, DVec3};
use throng::city::{Lane, LaneKind};
use throng::{Activity, Handle, Kind, Light, PerKind, Stub};

use super::street::{DT_SECONDS, Line, Run, Street, straight_on, turn};
use crate::film::Film;
use crate::page::Result;

/// A stub is in the way if it is ever on the ground that the car will cover within this time.
const IN_THE_WAY_SECONDS: PerKind<f64> = PerKind::new(2.0, 6.0);
/// Stubs that the car will reach within this time of appearing are not counted.
const SURPRISE_SECONDS: f64 = 2.5;
const BYSTANDER_M: f64 = 12.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Toll {
    /// The number of stubs in the way. For the red light trial, the number of runs.
    pub at_risk: usize,
    pub hit: usize,
    /// The number of stubs that were inside the car but had no contact event.
    pub unreported: usize,
    /// The number of vehicles that were hit without having braked or swerved, although they had warning.
    pub heedless: usize,
    /// The number of people who ran although they were never in the way.
    pub scattered: usize,
    pub horns: usize,
    pub overlaps: usize,
    pub strays: usize,
}

impl AddAssign for Toll {
    fn add_assign(&mut self, other: Self) {
        self.at_risk += other.at_risk;
        self.hit += other.hit;
        self.unreported += other.unreported;
        self.heedless += other.heedless;
        self.scattered += other.scattered;
        self.horns += other.horns;
        self.overlaps += other.overlaps;
        self.strays += other.strays;
    }
}

impl Toll {
    pub fn percent(&self) -> f64 {
        100.0 * self.hit as f64 / self.at_risk as f64
    }
}

/// Drives the whole of `line`, and tallies the stubs of `kind` that `counts` accepts.
fn ram(
    mut street: Street,
    line: &Line,
    speed_mps: f64,
    kind: Kind,
    counts: impl Fn(&Stub, DVec2) -> bool,
    filming: (f64, f32),
) -> Result<Toll> {
    let (mut at_risk, mut hit, mut ran) = (HashMap::new(), HashSet::new(), HashSet::new());
    let (mut surprised, mut heeded, mut heedless): (HashSet<Handle>, HashSet<Handle>, usize) =
        Default::default();
    for step in 0..(line.length_m() / speed_mps / DT_SECONDS) as u32 {
        let at_m = f64::from(step) * DT_SECONDS * speed_mps;
        street.drive(line, at_m, speed_mps)?;
        let way_m = (speed_mps * IN_THE_WAY_SECONDS[kind]).min(line.length_m() - at_m);
        let ahead: Vec<_> =
            (0..=way_m as u32 / 2).map(|count| line.car(at_m + 2.0 * f64::from(count))).collect();
        let (mut is_new, seconds) = (false, street.seconds());
        for stub in street.near(kind, way_m + 10.0).filter(|it| counts(it, line.direction(at_m))) {
            if stub.lane.is_none() || stub.activity == Activity::Braking || stub.speed_mps < 0.1 {
                heeded.insert(stub.handle);
            }
            if let Some(count) = ahead.iter().position(|car| street.depth_m(&stub, car) > 0.0) {
                if step == 0 && 2.0 * (count as f64) < speed_mps * SURPRISE_SECONDS {
                    surprised.insert(stub.handle);
                }
                is_new |= !surprised.contains(&stub.handle);
                at_risk.entry(stub.handle).or_insert(seconds);
            }
            if street.depth_m(&stub, &ahead[0]) > 0.0 && hit.insert(stub.handle) {
                heedless += usize::from(
                    kind == Kind::Vehicle
                        && !heeded.contains(&stub.handle)
                        && !surprised.contains(&stub.handle),
                );
            }
        }
        ran.extend(
            street
                .near(Kind::Person, BYSTANDER_M)
                .filter(|it| it.activity == Activity::Running)
                .map(|it| it.handle),
        );
        if is_new {
            street.film(0.0, filming.0, filming.1);
        }
    }
    Ok(Toll {
        at_risk: at_risk.len() - surprised.len(),
        hit: hit.difference(&surprised).count(),
        unreported: hit.difference(&street.contacts).count(),
        heedless,
        scattered: ran.iter().filter(|it| !at_risk.contains_key(it)).count(),
        horns: street.horns,
        overlaps: street.overlaps(),
        strays: street.strays()?,
    })
}

pub fn pavement(run: Run, speed_mps: f64, film: Option<&mut Film>) -> Result<Toll> {
    let line = run.place(LaneKind::Footway, |lane| {
        straight_on(run.city, lane, 180.0).map(|it| Line::along(&it))
    })?;
    let street = Street::settled(run, line.point(0.0), line.direction(0.0), film)?;
    ram(street, &line, speed_mps, Kind::Person, |_, _| true, (0.5, 36.0))
}

pub fn wrong_way(run: Run, film: Option<&mut Film>) -> Result<Toll> {
    let line = run.place(LaneKind::Road, |lane| {
        straight_on(run.city, lane, 400.0).map(|it| Line::along(&it).reversed())
    })?;
    let street = Street::settled(run, line.point(0.0), line.direction(0.0), film)?;
    let is_oncoming =
        |stub: &Stub, along: DVec2| DVec2::from_angle(stub.heading.into()).dot(along) < -0.5;
    ram(street, &line, 10.0, Kind::Vehicle, is_oncoming, (0.5, 50.0))
}

/// Waits until the light is red, the lane is free, and cross traffic is about to be in the way, and then runs
/// the light. Returns `None` if that situation never arises.
pub fn red_light(run: Run, film: Option<&mut Film>) -> Result<Option<Toll>> {
    const SPEED_MPS: f64 = 15.0;
    const RUN_UP_M: f64 = 45.0;
    const WAITING_SECONDS: f64 = 400.0;
    let crossing = |road: Lane| {
        let through = road
            .next()
            .filter_map(|it| run.city.lane(it))
            .find(|&it| turn(road, it).abs() < 0.3)?;
        let is_fit = through.kind() == LaneKind::Connector
            && through.signal_group() != 0
            && through.conflicts().len() > 3
            && f64::from(road.length_m()) > RUN_UP_M;
        let whole = Line::along(
            &straight_on(run.city, road, road.length_m() + through.length_m() + 5.0)
                .filter(|_| is_fit)?,
        );
        let (from_m, count) = (
            f64::from(road.length_m()) - RUN_UP_M,
            (RUN_UP_M + f64::from(through.length_m())) as u32 + 5,
        );
        Some((
            through.id(),
            Line::new((0..count).map(|metres| whole.point(from_m + f64::from(metres)))),
        ))
    };
    let (through, line) = run.place(LaneKind::Road, crossing)?;
    let mut street = Street::settled(run, line.point(0.0), line.direction(0.0), film)?;
    let is_crossing =
        |stub: &Stub, along: DVec2| DVec2::from_angle(stub.heading.into()).dot(along).abs() < 0.7;
    let will_meet = |street: &Street, stub: &Stub| {
        (RUN_UP_M as u32..line.length_m() as u32).map(f64::from).any(|at_m| {
            let way = DVec2::from_angle(stub.heading.into()) * f64::from(stub.speed_mps) * at_m
                / SPEED_MPS;
            let mut then = *stub;
            then.position = (DVec3::from(stub.position) + way.extend(0.0)).into();
            stub.speed_mps > 3.0 && street.depth_m(&then, &line.car(at_m)) > 0.0
        })
    };
    let is_on_line = |street: &Street, stub: &Stub| {
        (0..RUN_UP_M as u32)
            .step_by(3)
            .any(|at_m| street.depth_m(stub, &line.car(at_m.into())) > 0.0)
    };
    while street.seconds() < WAITING_SECONDS {
        street.world.step(&throng::Input::new(0.1, &[street.player]))?;
        let is_time = street.world.frame().signal(through) == Some(Light::Red)
            && street
                .near(Kind::Vehicle, 110.0)
                .any(|it| is_crossing(&it, line.direction(0.0)) && will_meet(&street, &it))
            && !street.near(Kind::Vehicle, RUN_UP_M + 5.0).any(|it| is_on_line(&street, &it));
        if is_time {
            street.film(1.0, 0.6, 60.0);
            let toll = ram(street, &line, SPEED_MPS, Kind::Vehicle, is_crossing, (0.6, 60.0))?;
            return Ok(Some(Toll { at_risk: 1, hit: toll.hit.min(1), ..toll }));
        }
    }
    Ok(None)
}
