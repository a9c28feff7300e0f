//! Lines the generated streets with buildings. Each has a door, and some have a kiosk in the front wall.

use std::ops::Range;

use glam::{DVec2, DVec3};
use throng::city::{Building, CityPlan, Door, DoorKind, LaneFlags, Seat, Spot};

use super::districts::Land;
use super::streets::Town;
use crate::key::Key;
use crate::line;
use crate::network::Street;
use crate::spans::{self, Span, Spans};

/// From a sidewalk's outer edge to the houses: in town, and where they have front gardens.
const SETBACKS_M: [f64; 2] = [0.9, 3.0];
/// A building keeps this far from the edge of every lane.
const CLEAR_M: f64 = 0.5;
const WIDEST_LANE_M: f64 = 3.0;
const DEPTH_M: f64 = 16.0;
/// The step length, and the maximum number of steps, in the search for the ends of a row of houses.
const STEP_M: f64 = 1.0;
const MAX_STEPS: u32 = 45;
const MIN_FRONTAGE_M: f64 = 6.0;
const KIOSK_CHANCE: f64 = 0.04;
const KIOSK_QUEUE: u16 = 8;
/// A kiosk's position as a share of the frontage, and the distance at which its customer stands.
const KIOSK_SHARE: f64 = 0.15;
const KIOSK_M: f64 = 0.45;

/// A house's frontage, its height range, and its possible door kinds.
fn style(land: Land) -> Option<(f64, Range<f64>, [DoorKind; 3])> {
    use DoorKind::{Home, Office, Shop};
    match land {
        Land::Downtown => Some((22.0, 18.0..60.0, [Shop, Shop, Office])),
        Land::Commercial => Some((20.0, 9.0..21.0, [Shop, Office, Home])),
        Land::Residential => Some((18.0, 6.0..12.0, [Home; 3])),
        Land::Industrial => Some((45.0, 7.0..12.0, [Office; 3])),
        Land::Park => None,
    }
}

/// One side of a street.
struct Front<'a> {
    street: &'a Street,
    /// The offset to the left of the street's centre line.
    offset_m: f64,
}

impl Front<'_> {
    /// The footprint between two stations. Its first side is its front.
    fn lot(&self, [from_m, to_m]: [f64; 2]) -> [DVec3; 4] {
        let [from, to] = [from_m, to_m].map(|it| line::pose_at(&self.street.line, it));
        let back_m = self.offset_m + DEPTH_M.copysign(self.offset_m);
        [
            from.beside(self.offset_m),
            to.beside(self.offset_m),
            to.beside(back_m),
            from.beside(back_m),
        ]
    }
}

pub(super) fn add(town: &Town, plan: &mut CityPlan) {
    let lanes = spans::index(&plan.lanes, |lane| lane.kind.traveller() == throng::Kind::Person);
    for street in town.network.streets.iter().filter(|it| !it.flags.contains(LaneFlags::BRIDGE)) {
        let land = Land::ALL[usize::from(street.zone)];
        let setback_m = SETBACKS_M[usize::from(land == Land::Residential)];
        let offset_m =
            street.sidewalk_offset_m() + f64::from(street.sidewalk_width_m) / 2.0 + setback_m;
        for (side, bank) in [1.0, -1.0].into_iter().zip(&town.banks) {
            if !street.nodes.iter().all(|node| bank.contains(node)) {
                build_row(&Front { street, offset_m: side * offset_m }, land, &lanes, plan);
            }
        }
    }
}

fn build_row(front: &Front, land: Land, lanes: &Spans, plan: &mut CityPlan) -> Option<()> {
    let ((frontage_m, heights_m, kinds), street) = (style(land)?, front.street);
    let is_clear =
        |plan: &CityPlan, stations_m: [f64; 2]| is_clear(&front.lot(stations_m), lanes, plan);
    let length_m = line::length(&street.line);
    let steps = || (0..MAX_STEPS).map(|step| f64::from(step) * STEP_M);
    let first_m = steps().find(|&m| is_clear(plan, [m, m + MIN_FRONTAGE_M]))?;
    let last_m = length_m
        - steps().find(|&m| is_clear(plan, [length_m - m - MIN_FRONTAGE_M, length_m - m]))?;
    // West-east rows take the corner lots.
    let runs_north =
        line::direction(street.line[0], street.line[street.line.len() - 1]).y.abs() > 0.85;
    let (first_m, last_m) =
        if runs_north { (first_m + DEPTH_M, last_m - DEPTH_M) } else { (first_m, last_m) };
    let count = ((last_m - first_m) / frontage_m).round().max(1.0);
    for number in (0..count as u64).filter(|_| last_m - first_m >= MIN_FRONTAGE_M) {
        let stations_m =
            [number, number + 1].map(|it| first_m + (last_m - first_m) * it as f64 / count);
        if is_clear(plan, stations_m) {
            let key = street.key.named("building").with(front.offset_m.to_bits()).with(number);
            let height_m = key.named("height").between(heights_m.start, heights_m.end).round();
            build(
                key,
                front.lot(stations_m),
                height_m as f32,
                kinds[key.named("door").below(3)],
                plan,
            );
        }
    }
    Some(())
}

fn is_clear(lot: &[DVec3; 4], lanes: &Spans, plan: &CityPlan) -> bool {
    let corners = lot.map(DVec3::truncate);
    let bounds = [
        corners.into_iter().fold(DVec2::MAX, DVec2::min),
        corners.into_iter().fold(DVec2::MIN, DVec2::max),
    ];
    lanes.within(bounds, WIDEST_LANE_M + CLEAR_M).all(|span| {
        let clear_m = f64::from(plan.lanes[span.owner].width_m) / 2.0 + CLEAR_M;
        Span::round(0, lot).all(|side| !side.is_within(span, clear_m))
    })
}

fn build(key: Key, lot: [DVec3; 4], height_m: f32, kind: DoorKind, plan: &mut CityPlan) {
    let along = line::direction(lot[0], lot[1]);
    let outward = along.perp() * along.perp().dot(line::direction(lot[3], lot[0])).signum();
    let heading = |way: DVec2| libm::atan2(way.y, way.x) as f32;
    plan.buildings.push(Building::new(key.0, lot.map(line::rounded).into(), height_m));
    plan.doors.push(Door::new(
        key.named("door").0,
        kind,
        line::rounded(lot[0].midpoint(lot[1])),
        heading(outward),
    ));
    if kind == DoorKind::Shop && key.named("kiosk").chance(KIOSK_CHANCE) {
        let place = lot[0].lerp(lot[1], KIOSK_SHARE) + (outward * KIOSK_M).extend(0.0);
        plan.spots.push(Spot::counter(
            key.named("kiosk").0,
            Seat::new(line::rounded(place), heading(-outward)),
            KIOSK_QUEUE,
        ));
    }
}
