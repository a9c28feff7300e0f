//! OpenStreetMap import. The readers fill an extract, which is put in order of id; so nothing after
//! that depends on the file's format or the order of its elements.

mod driving_side;
mod extract;
mod graph;
mod heights;
mod places;
mod projection;
pub(crate) mod read;
mod repair;
mod roads;
mod sidewalks;
mod spans;
mod tags;
mod walks;

use throng::city::CityPlan;

use crate::layout::Layout;
use crate::{Fault, Map, Progress};
use extract::Extract;
use graph::Graph;

const CREDIT: &str = "© OpenStreetMap contributors";

pub(crate) fn import(
    mut extract: Extract,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map, Fault> {
    progress(Progress::new("tracing streets", 0, 0));
    let mut warnings = Warnings::default();
    extract.put_in_order(&mut warnings);
    let mut graph = Graph::new(&extract, &mut warnings)?;
    heights::raise(&mut graph);

    let mut plan = CityPlan::default();
    plan.credit = CREDIT.into();
    plan.geo_origin = Some(graph.projection.origin);
    plan.keep_left = driving_side::is_left(graph.projection.origin);
    let mut roads = roads::trace(&graph, plan.keep_left, &mut warnings);
    sidewalks::infer(&mut roads, &graph);
    let mut layout = Layout::new(&roads.network);
    layout.lay(&mut plan, progress);

    progress(Progress::new("joining footways", 0, 0));
    walks::add(&graph, &roads, &layout, &mut plan);
    places::add(&extract, &graph.projection, &mut plan, &mut warnings);
    repair::repair(&mut plan, &mut warnings);
    if plan.lanes.is_empty() {
        return Err(Fault::NoStreets);
    }
    Ok(Map { plan, road_km: graph.road_km, warnings: warnings.0 })
}

#[derive(Default)]
struct Warnings(Vec<String>);

impl Warnings {
    /// Notes how many times something happened, if it did.
    fn count(&mut self, what: &str, count: usize) {
        if count > 0 {
            self.0.push(format!("{what}: {count}"));
        }
    }
}
