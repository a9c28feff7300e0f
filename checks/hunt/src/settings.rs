//! Random settings and demand.

use throng::demand::{
    Archetype, ArchetypeKind, Community, Demand, Entry, Habitat, Medium, Prop, Responder, Scenario,
    Spot, TimePhase,
};
use throng::{Budgets, Config, DotOutput, Kind, PerKind, Rate};

use crate::dice::Dice;
use crate::town::Town;

pub const ARCHETYPES: u16 = 6;
const WALKER: u16 = 0;
const VENDOR: u16 = 1;
const POLICE: u16 = 2;
const POLICE_CAR: u16 = 3;
const PIGEON: u16 = 4;
const CRATE: u16 = 5;

/// Returns settings under which a town can fill. Settings that are fixed at creation are copied from `first`.
pub fn calm(first: &Config) -> Config {
    let mut config = Config::default();
    (config.seed, config.tag, config.hour) = (first.seed, first.tag, first.hour);
    (config.driving.bus_share, config.buildings) = (first.driving.bus_share, first.buildings);
    config.concealment.fade_seconds = first.concealment.fade_seconds;
    (config.dot_output, config.day_speed) = (DotOutput::All, 0.0);
    config.budgets = Budgets::totals(1200, 600, 24);
    config.density.per_km = PerKind::new(20.0, 8.0);
    (config.ranges.stubs_m, config.ranges.dots_m) = (PerKind::both(140.0), PerKind::both(3000.0));
    config.limits.max_step_seconds = 0.5;
    config
}

pub fn first(dice: &mut Dice) -> Config {
    let mut config = Config::default();
    (config.seed, config.tag) = (dice.bits(), dice.pick(&[0, 7, 32_767]));
    config.buildings = !dice.one_in(4);
    config.hour = dice.seldom(12.0, &[0.0, 8.5, 23.99]);
    config.driving.bus_share = dice.pick(&[0.0, 0.05, 0.3]);
    config.concealment.fade_seconds = dice.seldom(0.7, &[0.5, 3.0]);
    random(&config, dice)
}

pub fn random(first: &Config, dice: &mut Dice) -> Config {
    let mut config = calm(first);
    config.day_speed = dice.seldom(1.0, &[0.0, 720.0]);
    config.vets_spawns = dice.one_in(3);
    let budgets = &mut config.budgets;
    *budgets = Budgets::totals(
        dice.seldom(500, &[0, 5, 60]),
        dice.seldom(250, &[0, 5, 40]),
        dice.seldom(24, &[0, 1, 100]),
    );
    budgets.waiting_actors = dice.seldom(budgets.waiting_actors, &[PerKind::both(0)]);
    budgets.occupants = dice.seldom(budgets.occupants, &[0, 3, 100]);
    budgets.memory_scale = dice.seldom(1.0, &[0.5, 0.9]);
    config.density.per_km =
        PerKind::new(dice.seldom(20.0, &[0.0, 2.0, 200.0]), dice.seldom(10.0, &[0.0, 1.0, 90.0]));
    config.ranges.stubs_m = PerKind::both(dice.seldom(140.0, &[1.0, 250.0, 200_000.0]));
    config.ranges.dots_m = PerKind::both(dice.seldom(700.0, &[1.0, 200.0]));
    config.ranges.grow_to_budget = dice.one_in(4);
    config.vehicles.parked_share = dice.seldom(0.2, &[0.0, 1.0]);
    config.concealment.stuck_seconds = dice.seldom(45.0, &[2.0]);
    config.concealment.memory_seconds = dice.seldom(15.0, &[0.0]);
    config.actors.pool = dice.pick(&[0, 0, 1, 8]);
    config.actors.timeout_seconds = dice.pick(&[0.5, 10.0]);
    config.actors.retry_seconds = dice.pick(&[0.5, 10.0]);
    let limits = &mut config.limits;
    limits.events = dice.seldom(9000, &[8, 50]);
    limits.pending_spawns = dice.seldom(100, &[0, 3]);
    limits.shelved = dice.seldom(99, &[0, 2]);
    limits.hosted = dice.seldom(64, &[0, 2]);
    limits.actors_in_flight = dice.seldom(32, &[1, 2]);
    limits.max_step_seconds = dice.pick(&[0.1, 0.5]);
    limits.reuse_delay_seconds = dice.seldom(1.0, &[0.0, 5.0]);
    limits.spawn_timeout_seconds = dice.pick(&[1.0, 10.0]);
    for rate in [&mut limits.spawns, &mut limits.deletes, &mut limits.dot_changes] {
        *rate = dice.seldom(Rate::new(9000.0, 200), &[Rate::new(20.0, 1)]);
    }
    config
}

/// Sets one group of budgets, or all of them, to zero.
pub fn drop_budgets(budgets: &mut Budgets, dice: &mut Dice) {
    match dice.below(6) {
        0 => budgets.dots = PerKind::both(0),
        1 => budgets.stubs = PerKind::both(0),
        2 => budgets.actors = PerKind::both(0),
        3 => (budgets.occupants, budgets.parked_cars) = (0, 0),
        4 => (budgets.real_vehicles, budgets.dummy_vehicles) = (0, 0),
        _ => budgets.memory_scale = 0.0,
    }
}

/// Returns a demand with only the vehicle classes, which stay the same for a whole game. It has every built-in
/// class if the town has lanes for them.
pub fn plain_demand(town: &Town) -> Demand {
    let mut demand = Demand::default();
    if town.map.plan.all_modes {
        demand.classes = throng::VehicleClass::town();
    }
    demand
}

/// Returns a random demand of every kind. Names and ids are reused, so that members and props survive a change.
pub fn demand(town: &Town, dice: &mut Dice) -> Demand {
    use ArchetypeKind::{Animal, Person, Vehicle};
    let mut demand = plain_demand(town);
    demand.classes.iter_mut().for_each(|class| class.share *= dice.seldom(1.0, &[0.0, 10.0]));
    let kinds = [Person, Person, Person, Vehicle, Animal, ArchetypeKind::Prop];
    demand.archetypes = kinds.map(|kind| Archetype::new("", kind, 0.0)).into();
    demand.archetypes[usize::from(WALKER)].weight = 1.0;
    let (archetype, kind) = dice.seldom((VENDOR, Kind::Person), &[(POLICE_CAR, Kind::Vehicle)]);
    let phases = [6.0, 12.5, 15.0].into_iter().take(1 + dice.below(3)).map(|hour| {
        let spots = (0..=dice.below(3)).map(|_| Spot::new(town.place_for(kind, dice))).collect();
        TimePhase::new(hour, dice.pick(&[0, 1, 5]), spots)
    });
    let phases = phases.collect();
    let entry = Entry::new("vendors", archetype, phases);
    demand.communities.extend((!dice.one_in(4)).then(|| Community::new("market", vec![entry])));
    for _ in 0..dice.below(3) {
        let mut scenario = Scenario::new(Spot::new(town.place_for(Kind::Person, dice)), WALKER);
        (scenario.stay_seconds, scenario.cooldown_seconds) = (dice.pick(&[2.0, 60.0]), 1.0);
        demand.scenarios.push(scenario);
    }
    for medium in [Medium::Ground, Medium::Water, Medium::Air].into_iter().take(dice.below(4)) {
        demand.habitats.push(Habitat::new(medium, town.point(dice), PIGEON, 4));
    }
    demand.responders = vec![Responder::new(POLICE, 4), Responder::new(POLICE_CAR, 2)];
    demand.responders.truncate(dice.below(5));
    demand.props =
        (0..dice.below(8) as u64).map(|id| Prop::new(id, town.point(dice), CRATE)).collect();
    demand.budgets.changes = dice.pick(&[1, 16]);
    demand
}
