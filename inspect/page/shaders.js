// Each draws one shape for each instance, and makes its corners from gl_VertexID.

export const MOST_PAINTS = 48;

const COMMON = `#version 300 es
precision highp float;
uniform mat4 matrix;
uniform vec3 offset, unitM;
uniform float pixel, sightM;

vec2 corner() { return vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0; }
vec2 turned(vec2 point, vec2 way) { return point.x * way + point.y * vec2(-way.y, way.x); }
`;

/** A box with round corners, which is cut out of its quad. In the street it fades into the distance. */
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
uniform vec4 paints[${MOST_PAINTS}];
uniform float leastPixels[${MOST_PAINTS}];
layout(location = 0) in vec3 start;
layout(location = 1) in vec3 end;
layout(location = 2) in float decimetres;
layout(location = 3) in vec2 paint;

void main() {
    vec3 from = offset + start * unitM, to = offset + end * unitM;
    float pixelM = sightM > 0.0 ? pixel * max(2.0, min(length(from), length(to))) : pixel;
    float half_ = max(decimetres / 20.0, leastPixels[int(paint.x)] * pixelM / 2.0);
    float span = distance(from.xy, to.xy) / 2.0;
    // Only a cell is this wide, and it has square ends.
    float cap = decimetres > 2000.0 ? 0.0 : half_;
    shape = vec3(span + cap, half_, cap);
    local = corner() * (shape.xy + pixelM);
    vec2 way = span > 0.0 ? normalize(to.xy - from.xy) : vec2(1.0, 0.0);
    vec3 place = vec3((from.xy + to.xy) / 2.0 + turned(local, way), corner().x < 0.0 ? from.z : to.z);
    colour = paints[int(paint.x)] * vec4(1.0, 1.0, 1.0, paint.y / 255.0);
    level = place.xy;
    ring = 0.0;
    gl_Position = matrix * vec4(place, 1.0);
}`, SHAPE];

const MEMBER = `${COMMON}
// Those of dots, stubs, actors and scenery, and then of a low score and a high one.
uniform vec4 tiers[6];
uniform float seconds, showsScores;
layout(location = 0) in vec2 across;
layout(location = 1) in vec2 mark;
layout(location = 2) in float height;
layout(location = 3) in vec4 detail;

int tier() { return int(mark.y) & 3; }
bool isVehicle() { return (int(mark.y) & 4) != 0; }
float speed() { return detail.y / 4.0; }
float lengthM() { return detail.z > 0.0 ? detail.z / 10.0 : 4.4; }
vec2 way() { float angle = mark.x / 256.0 * radians(360.0); return vec2(cos(angle), sin(angle)); }
vec3 place() { return offset + vec3(across, height) * unitM + vec3(way() * speed() * seconds, 0.0); }

vec4 tint() {
    float heat = detail.w / 255.0;
    vec3 scored = heat < 0.5 ? mix(tiers[4].rgb, tiers[2].rgb, smoothstep(0.1, 0.5, heat)) : mix(tiers[2].rgb, tiers[5].rgb, smoothstep(0.5, 0.9, heat));
    vec3 rgb = showsScores == 0.0 ? tiers[tier()].rgb : heat > 0.0 ? scored : tiers[3].rgb;
    return vec4(rgb, float(int(mark.y) >> 3) / 31.0);
}
`;

export const MARKS = [`${MEMBER}${SHAPED}
void main() {
    float far = smoothstep(0.5, 8.0, pixel);
    float least = pixel * mix(float[](1.15, 1.5, 1.9, 0.7)[tier()], float[](0.75, 0.95, 1.5, 0.3)[tier()], far);
    vec2 half_ = max(isVehicle() ? vec2(lengthM() / 2.0, 0.9) : vec2(0.24, 0.3), least);
    shape = vec3(half_, max(min(0.45, half_.x), least));
    ring = tier() == 2 && far < 0.3 ? max(0.15, 1.8 * pixel) : 0.0;
    local = corner() * (half_ + ring + 1.5 * pixel);
    level = place().xy + turned(local, way());
    colour = tint() * vec4(1.0, 1.0, 1.0, tier() == 0 ? 0.85 : 1.0);
    gl_Position = matrix * vec4(level, 0.0, 1.0);
}`, SHAPE];

/** Four boxes, each without its underside. */
export const BODY_CORNERS = 4 * 5 * 6;

export const BODIES = [`${MEMBER}
flat out vec4 colour;

// A person's legs, trunk and head; then a vehicle's wheels, body and cabin, as shares of its length.
const vec3 MIDDLES[8] = vec3[](vec3(0, 0.1, 0.42), vec3(0, -0.1, 0.42), vec3(0, 0, 1.14), vec3(0.01, 0, 1.6),
    vec3(0.31, 0, 0.3), vec3(-0.3, 0, 0.3), vec3(0, 0, 0.6), vec3(-0.06, 0, 1.15));
const vec3 HALVES[8] = vec3[](vec3(0.08, 0.08, 0.42), vec3(0.08, 0.08, 0.42), vec3(0.12, 0.22, 0.31), vec3(0.1, 0.09, 0.12),
    vec3(0.065, 0.92, 0.3), vec3(0.065, 0.92, 0.3), vec3(0.5, 0.88, 0.3), vec3(0.27, 0.8, 0.25));
const float SHADES[8] = float[](0.55, 0.55, 1.0, 1.15, 0.15, 0.15, 1.0, 0.5);
const vec3 FACES[5] = vec3[](vec3(1, 0, 0), vec3(-1, 0, 0), vec3(0, 1, 0), vec3(0, -1, 0), vec3(0, 0, 1));

void main() {
    int box = gl_VertexID / 30 + (isVehicle() ? 4 : 0), index = int[](0, 1, 2, 2, 1, 3)[gl_VertexID % 6];
    vec3 face = FACES[gl_VertexID / 6 % 5];
    vec3 cube = face + face.yzx * float((index & 1) * 2 - 1) + face.zxy * float((index & 2) - 1);
    vec3 point = MIDDLES[box] + cube * HALVES[box];
    if (isVehicle()) {
        bool isBus = lengthM() > 8.0;
        if (box == 7) point.x = isBus ? cube.x * 0.49 : point.x - cube.x * max(cube.z, 0.0) * 0.09;
        point *= vec3(lengthM(), isBus ? vec2(1.35, 2.1) : vec2(1.0));
    } else if (tier() == 3) {
        point *= vec3(2.0, 0.7, 0.25);
    } else if (box < 2 && cube.z < 0.0) {
        float stride = sin((detail.x / 256.0 + seconds * 0.9) * radians(360.0));
        point.x += stride * min(speed(), 2.0) * (box == 0 ? 0.22 : -0.22);
    }
    float light = 0.68 + 0.32 * dot(vec3(turned(face.xy, way()), face.z), normalize(vec3(0.5, 0.7, 0.9)));
    vec3 at = place() + vec3(turned(point.xy, way()), point.z);
    // Only the very end of the view fades, so that a pop anywhere nearer is seen.
    colour = tint() * vec4(vec3(light * SHADES[box]), 1.0 - smoothstep(0.95, 1.0, length(place().xy) / sightM));
    gl_Position = matrix * vec4(at, 1.0);
}`, `#version 300 es
precision highp float;
flat in vec4 colour;
out vec4 shown;

void main() {
    // Fading by leaving pixels out needs no sorting.
    if (colour.a <= fract(dot(floor(gl_FragCoord.xy), vec2(0.7548777, 0.5698403)))) discard;
    shown = vec4(colour.rgb, 1.0);
}`];
