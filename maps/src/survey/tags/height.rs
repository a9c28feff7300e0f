//! What the tags say of how high a way or a square lies.

use super::Tags;

const MAX_LAYER: i8 = 5;

pub(super) struct Height {
    pub bridge: bool,
    pub tunnel: bool,
    /// Storeys above the ground, or below it. Only a bridge or a tunnel is known to have any.
    pub level: i8,
    /// Says which of two things that cross is on top.
    pub layer: i8,
}

impl Tags {
    pub(super) fn height(&self) -> Height {
        let is_low = matches!(self.get("bridge"), "low_water_crossing" | "boardwalk");
        let is_roofed = matches!(
            self.get("tunnel"),
            "building_passage" | "avalanche_protector" | "passage" | "covered" | "culvert"
        );
        let bridge = self.is_set("bridge") && !is_low;
        let is_bored = self.is_set("tunnel") && !is_roofed;
        let tunnel = !bridge && (is_bored || self.get("location") == "underground");
        // On a street, `level` more often means a rank than a floor.
        let has_floors =
            matches!(self.get("highway"), "footway" | "pedestrian" | "path" | "steps" | "service");
        let floor = self.get("level").parse::<f64>().ok().filter(|_| has_floors);
        let layer = self.quantity("layer").map(|(layer, _)| layer).or(floor);
        let layer = layer.map(|layer| (layer as i8).clamp(-MAX_LAYER, MAX_LAYER));
        let level = match (bridge, tunnel) {
            (true, _) => layer.unwrap_or(1).max(1),
            (_, true) => layer.unwrap_or(-1).min(-1),
            _ => 0,
        };
        Height { bridge, tunnel, level, layer: layer.unwrap_or(level) }
    }
}

impl Height {
    /// Its level in storeys, if it does leave the ground.
    pub fn storeys(&self) -> i8 {
        if self.level == 0 { self.layer } else { self.level }
    }
}
