//! People walk freely within the width of their lanes. Near an observer or far from one they steer
//! by the same rules, and only choose less often, so there is no seam between the two.
//!
//! A walker's course is its position and its velocity, and its offset is the time since it chose them.

mod bodies;
mod choose;
mod leg;
mod obey;
mod search;
mod steady;
pub(crate) mod steer;
mod wish;

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::Table;

use crate::Kind;
use crate::city::{CellId, LaneId};
use crate::movement::Traffic;
use crate::movement::place::Placement;
use crate::state::Context;
use crate::state::stubs::columns::{FRAGMENT, HEADING, TRAVEL, TURN};
use crate::state::stubs::course::wake;
use crate::state::stubs::grid::{Presence, Site};
use crate::state::stubs::leg::LEG;
use crate::state::stubs::{Stubs, course};
use steer::MOST_NEIGHBOURS;

pub(crate) use crate::state::stubs::leg::room_m;
pub(crate) use choose::Walking;
pub(crate) use steady::wake_by_bodies;

/// Nobody is put nearer than this to anybody.
const SLOT_M: f32 = 0.4;
const WAKING_M: f32 = 3.0;
/// A steered person that is reported further than this outside its lane has left it.
const DISPLACED_M: f32 = 1.5;

/// Whether a person could be put there.
pub(crate) fn has_room(context: &Context, stubs: &Stubs, placement: &Placement) -> bool {
    let point = context.city.cells[placement.cell].origin + placement.point.as_dvec3();
    stubs.fetch_around(point, WAKING_M);
    stubs.people_near(point, SLOT_M, context.clock.now()).next().is_none()
}

/// Gives a new person its slot, and sets it walking along its fragment.
pub(crate) fn start(context: &Context, traffic: &mut Traffic, row: usize, placement: &Placement) {
    let (city, now, fragment) = (&*context.city, context.clock.now(), placement.fragment);
    leg::take_slot(context, traffic, row, placement.lane(context));
    let table = traffic.stubs.table_mut(Kind::Person);
    leg::lay(city, table, row, fragment);
    let (point, leg) = (
        placement.point + Vec3::Z * city.cells[placement.cell].origin.z as f32,
        &mut table[LEG][row],
    );
    (leg.line, leg.facing) =
        ((leg.place(point.xy()).y / leg.room_m).clamp(-1.0, 1.0), leg.along().into());
    leg.begin(context.clock.beat());
    let (along, velocity) =
        (leg.along(), leg.along().extend(leg.slope).normalize() * placement.speed_mps);
    course::set_free(table, row, point, velocity, now);
    (table[HEADING][row], table[TURN][row]) = (city.track(fragment).heading, 0);
    let site = Site::new(fragment.cell(), point.xy());
    traffic.stubs.list(row, Presence::new(site, point.z, now, [velocity.xy(), along], 0, false));
    // Those who chose their way before it was there would walk into it.
    let centre = fragment.cell().origin().extend(0.0) + point.as_dvec3();
    let mut woken = [row; MOST_NEIGHBOURS];
    let near = traffic.stubs.people_near(centre, WAKING_M, now);
    woken.iter_mut().zip(near).for_each(|(woken, (other, _))| *woken = other);
    woken.into_iter().for_each(|other| wake(traffic.stubs.table_mut(Kind::Person), other, now));
}

/// Has the people of a cell who meant to go on into another, which is going, choose again.
pub(crate) fn turn_from(context: &Context, traffic: &mut Traffic, cell: usize, gone: CellId) {
    let rows: Vec<usize> =
        traffic.stubs.rows_in(context, traffic.streets, cell, Kind::Person).collect();
    let table = traffic.stubs.table_mut(Kind::Person);
    for row in rows {
        if table[TRAVEL][row].next_lane.cell() == gone {
            table[TRAVEL][row].next_lane = LaneId::NONE;
            leg::glimpse_next(&context.city, table, row);
            wake(table, row, context.clock.now());
        }
    }
}

/// Has a person who has just started keep the motion that it came with.
pub(crate) fn carry_on(stubs: &mut Stubs, row: usize, facing: Vec2, velocity: Vec3, now: u32) {
    let table = stubs.table_mut(Kind::Person);
    course::set_free(table, row, point_at(table, row, now), velocity, now);
    table[LEG][row].facing = facing.into();
    (table[HEADING][row], table[TURN][row]) = (heading_of(facing), 0);
}

/// Moves a person to where the host has it, if that is still by its leg, and gives whether it did.
pub(crate) fn displace(context: &Context, stubs: &mut Stubs, row: usize, position: DVec3) -> bool {
    let (table, now) = (stubs.table_mut(Kind::Person), context.clock.now());
    let point = (position - table[FRAGMENT][row].cell().origin().extend(0.0)).as_vec3();
    let (leg, moved) = (&table[LEG][row], point - point_at(table, row, now));
    let is_by_leg = leg.place(point.xy()).y.abs() < leg.room_m + DISPLACED_M
        && moved.length() < 2.0 * DISPLACED_M;
    if is_by_leg {
        table[HEADING][row] = course::heading(table, row, now);
        course::set_free(table, row, point, course::velocity(table, row), now);
        wake(table, row, now);
    }
    is_by_leg
}

/// The heading of a direction.
#[inline(always)]
pub(crate) fn heading_of(direction: Vec2) -> u16 {
    heading_in(steer::turns(direction))
}

#[inline(always)]
fn heading_in(turns: f32) -> u16 {
    (turns * 65_536.0) as i32 as u16
}

/// x and y relative to its cell, z in the world.
#[inline(always)]
fn point_at(table: &Table, row: usize, time: u32) -> Vec3 {
    course::local_point(table, row, course::offset(table, row, time))
}
