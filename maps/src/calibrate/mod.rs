//! Fits a city's densities to counts. The flow past a counter depends on the surrounding streets as well as on
//! the density, so the fit runs the simulation.

mod gate;
mod probe;

use std::collections::HashMap;

use glam::DVec2;
use throng::city::{CityPlan, Zone};
use throng::{Density, Kind, PerKind};

use crate::error::quotable;
use crate::{Counter, Fault, Map, MapError, Progress, line, spans};
use gate::Gate;

const MAX_COUNTERS: usize = 1024;
/// Lanes within this distance of a counter follow its daily curve. That covers the counter's cell.
const REACH_M: f64 = 450.0;
/// The relative lengths of the runs at each counter's busiest hour. Each run corrects the previous one.
const PEAK_RUNS: [f64; 3] = [0.25, 1.0, 1.0];
/// The shares of the peak density at which further runs are made. Vehicles need more runs: a cell holds so few
/// that their flow is not proportional to density.
const QUIET_RUNS: PerKind<&[f32]> = PerKind::new(&[0.3], &[0.55, 0.3, 0.16, 0.08]);
const QUIET_EFFORT: f64 = 0.5;
/// Above this density multiplier, the counter's own footway is made busier instead, by up to `MAX_DRAW` times.
const EASY_LEVEL: f32 = 2.0;
const MAX_DRAW: f32 = 5.0;
/// One run changes a density by at most this factor.
const MAX_CHANGE: f32 = 4.0;
/// A counter that is off by more than this share gets a warning.
const TOLERANCE: f32 = 0.15;
/// The kernel's bound on a zone's multipliers.
const MAX_MULTIPLIER: f32 = 100.0;

/// How closely the calibrated city matches one counter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The counter's name, which is also the prefix of its zones' names.
    pub name: String,
    /// The counter's position in the plan, snapped to the lane that it counts.
    pub position: [f64; 3],
    /// The count in the counter's busiest hour.
    pub counted_per_hour: f32,
    /// The simulated flow in that hour, from the last calibration run.
    pub simulated_per_hour: f32,
}

struct Site<'a> {
    counter: &'a Counter,
    gate: Gate,
    hourly: [f32; 24],
    /// Pairs of a flow and the density multiplier that produces it, from the peak down to zero.
    response: Vec<(f32, f32)>,
}

impl Site<'_> {
    fn peak(&self) -> f32 {
        self.hourly.into_iter().fold(0.0, f32::max)
    }

    /// The density multiplier that produces `flow`.
    fn level(&self, flow: f32) -> f32 {
        let spans = self.response.iter().zip(&self.response[1..]);
        let mut below = spans.filter(|(_, (low_flow, _))| *low_flow <= flow);
        below.next().map_or(0.0, |(&(high_flow, high), &(low_flow, low))| {
            low + (high - low) * (flow - low_flow) / (high_flow - low_flow)
        })
    }
}

impl Map {
    /// Calibrates the density of `kind` to the counters.
    ///
    /// The lanes around each counter get a zone whose density and daily curve reproduce its counts, assuming
    /// the default [`Density`]. The rest of the city gets the median of the counters. Counters that cannot be
    /// used are named in the warnings. On error, the map is unchanged.
    pub fn calibrate(
        &mut self,
        kind: Kind,
        counters: &[Counter],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Vec<Fit>, MapError> {
        self.bake()?;
        let mut warnings = Vec::new();
        let mut sites = sites(self, kind, counters, &mut warnings)?;
        let mut plan = self.plan.clone();
        if kind == Kind::Person {
            draw_crowds(&mut plan, &sites);
        }
        let owners = divide(&mut plan, kind, &sites)?;
        let base: Vec<f32> = plan.zones.iter().map(|zone| zone.density[kind]).collect();
        let reached = fit(&mut plan, kind, &mut sites, (&owners, &base), progress)?;
        let levels: Vec<[f32; 24]> =
            sites.iter().map(|site| site.hourly.map(|flow| site.level(flow))).collect();
        let elsewhere =
            std::array::from_fn(|hour| median(levels.iter().map(|levels| levels[hour])));
        for ((zone, owner), base) in plan.zones.iter_mut().zip(owners).zip(base) {
            set_curve(zone, kind, base, owner.map_or(elsewhere, |site| levels[site]));
        }
        let fit = |(site, share): (&Site, f32)| Fit {
            name: site.counter.name.clone(),
            position: site.gate.position.into(),
            counted_per_hour: site.peak(),
            simulated_per_hour: site.peak() * share,
        };
        let fits: Vec<Fit> = sites.iter().zip(reached).map(fit).collect();
        let missed = fits.iter().filter(|fit| {
            (fit.simulated_per_hour - fit.counted_per_hour).abs() > TOLERANCE * fit.counted_per_hour
        });
        warn(
            &mut warnings,
            "counters whose simulated busiest hour differs from the count by over 15%",
            missed.map(|fit| &fit.name),
        );
        self.plan = plan;
        self.warnings.extend(warnings);
        Ok(fits)
    }
}

fn warn<'a>(warnings: &mut Vec<String>, what: &str, names: impl Iterator<Item = &'a String>) {
    let names: Vec<&str> = names.map(String::as_str).collect();
    if !names.is_empty() {
        warnings.push(format!("{what}: {} ({})", names.len(), quotable(names.join(", "))));
    }
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

fn sites<'a>(
    map: &Map,
    kind: Kind,
    counters: &'a [Counter],
    warnings: &mut Vec<String>,
) -> Result<Vec<Site<'a>>, Fault> {
    if !Kind::ON_LANES.contains(&kind) {
        return Err(Fault::Invalid("only people and vehicles can be calibrated".into()));
    }
    if let Some(wrong) = counters
        .iter()
        .find(|counter| !counter.hourly.iter().flatten().all(|flow| (0.0..1.0e9).contains(flow)))
    {
        return Err(Fault::Invalid(format!(
            "counter \"{}\": a count must be from 0 to a billion",
            quotable(&wrong.name)
        )));
    }
    let (finder, mut sites, mut left_out) =
        (gate::Finder::new(&map.plan, kind), Vec::new(), [const { Vec::new() }; 3]);
    for counter in counters {
        let gate = counter.coordinates.map(|coordinates| finder.gate(map.point_at(coordinates)?));
        match (filled(&counter.hourly), gate) {
            (Some(hourly), Some(Some(gate))) => {
                sites.push(Site { counter, gate, hourly, response: Vec::new() })
            }
            (None, _) => left_out[0].push(&counter.name),
            (_, None) => left_out[1].push(&counter.name),
            (_, Some(None)) => left_out[2].push(&counter.name),
        }
    }
    let causes = ["have no counts", "have no coordinates", "are over 50 m from any lane in use"];
    for (cause, names) in causes.iter().zip(left_out) {
        warn(warnings, &format!("counters that {cause}, left out"), names.into_iter());
    }
    match sites.len() {
        0 => Err(Fault::Invalid(format!(
            "no counter is on the map; place them with --counters or --counter; {}",
            warnings.join("; ")
        ))),
        count if count > MAX_COUNTERS => {
            Err(Fault::PastLimit("a calibration has at most 1,024 counters"))
        }
        _ => Ok(sites),
    }
}

/// Fills hours that have no count by linear interpolation between the nearest hours that have one.
fn filled(hourly: &[Option<f32>; 24]) -> Option<[f32; 24]> {
    let mut filled = [0.0; 24];
    for (hour, flow) in filled.iter_mut().enumerate() {
        let nearest = |step: usize| {
            (0..24).find_map(|away| Some((away as f32, hourly[(hour + away * step) % 24]?)))
        };
        let ((back, before), (ahead, after)) = nearest(23).zip(nearest(1))?;
        *flow = before + (after - before) * back / (back + ahead).max(1.0);
    }
    Some(filled)
}

/// Makes a busy counter's footway busier than its neighbours. The same flow on every footway would jam the corners.
fn draw_crowds(plan: &mut CityPlan, sites: &[Site]) {
    let per_km = Density::default().per_km.people;
    for site in sites {
        let level = site.peak() / (site.gate.free_flow_per_km(plan, Kind::Person) * per_km);
        for counted in &site.gate.lanes {
            let busyness = &mut plan.lanes[counted.place].busyness;
            *busyness *= (level / EASY_LEVEL).clamp(1.0, MAX_DRAW);
            *busyness = busyness.min(MAX_MULTIPLIER);
        }
    }
}

/// Gives the lanes near each site their own copies of their zones. Returns the site that owns each zone, if any.
fn divide(plan: &mut CityPlan, kind: Kind, sites: &[Site]) -> Result<Vec<Option<usize>>, Fault> {
    let places = sites.iter().enumerate().map(|(place, site)| {
        rstar::primitives::GeomWithData::new(site.gate.position.truncate().to_array(), place)
    });
    let (places, mut owners, mut copies) =
        (rstar::RTree::bulk_load(places.collect()), vec![None; plan.zones.len()], HashMap::new());
    let own: HashMap<usize, usize> = sites
        .iter()
        .enumerate()
        .flat_map(|(place, site)| site.gate.lanes.iter().map(move |lane| (lane.place, place)))
        .collect();
    for (place, lane) in
        plan.lanes.iter_mut().enumerate().filter(|(_, lane)| lane.kind.traveller() == kind)
    {
        let middle = line::middle(&spans::line_of(lane)).position.truncate();
        let nearest = places
            .nearest_neighbor(middle.into())
            .filter(|site| middle.distance(DVec2::from(*site.geom())) <= REACH_M);
        let Some(site) = own.get(&place).copied().or(nearest.map(|site| site.data)) else {
            continue;
        };
        let zone = *copies.entry((site, lane.zone)).or_insert_with(|| {
            let mut zone = plan.zones[usize::from(lane.zone)].clone();
            let stem = format!("{}/{}", sites[site].counter.name, zone.name);
            let mut names =
                (1..).map(|copy| if copy == 1 { stem.clone() } else { format!("{stem} {copy}") });
            zone.name = names
                .find(|name| plan.zones.iter().all(|other| other.name != *name))
                .unwrap_or_default();
            plan.zones.push(zone);
            owners.push(Some(site));
            plan.zones.len()
        });
        lane.zone = u16::try_from(zone)
            .map_err(|_| Fault::PastLimit("a map has at most 65,535 zones"))?
            - 1;
    }
    Ok(owners)
}

/// Measures each site's response, and returns the share of its peak flow that each site reaches. `owners` and
/// `base` give each zone's site and uncalibrated density.
fn fit(
    plan: &mut CityPlan,
    kind: Kind,
    sites: &mut [Site],
    (owners, base): (&[Option<usize>], &[f32]),
    progress: &mut dyn FnMut(Progress),
) -> Result<Vec<f32>, Fault> {
    let per_km = Density::default().per_km[kind];
    let expected: Vec<f32> =
        sites.iter().map(|site| site.gate.free_flow_per_km(plan, kind) * per_km).collect();
    let max: Vec<f32> =
        sites.iter().map(|site| site.gate.max_per_km(plan, kind) / per_km).collect();
    // A low flow takes too long to measure, so measure a higher one: at low densities, flow is proportional.
    let scale = sites
        .iter()
        .map(|site| site.gate.easily_measured(kind) / site.peak().max(1.0))
        .fold(f32::MAX, f32::min)
        .max(1.0);
    let wanted: Vec<f32> = sites
        .iter()
        .map(|site| (site.peak() * scale).max(site.gate.easily_measured(kind) / 3.0))
        .collect();
    let gates: Vec<Gate> = sites.iter().map(|site| site.gate.clone()).collect();
    let mut run = |number: usize, effort: f64, levels: &[f32]| {
        progress(Progress::new("calibrating", number, PEAK_RUNS.len() + QUIET_RUNS[kind].len()));
        let elsewhere = median(levels.iter().copied());
        for ((zone, owner), base) in plan.zones.iter_mut().zip(owners).zip(base) {
            set_curve(zone, kind, *base, [owner.map_or(elsewhere, |site| levels[site]); 24]);
        }
        probe::flows(plan, kind, &gates, number as u64, effort)
    };
    let all = 0..sites.len();
    let mut levels: Vec<f32> =
        all.clone().map(|site| (wanted[site] / expected[site]).min(max[site])).collect();
    let mut reached = vec![0.0; sites.len()];
    for (number, effort) in PEAK_RUNS.into_iter().enumerate() {
        for (site, flow) in run(number, effort, &levels)?.into_iter().enumerate() {
            reached[site] = flow / wanted[site];
            // The last error is mostly noise, so apply only half of the correction.
            let change = (1.0 / reached[site]).clamp(1.0 / MAX_CHANGE, MAX_CHANGE);
            levels[site] = (levels[site]
                * if number + 1 == PEAK_RUNS.len() { change.sqrt() } else { change })
            .min(max[site]);
        }
    }
    all.for_each(|site| sites[site].response = vec![(wanted[site], levels[site])]);
    for (number, share) in (PEAK_RUNS.len()..).zip(QUIET_RUNS[kind]) {
        let quiet: Vec<f32> = levels.iter().map(|level| level * share).collect();
        for (site, flow) in run(number, QUIET_EFFORT, &quiet)?.into_iter().enumerate() {
            let response = &mut sites[site].response;
            let max = 0.9 * response[response.len() - 1].0;
            response.push((flow.max(wanted[site] * share / 2.0).min(max), quiet[site]));
        }
    }
    sites.iter_mut().for_each(|site| site.response.push((0.0, 0.0)));
    Ok(reached)
}

/// `levels` are hourly multipliers of the `base` density. The zone's density is set to that of the busiest
/// hour, so that a host that sizes its budgets from it has enough.
fn set_curve(zone: &mut Zone, kind: Kind, base: f32, levels: [f32; 24]) {
    let peak = levels.into_iter().fold(f32::MIN_POSITIVE, f32::max);
    zone.density[kind] = (base * peak).min(MAX_MULTIPLIER);
    zone.hourly[kind] = Some(levels.map(|level| level / peak));
}
