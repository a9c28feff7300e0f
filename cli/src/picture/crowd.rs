//! Draws the members and the observers. Colour shows the tier, and shape shows the kind.

use glam::{DVec2, DVec3, Vec2, Vec3};
use throng::{Activity, Kind, Lights, Observer};

use super::canvas::Canvas;
use super::theme::{self, Colour};
use super::view::{View, on_page};
use super::{eye, facing};
use crate::simulation::Simulation;

/// The size of a vehicle in the legend.
pub const CAR_M: [f32; 2] = [4.5, 1.9];
/// Lights and occupants are discs of this radius. They are omitted below the scale that follows.
const DETAIL_RADIUS_M: f32 = 0.35;
const DETAIL_PIXELS_PER_M: f32 = 1.5;
/// People are drawn larger than life, so that they are visible.
const PERSON_RADIUS_M: f32 = 0.9;
/// At any zoom, a crowd of this size is drawn at one pixel per metre or more. That minimum scale rises for
/// smaller crowds and falls for larger crowds, within `MIN_PIXELS_PER_M`.
const TYPICAL_CROWD: f32 = 12_000.0;
const MIN_PIXELS_PER_M: [f32; 2] = [0.5, 1.4];
/// Below this scale, members outnumber the pixels of their streets, so each only tints one pixel.
const SHAPES_PIXELS_PER_M: f64 = 0.09;
const TINT_ALPHA: f32 = 0.6;
const HALO_ALPHA: f32 = 0.2;
const HALO_M: f32 = 1.1;
const CONE_ALPHA: f32 = 0.06;
const CONE_EDGE_ALPHA: f32 = 0.6;
const CONE_ARC_STEPS: u16 = 96;
const OBSERVER_PIXELS: f32 = 8.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Parked,
    Dot,
    Stub,
    Actor,
}

impl Tier {
    fn colour(self) -> Colour {
        match self {
            Self::Parked => theme::PARKED,
            Self::Dot => theme::DOT,
            Self::Stub => theme::STUB,
            Self::Actor => theme::ACTOR,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Member {
    pub position: DVec2,
    pub heading: f32,
    pub alpha: f32,
    pub kind: Kind,
    pub tier: Tier,
    /// A vehicle's length and width.
    pub size_m: [f32; 2],
    pub lights: Lights,
    pub is_riding: bool,
}

/// All members in the last frame, in drawing order.
pub fn members(simulation: &Simulation) -> Vec<Member> {
    let (world, mut members) = (simulation.world(), Vec::new());
    let (frame, classes) = (world.frame(), world.classes());
    members.extend(frame.parked_cars().iter().map(|car| Member {
        position: DVec3::from(car.position).truncate(),
        heading: car.heading,
        alpha: car.alpha,
        kind: Kind::Vehicle,
        tier: Tier::Parked,
        size_m: [car.length_m, car.width_m],
        lights: Lights::empty(),
        is_riding: false,
    }));
    for kind in Kind::ON_LANES {
        members.extend(frame.dots(kind).iter().map(|dot| Member {
            position: (simulation.origin() + Vec3::from(dot.position).as_dvec3()).truncate(),
            heading: dot.heading,
            alpha: dot.alpha,
            kind,
            tier: Tier::Dot,
            size_m: classes.size_m(dot.look),
            lights: Lights::empty(),
            is_riding: false,
        }));
    }
    members.extend(world.stubs().map(|stub| Member {
        position: DVec3::from(stub.position).truncate(),
        heading: stub.heading,
        alpha: stub.alpha,
        kind: stub.kind,
        tier: if stub.tier.is_some() { Tier::Actor } else { Tier::Stub },
        size_m: classes.size_m(stub.look),
        lights: world.vehicle(stub.handle).map_or(Lights::empty(), |vehicle| vehicle.lights),
        is_riding: stub.activity == Activity::Riding,
    }));
    members.extend(frame.sections().iter().map(|section| Member {
        position: DVec3::from(section.position).truncate(),
        heading: section.heading,
        alpha: section.alpha,
        kind: Kind::Vehicle,
        tier: if world.stub(section.stub).is_some_and(|it| it.tier.is_some()) {
            Tier::Actor
        } else {
            Tier::Stub
        },
        size_m: [section.length_m, section.width_m],
        lights: Lights::empty(),
        is_riding: false,
    }));
    members.retain(|member| member.alpha > 0.0);
    members.sort_by_key(|member| (member.is_riding, member.tier));
    members
}

pub fn draw_members(canvas: &mut Canvas, view: &View, members: &[Member]) {
    let min_scale = (TYPICAL_CROWD / members.len() as f32).cbrt();
    let pixels_per_m =
        view.pixels(1.0).max(min_scale.clamp(MIN_PIXELS_PER_M[0], MIN_PIXELS_PER_M[1]));
    for member in members {
        let pixel = view.pixel(member.position);
        if view.pixels_per_m < SHAPES_PIXELS_PER_M && member.tier != Tier::Actor {
            canvas.blend(pixel, member.tier.colour().with_alpha(member.alpha * TINT_ALPHA));
        } else if view.shows(pixel) {
            draw_member(canvas, member, pixel, pixels_per_m);
        }
    }
}

pub fn draw_member(canvas: &mut Canvas, member: &Member, pixel: Vec2, pixels_per_m: f32) {
    let has_detail = pixels_per_m >= DETAIL_PIXELS_PER_M;
    if member.is_riding {
        if has_detail {
            canvas.disc(
                pixel,
                DETAIL_RADIUS_M * pixels_per_m,
                theme::GROUND.with_alpha(member.alpha),
            );
        }
        return;
    }
    let colour = member.tier.colour().with_alpha(member.alpha);
    let ahead = Vec2::from_angle(-member.heading) * pixels_per_m;
    let mut shape = |grown_m: f32, colour: Colour| match member.kind {
        Kind::Vehicle => {
            let half_m = Vec2::from(member.size_m) / 2.0 + grown_m;
            let (along, across) = (ahead * half_m.x, ahead.perp() * half_m.y);
            let corners = [along + across, along - across, -along - across, -along + across];
            canvas.polygon(&corners.map(|corner| pixel + corner), colour);
        }
        _ => canvas.disc(pixel, (PERSON_RADIUS_M + grown_m) * pixels_per_m, colour),
    };
    if member.tier == Tier::Actor {
        shape(HALO_M, colour.with_alpha(HALO_ALPHA));
    }
    shape(0.0, colour);
    if has_detail {
        draw_lights(canvas, member, pixel, ahead);
    }
}

/// `ahead` is the vehicle's forward vector: one metre, in pixels.
fn draw_lights(canvas: &mut Canvas, member: &Member, pixel: Vec2, ahead: Vec2) {
    let half_m = Vec2::from(member.size_m) / 2.0;
    for (side, turn) in [(-1.0, Lights::LEFT), (1.0, Lights::RIGHT)] {
        let lamps = [
            (Lights::HEAD, 1.0, theme::TEXT),
            (Lights::BRAKE, -1.0, theme::BRAKE_LIGHT),
            (turn, 1.0, theme::INDICATOR),
        ];
        for (_, end, colour) in lamps.into_iter().filter(|lamp| member.lights.contains(lamp.0)) {
            let corner = pixel + ahead.rotate(half_m * Vec2::new(end, side));
            canvas.disc(corner, DETAIL_RADIUS_M * ahead.length(), colour.with_alpha(member.alpha));
        }
    }
}

pub fn draw_cone(canvas: &mut Canvas, view: &View, observer: &Observer) {
    let arc = (0..=CONE_ARC_STEPS).map(|step| {
        let share = f32::from(step) / f32::from(CONE_ARC_STEPS) - 0.5;
        let turn = DVec2::from_angle((observer.fov_deg.to_radians() * share).into());
        eye(observer) + turn.rotate(facing(observer)) * f64::from(observer.view_m)
    });
    let apex = (observer.fov_deg < 360.0).then(|| eye(observer));
    let corners: Vec<Vec2> = arc.chain(apex).map(|point| view.pixel(point)).collect();
    canvas.polygon(&corners, theme::TEXT.with_alpha(CONE_ALPHA));
    canvas.outline(&corners, 1.0, theme::TEXT.with_alpha(CONE_EDGE_ALPHA));
}

/// An arrowhead that points where the observer looks.
pub fn draw_observer(canvas: &mut Canvas, pixel: Vec2, facing: DVec2) {
    const ARROW: [[f32; 2]; 4] = [[1.0, 0.0], [-0.7, 0.7], [-0.3, 0.0], [-0.7, -0.7]];
    let ahead = on_page(facing) * OBSERVER_PIXELS;
    let corners = ARROW.map(|corner| pixel + ahead.rotate(corner.into()));
    canvas.outline(&corners, 2.5, theme::GROUND);
    canvas.polygon(&corners, theme::TEXT);
}
