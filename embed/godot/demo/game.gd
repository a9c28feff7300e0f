## A small game. Its options follow `--`: `--host` or `--join`, `--port=N` and `--map=FILE`.
extends Node3D

const Player := preload("res://player.gd")
const KEYS: Dictionary = {
	"forward": [KEY_W, KEY_UP],
	"back": [KEY_S, KEY_DOWN],
	"left": [KEY_A, KEY_LEFT],
	"right": [KEY_D, KEY_RIGHT],
	"run": [KEY_SHIFT],
	"enter": [KEY_E],
	"fire": [KEY_SPACE],
	"shove": [KEY_F],
	"later": [KEY_T],
}
const HELP: String = "W A S D move, Shift run, E car, Space fire, F shove, T skip an hour"
const ADDRESS: String = "127.0.0.1"
const POLICE_CARS: int = 3
const WANTED_SECONDS: float = 45.0

@export_file var scene_file: String
@export var level: ThrongLevel
## The player starts on the footway that is nearest to this.
@export var start: Vector3

var police: int = -1
var _wanted_seconds: float = 0.0
## The other players' figures, by peer.
var _others: Dictionary = {}

@onready var throng: Throng = $Throng
@onready var player: Player = $Player


func _enter_tree() -> void:
	for action: String in KEYS.keys().filter(
		func(it: String) -> bool: return not InputMap.has_action(it)
	):
		InputMap.add_action(action)
		for code: Key in KEYS[action]:
			var key: InputEventKey = InputEventKey.new()
			key.physical_keycode = code
			InputMap.action_add_event(action, key)
	var node: Throng = $Throng
	node.scene_file = _option("--map=", scene_file)
	node.level = level
	_open_connection(node)


func _ready() -> void:
	if throng.role != Throng.CLIENT:
		police = throng.add_responders("police", 2 * POLICE_CARS)
	player.start_near(start + Vector3.RIGHT * (3.0 if throng.role == Throng.CLIENT else 0.0))
	player.offended.connect(func() -> void: _call_police.rpc_id(1, player.car, player.position))
	multiplayer.peer_disconnected.connect(_forget)


func _process(delta: float) -> void:
	var is_filling: bool = throng.get_stats().get("is_filling", true)
	$Cover.visible = is_filling or throng.get_connection() not in ["live", "stalled"]
	_wanted_seconds -= delta
	if _wanted_seconds < 0.0 and _wanted_seconds + delta >= 0.0 and police >= 0:
		throng.dismiss_responders(police)
	if Input.is_action_just_pressed("later"):
		throng.set_hour(fmod(throng.get_hour() + 1.0, 24.0))
	var state: String = "The police are after you." if _wanted_seconds > 0.0 else ""
	$Help.text = (
		HELP + "\n" + (throng.get_connection() if throng.get_connection() != "live" else state)
	)
	if not multiplayer.get_peers().is_empty():
		_show_player.rpc(player.figure.global_transform, player.speed_mps, player.car != 0)


func _option(prefix: String, fallback: String) -> String:
	for argument: String in OS.get_cmdline_user_args():
		if argument.begins_with(prefix):
			return argument.trim_prefix(prefix)
	return fallback


func _open_connection(node: Throng) -> void:
	var peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
	var port: int = int(_option("--port=", "7879"))
	var error: Error = OK
	if "--host" in OS.get_cmdline_user_args():
		peer.set_bind_ip(ADDRESS)
		error = peer.create_server(port, node.max_clients)
		node.role = Throng.SERVER
	elif "--join" in OS.get_cmdline_user_args():
		error = peer.create_client(ADDRESS, port)
		node.role = Throng.CLIENT
	if error != OK:
		push_error("cannot use port %d: %s" % [port, error_string(error)])
	elif node.role != Throng.ALONE:
		multiplayer.multiplayer_peer = peer


func _forget(peer: int) -> void:
	if _others.has(peer):
		_others[peer].queue_free()
		_others.erase(peer)


## The police chase the offender's car, or the server's player on foot. Otherwise they go to
## `place`.
@rpc("any_peer", "call_local", "reliable")
func _call_police(car: int, place: Vector3) -> void:
	var peer: int = multiplayer.get_remote_sender_id()
	var target: Variant = place
	if car != 0 and (peer == 1 or throng.get_owning_peer(car) == peer):
		target = car
	elif peer == 1:
		target = player.observer
	if throng.call_responders(police, POLICE_CARS, target):
		_wanted_seconds = WANTED_SECONDS


@rpc("any_peer", "call_remote", "unreliable_ordered")
func _show_player(place: Transform3D, speed_mps: float, is_driving: bool) -> void:
	var peer: int = multiplayer.get_remote_sender_id()
	if not _others.has(peer):
		_others[peer] = ThrongFigure.new()
		_others[peer].look = peer % 65536
		add_child(_others[peer])
	_others[peer].transform = place
	_others[peer].speed_mps = absf(speed_mps)
	# A car is shown a little late, so its driver would be ahead of it.
	_others[peer].visible = not is_driving
