//! The smallest real host: one street, one camera, and actors built on request.

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::{City, Command, Config, EventKind, Input, Kind, Observer, World};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A street 2 km long. The crate `throng-maps` makes whole cities, from a seed or a real map.
    let mut plan = CityPlan::default();
    for (id, kind, from_x, y) in [
        (1, LaneKind::Footway, -1000.0, -6.0),
        (2, LaneKind::Road, -1000.0, -1.6),
        (3, LaneKind::Road, 1000.0, 1.6),
        (4, LaneKind::Footway, 1000.0, 6.0),
    ] {
        let points = vec![[from_x, y, 0.0], [-from_x, y, 0.0]];
        plan.lanes.push(LanePlan::new(id, kind, [2 * id, 2 * id + 1], points));
    }
    let mut world = World::new(City::bake(&plan)?, Config::default())?;

    let mut answers = Vec::new();
    let mut actors_built = 0;
    for step in 0..600 {
        let camera = [Observer::new([f64::from(step) * 0.02, 6.0, 1.7], [1.0, 0.0, 0.0])];
        let frame = world.step(&Input::new(1.0 / 60.0, &camera).with_commands(&answers))?;

        answers.clear();
        for event in frame.events() {
            match event.kind {
                // Build a character, now or over many frames, and answer with your own id for it.
                EventKind::BuildActor { token, .. } => {
                    actors_built += 1;
                    answers.push(Command::ActorBuilt { token, actor: actors_built });
                }
                EventKind::AttachActor { actor, .. } => println!("show {actor}"),
                EventKind::DisposeActor { actor, .. } => println!("destroy {actor}"),
                _ => {}
            }
        }

        // Put each actor where its stub is, and draw everybody else from columns, as instances.
        if step == 599 {
            let (dots, stubs) = (frame.dots(Kind::Person), frame.stubs(Kind::Person));
            println!("{} dots and {} stubs on foot", dots.x.len(), stubs.x.len());
            for actor in frame.actors() {
                println!("actor {} is at {:.1?}", actor.actor, actor.position);
            }
        }
    }
    Ok(())
}
