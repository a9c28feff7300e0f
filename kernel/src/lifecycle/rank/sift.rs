//! The batch pass that sets aside the stubs of which there is nothing to say, which is nearly all:
//! those that are well inside their range, on their way, and not close to an observer.

use throng_layouts::{Ints, Isa, Mask, Pass, ROWS};

use super::regard::Rings;
use crate::base::fade::Fade;
use crate::state::Context;
use crate::state::stubs::course::{StatusFlags, Way, numbers};
use crate::state::stubs::tiles::Tiles;

/// A block that is ranked in this step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    pub block: u32,
    /// Whether all of it is looked at, and not only its urgent stubs.
    pub is_whole: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sifted {
    /// A bit for each row that needs a full regard.
    pub notable: u16,
    /// Whether any of its stubs is close to an observer, if the visit is whole.
    pub is_near: bool,
}

pub(super) struct Sift<'a> {
    pub context: &'a Context,
    pub tiles: &'a Tiles,
    pub rings: &'a [Rings],
    /// The greatest weight of any archetype.
    pub max_weight: f32,
    pub visits: &'a [Visit],
    pub results: &'a mut [Sifted],
}

impl Pass for Sift<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { context, tiles, rings, max_weight, visits, results } = self;
        for (visit, result) in visits.iter().zip(results) {
            let (header, block) =
                (&tiles.headers[visit.block as usize], tiles.block(visit.block as usize));
            let (in_use, mut notable, mut close) = ((1 << header.len) - 1, 0, 0);
            for at in (0..usize::from(header.len).min(ROWS)).step_by(S::WIDTH) {
                let flags = Ints::<S>::load(&block.statuses.flags, at);
                if !visit.is_whole {
                    notable |= flags.has_any(StatusFlags::URGENT.bits() as i32).to_bits() << at;
                    continue;
                }
                let poses = block.poses::<S>(at, context.clock.now());
                let point = poses.point + header.id.coarse_origin();
                let [mut is_kept, mut is_close, mut matters] = [Mask::from(false); 3];
                for observer in context.view.watcher_indices(header.cell as usize) {
                    let rings = &rings[observer];
                    let squared = (point - rings.eye).length_squared();
                    is_kept = is_kept | rings.keep.holds_in_range(point, poses.z);
                    is_close = is_close | squared.lt(rings.close_squared);
                    matters = matters | squared.le(rings.matters_squared(max_weight));
                }
                let way = Ints::load(&block.statuses.way, at);
                let is_content =
                    way.eq(Way::Held as i32) | (way.eq(Way::Open as i32) & poses.speed_mps.gt(0.0));
                let is_solid =
                    (Ints::load(numbers(&block.courses.fade), at) >> 16).eq(i32::from(Fade::NONE));
                let is_flagged =
                    flags.has_any((StatusFlags::NOTABLE | StatusFlags::URGENT).bits() as i32);
                notable |=
                    (is_flagged | matters | !(is_kept & is_content & is_solid)).to_bits() << at;
                close |= is_close.to_bits() << at;
            }
            *result = Sifted { notable: (notable & in_use) as u16, is_near: close & in_use != 0 };
        }
    }
}
