//! Plays a recording back, and finds where it parts from its hashes.

use throng_layouts::persist::{Persist, Reader};

use super::recording::Entry;
use super::{FileError, FileKind};
use crate::behaviour::Settings;
use crate::demand::Demand;
use crate::{Config, World};

/// A recording that was found to be whole.
#[derive(Clone, Debug)]
pub struct Recording<'a> {
    prints: [u64; 2],
    note: &'a [u8],
    config: Config,
    entries: Reader<'a>,
    steps: u64,
}

/// How a replay went.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replayed {
    /// The steps that were played. It stops where it diverges.
    pub steps: u64,
    /// How often the hashes were compared and agreed.
    pub checks: u64,
    /// Whether it was recorded by this simulation version. If not, hashes cannot be compared.
    pub is_comparable: bool,
    /// Where it first differed.
    pub divergence: Option<Divergence>,
}

/// The first hash that differed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The frame that it was taken at.
    pub frame: u64,
    /// The last frame whose hashes agreed, or that the replay started from.
    pub last_agreed: u64,
    /// The table, as [`World::column_hashes`] names it.
    pub table: String,
    /// The column.
    pub column: String,
}

fn read_over<T: Persist>(mut value: T, bytes: &[u8]) -> Result<T, FileError> {
    value.read(&mut Reader(bytes))?;
    Ok(value)
}

/// The first column whose hash is not the world's.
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
    /// Checks all of a recording.
    pub fn open(bytes: &'a [u8]) -> Result<Self, FileError> {
        let mut entries = FileKind::Recording.open(bytes)?;
        let (prints, note) = (entries.get()?, entries.bytes()?);
        let config = read_over(Config::default(), entries.bytes()?)?;
        config.check().map_err(|_| FileError::Damaged)?;
        let (mut rest, mut steps) = (entries, 0);
        while !rest.0.is_empty() {
            steps += u64::from(matches!(rest.get()?, Entry::Step(_)));
        }
        Ok(Self { prints, note, config, entries, steps })
    }

    /// The host's note.
    pub fn note(&self) -> &'a [u8] {
        self.note
    }

    /// The config to create a world with. Its SIMD level and dot output may be changed.
    pub fn config(&self) -> Config {
        self.config
    }

    /// How many steps it has.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Plays it into a new world that has its config and city, and the same systems and routines.
    /// `each` is called after every step.
    pub fn replay(
        &self,
        world: &mut World,
        mut each: impl FnMut(&World),
    ) -> Result<Replayed, FileError> {
        let [simulation, city] = world.prints();
        let mut outcome =
            Replayed { is_comparable: simulation == self.prints[0], ..Replayed::default() };
        if outcome.is_comparable && city != self.prints[1] {
            return Err(FileError::OtherCity);
        }
        let (mut entries, mut columns, mut last_agreed) = (self.entries, Vec::new(), 0);
        while !entries.0.is_empty() && outcome.divergence.is_none() {
            match entries.get()? {
                Entry::Step(step) => {
                    // What the world refuses now shows in its hashes.
                    _ = world.step(&step.input());
                    outcome.steps += 1;
                    each(world);
                }
                Entry::Columns(names) => columns = names,
                Entry::Hashes(hashes) if outcome.is_comparable => {
                    let frame = world.frame().number();
                    outcome.divergence = first_difference(world, &columns, &hashes)
                        .map(|(table, column)| Divergence { frame, last_agreed, table, column });
                    outcome.checks += u64::from(outcome.divergence.is_none());
                    last_agreed = frame;
                }
                entry => {
                    apply(world, entry)?;
                    last_agreed =
                        if outcome.steps == 0 { world.frame().number() } else { last_agreed };
                }
            }
        }
        Ok(outcome)
    }
}

/// Makes a call that is no step.
fn apply(world: &mut World, entry: Entry) -> Result<(), FileError> {
    match entry {
        Entry::Submit(command) => _ = world.submit(command),
        Entry::Configure(bytes) => _ = world.configure(read_over(*world.config(), &bytes)?),
        Entry::Behaviour(bytes) => _ = world.set_behaviour(read_over(Settings::default(), &bytes)?),
        Entry::Demand(bytes) => _ = world.set_demand(read_over(Demand::default(), &bytes)?),
        Entry::Export([low, high]) => _ = world.export_region(low, high),
        Entry::File(bytes) => match FileKind::of(&bytes) {
            Some(FileKind::Snapshot) => _ = world.restore(&bytes)?,
            Some(FileKind::Region) => _ = world.import_region(&bytes),
            _ => _ = world.load(&bytes)?,
        },
        Entry::Step(_) | Entry::Columns(_) | Entry::Hashes(_) => {}
    }
    Ok(())
}
