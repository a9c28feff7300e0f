//! The static scenery, built cell by cell.

mod buildings;
mod canvas;
mod facade;
mod furniture;
mod ground;
mod streets;
mod surroundings;
mod survey;

use throng::City;
use throng::city::CellId;

use crate::{AXES, Mesh};
use canvas::Canvas;
pub use facade::{FACADE_SIZE, facade};
pub(crate) use furniture::SignalHead;
use ground::Ground;
pub use surroundings::{CellChange, Surroundings};
use survey::Survey;

/// A road is drawn this far below its lanes, so that footways have kerbs. Wheels reach down to the road.
pub(crate) const ROAD_DEPTH_M: f32 = 0.05;

/// The ground, streets and buildings of one square of the city's grid.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenery {
    /// The point that the meshes' positions are relative to, in the kit's axes.
    pub origin: [f64; 3],
    /// All opaque geometry.
    pub solid: Mesh,
    /// The pools of light under street lamps. Draw them additively: their colour times their opacity times
    /// [`Daylight::lamps`](crate::Daylight::lamps).
    pub glow: Mesh,
    pub(crate) signals: Vec<SignalHead>,
}

impl Scenery {
    /// Builds a cell's scenery. A square that is not one of the city's cells has only ground. Set `has_buildings` if,
    /// and only if, the world's [`Config::buildings`](throng::Config::buildings) is set.
    pub fn of_cell(city: &City, cell: CellId, has_buildings: bool) -> Self {
        let survey = Survey::new(city, cell, has_buildings);
        let (ground, mut canvas) = (Ground::new(&survey), Canvas::default());
        ground.draw(&mut canvas);
        streets::draw(&survey, &ground, &mut canvas);
        buildings::draw(&survey, &mut canvas);
        furniture::plant_trees(&survey, &ground, &mut canvas);
        furniture::draw_work_points(&survey, &mut canvas);
        let signals = furniture::draw_signals(&survey, &mut canvas);
        let [solid, glow] = [canvas.solid, canvas.glow]
            .map(|mesh| mesh.turned(|[east, north, up]| [east, up, -north]));
        Self { origin: AXES.point_to_host(survey.origin.into()), solid, glow, signals }
    }
}
