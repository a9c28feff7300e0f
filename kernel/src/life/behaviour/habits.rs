//! Habits of idle people: joining a party, and pausing at work points. A cursor cycles through the pedestrians, a
//! bounded number per step.

use glam::{DVec3, Vec2};
use throng_layouts::{Location, ROWS, prefetch, set_bits};

use super::perform::LOST_M;
use super::responses::{Chance, draw_of};
use super::{Minds, Personality, Task, TaskKind};
use crate::city::cell::{Cell, TrackFlags, to_metres};
use crate::city::{WorkPoint, WorkPointId, WorkPointKind};
use crate::lifecycle::company;
use crate::lifecycle::company::{MAX_IN_PARTY, leave_party};
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{COMPANION, IDENTITY, LIFECYCLE, LifecycleFlags};
use crate::state::stubs::tiles::Slot;
use crate::{Kind, StubId};

/// The interval at which each pedestrian is checked, budget permitting.
const ROUND_SECONDS: f32 = 3.0;
/// Maximum number of rows visited per search in the budget.
const ROWS_PER_SEARCH: u32 = 8;
/// How far ahead a pedestrian looks for a party, and half the maximum number of candidates on its lane.
const COMPANY_M: f32 = 40.0;
const MAX_CANDIDATES: usize = 8;
/// The cumulative fractions of parties (of two or more) that stop growing at two and at three members. This is a
/// Poisson distribution with a mean of 1, which lies between the means reported for offices and for shops.
const PARTY_SIZE_SHARES: [f32; MAX_IN_PARTY - 2] = [0.70, 0.93];
/// Work points are used only this close to an observer. Further away, the difference would not be visible.
const PAUSE_RANGE_M: f32 = 150.0;
/// A work point attracts pedestrians who have it this far ahead, and at most this far to the side.
const PAUSE_AHEAD_M: std::ops::Range<f32> = 2.0..20.0;
const PAUSE_ASIDE_M: f32 = 6.0;
/// Anything further above or below is on another level.
const LEVEL_M: f64 = 3.0;
/// Habits use at most one part in this many of the minds and of the reservations.
const HABITS_PART: usize = 2;
/// A paced fill lasts longer, so its boost per step is divided by this.
const PACED_PART: u32 = 4;
/// The prefetch distance, in rows.
const PREFETCH_AHEAD: usize = 4;

/// The minimum and maximum stay at one of a cell's work points, and the work point's appeal.
pub(super) fn stay_seconds(
    context: &Context,
    cell: &Cell,
    index: usize,
) -> Option<([f32; 2], f32)> {
    match cell.work_points[index].kind {
        WorkPointKind::Bench => Some(([30.0, 120.0], 1.0)),
        WorkPointKind::BusStop => Some(([30.0, 90.0], 1.0)),
        WorkPointKind::TramStop => {
            let has_trams = context.city.has_reserved_lanes
                && context.classes.first_of(crate::Mode::Tram).is_some();
            has_trams.then_some(([90.0, 400.0], 4.0))
        }
        WorkPointKind::ShopWindow => Some(([6.0, 20.0], 1.0)),
        WorkPointKind::Spot => cell.seating(index).map(|it| (it.spot.stay_seconds, it.spot.appeal)),
        WorkPointKind::Kerb => None,
    }
}

/// A pedestrian who is alone and has no mind.
struct Idler {
    location: Location,
    id: StubId,
    position: DVec3,
    forward: Vec2,
}

impl Idler {
    /// How far ahead of the pedestrian a point is, and how far to the side.
    fn relate(&self, point: DVec3) -> (f32, f32) {
        let offset = (point - self.position).truncate().as_vec2();
        (offset.dot(self.forward), offset.perp_dot(self.forward).abs())
    }
}

/// The size at which a leader's party stops growing.
fn wanted_size(context: &Context, leader: StubId) -> usize {
    let chance = draw_of(context, leader, Chance::PartySize).unit();
    2 + PARTY_SIZE_SHARES.iter().filter(|&&share| chance >= share).count()
}

fn person(row: usize) -> Location {
    Kind::Person.at(row)
}

/// Prefetches for the upcoming pedestrians in two stages: first the slot, then its block.
#[inline]
fn prefetch_ahead(stubs: &Stubs, row: usize) {
    let (members, tiles) = (stubs.table(Kind::Person).members(), &stubs.tiles.people);
    if let Some(&member) = members.get(row + 2 * PREFETCH_AHEAD) {
        prefetch(&stubs.slots[member as usize]);
    }
    if let Some(&member) = members.get(row + PREFETCH_AHEAD) {
        let block = stubs.slots[member as usize].block();
        prefetch(&tiles.headers[block]);
        prefetch(&tiles.statuses[block].lane);
        prefetch(&tiles.statuses[block].fragment);
    }
}

impl Minds {
    pub(super) fn follow_habits(
        &mut self,
        context: &Context,
        streets: &Streets,
        stubs: &mut Stubs,
        reservations: u32,
        report: &mut Report,
    ) {
        let (len, is_filling) = (stubs.table(Kind::Person).len(), context.view.fill.is_active);
        let boost = match context.view.fill {
            fill if !is_filling || fill.is_local => 1,
            fill if fill.pace.is_some() => context.config.limits.fill_boost.div_ceil(PACED_PART),
            _ => context.config.limits.fill_boost,
        };
        let budget = self.settings.habit_searches.saturating_mul(boost);
        let share =
            (len as f32 * context.clock.dt() / ROUND_SECONDS * boost as f32).ceil() as usize;
        let may_pause = self.settings.pause_chance > 0.0
            && self.has_room_for_habits()
            && reservations < context.config.limits.reservations / HABITS_PART as u32;
        for _ in 0..share.min(len).min(budget.saturating_mul(ROWS_PER_SEARCH) as usize) {
            prefetch_ahead(stubs, self.habit_row as usize);
            if self.counters.habit_searches >= budget {
                break;
            }
            self.habit_row = self.habit_row.wrapping_add(1) % len as u32;
            let row = self.habit_row as usize;
            let Some(idler) = self.idler(context, stubs, row) else { continue };
            let is_unseen = !stubs.lifecycle(idler.location).has(LifecycleFlags::REMEMBERED);
            let seeks = (is_unseen || is_filling) && self.settings.company_share > 0.0;
            let pauses = may_pause && is_near_observer(context, &*stubs, &idler);
            self.counters.habit_searches += u32::from(seeks || pauses);
            if seeks && let Some(leader) = self.find_party(context, &*stubs, &idler) {
                company::join(context, stubs, row, leader);
            } else if pauses && let Some(task) = self.find_pause(context, streets, &idler) {
                self.give_habit(context, stubs, report, idler.location, task);
            }
        }
    }

    /// Whether a pedestrian is an idle background stub that is not waiting to despawn.
    pub fn is_free(&self, stubs: &Stubs, row: usize) -> bool {
        stubs.table(Kind::Person)[LIFECYCLE][row].despawn_request().is_none()
            && self.is_aimless(stubs, row)
    }

    /// Like [`Self::is_free`], but also true for a pedestrian who is waiting to despawn unseen.
    pub(super) fn is_aimless(&self, stubs: &Stubs, row: usize) -> bool {
        let table = stubs.table(Kind::Person);
        let lifecycle = &table[LIFECYCLE][row];
        lifecycle.is_background()
            && lifecycle.retired().is_none()
            && stubs.lane(person(row)).is_some()
            && table[IDENTITY][row].reservation == 0
            && self.pool.find(stubs.handle(person(row))).is_none()
    }

    /// Whether minds are available for habits.
    pub fn has_room_for_habits(&self) -> bool {
        self.pool.minds.len() < self.pool.capacity() / HABITS_PART
    }

    /// The pedestrian in `row`, if it is free and alone. Also detaches a follower who has lost its leader.
    fn idler(&self, context: &Context, stubs: &mut Stubs, row: usize) -> Option<Idler> {
        let (table, now) = (stubs.table(Kind::Person), context.clock.now());
        if let Some(leader) = company::leader_of(stubs, row) {
            let [own, other] = [row, leader].map(|row| stubs.position(person(row), now));
            if own.distance(other) > LOST_M {
                leave_party(context, stubs, person(row));
            }
            return None;
        }
        if table[COMPANION][row] != 0 || !self.is_free(stubs, row) {
            return None;
        }
        let track = context.city.track(stubs.fragment(person(row)));
        Some(Idler {
            location: person(row),
            id: table[IDENTITY][row].id,
            position: stubs.position(person(row), now),
            forward: match track.flags.contains(TrackFlags::AREA) {
                true => stubs.facing(person(row), now),
                false => {
                    (to_metres(track.end) - to_metres(track.start)).truncate() / track.length_m
                }
            },
        })
    }

    fn is_sociable(&self, context: &Context, id: StubId) -> bool {
        Personality::of(context, id).sociability >= 1.0 - self.settings.company_share
    }

    /// The nearest leader ahead on the same lane whose party has room, or else the nearest lone pedestrian if both
    /// are sociable.
    fn find_party(&self, context: &Context, stubs: &Stubs, idler: &Idler) -> Option<usize> {
        let own = idler.location.row();
        let (table, now) = (stubs.table(Kind::Person), context.clock.now());
        let (lane, tiles) = (stubs.lane(idler.location)?, &stubs.tiles.people);
        let local = (idler.position - lane.cell().origin().extend(0.0)).as_vec3();
        let on_lane = tiles.blocks_in(context.city.cell_index(lane.cell())).flat_map(|block| {
            let lanes = &tiles.statuses[block].lane;
            let rows = (0..ROWS).fold(0, |rows, row| rows | u64::from(lanes[row] == lane) << row);
            set_bits(rows).map(move |row| Slot::new(block, row))
        });
        let near = on_lane
            .map(|slot| (slot, tiles.block(slot.block()).point(slot.row(), now) - local))
            .filter(|(_, offset)| offset.length_squared() <= COMPANY_M * COMPANY_M)
            .take(2 * MAX_CANDIDATES);
        let would_start = self.is_sociable(context, idler.id);
        let has_room = |row: usize| {
            let id = || table[IDENTITY][row].id;
            let is_open = match table[COMPANION][row] {
                0 => would_start && self.is_sociable(context, id()),
                _ => company::party(stubs, row).count() < wanted_size(context, id()),
            };
            is_open && company::leader_of(stubs, row).is_none() && self.is_free(stubs, row)
        };
        near.map(|(slot, offset)| (offset.truncate().dot(idler.forward), slot))
            .filter(|(ahead_m, _)| (0.0..COMPANY_M).contains(ahead_m))
            .map(|(ahead_m, slot)| (ahead_m, stubs.row_of(Kind::Person, slot)))
            .filter(|&(_, row)| row != own && has_room(row))
            .min_by_key(|&(ahead_m, row)| {
                (table[COMPANION][row] == 0, ahead_m.to_bits(), table[IDENTITY][row].id)
            })
            .map(|(_, row)| row)
    }

    /// A task to pause at a work point just ahead, if one has room and attracts the pedestrian.
    fn find_pause(&self, context: &Context, streets: &Streets, idler: &Idler) -> Option<Task> {
        let cell =
            context.city.find_cell(crate::city::CellId::at(idler.position.x, idler.position.y))?;
        let held = &streets.cells[cell].reserved;
        let cell = &context.city.cells[cell];
        let attracts = |(index, point): (usize, &WorkPoint)| {
            let (ahead_m, aside_m) = idler.relate(point.position.into());
            let is_on_the_way = PAUSE_AHEAD_M.contains(&ahead_m)
                && aside_m < PAUSE_ASIDE_M
                && (point.position[2] - idler.position.z).abs() < LEVEL_M;
            (is_on_the_way && held[index] < point.capacity).then_some(())?;
            let ([min_seconds, max_seconds], appeal) = stay_seconds(context, cell, index)?;
            let draw = draw_of(context, idler.id, Chance::Pause).then(point.id);
            let task = Task::new(TaskKind::UseWorkPoint(WorkPointId::new(cell.id, index)));
            (draw.unit() < self.settings.pause_chance * appeal).then(|| {
                task.at(point.position)
                    .lasting(min_seconds + (max_seconds - min_seconds) * draw.then(0).unit())
            })
        };
        cell.work_points.iter().enumerate().find_map(attracts)
    }
}

fn is_near_observer(context: &Context, stubs: &Stubs, idler: &Idler) -> bool {
    let fragment = stubs.fragment(idler.location);
    context.view.ranging_in(context.city.cell_index(fragment.cell())).any(|(_, watcher)| {
        let range_m = PAUSE_RANGE_M + watcher.spread_m;
        watcher.level_distance_squared(idler.position.as_vec3()) < range_m * range_m
    })
}
