## Saves the frames of the README's animation, in the folder that is given after `--`.
extends "res://tests/suite.gd"

const FRAMES: int = 96
## The steps between two frames.
const STEPS: int = 4


func run() -> void:
	RenderingServer.render_loop_enabled = false
	var game: Game = await play("res://city.tscn")
	var camera: Camera3D = game.player.camera
	game.get_node("Help").hide()
	game.player.set_process(false)
	game.player.figure.hide()
	game.player.observer.body_m = Vector2.ZERO
	game.throng.set_hour(15.0)
	await frames(3000)
	var tram: Dictionary = {}
	while tram.is_empty():
		await frames(60)
		for it: Dictionary in members(game.throng, game.player.position, {"class": "tram"}):
			if (
				it.speed_mps > 3.0
				and (
					game.throng.get_members_within(it.transform * Vector3(0, 0, -35), 25.0).size()
					> 45
				)
			):
				tram = it
	game.player.position = tram.transform * Vector3(0, 0, -35)
	camera.look_at_from_position(
		tram.transform * Vector3(-4.6, 4.4, -58), tram.transform * Vector3(-3, 0.5, -28)
	)
	for frame: int in range(-15, FRAMES):
		await frames(STEPS - 1)
		RenderingServer.render_loop_enabled = frame >= 0
		await frames(1)
		RenderingServer.render_loop_enabled = false
		if frame >= 0:
			var image: Image = root.get_texture().get_image()
			image.resize(
				image.get_width() * 3 / 4, image.get_height() * 3 / 4, Image.INTERPOLATE_LANCZOS
			)
			image.save_png("%s/%03d.png" % [OS.get_cmdline_user_args()[0], frame])
