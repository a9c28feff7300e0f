//! Scene files.

use throng_scene::Scene;

use super::city::{CITIES, add_city};
use super::map::add_map;
use super::world::{Held, WORLDS};
use crate::boundary::failure::{self, Failure, guard};
use crate::boundary::objects::Objects;
use crate::boundary::params::{In, Items, Out};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC};

static SCENES: Objects<Scene> = Objects::new("scene");

const NO_SCENE: Failure =
    Failure::new(failure::Status::Invalid, "world", "was not started from a scene");

/// Reads a scene file, whose name must end in `.toml`. Any other file is read as a map, and gives the
/// default scene on that map.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scene_open(path: Name, scene: Out<SceneId>) -> Status {
    guard(|| scene.open("scene")?.put(SceneId(SCENES.add(Scene::open(path.get("path")?)?))))
}

/// Reads a scene file from memory. `path` is used in error messages, and the scene's map is found
/// relative to it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scene_parse(
    bytes: Items<u8>,
    byte_count: usize,
    path: Name,
    scene: Out<SceneId>,
) -> Status {
    guard(|| {
        let (place, bytes) = (scene.open("scene")?, bytes.get("bytes", byte_count)?);
        place.put(SceneId(SCENES.add(Scene::parse(bytes, path.get("path")?)?)))
    })
}

/// Destroys a scene.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scene_destroy(scene: SceneId) -> Status {
    guard(|| SCENES.destroy(scene.0))
}

/// Returns a scene's run settings: its frames, observers and frame rate.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scene_info(scene: SceneId, info: Out<SceneInfo>) -> Status {
    guard(|| SCENES.read(scene.0, |scene| info.give("info", scene, &Space::native())))
}

/// Opens or generates a scene's map.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scene_map(scene: SceneId, axes: In<Axes>, map: Out<MapId>) -> Status {
    guard(|| SCENES.read(scene.0, |scene| add_map(&axes, map, |_| Ok(scene.map(&mut |_| {})?))))
}

/// Opens or generates a scene's map, and bakes it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scene_bake(scene: SceneId, axes: In<Axes>, city: Out<CityId>) -> Status {
    guard(|| {
        SCENES.read(scene.0, |scene| {
            add_city(city, axes.axes()?, || Ok(scene.map(&mut |_| {})?.bake()?.into()))
        })
    })
}

/// Creates a world in a city, with the scene's settings and demand. `tag` becomes the config's `tag`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_scene_start(
    scene: SceneId,
    city: CityId,
    tag: u16,
    world: Out<WorldId>,
) -> Status {
    guard(|| {
        let place = world.open("world")?;
        let (city, axes) = CITIES.read(city.0, |held| Ok((held.city.clone(), held.axes)))?;
        let (world, director) =
            SCENES.read(scene.0, |scene| Ok(scene.start(city, |config| config.tag = tag)?))?;
        place.put(WorldId(WORLDS.add(Held::new(world, axes, Some(director)))))
    })
}

/// Submits the commands of the scene's script that are due. Call it before every step, with that step's
/// observers.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_play_scene(
    world: WorldId,
    observers: Items<Observer>,
    observer_count: usize,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let first = observers.get("observers", observer_count)?.first();
            let camera =
                first.map(|it| crate::mirror::ToRust::native(it, &held.space())).transpose()?;
            let Held { world, director, recorder, .. } = held;
            let record = |command| recorder.iter_mut().for_each(|it| it.submitted(command));
            Ok(director.as_mut().ok_or(NO_SCENE)?.play(world, camera.as_ref(), record)?)
        })
    })
}

/// Advances the scene's cameras by up to a minute, and returns them. The result is borrowed, and valid
/// until the next call of this function.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_move_cameras(
    world: WorldId,
    dt_seconds: f64,
    observers: Out<List<Observer>>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, space, (cameras, twins)) =
                (observers.open("observers")?, held.space(), &mut held.cameras);
            let moved = held.director.as_mut().ok_or(NO_SCENE)?.move_cameras(dt_seconds, cameras);
            moved.map_err(|error| Failure::with_message(failure::Status::Invalid, error))?;
            twins.clear();
            twins.extend(cameras.iter().map(|camera| Observer::of(camera, &space)));
            place.put(List::lend(twins))
        })
    })
}
