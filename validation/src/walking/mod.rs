//! People against measured crowds.

pub const PAGES: &[(&str, crate::Section)] = &[];
