//! Measures SUMO and DetourCrowd, in agent updates per second. Their agents do different work from a stub, so
//! the figures give context and are not a comparison.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::Result;
use crate::measure::output;

const DETOUR_HEADERS: &str = "/usr/include/recastnavigation";
/// The number of junctions along each side of SUMO's grid. Their names start at A0.
const STREETS: u8 = 20;
const CARS_PER_ROUTE: u8 = 100;

pub fn measure() -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let has_sumo = Command::new("sumo").arg("--version").output().is_ok();
    let has_detour = Path::new(DETOUR_HEADERS).exists();
    let peer = |name: &str, work: &str, rate: Option<f64>| {
        if rate.is_none() {
            eprintln!("skipped: {name} is not installed");
        }
        json!({ "name": name, "work": work, "updates_per_second": rate })
    };
    let sumo = has_sumo.then(|| sumo(folder.path())).transpose()?;
    let detour = has_detour.then(|| detour(folder.path())).transpose()?;
    Ok(json!({ "peers": [
        peer("SUMO", "2,000 cars on a grid with signals, default models", sumo),
        peer("DetourCrowd", "1,024 people crossing a square, with avoidance", detour),
    ] }))
}

/// Cars drive along the rows on fixed routes, so that route search is not timed.
fn sumo(folder: &Path) -> Result<f64> {
    let run = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap_or_default());
        output(command.current_dir(folder).args(words).args(["--xml-validation", "never", "-W"]))
    };
    run(&format!(
        "netgenerate --grid --grid.number {STREETS} --grid.length 200 -L 2 -j traffic_light -o net.xml"
    ))?;
    let mut cars = String::new();
    for (row, car) in (0..STREETS).flat_map(|row| (0..CARS_PER_ROUTE).map(move |car| (row, car))) {
        let edge =
            |from: u8| format!("{}{row}{}{row}", char::from(b'A' + from), char::from(b'B' + from));
        let edges = Vec::from_iter((car % (STREETS / 2)..STREETS - 1).map(edge)).join(" ");
        cars += &format!(
            r#"<vehicle id="{row}.{car}" depart="0" departLane="free" departPos="random_free"><route edges="{edges}"/></vehicle>"#
        );
    }
    std::fs::write(folder.join("cars.xml"), format!("<routes>{cars}</routes>"))?;
    let log = run(
        "sumo -n net.xml -r cars.xml -e 120 --xml-validation.net never --no-step-log --duration-log.statistics",
    )?;
    let rate = log.lines().find_map(|line| line.trim().strip_prefix("UPS: "));
    Ok(rate.ok_or("SUMO printed no rate")?.parse()?)
}

fn detour(folder: &Path) -> Result<f64> {
    let program = folder.join("detour");
    let flags = ["-O2", "-I", DETOUR_HEADERS, "-lDetourCrowd", "-lDetour", "-o"];
    output(Command::new("c++").arg("bench-harness/detour.cpp").args(flags).arg(&program))?;
    Ok(output(&mut Command::new(program))?.parse()?)
}
