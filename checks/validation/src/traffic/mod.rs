//! Compares vehicles with measured traffic and with another simulator.

mod cities;
mod following;
mod obstacles;
mod sumo;
mod track;

pub const PAGES: &[(&str, crate::Section)] = &[
    ("following", following::page),
    ("flow", sumo::page),
    ("cities", cities::page),
    ("obstacles", obstacles::page),
];
