//! Makes signal groups of a light's program. A link goes with the longest phase in which it is green,
//! and the groups keep the order of their phases.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::net::{Connection, Function, Net, Phase};
use crate::key::Key;

pub(super) struct Lights {
    /// For each light and link, its group.
    groups: HashMap<(Key, usize), u8>,
    /// For each junction that has one, its light.
    of_junction: HashMap<Key, Key>,
    /// The places of the connections under a light that holds neither cars nor people.
    pub idle: Vec<usize>,
}

impl Lights {
    pub fn of(net: &Net) -> Self {
        let (mut links, mut of_junction) = (BTreeMap::<Key, Vec<usize>>::new(), HashMap::new());
        let lights_of = |connection: &Connection| connection.signal.map(|(light, _)| light);
        let in_use: BTreeSet<Key> = net
            .connections
            .iter()
            .filter(|connection| is_laid(net, connection))
            .filter_map(lights_of)
            .collect();
        let is_idle = |connection: &Connection| {
            lights_of(connection)
                .is_some_and(|light| net.programs.contains_key(&light) && !in_use.contains(&light))
        };
        let idle =
            (0..net.connections.len()).filter(|&place| is_idle(&net.connections[place])).collect();
        for connection in net
            .connections
            .iter()
            .filter(|connection| is_laid(net, connection) || is_idle(connection))
        {
            if let Some((light, link)) =
                connection.signal.filter(|(light, _)| net.programs.contains_key(light))
            {
                links.entry(light).or_default().push(link);
                of_junction.insert(net.edges[connection.from.0].junctions[1], light);
            }
        }
        let mut groups = HashMap::new();
        for (light, links) in links {
            let phases = &net.programs[&light];
            let is_held = |&link: &usize| phases.iter().any(|phase| !is_green(phase, link));
            // A link that is always green needs no signal, unless the light holds only trams or bicycles.
            let held: Vec<usize> = if links.iter().any(is_held) {
                links.into_iter().filter(is_held).collect()
            } else {
                links
            };
            let chosen: Vec<usize> = held.iter().map(|&link| longest_green(phases, link)).collect();
            let used: Vec<usize> =
                chosen.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
            for (link, phase) in held.into_iter().zip(chosen) {
                groups.insert(
                    (light, link),
                    used.partition_point(|&earlier| earlier < phase) as u8 + 1,
                );
            }
        }
        Self { groups, of_junction, idle }
    }

    /// The junctions that share a light are one to the kernel.
    pub fn junction(&self, junction: Key) -> u64 {
        self.of_junction.get(&junction).map_or(junction, |light| light.named("light")).0.max(1)
    }

    pub fn group(&self, connection: &Connection) -> u8 {
        connection.signal.and_then(|signal| self.groups.get(&signal).copied()).unwrap_or(0)
    }
}

fn is_laid(net: &Net, connection: &Connection) -> bool {
    net.edges[connection.to.0].function == Function::Crossing
        || (net.lane(connection.from).cars && net.lane(connection.to).cars)
}

fn is_green(phase: &Phase, link: usize) -> bool {
    matches!(phase.state.get(link), Some(b'G' | b'g'))
}

/// The first of them, or the first phase of all for a link that is never green.
fn longest_green(phases: &[Phase], link: usize) -> usize {
    let green = phases.iter().enumerate().rev().filter(|(_, phase)| is_green(phase, link));
    green.max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds)).map_or(0, |(place, _)| place)
}
