//! Validates the routes, their index and their queue.

use throng_layouts::Tally;

use super::{MAX_LANES, MAX_ROUTES, Routes, Stage};
use crate::City;
use crate::base::error::{Error, ensure};
use crate::state::stubs::{Stubs, kind_at};
use crate::state::validate::is_ascending;

impl Routes {
    pub fn validate(&self, city: &City, stubs: &Stubs) -> Result<(), Error> {
        let fits = (self.routes.len()..=MAX_ROUTES).contains(&self.max_routes);
        ensure(fits, "routes", "the number of routes must be within its limit")?;
        let is_index = self.by_stub.len() == self.routes.len()
            && is_ascending(self.by_stub.iter().map(|&(stub, _)| stub))
            && self.by_stub.iter().all(|&(stub, index)| {
                self.routes.get(index as usize).is_some_and(|route| route.stub == stub)
            });
        ensure(is_index, "routes.by_stub", "the index must list each route once, sorted by stub")?;
        for route in &self.routes {
            let is_in_range = route.first <= route.end
                && route.end <= MAX_LANES
                && route.left().iter().all(|&lane| city.can_look_up(lane));
            let has_joined = stubs.find(route.stub).is_none_or(|at| kind_at(at).is_some());
            ensure(has_joined, "routes", "a pending stub cannot have a route")?;
            ensure(is_in_range, "routes.lanes", "a route's remaining lanes must be in the city")?;
        }
        let queued = self.routes.iter().filter(|route| route.stage == Stage::Queued);
        let is_queue = self.queue.len() == queued.clone().count()
            && Tally::of(queued.map(|route| route.stub.to_bits()))
                == Tally::of(self.queue.iter().map(|stub| stub.to_bits()));
        ensure(is_queue, "routes.queue", "the queue must list each waiting route once")?;
        let is_sound = !self.has_begun || (!self.queue.is_empty() && self.search.is_sound(city));
        ensure(
            is_sound,
            "routes.search",
            "the search must be for a queued route, and its nodes must form a tree of lanes",
        )
    }
}
