//! Converts each light to a signal program. Links that always show the same colour form one signal group.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use throng::Light;
use throng::city::{RightOfWay, SignalPhase, SignalProgram};

use super::nema;
use super::net::{Connection, Function, Net, Phase, Program};
use crate::Warnings;
use crate::key::Key;

// The kernel's limits.
const MIN_PHASE_SECONDS: f32 = 0.01;
const MAX_CYCLE_SECONDS: f32 = 3600.0;
const MAX_PHASES: usize = 1000;

/// The links of one light that are imported, each with whether it belongs to a crossing.
type Links = BTreeMap<usize, bool>;

#[derive(Default)]
pub(super) struct Lights {
    /// For each light and link, its group or zero, and its right of way.
    links: HashMap<(Key, usize), (u8, RightOfWay)>,
    /// For each junction that has one, its light.
    of_junction: HashMap<Key, Key>,
    /// The indices of the connections whose light controls neither cars nor pedestrians.
    pub idle: Vec<usize>,
    pub programs: Vec<SignalProgram>,
}

impl Lights {
    pub fn of(net: &Net, warnings: &mut Warnings) -> Self {
        let signal_of = |connection: &Connection| {
            connection.signal.filter(|(light, _)| net.programs.contains_key(light))
        };
        let laid = net.connections.iter().filter(|connection| is_laid(net, connection));
        let in_use: BTreeSet<Key> = laid.filter_map(signal_of).map(|(light, _)| light).collect();
        let (mut lights, mut links) = (Self::default(), BTreeMap::<Key, Links>::new());
        for (place, connection) in net.connections.iter().enumerate() {
            let Some((light, link)) = signal_of(connection) else { continue };
            lights.idle.extend((!in_use.contains(&light)).then_some(place));
            if is_laid(net, connection) || !in_use.contains(&light) {
                let is_walked = net.edges[connection.to.0].function == Function::Crossing;
                *links.entry(light).or_default().entry(link).or_insert(true) &= is_walked;
                lights.of_junction.insert(net.edges[connection.from.0].junctions[1], light);
            }
        }
        for (light, links) in links {
            lights.add(light, &net.programs[&light], &links, warnings);
        }
        lights
    }

    fn add(&mut self, light: Key, program: &Program, links: &Links, warnings: &mut Warnings) {
        let phases = cycle(program, links, warnings);
        let groups = groups(&phases, links);
        if groups.is_empty() {
            // The light is never green, which would block traffic for ever. Keep it, with guessed times.
            warnings.guessed("times of signals that are never green", 1);
            self.links.extend(links.keys().map(|&link| ((light, link), (1, RightOfWay::Inferred))));
            return;
        }
        for &link in links.keys() {
            let column = column(&phases, link);
            let group = groups.iter().position(|it| *it == column).map_or(0, |it| it as u8 + 1);
            let shows = |letter: u8| phases.iter().any(|it| it.state.get(link) == Some(&letter));
            let is_unheld = group == 0 && column.iter().any(|&it| it != Light::Green);
            let right_of_way = match is_unheld {
                true if shows(b's') => RightOfWay::Stop,
                false if !shows(b'g') && !shows(b'o') => RightOfWay::Priority,
                _ => RightOfWay::GiveWay,
            };
            let is_guess = is_unheld && !shows(b's');
            warnings.guessed("right of way of links that are never green", is_guess.into());
            warnings.unused("turns on red", (group != 0 && shows(b's')).into());
            self.links.insert((light, link), (group, right_of_way));
        }
        let cycle_seconds: f32 = phases.iter().map(|phase| phase.seconds).sum();
        if phases.len() > MAX_PHASES || cycle_seconds > MAX_CYCLE_SECONDS {
            warnings.unused("times of signal cycles of over an hour", 1);
        } else {
            let phases = phases.iter().enumerate().map(|(place, phase)| {
                SignalPhase::new(phase.seconds, groups.iter().map(|column| column[place]).collect())
            });
            let mut planned = SignalProgram::new(junction_of(light), phases.collect());
            planned.offset_seconds = program.offset_seconds;
            self.programs.push(planned);
        }
    }

    /// The kernel's id for a junction. Junctions that share a light get the same id.
    pub fn junction(&self, junction: Key) -> u64 {
        self.of_junction.get(&junction).map_or(junction.0.max(1), |&light| junction_of(light))
    }

    fn link(&self, connection: &Connection) -> Option<(u8, RightOfWay)> {
        self.links.get(&connection.signal?).copied()
    }

    pub fn group(&self, connection: &Connection) -> u8 {
        self.link(connection).map_or(0, |(group, _)| group)
    }

    pub fn right_of_way(&self, connection: &Connection) -> RightOfWay {
        self.link(connection).map_or(connection.right_of_way, |(_, right_of_way)| right_of_way)
    }
}

fn junction_of(light: Key) -> u64 {
    light.named("light").0.max(1)
}

fn is_laid(net: &Net, connection: &Connection) -> bool {
    net.edges[connection.to.0].function == Function::Crossing || net.is_for_cars(connection)
}

/// The phases in the order in which they run.
fn cycle(program: &Program, links: &Links, warnings: &mut Warnings) -> Vec<Phase> {
    let is_actuated = !matches!(&*program.kind, "" | "static");
    warnings.guessed("fixed times for actuated signals", is_actuated.into());
    let nema = (program.kind == "NEMA").then(|| nema::fixed_cycle(program)).flatten();
    let mut phases = nema.unwrap_or_else(|| {
        let followed = follow_next(&program.phases);
        let is_served = |phases: &[Phase], link| column(phases, link).contains(&Light::Green);
        // Also run the phases that only a detector triggers, if some link has no other green.
        let starves =
            |&link: &usize| !is_served(&followed, link) && is_served(&program.phases, link);
        if links.keys().any(starves) { program.phases.clone() } else { followed }
    });
    phases.retain(|phase| phase.seconds >= MIN_PHASE_SECONDS);
    phases
}

/// The loop that the phases settle into, where each is followed by its `next`.
fn follow_next(phases: &[Phase]) -> Vec<Phase> {
    let (mut order, mut place) = (Vec::new(), 0);
    while let Some(phase) = phases.get(place).filter(|_| !order.contains(&place)) {
        order.push(place);
        place =
            phase.next.filter(|&next| next < phases.len()).unwrap_or((place + 1) % phases.len());
    }
    order.into_iter().skip_while(|&it| it != place).map(|it| phases[it].clone()).collect()
}

/// What a link shows in each phase. A light that is off or blinking counts as green.
fn column(phases: &[Phase], link: usize) -> Vec<Light> {
    let light = |phase: &Phase| match phase.state.get(link) {
        Some(b'G' | b'g' | b'O' | b'o') => Light::Green,
        Some(b'y' | b'Y') => Light::Amber,
        _ => Light::Red,
    };
    phases.iter().map(light).collect()
}

/// Each signal group's column: the vehicles' and then the crossings', in order of their longest greens.
fn groups(phases: &[Phase], links: &Links) -> Vec<Vec<Light>> {
    let columns = links.iter().map(|(&link, &is_walked)| (is_walked, column(phases, link)));
    let mut columns: Vec<_> = columns.filter(|it| it.1.contains(&Light::Green)).collect();
    let changes = |(_, column): &(bool, Vec<Light>)| column.iter().any(|&it| it != Light::Green);
    // A link that is always green needs no signal, unless the light stops only trams or bicycles.
    if columns.iter().any(changes) {
        columns.retain(changes);
    }
    columns.sort_by_cached_key(|(is_walked, column)| (*is_walked, longest_green(phases, column)));
    let mut groups = Vec::new();
    for (_, column) in columns {
        if groups.len() < u8::MAX.into() && !groups.contains(&column) {
            groups.push(column);
        }
    }
    groups
}

/// The first of the longest phases in which a link is green.
fn longest_green(phases: &[Phase], column: &[Light]) -> Option<usize> {
    let green = (0..phases.len()).rev().filter(|&place| column[place] == Light::Green);
    green.max_by(|&a, &b| phases[a].seconds.total_cmp(&phases[b].seconds))
}
