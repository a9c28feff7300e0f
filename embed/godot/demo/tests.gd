## Tests the extension. After `--` come the scene that every language repeats, and perhaps a
## picture to save. It prints that run's hash.
extends SceneTree

## The floats of one instance, and where its position is among them.
const FLOATS: int = 20
const ORIGIN: Array[int] = [3, 7, 11]

var failures: int = 0


func _initialize() -> void:
	await process_frame
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	await _the_demo_runs_by_itself(arguments[1] if arguments.size() > 1 else "")
	_the_walk(arguments[0])
	quit(1 if failures > 0 else 0)


func _check(holds: bool, what: String) -> void:
	if not holds:
		failures += 1
		printerr("failed: ", what)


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


func _the_demo_runs_by_itself(picture: String) -> void:
	var demo: Node = load("res://city.tscn").instantiate()
	root.add_child(demo)
	var throng: Throng = demo.get_node("Throng")
	await throng.fill_ended
	for frame: int in 30:
		await process_frame
	for kind: int in [Throng.PERSON, Throng.VEHICLE]:
		var positions: Array[Vector3] = _positions(throng, kind)
		_check(positions.size() > 100, "each kind has instances")
		_check(positions.all(func(at: Vector3) -> bool: return absf(at.y) < 20), "y is up")
	_check(_actors(throng).size() > 10, "actors are instanced")
	if picture:
		root.get_texture().get_image().save_png(picture)
	demo.free()


func _the_walk(scene_file: String) -> void:
	var throng: Throng = Throng.new()
	throng.runs_itself = false
	throng.colours = [Color.WHITE]
	throng.person_scenes = [load("res://person.tscn")]
	throng.vehicle_scenes = [load("res://vehicle.tscn")]
	root.add_child(throng)
	var observer: ThrongObserver = ThrongObserver.new()
	observer.measures_velocity = false
	observer.velocity = Vector3(8, 0, 0)
	root.add_child(observer)

	_refused(throng, throng.step(0.1), "has not been started")
	throng.scene_file = "res://none.toml"
	_refused(throng, throng.start(), "res://none.toml: no such file")
	throng.scene_file = scene_file
	_check(throng.start(), throng.get_error())
	var facing: Basis = Basis(Vector3(0.5, 0, 1), Vector3.UP, Vector3(-1, 0, 0.5))
	for step: int in 160:
		observer.transform = Transform3D(facing, Vector3(step / 4.0 - 30, 1.75, -8))
		_check(throng.step(1.0 / 32), throng.get_error())
	print("hash ", throng.get_state_hash())
	_bad_input_changes_nothing(throng)
	_actors_face_the_way_that_they_go(throng)
	_an_actor_may_be_freed_and_the_city_restarted(throng)


func _refused(throng: Throng, result: bool, why: String) -> void:
	_check(not result and why in throng.get_error(), why + ", not: " + throng.get_error())


func _bad_input_changes_nothing(throng: Throng) -> void:
	var before: String = throng.get_state_hash()
	_refused(throng, throng.step(NAN), "dt_seconds")
	_refused(throng, throng.set_hour(99), "hour")
	_refused(throng, throng.stimulate(7, Vector3.ZERO), "stimulus must be")
	_refused(throng, throng.stimulate(Throng.HORN, Vector3.INF), "position")
	_refused(throng, throng.set_lane_closed(-1, Vector3.ZERO, true), "kind must be")
	_refused(throng, throng.set_lane_closed(Throng.PERSON, Vector3.ONE * 9e3, true), "no such lane")
	_check(not throng.load_members([1, 2, 3]), "a damaged save is refused")
	_check(throng.get_state_hash() == before, "what is refused changes nothing")
	_check(throng.set_hour(20) and throng.step(0.01), throng.get_error())
	_check(absf(throng.get_hour() - 20) < 0.1, "the hour is set")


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
	_check(all > 1 and along > 0.9 * all, "actors face their way: %f of %f" % [along, all])


func _an_actor_may_be_freed_and_the_city_restarted(throng: Throng) -> void:
	_actors(throng)[0].free()
	_check(throng.step(0.1), throng.get_error())
	var save: PackedByteArray = throng.save_members()
	_check(throng.start() and _actors(throng).is_empty(), "a new world has no actors")
	_check(throng.load_members(save) and throng.step(0.1), throng.get_error())
