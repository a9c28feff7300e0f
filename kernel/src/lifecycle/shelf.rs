//! The shelf: savable stubs that are not in the world. Streaming, loading and importing all put
//! stubs on it, and one pass brings them back. A record stays until its stub has joined the city.

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use crate::base::api::instances::radians;
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, in_range, position};
use crate::city::LanePoint;
use crate::lifecycle::spawn::Requests;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::columns::{IDENTITY, LOOK, Marks, REQUEST, Ties};
use crate::state::stubs::{Stubs, kind_at};
use crate::{City, Control, HeldBack, Kind, LaneState, Limits, Priority, Spawn, StubId};

/// The radii within which a lane is sought, the cheapest first. The last covers any city.
const SEARCH_M: [f64; 5] = [4.0, 30.0, 250.0, 4000.0, 4.0e6];
/// The stubs that are asked for in a step. An instant fill raises it.
const RETURNS: u32 = 256;

/// All that lasts of a stub.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
pub(crate) struct Saved {
    pub id: StubId,
    pub user: u64,
    pub state: u32,
    pub archetype: u16,
    pub look: u16,
    pub kind: Kind,
    pub priority: Priority,
    pub position: [f64; 3],
    pub heading: f32,
    /// The author's id of its lane, if it was on one.
    pub lane: Option<u64>,
    pub is_member: bool,
    pub is_flagged: bool,
    pub is_touched: bool,
    pub is_pinned: bool,
    pub is_dead: bool,
    pub is_hosts: bool,
}

/// When a stub comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[persist(named)]
pub(crate) enum Due {
    /// When its community asks for it.
    Called,
    /// When its cell is loaded, and it causes no pop.
    Unseen,
    /// When its cell is loaded.
    AtOnce,
}

#[derive(Clone, Copy, Debug, Persist)]
#[persist(named)]
pub(crate) struct Shelved {
    pub saved: Saved,
    pub due: Due,
}

#[derive(Debug, Default, Persist)]
pub(crate) struct Shelf {
    /// In order of id.
    pub records: Vec<Shelved>,
    /// The members of all communities, each of whom may need a place.
    #[persist(skip)]
    pub members: usize,
    /// Whether any may be able to come back in this step, and whether any waits in a loaded cell.
    pub is_stirred: bool,
    is_waiting: bool,
}

impl Saved {
    pub fn of(context: &Context, stubs: &Stubs, location: Location) -> Self {
        let (table, row, standing) =
            (stubs.table_at(location), location.row(), stubs.standing(location));
        let (identity, now) = (table[IDENTITY][row], context.clock.now());
        let is_hosts = standing.control() == Control::Host;
        let (position, heading, lane) = match kind_at(location) {
            None => (table[REQUEST][row].position, 0.0, None),
            Some(_) => {
                let fragment = stubs.fragment(location);
                let lane = usize::from(context.city.track(fragment).lane);
                let author_id = context.city.cell(fragment.cell()).author_ids[lane];
                let heading = radians(stubs.heading(location, now));
                (stubs.position(location, now).into(), heading, (!is_hosts).then_some(author_id))
            }
        };
        Self {
            id: identity.id,
            user: identity.user,
            state: identity.state,
            archetype: standing.archetype,
            look: table[LOOK][row],
            kind: stubs.kind(location),
            priority: standing.priority(),
            position,
            heading,
            lane,
            is_member: standing.is(Ties::MEMBER),
            is_flagged: standing.is(Ties::FLAGGED),
            is_touched: standing.is(Ties::TOUCHED),
            is_pinned: standing.has(Marks::PINNED),
            is_dead: standing.is(Ties::DEAD),
            is_hosts,
        }
    }

    pub fn check(&self) -> Result<(), Error> {
        position("position", self.position)?;
        in_range("heading", [self.heading], -1.0e6..=1.0e6)?;
        in_range("archetype", [self.archetype], 0.0..=(MAX_ARCHETYPES - 1) as f64)?;
        in_range("id", [self.id.0 as f64], 1.0..=f64::MAX)
    }

    pub fn ties(&self) -> Ties {
        let tie = |tie: Ties, is: bool| if is { tie } else { Ties::empty() };
        tie(Ties::MEMBER, self.is_member)
            | tie(Ties::FLAGGED, self.is_flagged)
            | tie(Ties::TOUCHED, self.is_touched)
            | tie(Ties::DEAD, self.is_dead)
    }

    /// The nearest point of a lane; of two twins, on the one that runs its way.
    pub fn nearest_lane(&self, city: &City) -> Option<LanePoint> {
        let near =
            SEARCH_M.into_iter().find_map(|m| city.nearest_lane(self.position, self.kind, m))?;
        let cell = city.cell(near.lane.cell());
        let (_, track) = cell.track_at(near.lane.index(), near.offset_m);
        let (sine, cosine) = libm::sincosf(self.heading);
        let runs_back =
            (track.point(1.0, 0.0) - track.point(0.0, 0.0)).xy().dot(Vec2::new(cosine, sine)) < 0.0;
        Some(match cell.twin(near.lane.index()).filter(|_| runs_back) {
            Some(lane) => {
                let offset_m = (city.lane_row(lane).length_m - near.offset_m).max(0.0);
                LanePoint { lane, offset_m, ..near }
            }
            None => near,
        })
    }
}

impl Shelf {
    pub fn reserve(&mut self, limits: &Limits) {
        let room = self.records.len() + self.members + limits.shelved as usize;
        if room > self.records.capacity() {
            reserve_total(&mut self.records, room);
        }
    }

    fn place_of(&self, id: StubId) -> Result<usize, usize> {
        self.records.binary_search_by_key(&id, |shelved| shelved.saved.id)
    }

    pub fn find(&self, id: StubId) -> Option<&Shelved> {
        self.place_of(id).ok().map(|place| &self.records[place])
    }

    /// Whether there is room for one more that is no member.
    pub fn has_room(&self, limits: &Limits) -> bool {
        self.records.len() < limits.shelved as usize
            || self.records.iter().filter(|it| it.due != Due::Called).count()
                < limits.shelved as usize
    }

    pub fn put(&mut self, shelved: Shelved) {
        match self.place_of(shelved.saved.id) {
            Ok(place) => self.records[place] = shelved,
            Err(place) => self.records.insert(place, shelved),
        }
        self.is_stirred |= shelved.due != Due::Called;
    }

    pub fn remove(&mut self, id: StubId) -> Option<Shelved> {
        self.place_of(id).ok().map(|place| self.records.remove(place))
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.records)
    }
}

impl Shelf {
    /// Asks for the shelved stubs whose cells are loaded.
    pub fn unshelve(&mut self, requests: &mut Requests, streets: &Streets) {
        let context = requests.context;
        let is_due = self.is_stirred || (self.is_waiting && context.clock.is_turn(0));
        if !is_due || !context.may_spawn() {
            return;
        }
        (self.is_stirred, self.is_waiting) = (false, false);
        let boost = if context.view.fill.is_active { context.config.limits.fill_boost } else { 1 };
        let mut left = RETURNS * boost;
        for index in 0..self.records.len() {
            let Shelved { saved, due } = self.records[index];
            let [x, y, _] = saved.position;
            let cell = context.city.find_cell(crate::city::CellId::at(x, y));
            if due == Due::Called
                || context.city.awaits(saved.position)
                || cell.is_some_and(|cell| !streets.is_loaded(cell))
            {
                continue;
            }
            self.is_waiting = true;
            let stubs = &requests.stubs;
            if stubs.handle_of_id(saved.id).and_then(|stub| stubs.find_for_host(stub)).is_some() {
                continue;
            }
            if left == 0 {
                self.is_stirred = true;
                return requests.report.hold_back(HeldBack::SPAWNS);
            }
            left -= 1;
            Self::bring_back(requests, streets, &saved, due);
        }
    }

    fn bring_back(requests: &mut Requests, streets: &Streets, saved: &Saved, due: Due) {
        let city = &*requests.context.city;
        let is_open = |near: &LanePoint| streets.lane_state(city, near.lane) != LaneState::Closed;
        let Some(near) = saved.nearest_lane(city).filter(is_open) else { return };
        let half_width_m = city.profile(near.lane).width_m / 2.0;
        let is_on_it =
            DVec3::from(saved.position).distance(near.position.into()) <= half_width_m.into();
        let spawn = Spawn {
            position: if is_on_it || saved.is_hosts { saved.position } else { near.position },
            id: saved.id,
            user: saved.user,
            state: saved.state,
            archetype: saved.archetype,
            look: saved.look,
            kind: saved.kind,
            priority: saved.priority,
            force: due == Due::AtOnce,
            is_hosts: saved.is_hosts,
        };
        let stub = requests.request_own(&spawn, near, saved.ties() | Ties::RESTORED);
        if let Some(location) = stub.and_then(|stub| requests.stubs.find(stub)) {
            requests.stubs.standing_mut(location).mark(Marks::PINNED, saved.is_pinned);
        }
    }

    /// Keeps what should last of a stub that is about to retire.
    pub fn shelve(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        location: Location,
        reason: crate::Reason,
    ) {
        let standing = stubs.standing(location);
        if standing.has(Marks::DISOWNED) {
            return;
        }
        let saved = || Saved::of(context, stubs, location);
        if standing.is(Ties::MEMBER)
            && standing.is_savable()
            && reason != crate::Reason::StreamedOut
        {
            self.put(Shelved { saved: saved(), due: Due::Called });
        } else if reason == crate::Reason::StreamedOut {
            self.put(Shelved { saved: saved(), due: Due::Unseen });
        } else if standing.is(Ties::RESTORED) && standing.asked_out().is_some() {
            self.remove(saved().id);
        }
    }
}
