//! `throng schedule`: prints the kernel's passes and their dependencies, for Graphviz.

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::{City, Config, World};

use crate::console;
use crate::failure::Result;

pub fn schedule() -> Result<()> {
    // The schedule is the same in every city, so one lane is enough.
    let mut plan = CityPlan::default();
    plan.lanes.push(LanePlan::new(1, LaneKind::Footway, [1, 2], vec![[0.0; 3], [90.0, 0.0, 0.0]]));
    let city = City::bake(&plan).expect("a straight lane is a valid plan");
    console::print(World::new(city, Config::default())?.schedule_graphviz().trim_end())
}
