//! The text on the picture: the legend, scale bars and credit line.

use glam::{DVec2, Vec2};
use throng::Kind;

use super::canvas::Canvas;
use super::crowd::{self, Member, Tier};
use super::theme;
use super::view::View;
use crate::figures::{clock, counted, grouped};
use crate::simulation::Simulation;

/// Lengths on the page, in pixels.
const MARGIN: f32 = 28.0;
const PADDING: f32 = 9.0;
const TITLE_HEIGHT: f32 = 30.0;
const TEXT_HEIGHT: f32 = 18.0;
const SMALL_HEIGHT: f32 = 15.0;
const ROW_HEIGHT: f32 = 32.0;
const MAX_SCALE_BAR: f64 = 170.0;
/// The x positions of the legend's columns: two symbols, the count's right end, the name and the note.
const COLUMNS: [f32; 5] = [6.0, 34.0, 160.0, 170.0, 270.0];
const SYMBOL_PIXELS_PER_M: f32 = 4.5;
const BACKING_ALPHA: f32 = 0.85;

pub fn legend(page: &mut Canvas, corner: Vec2, width: f32, simulation: &Simulation, title: &str) {
    let frame = simulation.world().frame();
    let stats = frame.stats();
    let mut pen = corner + Vec2::new(MARGIN, MARGIN + TITLE_HEIGHT * 0.75);
    let title = shortened(page, title, TITLE_HEIGHT, width - 2.0 * MARGIN);
    page.text(&title, pen, TITLE_HEIGHT, theme::TEXT);
    pen.y += ROW_HEIGHT * 0.85;
    let people = stats.dots.people + stats.stubs.people;
    let vehicles = counted(stats.dots.vehicles + stats.stubs.vehicles, "vehicle");
    let subtitle = format!("{} on foot and {vehicles} at {}", grouped(people), clock(frame.hour()));
    page.text(&subtitle, pen, TEXT_HEIGHT, theme::QUIET_TEXT);
    pen.y += PADDING;

    let observers = simulation.observers().len() as u32;
    let rows = [
        (Some(Tier::Dot), stats.dots.total(), "dot", "anonymous points on lanes"),
        (Some(Tier::Stub), stats.stubs.total(), "stub", "each has an identity"),
        (Some(Tier::Actor), stats.actors.total(), "actor", "stubs with a full character"),
        (None, observers, "observer", "the wedge is what is seen"),
    ];
    for (tier, count, noun, note) in rows {
        pen.y += ROW_HEIGHT;
        let [first, second, count_end, name, note_start] = COLUMNS.map(|x| pen + Vec2::X * x);
        symbols(page, tier, [first, second].map(|at| at - Vec2::Y * TEXT_HEIGHT / 3.0));
        let number = grouped(count);
        let number_start = count_end - Vec2::X * page.text_width(&number, TEXT_HEIGHT);
        page.text(&number, number_start, TEXT_HEIGHT, theme::TEXT);
        let noun = if count == 1 { noun.to_owned() } else { format!("{noun}s") };
        page.text(&noun, name, TEXT_HEIGHT, theme::TEXT);
        page.text(note, note_start, TEXT_HEIGHT, theme::QUIET_TEXT);
    }
}

/// Draws a person and a vehicle of `tier`, or an observer if `tier` is `None`.
fn symbols(page: &mut Canvas, tier: Option<Tier>, places: [Vec2; 2]) {
    let Some(tier) = tier else {
        return crowd::draw_observer(page, places[0].midpoint(places[1]), DVec2::X);
    };
    for (kind, pixel) in Kind::ON_LANES.into_iter().zip(places) {
        let member = Member {
            position: DVec2::ZERO,
            heading: 0.0,
            alpha: 1.0,
            kind,
            tier,
            size_m: crowd::CAR_M,
            lights: throng::Lights::empty(),
            is_riding: false,
        };
        crowd::draw_member(page, &member, pixel, SYMBOL_PIXELS_PER_M);
    }
}

/// Draws a scale bar at the bottom left, with the longest round length that fits.
pub fn scale_bar(canvas: &mut Canvas, view: &View) {
    let max_m = MAX_SCALE_BAR / view.pixels_per_m;
    let round_m = (0..5).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u32.pow(power)));
    let length_m = round_m.take_while(|&m| f64::from(m) <= max_m).last().unwrap_or(1);
    let label = match length_m {
        ..1000 => format!("{length_m} m"),
        _ => format!("{} km", length_m / 1000),
    };
    let start = Vec2::new(MARGIN, canvas.size().y - MARGIN);
    let end = start + Vec2::X * view.pixels(length_m as f32);
    backing(canvas, start, end.x - start.x + PADDING + canvas.text_width(&label, SMALL_HEIGHT));
    let tick = Vec2::NEG_Y * PADDING;
    canvas.line([start + tick, start, end, end + tick], 1.5, theme::TEXT);
    canvas.text(&label, end + Vec2::X * PADDING, SMALL_HEIGHT, theme::TEXT);
}

/// Draws the credit line at the bottom right.
pub fn credit(canvas: &mut Canvas, credit: &str) {
    if credit.is_empty() {
        return;
    }
    let credit = shortened(canvas, credit, SMALL_HEIGHT, canvas.size().x * 2.0 / 3.0);
    let width = canvas.text_width(&credit, SMALL_HEIGHT);
    let start = canvas.size() - Vec2::new(MARGIN + width, MARGIN);
    backing(canvas, start, width);
    canvas.text(&credit, start, SMALL_HEIGHT, theme::QUIET_TEXT);
}

/// Dims the map behind a line of small text.
fn backing(canvas: &mut Canvas, start: Vec2, width: f32) {
    let low = start - Vec2::new(PADDING, PADDING + SMALL_HEIGHT * 0.7);
    let high = start + Vec2::new(width + PADDING, PADDING);
    canvas.rectangle(low, high, theme::GROUND.with_alpha(BACKING_ALPHA));
}

fn shortened(canvas: &Canvas, text: &str, height: f32, mut room: f32) -> String {
    if canvas.text_width(text, height) <= room {
        return text.to_owned();
    }
    room -= canvas.text_width("…", height);
    let fitting = text.chars().take_while(|character| {
        room -= canvas.text_width(character.encode_utf8(&mut [0; 4]), height);
        room >= 0.0
    });
    fitting.chain(['…']).collect()
}
