//! The settings and the demand in a snapshot, in a form that any later version reads.

use throng_derive::Persist;
use throng_layouts::persist::Reader;

use super::envelope::{bytes_of, read_over};
use super::holdings::Holdings;
use super::snapshot::Backup;
use super::{FileError, FileKind, Restored};
use crate::life::behaviour::Settings;
use crate::life::demand::{Blockers, Demand, Order, Prepared};
use crate::world::demand::have_same_builds;
use crate::{ActorTier, Command, Config, World};

const TIERS: [ActorTier; 4] =
    [ActorTier::Full, ActorTier::Crowd, ActorTier::Simple, ActorTier::Occupant];

/// Settings are stored as bytes, to be read over the defaults of the version that opens them.
#[derive(Debug, Persist)]
#[persist(named)]
pub(super) struct Setup {
    config: Vec<u8>,
    behaviour: Vec<u8>,
    /// Empty if there is no demand.
    pub demand: Vec<u8>,
    /// The commands that restore the host's archetype, tier and prop settings in a new world.
    commands: Vec<Command>,
}

fn is_setting(command: &Command) -> bool {
    matches!(
        command,
        Command::SetArchetypeWeight { .. }
            | Command::SetTierComponents { .. }
            | Command::Demand(Order::SetArchetypeLoaded { .. } | Order::SetPropBlockers { .. })
    )
}

fn set_blockers((prop, blockers): (u64, Blockers)) -> Command {
    Command::Demand(Order::SetPropBlockers { prop, blockers })
}

impl Setup {
    pub fn of(world: &World) -> Self {
        let tiers = TIERS.map(|tier| Command::SetTierComponents {
            tier,
            components: world.tier_components(tier),
        });
        let weights = (0..=u16::MAX).zip(world.actors.weights.iter().copied());
        let weights = (weights.filter(|&(_, weight)| weight != 1.0))
            .map(|(archetype, weight)| Command::SetArchetypeWeight { archetype, weight });
        let archetypes = (0..=u16::MAX).zip(&world.demand().archetypes);
        let loaded = archetypes
            .filter(|&(archetype, it)| world.catalogue.is_loaded(archetype) != it.is_loaded)
            .map(|(archetype, it)| Order::SetArchetypeLoaded { archetype, loaded: !it.is_loaded });
        let commands = (tiers.into_iter().chain(weights).chain(loaded.map(Command::Demand)))
            .chain(world.sources.blocked_props().map(set_blockers));
        Self {
            config: bytes_of(world.config()),
            behaviour: bytes_of(world.behaviour()),
            demand: world.sources.encoded().to_vec(),
            commands: commands.collect(),
        }
    }

    /// The config, with a world's own SIMD level and dot output.
    pub fn config(&self, own: &Config) -> Result<Config, FileError> {
        let defaults = Config { simd: own.simd, dot_output: own.dot_output, ..Config::default() };
        let config = read_over(defaults, &self.config)?;
        config.check().map_err(FileError::Invalid)?;
        config.check_memory(Some(own))?;
        Ok(config)
    }
}

impl World {
    /// Restores the version-independent part of a snapshot from another simulation version.
    pub(super) fn restore_portable(
        &mut self,
        setup: &Setup,
        save: Reader,
    ) -> Result<Restored, FileError> {
        let mut backup = Backup::of(self);
        let restored = self.apply_portable(setup, save, &mut backup);
        restored.inspect_err(|_| backup.put_back(self))
    }

    fn apply_portable(
        &mut self,
        setup: &Setup,
        save: Reader,
        backup: &mut Backup,
    ) -> Result<Restored, FileError> {
        let config = setup.config(self.config())?;
        let behaviour = read_over(Settings::default(), &setup.behaviour)?;
        let has_demand = !setup.demand.is_empty();
        let demand = has_demand.then(|| read_over(Demand::default(), &setup.demand)).transpose()?;
        if !setup.commands.iter().all(is_setting) {
            return Err(FileError::Damaged);
        }

        // A setting that is fixed at creation can be changed only by starting from a new world.
        let classes = demand.as_ref().map_or(&[][..], |demand| &demand.classes);
        let is_fixed = config.check_replaces(self.config()).is_err()
            || !have_same_builds(classes, &self.demand().classes);
        let held = is_fixed.then(|| Holdings::of(self));
        if held.is_some() {
            let empty = Self::new(self.city().clone(), config)?;
            self.copy_state_of_empty(&empty);
            backup.keep_demand(self.sources.put_back(Prepared::none()));
        }
        self.context.config = config;
        self.commands_taken = self.commands_taken.min(config.limits.commands);
        self.reserve();
        let (mut skipped, city) = (Vec::new(), self.city().clone());
        if let Err(error) = self.set_behaviour(behaviour) {
            skipped.push(format!("the behaviour settings: {error}"));
        }
        match Prepared::new(demand.unwrap_or_default(), &city) {
            Ok(demand) => {
                let earlier = self.sources.replace(demand, &mut self.streets, &mut self.catalogue);
                backup.keep_demand(earlier);
                self.reserve_for_demand();
            }
            Err(error) => skipped.push(format!("the demand: {error}")),
        }
        self.actors.weights.fill(1.0);
        let blocked = self.sources.blocked_props().map(|(prop, _)| (prop, Blockers::empty()));
        let unblock: Vec<_> = blocked.map(set_blockers).collect();
        for command in unblock.iter().chain(&setup.commands) {
            if let Err(error) = self.apply(command) {
                skipped.push(format!("{command:?}: {error}"));
            }
        }

        let mut loaded = self.load_contents(save, FileKind::Snapshot)?;
        loaded.skipped.extend(skipped);
        if self.runtime.is_active {
            crate::world::schedule::sync(self, 0..0, true);
        }
        let events = held.map(|held| {
            self.forget_frame();
            held.changes_to(&Holdings::of(self), self)
        });
        Ok(Restored { events: events.unwrap_or_default(), as_save: Some(loaded) })
    }
}
