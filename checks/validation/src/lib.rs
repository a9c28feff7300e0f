//! Measures street life through the public API, for this crate's programs.
#![allow(missing_docs, reason = "only this crate's programs use it")]

pub mod classes;
pub mod film;
pub mod history;
pub mod obstacle;
pub mod page;
pub mod places;
mod plot;
mod reactions;
pub mod reckless;
pub mod rush_hour;
mod traffic;
mod walking;

pub type Section = fn(&mut page::Page) -> page::Result<()>;

/// Every page of `docs/validation`, by name.
pub fn pages() -> Vec<(&'static str, Section)> {
    [
        walking::PAGES,
        traffic::PAGES,
        reactions::PAGES,
        &[("reckless", reckless::page), ("places", places::page), ("classes", classes::page)],
    ]
    .concat()
}
