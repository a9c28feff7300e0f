//! Drives across generated cities while their cells stream, and prints memory and frame times.

use std::collections::BTreeSet;
use std::time::Instant;

use throng::city::{CELL_M, CellId, CityCell};
use throng::{City, Config, Input, Locomotion, Observer, World};
use throng_maps::{CitySpec, generate};

const WIDTHS_M: [f64; 2] = [10_000.0, 100_000.0];
/// Long blocks, so that the plan of the wider city fits in a few gigabytes.
const BLOCK_M: f64 = 300.0;
const SPEED_MPS: f64 = 50.0;
const DT: f64 = 1.0 / 60.0;
/// The rows and the columns of cells that are held on each side of the observer.
const REACH: i32 = 6;
/// The columns that are baked together.
const TILE: i32 = 16;
/// Steps are timed as the least of this many runs, which are alike, so that the machine's own
/// pauses do not count.
const RUNS: usize = 3;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn cell_at(column: i32, row: i32) -> CellId {
    CellId::at(f64::from(column) * CELL_M, f64::from(row) * CELL_M)
}

/// The city with no cells, and each column of the cells along its middle, baked a tile at a time.
fn prepare(width_m: f64) -> Result<(City, Vec<Vec<CityCell>>)> {
    let mut spec = CitySpec::default();
    (spec.size_m, spec.block_m) = (width_m, BLOCK_M);
    let half = (width_m / 2.0 / CELL_M) as i32;
    let plan = generate(&spec, &mut |_| {})?.plan;
    let plan = plan.part(cell_at(-half, -REACH), cell_at(half, REACH));
    let mut columns = Vec::new();
    for first in (-half..half).step_by(TILE as usize) {
        let tile = City::bake(&plan.part(cell_at(first, -REACH), cell_at(first + TILE, REACH)))?;
        for column in first..(first + TILE).min(half) {
            columns.push(
                (-REACH..=REACH).filter_map(|row| tile.copy_cell(cell_at(column, row))).collect(),
            );
        }
    }
    Ok((City::streamed(&plan, (2 * REACH as u32 + 3).pow(2))?, columns))
}

/// Gives the milliseconds of each frame, with its streaming, and the most memory that the world took.
fn drive(city: &City, columns: &[Vec<CityCell>]) -> Result<(Vec<f64>, u64)> {
    let mut world = World::new(city.clone(), Config::default())?;
    let reach = REACH as usize;
    for cell in columns[..=2 * reach].iter().flatten() {
        world.add_cell(cell.clone())?;
    }
    let start_m = (reach as f64 - columns.len() as f64 / 2.0) * CELL_M;
    let (mut coming, mut going, mut passed) = (Vec::new(), BTreeSet::new(), 0);
    let (mut times_ms, mut most_bytes) = (Vec::new(), 0);
    for step in 0.. {
        let way_m = f64::from(step) * DT * SPEED_MPS;
        if way_m > (passed + 1) as f64 * CELL_M {
            let Some(ahead) = columns.get(passed + 2 * reach + 1) else { break };
            coming.extend(ahead.iter().cloned());
            going.extend(columns[passed].iter().map(CityCell::id));
            (passed, most_bytes) = (passed + 1, most_bytes.max(world.memory().total()));
        }
        let mut observer = Observer::new([start_m + way_m, 0.0, 2.0], [1.0, 0.0, 0.0]);
        (observer.velocity[0], observer.locomotion) = (SPEED_MPS as f32, Locomotion::Driving);
        let began = Instant::now();
        // One cell a frame.
        if let Some(cell) = coming.pop() {
            world.add_cell(cell)?;
        } else if let Some(&cell) = going.iter().nth(step as usize % going.len().max(1))
            && world.remove_cell(cell)?
        {
            going.remove(&cell);
        }
        if !world.step(&Input::new(DT, &[observer]))?.stats().filling {
            times_ms.push(began.elapsed().as_secs_f64() * 1000.0);
        }
    }
    Ok((times_ms, most_bytes))
}

fn main() -> Result<()> {
    println!("width km   frames   most MB   p50 ms   p99 / p50   max / p50   frames over 4 x");
    for width_m in WIDTHS_M {
        let (city, columns) = prepare(width_m)?;
        let (mut times_ms, most_bytes) = drive(&city, &columns)?;
        for _ in 1..RUNS {
            let again = drive(&city, &columns)?.0;
            times_ms.iter_mut().zip(again).for_each(|(least, time)| *least = least.min(time));
        }
        times_ms.sort_by(f64::total_cmp);
        let at = |share: f64| times_ms[((times_ms.len() - 1) as f64 * share) as usize];
        println!(
            "{:8} {:8} {:9.1} {:8.3} {:11.2} {:11.2} {:17}",
            width_m / 1000.0,
            times_ms.len(),
            most_bytes as f64 / 1.0e6,
            at(0.5),
            at(0.99) / at(0.5),
            at(1.0) / at(0.5),
            times_ms.iter().filter(|&&time| time > 4.0 * at(0.5)).count(),
        );
    }
    Ok(())
}
