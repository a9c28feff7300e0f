//! The walking experiments. Each one uses only people's positions.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use throng::city::CityPlan;

use super::course::{Attention, Course, add_path};
use crate::page::Result;

const RING_RADIUS_M: f64 = 12.0;
const RING_M: f64 = TAU * RING_RADIUS_M;
const RING_SPANS: u32 = 24;

fn on_ring(turns: f64, z: f64) -> DVec3 {
    (DVec2::from_angle(turns * TAU) * RING_RADIUS_M).extend(z)
}

/// Adds a ring that goes anticlockwise if `way` is 1, and clockwise if it is -1.
fn add_ring(plan: &mut CityPlan, width_m: f64, way: f64, z: f64) {
    let first = plan.lanes.len() as u64;
    for half in 0..2 {
        let corners = half * RING_SPANS / 2..=(half + 1) * RING_SPANS / 2;
        let points =
            corners.map(|corner| on_ring(way * f64::from(corner) / f64::from(RING_SPANS), z));
        add_path(plan, [first + u64::from(half), first + u64::from(1 - half)], width_m, points);
    }
}

/// Returns the mean speed around the ring over `seconds`. `way` returns the sign of each person's direction.
fn ring_speed(course: &mut Course, seconds: u32, way: impl Fn(usize) -> f64) -> Result<f64> {
    let (mut before, mut total_m) = (course.places()?, 0.0);
    for _ in 0..seconds {
        course.run(1.0)?;
        let after = course.places()?;
        let moved = before.iter().zip(&after).map(|(from, to)| from.angle_to(*to) * from.length());
        total_m += moved.enumerate().map(|(number, metres)| way(number) * metres).sum::<f64>();
        before = after;
    }
    Ok(total_m / before.len() as f64 / f64::from(seconds))
}

/// The mean speed of one-way flow at a density.
pub fn corridor(density: f64, attention: Attention) -> Result<f64> {
    const WIDTH_M: f64 = 1.8;
    let mut plan = CityPlan::default();
    add_ring(&mut plan, WIDTH_M, 1.0, 0.0);
    let mut course = Course::new(&plan, attention)?;
    course.fill((density * WIDTH_M * RING_M).round() as usize, |_, fraction| {
        on_ring(fraction, 0.0)
    })?;
    course.run(30.0)?;
    ring_speed(&mut course, 30, |_| 1.0)
}

pub struct Counterflow {
    pub order_before: f64,
    pub order_after: f64,
    pub speed_mps: f64,
    /// For each direction of travel, the people's positions along the ring and across it.
    pub places: [Vec<(f64, f64)>; 2],
}

pub fn counterflow(attention: Attention) -> Result<Counterflow> {
    const WIDTH_M: f64 = 4.0;
    // One ring is slightly above the other, so that a position's height selects the ring.
    let (way, z) =
        (|number: usize| [1.0, -1.0][number % 2], |number: usize| [0.0, 0.3][number % 2]);
    let mut plan = CityPlan::default();
    (0..2).for_each(|number| add_ring(&mut plan, WIDTH_M, way(number), z(number)));
    let mut course = Course::new(&plan, attention)?;
    course.fill((WIDTH_M * RING_M) as usize, |number, fraction| on_ring(fraction, z(number)))?;
    let order_before = order(&course.places()?);
    course.run(50.0)?;
    let speed_mps = ring_speed(&mut course, 10, way)?;
    let places = course.places()?;
    let unrolled = |place: &DVec2| {
        (place.to_angle().rem_euclid(TAU) * RING_RADIUS_M, RING_RADIUS_M - place.length())
    };
    let of_way = |first: usize| places.iter().skip(first).step_by(2).map(unrolled).collect();
    Ok(Counterflow {
        order_before,
        order_after: order(&places),
        speed_mps,
        places: [of_way(0), of_way(1)],
    })
}

/// Returns the order parameter: how well people are sorted into lanes. Even and odd numbers walk in opposite
/// directions.
fn order(places: &[DVec2]) -> f64 {
    let of_one = |own: &DVec2| {
        let is_in_line = |other: &DVec2| {
            (other.length() - own.length()).abs() < 0.3 && other.distance(*own) < 5.0
        };
        let ways = places
            .iter()
            .enumerate()
            .filter(|(_, other)| is_in_line(other))
            .map(|(number, _)| [1.0, -1.0][number % 2]);
        let (sum, count) = ways.fold((0.0_f64, 0.0), |(sum, count), way| (sum + way, count + 1.0));
        (sum / count).powi(2)
    };
    places.iter().map(of_one).sum::<f64>() / places.len() as f64
}

/// Returns the flow through a bottleneck, in people per second per metre of width.
pub fn bottleneck(neck_m: f64, attention: Attention) -> Result<f64> {
    const COUNTED: [usize; 2] = [20, 130];
    const TICK_SECONDS: f64 = 0.1;
    let mut plan = CityPlan::default();
    for (node, xs, width_m) in
        [(0, [-40.0, 0.0], 6.0), (1, [0.0, 3.0], neck_m), (2, [3.0, 400.0], 6.0)]
    {
        add_path(&mut plan, [node, node + 1], width_m, xs.into_iter().map(|x| DVec3::X * x));
    }
    let mut course = Course::new(&plan, attention)?;
    course.fill(150, |_, fraction| DVec3::X * (-5.0 - 20.0 * fraction))?;
    let (mut ticks, mut passed) = (0_u32, 0);
    while passed < COUNTED[1] {
        course.run(TICK_SECONDS)?;
        let places = course.places()?;
        if places.iter().any(|place| (0.3..2.7).contains(&place.x) && place.y.abs() > neck_m / 2.0)
        {
            return Err("a pedestrian is inside the wall of the bottleneck".into());
        }
        ticks += u32::from(passed >= COUNTED[0]);
        passed = places.iter().filter(|place| place.x > 1.5).count();
        if ticks > 6000 {
            return Err("the bottleneck is jammed".into());
        }
    }
    Ok((COUNTED[1] - COUNTED[0]) as f64 / (f64::from(ticks) * TICK_SECONDS) / neck_m)
}
