//! Hashes of the state, column by column. Only fixed-width, little-endian values go in, and nothing
//! that depends on the output, the executor or the SIMD level.

use std::hash::Hasher;

use bytemuck::{Pod, bytes_of, cast_slice};
use throng_layouts::persist::Persist;
use throng_layouts::{ROWS, RowBlock};
use xxhash_rust::xxh3::Xxh3Default;

use super::World;
use crate::Kind;
use crate::state::dots::record::Block;
use crate::state::stubs::columns;
use crate::state::tokens::TokenPurpose;

const _: () = assert!(cfg!(target_endian = "little"), "state is hashed as it lies in memory");

pub(super) const STUB_TABLES: [&str; 3] = ["people", "vehicles", "pending"];

pub(super) struct Digest(pub Xxh3Default);

impl Digest {
    pub fn of(feed: impl FnOnce(&mut Self)) -> u64 {
        let mut digest = Self(Xxh3Default::new());
        feed(&mut digest);
        digest.0.finish()
    }

    pub fn add<T: Pod>(&mut self, values: impl AsRef<[T]>) {
        self.0.write(cast_slice(values.as_ref()));
    }
}

impl std::fmt::Write for Digest {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.add(text.as_bytes());
        Ok(())
    }
}

/// The bytes of the first `len` dots in one column of one half of a block.
type DotColumn = fn(&Block, usize, usize) -> &[u8];

const DOT_COLUMNS: [(&str, DotColumn); 11] = [
    ("goal_x", |block, half, len| cast_slice(&block.halves[half].goal[0][..len])),
    ("goal_y", |block, half, len| cast_slice(&block.halves[half].goal[1][..len])),
    ("goal_z", |block, half, len| cast_slice(&block.halves[half].goal[2][..len])),
    ("velocity_x", |block, half, len| cast_slice(&block.halves[half].velocity[0][..len])),
    ("velocity_y", |block, half, len| cast_slice(&block.halves[half].velocity[1][..len])),
    ("velocity_z", |block, half, len| cast_slice(&block.halves[half].velocity[2][..len])),
    ("end", |block, half, len| cast_slice(&block.end[half * ROWS..][..len])),
    ("place", |block, half, len| cast_slice(&block.halves[half].place[..len])),
    ("look", |block, half, len| cast_slice(&block.halves[half].look[..len])),
    ("fade_end", |block, half, len| cast_slice(&block.fade_end[half * ROWS..][..len])),
    ("slot_heading", |block, half, len| cast_slice(&block.halves[half].slot_heading[..len])),
];

/// Hashes each column of some blocks, whose unused rows are zeros.
fn hash_blocks<B: RowBlock>(
    table: &'static str,
    blocks: &[B],
    each: &mut impl FnMut(&'static str, &'static str, u64),
) {
    for &(name, offset, size) in B::COLUMNS {
        let columns = blocks.iter().map(|block| &bytemuck::bytes_of(block)[offset..][..size]);
        each(table, name, Digest::of(|digest| columns.for_each(|bytes| digest.add(bytes))));
    }
}

/// # State hashes
///
/// For checking that two runs are identical.
impl World {
    /// A hash of the whole state. Two worlds with the same seed and the same inputs have the same
    /// hash. It reads every member, so it is too slow to call in every frame of a large world.
    pub fn state_hash(&self) -> u64 {
        Digest::of(|digest| self.column_hashes(|_, _, hash| digest.add([hash])))
    }

    /// Calls `each(table, column, hash)` for every column of the state, in a fixed order. Use it to
    /// find where two runs diverge.
    pub fn column_hashes(&self, mut each: impl FnMut(&'static str, &'static str, u64)) {
        let (dots, store) = (&self.dots, &self.stubs.store);
        for (name, column) in DOT_COLUMNS {
            let blocks = dots.blocks.iter().zip(&dots.headers);
            each(
                "dots",
                name,
                Digest::of(|digest| {
                    for (block, header) in blocks {
                        let len = usize::from(header.len);
                        digest.add(column(block, 0, len.min(ROWS)));
                        digest.add(column(block, 1, len.saturating_sub(ROWS)));
                    }
                }),
            );
        }
        let headers =
            dots.headers.iter().map(|header| [header.cell, header.len.into(), header.kind as u32]);
        each("dots", "cell", Digest::of(|digest| headers.for_each(|header| digest.add(header))));
        for ((name, table), columns) in
            STUB_TABLES.into_iter().zip(&store.tables).zip(columns::of_tables())
        {
            each(name, "slot", Digest::of(|digest| digest.add(table.members())));
            for column in columns {
                each(name, column.name, Digest::of(|digest| digest.add(table.bytes(column.id))));
            }
        }
        for (name, kind) in STUB_TABLES.into_iter().zip(Kind::ON_LANES) {
            let tiles = &self.stubs.tiles[kind];
            hash_blocks(name, &tiles.courses, &mut each);
            hash_blocks(name, &tiles.statuses, &mut each);
            match kind {
                Kind::Person => hash_blocks("walkers", &self.stubs.walkers, &mut each),
                Kind::Vehicle => hash_blocks("drivers", &self.stubs.drivers, &mut each),
            }
            each(name, "block", Digest::of(|digest| digest.add(&tiles.headers)));
            each(name, "due", Digest::of(|digest| digest.add(&tiles.due)));
        }
        for (name, bytes) in ["presence", "path", "free"].into_iter().zip(self.stubs.paths.bytes())
        {
            each("paths", name, Digest::of(|digest| digest.add(bytes)));
        }
        each("world", "handles", Digest::of(|digest| store.handles().hash_into(&mut digest.0)));
        each("world", "clock", Digest::of(|digest| self.hash_clock(digest)));
        each("world", "ledgers", Digest::of(|digest| self.hash_ledgers(digest)));
        each("world", "queues", Digest::of(|digest| self.hash_queues(digest)));
        each("world", "actors", Digest::of(|digest| self.hash_actors(digest)));
        each("world", "junctions", Digest::of(|digest| self.junctions.hash_into(&mut digest.0)));
        each(
            "stubs",
            "trips",
            Digest::of(|digest| digest.0.update(bytemuck::cast_slice(&self.stubs.trips))),
        );
        each("world", "hosted", Digest::of(|digest| self.hosted.hash_into(&mut digest.0)));
        each("world", "fleet", Digest::of(|digest| self.fleet.hash_into(&mut digest.0)));
        each("world", "minds", Digest::of(|digest| self.minds.hash_into(&mut digest.0)));
        each("world", "routes", Digest::of(|digest| self.routes.hash_into(&mut digest.0)));
        each("world", "demand", Digest::of(|digest| self.hash_demand(digest)));
        self.hash_host_columns(each);
    }

    fn hash_demand(&self, digest: &mut Digest) {
        let mut bytes = Vec::new();
        self.sources.state.write(&mut bytes);
        self.catalogue.write(&mut bytes);
        self.stubs.trains.write(&mut bytes);
        self.stubs.runs.write(&mut bytes);
        self.dots.archetypes.write(&mut bytes);
        self.shelf.write(&mut bytes);
        self.write_shelved_components(&mut bytes);
        if !self.absent_edits.is_empty() {
            self.absent_edits.write(&mut bytes);
        }
        self.streets.volumes().for_each(|volume| volume.write(&mut bytes));
        self.actors.pool.write(&mut bytes);
        digest.add(bytes);
    }

    fn hash_clock(&self, digest: &mut Digest) {
        let (clock, view, dots) = (&self.context.clock, &self.context.view, &self.dots);
        digest.add([
            clock.frame,
            clock.elapsed,
            clock.host_elapsed,
            clock.hour.to_bits(),
            clock.remainder.to_bits(),
            self.survey.due,
            self.survey.next_tile.map_or(u64::MAX, u64::from),
        ]);
        digest.add([
            view.stub_fit.values(),
            view.dot_share.values(),
            self.survey.dot_range_m.values(),
        ]);
        digest.add([view.fill.is_active.into(), dots.slots.next, dots.resume_at]);
        digest.add(
            [
                view.fill.has_started,
                view.fill.is_first,
                self.is_shut_down,
                self.deleter.must_clear_dots,
            ]
            .map(u8::from),
        );
        view.watchers
            .iter()
            .for_each(|watcher| digest.add([watcher.filled_for.unwrap_or(u32::MAX)]));
    }

    fn hash_ledgers(&self, digest: &mut Digest) {
        let streets = &self.streets;
        digest.add(&streets.active);
        streets
            .zones
            .iter()
            .for_each(|zone| digest.add([zone.density.people, zone.density.vehicles, zone.budget]));
        for cell in &streets.cells {
            for account in cell.accounts.values() {
                digest.add([account.size_km, account.settled_target, account.carry]);
                digest.add([
                    account.actual,
                    account.is_wanted.into(),
                    u32::from(cell.is_loaded) + 2 * u32::from(cell.is_shut),
                ]);
            }
            if cell.accounts.people.actual + cell.accounts.vehicles.actual > 0 {
                digest.add(&cell.counts);
            }
            digest.add(&cell.reserved);
            cell.unopen_lanes().for_each(|(lane, state)| digest.add([lane as u32, state as u32]));
        }
    }

    fn hash_queues(&self, digest: &mut Digest) {
        let (deleter, spawner) = (&self.deleter, &self.spawner);
        digest.add(
            [deleter.deletes, spawner.spawns, self.audit.dot_changes, self.actors.requests]
                .map(|allowance| allowance.fraction),
        );
        digest.add([spawner.next_queue]);
        deleter.handing_over.iter().for_each(|stub| digest.add([stub.to_bits()]));
        digest.add(spawner.shown.values().map(|count| count as u32));
        deleter
            .hidden
            .iter()
            .chain(&deleter.fading)
            .for_each(|&(stub, time)| digest.add([stub.to_bits(), time]));
        Kind::ON_LANES
            .iter()
            .flat_map(|&kind| &spawner.scheduled[kind])
            .for_each(|scheduled| digest.add(bytes_of(scheduled)));
    }

    fn hash_actors(&self, digest: &mut Digest) {
        let actors = &self.actors;
        for record in &actors.records {
            digest.add([record.stub.to_bits(), record.token.to_bits(), record.actor, record.until]);
            digest.add([record.stage as u32, record.tier as u32, record.score.to_bits()]);
        }
        actors.tokens.pool.hash_into(&mut digest.0);
        for ticket in &actors.tokens.tickets {
            let place = if let TokenPurpose::WorkPoint(point) = ticket.purpose {
                point.to_bits()
            } else {
                0
            };
            digest.add([
                ticket.stub.to_bits(),
                place.into(),
                ticket.status as u64,
                ticket.is_own.into(),
            ]);
        }
        actors
            .thresholds
            .iter()
            .take(self.context.view.watchers.len())
            .for_each(|threshold| digest.add(threshold.values()));
        digest.add(&actors.weights);
        digest.add(actors.components.map(|components| components.bits()));
    }
}
