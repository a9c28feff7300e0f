//! The think and publish phases: everything that a frame gives its host. None of it is state.

mod actors;
mod axes;
mod classes;
mod dots;
mod records;
pub(crate) mod stubs;

use glam::DVec3;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::InstancesMut;
use crate::base::api::instances::{DotBuffer, InstanceBuffer};
use crate::lifecycle::actors::Actors;
use crate::movement::hosted::Hosted;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::{Actor, Axes, Config, DotOutput, Kind, PerKind};
use dots::ShownDots;
use records::Records;

pub(crate) use stubs::write_stubs;

#[derive(Debug, Default)]
pub(crate) struct Output {
    pub origin: DVec3,
    pub axes: Axes,
    pub dots: PerKind<DotBuffer>,
    pub stubs: PerKind<InstanceBuffer>,
    pub actors: Vec<Actor>,
    pub records: Records,
    /// Whether any archetype may have been other than zero.
    has_archetypes: bool,
    pub shown_dots: ShownDots,
    pub classes: classes::ClassOutput,
}

impl Output {
    pub fn reserve(
        &mut self,
        config: &Config,
        streets: &Streets,
        dots: &Dots,
        stubs: &Stubs,
        actors: &Actors,
    ) {
        for kind in Kind::ON_LANES {
            self.stubs[kind].reserve(stubs.table(kind).capacity());
            if matches!(config.dot_output, DotOutput::InView | DotOutput::All) {
                self.dots[kind].reserve(dots.capacity_of(kind), kind);
            }
        }
        self.shown_dots.reserve(streets);
        reserve_total(&mut self.actors, actors.max_records());
        self.records.reserve(dots);
    }

    /// Makes room for the sections, and for the dots of the lines' vehicles.
    pub fn reserve_for_classes(&mut self, context: &Context, dots: &Dots, stubs: &Stubs) {
        let runs = stubs.runs.all.len();
        self.classes.reserve(context, stubs);
        if matches!(context.config.dot_output, DotOutput::InView | DotOutput::All) {
            self.dots.vehicles.reserve(dots.capacity_of(Kind::Vehicle) + runs, Kind::Vehicle);
        }
        self.records.reserve_for_lines(dots, runs);
    }

    /// The number of dots of a kind in the frame.
    pub fn dot_count(&self, kind: Kind) -> usize {
        self.shown_dots.count[kind]
            + if kind == Kind::Vehicle { self.classes.line_dots.len() } else { 0 }
    }

    /// Writes the frame's dots to columns that are long enough, and returns how many.
    pub fn write_dots(
        &self,
        context: &Context,
        dots: &Dots,
        kind: Kind,
        mut output: InstancesMut,
    ) -> usize {
        let space = (self.origin, &self.axes);
        let count = self.shown_dots.write(
            context,
            dots,
            kind,
            space,
            output.take_front(self.shown_dots.count[kind]),
        );
        let on_lines = &self.classes.line_dots[..self.dot_count(kind) - count];
        axes::write_in(&self.axes, output.take_front(on_lines.len()), |mut output| {
            on_lines
                .iter()
                .enumerate()
                .for_each(|(row, dot)| dot.write(context, self.origin, &mut output, row));
        });
        count + on_lines.len()
    }

    pub fn memory_bytes(&self) -> usize {
        let of_kind = |kind| self.dots[kind].memory_bytes() + self.stubs[kind].memory_bytes();
        Kind::ON_LANES.map(of_kind).iter().sum::<usize>()
            + allocated_bytes(&self.actors)
            + self.shown_dots.memory_bytes()
            + self.records.memory_bytes()
            + self.classes.memory_bytes()
    }

    /// Drops the instances of a state that has been replaced, and lists the new one's actors.
    pub fn forget(&mut self, context: &Context, stubs: &Stubs, hosted: &Hosted, actors: &Actors) {
        for kind in Kind::ON_LANES {
            (self.dots[kind].len, self.stubs[kind].len) = (0, 0);
        }
        self.shown_dots.clear();
        self.classes.clear();
        self.advise(context, stubs, hosted, actors);
    }

    /// The think phase: lists the attached actors, each with advice on how often to update it.
    pub fn advise(&mut self, context: &Context, stubs: &Stubs, hosted: &Hosted, actors: &Actors) {
        actors::list(context, stubs, hosted, &actors.records, &mut self.actors);
    }

    pub fn publish(
        &mut self,
        context: &Context,
        streets: &Streets,
        dots: &mut Dots,
        stubs: &Stubs,
    ) {
        self.shown_dots.list(context, streets, dots);
        self.classes.list(context, dots, stubs);
        self.records.update(context, dots, &self.classes.line_dots, (self.origin, self.axes));
        let wants_dots = matches!(context.config.dot_output, DotOutput::InView | DotOutput::All);
        self.has_archetypes |= stubs.has_archetypes
            || !dots.archetypes.is_empty()
            || context.config.archetypes != PerKind::both(1);
        for kind in Kind::ON_LANES {
            let (mut buffer, has_archetypes) =
                (std::mem::take(&mut self.dots[kind]), self.has_archetypes);
            buffer.len = match wants_dots {
                true => self.write_dots(
                    context,
                    dots,
                    kind,
                    changing(buffer.columns(), kind, has_archetypes),
                ),
                false => 0,
            };
            self.dots[kind] = buffer;
            self.stubs[kind].len = stubs.table(kind).len();
            let columns = changing(self.stubs[kind].columns(), kind, has_archetypes);
            write_stubs(context, stubs, kind, (self.origin, &self.axes), columns);
        }
    }
}

/// The world's own columns, without those that always hold only zeros.
fn changing(columns: InstancesMut<'_>, kind: Kind, has_archetypes: bool) -> InstancesMut<'_> {
    InstancesMut {
        class: if kind == Kind::Vehicle { columns.class } else { &mut [] },
        archetype: if has_archetypes { columns.archetype } else { &mut [] },
        ..columns
    }
}
