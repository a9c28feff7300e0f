//! Records what a host does to a world.

use throng_derive::Persist;
use throng_layouts::persist::{Persist, write_list};

use super::FileKind;
use super::envelope::{bytes_of, seal};
use crate::city::{CellId, FragmentId};
use crate::{Body, Command, Gates, Handle, Input, Observer, PerKind, World};

/// An [`Input`] that owns its lists.
#[derive(Clone, Debug, Persist)]
#[persist(named)]
pub(super) struct Step {
    dt_seconds: f64,
    observers: Vec<Observer>,
    commands: Vec<Command>,
    bodies: Vec<Body>,
    gates: Gates,
    density_scale: PerKind<f32>,
    range_scale: PerKind<f32>,
    origin: [f64; 3],
    points_of_interest: Vec<[f64; 3]>,
    occluded_fragments: Vec<FragmentId>,
    occluded_stubs: Vec<Handle>,
}

impl Step {
    fn of(input: &Input) -> Self {
        Self {
            dt_seconds: input.dt_seconds,
            observers: input.observers.to_vec(),
            commands: input.commands.to_vec(),
            bodies: input.bodies.to_vec(),
            gates: input.gates,
            density_scale: input.density_scale,
            range_scale: input.range_scale,
            origin: input.origin,
            points_of_interest: input.points_of_interest.to_vec(),
            occluded_fragments: input.occluded_fragments.to_vec(),
            occluded_stubs: input.occluded_stubs.to_vec(),
        }
    }

    pub fn input(&self) -> Input<'_> {
        Input {
            dt_seconds: self.dt_seconds,
            observers: &self.observers,
            commands: &self.commands,
            bodies: &self.bodies,
            gates: self.gates,
            density_scale: self.density_scale,
            range_scale: self.range_scale,
            origin: self.origin,
            points_of_interest: &self.points_of_interest,
            occluded_fragments: &self.occluded_fragments,
            occluded_stubs: &self.occluded_stubs,
        }
    }
}

/// Settings are stored as bytes, to be read over the defaults of the version that opens them.
#[derive(Clone, Debug, Persist)]
#[persist(named)]
pub(super) enum Entry {
    Step(Step),
    Submit(Command),
    Configure(Vec<u8>),
    Behaviour(Vec<u8>),
    Demand(Vec<u8>),
    /// A save, a region or a snapshot.
    File(Vec<u8>),
    Export([[f64; 3]; 2]),
    /// The table and the name of each of the hashes that follow.
    Columns(Vec<(String, String)>),
    Hashes(Vec<u64>),
    AddCell(CellId),
    RemoveCell(CellId),
}

/// Makes a recording. Report each call that changes the world to the recorder, just after the call
/// has succeeded. Changes that the host makes to components from outside its systems are not
/// recorded.
///
/// ```
/// # fn play(world: &mut throng::World, input: &throng::Input) -> Result<(), throng::Error> {
/// let mut recorder = throng::persist::Recorder::new(world, 60, b"level 3")?;
/// world.step(input)?;
/// recorder.stepped(world, input);
/// let bytes = recorder.finish(world);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Recorder {
    bytes: Vec<u8>,
    hash_every: u32,
    /// The steps since the last hashes.
    unhashed: u32,
    columns: Vec<(&'static str, &'static str)>,
}

impl Recorder {
    /// Starts a recording from a world's settings or, if anything has happened in the world, from a
    /// snapshot.
    ///
    /// Hashes are taken every `hash_every` steps, or with zero only at the end. `note` is stored
    /// for the host, which may need it to find the city.
    pub fn new(world: &World, hash_every: u32, note: &[u8]) -> Result<Self, crate::Error> {
        world.check_owns_its_state("record")?;
        let mut recorder = Self { bytes: Vec::new(), hash_every, unhashed: 0, columns: Vec::new() };
        FileKind::Recording.begin(&mut recorder.bytes);
        world.fingerprints().write(&mut recorder.bytes);
        write_list(note, &mut recorder.bytes);
        write_list(&bytes_of(world.config()), &mut recorder.bytes);
        recorder.behaviour_set(world);
        if world.is_untouched() {
            recorder.demand_set(world);
        } else {
            let mut snapshot = Vec::new();
            world.snapshot(&mut snapshot)?;
            recorder.add(&Entry::File(snapshot));
        }
        Ok(recorder)
    }

    /// Records a step.
    pub fn stepped(&mut self, world: &World, input: &Input) {
        self.add(&Entry::Step(Step::of(input)));
        self.unhashed += 1;
        if self.unhashed == self.hash_every {
            self.add_hashes(world);
        }
    }

    /// Records a [`World::submit`].
    pub fn submitted(&mut self, command: Command) {
        self.add(&Entry::Submit(command));
    }

    /// Records a [`World::configure`].
    pub fn configured(&mut self, world: &World) {
        self.add(&Entry::Configure(bytes_of(world.config())));
    }

    /// Records a [`World::set_behaviour`].
    pub fn behaviour_set(&mut self, world: &World) {
        self.add(&Entry::Behaviour(bytes_of(world.behaviour())));
    }

    /// Records a [`World::set_demand`].
    pub fn demand_set(&mut self, world: &World) {
        self.add(&Entry::Demand(bytes_of(world.demand())));
    }

    /// Records a [`World::load`], a [`World::import_region`] or a [`World::restore`].
    pub fn opened(&mut self, file: &[u8]) {
        self.add(&Entry::File(file.to_vec()));
    }

    /// Records a [`World::export_region`].
    pub fn exported(&mut self, low: [f64; 3], high: [f64; 3]) {
        self.add(&Entry::Export([low, high]));
    }

    /// Records a [`World::add_cell`]. Only the id is kept: see
    /// [`Recording::with_cells`](super::Recording::with_cells).
    pub fn cell_added(&mut self, cell: CellId) {
        self.add(&Entry::AddCell(cell));
    }

    /// Records a [`World::remove_cell`], whether or not the cell has been removed yet.
    pub fn cell_removed(&mut self, cell: CellId) {
        self.add(&Entry::RemoveCell(cell));
    }

    /// Ends the recording with the world's hashes, and returns its bytes.
    pub fn finish(mut self, world: &World) -> Vec<u8> {
        if self.unhashed > 0 {
            self.add_hashes(world);
        }
        seal(&mut self.bytes);
        self.bytes
    }

    fn add(&mut self, entry: &Entry) {
        entry.write(&mut self.bytes);
    }

    fn add_hashes(&mut self, world: &World) {
        let (mut columns, mut hashes) = (Vec::new(), Vec::new());
        world.column_hashes(|table, column, hash| {
            columns.push((table, column));
            hashes.push(hash);
        });
        if columns != self.columns {
            self.add(&Entry::Columns(columns.iter().map(|&(a, b)| (a.into(), b.into())).collect()));
        }
        self.add(&Entry::Hashes(hashes));
        (self.columns, self.unhashed) = (columns, 0);
    }
}
