//! Converts a NEMA controller to a fixed cycle. Its rings run in parallel, each phase for its maximum green
//! time, and they cross each barrier together.

use std::collections::BTreeMap;

use super::net::{Phase, Program};

/// A light's state letters, from most to least permissive.
const STRONGEST_FIRST: &[u8] = b"GgOoyYs";

/// A phase of one ring, with the times at which it starts, turns amber and turns red.
struct Slot<'a> {
    phase: &'a Phase,
    times: [f32; 3],
}

/// Returns `None` if the rings name no phases.
pub(super) fn fixed_cycle(program: &Program) -> Option<Vec<Phase>> {
    let list = |key: &str| {
        let names = program.parameters.get(key).into_iter().flat_map(|names| names.split(','));
        Vec::from_iter(names.map(str::trim))
    };
    let by_name: BTreeMap<&str, &Phase> = program.phases.iter().map(|it| (&*it.name, it)).collect();
    let barriers = ["barrierPhases", "barrier2Phases", "coordinatePhases"].map(list).concat();
    let rings = ["ring1", "ring2"].map(|key| {
        let named = list(key).into_iter().take(program.phases.len() + 8);
        Vec::from_iter(named.filter_map(|name| by_name.get(name).copied()))
    });
    let mut sides =
        rings.each_ref().map(|ring| ring.split_inclusive(|it| barriers.contains(&&*it.name)));
    let (mut slots, mut cycle) = (Vec::new(), 0.0);
    while let parts @ ([Some(_), _] | [_, Some(_)]) = sides.each_mut().map(Iterator::next) {
        let split =
            |phase: &&Phase| phase.longest_seconds + phase.amber_seconds + phase.red_seconds;
        let lengths = parts.into_iter().flatten().map(|part| part.iter().map(split).sum());
        let barrier = cycle + lengths.fold(0.0, f32::max);
        for part in parts.into_iter().flatten() {
            let mut start = cycle;
            for (place, phase) in part.iter().enumerate() {
                // The ring that gets to the barrier first waits there in green.
                let end = if place + 1 == part.len() { barrier } else { start + split(phase) };
                let red = end - phase.red_seconds;
                slots.push(Slot { phase, times: [start, red - phase.amber_seconds, red] });
                start = end;
            }
        }
        cycle = barrier;
    }
    let mut times: Vec<f32> = slots.iter().flat_map(|slot| slot.times).chain([cycle]).collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    let phase = |span: &[f32]| Phase {
        seconds: span[1] - span[0],
        state: state_at(&slots, span[0]),
        ..Phase::default()
    };
    let mut phases: Vec<Phase> = times.windows(2).map(phase).collect();
    // The offset of a coordinated controller counts from the first of its main phases.
    let main = [list("coordinatePhases"), list("barrier2Phases")].concat();
    if program.parameters.get("coordinate-mode").is_some_and(|it| it.eq_ignore_ascii_case("true")) {
        let starts = slots.iter().filter(|slot| main.contains(&&*slot.phase.name));
        let start = starts.map(|slot| slot.times[0]).reduce(f32::min).unwrap_or(0.0);
        let first = times.partition_point(|&time| time < start).min(phases.len());
        phases.rotate_left(first);
    }
    (!phases.is_empty()).then_some(phases)
}

fn state_at(slots: &[Slot], time: f32) -> Vec<u8> {
    let links = slots.iter().map(|slot| slot.phase.state.len()).max().unwrap_or(0);
    let running: Vec<&Slot> =
        slots.iter().filter(|it| (it.times[0]..it.times[2]).contains(&time)).collect();
    let letter = |link: usize| {
        let letters = running.iter().filter_map(|slot| match slot.phase.state.get(link)? {
            b'G' | b'g' if time >= slot.times[1] => Some(b'y'),
            &letter => Some(letter),
        });
        let strength = |letter| STRONGEST_FIRST.iter().position(|&known| known == letter);
        letters.filter_map(strength).min().map_or(b'r', |place| STRONGEST_FIRST[place])
    };
    (0..links).map(letter).collect()
}
