## The base of the tests. Each test is run by `godot -s`, and exits with 1 if a check fails.
extends SceneTree

const Game := preload("res://game.gd")

var failures: int = 0


func _initialize() -> void:
	await process_frame
	await call("run")
	print("finished")
	quit(1 if failures > 0 else 0)


func check(holds: bool, what: String) -> void:
	if not holds:
		failures += 1
		printerr("failed: ", what)


func refused(throng: Throng, result: bool, why: String) -> void:
	check(not result and why in throng.get_error(), why + ", not: " + throng.get_error())


func frames(count: int) -> void:
	for frame: int in count:
		await process_frame


## Waits for a condition, and fails if that takes more than `max_frames`.
func until(what: String, max_frames: int, holds: Callable) -> void:
	for frame: int in max_frames:
		if holds.call():
			return
		await process_frame
	check(false, what)


func press(action: String) -> void:
	Input.action_press(action)
	await frames(2)
	Input.action_release(action)


## Opens a scene of the demo, and waits for its streets to fill.
func play(path: String) -> Game:
	var scene: Node = load(path).instantiate()
	root.add_child(scene)
	var game: Game = scene if scene is Game else scene.get_node("Game")
	await until("the streets fill", 3000, func() -> bool: return not game.get_node("Cover").visible)
	return game


## Returns the members near a point that have these values, nearest first.
func members(throng: Throng, point: Vector3, wanted: Dictionary) -> Array[Dictionary]:
	var found: Array[Dictionary] = []
	for id: int in throng.get_nearest_members(point, 4096):
		var member: Dictionary = throng.get_member(id)
		if (
			member.leaving == ""
			and wanted.keys().all(func(key: String) -> bool: return member.get(key) == wanted[key])
		):
			found.append(member)
	return found
