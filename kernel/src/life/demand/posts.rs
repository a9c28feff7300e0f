//! Gets a stub to its post and keeps it there. A stub that stands at its post needs no mind.

use std::ops::Range;

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng_layouts::Location;

use super::attendants::Attendant;
use super::index::Post;
use super::{Round, long_ticks};
use crate::base::random::Purpose;
use crate::city::cell::TrackFlags;
use crate::city::{FragmentId, LanePoint};
use crate::life::behaviour::{Task, TaskKind, Urgency};
use crate::lifecycle::company::{leader_of, leave_party};
use crate::movement::place;
use crate::movement::place::{Placement, Source};
use crate::state::Context;
use crate::state::stubs::columns::{INTENT, LOOK, LifecycleFlags, RoleFlags};
use crate::state::stubs::intent::{Aim, Conduct, Intent};
use crate::state::view::{Transition, Watcher};
use crate::{Control, Gates, Handle, Kind, LaneState, PerKind, Spawn};

/// A post is filled this far inside the range within which it is kept.
const HYSTERESIS_M: f32 = 12.0;
/// The distance from the post's lane at which a stub has arrived, and how far it may then stray before it must return.
const ARRIVED_M: PerKind<f64> = PerKind::new(3.0, 20.0);
const LEASH_M: PerKind<f64> = PerKind::new(4.0, 80.0);
const AT_REST_MPS: f32 = 0.15;
/// The interval between two attempts to find a route.
const RETRY_SECONDS: f32 = 2.0;
/// A stub whose post is in close view spawns this far away and travels there.
const WALK_IN_M: Range<f32> = 8.0..200.0;

/// Whether an observer is near enough for a post to be filled.
pub(super) fn is_in_range(watcher: &Watcher, kind: Kind, post: &Post) -> bool {
    watcher.keep(kind, -HYSTERESIS_M).holds(post.point())
}

fn placement_at(context: &Context, kind: Kind, point: &LanePoint, look: u16) -> Placement {
    Placement::on_lane(context, kind, point.lane, point.offset_m, look)
}

impl Round<'_> {
    /// Whether a post's cell is loaded, and either an observer is still near the post or there are no observers.
    pub(super) fn is_kept(&self, kind: Kind, post: &Post) -> bool {
        let (context, streets) = (self.context, &*self.retirer.traffic.streets);
        let cell = context.city.cell_index(post.on_lane.lane.cell());
        let keeps = |(_, watcher): (usize, &Watcher)| watcher.keep(kind, 0.0).holds(post.point());
        streets.is_loaded(cell)
            && (context.gates.contains(Gates::NO_OBSERVER)
                || context.view.watching(cell).any(keeps))
    }

    /// Whether a post's cell is loaded and its lane not closed.
    pub(super) fn is_open(&self, post: &Post) -> bool {
        let (city, streets) = (&self.context.city, &*self.retirer.traffic.streets);
        streets.is_loaded(city.cell_index(post.on_lane.lane.cell()))
            && streets.lane_state(city, post.on_lane.lane) != LaneState::Closed
    }

    /// Requests a stub at a post or, if the post is in close view, at a place from which it can travel there.
    pub(super) fn request_stub_for_post(
        &mut self,
        spawn: Spawn,
        post: &Post,
        roles: RoleFlags,
    ) -> Option<Handle> {
        let context = self.context;
        let spot = placement_at(context, spawn.kind, &post.on_lane, spawn.look).spot(context);
        let start = match context.arrival(&spot) {
            Transition::Wait => self.find_entrance(&spawn, post.point(), WALK_IN_M, true)?,
            _ => post.on_lane,
        };
        self.retirer.requests().request_own(
            &Spawn { position: start.position, ..spawn },
            start,
            roles,
        )
    }

    /// A place near `target` at which a stub can spawn unseen, or fade in if `may_fade`.
    pub(super) fn find_entrance(
        &self,
        &Spawn { kind, look, .. }: &Spawn,
        target: Vec3,
        distance_m: Range<f32>,
        may_fade: bool,
    ) -> Option<LanePoint> {
        let context = self.context;
        let draw = context.draw(Purpose::Demand, look.into(), context.clock.frame);
        let mut best: Option<(f32, Placement)> = None;
        for (index, cell) in
            context.city.cells_within(target.xy().as_dvec2(), distance_m.end.into())
        {
            let (state, local) =
                (&self.retirer.traffic.streets.cells[index], target - cell.origin.as_vec3());
            for fragment in cell.fragments_of(kind).filter(|_| state.is_loaded) {
                let (track, draw) = (&cell.fragments.track[fragment], draw.then(fragment as u64));
                let way = local - track.point(draw.unit(), 0.0);
                // Randomness spreads out stubs that start together. A lane that leads away counts as a detour.
                let leads_away = way.dot(track.span()) < 0.0;
                let cost =
                    way.length() * (1.0 + draw.then(0).unit() + f32::from(u8::from(leads_away)));
                if !distance_m.contains(&way.length())
                    || best.is_some_and(|(best_cost, _)| cost >= best_cost)
                    || !track.flags.contains(TrackFlags::SPAWNABLE)
                    || state.is_closed(track.lane)
                {
                    continue;
                }
                let id = FragmentId::new(cell.id, fragment);
                let placement = Placement::new(context, kind, id, draw.unit(), look);
                let is_hidden = match context.arrival(&placement.spot(context)) {
                    Transition::Instant(_) => true,
                    transition => may_fade && transition == Transition::Fade,
                };
                if is_hidden
                    && placement.has_room(
                        context,
                        self.retirer.traffic.view(),
                        self.dots,
                        Source::Nowhere,
                    )
                {
                    best = Some((cost, placement));
                }
            }
        }
        best.map(|(_, placement)| LanePoint {
            position: (context.city.cells[placement.cell].origin + placement.point.as_dvec3())
                .into(),
            lane: placement.lane(context),
            offset_m: placement.offset_m,
        })
    }

    /// Makes a stub stand at its post, or go there. With `may_jump`, it is teleported there if that would go unnoticed.
    pub(super) fn keep_post(
        &mut self,
        attendant: &mut Attendant,
        location: Location,
        post: &Post,
        (urgency, may_jump): (Urgency, bool),
    ) {
        let (context, stubs) = (self.context, &*self.retirer.traffic.stubs);
        let kind = stubs.kind(location);
        let is_weaving = stubs.intent(location).has(Conduct::WEAVES);
        if stubs.lifecycle(location).control() == Control::Host
            || (stubs.lane(location).is_none() && !is_weaving)
        {
            return;
        }
        let lane = post.on_lane.lane;
        let half_width_m = context.city.profile(lane).width_m / 2.0;
        let near_m = if attendant.has_arrived { LEASH_M[kind] } else { ARRIVED_M[kind] };
        let distance_m =
            stubs.position(location, context.clock.now()).distance(post.on_lane.position.into());
        let (duty, is_distracted) = self.minds.duty_status(attendant.stub);
        if distance_m <= near_m + f64::from(half_width_m) {
            if duty.is_some() {
                self.minds.end_duty(attendant.stub, context.clock.now());
            } else if !is_distracted {
                self.settle(attendant, location, post);
            }
            return;
        }
        let may_retry = std::mem::take(&mut attendant.has_arrived)
            || duty.is_some()
            || !stubs.lifecycle(location).is(RoleFlags::POSTED)
            || context.clock.elapsed >= attendant.since + long_ticks(RETRY_SECONDS);
        if may_jump && !is_distracted && self.teleport(location, post) {
            return self.minds.end_duty(attendant.stub, context.clock.now());
        }
        if duty.map(|task| (task.kind, task.point)) != Some((TaskKind::GoTo, post.spot.position))
            && may_retry
            && self.may_change()
        {
            let task = Task::new(TaskKind::GoTo).at(post.spot.position);
            self.minds.give_duty(
                context,
                self.retirer.traffic.stubs,
                self.retirer.report,
                attendant.stub,
                (task, urgency),
            );
            self.retirer.traffic.stubs.lifecycle_mut(location).set_role(RoleFlags::POSTED, true);
            attendant.since = context.clock.elapsed;
        }
    }

    /// Makes a stub step up to its spot, and then stand facing the spot's heading.
    fn settle(&mut self, attendant: &mut Attendant, location: Location, post: &Post) {
        let (clock, stubs) = (&self.context.clock, &mut *self.retirer.traffic.stubs);
        if !std::mem::replace(&mut attendant.has_arrived, true) {
            attendant.since = clock.elapsed;
        }
        let (kind, row) = (stubs.kind(location), location.row());
        // A follower's intent names its leader, so it must leave its party before the intent is replaced.
        if kind == Kind::Person && leader_of(stubs, row).is_some() {
            leave_party(self.context, stubs, location);
        }
        let (table, point) =
            (stubs.table_at(location), DVec3::from(post.spot.position).as_vec3().xy());
        let (sine, cosine) = libm::sincosf(post.spot.heading);
        let mut standing = Intent::default();
        standing.set_aim(Aim::Stand);
        standing.point = (point + 100.0 * glam::Vec2::new(cosine, sine)).into();
        standing.activity = if kind == Kind::Person { post.spot.activity as u8 } else { 0 };
        let mut nearing = standing;
        nearing.set_aim(Aim::Approach);
        nearing.point = point.into();
        let has_stopped =
            table[INTENT][row] == nearing && stubs.speed_mps(location, clock.now()) < AT_REST_MPS;
        let is_there = kind == Kind::Vehicle || has_stopped || table[INTENT][row] == standing;
        let intent = if is_there { standing } else { nearing };
        stubs.lifecycle_mut(location).set_role(RoleFlags::POSTED, true);
        if stubs.set_intent(location, intent) {
            stubs.wake(location, clock.now());
        }
    }

    /// Teleports an unobserved stub to its post, if it can appear there.
    fn teleport(&mut self, location: Location, post: &Post) -> bool {
        let (context, stubs) = (self.context, &*self.retirer.traffic.stubs);
        let (kind, row, lifecycle) =
            (stubs.kind(location), location.row(), stubs.lifecycle(location));
        let is_unseen = !lifecycle.has(LifecycleFlags::REMEMBERED)
            && lifecycle.control() == Control::Throng
            && matches!(context.departure(&stubs.spot(context, kind, row)), Transition::Instant(_));
        // Never teleport a vehicle: its occupants would jump with it.
        if kind != Kind::Person || !is_unseen || !self.is_open(post) {
            return false;
        }
        let mut placement =
            placement_at(context, kind, &post.on_lane, stubs.table(kind)[LOOK][row]);
        let transition = context.arrival(&placement.spot(context));
        if transition == Transition::Wait
            || !placement.has_room(context, self.retirer.traffic.view(), self.dots, Source::Nowhere)
            || !self.may_change()
        {
            return false;
        }
        placement.arrive_by(transition, context, self.retirer.report);
        leave_party(context, self.retirer.traffic.stubs, location);
        place::move_to(context, &mut self.retirer.traffic, row, &placement);
        true
    }

    /// Lets a stub roam.
    pub(super) fn leave_post(&mut self, location: Location) {
        let (now, stubs) = (self.context.clock.now(), &mut *self.retirer.traffic.stubs);
        if !stubs.lifecycle(location).is(RoleFlags::POSTED) {
            return;
        }
        stubs.lifecycle_mut(location).set_role(RoleFlags::POSTED, false);
        self.minds.end_duty(stubs.handle(location), now);
        let intent = stubs.table_at(location)[INTENT][location.row()];
        if !intent.aim().travels() {
            stubs.set_intent(location, Intent::default());
            stubs.wake(location, now);
        }
    }
}
