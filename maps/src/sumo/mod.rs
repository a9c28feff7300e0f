//! SUMO networks. They hold finished lanes, so nothing is laid out: lanes keep their shapes, and
//! connections become connectors.

mod driving;
mod nema;
mod net;
mod read;
mod signals;
mod walking;

use std::collections::HashSet;

use glam::{DVec2, DVec3};
use throng::city::CityPlan;

use crate::crs::Crs;
use crate::projection::{EXTENT_LIMIT, MAX_HALF_EXTENT_M, Projection, STRAY_M};
use crate::{Fault, Map, Options, Warnings, crop, osm, repair, survey, xml};
use net::Net;
use signals::Lights;

pub(crate) fn import(reader: xml::Reader, options: &Options) -> Result<Map, Fault> {
    let mut warnings = Warnings::default();
    let mut net = read::read(reader, &mut warnings)?;
    let mut map = Map::from(CityPlan::default());
    settle(&mut net, options, &mut map, &mut warnings)?;
    let plan = &mut map.plan;
    plan.keep_left = net.keeps_left;
    if options.keep_left.is_some_and(|keep_left| keep_left != net.keeps_left) {
        return Err(crate::options::side_is_fixed());
    }
    plan.sources =
        net.edges.iter().map(|edge| format!("edge/{}", crate::printable(&edge.id))).collect();
    if net.edges.iter().any(|edge| edge.class.starts_with("highway.")) {
        plan.credit = osm::CREDIT.into();
    }
    driving::make_room_for_stop_lines(&mut net);
    let lights = Lights::of(&net, &mut warnings);
    map.road_km = driving::lay(&net, &lights, plan, &mut warnings) / 1000.0;
    map.footway_km = walking::lay(&net, &lights, plan, &mut warnings) / 1000.0;
    plan.signal_programs = lights.programs;
    repair::repair(plan, &mut warnings);
    if plan.lanes.is_empty() {
        return Err(Fault::NoStreets);
    }
    warnings.finish(&mut map);
    options.bbox.map_or(Ok(()), |bbox| crop::crop(&mut map, bbox))?;
    let signalled = map.plan.lanes.iter().filter(|lane| lane.signal_group != 0);
    let signalled: HashSet<u64> = signalled.map(|lane| lane.junction).collect();
    map.plan.signal_programs.retain(|program| signalled.contains(&program.junction));
    Ok(map)
}

/// Converts the network's points to metres relative to the map's origin.
fn settle(
    net: &mut Net,
    options: &Options,
    map: &mut Map,
    warnings: &mut Warnings,
) -> Result<(), Fault> {
    let shapes = net.edges.iter().flat_map(|edge| &edge.lanes).flat_map(|lane| &lane.shape);
    let projected: Vec<DVec2> = shapes.map(|point| point.truncate() - net.offset).collect();
    let crs = match &options.crs {
        Some(name) => Crs::named(name, &projected)?,
        None if !matches!(net.projection.trim(), "" | "!") => {
            Crs::named(&net.projection, &projected).unwrap_or_else(|fault| {
                warnings.push(format!("the city has no geographic origin: {fault}"));
                Crs::Local
            })
        }
        None => Crs::Local,
    };
    let net_offset = net.offset;
    let mut points: Vec<&mut DVec3> = net
        .edges
        .iter_mut()
        .flat_map(|edge| &mut edge.lanes)
        .flat_map(|lane| &mut lane.shape)
        .collect();
    let flat = |points: &[&mut DVec3]| -> Vec<DVec2> {
        points.iter().map(|point| point.truncate()).collect()
    };
    if points.is_empty() {
        return Err(Fault::NoStreets);
    }
    let places = if crs.is_on_globe() {
        let degrees =
            flat(&points).into_iter().map(|point| crs.convert((point - net_offset).into()));
        let off_globe = || {
            Fault::Invalid("the network's projection puts it off the globe; try --crs local".into())
        };
        let degrees: Vec<[f64; 2]> = degrees.collect::<Option<_>>().ok_or_else(off_globe)?;
        let projection = Projection::round(degrees.iter().copied(), degrees[0]);
        map.plan.geo_origin = Some(projection.origin);
        degrees
            .into_iter()
            .map(|place| projection.within(place, STRAY_M))
            .collect::<Option<_>>()
            .ok_or(EXTENT_LIMIT)?
    } else {
        map.offset_m = survey::offset_m(flat(&points).into_iter());
        Vec::from_iter(flat(&points).into_iter().map(|point| point - DVec2::from(map.offset_m)))
    };
    for (point, place) in points.iter_mut().zip(places) {
        **point = place.extend(point.z);
        if point.abs().max_element() > MAX_HALF_EXTENT_M {
            return Err(EXTENT_LIMIT);
        }
    }
    Ok(())
}
