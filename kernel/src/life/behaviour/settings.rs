//! The budgets and tables of behaviour.

use throng_derive::Persist;

use super::{Attitude, Response};
use crate::DrivingStyle;
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, at_most, in_range};

const MAX_RESPONSES: u32 = 2048;

/// The behaviour settings. Set them with [`World::set_behaviour`](crate::World::set_behaviour).
#[derive(Clone, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[persist(named)]
pub struct Settings {
    /// The response table, of up to 2,048 rows.
    pub responses: Vec<Response>,
    /// Maximum number of stubs with a mind (tasks or other behaviour state). Twice as many percepts may be queued.
    pub minds: u32,
    /// Maximum number of stimuli that are lasting or waiting to be noticed.
    pub stimuli: u32,
    /// The number of stubs that stimuli may reach per step. A stimulus whose scan has started is always finished.
    pub scans: u32,
    /// Maximum number of percepts decided on per step.
    pub decisions: u32,
    /// Maximum number of minds that take a turn per step.
    pub turns: u32,
    /// Maximum number of lanes that route finding visits per step.
    pub search_steps: u32,
    /// The number of pedestrians per step who may look for a party or a work point.
    pub habit_searches: u32,
    /// Gives every mind a turn in every step, and lifts the budgets of scans, decisions and turns.
    pub full_update: bool,
    /// The fraction of people who would start a party, from 0 to 1. Any person may join a party that has room.
    pub company_share: f32,
    /// The chance that a lone pedestrian stops at a free work point when passing it, from 0 to 1.
    pub pause_chance: f32,
    /// The fraction of its strength that panic keeps from one person to the next, from 0 to 0.95.
    pub contagion: f32,
    /// The chance that a witness who fled walks back afterwards, from 0 to 1. This refills a street that stays in view.
    pub return_chance: f32,
    /// The driving style of a fleeing driver.
    pub fleeing_style: DrivingStyle,
    /// The driving style of a response unit, and of any pursuing driver.
    pub emergency_style: DrivingStyle,
    /// The faction of each archetype. Archetypes beyond the end of the list are in faction 0.
    pub factions: Vec<u8>,
    /// How factions regard each other, in up to 2,048 rows. Where no row applies, members of the same faction
    /// (other than 0) are friends, and all others are strangers.
    pub attitudes: Vec<Attitude>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            responses: super::responses::default_table(),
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

    /// Returns `budget`, or no limit if `full_update` is set.
    pub(super) fn allowed(&self, budget: u32) -> u32 {
        if self.full_update { u32::MAX } else { budget }
    }
}
