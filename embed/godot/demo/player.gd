## The player, on foot or in a car that was taken from the city.
extends Node3D

## Emitted when the player commits a crime.
signal offended

const WALK_MPS: float = 1.9
const RUN_MPS: float = 5.0
const TOP_MPS: float = 22.0
const REVERSE_MPS: float = 5.0
const ACCELERATION_MPS2: float = 6.0
const TURN_RATE: float = 2.2
const TURNING_RADIUS_M: float = 5.5
const REACH_M: float = 7.0
const DRIVERS_SEAT: Vector3 = Vector3(-0.4, 0, -0.3)
const CLASSES_TO_TAKE: PackedStringArray = ["car", "van"]

## The id of the car, or zero on foot.
var car: int = 0
var speed_mps: float = 0.0

@onready var figure: ThrongFigure = $Figure
@onready var camera: Camera3D = $Camera
@onready var observer: ThrongObserver = $Camera/Observer
@onready var _throng: Throng = get_node("../Throng")


func _ready() -> void:
	_throng.happened.connect(_hear)


## Puts the player on the footway that is nearest to a point.
func start_near(point: Vector3) -> void:
	var place: Variant = _throng.find_lane(Throng.PERSON, point, 2000.0)
	if place != null:
		transform = place
	snap_camera()


func snap_camera() -> void:
	observer.cut = true
	_move_camera(1.0)


func _process(delta: float) -> void:
	_follow_claims()
	var ahead: float = Input.get_axis("back", "forward")
	var left: float = Input.get_axis("right", "left")
	if car == 0:
		speed_mps = ahead * (RUN_MPS if Input.is_action_pressed("run") else WALK_MPS)
		rotation.y += left * TURN_RATE * delta
	else:
		var wanted: float = ahead * (TOP_MPS if ahead > 0 else REVERSE_MPS)
		var rate: float = ACCELERATION_MPS2 * (2.0 if wanted * speed_mps < 0 else 1.0)
		speed_mps = move_toward(speed_mps, wanted, rate * delta)
		rotation.y += left * speed_mps / (TURNING_RADIUS_M + absf(speed_mps) * 0.5) * delta
	_move(delta)
	if Input.is_action_just_pressed("enter"):
		_enter_or_leave()
	if Input.is_action_just_pressed("fire"):
		_throng.stimulate(Throng.HORN if car else Throng.GUNSHOT, position)
		if car == 0:
			offended.emit()
	if Input.is_action_just_pressed("shove"):
		_shove_nearest()
	figure.speed_mps = absf(speed_mps)
	figure.activity = "driving" if car else "walking"
	figure.position = DRIVERS_SEAT if car else Vector3.ZERO
	observer.body_m = Vector2.ZERO if car else Vector2(0.6, 0.6)
	_move_camera(1.0 - exp(-6.0 * delta))


func _move(delta: float) -> void:
	var velocity: Vector3 = -basis.z * speed_mps
	var nose: Vector3 = velocity.normalized() * (2.3 if car else 0.4) + velocity * delta
	if _throng.is_wall_between(position + Vector3.UP, position + Vector3.UP + nose):
		speed_mps = 0.0
		velocity = Vector3.ZERO
	position += velocity * delta
	var ground: Variant = _throng.find_lane(
		Throng.VEHICLE if car else Throng.PERSON, position, 12.0
	)
	if ground != null:
		position.y = move_toward(position.y, ground.origin.y, 3.0 * delta)
	if car and not _throng.report(car, transform, velocity) and _throng.get_member(car).is_empty():
		car = 0


func _move_camera(share: float) -> void:
	var head: Vector3 = position + Vector3.UP * 1.6
	var arm: Vector3 = basis * (Vector3(0, 2.4, 9.0) if car else Vector3(0.7, 1.1, 4.6))
	while arm.length() > 1.0 and _throng.is_wall_between(head, head + arm * 1.15):
		arm *= 0.8
	camera.position = camera.position.lerp(head + arm, share)
	camera.look_at(head - basis.z * 6.0)


func _enter_or_leave() -> void:
	if car:
		_throng.set_control(car, "throng")
		car = 0
		position -= basis.x * 1.6
		return
	for id: int in _throng.get_nearest_members(position, 32):
		var member: Dictionary = _throng.get_member(id)
		var is_near: bool = member.position.distance_to(position) < REACH_M
		if is_near and member.get("class", "") in CLASSES_TO_TAKE and _throng.drag_out(id):
			_get_in(id)
			offended.emit()
			return
	for parked: Dictionary in _throng.get_parked_cars(position, REACH_M).slice(0, 1):
		# On a client there is no id until the server has agreed.
		var id: int = _throng.take_parked_car(parked.car)
		if id:
			car = id
			transform = parked.transform


func _get_in(id: int) -> void:
	car = id
	transform = _throng.get_member(id).transform
	speed_mps = 0.0


func _follow_claims() -> void:
	for claim: Dictionary in _throng.get_claims():
		if claim.id == car and claim.state in ["refused", "lost"]:
			car = 0
		elif car == 0 and claim.car != 0 and claim.state == "granted":
			if _throng.get_member(claim.id).get("control") == "host":
				_get_in(claim.id)


func _shove_nearest() -> void:
	for id: int in _throng.get_members_within(position - basis.z, 1.6):
		var actor: Node3D = _throng.get_actor(id)
		if actor:
			actor.shove(-basis.z * 4.0 + Vector3.UP * 2.0)


func _hear(event: Dictionary) -> void:
	if event.kind == "contact" and car != 0 and car in [event.id, event.other]:
		offended.emit()
		var other: Dictionary = _throng.get_member(event.other if event.id == car else event.id)
		if other.get("kind") == Throng.VEHICLE:
			speed_mps *= -0.2
