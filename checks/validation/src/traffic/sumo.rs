//! Compares flow against density with SUMO's intelligent driver model on the same ring road.

use std::path::Path;
use std::process::Command;

use throng::Driving;

use super::track::{CAR_M, Track, on_ring, ring};
use crate::page::{Page, Result};
use crate::plot::{Series, plot};

const RING_M: f64 = 1000.0;
const LIMIT_MPS: f32 = 50.0 / 3.6;
const COUNTS: [usize; 9] = [5, 15, 25, 35, 45, 60, 75, 90, 105];
/// The time to settle, and the time over which speeds are averaged.
const SECONDS: [u32; 2] = [300, 120];
const EDGES: usize = 4;

pub fn page(page: &mut Page) -> Result<()> {
    let Ok(version) = Command::new("sumo").arg("--version").output() else {
        page.skip("the program sumo is not installed");
        return Ok(());
    };
    let mut driving = Driving::default();
    driving.variety = 0.0;
    page.text("# Flow against density");
    page.text(&format!(
        "Cars 4.5 m long drive round a ring of 1 km with a speed limit of 50 km/h. All drivers have the same \
         default parameters. Speeds are averaged over two minutes, after a warm-up of five minutes. The stubs \
         are far from the observer, and update twice per second. They are compared with the Intelligent Driver \
         Model (IDM) of {}, with the same parameters and steps of 0.25 s.",
        String::from_utf8_lossy(&version.stdout).lines().next().unwrap_or("SUMO"),
    ));
    let folder = tempfile::tempdir()?;
    build_ring(folder.path())?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let mut track = Track::new(&ring(RING_M, LIMIT_MPS), driving, [0.0; 2])?;
    for count in COUNTS {
        let flow = |speed_mps: f64| (count as f64, count as f64 * speed_mps * 3600.0 / RING_M);
        let (own, other) = (
            flow(own_speed(&mut track, count)?),
            flow(sumo_speed(folder.path(), &driving, count)?),
        );
        let what =
            format!("{count} cars per km: {:.0} per hour, % of SUMO's {:.0}", own.1, other.1);
        page.figure(&what, 100.0 * own.1 / other.1, 1, 90.0..=110.0);
        ours.push(own);
        theirs.push(other);
    }
    let path = page.picture("flow.svg", "Flow against density");
    let series = [Series::Line("SUMO", theirs), Series::Points("Throng", ours)];
    plot(&path, ("cars per kilometre", 0.0..120.0), ("cars per hour", 0.0..2400.0), &series)
}

fn own_speed(track: &mut Track, count: usize) -> Result<f64> {
    track.fill_ring(RING_M, count)?;
    track.run(SECONDS[0].into())?;
    let mut sum = 0.0;
    for _ in 0..SECONDS[1] {
        track.run(1.0)?;
        sum += track.stubs()?.iter().map(|car| f64::from(car.speed_mps)).sum::<f64>();
    }
    Ok(sum / f64::from(SECONDS[1]) / count as f64)
}

fn run(folder: &Path, program: &str, arguments: &str) -> Result<()> {
    let mut command = Command::new(program);
    let output = command
        .current_dir(folder)
        .args(["--xml-validation", "never"])
        .args(arguments.split(' '))
        .output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

fn build_ring(folder: &Path) -> Result<()> {
    let (mut nodes, mut edges) = (String::new(), String::new());
    for edge in 0..EDGES {
        let ([x, y, _], next) = (on_ring(RING_M, edge as f64 / EDGES as f64), (edge + 1) % EDGES);
        let length_m = RING_M / EDGES as f64;
        nodes += &format!(r#"<node id="{edge}" x="{x}" y="{y}"/>"#);
        edges += &format!(
            r#"<edge id="e{edge}" from="{edge}" to="{next}" speed="{LIMIT_MPS}" length="{length_m}"/>"#
        );
    }
    std::fs::write(folder.join("nodes.xml"), format!("<nodes>{nodes}</nodes>"))?;
    std::fs::write(folder.join("edges.xml"), format!("<edges>{edges}</edges>"))?;
    run(folder, "netconvert", "-n nodes.xml -e edges.xml --no-internal-links -o ring.xml")
}

fn sumo_speed(folder: &Path, driving: &Driving, count: usize) -> Result<f64> {
    let Driving { headway_seconds, standing_gap_m, acceleration_mps2, braking_mps2, .. } = driving;
    let mut cars = format!(
        r#"<vType id="car" carFollowModel="IDM" length="{CAR_M}" minGap="{standing_gap_m}" tau="{headway_seconds}"
        accel="{acceleration_mps2}" decel="{braking_mps2}" speedFactor="1" speedDev="0"/>"#
    );
    for car in 0..count {
        let (place, edge_m) = ((car * EDGES) as f64 / count as f64, RING_M / EDGES as f64);
        let laps: Vec<_> =
            (0..10 * EDGES).map(|ahead| format!("e{}", (place as usize + ahead) % EDGES)).collect();
        let (offset_m, laps) = (place.fract() * edge_m, laps.join(" "));
        cars += &format!(
            r#"<vehicle id="{car}" type="car" depart="0" departPos="{offset_m}"><route edges="{laps}"/></vehicle>"#
        );
    }
    std::fs::write(folder.join("cars.xml"), format!("<routes>{cars}</routes>"))?;
    let end = SECONDS[0] + SECONDS[1];
    let arguments = format!(
        "-n ring.xml -r cars.xml --xml-validation.net never --step-length 0.25 -e {end} --summary out.xml"
    );
    run(folder, "sumo", &arguments)?;
    let summary = std::fs::read_to_string(folder.join("out.xml"))?;
    let value = |line: &str, name: &str| {
        line.split_once(&format!(" {name}=\""))?.1.split('"').next()?.parse::<f64>().ok()
    };
    let settled = summary.lines().filter(|line| value(line, "time") >= Some(SECONDS[0].into()));
    let all_there = settled.filter(|line| value(line, "running") == Some(count as f64));
    let speeds: Vec<f64> = all_there.filter_map(|line| value(line, "meanSpeed")).collect();
    if speeds.is_empty() {
        return Err(format!("SUMO did not put {count} cars on the ring").into());
    }
    Ok(speeds.iter().sum::<f64>() / speeds.len() as f64)
}
