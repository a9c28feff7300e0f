//! Plays a recording back, and finds where it diverges from its hashes.

use std::sync::Arc;

use throng_layouts::persist::Reader;

use super::envelope::read_over;
use super::recording::{Entry, Step};
use super::{FileError, FileKind};
use crate::city::{CellId, CityCell};
use crate::life::behaviour::Settings;
use crate::life::demand::Demand;
use crate::{Config, World};

/// A recording that has been opened and checked.
#[derive(Clone, Debug)]
pub struct Recording<'a> {
    fingerprints: [u64; 2],
    note: &'a [u8],
    config: Config,
    entries: Reader<'a>,
    steps: u64,
    first_cell: Option<CellId>,
    cells: Option<Cells>,
}

/// Where a replay gets the cells that were streamed in.
#[derive(Clone)]
struct Cells(Arc<dyn Fn(CellId) -> Option<CityCell> + Send + Sync>);

impl std::fmt::Debug for Cells {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Cells")
    }
}

/// The result of a replay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replayed {
    /// The number of steps played. A replay stops where it diverges.
    pub steps: u64,
    /// The number of times that the hashes were compared and matched.
    pub checks: u64,
    /// Whether the recording was made by this simulation version. If not, hashes cannot be
    /// compared.
    pub is_comparable: bool,
    /// Where the replay first diverged, if it did.
    pub divergence: Option<Divergence>,
}

/// The first hash that differed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The frame at which the hash was taken.
    pub frame: u64,
    /// The last frame whose hashes matched, or else the frame that the replay started from.
    pub last_agreed: u64,
    /// The table, as [`World::column_hashes`] names it.
    pub table: String,
    /// The column.
    pub column: String,
}

/// The first column whose recorded hash differs from the world's.
fn first_difference(
    world: &World,
    columns: &[(String, String)],
    hashes: &[u64],
) -> Option<(String, String)> {
    let (mut recorded, mut first) = (hashes.iter(), None);
    world.column_hashes(|table, column, hash| {
        if recorded.next() != Some(&hash) {
            first.get_or_insert((table.to_owned(), column.to_owned()));
        }
    });
    first.or_else(|| columns.get(hashes.len() - recorded.len()).cloned())
}

impl<'a> Recording<'a> {
    /// Opens a recording, and checks all of it.
    pub fn open(bytes: &'a [u8]) -> Result<Self, FileError> {
        let mut entries = FileKind::Recording.open(bytes)?;
        let (fingerprints, note) = (entries.get()?, entries.bytes()?);
        let config = read_over(Config::default(), entries.bytes()?)?;
        config.check().map_err(|_| FileError::Damaged)?;
        let (mut rest, mut steps, mut first_cell) = (entries, 0, None);
        while !rest.0.is_empty() {
            match rest.get()? {
                Entry::Step(_) => steps += 1,
                Entry::AddCell(cell) => {
                    let cell = CellId::from_bits(cell.to_bits()).ok_or(FileError::Damaged)?;
                    first_cell.get_or_insert(cell);
                }
                _ => {}
            }
        }
        Ok(Self { fingerprints, note, config, entries, steps, first_cell, cells: None })
    }

    /// Sets the source of the cells that a game in a streamed city added, such as
    /// [`City::copy_cell`](crate::City::copy_cell). The replay calls it each time that a cell is
    /// added.
    #[must_use]
    pub fn with_cells(
        self,
        cells: impl Fn(CellId) -> Option<CityCell> + Send + Sync + 'static,
    ) -> Self {
        Self { cells: Some(Cells(Arc::new(cells))), ..self }
    }

    /// The note that the host passed to the recorder.
    pub fn note(&self) -> &'a [u8] {
        self.note
    }

    /// The config to create a world with. Its SIMD level and dot output may be changed.
    pub fn config(&self) -> Config {
        self.config
    }

    /// The number of steps in the recording.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Plays the recording into a new world, which must have the recording's config and city, and
    /// the same systems and routines. `each` is called after every step.
    pub fn replay(
        &self,
        world: &mut World,
        mut each: impl FnMut(&World),
    ) -> Result<Replayed, FileError> {
        let mut head = self.head(world)?;
        while let Some(step) = head.next_step(self.entries.0, world)? {
            // If the world now rejects an input, that shows up in its hashes.
            _ = world.step(&step.input());
            each(world);
        }
        Ok(head.outcome)
    }

    /// Returns a player that plays the recording one step at a time. The world must be as for
    /// [`Self::replay`].
    pub fn player(&self, world: &World) -> Result<Player, FileError> {
        Ok(Player { head: self.head(world)?, entries: self.entries.0.into() })
    }

    fn head(&self, world: &World) -> Result<Head, FileError> {
        let [simulation, city] = world.fingerprints();
        let outcome =
            Replayed { is_comparable: simulation == self.fingerprints[0], ..Replayed::default() };
        if outcome.is_comparable && city != self.fingerprints[1] {
            return Err(FileError::OtherCity);
        }
        match (self.first_cell, self.cells.clone()) {
            (Some(cell), None) => Err(FileError::MissingCell(cell)),
            (_, cells) => Ok(Head { outcome, cells, ..Head::default() }),
        }
    }
}

/// Plays a recording one step at a time. Cloning it is cheap, and a clone plus a snapshot serves as
/// a bookmark.
#[derive(Clone, Debug)]
pub struct Player {
    entries: Arc<[u8]>,
    head: Head,
}

impl Player {
    /// Plays up to the next step, and [begins](World::begin) that step. Returns false at the end of
    /// the recording, or where the hashes differ.
    pub fn begin(&mut self, world: &mut World) -> Result<bool, FileError> {
        world.check_owns_its_state("begin")?;
        while let Some(step) = self.head.next_step(&self.entries, world)? {
            if world.begin(&step.input()).is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The result of the replay so far.
    pub fn outcome(&self) -> &Replayed {
        &self.head.outcome
    }
}

/// The playback position of a replay.
#[derive(Clone, Debug, Default)]
struct Head {
    read: usize,
    columns: Vec<(String, String)>,
    last_agreed: u64,
    outcome: Replayed,
    cells: Option<Cells>,
}

impl Head {
    /// Plays the entries before the next step, and returns that step.
    fn next_step(&mut self, all: &[u8], world: &mut World) -> Result<Option<Step>, FileError> {
        let Self { read, columns, last_agreed, outcome, cells } = self;
        while *read < all.len() && outcome.divergence.is_none() {
            let mut rest = Reader(&all[*read..]);
            let entry = rest.get()?;
            *read = all.len() - rest.0.len();
            match entry {
                Entry::Step(step) => {
                    outcome.steps += 1;
                    return Ok(Some(step));
                }
                Entry::Columns(names) => *columns = names,
                Entry::Hashes(hashes) if outcome.is_comparable => {
                    let frame = world.frame().number();
                    let last_agreed = std::mem::replace(last_agreed, frame);
                    outcome.divergence = first_difference(world, columns, &hashes)
                        .map(|(table, column)| Divergence { frame, last_agreed, table, column });
                    outcome.checks += u64::from(outcome.divergence.is_none());
                }
                entry => {
                    apply(world, entry, cells.as_ref())?;
                    if outcome.steps == 0 {
                        *last_agreed = world.frame().number();
                    }
                }
            }
        }
        Ok(None)
    }
}

/// Replays a call other than a step.
fn apply(world: &mut World, entry: Entry, cells: Option<&Cells>) -> Result<(), FileError> {
    match entry {
        Entry::Submit(command) => _ = world.submit(command),
        Entry::Configure(bytes) => _ = world.configure(read_over(*world.config(), &bytes)?),
        Entry::Behaviour(bytes) => _ = world.set_behaviour(read_over(Settings::default(), &bytes)?),
        Entry::Demand(bytes) => _ = world.set_demand(read_over(Demand::default(), &bytes)?),
        Entry::Export([low, high]) => _ = world.export_region(low, high),
        Entry::AddCell(id) => {
            let cell = cells.and_then(|cells| cells.0(id)).filter(|cell| cell.id() == id);
            _ = world.add_cell(cell.ok_or(FileError::MissingCell(id))?);
        }
        Entry::RemoveCell(id) => _ = world.remove_cell(id),
        Entry::File(bytes) => match FileKind::of(&bytes) {
            Some(FileKind::Snapshot) => _ = world.restore(&bytes)?,
            Some(FileKind::Region) => _ = world.import_region(&bytes),
            _ => _ = world.load(&bytes)?,
        },
        Entry::Step(_) | Entry::Columns(_) | Entry::Hashes(_) => {}
    }
    Ok(())
}
