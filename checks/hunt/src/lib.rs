//! Hunts for the faults that show once in a hundred hours. A seeded host does all that it may to a
//! random town, and every frame is checked through the public API.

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
