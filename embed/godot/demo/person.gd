## A person's actor. The kit draws the person, so this is only a physics body.
extends RigidBody3D

const FLIGHT_SECONDS: float = 1.5

var _seconds_left: float = 0.0

@onready var _throng: Throng = get_parent()


## Lets the physics move the person for a moment.
func shove(velocity: Vector3) -> void:
	if _throng.take_over(self):
		_seconds_left = FLIGHT_SECONDS
		freeze = false
		linear_velocity = velocity


func _physics_process(delta: float) -> void:
	_seconds_left -= delta
	if not freeze and _seconds_left <= 0.0:
		freeze = true
		_throng.give_back(self)


func _throng_dress(_look: int, _tier: String) -> void:
	freeze = true
