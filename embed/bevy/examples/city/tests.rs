use bevy::prelude::*;
use throng::{Axes, Kind};
use throng_bevy::*;
use throng_scene::Scene;

use crate::{headless, point, with_city};

fn scene(more: &str) -> Scene {
    let text =
        format!("[city]\nsize_m = 700\n[budgets]\ndots = 3000\nstubs = 400\nactors = 30\n{more}");
    Scene::parse(text.as_bytes(), "test.toml").unwrap()
}

fn city() -> App {
    with_city(headless(), &scene("")).unwrap()
}

fn run(app: &mut App, frames: usize) {
    (0..frames).for_each(|_| app.update());
}

fn population(app: &App) -> &Population {
    app.world().resource()
}

fn camera(app: &mut App) -> EntityWorldMut<'_> {
    let world = app.world_mut();
    let entity = world.query_filtered::<Entity, With<ThrongCamera>>().single(world).unwrap();
    world.entity_mut(entity)
}

fn actors(app: &mut App) -> Vec<(Entity, Actor, Transform, Visibility)> {
    let mut query = app.world_mut().query::<(Entity, &Actor, &Transform, &Visibility)>();
    query.iter(app.world()).map(|(a, b, c, d)| (a, *b, *c, *d)).collect()
}

/// Checks that the visible entities are the attached actors, each with its stub's position and heading.
fn check_actors(app: &mut App) -> usize {
    let mut shown = actors(app);
    shown.retain(|it| it.3 != Visibility::Hidden);
    let world = population(app).world();
    assert_eq!(shown.len(), world.frame().actors().len());
    for (_, actor, transform, _) in &shown {
        let stub = world.stub(actor.stub).unwrap();
        let [east, north, up] = stub.position.map(|it| it as f32);
        assert!(transform.translation.distance(vec3(east, up, -north)) < 0.01);
        let way = vec3(stub.heading.cos(), 0.0, -stub.heading.sin());
        assert!(transform.forward().distance(way) < 0.01);
        assert_eq!((Some(actor.tier), actor.kind, actor.look), (stub.tier, stub.kind, stub.look));
    }
    shown.len()
}

#[test]
fn a_camera_is_an_observer_in_throngs_axes() {
    let mut app = city();
    run(&mut app, 2);
    let lens =
        PerspectiveProjection { fov: 90_f32.to_radians(), aspect_ratio: 3_f32.sqrt(), ..default() };
    camera(&mut app).insert((Transform::from_xyz(100.0, 2.0, 30.0), Projection::Perspective(lens)));
    app.update();
    assert!(population(&app).observers()[0].cut);
    app.update();
    let [observer] = population(&app).observers() else { panic!() };
    assert!(Vec3::from(observer.eye.map(|it| it as f32)).distance(vec3(100.0, -29.9, 2.0)) < 0.01);
    assert!(Vec3::from(observer.velocity).distance(vec3(0.0, 3.0, 0.0)) < 0.01);
    assert_eq!((observer.facing, observer.cut), ([0.0, 1.0, 0.0], false));
    assert_eq!([observer.fov_deg, observer.vertical_fov_deg].map(f32::round), [120.0, 90.0]);
}

#[test]
fn actors_are_entities_that_follow_their_stubs_and_go_with_them() {
    for more in ["", "pooled_actors = 10"] {
        let mut app = with_city(headless(), &scene(more)).unwrap();
        let mut all = std::collections::HashSet::new();
        for frame in 0..400 {
            app.update();
            if frame == 200 {
                camera(&mut app).get_mut::<Transform>().unwrap().translation.z += 200.0;
            }
            check_actors(&mut app);
            all.extend(actors(&mut app).iter().map(|it| it.0));
        }
        assert!(check_actors(&mut app) > 5 && all.len() > actors(&mut app).len() + 5, "{more}");
    }
}

#[test]
fn everybody_without_an_actor_is_an_instance() {
    let mut app = city();
    run(&mut app, 90);
    let mut crowds = app.world_mut().query::<(&Crowd, &CrowdInstances)>();
    let world = population(&app).world();
    for (crowd, instances) in crowds.iter(app.world()) {
        let stubs = world.stubs().filter(|it| it.kind == crowd.kind && it.vehicle.is_none());
        let stubs: Vec<_> = stubs.filter(|it| it.alpha > 0.0).collect();
        assert!(stubs.len() > 20 && instances.len() > stubs.len() + 20);
        for stub in stubs {
            let at = point(stub.position);
            let drawn = instances.iter().find(|it| at.distance(it.position.into()) < 0.01);
            assert_eq!(drawn.is_some(), stub.tier.is_none());
            let yaw = Quat::from_rotation_y(Axes::BEVY.heading_to_host(stub.heading));
            assert!(drawn.is_none_or(|it| Quat::from_rotation_y(it.yaw).angle_between(yaw) < 0.01));
        }
    }
}

#[test]
fn an_actor_that_is_loading_waits_and_one_that_is_despawned_fails() {
    let mut app = city();
    app.add_observer(|added: On<Add, Actor>, actors: Query<&Actor>, mut commands: Commands| {
        match actors.get(added.entity).unwrap().kind {
            Kind::Person => drop(commands.entity(added.entity).insert(Loading)),
            _ => commands.entity(added.entity).despawn(),
        }
    });
    run(&mut app, 60);
    assert_eq!(check_actors(&mut app), 0);
    for (entity, ..) in actors(&mut app) {
        app.world_mut().entity_mut(entity).remove::<Loading>();
    }
    run(&mut app, 10);
    assert!(check_actors(&mut app) > 0);
    assert!(population(&app).world().frame().actors().iter().all(|it| it.kind == Kind::Person));
}

#[test]
fn a_restored_snapshot_brings_its_actors_back() {
    let mut app = city();
    run(&mut app, 90);
    let (mut snapshot, place) = (Vec::new(), *camera(&mut app).get::<Transform>().unwrap());
    population(&app).world().snapshot(&mut snapshot).unwrap();
    camera(&mut app).insert(Transform::from_xyz(-200.0, 2.0, 200.0));
    run(&mut app, 120);
    app.world_mut().resource_mut::<Population>().restore(&snapshot).unwrap();
    camera(&mut app).insert(place);
    app.update();
    assert!(check_actors(&mut app) > 5);
}

#[test]
fn a_camera_that_is_nowhere_stops_the_world_and_a_new_population_clears_the_stage() {
    let mut app = city();
    run(&mut app, 60);
    let place = *camera(&mut app).get::<Transform>().unwrap();
    camera(&mut app).insert(Transform::from_translation(Vec3::NAN));
    run(&mut app, 5);
    assert_eq!(population(&app).world().frame().number(), 60);
    camera(&mut app).insert(place);
    app.update();
    assert!(check_actors(&mut app) > 5);

    app.insert_resource(Population::from_scene(&scene("")).unwrap());
    app.update();
    assert_eq!(check_actors(&mut app), 0);
    run(&mut app, 30);
    app.world_mut().remove_resource::<Population>();
    app.update();
    assert!(actors(&mut app).is_empty());
}

fn population_mut(app: &mut App) -> Mut<'_, Population> {
    app.world_mut().resource_mut()
}

#[test]
fn members_are_commanded_and_found_in_bevys_axes() {
    let mut app = city();
    run(&mut app, 60);
    let [start, goal] = [vec3(30.0, 0.0, -60.0), vec3(50.0, 0.0, -80.0)]
        .map(|it| population(&app).nearest_lane(it, Kind::Person, 200.0).unwrap());
    let mut spawn =
        throng::Spawn::new(Kind::Person, throng::Priority::Story, start.as_dvec3().into());
    spawn.force = true;
    let stub = population_mut(&mut app).command(throng::Command::Spawn(spawn)).unwrap().stub;
    run(&mut app, 30);
    let found = population(&app);
    let member = found.member(stub).unwrap();
    assert!(member.transform.translation.distance(start) < 3.0);
    assert!(found.members_within(start, 4.0).any(|it| it.id == member.id));
    assert!(
        found
            .members_in(bevy::math::bounding::Aabb3d::new(start, Vec3::splat(4.0)))
            .any(|it| it.id == member.id)
    );
    assert_eq!(found.nearest_members(member.transform.translation, 2)[0].id, member.id);
    assert_eq!(app.world().get::<Actor>(found.actor_of(stub).unwrap()).unwrap().id, member.id);

    population_mut(&mut app).send(stub, goal).unwrap();
    app.insert_resource(bevy::time::TimeUpdateStrategy::ManualDuration(
        std::time::Duration::from_millis(100),
    ));
    assert!((0..3000).any(|_| {
        app.update();
        population(&app).member(stub).unwrap().transform.translation.distance(goal) < 3.0
    }));
}

#[test]
fn an_actor_is_taken_over_and_given_back() {
    let mut app = city();
    run(&mut app, 90);
    let is_walking = |it: &Actor| {
        population(&app)
            .member(it.stub)
            .is_some_and(|it| it.activity == throng::Activity::Walking && it.tier.is_some())
    };
    let walker = population(&app)
        .world()
        .frame()
        .actors()
        .iter()
        .filter_map(|it| population(&app).entity_of(it.actor));
    let entity = walker.into_iter().find(|&it| is_walking(app.world().get(it).unwrap())).unwrap();
    let (stub, mut place) = (
        app.world().get::<Actor>(entity).unwrap().stub,
        *app.world().get::<Transform>(entity).unwrap(),
    );
    for _ in 0..30 {
        place = place
            .with_translation(place.translation + vec3(0.05, 0.0, 0.02))
            .with_rotation(Quat::from_rotation_y(2.0));
        app.world_mut().entity_mut(entity).insert((TakenOver, place));
        app.update();
    }
    let member = population(&app).member(stub).unwrap();
    assert_eq!(
        (member.control, app.world().get::<Transform>(entity)),
        (throng::Control::Host, Some(&place))
    );
    assert!(
        member.transform.translation.distance(place.translation) < 0.1
            && member.transform.rotation.angle_between(place.rotation) < 0.01
    );
    app.world_mut().entity_mut(entity).remove::<TakenOver>();
    run(&mut app, 2);
    assert_eq!(population(&app).member(stub).unwrap().control, throng::Control::Throng);
    check_actors(&mut app);
}

#[test]
fn a_vehicle_stops_for_a_body() {
    let mut app = city();
    run(&mut app, 90);
    for car in population(&app)
        .nearest_members(Vec3::ZERO, 400)
        .into_iter()
        .filter(|it| it.speed_mps > 6.0)
        .take(4)
    {
        app.world_mut().spawn((
            ThrongBody::new(4.0, 8.0),
            car.transform.with_translation(car.transform * vec3(0.0, 0.0, -35.0)),
        ));
    }
    assert!((0..900).any(|_| {
        app.update();
        let world = population(&app).world();
        world.stubs().any(|it| {
            it.kind == Kind::Vehicle
                && world.wait(it.handle).is_some_and(|wait| wait.cause == throng::WaitCause::Body)
        })
    }));
}

#[cfg(feature = "inspector")]
#[test]
fn a_page_changes_the_game_and_that_is_recorded() {
    use tungstenite::client::IntoClientRequest;

    let (mut app, inspector) = (city(), throng_inspect::Inspector::on_port(0).unwrap());
    let address = inspector.address();
    app.insert_resource(Inspector(inspector));
    population_mut(&mut app).start_recording(1, &[]).unwrap();
    let mut request = format!("ws://{address}/socket").into_client_request().unwrap();
    request.headers_mut().insert("origin", format!("http://{address}").parse().unwrap());
    let (mut page, _) =
        tungstenite::client(request, std::net::TcpStream::connect(address).unwrap()).unwrap();
    run(&mut app, 30);
    page.send(r#"{"change": {"hour": 21}}"#.into()).unwrap();
    assert!((0..20_000).any(|_| {
        app.update();
        population(&app).world().frame().hour() > 20.0
    }));
    assert!(String::from_utf8_lossy(&page.read().unwrap().into_data()).contains("living"));

    let bytes = population_mut(&mut app).finish_recording().unwrap();
    let (recording, world) =
        (throng::persist::Recording::open(&bytes).unwrap(), population(&app).world());
    let mut again = throng::World::new(world.city().clone(), recording.config()).unwrap();
    assert_eq!(recording.replay(&mut again, |_| {}).unwrap().divergence, None);
    assert_eq!(again.state_hash(), world.state_hash());
}

#[test]
fn props_spawn_points_tasks_and_history_are_in_bevys_axes() {
    let more = "[[archetypes]]\nname = 'crate'\nkind = 'prop'\n[[props]]\narchetype = 'crate'\npositions = [[5, 8]]";
    let mut app = with_city(headless(), &scene(more)).unwrap();
    let mut config = *population(&app).world().config();
    config.vets_spawns = true;
    population_mut(&mut app).world_mut().configure(config).unwrap();
    population_mut(&mut app).world_mut().keep_history(10_000).unwrap();
    assert!((0..60).any(|_| {
        app.update();
        population(&app).spawn_points().count() > 0
    }));
    let [east, north, up] =
        population(&app).world().frame().spawn_points()[0].position.map(|it| it as f32);
    assert_eq!(population(&app).spawn_points().next().unwrap().1, vec3(east, up, -north));
    assert_eq!(population(&app).props().next().unwrap().2.xz(), vec2(5.0, -8.0));

    run(&mut app, 30);
    let person =
        population(&app).members().find(|it| it.activity == throng::Activity::Walking).unwrap();
    let (_, spawned_at) = population(&app).history(person.id).next().unwrap();
    assert!(spawned_at.distance(person.transform.translation) < 3.0);
    let goal = population(&app).nearest_lane(vec3(50.0, 0.0, -80.0), Kind::Person, 200.0).unwrap();
    population_mut(&mut app).send(person.handle, goal).unwrap();
    assert!(population(&app).tasks(person.handle).any(|it| it.1.distance(goal) < 0.01));
}

#[test]
fn a_region_is_exported_and_imported_and_the_inputs_of_a_step_apply() {
    let mut app = city();
    run(&mut app, 60);
    let near = population(&app).nearest_members(vec3(60.0, 0.0, -40.0), 50);
    let person = *near.iter().find(|it| it.activity == throng::Activity::Walking).unwrap();
    let bounds = bevy::math::bounding::Aabb3d::new(person.transform.translation, Vec3::ONE);
    let region = population_mut(&mut app).export_region(bounds).unwrap();
    run(&mut app, 5);
    assert!(population(&app).member_by_id(person.id).is_none());
    population_mut(&mut app).import_region(&region).unwrap();
    population_mut(&mut app).points_of_interest.push(person.transform.translation);
    run(&mut app, 20);
    let stub = population(&app).member_by_id(person.id).unwrap().handle;
    assert!(population(&app).world().score(stub).unwrap().interest_m < 0.0);

    population_mut(&mut app).density_scale = throng::PerKind::new(0.0, 1.0);
    population_mut(&mut app).command(throng::Command::Reset).unwrap();
    run(&mut app, 30);
    assert!(population(&app).members().any(|it| it.kind == Kind::Vehicle));
    assert!(population(&app).members().all(|it| it.activity != throng::Activity::Walking));
}
