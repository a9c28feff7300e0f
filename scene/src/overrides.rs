//! Settings that override a scene's own, such as the program's flags.

use crate::Scene;
use crate::bounds::{Actors, Dots, Frames, Hour, Observers, Seed, Stubs, View};
use crate::file::classes::ClassSet;
use crate::scene::{CameraGroup, CameraKind};

#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub seed: Option<Seed>,
    pub hour: Option<Hour>,
    pub frames: Option<Frames>,
    pub dots: Option<Dots>,
    pub stubs: Option<Stubs>,
    pub actors: Option<Actors>,
    pub camera: Option<CameraKind>,
    pub view: Option<View>,
    pub observers: Option<Observers>,
    pub buildings: bool,
    pub classes: Option<ClassSet>,
    /// Used if the scene does not choose a class set.
    pub usual_classes: Option<ClassSet>,
}

impl Overrides {
    pub fn over(&self, mut scene: Scene) -> Scene {
        scene.seed = self.seed.map_or(scene.seed, |seed| seed.0);
        scene.hour = self.hour.map_or(scene.hour, |hour| hour.0);
        scene.frames = self.frames.map_or(scene.frames, |frames| frames.0);
        scene.buildings |= self.buildings;
        scene.demand.classes.set = self.classes.or(scene.demand.classes.set).or(self.usual_classes);
        scene.set_budgets(
            self.dots.map(|n| n.0),
            self.stubs.map(|n| n.0),
            self.actors.map(|n| n.0),
        );
        for group in &mut scene.cameras {
            if let Some(kind) = self.camera.filter(|&kind| kind != group.kind) {
                // Reset the speed and altitude, which were chosen for the previous camera kind.
                let CameraGroup { count, start, view_m, fov_deg, .. } = *group;
                *group = CameraGroup { count, start, view_m, fov_deg, ..CameraGroup::new(kind) };
            }
            group.view_m = self.view.map_or(group.view_m, |view| view.0);
        }
        if let Some(observers) = self.observers {
            scene.set_observers(observers.0);
        }
        scene
    }
}

impl Scene {
    /// Distributes `wanted` observers among the groups, keeping their current proportions.
    fn set_observers(&mut self, wanted: u32) {
        let present = self.observers();
        let (mut passed, mut given) = (0, 0);
        for group in &mut self.cameras {
            passed += group.count;
            group.count = (passed * wanted).div_ceil(present) - given;
            given += group.count;
        }
        self.cameras.retain(|group| group.count > 0);
    }
}
