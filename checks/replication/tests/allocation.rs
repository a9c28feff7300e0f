//! Alone in its program, as the counting allocator sees every thread.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::{Command, Control, Input, Kind};
use throng_net::{Permissions, Rules};
use throng_replication::{Rig, link, town};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn count(sum: &mut usize, work: impl FnOnce()) {
    let region = Region::new(ALLOCATOR);
    work();
    *sum += region.change().allocations + region.change().reallocations;
}

#[test]
fn neither_end_allocates_in_a_frame() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let (mut rig, mut rules) =
            (Rig::new(&town(1, "[[cameras]]\nkind = 'drive'"), |_| {}), Rules::default());
        (rules.permissions, rules.reach_m) = (Permissions::all(), 500.0);
        rig.join(0, rules, link(0.1));
        let Rig { world, replicator, players, .. } = &mut rig;
        let (player, dt, mut allocations) = (&mut players[0], 1.0 / 30.0, [0; 2]);
        for frame in 0..1500_u32 {
            let (now, mut camera) = (f64::from(frame) * dt, player.observer);
            camera.position[0] += f64::from(frame % 300) - f64::from(frame / 300) * 100.0;
            (camera.eye, camera.cut) = (camera.position, frame % 300 == 0);
            let car = player
                .world
                .stubs()
                .find(|it| it.kind == Kind::Vehicle)
                .filter(|_| frame % 50 == 0);
            let commands: Vec<_> = car
                .map(|it| Command::SetControl { stub: it.handle, control: Control::Host })
                .into_iter()
                .collect();
            let arrived: Vec<_> = std::iter::from_fn(|| player.down.receive(now)).collect();
            count(&mut allocations[0], || {
                if frame == 1000 {
                    player.mirror.rejoin();
                }
                arrived.iter().for_each(|packet| _ = player.mirror.receive(packet));
                player
                    .mirror
                    .step(&mut player.world, &Input::new(dt, &[camera]).with_commands(&commands))
                    .unwrap();
            });
            player.mirror.packet().into_iter().for_each(|packet| player.up.send(now, packet));
            let arrived: Vec<_> = std::iter::from_fn(|| player.up.receive(now)).collect();
            count(&mut allocations[1], || {
                arrived.iter().for_each(|packet| _ = replicator.receive(player.id, packet));
                replicator.apply(world, dt).unwrap();
                world.step(&Input::new(dt, replicator.observers())).unwrap();
                replicator.replicate(world).unwrap();
            });
            replicator.packets().for_each(|(_, packet)| player.down.send(now, packet));
        }
        assert!(player.mirror.stats().stubs > 300 && replicator.owned().count() > 0);
        assert_eq!(allocations, [0, 0]);
    });
}
