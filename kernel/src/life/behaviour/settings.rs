//! Behaviour's budgets and tables, and the counters that show how they were spent.

use throng_derive::Persist;

use super::{Attitude, Response};
use crate::DrivingStyle;
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, at_most, in_range};

const MAX_RESPONSES: u32 = 2048;

/// How stubs think, set by [`World::set_behaviour`](crate::World::set_behaviour).
#[derive(Clone, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[persist(named)]
pub struct Settings {
    /// The response table, of up to 2,048 rows.
    pub responses: Vec<Response>,
    /// The stubs that may have something on their mind at once. Twice as many percepts may wait.
    pub minds: u32,
    /// The stimuli that may last, or wait to be noticed, at once.
    pub stimuli: u32,
    /// The stubs that stimuli may reach in a step. A stimulus that is begun is finished.
    pub scans: u32,
    /// The percepts that are decided on in a step.
    pub decisions: u32,
    /// The minds that take a turn in a step.
    pub turns: u32,
    /// The lanes that route finding looks at in a step.
    pub search_steps: u32,
    /// The walkers who look about for company or a work point in a step.
    pub habit_searches: u32,
    /// Gives every mind a turn in every step, and lifts the budgets of scans, decisions and turns.
    pub full_update: bool,
    /// The share of people who would start a party, from 0 to 1. Anybody may join one that has room.
    pub company_share: f32,
    /// The chance that somebody who passes a free work point alone stops there, from 0 to 1.
    pub pause_chance: f32,
    /// The share of its strength that panic keeps from one person to the next, from 0 to 0.95.
    pub contagion: f32,
    /// The chance that a witness who fled then walks back to where it was, from 0 to 1. It is what
    /// refills a street that stays in view.
    pub return_chance: f32,
    /// How a driver who flees drives.
    pub fleeing_style: DrivingStyle,
    /// How a response unit drives, and any driver who pursues.
    pub emergency_style: DrivingStyle,
    /// The faction of each archetype. Those beyond its end are in faction 0.
    pub factions: Vec<u8>,
    /// How factions regard each other, in up to 2,048 rows. Without a row, the members of one faction
    /// other than 0 are friends, and all others are strangers.
    pub attitudes: Vec<Attitude>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            responses: super::responses::usual(),
            minds: 8192,
            stimuli: 256,
            scans: 4096,
            decisions: 256,
            turns: 256,
            search_steps: 1024,
            habit_searches: 24,
            full_update: false,
            company_share: 0.7,
            pause_chance: 0.2,
            contagion: 0.7,
            return_chance: 0.8,
            fleeing_style: DrivingStyle::FLEEING,
            emergency_style: DrivingStyle::EMERGENCY,
            factions: Vec::new(),
            attitudes: Vec::new(),
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        at_most("responses", self.responses.len(), MAX_RESPONSES)?;
        self.responses.iter().try_for_each(Response::check)?;
        at_most("attitudes", self.attitudes.len(), MAX_RESPONSES)?;
        at_most("factions", self.factions.len(), MAX_ARCHETYPES as u32)?;
        self.fleeing_style.check(["fleeing_style.speed", "fleeing_style.gap"])?;
        self.emergency_style.check(["emergency_style.speed", "emergency_style.gap"])?;
        in_range("minds", [self.minds], 0.0..=1.0e6)?;
        in_range("stimuli", [self.stimuli], 0.0..=65_536.0)?;
        in_range("scans", [self.scans], 1.0..=1.0e7)?;
        in_range("decisions", [self.decisions], 1.0..=1.0e6)?;
        in_range("turns", [self.turns], 1.0..=1.0e6)?;
        in_range("search_steps", [self.search_steps], 1.0..=1.0e7)?;
        in_range("habit_searches", [self.habit_searches], 0.0..=1.0e6)?;
        in_range("company_share", [self.company_share], 0.0..=1.0)?;
        in_range("pause_chance", [self.pause_chance], 0.0..=1.0)?;
        in_range("return_chance", [self.return_chance], 0.0..=1.0)?;
        in_range("contagion", [self.contagion], 0.0..=0.95)
    }

    /// A budget of thinking, unless the update is full.
    pub(super) fn allowed(&self, budget: u32) -> u32 {
        if self.full_update { u32::MAX } else { budget }
    }
}
