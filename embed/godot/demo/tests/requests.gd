## Tests props, vetoes, tier components, tokens, history, regions and the inputs of a step.
extends "res://tests/suite.gd"

const SCENE: String = """
[city]
size_m = 500
[budgets]
dots = 0
[vehicles]
classes = "town"
[[archetypes]]
name = "crate"
kind = "prop"
[[archetypes]]
name = "vendor"
kind = "person"
[[props]]
archetype = "crate"
positions = [[5, 8], [6, -9]]
[[scenarios]]
archetype = "vendor"
position = [10, 10]
stay_seconds = 600
"""

var throng: Throng = Throng.new()
var observer: ThrongObserver = ThrongObserver.new()
var events: Array[Dictionary] = []


func run() -> void:
	FileAccess.open("user://requests.toml", FileAccess.WRITE).store_string(SCENE)
	throng.runs_itself = false
	throng.vets_spawns = true
	throng.scene_file = "user://requests.toml"
	throng.person_scenes = [load("res://person.tscn")]
	throng.happened.connect(events.append)
	root.add_child(throng)
	root.add_child(observer)
	_ok(throng.start() and throng.keep_history(100000))
	_ok(throng.set_tier_components("full", ["body", "host_31"]))
	_vetoed_members_do_not_spawn()
	_props_are_converted_unless_blocked()
	_an_actor_has_its_tiers_components()
	_a_spawn_is_followed_by_its_token_and_history()
	_vehicles_are_described_and_styled()
	_a_region_is_exported_and_imported()
	_the_inputs_of_a_step_apply()


func _ok(result: bool) -> void:
	check(result, throng.get_error())


func _run(seconds: float) -> void:
	for step: int in roundi(seconds * 10):
		_ok(throng.step(0.1))


func _last(kind: String, key: String, value: Variant) -> Dictionary:
	var found: Array[Dictionary] = events.filter(
		func(event: Dictionary) -> bool: return event.kind == kind and event[key] == value
	)
	return found.back() if found else {}


func _vetoed_members_do_not_spawn() -> void:
	for step: int in 10:
		_run(0.1)
		var points: Array[Dictionary] = throng.get_spawn_points()
		for index: int in points.size():
			if points[index].kind == Throng.VEHICLE and points[index].position.z > -20:
				_ok(throng.veto_spawn(index))
	var cars: Array[Dictionary] = members(throng, Vector3.ZERO, {"class": "car"})
	check(cars.size() > 5, "cars spawn where they are not vetoed")
	check(
		cars.all(func(it: Dictionary) -> bool: return it.position.z < 0), "no car is in the south"
	)
	refused(throng, throng.veto_spawn(100000), "index")
	_run(5.0)


func _props_are_converted_unless_blocked() -> void:
	var request: Dictionary = _last("convert_prop", "prop", 0)
	var prop: Dictionary = throng.get_prop(0)
	check(request.to == "real" and prop.pending == "real" and prop.verdict == "pending", str(prop))
	check(Vector2(prop.position.x, prop.position.z) == Vector2(5, -8), "a prop is in Godot's axes")
	check(not throng.resolve_prop(0, request.serial + 1, true), "a stale answer is rejected")
	_ok(throng.resolve_prop(0, request.serial, true))
	_ok(throng.set_prop_blockers(0, ["missing_metadata", "host_3"]))
	_ok(throng.report_prop(1, ""))
	_run(0.2)
	prop = throng.get_prop(0)
	check(
		[prop.form, prop.verdict, prop.blocked_by] == ["real", "blocked", "missing_metadata"],
		str(prop)
	)
	check("host_3" in prop.blockers, "the game's own blocker is kept")
	check(throng.get_props()[1].verdict == "no_representation", "a missing prop is reported")
	refused(throng, not throng.get_prop(9).is_empty(), "no prop has the id 9")
	refused(throng, throng.report_prop(0, "big"), "form must be one of dummy, real")
	refused(throng, throng.set_prop_blockers(0, ["host_32"]), "a blocker must be one of")


func _an_actor_has_its_tiers_components() -> void:
	var wanted: PackedStringArray = ["body", "host_31"]
	var person: Dictionary = members(throng, Vector3.ZERO, {"tier": "full", "activity": "walking"})[0]
	check(throng.get_tier_components("full") == wanted, "a tier's components are set")
	check(throng.get_actor(person.id).get_meta("throng_components") == wanted, "an actor has them")
	check(person.velocity.dot(-person.transform.basis.z) > 0.1, "its velocity is in Godot's axes")
	check(
		is_equal_approx(throng.get_score(person.id).total, person.score), "its score is explained"
	)
	refused(throng, throng.set_tier_components("best", []), "tier must be one of full")
	_ok(throng.set_reported(person.id, true))
	_ok(throng.make_stimulus("host_200", person.position + Vector3.RIGHT, {}))
	_run(1.0)
	check(
		not _last("noticed", "stimulus", "host_200").is_empty(), "a game's own stimulus is noticed"
	)
	check(throng.get_member(throng.get_scenario_users()[0]).archetype == 1, "a scenario has a user")


func _a_spawn_is_followed_by_its_token_and_history() -> void:
	var place: Vector3 = throng.find_lane(Throng.PERSON, Vector3(0, 0, -15), 200.0).origin
	throng.spawn(Throng.PERSON, place, {})
	var token: int = throng.get_last_token()
	check(throng.get_token_status(token) == "queued", "a spawn is pending")
	_ok(throng.cancel(token))
	_run(0.2)
	check(throng.get_token_status(token) == "cancelled", "a pending spawn is cancelled")
	var id: int = throng.spawn(Throng.PERSON, place, {"force": true})
	_run(1.0)
	check(id in throng.get_members(), "a member is listed")
	_ok(throng.despawn(id, false))
	_run(0.2)
	check(id in throng.get_members(), "a member in view is not despawned")
	throng.occluded_members = [id]
	_run(3.0)
	check(id not in throng.get_members(), "an occluded member is despawned")
	var far: int = members(throng, Vector3(0, 0, -160), {"activity": "walking"})[0].id
	_ok(throng.despawn(far, false))
	_run(0.2)
	check(far in throng.get_orphans(), "a distant member fades before it is removed")
	var history: Array[Dictionary] = throng.get_history(id)
	check(history[0].member_position.distance_to(place) < 4, "its history has where it spawned")
	check(
		history[-1].get("reason") == "host_request", "its history has why it left: %s" % [history]
	)
	check(history[-1] in throng.get_departures(), "its departure is listed")
	_ok(throng.set_lane_held(Throng.VEHICLE, place, true))
	check(throng.get_lane_state(Throng.VEHICLE, place) == "held", "a lane is held")
	_ok(throng.set_lane_held(Throng.VEHICLE, place, false))


func _vehicles_are_described_and_styled() -> void:
	var car: Dictionary = members(throng, Vector3.ZERO, {"class": "car"})[0]
	_ok(throng.set_custom_driving_style(car.id, "lawful", {"has_siren": true}))
	refused(throng, throng.set_custom_driving_style(car.id, "lawful", {"speed": 9}), "speed")
	var body: ThrongBody = ThrongBody.new()
	root.add_child(body)
	_run(0.5)
	check("beacon" in throng.get_member(car.id).lights, "a siren lights the beacon")
	_ok(throng.give_task(car.id, "pursue", {"target": body}))
	check(
		throng.get_tasks(car.id).any(func(it: Dictionary) -> bool: return it.target_kind == "body"),
		"a body is a target"
	)
	body.free()
	var trams: Array[Dictionary] = []
	for second: int in 120:
		if trams.is_empty():
			_run(1.0)
			trams = members(throng, Vector3.ZERO, {"class": "tram"})
	var section: Dictionary = throng.get_sections(trams[0].id)[0]
	check(
		(section.transform.origin - trams[0].position).dot(trams[0].transform.basis.z) > 4,
		"a tram's second section is behind its first"
	)
	var apart_m: Dictionary = {}
	for vehicle: Dictionary in throng.get_line_vehicles():
		apart_m[vehicle.id] = vehicle.position.distance_to(trams[0].position)
	check(apart_m[trams[0].id] < 1, "a tram runs a line")


func _a_region_is_exported_and_imported() -> void:
	var person: Dictionary = members(throng, Vector3(60, 0, 60), {"activity": "walking"})[0]
	var region: PackedByteArray = throng.export_region(AABB(person.position, Vector3.ZERO).grow(2))
	_run(0.2)
	check(throng.get_member(person.id).is_empty(), "an exported member is gone")
	_ok(throng.import_region(region))
	_run(0.5)
	check(throng.get_member(person.id).position.distance_to(person.position) < 3, "it is imported")


func _the_inputs_of_a_step_apply() -> void:
	var person: Dictionary = members(throng, Vector3(0, 0, -60), {"activity": "walking"})[0]
	throng.points_of_interest = [person.position]
	_run(0.5)
	check(throng.get_score(person.id).interest_m < 0, "a point of interest raises a score")
	throng.range_scale = Vector2(-1, 1)
	refused(throng, throng.step(0.1), "range_scale")
	throng.range_scale = Vector2.ONE
	throng.density_scale = Vector2(0, 1)
	_ok(throng.reset(false))
	_run(3.0)
	check(
		members(throng, Vector3.ZERO, {"activity": "walking"}).is_empty(),
		"there are no pedestrians"
	)
	check(not members(throng, Vector3.ZERO, {"class": "car"}).is_empty(), "there are still cars")
	throng.density_scale = Vector2.ONE
	_ok(throng.set_archetype_loaded(1, false) and throng.reset(false))
	_run(3.0)
	check(
		throng.get_archetypes_to_load() == PackedInt64Array([1]),
		"a missing archetype is listed: %s" % throng.get_archetypes_to_load()
	)
