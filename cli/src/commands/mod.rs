//! One module for each subcommand.

mod bench;
mod maps;
mod replay;
mod run;
mod schedule;

pub use bench::{bench, warmed_up};
pub use maps::MapRequest;
pub use replay::{map_of_recording, replay};
pub use run::run;
pub use schedule::schedule;
