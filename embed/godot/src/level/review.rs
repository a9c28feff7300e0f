//! Builds a level's map, and finds the node that each mistake belongs to.

use godot::prelude::*;
use throng::{City, Kind};
use throng_maps::{Builder, Map, MapError};

use super::parts;
use crate::convert::to_godot;

/// A node of a level, with what it adds to the map, or its error.
#[derive(PartialEq)]
pub struct Part {
    pub node: Gd<Node3D>,
    own: Result<Builder, String>,
}

pub struct Review {
    /// Built from the parts that have no errors.
    pub built: Option<(Map, City)>,
    /// Each has the index of its part, or `None` if it is about the level itself.
    pub errors: Vec<(Option<usize>, String)>,
    pub warnings: Vec<(Option<usize>, String)>,
}

/// A part's id is its index plus one.
pub fn parts_under(level: &Gd<Node>) -> Vec<Part> {
    let mut parts = Vec::new();
    for node in level
        .find_children_ex("*")
        .type_("Node3D")
        .owned(false)
        .done()
        .iter_shared()
        .map(Gd::cast::<Node3D>)
    {
        let mut own = Builder::default();
        if let Some(outcome) = parts::add(&node, parts.len() as u64 + 1, &mut own) {
            parts.push(Part { node, own: outcome.map(|()| own).map_err(|it| it.to_string()) });
        }
    }
    parts
}

fn build<'a>(
    parts: impl IntoIterator<Item = &'a Builder>,
    keep_left: bool,
) -> Result<(Map, City), MapError> {
    let mut all = Builder::default();
    all.keep_left = keep_left;
    for part in parts {
        macro_rules! merge {
            ($($list:ident)*) => { $(all.$list.extend_from_slice(&part.$list);)* };
        }
        merge!(splines signals stop_signs give_way_signs walk_areas work_points spots buildings doors routes cycleways);
    }
    let mut map = all.build()?;
    map.plan.all_modes = true;
    let city = map.bake()?;
    Ok((map, city))
}

pub fn review(parts: &[Part], keep_left: bool) -> Review {
    let mut review = Review { built: None, errors: Vec::new(), warnings: Vec::new() };
    let mut valid = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        match &part.own {
            Ok(own) => valid.push((index, own)),
            Err(error) => review.errors.push((Some(index), error.clone())),
        }
    }
    let all = |parts: &[(usize, &Builder)]| build(parts.iter().map(|it| it.1), keep_left);
    let built = all(&valid).or_else(|_| {
        // Find the faulty parts: build each road alone, and each other part together with the valid roads.
        let (mut roads, mut others): (Vec<_>, Vec<_>) =
            valid.iter().partition(|it| !it.1.splines.is_empty());
        let mut passes = |(index, own): &(usize, &Builder), roads: &[(usize, &Builder)]| {
            let error = build(roads.iter().map(|it| it.1).chain([*own]), keep_left).err();
            error.map(|it| review.errors.push((Some(*index), it.to_string()))).is_none()
        };
        roads.retain(|it| passes(it, &[]));
        others.retain(|it| roads.is_empty() || passes(it, &roads));
        valid = [roads, others].concat();
        all(&valid)
    });
    match built {
        Err(_) if valid.iter().all(|it| it.1.splines.is_empty() && it.1.walk_areas.is_empty()) => {
            review.errors.push((None, "the level needs a ThrongRoad or a ThrongArea".into()))
        }
        Err(error) => review.errors.push((None, error.to_string())),
        Ok((map, city)) => {
            review.warnings = findings(&map, &city, parts, &valid);
            review.built = Some((map, city));
        }
    }
    review
}

fn findings(
    map: &Map,
    city: &City,
    parts: &[Part],
    valid: &[(usize, &Builder)],
) -> Vec<(Option<usize>, String)> {
    let mut found: Vec<_> = map.warnings.iter().map(|it| (None, it.clone())).collect();
    for &(index, own) in valid {
        let id = index as u64 + 1;
        let is_beside_road = |&at: &[f64; 3]| city.nearest_lane(at, Kind::Vehicle, 35.0).is_some();
        let lost = match () {
            () if !own.routes.is_empty() && city.lines().iter().all(|it| it.line().id != id) => {
                "no vehicle can follow this line: draw it along the roads, in the direction of traffic"
            }
            () if !own
                .signals
                .iter()
                .chain(&own.stop_signs)
                .chain(&own.give_way_signs)
                .all(is_beside_road) =>
            {
                "there is no road near this signal"
            }
            () => continue,
        };
        found.push((Some(index), lost.into()));
    }
    for finding in map.check().unwrap_or_default() {
        let at = to_godot(finding.position);
        let of_road = finding
            .sources
            .iter()
            .find_map(|it| it.strip_prefix("spline/")?.parse::<usize>().ok()?.checked_sub(1));
        let apart_m = |index: &usize| parts[*index].node.get_global_position().distance_to(at);
        let places = valid.iter().filter(|it| it.1.splines.is_empty()).map(|it| it.0);
        let nearest = places.min_by(|a, b| apart_m(a).total_cmp(&apart_m(b)));
        let owner = nearest.filter(|it| apart_m(it) < 2.0).or(of_road).or(nearest);
        found.push((
            owner,
            format!("{}, at ({:.0}, {:.0}, {:.0})", finding.detail, at.x, at.y, at.z),
        ));
    }
    found
}
