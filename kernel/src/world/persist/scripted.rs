//! The part of a save that the host's scripts have set by command: street edits, zone multipliers,
//! volumes and responder calls.

use throng_derive::Persist;

use super::{FileError, StreetEdits};
use crate::base::clock::TICKS_PER_SECOND;
use crate::base::error::{Error, at_most, in_range, position};
use crate::life::demand::{Volume, long_ticks};
use crate::{Limits, PerKind, Target, TargetKind, World};

#[derive(Clone, Debug, Persist)]
#[persist(named)]
struct ZoneEdit {
    index: u16,
    name: String,
    density: PerKind<f32>,
    budget: f32,
}

#[derive(Clone, Copy, Debug, Persist)]
#[persist(named)]
struct Call {
    level: u8,
    count: u16,
    target: [f64; 3],
    /// What the call pursues, if anything. A handle does not survive a save, so a call that pursued
    /// a stub goes to `target` instead.
    quarry: Target,
}

#[derive(Clone, Debug, Persist)]
#[persist(named)]
pub(super) struct Scripted {
    streets: StreetEdits,
    /// The zones whose multipliers differ from the city's.
    zones: Vec<ZoneEdit>,
    /// Each with the seconds that it has left.
    volumes: Vec<Volume>,
    calls: Vec<Call>,
}

impl Scripted {
    pub fn of(world: &World) -> Self {
        let zones = world.city().zones().iter().zip(&world.streets.zones).zip(0..=u16::MAX);
        let zones = zones.filter(|((own, set), _)| (set.density, set.budget) != (own.density, 1.0));
        let zones = zones.map(|((own, set), index)| ZoneEdit {
            index,
            name: own.name.clone(),
            density: set.density,
            budget: set.budget,
        });
        let volumes = world.streets.timed_volumes().iter().map(|&(volume, until)| {
            let left = until.saturating_sub(world.context.clock.elapsed);
            let seconds = (left as f64 / f64::from(TICKS_PER_SECOND)) as f32;
            Volume { seconds: if until == u64::MAX { volume.seconds } else { seconds }, ..volume }
        });
        let calls = world.sources.calls().map(|(level, count, target, quarry)| Call {
            level,
            count,
            target,
            quarry,
        });
        Self {
            streets: world.street_edits(),
            zones: zones.collect(),
            volumes: volumes.collect(),
            calls: calls.collect(),
        }
    }

    pub fn check(&self, limits: &Limits) -> Result<(), FileError> {
        self.check_values().map_err(|_| FileError::Damaged)?;
        Ok(at_most("limits.volumes", self.volumes.len(), limits.volumes)?)
    }

    fn check_values(&self) -> Result<(), Error> {
        for zone in &self.zones {
            in_range("density", zone.density.values(), 0.0..=100.0)?;
            in_range("budget", [zone.budget], 0.0..=1.0)?;
        }
        self.volumes.iter().try_for_each(Volume::check)?;
        self.calls.iter().try_for_each(|call| position("target", call.target))?;
        self.streets.check()
    }

    /// Replaces the scripted state of a world that has just been reset. Adds what does not apply to
    /// `skipped`.
    pub fn apply(self, world: &mut World, skipped: &mut Vec<String>) {
        world.replace_street_edits(self.streets, skipped);
        let (city, streets) = (&*world.context.city, &mut world.streets);
        let mut settings: Vec<_> = city.zones().iter().map(|zone| (zone.density, 1.0)).collect();
        for ZoneEdit { index, name, density, budget } in self.zones {
            let has_name = |&at: &usize| city.zones().get(at).is_some_and(|it| it.name == name);
            match [index.into()].into_iter().chain(0..settings.len()).find(has_name) {
                Some(at) => settings[at] = (density, budget),
                None => skipped.push(format!("the multipliers of zone {name:?}")),
            }
        }
        for ((density, budget), zone) in settings.into_iter().zip(0..=u16::MAX) {
            streets.set_zone(city, zone, density, budget);
        }
        for volume in self.volumes {
            let until = world.context.clock.elapsed.saturating_add(long_ticks(volume.seconds));
            streets.add_volume(city, volume, until);
        }
        for Call { level, count, target, quarry } in self.calls {
            let is_made = match quarry.kind {
                TargetKind::None | TargetKind::Stub => {
                    world.sources.call_again(city, level, count, target).is_some()
                }
                _ => {
                    let budget = world
                        .sources
                        .demand()
                        .responders
                        .get(usize::from(level))
                        .map_or(0, |it| it.budget);
                    world
                        .sources
                        .pursue(level, count.min(budget), quarry, world.context.clock.elapsed)
                        .is_ok()
                }
            };
            if !is_made {
                skipped.push(format!("the call of level {level}"));
            }
        }
    }
}
