## Two instances play the level over Godot's multiplayer. Run it twice at once: with `-- --host`
## and with `-- --join`.
extends "res://tests/suite.gd"

const PATIENCE_FRAMES: int = 3600

var game: Game


func run() -> void:
	Engine.max_fps = 60
	game = await play("res://level.tscn")
	if game.throng.role == Throng.SERVER:
		await _serve()
	else:
		await _join()


func _stolen() -> Dictionary:
	for member: Dictionary in members(game.throng, Vector3.ZERO, {"control": "host"}):
		if game.throng.get_owning_peer(member.id) != 0:
			return member
	return {}


func _serve() -> void:
	await until(
		"a client takes a car", PATIENCE_FRAMES, func() -> bool: return not _stolen().is_empty()
	)
	var car: Dictionary = _stolen()
	print("stolen ", car.id, " ", car.look)
	await until(
		"it drives",
		PATIENCE_FRAMES,
		func() -> bool:
			return game.throng.get_member(car.id).position.distance_to(car.position) > 5.0
	)
	await until(
		"the police come",
		PATIENCE_FRAMES,
		func() -> bool: return not game.throng.get_responders(game.police).is_empty()
	)
	await until(
		"it leaves",
		PATIENCE_FRAMES,
		func() -> bool: return get_multiplayer().get_peers().is_empty()
	)
	await frames(10)
	check(
		game.throng.get_member(car.id).get("control") != "host", "its car goes back to the traffic"
	)


func _slow_car() -> Dictionary:
	var cars: Array[Dictionary] = members(
		game.throng, game.player.position, {"class": "car", "activity": "waiting"}
	)
	return cars[0] if cars else {}


func _join() -> void:
	await frames(30)
	check(
		members(game.throng, Vector3.ZERO, {"kind": Throng.PERSON}).size() > 50,
		"the client has the server's people"
	)
	check(
		game.find_children("*", "ThrongFigure", false, false).size() == 1,
		"it sees the other player"
	)
	for attempt: int in 20:
		await until(
			"a car stands", PATIENCE_FRAMES, func() -> bool: return not _slow_car().is_empty()
		)
		game.player.position = _slow_car().position + Vector3.RIGHT * 2.0
		game.player.observer.cut = true
		await frames(60)
		await press("enter")
		await frames(30)
		if game.player.car != 0:
			break
	check(
		game.throng.get_claims().any(func(it: Dictionary) -> bool: return it.state == "granted"),
		"it owns a car"
	)
	print("stolen ", game.player.car, " ", game.throng.get_member(game.player.car).look)
	game.player.rotation.y += 0.6
	Input.action_press("forward")
	await frames(300)
	game.get_parent().free()
	get_multiplayer().multiplayer_peer.close()
