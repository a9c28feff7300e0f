## The arrow keys move the camera, and the space bar fires a shot.
extends Node3D

const SPEED_MPS: float = 15.0
const TURN_RATE: float = 1.5

@onready var throng: Throng = $Throng
@onready var camera: Camera3D = $Camera


func _ready() -> void:
	_pave(Throng.VEHICLE, 0.25, -0.05)
	_pave(Throng.PERSON, 0.5, 0.0)


func _process(delta: float) -> void:
	camera.rotation.y += Input.get_axis("ui_right", "ui_left") * TURN_RATE * delta
	var way: Vector3 = Vector3.FORWARD.rotated(Vector3.UP, camera.rotation.y)
	camera.position += way * Input.get_axis("ui_down", "ui_up") * SPEED_MPS * delta
	if Input.is_action_just_pressed("ui_select"):
		throng.stimulate(Throng.GUNSHOT, camera.position * Vector3(1, 0, 1) + way * 20.0)


func _pave(kind: int, shade: float, lift_m: float) -> void:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.albedo_color = Color(shade, shade, shade)
	var streets: MeshInstance3D = MeshInstance3D.new()
	streets.mesh = throng.make_street_mesh(kind)
	streets.material_override = material
	streets.position.y = lift_m
	add_child(streets)
