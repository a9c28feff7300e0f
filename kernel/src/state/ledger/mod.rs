//! The ledgers: how many members are on each fragment, against how many there should be.
//!
//! A fragment holds too few members for its own balance to mean much, because they cross its ends
//! all the time. So the sum over a cell decides *whether* to spawn or remove, and the fragments
//! decide *where*.

mod audit;
mod sizes;
mod targets;
mod validate;
mod volumes;

use throng_derive::Persist;
use throng_layouts::allocated_bytes;

use crate::base::api::demand::Volume;
use crate::base::classes::{Access, Modes};
use crate::base::random::Draw;
use crate::city::cell::{Cell, Link};
use crate::city::{CellId, FragmentId, LaneId};
use crate::state::view::Watcher;
use crate::{City, Kind, LaneState, PerKind};
use sizes::ZoneSizes;

pub(crate) use audit::{Audit, Correction, judge};
pub(crate) use targets::Targets;

/// A cell's account for one kind.
#[derive(Clone, Copy, Debug, Default, Persist)]
pub(crate) struct Account {
    /// The sum of its open fragments' sizes, weighted by zone.
    pub size_km: f32,
    /// The sum of its fragments' counts.
    pub actual: u32,
    /// The target at the time when the count last met it exactly.
    pub settled_target: f32,
    /// The balance, integrated over time. It makes a low density correct on average.
    pub carry: f32,
    /// Whether it is in an observer's range.
    pub is_wanted: bool,
}

/// The most frequently read fields come first, to share cache lines.
#[derive(Debug, Persist)]
#[repr(C, align(64))]
pub(crate) struct CellState {
    /// For each fragment, its living members and scheduled spawns.
    pub counts: Vec<u32>,
    pub accounts: PerKind<Account>,
    pub is_loaded: bool,
    /// Whether every lane counts as closed, because the cell is being removed from a streamed city
    /// or is absent.
    pub is_shut: bool,
    is_active: bool,
    /// Whether a lane was closed since the cell's dots were last checked.
    pub has_new_closure: bool,
    /// The number of lanes that are not open. It is usually zero, which saves a lookup per lane.
    unopen_lanes: u16,
    /// `Streets::revision` when the cell was last measured.
    revision: u32,
    zone_sizes: ZoneSizes,
    lane_states: Vec<LaneState>,
    /// For each work point, the places that are held.
    pub reserved: Vec<u16>,
}

impl CellState {
    fn new(cell: &Cell) -> Self {
        Self {
            accounts: PerKind::default(),
            is_loaded: cell.is_present(),
            is_shut: !cell.is_present(),
            is_active: false,
            has_new_closure: false,
            unopen_lanes: 0,
            revision: 0,
            zone_sizes: ZoneSizes::default(),
            counts: vec![0; cell.fragments.track.len()],
            lane_states: vec![LaneState::Open; cell.lanes.len()],
            reserved: vec![0; cell.work_points.len()],
        }
    }

    #[inline]
    pub fn lane_state(&self, lane: usize) -> LaneState {
        match (self.is_shut, self.unopen_lanes) {
            (true, _) => LaneState::Closed,
            (_, 0) => LaneState::Open,
            _ => self.lane_states[lane],
        }
    }

    /// Whether no member is counted in the cell or holds any of its work points.
    pub fn is_vacant(&self) -> bool {
        Kind::ON_LANES.iter().all(|&kind| self.accounts[kind].actual == 0)
            && self.reserved.iter().all(|&places| places == 0)
    }

    /// Whether the host has closed the lane itself, as opposed to removing its cell.
    pub fn is_barred(&self, lane: usize) -> bool {
        !self.is_shut && self.lane_state(lane) == LaneState::Closed
    }

    /// The lanes that are held or closed, by index.
    pub fn unopen_lanes(&self) -> impl Iterator<Item = (usize, LaneState)> {
        let states = self.lane_states.iter().copied().enumerate();
        states.filter(|&(_, state)| state != LaneState::Open).take(self.unopen_lanes.into())
    }

    #[inline]
    pub fn is_closed(&self, lane: u16) -> bool {
        self.lane_state(lane.into()) == LaneState::Closed
    }
}

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct ZoneState {
    pub density: PerKind<f32>,
    pub budget: f32,
    /// The demand's density multiplier at this hour.
    scale: PerKind<f32>,
    is_protected: bool,
}

#[derive(Debug, Persist)]
pub(crate) struct Streets {
    /// In the order of the city's cells.
    pub cells: Vec<CellState>,
    /// The cells that are wanted, are watched or have dots. Other cells cost nothing in a step.
    pub active: Vec<u32>,
    pub zones: Vec<ZoneState>,
    /// The number of lanes that are not open plus cells that are not loaded. It is usually zero,
    /// which saves reading the cell.
    restrictions: usize,
    /// Each with the tick at which it ends.
    volumes: Vec<(Volume, u64)>,
    protected_zones: u32,
    /// Counts the changes to the zones' scales.
    revision: u32,
}

impl Streets {
    pub fn new(city: &City) -> Self {
        let mut streets = Self {
            cells: city.cells.iter().map(CellState::new).collect(),
            active: Vec::with_capacity(city.cells.len()),
            restrictions: city.cells.iter().filter(|cell| !cell.is_present()).count(),
            volumes: Vec::new(),
            protected_zones: 0,
            revision: 0,
            zones: city
                .zones()
                .iter()
                .map(|zone| ZoneState {
                    density: zone.density,
                    budget: 1.0,
                    scale: PerKind::both(1.0),
                    is_protected: false,
                })
                .collect(),
        };
        (0..city.cells.len()).for_each(|cell| streets.measure(city, cell));
        streets
    }

    pub fn reserve(&mut self, limits: &crate::Limits) {
        throng_layouts::reserve_total(&mut self.volumes, limits.volumes as usize);
    }

    /// Counts a member as on a fragment. `cell` is the index of the fragment's cell.
    #[inline]
    pub fn enter(&mut self, cell: usize, fragment: FragmentId, kind: Kind) {
        let state = &mut self.cells[cell];
        state.counts[fragment.index()] += 1;
        state.accounts[kind].actual += 1;
    }

    #[inline]
    pub fn leave(&mut self, cell: usize, fragment: FragmentId, kind: Kind) {
        let state = &mut self.cells[cell];
        debug_assert!(state.counts[fragment.index()] > 0, "it was counted on this fragment");
        state.counts[fragment.index()] -= 1;
        state.accounts[kind].actual -= 1;
    }

    #[inline]
    pub fn lane_state(&self, city: &City, lane: LaneId) -> LaneState {
        if self.restrictions == 0 {
            return LaneState::Open;
        }
        self.cells[city.cell_index(lane.cell())].lane_state(lane.index())
    }

    /// Whether any lane may be other than open.
    #[inline]
    pub fn has_restrictions(&self) -> bool {
        self.restrictions != 0
    }

    #[inline]
    pub fn is_loaded(&self, cell: usize) -> bool {
        self.restrictions == 0 || self.cells[cell].is_loaded
    }

    /// One of the lanes after `lane` that are not closed, drawn by weight.
    #[inline]
    pub fn choose_next(
        &self,
        city: &City,
        lane: LaneId,
        draw: impl FnOnce() -> Draw,
    ) -> Option<LaneId> {
        self.choose_among(city, lane, |_| true, draw)
    }

    /// [`Self::choose_next`] for a vehicle. It takes a lane that is too tight for it, or that it
    /// could not get out of, only if there is no other. A cyclist takes a cycleway where one
    /// starts.
    #[inline]
    pub fn choose_road(
        &self,
        city: &City,
        (lane, access): (LaneId, Access),
        draw: impl Fn() -> Draw,
    ) -> Option<LaneId> {
        if access == Access::CAR && !city.has_reserved_lanes {
            return self.choose_next(city, lane, draw);
        }
        let fits = |next: LaneId| city.admits(next, access);
        let is_cycleway =
            |next: LaneId| city.cell(next.cell()).is_cycleway(next.index()) && fits(next);
        let cycleway = (access.modes == Modes::BICYCLE)
            .then(|| self.choose_among(city, lane, is_cycleway, &draw));
        (cycleway.flatten())
            .or_else(|| self.choose_among(city, lane, fits, &draw))
            .or_else(|| self.choose_among(city, lane, |next| city.allows(next, access), draw))
    }

    #[inline]
    fn choose_among(
        &self,
        city: &City,
        lane: LaneId,
        is_wanted: impl Fn(LaneId) -> bool + Copy,
        draw: impl FnOnce() -> Draw,
    ) -> Option<LaneId> {
        let cell = city.cell(lane.cell());
        let mut links = cell.next_links(&cell.lanes[lane.index()]);
        let usable = |link: &Link| {
            self.lane_state(city, link.lane) != LaneState::Closed && is_wanted(link.lane)
        };
        if links.len() == 1 {
            return links.find(usable).map(|only| only.lane);
        }
        let mut left =
            draw().unit() * links.clone().filter(usable).map(|link| link.weight).sum::<f32>();
        let mut chosen = None;
        for link in links.filter(usable) {
            (chosen, left) = (Some(link.lane), left - link.weight);
            if left < 0.0 {
                break;
            }
        }
        chosen
    }

    #[inline]
    pub fn activate(&mut self, cell: usize) {
        if !std::mem::replace(&mut self.cells[cell].is_active, true) {
            self.active.push(cell as u32);
        }
    }

    /// Deactivates the cells that are not `in_use`.
    pub fn deactivate_unless(&mut self, in_use: impl Fn(usize) -> bool) {
        self.active.retain(|&cell| {
            let is_active = in_use(cell as usize);
            if !is_active {
                let state = &mut self.cells[cell as usize];
                state.is_active = false;
                Kind::ON_LANES.into_iter().for_each(|kind| state.accounts[kind].unsettle());
            }
            is_active
        });
    }

    /// The mean of the budget multipliers of the zones that the observers are in.
    pub fn budget_scale(&self, city: &City, watchers: &[Watcher]) -> f32 {
        let scale = |watcher: &Watcher| {
            let [x, y, _] = watcher.observer.position;
            city.find_cell(CellId::at(x, y))
                .map_or(1.0, |cell| self.zones[usize::from(city.cells[cell].zone)].budget)
        };
        if watchers.is_empty() {
            1.0
        } else {
            watchers.iter().map(scale).sum::<f32>() / watchers.len() as f32
        }
    }

    pub fn set_zone(&mut self, city: &City, zone: u16, density: PerKind<f32>, budget: f32) {
        let state = &mut self.zones[usize::from(zone)];
        state.budget = budget;
        if std::mem::replace(&mut state.density, density) != density {
            (0..city.cells.len()).for_each(|cell| self.measure(city, cell));
        }
    }

    pub fn set_lane(&mut self, city: &City, lane: LaneId, new: LaneState) {
        let cell = city.cell_index(lane.cell());
        let state = &mut self.cells[cell];
        let old = std::mem::replace(&mut state.lane_states[lane.index()], new);
        let change = i16::from(new != LaneState::Open) - i16::from(old != LaneState::Open);
        state.unopen_lanes = state.unopen_lanes.wrapping_add_signed(change);
        self.restrictions = self.restrictions.wrapping_add_signed(change.into());
        if (old == LaneState::Closed) != (new == LaneState::Closed) {
            state.has_new_closure = true;
            self.measure(city, cell);
        }
    }

    pub fn open_all_lanes(&mut self, city: &City) {
        for (slot, cell) in city.cells.iter().enumerate() {
            for index in 0..cell.lanes.len() {
                if self.cells[slot].unopen_lanes == 0 {
                    break;
                }
                self.set_lane(city, LaneId::new(cell.id, index), LaneState::Open);
            }
        }
    }

    /// Resets a slot whose cell has just been added or removed. The slot must be shut and vacant.
    pub fn renew(&mut self, city: &City, slot: usize) {
        debug_assert!(self.cells[slot].is_shut && self.cells[slot].is_vacant());
        let new =
            CellState { is_loaded: false, is_shut: true, ..CellState::new(&city.cells[slot]) };
        self.restrictions -=
            usize::from(std::mem::replace(&mut self.cells[slot], new).unopen_lanes);
        self.active.retain(|&cell| cell as usize != slot);
    }

    pub fn set_shut(&mut self, city: &City, cell: usize, is_shut: bool) {
        if std::mem::replace(&mut self.cells[cell].is_shut, is_shut) != is_shut {
            self.cells[cell].has_new_closure = is_shut;
            self.set_loaded(city, cell, true);
            self.activate(cell);
        }
    }

    /// A cell that is shut stays unloaded.
    pub fn set_loaded(&mut self, city: &City, cell: usize, loaded: bool) {
        let loaded = loaded && !self.cells[cell].is_shut;
        let was_loaded = std::mem::replace(&mut self.cells[cell].is_loaded, loaded);
        self.restrictions = self.restrictions + usize::from(was_loaded) - usize::from(loaded);
        self.measure(city, cell);
    }

    pub fn memory_bytes(&self) -> usize {
        let contents = |state: &CellState| {
            allocated_bytes(&state.counts)
                + allocated_bytes(&state.lane_states)
                + allocated_bytes(&state.reserved)
        };
        allocated_bytes(&self.cells)
            + allocated_bytes(&self.active)
            + allocated_bytes(&self.volumes)
            + self.cells.iter().map(contents).sum::<usize>()
    }
}
