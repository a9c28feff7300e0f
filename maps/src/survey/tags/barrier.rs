//! Which traffic a barrier on a way stops.

use super::access::{CAR_KEYS, FOOT_KEYS};
use super::{Access, Marks, Tags};

/// The widest car.
const CAR_WIDTH_CM: u16 = 190;

#[derive(Clone, Copy, PartialEq)]
enum Barrier {
    /// Anybody can open it or pass through it.
    Gate,
    /// Like `Gate`, but pedestrians can go round it even when it is shut.
    Boom,
    /// Too narrow for a car.
    Wicket,
    /// Stops cars, and people go round it.
    Post,
    Wall,
}

/// A barrier that is mapped as a line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LineBarrier {
    /// Which traffic it stops.
    pub marks: Marks,
    pub is_wall: bool,
    pub layer: i8,
}

impl Tags {
    /// The barrier that a line represents, if it is not a street and stops any traffic. Kerbs do not count, as
    /// they are lowered wherever a way crosses them.
    pub fn line_barrier(&self) -> Option<LineBarrier> {
        let (value, marks) = (self.get("barrier"), self.barrier() & Marks::BARRIER);
        let counts = !matches!(value, "kerb" | "yes");
        (counts && !marks.is_empty() && self.get("highway").is_empty()).then(|| LineBarrier {
            marks,
            is_wall: value.split(';').any(|it| self.kind_of(it.trim()) == Some(Barrier::Wall)),
            layer: self.height().layer,
        })
    }

    pub(super) fn barrier(&self) -> Marks {
        let each = self.get("barrier").split(';').filter_map(|value| self.kind_of(value.trim()));
        each.fold(Marks::empty(), |mut marks, barrier| {
            marks |= Marks::HAS_BARRIER_TAG;
            marks |= if self.stops_cars(barrier) { Marks::STOPS_CARS } else { Marks::empty() };
            marks | if self.stops_people(barrier) { Marks::STOPS_PEOPLE } else { Marks::empty() }
        })
    }

    fn kind_of(&self, value: &str) -> Option<Barrier> {
        Some(match value {
            "" | "no" | "none" => return None,
            "kerb" if self.get("kerb") == "raised" => Barrier::Post,
            "gate" | "sliding_gate" | "hampshire_gate" | "bump_gate" | "entrance"
            | "sally_port" | "arch" | "border_control" | "checkpoint" => Barrier::Gate,
            "lift_gate" | "swing_gate" | "sliding_beam" | "toll_booth" | "cattle_grid" | "kerb"
            | "height_restrictor" | "spikes" | "coupure" => Barrier::Boom,
            "wicket_gate"
            | "kissing_gate"
            | "stile"
            | "horse_stile"
            | "turnstile"
            | "full-height_turnstile" => Barrier::Wicket,
            "wall" | "fence" | "hedge" | "city_wall" | "retaining_wall" | "ditch"
            | "guard_rail" | "handrail" | "cable_barrier" => Barrier::Wall,
            // Bollards, blocks, chains, traps and unknown values.
            _ => Barrier::Post,
        })
    }

    fn stops_cars(&self, barrier: Barrier) -> bool {
        let widths_cm =
            ["maxwidth:physical", "maxwidth"].map(|key| self.centimetres(key, 0.1..=50.0));
        widths_cm.into_iter().flatten().any(|cm| cm < CAR_WIDTH_CM)
            || match barrier {
                Barrier::Gate | Barrier::Boom => self.is_shut_to(&CAR_KEYS),
                Barrier::Wicket => true,
                Barrier::Post | Barrier::Wall => !self.welcomes(&CAR_KEYS),
            }
    }

    fn stops_people(&self, barrier: Barrier) -> bool {
        match barrier {
            Barrier::Gate | Barrier::Wicket => self.is_shut_to(&FOOT_KEYS),
            Barrier::Boom | Barrier::Post => self.access(&["foot"]) >= Access::Private,
            Barrier::Wall => !self.welcomes(&FOOT_KEYS),
        }
    }

    fn is_shut_to(&self, keys: &[&str]) -> bool {
        self.access(keys) >= Access::Private
            || (self.get("locked") == "yes" && !self.welcomes(&keys[..1]))
    }
}
