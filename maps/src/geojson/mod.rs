//! GeoJSON import and export. Lines, polygons and points describe streets, from which lanes are laid out.
//! Features with the property `lane` or `work_point`, which an export writes, are used unchanged.

mod coordinates;
mod document;
mod draw;
mod heights;
mod lanes;
mod lines;
mod places;
mod programs;
mod properties;
mod repeats;
mod write;

use serde_json::Value;
use throng::city::CityPlan;

use crate::crs::Crs;
use crate::error::quotable;
use crate::{Fault, Map, Options, Progress, Warnings, crop, osm};
pub(crate) use document::parse;
use document::{Document, Feature};
pub(crate) use write::Writer;

pub(crate) fn import(
    mut document: Document,
    options: &Options,
    progress: &mut dyn FnMut(Progress),
) -> Result<Map, Fault> {
    let mut warnings = Warnings::default();
    let header = lanes::Header::of(&document.members)?;
    let crs = coordinates::convert(&mut document, header.as_ref(), options, &mut warnings)?;
    let credit = credit(&document, crs.is_on_globe(), &mut warnings);
    let mut places =
        Vec::from_iter(document.features.extract_if(.., |it| it.properties.place.is_some()));
    heights::put_at_zero(&mut places);
    let (mut finished, mut drawn): (Vec<Feature>, Vec<Feature>) =
        document.features.into_iter().partition(|feature| feature.properties.record.is_some());
    if !finished.is_empty() {
        warnings.count(
            "features of other kinds in a file of lanes and work points, left out",
            drawn.len(),
        );
        let mut map = Map::from(CityPlan::default());
        map.plan.credit = credit;
        heights::put_at_zero(&mut finished);
        lanes::read(finished, header, crs.is_on_globe(), options, &mut map)?;
        places::read(places, &mut map, true)?;
        warnings.finish(&mut map);
        options.bbox.map_or(Ok(()), |bbox| crop::crop(&mut map, coordinates::bbox(bbox, &crs)))?;
        // These lanes were not laid out here, so only a bake can validate them.
        return map.bake().map(|_| map).map_err(|error| error.fault);
    }
    progress(Progress::new("tracing streets", 0, 0));
    heights::settle(&mut drawn, crs.is_on_globe(), &mut warnings);
    let is_too_coarse = coordinates::is_too_coarse_for_degrees(&drawn);
    let mut survey = draw::draw(drawn, options, warnings)?;
    (survey.credit, survey.is_in_degrees) = (credit, crs.is_on_globe());
    let bbox = options.bbox.map(|bbox| coordinates::bbox(bbox, &crs));
    let map = survey.build(&Options { bbox, ..options.clone() }, progress);
    let mut map = map.map_err(|fault| match crs {
        Crs::Degrees => coordinates::with_hint(fault, is_too_coarse),
        _ => fault,
    })?;
    if !places.is_empty() {
        places::read(places, &mut map, false)?;
        map.bake().map_err(|error| error.fault)?;
    }
    Ok(map)
}

fn credit(document: &Document, is_on_globe: bool, warnings: &mut Warnings) -> String {
    let members = &document.members;
    let stated = ["credit", "attribution", "copyright"]
        .into_iter()
        .find_map(|name| members.get(name)?.as_str());
    let source =
        members.get("dataSource").and_then(|source| source.get("name")).and_then(Value::as_str);
    match (stated, source) {
        (Some(credit), _) => crate::printable(credit),
        (_, Some(name)) if name != "OpenStreetMap" => format!("© {}", quotable(name)),
        _ if source.is_some()
            || document.features.iter().any(|feature| feature.properties.is_from_osm) =>
        {
            osm::CREDIT.into()
        }
        // `osmium export` writes no ids unless it is asked to.
        _ if is_on_globe
            && document.features.iter().any(|feature| feature.properties.is_mapped) =>
        {
            warnings.guessed("OpenStreetMap as the source, by its tags", 1);
            osm::CREDIT.into()
        }
        _ => String::new(),
    }
}
