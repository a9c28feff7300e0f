//! The last check of a step's movement. Loose stubs and pedestrians avoid vehicles by prediction, which can be wrong.
//! If a step would end with one of them inside something, the stubs involved stay where the step began.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::Location;

use super::{Hosted, place_of};
use crate::city::rules::LARGEST_M;
use crate::movement::outline::{Outline, trailers_of};
use crate::movement::{Lookout, Traffic, driving, sections};
use crate::state::Context;
use crate::state::parked_cars::ParkedCars;
use crate::state::stubs::kind_at;
use crate::state::view::Solid;
use crate::{Control, Kind};

/// A step may not close a gap to less than this. A smaller gap may shrink only by a rounding error.
const MIN_GAP_M: f32 = 0.02;
const ROUNDING_M: f32 = 1.0e-4;
/// Anything further above or below is on another level.
const HEADROOM_M: f64 = 2.2;
/// Maximum number of stubs stopped in one step.
const MAX_STOPPED: usize = 64;

/// A box at the start and at the end of the step. A person's box is a point.
#[derive(Clone, Copy)]
struct Move {
    start: Solid,
    end: Solid,
}

/// Which of two stubs must stay where they were.
#[derive(Clone, Copy)]
enum Stop {
    First,
    Second,
    Both,
}

fn gap_m(first: &Solid, second: &Solid) -> f32 {
    if (first.position.z - second.position.z).abs() > HEADROOM_M {
        return f32::MAX;
    }
    let origin = first.position.xy();
    Outline::of(first, origin).gap_m(&Outline::of(second, origin))
}

impl Move {
    /// Boxes that overlapped at the start are left to separate by themselves.
    fn resolve(&self, other: &Self) -> Option<Stop> {
        let end_m = gap_m(&self.end, &other.end);
        if end_m >= MIN_GAP_M {
            return None;
        }
        let start_m = gap_m(&self.start, &other.start);
        let allowed_m = MIN_GAP_M.min(start_m - ROUNDING_M);
        (start_m > 0.0 && end_m < allowed_m).then(|| {
            if gap_m(&self.start, &other.end) >= allowed_m {
                Stop::First
            } else if gap_m(&self.end, &other.start) >= allowed_m {
                Stop::Second
            } else {
                Stop::Both
            }
        })
    }
}

/// The moves of a stub's sections. Trailers have not been moved yet.
fn moves_of<'a>(lookout: Lookout<'a>, at: Location) -> impl Iterator<Item = Move> + use<'a> {
    let [start, end] = [lookout.context.clock.before(), lookout.time].map(|time| {
        let solid = Lookout { time, ..lookout }.solid_of(at);
        let is_person = kind_at(at) == Some(Kind::Person);
        Solid { half_m: if is_person { Vec2::ZERO } else { solid.half_m }, ..solid }
    });
    let trailers = lookout.stubs.trains.of(end.stub).into_iter().flat_map(move |train| {
        let moved = sections::moved(&lookout, train);
        (trailers_of(train, start).enumerate()).filter_map(move |(number, start)| {
            Some(Move { start, end: trailers_of(&moved, end).nth(number)? })
        })
    });
    std::iter::once(Move { start, end }).chain(trailers)
}

/// Whether a stub is solid, and is moved by Throng.
fn can_stop(lookout: &Lookout, at: Location) -> bool {
    let (stubs, lifecycle) = (lookout.stubs, lookout.stubs.lifecycle(at));
    let is_gone =
        lifecycle.retired().is_some() && stubs.fade(at).is_over(lookout.context.clock.beat());
    lifecycle.control() != Control::Host && !is_gone
}

impl Hosted {
    /// Stops the stubs whose step would end in a contact. It checks the loose stubs, the pedestrians who are in
    /// danger, and the stubs that it stops, because others may have moved into the space that those were leaving.
    pub(super) fn prevent_contacts(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        parked_cars: &ParkedCars,
    ) {
        let (mut stopped, mut count) = ([Kind::Person.at(0); MAX_STOPPED], 0);
        let (loose, strays, mut next) =
            (self.records.len(), traffic.junctions.strays.all().len(), 0);
        while next < loose + strays + count {
            let lookout = traffic.view().now(context);
            let subject = match next.checked_sub(loose) {
                None => loose_at(&lookout, &self.records[next]),
                Some(index) if index < strays => endangered_at(&lookout, index),
                Some(index) => Some(stopped[index - strays]),
            };
            let found = subject
                .and_then(|at| self.find_contact(lookout, at, parked_cars, &stopped[..count]));
            match found.filter(|_| count < MAX_STOPPED) {
                Some(at) => {
                    self.stop(context, traffic, at);
                    (stopped[count], count) = (at, count + 1);
                }
                None => next += 1,
            }
        }
    }

    /// A stub that is not `stopped` yet and must be, because of a contact with the stub at `at`.
    fn find_contact(
        &self,
        lookout: Lookout,
        at: Location,
        parked_cars: &ParkedCars,
        stopped: &[Location],
    ) -> Option<Location> {
        let Lookout { context, stubs, .. } = lookout;
        let is_vehicle = kind_at(at) == Some(Kind::Vehicle);
        let unless_stopped = |at: Location| (!stopped.contains(&at)).then_some(at);
        moves_of(lookout, at).find_map(|own| {
            let (position, radius_m) = (own.end.position, own.end.half_m.length() + MIN_GAP_M);
            let reach_m =
                radius_m + Vec2::from(LARGEST_M[1]).length() / 2.0 + context.classes.trailing_m();
            let on_lanes = |kind: Kind, radius_m: f32| {
                (stubs.slots_around(context, kind, position, radius_m))
                    .map(move |(slot, _)| kind.at(stubs.row_of(kind, slot)))
            };
            let loose = (self.records.iter())
                .filter(|it| {
                    position.distance_squared(it.position.into()) < (reach_m * reach_m).into()
                })
                .filter_map(|record| loose_at(&lookout, record))
                .filter(|&other| is_vehicle || kind_at(other) == Some(Kind::Vehicle));
            let people = is_vehicle.then(|| on_lanes(Kind::Person, radius_m)).into_iter().flatten();
            let others = on_lanes(Kind::Vehicle, reach_m).chain(people).chain(loose);
            let with_stub = others.filter(|&other| other != at).find_map(|other| {
                moves_of(lookout, other).find_map(|its| match own.resolve(&its)? {
                    Stop::First => unless_stopped(at),
                    Stop::Second => unless_stopped(other),
                    Stop::Both => unless_stopped(other).or(unless_stopped(at)),
                })
            });
            with_stub.or_else(|| {
                let mut cars = parked_cars.near(position, radius_m).map(Solid::of_parked);
                cars.find_map(|car| own.resolve(&Move { start: car, end: car }))?;
                unless_stopped(at)
            })
        })
    }

    /// Undoes a stub's movement in this step, and leaves it at rest.
    fn stop(&mut self, context: &Context, traffic: &mut Traffic, at: Location) {
        let (stub, kind, start) =
            (traffic.stubs.handle(at), traffic.stubs.kind(at), context.clock.before());
        let is_loose = traffic.stubs.lane(at).is_none();
        let moved_m = traffic.stubs.speed_mps(at, start) * context.clock.dt();
        if kind == Kind::Vehicle && !is_loose {
            driving::stop_dead(context, traffic, at.row());
        } else {
            traffic.stubs.stop(at, start);
        }
        traffic.stubs.wake(at, context.clock.now());
        if is_loose && let Ok(index) = self.find(stub) {
            self.records[index].follow(traffic.stubs, (kind, at.row()), start);
            traffic.junctions.manoeuvres.take_back(stub, moved_m);
        }
    }
}

/// The location of a record's stub, if it is loose and can be stopped.
fn loose_at(lookout: &Lookout, record: &super::Record) -> Option<Location> {
    let (kind, row) = place_of(lookout.stubs, record.stub)?;
    Some(kind.at(row)).filter(|&at| lookout.stubs.lane(at).is_none() && can_stop(lookout, at))
}

/// The location of the stray with this index, if it is in danger and still on a lane.
fn endangered_at(&Lookout { stubs, junctions, .. }: &Lookout, index: usize) -> Option<Location> {
    let stray = Some(junctions.strays.all()[index]).filter(|stray| stray.is_in_danger != 0)?;
    stubs.find(stray.stub).filter(|&at| stubs.lane(at).is_some())
}
