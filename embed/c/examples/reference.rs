//! The reference run, which every language and engine repeats. Prints the state hash without systems,
//! and then with them. With the argument `c` or `csharp`, prints its `Health` component in that
//! language instead.

use std::error::Error;

use throng::systems::{Component, Message, Random, Res, Sender, Time, With};
use throng::{Command, EventKind, Handle, Input, KindSet, Observer, Phase, World};
use throng_c::{Language, bindings};
use throng_scene::Scene;

#[derive(Clone, Copy, Component)]
enum Mood {
    Calm,
    Cross,
}

/// Rust may reorder these fields, so the other languages must use the generated layout.
#[derive(Component)]
struct Health {
    mood: Mood,
    points: f32,
    scars: [u16; 3],
    last_hit_by: Handle,
}

#[derive(Component)]
struct Hit {
    by: Handle,
    amount: f32,
}

#[derive(Component)]
struct Healing {
    per_second: f32,
}

fn strike(handle: Handle, _: With<Health>, mut random: Random, mut hits: Sender<Hit>) {
    if random.bits().is_multiple_of(64) {
        hits.send(handle, Hit { by: handle, amount: 4.0 });
    }
}

fn suffer(hit: Message<Hit>, health: &mut Health) {
    health.points -= hit.amount;
    health.scars[1] += 1;
    (health.mood, health.last_hit_by) = (Mood::Cross, hit.by);
}

fn heal(healths: &mut [Health], healing: Res<Healing>, time: Time) {
    healths.iter_mut().for_each(|health| health.points += healing.per_second * time.dt_seconds);
}

fn add_systems(world: &mut World) -> Result<(), Box<dyn Error>> {
    let health =
        Health { mood: Mood::Calm, points: 100.0, scars: [0; 3], last_hit_by: Handle::NULL };
    world.give_new_stubs(KindSet::PEOPLE, health)?;
    world.set_resource(Healing { per_second: 2.0 })?;
    world.add_system(Phase::Control, strike)?;
    world.add_system(Phase::Control, suffer)?;
    Ok(world.add_system(Phase::PostPhysics, heal)?)
}

/// Every number here is exact as a float, in metres and in centimetres.
fn walk(scene: &Scene, has_systems: bool) -> Result<u64, Box<dyn Error>> {
    let (mut world, mut director) = scene.start(scene.map(&mut |_| {})?.bake()?, |_| {})?;
    if has_systems {
        add_systems(&mut world)?;
    }
    let (mut answers, mut actors) = (Vec::new(), 0);
    for step in 0..160 {
        let mut camera = Observer::new([f64::from(step) / 4.0 - 30.0, 8.0, 1.75], [1.0, 0.5, 0.0]);
        camera.velocity = [8.0, 0.0, 0.0];
        director.play(&mut world, Some(&camera), |_| {})?;
        let frame = world.step(&Input::new(1.0 / 32.0, &[camera]).with_commands(&answers))?;
        answers.clear();
        for event in frame.events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                actors += 1;
                answers.push(Command::ActorBuilt { token, actor: actors });
            }
        }
    }
    Ok(world.state_hash())
}

fn main() -> Result<(), Box<dyn Error>> {
    match std::env::args().nth(1).as_deref() {
        Some("c") => print!("{}", bindings::<Health>(Language::C)?),
        Some("csharp") => print!("{}", bindings::<Health>(Language::CSharp)?),
        path => {
            let scene = Scene::open(path.ok_or("usage: reference SCENE | c | csharp")?)?;
            println!("{:016x}\n{:016x}", walk(&scene, false)?, walk(&scene, true)?);
        }
    }
    Ok(())
}
