//! `throng replay`: replays a recording, and verifies its state hashes.

use std::path::Path;

use serde::Serialize;
use throng::persist::{Divergence, FileKind, Recording};
use throng::{DotOutput, World};
use throng_maps::{Map, printable};

use crate::args::ReplayArgs;
use crate::console::{self, Bar};
use crate::failure::{Failure, Result};
use crate::figures::{counted, hex};
use crate::input;
use crate::simulation::with_threads;

#[derive(Serialize)]
struct Report {
    frames: u64,
    state_hash: String,
    checks: u64,
    comparable: bool,
    divergence: Option<DivergenceReport>,
}

#[derive(Serialize)]
struct DivergenceReport {
    frame: u64,
    last_agreed: u64,
    column: String,
}

pub fn map_of_recording(path: &Path, recording: &Recording) -> Result<Map> {
    Map::from_bytes(recording.note()).map_err(|error| {
        Failure::in_file(
            path,
            format_args!(
                "the recording has no city; recordings from `throng run` include one: {error}"
            ),
        )
    })
}

pub fn replay(args: &ReplayArgs) -> Result<()> {
    let (path, bytes) = (&args.file, input::read(&args.file, FileKind::Recording)?);
    let recording = Recording::open(&bytes).map_err(|error| Failure::in_file(path, error))?;
    let map = map_of_recording(path, &recording)?;
    let report = with_threads(args.threads, || {
        let mut config = recording.config();
        (config.simd, config.dot_output) = (args.simd, DotOutput::None);
        let (mut world, bar) =
            (World::new(map.bake()?, config)?, Bar::new("replaying", recording.steps()));
        let outcome = recording.replay(&mut world, |_| bar.advance());
        let outcome = outcome.map_err(|error| Failure::in_file(path, error))?;
        let to_report = |Divergence { frame, last_agreed, table, column, .. }| DivergenceReport {
            frame,
            last_agreed,
            column: printable(&format!("{table}.{column}")),
        };
        Ok(Report {
            frames: outcome.steps,
            state_hash: hex(world.state_hash()),
            checks: outcome.checks,
            comparable: outcome.is_comparable,
            divergence: outcome.divergence.map(to_report),
        })
    })?;
    if args.json {
        console::print_json(&report)?;
    }
    let verdict = match &report.divergence {
        Some(DivergenceReport { frame, last_agreed, column }) => {
            let what = format!(
                "the replay differs at frame {frame}, in {column}; frame {last_agreed} agreed"
            );
            return Err(Failure::in_file(path, what));
        }
        None if report.comparable && report.checks == 0 => {
            "nothing was checked, as the recording has no hashes".into()
        }
        None if report.comparable => {
            format!("it agreed with the recording at {}", counted(report.checks, "check"))
        }
        None => {
            "nothing was checked: hashes cannot be compared, as another version of the simulation recorded it".into()
        }
    };
    let summary = format!(
        "Replayed {} to state hash {}: {verdict}.",
        counted(report.frames, "frame"),
        report.state_hash
    );
    if args.json && report.checks == 0 {
        console::warn(&verdict);
    }
    if args.json { Ok(()) } else { console::print(&summary) }
}
