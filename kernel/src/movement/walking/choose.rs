//! Those who are due propose their velocities, a batch at a time and in parallel. The proposals are
//! committed in order.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::{LANES, Table, allocated_bytes, prefetch, reserve_total};

use super::search::Searches;
use super::steer::{Choice, Choices, Steer, Walker, Walkers};
use super::wish::{Lookout, Move, Plan};
use super::{heading_in, leg, steady};
use crate::base::clock::ticks;
use crate::city::LaneId;
use crate::movement::motion::GRAIN;
use crate::movement::routes::Routes;
use crate::movement::{Traffic, junctions};
use crate::state::Context;
use crate::state::stubs::columns::{
    ACTIVITY, FRAGMENT, HEADING, INTENT, STANDING, STEADY_UNTIL, TRAVEL, TURN, WAY,
};
use crate::state::stubs::grid::{Presence, Site};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::leg::{LEG, PRESENCE};
use crate::state::stubs::way::Way;
use crate::state::stubs::{Stubs, course};
use crate::{Activity, Kind};

/// The rows between asking for memory and needing it.
const FETCH_AHEAD: usize = 8;
/// Covers the rounding of steps to whole ticks.
const SLACK_TICKS: u32 = 64;
/// Faster than this is running, and slower than this is at rest.
const RUNNING_MPS: f32 = 2.3;
const AT_REST_MPS: f32 = 0.15;
/// One who is coming to a kerb faster than this has not yet joined those who wait.
const STROLLING_MPS: f32 = 0.7;
/// One who makes less way than this on average, with nothing to wait for, is in a crush. Each second of
/// no way at all counts as so many more of waiting.
const CRUSHED_MPS: f32 = 0.18;
const CRUSH_DISMAY: f32 = 7.0;
/// Each second of moving up among those who wait makes up for so many of waiting.
const RELIEF: f32 = 4.0;
/// A walker that is jostled keeps to where it has got to, which is how lanes form, and one that is
/// alone drifts back to the line that it likes.
const SETTLING_SECONDS: f32 = 0.5;
const DRIFTING_SECONDS: f32 = 4.0;
/// The quickest that a body turns to the way that it has chosen, and climbs or sinks to the ground.
const TURNING_SECONDS: f32 = 0.1;
const CLIMBING_SECONDS: f32 = 0.4;
const MOST_CLIMB_MPS: f32 = 2.0;
/// Patience falls by this with each person further from the one who has cause to stand.
const PATIENCE_STEP: u8 = 8;

#[derive(Clone, Copy, Debug)]
struct Proposal {
    plan: Plan,
    choice: Choice,
    /// The way that it wants to go, shorter than one if it is in no hurry.
    wish: Vec2,
    /// The time until it next chooses.
    interval_seconds: f32,
    /// Whether that is past its next update, and whether others must wake it meanwhile.
    rests: bool,
    is_steady: bool,
    /// As `Search::unaware`.
    unaware: [u32; 2],
    patience: u8,
    is_alone: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Walking {
    proposals: Vec<Option<Proposal>>,
}

impl Walking {
    pub fn reserve(&mut self, stubs: &Stubs) {
        reserve_total(&mut self.proposals, stubs.table(Kind::Person).capacity());
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.proposals)
    }

    /// Has the people in these rows choose their velocities, as from the start of the step.
    pub fn run(&mut self, context: &Context, traffic: &mut Traffic, routes: &Routes, due: &[u32]) {
        let (table, time) = (traffic.stubs.table(Kind::Person), context.clock.before());
        let lookout = Lookout { context, traffic: traffic.view(), routes, table, time };
        self.proposals.resize(due.len(), None);
        context.dispatcher.map_parts(due, &mut self.proposals, GRAIN, |rows, proposals| {
            propose(&lookout, rows, proposals)
        });
        for (place, (&row, proposal)) in due.iter().zip(&self.proposals).enumerate() {
            let (stubs, row_at) = (&*traffic.stubs, |ahead: usize| due.get(place + ahead));
            row_at(FETCH_AHEAD).inspect(|&&row| fetch(stubs.table(Kind::Person), row as usize));
            row_at(FETCH_AHEAD / 2).inspect(|&&row| stubs.fetch_listing(row as usize));
            if let Some(proposal) = proposal {
                commit(context, traffic, row as usize, proposal);
            }
        }
    }
}

/// Those with no slot, who are hidden and wait to be freed, propose nothing.
fn propose(lookout: &Lookout, rows: &[u32], proposals: &mut [Option<Proposal>]) {
    let Lookout { context, traffic, table, time, .. } = *lookout;
    let (mut walkers, mut choices, mut searches) =
        (Walkers::default(), Choices::default(), Searches::new());
    let (mut coming, mut nearing) =
        (rows.iter().skip(FETCH_AHEAD), rows.iter().skip(FETCH_AHEAD / 2));
    for (rows, proposals) in rows.chunks(LANES).zip(proposals.chunks_mut(LANES)) {
        searches.clear();
        for (lane, (&row, proposal)) in rows.iter().zip(&mut *proposals).enumerate() {
            coming.next().inspect(|&&row| fetch(table, row as usize));
            nearing.next().inspect(|&&row| fetch_surroundings(lookout, row as usize));
            let (row, (walker, plan, body)) = (row as usize, lookout.wish(row as usize));
            let site = Site::new(table[FRAGMENT][row].cell(), plan.point.xy());
            walkers.set(lane, walker);
            searches.begin(
                lane,
                traffic.stubs,
                (row, site, plan.point.z),
                &walker,
                plan.steady_seconds >= 2.0 * walker.interval_seconds,
            );
            body.inspect(|&body| searches.add(lane, body));
            *proposal = (table[TRAVEL][row].lane != LaneId::NONE).then_some(Proposal {
                plan,
                choice: Choice::default(),
                wish: walker.wish * walker.free_mps.min(1.0),
                interval_seconds: walker.interval_seconds,
                patience: if plan.way == Way::Held { u8::MAX } else { 0 },
                is_alone: true,
                rests: false,
                is_steady: false,
                unaware: [0; 2],
            });
        }
        searches.run(rows.len(), traffic.stubs, time);
        for (lane, (search, proposal)) in searches.all.iter().zip(&mut *proposals).enumerate() {
            let Some(proposal) = proposal else { continue };
            if search.len == 0 {
                // Whole steps, so that it gains what it would have by choosing in each.
                let steps = (steady::ALONE_SECONDS / proposal.interval_seconds + 0.01) as u32;
                if steps > 1 {
                    proposal.interval_seconds *= steps as f32;
                    proposal.rests = true;
                    walkers.set(
                        lane,
                        Walker { interval_seconds: proposal.interval_seconds, ..walkers.get(lane) },
                    );
                }
                continue;
            }
            proposal.patience =
                proposal.patience.max(search.patience.saturating_sub(PATIENCE_STEP));
            proposal.is_alone = false;
            if proposal.plan.is_waiting
                && search.has_no_room
                && walkers.get(lane).velocity.length() < STROLLING_MPS
            {
                walkers.set(lane, Walker { free_mps: 0.0, ..walkers.get(lane) });
                proposal.wish = Vec2::ZERO;
                proposal.plan.steady_seconds = steady::LOOKING_SECONDS;
            }
        }
        context.simd.run(Steer {
            walkers: &walkers,
            neighbours: searches.neighbours(),
            choices: &mut choices,
        });
        for (lane, (search, proposal)) in searches.all.iter().zip(proposals).enumerate() {
            let Some(proposal) = proposal else { continue };
            (proposal.choice, proposal.unaware) = (choices.get(lane), search.unaware);
            let limits = [proposal.plan.steady_seconds, search.meeting_seconds];
            if let Some(seconds) = steady::keep(walkers.get(lane), &mut proposal.choice, limits) {
                (proposal.interval_seconds, proposal.rests, proposal.is_steady) =
                    (seconds, true, true);
            } else if proposal.unaware[1] == 0 && proposal.choice.velocity != Vec2::ZERO {
                proposal.unaware[1] = search.passing;
            }
        }
    }
}

/// Asks for what an update reads of a row.
#[inline(always)]
fn fetch(table: &Table, row: usize) {
    table.fetch(LEG, row);
    table.fetch(TRAVEL, row);
    table.fetch(INTENT, row);
    table.fetch(STANDING, row);
    table.fetch(PRESENCE, row);
    course::fetch_position(table, row);
    course::fetch_pose(table, row);
}

/// Asks for what a row that has arrived leads to.
#[inline(always)]
fn fetch_surroundings(&Lookout { context, traffic, table, .. }: &Lookout, row: usize) {
    let (city, leader) = (&*context.city, table[INTENT][row].leader);
    if let Some(lane) = table[TRAVEL][row].lane.some() {
        prefetch(traffic.junctions.footing(city, lane));
    }
    if let Some(leader) = traffic.stubs.linked_row(leader).filter(|&row| row < table.len()) {
        fetch(table, leader);
    }
}

/// What each second of a choice adds to a walker's waiting, besides itself; or none if it is well on its
/// way. Way that it makes takes only some off, or one who is pushed to and fro would never give up.
#[inline(always)]
fn dismay(
    &Proposal { plan, choice, wish, patience, is_alone, rests, .. }: &Proposal,
) -> Option<f32> {
    let way_mps = choice.velocity.dot(wish);
    let is_free = is_alone || rests || plan.next_move == Move::GoOn;
    match patience {
        0 if is_alone || (is_free && way_mps > CRUSHED_MPS) => None,
        0 => Some(CRUSH_DISMAY * (1.0 - way_mps / CRUSHED_MPS)),
        _ if way_mps < STROLLING_MPS => Some(0.0),
        _ => (!is_free).then_some(-RELIEF),
    }
}

#[inline(always)]
fn commit(context: &Context, traffic: &mut Traffic, row: usize, proposal: &Proposal) {
    let Proposal { plan, choice, interval_seconds, patience, .. } = *proposal;
    let (table, time) = (traffic.stubs.table_mut(Kind::Person), context.clock.before());
    let site = Site::new(table[FRAGMENT][row].cell(), plan.point.xy());
    let roams = table[INTENT][row].aim() == Aim::Roam;
    let leg = &mut table[LEG][row];
    match dismay(proposal).filter(|_| roams) {
        Some(dismay) => leg.lose_heart(context.clock.beat(), dismay * interval_seconds),
        None => leg.note_progress(context.clock.beat()),
    }
    let place = leg.place(plan.point.xy());
    let (line, seconds) = match proposal.is_alone {
        true => (leg.own_line(), DRIFTING_SECONDS),
        false => ((place.y / leg.room_at(place.x)).clamp(-1.0, 1.0), SETTLING_SECONDS),
    };
    leg.line += (line - leg.line) * (interval_seconds / (seconds + interval_seconds));
    leg.facing = choice.facing.into();
    plan.look.inspect(|&is_clear| leg.note_look(is_clear, context.clock.beat()));
    let climbing_seconds = interval_seconds.max(CLIMBING_SECONDS);
    let ground = leg.height(place.x + choice.velocity.dot(leg.along()) * climbing_seconds);
    let climb_mps =
        ((ground - plan.point.z) / climbing_seconds).clamp(-MOST_CLIMB_MPS, MOST_CLIMB_MPS);
    let is_level = (ground - plan.point.z).abs() < 0.002;

    let heading = course::heading(table, row, time);
    course::set_free(
        table,
        row,
        plan.point,
        choice.velocity.extend(if is_level { 0.0 } else { climb_mps }),
        time,
    );
    let goal = heading_in(choice.amount);
    (table[HEADING][row], table[TURN][row]) =
        (heading, course::turn_towards(heading, goal, interval_seconds.max(TURNING_SECONDS)));
    let travel = &mut table[TRAVEL][row];
    let is_at_rest = travel.speed_mps < AT_REST_MPS;
    let (is_running, had_next) =
        (travel.speed_mps > RUNNING_MPS, std::mem::replace(&mut travel.next_lane, plan.next_lane));
    let is_held = plan.way == Way::Open && patience > 0 && is_at_rest;
    table[WAY][row] = if is_held { Way::Held } else { plan.way } as u8;
    table[ACTIVITY][row] = match table[INTENT][row] {
        _ if is_running => Activity::Running as u8,
        _ if !is_at_rest => Activity::Walking as u8,
        intent if intent.activity == 0 && patience > 0 && intent.aim().travels() => {
            Activity::Waiting as u8
        }
        intent => intent.activity,
    };
    table[STEADY_UNTIL][row] =
        time.wrapping_add(if proposal.rests { ticks(interval_seconds) + SLACK_TICKS } else { 0 });
    for other in proposal.unaware.into_iter().filter_map(|other| other.checked_sub(1)) {
        table[STEADY_UNTIL][other as usize] = time;
    }
    if had_next != plan.next_lane {
        leg::glimpse_next(&context.city, table, row);
    }
    match plan.next_move {
        Move::Stay => {}
        Move::GoOn => leg::go_on(context, traffic, row),
        Move::TurnRound => leg::turn_round(context, traffic, row),
        Move::AskToCross => junctions::ask_to_cross(context, traffic, plan.next_lane),
    }
    let patience = if is_at_rest || plan.way == Way::Held { patience } else { 0 };
    let site = site.listed_at(choice.velocity * (interval_seconds / 2.0));
    let motion = [choice.velocity, proposal.wish];
    traffic
        .stubs
        .list(row, Presence::new(site, plan.point.z, time, motion, patience, proposal.is_steady));
}
