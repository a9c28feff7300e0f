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

/// Draws the city of its parent [Throng] node, in a low-poly style that needs no assets.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct ThrongKit {
    /// Whether to draw the ground, the streets and the buildings.
    #[export]
    #[init(val = true)]
    draws_scenery: bool,
    /// Whether scenery that is built from now on has collision shapes.
    #[export]
    has_collision: bool,
    /// Whether to draw members that have actors. Turn this off if your actors have their own meshes.
    #[export]
    #[init(val = true)]
    draws_actors: bool,
    /// Whether to add a sun, a sky and fog that follow the time of day.
    #[export]
    #[init(val = true)]
    draws_sky: bool,
    /// How long the last frame's crowd took to gather and to pass to the renderer, in microseconds.
    #[var(no_set)]
    hand_over_usec: f64,
    /// The number of instances in the last frame's crowd.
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

        if self.draws_scenery {
            for change in self.surroundings.changes(world, observer.eye, observer.view_m.into()) {
                match change {
                    CellChange::Remove(cell) => self.cells.remove(&cell).into_iter().for_each(free),
                    CellChange::Add(cell, scenery) => {
                        let mut node = materials.node(&scenery);
                        if self.has_collision {
                            node.create_trimesh_collision();
                        }
                        this.add_child(&node);
                        self.cells.insert(cell, node);
                    }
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

/// A script may have freed the node already.
pub fn free<T: Inherits<Node>>(node: Gd<T>) {
    if node.is_instance_valid() {
        node.upcast().queue_free();
    }
}
