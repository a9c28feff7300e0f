//! The requests that a page can send, each as JSON text.

use serde::Deserialize;

use crate::host::Direction;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Request {
    /// Acknowledges one update.
    Seen,
    Look(Look),
    #[serde(rename_all = "camelCase")]
    Pick {
        at: [f64; 2],
        within_m: f64,
    },
    /// A click in the street view: selects the first thing along a ray from the camera.
    Aim {
        from: [f64; 3],
        way: [f64; 3],
    },
    /// The id is text, because JavaScript's numbers cannot hold 64 bits.
    Find {
        id: String,
    },
    Deselect,
    Change(Change),
    Direct(Direction),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Look {
    /// Two opposite corners of the map.
    pub corners: [[f64; 2]; 2],
    /// If set, the page shows the street view from this observer instead of the map.
    pub eye: Option<usize>,
    /// Whether the camera follows the selected member.
    #[serde(default)]
    pub follows: bool,
    pub overlays: Vec<Overlay>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Overlay {
    Keyhole,
    Ledger,
    Importance,
    Chains,
    Signals,
    WorkPoints,
    Cells,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Change {
    Hour(f32),
    Budgets {
        dots: u32,
        stubs: u32,
        actors: u32,
    },
    Preset(Preset),
    /// Blocks a lane, or reopens a blocked lane.
    BlockLane([f64; 2]),
    Gunshot([f64; 2]),
    CallPolice([f64; 2]),
    DismissPolice,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Preset {
    Low,
    Medium,
    High,
    Ultra,
}
