//! The node that draws a city with the kit.

mod figure;
mod figures;
mod scenery;
mod sky;

use std::collections::BTreeMap;
use std::time::Instant;

use godot::classes::MeshInstance3D;
use godot::prelude::*;
use throng::city::CellId;
use throng::{Observer, World};
use throng_kit::{CellChange, Crowd, Daylight, Surroundings};

use figures::Figures;
pub use scenery::Materials;
use sky::Sky;

/// Draws the city of the [Throng] node that is its parent, in a low-poly look that needs no assets.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct ThrongKit {
    /// Whether it draws the ground, the streets and the buildings.
    #[export]
    #[init(val = true)]
    draws_scenery: bool,
    /// Whether the scenery that it builds from now on is solid to physics.
    #[export]
    has_collision: bool,
    /// Whether it draws members that have actors. Turn it off if your actors have meshes of their own.
    #[export]
    #[init(val = true)]
    draws_actors: bool,
    /// Whether it adds a sun, a sky and fog that follow the hour.
    #[export]
    #[init(val = true)]
    draws_sky: bool,
    /// How long the last frame's crowd took to gather and to hand to the renderer.
    #[var(no_set)]
    hand_over_usec: f64,
    /// The instances in that crowd.
    #[var(no_set)]
    instance_count: i64,
    parts: Option<(Figures, Materials)>,
    sky: Option<Sky>,
    crowd: Crowd,
    surroundings: Surroundings,
    cells: BTreeMap<CellId, Gd<MeshInstance3D>>,
    base: Base<Node3D>,
}

impl ThrongKit {
    pub fn start_over(&mut self) {
        self.surroundings = Surroundings::default();
        std::mem::take(&mut self.cells).into_values().for_each(free);
    }

    pub fn draw(&mut self, world: &World, observer: &Observer) {
        let mut this = self.base().clone().upcast::<Node>();
        let (figures, materials) =
            self.parts.get_or_insert_with(|| (Figures::new(&mut this), Materials::new()));
        let daylight = Daylight::at(world.frame().hour());
        materials.light(daylight.lamps);
        match self.draws_sky {
            true => {
                self.sky.get_or_insert_with(|| Sky::new(&mut this)).show(&daylight, observer.view_m)
            }
            false => self.sky.take().into_iter().for_each(Sky::free),
        }

        // While the streets fill the screen is covered, and all cells can be built at once.
        let mut wanted = if world.frame().stats().filling { usize::MAX } else { 1 }
            * usize::from(self.draws_scenery);
        while wanted > 0
            && let Some(change) = self.surroundings.next_change(
                world.city(),
                world.config().buildings,
                observer.eye,
                observer.view_m.into(),
            )
        {
            match change {
                CellChange::Remove(cell) => self.cells.remove(&cell).into_iter().for_each(free),
                CellChange::Add(cell, scenery) => {
                    let mut node = materials.node(&scenery);
                    if self.has_collision {
                        node.create_trimesh_collision();
                    }
                    this.add_child(&node);
                    self.cells.insert(cell, node);
                    wanted -= 1;
                }
            }
        }

        let start = Instant::now();
        self.crowd.skips_actors = !self.draws_actors;
        self.crowd.gather(world, observer.eye);
        self.crowd.add_signals(world, &self.surroundings, observer.eye);
        this.get_tree_or_null().iter().flat_map(figure::all).for_each(|it| self.crowd.add(&it));
        figures.upload(&self.crowd, world);
        (self.hand_over_usec, self.instance_count) =
            (start.elapsed().as_secs_f64() * 1e6, self.crowd.len() as i64);
        if !self.draws_scenery {
            self.start_over();
        }
    }
}

/// A script may have freed it already.
pub fn free<T: Inherits<Node>>(node: Gd<T>) {
    if node.is_instance_valid() {
        node.upcast().queue_free();
    }
}
