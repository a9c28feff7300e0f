//! The observers: what they see, how far their ranges reach, and which cells concern which.

pub(crate) mod bodies;
pub(crate) mod categorise;
pub(crate) mod keyhole;
mod passage;
mod sight;
pub(crate) mod watcher;

use glam::Vec3;
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total, set_bits};

use crate::city::FragmentId;
use crate::city::cell::Cell;
use crate::{City, Gates, Handle, Input, Kind, Limits, Observer, PerKind};
use bodies::Bodies;

pub(crate) use bodies::Solid;
pub(crate) use passage::{Excuse, Passage, Spot};
pub(crate) use watcher::{Keep, Watcher};

/// From a member's position to the furthest of it that can be seen.
pub(crate) const BODY_RADIUS_M: PerKind<f32> = PerKind::new(2.0, 4.0);

/// A box round every body that can be in a cell.
#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Extent {
    pub cell: u32,
    centre: Vec3,
    half_size: Vec3,
    /// The first observer that it concerns, and whether there are more.
    watcher: u16,
    pub is_shared: bool,
}

impl Extent {
    pub(crate) fn of(index: usize, cell: &Cell, watcher: usize) -> Self {
        Self {
            cell: index as u32,
            watcher: watcher as u16,
            is_shared: false,
            centre: cell.origin.as_vec3() + cell.low.midpoint(cell.high),
            half_size: (cell.high - cell.low) / 2.0 + BODY_RADIUS_M.vehicles,
        }
    }
}

#[derive(Debug, Persist)]
pub(crate) struct View {
    pub watchers: Vec<Watcher>,
    pub fill: Fill,
    pub bodies: Bodies,

    /// Whether an observer is somewhere that far stubs have not reckoned with.
    pub has_jumped: bool,
    /// What multiplies the stubs' range to fit it to their budget.
    pub stub_fit: PerKind<f32>,
    /// The share of the target density that dots can afford.
    pub dot_share: PerKind<f32>,
    pub points_of_interest: Vec<Vec3>,
    pub screen_faded: bool,
    /// A body, and the way that it can go in this step.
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
    /// For each cell, `mask_words` of bits: the observers that see it or keep stubs near it.
    pub masks: Vec<u64>,
    /// The cells that concern any, gathered so that each step can find those in view.
    pub concerned: Vec<Extent>,
    pub mask_words: usize,
}

impl View {
    pub fn new() -> Self {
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
            masks: Vec::new(),
            concerned: Vec::new(),
            mask_words: 0,
        }
    }

    /// Makes room. If that clears the masks, the next survey sets them again.
    pub fn reserve(&mut self, city: &City, limits: &Limits) {
        self.bodies.reserve(city, limits);
        reserve_total(&mut self.concerned, city.cells.len());
        reserve_total(&mut self.watchers, limits.observers as usize);
        reserve_total(&mut self.last_watchers, limits.observers as usize);
        reserve_total(&mut self.observers, limits.observers as usize);
        reserve_total(&mut self.points_of_interest, limits.points_of_interest as usize);
        reserve_total(&mut self.occluded_fragments, limits.occluded as usize);
        reserve_total(&mut self.occluded_stubs, limits.occluded as usize);
        let words = limits.observers.div_ceil(u64::BITS) as usize;
        if words > self.mask_words {
            (self.masks, self.mask_words) = (vec![0; words * city.cells.len()], words);
            self.concerned.clear();
        }
    }

    /// Copies what the later phases need of a checked input.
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

    /// The indices of the observers that a cell concerns.
    #[inline(always)]
    pub fn watcher_indices(&self, cell: usize) -> impl Iterator<Item = usize> {
        let first = cell * self.mask_words;
        let (mut word, mut bits) = (0, set_bits(self.masks[first]));
        std::iter::from_fn(move || {
            loop {
                if let Some(bit) = bits.next() {
                    return Some(word * u64::BITS as usize + bit);
                }
                word += 1;
                bits = set_bits((word < self.mask_words).then(|| self.masks[first + word])?);
            }
        })
    }

    /// The same observers, with their indices.
    #[inline]
    pub fn watching(&self, cell: usize) -> impl Iterator<Item = (usize, &Watcher)> {
        self.watcher_indices(cell).map(|index| (index, &self.watchers[index]))
    }

    /// A bit for each observer that a cell concerns, by its index modulo 64.
    #[inline]
    pub fn watchers_folded(&self, cell: usize) -> u64 {
        self.masks[cell * self.mask_words..][..self.mask_words]
            .iter()
            .fold(0, |all, word| all | word)
    }

    /// Lists the indices of the cells of which an observer sees some.
    pub fn list_cells_in_view(&self, cells: &mut Vec<u32>) {
        cells.clear();
        for extents in self.concerned.chunk_by(|a, b| a.watcher == b.watcher) {
            let (frustum, mut len) =
                (self.watchers[usize::from(extents[0].watcher)].sight.frustum(), cells.len());
            cells.resize(len + extents.len(), 0);
            for &Extent { cell, centre, half_size, is_shared, .. } in extents {
                let sees = |(_, watcher): (usize, &Watcher)| {
                    watcher.sight.frustum().meets(centre, half_size)
                };
                let is_seen = match is_shared {
                    true => self.watching(cell as usize).any(sees),
                    false => frustum.meets(centre, half_size),
                };
                (cells[len], len) = (cell, len + usize::from(is_seen));
            }
            cells.truncate(len);
        }
    }

    /// Whether no observer's stub range can shrink further.
    pub fn is_least(&self, kind: Kind) -> bool {
        self.watchers.iter().all(|watcher| watcher.reach[kind].is_least)
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.masks)
            + allocated_bytes(&self.concerned)
            + self.bodies.memory_bytes()
            + allocated_bytes(&self.watchers)
            + allocated_bytes(&self.last_watchers)
            + allocated_bytes(&self.observers)
            + allocated_bytes(&self.occluded_fragments)
            + allocated_bytes(&self.occluded_stubs)
    }
}

#[derive(Clone, Copy, Debug, Default, Persist)]
pub(crate) struct Fill {
    pub is_active: bool,
    /// Whether the first fill, or a reset's, has been started.
    pub has_started: bool,
}
