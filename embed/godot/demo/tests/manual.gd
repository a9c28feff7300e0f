## Runs the GDScript examples of the Markdown files that follow `--`, in the tutorial's level.
## An example starts with a comment such as `# shot.gd`, and `_check_shot` tests what it does.
extends "res://tests/suite.gd"

const SCENE: String = """
[[archetypes]]
name = "crate"
kind = "prop"
[[props]]
archetype = "crate"
positions = [[10, -10], [140, 0]]
"""

var throng: Throng


func run() -> void:
	FileAccess.open("user://manual.toml", FileAccess.WRITE).store_string(SCENE)
	var pattern: RegEx = RegEx.create_from_string("(?s)```gdscript\\n(.*?)```")
	var count: int = 0
	for path: String in OS.get_cmdline_user_args():
		for block: RegExMatch in pattern.search_all(FileAccess.get_file_as_string(path)):
			await _run_example(block.get_string(1))
			count += 1
	var tests: Array[Dictionary] = get_method_list().filter(
		func(method: Dictionary) -> bool: return method.name.begins_with("_check_")
	)
	check(count == tests.size(), "%d examples for %d tests" % [count, tests.size()])


func _run_example(source: String) -> void:
	var script: GDScript = GDScript.new()
	script.source_code = source
	check(script.reload() == OK, "an example compiles: " + source)
	var scene: Node = load("res://level.tscn").instantiate()
	throng = Throng.new()
	throng.level = scene.get_node("Game").level
	throng.scene_file = "user://manual.toml"
	scene.get_node("Game").free()
	var observer: ThrongObserver = ThrongObserver.new()
	observer.position = Vector3(8, 2, 8)
	scene.add_child(observer)
	scene.add_child(throng)
	var test: String = "_check_" + source.get_slice("\n", 0).trim_prefix("# ").trim_suffix(".gd")
	await call(test, scene, script)
	scene.free()


## Adds a node with the script under the Throng node, and starts the scene.
func _attach(scene: Node, script: GDScript) -> Node:
	var node: Node = script.new()
	throng.add_child(node)
	root.add_child(scene)
	return node


func _check_shot(scene: Node, script: GDScript) -> void:
	_attach(scene, script)
	await throng.fill_ended
	var is_fleeing: Callable = func(id: int) -> bool:
		return throng.get_tasks(id).any(func(it: Dictionary) -> bool: return it.task == "flee")
	var any_flee: Callable = func() -> bool: return Array(throng.get_members()).any(is_fleeing)
	check(not any_flee.call(), "no member flees before the shot")
	var space: InputEventKey = InputEventKey.new()
	space.keycode = KEY_SPACE
	space.pressed = true
	root.push_input(space)
	await until("members flee from the shot", 120, any_flee)


func _check_courier(scene: Node, script: GDScript) -> void:
	var node: Node = _attach(scene, script)
	var places: Array[Vector3] = []
	node.delivered.connect(func() -> void: places.append(throng.get_member(node.courier).position))
	await until("the courier arrives", 3600, func() -> bool: return not places.is_empty())
	check(places[0].distance_to(Vector3(40, 0, 5)) < 4, "the courier is at the goal")


func _check_actor(scene: Node, script: GDScript) -> void:
	var actor: Node = script.new()
	var packed: PackedScene = PackedScene.new()
	packed.pack(actor)
	actor.free()
	throng.person_scenes = [packed]
	root.add_child(scene)
	var is_shown: Callable = func(node: Node) -> bool:
		return (
			node is MeshInstance3D
			and node.visible
			and node.mesh is CapsuleMesh
			and node.is_physics_processing()
		)
	await until(
		"an actor is shown", 600, func() -> bool: return throng.get_children().any(is_shown)
	)


func _check_props(scene: Node, script: GDScript) -> void:
	var node: Node = _attach(scene, script)
	await until("a prop is real", 600, func() -> bool: return throng.get_prop(0).form == "real")
	check(node.real_props.keys() == [0], "only the near prop is real")
	check(node.real_props[0].position.distance_to(Vector3(10, 0, 10)) < 0.5, "the prop is in place")
	scene.get_child(-2).position = Vector3(-140, 2, 0)
	await until(
		"the prop is a dummy again", 1200, func() -> bool: return node.real_props.is_empty()
	)


func _check_veto(scene: Node, script: GDScript) -> void:
	throng.vets_spawns = true
	var node: Node = _attach(scene, script)
	await until("spawns are vetoed", 600, func() -> bool: return node.vetoed > 20)
