//! Reads a `.net.xml` file. Its elements may come in any order.

use std::collections::BTreeMap;

use glam::DVec3;
use quick_xml::events::BytesStart;
use throng::city::RightOfWay;

use super::net::{Address, Connection, Edge, Function, Lane, Net, Phase, Program};
use crate::error::quotable;
use crate::key::Key;
use crate::open::UNKNOWN_KIND;
use crate::xml::{Reader, Value, Visitor, attributes, number};
use crate::{Fault, Warnings};

/// Points and elements together.
const MAX_PARTS: usize = 40_000_000;
const MAX_LANES_IN_EDGE: usize = 64;
const MAX_PHASES: usize = 250;
/// Keeps sums of times finite.
const MAX_PHASE_SECONDS: f32 = 1.0e6;
const DEFAULT_WIDTH_M: f32 = 3.2;

pub(super) fn read(reader: Reader, warnings: &mut Warnings) -> Result<Net, Fault> {
    let mut document = Document::default();
    reader.visit(&mut document)?;
    let Document { mut net, connections, programs, .. } = document;
    net.edges.sort_by(|a, b| a.id.cmp(&b.id));
    if let Some(pair) = net.edges.windows(2).find(|pair| pair[0].id == pair[1].id) {
        return Err(Fault::damaged(format_args!("there are two edges \"{}\"", pair[0].id)));
    }
    let find = |(edge, lane): &(String, usize)| -> Option<Address> {
        let place = net.edges.binary_search_by(|known| known.id.cmp(edge)).ok()?;
        (*lane < net.edges[place].lanes.len()).then_some((place, *lane))
    };
    let resolve = |named: &Named| {
        let Named { signal, is_turnaround, right_of_way, cars, .. } = *named;
        let (from, to, via) =
            (find(&named.from)?, find(&named.to)?, named.via.as_ref().and_then(find));
        Some(Connection { from, to, via, signal, is_turnaround, right_of_way, cars })
    };
    net.connections = connections.iter().filter_map(resolve).collect();
    warnings.count(
        "connections of lanes that are not in the file, left out",
        connections.len() - net.connections.len(),
    );
    net.connections.sort_by_key(|connection| (connection.from, connection.to));
    net.connections.dedup_by_key(|connection| (connection.from, connection.to));
    // In this order, the program "0" replaces any other.
    let count = programs.len();
    net.programs = programs.into_iter().map(|((light, ..), program)| (light, program)).collect();
    warnings.unused("further programs of a signal", count - net.programs.len());
    net.programs.retain(|_, program| program.kind != "off" && !program.phases.is_empty());
    Ok(net)
}

/// A connection, by the ids of its edges.
struct Named {
    from: (String, usize),
    to: (String, usize),
    via: Option<(String, usize)>,
    signal: Option<(Key, usize)>,
    is_turnaround: bool,
    right_of_way: RightOfWay,
    cars: bool,
}

/// A light, whether the program is "0", and the program's id.
type ProgramId = (Key, bool, String);

#[derive(Default)]
enum Parent {
    Edge,
    Program(ProgramId),
    #[default]
    Other,
}

#[derive(Default)]
struct Document {
    net: Net,
    connections: Vec<Named>,
    programs: BTreeMap<ProgramId, Program>,
    parent: Parent,
    parts: usize,
}

impl Visitor for Document {
    fn open(&mut self, depth: usize, tag: &BytesStart) -> Result<(), Fault> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err(Fault::PastLimit("a network has at most 40 million elements and points"));
        }
        match (depth, tag.local_name().as_ref(), &self.parent) {
            (1, "net", _) => {
                let [left] = attributes(tag, ["lefthand"])?;
                self.net.keeps_left = matches!(left.as_deref(), Some("true" | "1"));
            }
            (1, ..) => return Err(UNKNOWN_KIND),
            (2, name, _) => self.parent = self.add_child_of_root(name, tag)?,
            (3, "lane", Parent::Edge) => self.add_lane(tag)?,
            (3, "phase", Parent::Program(id)) => {
                let phases = &mut self.programs.entry(id.clone()).or_default().phases;
                if phases.len() == MAX_PHASES {
                    return Err(Fault::PastLimit("a signal program has at most 250 phases"));
                }
                phases.push(phase(tag)?);
            }
            (3, "param", Parent::Program(id)) => {
                let [key, value] = attributes(tag, ["key", "value"])?.map(text);
                self.programs.entry(id.clone()).or_default().parameters.insert(key, value);
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, _: usize) -> Result<(), Fault> {
        Ok(())
    }
}

impl Document {
    fn add_child_of_root(&mut self, name: &str, tag: &BytesStart) -> Result<Parent, Fault> {
        match name {
            "edge" => return self.add_edge(tag),
            "tlLogic" => {
                let [light, name, kind, offset] =
                    attributes(tag, ["id", "programID", "type", "offset"])?.map(text);
                let offset_seconds = match &*offset {
                    "" | "begin" => 0.0,
                    offset => seconds(offset, "offset")?,
                };
                let id = (key(&light), name == "0", name);
                self.programs
                    .insert(id.clone(), Program { kind, offset_seconds, ..Program::default() });
                return Ok(Parent::Program(id));
            }
            "connection" => self.connections.push(connection(tag)?),
            "location" => {
                let [offset, projection] = attributes(tag, ["netOffset", "projParameter"])?;
                self.net.offset =
                    offset.and_then(|offset| point(&offset)).unwrap_or_default().truncate();
                self.net.projection = text(projection);
            }
            "junction" => {
                let [id, kind, fringe] = attributes(tag, ["id", "type", "fringe"])?.map(text);
                self.net.fringe.extend((kind == "dead_end" || fringe == "outer").then(|| key(&id)));
            }
            "roundabout" => {
                let [edges] = attributes(tag, ["edges"])?.map(text);
                self.net.circling.extend(edges.split_whitespace().map(key));
            }
            _ => {}
        }
        Ok(Parent::Other)
    }

    fn add_edge(&mut self, tag: &BytesStart) -> Result<Parent, Fault> {
        let [id, function, class, from, to] =
            attributes(tag, ["id", "function", "type", "from", "to"])?.map(text);
        let function = match function.as_str() {
            "" | "normal" => Function::Normal,
            "internal" => Function::Internal,
            "crossing" => Function::Crossing,
            "walkingarea" => Function::WalkingArea,
            _ => return Ok(Parent::Other),
        };
        // The id of an edge within a junction is `:JUNCTION_NUMBER`.
        let within = id
            .strip_prefix(':')
            .and_then(|id| id.rsplit_once('_'))
            .map_or("", |(junction, _)| junction);
        let junctions =
            if function == Function::Normal { [key(&from), key(&to)] } else { [key(within); 2] };
        self.net.edges.push(Edge { id, function, class, junctions, lanes: Vec::new() });
        Ok(Parent::Edge)
    }

    fn add_lane(&mut self, tag: &BytesStart) -> Result<(), Fault> {
        let Some(edge) = self.net.edges.last_mut() else { return Ok(()) };
        if edge.lanes.len() == MAX_LANES_IN_EDGE {
            return Err(Fault::PastLimit("an edge has at most 64 lanes"));
        }
        let [shape, speed, width, allow, disallow] =
            attributes(tag, ["shape", "speed", "width", "allow", "disallow"])?;
        let owner = format_args!("a lane of edge \"{}\"", edge.id);
        let shape: Option<Vec<DVec3>> = text(shape).split_whitespace().map(point).collect();
        let mut shape = shape
            .filter(|shape| !shape.is_empty())
            .ok_or_else(|| Fault::damaged(format_args!("{owner} has no valid shape")))?;
        shape.resize(shape.len().max(2), shape[0]);
        self.parts += shape.len();
        let speed_mps: f32 = number(speed, "speed", owner)?;
        let width_m: f32 =
            if width.is_some() { number(width, "width", owner)? } else { DEFAULT_WIDTH_M };
        if speed_mps.is_nan() || width_m.is_nan() {
            return Err(Fault::damaged(format_args!(
                "the speed or width of {owner} is not a number"
            )));
        }
        let permissions = Permissions([allow, disallow].map(text));
        edge.lanes.push(Lane {
            key: key(&edge.id).with(edge.lanes.len() as u64),
            shape,
            width_m: if width_m > 0.0 { width_m.clamp(0.5, 50.0) } else { DEFAULT_WIDTH_M },
            speed_mps: speed_mps.clamp(0.5, 100.0),
            cars: permissions.allow_cars(),
            is_for_deliveries: !permissions.allow("passenger"),
            buses: permissions.allow("bus"),
            bicycles: permissions.allow("bicycle"),
            trams: permissions.0[0].split_whitespace().any(|class| class == "tram"),
            people: permissions.allow("pedestrian"),
        });
        Ok(())
    }
}

/// The classes of vehicle that `allow` and `disallow` list.
struct Permissions([String; 2]);

impl Permissions {
    fn allow(&self, class: &str) -> bool {
        let [allow, disallow] = &self.0;
        let names =
            |list: &str| list.split_whitespace().any(|named| named == class || named == "all");
        if allow.trim().is_empty() { !names(disallow) } else { names(allow) }
    }

    /// netconvert restricts service roads to `delivery`. A lane that also allows buses is a bus lane.
    fn allow_cars(&self) -> bool {
        self.allow("passenger") || (self.allow("delivery") && !self.allow("bus"))
    }
}

/// Reads seconds, or a time such as `1:30:00`.
fn seconds(value: &str, name: &str) -> Result<f32, Fault> {
    let mut parts = value.rsplit(':').zip([1.0, 60.0, 3600.0, 86_400.0]);
    let sum = parts
        .try_fold(0.0, |sum, (part, unit)| Some(sum + part.trim().parse::<f32>().ok()? * unit));
    sum.filter(|sum: &f32| sum.is_finite()).ok_or_else(|| {
        Fault::damaged(format_args!(
            "the {name} \"{}\" of a signal program is not a time",
            quotable(value)
        ))
    })
}

fn phase(tag: &BytesStart) -> Result<Phase, Fault> {
    let [duration, state, next, name, longest, amber, red] =
        attributes(tag, ["duration", "state", "next", "name", "maxDur", "yellow", "red"])?
            .map(text);
    let duration = seconds(&duration, "duration")?;
    let optional = |value: &str, name, default: f32| {
        Ok::<_, Fault>(
            if value.is_empty() { default } else { seconds(value, name)? }
                .clamp(0.0, MAX_PHASE_SECONDS),
        )
    };
    Ok(Phase {
        seconds: duration,
        state: state.into_bytes(),
        next: next.split_whitespace().next().and_then(|next| next.parse().ok()),
        name,
        longest_seconds: optional(&longest, "maxDur", duration)?,
        amber_seconds: optional(&amber, "yellow", 0.0)?,
        red_seconds: optional(&red, "red", 0.0)?,
    })
}

fn connection(tag: &BytesStart) -> Result<Named, Fault> {
    let [from, to, from_lane, to_lane, via, light, link, direction] =
        attributes(tag, ["from", "to", "fromLane", "toLane", "via", "tl", "linkIndex", "dir"])?;
    let (from, to) = (text(from), text(to));
    let owner = format_args!("the connection from \"{from}\"");
    let (from_lane, to_lane) =
        (number(from_lane, "fromLane", owner)?, number(to_lane, "toLane", owner)?);
    let via = via.and_then(|via| {
        via.rsplit_once('_').and_then(|(edge, lane)| Some((edge.into(), lane.parse().ok()?)))
    });
    let signal =
        light.zip(link).and_then(|(light, link)| Some((key(&light), link.trim().parse().ok()?)));
    let is_turnaround = matches!(direction.as_deref(), Some("t" | "T"));
    let [state, allow, disallow] = attributes(tag, ["state", "allow", "disallow"])?.map(text);
    let right_of_way = match &*state {
        "M" | "O" | "G" => RightOfWay::Priority,
        // `=` yields to the right.
        "m" | "=" | "o" | "g" => RightOfWay::GiveWay,
        "s" | "w" => RightOfWay::Stop,
        // At a zipper, `Z`, the lanes take turns.
        _ => RightOfWay::Inferred,
    };
    let cars = Permissions([allow, disallow]).allow_cars();
    let (from, to) = ((from, from_lane), (to, to_lane));
    Ok(Named { from, to, via, signal, is_turnaround, right_of_way, cars })
}

fn key(id: &str) -> Key {
    Key::of_text(id)
}

fn text(value: Value) -> String {
    value.unwrap_or_default().into_owned()
}

fn point(text: &str) -> Option<DVec3> {
    let mut numbers = text.split(',').map(|number| number.trim().parse::<f64>().ok());
    let point =
        DVec3::new(numbers.next()??, numbers.next()??, numbers.next().unwrap_or(Some(0.0))?);
    point.is_finite().then_some(point)
}
