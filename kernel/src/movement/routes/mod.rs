//! Routes over the lane graph, for stubs with a destination. One search runs at a time, in request order, under a
//! per-frame budget of steps.
//!
//! The search is implemented here because a library's search cannot be suspended, and allocates as it runs. `cargo
//! bench -p throng --bench routes` compares the two.

mod search;
mod validate;

use std::collections::VecDeque;
use std::hash::Hasher;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use crate::base::api::thinking::Counters;
use crate::base::classes::{Access, Modes};
use crate::city::LaneId;
use crate::movement::TrafficView;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::LOOK;
use crate::{City, Config, Handle, Kind, LaneState};
use search::{Outcome, Search, Start};

/// Maximum number of lanes stored in a route. A longer route is searched again before these run out.
const MAX_LANES: usize = 120;
/// The new search starts this many lanes before the stored ones end, so that a driver can still look ahead.
const SPARE_LANES: usize = 4;
/// Maximum number of stubs with a route.
const MAX_ROUTES: usize = 4096;

/// Where a route leads.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Goal {
    /// A lane, and its twin or none. Reaching either completes the route.
    pub lanes: [LaneId; 2],
    pub point: [f32; 2],
}

throng_layouts::persist_pod!(Goal);

/// What a stub with a goal should do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guidance {
    /// Follow the route, or roam until there is one.
    Follow,
    /// Give up: there is no route, or every route is closed.
    NoWay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
enum Stage {
    Queued,
    Ready,
    NoWay,
}

#[derive(Clone, Copy, Debug, Persist)]
struct Route {
    stub: Handle,
    goal: Goal,
    /// Where a search starts if the stub holds no lane.
    from: LaneId,
    stage: Stage,
    /// The distance to the goal at which the last partial search ended. The next search from there must get closer.
    nearest_m: f32,
    /// The remaining route is `lanes[first..end]`.
    first: usize,
    end: usize,
    lanes: [LaneId; MAX_LANES],
}

impl Route {
    fn left(&self) -> &[LaneId] {
        &self.lanes[self.first..self.end]
    }

    /// Drops the lanes before `lane`. Returns whether the remaining route can still be followed.
    fn advance(&mut self, city: &City, streets: &Streets, lane: LaneId) -> bool {
        let Some(passed) = self.left().iter().position(|&own| own == lane) else { return false };
        self.first += passed;
        let left = self.left();
        let is_whole = left.last().is_some_and(|last| self.goal.lanes.contains(last));
        left.len() > if is_whole || passed == 0 { 1 } else { SPARE_LANES }
            && left[1..].iter().all(|&lane| streets.lane_state(city, lane) != LaneState::Closed)
    }

    /// Whether the stub has nearly reached the end of its last search.
    fn is_used_up(&self) -> bool {
        self.end < MAX_LANES && self.left().len() <= SPARE_LANES
    }

    /// Stores the first lanes of a path that is given in reverse order.
    fn set_lanes(&mut self, backwards: impl Iterator<Item = LaneId> + Clone) {
        let length = backwards.clone().count();
        (self.stage, self.first, self.end) = (Stage::Ready, 0, length.min(MAX_LANES));
        let kept = backwards.skip(length - self.end);
        self.lanes[..self.end].iter_mut().rev().zip(kept).for_each(|(own, lane)| *own = lane);
    }
}

#[derive(Debug, Default, Persist)]
pub(crate) struct Routes {
    routes: Vec<Route>,
    /// Each route's stub and index, sorted by stub.
    by_stub: Vec<(Handle, u32)>,
    max_routes: usize,
    /// The stubs whose routes are queued. The current search, if one has begun, is for the first.
    queue: VecDeque<Handle>,
    has_begun: bool,
    search: Search,
}

impl Routes {
    pub fn reserve(&mut self, config: &Config, _: &City) {
        let wanted = (config.budgets.stubs.total() as usize).min(MAX_ROUTES);
        self.max_routes = self.max_routes.max(wanted);
        reserve_total(&mut self.routes, self.max_routes);
        reserve_total(&mut self.by_stub, self.max_routes);
        self.queue.reserve_exact(self.max_routes - self.queue.len());
        self.search.reserve();
    }

    /// Makes every route through `cell` be searched again, because the cell's lanes may have changed.
    pub fn forget_lanes_of(&mut self, cell: crate::city::CellId) {
        self.has_begun = false;
        for route in &mut self.routes {
            if route.left().iter().any(|lane| lane.cell() == cell) {
                route.first = route.end;
            }
        }
    }

    /// The lane after `lane` on a stub's route, if the stub has a route that includes `lane`.
    #[inline]
    pub fn after(&self, stub: Handle, lane: LaneId) -> Option<LaneId> {
        self.left_of(stub).windows(2).find(|pair| pair[0] == lane).map(|pair| pair[1])
    }

    /// The remaining lanes of a stub's route. During a new search, these are from the old route.
    #[inline]
    pub fn left_of(&self, stub: Handle) -> &[LaneId] {
        self.index_of(stub).map_or(&[], |index| self.routes[index].left())
    }

    fn place_of(&self, stub: Handle) -> Result<usize, usize> {
        self.by_stub.binary_search_by_key(&stub, |&(stub, _)| stub)
    }

    fn index_of(&self, stub: Handle) -> Option<usize> {
        self.place_of(stub).ok().map(|place| self.by_stub[place].1 as usize)
    }

    /// Guides a stub that is committed to its lanes up to `lane`. Queues a search if the stub has no route, has
    /// left its route, or would meet a closed lane on it. A route keeps its goal until it is released.
    pub fn guide(
        &mut self,
        (city, streets): (&City, &Streets),
        stub: Handle,
        lane: LaneId,
        goal: Goal,
    ) -> Guidance {
        let route = match self.place_of(stub) {
            Ok(place) => &mut self.routes[self.by_stub[place].1 as usize],
            Err(place) => {
                if self.routes.len() < self.max_routes {
                    let (stage, lanes) = (Stage::Queued, [LaneId::NONE; MAX_LANES]);
                    let nearest_m = f32::MAX;
                    self.by_stub.insert(place, (stub, self.routes.len() as u32));
                    self.routes.push(Route {
                        stub,
                        goal,
                        from: lane,
                        stage,
                        nearest_m,
                        first: 0,
                        end: 0,
                        lanes,
                    });
                    self.queue.push_back(stub);
                }
                return Guidance::Follow;
            }
        };
        route.from = lane;
        if route.stage == Stage::Ready && !route.advance(city, streets, lane) {
            route.stage = Stage::Queued;
            self.queue.push_back(stub);
        }
        if route.stage == Stage::NoWay { Guidance::NoWay } else { Guidance::Follow }
    }

    /// Frees a stub's route, if it has one.
    pub fn release(&mut self, stub: Handle) {
        let Ok(place) = self.place_of(stub) else { return };
        let index = self.by_stub.remove(place).1;
        if self.routes.swap_remove(index as usize).stage == Stage::Queued {
            self.has_begun &= self.queue.front() != Some(&stub);
            self.queue.retain(|&queued| queued != stub);
        }
        if let Some(Ok(place)) =
            self.routes.get(index as usize).map(|last| self.place_of(last.stub))
        {
            self.by_stub[place].1 = index;
        }
    }

    /// Searches for up to `budget` steps.
    pub fn search(
        &mut self,
        context: &Context,
        traffic: TrafficView,
        budget: u32,
        counters: &mut Counters,
    ) {
        let (city, TrafficView { streets, stubs, .. }) = (&*context.city, traffic);
        while counters.search_steps < budget
            && let Some(&stub) = self.queue.front()
            && let Some(index) = self.index_of(stub)
        {
            let route = &mut self.routes[index];
            counters.search_steps += 1;
            let outcome = if self.has_begun {
                self.search.step(city, traffic, &route.goal, access_of(context, stubs, stub))
            } else if let Some(start) = start_of(context, stubs, route) {
                self.search.begin(city, streets, start, &route.goal);
                None
            } else {
                Some(Outcome::NoWay)
            };
            self.has_begun = outcome.is_none();
            match outcome {
                None => continue,
                Some(Outcome::Found(node, last)) => {
                    route.set_lanes(std::iter::once(last).chain(self.search.back_from(node)))
                }
                Some(Outcome::Partial(node, left_m))
                    if left_m < route.nearest_m || !route.is_used_up() =>
                {
                    route.nearest_m = left_m;
                    route.set_lanes(self.search.back_from(node));
                }
                Some(_) => route.stage = Stage::NoWay,
            }
            counters.searches += 1;
            self.queue.pop_front();
        }
        counters.routes = self.routes.len() as u32;
        counters.searches_waiting = self.queue.len() as u32;
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        for route in &self.routes {
            hasher.write_u64(route.stub.to_bits());
            hasher.write(bytes_of(&route.goal));
            hasher.write(bytes_of(&route.from));
            hasher.write(bytes_of(&[route.stage as u32, route.nearest_m.to_bits()]));
            hasher.write(cast_slice(route.left()));
        }
        self.queue.iter().for_each(|stub| hasher.write_u64(stub.to_bits()));
        if self.has_begun {
            self.search.hash_into(hasher);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.routes)
            + allocated_bytes(&self.by_stub)
            + self.queue.capacity() * size_of::<Handle>()
            + self.search.memory_bytes()
    }
}

/// A vehicle's access requirements, and whether it gives up rather than take a lane that is too tight.
fn access_of(context: &Context, stubs: &Stubs, stub: Handle) -> Option<(Access, bool)> {
    let at = stubs.find(stub).filter(|&at| stubs.slot_at(at).0 == Kind::Vehicle)?;
    let access = context.classes.access(stubs.table_at(at)[LOOK][at.row()]);
    Some((access, !access.modes.contains(Modes::BUS)))
}

fn start_of(context: &Context, stubs: &Stubs, route: &Route) -> Option<Start> {
    let at = stubs.find(route.stub)?;
    let position = stubs.position(at, context.clock.now()).truncate().as_vec2();
    let lane =
        last_sure_lane(stubs, at).some().or(context.city.lane(route.from).map(|_| route.from))?;
    Some(Start { lane, position })
}

/// The last lane that a stub is committed to. Its route starts there.
pub(crate) fn last_sure_lane(stubs: &Stubs, at: Location) -> LaneId {
    stubs.lanes_held(at).last().or(stubs.lane(at)).unwrap_or(LaneId::NONE)
}
