//! The strokes that move in every frame: observers, their keyholes, incidents, the police and the selection.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use throng::explain::Keyhole;
use throng::{Kind, Observer, Stub, World};

use super::strokes::{Pen, Role};
use super::{Layer, Paint, Window};
use crate::answers::Selection;
use crate::change::Incident;
use crate::request::Overlay;

const MAX_STROKES: usize = 1200;
/// A long line is split into pieces of this length, because a stroke that ends far outside the window is dropped.
const PIECE_M: f64 = 200.0;
const INCIDENT_SECONDS: f64 = 8.0;

pub fn marks(
    world: &World,
    window: &Window,
    selection: Option<Selection>,
    incidents: &[Incident],
) -> Layer {
    let mut layer = Layer::over(window, Role::Marks, MAX_STROKES);
    match selection {
        Some(Selection::Lane(id)) => {
            if let Some(lane) = world.city().lane(id) {
                for side in [-0.5, 0.5] {
                    layer.lane(Paint::Selected.thin(), lane, side * lane.width_m());
                }
            }
        }
        Some(Selection::Stub(id)) => match (world.stub_by_id(id), world.departure(id)) {
            (Some(stub), _) => mark_stub(&mut layer, world, window, &stub),
            (_, Some(left)) => ring(&mut layer, window, Paint::Waiting, left.position, left.kind),
            _ => {}
        },
        Some(Selection::Dot(_)) | None => {}
    }
    incidents
        .iter()
        .for_each(|it| mark_incident(&mut layer, window, it, world.frame().time_seconds()));
    for unit in crate::answers::responders(world).filter(|_| window.eye.is_none()) {
        let radius_m = (window.size_m() / 130.0).max(3.4);
        layer.line(
            Paint::Police.wide(1.3 * radius_m as f32),
            unit.position.into(),
            unit.position.into(),
        );
        ring(&mut layer, window, Paint::Shot, unit.position, unit.kind);
    }
    let others =
        world.observers().filter(|&it| window.eye.is_none_or(|eye| !std::ptr::eq(eye, it)));
    others.for_each(|observer| mark_observer(&mut layer, window, observer));
    if window.shows(Overlay::Keyhole) {
        for (index, observer) in world.observers().enumerate() {
            for (kind, opacity) in [(Kind::Person, 1.0), (Kind::Vehicle, 0.35)] {
                let keyhole = world.keyhole(index, kind);
                keyhole.inspect(|it| {
                    mark_keyhole(&mut layer, window, it, (ground(observer).z, opacity))
                });
            }
        }
    }
    layer
}

/// A cross, and a ring that spreads from it.
fn mark_incident(layer: &mut Layer, window: &Window, incident: &Incident, now_seconds: f64) {
    let (age, at) =
        ((now_seconds - incident.seconds) / INCIDENT_SECONDS, DVec3::from(incident.position));
    if (0.0..1.0).contains(&age) {
        let pen = Pen {
            opacity: (3.0 - 3.0 * age).min(1.0) as f32,
            ..if incident.is_shot { Paint::Shot } else { Paint::Police }.wide(0.15)
        };
        let arm_m = if window.eye.is_some() { 0.6 } else { window.size_m() / 90.0 };
        for arm in [1.0, -1.0].map(|y| DVec3::new(arm_m, y * arm_m, 0.0)) {
            layer.line(Pen { paint: Paint::Shot, ..pen }, at - arm, at + arm);
        }
        layer.arc(Pen { width_m: 0.0, ..pen }, (at, arm_m * (2.0 + 4.0 * age)), 0.0..TAU, 24);
    }
}

fn ground(observer: &Observer) -> DVec3 {
    DVec3::from(observer.position) - DVec3::Z * f64::from(observer.altitude_m)
}

fn ring(layer: &mut Layer, window: &Window, paint: Paint, at: [f64; 3], kind: Kind) {
    let min_m = if window.eye.is_some() { 0.0 } else { window.size_m() / 130.0 };
    let radius_m = min_m.max(if kind == Kind::Person { 0.9 } else { 3.4 });
    layer.arc(paint.thin(), (at.into(), radius_m), 0.0..TAU, 20);
}

fn mark_stub(layer: &mut Layer, world: &World, window: &Window, stub: &Stub) {
    ring(layer, window, Paint::Selected, stub.position, stub.kind);
    if let Some(other) = world.wait(stub.handle).and_then(|wait| world.stub(wait.on)) {
        layer.line(Paint::Waiting.thin(), stub.position.into(), other.position.into());
        ring(layer, window, Paint::Waiting, other.position, other.kind);
    }
    let route = world.route(stub.handle).iter().filter_map(|&lane| world.city().lane(lane));
    route.for_each(|lane| layer.lane(Paint::Route.thin(), lane, 0.0));
}

fn ray(layer: &mut Layer, pen: Pen, from: DVec3, angle: f64, [start_m, end_m]: [f64; 2]) {
    let point = |along_m: f64| from + (DVec2::from_angle(angle) * along_m).extend(0.0);
    let pieces = ((end_m - start_m) / PIECE_M).ceil().clamp(1.0, 4.0);
    let along = |piece: u32| start_m + (end_m - start_m) * f64::from(piece) / pieces;
    (0..pieces as u32).for_each(|it| layer.line(pen, point(along(it)), point(along(it + 1))));
}

fn mark_observer(layer: &mut Layer, window: &Window, observer: &Observer) {
    let (at, view_m) = (ground(observer), f64::from(observer.view_m));
    if !window.is_near(at.xy(), view_m) {
        return;
    }
    let heading = f64::from(Vec3::from(observer.facing).xy().to_angle());
    for side in [-0.5, 0.5] {
        let angle = heading + side * f64::from(observer.fov_deg.to_radians());
        ray(layer, Paint::Sight.thin(), at, angle, [0.0, view_m]);
    }
    layer.line(Paint::Observer.wide(0.8), at, at);
}

fn mark_keyhole(layer: &mut Layer, window: &Window, keyhole: &Keyhole, (z, opacity): (f64, f32)) {
    let centre = DVec3::from(keyhole.centre).with_z(z);
    let [near_m, behind_m, from_m, to_m] =
        [keyhole.too_near_m, keyhole.out_of_view_m, keyhole.in_view_from_m, keyhole.in_view_to_m]
            .map(f64::from);
    if !window.is_near(centre.xy(), to_m) {
        return;
    }
    let (heading, half) = (f64::from(keyhole.heading), f64::from(keyhole.half_angle));
    let (right, left) = (heading - half, heading + half);
    let pieces = (400.0 * to_m / window.size_m()).clamp(6.0, 72.0) as u32;
    let pen = |paint: Paint| Pen { opacity, ..paint.thin() };
    layer.arc(pen(Paint::TooNear), (centre, near_m), 0.0..TAU, pieces);
    layer.arc(pen(Paint::OutOfView), (centre, behind_m), left..right + TAU, pieces);
    layer.arc(pen(Paint::InView), (centre, from_m), right..left, pieces);
    layer.arc(pen(Paint::InView), (centre, to_m), right..left, pieces);
    for (angle, outwards) in [(right, -1.0), (left, 1.0)] {
        ray(layer, pen(Paint::InView), centre, angle, [from_m, to_m]);
        let wall = DVec2::from_angle(angle).perp() * outwards * f64::from(keyhole.side_wall_m);
        ray(layer, pen(Paint::SideWall), centre + wall.extend(0.0), angle, [near_m, to_m]);
    }
}
