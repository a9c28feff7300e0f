//! What a page may ask. Each is a JSON text.

use serde::Deserialize;

use crate::host::Direction;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Request {
    /// It has taken one more update.
    Seen,
    Look(Look),
    #[serde(rename_all = "camelCase")]
    Pick {
        at: [f64; 2],
        within_m: f64,
    },
    /// In the street: whatever is first along a line from the eye.
    Aim {
        from: [f64; 3],
        way: [f64; 3],
    },
    /// The id is text, as JavaScript's numbers are too short for it.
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
    /// The observer through whose eye it looks instead.
    pub eye: Option<usize>,
    /// Whether that eye goes behind the member who is selected.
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
    /// Or reopens it.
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
