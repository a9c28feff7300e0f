use std::sync::Arc;

use throng::*;

use crate::support::executors::Ordered;
use crate::support::*;

/// Large enough for every pass to be divided, with a drive and a cut. Gives the state's hash and
/// all that the host was told and shown.
fn eventful_run(
    change: impl FnOnce(&mut Config),
    executor: Option<Arc<dyn Executor>>,
) -> (u64, Vec<Event>, Vec<Instance>) {
    let mut host = Host::on_grid(|config| {
        config.density.per_km.people = 200.0;
        config.budgets = Budgets::totals(40_000, 14_000, 200);
        config.ranges.grow_to_budget = true;
        change(config);
    });
    executor.into_iter().for_each(|executor| host.world.set_executor(executor));
    host.observers[0].velocity = [30.0, 0.0, 0.0];
    host.run(2.0);
    host.move_to(-700.0, 507.0);
    host.observers[0].cut = true;
    host.run(2.0);
    let frame = host.world.frame();
    assert!(frame.stats().occupants > 0 && !frame.parked_cars().is_empty());
    let shown = Kind::ON_LANES
        .into_iter()
        .flat_map(|kind| frame.dots(kind).iter().chain(frame.stubs(kind).iter()));
    (host.world.state_hash(), host.log.clone(), shown.collect())
}

#[test]
fn every_simd_level_gives_the_same_bits() {
    let scalar = eventful_run(|config| config.simd = Simd::Scalar, None);
    for &simd in &Simd::LEVELS[1..] {
        match simd.is_supported() {
            true => assert!(eventful_run(|config| config.simd = simd, None) == scalar, "{simd:?}"),
            false => assert_eq!(
                config(|config| config.simd = simd).check().unwrap_err().problem,
                Problem::Unsupported
            ),
        }
    }
    assert_ne!(eventful_run(|config| config.seed = 2, None).0, scalar.0);
}

#[test]
fn serial_reversed_shuffled_and_careless_executors_give_the_same_bits() {
    let expected = eventful_run(|_| {}, None);
    for executor in Ordered::all() {
        assert!(eventful_run(|_| {}, Some(executor.clone())) == expected, "{}", executor.name);
        assert!(executor.tasks() > 1000);
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let expected = eventful_run(|_| {}, None);
    for threads in [2, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| eventful_run(|_| {}, None)) == expected, "{threads} threads");
    }
}

#[test]
fn the_choice_of_output_does_not_change_the_state() {
    let expected = eventful_run(|_| {}, None).0;
    for output in [DotOutput::InView, DotOutput::Motion, DotOutput::None] {
        assert_eq!(
            eventful_run(|config| config.dot_output = output, None).0,
            expected,
            "{output:?}"
        );
    }
}

#[test]
fn column_hashes_name_where_two_worlds_differ() {
    let [mut first, mut second] = [(); 2].map(|()| Host::on_grid(|_| {}).filled());
    let stub = first.world.stubs().find(|stub| stub.kind == Kind::Vehicle).unwrap().handle;
    first.submit(Command::SetValues { stub, user: 0, state: 1 });
    second.submit(Command::SetValues { stub, user: 0, state: 2 });
    let [first, second] = [first, second].map(|host| {
        let mut hashes = Vec::new();
        host.world.column_hashes(|table, column, hash| hashes.push(((table, column), hash)));
        hashes
    });
    let differing: Vec<_> =
        first.iter().zip(&second).filter(|(a, b)| a != b).map(|(a, _)| a.0).collect();
    assert_eq!(differing, [("vehicles", "identity")]);
}
