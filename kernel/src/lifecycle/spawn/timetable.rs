//! Moves the transit vehicles that are not stubs. Each is where its timetable puts it, adjusted for
//! its delay. In the dots' range it is drawn as a dot, and in the stubs' range it becomes a stub in
//! place.

use glam::{Vec3, Vec3Swizzles};

use super::SpawnPass;
use crate::base::clock::ROUND_SECONDS;
use crate::base::fade::Fade;
use crate::base::random::Purpose;
use crate::city::Service;
use crate::movement::outline::Outline;
use crate::movement::outline::direction_of;
use crate::movement::place::{self, Placement, Source};
use crate::movement::slide::foresight;
use crate::state::Context;
use crate::state::runs::Run;
use crate::state::view::Watcher;
use crate::state::view::{Spot, Transition, keyhole::Band};
use crate::{Handle, Kind, LaneState, Priority};
use glam::{DVec3, Vec2};

/// A vehicle that cannot spawn where it is due tries this many positions further back, this far
/// apart.
const TRIES: u32 = 24;
const STRIDE_M: f32 = 6.0;
/// A trip segment is no longer than a fragment.
const MAX_SEGMENT_M: f32 = 50.0;
/// A dot that is more than `REMOTE_M` outside every observer's stub range is updated only once in
/// `REMOTE_ROUNDS` rounds.
const REMOTE_M: f32 = 150.0;
const REMOTE_ROUNDS: u32 = 4;
/// A dot starts to fade out if it would otherwise come this near to a stub before a fade could end.
const CLEARANCE_M: f32 = 0.3;
/// The times at which a dot's future outline is sampled.
const FOOTPRINTS: usize = 7;

impl SpawnPass<'_> {
    pub(super) fn run_timetables(&mut self) {
        let context = self.context;
        // Every turn is also a quick turn. Most runs are not read at all in a step.
        let may_be_due =
            |&index: &usize| context.clock.is_quick_turn(index as u32) || context.view.has_jumped;
        for index in (0..self.traffic.stubs.runs.all.len()).filter(may_be_due) {
            let run = &self.traffic.stubs.runs.all[index];
            let is_due = context
                .clock
                .is_turn_of(if run.is_remote { REMOTE_ROUNDS } else { 1 }, index as u32);
            if (is_due || context.view.has_jumped) && run.stub == Handle::NULL {
                let mut run = *run;
                let service = &context.city.lines()[run.line as usize];
                if run.is_hidden(context.clock.beat()) {
                    // This also keeps its fade's beat from wrapping.
                    run.fade = Fade::hidden(context.clock.beat());
                    self.assign_trip(&mut run, service, index - service.runs.start);
                }
                run.fade = run.fade.settled(context.clock.beat());
                let stub = self.update_run(index, &mut run, service);
                self.traffic.stubs.runs.all[index] = run;
                stub.into_iter()
                    .for_each(|(row, placement)| self.join_line(index, row, &placement));
            } else if run.stub == Handle::NULL && !run.is_hidden(context.clock.beat()) {
                // Otherwise each frame would search the line again until the run's next turn.
                let (run, lines) = (&mut self.traffic.stubs.runs.all[index], context.city.lines());
                let service = &lines[run.line as usize];
                let seconds = run.seconds(service, context.clock.seconds());
                if seconds >= run.segment.seconds[1] {
                    run.segment = service.segment(&run.segment, seconds);
                }
            }
        }
    }

    /// Gives a hidden run the latest trip that maps to its index in the line's ring.
    fn assign_trip(&self, run: &mut Run, service: &Service, place: usize) {
        let context = self.context;
        let (latest, count) =
            (service.latest_trip(context.clock.seconds()), service.runs.len() as u64);
        let trip = latest - (latest + count - place as u64) % count;
        let seed = context.draw(Purpose::Line, service.line().id, trip).short();
        let class = context.classes.first_of(service.line().mode);
        if let Some(look) = class
            .and_then(|class| context.classes.look_for(class, seed))
            .filter(|_| run.trip != trip)
        {
            let archetype = self.catalogue.choose_for_dot(
                context,
                &Placement { look, ..self.place_on(service, (0, 0.0), look).0 },
            );
            *run = Run { trip, look, archetype, late_seconds: 0.0, is_over: false, ..*run };
        }
    }

    /// Places a vehicle at a distance along a line, and returns whether its lane is usable.
    fn place_on(
        &self,
        service: &Service,
        (leg, metres): (usize, f32),
        look: u16,
    ) -> (Placement, bool) {
        let (context, streets) = (self.context, &*self.traffic.streets);
        let lane = service.lanes[leg];
        let is_there = context.city.lane(lane).is_some_and(|it| it.is_for(service.line().mode));
        // In a streamed city, a missing lane is replaced by the null lane.
        let lane =
            if is_there || !context.city.is_streamed() { lane } else { crate::city::LaneId::NONE };
        let placement =
            Placement::on_lane(context, Kind::Vehicle, lane, metres - service.starts_m[leg], look);
        let state = &streets.cells[placement.cell];
        let is_wanted =
            state.accounts.vehicles.is_wanted && state.is_loaded && context.per_km.vehicles > 0.0;
        (
            placement,
            is_there && is_wanted && streets.lane_state(&context.city, lane) != LaneState::Closed,
        )
    }

    pub(super) fn is_in_stubs_range(&self, cell: usize, point: Vec3) -> bool {
        self.context
            .view
            .ranging_in(cell)
            .any(|(_, it)| it.band(Kind::Vehicle, point) != Band::Outside)
    }

    /// Updates a run's dot. Returns the row of a stub that is to take over, if any.
    fn update_run(
        &mut self,
        index: usize,
        run: &mut Run,
        service: &Service,
    ) -> Option<(usize, Placement)> {
        let (context, beat) = (self.context, self.context.clock.beat());
        let seconds = run.seconds(service, context.clock.seconds());
        let is_hidden = run.is_hidden(beat);
        run.is_over |= seconds
            > service.duration_seconds()
                - 2.0 * (context.ramp.seconds() + REMOTE_ROUNDS as f32 * ROUND_SECONDS);
        if (run.is_over || seconds < 0.0) && is_hidden {
            run.is_remote = true;
            return None;
        }
        run.segment = service.segment(&run.segment, seconds);
        let (metres, speed_mps) = (run.segment.at(seconds).0, run.segment.speed_mps);
        let (placement, is_usable) =
            self.place_on(service, (run.segment.leg as usize, metres), run.look);
        let (placement, spot) =
            (Placement { speed_mps, fade: run.fade, ..placement }, placement.spot(context));
        let is_far = |it: &Watcher| {
            it.band(Kind::Vehicle, spot.point.move_towards(it.sight.eye, REMOTE_M)) == Band::Outside
        };
        run.is_remote =
            run.late_seconds == 0.0 && context.view.ranging_in(spot.cell).all(|(_, it)| is_far(it));
        let is_wanted = is_usable && !run.is_over && !self.traffic.streets.forbids(spot.point);
        let is_near = is_wanted && self.is_in_stubs_range(spot.cell, spot.point);
        if is_hidden {
            if is_near && context.is_replica() {
                return None;
            }
            if is_near && context.may_spawn() {
                return self.appear_on_line(index, run, service, metres);
            }
            let transition = if is_wanted && context.may_spawn() {
                context.arrival(&spot)
            } else {
                Transition::Wait
            };
            if run.late_seconds > 0.0 || (transition == Transition::Wait && run.late_seconds < 0.0)
            {
                // While hidden, it catches up with its timetable or waits for it.
                run.late_seconds = (run.late_seconds + ROUND_SECONDS).min(0.0);
            } else if transition != Transition::Wait && !self.threatens_stub(run, &spot) {
                let mut shown = Placement { fade: Fade::default(), ..placement };
                shown.arrive_by(transition, context, self.report);
                run.fade = shown.fade;
            }
            return None;
        }
        if is_near
            && !run.fade.is_out()
            && context.may_spawn()
            && let Some(row) = self.new_line_stub(run, &placement, Source::Dot)
        {
            run.take_up(service, metres);
            return Some((row, placement));
        }
        // A dot that has driven into a missing cell has no spot, but may still be in view.
        let transition = match placement.fragment.some() {
            Some(_) => context.departure(&spot),
            None => Transition::Fade,
        };
        let is_off_time =
            run.late_seconds != 0.0 && !is_near && transition == Transition::Instant(None);
        let must_go = !is_wanted
            || (is_near && context.is_replica())
            || context.view.is_guarded(&spot, 0.0)
            || (!run.is_remote && self.threatens_stub(run, &spot));
        match transition {
            _ if is_off_time && !must_go && run.late_seconds < 0.0 => {
                run.late_seconds = (run.late_seconds + ROUND_SECONDS).min(0.0)
            }
            Transition::Instant(exception) if must_go || is_off_time || run.fade.is_out() => {
                self.report.count_exception(exception);
                run.fade = Fade::hidden(beat);
            }
            Transition::Fade if must_go && !run.fade.is_out() => {
                run.fade = context.ramp.turned(run.fade, Fade::OUT, beat)
            }
            _ => {}
        }
        None
    }

    /// Creates a stub for a hidden run, where it is due or at the nearest free position behind
    /// that.
    fn appear_on_line(
        &mut self,
        index: usize,
        run: &mut Run,
        service: &Service,
        due_m: f32,
    ) -> Option<(usize, Placement)> {
        let context = self.context;
        // A random offset makes one round's tries fall between those of the last.
        let first_m =
            STRIDE_M * context.draw(Purpose::Line, index as u64, context.clock.frame).unit();
        let behind_m = (0..TRIES).map(|tries| (tries as f32 * STRIDE_M - first_m).max(0.0));
        for metres in behind_m.map(|behind_m| due_m - behind_m).take_while(|&metres| metres >= 0.0)
        {
            let (mut placement, is_usable) =
                self.place_on(service, (service.leg_at(metres), metres), run.look);
            let spot = placement.spot(context);
            if !is_usable || !self.is_in_stubs_range(spot.cell, spot.point) {
                return None;
            }
            let transition = context.arrival(&spot);
            if transition != Transition::Wait
                && !self.traffic.streets.forbids(spot.point)
                && let Some(row) = self.new_line_stub(run, &placement, Source::Forced)
            {
                placement.arrive_by(transition, context, self.report);
                run.take_up(service, metres);
                return Some((row, placement));
            }
        }
        None
    }

    fn new_line_stub(&mut self, run: &Run, placement: &Placement, source: Source) -> Option<usize> {
        let context = self.context;
        let may = !context.is_replica()
            && self.has_budget(Kind::Vehicle, true)
            && self.report.has_room(1)
            && placement.has_room(context, self.traffic.view(), self.dots, source)
            && self.clear_way_for(placement, None);
        may.then(|| {
            self.catalogue.new_like(
                context,
                self.traffic.stubs,
                self.report,
                placement,
                Some(run.archetype),
            )
        })?
    }

    fn join_line(&mut self, index: usize, row: usize, placement: &Placement) {
        let (context, stubs, at) = (self.context, &mut *self.traffic.stubs, Kind::Vehicle.at(row));
        // The priority makes its line, not the ledgers, decide when it despawns.
        stubs.lifecycle_mut(at).set_priority(Priority::Community);
        stubs.runs.all[index].fade = Fade::hidden(context.clock.beat());
        stubs.runs.all[index].archetype = stubs.lifecycle(at).archetype;
        stubs.runs.set_stub(index, stubs.handle(at));
        place::join(context, &mut self.traffic, self.report, row, placement);
        self.traffic.streets.enter(placement.cell, placement.fragment, Kind::Vehicle);
    }

    /// Fades out the transit dots that would touch a new stub in view. Returns whether there are
    /// none, apart from the dot with the same look, from which the stub is made.
    pub(super) fn clear_lines_for(&mut self, new: &Placement, point: Vec3) -> bool {
        let (context, beat, mut is_clear) = (self.context, self.context.clock.beat(), true);
        let (along, own) = (
            direction_of(context.city.track(new.fragment).heading),
            context.classes.build(new.look),
        );
        let (reach_m, way_m) =
            (foresight::reach_m(context), new.speed_mps * horizon_seconds(context));
        let half_m = Vec2::new((own.rear_m + own.size_m[0] / 2.0) / 2.0, own.size_m[1] / 2.0);
        let outline = Outline { centre: along * (own.size_m[0] / 2.0 - half_m.x), along, half_m }
            .swept(along * way_m);
        for run in self.traffic.stubs.runs.all.iter_mut().filter(|it| {
            it.segment.start.distance_squared(point)
                < (reach_m + MAX_SEGMENT_M) * (reach_m + MAX_SEGMENT_M)
        }) {
            if run.stub == Handle::NULL
                && !run.is_hidden(beat)
                && run.look != new.look
                && touches(&footprints(context, run, point.as_dvec3()), &outline)
            {
                is_clear = false;
                if !run.fade.is_out()
                    && !context.view.watchers.iter().any(|it| {
                        it.level_distance_squared(point).sqrt() < it.reach.vehicles.fade_m + reach_m
                    })
                {
                    run.fade = context.ramp.turned(run.fade, Fade::OUT, beat);
                }
            }
        }
        is_clear
    }

    /// Whether a run's dot would touch a stub in view before it could fade out.
    fn threatens_stub(&self, run: &Run, spot: &Spot) -> bool {
        let (context, origin) = (self.context, spot.point.as_dvec3());
        let (seconds, rear_m) = (horizon_seconds(context), context.classes.build(run.look).rear_m);
        let reach_m = 2.0 * (context.city.top_speed_mps * seconds + rear_m);
        let mut own = None;
        foresight::may_be_seen(context, spot.cell, spot.point)
            && self.traffic.view().now(context).vehicles_around(origin, reach_m).any(
                |(_, solid)| {
                    // A stopped vehicle may pull away.
                    let way = solid.velocity * seconds + solid.along * (seconds * seconds);
                    let own = own.get_or_insert_with(|| footprints(context, run, origin));
                    touches(own, &Outline::of(&solid, origin.xy()).swept(way))
                },
            )
    }
}

/// The duration of a fade, plus the time until a run has had its turn.
fn horizon_seconds(context: &Context) -> f32 {
    context.ramp.seconds() + 3.0 * ROUND_SECONDS
}

/// The outlines of a run's dot, relative to `origin`, from now until [`horizon_seconds`].
fn footprints(context: &Context, run: &Run, origin: DVec3) -> [Outline; FOOTPRINTS] {
    let (service, build) =
        (&context.city.lines()[run.line as usize], context.classes.build(run.look));
    let (seconds, half_length_m) = (
        run.seconds(service, context.clock.seconds()),
        (build.size_m[0] / 2.0 + build.rear_m) / 2.0,
    );
    std::array::from_fn(|sample| {
        let later = seconds + horizon_seconds(context) * sample as f32 / (FOOTPRINTS - 1) as f32;
        let (point, along) = service.point_at(service.progress(later).0);
        let along = along.xy().normalize_or(Vec2::X);
        let centre = (point - origin).xy().as_vec2() - along * (build.rear_m - half_length_m);
        Outline { centre, along, half_m: [half_length_m + 2.0, build.size_m[1] / 2.0].into() }
    })
}

fn touches(footprints: &[Outline], outline: &Outline) -> bool {
    footprints.iter().any(|footprint| footprint.gap_m(outline) < CLEARANCE_M)
}
