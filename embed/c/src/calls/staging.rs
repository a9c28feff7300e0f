//! Converts a step's input from C, and its output to C. The buffers are reserved beforehand, so that a
//! step allocates nothing.

use throng::foreign::Capacities;
use throng::{Kind, Limits, World};

use crate::boundary::failure::{BadArgument, Failure, Outcome, Status};
use crate::mirror::all::{self as c, List};
use crate::mirror::{Space, ToC, ToRust};

fn reserve<T>(list: &mut Vec<T>, total: usize) {
    list.reserve_exact(total.saturating_sub(list.len()));
}

#[derive(Default)]
pub(crate) struct Staged {
    /// The input, without its lists.
    rest: Option<throng::Input<'static>>,
    observers: Vec<throng::Observer>,
    commands: Vec<throng::Command>,
    /// The commands that could not be converted, each with its index in the input.
    malformed: Vec<(usize, BadArgument)>,
    bodies: Vec<throng::Body>,
    points_of_interest: Vec<[f64; 3]>,
    occluded_fragments: Vec<throng::city::FragmentId>,
    occluded_stubs: Vec<throng::Handle>,
}

/// Returns a list of the input, or an error if it exceeds its limit.
fn bounded<'a, T>(list: &'a List<T>, name: &'static str, limit: u32) -> Outcome<&'a [T]> {
    if list.count > limit.into() {
        return Err(Failure::with_message(
            Status::Full,
            format_args!("{name} has more than the limit of {limit}"),
        ));
    }
    Ok(list.get().map_err(|error| error.within(name))?)
}

fn convert<N>(
    into: &mut Vec<N>,
    from: &[impl ToRust<N>],
    space: &Space,
) -> Result<(), BadArgument> {
    into.clear();
    from.iter().try_for_each(|item| item.native(space).map(|native| into.push(native)))
}

impl Staged {
    pub fn reserve(&mut self, limits: &Limits) {
        reserve(&mut self.observers, limits.observers as usize);
        reserve(&mut self.commands, limits.commands as usize);
        reserve(&mut self.bodies, limits.bodies as usize);
        reserve(&mut self.points_of_interest, limits.points_of_interest as usize);
        reserve(&mut self.occluded_fragments, limits.occluded as usize);
        reserve(&mut self.occluded_stubs, limits.occluded as usize);
    }

    pub fn take(&mut self, input: &c::Input, limits: &Limits, space: &Space) -> Outcome {
        macro_rules! lists {
            ($($name:ident $limit:ident),*) => {$(
                convert(&mut self.$name, bounded(&input.$name, stringify!($name), limits.$limit)?, space)?;
            )*};
        }
        lists!(observers observers, bodies bodies, points_of_interest points_of_interest);
        lists!(occluded_fragments occluded, occluded_stubs occluded);
        self.commands.clear();
        self.malformed.clear();
        for (index, command) in
            bounded(&input.commands, "commands", limits.commands)?.iter().enumerate()
        {
            match command.native(space) {
                Ok(command) => self.commands.push(command),
                Err(error) => self.malformed.push((index, error)),
            }
        }
        let mut rest = throng::Input::new(input.dt_seconds, &[]);
        rest.gates = input.gates.native(space)?;
        rest.density_scale = input.density_scale.native(space)?;
        rest.range_scale = input.range_scale.native(space)?;
        rest.origin = input.origin.native(space)?;
        self.rest = Some(rest);
        Ok(())
    }

    /// The input that was last converted.
    pub fn input(&self) -> throng::Input<'_> {
        let mut input = self.rest.unwrap_or(throng::Input::new(0.0, &[]));
        input.observers = &self.observers;
        input.commands = &self.commands;
        input.bodies = &self.bodies;
        input.points_of_interest = &self.points_of_interest;
        input.occluded_fragments = &self.occluded_fragments;
        input.occluded_stubs = &self.occluded_stubs;
        input
    }
}

#[derive(Default)]
pub(crate) struct Published {
    /// The malformed commands of the last input that the world accepted.
    malformed: Vec<(usize, BadArgument)>,
    /// Whether a step has begun. Its input must be kept until it ends.
    pub is_stepping: bool,
    events: Vec<c::Event>,
    replies: Vec<c::Reply>,
    actors: Vec<c::Actor>,
    vehicles: Vec<c::VehicleDetail>,
    parked_cars: Vec<c::ParkedCar>,
    animals: Vec<c::Animal>,
    sections: Vec<c::Section>,
    line_vehicles: Vec<c::LineVehicle>,
    spawn_points: Vec<c::SpawnPoint>,
}

#[inline]
fn publish<N, T: ToC<N>>(into: &mut Vec<T>, from: &[N], space: &Space) -> List<T> {
    into.clear();
    into.extend(from.iter().map(|native| T::of(native, space)));
    List::lend(into)
}

impl Published {
    pub fn reserve(&mut self, world: &World, axes: throng::Axes) {
        let capacities = Capacities::of(world);
        reserve(&mut self.events, capacities.events);
        reserve(&mut self.replies, world.config().limits.commands as usize);
        reserve(&mut self.actors, capacities.actors);
        reserve(&mut self.vehicles, capacities.vehicles);
        reserve(&mut self.animals, capacities.animals);
        reserve(&mut self.sections, capacities.sections);
        reserve(&mut self.line_vehicles, capacities.line_vehicles);
        reserve(&mut self.spawn_points, capacities.spawn_points);
        if axes != throng::Axes::THRONG {
            reserve(&mut self.parked_cars, capacities.parked_cars);
        }
    }

    pub fn accept(&mut self, staged: &mut Staged) {
        std::mem::swap(&mut self.malformed, &mut staged.malformed);
        self.is_stepping = true;
    }

    /// A recording contains no malformed commands.
    pub fn accept_replayed(&mut self) {
        self.malformed.clear();
        self.is_stepping = true;
    }

    /// The outcome of a command, by its index in the input.
    pub fn reply(&self, world: &World, index: usize) -> Option<Outcome<throng::Reply>> {
        match self.malformed.binary_search_by_key(&index, |&(place, _)| place) {
            Ok(found) => Some(Err(self.malformed[found].1.into())),
            Err(before) => Some(world.frame().replies().get(index - before)?.map_err(Into::into)),
        }
    }

    pub fn frame(&mut self, world: &World, space: &Space) -> c::Frame {
        let (frame, mut replies) = (world.frame(), std::mem::take(&mut self.replies));
        replies.clear();
        replies.extend(
            (0..).map_while(|index| self.reply(world, index)).map(|it| c::Reply::of(&it, space)),
        );
        self.replies = replies;
        let of_kinds = |of: &dyn Fn(Kind) -> c::Instances| c::PerKind {
            people: of(Kind::Person),
            vehicles: of(Kind::Vehicle),
        };
        c::Frame {
            number: frame.number(),
            time_seconds: frame.time_seconds(),
            events: publish(&mut self.events, frame.events(), space),
            replies: List::lend(&self.replies),
            actors: publish(&mut self.actors, frame.actors(), space),
            dots: of_kinds(&|kind| ToC::of(&frame.dots(kind), space)),
            stubs: of_kinds(&|kind| ToC::of(&frame.stubs(kind), space)),
            dot_motion: ToC::of(&frame.dot_motion(), space),
            vehicles: publish(&mut self.vehicles, frame.vehicles(), space),
            parked_cars: match space.is_native() {
                true => ToC::of(&frame.parked_cars(), space),
                false => publish(&mut self.parked_cars, frame.parked_cars(), space),
            },
            animals: publish(&mut self.animals, frame.animals(), space),
            spawn_points: publish(&mut self.spawn_points, frame.spawn_points(), space),
            stats: ToC::of(frame.stats(), space),
            thinking: ToC::of(frame.thinking(), space),
            hour: frame.hour(),
            padding: [0; _],
            sections: publish(&mut self.sections, frame.sections(), space),
            line_vehicles: publish(&mut self.line_vehicles, frame.line_vehicles(), space),
            spare: [0; _],
        }
    }
}
