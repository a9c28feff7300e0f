//! Vehicles against measured and simulated traffic.

pub const PAGES: &[(&str, crate::Section)] = &[];
