//! Turns a scene into what a world is made from: a city and a config.

mod city;
mod client;
mod config;

pub use city::{Shortfall, map_within, shortfalls};
pub use client::client_world;
pub use config::{LATENCY_SECONDS, config};

use throng::Kind;

use crate::scene::Scene;

/// How many members of a kind the budgets allow. Actors count as stubs.
fn budgeted(scene: &Scene, kind: Kind) -> f64 {
    let budgets = scene.budgets();
    f64::from(budgets.dots[kind] + budgets.stubs[kind])
}

fn per_km(scene: &Scene, kind: Kind) -> f64 {
    scene.density.per_km_at(kind, scene.hour).into()
}
