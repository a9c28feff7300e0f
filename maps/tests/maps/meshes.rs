//! Navigation meshes from files.

use std::fs;

use serde_json::Value;
use throng_maps::{Map, open, open_mesh};

use crate::sketch::open_bytes;
use crate::support::fixture;

#[track_caller]
fn assert_is_the_hall(map: &Map) {
    let city = map.bake().unwrap();
    let points = [[2.0, 2.0], [28.0, 18.0], [15.0, 10.0], [15.0, -5.0], [32.0, 10.0]];
    assert_eq!(
        points.map(|[x, y]| city.is_on_walk_area([x, y, 0.0])),
        [true, true, false, false, false]
    );
}

fn obj() -> String {
    fs::read_to_string(fixture("hall.obj")).unwrap()
}

/// The hall's glTF without its buffer's address, and the bytes of that buffer.
fn gltf_in_parts() -> (Value, Vec<u8>) {
    let mut json: Value = serde_json::from_slice(&fs::read(fixture("hall.gltf")).unwrap()).unwrap();
    let address = json["buffers"][0].as_object_mut().unwrap().remove("uri").unwrap();
    (
        json,
        data_url::DataUrl::process(address.as_str().unwrap()).unwrap().decode_to_vec().unwrap().0,
    )
}

#[test]
fn obj_with_either_axis_up_and_any_line_ending_gives_one_hall() {
    let swap = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        ["v", x, y, z] => format!("v {x} {} {y}\n", z.trim_start_matches('-')),
        _ => format!("{line}\n"),
    };
    for text in [
        obj(),
        obj().lines().map(swap).collect(),
        format!("\u{feff}{}", obj().replace('\n', "\r\n")),
    ] {
        assert_is_the_hall(&open_bytes(text.as_bytes()).unwrap());
    }
}

#[test]
fn gltf_is_read_with_its_transforms_wherever_its_buffer_is() {
    assert_is_the_hall(&open(fixture("hall.gltf"), &mut |_| {}).unwrap());

    let (mut json, buffer) = gltf_in_parts();
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let header =
        [*b"glTF", length(2), length(28 + text.len() + buffer.len()), length(text.len()), *b"JSON"];
    let binary = [header.as_flattened(), &text, &length(buffer.len()), b"BIN\0", &buffer].concat();
    assert_is_the_hall(&open_bytes(&binary).unwrap());

    let folder = tempfile::tempdir().unwrap();
    json["buffers"][0]["uri"] = "the%20hall.bin".into();
    fs::write(folder.path().join("hall.gltf"), json.to_string()).unwrap();
    let error = open_mesh(folder.path().join("hall.gltf"), 1).unwrap_err().to_string();
    assert!(error.contains("hall.bin"), "{error}");
    fs::write(folder.path().join("the hall.bin"), buffer).unwrap();
    assert_is_the_hall(&open(folder.path().join("hall.gltf"), &mut |_| {}).unwrap());
}

#[test]
fn a_damaged_mesh_is_refused_and_never_panics() {
    for text in [
        obj().replace("f 1 2", "f 99 2"),
        obj().replace("v 30 0 0", "v 30 nan 0"),
        "o empty\nv 0 0 0\n".into(),
    ] {
        assert!(open_bytes(text.as_bytes()).is_err(), "{text}");
    }
    let gltf = fs::read_to_string(fixture("hall.gltf")).unwrap();
    for (from, to) in [
        (r#""count": 8"#, r#""count": 4000000000"#),
        (r#""count": 8"#, r#""count": 0"#),
        (r#""count": 8"#, r#""count": 3"#),
        (r#""byteOffset": 96"#, r#""byteOffset": 9600"#),
        (r#""VEC3""#, r#""VEC2""#),
        ("5123", "5126"),
        (r#""POSITION": 0"#, r#""POSITION": 7"#),
        (r#""mesh": 0"#, r#""mesh": 0, "children": [0]"#),
    ] {
        assert!(
            gltf.contains(from) && open_bytes(gltf.replace(from, to).as_bytes()).is_err(),
            "{to}"
        );
    }
}
