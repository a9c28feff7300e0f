//! Randomised testing for bugs that appear once in a hundred hours of play. A seeded host does everything that
//! the API allows to a random town, and every frame is checked through the public API.

mod calm;
mod cameras;
mod checks;
mod commands;
mod deeds;
mod dice;
mod fault;
mod files;
mod game;
mod host;
mod play;
mod script;
mod settings;
mod soak;
mod spectator;
mod town;

pub use fault::Fault;
pub use game::Tally;
pub use play::{Failure, play, record, shrink};
pub use script::{Move, Script};
pub use soak::{Period, soak};
