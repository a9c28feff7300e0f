//! Everything that may be in an empty parking slot, and so keeps a car from appearing there.

use glam::{DVec3, Vec3Swizzles};

use crate::ParkedCar;
use crate::life::vehicles::riders::{Rider, Stage};
use crate::movement::Lookout;
use crate::movement::hosted::Hosted;
use crate::state::junctions::strays::Stray;

/// A pedestrian who was further from a slot when it was last listed cannot have reached the slot.
const STRAY_M: f64 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Intruders<'a> {
    pub lookout: Lookout<'a>,
    pub hosted: &'a Hosted,
    pub riders: &'a [Rider],
}

impl Intruders<'_> {
    /// Whether anything is where a car would be. The step's bodies lack the stubs that have become loose since.
    pub fn obstruct(self, cell: usize, car: &ParkedCar) -> bool {
        let Self { lookout: lookout @ Lookout { context, stubs, junctions, .. }, hosted, riders } =
            self;
        let stepping = riders.iter().filter(|rider| rider.stage != Stage::Seated).map(|it| it.stub);
        let is_near = |it: &&Stray| {
            DVec3::from(it.position).distance_squared(car.position.into()) < STRAY_M * STRAY_M
        };
        let people =
            stepping.chain(junctions.strays.all().iter().filter(is_near).map(|it| it.stub));
        (context.view.bodies.near(cell).copied())
            .chain(hosted.loose_sections(stubs).map(|(solid, _)| solid))
            .chain(people.filter_map(|stub| stubs.find(stub)).map(|at| lookout.solid_of(at)))
            .any(|solid| {
                let way = (DVec3::from(car.position) - solid.position).xy().as_vec2();
                way.length() < solid.reach_m(way.normalize_or_zero()) + car.length_m / 2.0 + 0.5
            })
    }
}
