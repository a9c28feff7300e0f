struct ThrongCorner {
    vec3 position;
    vec3 normal;
    // In sRGB. Opaque, except for a blob shadow.
    vec4 colour;
    // The member's own opacity.
    float fade;
    // 1 for a lamp that is lit.
    float glow;
    int tag;
};

vec3 throng_pitched(vec3 point, float angle) {
    return vec3(point.x, point.y * cos(angle) - point.z * sin(angle), point.y * sin(angle) + point.z * cos(angle));
}

vec3 throng_turned(vec3 point, float angle) {
    return vec3(point.x * cos(angle) + point.z * sin(angle), point.y, point.z * cos(angle) - point.x * sin(angle));
}

vec4 throng_joint(int row, int frame, float blend) {
    return mix(texelFetch(throng_table, ivec2(frame & 31, row), 0), texelFetch(throng_table, ivec2((frame & 31) + 32, row), 0), blend);
}

// `place` and `state` are the two halves of a row. `part` holds the vertex's joint, its paint, the flags that show it
// and the flags that light it.
ThrongCorner throng_corner(vec4 place, vec4 state, vec3 position, vec3 normal, ivec4 part) {
    int look = int(state.x) & 65535;
    int phase = int(state.x) >> 16;
    int clip = 19 * (int(state.y) >> 16);
    int size = int(state.z);
    int flags = int(state.w) & 255;
    int bits = (look * 7735 + (look & 1) * 32768) ^ 23100;
    int briskness = (bits & 15) + ((bits >> 4) & 15) + ((bits >> 8) & 15) + ((bits >> 12) & 15);
    float stride = float(int(state.y) & 65535) * 2.56 / float(170 + 2 * briskness);
    vec3 scale = size == 0 ? vec3(0.92 + 0.008 * float(look % 17)) : vec3(float(size >> 12) / 512.0, 1.0, float(size & 4095) / 512.0);
    vec4 keys = texelFetch(throng_table, ivec2(0, clip + 18), 0);
    float blend = min(stride / scale.z / keys.x, keys.y);
    vec4 joint = mix(throng_joint(clip + part.x, phase >> 3, blend), throng_joint(clip + part.x, (phase >> 3) + 1, blend), float(phase & 7) / 8.0);

    float pitch = float(((int(state.w) >> 8) & 255) - 128) / 256.0;
    float yaw = float(int(place.w) & 65535) * 0.0000958738;
    float shown = (flags & part.z) == part.z ? 1.0 : 0.0;
    float glow = (flags & part.w) != 0 ? 1.0 : 0.0;
    vec4 colour = texelFetch(throng_table, ivec2(((look * (2477 + 3386 * (part.y & 7))) >> 8) & 63, 228 + part.y), 0);
    colour.rgb *= part.w != 0 && glow == 0.0 ? 0.45 : 1.0;
    return ThrongCorner(
        place.xyz + throng_turned(throng_pitched((joint.xyz + throng_pitched(position, joint.w)) * scale * shown, pitch), yaw),
        throng_turned(throng_pitched(normal, joint.w + pitch), yaw),
        colour, float(int(place.w) >> 16) / 255.0, glow, int(state.w) >> 16);
}
