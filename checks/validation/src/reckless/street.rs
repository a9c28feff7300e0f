//! A player in a car, in a street whose traffic has had time to settle.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::city::{Lane, LaneKind};
use throng::{
    Activity, Body, City, Config, EventKind, Handle, Input, Kind, Locomotion, Observer, PerKind,
    Stub, World,
};
use throng_audit::{Auditor, Fault, Footprint};

use crate::film::Film;
use crate::page::Result;
use crate::rush_hour::busiest_place;

pub const DT_SECONDS: f64 = 1.0 / 30.0;
pub const CAR_M: [f32; 2] = [4.5, 1.8];
const SETTLING_SECONDS: f64 = 15.0;
const EYE_M: f64 = 1.3;
/// Stubs further above or below the car than this are on another level.
const LEVEL_M: f64 = 1.5;
/// A car's heading is the direction of a chord of its line with this length.
const CHORD_M: f64 = 3.0;

/// One run. With `is_harmless`, no member reacts to the player, which provides the baseline figures.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub city: &'a Arc<City>,
    pub seed: u64,
    pub is_harmless: bool,
}

/// A line to drive along.
#[derive(Clone)]
pub struct Line(Vec<(f64, DVec3)>);

impl Line {
    pub fn new(points: impl IntoIterator<Item = DVec3>) -> Self {
        let mut line: Vec<(f64, DVec3)> = Vec::new();
        for point in points {
            match line.last() {
                Some(&(at_m, last)) if last.distance(point) > 0.01 => {
                    line.push((at_m + last.distance(point), point))
                }
                Some(_) => {}
                None => line.push((0.0, point)),
            }
        }
        Self(line)
    }

    pub fn along<'a>(lanes: impl IntoIterator<Item = &'a Lane<'a>>) -> Self {
        Self::new(lanes.into_iter().flat_map(|lane| lane.points()).map(DVec3::from))
    }

    pub fn reversed(&self) -> Self {
        Self::new(self.0.iter().rev().map(|it| it.1))
    }

    pub fn length_m(&self) -> f64 {
        self.0.last().map_or(0.0, |it| it.0)
    }

    pub fn point(&self, at_m: f64) -> DVec3 {
        let next = self.0.partition_point(|it| it.0 <= at_m).clamp(1, self.0.len() - 1);
        let [(from_m, from), (to_m, to)] = [self.0[next - 1], self.0[next]];
        from.lerp(to, (at_m - from_m) / (to_m - from_m))
    }

    pub fn direction(&self, at_m: f64) -> DVec2 {
        (self.point(at_m + CHORD_M / 2.0) - self.point(at_m - CHORD_M / 2.0))
            .xy()
            .normalize_or(DVec2::X)
    }

    pub fn car(&self, at_m: f64) -> Footprint {
        Footprint::new(self.point(at_m).into(), self.direction(at_m).to_angle() as f32, CAR_M)
    }
}

fn directions(lane: Lane) -> [DVec2; 2] {
    let line = Line::along([&lane]);
    [0.0, line.length_m()].map(|at_m| line.direction(at_m))
}

/// Returns the anticlockwise change of direction from the end of one lane to the end of the next.
pub fn turn(from: Lane, to: Lane) -> f64 {
    directions(from)[1].angle_to(directions(to)[1])
}

/// Returns the straightest sequence of lanes from `first` that covers `length_m`, or `None` if it reaches a
/// corner first.
pub fn straight_on<'a>(city: &'a City, first: Lane<'a>, length_m: f32) -> Option<Vec<Lane<'a>>> {
    let mut lanes = vec![first];
    while lanes.iter().map(|it| it.length_m()).sum::<f32>() < length_m {
        let last = lanes[lanes.len() - 1];
        let next = last.next().filter_map(|it| city.lane(it)).filter(|&it| {
            turn(last, it).abs() < 0.5 && directions(last)[1].dot(directions(it)[0]) > 0.7
        });
        lanes.push(next.min_by(|a, b| turn(last, *a).abs().total_cmp(&turn(last, *b).abs()))?);
    }
    Some(lanes)
}

impl<'a> Run<'a> {
    /// Returns the first result of `try_lane` on the lanes near the busiest place. Each seed tries the lanes in
    /// a different order.
    pub fn place<T>(
        &self,
        kind: LaneKind,
        try_lane: impl FnMut(Lane<'a>) -> Option<T>,
    ) -> Result<T> {
        let centre = DVec3::from(busiest_place(self.city)).xy();
        let mut lanes: Vec<_> = self
            .city
            .lanes_around(centre.into(), 350.0)
            .filter(|it| it.kind() == kind && it.length_m() > 15.0)
            .collect();
        lanes.sort_by_key(|lane| {
            (u64::from(lane.id().to_bits()) + 1)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(2 * self.seed + 1))
        });
        Ok(lanes
            .into_iter()
            .find_map(try_lane)
            .ok_or("the city has no suitable place for this trial")?)
    }
}

pub struct Street<'a> {
    pub world: World,
    pub player: Observer,
    pub auditor: Auditor,
    /// The stubs that have had a contact event. The next field is the number of horns sounded.
    pub contacts: HashSet<Handle>,
    pub horns: usize,
    /// Takes a picture at each of the times in `shots`.
    film: Option<&'a mut Film>,
    shots: Vec<f64>,
    across_m: f32,
}

impl<'a> Street<'a> {
    /// Lets the street settle while the player, who has no body yet, watches from `place`.
    pub fn settled(
        run: Run,
        place: DVec3,
        facing: DVec2,
        film: Option<&'a mut Film>,
    ) -> Result<Self> {
        let mut config = Config::default();
        (config.seed, config.hour, config.day_speed) = (run.seed, 12.0, 0.0);
        (config.budgets.actors, config.ranges.dots_m) =
            (PerKind::both(0), PerKind::new(250.0, 600.0));
        let mut player =
            Observer::new((place + EYE_M * DVec3::Z).into(), facing.extend(0.0).as_vec3().into());
        (player.body_m, player.locomotion, player.is_harmless) =
            ([0.0; 2], Locomotion::Driving, run.is_harmless);
        let mut world = World::new(Arc::clone(run.city), config)?;
        while world.frame().time_seconds() < SETTLING_SECONDS {
            world.step(&Input::new(0.1, &[player]))?;
        }
        Ok(Self {
            world,
            player,
            auditor: Auditor::default(),
            contacts: HashSet::new(),
            horns: 0,
            film,
            shots: Vec::new(),
            across_m: 0.0,
        })
    }

    pub fn seconds(&self) -> f64 {
        self.world.frame().time_seconds()
    }

    /// Schedules six pictures of the player, `apart_seconds` apart and starting after `after_seconds`. Does
    /// nothing if pictures are already scheduled or taken.
    pub fn film(&mut self, after_seconds: f64, apart_seconds: f64, across_m: f32) {
        if self.film.as_ref().is_some_and(|film| film.is_empty()) && self.shots.is_empty() {
            self.shots = (0..6)
                .rev()
                .map(|shot| self.seconds() + after_seconds + apart_seconds * f64::from(shot))
                .collect();
            self.across_m = across_m;
        }
    }

    /// Puts the player's car on a line, and takes a step.
    pub fn drive(&mut self, line: &Line, at_m: f64, speed_mps: f64) -> Result<()> {
        let direction = line.direction(at_m).extend(0.0);
        self.put(line.point(at_m), direction * speed_mps);
        (self.player.facing, self.player.body_m) = (direction.as_vec3().into(), CAR_M);
        self.step()
    }

    pub fn put(&mut self, place: DVec3, velocity: DVec3) {
        self.player.position = (place + EYE_M * DVec3::Z).into();
        (self.player.eye, self.player.velocity) = (self.player.position, velocity.as_vec3().into());
    }

    pub fn step(&mut self) -> Result<()> {
        for event in self.world.step(&Input::new(DT_SECONDS, &[self.player]))?.events() {
            match event.kind {
                EventKind::Contact { .. } => _ = self.contacts.insert(event.stub),
                EventKind::Horn => self.horns += 1,
                _ => {}
            }
        }
        self.auditor.watch(&self.world, [0.0; 3]);
        let (now, Observer { position: [x, y, z], facing, body_m: [length_m, width_m], .. }) =
            (self.seconds(), self.player);
        if let Some(film) = &mut self.film
            && self.shots.pop_if(|at| *at <= now).is_some()
        {
            let centre =
                [0, 1].map(|axis| [x, y][axis] + f64::from(facing[axis] * self.across_m) / 8.0);
            film.shoot(&self.world, centre, self.across_m)?;
            film.add_body(
                &Body::new([x, y, z], facing[1].atan2(facing[0]), length_m, width_m),
                centre,
                self.across_m,
            );
        }
        Ok(())
    }

    /// The living stubs of a kind that are in the street near the player.
    pub fn near(&self, kind: Kind, radius_m: f64) -> impl Iterator<Item = Stub> {
        let (stubs, z) = (
            self.world.stubs_within(self.player.position, radius_m),
            self.player.position[2] - EYE_M,
        );
        let is_about = move |it: &Stub| {
            it.kind == kind
                && it.vehicle.is_none()
                && it.retired.is_none()
                && it.activity != Activity::Dead
                && (it.position[2] - z).abs() < 2.5 + radius_m / 20.0
        };
        stubs.filter_map(|stub| self.world.stub(stub)).filter(is_about)
    }

    /// Returns how deep a stub is inside a box.
    pub fn depth_m(&self, stub: &Stub, car: &Footprint) -> f64 {
        match stub.kind {
            _ if (stub.position[2] - car.middle.z).abs() > LEVEL_M => f64::MIN,
            Kind::Person => car.depth_m(DVec3::from(stub.position).xy()),
            _ => Footprint::of(&self.world, stub).overlap_m(car),
        }
    }

    /// Returns the number of pairs of stubs that have overlapped.
    pub fn overlaps(&self) -> usize {
        let all = [Fault::VehiclesOverlap, Fault::PersonInVehicle]
            .into_iter()
            .flat_map(|fault| self.auditor.findings(fault));
        all.count()
    }

    /// Removes the player's body and runs for two minutes. Returns the number of stubs that were off the lanes
    /// for all of the last 30 s.
    pub fn strays(&mut self) -> Result<usize> {
        (self.player.body_m, self.player.velocity, self.player.fov_deg) =
            ([0.0; 2], [0.0; 3], 360.0);
        let mut strays: Option<HashSet<Handle>> = None;
        for tenth in 0..1200 {
            self.world.step(&Input::new(0.1, &[self.player]))?;
            if tenth >= 900 && tenth % 10 == 0 {
                let is_stray = |it: &Stub| {
                    it.lane.is_none()
                        && it.vehicle.is_none()
                        && it.activity != Activity::Dead
                        && strays.as_ref().is_none_or(|known| known.contains(&it.handle))
                };
                strays = Some(self.world.stubs().filter(is_stray).map(|it| it.handle).collect());
            }
        }
        self.world.validate()?;
        Ok(strays.map_or(0, |strays| strays.len()))
    }
}
