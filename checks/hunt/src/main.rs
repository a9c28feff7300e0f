//! The hunt's command line.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};
use throng_hunt::{Failure, Script, Tally, play, record, shrink, soak};

/// Runs a hostile but legal host against Throng, and checks every frame.
#[derive(Parser)]
enum Hunt {
    /// Plays one game per seed, and shrinks the games that fail.
    Play(Play),
    /// Plays one ordinary game for a long time, and compares its periods.
    Soak(Soak),
}

#[derive(Args)]
struct Soak {
    /// The seed for the town and the player's route.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of periods.
    #[arg(long, default_value_t = 10)]
    periods: u32,
    /// Simulated hours in each period.
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    hours: u32,
}

impl Soak {
    fn run(&self) -> bool {
        println!("Pairs are people and vehicles.");
        println!("     bytes      fullness     speed m/s  off centre m  clock error s");
        let pair = |it: throng::PerKind<f64>| format!("{:7.3}{:7.3}", it.people, it.vehicles);
        let outcome = soak(self.seed, self.periods, self.hours, |it| {
            let pairs = [it.fullness, it.speed_mps, it.off_centre_m].map(pair).concat();
            println!("{:10}{pairs}{:15.6}", it.memory_bytes, it.clock_error_seconds);
        });
        outcome.inspect_err(|fault| println!("{fault}")).is_ok()
    }
}

#[derive(Args)]
struct Play {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The number of games, one per seed.
    #[arg(long, default_value_t = 1)]
    games: u64,
    /// The number of hostile frames in each game.
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u64).range(..=10_000_000))]
    frames: u64,
    /// Performs only the moves with these numbers.
    #[arg(long, value_delimiter = ',', num_args = 0..)]
    only: Option<Vec<usize>>,
    /// The maximum number of games played to shrink one failure.
    #[arg(long, default_value_t = 200)]
    tries: u32,
    /// The folder for recordings of failures.
    #[arg(long, default_value = "target/hunt")]
    out: PathBuf,
}

impl Play {
    fn run(&self) -> std::io::Result<bool> {
        let (mut tally, mut failures) = (Tally::default(), 0);
        for seed in self.seed..self.seed.saturating_add(self.games) {
            let mut script = Script::new(seed, self.frames);
            script
                .moves
                .retain(|it| self.only.as_ref().is_none_or(|only| only.contains(&it.number)));
            match play(&script) {
                Ok(played) => tally += played,
                Err(failure) => {
                    failures += 1;
                    let (script, failure) = shrink(script, failure, self.tries, play);
                    self.report(&script, &failure)?;
                }
            }
        }
        let Tally { frames, stubs, tokens, changes_seen, .. } = tally;
        println!(
            "{failures} of {} games failed. The rest had {frames} frames, {stubs} stubs, {tokens} tokens \
             and {changes_seen} fades and changes of tier in view.",
            self.games
        );
        Ok(failures == 0)
    }

    fn report(&self, script: &Script, Failure { frame, fault }: &Failure) -> std::io::Result<()> {
        let Script { seed, frames, moves } = script;
        println!("seed {seed}, frame {frame}: {fault}");
        if self.tries == 0 {
            return Ok(());
        }
        let names: Vec<String> = moves.iter().map(ToString::to_string).collect();
        let numbers: Vec<String> = moves.iter().map(|it| it.number.to_string()).collect();
        println!("  moves: {}", names.join(", "));
        println!("  again: play --seed {seed} --frames {frames} --only {}", numbers.join(","));
        if let Some(recording) = record(script, *frame) {
            let path = self.out.join(format!("{seed}.recording"));
            std::fs::create_dir_all(&self.out)?;
            std::fs::write(&path, recording)?;
            println!("  recording: {}", path.display());
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    let outcome = match Hunt::parse() {
        Hunt::Play(play) => play.run(),
        Hunt::Soak(soak) => Ok(soak.run()),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
