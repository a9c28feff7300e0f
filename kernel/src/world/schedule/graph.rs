//! Draws the schedule for Graphviz. An arrow is a dependency that no other path implies.

use std::fmt;
use std::fmt::Write;

use throng_layouts::bits_of;

use super::{Entry, Role, Schedule};
use crate::World;
use crate::ecs::job::{Division, HostSystem};
use crate::ecs::systems::tables::Tables;

/// Passes and sync points are this wide, so that the arrow between two of them does not cross the
/// phase's name.
const BAR_INCHES: f32 = 3.2;

const PASS_LEGEND: &str = "outline: a phase\\lgrey: a pass of the kernel\\l\
    arrow: waits for all of it; names what they share\\l";
const HOST_LEGEND: &str = "dashed: follows it chunk by chunk\\l\
    dotted: would wait, but they share no archetype now\\l\
    blue: a system of the host\\lyellow: a sync point\\l";

/// The strength of a dependency, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependency {
    Latent,
    ByChunk,
    Full,
}

struct Arrow {
    dependency: Dependency,
    causes: Vec<&'static str>,
}

pub(crate) fn draw(world: &World) -> String {
    let mut text = String::new();
    write_graph(&mut text, world).expect("writing to a string cannot fail");
    text
}

fn write_graph(text: &mut String, world: &World) -> fmt::Result {
    let host_legend = if world.schedule.systems.is_empty() { "" } else { HOST_LEGEND };
    writeln!(text, "digraph schedule {{")?;
    writeln!(text, "  graph [fontname=sans, fontsize=11, labeljust=l, ranksep=0.3];")?;
    writeln!(text, "  label=\"\\l{PASS_LEGEND}{host_legend}\";")?;
    writeln!(text, "  node [fontname=sans, shape=box, style=filled, height=0.35];")?;
    writeln!(text, "  edge [fontname=sans, fontsize=10];")?;
    write_phases(text, &world.schedule)?;
    write_arrows(text, world)?;
    writeln!(text, "}}")
}

fn write_phases(text: &mut String, schedule: &Schedule) -> fmt::Result {
    let entries: Vec<_> =
        schedule.entries.iter().map(|entry| schedule.describe(entry)).enumerate().collect();
    for phase in entries.chunk_by(|(_, a), (_, b)| a.phase == b.phase) {
        let (first, name) = (phase[0].0, phase[0].1.phase.name());
        writeln!(text, "  subgraph cluster_{first} {{\n    label=\"{name}\"; color=gray;")?;
        for (index, scheduled) in phase {
            write!(text, "    n{index} [label=\"{}\", ", escaped(scheduled.name))?;
            match scheduled.role {
                Role::Kernel => writeln!(text, "fillcolor=gainsboro, width={BAR_INCHES}];"),
                Role::Host => writeln!(text, "fillcolor=lightblue];"),
                Role::Sync => writeln!(text, "fillcolor=khaki, shape=oval, width={BAR_INCHES}];"),
            }?;
        }
        writeln!(text, "  }}")?;
    }
    Ok(())
}

fn write_arrows(text: &mut String, world: &World) -> fmt::Result {
    let entries = &world.schedule.entries;
    // For each entry, the strongest dependency by which it follows each earlier one.
    let mut reach: Vec<Vec<Option<Dependency>>> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let mut follows = vec![None; index];
        for earlier in (0..index).rev() {
            let arrow = arrow(world, &entries[earlier], entry);
            let Some(Arrow { dependency, causes }) =
                arrow.filter(|arrow| follows[earlier] < Some(arrow.dependency))
            else {
                continue;
            };
            follows[earlier] = Some(dependency);
            for ((known, &further), origin) in follows.iter_mut().zip(&reach[earlier]).zip(entries)
            {
                // A pass or a sync point is over before the first chunk that follows it starts.
                let is_over =
                    dependency == Dependency::ByChunk && !matches!(origin, Entry::System(..));
                *known =
                    (*known).max(if is_over { further } else { further.min(Some(dependency)) });
            }
            let style = ["dotted", "dashed", "solid"][dependency as usize];
            let label = escaped(&causes.join(", "));
            writeln!(text, "  n{earlier} -> n{index} [label=\" {label}\", style={style}];")?;
        }
        reach.push(follows);
    }
    Ok(())
}

/// Only the host's systems of one stretch can overlap. Everything else runs in order, whatever it
/// shares.
fn arrow(world: &World, earlier: &Entry, later: &Entry) -> Option<Arrow> {
    let causes = match (earlier, later) {
        (Entry::System(first, stretch), Entry::System(second, _)) if stretch.contains(second) => {
            let systems = &world.schedule.systems;
            return between_systems(world, &systems[*first], &systems[*second]);
        }
        (Entry::Pass(first), Entry::Pass(second)) => {
            let clashes = |&&(part, writes): &&(&str, bool)| {
                first.effects.iter().any(|&(other, wrote)| other == part && (writes || wrote))
            };
            second.effects.iter().filter(clashes).map(|&(part, _)| part).collect()
        }
        _ => Vec::new(),
    };
    Some(Arrow { dependency: Dependency::Full, causes })
}

fn between_systems(world: &World, earlier: &HostSystem, later: &HostSystem) -> Option<Arrow> {
    let (registry, mut causes) = (&world.runtime.registry, Vec::new());
    let message =
        later.effects.receives.filter(|_| earlier.effects.outbox_for(&later.effects).is_some());
    causes.extend(message.map(|number| registry.messages.name(number)));
    let resources = earlier.effects.resources.clash(&later.effects.resources);
    causes.extend(bits_of(resources).map(|number| registry.resources.name(number)));

    let (mut dependency, mut columns) = ((!causes.is_empty()).then_some(Dependency::Full), 0);
    for (own, by_chunk) in later.accesses() {
        for (its, is_chunked) in earlier.accesses().filter(|(its, _)| own.clash(its) != 0) {
            columns |= own.clash(its);
            dependency = dependency.max(Some(
                match Tables(world.scope()).shapes().any(|shape| own.clashes_in(its, shape)) {
                    false => Dependency::Latent,
                    true if by_chunk && is_chunked => Dependency::ByChunk,
                    true => Dependency::Full,
                },
            ));
        }
    }
    debug_assert!(dependency != Some(Dependency::ByChunk) || later.division == Division::Chunks);
    causes.extend(bits_of(columns).filter_map(|bit| registry.first_name(1 << bit)));
    dependency.map(|dependency| Arrow { dependency, causes })
}

/// Escapes a host's name for a quoted label, in which Graphviz would interpret `\` and `&`.
fn escaped(name: &str) -> String {
    let mut text = String::new();
    for character in name.chars() {
        match character {
            '"' | '\\' => text.extend(['\\', character]),
            '&' => text.push_str("&amp;"),
            _ if character.is_control() => text.push(char::REPLACEMENT_CHARACTER),
            _ => text.push(character),
        }
    }
    text
}
