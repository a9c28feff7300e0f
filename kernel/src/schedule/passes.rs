//! The kernel's own systems. The list is the step; each line lends its function the parts of the
//! world that it names and no others, and those are its effects.

use super::Phase;
use crate::actors::{Actors, Stage};
use crate::behaviour::Minds;
use crate::demand::Sources;
use crate::frame::report::Report;
use crate::frame::{Context, Population};
use crate::ledger::Audit;
use crate::motion::Motion;
use crate::observe::{self, Survey, observe};
use crate::publish::Output;
use crate::rank::Ranking;
use crate::retire::{Deleter, Exit};
use crate::spawn::{Entrance, Spawner};
use crate::vehicles::Fleet;
use crate::{HeldBack, PerKind, World, dots, hosted};

/// One of the kernel's systems. It has the stepping thread to itself, so its end is a safe point,
/// and it divides its own batch work through the dispatcher.
#[derive(Debug)]
pub(crate) struct KernelPass {
    pub phase: Phase,
    pub name: &'static str,
    /// The parts of the world that it uses, each with whether it writes it.
    pub effects: &'static [(&'static str, bool)],
    pub run: fn(&mut World),
}

macro_rules! passes {
    ($($phase:ident: $function:ident($($mode:ident $part:ident),*) $(unless $gate:ident)?;)*) => {
        pub(crate) const PASSES: &[KernelPass] = &[$(KernelPass {
            phase: Phase::$phase,
            name: stringify!($function),
            effects: &[$((stringify!($part), passes!(@is_write $mode))),*],
            run: |world| {
                $(if world.context.$gate() {
                    return;
                })?
                $function($(passes!(@lend $mode world.$part)),*)
            },
        }),*];
    };
    (@is_write reads) => { false };
    (@is_write writes) => { true };
    (@lend reads $part:expr) => { &$part };
    (@lend writes $part:expr) => { &mut $part };
}

passes! {
    Observe: observe(writes context, writes population, writes survey);
    Clock: advance_clock(writes context);
    CompleteTokens: complete_tokens(reads context, writes population, writes actors, writes deleter, writes report) unless is_replaying;
    Move: move_stubs(reads context, writes population, writes motion, writes report);
    Move: move_hosted(reads context, writes population);
    Move: slide_dots(reads context, writes population, writes report);
    Rank: rank(reads context, reads motion, writes population, writes ranking, writes actors) unless is_replaying;
    Retire: retire(reads context, writes population, writes actors, writes deleter, writes report, reads ranking, writes audit) unless is_replaying;
    Retire: regroup(writes population, writes ranking) unless is_replaying;
    Spawn: meet_demand(reads context, writes population, writes sources, writes actors, writes deleter, writes minds, writes fleet, writes report) unless is_frozen;
    Spawn: spawn(reads context, writes population, writes spawner, writes actors, writes report, writes audit) unless is_frozen;
    Spawn: tend_vehicles(reads context, writes population, writes fleet, writes actors, writes deleter, writes spawner, writes minds, writes report) unless is_replaying;
    Spawn: conclude_fill(writes context, writes population, writes report) unless is_frozen;
    AssignTiers: assign_tiers(reads context, writes population, writes actors, writes report) unless is_replaying;
    AssignTiers: tend_pool(reads context, reads population, writes actors, writes report);
    Think: think(reads context, writes population, writes actors, writes minds, writes report) unless is_frozen;
    Think: advise(reads context, reads population, reads actors, writes output);
    Publish: write_instances(reads context, writes population, reads motion, writes output);
    Publish: list_orphans(reads population, writes deleter);
    Publish: close_frame(reads context, reads population, reads actors, reads fleet, reads survey, reads output, writes report);
}

fn advance_clock(context: &mut Context) {
    context.clock.advance(context.view.dt_seconds, context.is_frozen(), context.config.day_speed);
}

fn complete_tokens(
    context: &Context,
    population: &mut Population,
    actors: &mut Actors,
    deleter: &mut Deleter,
    report: &mut Report,
) {
    actors.complete_tokens(context, &population.stubs, report);
    Exit { context, population, actors, deleter, report }.void_requests();
}

fn move_stubs(
    context: &Context,
    population: &mut Population,
    motion: &mut Motion,
    report: &mut Report,
) {
    motion.run(context, population, report);
}

fn move_hosted(context: &Context, population: &mut Population) {
    hosted::run(context, population);
}

fn slide_dots(context: &Context, population: &mut Population, report: &mut Report) {
    if context.clock.step > 0 {
        dots::slide(context, population, report);
    }
}

fn rank(
    context: &Context,
    motion: &Motion,
    population: &mut Population,
    ranking: &mut Ranking,
    actors: &mut Actors,
) {
    ranking.run(context, &motion.due, population, actors);
}

fn retire(
    context: &Context,
    population: &mut Population,
    actors: &mut Actors,
    deleter: &mut Deleter,
    report: &mut Report,
    ranking: &Ranking,
    audit: &mut Audit,
) {
    let mut exit = Exit { context, population, actors, deleter, report };
    if std::mem::take(&mut exit.deleter.must_clear_dots) {
        exit.clear_all_dots();
    }
    exit.run(&ranking.doubtful, audit);
}

fn regroup(population: &mut Population, ranking: &mut Ranking) {
    ranking.regroup(&mut population.stubs);
}

#[allow(clippy::too_many_arguments, reason = "they are its effects")]
fn meet_demand(
    context: &Context,
    population: &mut Population,
    sources: &mut Sources,
    actors: &mut Actors,
    deleter: &mut Deleter,
    minds: &mut Minds,
    fleet: &mut Fleet,
    report: &mut Report,
) {
    let mut exit = Exit { context, population, actors, deleter, report };
    exit.unshelve();
    sources.tend(exit, minds, fleet);
}

fn spawn(
    context: &Context,
    population: &mut Population,
    spawner: &mut Spawner,
    actors: &mut Actors,
    report: &mut Report,
    audit: &mut Audit,
) {
    Entrance { context, population, spawner, tokens: &mut actors.tokens, report }.run(audit);
}

#[allow(clippy::too_many_arguments, reason = "they are its effects")]
fn tend_vehicles(
    context: &Context,
    population: &mut Population,
    fleet: &mut Fleet,
    actors: &mut Actors,
    deleter: &mut Deleter,
    spawner: &mut Spawner,
    minds: &mut Minds,
    report: &mut Report,
) {
    fleet.run(
        &mut Exit { context, population, actors, deleter, report },
        minds,
        &mut spawner.spawns,
    );
}

fn conclude_fill(context: &mut Context, population: &mut Population, report: &mut Report) {
    observe::conclude(context, population, report);
}

fn assign_tiers(
    context: &Context,
    population: &mut Population,
    actors: &mut Actors,
    report: &mut Report,
) {
    actors.assign(context, &mut population.stubs, report);
}

fn tend_pool(context: &Context, population: &Population, actors: &mut Actors, report: &mut Report) {
    actors.tend_pool(context, &population.catalogue, report);
}

fn think(
    context: &Context,
    population: &mut Population,
    actors: &mut Actors,
    minds: &mut Minds,
    report: &mut Report,
) {
    minds.think(context, population, actors, report);
}

fn advise(context: &Context, population: &Population, actors: &Actors, output: &mut Output) {
    output.advise(context, population, actors);
}

fn write_instances(
    context: &Context,
    population: &mut Population,
    motion: &Motion,
    output: &mut Output,
) {
    output.publish(context, population, &motion.traces);
}

fn list_orphans(population: &Population, deleter: &mut Deleter) {
    deleter.list_orphans(&population.stubs);
}

fn close_frame(
    context: &Context,
    population: &Population,
    actors: &Actors,
    fleet: &Fleet,
    survey: &Survey,
    output: &Output,
    report: &mut Report,
) {
    let (stats, first) = (&mut report.stats, context.view.watchers.first());
    (stats.dots, stats.stubs) = (population.dots.living, population.stubs.living);
    stats.actors = PerKind::from_fn(|kind| actors.count(kind, Stage::Attached));
    stats.waiting_actors = PerKind::from_fn(|kind| actors.count(kind, Stage::Waiting));
    stats.occupants = fleet.living_riders() as u32;
    stats.actors_in_flight = actors.in_flight();
    stats.stub_range_m = PerKind::from_fn(|kind| {
        first.map_or(0.0, |first| first.reach[kind].keyhole.in_view_outer_m)
    });
    stats.dot_range_m = PerKind::from_fn(|kind| {
        first.map_or(0.0, |first| first.reach[kind].scale * survey.dot_range_m[kind])
    });
    stats.gates = context.gates;
    stats.filling = context.view.watchers.iter().any(|watcher| watcher.is_blind);
    stats.dots_positioned = (output.dots.people.len + output.dots.vehicles.len) as u32;
    stats.stubs_positioned = (output.stubs.people.len + output.stubs.vehicles.len) as u32;
    if context.view.dot_share != PerKind::both(1.0) {
        stats.held_back |= HeldBack::DOT_BUDGET;
    }
    report.publish();
}
