//! A scene file.

#![no_main]

use throng_scene::Scene;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    _ = Scene::parse(bytes, "scene.toml");
}
