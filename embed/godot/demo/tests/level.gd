## Plays the level that is made of nodes, and then breaks it in several ways.
extends "res://tests/suite.gd"

var seen: Dictionary = {}


func run() -> void:
	var game: Game = await play("res://level.tscn")
	var throng: Throng = game.throng
	throng.happened.connect(func(event: Dictionary) -> void: seen[event.kind] = true)
	for second: int in 240:
		for step: int in 10:
			throng.step(0.1)
		_look_round(throng)
	for wanted: String in [
		"came_out", "went_in", "tram", "bicycle", "sitting", "on the square", "red", "green"
	]:
		check(seen.has(wanted), "the level has: " + wanted)
	check(not seen.has("in the skip"), "traffic keeps out of a body")
	_a_mistake_is_a_warning_on_its_node(game.level, throng)


func _look_round(throng: Throng) -> void:
	seen[throng.get_traffic_light(Vector3(-8, 0, 1.6))] = true
	for member: Dictionary in members(throng, Vector3.ZERO, {}):
		seen[member.get("class", member.activity)] = true
	if not throng.get_members_in_box(AABB(Vector3(14, -1, -34), Vector3(10, 2, 14))).is_empty():
		seen["on the square"] = true
	if not throng.get_members_within(Vector3(-1.9, 0, 60), 0.8).is_empty():
		seen["in the skip"] = true


func _a_mistake_is_a_warning_on_its_node(level: ThrongLevel, throng: Throng) -> void:
	var is_sound: bool = level.check()
	for node: Node in [level] + level.find_children("*", "", true, false):
		check(level.get_warnings(node).is_empty(), "%s: %s" % [node.name, level.get_warnings(node)])
	check(is_sound, "the level is sound")
	for mistake: Array in [
		["HighStreet", "width_m", 9.0, "width_m must be"],
		["MarketStreet", "curve", Curve3D.new(), "two points"],
		["Square", "navigation_mesh", null, "navigation mesh"],
		["House1/Door", "position", Vector3(0, 0, -600), "door"],
		["Bench", "stay_seconds", Vector2(9, 1), "stay_seconds"],
		["Tram", "position", Vector3(0, 0, 1e6), ""],
		["Lights", "position", Vector3(500, 0, 0), "no road"],
	]:
		var node: Node = level.get_node(mistake[0])
		var before: Variant = node.get(mistake[1])
		node.set(mistake[1], mistake[2])
		check(not level.check(), "a mistake is found in " + mistake[0])
		var said: String = "\n".join(level.get_warnings(node))
		check(
			said != "" and (mistake[3] == "" or mistake[3] in said),
			"%s is warned, not: %s" % [mistake[0], said]
		)
		node.set(mistake[1], before)
	level.get_node("HighStreet").width_m = 9.0
	refused(throng, throng.start(), "HighStreet: ")
