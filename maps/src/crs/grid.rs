//! Turns a national grid's coordinates into longitude and latitude on WGS 84.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use super::Refusal;
use super::epsg::Table;

const WGS_84: &str = "+proj=longlat +datum=WGS84";
/// The grids' formulas use the platform's trigonometry. Rounding to about a millimetre hides its last
/// bits.
const STEPS_PER_DEGREE: f64 = 1.0e8;
/// A zone is often stretched over a whole country, as Norway does with UTM zone 33.
const SYSTEM_MARGIN_DEGREES: f64 = 15.0;

pub(crate) struct Grid {
    /// The grid, and then WGS 84.
    systems: Box<[Proj; 2]>,
    metres_per_height_unit: f64,
}

impl Grid {
    /// Looks up an EPSG code, and uses the datum's best shift at `middle`, which is in the grid's coordinates.
    pub(super) fn numbered(
        code: u32,
        vertical_code: Option<u32>,
        middle: Option<[f64; 2]>,
    ) -> Result<Self, Refusal> {
        let table = Table::unpack();
        let system = table.system(code).ok_or(Refusal::Unknown)?;
        let metres_per_height_unit = match vertical_code {
            Some(code) => table.metres_per_height_unit(code).ok_or(Refusal::Unknown)?,
            None => system.metres_per_height_unit,
        };
        let unshifted = Self::defined(system.definition)?;
        let Some(middle) = middle else { return Ok(unshifted) };
        let place = unshifted.degrees(middle);
        let place = place.filter(|&place| system.area.is_within(SYSTEM_MARGIN_DEGREES, place));
        let place = place.ok_or(Refusal::OutOfArea)?;
        let shift = table.shifts(system.datum).find(|(area, _)| area.is_within(0.0, place));
        let (_, shift) = shift.ok_or(Refusal::Inexact)?;
        let shifted = Self::defined(&format!("{} +towgs84={shift}", system.definition))?;
        Ok(Self { metres_per_height_unit, ..shifted })
    }

    /// Parses a PROJ string.
    pub(super) fn defined(definition: &str) -> Result<Self, Refusal> {
        let parse = |text| {
            let system = catch_unwind(|| Proj::from_proj_string(text)).ok().and_then(Result::ok);
            system.filter(|it| it.has_inverse() && !it.is_geocent()).ok_or(Refusal::Unknown)
        };
        let systems = Box::new([parse(definition)?, parse(WGS_84)?]);
        Ok(Self { metres_per_height_unit: systems[0].vto_meter(), systems })
    }

    pub fn is_projected(&self) -> bool {
        !self.systems[0].is_latlong()
    }

    pub fn metres_per_height_unit(&self) -> f64 {
        self.metres_per_height_unit
    }

    pub fn degrees(&self, point: [f64; 2]) -> Option<[f64; 2]> {
        let [from, to] = &*self.systems;
        let [x, y] = if from.is_latlong() { point.map(f64::to_radians) } else { point };
        let radians = catch_unwind(AssertUnwindSafe(|| transform_xy(from, to, x, y))).ok()?.ok()?;
        let rounded =
            |angle: f64| (angle.to_degrees() * STEPS_PER_DEGREE).round() / STEPS_PER_DEGREE;
        Some(<[f64; 2]>::from(radians).map(rounded))
    }
}
