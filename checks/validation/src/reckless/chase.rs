//! Four police cars chase a player who drives laps of a block and then stops.

use throng::city::{Lane, LaneKind};
use throng::demand::{Archetype, ArchetypeKind, Demand, Order, Responder};
use throng::{City, Command, EventKind, Kind, Target};

use super::street::{DT_SECONDS, Line, Run, Street, turn};
use crate::film::Film;
use crate::page::Result;

const LAPPING_SECONDS: f64 = 120.0;
const STOPPED_SECONDS: f64 = 40.0;
const CLOSE_M: f64 = 30.0;

#[derive(Debug)]
pub struct Chase {
    /// The time until a police car first comes close. Infinite if none does.
    pub first_seconds: f64,
    /// The share of the remaining time for which a police car is close.
    pub close_share: f64,
    pub overlaps: usize,
    /// The number of vehicles that pulled aside.
    pub made_way: usize,
    /// The number of officers who got out after the player had stopped.
    pub got_out: usize,
}

/// Returns the route around a block, found by always turning right.
fn block<'a>(city: &'a City, first: Lane<'a>) -> Option<Line> {
    let mut lanes = vec![first];
    while lanes.len() < 80 {
        let last = lanes[lanes.len() - 1];
        let next =
            last.next().filter_map(|it| city.lane(it)).filter(|&it| turn(last, it).abs() < 2.2);
        let next = next.min_by(|a, b| turn(last, *a).total_cmp(&turn(last, *b)))?;
        if next.id() == first.id() {
            return Some(Line::along(&lanes))
                .filter(|line| (300.0..1200.0).contains(&line.length_m()));
        }
        lanes.push(next);
    }
    None
}

pub fn chase(run: Run, speed_mps: f64, film: Option<&mut Film>) -> Result<Chase> {
    let line = run.place(LaneKind::Road, |lane| block(run.city, lane))?;
    let mut street = Street::settled(run, line.point(0.0), line.direction(0.0), film)?;
    let mut demand = Demand::default();
    demand.archetypes = vec![
        Archetype::new("person", ArchetypeKind::Person, 1.0),
        Archetype::new("car", ArchetypeKind::Vehicle, 1.0),
        Archetype::new("police", ArchetypeKind::Vehicle, 0.0),
    ];
    demand.responders = vec![Responder::new(2, 4)];
    street.world.set_demand(demand)?;
    street.world.submit(Command::Demand(Order::Pursue {
        level: 0,
        count: 4,
        target: Target::observer(0),
    }))?;
    let (mut closeness, mut made_way, mut at_m) =
        (Vec::new(), std::collections::HashSet::new(), 0.0);
    for _ in 0..(LAPPING_SECONDS / DT_SECONDS) as u32 {
        at_m = (at_m + speed_mps * DT_SECONDS) % line.length_m();
        street.drive(&line, at_m, speed_mps)?;
        let is_close = street
            .near(Kind::Vehicle, CLOSE_M)
            .any(|it| street.world.responders(0).any(|unit| unit == it.handle));
        closeness.push(is_close);
        let makes_way = |it: &throng::Stub| {
            street
                .world
                .tasks(it.handle)
                .any(|it| it.task.kind == throng::behaviour::TaskKind::MakeWay)
        };
        made_way.extend(street.near(Kind::Vehicle, 80.0).filter(makes_way).map(|it| it.handle));
        if is_close {
            street.film(12.0, 2.0, 90.0);
        }
    }
    let (overlaps, mut got_out) = (street.overlaps(), 0);
    for _ in 0..(STOPPED_SECONDS / DT_SECONDS) as u32 {
        street.drive(&line, at_m, 0.0)?;
        let is_officer = |it: &&throng::Event| matches!(it.kind, EventKind::GotOut { vehicle, .. } if street.world.responders(0).any(|unit| unit == vehicle));
        got_out += street.world.frame().events().iter().filter(is_officer).count();
    }
    street.world.validate()?;
    let first = closeness.iter().position(|&is_close| is_close);
    let after = &closeness[first.unwrap_or(0)..];
    let close_share =
        after.iter().filter(|&&is_close| is_close).count() as f64 / after.len() as f64;
    Ok(Chase {
        first_seconds: first.map_or(f64::INFINITY, |step| step as f64 * DT_SECONDS),
        close_share,
        overlaps,
        made_way: made_way.len(),
        got_out,
    })
}
