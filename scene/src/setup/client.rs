//! Creates the client world for one player of a scene's server.

use throng::{Budgets, Config, PerKind, World};

/// Creates a client world with the server's city and demand. Each budget is the larger of the default and twice
/// an equal share of the server's, capped at the server's.
pub fn client_world(
    server: &World,
    clients: u32,
    adjust: impl FnOnce(&mut Config),
) -> Result<World, throng::Error> {
    let mut config = *server.config();
    let (all, default) = (config.budgets, Budgets::default());
    let share = |all: u32, default: u32| (2 * (all / clients)).max(default).min(all);
    let shares = |all: PerKind<u32>, default: PerKind<u32>| {
        PerKind::from_fn(|kind| share(all[kind], default[kind]))
    };
    let budgets = &mut config.budgets;
    (budgets.dots, budgets.stubs) =
        (shares(all.dots, default.dots), shares(all.stubs, default.stubs));
    (budgets.actors, budgets.waiting_actors) =
        (shares(all.actors, default.actors), shares(all.waiting_actors, default.waiting_actors));
    (budgets.real_vehicles, budgets.dummy_vehicles) = (
        share(all.real_vehicles, default.real_vehicles),
        share(all.dummy_vehicles, default.dummy_vehicles),
    );
    (budgets.occupants, budgets.parked_cars) =
        (share(all.occupants, default.occupants), share(all.parked_cars, default.parked_cars));
    config.limits.observers = 1;
    adjust(&mut config);
    let mut world = World::new(server.city().clone(), config)?;
    world.set_demand(server.demand().clone()).expect("a world with this city has taken it");
    Ok(world)
}
