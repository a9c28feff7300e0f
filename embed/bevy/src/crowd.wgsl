#import bevy_pbr::mesh_view_bindings as scene
#import bevy_pbr::shadows::fetch_directional_shadow
#import bevy_pbr::fog::linear_fog
#import bevy_pbr::mesh_view_types::{DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT, FOG_MODE_LINEAR}
#ifdef TONEMAP_IN_SHADER
#import bevy_core_pipeline::tonemapping::tone_mapping
#endif

struct Corner {
    @builtin(position) clip: vec4<f32>,
    // Opaque, except for a blob shadow.
    @location(0) colour: vec4<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) position: vec3<f32>,
    @location(3) fade: f32,
    @location(4) glow: f32,
}

fn turned(point: vec3<f32>, yaw: f32) -> vec3<f32> {
    return vec3(point.x * cos(yaw) + point.z * sin(yaw), point.y, point.z * cos(yaw) - point.x * sin(yaw));
}

#ifdef KIT
@group(2) @binding(0) var table: texture_2d<f32>;

fn pitched(point: vec3<f32>, angle: f32) -> vec3<f32> {
    return vec3(point.x, point.y * cos(angle) - point.z * sin(angle), point.y * sin(angle) + point.z * cos(angle));
}

fn joint_at(row: i32, frame: i32, blend: f32) -> vec4<f32> {
    return mix(textureLoad(table, vec2(frame & 31, row), 0), textureLoad(table, vec2((frame & 31) + 32, row), 0), blend);
}

// The twin of the kit's crowd.glsl.
@vertex
fn vertex(
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) place: vec4<f32>,
    @location(3) state: vec4<f32>,
    @location(4) bytes: vec4<f32>,
) -> Corner {
    let part = vec4<i32>(bytes);
    let words = vec4<i32>(state);
    let look = words.x & 65535;
    let phase = words.x >> 16;
    let clip = 19 * (words.y >> 16);
    let bits = (look * 40503) ^ 23100;
    let briskness = (bits & 15) + ((bits >> 4) & 15) + ((bits >> 8) & 15) + ((bits >> 12) & 15);
    let stride = f32(words.y & 65535) * 2.56 / f32(170 + 2 * briskness);
    let scale = select(vec3(f32(words.z >> 12) / 512.0, 1.0, f32(words.z & 4095) / 512.0), vec3(0.92 + 0.008 * f32(look % 17)), words.z == 0);
    let keys = textureLoad(table, vec2(0, clip + 18), 0);
    let blend = min(stride / scale.z / keys.x, keys.y);
    let joint = mix(joint_at(clip + part.x, phase >> 3, blend), joint_at(clip + part.x, (phase >> 3) + 1, blend), f32(phase & 7) / 8.0);

    let pitch = f32(((words.w >> 8) & 255) - 128) / 256.0;
    let yaw = f32(i32(place.w) & 65535) * 0.0000958738;
    let glow = f32((words.w & part.w) != 0);
    let paint = textureLoad(table, vec2(((look * (2477 + 3386 * (part.y & 7))) >> 8) & 63, 228 + part.y), 0);
    let colour = vec4(pow(paint.rgb * select(1.0, 0.45, part.w != 0 && glow == 0.0), vec3(2.2)), pow(paint.a, 0.6));
    let at = place.xyz + turned(pitched((joint.xyz + pitched(position, joint.w)) * scale * f32((words.w & part.z) == part.z), pitch), yaw);
    return Corner(scene::view.clip_from_world * vec4(at, 1.0), colour, turned(pitched(normal, joint.w + pitch), yaw), at, f32(i32(place.w) >> 16) / 255.0, glow);
}
#else
@vertex
fn vertex(
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) place: vec4<f32>,
    @location(3) colour: vec4<f32>,
) -> Corner {
    let at = turned(position, place.w) + place.xyz;
    return Corner(scene::view.clip_from_world * vec4(at, 1.0), vec4(colour.rgb, 1.0), turned(normal, place.w), at, colour.a, 0.0);
}
#endif

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    // A dithered fade needs no sorting.
    if corner.fade <= fract(dot(floor(corner.clip.xy), vec2(0.7548777, 0.5698403))) {
        discard;
    }
    let normal = normalize(corner.normal);
    let at = vec4(corner.position, 1.0);
    var light = scene::lights.ambient_color.rgb;
    for (var index = 0u; index < scene::lights.n_directional_lights; index++) {
        let source = &scene::lights.directional_lights[index];
        var share = max(dot(normal, (*source).direction_to_light), 0.0) / radians(180.0);
        if ((*source).flags & DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u {
            share *= fetch_directional_shadow(index, at, normal, (scene::view.view_from_world * at).z, corner.clip.xy);
        }
        light += (*source).color.rgb * share;
    }
    var colour = vec4(corner.colour.rgb * mix(light * scene::view.exposure, vec3(1.0), corner.glow), corner.colour.a);
#ifdef DISTANCE_FOG
    if scene::fog.mode == FOG_MODE_LINEAR {
        colour = linear_fog(scene::fog, colour, distance(corner.position, scene::view.world_position), vec3(0.0));
    }
#endif
#ifdef TONEMAP_IN_SHADER
    colour = tone_mapping(colour, scene::view.color_grading);
#endif
    return colour;
}
