//! Demand: the members other than the background crowd.

use throng::demand as native;

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::demand::ArchetypeKind)] enum ArchetypeKind { Person, Vehicle, Animal, Prop }
    #[of(throng::demand::Medium)] enum Medium { Ground, Water, Air }
    #[of(throng::demand::PropForm)] enum PropForm { Dummy, Real }
}

flags! {
    #[of(throng::demand::Blockers)] struct Blockers(u64);
}

unions! {
    #[of(throng::demand::Effect)] #[words(2)] #[input(effect)]
    enum Effect { Scale { #[is(0)] density: PerKind<f32> }, Forbid {}, Clear {}, Protect {}, ForceReal {} }

    #[of(throng::demand::Order)] #[words(12)] #[input(demand_order)]
    enum DemandOrder {
        SetArchetypeLoaded { archetype: u16, loaded: Bool },
        AddVolume { #[is(0)] volume: Volume },
        RemoveVolume { id: u64 },
        Call { level: u8, count: u16, target: Point },
        CancelCall { level: u8 },
        SetPropBlockers { prop: u64, blockers: Blockers },
        ReportProp { prop: u64, representation: Optional<PropForm> },
        ResolveProp { prop: u64, serial: u32, is_converted: Bool },
        Pursue { level: u8, count: u16, target: Target },
    }

    #[of(throng::demand::Notice)] #[words(4)] #[output(demand_notice)]
    enum DemandNotice {
        PhaseChanged { community: u32, entry: u32, phase: u8 },
        Arrived { level: u8 },
        ConvertProp { prop: u64, serial: u32, to: PropForm },
        TargetLost { level: u8 },
        TargetFound { level: u8 },
    }

    #[of(throng::demand::Verdict)] #[words(1)] #[output(verdict)]
    enum Verdict {
        InvalidAction {}, NoRepresentation {}, Pending {}, Mismatch {}, AlreadySo {},
        Blocked { #[is(0)] blocker: Blockers }, Allowed {},
    }
}

records! {
    #[of(throng::demand::Volume)]
    #[input(native::Volume::new(0, native::Effect::Forbid, [0.0; 3], 10.0), throng_volume_defaults)] #[spare(12)]
    struct Volume { id: u64, position: Point, effect: Effect, radius_m: f32, height_m: f32, seconds: f32 }

    #[of(throng::demand::Archetype)]
    #[input(native::Archetype::new("", native::ArchetypeKind::Person, 1.0), throng_archetype_defaults)] #[spare(9)]
    struct Archetype { name: Text, weight: f32, kind: ArchetypeKind, is_loaded: Bool, class: u8 }

    /// An archetype's weight in a zone.
    #[of((u16, f32))]
    struct Share {
        /// The archetype.
        #[get(|it| it.0)] archetype: u16,
        /// The archetype's weight.
        #[get(|it| it.1)] weight: f32,
    }

    #[of(throng::demand::ZoneRules)] #[input(native::ZoneRules::new(0), throng_zone_rules_defaults)] #[spare(13)]
    struct ZoneRules {
        mix: List<Share>, density: PerKind<f32>, hourly: PerKind<[f32; 24]>, zone: u16, is_protected: Bool,
    }

    #[of(throng::demand::Spot)] #[input(native::Spot::new([0.0; 3]), throng_spot_defaults)] #[spare(11)]
    struct Spot { position: Point, heading: Heading, activity: Activity }

    #[of(throng::demand::TimePhase)] #[input(native::TimePhase::new(0.0, 0, Vec::new()), throng_time_phase_defaults)] #[spare(9)]
    struct TimePhase { spots: List<Spot>, hour: f32, quantity: u16, is_in_order: Bool }

    #[of(throng::demand::Entry)] #[input(native::Entry::new("", 0, Vec::new()), throng_entry_defaults)] #[spare(14)]
    struct Entry { name: Text, phases: List<TimePhase>, archetype: u16 }

    #[of(throng::demand::Community)] #[input(native::Community::new("", Vec::new()), throng_community_defaults)] #[spare(16)]
    struct Community { name: Text, entries: List<Entry> }

    #[of(throng::demand::Scenario)]
    #[input(native::Scenario::new(native::Spot::new([0.0; 3]), 0), throng_scenario_defaults)] #[spare(10)]
    struct Scenario { spot: Spot, hours: [f32; 2], chance: f32, stay_seconds: f32, cooldown_seconds: f32, archetype: u16 }

    #[of(throng::demand::Habitat)]
    #[input(native::Habitat::new(native::Medium::Ground, [0.0; 3], 0, 1), throng_habitat_defaults)] #[spare(15)]
    struct Habitat {
        centre: Point, radius_m: f32, depth_m: f32, range_m: f32, speed_mps: f32, shy_m: f32,
        hours: [f32; 2], archetype: u16, count: u16, medium: Medium,
    }

    #[of(throng::demand::Responder)] #[input(native::Responder::new(0, 0), throng_responder_defaults)] #[spare(12)]
    struct Responder { archetype: u16, budget: u16 }

    #[of(throng::demand::Prop)] #[input(native::Prop::new(0, [0.0; 3], 0), throng_prop_defaults)] #[spare(10)]
    struct Prop { id: u64, position: Point, real_m: f32, archetype: u16 }

    #[of(throng::demand::DemandBudgets)] #[input(native::DemandBudgets::default(), throng_demand_budgets_defaults)] #[spare(16)]
    struct DemandBudgets { members: u32, scenario_users: u32, animals: u32, real_props: u32, changes: u32 }

    #[of(throng::demand::Demand)] #[input(native::Demand::default(), throng_demand_defaults)] #[first(size)]
    struct Demand {
        budgets: DemandBudgets, archetypes: List<Archetype>, zones: List<ZoneRules>,
        communities: List<Community>, scenarios: List<Scenario>, habitats: List<Habitat>,
        responders: List<Responder>, props: List<Prop>, classes: List<VehicleClass>,
    }

    #[of(throng::demand::Animal)] #[spare(15)]
    struct Animal {
        id: u64, position: Point, heading: Heading, speed_mps: f32, alpha: f32, archetype: u16, look: u16,
        medium: Medium,
    }

    #[of(throng::demand::Member)] #[spare(12)]
    struct Member { stub: Handle, community: u32, entry: u32, number: u16, is_on_duty: Bool, has_arrived: Bool }

    /// A scenario point that is in use.
    #[of((usize, throng::Handle))]
    struct ScenarioUser {
        /// The point's index in the demand.
        #[get(|it| it.0)] scenario: u64,
        /// The stub that uses the point.
        #[get(|it| it.1)] stub: Handle,
    }

    #[of(throng::demand::PropFacts)] #[spare(14)]
    struct PropFacts {
        blockers: Blockers, serial: u32, form: Optional<PropForm>, representation: Optional<PropForm>,
        pending: Optional<PropForm>,
    }
}

impl ToRust<(u16, f32)> for Share {
    fn native(&self, _: &Space) -> Result<(u16, f32), BadArgument> {
        Ok((self.archetype, self.weight))
    }
}
