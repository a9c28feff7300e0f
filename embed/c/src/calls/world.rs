//! Creating and configuring worlds, and streaming their cells.

use throng::World;
use throng::persist::{Player, Recorder};
use throng_scene::Director;

use super::city::{CITIES, add_city};
use super::lending::Lent;
use super::staging::{Published, Staged};
use crate::boundary::failure::{self, Failure, Outcome, guard};
use crate::boundary::objects::Objects;
use crate::boundary::params::{Out, SizedIn, SizedOut};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust};

/// A world, and the state that the C API keeps for it.
pub(crate) struct Held {
    pub world: World,
    pub axes: throng::Axes,
    pub director: Option<Director>,
    pub cameras: (Vec<throng::Observer>, Vec<Observer>),
    pub recorder: Option<Recorder>,
    pub player: Option<Player>,
    /// The city from which a replay copies the cells that its recording adds.
    pub replay_cells: Option<std::sync::Arc<throng::City>>,
    pub inspector: Option<super::inspector::Inspector>,
    pub staged: Staged,
    pub published: Published,
    pub matches: super::components::Matches,
    pub lent: Lent,
}

pub(super) static WORLDS: Objects<Held> = Objects::new("world");

impl Held {
    pub(super) fn new(mut world: World, axes: throng::Axes, director: Option<Director>) -> Self {
        world.set_instance_axes(axes);
        let (cameras, staged, published, matches, lent) = Default::default();
        let mut held = Self {
            world,
            axes,
            director,
            cameras,
            recorder: None,
            player: None,
            replay_cells: None,
            inspector: None,
            staged,
            published,
            matches,
            lent,
        };
        held.reserve();
        held
    }

    pub fn space(&self) -> Space {
        Space::new(self.axes)
    }

    /// Call this after anything that may have raised a limit, so that a step allocates nothing.
    pub fn reserve(&mut self) {
        self.staged.reserve(&self.world.config().limits);
        self.published.reserve(&self.world, self.axes);
    }

    pub fn record(&mut self, note: impl FnOnce(&mut Recorder, &World)) {
        if let Some(recorder) = &mut self.recorder {
            note(recorder, &self.world);
        }
    }
}

pub(super) fn query(world: WorldId, body: impl FnOnce(&World, &Space) -> Outcome) -> Outcome {
    WORLDS.read(world.0, |held| body(&held.world, &held.space()))
}

/// Passes a world to code in another language, and returns its `ThrongWorldId`. That code must destroy
/// it.
pub fn share(world: World, axes: throng::Axes) -> u64 {
    WORLDS.add(Held::new(world, axes, None))
}

/// Borrows a world that was shared or created through the C API. Fails if it is in use or destroyed.
pub fn with_world<T>(world: u64, body: impl FnOnce(&mut World) -> T) -> Result<T, Failure> {
    WORLDS.write(world, |held| {
        let result = body(&mut held.world);
        held.reserve();
        Ok(result)
    })
}

/// Creates an empty world, which uses its city's axes. The first step with an observer starts an
/// instant fill.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_create(
    city: CityId,
    config: SizedIn<Config>,
    world: Out<WorldId>,
) -> Status {
    guard(|| {
        let (place, config) = (world.open("world")?, config.native("config", &Space::native())?);
        let (city, axes) = CITIES.read(city.0, |held| Ok((held.city.clone(), held.axes)))?;
        place.put(WorldId(WORLDS.add(Held::new(World::new(city, config)?, axes, None))))
    })
}

/// Destroys a world. All of its borrowed results become invalid.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_destroy(world: WorldId) -> Status {
    guard(|| WORLDS.destroy(world.0))
}

/// Returns the world's settings.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_config(world: WorldId, config: SizedOut<Config>) -> Status {
    guard(|| query(world, |world, space| config.put("config", ToC::of(world.config(), space))))
}

/// Replaces the world's settings, between steps. Memory grows to fit them, and never shrinks.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_configure(world: WorldId, config: SizedIn<Config>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.configure(config.native("config", &held.space())?)?;
            held.record(Recorder::configured);
            held.reserve();
            Ok(())
        })
    })
}

/// Returns a new id for the world's city in its current state. You must destroy that city too.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_city(world: WorldId, city: Out<CityId>) -> Status {
    guard(|| {
        WORLDS.read(world.0, |held| add_city(city, held.axes, || Ok(held.world.city().clone())))
    })
}

/// Returns the SIMD instruction set that the world's batch passes use.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_simd(world: WorldId, simd: Out<Simd>) -> Status {
    guard(|| query(world, |world, space| simd.give("simd", &world.simd(), space)))
}

/// Returns the memory that the world has allocated, in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_memory(world: WorldId, memory: Out<Memory>) -> Status {
    guard(|| query(world, |world, space| memory.give("memory", &world.memory(), space)))
}

/// Copies a cell from a baked city into a world whose city is streamed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_add_cell(world: WorldId, from: CityId, cell: CellId) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let cell = cell.native(&held.space())?;
            let missing = Failure::new(failure::Status::Invalid, "cell", "is not in that city");
            held.world
                .add_cell(CITIES.read(from.0, |from| from.city.copy_cell(cell).ok_or(missing))?)?;
            held.record(|recorder, _| recorder.cell_added(cell));
            held.reserve();
            Ok(())
        })
    })
}

/// Removes a cell from a streamed city if the cell is empty, and returns whether it is gone. Otherwise
/// its members start to despawn: call again after some steps.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_remove_cell(
    world: WorldId,
    cell: CellId,
    is_gone: Out<Bool>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, space) = (is_gone.open("is_gone")?, held.space());
            let cell = cell.native(&space)?;
            let is_gone = held.world.remove_cell(cell)?;
            held.record(|recorder, _| recorder.cell_removed(cell));
            place.put(ToC::of(&is_gone, &space))
        })
    })
}
