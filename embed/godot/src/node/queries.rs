//! What a script can ask. A failure gives an empty answer.

use godot::prelude::*;
use throng::{Handle, Kind, Neighbour, Stub, StubId, World};

use super::commands::signal_near;
use super::{Throng, id_of, member};
use crate::convert::{from_godot, kind_of, name_of, to_godot, transform_of, whole};

const MAX_NEAREST: usize = 4096;

fn ids(world: &World, stubs: impl Iterator<Item = Handle>) -> PackedInt64Array {
    stubs.map(|it| id_of(world, it)).collect()
}

fn flag_names<T>(flags: impl Iterator<Item = (&'static str, T)>) -> PackedStringArray {
    flags.map(|it| it.0.to_lowercase().as_str().into()).collect()
}

fn describe(world: &World, stub: &Stub) -> VarDictionary {
    let (transform, wait) = (transform_of(stub.position, stub.heading), world.wait(stub.handle));
    let mut told = vdict! {
        "id" => stub.id.0 as i64, "kind" => stub.kind as i64, "transform" => transform, "position" => transform.origin,
        "speed_mps" => stub.speed_mps, "activity" => name_of(stub.activity), "alpha" => stub.alpha, "look" => stub.look,
        "archetype" => stub.archetype, "priority" => name_of(stub.priority), "control" => name_of(stub.control),
        "status" => name_of(stub.status), "tier" => stub.tier.map(name_of).unwrap_or_default(),
        "is_pinned" => stub.is_pinned, "is_savable" => stub.is_savable, "user" => stub.user as i64, "state" => stub.state,
        "leaving" => stub.retired.map(name_of).unwrap_or_default(), "vehicle" => stub.vehicle.map_or(0, |it| id_of(world, it)),
        "faction" => world.faction(stub.handle).unwrap_or(0), "work_point" => stub.work_point.map_or(-1, |it| i64::from(it.to_bits())),
        "waits_for" => wait.map(|it| name_of(it.cause)).unwrap_or_default(), "waits_on" => wait.map_or(0, |it| id_of(world, it.on)),
        "score" => world.score(stub.handle).map_or(0.0, |it| it.total),
    };
    if let Some(it) = world.personality(stub.handle) {
        told.extend_dictionary(&vdict! { "timidity" => it.timidity, "curiosity" => it.curiosity, "sociability" => it.sociability }, true);
    }
    if let Some(it) = world.vehicle(stub.handle).filter(|_| stub.kind == Kind::Vehicle) {
        let more = vdict! {
            "class" => world.classes().of(stub.look).name.as_str(), "length_m" => it.length_m, "width_m" => it.width_m,
            "pitch" => it.pitch, "steering" => it.steering, "occupants" => it.occupants, "level" => name_of(it.level),
            "lights" => &flag_names(it.lights.iter_names()), "flags" => &flag_names(it.flags.iter_names()),
        };
        told.extend_dictionary(&more, true);
    }
    told
}

#[godot_api(secondary)]
impl Throng {
    /// All that is known of a member, or nothing if it is gone. Print one to see its keys.
    #[func]
    fn get_member(&mut self, id: i64) -> VarDictionary {
        self.ask(|world| Ok(describe(world, &member(world, id)?)))
    }

    /// The ids of the members within a distance of a point.
    #[func]
    fn get_members_within(&mut self, position: Vector3, radius_m: f64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.stubs_within(from_godot(position), radius_m))))
    }

    /// The ids of those in a box.
    #[func]
    fn get_members_in_box(&mut self, bounds: Aabb) -> PackedInt64Array {
        let ([west, north, low], [east, south, high]) =
            (from_godot(bounds.abs().position), from_godot(bounds.abs().end()));
        self.ask(|world| {
            Ok(ids(world, world.stubs_in_box([west, south, low], [east, north, high])))
        })
    }

    /// The ids of the nearest so many, nearest first. It gives at most 4,096.
    #[func]
    fn get_nearest_members(&mut self, position: Vector3, count: i64) -> PackedInt64Array {
        self.ask(|world| {
            let mut room =
                vec![Neighbour::default(); whole::<usize>("count", count)?.min(MAX_NEAREST)];
            Ok(ids(
                world,
                world.nearest_stubs(from_godot(position), &mut room).iter().map(|it| it.stub),
            ))
        })
    }

    /// The ids of the people in a vehicle who are near enough to be members.
    #[func]
    fn get_occupants(&mut self, id: i64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.occupants(member(world, id)?.handle))))
    }

    /// The ids of those whom a member is aware of.
    #[func]
    fn get_nearby(&mut self, id: i64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.nearby(member(world, id)?.handle).iter().copied())))
    }

    /// A member's tasks, each with `task`, `state`, `tree`, `urgency`, `cause`, `position` and `seconds`.
    #[func]
    fn get_tasks(&mut self, id: i64) -> Array<VarDictionary> {
        self.ask(|world| {
            let tasks = world.tasks(member(world, id)?.handle).map(|it| vdict! {
                "task" => name_of(it.task.kind), "state" => name_of(it.state), "tree" => name_of(it.tree), "urgency" => name_of(it.urgency),
                "cause" => name_of(it.cause), "position" => to_godot(it.task.point), "seconds" => it.active_seconds,
            });
            Ok(tasks.collect())
        })
    }

    /// The points of the route that a member is following.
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

    /// A member's actor, if it has one. The actor has the id as its metadata `throng_id`.
    #[func]
    fn get_actor(&self, id: i64) -> Option<Gd<Node3D>> {
        self.cast.as_ref()?.actor_of(StubId(id as u64))
    }

    /// The ids of a level's response units.
    #[func]
    fn get_responders(&mut self, level: i64) -> PackedInt64Array {
        self.ask(|world| Ok(ids(world, world.responders(whole("level", level)?))))
    }

    /// The communities' members, each with `id`, `community`, `entry`, `number`, `is_on_duty` and `has_arrived`.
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

    /// The parked cars within a distance of a point, each with `car`, `transform`, `look`, `length_m` and `width_m`.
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

    /// The animals, each with `transform`, `archetype`, `look`, `medium`, `speed_mps` and `alpha`.
    #[func]
    fn get_animals(&mut self) -> Array<VarDictionary> {
        self.ask(|world| {
            let animals = world.frame().animals().iter().map(|it| vdict! {
                "transform" => transform_of(it.position, it.heading), "archetype" => it.archetype, "look" => it.look,
                "medium" => name_of(it.medium), "speed_mps" => it.speed_mps, "alpha" => it.alpha,
            });
            Ok(animals.collect())
        })
    }

    /// The benches, stops and spots within a distance of a point, each with `work_point`, `kind` and `position`.
    #[func]
    fn get_work_points(&mut self, position: Vector3, radius_m: f32) -> Array<VarDictionary> {
        self.ask(|world| {
            let near = world.city().work_points().filter(|it| to_godot(it.1.position).distance_to(position) <= radius_m);
            Ok(near.map(|(id, it)| vdict! { "work_point" => id.to_bits(), "kind" => name_of(it.kind), "position" => to_godot(it.position) }).collect())
        })
    }

    /// The doors within a distance of a point, each with `door`, `kind` and `transform`.
    #[func]
    fn get_doors(&mut self, position: Vector3, radius_m: f32) -> Array<VarDictionary> {
        self.ask(|world| {
            let near = world.city().doors().filter(|it| to_godot(it.1.position).distance_to(position) <= radius_m);
            Ok(near.map(|(id, it)| vdict! { "door" => id.to_bits(), "kind" => name_of(it.kind), "transform" => transform_of(it.position, it.heading) }).collect())
        })
    }

    /// The nearest place on a lane of a kind within a distance, as a [Transform3D] that faces along the lane, or null.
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

    /// Whether a building's wall is between two points.
    #[func]
    fn is_wall_between(&mut self, from: Vector3, to: Vector3) -> bool {
        self.ask(|world| {
            Ok(world.config().buildings
                && world.city().is_wall_between(from_godot(from), from_godot(to)))
        })
    }

    /// What the signal nearest to a point shows: "red", "amber" or "green".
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

    /// The time of day, from 0 to 24.
    #[func]
    fn get_hour(&mut self) -> f32 {
        self.ask(|world| Ok(world.frame().hour()))
    }

    /// How many `dots`, `stubs` and `actors` there are, whether it `is_filling`, and which limits have `held_back` work.
    #[func]
    fn get_stats(&mut self) -> VarDictionary {
        self.ask(|world| {
            let stats = world.frame().stats();
            Ok(vdict! {
                "dots" => stats.dots.total(), "stubs" => stats.stubs.total(), "actors" => stats.actors.total(),
                "is_filling" => stats.filling, "held_back" => &flag_names(stats.held_back.iter_names()),
            })
        })
    }
}
