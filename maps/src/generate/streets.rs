//! Builds the street network from the grid, its districts and the terrain.

use glam::{DVec2, DVec3};
use throng::PerKind;
use throng::city::LaneFlags;

use super::CitySpec;
use super::districts::{District, Land, Omission, Spot};
use super::grid::{Grid, Road};
use super::terrain::Terrain;
use crate::key::Key;
use crate::line;
use crate::network::{Network, Node, Street};

const LANE_WIDTH_M: f32 = 3.2;
const SPANS_IN_CURVE: u32 = 4;
/// The maximum length of each of the two diagonal boulevards.
const BOULEVARD_BLOCKS: usize = 9;
/// The shares of a bridge's length at which it starts to climb, levels, descends and lands.
const BRIDGE_PROFILE: [f64; 4] = [0.12, 0.42, 0.58, 0.88];
const BRIDGE_GRADE: f64 = 0.09;
const MAX_BRIDGE_HEIGHT_M: f64 = 6.0;

/// Four merged blocks, with paths from the surrounding junctions to the middle.
pub(super) struct Park {
    pub key: Key,
    /// The nodes at its corners.
    pub gates: [(usize, DVec3); 4],
}

pub(super) struct Town {
    pub network: Network,
    pub parks: Vec<Park>,
    /// The streets of each grid line that bounds districts, in order, with its axis and its road.
    pub through_roads: Vec<(usize, Road, Vec<usize>)>,
    /// The nodes along the river's south bank, and along its north bank.
    pub banks: [std::ops::Range<usize>; 2],
}

impl Town {
    pub fn new(spec: &CitySpec) -> Self {
        let site = Site::new(spec);
        let spots = || {
            let columns = site.grid.columns.len();
            (0..site.grid.rows.len()).flat_map(move |row| (0..columns).map(move |x| [x, row]))
        };
        let mut network = Network::default();
        network.nodes.extend(spots().map(|spot| site.node(spot)));
        let mut through_roads = std::collections::BTreeMap::new();
        for (spot, axis) in spots().flat_map(|spot| [(spot, 0), (spot, 1)]) {
            let (Some(mut street), road) = (site.grid_street(spot, axis), site.road(spot, axis))
            else {
                continue;
            };
            if spec.all_modes && road.bounds_districts() {
                street.has_bays = has_cycleways(axis, road);
                through_roads
                    .entry((axis, spot[1 - axis]))
                    .or_insert((axis, road, Vec::new()))
                    .2
                    .push(network.streets.len());
            }
            network.streets.push(street);
        }
        for ends in boulevards(&site.grid) {
            network.streets.push(site.street(ends, Road::Avenue, site.line(ends, 1)));
            for spot in ends {
                network.nodes[site.index(spot)].signalled = true;
            }
        }
        let parks = site.districts.iter().filter_map(|district| match district.omission {
            Omission::Park(centre) => Some(site.park(centre)),
            _ => None,
        });
        let banks = [0, 1]
            .map(|bank| site.grid.south_bank + bank)
            .map(|row| site.index([0, row])..site.index([0, row + 1]));
        Self {
            network,
            parks: parks.collect(),
            through_roads: through_roads.into_values().collect(),
            banks,
        }
    }
}

/// Cycleways lie where other streets have their parked cars.
pub(super) fn has_cycleways(axis: usize, road: Road) -> bool {
    axis == 0 && road == Road::Main
}

/// The blocks crossed by a diagonal to the north-east of the centre, and by one south of the river.
fn boulevards(grid: &Grid) -> Vec<[Spot; 2]> {
    let (column, row) = (grid.columns.middle(), grid.rows.middle());
    let room = column.min(row).saturating_sub(1);
    let north = |step| [column + step, row + step];
    let south = |step| [column - step, row - step];
    let bank = row - grid.south_bank;
    let northern = (0..room.min(BOULEVARD_BLOCKS)).map(|step| [north(step), north(step + 1)]);
    let southern = (bank..room.min(bank + BOULEVARD_BLOCKS)).map(|s| [south(s + 1), south(s)]);
    northern.chain(southern).collect()
}

struct Site {
    seed: Key,
    grid: Grid,
    terrain: Terrain,
    /// By row, then by column.
    districts: Vec<District>,
    districts_across: usize,
    /// For each axis and line, the district that starts at or before it.
    district_of_line: [Vec<usize>; 2],
}

impl Site {
    fn new(spec: &CitySpec) -> Self {
        let seed = Key(spec.seed);
        let grid = Grid::new(spec, seed);
        let spans = [grid.columns.districts(), grid.rows.districts()];
        let boulevards = boulevards(&grid);
        let mut districts = Vec::new();
        for &rows in &spans[1] {
            for &columns in &spans[0] {
                let holds = |[column, row]: Spot| {
                    (columns[0]..columns[1]).contains(&column) && (rows[0]..rows[1]).contains(&row)
                };
                let plain = boulevards.iter().any(|&[start, _]| holds(start));
                districts.push(District::new(&grid, seed, [columns, rows], plain));
            }
        }
        let district_of_line = spans.each_ref().map(|spans| {
            let each = spans.iter().enumerate();
            let lines = each.flat_map(|(index, &[first, last])| (first..last).map(move |_| index));
            lines.chain([spans.len() - 1]).collect()
        });
        let terrain = Terrain::new(spec, &grid, seed);
        Self { seed, grid, terrain, districts, districts_across: spans[0].len(), district_of_line }
    }

    fn index(&self, [column, row]: Spot) -> usize {
        row * self.grid.columns.len() + column
    }

    fn key(&self, spot: Spot) -> Key {
        self.seed.named("spot").with(self.index(spot) as u64)
    }

    fn district(&self, spot: Spot) -> &District {
        let [column, row] = [0, 1].map(|axis| self.district_of_line[axis][spot[axis]]);
        &self.districts[row * self.districts_across + column]
    }

    /// The road that runs through a spot along an axis.
    fn road(&self, [column, row]: Spot, axis: usize) -> Road {
        if axis == 0 { self.grid.rows.roads[row] } else { self.grid.columns.roads[column] }
    }

    fn unbent(&self, [column, row]: Spot) -> DVec2 {
        DVec2::new(self.grid.columns.places_m[column], self.grid.rows.places_m[row])
    }

    fn position(&self, spot: Spot) -> DVec3 {
        self.terrain.bend(self.district(spot).bend(self.unbent(spot))).extend(0.0)
    }

    fn node(&self, spot: Spot) -> Node {
        let roads = [0, 1].map(|axis| self.road(spot, axis));
        let main_roads = roads.iter().filter(|road| road.bounds_districts()).count();
        let busy = roads.contains(&Road::Avenue) || self.district(spot).land == Land::Downtown;
        let lines = [self.grid.columns.len(), self.grid.rows.len()];
        let at_corner = (0..2).all(|axis| spot[axis] == 0 || spot[axis] + 1 == lines[axis]);
        let signalled = !at_corner && (main_roads == 2 || (main_roads == 1 && busy));
        Node { key: self.key(spot), position: self.position(spot), signalled, crossing: false }
    }

    fn line(&self, [from, to]: [Spot; 2], spans: u32) -> Vec<DVec3> {
        let between = (1..spans).map(|step| {
            let point = self.unbent(from).lerp(self.unbent(to), f64::from(step) / f64::from(spans));
            self.terrain.bend(self.district(from).bend(point)).extend(0.0)
        });
        [self.position(from)].into_iter().chain(between).chain([self.position(to)]).collect()
    }

    /// The street from a spot to the next along an axis, if there is one.
    fn grid_street(&self, from: Spot, axis: usize) -> Option<Street> {
        let mut to = from;
        to[axis] += 1;
        let (road, district) = (self.road(from, axis), self.district(from));
        let local = !road.bounds_districts();
        if to[0] == self.grid.columns.len() || to[1] == self.grid.rows.len() {
            return None;
        }
        if axis == 1 && from[1] == self.grid.south_bank {
            return (!local).then(|| self.bridge([from, to], road));
        }
        if local && district.omits(from, axis) {
            return None;
        }
        let on_bank = axis == 0 && (0..2).any(|bank| from[1] == self.grid.south_bank + bank);
        let spans = if on_bank || (local && district.is_curved()) { SPANS_IN_CURVE } else { 1 };
        Some(self.street([from, to], road, self.line([from, to], spans)))
    }

    fn bridge(&self, ends: [Spot; 2], road: Road) -> Street {
        let [start, end] = ends.map(|spot| self.position(spot));
        let ramp_m = line::distance(start, end) * (BRIDGE_PROFILE[1] - BRIDGE_PROFILE[0]);
        let rise = DVec3::Z * (ramp_m * BRIDGE_GRADE).min(MAX_BRIDGE_HEIGHT_M);
        let [foot, top, brow, landing] = BRIDGE_PROFILE.map(|share| start.lerp(end, share));
        let line = vec![start, foot, top + rise, brow + rise, landing, end];
        Street { flags: LaneFlags::BRIDGE, ..self.street(ends, road, line) }
    }

    fn street(&self, ends: [Spot; 2], road: Road, line: Vec<DVec3>) -> Street {
        let (lanes, speed_limit_kmh, sidewalk_width_m, busyness) = match road {
            Road::Avenue => ([2, 2], 50.0, 4.0, PerKind::new(1.15, 1.05)),
            Road::Main => ([1, 1], 50.0, 3.5, PerKind::new(1.05, 1.1)),
            Road::Local => ([1, 1], 30.0, 3.0, PerKind::new(0.95, 0.9)),
            Road::OneWay { up } => ([up.into(), (!up).into()], 40.0, 3.0, PerKind::new(0.95, 1.0)),
        };
        let has_bays = matches!(road, Road::Local);
        Street {
            key: self.key(ends[0]).with(self.key(ends[1]).0),
            nodes: ends.map(|spot| self.index(spot)),
            line,
            lanes,
            lane_width_m: LANE_WIDTH_M,
            speed_limit_mps: speed_limit_kmh / 3.6,
            sidewalks: [true; 2],
            sidewalk_width_m,
            has_bays,
            crossable: [true; 2],
            busyness,
            zone: self.district(ends[0]).land as u16,
            flags: if has_bays { LaneFlags::PARKING } else { LaneFlags::empty() },
            mapped: Default::default(),
        }
    }

    fn park(&self, centre: Spot) -> Park {
        let gate = |[east, north]: Spot| {
            let spot = [centre[0] + east - 1, centre[1] + north - 1];
            (self.index(spot), self.position(spot))
        };
        let gates = [[0, 0], [2, 0], [2, 2], [0, 2]].map(gate);
        Park { key: self.key(centre), gates }
    }
}
