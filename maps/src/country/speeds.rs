//! The legal default speed limits for cars, which apply where there is no sign.

use super::Regions;

pub(crate) const KMH_PER_MPH: f64 = 1.609_344;
pub(crate) const WALKING_KMH: u8 = 7;
/// The typical speed on a road with no limit.
pub(crate) const UNLIMITED_KMH: u8 = 130;

/// A road category with a legal default limit. The order matches the columns of `LIMITS`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SpeedZone {
    Urban,
    Rural,
    /// An expressway, or in Britain a dual carriageway.
    Trunk,
    Motorway,
    LivingStreet,
}

const IN_MPH: [&str; 5] = ["GB", "GG", "IM", "JE", "US"];
/// The most common limits, used for regions that are not in the table.
const USUAL_KMH: [u8; 5] = [50, 90, 100, 130, WALKING_KMH];

/// In each region's own unit. Zero falls back to the region's country, and then to `USUAL_KMH`.
#[rustfmt::skip]
const LIMITS: &[(&str, [u8; 5])] = &[
    ("AR", [40, 110, 120, 130, 0]),
    ("AT", [50, 100, 100, 130, WALKING_KMH]),
    ("AU", [50, 100, 0, 110, 10]),
    ("BE", [50, 90, 120, 120, 20]),
    ("BE-BRU", [30, 70, 0, 0, 0]),
    ("BE-VLG", [0, 70, 0, 0, 0]),
    ("BG", [50, 90, 120, 140, 20]),
    ("BY", [60, 90, 0, 110, 20]),
    ("CA", [50, 80, 0, 100, 0]),
    ("CH", [50, 80, 100, 120, 20]),
    ("CZ", [50, 90, 110, 130, 20]),
    ("DE", [50, 100, 100, UNLIMITED_KMH, WALKING_KMH]),
    ("DK", [50, 80, 80, 130, 15]),
    ("EE", [50, 90, 0, 0, 20]),
    ("ES", [50, 90, 90, 120, 20]),
    ("FI", [50, 80, 100, 120, 20]),
    ("FR", [50, 80, 110, 130, 20]),
    ("GB", [30, 60, 70, 70, 0]),
    ("GB-WLS", [20, 0, 0, 0, 0]),
    ("GR", [50, 90, 110, 130, 20]),
    ("HR", [50, 90, 110, 130, 0]),
    ("HU", [50, 90, 110, 130, 20]),
    ("IE", [50, 80, 100, 120, 0]),
    ("IT", [50, 90, 110, 130, 0]),
    ("JP", [60, 60, 60, 100, 0]),
    ("KZ", [60, 90, 0, 110, 20]),
    ("LT", [50, 90, 120, 130, 20]),
    ("LU", [50, 90, 0, 130, 20]),
    ("LV", [50, 90, 0, 0, 20]),
    ("NL", [50, 80, 100, 130, 15]),
    ("NO", [50, 80, 0, 110, 0]),
    ("NZ", [50, 100, 0, 100, 0]),
    ("PH", [40, 80, 0, 100, 0]),
    ("PL", [50, 90, 120, 140, 20]),
    ("PT", [50, 90, 100, 120, 20]),
    ("RO", [50, 90, 100, 130, 20]),
    ("RS", [50, 80, 100, 130, 10]),
    ("RU", [60, 90, 0, 110, 20]),
    ("SE", [50, 70, 90, 110, WALKING_KMH]),
    ("SI", [50, 90, 110, 130, 10]),
    ("SK", [50, 90, 0, 130, 20]),
    ("TR", [50, 90, 110, 120, 20]),
    ("UA", [50, 90, 110, 130, 20]),
    ("UZ", [70, 100, 0, 110, 20]),
    ("ZA", [60, 100, 0, 120, 0]),
];

/// The country of a code such as `BE-VLG`. Mappers write `UK` for `GB`.
fn country_of(region: &str) -> &str {
    let country = region.split('-').next().unwrap_or(region);
    if country.eq_ignore_ascii_case("UK") { "GB" } else { country }
}

/// The factor that converts a region's speed unit to km/h.
pub(crate) fn kmh_per_unit(region: &str) -> f64 {
    let is_in_mph = IN_MPH.iter().any(|code| code.eq_ignore_ascii_case(country_of(region)));
    if is_in_mph { KMH_PER_MPH } else { 1.0 }
}

impl SpeedZone {
    pub fn usual_kmh(self) -> f64 {
        USUAL_KMH[self as usize].into()
    }

    /// Its limit in a region or in that region's country, if the table has it.
    pub fn kmh_in(self, region: &str) -> Option<f64> {
        [region, country_of(region)].into_iter().find_map(|region| {
            let (_, limits) = LIMITS.iter().find(|(code, _)| code.eq_ignore_ascii_case(region))?;
            let limit = limits[self as usize];
            (limit > 0).then(|| f64::from(limit) * kmh_per_unit(region))
        })
    }
}

impl Regions {
    pub fn limit_kmh(&self, zone: SpeedZone) -> Option<f64> {
        self.0.iter().find_map(|region| zone.kmh_in(region))
    }
}
