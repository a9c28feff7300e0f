shader_type spatial;
render_mode skip_vertex_transform, specular_disabled;

uniform sampler2D throng_table : filter_nearest;
uniform sampler2D rows : filter_nearest;
uniform int first_row;
varying flat vec4 shade;
varying flat float lamp;

// KIT

void vertex() {
	int texel = 2 * (first_row + INSTANCE_ID);
	ivec2 at = ivec2(texel & 1023, texel >> 10);
	ivec4 part = ivec4(vec4(UV, UV2) + 0.5);
	ThrongCorner corner = throng_corner(texelFetch(rows, at, 0), texelFetch(rows, at + ivec2(1, 0), 0), VERTEX, NORMAL, part);
	// Godot casts real shadows, so the blobs are left out.
	VERTEX = corner.colour.a < 1.0 ? vec3(0.0) : (VIEW_MATRIX * vec4(corner.position, 1.0)).xyz;
	NORMAL = mat3(VIEW_MATRIX) * corner.normal;
	shade = vec4(OUTPUT_IS_SRGB ? corner.colour.rgb : pow(corner.colour.rgb, vec3(2.2)), corner.fade);
	lamp = corner.glow;
}

void fragment() {
	// A dithered fade needs no sorting.
	if (shade.a <= fract(dot(floor(FRAGCOORD.xy), vec2(0.7548777, 0.5698403)))) {
		discard;
	}
	ALBEDO = shade.rgb * (1.0 - lamp);
	EMISSION = shade.rgb * lamp;
}
