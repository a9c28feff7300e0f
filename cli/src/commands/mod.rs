//! One module for each subcommand.

mod bench;
mod import;
mod run;
mod schedule;

pub use bench::{bench, warmed_up};
pub use import::import;
pub use run::run;
pub use schedule::schedule;
