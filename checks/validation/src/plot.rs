//! Plots of lines and points, as SVG.

use std::ops::Range;
use std::path::Path;

use plotters::prelude::*;

use crate::page::Result;

/// A palette that is safe for colour-blind readers.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(90, 90, 90),
];

/// A name for the legend, which may be empty, and the points to draw.
pub enum Series<'a> {
    Line(&'a str, Vec<(f64, f64)>),
    Points(&'a str, Vec<(f64, f64)>),
}

/// Each axis is a title and a range. A series without a name has the colour of the previous series.
pub fn plot(
    path: &Path,
    x: (&str, Range<f64>),
    y: (&str, Range<f64>),
    all: &[Series],
) -> Result<()> {
    let canvas = SVGBackend::new(path, (640, 400)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(60)
        .build_cartesian_2d(x.1, y.1)?;
    let font = ("sans-serif", 17);
    chart.configure_mesh().x_desc(x.0).y_desc(y.0).max_light_lines(0).label_style(font).draw()?;
    let mut named = 0_usize;
    for series in all {
        let (Series::Line(name, points) | Series::Points(name, points)) = series;
        named += usize::from(!name.is_empty());
        let (colour, points) =
            (COLOURS[named.saturating_sub(1) % COLOURS.len()], points.iter().copied());
        let drawn = match series {
            Series::Line(..) => {
                chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?
            }
            Series::Points(..) => {
                chart.draw_series(points.map(|at| Circle::new(at, 4, colour.filled())))?
            }
        };
        if !name.is_empty() {
            drawn.label(*name).legend(move |(x, y)| Circle::new((x + 10, y), 5, colour.filled()));
        }
    }
    if named > 0 {
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperRight)
            .background_style(WHITE)
            .label_font(font)
            .draw()?;
    }
    Ok(canvas.present()?)
}
