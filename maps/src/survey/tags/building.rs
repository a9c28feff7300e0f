//! What the tags say of a building.

use super::Tags;

const STOREY_DM: u16 = 30;
/// The open height under a roof that has no walls.
const CANOPY_DM: u16 = 30;
const MAX_HEIGHT_M: f64 = 900.0;

/// A building's use, which determines the kind of its doors.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Occupancy {
    Homes,
    Shops,
    Offices,
    Station,
    /// A shed or a garage, which gets only the doors that are mapped.
    Nobody,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Structure {
    pub height_dm: u16,
    pub is_height_guessed: bool,
    pub clearance_dm: u16,
    pub occupancy: Occupancy,
}

impl Tags {
    /// Returns `None` if the element is not a building, or is underground.
    pub(super) fn structure(&self) -> Option<Structure> {
        let kind = self.get("building");
        let is_buried = self.get("location") == "underground" || self.height().layer < 0;
        if !self.is_set("building")
            || is_buried
            || matches!(kind, "ruins" | "construction" | "demolished")
        {
            return None;
        }
        let (occupancy, usual_storeys) = match kind {
            "house" | "detached" | "semidetached_house" | "terrace" | "bungalow" | "farm" => {
                (Occupancy::Homes, 2)
            }
            "retail" | "supermarket" | "kiosk" => (Occupancy::Shops, 1),
            "commercial" | "office" | "hotel" | "civic" | "public" | "government" | "hospital"
            | "school" | "university" | "college" => (Occupancy::Offices, 3),
            "industrial" | "warehouse" => (Occupancy::Offices, 2),
            "train_station" | "transportation" => (Occupancy::Station, 2),
            "garage" | "garages" | "shed" | "hut" | "service" | "greenhouse" | "carport"
            | "roof" => (Occupancy::Nobody, 1),
            _ => (Occupancy::Homes, 2),
        };
        let storeys_dm = |key| self.count(key).map(|storeys| u16::from(storeys) * STOREY_DM);
        let given_dm = self.decimetres("height").or_else(|| storeys_dm("building:levels"));
        let is_canopy = matches!(kind, "roof" | "carport" | "bridge");
        let clearance_dm =
            (self.decimetres("min_height").or_else(|| storeys_dm("building:min_level")))
                .unwrap_or(if is_canopy { CANOPY_DM } else { 0 });
        let height_dm = given_dm.unwrap_or(usual_storeys * STOREY_DM).max(clearance_dm + 3);
        Some(Structure {
            height_dm,
            is_height_guessed: given_dm.is_none(),
            clearance_dm,
            occupancy,
        })
    }

    fn decimetres(&self, key: &str) -> Option<u16> {
        self.metres(key)
            .filter(|it| (0.5..=MAX_HEIGHT_M).contains(it))
            .map(|it| (it * 10.0).round() as u16)
    }
}
