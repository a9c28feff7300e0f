//! Checks that no count grows past its budget. After a budget is lowered, a count above it may only fall.

use throng::{EventKind, Kind, Stats, World};

use crate::fault::{Checked, promise};

/// `granted` is the number of stubs that the host and its demand have been allowed outside the ambient budget.
pub fn check(world: &World, before: &Stats, granted: u32) -> Checked {
    let (config, frame, now) = (world.config(), world.frame(), world.frame().stats());
    let budgets = &config.budgets;
    let scaled = |budget: u32| (f64::from(budget) * f64::from(budgets.memory_scale)).round() as u32;
    let requests =
        frame.events().iter().filter(|it| matches!(it.kind, EventKind::BuildActor { .. }));
    let mut counts = vec![
        ("actor requests", requests.count() as u32, config.limits.actor_requests.per_step),
        (
            "actors in flight",
            now.actors_in_flight,
            config.limits.actors_in_flight.max(before.actors_in_flight),
        ),
    ];
    for kind in Kind::ON_LANES {
        counts.extend([
            ("dots", now.dots[kind], scaled(budgets.dots[kind]).max(before.dots[kind])),
            (
                "stubs",
                now.stubs[kind],
                scaled(budgets.stubs[kind]).max(before.stubs[kind]) + granted,
            ),
            ("actors", now.actors[kind], scaled(budgets.actors[kind]).max(before.actors[kind])),
        ]);
    }
    for (name, count, most) in counts {
        promise!(count <= most, "budgets hold", "{count} {name} against {most}: {now:?}");
    }
    Ok(())
}
