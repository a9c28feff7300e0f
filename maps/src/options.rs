//! Options that supply or override what a map file says.

use crate::Fault;

/// How [`open_with`](crate::open_with) reads a map. Start from the default, which trusts the file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The box to crop to: west, south, east and north, in the map's coordinates.
    pub bbox: Option<[f64; 4]>,
    /// Whether traffic keeps left. By default this follows from the map's location.
    pub keep_left: Option<bool>,
    /// Overrides the coordinate system of GeoJSON or a SUMO network: an EPSG code, a PROJ string, or `local`
    /// for metres that are not georeferenced.
    pub crs: Option<String>,
    /// The kind of GeoJSON lines that specify none: `road`, `footway`, or a value of `highway`.
    pub lines: Option<String>,
    /// Overrides the file's credit line.
    pub credit: Option<String>,
}

impl Options {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        match self.bbox {
            Some([west, south, east, north])
                if !(west < east && south < north && (east - west + north - south).is_finite()) =>
            {
                Err(Fault::Invalid(
                    "the bbox must be west, south, east, north, each pair in rising order".into(),
                ))
            }
            _ => Ok(()),
        }
    }
}

pub(crate) fn empty_bbox() -> Fault {
    Fault::Invalid(
        "no street lies in the bbox; it is west, south, east, north, so longitude comes first"
            .into(),
    )
}

pub(crate) fn side_is_fixed() -> Fault {
    Fault::Invalid("its lanes are already laid out for the other side of the road".into())
}
