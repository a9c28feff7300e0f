//! Compares pedestrians with measured crowds.

mod course;
mod experiments;

use crate::page::{Page, Result};
use crate::plot::{Series, plot};
use course::Attention;
use experiments::{bottleneck, corridor, counterflow};

pub const PAGES: &[(&str, crate::Section)] = &[("walking", page)];

const DENSITIES: [f64; 6] = [0.5, 1.0, 1.5, 2.0, 2.5, 3.0];
const NECKS_M: [f64; 4] = [0.8, 1.2, 1.8, 2.4];
const FLOWS: std::ops::RangeInclusive<f64> = 1.2..=2.4;
/// Two thirds of the way from a random mix to perfect lanes.
const MIN_ORDER: f64 = 0.7;

fn page(page: &mut Page) -> Result<()> {
    let Some(file) = page.data("walking/speed-density.csv") else { return Ok(()) };
    let measured = read_runs(&std::fs::read_to_string(file)?)?;
    page.text("# Walking");
    page.text(
        "Each experiment is run twice: *near* an observer, where pedestrians steer 12 times per second,\n\
         and *far* from any observer, where they steer 2 to 4 times per second.",
    );
    speed_against_density(page, &measured)?;
    lanes(page)?;
    page.text("## A bottleneck");
    page.text(
        "150 people leave a hall 6 m wide through a bottleneck 3 m long. Each row is for one bottleneck\n\
         width. The flow is measured from the 20th person to the 130th, in people per second per metre\n\
         of width. The expected range is that of published experiments.",
    );
    for neck_m in NECKS_M {
        for attention in Attention::BOTH {
            page.figure(
                &format!("{neck_m} m, {attention}"),
                bottleneck(neck_m, attention)?,
                2,
                FLOWS,
            );
        }
    }
    Ok(())
}

fn speed_against_density(page: &mut Page, measured: &[(f64, f64)]) -> Result<()> {
    page.text("## Speed against density");
    page.text(
        "People walk in one direction round a ring 1.8 m wide and 75 m long. Their speed is averaged\n\
         over 30 s, after a warm-up of 30 s. The mean must lie between Weidmann's curve and measurements\n\
         of real people, or within 10% or 0.05 m/s of either. The measurements are from a corridor of\n\
         the same width: Forschungszentrum Jülich, Pedestrian Dynamics Data Archive, CC BY 4.0.",
    );
    let mut ours = [Vec::new(), Vec::new()];
    for density in DENSITIES {
        for (attention, points) in Attention::BOTH.into_iter().zip(&mut ours) {
            let speed = corridor(density, attention)?;
            let bounds = band(weidmann(density), interpolate(measured, density));
            page.figure(
                &format!("Speed at {density} people/m², {attention}, m/s"),
                speed,
                2,
                bounds,
            );
            points.push((density, speed));
        }
    }
    let curve =
        (4..=70).map(|step| f64::from(step) / 20.0).map(|density| (density, weidmann(density)));
    let [near, far] = ours;
    let series = [
        Series::Line("Throng, near", near),
        Series::Line("Throng, far", far),
        Series::Line("Weidmann", curve.collect()),
        Series::Points("Measured", measured.to_vec()),
    ];
    let path = page.picture(
        "speed-density.svg",
        "Speed falls with density, between Weidmann's curve and the measurements",
    );
    plot(&path, ("people/m²", 0.0..3.5), ("m/s", 0.0..1.6), &series)
}

fn lanes(page: &mut Page) -> Result<()> {
    page.text("## Lanes in counterflow");
    page.text(
        "Two crowds walk in opposite directions round a ring 4 m wide, at a total density of 1\n\
         person/m². They start mixed, and neither prefers a side. To measure *order*, take the people\n\
         within 0.3 m of a person's line of travel and within 5 m along it, and find the share by which\n\
         one direction outnumbers the other. Order is the mean square of that share, and is 1 for\n\
         perfect lanes.",
    );
    let mut shown = None;
    for attention in Attention::BOTH {
        let run = counterflow(attention)?;
        page.figure(
            &format!("Order at the start, {attention}"),
            run.order_before,
            2,
            f64::NEG_INFINITY..=0.5,
        );
        page.figure(
            &format!("Order after a minute, {attention}"),
            run.order_after,
            2,
            MIN_ORDER..=f64::INFINITY,
        );
        page.figure(
            &format!("Speed after a minute, {attention}, m/s"),
            run.speed_mps,
            2,
            0.8..=f64::INFINITY,
        );
        shown.get_or_insert(run.places);
    }
    let [one_way, other_way] = shown.unwrap_or_default();
    let series =
        [Series::Points("To the right", one_way), Series::Points("To the left", other_way)];
    let path = page.picture("counterflow.svg", "After a minute the two crowds keep to lanes");
    plot(&path, ("m along the ring", 0.0..76.0), ("m across the ring", -2.0..3.2), &series)
}

fn weidmann(density: f64) -> f64 {
    1.34 * (1.0 - (-1.913 * (1.0 / density - 1.0 / 5.4)).exp())
}

fn band(first: f64, second: f64) -> std::ops::RangeInclusive<f64> {
    let (low, high) = (first.min(second), first.max(second));
    low - (0.1 * low).max(0.05)..=high + (0.1 * high).max(0.05)
}

fn interpolate(points: &[(f64, f64)], x: f64) -> f64 {
    let after = points.partition_point(|point| point.0 < x).clamp(1, points.len() - 1);
    let ((x0, y0), (x1, y1)) = (points[after - 1], points[after]);
    y0 + (y1 - y0) * (x - x0) / (x1 - x0)
}

/// Returns the density and speed of each run, sorted by density.
fn read_runs(text: &str) -> Result<Vec<(f64, f64)>> {
    let run = |line: &str| -> Result<(f64, f64)> {
        let field = |index: usize| line.split(',').nth(index).ok_or("a run lacks a field");
        Ok((field(3)?.parse()?, field(4)?.parse()?))
    };
    let mut runs = text.lines().skip(1).map(run).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    if runs.len() < 2 { Err("there are too few measured runs".into()) } else { Ok(runs) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn speed_falls_with_density_as_weidmanns_curve_does() {
        for (density, attention) in [
            (0.5, Attention::Near),
            (1.0, Attention::Far),
            (2.0, Attention::Far),
            (3.0, Attention::Far),
        ] {
            let speed = corridor(density, attention).unwrap();
            assert!(
                band(weidmann(density), weidmann(density)).contains(&speed),
                "{speed} at {density}"
            );
        }
    }

    #[test]
    fn opposing_crowds_form_lanes_and_keep_moving() {
        let run = counterflow(Attention::Far).unwrap();
        assert!(run.order_before < 0.5 && run.order_after > MIN_ORDER && run.speed_mps > 0.8);
    }

    #[test]
    fn a_bottleneck_passes_as_many_as_real_ones_do() {
        assert!(FLOWS.contains(&bottleneck(1.2, Attention::Near).unwrap()));
    }
}
