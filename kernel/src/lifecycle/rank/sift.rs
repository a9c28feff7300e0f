//! The batch pass that filters out the stubs that need no assessment, which is nearly all of them:
//! stubs that are well inside their range, are not stuck, are too far for an actor, and are as
//! close and as visible as when they were last ranked.

use throng_layouts::{Ints, Isa, Mask, Pass, ROWS, prefetch};

use super::regard::Rings;
use crate::base::fade::Fade;
use crate::state::Context;
use crate::state::stubs::course::{StatusFlags, Way, numbers};
use crate::state::stubs::tiles::{Nearness, Tiles};
use crate::{Kind, PerKind};

/// Whether a stub is still remembered is checked once in this many rounds.
const MEMORY_ROUNDS: u32 = 4;
/// A block is updated most often if a stub is within this share of the distance at which it is near.
const CLOSE_SHARE: PerKind<f32> = PerKind::new(0.4, 1.0);
/// The prefetch distance, in blocks.
const PREFETCH_AHEAD: usize = 4;

/// A block that is ranked in this step.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    pub block: u32,
    /// Whether all of its stubs are examined, not only the urgent ones.
    pub is_whole: bool,
}

impl Visit {
    #[inline(always)]
    fn prefetch(self, tiles: &Tiles) {
        let block = tiles.block(self.block as usize);
        prefetch(&tiles.headers[self.block as usize]);
        prefetch(&block.statuses.flags);
        if self.is_whole {
            prefetch(block.courses);
            prefetch(&block.statuses.way);
            if block.kind == Kind::Vehicle {
                prefetch(&block.statuses.acceleration_mps2);
                prefetch(&block.statuses.duration_seconds);
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sifted {
    /// A bit for each row that needs a full assessment.
    pub notable: u16,
    /// Valid only if the whole block was examined.
    pub nearness: Nearness,
    /// Whether the whole block was examined, all of its stubs are out of range, and none is urgent.
    pub is_left_behind: bool,
}

pub(super) struct Sift<'a> {
    pub context: &'a Context,
    pub tiles: &'a Tiles,
    pub rings: &'a [Rings],
    /// The maximum weight of any archetype.
    pub max_weight: f32,
    pub visits: &'a [Visit],
    pub results: &'a mut [Sifted],
}

impl Pass for Sift<'_> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { context, tiles, rings, max_weight, visits, results } = self;
        let (has_walls, reuses_occlusion) = (context.config.buildings, context.reuses_occlusion());
        for (place, (visit, result)) in visits.iter().zip(results).enumerate() {
            if let Some(coming) = visits.get(place + PREFETCH_AHEAD) {
                coming.prefetch(tiles);
            }
            let (header, block) =
                (&tiles.headers[visit.block as usize], tiles.block(visit.block as usize));
            let (in_use, mut notable, mut close, mut held) = ((1 << header.len) - 1, 0, 0, 0);
            let (share, mut very_close, mut contending) = (CLOSE_SHARE[block.kind], 0, 0);
            let mut wanted = StatusFlags::NOTABLE | StatusFlags::URGENT;
            wanted.set(
                StatusFlags::REMEMBERED,
                context.view.has_jumped || context.clock.is_turn_of(MEMORY_ROUNDS, header.cell),
            );
            for at in (0..usize::from(header.len).min(ROWS)).step_by(S::WIDTH) {
                let flags = Ints::<S>::load(&block.statuses.flags, at);
                let urgent = flags.has_any(StatusFlags::URGENT.bits() as i32).to_bits();
                if !visit.is_whole {
                    notable |= urgent << at;
                    continue;
                }
                let poses = block.poses::<S>(at, context.clock.now());
                let point = poses.point + header.id.coarse_origin();
                let [mut is_kept, mut is_close, mut is_seen, mut may_contend] =
                    [Mask::from(false); 4];
                for (observer, watcher) in context.view.ranging_in(header.cell as usize) {
                    let rings = &rings[observer];
                    let squared = (point - rings.eye).length_squared();
                    is_kept = is_kept | rings.keep.holds_in_range(point, poses.z);
                    is_close = is_close | squared.lt(rings.close_squared);
                    very_close |= squared.lt(rings.close_squared * share * share).to_bits() << at;
                    may_contend = may_contend | squared.le(rings.contending_squared(max_weight));
                    let is_notable = flags.has_any(StatusFlags::NOTABLE.bits() as i32);
                    contending |= (is_notable & squared.lt(rings.actors_squared)).to_bits() << at;
                    let is_nearby = squared.lt(rings.memory_squared);
                    if is_nearby.any() {
                        let radius_m = context.view.body_radius_m[block.kind];
                        is_seen = is_seen
                            | (is_nearby & watcher.sight.sees_each(point, poses.z, radius_m));
                    }
                }
                let way = Ints::load(&block.statuses.way, at);
                let is_content =
                    way.eq(Way::Held as i32) | (way.eq(Way::Open as i32) & poses.speed_mps.gt(0.0));
                let is_solid =
                    (Ints::load(numbers(&block.courses.fade), at) >> 16).eq(i32::from(Fade::NONE));
                let is_flagged = flags.has_any(wanted.bits() as i32);
                let (was_seen, is_seen) =
                    (flags.has_any(StatusFlags::SEEN.bits() as i32).to_bits(), is_seen.to_bits());
                // Only a raycast can tell whether a stub in the frustum is seen.
                let needs_check = match (has_walls, reuses_occlusion) {
                    (false, _) => was_seen ^ is_seen,
                    (true, true) => was_seen & !is_seen,
                    (true, false) => was_seen | is_seen,
                };
                let changed = (flags.has_any(StatusFlags::CLOSE.bits() as i32).to_bits()
                    ^ is_close.to_bits())
                    | needs_check;
                notable |= (changed
                    | (is_flagged | may_contend | !(is_kept & is_content & is_solid)).to_bits())
                    << at;
                contending |= may_contend.to_bits() << at;
                close |= is_close.to_bits() << at;
                held |= (urgent | (is_kept | is_close).to_bits()) << at;
            }
            *result = Sifted {
                notable: (notable & in_use) as u16,
                nearness: match () {
                    _ if very_close & in_use != 0 => Nearness::CLOSE,
                    _ if (close | contending) & in_use != 0 => Nearness::NEAR,
                    _ => Nearness::FAR,
                },
                is_left_behind: visit.is_whole && held & in_use == 0,
            };
        }
    }
}
