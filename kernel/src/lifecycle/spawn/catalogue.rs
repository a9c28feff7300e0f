//! The host's archetypes: which are loaded, which the crowd is drawn from, and which were wanted
//! while not loaded.

use glam::DVec3;
use throng_derive::Persist;
use throng_layouts::allocated_bytes;

use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, Problem, ensure};
use crate::base::random::Purpose;
use crate::movement::place::Placement;
use crate::state::Context;
use crate::state::dots::UNDRAWN;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{IDENTITY, LIFECYCLE};
use crate::{HeldBack, Kind, PerKind, StubId};

/// People this close together get different archetypes if possible. So do vehicles on one lane.
const LOOK_ALIKE_M: f32 = 8.0;
const MAX_NEIGHBOURS: usize = 12;

/// Archetypes and their weights, none of which is zero.
pub(crate) type Mix = PerKind<Vec<(u16, f32)>>;

#[derive(Debug, Default, Persist)]
pub(crate) struct Catalogue {
    is_loaded: Vec<bool>,
    /// How often each archetype was wanted since it was last loaded.
    misses: Vec<u32>,
    /// Each archetype's vehicle class.
    classes: Vec<u8>,
    usual: Mix,
    /// By zone, and empty if no zone has its own.
    of_zones: Vec<Mix>,
    /// The vehicle class shares among the dots, and among the stubs.
    pub shares: [super::shares::Shares; 2],
}

/// Picks one of a mix's archetypes that `fits`, by weight, from a random number between 0 and 1.
fn pick(mix: &[(u16, f32)], unit: f32, fits: impl Fn(u16) -> bool) -> Option<u16> {
    let fitting = || mix.iter().filter(|&&(archetype, _)| fits(archetype));
    let mut left = unit * fitting().map(|&(_, weight)| weight).sum::<f32>();
    let drawn = fitting().find(|&&(_, weight)| {
        left -= weight;
        left < 0.0
    });
    drawn.or_else(|| fitting().next_back()).map(|&(archetype, _)| archetype)
}

impl Catalogue {
    /// A catalogue of archetypes, each loaded or not, with the default mix and each zone's own.
    pub fn new((is_loaded, classes): (Vec<bool>, Vec<u8>), usual: Mix, of_zones: Vec<Mix>) -> Self {
        Self {
            misses: vec![0; is_loaded.len()],
            is_loaded,
            classes,
            usual,
            of_zones,
            shares: Default::default(),
        }
    }

    /// Whether any crowd archetypes are drawn from a mix, instead of being derived from the look.
    pub fn has_mixes(&self) -> bool {
        self.of_zones
            .iter()
            .chain([&self.usual])
            .any(|mix| mix.people.len() + mix.vehicles.len() > 0)
    }

    pub fn validate(&self) -> Result<(), Error> {
        let mixes = self.of_zones.iter().chain([&self.usual]);
        let mut drawn = mixes.flat_map(|mix| mix.people.iter().chain(&mix.vehicles));
        self.shares.iter().try_for_each(|it| it.validate())?;
        let is_sound = self.misses.len() == self.is_loaded.len()
            && self.classes.len() == self.is_loaded.len()
            && self.is_loaded.len() <= MAX_ARCHETYPES
            && drawn.all(|&(archetype, weight)| {
                usize::from(archetype) < self.is_loaded.len() && weight > 0.0
            });
        ensure(is_sound, "catalogue", "each archetype of a mix must be listed, and have a weight")
    }

    /// An archetype that is not listed counts as loaded.
    pub fn is_loaded(&self, archetype: u16) -> bool {
        self.is_loaded.get(usize::from(archetype)).is_none_or(|&is| is)
    }

    pub fn set_loaded(&mut self, archetype: u16, loaded: bool) -> Result<(), Error> {
        let listed = self.is_loaded.get_mut(usize::from(archetype));
        *listed.ok_or(Error::new("archetype", Problem::NotApplicable))? = loaded;
        self.misses[usize::from(archetype)] *= u32::from(!loaded);
        Ok(())
    }

    /// Whether an archetype is loaded. If not, counts a miss for it.
    pub fn ask_for(&mut self, archetype: u16) -> bool {
        let is_loaded = self.is_loaded(archetype);
        if !is_loaded {
            let misses = &mut self.misses[usize::from(archetype)];
            *misses = misses.saturating_add(1);
        }
        is_loaded
    }

    pub fn missed_archetypes(&self) -> Vec<u16> {
        let mut missed: Vec<_> = self.misses.iter().zip(0..).filter(|it| *it.0 > 0).collect();
        missed.sort_by_key(|&(&misses, _)| std::cmp::Reverse(misses));
        missed.into_iter().map(|(_, archetype)| archetype).collect()
    }

    /// The mix that a member at a place is drawn from.
    fn mix_at(&self, context: &Context, placement: &Placement) -> &[(u16, f32)] {
        let (kind, cell) = (placement.kind, &context.city.cells[placement.cell]);
        let own =
            self.of_zones.get(usize::from(cell.fragment_profile(placement.fragment.index()).zone));
        own.map(|mix| &mix[kind]).filter(|mix| !mix.is_empty()).unwrap_or(&self.usual[kind])
    }

    /// Whether an archetype is of the vehicle class that the member's look implies.
    fn suits(&self, context: &Context, placement: &Placement, archetype: u16) -> bool {
        placement.kind == Kind::Person
            || !context.classes.are_own()
            || self.classes[usize::from(archetype)] == context.classes.number_of(placement.look)
    }

    /// The archetype of a new dot, preferably a loaded one. `UNDRAWN` if the mix has none that
    /// suits.
    #[inline]
    pub fn choose_for_dot(&self, context: &Context, placement: &Placement) -> u16 {
        if self.is_loaded.is_empty() {
            return UNDRAWN;
        }
        let (mix, draw) = (
            self.mix_at(context, placement),
            context.draw(Purpose::Archetype, placement.look.into(), 0),
        );
        let suits = |archetype| self.suits(context, placement, archetype);
        let first = pick(mix, draw.unit(), suits);
        let is_ready = |archetype| suits(archetype) && self.is_loaded(archetype);
        (first.filter(|&first| self.is_loaded(first)))
            .or_else(|| pick(mix, draw.then(0).unit(), is_ready))
            .or(first)
            .unwrap_or(UNDRAWN)
    }

    /// The archetype of a new background stub. `None` if no suitable archetype is loaded.
    #[inline]
    pub fn choose(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        placement: &Placement,
    ) -> Option<u16> {
        let plain = placement.look % context.config.archetypes[placement.kind];
        if self.is_loaded.is_empty() {
            Some(plain)
        } else {
            self.draw(context, stubs, placement, plain)
        }
    }

    fn draw(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        placement: &Placement,
        plain: u16,
    ) -> Option<u16> {
        let (kind, cell) = (placement.kind, &context.city.cells[placement.cell]);
        let (mix, draw) = (
            self.mix_at(context, placement),
            context.draw(Purpose::Archetype, placement.look.into(), 0),
        );
        let suits = |archetype| self.suits(context, placement, archetype);
        let Some(first) = pick(mix, draw.unit(), suits) else { return Some(plain) };

        let (mut near, lifecycles) = ([u16::MAX; MAX_NEIGHBOURS], &stubs.table(kind)[LIFECYCLE]);
        let note = |(place, row): (&mut u16, usize)| *place = lifecycles[row].archetype;
        let centre: DVec3 = cell.origin + placement.point.as_dvec3();
        match kind {
            Kind::Person => {
                let people = stubs.people_near(context, centre, LOOK_ALIKE_M);
                near.iter_mut().zip(people.map(|(row, _)| row)).for_each(note);
            }
            Kind::Vehicle => {
                let rows = stubs.rows_on(context, kind, placement.lane(context));
                near.iter_mut().zip(rows).for_each(note);
            }
        }
        let is_ready = |archetype| suits(archetype) && self.is_loaded(archetype);
        let is_fresh = |archetype| is_ready(archetype) && !near.contains(&archetype);
        let again = draw.then(0).unit();
        let chosen = (Some(first).filter(|&first| is_fresh(first)))
            .or_else(|| pick(mix, again, is_fresh))
            .or_else(|| pick(mix, again, is_ready));
        self.ask_for(first);
        chosen
    }

    /// Makes a row for a background stub, unless the table or the handles have run out, or no
    /// archetype for it is loaded.
    pub fn new_background(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        placement: &Placement,
    ) -> Option<usize> {
        self.new_like(context, stubs, report, placement, None)
    }

    /// [`Self::new_background`] for a promoted dot. The stub keeps the dot's archetype if that is
    /// loaded.
    pub fn new_like(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        placement: &Placement,
        kept: Option<u16>,
    ) -> Option<usize> {
        let is_listed = |&archetype: &u16| usize::from(archetype) < self.is_loaded.len();
        let archetype = match kept.filter(is_listed).filter(|&it| self.is_loaded(it)) {
            Some(archetype) => {
                // Still count a miss for the first-choice archetype, so that the host learns that
                // it is wanted.
                let unit = context.draw(Purpose::Archetype, placement.look.into(), 0).unit();
                let first = pick(self.mix_at(context, placement), unit, |it| {
                    self.suits(context, placement, it)
                });
                if let Some(first) = first {
                    self.ask_for(first);
                }
                archetype
            }
            None => self.choose(context, stubs, placement)?,
        };
        let Some((handle, location)) = stubs.create([placement.kind as usize; 2], context) else {
            report.hold_back(HeldBack::CAPACITY);
            return None;
        };
        let (table, row) = (stubs.table_at_mut(location), location.row());
        table[IDENTITY][row].id = StubId(handle.to_bits());
        table[LIFECYCLE][row].archetype = archetype;
        Some(row)
    }

    pub fn memory_bytes(&self) -> usize {
        let of_mix = |mix: &Mix| allocated_bytes(&mix.people) + allocated_bytes(&mix.vehicles);
        allocated_bytes(&self.is_loaded)
            + allocated_bytes(&self.misses)
            + allocated_bytes(&self.classes)
            + allocated_bytes(&self.of_zones)
            + self.of_zones.iter().chain([&self.usual]).map(of_mix).sum::<usize>()
    }
}
