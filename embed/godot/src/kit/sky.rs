//! The sun, the sky and the fog.

use godot::classes::environment::{AmbientSource, BgMode, FogMode, ReflectionSource};
use godot::classes::{
    self, DirectionalLight3D, Environment, ProceduralSkyMaterial, RenderingServer,
    WorldEnvironment, directional_light_3d, light_3d,
};
use godot::prelude::*;
use throng_kit::Daylight;

const SHADOWS_M: f32 = 110.0;
/// Each change makes Godot render the sky again, so smaller changes than this are skipped.
const MIN_CHANGE: f32 = 0.002;

/// The Compatibility renderer adds lights and blends in sRGB, where the same values look brighter.
pub fn blends_in_srgb() -> bool {
    RenderingServer::singleton().get_rendering_device().is_none()
}

pub struct Sky {
    sun: Gd<DirectionalLight3D>,
    holder: Gd<WorldEnvironment>,
    environment: Gd<Environment>,
    colours: Gd<ProceduralSkyMaterial>,
    shown: Vector3,
}

fn colour([red, green, blue]: [f32; 3]) -> Color {
    Color::from_rgb(red, green, blue)
}

impl Sky {
    pub fn new(parent: &mut Gd<Node>) -> Self {
        let (mut sun, mut holder) =
            (DirectionalLight3D::new_alloc(), WorldEnvironment::new_alloc());
        let (mut environment, mut sky, colours) =
            (Environment::new_gd(), classes::Sky::new_gd(), ProceduralSkyMaterial::new_gd());
        sun.set_as_top_level(true);
        sun.set_shadow(true);
        sun.set_shadow_mode(directional_light_3d::ShadowMode::PARALLEL_2_SPLITS);
        sun.set_sky_mode(directional_light_3d::SkyMode::LIGHT_ONLY);
        sun.set_param(light_3d::Param::SHADOW_MAX_DISTANCE, SHADOWS_M);
        sun.set_param(light_3d::Param::SHADOW_SPLIT_1_OFFSET, 0.25);
        sun.set_param(light_3d::Param::ENERGY, if blends_in_srgb() { 0.2 } else { 1.0 });
        sky.set_material(&colours);
        sky.set_radiance_size(classes::sky::RadianceSize::SIZE_32);
        environment.set_background(BgMode::SKY);
        environment.set_sky(&sky);
        environment.set_ambient_source(AmbientSource::COLOR);
        environment.set_reflection_source(ReflectionSource::DISABLED);
        environment.set_fog_enabled(true);
        environment.set_fog_mode(FogMode::DEPTH);
        environment.set_fog_density(1.0);
        environment.set_fog_sky_affect(0.0);
        holder.set_environment(&environment);
        parent.add_child(&sun);
        parent.add_child(&holder);
        Self { sun, holder, environment, colours, shown: Vector3::ZERO }
    }

    pub fn show(&mut self, daylight: &Daylight, view_m: f32) {
        self.environment.set_fog_depth_begin(0.2 * view_m);
        self.environment.set_fog_depth_end(view_m);
        let to_sun = Vector3::from_array(daylight.to_sun);
        let sign = to_sun + Vector3::from_array(daylight.horizon);
        if sign.distance_to(self.shown) < MIN_CHANGE {
            return;
        }
        self.shown = sign;
        self.sun.set_basis(Basis::looking_at(-to_sun));
        self.sun.set_color(colour(daylight.sun));
        self.environment.set_ambient_light_color(colour(daylight.ambient));
        self.environment.set_fog_light_color(colour(daylight.horizon));
        self.colours.set_sky_top_color(colour(daylight.zenith));
        self.colours.set_sky_horizon_color(colour(daylight.horizon));
        self.colours.set_ground_horizon_color(colour(daylight.horizon));
        self.colours.set_ground_bottom_color(colour(daylight.horizon));
    }

    pub fn free(self) {
        super::free(self.sun);
        super::free(self.holder);
    }
}
