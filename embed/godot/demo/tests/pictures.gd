## Saves pictures of the demo by day and by night. The arguments after `--` are a prefix for the
## file names and, optionally, a scene of the demo.
extends "res://tests/suite.gd"


func run() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	RenderingServer.render_loop_enabled = false
	var game: Game = await play(
		arguments[1] if arguments[-1].ends_with(".tscn") else "res://city.tscn"
	)
	game.get_node("Help").hide()
	await frames(1200)
	_stand_in_the_crowd(game)
	for hour: Array in [["day", 14.5], ["night", 21.5]]:
		game.throng.set_hour(hour[1])
		await frames(20)
		RenderingServer.render_loop_enabled = true
		await frames(4)
		root.get_texture().get_image().save_png("%s-%s.png" % [arguments[0], hour[0]])
		print(
			"draw calls: ",
			root.get_render_info(
				Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME
			)
		)
		RenderingServer.render_loop_enabled = false


## A view from the footway, behind the vehicle that has the most people and traffic around it.
func _stand_in_the_crowd(game: Game) -> void:
	var best: Array = [0, game.player.transform]
	for vehicle: Dictionary in (
		members(game.throng, game.player.position, {"kind": Throng.VEHICLE}).slice(0, 200)
	):
		var near: Array = Array(game.throng.get_members_within(vehicle.position, 25.0)).map(
			game.throng.get_member
		)
		var people: int = (
			near.filter(func(it: Dictionary) -> bool: return it.kind == Throng.PERSON).size()
		)
		var score: int = mini(people, 30) * (near.size() - people)
		var is_level: bool = near.all(
			func(it: Dictionary) -> bool: return absf(it.position.y) < 0.2
		)
		if is_level and score > best[0]:
			best = [score, vehicle.transform]
	var beside: Transform3D = game.throng.find_lane(
		Throng.PERSON, best[1] * Vector3(5, 0, 16), 100.0
	)
	game.player.look_at_from_position(
		beside.origin, best[1].origin * Vector3(1, 0, 1) + beside.origin * Vector3.UP
	)
	game.player.snap_camera()
