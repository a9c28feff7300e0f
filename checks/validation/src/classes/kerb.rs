//! Measures cars that park and drive off, seen from a street with parking slots.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;
use throng::city::LaneFlags;
use throng::{Budgets, City, EventKind, Handle, Kind, Lights};

use super::street::Street;
use crate::page::Result;
use throng::Activity;

const NEAR_M: f64 = 130.0;
/// A driver has walked off, or a car has been driven away, once it is this far from the slot.
const AWAY_M: f64 = 15.0;

#[derive(Debug, Default)]
pub struct Kerb {
    /// The number of cars whose driver got out and walked off. The next field counts those of them that had indicated.
    pub parked: u32,
    pub indicated: u32,
    /// The number of cars that a person got into and drove away.
    pub driven_off: u32,
    /// The number of parked cars near the observer: the first count, then the minimum and maximum of the counts
    /// made each minute.
    pub filled: [usize; 3],
    pub pops: u64,
}

pub fn watch(city: &Arc<City>, hours: f64, step_seconds: f64) -> Result<Kerb> {
    let strips = city
        .lanes()
        .filter(|lane| lane.flags().contains(LaneFlags::PARKING) && lane.length_m() > 60.0);
    let place = strips
        .filter_map(|lane| lane.points().next())
        .min_by_key(|&it| DVec3::from(it).length() as u32);
    let kerb = city
        .nearest_lane(place.ok_or("no street has slots")?, Kind::Person, 60.0)
        .ok_or("no footway is near")?;
    let mut street = Street::new(city, kerb.position, |config| {
        (config.hour, config.day_speed, config.budgets) = (12.0, 1.0, Budgets::default());
    })?;
    (street.step_seconds, street.pops) = (step_seconds, Some(0));
    let (mut kerb, mut indicated_at) =
        (Kerb { filled: [0, usize::MAX, 0], ..Kerb::default() }, HashMap::new());
    // People who have got out, and cars that a person has got into. Each has its slot and whether the car indicated.
    let mut leaving: HashMap<Handle, (DVec3, bool)> = HashMap::new();
    while street.seconds() < 3600.0 * hours {
        street.look_round();
        street.step()?;
        let (world, now) = (&street.world, street.seconds());
        indicated_at.extend(
            world
                .frame()
                .vehicles()
                .iter()
                .filter(|it| it.lights.contains(Lights::RIGHT))
                .map(|it| (it.stub, now)),
        );
        indicated_at.retain(|_, at| now - *at < 30.0);
        for event in world.frame().events() {
            let (vehicle, leaver) = match event.kind {
                EventKind::GotOut { vehicle, .. } => (vehicle, event.stub),
                EventKind::GotIn { vehicle, .. } => (vehicle, vehicle),
                _ => continue,
            };
            let is_counted = |slot: [f64; 3]| leaving.values().any(|it| it.0 == slot.into());
            if let Some(car) = world.stub(vehicle).filter(|it| {
                it.lane.is_none() && it.activity == Activity::Standing && !is_counted(it.position)
            }) {
                leaving.insert(leaver, (car.position.into(), indicated_at.contains_key(&vehicle)));
            }
        }
        leaving.retain(|&stub, &mut (slot, has_indicated)| {
            let Some(stub) = world.stub(stub) else { return false };
            let is_away = slot.distance(stub.position.into()) > AWAY_M;
            kerb.driven_off += u32::from(is_away && stub.kind == Kind::Vehicle);
            kerb.parked += u32::from(is_away && stub.kind == Kind::Person);
            kerb.indicated += u32::from(is_away && stub.kind == Kind::Person && has_indicated);
            !is_away
        });
        if now % 60.0 < step_seconds && now > 30.0 {
            let resting = street
                .vehicles()
                .filter(|it| it.lane.is_none() && it.activity == Activity::Standing)
                .map(|it| it.position);
            let cars = world.frame().parked_cars().iter().map(|it| it.position).chain(resting);
            let (count, [first, least, most]) =
                (cars.filter(|&it| street.eye.distance(it.into()) < NEAR_M).count(), kerb.filled);
            kerb.filled =
                [if most == 0 { count } else { first }, least.min(count), most.max(count)];
        }
    }
    Ok(Kerb { pops: street.pops.unwrap_or(0), ..kerb })
}
