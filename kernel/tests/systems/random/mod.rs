//! Random games over stubs and entities. Each is played a system at a time beside a serial model,
//! and then in whole steps in every other way, which must give the same hashes.

mod game;
mod model;

use std::sync::Arc;

use throng::systems::Phases;
use throng::*;

use crate::support::executors::Ordered;
use crate::support::{DT, cities, config, onlooker};
use game::*;
use model::{Model, order};

const STEPS: usize = 5;
const ENTITIES: usize = 4000;
const CHANGES_PER_STEP: usize = 600;

struct Play {
    world: World,
    dice: Dice,
    specs: Vec<Spec>,
    targets: Targets,
    /// The phases that have systems.
    used: Phases,
    model: Option<Model>,
}

impl Play {
    fn new(seed: u64, simd: Simd, model: Option<Model>) -> Self {
        let config = config(|config| {
            (config.seed, config.simd, config.dot_output) = (seed, simd, DotOutput::None);
            (config.density.per_km.people, config.ranges.grow_to_budget) = (400.0, true);
            config.budgets = Budgets::totals(0, 6400, 0);
            (config.limits.entity_bytes, config.limits.queue_bytes) = (12 << 20, 4 << 20);
        });
        let mut world = World::new(cities::grid(), config).unwrap();
        register(&mut world);
        while world.frame().stats().stubs.people <= 4096 {
            assert!(world.step(&Input::new(DT, &[onlooker()])).unwrap().number() < 100);
        }
        let mut dice = Dice(seed);
        let hosts: Vec<_> =
            Phase::ALL.iter().copied().filter(|&phase| Phases::of(phase).is_some()).collect();
        let phases: Vec<_> = (0..=dice.below(3)).map(|_| dice.pick(&hosts)).collect();
        let used = phases.iter().filter_map(|&phase| Phases::of(phase)).collect();
        let specs = (0..6 + dice.below(18)).map(|_| Spec::random(&mut dice, &phases)).collect();
        let mut play = Self { world, dice, specs, targets: Targets(Arc::new([])), used, model };
        play.populate();
        for spec in &play.specs {
            spec.add(&mut play.world, &play.targets, used);
            play.model.iter_mut().for_each(|model| model.add_system(*spec));
        }
        play
    }

    fn populate(&mut self) {
        self.model.iter_mut().for_each(|model| model.follow_stubs(&self.world));
        let mut targets = order(&mut self.world);
        // Stretches of stubs that are alike, from single rows to several batches.
        let mut chances = [0; COMPONENTS];
        for &stub in &targets {
            if self.dice.below(50) == 0 {
                chances = chances.map(|_| self.dice.pick(&[0, 1, 3, 4, 4]));
            }
            for (index, chance) in chances.into_iter().enumerate() {
                let change = match self.dice.below(4) < chance {
                    true => Change::Add(stub, index, self.dice.bits()),
                    false => Change::Remove(stub, index),
                };
                self.ask(change);
            }
        }
        for _ in 0..ENTITIES {
            let change = Change::random_spawn(&mut self.dice, Phases::all());
            targets.extend(self.ask(change));
        }
        self.targets = Targets(targets.into());
    }

    fn ask(&mut self, change: Change) -> Option<Handle> {
        let answer = change.ask(&mut self.world).ok();
        self.model.iter_mut().for_each(|model| model.ask(change, answer));
        answer
    }

    /// Half the changes go to the target of the one before, or to what that one created.
    fn change_as_host(&mut self) {
        let (known, mut target) = (order(&mut self.world), Handle::NULL);
        for _ in 0..CHANGES_PER_STEP {
            match self.dice.below(4) {
                0 => target = self.dice.pick(&known),
                1 => target = self.targets.pick(self.dice.bits()),
                _ => {}
            }
            let change = Change::random(&mut self.dice, target, self.used);
            let is_unheard = |message| !self.specs.iter().any(|spec| spec.receives(message));
            if !matches!(change, Change::Send(_, message, _) if is_unheard(message)) {
                target = self.ask(change).filter(|&new| new != Handle::NULL).unwrap_or(target);
            }
        }
    }

    fn step_beside(&mut self, model: &mut Model, input: &Input) {
        let world = &mut self.world;
        world.begin(input).unwrap();
        model.refused = 0;
        model.sync(world);
        let (mut index, mut has_kernel_run) = (0, false);
        while let Some(next) = world.next_system() {
            if next.role != Role::Kernel && std::mem::take(&mut has_kernel_run) {
                model.follow_stubs(world);
            }
            let rows = if next.role == Role::Host { order(world) } else { Vec::new() };
            world.run_system().unwrap();
            match next.role {
                Role::Host => {
                    model.run(index, &rows, &self.targets, self.used);
                    index += 1;
                }
                Role::Sync => {
                    model.sync(world);
                    model.assert_equals(world);
                }
                _ => has_kernel_run = true,
            }
        }
        let stats = *world.end().unwrap().stats();
        assert!(!stats.held_back.contains(HeldBack::SYSTEMS), "the model has no limits");
        assert_eq!((index, stats.refused), (self.specs.len(), model.refused));
        model.follow_stubs(world);
        model.assert_equals(world);
    }

    /// The hash after each step. The observer jumps about, so that stubs come and go.
    fn hashes(&mut self) -> Vec<u64> {
        let hash_after = |step: usize| {
            self.change_as_host();
            let mut observers = [Observer::new([step as f64 * 60.0, 7.0, 1.7], [1.0, 0.0, 0.0])];
            observers[0].cut = step % 2 == 1;
            let input = Input::new(0.1, &observers);
            if let Some(mut model) = self.model.take() {
                self.step_beside(&mut model, &input);
                self.model = Some(model);
            } else {
                self.world.step(&input).unwrap();
            }
            self.world.state_hash()
        };
        (0..STEPS).map(hash_after).collect()
    }
}

fn seeds(by_default: u64) -> impl Iterator<Item = u64> {
    let count = std::env::var("THRONG_SEEDS").map_or(by_default, |seeds| seeds.parse().unwrap());
    (0..count).inspect(|seed| println!("seed {seed}"))
}

fn whole_steps(seed: u64, simd: Simd) -> Vec<u64> {
    Play::new(seed, simd, None).hashes()
}

#[test]
fn random_games_equal_a_serial_model_when_stepped_and_on_every_executor() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let (mut forms, mut delivered) = (Vec::new(), 0);
    for seed in seeds(16) {
        let mut stepped = Play::new(seed, Simd::Auto, Some(Model::default()));
        let expected = stepped.hashes();
        forms.extend(stepped.specs.iter().map(|spec| spec.form));
        delivered += stepped.model.unwrap().delivered;
        for executor in Ordered::all() {
            let mut play = Play::new(seed, Simd::Auto, None);
            play.world.set_executor(executor.clone());
            assert_eq!(play.hashes(), expected, "{}: {:#?}", executor.name, play.specs);
            assert!(executor.tasks() > 0);
        }
        assert_eq!(pool.install(|| whole_steps(seed, Simd::Auto)), expected, "on threads");
    }
    let is_thorough = FORMS.iter().all(|form| forms.contains(form)) && delivered > 100_000;
    assert!(is_thorough || seeds(16).count() < 16);
}

#[test]
fn random_games_give_the_same_bits_at_every_simd_level() {
    for seed in seeds(6) {
        let expected = whole_steps(seed, Simd::Scalar);
        for &simd in Simd::LEVELS[1..].iter().filter(|simd| simd.is_supported()) {
            assert_eq!(whole_steps(seed, simd), expected, "{simd:?}");
        }
    }
}
