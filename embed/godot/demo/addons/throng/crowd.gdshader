// Colours an instance, and fades it by dithering, which needs no sorting.
shader_type spatial;

// Raises a mesh whose origin is its centre, so that it rests on the ground.
uniform float lift_m = 0.0;
// The colour of an actor, which has no instance colour.
uniform vec4 tint : source_color = vec4(1.0);

void vertex() {
	VERTEX.y += lift_m;
	// An instance's colour is sRGB, and only the Compatibility renderer treats it as sRGB.
	COLOR.rgb = OUTPUT_IS_SRGB ? COLOR.rgb : pow(COLOR.rgb, vec3(2.2));
}

void fragment() {
	if (COLOR.a * tint.a <= fract(dot(floor(FRAGCOORD.xy), vec2(0.7548777, 0.5698403)))) {
		discard;
	}
	ALBEDO = COLOR.rgb * tint.rgb;
}
