//! Which country a place is in, and what that means for its traffic.

pub(crate) mod speeds;

use std::sync::LazyLock;

use country_boundaries::{BOUNDARIES_ODBL_60X30, CountryBoundaries, LatLon};

/// The ISO 3166-1 codes that have `driveSide: left` in country-coder 6.0, the iD editor's data set.
const KEEPING_LEFT: &str = "AC AG AI AU BB BD BM BN BS BT BW CC CK CQ CX CY DM FJ FK GB GD GG GS GY \
    HK HM ID IE IM IN JE JM JP KE KI KN KY LC LK LS MO MS MT MU MV MW MY MZ NA NF NP NR NU NZ PG PK PN \
    SB SC SG SH SR SZ TA TC TH TK TL TO TT TV TZ UG VC VG VI WS ZA ZM ZW";

static BOUNDARIES: LazyLock<CountryBoundaries> = LazyLock::new(|| {
    CountryBoundaries::from_reader(BOUNDARIES_ODBL_60X30).expect("the crate reads its own data")
});

/// The ISO 3166 codes of the regions that contain a place, smallest first. Empty at sea.
#[derive(Default)]
pub(crate) struct Regions(Vec<&'static str>);

impl Regions {
    pub fn at([longitude, latitude]: [f64; 2]) -> Self {
        Self(LatLon::new(latitude, longitude).map_or(Vec::new(), |place| BOUNDARIES.ids(place)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Uses the smallest country code: a territory such as Gibraltar may drive on a different side from its state.
    pub fn keep_left(&self) -> bool {
        let country = self.0.iter().find(|code| code.len() == 2);
        country.is_some_and(|country| KEEPING_LEFT.split(' ').any(|code| code == *country))
    }
}

pub(crate) fn keeps_left(place: [f64; 2]) -> bool {
    Regions::at(place).keep_left()
}
