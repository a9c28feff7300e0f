//! National grids are not supported on WebAssembly: their library needs JavaScript there, and there are no
//! files to import.

use super::Refusal;

pub(crate) enum Grid {}

impl Grid {
    pub(super) fn numbered(_: u32, _: Option<u32>, _: Option<[f64; 2]>) -> Result<Self, Refusal> {
        Err(Refusal::Unknown)
    }

    pub(super) fn defined(_: &str) -> Result<Self, Refusal> {
        Err(Refusal::Unknown)
    }

    pub fn is_projected(&self) -> bool {
        match *self {}
    }

    pub fn metres_per_height_unit(&self) -> f64 {
        match *self {}
    }

    pub fn degrees(&self, _: [f64; 2]) -> Option<[f64; 2]> {
        match *self {}
    }
}
