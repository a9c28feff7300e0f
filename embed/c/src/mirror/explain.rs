//! The results of debugging queries.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::explain::Hindrance)]
    enum Hindrance {
        CellOut, LaneClosed, Gate, OutOfRange, Forbidden, NoDensity, TargetMet, PassageOnly, TooNear,
        InView, StubBudget, DotBudget, CellMet, NoRoom, Rate, None,
    }
}

records! {
    #[of(throng::explain::LaneAccount)] #[spare(15)]
    struct LaneAccount { target: f32, actual: u32, hindrance: Hindrance }

    #[of(throng::explain::CellAccount)] #[spare(14)]
    struct CellAccount { target: f32, actual: u32, is_loaded: Bool, is_wanted: Bool }

    #[of(throng::explain::Score)] #[spare(24)]
    struct Score {
        total: f32, threshold: f32, priority: f32, half_m: f32, cost_m: f32, distance_m: f32,
        height_m: f32, unseen_m: f32, interest_m: f32, observer: u32,
    }

    #[of(throng::explain::Keyhole)] #[spare(20)]
    struct Keyhole {
        centre: Point, heading: Heading, half_angle: f32, too_near_m: f32, out_of_view_m: f32,
        in_view_from_m: f32, in_view_to_m: f32, side_wall_m: f32,
    }

    #[of(throng::explain::Happening)] #[spare(15)]
    struct Happening {
        frame: u64, time_seconds: f64, id: StubId, stub: Handle, position: Point, event: EventKind,
        kind: Kind,
    }

    #[of(throng::explain::Glimpse)] #[spare(12)]
    struct Glimpse {
        position: Point, stub: Handle, heading: Heading, speed_mps: f32, alpha: f32, phase: f32,
        look: u16, kind: Kind, has_actor: Bool,
    }
}
