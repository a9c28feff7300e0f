#import bevy_pbr::mesh_view_bindings::{lights, view}
#ifdef TONEMAP_IN_SHADER
#import bevy_core_pipeline::tonemapping::tone_mapping
#endif

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) colour: vec4<f32>,
    @location(1) normal: vec3<f32>,
}

fn turned(point: vec3<f32>, yaw: f32) -> vec3<f32> {
    return vec3(point.x * cos(yaw) + point.z * sin(yaw), point.y, point.z * cos(yaw) - point.x * sin(yaw));
}

@vertex
fn vertex(
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) place: vec4<f32>,
    @location(3) colour: vec4<f32>,
) -> Corner {
    let clip = view.clip_from_world * vec4(turned(position, place.w) + place.xyz, 1.0);
    return Corner(clip, colour, turned(normal, place.w));
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    // Fading by leaving pixels out needs no sorting.
    if corner.colour.a <= fract(dot(floor(corner.clip.xy), vec2(0.7548777, 0.5698403))) {
        discard;
    }
    var light = lights.ambient_color.rgb;
    for (var index = 0u; index < lights.n_directional_lights; index++) {
        let towards = dot(normalize(corner.normal), lights.directional_lights[index].direction_to_light);
        light += lights.directional_lights[index].color.rgb * max(towards, 0.0) / radians(180.0);
    }
    var colour = vec4(corner.colour.rgb * light * view.exposure, 1.0);
#ifdef TONEMAP_IN_SHADER
    colour = tone_mapping(colour, view.color_grading);
#endif
    return colour;
}
