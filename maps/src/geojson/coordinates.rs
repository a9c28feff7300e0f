//! Decides which system a file's coordinates are in, and converts them to degrees or metres.

use glam::{DVec2, DVec3};
use serde_json::Value;

use super::document::{Document, Feature};
use super::lanes::Header;
use crate::crs::{Crs, WEB_MERCATOR, epsg_codes};
use crate::error::quotable;
use crate::json::text;
use crate::projection::{EXTENT_LIMIT, MAX_HALF_EXTENT_M};
use crate::{Fault, Options, Warnings};

/// Numbers that could be degrees are treated as metres if most of them spread wider than this, which no city does.
const WIDEST_DEGREES: f64 = 12.0;
/// This share of a file's points may be outliers.
const STRAY_SHARE: f64 = 0.01;
/// No game level is narrower than this in metres, and few maps are wider than this in degrees.
const NARROWEST_LEVEL: f64 = 0.5;
/// The lowest and highest corner of the open sea round longitude and latitude zero.
const SEA_AT_ZERO: [DVec2; 2] = [DVec2::new(-10.0, -10.0), DVec2::new(5.0, 4.0)];
/// A straight street of this many degrees would be over 20 km long.
const LONGEST_STEP_DEGREES: f64 = 0.25;

/// The name of the system that an object's member `crs` gives, in any of its forms.
pub(super) fn declared(crs: &Value) -> Option<String> {
    let properties = &crs["properties"];
    let numbered = || Some(format!("EPSG:{}", text(&properties["code"])?));
    let named = [crs, &properties["name"], &properties["href"], &properties["urn"]];
    named.into_iter().find_map(text).or_else(numbered)
}

pub(super) fn convert(
    document: &mut Document,
    header: Option<&Header>,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Crs, Fault> {
    let crs = choose(document, header, options, warnings)?;
    for feature in &mut document.features {
        let outside = feature.points_mut().find_map(|point| {
            let Some(converted) = crs.convert(point.truncate().into()) else { return Some(*point) };
            *point = DVec2::from(converted).extend(point.z * crs.metres_per_height_unit());
            None
        });
        if let Some(point) = outside {
            return Err(feature.invalid(format_args!(
                "{}, {} is not on the globe; longitude comes first; for another coordinate system, use --crs",
                point.x, point.y
            )));
        }
    }
    Ok(crs)
}

fn choose(
    document: &mut Document,
    header: Option<&Header>,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Crs, Fault> {
    let points = document.features.iter_mut().flat_map(Feature::points_mut);
    let points: Vec<DVec2> = points.map(|point| point.truncate()).collect();
    let named = |name: &str| {
        if look_like_degrees(&points) && Crs::named(name, &[])?.is_projected() {
            return Err(mislabelled(name));
        }
        Crs::named(name, &points)
    };
    if let Some(name) = &options.crs {
        return named(name);
    }
    let is_near_zero = || points.iter().all(|point| point.abs().max_element() <= MAX_HALF_EXTENT_M);
    let crs = match (the_only(&document.systems)?, header) {
        // Web Mercator coordinates this close to zero would be at sea, so they must be local metres.
        (Some(name), _)
            if epsg_codes(name) == [WEB_MERCATOR]
                && is_near_zero()
                && !look_like_degrees(&points) =>
        {
            None
        }
        (Some(name), _) => Some(named(name)?),
        (None, Some(header)) if header.origin.is_none() => return Ok(Crs::Local),
        (None, Some(_)) if could_be_degrees(&points) => return Ok(Crs::Degrees),
        (None, _) => Some(Crs::Degrees),
    };
    match crs {
        Some(Crs::Degrees) if could_be_degrees(&points) && !is_level_at_zero(&points) => {
            if is_too_coarse_for_degrees(&document.features) {
                warnings.push(
                    "the coordinates are assumed to be degrees; if they are metres, add --crs local",
                );
            }
            Ok(Crs::Degrees)
        }
        Some(Crs::Degrees) | None => {
            warnings.push(
                "the coordinates are assumed to be local metres; if they are not, set their system with --crs",
            );
            Ok(Crs::Local)
        }
        Some(crs) => Ok(crs),
    }
}

/// The single system that the file's objects name, if any. Two different systems are an error.
fn the_only(names: &[String]) -> Result<Option<&str>, Fault> {
    let Some(first) = names.first() else { return Ok(None) };
    let codes = epsg_codes(first);
    match names
        .iter()
        .find(|&name| name != first && (codes.is_empty() || epsg_codes(name) != codes))
    {
        Some(other) => Err(Fault::Invalid(format!(
            "the file names two coordinate systems, \"{}\" and \"{}\"; convert it to one",
            quotable(first),
            quotable(other)
        ))),
        None => Ok(Some(first)),
    }
}

fn mislabelled(name: &str) -> Fault {
    Fault::Invalid(format!(
        "the coordinates look like degrees, not like those of \"{}\"; add --crs EPSG:4326",
        quotable(name)
    ))
}

/// Adds a hint to the error that results when a small level in metres is read as degrees.
pub(super) fn with_hint(fault: Fault, is_too_coarse: bool) -> Fault {
    let is_too_wide = match (&fault, EXTENT_LIMIT) {
        (Fault::PastLimit(limit), Fault::PastLimit(extent)) => *limit == extent,
        // No streets remain, because points far from all others were dropped.
        _ => is_too_coarse && matches!(fault, Fault::NoStreets),
    };
    let hint = "a map's streets span at most 128 km each way; cut a part out with --bbox, or add \
                --crs local if the coordinates are metres";
    if is_too_wide { Fault::PastLimit(hint) } else { fault }
}

fn width(points: &[DVec2]) -> f64 {
    let [low, high] = points
        .iter()
        .fold([DVec2::MAX, DVec2::MIN], |[low, high], &point| [low.min(point), high.max(point)]);
    (high - low).max_element()
}

fn look_like_degrees(points: &[DVec2]) -> bool {
    !points.is_empty() && width(points) < NARROWEST_LEVEL && could_be_degrees(points)
}

/// Whether the points are wide enough for a level in metres, and would reach into the sea as degrees.
fn is_level_at_zero(points: &[DVec2]) -> bool {
    let at_sea =
        points.iter().filter(|&&point| point.clamp(SEA_AT_ZERO[0], SEA_AT_ZERO[1]) == point);
    at_sea.count() as f64 > points.len() as f64 * STRAY_SHARE && width(points) >= NARROWEST_LEVEL
}

/// Whether most segments would be too long for a street if the coordinates were degrees.
pub(super) fn is_too_coarse_for_degrees(features: &[Feature]) -> bool {
    let shapes = features.iter().flat_map(|feature| &feature.shapes);
    let pairs = shapes.flat_map(|shape| shape.points().windows(2));
    let is_long = |pair: &&[DVec3]| (pair[1] - pair[0]).truncate().length() > LONGEST_STEP_DEGREES;
    2 * pairs.clone().filter(is_long).count() > pairs.count()
}

/// Accepts the longitude on either axis, so that a file with swapped axes is rejected instead of read as metres.
fn could_be_degrees(points: &[DVec2]) -> bool {
    let strays = (points.len() as f64 * STRAY_SHARE) as usize;
    (0..2).all(|axis| {
        let mut values: Vec<f64> = points.iter().map(|point| point[axis]).collect();
        values.sort_unstable_by(f64::total_cmp);
        let [.., high] = values[..values.len() - strays] else { return true };
        let low = values[strays];
        let spans_date_line = values.iter().all(|value| (179.0..=180.0).contains(&value.abs()));
        low >= -180.0 && high <= 360.0 && (high - low <= WIDEST_DEGREES || spans_date_line)
    })
}

/// A box may be given in the file's own grid as well as in degrees.
pub(super) fn bbox(bbox @ [west, south, east, north]: [f64; 4], crs: &Crs) -> [f64; 4] {
    match [[west, south], [east, north]].map(|corner| crs.convert(corner)) {
        [Some([west, south]), Some([east, north])]
            if bbox.iter().any(|side| side.abs() > 360.0) && west < east && south < north =>
        {
            [west, south, east, north]
        }
        _ => bbox,
    }
}
