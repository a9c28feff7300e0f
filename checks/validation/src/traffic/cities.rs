//! Half an hour of rush hour in four real cities.

use std::collections::{HashMap, HashSet};

use throng::city::LaneKind;
use throng::{
    City, Config, DotOutput, EventKind, Handle, Input, Kind, Observer, PerKind, Reason, Stub, World,
};

use super::oracle::find_faults;
use crate::page::{Page, Result};
use crate::plot::{Series, plot};

const CITIES: [(&str, &str); 4] = [
    ("Helsinki", "helsinki"),
    ("Monaco", "monaco"),
    ("Newport", "newport"),
    ("São Paulo", "sao-paulo"),
];
const MINUTES: usize = 30;
const STEPS_PER_SECOND: usize = 10;
/// The steps between checks: too few for a car at 50 km/h to pass a person or another car.
const CHECK_STEPS: usize = 2;
const RUSH_HOUR: f32 = 17.0;

/// What one run counts.
#[derive(Default)]
struct Tally {
    overlaps: HashSet<[Handle; 2]>,
    run_over: HashSet<[Handle; 2]>,
    /// Summed over the checks.
    close: usize,
    seen: PerKind<usize>,
    checks: usize,
    /// For each minute, the sums of the vehicles' speeds and of their lanes' limits, and their number.
    speeds: Vec<[f64; 3]>,
    members: PerKind<usize>,
    removals: Vec<PerKind<usize>>,
}

impl Tally {
    fn check(&mut self, world: &World, minute: usize) {
        let stubs: Vec<Stub> = world.stubs().filter(|stub| stub.alpha > 0.0).collect();
        let faults = find_faults(world, &stubs);
        let handles = |pair: &[usize; 2]| {
            let [first, second] = pair.map(|index| stubs[index].handle);
            [first.min(second), first.max(second)]
        };
        self.overlaps.extend(faults.overlaps.iter().map(handles));
        self.run_over.extend(faults.run_over.iter().map(handles));
        (self.close, self.checks) = (self.close + faults.close, self.checks + 1);
        self.speeds.resize(minute + 1, [0.0; 3]);
        for stub in &stubs {
            self.seen[stub.kind] += 1;
            if let Some(lane) = stub
                .lane
                .filter(|_| stub.kind == Kind::Vehicle)
                .and_then(|lane| world.city().lane(lane))
            {
                let sums = &mut self.speeds[minute];
                *sums = [
                    sums[0] + f64::from(stub.speed_mps),
                    sums[1] + f64::from(lane.speed_limit_mps()),
                    sums[2] + 1.0,
                ];
            }
        }
    }

    /// The mean speed in some minutes, and its share of the limit.
    fn speed(&self, minutes: std::ops::Range<usize>) -> (f64, f64) {
        let [speed, limit, count] = [0, 1, 2]
            .map(|sum| self.speeds[minutes.clone()].iter().map(|sums| sums[sum]).sum::<f64>());
        (speed / count, speed / limit)
    }
}

/// Beside the middle of the footway that has the most road within 300 m, of some hundreds.
pub fn busiest_place(city: &City) -> [f64; 3] {
    let footways: Vec<_> = city.lanes().filter(|lane| lane.kind() == LaneKind::Footway).collect();
    let road_m = |place: [f64; 3]| {
        let is_near = |point: [f64; 3]| (point[0] - place[0]).hypot(point[1] - place[1]) < 300.0;
        let roads = city
            .lanes_around([place[0], place[1]], 300.0)
            .filter(|lane| lane.kind() == LaneKind::Road && lane.points().any(is_near));
        roads.map(|lane| lane.length_m() * lane.busyness()).sum::<f32>() as u64
    };
    let is_off_road = |&place: &[f64; 3]| city.nearest_lane(place, Kind::Vehicle, 6.0).is_none();
    let places =
        footways.iter().step_by(footways.len() / 400 + 1).filter_map(|lane| lane.points().next());
    places.filter(is_off_road).max_by_key(|&place| road_m(place)).unwrap_or_default()
}

pub fn rush_hour() -> Config {
    let mut config = Config::default();
    (config.hour, config.day_speed, config.dot_output) = (RUSH_HOUR, 0.0, DotOutput::None);
    config.budgets.stubs = PerKind::new(6000, 2000);
    // Occupants would count as members, and as removals.
    (config.budgets.actors, config.budgets.occupants) = (PerKind::both(0), 0);
    config
}

fn run(city: City) -> Result<Tally> {
    let [x, y, z] = busiest_place(&city);
    let mut observer = Observer::new([x, y, z + 1.7], [1.0, 0.0, 0.0]);
    let mut world = World::new(city, rush_hour())?;
    let mut tally =
        Tally { removals: vec![PerKind::default(); Reason::ALL.len()], ..Tally::default() };
    let mut kinds: HashMap<Handle, Kind> = HashMap::new();
    for step in 0..MINUTES * 60 * STEPS_PER_SECOND {
        // It looks all round once in two minutes, so that jams are seen and unseen by turns.
        let angle = step as f32 * std::f32::consts::TAU / (120 * STEPS_PER_SECOND) as f32;
        observer.facing = [angle.cos(), angle.sin(), 0.0];
        world.step(&Input::new(1.0 / STEPS_PER_SECOND as f64, &[observer]))?;
        for event in world.frame().events() {
            if let EventKind::StubRetired { reason, .. } = event.kind {
                tally.removals[reason as usize][kinds[&event.stub]] += 1;
            } else if let (EventKind::StubCreated, Some(stub)) =
                (event.kind, world.stub(event.stub))
            {
                tally.members[stub.kind] += 1;
                kinds.insert(stub.handle, stub.kind);
            }
        }
        if step % CHECK_STEPS == 0 {
            tally.check(&world, step / (60 * STEPS_PER_SECOND));
        }
    }
    Ok(tally)
}

pub fn page(page: &mut Page) -> Result<()> {
    page.text("# Rush hour in real cities");
    page.text(
        "Thirty simulated minutes at 17:00 with the default densities and drivers, in steps of 0.1 s. An \
         observer stands where the roads are densest, and looks all round once in two minutes. Every stub, \
         near or far, is checked five times a second as a box or a point; dots are not. A pair counts once \
         however long it touches. The maps are © OpenStreetMap contributors.",
    );
    let mut series = Vec::new();
    for (name, file) in CITIES {
        let Some(path) = page.data(&format!("osm/{file}.osm.pbf")) else { return Ok(()) };
        let tally = run(throng_maps::open(path, &mut |_| {})?.bake()?)?;
        report(page, name, &tally);
        let speed = |minute: usize| (minute as f64 + 0.5, tally.speed(minute..minute + 1).0 * 3.6);
        series.push(Series::Line(name, (0..MINUTES).map(speed).collect()));
    }
    page.text("## Speed over time");
    let path = page.picture("cities-speed.svg", "The vehicles' mean speed in each minute");
    plot(&path, ("minutes", 0.0..MINUTES as f64), ("mean speed, km/h", 0.0..60.0), &series)
}

fn report(page: &mut Page, name: &str, tally: &Tally) {
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
    let (stuck, inf) = (tally.removals[Reason::Stuck as usize], f64::INFINITY);
    page.text(&format!("## {name}"));
    page.text(&format!(
        "There are {} people and {} vehicles at a time, and {} and {} in all.",
        tally.seen.people / tally.checks,
        tally.seen.vehicles / tally.checks,
        tally.members.people,
        tally.members.vehicles,
    ));
    page.figure("Pairs of vehicles that overlap", tally.overlaps.len() as f64, 0, 0.0..=0.0);
    page.figure("People inside a moving vehicle", tally.run_over.len() as f64, 0, 0.0..=0.0);
    page.figure(
        "People within 0.3 m of another, %",
        percent(tally.close, tally.seen.people),
        3,
        -inf..=0.1,
    );
    page.figure(
        "People retired as stuck, %",
        percent(stuck.people, tally.members.people),
        2,
        -inf..=1.0,
    );
    page.figure(
        "Vehicles retired as stuck, %",
        percent(stuck.vehicles, tally.members.vehicles),
        2,
        -inf..=1.0,
    );
    page.figure("Mean speed, % of the limit", 100.0 * tally.speed(0..MINUTES).1, 1, 25.0..=inf);
    let kept = tally.speed(MINUTES - 5..MINUTES).0 / tally.speed(0..5).0;
    page.figure("Speed in the last five minutes, % of the first five", 100.0 * kept, 1, 80.0..=inf);
    let mut table = String::from("| Removed as | People | Vehicles |\n|---|--:|--:|");
    for (reason, counts) in
        Reason::ALL.iter().zip(&tally.removals).filter(|(_, counts)| **counts != PerKind::default())
    {
        table += &format!("\n| `{reason:?}` | {} | {} |", counts.people, counts.vehicles);
    }
    page.text(&table);
}
