//! Bakes a plan into a city: validate, cut into pieces, link, chain, find conflicts, pack by cell,
//! add the traffic rules, and deduplicate.

mod areas;
mod buildings;
mod buses;
mod chains;
pub(super) mod check;
mod check_places;
mod conflicts;
mod doors;
mod graph;
mod lines;
mod modes;
mod overlaps;
mod pack;
mod pairs;
pub(super) mod parallel;
mod parking;
mod pieces;
mod rules;
mod share;
mod signals;
mod spots;
mod squares;
mod tubes;

pub use chains::ChainCycle;
pub(crate) use doors::DOORSTEP_M;

use super::ids::CELLS_ACROSS;
use super::{City, CityPlan, Listing};

/// Why a plan cannot be baked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BakeError {
    /// The plan has no lanes.
    #[error("the city has no lanes")]
    NoLanes,
    /// A lane is at fault.
    #[error("lane {id}: {problem}")]
    Lane {
        /// The author's id.
        id: u64,
        /// What is wrong, naming the field.
        problem: &'static str,
    },
    /// A work point is at fault.
    #[error("work point {id}: {problem}")]
    WorkPoint {
        /// The author's id.
        id: u64,
        /// What is wrong, naming the field.
        problem: &'static str,
    },
    /// A walk area is at fault.
    #[error("walk area {id}: {problem}")]
    WalkArea {
        /// The author's id.
        id: u64,
        /// What is wrong, naming the field.
        problem: &'static str,
    },
    /// A building, a door or a spot is at fault.
    #[error("{what} {id}: {problem}")]
    Place {
        /// `building`, `door` or `spot`.
        what: &'static str,
        /// The author's id.
        id: u64,
        /// What is wrong, naming the field.
        problem: &'static str,
    },
    /// A signal program is at fault.
    #[error("the signal program of junction {junction}: {problem}")]
    SignalProgram {
        /// The program's junction.
        junction: u64,
        /// What is wrong, naming the field.
        problem: &'static str,
    },
    /// A line is at fault.
    #[error("line {id}: {problem}")]
    Line {
        /// The author's id.
        id: u64,
        /// What is wrong, naming the field.
        problem: &'static str,
    },
    /// A cell exceeds a limit.
    #[error("the cell round ({}, {}) {problem}", centre[0], centre[1])]
    Cell {
        /// The centre of the cell.
        centre: [f64; 2],
        /// The limit that the cell exceeds.
        problem: &'static str,
    },
    /// The plan as a whole is at fault.
    #[error("{0}")]
    Plan(&'static str),
}

pub(super) fn bake(plan: &CityPlan) -> Result<City, BakeError> {
    check::plan(plan)?;
    check_places::places(plan)?;
    let mut city = pack(plan)?;
    rules::add(&mut city, &plan.signal_programs);
    buses::bar_tight_lanes(&mut city);
    modes::keep_bicycles_out(&mut city);
    share::share(&mut city);
    areas::add(&mut city, plan)?;
    buildings::add(&mut city, &plan.buildings);
    doors::add(&mut city, &plan.doors)?;
    spots::add(&mut city, &plan.spots);

    Ok(city)
}

/// Bakes only a plan's lines, for a streamed city.
pub(super) fn services(plan: &CityPlan) -> Result<Vec<super::Service>, BakeError> {
    if !plan.all_modes || plan.lines.is_empty() {
        return Ok(Vec::new());
    }
    check::plan(plan)?;
    lines::bake(plan, &pieces::cut(plan)?)
}

/// The city without its traffic rules. The scratch lists are freed before the rules allocate their
/// memory.
fn pack(plan: &CityPlan) -> Result<City, BakeError> {
    let pieces = pieces::cut(plan)?;
    if pieces.list.is_empty() {
        return Err(BakeError::NoLanes);
    }
    let (linked, conflicts) = parallel::join(
        || graph::link(plan, &pieces).map(|graph| (chains::build(plan, &pieces, &graph), graph)),
        || conflicts::find(plan, &pieces),
    );
    let ((chains, graph), conflicts) = (linked?, conflicts?);
    let parts = pack::Parts {
        plan,
        pieces: &pieces,
        graph: &graph,
        chains: &chains,
        conflicts: &conflicts,
    };
    let cells = pack::cells(&parts)?;

    let empty = Listing { cell: u32::MAX, lanes_before: 0 };
    let (mut directory, mut lanes_before) = (vec![empty; CELLS_ACROSS.pow(2) as usize], 0);
    for (index, cell) in cells.iter().enumerate() {
        directory[cell.id.0 as usize] = Listing { cell: index as u32, lanes_before };
        lanes_before += cell.lanes.len() as u32;
    }
    let roads = cells.iter().flat_map(|cell| &cell.lanes[cell.lanes_of(crate::Kind::Vehicle)]);
    Ok(City {
        top_speed_mps: roads.map(|lane| lane.speed_mps).fold(0.0, f32::max),
        cells,
        directory,
        bounds: pieces.bounds(),
        chain_cycles: chains.cycles,
        services: lines::bake(plan, &pieces)?,
        ..City::without_lanes(plan)
    })
}
