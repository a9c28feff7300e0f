//! A game that shows its own world, with a component of its own: `cargo run -p throng-inspect
//! --example game -- [SCENE]`.

use std::time::Duration;

use throng::systems::{Component, Time};
use throng::{Command, EventKind, Input, KindSet, Phase};
use throng_inspect::Inspector;
use throng_scene::Scene;

const DT_SECONDS: f64 = 1.0 / 60.0;

#[derive(Component)]
struct Hunger {
    seconds: f32,
}

fn grow_hungry(hunger: &mut Hunger, time: Time) {
    hunger.seconds += time.dt_seconds;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scene = std::env::args().nth(1).map(Scene::open).transpose()?.unwrap_or_default();
    let map = scene.map(&mut |_| {})?;
    let (mut world, mut director) = scene.start(map.bake()?, |_| {})?;
    world.give_new_stubs(KindSet::all(), Hunger { seconds: 0.0 })?;
    world.add_system(Phase::Control, grow_hungry)?;

    let mut inspector = Inspector::on_port(0)?;
    inspector.name_streets(&map.plan);
    println!("open {}", inspector.url());

    let (mut observers, mut answers, mut actors) = (Vec::new(), Vec::new(), 0);
    loop {
        director.move_cameras(DT_SECONDS, &mut observers)?;
        let frame = world.step(&Input::new(DT_SECONDS, &observers).with_commands(&answers))?;
        answers.clear();
        for event in frame.events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                actors += 1;
                answers.push(Command::ActorBuilt { token, actor: actors });
            }
        }
        inspector.serve(&mut world);
        std::thread::sleep(Duration::from_secs_f64(DT_SECONDS));
    }
}
