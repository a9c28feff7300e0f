//! Draws the schedule for Graphviz. An arrow is a dependency that no other path implies.

use std::fmt::Write;

use throng_layouts::bits_of;

use super::{Division, Entry, HostSystem, Role};
use crate::World;
use crate::systems::tables::Tables;

/// What the host's systems and sync points use of the world. "tables" is all that is the host's.
const SYSTEM_EFFECTS: &[(&str, bool)] = &[
    ("context", false),
    ("population", false),
    ("actors", false),
    ("report", false),
    ("tables", false),
];
const SYNC_EFFECTS: &[(&str, bool)] = &[("context", false), ("population", true), ("tables", true)];

const LEGEND: &str = "solid: waits for all of it\\ldashed: follows it chunk by chunk\\l\
    dotted: would wait, but they share no archetype now\\l";

/// From the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bond {
    Latent,
    ByChunk,
    Full,
}

struct Arrow {
    bond: Bond,
    causes: Vec<&'static str>,
}

pub(crate) fn draw(world: &World) -> String {
    let (schedule, mut text) = (&world.schedule, String::new());
    let mut line = |line: std::fmt::Arguments| _ = writeln!(text, "{line}");
    line(format_args!(
        "digraph schedule {{\n  graph [fontname=sans, labeljust=l, label=\"{LEGEND}\"];"
    ));
    line(format_args!(
        "  node [fontname=sans, shape=box, style=filled];\n  edge [fontname=sans, fontsize=10];"
    ));
    let entries: Vec<_> =
        schedule.entries.iter().map(|entry| schedule.describe(entry)).enumerate().collect();
    for phase in entries.chunk_by(|(_, a), (_, b)| a.phase == b.phase) {
        let (first, name) = (phase[0].0, phase[0].1.phase.name());
        line(format_args!("  subgraph cluster_{first} {{\n    label=\"{name}\"; color=gray;"));
        for (index, scheduled) in phase {
            let look = match scheduled.role {
                Role::Kernel => "fillcolor=gainsboro",
                Role::Host => "fillcolor=lightblue",
                Role::Sync => "fillcolor=khaki, shape=oval",
            };
            line(format_args!("    n{index} [label=\"{}\", {look}];", escaped(scheduled.name)));
        }
        line(format_args!("  }}"));
    }

    // For each entry, the strongest bond by which it follows each earlier one.
    let mut reach: Vec<Vec<Option<Bond>>> = Vec::new();
    for (index, entry) in schedule.entries.iter().enumerate() {
        let mut follows = vec![None; index];
        for earlier in (0..index).rev() {
            let arrow = arrow(world, &schedule.entries[earlier], entry);
            let Some(Arrow { bond, causes }) =
                arrow.filter(|arrow| follows[earlier] < Some(arrow.bond))
            else {
                continue;
            };
            follows[earlier] = Some(bond);
            for (known, &further) in follows.iter_mut().zip(&reach[earlier]) {
                *known = (*known).max(further.map(|further| further.min(bond)));
            }
            let style = ["dotted", "dashed", "solid"][bond as usize];
            let label = escaped(&causes.join(", "));
            line(format_args!("  n{earlier} -> n{index} [label=\" {label}\", style={style}];"));
        }
        reach.push(follows);
    }
    text + "}\n"
}

fn arrow(world: &World, earlier: &Entry, later: &Entry) -> Option<Arrow> {
    if let (Entry::System(first, stretch), Entry::System(second, _)) = (earlier, later) {
        let systems = &world.schedule.systems;
        return between_systems(world, &systems[*first], &systems[*second])
            .filter(|_| stretch.contains(second));
    }
    let effects = |entry: &Entry| match entry {
        Entry::Pass(pass) => pass.effects,
        Entry::System(..) => SYSTEM_EFFECTS,
        Entry::Sync(_) => SYNC_EFFECTS,
    };
    let clashes = |&&(part, writes): &&(&str, bool)| {
        effects(earlier).iter().any(|&(other, wrote)| other == part && (writes || wrote))
    };
    let mut causes: Vec<_> = effects(later).iter().filter(clashes).map(|&(part, _)| part).collect();
    let arrow = !causes.is_empty();
    // Every system has the same causes to wait for a pass or a sync point, so they would be noise.
    causes.retain(|_| matches!((earlier, later), (Entry::Pass(_), Entry::Pass(_))));
    arrow.then_some(Arrow { bond: Bond::Full, causes })
}

fn between_systems(world: &World, earlier: &HostSystem, later: &HostSystem) -> Option<Arrow> {
    let (registry, mut causes) = (&world.runtime.registry, Vec::new());
    let message =
        later.effects.receives.filter(|_| earlier.effects.outbox_for(&later.effects).is_some());
    causes.extend(message.map(|number| registry.messages.name(number)));
    let resources = earlier.effects.resources.clash(&later.effects.resources);
    causes.extend(bits_of(resources).map(|number| registry.resources.name(number)));

    let (mut bond, mut columns) = ((!causes.is_empty()).then_some(Bond::Full), 0);
    for (own, by_chunk) in later.accesses() {
        for (its, is_chunked) in earlier.accesses().filter(|(its, _)| own.clash(its) != 0) {
            columns |= own.clash(its);
            bond = bond.max(Some(
                match Tables(world).shapes().any(|shape| own.clashes_in(its, shape)) {
                    false => Bond::Latent,
                    true if by_chunk && is_chunked => Bond::ByChunk,
                    true => Bond::Full,
                },
            ));
        }
    }
    debug_assert!(bond != Some(Bond::ByChunk) || later.division == Division::Chunks);
    causes.extend(bits_of(columns).filter_map(|bit| registry.first_name(1 << bit)));
    bond.map(|bond| Arrow { bond, causes })
}

/// A host's name as the text of a quoted label, in which Graphviz would read `\` and `&`.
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
