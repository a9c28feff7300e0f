//! Draws the members and the observers. Colour tells the tier, and shape the kind.

use glam::{DVec2, DVec3, Vec2, Vec3};
use throng::{Kind, Observer};

use super::canvas::Canvas;
use super::theme::{self, Colour};
use super::view::{View, on_page};
use super::{eye, facing};
use crate::simulation::Simulation;

const VEHICLE_M: Vec2 = Vec2::new(4.5, 1.9);
/// People are drawn larger than life, or they could not be seen.
const PERSON_RADIUS_M: f32 = 0.9;
/// However far out the view is, a crowd of this many is drawn at a pixel a metre or more. Smaller
/// crowds are drawn larger and larger ones smaller, within the bounds.
const USUAL_CROWD: f32 = 12_000.0;
const LEAST_PIXELS_PER_M: [f32; 2] = [0.5, 1.4];
/// Below this scale members outnumber the pixels of their streets, and each only tints one.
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
    Dot,
    Stub,
    Actor,
}

impl Tier {
    fn colour(self) -> Colour {
        match self {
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
}

/// Everybody in the last frame, in the order of drawing.
pub fn members(simulation: &Simulation) -> Vec<Member> {
    let (world, mut members) = (simulation.world(), Vec::new());
    let frame = world.frame();
    for kind in Kind::ON_LANES {
        members.extend(frame.dots(kind).iter().map(|dot| Member {
            position: (simulation.origin() + Vec3::from(dot.position).as_dvec3()).truncate(),
            heading: dot.heading,
            alpha: dot.alpha,
            kind,
            tier: Tier::Dot,
        }));
    }
    members.extend(world.stubs().map(|stub| Member {
        position: DVec3::from(stub.position).truncate(),
        heading: stub.heading,
        alpha: stub.alpha,
        kind: stub.kind,
        tier: if stub.tier.is_some() { Tier::Actor } else { Tier::Stub },
    }));
    members.retain(|member| member.alpha > 0.0);
    members.sort_by_key(|member| member.tier);
    members
}

pub fn draw_members(canvas: &mut Canvas, view: &View, members: &[Member]) {
    let least = (USUAL_CROWD / members.len() as f32).cbrt();
    let pixels_per_m =
        view.pixels(1.0).max(least.clamp(LEAST_PIXELS_PER_M[0], LEAST_PIXELS_PER_M[1]));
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
    let colour = member.tier.colour().with_alpha(member.alpha);
    let ahead = Vec2::from_angle(-member.heading) * pixels_per_m;
    let mut shape = |grown_m: f32, colour: Colour| match member.kind {
        Kind::Vehicle => {
            let half_m = VEHICLE_M / 2.0 + grown_m;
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
