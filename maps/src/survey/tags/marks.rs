//! What the tags say of a node.

use super::Tags;

bitflags::bitflags! {
    /// What a node is, besides a point of a way.
    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub(crate) struct Marks: u32 {
        const SIGNAL = 1;
        const CROSSING = 1 << 1;
        const BUS_STOP = 1 << 2;
        const BENCH = 1 << 3;
        const SHOP = 1 << 4;
        /// A road really ends here.
        const TURNING_PLACE = 1 << 5;
        /// A way runs off the map here.
        const EDGE = 1 << 6;
        /// A crossing here has an island.
        const ISLAND = 1 << 7;
        const STOPS_CARS = 1 << 8;
        const STOPS_PEOPLE = 1 << 9;
        const STOP_SIGN = 1 << 10;
        const GIVE_WAY_SIGN = 1 << 11;
        /// The sign applies to traffic along the way, or against it.
        const FORWARD = 1 << 12;
        const BACKWARD = 1 << 13;
        /// Its sign is for every road of the junction, or for the minor ones.
        const ALL_WAYS = 1 << 14;
        const MINOR_ROADS = 1 << 15;
        const MINI_ROUNDABOUT = 1 << 16;
        /// A light that has no cycle, as it only flashes or waits for a tram or a fire engine.
        const IDLE_SIGNAL = 1 << 17;
        /// It has a barrier, whether or not that stops anybody.
        const HAS_BARRIER_TAG = 1 << 18;
        const ENTRANCE = 1 << 19;
        const STATION = 1 << 20;

        const SIGNS = Self::STOP_SIGN.bits() | Self::GIVE_WAY_SIGN.bits();
        const BARRIER = Self::STOPS_CARS.bits() | Self::STOPS_PEOPLE.bits();
        const WORK_POINTS = Self::BUS_STOP.bits() | Self::BENCH.bits() | Self::SHOP.bits();
        const PLACES = Self::WORK_POINTS.bits() | Self::ENTRANCE.bits() | Self::STATION.bits();
        /// The marks that are meaningful only on a road.
        const FOR_ROADS = Self::SIGNAL.bits() | Self::CROSSING.bits() | Self::SIGNS.bits()
            | Self::MINI_ROUNDABOUT.bits() | Self::IDLE_SIGNAL.bits();
    }
}

#[rustfmt::skip]
const IDLE_SIGNALS: [&str; 12] = [
    "blinker", "blink_mode", "flashing", "continuous_green", "emergency", "tram_priority",
    "train_priority", "bus_priority", "level_crossing", "bridge", "ramp_meter", "no",
];
const SIGNALLED_CROSSINGS: [&str; 5] =
    ["traffic_signals", "pelican", "puffin", "toucan", "pegasus"];

impl Tags {
    pub fn marks(&self) -> Marks {
        let mut marks = Marks::empty();
        if self.0.is_empty() {
            return marks;
        }
        let (highway, amenity) = (self.get("highway"), self.get("amenity"));
        if highway == "traffic_signals" || self.is_signalled_crossing() {
            let is_idle = IDLE_SIGNALS.contains(&self.get("traffic_signals"));
            marks |= if is_idle { Marks::IDLE_SIGNAL } else { Marks::SIGNAL };
        }
        marks.set(Marks::CROSSING, highway == "crossing" && self.get("crossing") != "no");
        let is_platform = self.get("public_transport") == "platform" && self.is_set("bus");
        marks.set(Marks::BUS_STOP, highway == "bus_stop" || is_platform);
        marks.set(Marks::BENCH, amenity == "bench");
        let serves = matches!(amenity, "cafe" | "restaurant" | "fast_food" | "pharmacy");
        marks.set(Marks::SHOP, self.is_set("shop") || serves);
        let is_for_all =
            !matches!(self.get("entrance"), "emergency" | "service" | "garage" | "exit");
        let leads_to_trains =
            matches!(self.get("railway"), "subway_entrance" | "train_station_entrance");
        marks.set(Marks::ENTRANCE, (self.is_set("entrance") && is_for_all) || leads_to_trains);
        marks.set(Marks::STATION, leads_to_trains || self.get("railway") == "station");
        marks.set(Marks::MINI_ROUNDABOUT, highway == "mini_roundabout");
        let turns = matches!(highway, "turning_circle" | "turning_loop" | "mini_roundabout");
        marks.set(Marks::TURNING_PLACE, turns || self.is_set("noexit"));
        marks.set(Marks::ISLAND, self.has_island());
        marks | self.barrier() | self.sign()
    }

    pub(super) fn is_signalled_crossing(&self) -> bool {
        let is_named = |key| SIGNALLED_CROSSINGS.iter().any(|kind| self.lists(key, kind));
        match self.get("crossing:signals") {
            "" => is_named("crossing") || is_named("crossing_ref"),
            _ => self.is_set("crossing:signals"),
        }
    }

    pub(super) fn has_island(&self) -> bool {
        let is_listed = self.lists("crossing", "island") || self.lists("traffic_calming", "island");
        self.is_set("crossing:island") || (is_listed && self.get("crossing:island") != "no")
    }

    fn sign(&self) -> Marks {
        let is = |sign| self.get("highway") == sign || self.lists("traffic_sign", sign);
        let sign = match () {
            () if is("stop") => Marks::STOP_SIGN,
            () if is("give_way") || is("yield") => Marks::GIVE_WAY_SIGN,
            () => return Marks::empty(),
        };
        let keys = ["direction", "stop:direction", "give_way:direction", "traffic_sign:direction"];
        let direction = match self.first_of(&keys) {
            "forward" => Marks::FORWARD,
            "backward" => Marks::BACKWARD,
            "both" => Marks::FORWARD | Marks::BACKWARD,
            _ => Marks::empty(),
        };
        let roads = match self.get("stop") {
            "all" | "all_way" | "all-way" => Marks::ALL_WAYS,
            "minor" => Marks::MINOR_ROADS,
            _ => Marks::empty(),
        };
        sign | direction | roads
    }
}
