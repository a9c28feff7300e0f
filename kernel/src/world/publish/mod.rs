//! The think and publish phases: all that a frame gives its host. None of it is state.

mod actors;
mod axes;
mod dots;
mod records;
pub(crate) mod stubs;

use glam::DVec3;
use throng_layouts::{allocated_bytes, reserve_total};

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
    pub shown_dots: ShownDots,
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
                self.dots[kind].reserve(dots.most_of(kind), kind);
            }
        }
        self.shown_dots.reserve(streets);
        reserve_total(&mut self.actors, actors.most_records());
        self.records.reserve(dots);
    }

    pub fn memory_bytes(&self) -> usize {
        let of_kind = |kind| self.dots[kind].memory_bytes() + self.stubs[kind].memory_bytes();
        Kind::ON_LANES.map(of_kind).iter().sum::<usize>()
            + allocated_bytes(&self.actors)
            + self.shown_dots.memory_bytes()
            + self.records.memory_bytes()
    }

    /// Drops the instances of a state that has been replaced, and lists the new one's actors.
    pub fn forget(&mut self, context: &Context, stubs: &Stubs, hosted: &Hosted, actors: &Actors) {
        for kind in Kind::ON_LANES {
            (self.dots[kind].len, self.stubs[kind].len) = (0, 0);
        }
        self.shown_dots.clear();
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
        self.records.update(context, dots, (self.origin, self.axes));
        let wants_dots = matches!(context.config.dot_output, DotOutput::InView | DotOutput::All);
        for kind in Kind::ON_LANES {
            let (buffer, space) = (&mut self.dots[kind], (self.origin, &self.axes));
            buffer.len = match wants_dots {
                true => self.shown_dots.write(context, dots, kind, space, buffer.columns()),
                false => 0,
            };
            self.stubs[kind].len = stubs.table(kind).len();
            write_stubs(
                context,
                stubs,
                kind,
                (self.origin, &self.axes),
                self.stubs[kind].columns(),
            );
        }
    }
}
