//! What the tags say of a bus or tram route, and of a cycleway.

use throng::Mode;

use super::Tags;
use crate::modes::Course;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RouteTags {
    is_tram: bool,
    name: String,
    headway_seconds: Option<u32>,
}

impl RouteTags {
    /// A course that has no path yet.
    pub fn course(&self, id: u64) -> Course {
        Course {
            id,
            name: self.name.clone(),
            mode: if self.is_tram { Mode::Tram } else { Mode::Bus },
            parts: Vec::new(),
            stops: Vec::new(),
            headway_seconds: self.headway_seconds.map(|seconds| seconds as f32),
            is_strict: false,
        }
    }
}

impl Tags {
    pub fn route(&self) -> Option<RouteTags> {
        let is_tram = match self.get("route") {
            "bus" | "trolleybus" => false,
            "tram" => true,
            _ => return None,
        };
        let headway_seconds =
            self.interval_seconds().filter(|seconds| (30..=86_400).contains(seconds));
        Some(RouteTags { is_tram, name: self.first_of(&["ref", "name"]).into(), headway_seconds })
    }

    /// Parses an interval written as `MM`, `HH:MM` or `HH:MM:SS`.
    fn interval_seconds(&self) -> Option<u32> {
        let parts = self
            .get("interval")
            .split(':')
            .map(|part| part.trim().parse::<u16>().ok().map(u32::from));
        match parts.collect::<Option<Vec<u32>>>()?[..] {
            [minutes] => Some(60 * minutes),
            [hours, minutes] => Some(3600 * hours + 60 * minutes),
            [hours, minutes, seconds] => Some(3600 * hours + 60 * minutes + seconds),
            _ => None,
        }
    }

    /// For an open-air cycleway, whether it is two-way. `None` for anything else.
    pub fn cycleway(&self) -> Option<bool> {
        let is_cycleway = match self.get("highway") {
            "cycleway" => self.get("bicycle") != "no",
            "path" => self.get("bicycle") == "designated",
            _ => false,
        };
        let is_open = !self.is_set("tunnel") && !self.is_set("indoor") && self.get("area") != "yes";
        (is_cycleway && is_open).then(|| self.first_of(&["oneway:bicycle", "oneway"]) != "yes")
    }
}
