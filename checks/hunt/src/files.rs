//! Saves, regions and snapshots. Also the shadow: a second world, restored from a snapshot, that must match the first.

use glam::DVec3;
use throng::{City, Input, Simd, World};
use xxhash_rust::xxh3::xxh3_64;

use crate::checks::badges::Badges;
use crate::checks::overlaps::Overlaps;
use crate::dice::Dice;
use crate::fault::{Checked, accepted, promise};
use crate::game::Game;

const SHADOW_FRAMES: u32 = 40;
/// How many corrupted copies of a snapshot are tried. The next constant is how many frames each one runs.
const CHANGED_COPIES: usize = 2;
const CHANGED_FRAMES: usize = 4;

#[derive(Default)]
pub struct Files {
    save: Vec<u8>,
    region: Vec<u8>,
    snapshot: Vec<u8>,
    was_shut_down: bool,
    /// The overlaps that were excused when the snapshot was taken.
    overlaps: Overlaps,
    /// A world without SIMD that was restored from a snapshot, and the number of frames that it will still run.
    pub shadow: Option<(World, u32)>,
}

impl Files {
    pub fn step_shadow(&mut self, world: &World, input: &Input) -> Checked {
        let Some((mut shadow, frames)) = self.shadow.take() else { return Ok(()) };
        accepted(shadow.step(input))?;
        let (events, expected) = (shadow.frame().events(), world.frame().events());
        promise!(
            events == expected,
            "a snapshot goes on the same",
            "{events:?} against {expected:?}"
        );
        if frames > 0 {
            self.shadow = Some((shadow, frames - 1));
            return Ok(());
        }
        let (ours, theirs) = (columns(world), columns(&shadow));
        let parting = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
        promise!(parting.is_none(), "a snapshot goes on the same", "{parting:?}");
        Ok(())
    }
}

fn columns(world: &World) -> Vec<(&'static str, &'static str, u64)> {
    let mut columns = Vec::new();
    world.column_hashes(|table, column, hash| columns.push((table, column, hash)));
    columns
}

impl Game {
    pub fn save(&mut self) -> Checked {
        self.files.save = accepted(self.world.save())?;
        Ok(())
    }

    /// Makes a call and returns its result. If the call fails, checks that the world is unchanged and returns `None`.
    pub fn attempt<T, E: std::fmt::Display>(
        &mut self,
        call: impl FnOnce(&mut World) -> Result<T, E>,
    ) -> Checked<Option<T>> {
        let hash = self.world.state_hash();
        let outcome = call(&mut self.world);
        if let Err(error) = &outcome {
            promise!(self.world.state_hash() == hash, "what is refused changes nothing", "{error}");
        }
        Ok(outcome.ok())
    }

    pub fn load(&mut self) -> Checked {
        let save = self.files.save.clone();
        if self.attempt(|world| world.load(&save))?.is_some() {
            self.record(|recorder, _| recorder.opened(&save));
            self.note_reset(false);
        }
        Ok(())
    }

    pub fn export(&mut self, middle: DVec3) -> Checked {
        let [low, high] = [middle - 40.0, middle + 40.0].map(Into::into);
        self.files.region = accepted(self.world.export_region(low, high))?;
        self.record(|recorder, _| recorder.exported(low, high));
        Ok(())
    }

    pub fn import(&mut self) -> Checked {
        let region = self.files.region.clone();
        if self.attempt(|world| world.import_region(&region))?.is_some() {
            self.record(|recorder, _| recorder.opened(&region));
            self.forget_badges();
        }
        Ok(())
    }

    pub fn snapshot(&mut self) -> Checked {
        (self.files.was_shut_down, self.files.overlaps) =
            (self.is_shut_down, self.overlaps.clone());
        accepted(self.world.snapshot(&mut self.files.snapshot))
    }

    pub fn restore(&mut self) -> Checked {
        let snapshot = self.files.snapshot.clone();
        let Some(restored) = self.attempt(|world| world.restore(&snapshot))? else { return Ok(()) };
        self.record(|recorder, _| recorder.opened(&snapshot));
        (self.is_shut_down, self.overlaps) =
            (self.files.was_shut_down, self.files.overlaps.clone());
        self.host.forget_requests();
        restored.events.iter().try_for_each(|event| self.host.hear(event))?;
        self.census.retake(&self.world);
        self.forget_badges();
        // The cameras have moved since the snapshot.
        self.cameras.iter_mut().for_each(|camera| camera.cut_to(camera.observer.position));
        (self.picture, self.stats, self.unsettled_until) = (None, None, 0.0);
        Ok(())
    }

    pub fn start_shadow(&mut self) -> Checked {
        let (mut snapshot, mut config) = (Vec::new(), *self.world.config());
        accepted(self.world.snapshot(&mut snapshot))?;
        config.simd = Simd::Scalar;
        let mut shadow = accepted(World::new(City::clone(self.world.city()), config))?;
        self.badges.as_ref().map(|_| Badges::register(&mut shadow)).transpose()?;
        self.try_changed_copies(&mut shadow, &snapshot)?;
        accepted(shadow.restore(&snapshot))?;
        self.files.shadow = Some((shadow, SHADOW_FRAMES));
        Ok(())
    }

    /// Restores snapshots with one changed byte and a valid checksum into a spare world, which must not panic.
    /// If the spare world rejects one, the game's world must reject it too and stay unchanged.
    fn try_changed_copies(&mut self, spare: &mut World, snapshot: &[u8]) -> Checked {
        let (mut dice, body) = (Dice(self.tally().hash), &snapshot[..snapshot.len() - 8]);
        let observers: Vec<_> = self.cameras.iter().map(|camera| camera.observer).collect();
        for _ in 0..CHANGED_COPIES {
            // Much of a snapshot is unused capacity, so pick a byte that holds data.
            let (mut bytes, from) = (body.to_vec(), dice.below(body.len()));
            let is_used = |byte: &&mut u8| !matches!(**byte, 0 | u8::MAX);
            let Some(byte) = bytes[from..].iter_mut().find(is_used) else { continue };
            *byte = dice.bits() as u8;
            bytes.extend(xxh3_64(&bytes).to_le_bytes());
            // A field whose tag is corrupted keeps its previous value, so both worlds must start in the same state.
            accepted(spare.restore(snapshot))?;
            let Err(refusal) = spare.restore(&bytes) else {
                (0..CHANGED_FRAMES).for_each(|_| _ = spare.step(&Input::new(0.1, &observers)));
                continue;
            };
            let taken = self.attempt(|world| world.restore(&bytes))?;
            promise!(
                taken.is_none(),
                "equal worlds refuse the same snapshots",
                "from byte {from}: {refusal}"
            );
        }
        Ok(())
    }
}
