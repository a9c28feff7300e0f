//! The planner. A stretch is the list of systems between two sync points. The planner turns their
//! declared order and effects into waves of independent jobs, so that no job ever waits.
//!
//! A system that accesses only its own row has a wave for each archetype, and waits only for
//! systems that conflict with it in that archetype. Such systems may share a wave even if they
//! conflict: one task then runs a chunk through all of them in order, while the chunk is in the
//! cache and before other chunks start.

use throng_layouts::reserve_total;

use crate::ecs::job::{Division, HostSystem};
use crate::ecs::systems::effects::{Access, Shape};

/// The wave of an archetype that a system does not match.
const NEVER: u32 = u32::MAX;

/// Why a system may have to wait for an earlier one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    /// The earlier system's index within the stretch.
    pub earlier: usize,
    /// Whether a message or a resource makes the dependency hold for all archetypes.
    pub is_full: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Waves {
    /// The wave of each shape. It is empty unless the system is divided into chunks.
    by_shape: Vec<u32>,
    pub first: u32,
    pub last: u32,
    /// The archetype version that these waves were planned for.
    planned_for: Option<u64>,
}

impl Waves {
    pub fn reserve(&mut self, shapes: usize) {
        reserve_total(&mut self.by_shape, shapes);
        self.planned_for = None;
    }

    /// Whether the chunks of a shape run in this wave.
    #[inline]
    pub fn has_chunks(&self, shape: usize, wave: u32) -> bool {
        self.by_shape.get(shape) == Some(&wave)
    }
}

impl HostSystem {
    /// The system's accesses, each with whether a job stays within its own chunk for that access.
    pub(crate) fn accesses(&self) -> impl Iterator<Item = (&Access, bool)> {
        let rows = (&self.effects.rows, self.division == Division::Chunks);
        [rows].into_iter().chain(self.effects.queries.iter().map(|query| (query, false)))
    }
}

/// Finds, from the effects alone, which systems of a stretch may conflict.
pub(crate) fn link(systems: &mut [HostSystem]) {
    for index in 0..systems.len() {
        let (before, [system, ..]) = systems.split_at_mut(index) else { continue };
        let link = |(earlier, other): (usize, &HostSystem)| {
            let is_full = other.effects.outbox_for(&system.effects).is_some()
                || other.effects.resources.clash(&system.effects.resources) != 0;
            let clashes =
                |(own, _): (&Access, bool)| other.accesses().any(|(its, _)| own.clash(its) != 0);
            (is_full || system.accesses().any(clashes)).then_some(Link { earlier, is_full })
        };
        system.links = before.iter().enumerate().filter_map(link).collect();
    }
}

/// Assigns waves to each system of a stretch, unless they are already planned for this `version`.
pub(crate) fn plan<Shapes>(systems: &mut [HostSystem], version: u64, shapes: impl Fn() -> Shapes)
where
    Shapes: Iterator<Item = Shape>,
{
    for index in 0..systems.len() {
        let (before, [system, ..]) = systems.split_at_mut(index) else { continue };
        if system.waves.planned_for == Some(version) {
            continue;
        }
        let mut by_shape = std::mem::take(&mut system.waves.by_shape);
        // The first wave in which `access` may use the rows of one shape.
        let wave_for = |access: (&Access, bool), (number, shape): (usize, Shape)| {
            let others = system.links.iter().map(|link| &before[link.earlier]);
            others.map(|other| first_wave_after(other, access, number, shape)).max().unwrap_or(0)
        };
        let full_links = system.links.iter().filter(|link| link.is_full);
        let at_random = system.accesses().filter(|&(_, by_chunk)| !by_chunk);
        let start =
            (full_links.map(|link| before[link.earlier].waves.last + 1))
                .chain(at_random.flat_map(|access| {
                    shapes().enumerate().map(move |shape| wave_for(access, shape))
                }))
                .max()
                .unwrap_or(0);
        by_shape.clear();
        if system.division == Division::Chunks {
            let rows = &system.effects.rows;
            by_shape.extend(shapes().enumerate().map(|shape| match rows.admits(shape.1) {
                true => wave_for((rows, true), shape).max(start),
                false => NEVER,
            }));
        }
        let used = || by_shape.iter().copied().filter(|&wave| wave != NEVER);
        let (first, last) = (used().min().unwrap_or(start), used().max().unwrap_or(start));
        system.waves = Waves { by_shape, first, last, planned_for: Some(version) };
    }
}

/// The first wave in which an access to the rows of one shape may run, given the system `earlier`.
fn first_wave_after(
    earlier: &HostSystem,
    (access, by_chunk): (&Access, bool),
    number: usize,
    shape: Shape,
) -> u32 {
    let clashing = earlier.accesses().filter(|(its, _)| access.clashes_in(its, shape));
    let wave = |(_, is_chunked): (&Access, bool)| match is_chunked {
        true => earlier.waves.by_shape[number] + u32::from(!by_chunk),
        false => earlier.waves.last + 1,
    };
    clashing.map(wave).max().unwrap_or(0)
}
