//! The commands that work on maps and counts.

mod import;
mod source;

use clap::Subcommand;

use crate::failure::Result;

#[derive(Subcommand)]
pub enum MapRequest {
    /// Turn a map into a city file
    Import(import::ImportArgs),
}

impl MapRequest {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::Import(args) => import::import(args),
        }
    }
}
