//! OpenStreetMap import. The readers fill an extract, which is sorted by id, so no later step depends on the
//! file's format or element order.

mod areas;
mod barriers;
mod element;
mod extract;
mod kind;
mod modes;
mod order;
mod read;
mod unused;

use glam::{DVec2, DVec3};

use crate::key::Key;
use crate::survey::tags::{Highway, Marks, Rule};
use crate::survey::{self, Point, Restriction, Survey, Via};
use crate::{Fault, Map, Options, Progress};
use element::{Role, Type};
use extract::{Extract, Node, Place, Purpose, Relation, Way};
pub(crate) use kind::MainTag;
pub(crate) use read::{DIFF, is_json, is_opl, is_pbf, read_json, read_opl, read_pbf, read_xml};
use unused::Used;

pub(crate) const CREDIT: &str = "© OpenStreetMap contributors";

pub(crate) fn import(
    mut extract: Extract,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map, Fault> {
    progress(Progress::new("tracing streets", 0, 0));
    let mut survey = Survey { credit: CREDIT.into(), is_in_degrees: true, ..Survey::default() };
    order::put_in_order(&mut extract, &mut survey.warnings);
    survey
        .warnings
        .count("remarks from the server, so the data may be incomplete", extract.remarks);
    if extract.ends_within_a_line {
        survey.warnings.push("the last line has no line end, so the file may be cut short");
    }
    let mut used = Used::new();
    add_streets(&extract, &mut survey, &mut used);
    add_places(&extract, &mut survey, &mut used);
    areas::add(&extract, &mut survey, &mut used);
    barriers::add(&extract, &mut survey, &mut used);
    modes::add(&extract, &mut survey, &mut used);
    for relation in &extract.relations {
        if let Purpose::Restriction(rule) = relation.purpose {
            survey.restrictions.push(restriction(relation, rule));
            used.insert((Type::Relation, relation.id));
        }
    }
    if survey.ways.is_empty() && !survey.areas.iter().any(|area| area.usage.is_square()) {
        return Err(cause_of_no_streets(&extract));
    }
    unused::count(&extract, &used, &mut survey.warnings);
    drop(extract);
    survey.build(options, progress)
}

fn cause_of_no_streets(extract: &Extract) -> Fault {
    let streets = || extract.ways.iter().filter(|way| highway(way).is_some());
    let nodes = || streets().flat_map(|way| &way.nodes);
    let has_centre = |way: &Way| way.meaning.0.as_ref().is_some_and(|it| it.centre.is_some());
    let is_described = nodes().next().is_some() || streets().any(has_centre);
    let cause = if extract.remarks > 0 {
        "the server returned no streets; its remark in the file gives the reason"
    } else if is_described && nodes().all(|&id| extract.find_node(id).is_none()) {
        "the file has no positions for its streets' nodes; end an Overpass query with `out geom;`"
    } else {
        return Fault::NoStreets;
    };
    Fault::Invalid(cause.into())
}

fn highway(way: &Way) -> Option<Highway> {
    way.meaning.0.as_ref()?.highway
}

fn position(place: Place) -> DVec3 {
    DVec2::from(extract::degrees(place)).extend(0.0)
}

fn node_key(id: i64) -> Key {
    Key(id as u64).named("node")
}

fn add_streets(extract: &Extract, survey: &mut Survey, used: &mut Used) {
    let streets = || extract.ways.iter().filter_map(|way| Some((way, highway(way)?)));
    let ids = streets().flat_map(|(way, _)| &way.nodes);
    let mut nodes: Vec<&Node> =
        ids.filter_map(|&id| Some(&extract.nodes[extract.find_node(id)?])).collect();
    nodes.sort_unstable_by_key(|node| node.id);
    nodes.dedup_by_key(|node| node.id);
    let point = |node: &&Node| Point {
        key: node_key(node.id),
        position: position(node.place),
        marks: node.marks,
    };
    survey.points = nodes.iter().map(point).collect();
    let marked = nodes.iter().filter(|node| !node.marks.is_empty());
    used.extend(marked.map(|node| (Type::Node, node.id)));
    let mut cut_ways = 0;
    for (way, highway) in streets() {
        let find = |id: &i64| nodes.binary_search_by_key(id, |node| node.id).ok();
        let points: Vec<Option<usize>> = way.nodes.iter().map(find).collect();
        cut_ways += usize::from(points.contains(&None));
        let source = survey.add_named_source(format!("way/{}", way.id), way.name());
        let parts_before = survey.ways.len();
        survey.add_parts(
            &survey::Way { id: way.id as u64, source, points: Vec::new(), highway },
            &points,
        );
        used.extend((survey.ways.len() > parts_before).then_some((Type::Way, way.id)));
    }
    survey.warnings.count("ways cut where the file lacks their nodes", cut_ways);
}

/// A place that is drawn as an outline is put at the outline's first node, or else at its centre.
fn add_places(extract: &Extract, survey: &mut Survey, used: &mut Used) {
    let first_place =
        |way: &Way| Some(extract.nodes[extract.find_node(*way.nodes.first()?)?].place);
    let nodes = extract.nodes.iter().map(|node| (Type::Node, node.id, node.place, node.marks));
    let outlines = extract.ways.iter().filter_map(|way| {
        let meaning = way.meaning.0.as_ref()?;
        Some((Type::Way, way.id, first_place(way).or(meaning.centre)?, meaning.marks))
    });
    let multipolygons = extract.relations.iter().filter_map(|relation| {
        let (Purpose::Place(marks, centre) | Purpose::Area(_, marks, centre)) = relation.purpose
        else {
            return None;
        };
        let mut outer = relation.members.iter().filter(|it| it.is_way && it.role == Role::Outer);
        let place = outer.find_map(|member| first_place(extract.find_way(member.id)?));
        Some((Type::Relation, relation.id, place.or(centre)?, marks))
    });
    let all = nodes.chain(outlines).chain(multipolygons);
    for (of_type, id, place, marks) in all.filter(|(.., marks)| marks.intersects(Marks::PLACES)) {
        let key = Key(id as u64).named(match of_type {
            Type::Node => "place",
            Type::Way => "outline",
            Type::Relation => "outlines",
        });
        survey.places.push(Point { key, position: position(place), marks });
        used.insert((of_type, id));
    }
}

fn restriction(relation: &Relation, rule: Rule) -> Restriction {
    let members = |role, is_way| {
        relation.members.iter().filter(move |member| (member.role, member.is_way) == (role, is_way))
    };
    let ways = |role| members(role, true).map(|member| member.id as u64).collect();
    let via = members(Role::Via, false)
        .next()
        .map_or_else(|| Via::Ways(ways(Role::Via)), |node| Via::Point(node_key(node.id)));
    Restriction { from: ways(Role::From), via, to: ways(Role::To), rule }
}
