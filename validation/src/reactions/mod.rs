//! How a crowd reacts.

pub const PAGES: &[(&str, crate::Section)] = &[];
