//! The weighted sizes of fragments and cells, which a density turns into targets.

use throng_derive::Persist;

use super::Streets;
use crate::city::cell::Cell;
use crate::state::validate::are_within;
use crate::{City, Kind, PerKind};

/// Few cells have more zones than this.
const MAX_ZONES: usize = 4;
/// Exceeds any cell's weighted size, even with every multiplier at its maximum.
pub(super) const MAX_SIZE_KM: f32 = 1.0e18;

/// A cell's size in each of its zones, before the demand's scale. This saves rereading every
/// fragment whenever the hour changes the scales.
#[derive(Clone, Copy, Debug, Default, Persist)]
pub(super) struct ZoneSizes {
    zones: [u16; MAX_ZONES],
    sizes_km: [PerKind<f32>; MAX_ZONES],
    len: u8,
    /// False if the cell has too many zones, or may be under a volume.
    is_complete: bool,
}

impl ZoneSizes {
    pub fn is_sound(&self, zone_count: usize) -> bool {
        let mut parts = self.zones.iter().zip(&self.sizes_km).take(self.len.into());
        usize::from(self.len) <= MAX_ZONES
            && parts.all(|(&zone, sizes_km)| {
                usize::from(zone) < zone_count && are_within(&sizes_km.values(), 0.0..=MAX_SIZE_KM)
            })
    }

    fn add(&mut self, zone: u16, kind: Kind, size_km: f32) {
        let len = usize::from(self.len);
        let place = self.zones[..len].iter().position(|&other| other == zone).unwrap_or(len);
        if place == MAX_ZONES {
            self.is_complete = false;
            return;
        }
        (self.zones[place], self.len) = (zone, self.len.max(place as u8 + 1));
        self.sizes_km[place][kind] += size_km;
    }
}

impl Streets {
    /// A fragment's size, weighted by its zone. Zero if the fragment should be empty.
    #[inline]
    pub fn size_km(&self, city: &City, cell: usize, fragment: usize, kind: Kind) -> f32 {
        if !self.is_usable(city, cell, fragment) {
            return 0.0;
        }
        let size_km = self.open_size_km(&city.cells[cell], fragment, kind);
        match self.volumes.is_empty() {
            true => size_km,
            false => size_km * self.volume_scale(&city.cells[cell], fragment, kind),
        }
    }

    /// [`Self::size_km`] for all of a cell's fragments of one kind.
    pub(super) fn sizes_km(&self, city: &City, cell: usize, kind: Kind, sizes_km: &mut [f32]) {
        let (home, state) = (&city.cells[cell], &self.cells[cell]);
        let fragments = home.fragments_of(kind).zip(sizes_km);
        if state.is_loaded && state.unopen_lanes == 0 && self.volumes.is_empty() {
            fragments.for_each(|(fragment, size)| *size = self.open_size_km(home, fragment, kind));
        } else {
            fragments.for_each(|(fragment, size)| *size = self.size_km(city, cell, fragment, kind));
        }
    }

    #[inline(always)]
    fn open_size_km(&self, home: &Cell, fragment: usize, kind: Kind) -> f32 {
        let zone = &self.zones[usize::from(home.fragment_profile(fragment).zone)];
        home.size_km(fragment) * zone.density[kind] * zone.scale[kind]
    }

    #[inline]
    fn is_usable(&self, city: &City, cell: usize, fragment: usize) -> bool {
        let (tracks, state) = (&city.cells[cell].fragments.track, &self.cells[cell]);
        state.is_loaded && !(state.unopen_lanes > 0 && state.is_closed(tracks[fragment].lane))
    }

    /// Recomputes a cell's sizes from its fragments.
    pub(super) fn measure(&mut self, city: &City, cell: usize) {
        let home = &city.cells[cell];
        let mut sizes = ZoneSizes { is_complete: self.volumes.is_empty(), ..ZoneSizes::default() };
        for kind in Kind::ON_LANES {
            let mut total_km = 0.0;
            for fragment in home.fragments_of(kind).filter(|&it| self.is_usable(city, cell, it)) {
                let zone = home.fragment_profile(fragment).zone;
                let density = self.zones[usize::from(zone)].density[kind];
                sizes.add(zone, kind, home.size_km(fragment) * density);
                total_km += self.size_km(city, cell, fragment, kind);
            }
            self.cells[cell].accounts[kind].size_km = total_km;
        }
        (self.cells[cell].zone_sizes, self.cells[cell].revision) = (sizes, self.revision);
    }

    /// Brings a cell's sizes up to date with its zones' scales.
    #[inline]
    pub(super) fn measure_if_stale(&mut self, city: &City, cell: usize) {
        let state = &mut self.cells[cell];
        if state.revision == self.revision {
            return;
        }
        let ZoneSizes { zones, sizes_km, len, is_complete } = state.zone_sizes;
        if !is_complete {
            return self.measure(city, cell);
        }
        state.revision = self.revision;
        for kind in Kind::ON_LANES {
            let parts = zones.iter().zip(sizes_km).take(len.into());
            state.accounts[kind].size_km = parts.fold(0.0, |sum, (&zone, size_km)| {
                sum + size_km[kind] * self.zones[usize::from(zone)].scale[kind]
            });
        }
    }
}
