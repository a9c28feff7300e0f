//! The observers: what they see, how far their ranges reach, and which cells are relevant to each.

pub(crate) mod bodies;
pub(crate) mod categorise;
pub(crate) mod coverage;
pub(crate) mod extents;
mod fill;
pub(crate) mod groups;
pub(crate) mod keyhole;
mod proxy;
pub(crate) mod sight;
mod transition;
mod validate;
mod walls;
pub(crate) mod watcher;

use glam::Vec3;
use throng_derive::Persist;
use throng_layouts::{Isa, allocated_bytes, reserve_total};

use crate::city::FragmentId;
use crate::{City, Gates, Handle, Input, Kind, Limits, Observer, PerKind};
use bodies::Bodies;
use coverage::Coverage;
use extents::{Extents, TILE_CELLS, cells_of, tile_count};
use fill::Fill;
use groups::Bounds;
use proxy::Proxies;

pub(crate) use bodies::Solid;
pub(crate) use transition::{PopException, Spot, Transition};
pub(crate) use watcher::{Keep, Watcher};

/// The distance from a member's position to its furthest visible point.
pub(crate) const BODY_RADIUS_M: PerKind<f32> = PerKind::new(2.0, 4.0);

/// A larger group is assumed to see in all directions, which saves testing each of its frustums.
const MAX_FRUSTUMS: usize = 32;

#[derive(Debug, Persist)]
pub(crate) struct View {
    pub watchers: Vec<Watcher>,
    pub fill: Fill,
    pub bodies: Bodies,

    /// Whether an observer has moved further than the infrequent updates of far stubs allow for.
    pub has_jumped: bool,
    /// The multiplier that fits the stubs' range to their budget.
    pub stub_fit: PerKind<f32>,
    /// The share of the target density that the dots' budget allows.
    pub dot_share: PerKind<f32>,
    pub points_of_interest: Vec<Vec3>,
    pub screen_faded: bool,
    /// A member's radius, plus the distance that it can move in this step.
    pub body_radius_m: PerKind<f32>,
    /// The time that this step will advance.
    pub dt_seconds: f64,
    pub observers: Vec<Observer>,
    #[persist(skip)]
    pub last_watchers: Vec<Watcher>,
    pub density_scale: PerKind<f32>,
    pub range_scale: PerKind<f32>,
    occluded_fragments: Vec<FragmentId>,
    occluded_stubs: Vec<Handle>,
    pub coverage: Coverage,
    /// For each group of the coverage.
    pub bounds: Vec<Bounds>,
    pub proxies: Proxies,
    #[persist(skip)]
    pub extents: Extents,
}

impl View {
    pub fn new(city: &City) -> Self {
        Self {
            watchers: Vec::new(),
            fill: Fill::default(),
            bodies: Bodies::default(),
            last_watchers: Vec::new(),
            has_jumped: false,
            stub_fit: PerKind::both(1.0),
            dot_share: PerKind::both(1.0),
            points_of_interest: Vec::new(),
            screen_faded: false,
            body_radius_m: BODY_RADIUS_M,
            dt_seconds: 0.0,
            observers: Vec::new(),
            density_scale: PerKind::both(1.0),
            range_scale: PerKind::both(1.0),
            occluded_fragments: Vec::new(),
            occluded_stubs: Vec::new(),
            coverage: Coverage::default(),
            bounds: Vec::new(),
            proxies: Proxies::default(),
            extents: Extents::new(city),
        }
    }

    pub fn reserve(&mut self, city: &City, limits: &Limits) {
        self.bodies.reserve(city, limits);
        self.coverage.reserve(tile_count(city), limits.observers as usize);
        self.proxies.reserve(limits.observers as usize);
        reserve_total(&mut self.bounds, limits.observers as usize);
        reserve_total(&mut self.watchers, limits.observers as usize);
        reserve_total(&mut self.last_watchers, limits.observers as usize);
        reserve_total(&mut self.observers, limits.observers as usize);
        reserve_total(&mut self.points_of_interest, limits.points_of_interest as usize);
        reserve_total(&mut self.occluded_fragments, limits.occluded as usize);
        reserve_total(&mut self.occluded_stubs, limits.occluded as usize);
    }

    /// Copies what the later phases need from a validated input.
    pub fn take(&mut self, input: &Input) {
        fn replace<T>(items: &mut Vec<T>, new: impl Iterator<Item = T>) {
            items.clear();
            items.extend(new);
        }
        replace(&mut self.observers, input.observers.iter().copied());
        replace(&mut self.occluded_fragments, input.occluded_fragments.iter().copied());
        replace(
            &mut self.occluded_stubs,
            input.occluded_stubs.iter().copied().filter(|&stub| stub != Handle::NULL),
        );
        let points = input.points_of_interest.iter();
        replace(
            &mut self.points_of_interest,
            points.map(|&point| glam::DVec3::from(point).as_vec3()),
        );
        self.occluded_fragments.sort_unstable();
        self.occluded_stubs.sort_unstable();
        (self.density_scale, self.range_scale) = (input.density_scale, input.range_scale);
        self.screen_faded = input.gates.contains(Gates::SCREEN_FADED);
    }

    /// The indices of the observers that a cell is relevant to.
    #[inline(always)]
    pub fn watcher_indices(&self, cell: usize) -> impl Iterator<Item = usize> {
        self.coverage.observers_of(cell)
    }

    /// The observers that a cell is relevant to, with their indices.
    #[inline]
    pub fn watching(&self, cell: usize) -> impl Iterator<Item = (usize, &Watcher)> {
        self.watcher_indices(cell).map(|index| (index, &self.watchers[index]))
    }

    /// Whether a cell is relevant to any observer.
    #[inline]
    pub fn is_watched(&self, cell: usize) -> bool {
        self.coverage.cells[cell / TILE_CELLS] >> (cell % TILE_CELLS) & 1 != 0
    }

    /// A bit for each cell of a tile in which an observer may see a member.
    #[inline(always)]
    pub fn cells_in_view<S: Isa>(&self, tile: usize) -> u16 {
        let (extents, first, margin_m) =
            (&self.extents.cells, cells_of(tile).start, BODY_RADIUS_M.vehicles);
        let mut unseen = self.coverage.cells[tile];
        for group in self.coverage.groups_of_tile(tile) {
            let members = self.coverage.groups.members(group);
            if members.len() > MAX_FRUSTUMS {
                let view = self.bounds[group].view;
                unseen &= !extents.within::<S>(first, view.centre, view.radius_m + 2.0 * margin_m);
                continue;
            }
            for &member in members {
                if unseen != 0 {
                    let frustum = self.watchers[usize::from(member)].sight.frustum();
                    unseen &= !frustum.meets::<S>(extents, first, margin_m);
                }
            }
        }
        self.coverage.cells[tile] & !unseen
    }

    /// Whether no observer's stub range can shrink further.
    pub fn is_at_min(&self, kind: Kind) -> bool {
        self.watchers.iter().all(|watcher| watcher.reach[kind].is_at_min)
    }

    pub fn memory_bytes(&self) -> usize {
        self.coverage.memory_bytes()
            + self.extents.memory_bytes()
            + self.proxies.memory_bytes()
            + allocated_bytes(&self.bounds)
            + self.bodies.memory_bytes()
            + allocated_bytes(&self.watchers)
            + allocated_bytes(&self.last_watchers)
            + allocated_bytes(&self.observers)
            + allocated_bytes(&self.occluded_fragments)
            + allocated_bytes(&self.occluded_stubs)
    }
}
