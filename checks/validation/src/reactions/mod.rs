//! Validates how a crowd reacts, and how it behaves when nothing happens.

mod gunshot;
mod parties;
mod street;

use crate::page::{Page, Result};

pub const PAGES: &[(&str, crate::Section)] = &[("reactions", reactions)];

const DT: f64 = 1.0 / 30.0;

fn reactions(page: &mut Page) -> Result<()> {
    page.text(
        "# Reactions and parties\n\n\
         `cargo run --release -p throng-validation reactions` writes this page. Behaviour has its default \
         settings, and the world takes 30 steps per second.",
    );
    gunshot::measure(page)?;
    parties::measure(page)?;
    street::film(page)
}

fn level_distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}
