//! A host that does anything at all with demand and with files, in any order.

use std::collections::HashSet;

use throng::demand::*;
use throng::*;

use crate::support::Host;
use crate::{city, town};

const SEEDS_THAT_FOUND_FAULTS: [u64; 1] = [141];

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % count.max(1)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn point(&mut self) -> [f64; 3] {
        let x = self.pick(&[-60.0, 20.0, 60.0, 120.0, 400.0, 9.0e5, f64::NAN]);
        [x, self.pick(&[7.0, -7.0, 50.0]), 0.0]
    }
}

fn command(world: &World, random: &mut Random) -> Command {
    let important: Vec<_> =
        world.stubs().filter(|stub| stub.priority > Priority::Background).collect();
    let any = world.stubs().nth(random.below(200));
    let chosen = important.get(random.below(important.len() + 2)).copied().or(any);
    let (stub, id) = chosen.map_or((Handle::NULL, StubId(0)), |stub| (stub.handle, stub.id));
    let (is_on, number, point) = (random.below(3) > 0, random.below(7), random.point());
    let effects =
        [Effect::Scale(PerKind::both(9.0)), Effect::Forbid, Effect::Clear, Effect::Protect];
    let volume =
        Volume::new(number as u64, random.pick(&effects), point, random.pick(&[0.0, 90.0, -1.0]));
    let mut spawn = Spawn::new(random.pick(&Kind::ON_LANES), Priority::Story, point);
    (spawn.id, spawn.is_hosts) = (random.pick(&[StubId(0), id, town::vendor(1)]), number == 0);
    let choices = [
        Command::Kill { stub },
        Command::SetSavable { stub, savable: is_on },
        Command::SetValues { stub, user: 1, state: 2 },
        Command::Forget { id: random.pick(&[id, town::vendor(0)]) },
        Command::Despawn { stub, force: is_on },
        Command::Spawn(spawn),
        Command::GetOut { stub, count: 4 },
        Command::SetControl { stub, control: random.pick(&[Control::Host, Control::Throng]) },
        Command::SetPriority {
            stub,
            priority: random.pick(&[Priority::Background, Priority::Story]),
        },
        Command::SetHour { hour: random.pick(&[3.0, 7.0, 13.5, 16.0]) },
        Command::SetCellLoaded { cell: city::CellId::at(point[0], point[1]), loaded: is_on },
        Command::SetLane {
            lane: chosen.and_then(|stub| stub.lane).unwrap_or(city::LaneId::from_bits(0)),
            state: random.pick(&[LaneState::Closed, LaneState::Open]),
        },
        Command::Demand(Order::AddVolume(volume)),
        Command::Demand(Order::RemoveVolume { id: volume.id }),
        Command::Demand(Order::Call {
            level: number as u8 % 3,
            count: number as u16,
            target: point,
        }),
        Command::Demand(Order::CancelCall { level: number as u8 }),
        Command::Demand(Order::SetArchetypeLoaded { archetype: number as u16, loaded: is_on }),
        Command::Demand(Order::SetPropBlockers {
            prop: number as u64,
            blockers: Blockers::from_bits_retain(random.0),
        }),
    ];
    random.pick(&choices)
}

fn changed_demand(random: &mut Random) -> Demand {
    let mut demand = town::demand();
    demand.communities[0].entries[0].phases.truncate(1 + random.below(3));
    demand.communities[0].entries[0].archetype = random.pick(&[town::VENDOR, town::POLICE_CAR]);
    demand.communities.truncate(random.below(3));
    demand.scenarios.truncate(random.below(2));
    demand.habitats.truncate(random.below(4));
    demand.responders.truncate(random.below(3));
    demand.props.truncate(random.below(20));
    demand.budgets.changes = random.pick(&[1, 16]);
    if random.below(6) == 0 { Demand::default() } else { demand }
}

fn play(seed: u64) -> usize {
    let (mut random, mut config) = (Random(seed), town::config());
    (config.limits.shelved, config.limits.events) =
        (random.pick(&[0, 2, 99]), random.pick(&[8, 999]));
    let mut host = Host::new(&city(), config);
    let (mut save, mut region, mut members) = (Vec::new(), Vec::new(), 0);
    host.dt = 0.1;
    for _ in 0..400 {
        match random.below(60) {
            0..3 => host.world.set_demand(changed_demand(&mut random)).unwrap(),
            3 => save = host.world.save().unwrap(),
            4 => assert_eq!(host.world.load(&save).is_ok(), !save.is_empty()),
            5 => region = host.world.export_region([0.0, -50.0, -9.0], [150.0; 3]).unwrap(),
            6 | 7 => _ = host.world.import_region(&region),
            8 => host.observers = vec![town::observer(random.pick(&[0, 100, 150, 1200]))],
            9 => host.gates = Gates::from_bits_retain(1 << random.below(4)),
            10..20 => host.gates = Gates::empty(),
            _ => {}
        }
        let commands = [(); 2].map(|()| command(&host.world, &mut random));
        host.step_with(Input::new(0.0, &[]).with_commands(&commands));
        let mut ids = HashSet::new();
        let mut living = host.world.stubs().filter(|stub| stub.retired.is_none());
        assert!(living.all(|stub| ids.insert(stub.id)), "two stubs share an id");
        members += host.world.members().count();
    }
    host.gates = Gates::empty();
    host.submit(Command::Shutdown);
    host.run(30.0);
    let city = city();
    let fragments = city.lanes().flat_map(|lane| lane.fragments());
    assert_eq!(fragments.map(|it| host.world.ledger(it.id).unwrap().actual).sum::<u32>(), 0);
    assert!(host.open_tokens.is_empty(), "{:?}", host.open_tokens);
    assert!(host.actors.is_empty(), "{:?}", host.actors);
    assert!(host.world.frame().animals().is_empty());
    members
}

#[test]
fn nothing_that_a_host_does_with_demand_or_files_panics_leaks_or_doubles_an_id() {
    let seeds = std::env::var("THRONG_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    let members: usize = (0..seeds)
        .chain(SEEDS_THAT_FOUND_FAULTS)
        .inspect(|seed| println!("seed {seed}"))
        .map(play)
        .sum();
    assert!(members > 500, "{members}");
}
