//! The script API that queries members and the city. A query that fails returns an empty value.

use godot::prelude::*;
use throng::{Axes, Components, Handle, Kind, Neighbour, Stub, StubId, TargetKind, Token, World};

use super::commands::{lane_near, signal_near, tier_named};
use super::{Throng, id_of, member};
use crate::convert::{
    corners_of, flag_names, from_godot, integer, kind_of, name_of, to_godot, transform_of,
};

const MAX_NEAREST: usize = 4096;

fn ids(world: &World, stubs: impl Iterator<Item = Handle>) -> PackedInt64Array {
    stubs.map(|it| id_of(world, it)).collect()
}

fn describe(world: &World, stub: &Stub) -> VarDictionary {
    let (transform, wait) = (transform_of(stub.position, stub.heading), world.wait(stub.handle));
    let mut described = vdict! {
        "id" => stub.id.0 as i64, "kind" => stub.kind as i64, "transform" => transform, "position" => transform.origin,
        "speed_mps" => stub.speed_mps, "activity" => name_of(stub.activity), "alpha" => stub.alpha, "look" => stub.look,
        "archetype" => stub.archetype, "priority" => name_of(stub.priority), "control" => name_of(stub.control),
        "status" => name_of(stub.status), "tier" => stub.tier.map(name_of).unwrap_or_default(),
        "is_pinned" => stub.is_pinned, "is_savable" => stub.is_savable, "user" => stub.user as i64, "state" => stub.state,
        "leaving" => stub.retired.map(name_of).unwrap_or_default(), "vehicle" => stub.vehicle.map_or(0, |it| id_of(world, it)),
        "faction" => world.faction(stub.handle).unwrap_or(0), "work_point" => stub.work_point.map_or(-1, |it| i64::from(it.to_bits())),
        "waits_for" => wait.map(|it| name_of(it.cause)).unwrap_or_default(), "waits_on" => wait.map_or(0, |it| id_of(world, it.on)),
        "score" => world.score(stub.handle).map_or(0.0, |it| it.total),
        "actor_token" => world.actor_token(stub.handle).map_or(0, |it| it.to_bits() as i64),
        "lane" => stub.lane.map_or(-1, |it| it.to_bits() as i64), "offset_m" => stub.offset_m,
    };
    if let Some(it) =
        stub.tier.and_then(|_| world.frame().actors().iter().find(|it| it.stub == stub.handle))
    {
        let more = vdict! {
            "velocity" => Vector3::from_array(Axes::GODOT.vector_to_host(it.velocity)),
            "body_interval_seconds" => it.body_interval_seconds, "think_interval_seconds" => it.think_interval_seconds,
        };
        described.extend_dictionary(&more, true);
    }
    if let Some(it) = world.personality(stub.handle) {
        described.extend_dictionary(&vdict! { "timidity" => it.timidity, "curiosity" => it.curiosity, "sociability" => it.sociability }, true);
    }
    if let Some(it) = world.vehicle(stub.handle).filter(|_| stub.kind == Kind::Vehicle) {
        let more = vdict! {
            "class" => world.classes().of(stub.look).name.as_str(), "length_m" => it.length_m, "width_m" => it.width_m,
            "pitch" => it.pitch, "steering" => it.steering, "occupants" => it.occupants, "level" => name_of(it.level),
            "lights" => &flag_names(it.lights, |_| None), "flags" => &flag_names(it.flags, |_| None),
        };
        described.extend_dictionary(&more, true);
    }
    described
}

#[godot_api(secondary)]
impl Throng {
    /// Returns everything that is known about a member, or an empty dictionary if it is gone. Print the result to see
    /// its keys. A member with an actor also has `velocity`, which a "steered" actor should follow.
    #[func]
    fn get_member(&mut self, id: i64) -> VarDictionary {
        self.ask(|world| Ok(describe(world, &member(world, id)?)))
    }

    /// Returns the ids of all members on lanes, including those that are being despawned.
    #[func]
    fn get_members(&mut self) -> PackedInt64Array {
        self.ask(|world| Ok(world.stubs().map(|it| it.id.0 as i64).collect()))
    }

    /// Returns the ids of the members that are being despawned: retired, and not yet removed.
    #[func]
    fn get_orphans(&mut self) -> PackedInt64Array {
        self.ask(|world| Ok(world.orphans().map(|it| it.0.0 as i64).collect()))
    }

    /// Explains a member's claim to an actor. The `total` must beat the `threshold`. The other keys are its parts:
    /// `priority`, `half_m`, `cost_m`, `distance_m`, `height_m`, `unseen_m`, `interest_m` and `observer`.
    #[func]
    fn get_score(&mut self, id: i64) -> VarDictionary {
        self.ask(|world| {
            let it = world.score(member(world, id)?.handle).ok_or("the member has no score: it is pending, being despawned or far from every observer")?;
            Ok(vdict! {
                "total" => it.total, "threshold" => it.threshold, "priority" => it.priority, "half_m" => it.half_m,
                "cost_m" => it.cost_m, "distance_m" => it.distance_m, "height_m" => it.height_m,
                "unseen_m" => it.unseen_m, "interest_m" => it.interest_m, "observer" => it.observer,
            })
        })
    }

    /// Returns a long vehicle's trailers or further sections, each with `number`, `transform`, `pitch`, `length_m` and `width_m`.
    #[func]
    fn get_sections(&mut self, id: i64) -> Array<VarDictionary> {
        self.ask(|world| {
            let stub = member(world, id)?.handle;
            let sections = world.frame().sections().iter().filter(|it| it.stub == stub).map(|it| vdict! {
                "number" => it.number, "transform" => transform_of(it.position, it.heading), "pitch" => it.pitch,
                "length_m" => it.length_m, "width_m" => it.width_m,
            });
            Ok(sections.collect())
        })
    }

    /// Returns the buses and trams that run lines, each with `id` (zero for a dot), `line`, `trip`, `position` and `late_seconds`.
    #[func]
    fn get_line_vehicles(&mut self) -> Array<VarDictionary> {
        self.ask(|world| {
            let vehicles = world.frame().line_vehicles().iter().map(|it| {
                vdict! {
                    "id" => id_of(world, it.stub), "line" => it.line, "trip" => it.trip as i64,
                    "position" => to_godot(it.position), "late_seconds" => it.late_seconds,
                }
            });
            Ok(vehicles.collect())
        })
    }

    /// Returns the id of the member at each scenario point that is in use, keyed by the point's index in the scene file.
    #[func]
    fn get_scenario_users(&mut self) -> VarDictionary {
        self.ask(|world| {
            let mut users = VarDictionary::new();
            world
                .scenario_users()
                .for_each(|(point, stub)| users.set(point as i64, id_of(world, stub)));
            Ok(users)
        })
    }

    /// Returns where background members will spawn in the next step, each with `kind` and `position`. It is empty
    /// without [member vets_spawns].
    #[func]
    fn get_spawn_points(&mut self) -> Array<VarDictionary> {
        self.ask(|world| {
            let points = world.frame().spawn_points().iter();
            Ok(points
                .map(|it| vdict! { "kind" => it.kind as i64, "position" => to_godot(it.position) })
                .collect())
        })
    }

    /// Returns the token of the last [method spawn], [method take_parked_car] or [method reserve] that succeeded.
    #[func]
    fn get_last_token(&self) -> i64 {
        self.last_token.to_bits() as i64
    }

    /// Returns the status of a token's request, such as "queued", "stub_created", "reserved" or "cancelled".
    #[func]
    fn get_token_status(&mut self, token: i64) -> GString {
        let status = |world: &World| world.token_status(Token::from_bits(token as u64));
        self.ask(|world| {
            Ok(name_of(status(world).ok_or("the token is unknown, or ended long ago")?))
        })
        .as_str()
        .into()
    }

    /// Returns the parts that actors of a tier are built with. See [method set_tier_components].
    #[func]
    fn get_tier_components(&mut self, tier: GString) -> PackedStringArray {
        self.ask(|world| {
            Ok(flag_names(world.tier_components(tier_named(&tier)?), Components::host))
        })
    }

    /// Returns the archetypes that were needed while they were not loaded, the most needed first.
    #[func]
    fn get_archetypes_to_load(&mut self) -> PackedInt64Array {
        self.ask(|world| Ok(world.archetypes_to_load().into_iter().map(i64::from).collect()))
    }

    /// Returns "open", "held" or "closed" for the nearest lane of a kind within 30 m of a point.
    #[func]
    fn get_lane_state(&mut self, kind: i64, position: Vector3) -> GString {
        self.ask(|world| {
            Ok(world.lane_state(lane_near(world, kind, position)?).map(name_of).unwrap_or_default())
        })
        .as_str()
        .into()
    }

    /// Returns the ids of the members within a distance of a point.
    #[func]
    fn get_members_within(&mut self, position: Vector3, radius_m: f64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.stubs_within(from_godot(position), radius_m))))
    }

    /// Returns the ids of the members in a box.
    #[func]
    fn get_members_in_box(&mut self, bounds: Aabb) -> PackedInt64Array {
        let [low, high] = corners_of(bounds);
        self.ask(|world| Ok(ids(world, world.stubs_in_box(low, high))))
    }

    /// Returns the ids of the nearest `count` members, nearest first. The maximum is 4,096.
    #[func]
    fn get_nearest_members(&mut self, position: Vector3, count: i64) -> PackedInt64Array {
        self.ask(|world| {
            let mut room =
                vec![Neighbour::default(); integer::<usize>("count", count)?.min(MAX_NEAREST)];
            Ok(ids(
                world,
                world.nearest_stubs(from_godot(position), &mut room).iter().map(|it| it.stub),
            ))
        })
    }

    /// Returns the ids of a vehicle's occupants. Only occupants that are near enough to an observer are members.
    #[func]
    fn get_occupants(&mut self, id: i64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.occupants(member(world, id)?.handle))))
    }

    /// Returns the ids of the members that a member is aware of.
    #[func]
    fn get_nearby(&mut self, id: i64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.nearby(member(world, id)?.handle).iter().copied())))
    }

    /// Returns a member's tasks, each with `task`, `state`, `tree`, `urgency`, `cause`, `position`, `seconds` (for
    /// which it has been active), `max_seconds`, `pace`, `target_kind` and `target` (a member's id, or zero).
    #[func]
    fn get_tasks(&mut self, id: i64) -> Array<VarDictionary> {
        self.ask(|world| {
            let tasks = world.tasks(member(world, id)?.handle).map(|it| vdict! {
                "task" => name_of(it.task.kind), "state" => name_of(it.state), "tree" => name_of(it.tree), "urgency" => name_of(it.urgency),
                "cause" => name_of(it.cause), "position" => to_godot(it.task.point), "seconds" => it.active_seconds,
                "max_seconds" => it.task.seconds, "pace" => it.task.pace, "target_kind" => name_of(it.task.target.kind),
                "target" => if it.task.target.kind == TargetKind::Stub { id_of(world, Handle::from_bits(it.task.target.id)) } else { 0 },
            });
            Ok(tasks.collect())
        })
    }

    /// Returns the points of the route that a member is following.
    #[func]
    fn get_route(&mut self, id: i64) -> PackedVector3Array {
        self.ask(|world| {
            let lanes = world
                .route(member(world, id)?.handle)
                .iter()
                .filter_map(|&it| world.city().lane(it));
            Ok(lanes.flat_map(|it| it.points()).map(to_godot).collect())
        })
    }

    /// Returns a member's actor, or null. The actor has the id as its metadata `throng_id`.
    #[func]
    fn get_actor(&self, id: i64) -> Option<Gd<Node3D>> {
        self.cast.as_ref()?.actor_of(StubId(id as u64))
    }

    /// Returns the ids of a level's response units.
    #[func]
    fn get_responders(&mut self, level: i64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.responders(integer("level", level)?))))
    }

    /// Returns the members of communities, each with `id`, `community`, `entry`, `number`, `is_on_duty` and
    /// `has_arrived`.
    #[func]
    fn get_community_members(&mut self) -> Array<VarDictionary> {
        self.ask(|world| {
            let members = world.members().map(|it| vdict! {
                "id" => id_of(world, it.stub), "community" => it.community, "entry" => it.entry, "number" => it.number,
                "is_on_duty" => it.is_on_duty, "has_arrived" => it.has_arrived,
            });
            Ok(members.collect())
        })
    }

    /// Returns the parked cars within a distance of a point, each with `car`, `transform`, `look`, `length_m` and
    /// `width_m`.
    #[func]
    fn get_parked_cars(&mut self, position: Vector3, radius_m: f32) -> Array<VarDictionary> {
        self.ask(|world| {
            let near = world.frame().parked_cars().iter().filter(|it| to_godot(it.position).distance_to(position) <= radius_m);
            let cars = near.map(|it| vdict! {
                "car" => it.id as i64, "transform" => transform_of(it.position, it.heading), "look" => it.look, "length_m" => it.length_m, "width_m" => it.width_m,
            });
            Ok(cars.collect())
        })
    }

    /// Returns the animals, each with `animal` (its id), `transform`, `archetype`, `look`, `medium`, `speed_mps` and
    /// `alpha`.
    #[func]
    fn get_animals(&mut self) -> Array<VarDictionary> {
        self.ask(|world| {
            let animals = world.frame().animals().iter().map(|it| vdict! {
                "animal" => it.id as i64, "transform" => transform_of(it.position, it.heading), "archetype" => it.archetype, "look" => it.look,
                "medium" => name_of(it.medium), "speed_mps" => it.speed_mps, "alpha" => it.alpha,
            });
            Ok(animals.collect())
        })
    }

    /// Returns the benches, stops and spots within a distance of a point, each with `work_point`, `kind` and
    /// `position`.
    #[func]
    fn get_work_points(&mut self, position: Vector3, radius_m: f32) -> Array<VarDictionary> {
        self.ask(|world| {
            let near = world.city().work_points().filter(|it| to_godot(it.1.position).distance_to(position) <= radius_m);
            Ok(near.map(|(id, it)| vdict! { "work_point" => id.to_bits(), "kind" => name_of(it.kind), "position" => to_godot(it.position) }).collect())
        })
    }

    /// Returns the doors within a distance of a point, each with `door`, `kind` and `transform`.
    #[func]
    fn get_doors(&mut self, position: Vector3, radius_m: f32) -> Array<VarDictionary> {
        self.ask(|world| {
            let near = world.city().doors().filter(|it| to_godot(it.1.position).distance_to(position) <= radius_m);
            Ok(near.map(|(id, it)| vdict! { "door" => id.to_bits(), "kind" => name_of(it.kind), "transform" => transform_of(it.position, it.heading) }).collect())
        })
    }

    /// Returns the nearest point on a lane of a kind, as a [Transform3D] that faces along the lane, or null if there is
    /// none within `radius_m`.
    #[func]
    fn find_lane(&mut self, kind: i64, position: Vector3, radius_m: f64) -> Variant {
        self.ask(|world| {
            let near = world
                .city()
                .nearest_lane(from_godot(position), kind_of(kind)?, radius_m)
                .ok_or("no such lane is near")?;
            let (at, pieces) = (
                to_godot(near.position),
                world.city().lane(near.lane).into_iter().flat_map(|it| it.fragments()),
            );
            let detour_m = |[from, to]: [Vector3; 2]| {
                from.distance_to(at) + at.distance_to(to) - from.distance_to(to)
            };
            let piece = pieces
                .min_by_key(|it| (1000.0 * detour_m([it.start, it.end].map(to_godot))) as u32);
            let heading =
                piece.map_or(0.0, |it| (it.end[1] - it.start[1]).atan2(it.end[0] - it.start[0]));
            Ok(transform_of(near.position, heading as f32).to_variant())
        })
    }

    /// Returns whether a building's wall is between two points.
    #[func]
    fn is_wall_between(&mut self, from: Vector3, to: Vector3) -> bool {
        self.ask(|world| {
            Ok(world.config().buildings
                && world.city().is_wall_between(from_godot(from), from_godot(to)))
        })
    }

    /// Returns what the signal nearest to a point shows: "red", "amber" or "green".
    #[func]
    fn get_traffic_light(&mut self, position: Vector3) -> GString {
        self.ask(|world| {
            Ok(world
                .frame()
                .signal(signal_near(world, position)?.id())
                .map(name_of)
                .unwrap_or_default())
        })
        .as_str()
        .into()
    }

    /// Returns the time of day, from 0 to 24.
    #[func]
    fn get_hour(&mut self) -> f32 {
        self.ask(|world| Ok(world.frame().hour()))
    }

    /// Returns the counts of `dots`, `stubs` and `actors`, whether the city `is_filling`, and in `held_back` the limits
    /// that have delayed work.
    #[func]
    fn get_stats(&mut self) -> VarDictionary {
        self.ask(|world| {
            let stats = world.frame().stats();
            Ok(vdict! {
                "dots" => stats.dots.total(), "stubs" => stats.stubs.total(), "actors" => stats.actors.total(),
                "is_filling" => stats.filling, "held_back" => &flag_names(stats.held_back, |_| None),
            })
        })
    }
}
