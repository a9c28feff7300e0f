//! The table of EPSG's systems. `write_epsg.py` writes it, and describes its rows.

use std::io::Read;

use crate::projection::wrapped;

pub(super) struct Table(String);

pub(super) struct System<'a> {
    pub datum: &'a str,
    pub area: Area,
    pub metres_per_height_unit: f64,
    /// A PROJ string with no shift to WGS 84.
    pub definition: &'a str,
}

/// West, south, east and north. The area crosses the date line if west is greater than east.
pub(super) struct Area([f64; 4]);

impl Table {
    pub fn unpack() -> Self {
        let mut text = String::new();
        flate2::read::GzDecoder::new(&include_bytes!("epsg.tsv.gz")[..])
            .read_to_string(&mut text)
            .expect("the table is gzipped text");
        Self(text)
    }

    /// The remaining cells of the rows that start with these two.
    fn rows<const N: usize>(
        &self,
        kind: &str,
        key: &str,
    ) -> impl Iterator<Item = [&str; N]> + use<'_, N> {
        let start = format!("{kind}\t{key}\t");
        let rests = self.0.lines().filter_map(move |line| line.strip_prefix(&start));
        rests.filter_map(|rest| Vec::from_iter(rest.split('\t')).try_into().ok())
    }

    pub fn system(&self, code: u32) -> Option<System<'_>> {
        let [datum, area, unit, definition] = self.rows("system", &code.to_string()).next()?;
        let (area, metres_per_height_unit) = (Area::parse(area)?, unit.parse().ok()?);
        Some(System { datum, area, metres_per_height_unit, definition })
    }

    pub fn metres_per_height_unit(&self, vertical_code: u32) -> Option<f64> {
        let [unit] = self.rows("vertical", &vertical_code.to_string()).next()?;
        unit.parse().ok()
    }

    /// Each shift of a datum: the area in which it is valid, and its `+towgs84` value. Most accurate first.
    pub fn shifts(&self, datum: &str) -> impl Iterator<Item = (Area, &str)> {
        self.rows("shift", datum).filter_map(|[area, _, shift]| Some((Area::parse(area)?, shift)))
    }
}

impl Area {
    fn parse(text: &str) -> Option<Self> {
        let sides = text.split(',').map(|side| side.parse().ok()).collect::<Option<Vec<f64>>>()?;
        sides.try_into().ok().map(Self)
    }

    pub fn is_within(&self, margin_degrees: f64, [longitude, latitude]: [f64; 2]) -> bool {
        let [west, south, east, north] = self.0;
        let half_width = (east - west + if west > east { 360.0 } else { 0.0 }) / 2.0;
        wrapped(longitude - west - half_width).abs() <= half_width + margin_degrees
            && (south - margin_degrees..=north + margin_degrees).contains(&latitude)
    }
}
