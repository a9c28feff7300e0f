//! Opens scenes and cities through Godot, because an exported game has them in its pack.

use std::path::Path;

use godot::classes::{FileAccess, ProjectSettings, ResourceUid};
use godot::prelude::*;
use throng_maps::Map;
use throng_scene::Scene;

use crate::Outcome;

fn read(path: &str) -> Outcome<PackedByteArray> {
    match FileAccess::file_exists(path) {
        true => Ok(FileAccess::get_file_as_bytes(path)),
        false => Err(format!("{path}: no such file").into()),
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending))
}

pub fn scene(file: &GString) -> Outcome<Scene> {
    let ids = ResourceUid::singleton();
    let path = match file.begins_with("uid://") && ids.has_id(ids.text_to_id(file)) {
        true => ids.get_id_path(ids.text_to_id(file)).to_string(),
        false => file.to_string(),
    };
    Ok(match path.as_str() {
        "" => Scene::default(),
        _ if has_ending(path.as_ref(), "toml") => Scene::parse(read(&path)?.as_slice(), &path)?,
        _ => Scene::open(&path)?,
    })
}

pub fn map(scene: &Scene) -> Outcome<Map> {
    Ok(match scene.map_path().map(|it| (it, it.to_string_lossy().replace('\\', "/"))) {
        None => scene.map(&mut |_| {})?,
        Some((map, name)) if has_ending(map, "city") => Map::from_bytes(read(&name)?.as_slice())?,
        Some((_, name)) => {
            let on_disk = ProjectSettings::singleton().globalize_path(&name).to_string();
            throng_maps::open(Path::new(&on_disk), &mut |_| {})?
        }
    })
}
