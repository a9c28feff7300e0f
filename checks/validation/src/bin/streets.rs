//! Runs the street auditor on maps. The exit status is 1 if it finds any fault.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use throng::{City, Handle, World};
use throng_audit::{Fault, Finding};
use throng_maps::CitySpec;
use throng_validation::film::Film;
use throng_validation::history::History;
use throng_validation::page::Result;
use throng_validation::rush_hour::Run;

/// How many findings of each fault are listed and drawn per run.
const LISTED: usize = 3;
const PICTURE_M: f32 = 50.0;
const MAX_ACCELERATION_MPS2: f32 = 5.0;

/// Watches rush hour at the busiest place of each map, once for each density, rate and seed.
#[derive(Parser)]
struct Arguments {
    /// Map files. `generated` stands for the generated city.
    #[arg(default_value = "generated")]
    maps: Vec<PathBuf>,
    /// Multiples of the default density.
    #[arg(long, value_delimiter = ',', default_value = "1")]
    density: Vec<f32>,
    /// Steps per second.
    #[arg(long, value_delimiter = ',', default_value = "10", value_parser = clap::value_parser!(u16).range(2..))]
    rate: Vec<u16>,
    #[arg(long, value_delimiter = ',', default_value = "1")]
    seed: Vec<u64>,
    /// The simulated minutes of each run.
    #[arg(long, default_value_t = 5)]
    minutes: usize,
    /// Uses every built-in vehicle class, with transit lines and cycleways.
    #[arg(long)]
    town: bool,
    /// Lists only these faults, such as `VehiclesOverlap`.
    #[arg(long, value_delimiter = ',', value_parser = fault_named)]
    only: Vec<Fault>,
    /// Also lists what each finding's stubs have recently waited for.
    #[arg(long)]
    history: bool,
    /// Draws each listed finding into this PNG, in the order of the list.
    #[arg(long)]
    picture: Option<PathBuf>,
}

fn fault_named(name: &str) -> std::result::Result<Fault, String> {
    let fault = Fault::ALL.into_iter().find(|fault| format!("{fault:?}") == name);
    fault.ok_or_else(|| format!("expected one of {:?}", Fault::ALL))
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let (mut film, mut all_hold) = (Film::default(), true);
    for path in &arguments.maps {
        let mut spec = CitySpec::default();
        spec.all_modes = arguments.town;

        let mut map = match path.to_str() {
            Some("generated") => throng_maps::generate(&spec, &mut |_| {})?,
            _ => throng_maps::open(path, &mut |_| {})?,
        };
        map.plan.all_modes = arguments.town;
        let city = Arc::new(map.bake()?);
        for run in arguments.runs() {
            println!("{}: {run:?}", path.display());
            all_hold &= audit(&arguments, run, Arc::clone(&city), &mut film)?;
        }
    }
    if let Some(path) = arguments.picture.filter(|_| !film.is_empty()) {
        film.save(&path)?;
    }
    Ok(if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Arguments {
    fn runs(&self) -> impl Iterator<Item = Run> {
        let minutes = self.minutes;
        self.density.iter().flat_map(move |&density| {
            self.rate.iter().map(|&rate| rate.into()).flat_map(move |steps_per_second| {
                self.seed.iter().map(move |&seed| Run {
                    minutes,
                    steps_per_second,
                    density,
                    seed,
                    is_town: self.town,
                })
            })
        })
    }
}

/// Returns whether the run had no faults.
fn audit(arguments: &Arguments, run: Run, city: Arc<City>, film: &mut Film) -> Result<bool> {
    let mut counts = [0; Fault::ALL.len()];
    let mut history = History::default();
    let tally = run.watch(city, |world, findings| {
        if arguments.history && world.frame().number().is_multiple_of(run.steps_per_second as u64) {
            history.note(world);
        }
        for finding in findings {
            counts[finding.fault as usize] += 1;
            let is_chosen = arguments.only.is_empty() || arguments.only.contains(&finding.fault);
            if is_chosen && counts[finding.fault as usize] <= LISTED {
                let speed_mps = world.stub(finding.stubs[0]).map_or(0.0, |it| it.speed_mps);
                let classes = finding.stubs.map(|stub| class_of(world, stub));
                println!(
                    "  {finding}, {classes:?} at {speed_mps:.1} m/s{}",
                    waits(world, finding, &history)
                );
                if arguments.picture.is_some() {
                    film.shoot(world, [finding.position[0], finding.position[1]], PICTURE_M)?;
                }
            }
        }
        Ok(())
    })?;
    for (fault, count) in Fault::ALL.into_iter().zip(counts).filter(|&(_, count)| count > 0) {
        let worst = tally.auditor.findings(fault).map(|it| it.amount).fold(0.0, f32::max);
        println!("  FAULT {}: {count}, up to {worst:.2}", fault.title());
    }
    let acceleration_mps2 = tally.auditor.acceleration_mps2(0.99);
    println!(
        "  {} people and {} vehicles, at {:.0}% of the limit and {acceleration_mps2:.1} m/s² at p99",
        tally.members.people,
        tally.members.vehicles,
        100.0 * tally.speed(0..run.minutes).1,
    );
    Ok(counts.iter().all(|&count| count == 0) && acceleration_mps2 < MAX_ACCELERATION_MPS2)
}

/// Describes the chain of waits from the stub at fault to the head of its jam. Waits in a queue are omitted.
fn waits(world: &World, finding: &Finding, history: &History) -> String {
    let (mut text, mut passed, mut stub) = (String::new(), Vec::<Handle>::new(), finding.stubs[0]);
    while let (Some(wait), Some(it)) = (world.wait(stub), world.stub(stub)) {
        if passed.contains(&stub) {
            return text + "\n    and the cycle repeats";
        }
        if wait.cause != throng::WaitCause::Queue {
            let [x, y, _] = it.position;
            text += &format!(
                "\n    slot {}, {} at ({x:.1}, {y:.1}): {:?}",
                stub.slot(),
                class_of(world, stub),
                wait.cause
            );
            text += &history.of(stub);
        }
        passed.push(std::mem::replace(&mut stub, wait.on));
    }
    text
}

fn class_of(world: &World, stub: Handle) -> &str {
    world.stub(stub).map_or("", |it| {
        if it.kind == throng::Kind::Vehicle {
            &world.classes().of(it.look).name
        } else {
            it.kind.name()
        }
    })
}
