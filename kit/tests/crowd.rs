//! What the crowd's rows draw.

mod shader;

use std::collections::HashSet;

use glam::{Vec3, Vec3Swizzles};
use throng::{Activity, Command, EventKind, Input, Kind, Observer, World};
use throng_kit::{AXES, CellChange, Crowd, Figure, Row, Shape, Surroundings, table};
use throng_scene::Scene;

const EYE: [f64; 3] = [0.0, 0.0, 1.7];

fn town() -> World {
    let text = b"[vehicles]\nclasses = 'town'\n[city]\nsize_m = 900\n[budgets]\ndots = 3000\nstubs = 900\nactors = 30\n[density]\nvehicles_per_km = 30";
    let scene = Scene::parse(text, "town.toml").unwrap();
    let (mut world, _) =
        scene.start(scene.map(&mut |_| {}).unwrap().bake().unwrap(), |_| {}).unwrap();
    world.set_instance_axes(AXES);
    (0..100).for_each(|_| step(&mut world, 0.1));
    world
}

fn step(world: &mut World, dt_seconds: f64) {
    let built = |event: &throng::Event| match event.kind {
        EventKind::BuildActor { token, .. } => {
            Some(Command::ActorBuilt { token, actor: token.to_bits() })
        }
        _ => None,
    };
    let answers: Vec<_> = world.frame().events().iter().filter_map(built).collect();
    world
        .step(
            &Input::new(dt_seconds, &[Observer::new(EYE, [1.0, 0.0, 0.0])]).with_commands(&answers),
        )
        .unwrap();
}

fn rows_of(crowd: &Crowd, world: &World) -> Vec<(Shape, Row)> {
    let mut rows = vec![Row::default(); crowd.len()];
    let ranges = crowd.write(world, &mut rows);
    assert_eq!(ranges.iter().map(|it| it.len()).sum::<usize>(), rows.len());
    Shape::ALL
        .iter()
        .zip(ranges)
        .flat_map(|(&shape, range)| range.map(move |it| (shape, it)))
        .map(|(shape, it)| (shape, rows[it as usize]))
        .collect()
}

fn gathered(world: &World, skips_actors: bool) -> Vec<(Shape, Row)> {
    let mut crowd = Crowd::default();
    crowd.skips_actors = skips_actors;
    crowd.gather(world, EYE);
    rows_of(&crowd, world)
}

fn place(row: &Row) -> Vec3 {
    Vec3::from_slice(&row.place)
}

fn is_person(shape: Shape) -> bool {
    matches!(shape, Shape::Person | Shape::FarPerson)
}

#[test]
fn everybody_is_drawn_once_in_the_shape_of_their_class() {
    let world = town();
    for skips_actors in [false, true] {
        let (rows, mut seen) = (gathered(&world, skips_actors), 0);
        let at = |kind: Kind, position: Vec3| {
            let is_there = |it: &&(Shape, Row)| {
                is_person(it.0) == (kind == Kind::Person) && place(&it.1).distance(position) < 0.01
            };
            rows.iter().filter(is_there).map(|it| it.0).collect::<Vec<_>>()
        };
        for stub in world.stubs().filter(|it| it.vehicle.is_none() && it.alpha > 0.0) {
            let shapes =
                at(stub.kind, AXES.point_to_host(stub.position).map(|it| it as f32).into());
            assert_eq!(shapes.len(), usize::from(!skips_actors || stub.tier.is_none()), "{stub:?}");
            if let (Kind::Vehicle, [shape]) = (stub.kind, &shapes[..]) {
                assert!(
                    world
                        .classes()
                        .of(stub.look)
                        .name
                        .replace('_', "")
                        .starts_with(&format!("{shape:?}").to_lowercase())
                );
            }
            seen += usize::from(stub.tier.is_some());
        }
        for kind in Kind::ON_LANES {
            assert!(world.frame().dots(kind).len() > 20);
            for dot in world.frame().dots(kind).iter() {
                let shape = if kind == Kind::Person {
                    Shape::FarPerson
                } else {
                    Shape::of_class(world.classes().of(dot.look))
                };
                assert!(at(kind, dot.position.into()).contains(&shape));
            }
        }
        assert!(seen > 5);
    }
}

#[test]
fn a_vehicle_dot_has_the_row_that_it_would_get_by_itself() {
    let (world, mut crowd, mut compared) = (town(), Crowd::default(), 0);
    let rows = gathered(&world, false);
    world.glimpse([[-500.0; 2], [500.0; 2]], 1, |dot| {
        crowd.begin(&world);
        crowd.add_glimpse(&world, &dot, |_| 0);
        for (shape, alone) in rows_of(&crowd, &world)
            .into_iter()
            .filter(|it| !is_person(it.0) && dot.stub == throng::Handle::NULL)
        {
            if let Some((_, row)) =
                rows.iter().find(|it| it.0 == shape && place(&it.1).distance(place(&alone)) < 0.05)
            {
                assert_eq!(
                    (row.state[0], row.state[1] as u32 >> 16, &row.state[2..]),
                    (alone.state[0], alone.state[1] as u32 >> 16, &alone.state[2..])
                );
                compared += 1;
            }
        }
    });
    assert!(compared > 20);
}

#[test]
fn a_member_that_is_added_by_itself_has_the_stride_phase_of_its_instance() {
    let world = town();
    let (mut crowd, mut compared) = (Crowd::default(), 0);
    crowd.begin(&world);
    world.glimpse([[-150.0; 2], [150.0; 2]], 1, |it| crowd.add_glimpse(&world, &it, |_| 0));
    let rows = rows_of(&crowd, &world);
    for person in
        world.frame().stubs(Kind::Person).iter().filter(|it| it.activity == Activity::Walking)
    {
        for (_, row) in rows.iter().filter(|it| {
            it.0 == Shape::Person && place(&it.1).distance(person.position.into()) < 0.01
        }) {
            assert_eq!(
                row.state[0] as u32,
                u32::from(person.look) | ((person.phase * 256.0) as u32) << 16
            );
            compared += 1;
        }
    }
    assert!(compared > 20);
}

#[test]
fn feet_do_not_slide() {
    let (mut world, table, mesh) = (town(), table(), Shape::Person.mesh());
    let gaits: Vec<(u16, f32)> = [7, 1234, 40_001, 65_000]
        .into_iter()
        .flat_map(|look| [0.4, 0.9, 1.4, 2.1, 3.0, 5.0].map(|speed| (look, speed)))
        .collect();
    let mut planted = vec![(Vec::new(), 0, 0.0_f32); gaits.len()];
    for frame in 0..90 {
        step(&mut world, 1.0 / 64.0);
        for (&(look, speed_mps), (before, touches, worst_m)) in gaits.iter().zip(&mut planted) {
            let (mut crowd, mut figure) = (
                Crowd::default(),
                Figure::new(Shape::Person, [0.0, 0.0, -speed_mps * frame as f32 / 64.0], 0.0, look),
            );
            (figure.speed_mps, figure.activity) = (speed_mps, Activity::Walking);
            crowd.begin(&world);
            crowd.add(&figure);
            let now = shader::posed(&table, &mesh, &rows_of(&crowd, &world)[0].1);
            before.resize(now.len(), None);
            // Each corner of a sole is compared with where it landed.
            for (landed, corner) in before.iter_mut().zip(now) {
                let on_ground = corner.filter(|it| it.y < 0.0005);
                assert!(corner.is_none_or(|it| it.y > -0.005));
                *landed = on_ground.and(landed.or(on_ground));
                *touches += usize::from(on_ground.is_some());
                *worst_m = worst_m
                    .max(landed.zip(on_ground).map_or(0.0, |(a, b): (Vec3, Vec3)| a.distance(b)));
            }
        }
    }
    for (gait, (_, touches, worst_m)) in gaits.iter().zip(planted) {
        // The phase has 256 steps, so a foot can be off by that fraction of a stride.
        assert!(touches > 500 && worst_m < 0.04, "{gait:?}: {worst_m} m in {touches} touches");
    }
}

#[test]
fn occupants_sit_inside_their_vehicles() {
    let (mut world, table, mut shapes) = (town(), table(), Vec::new());
    for _ in 0..40 {
        (0..30).for_each(|_| step(&mut world, 0.1));
        let rows = gathered(&world, false);
        let row_at = |is_wanted: bool, position: [f64; 3]| {
            let at = Vec3::from(AXES.point_to_host(position).map(|it| it as f32));
            rows.iter().find(|it| {
                is_person(it.0) == is_wanted && place(&it.1).xz().distance(at.xz()) < 0.01
            })
        };
        for occupant in world.stubs().filter(|it| it.activity == Activity::Riding) {
            let Some(vehicle) = occupant.vehicle.and_then(|it| world.stub(it)) else { continue };
            let Some((person, (shape, cabin))) =
                row_at(true, occupant.position).zip(row_at(false, vehicle.position))
            else {
                continue;
            };
            let head = shader::posed(&table, &person.0.mesh(), &person.1)
                .into_iter()
                .flatten()
                .max_by(|a, b| a.y.total_cmp(&b.y))
                .unwrap();
            let (mesh, mut has_roof) = (shape.mesh(), false);
            let corners = shader::posed(&table, &mesh, cabin);
            for triangle in mesh.indices.as_chunks::<3>().0 {
                let [Some(a), Some(b), Some(c)] =
                    triangle.map(|it| corners[it as usize].map(|corner| corner - head))
                else {
                    continue;
                };
                has_roof |= a.y.min(b.y).min(c.y) > 0.0
                    && [(a, b), (b, c), (c, a)]
                        .iter()
                        .all(|(from, to)| from.xz().perp_dot(to.xz()) < 0.0);
            }
            assert!(has_roof, "a head sticks out of a {shape:?}");
            shapes.push(*shape);
        }
    }
    assert!(
        [Shape::Car, Shape::Van, Shape::Lorry].iter().all(|it| shapes.contains(it)),
        "{shapes:?}"
    );
}

#[test]
fn each_row_is_written_once_and_a_dots_row_holds_its_columns() {
    let (mut world, mut crowd, mut remainders) = (town(), Crowd::default(), Vec::new());
    for _ in 0..20 {
        step(&mut world, 0.1);
        crowd.gather(&world, EYE);
        let mut written = vec![Vec::new(); crowd.len()];
        crowd.write_with(&world, |first, rows| {
            written[first..].iter_mut().zip(rows).for_each(|(all, row)| all.push(*row));
        });
        assert!(written.iter().all(|it| it.len() == 1));
        let decode = |row: &Row| {
            let [yaw, look, speed] = [row.place[3], row.state[0], row.state[1]].map(|it| it as u32);
            (
                place(row).to_array().map(f32::to_bits),
                [yaw as u16, look as u16, speed as u16],
                [(yaw >> 16) as u8, (look >> 16) as u8],
            )
        };
        let decoded: HashSet<_> = written.iter().flatten().map(decode).collect();
        for dots in Kind::ON_LANES.map(|kind| world.frame().dots(kind)) {
            remainders.push(dots.len() % 8);
            for it in 0..dots.len() {
                let position = [dots.x[it], dots.y[it], dots.z[it]].map(f32::to_bits);
                assert!(decoded.contains(&(
                    position,
                    [dots.heading[it], dots.look[it], dots.speed[it]],
                    [dots.alpha[it], dots.phase[it]]
                )));
            }
        }
    }
    assert!(remainders.iter().any(|&it| it > 0), "some dots are outside the SIMD blocks");
}

#[test]
fn a_crowd_follows_a_change_of_classes() {
    let scene = Scene::parse(b"[city]\nsize_m = 500", "basic.toml").unwrap();
    let (basic, _) = scene.start(scene.map(&mut |_| {}).unwrap().bake().unwrap(), |_| {}).unwrap();
    let (world, mut crowd) = (town(), Crowd::default());
    crowd.gather(&basic, EYE);
    crowd.gather(&world, EYE);
    assert!(rows_of(&crowd, &world) == gathered(&world, false));
}

#[test]
fn scenery_is_built_at_once_in_a_fill_and_otherwise_one_cell_per_frame() {
    let (mut world, mut surroundings) = (town(), Surroundings::default());
    let mut count = |world: &World, eye| {
        let is_added = |it: &CellChange| matches!(it, CellChange::Add(..));
        let (added, removed): (Vec<_>, Vec<_>) =
            surroundings.changes(world, eye, 50.0).partition(is_added);
        [added.len(), removed.len()]
    };
    // Four cells meet at the origin.
    assert_eq!([(); 5].map(|()| count(&world, EYE)[0]), [1, 1, 1, 1, 0]);
    assert_eq!(count(&world, [5120.0, 0.0, 0.0]), [1, 4]);
    world.submit(Command::Reset).unwrap();
    step(&mut world, 0.1);
    assert!(world.frame().stats().filling);
    assert_eq!(count(&world, EYE), [4, 1]);
}
