//! How vehicles move. Those that are due look ahead and propose a speed, in parallel. The proposals
//! are committed in order; then some ask for more of their way; then those whose course ended within
//! the step are carried on.
//!
//! No two overlap, whatever the drivers do: a course is never laid beyond where its leader's tail
//! already is, nor beyond its grant.

mod advance;
mod ahead;
mod arrive;
mod beside;
mod errands;
mod extend;
mod fetch;
pub(crate) mod follow;
mod lapse;
mod plan;
mod pose;
mod propose;
mod review;
mod sweep;
mod swerve;
mod wait;

use throng_layouts::{Table, allocated_bytes, reserve_total};

use crate::base::timers::find_expired;
use crate::movement::Traffic;
use crate::movement::junctions::vehicle;
use crate::movement::motion::{GRAIN, Trace};
use crate::movement::routes::Routes;
use crate::state::Context;
use crate::state::stubs::columns::{
    ACTIVITY, OFFSET, SINCE, STEADY_UNTIL, TRAVEL, TURN, Travel, UNTIL, WAY,
};
use crate::state::stubs::drive::{DRIVE, Drive, MEMO, PATH, Path};
use crate::state::stubs::{Stubs, course};
use crate::{Handle, Kind};
use ahead::Lookout;
use propose::Proposal;

pub(crate) use arrive::{has_room, leave, start};
pub(crate) use wait::wait_of;

/// How hard a driver brakes for what it sees in good time: a stop line, a bend, a lower limit.
const SLOWING_MPS2: f32 = 2.5;
/// How hard it is willing to brake for a light that turns amber.
const FIRM_BRAKING_MPS2: f32 = 4.0;
/// The gap that is kept between bumpers at all costs.
const BUMPER_M: f32 = 0.3;

/// The rows between asking for memory and needing it.
const FETCH_AHEAD: usize = 8;

/// The way in which a driver stops in good time.
#[inline]
fn stopping_m(speed_mps: f32) -> f32 {
    speed_mps * speed_mps / (2.0 * SLOWING_MPS2)
}

#[derive(Debug, Default)]
pub(crate) struct Drivers {
    proposals: Vec<Proposal>,
    rows: Vec<u32>,
}

impl Drivers {
    pub fn reserve(&mut self, stubs: &Stubs) {
        reserve_total(&mut self.proposals, stubs.table(Kind::Vehicle).capacity());
        reserve_total(&mut self.rows, stubs.table(Kind::Vehicle).capacity());
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.proposals) + allocated_bytes(&self.rows)
    }

    pub fn run(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        (routes, halted_buses): (&Routes, &mut Vec<Handle>),
        due: &[u32],
        traces: &mut Vec<Trace>,
    ) {
        let time = context.clock.before();
        if self.proposals.len() < due.len() {
            self.proposals.resize(due.len(), Proposal::default());
        }
        let lookout =
            Lookout { routes: Some(routes), ..Lookout::new(context, traffic.view(), time) };
        context.dispatcher.map_parts(
            due,
            &mut self.proposals[..due.len()],
            GRAIN,
            |rows, proposals| lookout.propose(rows, proposals),
        );

        self.rows.clear();
        for (place, (&row, proposal)) in due.iter().zip(&self.proposals).enumerate() {
            if let Some(&coming) = due.get(place + FETCH_AHEAD) {
                fetch::fetch_row(traffic.stubs.table(Kind::Vehicle), coming as usize);
            }
            commit(traffic.stubs.table_mut(Kind::Vehicle), row as usize, proposal, time);
            self.rows.extend(proposal.findings.map(|_| row));
        }
        for proposal in &self.proposals[..due.len()] {
            if let Some(row) = traffic.stubs.linked_row(proposal.wakes) {
                traffic.stubs.table_mut(Kind::Vehicle)[STEADY_UNTIL][row] = time;
            }
        }
        for (place, &row) in self.rows.iter().enumerate() {
            fetch::fetch_coming(context, traffic.view(), &self.rows[place..]);
            Vehicle {
                step: Some((routes, halted_buses)),
                context,
                traffic,
                row: row as usize,
                time,
            }
            .run_errands();
        }

        let table = traffic.stubs.table(Kind::Vehicle);
        find_expired(
            context.simd,
            table.batches(UNTIL),
            table.len(),
            context.clock.now(),
            &mut self.rows,
        );
        for (place, row) in self.rows.iter().map(|&row| row as usize).enumerate() {
            fetch::fetch_coming(context, traffic.view(), &self.rows[place..]);
            let table = traffic.stubs.table(Kind::Vehicle);
            traces.push(Trace {
                stub: vehicle(traffic.stubs, row),
                position: course::position(table, row, time),
                heading: course::heading(table, row, time),
            });
            Vehicle { step: Some((routes, halted_buses)), context, traffic, row, time }.carry_on();
        }
    }
}

#[inline]
fn commit(table: &mut Table, row: usize, proposal: &Proposal, time: u32) {
    table[STEADY_UNTIL][row] = proposal.steady_until;
    table[MEMO][row] = proposal.memo;
    let travel = &mut table[TRAVEL][row];
    (travel.speed_mps, travel.limit_m) = (proposal.speed_mps, proposal.limit_m);
    table[WAY][row] = proposal.way as u8;
    (table[DRIVE][row], table[ACTIVITY][row]) = (proposal.drive, proposal.activity as u8);
    if let Some(aim) = &proposal.aim {
        aim.lay(table, row);
    }
    if let Some(findings) = &proposal.findings {
        let path = &mut table[PATH][row];
        (path.halt_for, path.moving) = (findings.halt_for, findings.moving);
    }
    set_going(table, row, proposal.offset_m, time);
}

/// Sets a vehicle going, and turning as it goes.
#[inline]
fn set_going(table: &mut Table, row: usize, offset_m: f32, since: u32) {
    course::set_going(table, row, offset_m, since);
    let travel = &table[TRAVEL][row];
    let speed_mps = if travel.limit_m > offset_m { travel.speed_mps } else { 0.0 };
    table[TURN][row] = (table[DRIVE][row].turn_per_m * speed_mps / course::TURN_UNIT) as i16;
}

/// One vehicle, with leave to change the world.
struct Vehicle<'a, 't> {
    /// The routes and the list of halted buses, during the move phase.
    step: Option<(&'a Routes, &'a mut Vec<Handle>)>,
    context: &'a Context,
    traffic: &'a mut Traffic<'t>,
    row: usize,
    time: u32,
}

impl Vehicle<'_, '_> {
    fn lookout(&self) -> Lookout<'_> {
        Lookout {
            routes: self.step.as_ref().map(|step| step.0),
            ..Lookout::new(self.context, self.traffic.view(), self.time)
        }
    }

    fn table(&self) -> &Table {
        self.traffic.stubs.table(Kind::Vehicle)
    }

    fn table_mut(&mut self) -> &mut Table {
        self.traffic.stubs.table_mut(Kind::Vehicle)
    }

    fn travel(&self) -> &Travel {
        &self.table()[TRAVEL][self.row]
    }

    fn drive(&self) -> &Drive {
        &self.table()[DRIVE][self.row]
    }

    fn drive_mut(&mut self) -> &mut Drive {
        &mut self.traffic.stubs.table_mut(Kind::Vehicle)[DRIVE][self.row]
    }

    fn path(&self) -> &Path {
        &self.table()[PATH][self.row]
    }

    fn path_mut(&mut self) -> &mut Path {
        &mut self.traffic.stubs.table_mut(Kind::Vehicle)[PATH][self.row]
    }

    fn offset_m(&self) -> f32 {
        course::offset(self.table(), self.row, self.time)
    }

    /// Has it search for its leader afresh.
    fn forget_leader(&mut self) {
        let (row, time) = (self.row, self.context.clock.before());
        self.table_mut()[MEMO][row].look_at = time;
    }

    /// Keeps its present course from going past an offset.
    fn limit(&mut self, limit_m: f32) {
        let (row, table) = (self.row, self.table_mut());
        table[TRAVEL][row].limit_m = table[TRAVEL][row].limit_m.min(limit_m);
        set_going(table, row, table[OFFSET][row], table[SINCE][row]);
    }
}
