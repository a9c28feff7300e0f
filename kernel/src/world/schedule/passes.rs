//! The kernel's own systems. The list is the step: each line passes its function only the parts of
//! the world that it names, and those are the pass's effects.

#![allow(clippy::too_many_arguments, reason = "the arguments of a pass are its effects")]

use crate::base::phase::Phase;
use crate::life::behaviour::{Agents, Minds};
use crate::life::demand::Sources;
use crate::life::doors::Doors;
use crate::life::vehicles::{Fleet, Occupancy};
use crate::lifecycle::actors::{Actors, Stage};
use crate::lifecycle::observe;
use crate::lifecycle::observe::Survey;
use crate::lifecycle::rank::Ranking;
use crate::lifecycle::retire::{Deleter, RetirePass, Retirer};
use crate::lifecycle::shelf::Shelf;
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::lifecycle::spawn::{Requests, SpawnPass, Spawner};
use crate::movement::hosted::Hosted;
use crate::movement::manoeuvre::Planner;
use crate::movement::motion::Motion;
use crate::movement::routes::Routes;
use crate::movement::{Traffic, hosted, slide};
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::junctions::Junctions;
use crate::state::ledger::{Audit, Streets};
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::world::publish::Output;
use crate::{Handle, HeldBack, PerKind, World};

/// One of the kernel's systems. It runs alone on the stepping thread, so its end is a safe point.
/// It splits its own batch work through the dispatcher.
#[derive(Debug)]
pub(crate) struct KernelPass {
    pub phase: Phase,
    pub name: &'static str,
    /// The parts of the world that it uses, each with whether it writes it.
    pub effects: &'static [(&'static str, bool)],
    pub run: fn(&mut World),
}

macro_rules! passes {
    ($list:ident: $($phase:ident: $function:ident($($mode:ident $part:ident),*) $(unless $gate:ident)?;)*) => {
        pub(crate) const $list: &[KernelPass] = &[$(KernelPass {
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
    PASSES:
    Observe: observe(writes context, writes streets, reads dots, reads stubs, writes survey);
    Clock: advance_clock(writes context);
    CompleteTokens: complete_tokens(reads context, writes streets, writes stubs, writes junctions,
        writes actors, writes deleter, writes shelf, writes report) unless is_replaying;
    Move: move_stubs(reads context, writes streets, writes stubs, writes junctions, reads routes,
        writes halted_buses, writes motion, writes report);
    Move: manoeuvre(reads context, writes streets, writes stubs, writes junctions, reads routes,
        writes hosted, writes planner);
    Move: move_hosted(reads context, writes streets, writes stubs, writes junctions, writes hosted,
        reads routes, reads fleet);
    Move: move_sections(reads context, writes streets, writes stubs, writes junctions);
    Move: slide_dots(reads context, writes streets, writes dots, writes report);
    Move: foresee_dots(reads context, reads motion, reads stubs, reads dots, writes spawner);
    Rank: rank(reads context, reads motion, reads streets, writes stubs, writes ranking,
        writes actors) unless is_replaying;
    Retire: retire(reads context, writes streets, writes stubs, writes junctions, writes actors,
        writes deleter, writes shelf, writes report, writes dots, reads hosted, reads ranking,
        reads catalogue, writes audit) unless is_replaying;
    Spawn: meet_demand(reads context, writes streets, writes stubs, writes junctions, writes actors,
        writes deleter, writes shelf, writes report, reads dots, writes catalogue, writes sources,
        writes minds, writes fleet) unless is_frozen;
    Spawn: spawn(reads context, writes streets, writes stubs, writes junctions, writes dots,
        writes hosted, writes catalogue, writes shelf, writes spawner, writes actors, writes report,
        writes audit, reads fleet) unless is_frozen;
    Spawn: tend_vehicles(reads context, writes streets, writes stubs, writes junctions,
        writes actors, writes deleter, writes shelf, writes report, writes catalogue, writes hosted,
        writes halted_buses, reads routes, writes fleet, writes spawner, writes minds)
        unless is_replaying;
    Spawn: tend_doors(reads context, writes streets, writes stubs, writes junctions, writes actors, writes deleter, writes shelf, writes report, writes catalogue, writes spawner, writes minds, reads audit) unless is_frozen;
    Spawn: conclude_fill(writes context, reads dots, reads stubs, writes report) unless is_frozen;
    AssignTiers: assign_tiers(reads context, writes stubs, writes actors, writes report)
        unless is_replaying;
    AssignTiers: tend_pool(reads context, reads catalogue, writes actors, writes report);
    Think: think(reads context, writes streets, writes stubs, writes junctions, writes hosted,
        writes routes, reads fleet, writes actors, writes minds, writes report) unless is_frozen;
    Think: advise(reads context, reads stubs, reads hosted, reads actors, writes output);
    Publish: write_instances(reads context, reads streets, writes dots, reads stubs, writes output);
    Publish: list_orphans(reads stubs, writes deleter);
    Publish: close_frame(reads context, reads dots, reads stubs, reads actors, reads fleet,
        reads survey, reads output, writes report);
}

passes! {
    REPLICA_PASSES:
    Move: list_due(reads context, writes stubs, writes motion, writes report);
    Spawn: tend_copied_vehicles(reads context, reads streets, reads stubs, reads routes,
        writes shelf, writes report, writes fleet);
}

/// The passes of `PASSES` that a replica leaves to its server.
const SERVER_ONLY: [&str; 7] = [
    "move_stubs",
    "manoeuvre",
    "move_hosted",
    "foresee_dots",
    "tend_vehicles",
    "tend_doors",
    "think",
];

/// The passes of a world or of a replica. They are in order within each phase.
pub(crate) fn passes_of(is_replica: bool) -> impl Iterator<Item = &'static KernelPass> {
    let shared = PASSES.iter().filter(move |pass| !is_replica || !SERVER_ONLY.contains(&pass.name));
    REPLICA_PASSES.iter().filter(move |_| is_replica).chain(shared)
}

fn list_due(context: &Context, stubs: &mut Stubs, motion: &mut Motion, report: &mut Report) {
    motion.list_due(context, stubs, report);
}

fn tend_copied_vehicles(
    context: &Context,
    streets: &Streets,
    stubs: &Stubs,
    routes: &Routes,
    shelf: &mut Shelf,
    report: &mut Report,
    fleet: &mut Fleet,
) {
    fleet.tend_copies(context, streets, stubs, routes, shelf, report);
}

fn observe(
    context: &mut Context,
    streets: &mut Streets,
    dots: &Dots,
    stubs: &Stubs,
    survey: &mut Survey,
) {
    observe::observe(context, streets, dots, stubs, survey);
}

fn advance_clock(context: &mut Context) {
    context.clock.advance(context.view.dt_seconds, context.is_frozen(), context.config.day_speed);
}

fn complete_tokens(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    actors: &mut Actors,
    deleter: &mut Deleter,
    shelf: &mut Shelf,
    report: &mut Report,
) {
    actors.complete_tokens(context, stubs, report);
    let traffic = Traffic { streets, stubs, junctions };
    Retirer { context, traffic, actors, deleter, shelf, report }.end_failed_requests();
}

fn move_stubs(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    routes: &Routes,
    halted_buses: &mut Vec<Handle>,
    motion: &mut Motion,
    report: &mut Report,
) {
    motion.run(context, &mut Traffic { streets, stubs, junctions }, routes, halted_buses, report);
}

fn manoeuvre(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    routes: &Routes,
    hosted: &mut Hosted,
    planner: &mut Planner,
) {
    planner.run(context, &mut Traffic { streets, stubs, junctions }, routes, hosted);
}

fn move_hosted(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    hosted: &mut Hosted,
    routes: &Routes,
    fleet: &Fleet,
) {
    hosted::run(
        context,
        &mut Traffic { streets, stubs, junctions },
        hosted,
        routes,
        &fleet.parking.cars,
    );
}

fn move_sections(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
) {
    crate::movement::sections::run(context, &mut Traffic { streets, stubs, junctions });
}

fn slide_dots(context: &Context, streets: &mut Streets, dots: &mut Dots, report: &mut Report) {
    if context.clock.step > 0 {
        slide::slide(context, streets, dots, report);
    }
}

fn foresee_dots(
    context: &Context,
    motion: &Motion,
    stubs: &Stubs,
    dots: &Dots,
    spawner: &mut Spawner,
) {
    spawner.threats.find(context, motion, stubs, dots);
}

fn rank(
    context: &Context,
    motion: &Motion,
    streets: &Streets,
    stubs: &mut Stubs,
    ranking: &mut Ranking,
    actors: &mut Actors,
) {
    ranking.run(context, &motion.due, streets, stubs, actors);
}

fn retire(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    actors: &mut Actors,
    deleter: &mut Deleter,
    shelf: &mut Shelf,
    report: &mut Report,
    dots: &mut Dots,
    hosted: &Hosted,
    ranking: &Ranking,
    catalogue: &Catalogue,
    audit: &mut Audit,
) {
    let traffic = Traffic { streets, stubs, junctions };
    let retirer = Retirer { context, traffic, actors, deleter, shelf, report };
    let [_, of_stubs] = &catalogue.shares;
    let mut pass = RetirePass { context, retirer, dots, hosted, class_excess: of_stubs.excess() };
    if std::mem::take(&mut pass.retirer.deleter.must_clear_dots) {
        pass.clear_all_dots();
    }
    pass.run(ranking, audit);
}

fn meet_demand(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    actors: &mut Actors,
    deleter: &mut Deleter,
    shelf: &mut Shelf,
    report: &mut Report,
    dots: &Dots,
    catalogue: &mut Catalogue,
    sources: &mut Sources,
    minds: &mut Minds,
    fleet: &mut Fleet,
) {
    shelf.unshelve(&mut Requests { context, stubs, tokens: &mut actors.tokens, report }, streets);
    let traffic = Traffic { streets, stubs, junctions };
    let retirer = Retirer { context, traffic, actors, deleter, shelf, report };
    sources.tend(retirer, dots, catalogue, minds, fleet);
}

fn spawn(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    dots: &mut Dots,
    hosted: &mut Hosted,
    catalogue: &mut Catalogue,
    shelf: &mut Shelf,
    spawner: &mut Spawner,
    actors: &mut Actors,
    report: &mut Report,
    audit: &mut Audit,
    fleet: &Fleet,
) {
    let (traffic, tokens) = (Traffic { streets, stubs, junctions }, &mut actors.tokens);
    let parked_cars = &fleet.parking.cars;
    SpawnPass {
        context,
        traffic,
        dots,
        hosted,
        parked_cars,
        catalogue,
        shelf,
        spawner,
        tokens,
        report,
    }
    .run(audit);
}

fn tend_vehicles(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    actors: &mut Actors,
    deleter: &mut Deleter,
    shelf: &mut Shelf,
    report: &mut Report,
    catalogue: &mut Catalogue,
    hosted: &mut Hosted,
    halted_buses: &mut Vec<Handle>,
    routes: &Routes,
    fleet: &mut Fleet,
    spawner: &mut Spawner,
    minds: &mut Minds,
) {
    let traffic = Traffic { streets, stubs, junctions };
    let mut retirer = Retirer { context, traffic, actors, deleter, shelf, report };
    let occupancy = Occupancy { catalogue, hosted, halted_buses };
    fleet.run(&mut retirer, occupancy, routes, minds, &mut spawner.spawns);
}

fn tend_doors(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    actors: &mut Actors,
    deleter: &mut Deleter,
    shelf: &mut Shelf,
    report: &mut Report,
    catalogue: &mut Catalogue,
    spawner: &mut Spawner,
    minds: &mut Minds,
    audit: &Audit,
) {
    let traffic = Traffic { streets, stubs, junctions };
    let retirer = Retirer { context, traffic, actors, deleter, shelf, report };
    Doors { retirer, catalogue, minds, spawns: &mut spawner.spawns }.run(&audit.turns);
}

fn conclude_fill(context: &mut Context, dots: &Dots, stubs: &Stubs, report: &mut Report) {
    observe::conclude(context, dots, stubs, report);
}

fn assign_tiers(context: &Context, stubs: &mut Stubs, actors: &mut Actors, report: &mut Report) {
    actors.assign(context, stubs, report);
}

fn tend_pool(context: &Context, catalogue: &Catalogue, actors: &mut Actors, report: &mut Report) {
    actors.tend_pool(context, catalogue, report);
}

fn think(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    junctions: &mut Junctions,
    hosted: &mut Hosted,
    routes: &mut Routes,
    fleet: &Fleet,
    actors: &mut Actors,
    minds: &mut Minds,
    report: &mut Report,
) {
    minds.think(
        context,
        &mut Agents { streets, stubs, junctions, hosted, routes, parked_cars: &fleet.parking.cars },
        &mut actors.tokens,
        report,
    );
}

fn advise(context: &Context, stubs: &Stubs, hosted: &Hosted, actors: &Actors, output: &mut Output) {
    output.advise(context, stubs, hosted, actors);
}

fn write_instances(
    context: &Context,
    streets: &Streets,
    dots: &mut Dots,
    stubs: &Stubs,
    output: &mut Output,
) {
    output.publish(context, streets, dots, stubs);
}

fn list_orphans(stubs: &Stubs, deleter: &mut Deleter) {
    deleter.list_orphans(stubs);
}

fn close_frame(
    context: &Context,
    dots: &Dots,
    stubs: &Stubs,
    actors: &Actors,
    fleet: &Fleet,
    survey: &Survey,
    output: &Output,
    report: &mut Report,
) {
    let (stats, first) = (&mut report.stats, context.view.watchers.first());
    (stats.dots, stats.stubs) = (dots.living, stubs.living);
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
