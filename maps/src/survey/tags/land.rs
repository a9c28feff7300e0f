//! What the tags say of an area.

use super::{Access, Tags};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    /// People wander in it.
    Square {
        level: i8,
        busyness_percent: u16,
    },
    /// Its densities are for people and for vehicles.
    Zone {
        name: String,
        density_percent: [u16; 2],
    },
    Building(super::Structure),
}

impl Usage {
    pub fn is_square(&self) -> bool {
        matches!(self, Self::Square { .. })
    }
}

impl Tags {
    pub fn usage_of_polygon(&self) -> Option<Usage> {
        self.with_class_of(&Self::from_iter([("area", "yes")])).usage()
    }

    /// Whether no tag says what an area is.
    pub fn is_silent_on_use(&self) -> bool {
        self.first_of(&["highway", "landuse", "leisure", "building", "amenity"]).is_empty()
    }

    /// The element's use, assuming that it is a closed area.
    pub fn usage(&self) -> Option<Usage> {
        let is_paved = matches!(self.get("highway"), "pedestrian" | "footway")
            && (self.is_set("area") || self.is_multipolygon() || self.get("place") == "square");
        if is_paved {
            let is_open = self.path().is_some_and(|path| path.access < Access::Private);
            return is_open.then(|| Usage::Square {
                level: self.height().storeys(),
                busyness_percent: self.busyness_percent(),
            });
        }
        if let Some(structure) = self.structure() {
            return Some(Usage::Building(structure));
        }
        let (name, density_percent) = match (self.get("landuse"), self.get("leisure")) {
            (_, "park" | "garden") | ("recreation_ground" | "village_green" | "cemetery", _) => {
                ("park", [90, 80])
            }
            ("retail", _) => ("retail", [150, 100]),
            ("commercial", _) => ("commercial", [120, 100]),
            ("residential", _) => ("residential", [90, 90]),
            ("industrial" | "port" | "depot", _) => ("industrial", [50, 90]),
            ("farmland" | "farmyard" | "forest" | "meadow" | "orchard" | "vineyard", _) => {
                ("rural", [30, 80])
            }
            _ => return None,
        };
        Some(Usage::Zone { name: name.into(), density_percent })
    }
}
