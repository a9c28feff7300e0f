## A host with its own meshes takes the reference walk that every language repeats, and prints the
## hash: once stepping on the main thread, and once in the background. The scene file follows `--`.
extends "res://tests/suite.gd"

## The floats of one instance, and where its position is among them.
const FLOATS: int = 20
const ORIGIN: Array[int] = [3, 7, 11]


func _actors(throng: Throng) -> Array[Node]:
	return throng.get_children().filter(
		func(node: Node) -> bool: return node is MeshInstance3D and node.visible
	)


func _positions(throng: Throng, kind: int) -> Array[Vector3]:
	var instances: MultiMesh = throng.get_multimesh(kind)
	var buffer: PackedFloat32Array = instances.buffer
	var positions: Array[Vector3] = []
	for row: int in instances.visible_instance_count:
		var at: Array = ORIGIN.map(func(index: int) -> float: return buffer[row * FLOATS + index])
		positions.append(Vector3(at[0], at[1], at[2]))
	return positions


func run() -> void:
	for is_in_background: bool in [false, true]:
		_the_walk(OS.get_cmdline_user_args()[0], is_in_background)


func _the_walk(scene_file: String, is_in_background: bool) -> void:
	var throng: Throng = Throng.new()
	throng.runs_itself = false
	throng.steps_in_background = is_in_background
	throng.colours = [Color.WHITE]
	throng.person_scenes = [load("res://tests/own_meshes/person.tscn")]
	throng.vehicle_scenes = [load("res://tests/own_meshes/vehicle.tscn")]
	root.add_child(throng)
	var observer: ThrongObserver = ThrongObserver.new()
	observer.measures_velocity = false
	observer.velocity = Vector3(8, 0, 0)
	root.add_child(observer)

	refused(throng, throng.step(0.1), "has not been started")
	throng.scene_file = "res://none.toml"
	refused(throng, throng.start(), "res://none.toml: no such file")
	throng.scene_file = scene_file
	check(throng.start(), throng.get_error())
	var facing: Basis = Basis(Vector3(0.5, 0, 1), Vector3.UP, Vector3(-1, 0, 0.5))
	for step: int in 160:
		observer.transform = Transform3D(facing, Vector3(step / 4.0 - 30, 1.75, -8))
		check(throng.step(1.0 / 32), throng.get_error())
	print("hash ", throng.get_state_hash())
	throng.steps_in_background = false
	_instances_are_in_godots_axes(throng)
	throng.step(0.01)
	_bad_input_changes_nothing(throng)
	_actors_face_the_way_that_they_go(throng)
	_an_actor_keeps_a_scale_of_its_own(throng)
	_an_actor_may_be_freed_and_the_city_restarted(throng)
	throng.free()
	observer.free()


func _bad_input_changes_nothing(throng: Throng) -> void:
	var before: String = throng.get_state_hash()
	refused(throng, throng.step(NAN), "dt_seconds")
	refused(throng, throng.set_hour(99), "hour")
	refused(throng, throng.stimulate(7, Vector3.ZERO), "stimulus must be")
	refused(throng, throng.stimulate(Throng.HORN, Vector3.INF), "position")
	refused(throng, throng.set_lane_closed(-1, Vector3.ZERO, true), "kind must be")
	refused(throng, throng.set_lane_closed(Throng.PERSON, Vector3.ONE * 9e3, true), "no such lane")
	check(not throng.load_members([1, 2, 3]), "a damaged save is refused")
	check(throng.get_state_hash() == before, "what is refused changes nothing")
	check(throng.set_hour(20) and throng.step(0.01), throng.get_error())
	check(absf(throng.get_hour() - 20) < 0.1, "the hour is set")


func _actors_face_the_way_that_they_go(throng: Throng) -> void:
	var before: Dictionary = {}
	for actor: Node3D in _actors(throng):
		before[actor] = actor.position
	throng.step(0.1)
	var along: float = 0
	var all: float = 0
	for actor: Node3D in before:
		along += (actor.position - before[actor]).dot(-actor.basis.z)
		all += actor.position.distance_to(before[actor])
	check(all > 1 and along > 0.9 * all, "actors face their way: %f of %f" % [along, all])


func _an_actor_may_be_freed_and_the_city_restarted(throng: Throng) -> void:
	_actors(throng)[0].free()
	check(throng.step(0.1), throng.get_error())
	var save: PackedByteArray = throng.save_members()
	check(throng.start() and _actors(throng).is_empty(), "a new world has no actors")
	check(throng.load_members(save) and throng.step(0.1), throng.get_error())


func _instances_are_in_godots_axes(throng: Throng) -> void:
	for kind: int in [Throng.PERSON, Throng.VEHICLE]:
		var positions: Array[Vector3] = _positions(throng, kind)
		check(positions.size() > 20, "each kind has instances")
		check(positions.all(func(at: Vector3) -> bool: return absf(at.y) < 20), "y is up")


func _an_actor_keeps_a_scale_of_its_own(throng: Throng) -> void:
	for actor: Node3D in _actors(throng):
		actor.scale = Vector3(1, 2, 3)
	var scaled: Array[Node] = _actors(throng)
	for step: int in 3:
		throng.step(0.01)
		for actor: Node3D in scaled:
			check(
				actor.scale.is_equal_approx(Vector3(1, 2, 3)),
				"a scale stays, and is not %s" % actor.scale
			)
