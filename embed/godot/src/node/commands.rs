//! The script API that changes members and the city.

use godot::prelude::*;
use throng::city::{CellId, Lane, LaneId, WorkPointId};
use throng::{
    ActorTier, Command, Components, Control, Kind, LaneState, Light, PerKind, Priority, Reason,
    Spawn, Stub, StubId, Token, World,
};

use super::{Throng, member};
use crate::Outcome;
use crate::convert::{Options, body_of, flags_of, from_godot, integer, kind_of, lookup, named};

/// The search radius for a lane near a point.
const REACH_M: f64 = 30.0;
const PERSON_M: [f32; 2] = [0.6; 2];
const PRIORITIES: [Priority; 4] =
    [Priority::Background, Priority::Community, Priority::Quest, Priority::Story];

pub(super) fn tier_named(name: &GString) -> Outcome<ActorTier> {
    named(
        "tier",
        name,
        &[ActorTier::Full, ActorTier::Crowd, ActorTier::Simple, ActorTier::Occupant],
    )
}

pub(super) fn lane_near(world: &World, kind: i64, position: Vector3) -> Outcome<LaneId> {
    let nearest = world.city().nearest_lane(from_godot(position), kind_of(kind)?, REACH_M);
    Ok(nearest.ok_or("no such lane is near")?.lane)
}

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

/// Finds the signalled connector or crossing that starts nearest to a point.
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
    /// Requests a member on the nearest lane, and returns its id, or zero on failure. The member spawns as soon as that
    /// causes no pop. The options are `priority`, `archetype`, `look`, `class`, `fixed_id`, `force`, `is_hosts`, `user`
    /// and `state`.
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

    /// Despawns a member as soon as that causes no pop, or at once with `force`.
    #[func]
    fn despawn(&mut self, id: i64, force: bool) -> bool {
        self.command(id, |stub| Ok(Command::Despawn { stub, force }))
    }

    /// Suggests despawning a background member. The reason is "arrived", "dead", "stuck" or "blocked".
    #[func]
    fn advise_removal(&mut self, id: i64, reason: GString) -> bool {
        self.command(id, |stub| {
            Ok(Command::AdviseRemoval { stub, reason: named("reason", &reason, Reason::ALL)? })
        })
    }

    /// Turns a member into a corpse or a wreck.
    #[func]
    fn kill(&mut self, id: i64) -> bool {
        self.command(id, |stub| Ok(Command::Kill { stub }))
    }

    /// Sets a member's priority: "background", "community", "quest" or "story".
    #[func]
    fn set_priority(&mut self, id: i64, priority: GString) -> bool {
        self.command(id, |stub| {
            Ok(Command::SetPriority { stub, priority: named("priority", &priority, &PRIORITIES)? })
        })
    }

    /// Sets the two numbers that the game can store with a member.
    #[func]
    fn set_values(&mut self, id: i64, user: i64, state: i64) -> bool {
        self.command(id, |stub| {
            Ok(Command::SetValues { stub, user: user as u64, state: integer("state", state)? })
        })
    }

    /// Sets whether a member is protected from being despawned automatically.
    #[func]
    fn set_pinned(&mut self, id: i64, pinned: bool) -> bool {
        self.command(id, |stub| Ok(Command::Pin { stub, pinned }))
    }

    /// Sets whether [method save_members] includes a member.
    #[func]
    fn set_savable(&mut self, id: i64, savable: bool) -> bool {
        self.command(id, |stub| Ok(Command::SetSavable { stub, savable }))
    }

    /// Discards the remembered state of a member that is not in the city now.
    #[func]
    fn forget(&mut self, id: i64) -> bool {
        self.submit(|_| Ok(Command::Forget { id: StubId(id as u64) }))
    }

    /// Sets who moves a member: "throng", "steered" or "host". With the last two, call [method report] in each frame.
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

    /// Reports the transform and velocity of a member that the game moves. `size_m` is its length and width. The
    /// default is 0.6 m each for a person, and for a vehicle the size that its look selects.
    #[func]
    fn report(
        &mut self,
        id: i64,
        transform: Transform3D,
        velocity: Vector3,
        #[opt(default = Vector2::ZERO)] size_m: Vector2,
    ) -> bool {
        self.submit(|world| {
            let stub = member(world, id)?;
            Ok(match size_m == Vector2::ZERO {
                true => report(world, &stub, transform, velocity),
                false => Command::Report {
                    stub: stub.handle,
                    body: body_of(transform, velocity, size_m.to_array()),
                },
            })
        })
    }

    /// Lets the engine move an actor, by physics or a script. Its member follows it until [method give_back].
    #[func]
    fn take_over(&mut self, actor: Gd<Node3D>) -> bool {
        self.set_taken_over(&actor, true)
    }

    /// Lets Throng move an actor again. The member returns to a lane from where it is.
    #[func]
    fn give_back(&mut self, actor: Gd<Node3D>) -> bool {
        self.set_taken_over(&actor, false)
    }

    /// Adds a point to the path by which a member returns to a lane after [method give_back].
    #[func]
    fn add_waypoint(&mut self, id: i64, position: Vector3) -> bool {
        self.command(id, |stub| Ok(Command::AddWaypoint { stub, position: from_godot(position) }))
    }

    /// Corrects a member's height to that of the ground that the game has found under it.
    #[func]
    fn correct_height(&mut self, id: i64, y: f64) -> bool {
        self.command(id, |stub| Ok(Command::CorrectHeight { stub, z: y }))
    }

    /// Reserves a place at one of [method get_work_points]. Returns a token, or zero on failure.
    #[func]
    fn reserve(&mut self, id: i64, work_point: i64) -> i64 {
        let command = |world: &World| {
            Ok(Command::Reserve {
                stub: member(world, id)?.handle,
                work_point: WorkPointId::from_bits(integer("work_point", work_point)?),
            })
        };
        self.reply(command).map_or(0, |it| it.token.to_bits() as i64)
    }

    /// Cancels a token's request: a reservation, a pending spawn or the building of an actor.
    #[func]
    fn cancel(&mut self, token: i64) -> bool {
        self.submit(|_| Ok(Command::Cancel { token: Token::from_bits(token as u64) }))
    }

    /// Replaces a vehicle's flags: any of "force_real", "force_dummy", "block_real", "block_change" and "emergency".
    #[func]
    fn set_vehicle_flags(&mut self, id: i64, names: PackedStringArray) -> bool {
        self.command(id, |stub| {
            Ok(Command::SetVehicleFlags { stub, flags: flags_of("a flag", &names, |_| None)? })
        })
    }

    /// Makes up to `count` people get out of a vehicle once it has stopped. The driver gets out last.
    #[func]
    fn get_out(&mut self, id: i64, count: i64) -> bool {
        self.command(id, |stub| Ok(Command::GetOut { stub, count: integer("count", count)? }))
    }

    /// Throws the driver out of a slow vehicle. The game moves the vehicle from then on.
    #[func]
    fn drag_out(&mut self, id: i64) -> bool {
        self.command(id, |stub| Ok(Command::DragOut { stub }))
    }

    /// Turns one of [method get_parked_cars] into a member that the game moves. Returns its id, or zero on failure. A
    /// client always gets zero, and reads the id later from [method get_claims].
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

    /// Holds or releases the nearest lane of a kind within 30 m. Members wait before a held lane, and do not reroute.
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

    /// Sets the multipliers for the densities in a zone of the map, and for the budgets while observers are in the
    /// zone.
    #[func]
    fn set_zone(&mut self, name: GString, people: f32, vehicles: f32, budget: f32) -> bool {
        self.submit(|world| {
            let zone =
                lookup("the zone", &name, world.city().zones().iter().map(|it| &it.name).zip(0..))?;
            Ok(Command::SetZone { zone, density: PerKind::new(people, vehicles), budget })
        })
    }

    /// Reports whether the game has loaded the 256 m cell that contains a point.
    #[func]
    fn set_cell_loaded(&mut self, position: Vector3, loaded: bool) -> bool {
        let [x, y, _] = from_godot(position);
        self.submit(|_| Ok(Command::SetCellLoaded { cell: CellId::at(x, y), loaded }))
    }

    /// Divides the distance of an archetype's members by `weight` when actors are assigned.
    #[func]
    fn set_archetype_weight(&mut self, archetype: i64, weight: f32) -> bool {
        self.submit(|_| {
            Ok(Command::SetArchetypeWeight { archetype: integer("archetype", archetype)?, weight })
        })
    }

    /// Sets the parts that actors of a tier ("full", "crowd", "simple" or "occupant") are built with from now on, such as
    /// "ragdoll", or the game's own "host_0" to "host_31". An actor has its list as the metadata `throng_components`.
    #[func]
    fn set_tier_components(&mut self, tier: GString, names: PackedStringArray) -> bool {
        self.submit(|_| {
            Ok(Command::SetTierComponents {
                tier: tier_named(&tier)?,
                components: flags_of("a component", &names, Components::host)?,
            })
        })
    }

    /// Cancels the spawn that has this index in [method get_spawn_points]. Call it before the next step.
    #[func]
    fn veto_spawn(&mut self, index: i64) -> bool {
        self.submit(|_| Ok(Command::VetoSpawn { index: integer("index", index)? }))
    }

    /// Removes every member. The streets then fill again, or with `stays_empty` they stay empty until the next reset.
    #[func]
    fn reset(&mut self, stays_empty: bool) -> bool {
        self.submit(|_| Ok(if stays_empty { Command::Shutdown } else { Command::Reset }))
    }
}

impl Throng {
    fn set_lane_near(&mut self, kind: i64, position: Vector3, state: LaneState) -> bool {
        self.submit(|world| Ok(Command::SetLane { lane: lane_near(world, kind, position)?, state }))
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

    fn set_taken_over(&mut self, actor: &Gd<Node3D>, is_taken: bool) -> bool {
        self.attempt(|this| {
            let cast = this
                .cast
                .as_mut()
                .ok_or("an actor cannot be taken over or given back inside a _throng method: defer the call")?;
            let (id, world) = (
                actor.has_meta(crate::cast::ID_META).then(|| actor.get_meta(crate::cast::ID_META)),
                &mut this.running.get()?.world,
            );
            let stub =
                member(world, id.and_then(|it| it.try_to().ok()).ok_or("the node is not an actor")?)?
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
