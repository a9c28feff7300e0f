//! The picture of a frame: the populated area, a close-up of the first observer, and a legend.

mod canvas;
mod crowd;
mod encode;
mod labels;
mod places;
mod streets;
mod theme;
mod view;

use glam::{DVec2, DVec3, Vec2};
use throng::Observer;

use crate::simulation::Simulation;
use canvas::Canvas;
use crowd::Member;
use view::View;

/// The overview is square, and the close-up and the legend share a column beside it.
const HEIGHT: f32 = 1000.0;
const COLUMN_WIDTH: f32 = 600.0;
const LEGEND_HEIGHT: f32 = 250.0;
const CLOSE_UP_PIXELS_PER_M: f64 = 2.4;
/// The close-up is centred this far ahead of the observer.
const CLOSE_UP_LEAD_M: f64 = 60.0;
/// The minimum and maximum span of the overview. Beyond the maximum, streets merge.
const OVERVIEW_M: [f64; 2] = [400.0, 30_000.0];
const OVERVIEW_MARGIN: f64 = 1.08;
/// This share of members may be cropped on each side, so that one long road does not shrink a town.
const OUTLYING_SHARE: f64 = 0.004;

/// The simulation's last frame as a PNG file.
pub fn draw(simulation: &Simulation, title: &str) -> Vec<u8> {
    let members = crowd::members(simulation);
    let first = &simulation.observers()[0];
    let overview = overview(&members, first);
    let close_up = View {
        centre: eye(first) + facing(first) * CLOSE_UP_LEAD_M,
        pixels_per_m: CLOSE_UP_PIXELS_PER_M,
        size: Vec2::new(COLUMN_WIDTH, HEIGHT - LEGEND_HEIGHT),
    };
    let mut page = Canvas::new(Vec2::new(HEIGHT + COLUMN_WIDTH, HEIGHT), theme::PANEL);
    let mut left = draw_view(&overview, simulation, &members);
    let corners = close_up.corners().map(|corner| overview.pixel(corner));
    left.outline(&corners, 1.0, theme::TEXT.with_alpha(0.7));
    labels::credit(&mut left, simulation.world().city().credit());
    page.paste(&left, Vec2::ZERO);
    page.paste(&draw_view(&close_up, simulation, &members), Vec2::new(HEIGHT, LEGEND_HEIGHT));
    labels::legend(&mut page, Vec2::new(HEIGHT, 0.0), COLUMN_WIDTH, simulation, title);
    for rule in [
        [Vec2::new(HEIGHT, 0.0), Vec2::new(HEIGHT, HEIGHT)],
        [Vec2::new(HEIGHT, LEGEND_HEIGHT), Vec2::new(HEIGHT + COLUMN_WIDTH, LEGEND_HEIGHT)],
    ] {
        page.line(rule, 2.0, theme::RULE);
    }
    encode::png(page.pixmap())
}

fn draw_view(view: &View, simulation: &Simulation, members: &[Member]) -> Canvas {
    let mut canvas = Canvas::new(view.size, theme::GROUND);
    let world = simulation.world();
    streets::draw(&mut canvas, view, world.city());
    if world.config().buildings {
        places::draw_buildings(&mut canvas, view, world.city());
    }
    places::draw_seats(&mut canvas, view, world.city());
    crowd::draw_members(&mut canvas, view, members);
    for observer in simulation.observers() {
        crowd::draw_cone(&mut canvas, view, observer);
        crowd::draw_observer(&mut canvas, view.pixel(eye(observer)), facing(observer));
    }
    labels::scale_bar(&mut canvas, view);
    canvas
}

/// A square view that contains nearly all members, and always the first observer.
fn overview(members: &[Member], first: &Observer) -> View {
    let [[west, east], [south, north]] = [0, 1].map(|axis| {
        let own = eye(first)[axis];
        let mut places: Vec<f64> = members.iter().map(|member| member.position[axis]).collect();
        places.push(own);
        places.sort_unstable_by(f64::total_cmp);
        let outliers = (places.len() as f64 * OUTLYING_SHARE) as usize;
        [places[outliers].min(own), places[places.len() - 1 - outliers].max(own)]
    });
    let span_m = (east - west).max(north - south) * OVERVIEW_MARGIN;
    let middle = DVec2::new(west.midpoint(east), south.midpoint(north));
    View {
        centre: if span_m > OVERVIEW_M[1] { eye(first) } else { middle },
        pixels_per_m: f64::from(HEIGHT) / span_m.clamp(OVERVIEW_M[0], OVERVIEW_M[1]),
        size: Vec2::splat(HEIGHT),
    }
}

fn eye(observer: &Observer) -> DVec2 {
    DVec3::from(observer.eye).truncate()
}

fn facing(observer: &Observer) -> DVec2 {
    DVec2::new(observer.facing[0].into(), observer.facing[1].into())
}
