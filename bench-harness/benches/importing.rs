//! Imports OpenStreetMap XML beside SUMO's netconvert, and at ten times the size.
//! Arguments are further `.osm` or `.osm.gz` files to race on.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// Junctions each way. The second town has ten times as many as the first.
const SIDES: [u32; 2] = [60, 190];
/// About 110 m.
const BLOCK_DEGREES: f64 = 0.001;
const RUNS: usize = 3;
/// Makes this program import one file, so that its time and memory are a whole process's.
const CHILD: &str = "--import-one";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A grid with sidewalks, bent blocks, one-way streets, main roads and their signals.
fn town(side: u32) -> Result<String> {
    let mut xml = String::from("<osm version='0.6'>\n");
    let id = |[x, y]: [u32; 2]| 1 + x + 2 * side * y;
    let halves = 0..2 * side - 1;
    for [x, y] in halves.clone().flat_map(|y| halves.clone().map(move |x| [x, y])) {
        let degrees = |along: u32, across: u32| {
            (f64::from(along) / 2.0 + f64::from(across % 2) / 20.0) * BLOCK_DEGREES
        };
        let tag = if x % 10 + y % 10 == 0 { "<tag k='highway' v='traffic_signals'/>" } else { "" };
        let (id, lon, lat) = (id([x, y]), degrees(x, y), degrees(y, x));
        writeln!(xml, "<node id='{id}' lon='{lon:.7}' lat='{lat:.7}'>{tag}</node>")?;
    }
    for way in 0..2 * side {
        let line = way / 2;
        write!(xml, "<way id='{}'>", way + 1)?;
        for step in halves.clone() {
            let node = if way % 2 == 0 { [step, 2 * line] } else { [2 * line, step] };
            write!(xml, "<nd ref='{}'/>", id(node))?;
        }
        let class = if line % 5 == 0 { "primary" } else { "residential" };
        let oneway = ["no", "yes", "-1", "no", "no"][line as usize % 5];
        for (key, value) in [("highway", class), ("oneway", oneway), ("sidewalk", "both")] {
            write!(xml, "<tag k='{key}' v='{value}'/>")?;
        }
        xml += "</way>\n";
    }
    Ok(xml + "</osm>\n")
}

/// Does what `throng import` does, and prints the peak of memory in kB where the system tells it.
fn import_one(source: &str, city: &str) -> Result<()> {
    let map = throng_maps::open(source, &mut |_| {})?;
    std::hint::black_box(map.summary(&map.bake()?));
    map.save(city)?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    print!("{}", peak.map_or("NaN", |peak| peak.trim_end_matches("kB").trim()));
    Ok(())
}

/// The least seconds of some runs, and what the last printed.
fn time(command: &mut Command) -> Result<(f64, String)> {
    let (mut least, mut printed) = (f64::INFINITY, Vec::new());
    for _ in 0..RUNS {
        let start = Instant::now();
        let output = command.stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Err(format!("{command:?} failed").into());
        }
        (least, printed) = (least.min(start.elapsed().as_secs_f64()), output.stdout);
    }
    Ok((least, String::from_utf8(printed)?))
}

/// Seconds and megabytes.
fn ours(source: &Path, folder: &Path) -> Result<[f64; 2]> {
    let mut command = Command::new(std::env::current_exe()?);
    let (seconds, peak_kb) = time(command.arg(CHILD).arg(source).arg(folder.join("out.city")))?;
    Ok([seconds, peak_kb.parse::<f64>()? / 1000.0])
}

/// Both make sidewalks, crossings and signals, and neither railways.
fn netconvert(source: &Path, folder: &Path) -> Result<f64> {
    let flags = "--xml-validation never --no-warnings --osm.sidewalks --crossings.guess \
                 --remove-edges.by-vclass rail,rail_urban,rail_electric,tram,ship";
    let mut command = Command::new("netconvert");
    command.args(flags.split_whitespace()).arg("--osm-files").arg(source);
    Ok(time(command.arg("-o").arg(folder.join("out.net.xml")))?.0)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    if let [flag, source, city] = &arguments[..]
        && flag == CHILD
    {
        return import_one(source, city);
    }
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let [small, large] = SIDES.map(|side| folder.join(format!("grid-{side}.osm")));
    let mut costs = Vec::new();
    for (path, side) in [&small, &large].into_iter().zip(SIDES) {
        std::fs::write(path, town(side)?)?;
        let cost @ [seconds, megabytes] = ours(path, folder)?;
        println!("{} junctions: {seconds:.2} s, {megabytes:.0} MB", side * side);
        costs.push(cost);
    }
    let [time, memory] = [0, 1].map(|part| costs[1][part] / costs[0][part]);
    println!("ten times the size: {time:.1} times the time, {memory:.1} times the memory");

    if Command::new("netconvert").arg("--version").output().is_err() {
        println!("skipped: netconvert is not installed");
        return Ok(());
    }
    for source in arguments.iter().map(PathBuf::from).chain([small]) {
        let (ours, theirs) = (ours(&source, folder)?[0], netconvert(&source, folder)?);
        let (name, ratio) = (source.file_name().unwrap_or_default().display(), theirs / ours);
        println!("{name}: {ours:.3} s; netconvert {theirs:.3} s, {ratio:.1} times as long");
    }
    Ok(())
}
