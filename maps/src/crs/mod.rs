//! Coordinate systems of input files. A system that cannot place a map to within 10 m is rejected.

#[cfg(not(target_family = "wasm"))]
mod epsg;
#[cfg_attr(target_family = "wasm", path = "no_grid.rs")]
mod grid;

use glam::DVec2;

use crate::Fault;
use crate::error::quotable;
use grid::Grid;

pub(crate) const WEB_MERCATOR: u32 = 3857;
/// Smaller numbers in a name are versions or list positions, not EPSG codes.
const MIN_CODE: u32 = 1000;

pub(crate) enum Crs {
    /// Longitude and latitude on WGS 84.
    Degrees,
    /// Metres, not georeferenced.
    Local,
    /// A national grid or another datum.
    Other(Grid),
}

/// Why a system cannot be used.
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "it knows no grids"))]
enum Refusal {
    Unknown,
    /// The map lies far from where the system is used.
    OutOfArea,
    /// No shift from its datum to WGS 84 is accurate enough there.
    Inexact,
}

/// The codes in `EPSG:27700`, `EPSG:27700+5701`, or the equivalent URN or URL. The first code is the horizontal
/// system, and the second is the vertical system.
pub(crate) fn epsg_codes(name: &str) -> Vec<u32> {
    let name = name.trim().to_ascii_lowercase();
    let is_epsg = name.contains("epsg") || name.bytes().all(|byte| byte.is_ascii_digit());
    let is_definition = name.contains("proj=") || name.contains('[');
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '.');
    let code = |word: &str| match word {
        // Web Mercator's codes from before EPSG gave it one.
        "900913" | "102100" | "102113" => Some(WEB_MERCATOR),
        // "WGS84 / UTM zone 32N" is another system.
        "wgs84" => name.ends_with(word).then_some(4326),
        "crs84" | "crs84h" => Some(4326),
        "crs83" => Some(4269),
        "crs27" => Some(4267),
        "84" if name == "crs:84" => Some(4326),
        _ => word.parse().ok().filter(|&code| code >= MIN_CODE && is_epsg),
    };
    words.filter(|_| !is_definition).filter_map(code).collect()
}

impl Crs {
    /// Parses an EPSG code, a PROJ string or `local`. The map's `points` select among a datum's regional shifts.
    pub fn named(name: &str, points: &[DVec2]) -> Result<Self, Fault> {
        let grid = match epsg_codes(name)[..] {
            [4326 | 4979] => return Ok(Self::Degrees),
            [code] => Grid::numbered(code, None, median(points)),
            [code, vertical] => Grid::numbered(code, Some(vertical), median(points)),
            _ if name.trim().eq_ignore_ascii_case("local") => return Ok(Self::Local),
            _ if name.contains("+proj=") => Grid::defined(name),
            _ => Err(Refusal::Unknown),
        };
        let problem = |refusal| match refusal {
            Refusal::Unknown => {
                "is not known; give an EPSG code, a PROJ string or \"local\" with --crs"
            }
            Refusal::OutOfArea => {
                "is not used where these coordinates lie; x comes first; for another coordinate system, use --crs"
            }
            Refusal::Inexact => {
                "cannot be placed on the globe to within 10 m here; convert the file to EPSG:4326, \
                 or give --crs a PROJ string with +towgs84, or \"local\""
            }
        };
        grid.map(Self::Other).map_err(|refusal| {
            let (name, problem) = (quotable(name), problem(refusal));
            Fault::Invalid(format!("the coordinate system \"{name}\" {problem}"))
        })
    }

    pub fn is_on_globe(&self) -> bool {
        !matches!(self, Self::Local)
    }

    /// Whether the system is a projected grid, with coordinates in units of length.
    pub fn is_projected(&self) -> bool {
        matches!(self, Self::Other(grid) if grid.is_projected())
    }

    /// Negative for a system of depths.
    pub fn metres_per_height_unit(&self) -> f64 {
        match self {
            Self::Other(grid) => grid.metres_per_height_unit(),
            _ => 1.0,
        }
    }

    /// Converts a point to longitude and latitude, if it is valid. A local system returns the point unchanged.
    pub fn convert(&self, point: [f64; 2]) -> Option<[f64; 2]> {
        let [longitude, latitude] = match self {
            Self::Local => return Some(point),
            Self::Degrees => point,
            Self::Other(grid) => grid.degrees(point)?,
        };
        (longitude.abs() <= 360.0 && latitude.abs() <= 90.0).then_some([longitude, latitude])
    }
}

fn median(points: &[DVec2]) -> Option<[f64; 2]> {
    let on_axis = |axis: usize| {
        let mut values: Vec<f64> = points.iter().map(|point| point[axis]).collect();
        *values.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    };
    (!points.is_empty()).then(|| [0, 1].map(on_axis))
}
