## Needs a window. Checks the pixels of a host's own meshes: an instance has its colour, and a
## shader gets the exact look.
extends "res://tests/suite.gd"

const LOOK: int = 54321
const COLOUR: Color = Color(0.8, 0.4, 0.2)
const BY_LOOK: String = """
shader_type spatial;
render_mode unshaded;
#include "res://addons/throng/look.gdshaderinc"
varying flat int look;
void vertex() { look = throng_look(MODEL_MATRIX); }
void fragment() { ALBEDO = look == 54321 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0); }
"""


func run() -> void:
	var throng: Throng = Throng.new()
	var camera: Camera3D = Camera3D.new()
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = Shader.new()
	throng.scene_file = OS.get_cmdline_user_args()[0]
	throng.colours = [COLOUR]
	throng.person_mesh = BoxMesh.new()
	throng.person_mesh.material = material
	camera.add_child(ThrongObserver.new())
	root.add_child(throng)
	root.add_child(camera)
	var place: Vector3 = (
		throng.find_lane(Throng.PERSON, Vector3.ZERO, 500.0).origin + Vector3.UP * 10
	)
	throng.spawn(Throng.PERSON, place, {"look": LOOK, "is_hosts": true})
	camera.position = place + Vector3.BACK * 3
	var unlit: String = load("res://addons/throng/crowd.gdshader").code.replace(
		"spatial;", "spatial; render_mode unshaded;"
	)
	for case: Array in [[BY_LOOK, Color.GREEN], [unlit, COLOUR]]:
		material.shader.code = case[0]
		await frames(30)
		var image: Image = root.get_texture().get_image()
		var apart: Color = image.get_pixelv(image.get_size() / 2) - case[1]
		check(Vector3(apart.r, apart.g, apart.b).length() < 0.04, "a pixel is %s off" % apart)
