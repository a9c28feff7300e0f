//! Applies a page's changes to a world, using the commands that any host has.

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::behaviour::{self, Stimulus, StimulusKind};
use throng::city::Lane;
use throng::demand;
use throng::{Budgets, City, Command, LaneState, Observer, PerKind, Target, World};

use crate::Outcome;
use crate::host::Host;
use crate::request::{Change, Preset};

/// A click selects a lane within this distance.
const REACH_M: f64 = 45.0;
const POLICE_UNITS: u16 = 4;
const MAX_INCIDENTS: usize = 8;

/// An event that is marked on the map for a short time.
#[derive(Clone, Copy)]
pub struct Incident {
    pub position: [f64; 3],
    pub seconds: f64,
    pub is_shot: bool,
}

/// Applies a change, and returns a message for the page.
pub fn apply(
    host: &mut dyn Host,
    change: Change,
    incidents: &mut Vec<Incident>,
) -> Outcome<&'static str> {
    if host.transport().is_some_and(|it| it.is_recording) {
        return Err("a recording cannot be changed".into());
    }
    let world = host.world();
    let incident = match change {
        Change::Gunshot(at) | Change::CallPolice(at) => Some(Incident {
            position: on_the_ground(world.city(), at),
            seconds: world.frame().time_seconds(),
            is_shot: matches!(change, Change::Gunshot(_)),
        }),
        _ => None,
    };
    let (command, message) = match change {
        Change::Hour(hour) => (Command::SetHour { hour }, ""),
        Change::Budgets { dots, stubs, actors } => {
            let budgets = with_totals(world.config().budgets, [dots, stubs, actors]);
            return set_budgets(host, budgets);
        }
        Change::Preset(preset) => return set_budgets(host, budgets_of(preset)),
        Change::BlockLane(at) => return block(host, at),
        Change::Gunshot(at) => {
            let shot = Stimulus::new(StimulusKind::GUNSHOT, on_the_ground(world.city(), at));
            (Command::Behaviour(behaviour::Order::Stimulate(shot)), "A shot was fired.")
        }
        Change::CallPolice(at) => {
            host.provide_responders();
            (call(host.world(), at)?, "The police are on their way.")
        }
        Change::DismissPolice => {
            police(world)?;
            (Command::Demand(demand::Order::CancelCall { level: 0 }), "The police were sent away.")
        }
    };
    submit(host, command)?;
    incidents.extend(incident);
    incidents.drain(..incidents.len().saturating_sub(MAX_INCIDENTS));
    Ok(message)
}

fn submit(host: &mut dyn Host, command: Command) -> Outcome {
    host.world().submit(command)?;
    host.recorder().into_iter().for_each(|(recorder, _)| recorder.submitted(command));
    Ok(())
}

fn budgets_of(preset: Preset) -> Budgets {
    Budgets::preset(match preset {
        Preset::Low => throng::Preset::Low,
        Preset::Medium => throng::Preset::Medium,
        Preset::High => throng::Preset::High,
        Preset::Ultra => throng::Preset::Ultra,
    })
}

/// Keeps the host's share of vehicles, and its other budgets.
fn with_totals(mut budgets: Budgets, [dots, stubs, actors]: [u32; 3]) -> Budgets {
    let split = |before: PerKind<u32>, total: u32| {
        let vehicles =
            (u64::from(total) * u64::from(before.vehicles)).checked_div(before.total().into());
        let vehicles = vehicles.map_or(total / 4, |it| it as u32);
        PerKind::new(total - vehicles, vehicles)
    };
    if actors != budgets.actors.total() {
        budgets.waiting_actors = Budgets::totals(0, 0, actors).waiting_actors;
    }
    (budgets.dots, budgets.stubs, budgets.actors) =
        (split(budgets.dots, dots), split(budgets.stubs, stubs), split(budgets.actors, actors));
    budgets
}

fn set_budgets(host: &mut dyn Host, budgets: Budgets) -> Outcome<&'static str> {
    let mut config = *host.world().config();
    config.budgets = budgets;
    host.world().configure(config)?;
    host.recorder().into_iter().for_each(|(recorder, world)| recorder.configured(world));
    Ok("The budgets are set.")
}

fn block(host: &mut dyn Host, at: [f64; 2]) -> Outcome<&'static str> {
    let world = host.world();
    let (lane, _) = lane_at(world.city(), at, REACH_M).ok_or("no lane is near")?;
    let (state, message) = match world.lane_state(lane.id()) {
        Some(LaneState::Open) => (LaneState::Closed, "The lane is blocked."),
        _ => (LaneState::Open, "The lane is open again."),
    };
    for lane in [Some(lane.id()), lane.twin()].into_iter().flatten() {
        submit(host, Command::SetLane { lane, state })?;
    }
    Ok(message)
}

/// The police are the first response level.
fn police(world: &World) -> Outcome<demand::Responder> {
    Ok(*world.demand().responders.first().ok_or("this world has no response units")?)
}

/// Orders the police to chase the observer nearest to `at`.
fn call(world: &World, at: [f64; 2]) -> Outcome<Command> {
    let count = police(world)?.budget.min(POLICE_UNITS);
    let apart_m = |observer: &Observer| DVec3::from(observer.position).xy().distance(at.into());
    let nearest = world.observers().zip(0..).min_by(|a, b| apart_m(a.0).total_cmp(&apart_m(b.0)));
    let (observer, index) = nearest.ok_or("there is no observer to chase")?;
    let target = Target::observer(if observer.id == 0 { index } else { observer.id });
    Ok(Command::Demand(demand::Order::Pursue { level: 0, count, target }))
}

fn on_the_ground(city: &City, at @ [x, y]: [f64; 2]) -> [f64; 3] {
    [x, y, lane_at(city, at, 4.0 * REACH_M).map_or(0.0, |(_, point)| point.z)]
}

/// The lane that is nearest to a point of the map, at any height, and the nearest point on it.
pub fn lane_at(city: &City, at: [f64; 2], within_m: f64) -> Option<(Lane<'_>, DVec3)> {
    let click = DVec2::from(at);
    let lanes = city.lanes_around(at, within_m).filter(|it| !it.is_reversed());
    let points =
        lanes.flat_map(|lane| lane.fragments().map(move |it| (lane, it))).map(|(lane, it)| {
            let (start, span) =
                (DVec3::from(it.start), DVec3::from(it.end) - DVec3::from(it.start));
            let along = (click - start.xy()).dot(span.xy()) / span.xy().length_squared().max(1e-9);
            (lane, start + span * along.clamp(0.0, 1.0))
        });
    let apart = |point: &DVec3| point.xy().distance(click);
    points.filter(|it| apart(&it.1) <= within_m).min_by(|a, b| apart(&a.1).total_cmp(&apart(&b.1)))
}
