//! Tasks that the host defines.

use bytemuck::{Pod, bytes_of, cast_slice_mut, pod_read_unaligned};
use throng_derive::Persist;

use super::{Assignment, TaskKind, Tree};
use crate::base::api::task::RoutineId;
use crate::{Activity, Handle};

/// The storage for a routine's per-stub state.
pub(super) type Memory = [u64; 4];

/// A task that the host defines, added with [`World::add_routine`](crate::World::add_routine). One value serves
/// every stub. Per-stub state goes in its `Memory`, which the world stores and hashes.
///
/// ```
/// use throng::behaviour::{Act, Journey, Routine, Turn};
///
/// /// Visits each corner in order, once.
/// struct Patrol(Vec<[f64; 3]>);
///
/// impl Routine for Patrol {
///     type Memory = u32;
///
///     fn act(&self, turn: &Turn, corner: &mut u32) -> Act {
///         *corner += u32::from(turn.journey == Journey::Arrived);
///         self.0.get(*corner as usize).map_or(Act::Complete, |&point| Act::GoTo(point))
///     }
/// }
/// ```
pub trait Routine: Send + Sync + 'static {
    /// Plain data of at most 32 bytes. It starts zeroed and survives interruptions.
    type Memory: Pod;

    /// The tree that the routine runs on. On the secondary and motion trees, only acts that end the task have an
    /// effect.
    const TREE: Tree = Tree::Primary;

    /// Returns what the stub does until its next turn. This is called on the stepping thread. The world stays
    /// deterministic if the result depends only on the arguments.
    fn act(&self, turn: &Turn, memory: &mut Self::Memory) -> Act;
}

/// The inputs to a routine in one turn of its stub.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Turn<'a> {
    /// The stub.
    pub stub: Handle,
    /// The stub's position.
    pub position: [f64; 3],
    /// The task, with its cause and the time for which it has run.
    pub assignment: &'a Assignment,
    /// The progress of the last act, if that was [`Act::GoTo`] or [`Act::StopAt`].
    pub journey: Journey,
    /// The nearest few people within 6 m, nearest first.
    pub nearby: &'a [Handle],
    /// The stub's alertness, from 0 to 1.
    pub alertness: f32,
}

/// A stub's progress towards its destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Journey {
    /// The stub has no destination.
    #[default]
    None,
    /// The stub is on its way, or is waiting for its route.
    Underway,
    /// The stub has arrived: a person as close as its lane allows, a vehicle within 10 m.
    Arrived,
    /// No open lanes lead to the destination.
    NoWay,
}

/// What a task makes its stub do. An act with a NaN point aborts the task.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Act {
    /// Follow the lanes, turning at random.
    Wander,
    /// Go to a point by a route.
    GoTo([f64; 3]),
    /// Move away from a point.
    Shun([f64; 3]),
    /// A person stands facing a point and shows this activity. A vehicle pulls over.
    Stand([f64; 3], Activity),
    /// Walk in a person's party, once close enough. The task is aborted if the party cannot be joined.
    Accompany(Handle),
    /// End the task as completed.
    Complete,
    /// End the task as aborted.
    Abort,
    /// Like `GoTo`, but a vehicle stops at the kerb, and has arrived only once it has stopped.
    StopAt([f64; 3]),
}

type Script = Box<dyn Fn(&Turn, &mut Memory) -> Act + Send + Sync>;

/// The routines of a world, by id.
#[derive(Default)]
pub(super) struct Routines(Vec<(Tree, Script)>);

impl Routines {
    pub fn add<R: Routine>(&mut self, routine: R) -> Option<RoutineId> {
        const { assert!(size_of::<R::Memory>() <= size_of::<Memory>(), "memory is over 32 bytes") };
        let id = RoutineId(self.0.len().try_into().ok()?);
        let act = move |turn: &Turn, memory: &mut Memory| {
            let bytes = &mut cast_slice_mut(memory)[..size_of::<R::Memory>()];
            let mut own = pod_read_unaligned(bytes);
            let act = routine.act(turn, &mut own);
            bytes.copy_from_slice(bytes_of(&own));
            act
        };
        self.0.push((R::TREE, Box::new(act)));
        Some(id)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn act(&self, id: RoutineId, turn: &Turn, memory: &mut Memory) -> Act {
        self.0[usize::from(id.0)].1(turn, memory)
    }

    /// The tree of a task, or `None` for a routine that was never added.
    pub fn tree_of(&self, kind: TaskKind) -> Option<Tree> {
        Some(match kind {
            TaskKind::Wander | TaskKind::GoTo | TaskKind::Accompany(_) => Tree::Movement,
            TaskKind::Follow(_) | TaskKind::Pursue(_) | TaskKind::GetIn(_) => Tree::Movement,
            TaskKind::Glance | TaskKind::SoundHorn => Tree::Secondary,
            TaskKind::KeepPace | TaskKind::WaitToCross => Tree::Motion,
            TaskKind::Routine(id) => self.0.get(usize::from(id.0))?.0,
            _ if kind.is_reflex() => Tree::Motion,
            _ => Tree::Primary,
        })
    }
}
