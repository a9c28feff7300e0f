//! The commands that work on maps and counts.

mod check;
mod counts;
mod export;
mod gltf;
mod import;
mod source;

use clap::Subcommand;

use crate::failure::Result;

#[derive(Subcommand)]
pub enum MapRequest {
    /// Convert a map to a city file
    Import(import::ImportArgs),
    /// Find the islands, dead ends and overlaps of a city
    Check(check::CheckArgs),
    /// Write a city's lanes as GeoJSON, or its scenery as glTF
    Export(export::ExportArgs),
    /// Summarise a CSV file of counts
    Counts(counts::CountsArgs),
}

impl MapRequest {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::Import(args) => import::import(args),
            Self::Check(args) => check::check(args),
            Self::Export(args) => export::export(args),
            Self::Counts(args) => counts::counts(args),
        }
    }
}
