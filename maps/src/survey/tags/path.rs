//! What the tags say of a way for people.

use super::{Access, Tags};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PathClass {
    PedestrianStreet,
    Sidewalk,
    Crossing,
    Footway,
    Steps,
    Trail,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Path {
    pub class: PathClass,
    pub width_cm: Option<u16>,
    pub access: Access,
    /// Whether it is a line made for walking, and not a track, a cycleway or a square's outline.
    pub is_footway: bool,
}

impl Tags {
    pub(super) fn path(&self) -> Option<Path> {
        let is = |role| ["footway", "path", "cycleway"].iter().any(|key| self.get(key) == role);
        let welcome = matches!(self.get("foot"), "yes" | "designated" | "permissive");
        let highway = self.get("highway");
        let class = match highway {
            "cycleway" | "bridleway" if !welcome => return None,
            "footway" | "path" | "cycleway" if is("crossing") => PathClass::Crossing,
            "footway" | "path" | "cycleway" if is("sidewalk") => PathClass::Sidewalk,
            "footway" | "cycleway" => PathClass::Footway,
            "pedestrian" => PathClass::PedestrianStreet,
            "steps" => PathClass::Steps,
            "path" | "track" | "bridleway" => PathClass::Trail,
            _ => return None,
        };
        Some(Path {
            class,
            width_cm: self.centimetres("width", 0.5..=30.0),
            access: if self.is_set("indoor") {
                Access::Closed
            } else {
                self.access(&["foot", "access"])
            },
            is_footway: !matches!(highway, "cycleway" | "bridleway" | "track")
                && self.get("area") != "yes",
        })
    }
}
