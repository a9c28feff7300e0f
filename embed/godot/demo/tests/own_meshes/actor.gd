## An actor with the same shape and colour as its instance. In a game it would be a character.
extends MeshInstance3D

var colour: Color


func _throng_dress(look: int, _tier: String) -> void:
	var throng: Throng = get_parent()
	colour = throng.colours[look % throng.colours.size()]
	material_override = mesh.surface_get_material(0).duplicate()


func _throng_move(alpha: float, _speed_mps: float, _activity: int) -> void:
	material_override.set("shader_parameter/tint", Color(colour, alpha))
