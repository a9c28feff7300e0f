//! OpenStreetMap import. The readers fill an extract, which is put in order of id; so nothing after
//! that depends on the file's format or the order of its elements.

mod areas;
mod extract;
mod read;

use glam::{DVec2, DVec3};

use crate::key::Key;
use crate::survey::tags::{Highway, Marks, Rule};
use crate::survey::{self, Point, Restriction, Survey, Via};
use crate::{Fault, Map, Options, Progress};
use extract::{Extract, Node, Purpose, Relation, Role, Way};
pub(crate) use read::{is_pbf, read_pbf, read_xml};

pub(crate) const CREDIT: &str = "© OpenStreetMap contributors";

pub(crate) fn import(
    mut extract: Extract,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map, Fault> {
    progress(Progress::new("tracing streets", 0, 0));
    let mut survey = Survey { credit: CREDIT.into(), is_in_degrees: true, ..Survey::default() };
    extract.put_in_order(&mut survey.warnings);
    add_streets(&extract, &mut survey);
    add_places(&extract, &mut survey);
    areas::add(&extract, &mut survey);
    survey.restrictions = extract
        .relations
        .iter()
        .filter_map(|relation| match relation.purpose {
            Purpose::Restriction(rule) => Some(restriction(relation, rule)),
            Purpose::Area(_) => None,
        })
        .collect();
    drop(extract);
    survey.build(options, progress)
}

fn position(node: &Node) -> DVec3 {
    DVec2::from(node.degrees()).extend(0.0)
}

fn node_key(id: i64) -> Key {
    Key(id as u64).named("node")
}

fn add_streets(extract: &Extract, survey: &mut Survey) {
    let highway = |way: &Way| -> Option<Highway> { way.meaning.0.as_ref()?.highway };
    let streets = || extract.ways.iter().filter_map(|way| Some((way, highway(way)?)));
    let ids = streets().flat_map(|(way, _)| &way.nodes);
    let mut used: Vec<&Node> =
        ids.filter_map(|&id| Some(&extract.nodes[extract.find_node(id)?])).collect();
    used.sort_unstable_by_key(|node| node.id);
    used.dedup_by_key(|node| node.id);
    let point = |node: &&Node| Point {
        key: node_key(node.id),
        position: position(node),
        marks: node.marks,
    };
    survey.points = used.iter().map(point).collect();
    let mut cut_ways = 0;
    for (way, highway) in streets() {
        let find = |id: &i64| used.binary_search_by_key(id, |node| node.id).ok();
        let points: Vec<Option<usize>> = way.nodes.iter().map(find).collect();
        cut_ways += usize::from(points.contains(&None));
        let source = survey.add_named_source(format!("way/{}", way.id), way.name());
        survey.add_parts(
            &survey::Way { id: way.id as u64, source, points: Vec::new(), highway },
            &points,
        );
    }

    survey.warnings.count("ways cut where the file lacks their nodes", cut_ways);
}

/// A place that is drawn as an outline is put at the outline's first node.
fn add_places(extract: &Extract, survey: &mut Survey) {
    let nodes =
        extract.nodes.iter().map(|node| (Key(node.id as u64).named("place"), node, node.marks));
    let outlines = extract.ways.iter().filter_map(|way| {
        let marks = way.meaning.0.as_ref()?.marks;
        let first = &extract.nodes[extract.find_node(*way.nodes.first()?)?];
        Some((Key(way.id as u64).named("outline"), first, marks))
    });
    let places = nodes.chain(outlines).filter(|(_, _, marks)| marks.intersects(Marks::PLACES));
    survey.places =
        places.map(|(key, node, marks)| Point { key, position: position(node), marks }).collect();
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
