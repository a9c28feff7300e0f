//! The world of one player on a scene's server.

use throng::{Budgets, Config, PerKind, World};

/// A world for one of a server's clients, with its city and its demand. It has the usual budgets, or
/// twice an even share of the server's if that is more, and never more than the server's.
pub fn client_world(
    server: &World,
    clients: u32,
    adjust: impl FnOnce(&mut Config),
) -> Result<World, throng::Error> {
    let mut config = *server.config();
    let (all, usual) = (config.budgets, Budgets::default());
    let share = |all: u32, usual: u32| (2 * (all / clients)).max(usual).min(all);
    let shares = |all: PerKind<u32>, usual: PerKind<u32>| {
        PerKind::from_fn(|kind| share(all[kind], usual[kind]))
    };
    let budgets = &mut config.budgets;
    (budgets.dots, budgets.stubs) = (shares(all.dots, usual.dots), shares(all.stubs, usual.stubs));
    (budgets.actors, budgets.waiting_actors) =
        (shares(all.actors, usual.actors), shares(all.waiting_actors, usual.waiting_actors));
    (budgets.real_vehicles, budgets.dummy_vehicles) = (
        share(all.real_vehicles, usual.real_vehicles),
        share(all.dummy_vehicles, usual.dummy_vehicles),
    );
    (budgets.occupants, budgets.parked_cars) =
        (share(all.occupants, usual.occupants), share(all.parked_cars, usual.parked_cars));
    config.limits.observers = 1;
    adjust(&mut config);
    let mut world = World::new(server.city().clone(), config)?;
    world.set_demand(server.demand().clone()).expect("a world with this city has taken it");
    Ok(world)
}
