//! Times turning a crowd of 100,000 into rows, against a plain copy of its instance columns and of the rows:
//! `cargo run --release -p throng-kit --example hand_over`.

use std::hint::black_box;
use std::time::Instant;

use throng::{Input, Kind, Observer};
use throng_kit::{AXES, Crowd, Row};
use throng_scene::Scene;

const SCENE: &[u8] = b"[vehicles]\nclasses = 'town'\n[budgets]\ndots = 100000\nstubs = 2000";
/// The size of one instance, summed over all its columns.
const COLUMN_BYTES: usize = 42;

fn microseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e6
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scene = Scene::parse(SCENE, "scene")?;
    let (mut world, _) = scene.start(scene.map(&mut |_| {})?.bake()?, |_| {})?;
    world.set_instance_axes(AXES);
    let mut observer = Observer::new([0.0, 0.0, 1.7], [1.0, 0.0, 0.0]);
    (observer.fov_deg, observer.view_m) = (360.0, 10_000.0);
    let (mut crowd, mut rows, mut times) =
        (Crowd::default(), vec![Row::default(); 200_000], [const { Vec::new() }; 4]);
    let (source, mut copy) =
        (vec![1_u8; 200_000 * COLUMN_BYTES], vec![2_u8; 200_000 * COLUMN_BYTES]);
    for _ in 0..1200 {
        world.step(&Input::new(1.0 / 60.0, &[observer]))?;
        times[0].push(microseconds(|| crowd.gather(&world, observer.eye)));
        times[1].push(microseconds(|| _ = black_box(crowd.write(&world, &mut rows))));
        for (times, bytes) in
            times[2..].iter_mut().zip([COLUMN_BYTES, size_of::<Row>()].map(|it| it * crowd.len()))
        {
            times.push(microseconds(|| {
                black_box(&mut copy[..bytes]).copy_from_slice(&source[..bytes])
            }));
        }
    }
    let [gather, write, columns, packed] =
        times.map(|mut all| *all[600..].select_nth_unstable_by(300, f64::total_cmp).1);
    let [people, vehicles] = Kind::ON_LANES.map(|kind| world.frame().dots(kind).len());
    println!(
        "{} rows, of which {people} are dots on foot and {vehicles} vehicle dots",
        crowd.len()
    );
    println!("gather {gather:.0} us, write {write:.0} us");
    println!(
        "{:.2} times a copy of the columns ({columns:.0} us), and {:.2} times one of the rows",
        (gather + write) / columns,
        (gather + write) / packed
    );
    Ok(())
}
