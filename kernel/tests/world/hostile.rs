//! A seeded host that does everything it may, in any order, while the books are checked.

use std::collections::HashMap;

use throng::city::{CityPlan, LaneFlags, LaneKind, WorkPoint, WorkPointKind};
use throng::*;

use crate::support::*;

const BUS_SHARE: f32 = 0.2;
const STOPS: [[f64; 2]; 3] = [[50.0, -6.0], [-50.0, 6.0], [150.0, 106.0]];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound.max(1)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn point(&mut self) -> [f64; 3] {
        [self.below(900) as f64 - 450.0, self.below(900) as f64 - 450.0, 0.0]
    }
}

/// A small grid, with loops, stubs of lane, upright lanes and very wide ones thrown over it.
fn odd_city(random: &mut Random) -> CityPlan {
    let mut plan = cities::grid_plan(3, [0.0; 2]);
    for ([x, y], id) in STOPS.into_iter().zip(2..) {
        plan.work_points.push(WorkPoint::new(id, WorkPointKind::BusStop, [x, y, 0.0], 4));
    }
    for _ in 0..40 {
        let kind =
            random.pick(&[LaneKind::Footway, LaneKind::Steps, LaneKind::Road, LaneKind::Connector]);
        let ([x, y, _], size) = (random.point(), random.pick(&[0.06, 0.3, 3.0, 200.0]));
        let corners = [[x, y], [x + size, y], [x + size, y + size], [x, y]];
        let (width_m, speed_limit_mps, rise) =
            (random.pick(&[0.5, 50.0]), random.pick(&[0.5, 100.0]), random.pick(&[0.0, 120.0]));
        for side in corners.windows(2).take(1 + random.below(3)) {
            let lane = cities::add(&mut plan, kind, side);
            (lane.width_m, lane.speed_limit_mps, lane.busyness) =
                (width_m, speed_limit_mps, random.pick(&[0.0, 1.0, 100.0]));
            lane.flags = LaneFlags::PARKING;
            lane.points.insert(1, [side[0][0], side[0][1], rise]);
            (lane.from, lane.to) = (lane.from ^ size.to_bits(), lane.to ^ size.to_bits());
        }
    }
    plan
}

fn reconfigure(config: &mut Config, random: &mut Random) {
    config.budgets = Budgets::totals(
        random.pick(&[0, 5, 3000]),
        random.pick(&[0, 5, 100, 1500]),
        random.pick(&[0, 1, 60]),
    );
    config.budgets.waiting_actors = PerKind::both(random.pick(&[0, 9]));
    config.density.per_km =
        PerKind::new(random.pick(&[0.0, 60.0, 5000.0]), random.pick(&[0.0, 18.0, 200.0]));
    config.dot_output =
        random.pick(&[DotOutput::All, DotOutput::InView, DotOutput::Motion, DotOutput::None]);
    config.budgets.occupants = random.pick(&[0, 3, 200]);
    (config.budgets.real_vehicles, config.budgets.dummy_vehicles) =
        (random.pick(&[0, 4]), random.pick(&[0, 2, 100]));
    (config.vehicles.dummy_m, config.vehicles.parked_m) =
        (random.pick(&[0.0, 140.0, 2000.0]), random.pick(&[0.0, 2000.0]));
    (config.vehicles.parked_share, config.driving.bus_share) =
        (random.pick(&[0.0, 0.5, 1.0]), BUS_SHARE);
    config.vets_spawns = random.pick(&[true, false, false]);
    config.ranges.grow_to_budget = random.pick(&[true, false]);
    config.ranges.stubs_m = PerKind::both(random.pick(&[1.0, 250.0, 200_000.0]));
    let limits = &mut config.limits;
    (limits.events, limits.observers, limits.max_step_seconds) =
        (random.pick(&[8, 50, 9000]), random.pick(&[3, 64, 200]), 0.5);
    (limits.reuse_delay_seconds, limits.spawn_timeout_seconds, limits.pending_spawns) =
        (random.pick(&[0.0, 5.0]), 1.0, random.pick(&[0, 3, 100]));
    [limits.spawns, limits.deletes, limits.dot_changes] =
        [(); 3].map(|()| random.pick(&[Rate::new(20.0, 1), Rate::new(1.0e5, 2000)]));
}

fn command(host: &Host, random: &mut Random, stubs: &[Handle]) -> Command {
    let (city, stub, force) = (host.world.city(), random.pick(stubs), random.pick(&[true, false]));
    let priority = random.pick(&[Priority::Background, Priority::Community, Priority::Story]);
    let mut spawn = Spawn::new(random.pick(&Kind::ON_LANES), priority, random.point());
    (spawn.id, spawn.force) =
        (random.pick(&[StubId(0), StubId::fixed(1), StubId::fixed(2)]), force);
    let token = host
        .open_tokens
        .iter()
        .copied()
        .min_by_key(|token| token.to_bits() ^ random.0 >> 16)
        .unwrap_or_default();
    let lane = city.lanes().nth(random.below(city.lane_count())).unwrap().id();
    let control = random.pick(&[Control::Throng, Control::Steered, Control::Host]);
    let near = host.world.stub(stub).map_or([0.0; 3], |stub| stub.position);
    let position = random.pick(&[near, [near[0] + 1.0, near[1], 0.0], spawn.position]);
    spawn.is_hosts = random.below(8) == 0;
    let frame = host.world.frame();
    let vehicle =
        frame.vehicles().get(random.below(frame.vehicles().len() + 1)).map_or(stub, |it| it.stub);
    let stub =
        host.world.occupants(vehicle).next().filter(|_| random.below(4) == 0).unwrap_or(stub);
    match random.below(620) {
        520..560 => Command::GetOut { stub: vehicle, count: random.pick(&[0, 1, 255]) },
        560..590 => Command::SetVehicleFlags {
            stub: vehicle,
            flags: VehicleFlags::from_bits_retain(random.below(40) as u8),
        },
        590..605 => {
            Command::TakeParkedCar { car: frame.parked_cars().last().map_or(0, |car| car.id) }
        }
        605.. => Command::Despawn { stub: vehicle, force },
        400..450 => Command::SetControl { stub, control },
        450..480 => {
            Command::Report { stub, body: Body::new(position, 1.0, random.pick(&[0.0, 40.0]), 2.0) }
        }
        480..490 => Command::AddWaypoint { stub, position },
        490..500 => Command::Pin { stub, pinned: force },
        500..510 => Command::CorrectHeight { stub, z: near[2] + 2.0 },
        510..520 => Command::VetoSpawn { index: random.below(3) as u32 },
        0 => Command::Reset,
        1..100 => Command::Spawn(spawn),
        100..170 => Command::Despawn {
            stub: host.world.stub_by_id(spawn.id).map_or(stub, |stub| stub.handle),
            force,
        },
        170..200 => Command::AdviseRemoval { stub, reason: random.pick(Reason::ALL) },
        200..230 => Command::SetPriority { stub, priority },
        230..260 => Command::Reserve { stub, work_point: city.work_points().next().unwrap().0 },
        260..300 => Command::Cancel { token },
        300..320 => Command::ActorFailed { token },
        320..330 => Command::SetHour { hour: random.below(25) as f32 },
        330..340 => Command::SetCellLoaded { cell: lane.cell(), loaded: random.below(4) > 0 },
        _ => Command::SetLane {
            lane,
            state: random.pick(&[
                LaneState::Open,
                LaneState::Open,
                LaneState::Held,
                LaneState::Closed,
            ]),
        },
    }
}

fn observer(random: &mut Random) -> Observer {
    let mut observer = Observer::new(
        random.point(),
        random.pick(&[[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [-1.0, 5.0, 1.0]]),
    );
    observer.eye = random.pick(&[observer.eye, observer.eye, [1.0e6, -1.0e6, 0.0]]);
    observer.eye = observer.eye.map(|coordinate| coordinate * 0.5);
    observer.velocity = [random.pick(&[0.0, -14.0, 900.0]), 0.0, 0.0];
    (observer.fov_deg, observer.view_m, observer.cut) = (
        random.pick(&[1.0, 90.0, 360.0]),
        random.pick(&[0.0, 300.0, 200_000.0]),
        random.pick(&[true, false]),
    );
    observer
}

fn check_books(host: &Host) {
    let (stats, stubs) = (host.stats(), host.world.stubs().collect::<Vec<_>>());
    let mut vehicles: HashMap<_, Vec<f32>> = HashMap::new();
    for stub in &stubs {
        assert!(
            stub.position.iter().all(|coordinate| coordinate.abs() < 1000.0)
                && stub.speed_mps <= 43.0,
            "{stub:?}"
        );
        stub.lane
            .filter(|_| stub.kind == Kind::Vehicle)
            .into_iter()
            .for_each(|lane| vehicles.entry(lane).or_default().push(stub.offset_m));
    }
    for offsets in vehicles.values_mut() {
        offsets.sort_by(f32::total_cmp);
        assert!(offsets.windows(2).all(|pair| pair[1] - pair[0] > 4.25), "{offsets:?}");
    }
    let living = stubs.iter().filter(|stub| stub.retired.is_none()).count();
    assert!(living <= (stats.stubs.total() + stats.occupants) as usize, "{living} {stats:?}");
    assert!(stubs.iter().filter(|stub| stub.work_point.is_some()).count() <= 2 + 4 * STOPS.len());
    for kind in Kind::ON_LANES {
        assert!(
            host.world
                .frame()
                .dots(kind)
                .iter()
                .all(|dot| dot.position.iter().all(|coordinate| coordinate.abs() < 1500.0))
        );
    }
}

fn play(seed: u64) {
    let mut random = Random(seed);
    let mut host = Host::new(
        &cities::bake(&odd_city(&mut random)),
        config(|config| reconfigure(config, &mut random)),
    );
    let mut stubs = vec![Handle::NULL];
    for _ in 0..500 {
        match random.below(40) {
            0 => host.configure(|config| reconfigure(config, &mut random)),
            1 | 2 => host.observers = (0..random.below(4)).map(|_| observer(&mut random)).collect(),
            3 => host.gates = Gates::from_bits_retain(random.pick(&[1, 2, 4, 8, u32::MAX])),
            4..10 => host.gates = Gates::empty(),
            10..13 => host.dt = random.pick(&[0.0, 1.0e-7, DT, DT, 0.5, 5.0]),
            _ => {}
        }
        let commands: Vec<Command> =
            (0..random.below(4)).map(|_| command(&host, &mut random, &stubs)).collect();
        host.observers.retain(|observer| observer.position[0].abs() < 1.0e5);
        let frame = host.step_with(Input::new(0.0, &[]).with_commands(&commands));
        stubs.extend(
            frame
                .replies()
                .iter()
                .flatten()
                .map(|reply| reply.stub)
                .chain(frame.events().first().map(|event| event.stub)),
        );
        stubs.drain(..stubs.len().saturating_sub(30));
        check_books(&host);
    }

    // When it stops, everything that it was lent comes back.
    host.world.configure(config(|config| config.driving.bus_share = BUS_SHARE)).unwrap();
    (host.gates, host.dt, host.observers) = (Gates::empty(), DT, vec![onlooker()]);
    host.submit(Command::Shutdown);
    host.run(2.0);
    let fragments = host.world.city().lanes().flat_map(|lane| lane.fragments());
    assert_eq!(
        fragments.map(|fragment| host.world.ledger(fragment.id).unwrap().actual).sum::<u32>(),
        0
    );
    assert!(
        host.open_tokens.is_empty() && host.actors.is_empty() && host.world.orphans().len() == 0
    );
    assert_eq!(
        Kind::ON_LANES
            .map(|kind| host.world.frame().stubs(kind).len() + host.world.frame().dots(kind).len()),
        [0; 2]
    );
    assert!(
        host.world.frame().parked_cars().is_empty() && host.world.frame().vehicles().is_empty()
    );
    host.submit(Command::Reset);
    host.run(1.0);
    assert!(host.stats().dots.total() + host.stats().stubs.total() > 0);
}

#[test]
fn nothing_that_a_host_may_do_panics_leaks_or_unbalances_the_books() {
    let seeds = std::env::var("THRONG_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        play(seed);
    }
}

#[test]
fn timers_that_wrap_change_nothing() {
    let mut host = Host::new(
        &cities::bake(&cities::grid_plan(2, [0.0; 2])),
        config(|config| config.limits.max_step_seconds = 0.5),
    );
    host.move_to(-350.0, 7.0);
    (host.dt, host.observers[0].view_m) = (0.5, 1000.0);
    // Stubs' ticks wrap at 4,096 seconds, and dots' beats every 256.
    host.run(4080.0);
    host.dt = 1.0 / 30.0;
    pops::PopWatch::default().run(&mut host, 30.0);
    assert_both_near(host.fullness(20, 0.0, 1000.0), 1.0, 0.12);
}
