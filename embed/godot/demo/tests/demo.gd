## Plays the demo's town with simulated key presses.
extends "res://tests/suite.gd"

var game: Game
var throng: Throng


func run() -> void:
	game = await play("res://city.tscn")
	throng = game.throng
	await frames(60)
	for wanted: String in ["car", "van", "bicycle"]:
		check(
			members(throng, game.player.position, {"class": wanted}).size() > 2,
			"the town has a " + wanted
		)
	var stats: Dictionary = throng.get_stats()
	check(throng.get_node("Kit").instance_count >= stats.stubs, "the kit draws them")
	await _the_player_walks()
	await _somebody_is_shoved_and_walks_on()
	await _a_car_scatters_a_pavement_and_is_chased()
	await until(
		"a tram comes",
		6000,
		func() -> bool: return Engine.get_process_frames() % 60 == 0 and _has_tram()
	)


func _has_tram() -> bool:
	return not members(throng, game.player.position, {"class": "tram"}).is_empty()


func _the_player_walks() -> void:
	var before: Transform3D = game.player.transform
	Input.action_press("forward")
	await frames(120)
	Input.action_release("forward")
	check(
		game.player.position.distance_to(before * Vector3(0, 0, -3.8)) < 0.3,
		"the player walks ahead"
	)


func _somebody_is_shoved_and_walks_on() -> void:
	var person: Dictionary = members(
		throng, game.player.position, {"activity": "walking", "tier": "full"}
	)[0]
	game.player.transform = person.transform.translated_local(Vector3.BACK)
	await press("shove")
	await frames(10)
	var flying: Dictionary = throng.get_member(person.id)
	check(
		flying.control == "host" and flying.position.y > 0.08,
		"the physics has the member: %s" % flying
	)
	check(
		flying.position.distance_to(throng.get_actor(person.id).position) < 0.3,
		"the member follows its actor"
	)
	await frames(110)
	check(throng.get_member(person.id).control == "throng", "it is given back")
	await until(
		"it walks on, after any red light",
		5400,
		func() -> bool: return throng.get_member(person.id).speed_mps > 0.5
	)


func _a_car_scatters_a_pavement_and_is_chased() -> void:
	var car: Dictionary = members(throng, game.player.position, {"class": "car", "speed_mps": 0.0})[0]
	game.player.position = car.position
	await frames(30)
	game.player.position = throng.get_member(car.id).position
	await press("enter")
	check(
		game.player.car != 0 and throng.get_member(game.player.car).control == "host",
		"the player has a car"
	)

	var walker: Dictionary = members(
		throng, game.player.position, {"activity": "walking", "tier": "full"}
	)[0]
	game.player.transform = throng.find_lane(Throng.PERSON, walker.position, 5.0).translated_local(
		Vector3.BACK * 10.0
	)
	Input.action_press("forward")
	var scattered: Dictionary = {}
	for frame: int in 240:
		await process_frame
		for id: int in throng.get_members_within(game.player.position, 20.0):
			if throng.get_tasks(id).any(
				func(it: Dictionary) -> bool: return it.task in ["dodge", "flee", "fall"]
			):
				scattered[id] = true
	Input.action_release("forward")
	check(scattered.size() >= 3, "people scatter, and not only %d" % scattered.size())
	check(
		throng.get_member(game.player.car).position.distance_to(game.player.position) < 1.0,
		"the car is where it is driven"
	)
	await until("the police catch up", 2400, _is_caught)
	await press("enter")
	check(game.player.car == 0, "the player gets out")


func _is_caught() -> bool:
	for id: int in throng.get_responders(game.police):
		if throng.get_member(id).position.distance_to(game.player.position) < 30.0:
			return true
	return false
