//! The single entry point for putting a stub on a lane: for spawns, promoted dots and host requests alike.

use glam::Vec3;

use crate::base::fade::Fade;
use crate::city::cell::Cell;
use crate::city::cell::Track;
use crate::city::{FragmentId, LaneId, gait};
use crate::movement::{Traffic, TrafficView, driving, walking};
use crate::state::Context;
use crate::state::dots::record::Dot;
use crate::state::dots::{Dots, has_headway};
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::stubs::columns::{INTENT, LOOK, LifecycleFlags};
use crate::state::view::{Spot, Transition};
use crate::{Activity, EventKind, Handle, Kind};

/// Where a new stub comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Dot,
    Nowhere,
    Forced,
    /// A loose stub, which is itself one of the bodies.
    Loose(Handle),
}

/// Where and how a stub would start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub kind: Kind,
    /// The index of the fragment's cell.
    pub cell: usize,
    pub fragment: FragmentId,
    pub offset_m: f32,
    /// Relative to the cell.
    pub point: Vec3,
    pub look: u16,
    pub speed_mps: f32,
    pub fade: Fade,
}

/// Whether a member with this look is barred from a fragment of `cell`.
#[inline(always)]
pub(crate) fn keeps_out(
    context: &Context,
    (kind, look): (Kind, u16),
    cell: &Cell,
    track: &Track,
) -> bool {
    kind == Kind::Vehicle && !cell.admits(track, context.classes.access(look))
}

impl Placement {
    /// A member with this look, at the fraction `along` (0 to 1) of a fragment, at its free speed.
    #[inline]
    pub fn new(context: &Context, kind: Kind, fragment: FragmentId, along: f32, look: u16) -> Self {
        let cell = context.city.cell_index(fragment.cell());
        let track = &context.city.cells[cell].fragments.track[fragment.index()];
        let offset_m = track.lane_offset_m + along * track.length_m;
        let lane_keeping =
            context.lane_keeping(kind, look, (&context.city.cells[cell], track), offset_m);
        Self {
            kind,
            cell,
            fragment,
            offset_m,
            point: track.point(along, gait::right_m(kind, look, track) + lane_keeping.right_m),
            look,
            speed_mps: gait::free_speed_mps(kind, look, track).min(lane_keeping.top_speed_mps),
            fade: Fade::default(),
        }
    }

    /// Like [`Self::new`], at an offset along a lane. The offset is clamped to the lane.
    pub fn on_lane(context: &Context, kind: Kind, lane: LaneId, offset_m: f32, look: u16) -> Self {
        let (index, track) = context.city.cell(lane.cell()).track_at(lane.index(), offset_m);
        let along = ((offset_m - track.lane_offset_m) / track.length_m).clamp(0.0, 0.999);
        Self::new(context, kind, FragmentId::new(lane.cell(), index), along, look)
    }

    #[inline]
    pub fn spot(&self, context: &Context) -> Spot {
        let point = context.city.cells[self.cell].origin.as_vec3() + self.point;
        let is_occluded = context.view.is_occluded(self.fragment, Handle::default);
        let overhang_m = context.overhang_m(self.kind, self.look);
        Spot {
            kind: self.kind,
            cell: self.cell,
            fragment: self.fragment,
            point,
            is_occluded,
            overhang_m,
        }
    }

    pub fn lane(&self, context: &Context) -> LaneId {
        LaneId::new(self.fragment.cell(), context.city.track(self.fragment).lane.into())
    }

    /// A dot that starts here.
    pub fn as_dot(&self, context: &Context) -> Dot {
        let mut dot = Dot { look: self.look, fade: self.fade, ..Dot::default() };
        let fragment = (self.fragment.index(), context.city.track(self.fragment));
        let lane_keeping = context.lane_keeping_at_end(
            self.kind,
            self.look,
            &context.city.cells[self.cell],
            fragment.1,
        );
        dot.set_out(
            self.kind,
            self.point,
            self.speed_mps,
            (fragment, lane_keeping),
            &context.clock,
        );
        dot
    }

    /// Whether this is a person, or a vehicle with a safe headway to every dot.
    pub fn is_clear_of_dots(&self, context: &Context, streets: &Streets, dots: &Dots) -> bool {
        self.kind == Kind::Person
            || has_headway(
                &context.city,
                streets,
                dots,
                self.fragment,
                self.as_dot(context).end,
                context.clock.beat(),
            )
    }

    /// Whether a stub fits here. A promoted dot keeps its speed. A newly spawned stub must also be clear of dots,
    /// unless it is forced.
    pub fn has_room(
        &self,
        context: &Context,
        traffic: TrafficView,
        dots: &Dots,
        source: Source,
    ) -> bool {
        (source != Source::Nowhere || self.is_clear_of_dots(context, traffic.streets, dots))
            && self.has_room_among_stubs(context, traffic, source)
    }

    /// Whether a stub fits here, ignoring dots.
    pub fn has_room_among_stubs(
        &self,
        context: &Context,
        traffic: TrafficView,
        source: Source,
    ) -> bool {
        match self.kind {
            Kind::Person => {
                walking::has_room(&traffic.now(context), self)
                    && traffic.now(context).is_off_the_road(self.lane(context), self.offset_m)
            }
            Kind::Vehicle => driving::has_room(&traffic.now(context), self, source),
        }
    }

    /// Whether a dot fits here.
    pub fn has_room_for_dot(&self, context: &Context, traffic: TrafficView, dots: &Dots) -> bool {
        let is_deserted = || !traffic.junctions.is_busy(&context.city, self.lane(context));
        self.kind == Kind::Person
            || (self.is_clear_of_dots(context, traffic.streets, dots)
                && (is_deserted() || driving::has_room(&traffic.now(context), self, Source::Dot)))
    }

    /// Makes the member appear instantly or fade in, as `transition` allows. `transition` must not be `Wait`.
    pub fn arrive_by(&mut self, transition: Transition, context: &Context, report: &mut Report) {
        match transition {
            Transition::Instant(exception) => report.count_exception(exception),
            Transition::Fade | Transition::Wait => {
                self.fade = context.ramp.fade_in(context.clock.beat())
            }
        }
    }
}

/// [`create`]s a stub on its lane, unless it rides in a vehicle.
pub(crate) fn join(
    context: &Context,
    traffic: &mut Traffic,
    report: &mut Report,
    row: usize,
    placement: &Placement,
) {
    let is_riding = traffic.stubs.lifecycle(placement.kind.at(row)).has(LifecycleFlags::RIDING);
    create(context, traffic, report, row, placement, !is_riding);
}

/// Puts the stub in a new row into the city. The caller must have room for one event, and updates the ledger. The
/// stub first moves and is ranked in the next step.
pub(crate) fn create(
    context: &Context,
    traffic: &mut Traffic,
    report: &mut Report,
    row: usize,
    placement: &Placement,
    takes_lane: bool,
) {
    let (Placement { kind, look, fade, .. }, now) = (*placement, context.clock.now());
    let (stubs, at) = (&mut *traffic.stubs, kind.at(row));
    stubs.table_mut(kind)[LOOK][row] = look;
    stubs.add_to_tile(context, kind, row, placement.fragment);
    stubs.set_intent(at, stubs.table(kind)[INTENT][row]);
    stubs.set_activity(at, Activity::travelling(kind));
    stubs.set_fade(at, fade);
    stubs.set_shown(at, true);
    let (archetype, handle) = (stubs.lifecycle(at).archetype, stubs.handle(at));
    stubs.archetypes[handle.0.index()] = archetype;
    stubs.has_archetypes |= archetype != 0;
    stubs.wake(at, now);
    if takes_lane {
        set_out(context, traffic, row, placement);
        if kind == Kind::Vehicle && !traffic.stubs.lifecycle(at).has(LifecycleFlags::DRIVERLESS) {
            driving::align(context, traffic, row);
        }
    }
    if kind == Kind::Vehicle {
        super::sections::couple(context, traffic, row);
    }
    let stubs = &mut *traffic.stubs;
    stubs.count(kind, row, true);
    report.stats.spawned += 1;
    report.emit(stubs.subject(kind.at(row)), EventKind::StubCreated);
}

/// Takes a living stub off its lane, and puts it on another.
pub(crate) fn move_to(context: &Context, traffic: &mut Traffic, row: usize, to: &Placement) {
    let from = traffic.stubs.fragment(to.kind.at(row));
    leave(context, traffic, to.kind, row);
    traffic.streets.leave(context.city.cell_index(from.cell()), from, to.kind);
    traffic.streets.enter(to.cell, to.fragment, to.kind);
    traffic.stubs.set_fade(to.kind.at(row), to.fade);
    set_out(context, traffic, row, to);
}

/// Puts a stub that is off the lanes on a lane, and starts it moving.
pub(crate) fn set_out(context: &Context, traffic: &mut Traffic, row: usize, placement: &Placement) {
    match placement.kind {
        Kind::Person => walking::start(context, traffic, row, placement),
        Kind::Vehicle => driving::start(context, traffic, row, placement),
    }
    traffic.stubs.wake(placement.kind.at(row), context.clock.now());
}

/// Takes a stub off its lane, if it is on one, and releases everything that it holds in the streets.
pub(crate) fn leave(context: &Context, traffic: &mut Traffic, kind: Kind, row: usize) {
    match kind {
        Kind::Person => walking::leave(context, traffic, row),
        Kind::Vehicle => driving::leave(context, traffic, row),
    }
}
