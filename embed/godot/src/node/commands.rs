//! What a script can do to members and to the city.

use godot::prelude::*;
use throng::city::{CellId, Lane, WorkPointId};
use throng::{
    Command, Control, Kind, LaneState, Light, PerKind, Priority, Reason, Spawn, Stub, StubId,
    Token, VehicleFlags, World,
};

use super::{Throng, member};
use crate::Outcome;
use crate::convert::{Options, body_of, from_godot, kind_of, lookup, named, whole};

/// A lane is sought this near to a point.
const REACH_M: f64 = 30.0;
const PERSON_M: [f32; 2] = [0.6; 2];
const PRIORITIES: [Priority; 4] =
    [Priority::Background, Priority::Community, Priority::Quest, Priority::Story];

pub(super) fn report(
    world: &World,
    stub: &Stub,
    transform: Transform3D,
    velocity: Vector3,
) -> Command {
    let size_m =
        if stub.kind == Kind::Person { PERSON_M } else { world.classes().size_m(stub.look) };
    Command::Report { stub: stub.handle, body: body_of(transform, velocity, size_m) }
}

/// The connector or crossing with a signal that starts nearest to a point.
pub(super) fn signal_near(world: &World, position: Vector3) -> Outcome<Lane<'_>> {
    let [x, y, _] = from_godot(position);
    let signalled = world.city().lanes_around([x, y], REACH_M).filter(|it| it.signal_group() != 0);
    let starts = signalled.filter_map(|lane| {
        Some((lane, crate::convert::to_godot(lane.points().next()?).distance_to(position)))
    });
    Ok(starts
        .filter(|it| f64::from(it.1) < REACH_M)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .ok_or("no signal is near")?
        .0)
}

#[godot_api(secondary)]
impl Throng {
    /// Asks for a member on the nearest lane, and gives its id, or zero. It appears when that would not be seen. The
    /// options are `priority`, `archetype`, `look`, `class`, `fixed_id`, `force`, `is_hosts`, `user` and `state`.
    #[func]
    fn spawn(&mut self, kind: i64, position: Vector3, options: VarDictionary) -> i64 {
        self.add_member(|world| {
            let options = Options::new(
                options,
                &[
                    "priority",
                    "archetype",
                    "look",
                    "class",
                    "fixed_id",
                    "force",
                    "is_hosts",
                    "user",
                    "state",
                ],
            )?;
            let priority = options
                .get("priority")?
                .map_or(Ok(Priority::Quest), |it| named("priority", &it, &PRIORITIES))?;
            let mut spawn = Spawn::new(kind_of(kind)?, priority, from_godot(position));
            options.read("archetype", &mut spawn.archetype)?;
            options.read("look", &mut spawn.look)?;
            options.read("force", &mut spawn.force)?;
            options.read("is_hosts", &mut spawn.is_hosts)?;
            options.read("state", &mut spawn.state)?;
            spawn.user = options.get::<i64>("user")?.unwrap_or(0) as u64;
            spawn.id =
                options.get::<u32>("fixed_id")?.map_or(spawn.id, |it| StubId::fixed(it.into()));
            if let Some(class) = options.get("class")? {
                let number = lookup(
                    "class",
                    &class,
                    world.classes().rows().iter().map(|it| &it.name).zip(0..),
                )?;
                spawn.look = world
                    .classes()
                    .look_for(number, spawn.look)
                    .ok_or("the class has no vehicles")?;
            }
            Ok(Command::Spawn(spawn))
        })
    }

    /// Removes a member when that would not be seen, or with `force` at once.
    #[func]
    fn despawn(&mut self, id: i64, force: bool) -> bool {
        self.command(id, |stub| Ok(Command::Despawn { stub, force }))
    }

    /// Advises that a background member should go, as "arrived", "dead", "stuck" or "blocked".
    #[func]
    fn advise_removal(&mut self, id: i64, reason: GString) -> bool {
        self.command(id, |stub| {
            Ok(Command::AdviseRemoval { stub, reason: named("reason", &reason, Reason::ALL)? })
        })
    }

    /// Makes a corpse or a wreck of a member.
    #[func]
    fn kill(&mut self, id: i64) -> bool {
        self.command(id, |stub| Ok(Command::Kill { stub }))
    }

    /// Sets how much a member matters: "background", "community", "quest" or "story".
    #[func]
    fn set_priority(&mut self, id: i64, priority: GString) -> bool {
        self.command(id, |stub| {
            Ok(Command::SetPriority { stub, priority: named("priority", &priority, &PRIORITIES)? })
        })
    }

    /// Sets the two numbers that the game keeps with a member.
    #[func]
    fn set_values(&mut self, id: i64, user: i64, state: i64) -> bool {
        self.command(id, |stub| {
            Ok(Command::SetValues { stub, user: user as u64, state: whole("state", state)? })
        })
    }

    /// Keeps a member from being despawned automatically, or ends that.
    #[func]
    fn set_pinned(&mut self, id: i64, pinned: bool) -> bool {
        self.command(id, |stub| Ok(Command::Pin { stub, pinned }))
    }

    /// Sets whether a member is in [method save_members].
    #[func]
    fn set_savable(&mut self, id: i64, savable: bool) -> bool {
        self.command(id, |stub| Ok(Command::SetSavable { stub, savable }))
    }

    /// Drops what is remembered of a member that is not in the city now.
    #[func]
    fn forget(&mut self, id: i64) -> bool {
        self.submit(|_| Ok(Command::Forget { id: StubId(id as u64) }))
    }

    /// Sets who moves a member: "throng", "steered" or "host". With the last two, [method report] where it is.
    #[func]
    fn set_control(&mut self, id: i64, control: GString) -> bool {
        self.command(id, |stub| {
            Ok(Command::SetControl {
                stub,
                control: named(
                    "control",
                    &control,
                    &[Control::Throng, Control::Steered, Control::Host],
                )?,
            })
        })
    }

    /// Says where a member is that the game moves.
    #[func]
    fn report(&mut self, id: i64, transform: Transform3D, velocity: Vector3) -> bool {
        self.submit(|world| Ok(report(world, &member(world, id)?, transform, velocity)))
    }

    /// Lets the engine move an actor, by physics or a script. Its member follows it until [method give_back].
    #[func]
    fn take_over(&mut self, actor: Gd<Node3D>) -> bool {
        self.hand(&actor, true)
    }

    /// Has Throng move an actor again. It goes back to a lane from where it is.
    #[func]
    fn give_back(&mut self, actor: Gd<Node3D>) -> bool {
        self.hand(&actor, false)
    }

    /// Adds a point to the path by which a member that was given back returns to a lane.
    #[func]
    fn add_waypoint(&mut self, id: i64, position: Vector3) -> bool {
        self.command(id, |stub| Ok(Command::AddWaypoint { stub, position: from_godot(position) }))
    }

    /// Sets a member on the ground that the game has found under it.
    #[func]
    fn correct_height(&mut self, id: i64, y: f64) -> bool {
        self.command(id, |stub| Ok(Command::CorrectHeight { stub, z: y }))
    }

    /// Reserves a place at one of [method get_work_points], and gives a token, or zero.
    #[func]
    fn reserve(&mut self, id: i64, work_point: i64) -> i64 {
        let command = |world: &World| {
            Ok(Command::Reserve {
                stub: member(world, id)?.handle,
                work_point: WorkPointId::from_bits(whole("work_point", work_point)?),
            })
        };
        self.reply(command).map_or(0, |it| it.token.to_bits() as i64)
    }

    /// Ends a reservation.
    #[func]
    fn cancel(&mut self, token: i64) -> bool {
        self.submit(|_| Ok(Command::Cancel { token: Token::from_bits(token as u64) }))
    }

    /// Replaces a vehicle's flags: any of "force_real", "force_dummy", "block_real", "block_change" and "emergency".
    #[func]
    fn set_vehicle_flags(&mut self, id: i64, names: PackedStringArray) -> bool {
        let flags = names
            .as_slice()
            .iter()
            .map(|name| lookup("a flag", name, VehicleFlags::all().iter_names()));
        self.command(id, |stub| {
            Ok(Command::SetVehicleFlags { stub, flags: flags.collect::<Outcome<_>>()? })
        })
    }

    /// Has so many people get out of a vehicle once it stands. The driver is the last.
    #[func]
    fn get_out(&mut self, id: i64, count: i64) -> bool {
        self.command(id, |stub| Ok(Command::GetOut { stub, count: whole("count", count)? }))
    }

    /// Throws out the driver of a slow vehicle, which the game then moves.
    #[func]
    fn drag_out(&mut self, id: i64) -> bool {
        self.command(id, |stub| Ok(Command::DragOut { stub }))
    }

    /// Makes one of [method get_parked_cars] a member that the game moves, and gives its id, or zero. A client gets
    /// zero, and the id later from [method get_claims].
    #[func]
    fn take_parked_car(&mut self, car: i64) -> i64 {
        self.add_member(|_| Ok(Command::TakeParkedCar { car: car as u64 }))
    }

    /// Sets the time of day, from 0 to 24.
    #[func]
    fn set_hour(&mut self, hour: f32) -> bool {
        self.submit(|_| Ok(Command::SetHour { hour }))
    }

    /// Closes or reopens the lane of a kind that is nearest to a point, within 30 m.
    #[func]
    fn set_lane_closed(&mut self, kind: i64, position: Vector3, is_closed: bool) -> bool {
        let state = if is_closed { LaneState::Closed } else { LaneState::Open };
        self.set_lane_near(kind, position, state)
    }

    /// The same, but members wait before a lane that is held, and seek no other way.
    #[func]
    fn set_lane_held(&mut self, kind: i64, position: Vector3, is_held: bool) -> bool {
        let state = if is_held { LaneState::Held } else { LaneState::Open };
        self.set_lane_near(kind, position, state)
    }

    /// Makes the signal nearest to a point show "red", "amber" or "green". With "", its junction resumes its cycle.
    #[func]
    fn set_traffic_light(&mut self, position: Vector3, light: GString) -> bool {
        self.submit(|world| {
            let (junction, group) =
                signal_near(world, position).map(|it| (it.junction(), it.signal_group()))?;
            Ok(match light.is_empty() {
                true => Command::ResumeSignals { junction },
                false => Command::SetSignal {
                    junction,
                    group,
                    light: named("light", &light, &[Light::Red, Light::Amber, Light::Green])?,
                },
            })
        })
    }

    /// Multiplies the densities in a zone of the map, and the budgets while observers are in it.
    #[func]
    fn set_zone(&mut self, name: GString, people: f32, vehicles: f32, budget: f32) -> bool {
        self.submit(|world| {
            let zone =
                lookup("the zone", &name, world.city().zones().iter().map(|it| &it.name).zip(0..))?;
            Ok(Command::SetZone { zone, density: PerKind::new(people, vehicles), budget })
        })
    }

    /// Says whether the game has loaded the 256 m cell that holds a point.
    #[func]
    fn set_cell_loaded(&mut self, position: Vector3, loaded: bool) -> bool {
        let [x, y, _] = from_godot(position);
        self.submit(|_| Ok(Command::SetCellLoaded { cell: CellId::at(x, y), loaded }))
    }

    /// Makes members of an archetype count as so many times nearer when actors are given out.
    #[func]
    fn set_archetype_weight(&mut self, archetype: i64, weight: f32) -> bool {
        self.submit(|_| {
            Ok(Command::SetArchetypeWeight { archetype: whole("archetype", archetype)?, weight })
        })
    }

    /// Removes everybody. The streets then fill again, unless they are to stay empty until the next reset.
    #[func]
    fn reset(&mut self, stays_empty: bool) -> bool {
        self.submit(|_| Ok(if stays_empty { Command::Shutdown } else { Command::Reset }))
    }
}

impl Throng {
    fn set_lane_near(&mut self, kind: i64, position: Vector3, state: LaneState) -> bool {
        self.submit(|world| {
            let nearest = world.city().nearest_lane(from_godot(position), kind_of(kind)?, REACH_M);
            Ok(Command::SetLane { lane: nearest.ok_or("no such lane is near")?.lane, state })
        })
    }

    fn add_member(&mut self, command: impl FnOnce(&World) -> Outcome<Command>) -> i64 {
        let added =
            self.reply(command).zip(self.running.get().ok()).and_then(|(reply, running)| {
                let id = running.world.stub(reply.stub)?.id;
                running.ids.insert(reply.stub, id);
                Some(id.0 as i64)
            });
        added.unwrap_or(0)
    }

    fn hand(&mut self, actor: &Gd<Node3D>, is_taken: bool) -> bool {
        self.attempt(|this| {
            let cast = this
                .cast
                .as_mut()
                .ok_or("an actor cannot change hands in its own _throng methods: defer the call")?;
            let (id, world) = (
                actor.has_meta(crate::cast::ID_META).then(|| actor.get_meta(crate::cast::ID_META)),
                &mut this.running.get()?.world,
            );
            let stub =
                member(world, id.and_then(|it| it.try_to().ok()).ok_or("the node is no actor")?)?
                    .handle;
            world.submit(Command::SetControl {
                stub,
                control: if is_taken { Control::Host } else { Control::Throng },
            })?;
            cast.set_taken(actor, is_taken);
            Ok(())
        })
    }
}
