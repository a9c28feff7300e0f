//! A stub's relationship to the source of an event, and which of two threats the stub reacts to.

use throng_derive::Persist;
use throng_layouts::Location;

use super::{Assignment, Cause, Minds, Percept, Relationship, Urgency};
use crate::lifecycle::company;
use crate::state::stubs::{Stubs, kind_at};
use crate::{Handle, Kind};

/// An enemy is this many times as threatening as a stranger, and a stranger this many times as threatening as a friend.
const HOSTILITY: f32 = 2.0;
/// A threat that is not renewed fades to nothing over this time.
const FADING_SECONDS: f32 = 10.0;

/// How one faction regards another. The attitude need not be mutual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Attitude {
    /// The faction that holds the attitude.
    pub faction: u8,
    /// The faction that the attitude is about.
    pub towards: u8,
    /// What the members of `towards` are to the members of `faction`.
    pub relationship: Relationship,
}

impl Attitude {
    /// One row of [`Settings::attitudes`](super::Settings::attitudes).
    pub const fn new(faction: u8, towards: u8, relationship: Relationship) -> Self {
        Self { faction, towards, relationship }
    }
}

impl Minds {
    pub fn faction(&self, stubs: &Stubs, at: Location) -> u8 {
        let by_archetype =
            || self.settings.factions.get(usize::from(stubs.lifecycle(at).archetype)).copied();
        self.pool
            .of(stubs.handle(at))
            .and_then(|mind| mind.faction)
            .or_else(by_archetype)
            .unwrap_or(0)
    }

    /// In order of precedence: a relationship that the host set, membership of the same party, and then the factions.
    pub(super) fn relationship(
        &self,
        stubs: &Stubs,
        at: Location,
        percept: &Percept,
    ) -> Relationship {
        let other = percept.source;
        let mut known = self.pool.of(stubs.handle(at)).into_iter().flat_map(|mind| mind.relations);
        if let Some((_, relationship)) =
            known.find(|&(known, _)| known == other && other != Handle::NULL)
        {
            return relationship;
        }
        let is_companion = |row| stubs.handle(Location::new(at.table(), row)) == other;
        if kind_at(at) == Some(Kind::Person) && company::party(stubs, at.row()).any(is_companion) {
            return Relationship::Friend;
        }
        let source = stubs.find(other).filter(|&source| kind_at(source).is_some());
        let (own, theirs) = (
            self.faction(stubs, at),
            source.map_or(percept.faction, |source| self.faction(stubs, source)),
        );
        let listed = self
            .settings
            .attitudes
            .iter()
            .rev()
            .find(|it| (it.faction, it.towards) == (own, theirs));
        listed.map_or(
            if own == theirs && own != 0 { Relationship::Friend } else { Relationship::Stranger },
            |it| it.relationship,
        )
    }

    /// Whether a stub keeps reacting to the `old` threat instead of the `new` one.
    pub(super) fn is_greater_threat(
        &self,
        stubs: &Stubs,
        at: Location,
        old: &Assignment,
        new: &Assignment,
    ) -> bool {
        let threat = |it: &Assignment| {
            let Cause::Event(percept) = it.cause else { return 0.0 };
            let hostility = match self.relationship(stubs, at, &percept) {
                Relationship::Enemy => HOSTILITY,
                Relationship::Friend => 1.0 / HOSTILITY,
                Relationship::Stranger => 1.0,
            };
            percept.strength * hostility * (1.0 - it.active_seconds / FADING_SECONDS)
        };
        new.urgency == Urgency::Alarm && !new.task.kind.is_fleeting() && threat(old) > threat(new)
    }
}
