//! The effects of volumes and zone rules on the streets. If there are none, each query here costs
//! one comparison.

use glam::{DVec3, Vec3};

use super::Streets;
use crate::base::api::demand::{Effect, Volume};
use crate::city::FragmentId;
use crate::city::cell::Cell;
use crate::{City, Kind, PerKind};

fn middle_of(cell: &Cell, fragment: usize) -> Vec3 {
    cell.origin.as_vec3() + cell.fragments.track[fragment].point(0.5, 0.0)
}

impl Streets {
    pub fn volumes(&self) -> impl Iterator<Item = &Volume> {
        self.volumes.iter().map(|(volume, _)| volume)
    }

    /// Each volume with the tick at which it ends.
    pub fn timed_volumes(&self) -> &[(Volume, u64)] {
        &self.volumes
    }

    /// Adds a volume, replacing any with the same id. The caller has checked that there is room.
    pub fn add_volume(&mut self, city: &City, volume: Volume, until: u64) {
        self.remove_volumes(city, |other, _| other.id == volume.id);
        self.volumes.push((volume, until));
        self.measure_under(city, &volume);
    }

    pub fn remove_volumes(&mut self, city: &City, ends: impl Fn(&Volume, u64) -> bool) {
        while let Some(place) = self.volumes.iter().position(|(volume, until)| ends(volume, *until))
        {
            let (volume, _) = self.volumes.remove(place);
            self.measure_under(city, &volume);
        }
    }

    pub fn expire_volumes(&mut self, city: &City, now: u64) {
        self.remove_volumes(city, |_, until| until <= now);
    }

    fn measure_under(&mut self, city: &City, volume: &Volume) {
        if matches!(volume.effect, Effect::Scale(_) | Effect::Clear) {
            let centre = DVec3::from(volume.position).truncate();
            for (cell, _) in city.cells_within(centre, volume.radius_m.into()) {
                self.measure(city, cell);
            }
        }
    }

    /// The volumes' combined density multiplier for a fragment.
    pub(super) fn volume_scale(&self, cell: &Cell, fragment: usize, kind: Kind) -> f32 {
        let middle = middle_of(cell, fragment);
        let scale = |volume: &Volume| match volume.effect {
            Effect::Scale(scale) => scale[kind],
            Effect::Clear => 0.0,
            _ => 1.0,
        };
        let scales = self.volumes().filter(|volume| volume.holds(middle)).map(scale);
        scales.fold(1.0, |all: f32, scale| (all * scale).min(100.0))
    }

    #[inline]
    pub fn forbids(&self, point: Vec3) -> bool {
        self.volumes()
            .any(|it| matches!(it.effect, Effect::Forbid | Effect::Clear) && it.holds(point))
    }

    #[inline]
    pub fn clears(&self, point: Vec3) -> bool {
        self.volumes().any(|volume| volume.effect == Effect::Clear && volume.holds(point))
    }

    pub fn clears_fragment(&self, cell: &Cell, fragment: usize) -> bool {
        self.clears(middle_of(cell, fragment))
    }

    /// Whether a clearing volume overlaps the cell.
    #[inline]
    pub fn clears_part_of(&self, cell: &Cell) -> bool {
        self.volumes().any(|volume| {
            let distance_squared = cell.distance_squared(DVec3::from(volume.position).truncate());
            volume.effect == Effect::Clear && distance_squared <= volume.radius_m * volume.radius_m
        })
    }

    /// Whether a stub on a fragment, at the position that `point` returns, is protected from
    /// despawning.
    #[inline]
    pub fn protects(&self, city: &City, fragment: FragmentId, point: impl Fn() -> Vec3) -> bool {
        let zone = || city.cell(fragment.cell()).fragment_profile(fragment.index()).zone;
        (self.protected_zones > 0 && self.zones[usize::from(zone())].is_protected)
            || self.volumes().any(|it| it.effect == Effect::Protect && it.holds(point()))
    }

    /// Sets the demand's scale and protection for a zone. Each cell is measured again at its next
    /// turn.
    pub fn rule_zone(&mut self, zone: u16, scale: PerKind<f32>, is_protected: bool) {
        let state = &mut self.zones[usize::from(zone)];
        let was_protected = std::mem::replace(&mut state.is_protected, is_protected);
        self.protected_zones =
            self.protected_zones + u32::from(is_protected) - u32::from(was_protected);
        if std::mem::replace(&mut state.scale, scale) != scale {
            self.revision = self.revision.wrapping_add(1);
        }
    }
}
