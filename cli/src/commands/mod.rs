//! One module for each subcommand.

mod bench;
mod import;
mod run;

pub use bench::bench;
pub use import::import;
pub use run::run;
