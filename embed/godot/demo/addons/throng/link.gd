## Carries a Throng node's packets over Godot's own multiplayer. Make it a child of that node, on
## the server and on each client, at the same path.
extends Node

## The clients' permissions and limits: see [method Throng.add_client].
@export var rules: Dictionary = {}

@onready var _throng: Throng = get_parent()


func _ready() -> void:
	_throng.packet_ready.connect(_send)
	if _throng.role == Throng.SERVER:
		multiplayer.peer_connected.connect(_throng.add_client.bind(rules))
		multiplayer.peer_disconnected.connect(_throng.remove_client)


func _send(peer: int, packet: PackedByteArray) -> void:
	if peer in multiplayer.get_peers():
		_receive.rpc_id(peer, packet)


@rpc("any_peer", "call_remote", "unreliable")
func _receive(packet: PackedByteArray) -> void:
	_throng.receive_packet(multiplayer.get_remote_sender_id(), packet)
