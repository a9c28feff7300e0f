## Commands members and asks about them, as a game's script would.
extends "res://tests/suite.gd"

const SCENE: String = """
[city]
size_m = 700
buildings = true
[vehicles]
classes = "town"
[[archetypes]]
name = "dog"
kind = "animal"
[[habitats]]
archetype = "dog"
position = [10, 10]
count = 3
"""

var throng: Throng = Throng.new()
var observer: ThrongObserver = ThrongObserver.new()
var events: Array[Dictionary] = []


func run() -> void:
	FileAccess.open("user://members.toml", FileAccess.WRITE).store_string(SCENE)
	throng.runs_itself = false
	throng.scene_file = "user://members.toml"
	throng.person_scenes = [load("res://person.tscn")]
	throng.happened.connect(events.append)
	throng.add_child(ThrongKit.new())
	root.add_child(throng)
	root.add_child(observer)
	_ok(throng.start())
	_run(5.0)
	_one_is_spawned_sent_and_removed()
	_a_vehicle_is_emptied_and_a_parked_car_is_taken()
	_the_city_is_changed()
	_bad_arguments_are_named()
	_a_snapshot_goes_on_the_same_way()


func _ok(result: bool) -> void:
	check(result, throng.get_error())


func _run(seconds: float) -> void:
	for step: int in roundi(seconds * 10):
		_ok(throng.step(0.1))


func _heard(wanted: Dictionary) -> bool:
	return events.any(func(event: Dictionary) -> bool: return event.merged(wanted, true) == event)


func _one_is_spawned_sent_and_removed() -> void:
	var place: Transform3D = throng.find_lane(Throng.PERSON, Vector3(20, 0, 30), 200.0)
	var id: int = throng.spawn(
		Throng.PERSON, place.origin, {"priority": "story", "force": true, "look": 77, "user": 5}
	)
	_run(1.0)
	var hero: Dictionary = throng.get_member(id)
	check(
		hero.position.distance_to(place.origin) < 4 and hero.look == 77 and hero.user == 5,
		"it is spawned: %s" % hero
	)
	check(
		(
			id in throng.get_members_within(place.origin, 5)
			and id in throng.get_members_in_box(AABB(place.origin, Vector3.ZERO).grow(5))
		),
		"it is found"
	)
	check(throng.get_actor(id).get_meta("throng_id") == id, "its actor knows its id")

	var goal: Vector3 = (
		throng.find_lane(Throng.PERSON, place.origin + Vector3(25, 0, -15), 200.0).origin
	)
	_ok(throng.give_task(id, "go_to", {"position": goal, "pace": 1.5}))
	_run(0.5)
	check(
		throng.get_tasks(id).any(func(it: Dictionary) -> bool: return it.task == "go_to"),
		"it has its task"
	)
	for second: int in 240:
		if not _heard({"kind": "task", "id": id, "state": "completed"}):
			_run(1.0)
	check(throng.get_member(id).position.distance_to(goal) < 4, "it gets there")

	_ok(
		(
			throng.set_reported(id, true)
			and throng.set_pinned(id, true)
			and throng.set_savable(id, true)
		)
	)
	_ok(
		(
			throng.set_values(id, -3, 9)
			and throng.set_faction(id, 2)
			and throng.set_priority(id, "quest")
		)
	)
	_ok(throng.make_stimulus("gunshot", goal + Vector3.RIGHT, {"radius_m": 20}))
	_run(1.0)
	hero = throng.get_member(id)
	check(
		(
			[hero.user, hero.state, hero.faction, hero.priority, hero.is_pinned, hero.is_savable]
			== [-3, 9, 2, "quest", true, true]
		),
		str(hero)
	)
	check(_heard({"kind": "noticed", "id": id, "stimulus": "gunshot"}), "it notices a shot")

	var turned: Transform3D = Transform3D(Basis(Vector3.UP, 1.0), goal + Vector3(1, 0, 2))
	_ok(throng.set_control(id, "host") and throng.report(id, turned, Vector3.ZERO))
	_run(0.2)
	hero = throng.get_member(id)
	check(
		(
			hero.position.distance_to(turned.origin) < 0.02
			and hero.transform.basis.z.distance_to(turned.basis.z) < 0.01
		),
		"it is where it is put"
	)
	_ok(throng.kill(id))
	_run(0.2)
	check(throng.get_member(id).activity == "dead", "it is killed")
	_ok(throng.despawn(id, true))
	_run(0.5)
	check(
		throng.get_member(id).is_empty() and _heard({"kind": "stub_removed", "id": id}),
		"it goes, and the event has its id"
	)


func _a_vehicle_is_emptied_and_a_parked_car_is_taken() -> void:
	var car: int = members(throng, Vector3.ZERO, {"class": "car"})[0].id
	var driver: int = throng.get_occupants(car)[0]
	_ok(
		(
			throng.set_pinned(car, true)
			and throng.set_vehicle_flags(car, ["emergency"])
			and throng.set_driving_style(car, "hurried")
		)
	)
	_ok(
		(
			throng.give_task(car, "pull_over", {"urgency": "script", "seconds": 60})
			and throng.get_out(car, 9)
		)
	)
	_run(30.0)
	check(
		(
			_heard({"kind": "got_out", "id": driver, "vehicle": car})
			and "emergency" in throng.get_member(car).flags
		),
		"the driver gets out"
	)
	var parked: Dictionary = throng.get_parked_cars(Vector3.ZERO, 200.0)[0]
	var taken: int = throng.take_parked_car(parked.car)
	_run(0.5)
	check(
		throng.get_member(taken).position.distance_to(parked.transform.origin) < 0.1,
		"a parked car is taken"
	)


func _the_city_is_changed() -> void:
	check(
		(
			throng.get_animals().size() == 3
			and throng.get_child(0).get_node("Dog").multimesh.visible_instance_count == 3
		),
		"animals are drawn"
	)
	check(
		(
			not throng.get_doors(Vector3.ZERO, 100).is_empty()
			and not throng.get_work_points(Vector3.ZERO, 200).is_empty()
		),
		"places are listed"
	)
	var level: int = throng.add_responders("police", 4)
	_ok(throng.call_responders(level, 2, observer))
	_run(10.0)
	check(
		throng.get_responders(level).size() == 2 and throng.dismiss_responders(level),
		"the police come"
	)
	_ok(throng.add_volume(1, "forbid", Vector3.ZERO, 200.0, {"height_m": 50}))
	_ok(throng.remove_volume(1) and throng.reset(true))
	_run(2.0)
	check(throng.get_stats().stubs == 0, "the city is emptied")
	_ok(throng.reset(false))
	_run(4.0)


func _bad_arguments_are_named() -> void:
	var id: int = members(throng, Vector3.ZERO, {"kind": Throng.PERSON})[0].id
	var before: String = throng.get_state_hash()
	refused(throng, throng.kill(7), "no member has the id 7")
	refused(throng, throng.give_task(id, "dance", {}), "task must be one of go_to, wander")
	refused(
		throng, throng.give_task(id, "go_to", {"positon": Vector3.ZERO}), "an option must be one of"
	)
	refused(
		throng,
		throng.give_task(id, "go_to", {"position": "home"}),
		"the option position cannot be home"
	)
	refused(
		throng,
		throng.spawn(Throng.VEHICLE, Vector3.ZERO, {"class": "boat"}) != 0,
		"class must be one of car"
	)
	refused(
		throng, throng.spawn(Throng.PERSON, Vector3.ZERO, {"look": 70000}) != 0, "the option look"
	)
	refused(throng, throng.set_faction(id, -1), "faction is out of range")
	refused(throng, throng.call_responders(0, 1, "me"), "a target is")
	refused(throng, throng.take_over(observer), "not an actor")
	refused(throng, throng.add_client(2, {}), "server")
	check(throng.get_state_hash() == before, "what is refused changes nothing")


func _a_snapshot_goes_on_the_same_way() -> void:
	var snapshot: PackedByteArray = throng.take_snapshot()
	var before: String = throng.get_state_hash()
	_run(3.0)
	_ok(throng.restore_snapshot(snapshot))
	check(throng.get_state_hash() == before, "a snapshot is restored")
	_run(1.0)
	var with_actors: Array[Dictionary] = members(
		throng, Vector3.ZERO, {"kind": Throng.PERSON, "tier": "full"}
	)
	check(
		throng.get_actor(with_actors[0].id).position.distance_to(with_actors[0].position) < 0.01,
		"with its actors"
	)
