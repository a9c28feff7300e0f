//! Finds the stubs that are on lanes, by cell, by lane and by position.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{Location, ROWS, set_bits};

use super::tiles::{Bounds, Slot};
use super::{Stubs, kind_at};
use crate::city::cell_places::DOOR_REACH_M;
use crate::city::{CellId, LaneId};
use crate::state::Context;
use crate::state::view::bodies;
use crate::{Handle, Kind, Locomotion, Target, TargetKind};

/// How far a stub on a lane can be outside its cell's lanes or its block's bounds: a fast vehicle
/// may not have been moved to the next cell yet, and a block that is due may not have been updated
/// yet.
pub(super) const STRAY_M: crate::PerKind<f32> = crate::PerKind::new(3.0, 40.0);

impl Stubs {
    /// The rows of every stub that is on a lane of the cell with this index.
    pub fn rows_in(&self, cell: usize, kind: Kind) -> impl Iterator<Item = usize> + use<'_> {
        self.rows_where(cell, kind, |lane| lane != LaneId::NONE)
    }

    /// The rows of a lane's stubs, in no order.
    pub fn rows_on(
        &self,
        context: &Context,
        kind: Kind,
        lane: LaneId,
    ) -> impl Iterator<Item = usize> + use<'_> {
        self.rows_where(context.city.cell_index(lane.cell()), kind, move |other| other == lane)
    }

    #[inline]
    fn rows_where<F: Fn(LaneId) -> bool>(
        &self,
        cell: usize,
        kind: Kind,
        is_chosen: F,
    ) -> impl Iterator<Item = usize> + use<'_, F> {
        self.tiles[kind].blocks_in(cell).flat_map(move |block| {
            let lanes = &self.tiles[kind].statuses[block].lane;
            let chosen =
                (0..ROWS).fold(0, |bits, row| bits | u64::from(is_chosen(lanes[row])) << row);
            set_bits(chosen).map(move |row| self.row_of(kind, Slot::new(block, row)))
        })
    }

    /// The slots of the stubs on lanes that are now within a horizontal distance of a point, each
    /// with its offset from the point.
    pub fn slots_around<'a>(
        &'a self,
        context: &'a Context,
        kind: Kind,
        centre: DVec3,
        radius_m: f32,
    ) -> impl Iterator<Item = (Slot, Vec3)> + use<'a> {
        let (tiles, now, reach_m) =
            (&self.tiles[kind], context.clock.now(), radius_m + STRAY_M[kind]);
        // A person may have left its lanes for a door, a seat or the open ground of a walk area.
        let cell_reach_m = reach_m + if kind == Kind::Person { DOOR_REACH_M } else { 0.0 };
        context.city.cells_within(centre.xy(), cell_reach_m.into()).flat_map(move |(cell, home)| {
            let local = (centre - home.id.origin().extend(0.0)).as_vec3();
            let reach = Bounds::around(local.xy(), reach_m);
            let blocks =
                tiles.blocks_in(cell).filter(move |&it| tiles.headers[it].bounds.meets(reach));
            blocks.flat_map(move |index| {
                let block = tiles.block(index);
                set_bits(block.within(context.simd, now, local.xy(), radius_m).into())
                    .map(move |row| (Slot::new(index, row), block.point(row, now) - local))
            })
        })
    }

    /// The rows of the people on lanes who are now within a distance of a point, each with its
    /// offset from the point.
    pub fn people_near<'a>(
        &'a self,
        context: &'a Context,
        centre: DVec3,
        radius_m: f32,
    ) -> impl Iterator<Item = (usize, Vec3)> + use<'a> {
        self.slots_around(context, Kind::Person, centre, radius_m)
            .filter(move |(_, offset)| offset.length_squared() <= radius_m * radius_m)
            .map(|(slot, offset)| (self.row_of(Kind::Person, slot), offset))
    }

    /// A target's position and velocity, if it still exists. A flying observer is projected to the
    /// ground.
    pub fn locate(&self, context: &Context, target: Target) -> Option<(DVec3, Vec2)> {
        let (view, now) = (&context.view, context.clock.now());
        match target.kind {
            TargetKind::None => None,
            TargetKind::Observer => {
                let mut observers = view.observers.iter().zip(0..);
                let (observer, _) =
                    observers.find(|&(it, index)| bodies::target_of(it, index) == target)?;
                let altitude_m = if observer.locomotion == Locomotion::Flying {
                    observer.altitude_m
                } else {
                    0.0
                };
                Some((
                    DVec3::from(observer.position) - DVec3::Z * f64::from(altitude_m),
                    Vec3::from(observer.velocity).xy(),
                ))
            }
            TargetKind::Body => {
                view.bodies.given(target.id).map(|solid| (solid.position, solid.velocity))
            }
            TargetKind::Stub => {
                let is_about = |&at: &Location| {
                    kind_at(at).is_some() && self.lifecycle(at).retired().is_none()
                };
                let at = self.find_for_host(Handle::from_bits(target.id)).filter(is_about)?;
                Some((self.position(at, now), self.velocity(at, now).xy()))
            }
        }
    }

    /// Whether any stub is stored in a cell, or is counted there.
    pub fn any_in(&self, context: &Context, cell: CellId) -> bool {
        Kind::ON_LANES.into_iter().map(|kind| &self.tiles[kind]).any(|tiles| {
            let mut fragments = tiles.statuses.iter().flat_map(|statuses| statuses.fragment);
            tiles.first_block(context.city.cell_index(cell)).is_some()
                || fragments.any(|fragment| fragment.cell() == cell)
        })
    }
}
