//! What a file does not say, or says wrongly.

use crate::Fault;

/// How [`open_with`](crate::open_with) reads a map. Start from the default, which trusts the file.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The part to cut out: west, south, east and north, in the map's coordinates.
    pub bbox: Option<[f64; 4]>,
    /// Whether traffic keeps left. Otherwise that follows from the place.
    pub keep_left: Option<bool>,
    /// The coordinate system of GeoJSON or of a SUMO network, in place of the file's: an EPSG code, a
    /// PROJ string, or `local` for metres with no place on the globe.
    pub crs: Option<String>,
    /// The kind of the GeoJSON lines that do not say: `road`, `footway`, or a value of `highway`.
    pub lines: Option<String>,
    /// The credit line, in place of the file's.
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
    Fault::Invalid("its lanes are already laid for the other side of the road".into())
}
