//! Draws the lanes, from tunnels up to bridges.

use glam::{DVec3, Vec2};
use throng::city::{Lane, LaneFlags, LaneKind};
use throng::{City, Kind};

use super::canvas::Canvas;
use super::theme;
use super::view::View;
use throng::Mode;

/// Minimum scales for drawing a crossing's stripes, and for drawing lanes other than roads.
const STRIPES_PIXELS_PER_M: f64 = 1.5;
const FOOTWAYS_PIXELS_PER_M: f64 = 0.1;
const STRIPE_M: f32 = 0.7;
const RAILS_M: f32 = 0.4;
const PARKING_M: f32 = 2.2;
/// A dark edge on each side separates a bridge from what it crosses.
const PARAPET_M: f32 = 1.2;
/// Neighbouring lanes overlap by this many pixels, to hide the seam between them.
const OVERLAP_PIXELS: f32 = 0.3;

/// In the order of drawing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Tunnel,
    Parking,
    Footway,
    Road,
    Crossing,
    Parapet,
    BridgeFootway,
    BridgeRoad,
    BridgeCrossing,
    /// Rails and cycleways.
    Track,
}

pub fn draw(canvas: &mut Canvas, view: &View, city: &City) {
    let radius_m = view.centre.distance(view.corners()[0]);
    let detailed = view.pixels_per_m >= FOOTWAYS_PIXELS_PER_M;
    let mut strokes: Vec<(Layer, Lane)> = Vec::new();
    for lane in city.lanes_around(view.centre.into(), radius_m) {
        if !lane.is_reversed() && (detailed || lane.kind() == LaneKind::Road) {
            let layer = layer(lane);
            strokes.push((layer, lane));
            let is_track =
                lane.is_for(Mode::Tram) || (lane.is_for(Mode::Bicycle) && !lane.is_for(Mode::Bus));
            strokes.extend((detailed && is_track).then_some((Layer::Track, lane)));
            let has_strip = detailed && lane.flags().contains(LaneFlags::PARKING);
            strokes.extend(has_strip.then_some((Layer::Parking, lane)));
            strokes.extend((layer > Layer::Parapet).then_some((Layer::Parapet, lane)));
        }
    }
    strokes.sort_by_key(|&(layer, _)| layer);
    for (layer, lane) in strokes {
        draw_lane(canvas, view, layer, lane);
    }
}

fn layer(lane: Lane) -> Layer {
    let [ground, bridge] = match lane.kind() {
        _ if lane.flags().contains(LaneFlags::TUNNEL) => return Layer::Tunnel,
        LaneKind::Crossing => [Layer::Crossing, Layer::BridgeCrossing],
        kind if kind.traveller() == Kind::Person => [Layer::Footway, Layer::BridgeFootway],
        _ => [Layer::Road, Layer::BridgeRoad],
    };
    if lane.flags().contains(LaneFlags::BRIDGE) { bridge } else { ground }
}

fn draw_lane(canvas: &mut Canvas, view: &View, layer: Layer, lane: Lane) {
    let points = lane.points().map(|point| -> Vec2 { view.pixel(DVec3::from(point).truncate()) });
    let width = view.pixels(lane.width_m()) + OVERLAP_PIXELS;
    match layer {
        Layer::Tunnel => canvas.line(points, width, theme::TUNNEL),
        Layer::Footway => canvas.line(points, width, theme::FOOTWAY),
        Layer::Road => canvas.line(points, width, theme::ROAD),
        Layer::Parking => {
            canvas.band(points, width + view.pixels(2.0 * PARKING_M), None, theme::TUNNEL)
        }
        Layer::Track if lane.is_for(Mode::Tram) => {
            canvas.line(points, view.pixels(RAILS_M), theme::RAILS)
        }
        Layer::Track => canvas.line(points, width, theme::CYCLEWAY),
        Layer::BridgeFootway => canvas.line(points, width, theme::BRIDGE_FOOTWAY),
        Layer::BridgeRoad => canvas.line(points, width, theme::BRIDGE_ROAD),
        Layer::Parapet => {
            canvas.band(points, width + view.pixels(2.0 * PARAPET_M), None, theme::GROUND);
        }
        Layer::Crossing | Layer::BridgeCrossing if view.pixels_per_m >= STRIPES_PIXELS_PER_M => {
            canvas.band(points, width, Some(view.pixels(STRIPE_M)), theme::CROSSING);
        }
        Layer::Crossing | Layer::BridgeCrossing => {
            canvas.band(points, width, None, theme::CROSSING.with_alpha(0.35));
        }
    }
}
