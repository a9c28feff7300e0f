//! The members on the map: all of them in detail, or a sample without detail if there are too many.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3};
use serde::Serialize;
use throng::explain::Glimpse;
use throng::{Handle, Kind, World};

use super::Window;
use crate::request::Overlay;

const MAX_BYTES: usize = 150_000;
const MAX_COARSE: usize = MAX_BYTES / size_of::<Mark>();
const MAX_DETAILED: usize = MAX_BYTES / (size_of::<Mark>() + size_of::<Detail>());
/// The sampling rate is estimated from the cells that the window touches. Up to this many members are counted
/// exactly instead, as most of them may lie outside the window.
const MAX_COUNTED: u32 = 60_000;

#[derive(Clone, Copy)]
pub enum Tier {
    Dot,
    Stub,
    Actor,
    /// A parked car, or an animal.
    Scenery,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mark {
    /// The position, as a fraction of the window.
    place: [u16; 2],
    heading: u8,
    /// From the lowest bit: two bits of tier, one bit that is set for a vehicle, and five bits of opacity.
    bits: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Detail {
    quarter_mps: u8,
    length_dm: u8,
    score: u8,
    width_dm: u8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Members {
    origin: [f64; 3],
    unit_m: [f64; 3],
    count: usize,
    has_details: bool,
    one_in: u32,
    #[serde(skip)]
    marks: Vec<Mark>,
    #[serde(skip)]
    details: Vec<Detail>,
}

pub fn members(world: &World, window: &Window) -> Members {
    let accounts =
        window.cells(world.city()).flat_map(|cell| Kind::ON_LANES.map(|kind| (cell, kind)));
    let about: u32 =
        accounts.filter_map(|(cell, kind)| Some(world.explain_cell(cell, kind)?.actual)).sum();
    let mut one_in =
        if about > MAX_COUNTED { about.div_ceil(MAX_COARSE as u32).next_power_of_two() } else { 1 };
    let mut seen = Vec::new();
    loop {
        seen.clear();
        let corners = [window.low.into(), window.high.into()];
        world.glimpse(corners, one_in, |it| seen.push(it));
        // Actors are never left out, so they alone may be too many.
        if seen.len() <= MAX_COARSE || seen.iter().all(|it| it.has_actor) || one_in > 1 << 20 {
            break;
        }
        one_in *= 2;
    }
    let mut members = Members {
        origin: window.low.extend(window.z).into(),
        unit_m: ((window.high - window.low) / f64::from(u16::MAX)).extend(1.0).into(),
        count: 0,
        has_details: seen.len() <= MAX_DETAILED,
        one_in,
        marks: Vec::new(),
        details: Vec::new(),
    };
    // Later ones are drawn on top.
    seen.sort_by_key(|it| tier_of(it) as u8);
    seen.iter().for_each(|it| members.add_member(world, it, window.shows(Overlay::Importance)));
    if one_in == 1 {
        members.add_scenery(world, window);
    }
    members
}

fn tier_of(member: &Glimpse) -> Tier {
    match member.stub {
        Handle::NULL => Tier::Dot,
        _ if member.has_actor => Tier::Actor,
        _ => Tier::Stub,
    }
}

impl Members {
    pub fn columns(&self) -> [&[u8]; 2] {
        [bytemuck::cast_slice(&self.marks), bytemuck::cast_slice(&self.details)]
    }

    fn add_member(&mut self, world: &World, member: &Glimpse, wants_score: bool) {
        let score = (wants_score && self.has_details).then(|| world.score(member.stub)).flatten();
        let detail = Detail {
            width_dm: (world.classes().size_m(member.look)[1] * 10.0) as u8,
            quarter_mps: (member.speed_mps * 4.0).round() as u8,
            length_dm: (world.classes().size_m(member.look)[0] * 10.0) as u8,
            score: score.map_or(0, |score| (score.total * 255.0).ceil() as u8),
        };
        let pose = (member.position, member.heading, member.alpha);
        self.add(tier_of(member), member.kind, pose, detail);
    }

    fn add_scenery(&mut self, world: &World, window: &Window) {
        let is_shown = |at: [f64; 3]| window.is_near(DVec2::new(at[0], at[1]), 0.0);
        for car in world.frame().parked_cars().iter().filter(|car| is_shown(car.position)) {
            let detail = Detail { length_dm: (car.length_m * 10.0) as u8, ..Detail::zeroed() };
            self.add(Tier::Scenery, Kind::Vehicle, (car.position, car.heading, car.alpha), detail);
        }
        for section in world.frame().sections().iter().filter(|it| is_shown(it.position)) {
            let detail = Detail { length_dm: (section.length_m * 10.0) as u8, ..Detail::zeroed() };
            let tier = if world.stub(section.stub).is_some_and(|it| it.tier.is_some()) {
                Tier::Actor
            } else {
                Tier::Stub
            };
            self.add(
                tier,
                Kind::Vehicle,
                (section.position, section.heading, section.alpha),
                detail,
            );
        }
        for it in world.frame().animals().iter().filter(|it| is_shown(it.position)) {
            self.add(
                Tier::Scenery,
                Kind::Person,
                (it.position, it.heading, it.alpha),
                Detail::zeroed(),
            );
        }
    }

    fn add(
        &mut self,
        tier: Tier,
        kind: Kind,
        (at, heading, alpha): ([f64; 3], f32, f32),
        detail: Detail,
    ) {
        if self.count >= if self.has_details { MAX_DETAILED } else { MAX_COARSE } {
            return;
        }
        let units =
            ((DVec3::from(at) - DVec3::from(self.origin)) / DVec3::from(self.unit_m)).round();
        self.count += 1;
        self.marks.push(Mark {
            place: [units.x as u16, units.y as u16],
            heading: (heading / TAU * 256.0).round() as i32 as u8,
            bits: tier as u8
                | u8::from(kind == Kind::Vehicle) << 2
                | ((alpha * 31.0).round() as u8) << 3,
        });
        self.details.extend(self.has_details.then_some(detail));
    }
}
