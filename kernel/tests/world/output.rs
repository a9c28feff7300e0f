use std::collections::HashMap;

use throng::*;

use crate::support::*;

#[test]
fn dots_in_view_are_all_those_seen_and_far_fewer_than_all() {
    let [all, in_view] = [DotOutput::All, DotOutput::InView].map(|output| {
        let mut host = Host::on_grid(|config| {
            (config.dot_output, config.ranges.dots_m) = (output, PerKind::both(1200.0))
        });
        (host.observers[0].facing, host.observers[0].view_m) = ([1.0, 1.0, 0.0], 900.0);
        host.filled().world.frame().dots(Kind::Person).iter().collect::<Vec<_>>()
    });
    let is_seen = |dot: &&Instance| {
        dot.position[0] > 40.0
            && dot.position[1] > 7.0
            && level_distance(wide(dot.position), onlooker().eye) < 900.0
    };
    assert!(
        all.iter().filter(is_seen).count() > 1000
            && all.iter().filter(is_seen).all(|dot| in_view.contains(dot))
    );
    assert!(in_view.len() * 3 < all.len());
}

#[test]
fn a_mirror_of_the_changed_motion_records_places_every_dot() {
    let [mut instances, mut motion] = [DotOutput::All, DotOutput::Motion]
        .map(|output| Host::on_grid(|config| config.dot_output = output));
    let mut mirror = vec![MotionRecord::default(); motion.world.frame().dot_motion().records.len()];
    let mut extras = Input::new(0.0, &[]);
    for step in 0..2700 {
        // Long enough for the records' clock to restart, and with a shift of the origin.
        extras.origin = [if step > 100 { 500.0 } else { 0.0 }, 0.0, 0.0];
        (instances.dt, motion.dt) = (0.1, 0.1);
        let (expected, records) =
            (instances.step_with(extras), motion.step_with(extras).dot_motion());
        let ranges = records.changed.iter().map(|range| range.start as usize..range.end as usize);
        ranges
            .clone()
            .for_each(|range| mirror[range.clone()].copy_from_slice(&records.records[range]));
        if step % 60 != 50 {
            continue;
        }
        let alpha = |record: &MotionRecord| {
            (record.alpha + record.alpha_rate * (records.time - record.since)).clamp(0.0, 1.0)
        };
        let dots = || {
            Kind::ON_LANES
                .into_iter()
                .flat_map(|kind| expected.dots(kind).iter().map(move |dot| (kind, dot)))
        };
        for (kind, dot) in dots() {
            let record = &mirror[dot.slot as usize];
            let position = [0, 1, 2].map(|axis| {
                record.position[axis] + record.velocity[axis] * (records.time - record.since)
            });
            assert!(
                level_distance(wide(position), wide(dot.position)) < 0.01
                    && (alpha(record) - dot.alpha).abs() < 0.02,
                "{record:?} {dot:?}"
            );
            assert_eq!(
                (record.heading, record.look, record.kind),
                (dot.heading, dot.look.into(), kind as u32)
            );
        }
        assert_eq!(
            mirror.iter().filter(|&record| *record != MotionRecord::default()).count(),
            dots().count()
        );
        assert!(ranges.map(|range| range.len()).sum::<usize>() * 4 < dots().count());
    }
}

#[test]
fn a_slot_is_stable_and_the_previous_transform_is_the_last_frames() {
    let mut host = Host::on_grid(|_| {}).filled();
    let (mut turned, mut strides) = (0, 0);
    for _ in 0..240 {
        let rows = |host: &Host| {
            Kind::ON_LANES.map(|kind| {
                [host.world.frame().dots(kind), host.world.frame().stubs(kind)]
                    .map(|instances| instances.iter().collect::<Vec<_>>())
            })
        };
        let before = rows(&host);
        host.step();
        for (before, now) in before.iter().zip(rows(&host)) {
            for (tier, (before, now)) in before.iter().zip(now).enumerate() {
                let before: HashMap<_, _> = before.iter().map(|old| (old.slot, old)).collect();
                for (old, new) in now.iter().filter_map(|new| Some((before.get(&new.slot)?, new))) {
                    let (is_stub, error_m) = (
                        tier == 1,
                        level_distance(wide(old.position), wide(new.previous_position)),
                    );
                    assert!(
                        old.look == new.look && error_m < if is_stub { 0.001 } else { 0.35 },
                        "{old:?} {new:?}"
                    );
                    assert!(!is_stub || new.previous_heading == old.heading);
                    assert!((new.phase - old.phase).rem_euclid(1.0) < 0.03);
                    turned += u32::from(is_stub && new.heading != old.heading);
                    strides += u32::from(new.phase < old.phase);
                }
            }
        }
    }
    assert!(turned > 20 && strides > 10_000);
}

#[test]
fn instances_can_be_written_to_the_hosts_buffers_and_reading_changes_nothing() {
    let [own, lent] = [DotOutput::InView, DotOutput::None]
        .map(|output| Host::on_grid(|config| config.dot_output = output).filled());
    let (frame, before) = (lent.world.frame(), lent.world.state_hash());
    assert!(frame.dots(Kind::Person).is_empty());
    for is_stubs in [false, true] {
        let expected = if is_stubs {
            own.world.frame().stubs(Kind::Person)
        } else {
            own.world.frame().dots(Kind::Person)
        };
        let write = |len: usize| {
            let (mut x, mut previous_y, mut alpha) =
                (vec![-1.0; len], vec![-1.0; len], vec![7; len]);
            let mut buffers = InstancesMut::default();
            (buffers.x, buffers.previous_y, buffers.alpha) = (&mut x, &mut previous_y, &mut alpha);
            let count = if is_stubs {
                frame.write_stubs(Kind::Person, buffers)
            } else {
                frame.write_dots(Kind::Person, buffers)
            };
            count.map(|count| (count, x, previous_y, alpha))
        };
        let (count, x, previous_y, alpha) = write(expected.len() + 40).unwrap();
        assert!(
            count > 100
                && (&x[..count], &previous_y[..count], &alpha[..count])
                    == (expected.x, expected.previous_y, expected.alpha)
        );
        assert_eq!(x[count..], [-1.0; 40]);
        assert_eq!(write(expected.len() - 1).unwrap_err().field, "buffers");
    }
    assert!(
        lent.world.stubs_within([0.0; 3], 100.0).count() > 0 && lent.world.memory().total() > 0
    );
    assert_eq!(lent.world.state_hash(), before);
}

#[test]
fn a_stub_is_drawn_as_an_instance_exactly_while_it_has_no_attached_actor() {
    let mut host = Host::on_grid(|_| {}).filled();
    host.observers[0].velocity = [10.0, 0.0, 0.0];
    host.watch(5.0, |host| {
        let frame = host.world.frame();
        let drawn: HashMap<u32, f32> = Kind::ON_LANES
            .iter()
            .flat_map(|&kind| frame.stubs(kind).iter())
            .map(|stub| (stub.slot, stub.alpha))
            .collect();
        for stub in host.world.stubs() {
            let actor = frame.actors().iter().find(|actor| actor.stub == stub.handle);
            assert_eq!(drawn[&stub.handle.slot()], if actor.is_some() { 0.0 } else { stub.alpha });
            assert!(actor.is_none_or(|actor| (actor.position, actor.heading, actor.alpha)
                == (stub.position, stub.heading, stub.alpha)));
        }
    });
    assert!(host.stats().actors.total() > 50);
}
