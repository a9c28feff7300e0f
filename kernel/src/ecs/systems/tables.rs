//! A single view of the stub tables and the entity tables, as runs of rows that match a query.
//!
//! An entity has the components of its table. A stub never leaves the table of its kind, which the
//! kernel keeps in a cache-friendly order. That table has a column for every component, and
//! presence bits record which rows have it.

use std::ops::Range;

use throng_layouts::{Archetypes, HandleView, Label, Location, Place, Signature, Table};

use super::effects::{Access, Shape};
use super::presence::{StubRuns, present};
use crate::ecs::scope::Scope;
use crate::state::stubs::{PENDING_TABLE, Stubs};
use crate::{Handle, Kind};

/// The number of rows in a chunk. It is fixed, so that work is divided the same way on every
/// machine.
pub(crate) const CHUNK_ROWS: usize = 2048;

/// Which table a row is in.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Home {
    /// A table of the stub store.
    Stubs(u32),
    Entities(u32),
}

/// Consecutive rows that agree on every component that a query asks about.
#[derive(Clone, Copy)]
pub struct Run<'w> {
    pub(crate) world: Scope<'w>,
    pub(crate) table: &'w Table,
    pub(crate) home: Home,
    /// Which of the queried components the rows have.
    pub(crate) signature: Signature,
    pub(crate) start: usize,
    pub(crate) len: usize,
}

impl Run<'_> {
    #[inline]
    pub(crate) fn handle(&self, row: usize) -> Handle {
        let index = self.table.members()[row] as usize;
        Handle(match self.home {
            Home::Stubs(_) => self.world.stubs.store.handles().handle_at(index),
            Home::Entities(_) => self.world.runtime.entities.handles().handle_at(index),
        })
    }
}

/// The rows that one job works on: a table, and the first row of a slice of it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Chunk {
    Stubs(Kind, usize),
    Entities(usize, usize),
}

impl Chunk {
    #[inline(always)]
    pub fn is_followed_by(self, next: Self) -> bool {
        match (self, next) {
            (Self::Stubs(kind, start), Self::Stubs(other, next)) => {
                kind == other && start + CHUNK_ROWS == next
            }
            (Self::Entities(table, start), Self::Entities(other, next)) => {
                table == other && start + CHUNK_ROWS == next
            }
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Tables<'w>(pub Scope<'w>);

impl<'w> Tables<'w> {
    #[inline]
    fn stubs(self) -> &'w Stubs {
        self.0.stubs
    }

    #[inline]
    fn entities(self) -> &'w Archetypes {
        &self.0.runtime.entities
    }

    #[inline]
    fn stub_shape(self, kind: Kind) -> Shape {
        self.0.runtime.registry.stub_shapes[kind]
    }

    /// The shape of each archetype: first those of stubs, then those of entities.
    pub fn shapes(self) -> impl Iterator<Item = Shape> {
        let of_entities =
            self.entities().signatures().iter().map(|&fixed| Shape { fixed, varying: 0 });
        Kind::ON_LANES.map(|kind| self.stub_shape(kind)).into_iter().chain(of_entities)
    }

    /// Every chunk in order, with the index of its shape.
    pub fn chunks(self) -> impl Iterator<Item = (Chunk, usize)> {
        let of_kind = move |kind: Kind| {
            let starts = (0..self.stubs().table(kind).len()).step_by(CHUNK_ROWS);
            starts.map(move |start| (Chunk::Stubs(kind, start), kind as usize))
        };
        let labels = self.entities().labels().iter().enumerate();
        let of_entities = labels.flat_map(|(table, label)| {
            let shape = Kind::ON_LANES.len() + label.archetype as usize;
            let starts = (0..label.visible as usize).step_by(CHUNK_ROWS);
            starts.map(move |start| (Chunk::Entities(table, start), shape))
        });
        Kind::ON_LANES.into_iter().flat_map(of_kind).chain(of_entities)
    }

    /// Calls `each` for every matching run. Each chunk comes with the number of rows to scan from
    /// its start. This is not an iterator, because an iterator over both kinds of chunk would cost
    /// more to set up than a small chunk costs to run.
    #[inline(always)]
    pub fn for_each_run(
        self,
        chunks: impl Iterator<Item = (Chunk, usize)>,
        access: &Access,
        mut each: impl FnMut(&Run<'w>),
    ) {
        let mut stubs = None;
        for (chunk, rows) in chunks {
            let mut next = match chunk {
                Chunk::Stubs(kind, start) => {
                    stubs = self.stub_runs(kind, start..start + rows, access);
                    stubs.as_mut().and_then(StubRuns::next)
                }
                Chunk::Entities(table, start) => {
                    let run = self.entity_run(table, access);
                    run.map(|run| Run { start, len: rows.min(run.len - start), ..run })
                }
            };
            while let Some(run) = &next {
                each(run);
                if matches!(chunk, Chunk::Entities(..)) {
                    break;
                }
                next = stubs.as_mut().and_then(StubRuns::next);
            }
        }
    }

    /// Every table, as its first chunk with the maximum row count.
    #[inline(always)]
    pub fn whole(self) -> impl Iterator<Item = (Chunk, usize)> {
        let chunk = |index: usize| match Kind::ON_LANES.get(index) {
            Some(&kind) => Chunk::Stubs(kind, 0),
            None => Chunk::Entities(index - Kind::ON_LANES.len(), 0),
        };
        (0..Kind::ON_LANES.len() + self.entities().labels().len())
            .map(move |index| (chunk(index), u32::MAX as usize))
    }

    /// Every run that matches, in the order of the chunks.
    #[inline]
    pub fn runs(self, access: Access) -> impl Iterator<Item = Run<'w>> {
        let of_kind = move |kind| self.stub_runs(kind, 0..usize::MAX, &access);
        let tables = 0..self.entities().labels().len();
        let of_entities = tables.filter_map(move |table| self.entity_run(table, &access));
        Kind::ON_LANES.into_iter().filter_map(of_kind).flatten().chain(of_entities)
    }

    /// The one-row run of a handle, if the stub or entity is not pending and matches.
    #[inline(always)]
    pub fn find(self, handle: Handle, access: &Access) -> Option<Run<'w>> {
        Finder::new(self.0, access).find(handle, |&run| run)
    }

    /// The row of a visible entity or of any stub. Its signature tells which of the components
    /// `asked` it has.
    #[inline(always)]
    pub fn locate(self, handle: Handle, asked: Signature) -> Option<Run<'w>> {
        if !handle.0.is_entity() {
            return Some(self.stub_row(self.stubs().find(handle)?, asked));
        }
        let place = self.entities().handles().find(handle.0)?;
        let label = &self.entities().labels()[place.table()];
        (place.row() < label.visible as usize).then(|| Run {
            world: self.0,
            table: &self.entities().tables()[place.table()],
            home: Home::Entities(place.table() as u32),
            signature: label.signature,
            start: place.row(),
            len: 1,
        })
    }

    /// The empty run for a system that is called only once.
    pub fn no_rows(self) -> Run<'w> {
        let (table, home) =
            (&self.stubs().store.tables[PENDING_TABLE], Home::Stubs(PENDING_TABLE as u32));
        Run { world: self.0, table, home, signature: 0, start: 0, len: 0 }
    }

    #[inline]
    fn stub_row(self, location: Location, asked: Signature) -> Run<'w> {
        let (table, row) = (self.stubs().table_at(location), location.row());
        let shape = self.stub_shape(self.stubs().kind(location));
        Run {
            world: self.0,
            table,
            home: Home::Stubs(location.table() as u32),
            signature: shape.fixed | present(table, row, asked & shape.varying),
            start: row,
            len: 1,
        }
    }

    #[inline(always)]
    fn entity_run(self, table: usize, access: &Access) -> Option<Run<'w>> {
        let label = &self.entities().labels()[table];
        (access.matches(label.signature) && label.visible > 0).then(|| Run {
            world: self.0,
            table: &self.entities().tables()[table],
            home: Home::Entities(table as u32),
            signature: label.signature,
            start: 0,
            len: label.visible as usize,
        })
    }

    #[inline]
    fn stub_runs(self, kind: Kind, rows: Range<usize>, access: &Access) -> Option<StubRuns<'w>> {
        let (shape, table) = (self.stub_shape(kind), self.stubs().table(kind));
        (access.admits(shape) && !table.is_empty()).then(|| {
            let like = Run {
                world: self.0,
                table,
                home: Home::Stubs(kind as u32),
                signature: shape.fixed | access.with,
                start: 0,
                len: 0,
            };
            let asked = [access.with | access.without, access.optional];
            StubRuns::new(like, asked.map(|asked| asked & shape.varying), rows)
        })
    }
}

/// Looks up many handles for one query. It caches the references that a lookup needs.
pub(crate) struct Finder<'w> {
    world: Scope<'w>,
    handles: HandleView<'w, Place>,
    labels: &'w [Label],
    tables: &'w [Table],
    access: Access,
}

impl<'w> Finder<'w> {
    #[inline(always)]
    pub fn new(world: Scope<'w>, access: &Access) -> Self {
        let entities = &world.runtime.entities;
        let labels = entities.labels();
        Self {
            world,
            handles: entities.handles().view(),
            labels,
            tables: &entities.tables()[..labels.len()],
            access: *access,
        }
    }

    /// Prefetches the first data that [`Self::find`] reads.
    #[inline(always)]
    pub fn prefetch(&self, handle: Handle) {
        match handle.0.is_entity() {
            true => self.handles.prefetch(handle.0),
            false => self.world.stubs.store.prefetch(handle.0),
        }
    }

    /// Applies `with` to the one-row run of a handle, if the stub or entity is not pending and
    /// matches.
    #[inline(always)]
    pub fn find<T>(&self, handle: Handle, with: impl Fn(&Run<'w>) -> T) -> Option<T> {
        let Some(place) = self.handles.find(handle.0) else {
            return self.find_stub(handle).as_ref().map(with);
        };
        let label = &self.labels[place.table()];
        (place.row() < label.visible as usize && self.access.matches(label.signature)).then(|| {
            with(&Run {
                world: self.world,
                table: &self.tables[place.table()],
                home: Home::Entities(place.table() as u32),
                signature: label.signature,
                start: place.row(),
                len: 1,
            })
        })
    }

    #[inline]
    fn find_stub(&self, handle: Handle) -> Option<Run<'w>> {
        let (tables, access) = (Tables(self.world), &self.access);
        let location =
            tables.stubs().find(handle).filter(|location| location.table() != PENDING_TABLE)?;
        let run = tables.stub_row(location, access.with | access.without | access.optional);
        access.matches(run.signature).then_some(run)
    }
}

/// Caches a computed value for each entity table that recently matched.
pub(crate) struct Memo<T>([Option<(u32, u32, T)>; 32]);

impl<T: Copy> Memo<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self([None; _])
    }

    /// Returns the result of `of_table` for a handle's table, and the handle's row, if the stub or
    /// entity is not pending and matches.
    #[inline(always)]
    pub fn find<'w>(
        &mut self,
        finder: &Finder<'w>,
        handle: Handle,
        of_table: impl Fn(&Run<'w>) -> T,
    ) -> Option<(T, usize)> {
        let Some(place) = finder.handles.find(handle.0) else {
            return finder.find_stub(handle).map(|run| (of_table(&run), run.start));
        };
        let known = &mut self.0[place.table() % 32];
        match *known {
            Some((table, rows, made))
                if table as usize == place.table() && place.row() < rows as usize =>
            {
                Some((made, place.row()))
            }
            _ => {
                let made = finder.find(handle, of_table)?;
                *known = Some((place.table() as u32, finder.labels[place.table()].visible, made));
                Some((made, place.row()))
            }
        }
    }
}
