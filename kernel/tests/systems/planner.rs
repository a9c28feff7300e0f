//! How systems are divided and overlapped, as an executor and a profiler see it; and the schedule
//! drawn, traced and stepped.

use std::sync::{Arc, Mutex};

use crate::common::*;

/// Enough for three chunks.
const ROWS: u32 = 5000;

/// For each dispatch, the host's systems that each of its tasks ran. Work that is done without the
/// executor counts as a dispatch of one task.
#[derive(Default)]
struct Recorder {
    dispatches: Mutex<Vec<Vec<String>>>,
    spans: Mutex<Vec<(bool, Span)>>,
}

impl Executor for Recorder {
    fn workers(&self) -> usize {
        8
    }

    fn run(&self, tasks: usize, job: &(dyn Fn(usize, usize) + Sync)) {
        self.dispatches.lock().unwrap().push(vec![String::new(); tasks]);
        (0..tasks).for_each(|task| job(task, task));
    }
}

impl Profiler for Recorder {
    fn begin(&self, span: Span) {
        self.spans.lock().unwrap().push((true, span));
        let mut dispatches = self.dispatches.lock().unwrap();
        match span.worker {
            _ if span.name.len() > 1 => {}
            Some(task) => dispatches.last_mut().unwrap()[task as usize] += span.name,
            None => dispatches.push(vec![span.name.into()]),
        }
    }

    fn end(&self, span: Span) {
        self.spans.lock().unwrap().push((false, span));
    }
}

fn record(world: &mut World) -> Arc<Recorder> {
    let recorder = Arc::new(Recorder::default());
    world.set_executor(recorder.clone());
    world.set_profiler(Some(recorder.clone()));
    step(world);
    recorder
}

/// A step as text: `|` parts its dispatches, a space their tasks, and each system is a letter.
fn plan(world: &mut World) -> String {
    let dispatches = record(world).dispatches.lock().unwrap().clone();
    dispatches.iter().map(|tasks| tasks.join(" ")).collect::<Vec<_>>().join(" | ")
}

fn add<Marker: 'static>(world: &mut World, name: &'static str, system: impl IntoSystem<Marker>) {
    world.add_system_with(Phase::Control, system, named(name)).unwrap();
}

fn populous() -> World {
    let mut world = world();
    crowd(&mut world, ROWS);
    world
}

#[test]
fn the_result_is_that_of_the_order_of_phases_and_then_of_adding() {
    let mut world = world();
    world.spawn(Health(0)).unwrap();
    for (phase, digit) in
        [(Phase::Physics, 3), (Phase::Control, 1), (Phase::Physics, 4), (Phase::Control, 2)]
    {
        world
            .add_system(phase, move |health: &mut Health| health.0 = health.0 * 10 + digit)
            .unwrap();
    }
    step(&mut world);
    assert_eq!(healths(&mut world), [1234]);
}

#[test]
fn independent_systems_share_one_dispatch() {
    let mut world = populous();
    world.spawn(Armour(0)).unwrap();
    add(&mut world, "a", |_: &Health| {});
    add(&mut world, "b", |_: Query<&mut Armour>| {});
    add(&mut world, "c", |_: Query<&Health>, _: ResMut<Score>| {});
    assert_eq!(plan(&mut world), "b c a a a");
}

#[test]
fn a_chunk_goes_through_dependent_systems_without_waiting_for_other_chunks() {
    let mut world = populous();
    add(&mut world, "a", |_: &mut Health| {});
    add(&mut world, "b", |_: &mut [Health]| {});
    add(&mut world, "c", |_: &Health| {});
    assert_eq!(plan(&mut world), "abc abc abc");
}

#[test]
fn a_random_reader_waits_for_every_chunk_of_a_writer_and_holds_back_the_next() {
    let mut world = populous();
    add(&mut world, "a", |_: &mut Health| {});
    add(&mut world, "b", |_: Handle, _: Query<&Health>| {});
    add(&mut world, "c", |_: &mut Health| {});
    assert_eq!(plan(&mut world), "a a a | b b b | c c c");
}

#[test]
fn a_system_that_writes_at_random_or_is_serial_is_not_split() {
    let setups: [fn(&mut World); 3] = [
        |world| add(world, "a", |_: &Health, _: Query<&mut Armour>| {}),
        |world| add(world, "a", |_: &Health, _: ResMut<Score>| {}),
        |world| {
            world.add_system_with(Phase::Control, |_: &Health| {}, named("a").serial()).unwrap()
        },
    ];
    for setup in setups {
        let mut world = populous();
        setup(&mut world);
        assert_eq!(plan(&mut world), "a");
    }
}

#[test]
fn a_random_writer_holds_back_only_the_archetypes_that_it_can_touch() {
    let mut world = populous();
    add(&mut world, "a", |_: Query<(&mut Health, With<Marked>)>| {});
    add(&mut world, "b", |_: &mut Health| {});
    assert_eq!(plan(&mut world), "a b b b");
    world.spawn((Health(0), Marked)).unwrap();
    assert_eq!(plan(&mut world), "a b b b | b");
}

#[test]
fn whoever_needs_all_of_a_system_waits_for_the_last_of_its_archetypes() {
    let needers: [fn(&mut World); 3] = [
        |world| add(world, "c", |_: Message<Hit>, _: Query<&mut Marked>| {}),
        |world| add(world, "c", |_: ResMut<Score>| {}),
        |world| add(world, "c", |_: Query<&mut Armour>| {}),
    ];
    for add_needer in needers {
        let mut world = populous();
        world.spawn((Health(0), Marked)).unwrap();
        add(&mut world, "a", |_: Query<(&mut Health, With<Marked>)>| {});
        add(&mut world, "b", |_: &Health, _: Sender<Hit>, _: Res<Score>, _: Query<&Armour>| {});
        add_needer(&mut world);
        assert_eq!(plan(&mut world), "a b b b | b | c");
    }
}

#[test]
fn a_message_is_a_full_dependency_and_only_receivers_that_read_are_split() {
    let mut world = populous();
    add(&mut world, "a", |own: Handle, mut post: Sender<Hit>| _ = post.send(own, Hit(0)));
    add(&mut world, "b", |_: Message<Hit>, _: &Health| {});
    add(&mut world, "c", |_: Message<Hit>, _: &mut Armour| {});
    assert_eq!(plan(&mut world), "a a a | b b b c");
}

#[test]
fn readers_of_a_resource_run_together_between_its_writers() {
    let mut world = populous();
    add(&mut world, "a", |_: ResMut<Score>| {});
    add(&mut world, "b", |_: &Health, _: Res<Score>| {});
    add(&mut world, "c", |_: Res<Score>| {});
    add(&mut world, "d", |_: ResMut<Score>| {});
    assert_eq!(plan(&mut world), "a | c b b b | d");
}

#[test]
fn spans_nest_and_name_the_kernels_passes_and_the_hosts_systems_in_the_schedules_order() {
    let mut world = populous();
    add(&mut world, "a", |_: &mut Health| {});
    add(&mut world, "b", |_: Query<&Health>| {});
    let (recorder, mut open, mut seen) = (record(&mut world), Vec::<Span>::new(), Vec::new());
    for &(begins, span) in recorder.spans.lock().unwrap().iter() {
        if !begins {
            assert_eq!(open.pop(), Some(span));
            continue;
        }
        assert_eq!(
            open.first().map(|outer| outer.phase),
            (span.kind != SpanKind::Phase).then_some(span.phase)
        );
        seen.extend((span.kind != SpanKind::Phase).then_some((span.name, span.phase)));
        open.push(span);
    }
    seen.dedup();
    assert_eq!(seen, Vec::from_iter(world.schedule().map(|line| (line.name, line.phase))));
    assert_eq!(open, []);
}

#[test]
fn a_step_can_be_run_one_system_at_a_time() {
    let mut world = world();
    let entity = world.spawn(Health(0)).unwrap();
    add(&mut world, "a", |health: &mut Health| health.0 = 1);
    add(&mut world, "b", |health: &mut Health| health.0 = 2);
    assert_eq!(
        (world.next_system(), world.run_system().unwrap_err().problem),
        (None, Problem::OutOfTurn)
    );
    world.begin(&idle()).unwrap();
    let mut seen = Vec::new();
    for line in Vec::from_iter(world.schedule()) {
        assert_eq!((world.next_system(), world.run_system().unwrap()), (Some(line), Some(line)));
        if line.role != Role::Kernel {
            seen.push((line.name, world.get::<Health>(entity).unwrap().0, world.sync().is_ok()));
        }
    }
    assert_eq!(seen, [("a", 1, false), ("b", 2, false), ("sync", 2, true)]);
    assert_eq!(world.run_system().unwrap(), None);
    assert_eq!(world.end().unwrap().number(), 1);
}

#[test]
fn a_stretch_that_was_begun_by_hand_can_be_finished_whole_though_archetypes_changed() {
    let mut world = populous();
    add(&mut world, "a", |_: Query<(&mut Health, With<Marked>)>| {});
    add(&mut world, "b", |own: Handle, _: &mut Health, mut post: Sender<Hit>| {
        _ = post.send(own, Hit(1))
    });
    add(&mut world, "c", |Message(hit): Message<Hit>, health: &mut Health| health.0 += hit.0);
    add(&mut world, "d", |health: &mut Health| health.0 *= 2);
    world.begin(&idle()).unwrap();
    while world.run_system().unwrap().unwrap().name != "b" {}
    world.spawn((Health(5), Marked)).unwrap();
    world.end().unwrap();
    assert_eq!(healths(&mut world), Vec::from_iter((1..=ROWS).map(|n| 2 * n).chain([5])));
}

/// The attributes of the arrow between two systems.
fn arrow(graph: &str, from: &str, to: &str) -> Option<String> {
    let node = |name| {
        let line = graph.lines().find(|line| line.contains(&format!("[label=\"{name}\",")));
        line.unwrap().split_whitespace().next().unwrap()
    };
    let start = format!("  {} -> {} ", node(from), node(to));
    graph.lines().find_map(|line| Some(line.strip_prefix(&start)?.into()))
}

#[test]
fn the_drawing_has_every_line_and_shows_how_and_why_systems_wait() {
    let mut world = populous();
    add(&mut world, "a", |_: &mut Health| {});
    add(&mut world, "b", |_: &Health, _: Sender<Hit>| {});
    add(&mut world, "c", |_: Message<Hit>| {});
    add(&mut world, "d", |_: ResMut<Score>| {});
    let graph = world.schedule_graphviz();
    assert!(world.schedule().all(|line| graph.contains(&format!("[label=\"{}\",", line.name))));
    assert_eq!(arrow(&graph, "a", "b").unwrap(), "[label=\" Health\", style=dashed];");
    assert_eq!(arrow(&graph, "b", "c").unwrap(), "[label=\" Hit\", style=solid];");
    assert_eq!([arrow(&graph, "a", "c"), arrow(&graph, "c", "d")], [None, None]);
}

#[test]
fn the_hosts_names_stay_text_in_the_drawing() {
    #[derive(Component)]
    #[component(name = "odd\"]; x -> y\\")]
    struct Odd;

    let mut world = world();
    world.set_resource(Odd).unwrap();
    add(&mut world, "say \"hi\" \\N &lt;\n\\", |_: ResMut<Odd>| {});
    add(&mut world, "b", |_: Res<Odd>| {});
    let graph = world.schedule_graphviz();
    let written = arrow(&graph, "say \\\"hi\\\" \\\\N &amp;lt;\u{fffd}\\\\", "b");
    assert_eq!(written.unwrap(), r#"[label=" odd\"]; x -> y\\", style=solid];"#);
}
