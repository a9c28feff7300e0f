// GLSL sources. Strokes and marks derive their corners from gl_VertexID. The street view uses the kit's meshes, with y up.

export const MAX_PAINTS = 48;

const COMMON = `#version 300 es
precision highp float;
uniform mat4 matrix;
uniform vec3 offset, unitM;
uniform float pixel, sightM;

vec2 corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0; }
vec2 turned(vec2 point, vec2 way) { return point.x * way + point.y * vec2(-way.y, way.x); }
`;

/** Cuts a rounded box out of its quad. In the street view, the box fades with distance. */
const SHAPE = `#version 300 es
precision highp float;
uniform float sightM;
in vec2 local, level;
flat in vec3 shape;
flat in vec4 colour;
flat in float ring;
out vec4 shown;

void main() {
    vec2 beyond = abs(local) - shape.xy + shape.z;
    float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - shape.z;
    float edge = max(length(vec2(dFdx(outside), dFdy(outside))), 1e-5);
    float alpha = clamp(0.5 - outside / edge, 0.0, 1.0);
    if (ring > 0.0) alpha = max(alpha, 0.6 * clamp(1.0 - abs(outside - ring) / edge, 0.0, 1.0));
    if (sightM > 0.0) alpha *= 1.0 - smoothstep(0.5, 1.0, length(level) / sightM);
    shown = vec4(colour.rgb, 1.0) * colour.a * alpha;
}`;

const SHAPED = `
out vec2 local, level;
flat out vec3 shape;
flat out vec4 colour;
flat out float ring;
`;

export const STROKES = [`${COMMON}${SHAPED}
uniform vec4 paints[${MAX_PAINTS}];
uniform float leastPixels[${MAX_PAINTS}];
layout(location = 0) in vec3 start;
layout(location = 1) in vec3 end;
layout(location = 2) in float decimetres;
layout(location = 3) in vec2 paint;

void main() {
    vec3 from = offset + start * unitM, to = offset + end * unitM;
    float pixelM = sightM > 0.0 ? pixel * max(2.0, min(length(from), length(to))) : pixel;
    float half_ = max(decimetres / 20.0, leastPixels[int(paint.x)] * pixelM / 2.0);
    float span = distance(from.xy, to.xy) / 2.0;
    // Only a cell's stroke is this wide, and a cell needs square ends.
    float cap = decimetres > 2000.0 ? 0.0 : half_;
    shape = vec3(span + cap, half_, cap);
    local = corner() * (shape.xy + pixelM);
    vec2 way = span > 0.0 ? normalize(to.xy - from.xy) : vec2(1.0, 0.0);
    vec3 place = vec3((from.xy + to.xy) / 2.0 + turned(local, way), (corner().x < 0.0 ? from.z : to.z) + 0.05);
    colour = paints[int(paint.x)] * vec4(1.0, 1.0, 1.0, paint.y / 255.0);
    level = place.xy;
    ring = 0.0;
    gl_Position = matrix * vec4(place, 1.0);
}`, SHAPE];

const TIERS = `
// The colours of dots, stubs, actors and scenery, then of a low score and a high score.
uniform vec4 tiers[6];

vec3 scored(float heat) {
    return heat < 0.5 ? mix(tiers[4].rgb, tiers[2].rgb, smoothstep(0.1, 0.5, heat)) : mix(tiers[2].rgb, tiers[5].rgb, smoothstep(0.5, 0.9, heat));
}
`;

const MEMBER = `${COMMON}${TIERS}uniform float seconds, showsScores;
layout(location = 0) in vec2 across;
layout(location = 1) in vec2 mark;
layout(location = 3) in vec4 detail;

int tier() { return int(mark.y) & 3; }
bool isVehicle() { return (int(mark.y) & 4) != 0; }
float speed() { return detail.x / 4.0; }
float lengthM() { return detail.y > 0.0 ? detail.y / 10.0 : 4.4; }
vec2 way() { float angle = mark.x / 256.0 * radians(360.0); return vec2(cos(angle), sin(angle)); }
vec3 place() { return offset + vec3(across, 0.0) * unitM + vec3(way() * speed() * seconds, 0.0); }

vec4 tint() {
    float heat = detail.z / 255.0;
    vec3 rgb = showsScores == 0.0 ? tiers[tier()].rgb : heat > 0.0 ? scored(heat) : tiers[3].rgb;
    return vec4(rgb, float(int(mark.y) >> 3) / 31.0);
}
`;

export const MARKS = [`${MEMBER}${SHAPED}
void main() {
    float far = smoothstep(0.5, 8.0, pixel);
    float least = pixel * mix(float[](1.15, 1.5, 1.9, 0.7)[tier()], float[](0.75, 0.95, 1.5, 0.3)[tier()], far);
    vec2 half_ = max(isVehicle() ? vec2(lengthM() / 2.0, detail.w > 0.0 ? detail.w / 20.0 : 0.9) : vec2(0.24, 0.3), least);
    shape = vec3(half_, max(min(0.45, half_.x), least));
    ring = tier() == 2 && far < 0.3 ? max(0.15, 1.8 * pixel) : 0.0;
    local = corner() * (half_ + ring + 1.5 * pixel);
    level = place().xy + turned(local, way());
    colour = tint() * vec4(1.0, 1.0, 1.0, tier() == 0 ? 0.85 : 1.0);
    gl_Position = matrix * vec4(level, 0.0, 1.0);
}`, SHAPE];

const STREET = `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
uniform mat4 matrix;
uniform vec3 offset, light[5];
uniform float lamps, fogM;

vec3 linear(vec3 colour) { return colour * colour; }
vec3 lit(vec3 colour, vec3 normal) {
    return sqrt(linear(colour) * (linear(light[2]) * (0.9 + 0.1 * normal.y) + linear(light[1]) * max(dot(normal, light[0]), 0.0)));
}
vec3 fogged(vec3 colour, vec3 at) { return mix(colour, light[4], smoothstep(0.1, 1.0, length(at.xy) / fogM)); }
vec3 fromEye(vec3 point) { return offset + vec3(point.x, -point.z, point.y); }
`;

const VERTEX = `
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec3 normal;
layout(location = 3) in vec4 bytes;
`;

export const SCENERY = [`${STREET}${VERTEX}
uniform float isGlow;
out vec4 colour;
out vec3 at;
out vec2 onFacade;

void main() {
    colour = vec4(isGlow > 0.0 ? bytes.rgb / 255.0 : lit(bytes.rgb / 255.0, normal / 127.0), bytes.a / 255.0);
    at = fromEye(position);
    onFacade = uv;
    gl_Position = matrix * vec4(at, 1.0);
}`, `${STREET}
uniform sampler2D facade, windows;
uniform float isGlow;
in vec4 colour;
in vec3 at;
in vec2 onFacade;
out vec4 shown;

void main() {
    vec3 solid = colour.rgb * texture(facade, onFacade).rgb + lamps * texture(windows, onFacade).rgb;
    shown = isGlow > 0.0 ? vec4(colour.rgb * colour.a * lamps * (1.0 - min(length(at.xy) / fogM, 1.0)), 0.0) : vec4(fogged(solid, at), 1.0);
}`];

/** @param {string} kit The source of `throng_corner`. */
export const figures = (kit) => [`${STREET}${VERTEX}${TIERS}
uniform sampler2D throng_table;
uniform float seconds, sightM, isTinted;
layout(location = 4) in vec4 place;
layout(location = 5) in vec4 state;
flat out vec4 colour;
flat out float fade;
${kit}
void main() {
    // Extrapolate the position and the stride phase between updates.
    vec3 carried = throng_turned(vec3(0.0, 0.0, -0.01 * float(int(state.y) & 65535) * seconds), float(int(place.w) & 65535) * 0.0000958738);
    float stride = float((int(state.x) + (int(seconds * 230.0) << 16)) & 16777215);
    ThrongCorner corner = throng_corner(place + vec4(carried, 0.0), vec4(stride, state.yzw), position, normal / 127.0, ivec4(bytes));
    vec3 at = fromEye(corner.position), rgb = corner.colour.rgb;
    vec3 tint = corner.tag < 4 ? tiers[corner.tag].rgb : scored(float(corner.tag - 4) / 251.0);
    if (isTinted > 0.0 && corner.colour.a == 1.0 && bytes.w == 0.0) rgb = tint * (0.8 + 0.2 * corner.normal.y);
    else if (corner.glow == 0.0) rgb = lit(rgb, corner.normal);
    colour = vec4(mix(rgb, fogged(rgb, at), 0.7 - 0.4 * corner.glow), 1.0) * corner.colour.a;
    // Only the very end of the view fades, so that any nearer pop is visible.
    fade = corner.fade * (1.0 - smoothstep(0.95, 1.0, length(at.xy) / sightM));
    gl_Position = matrix * vec4(at, 1.0);
}`, `#version 300 es
precision highp float;
flat in vec4 colour;
flat in float fade;
out vec4 shown;

void main() {
    // A dithered fade needs no depth sorting.
    if (fade <= fract(dot(floor(gl_FragCoord.xy), vec2(0.7548777, 0.5698403)))) discard;
    shown = colour;
}`];
