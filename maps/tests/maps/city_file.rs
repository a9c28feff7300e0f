use std::fs;
use std::io::Read;

use throng::city::*;
use throng::{KindSet, Light, PerKind};
use throng_maps::{Fault, Map, open};

use crate::sketch::Sketch;
use crate::support::*;

/// What `version-1.city` holds: a value other than the default in every field.
fn sample() -> Map {
    let mut map = generated(1, 300.0);
    (map.road_km, map.footway_km, map.offset_m) = (0.125, 0.5, [4000.0, -1000.0]);
    map.plan.sources = vec!["way/7".into()];
    map.warnings = vec!["1 way is cut".into()];
    map.plan.credit = "© nobody".into();
    map.plan.geo_origin = Some([10.5, -50.25]);
    map.plan.keep_left = true;
    map.plan.zones =
        vec![Zone::new("quay", PerKind::new(1.5, 0.5)), Zone::new("hill", PerKind::both(2.0))];
    map.plan.zones[1].hourly.vehicles = Some(std::array::from_fn(|hour| hour as f32 / 8.0));
    let points = vec![[-0.0, 0.1, 0.0], [-60_000.5, 3.25, 6.0]];
    let mut connector = LanePlan::new(u64::MAX, LaneKind::Connector, [1, 2], points);
    (connector.width_m, connector.speed_limit_mps, connector.busyness) = (2.75, 9.5, 0.25);
    (connector.zone, connector.junction, connector.signal_group) = (1, 77, 2);
    (connector.flags, connector.source) = (LaneFlags::BRIDGE | LaneFlags::EDGE, 1);
    let mut steps = LanePlan::new(5, LaneKind::Steps, [3, 4], vec![[0.0; 3], [4.0, 0.0, -2.0]]);
    (steps.admits, steps.flags) = (KindSet::empty(), LaneFlags::TUNNEL);
    map.plan.lanes = vec![connector, steps];
    map.plan.work_points = vec![WorkPoint::new(9, WorkPointKind::Bench, [1.0, 2.0, 0.3], 3)];
    map
}

/// What `version-2.city` holds: the same, and every section.
fn sample_2() -> Map {
    let mut map = sample();
    let sketch = Sketch::road("highway=road,lanes=many,maxspeed=50,sidewalk=no").import();
    (map.unused, map.guessed) = (sketch.unused, sketch.guessed);
    map.plan.lanes[0].right_of_way = RightOfWay::Stop;
    let phases = [(20.5, [Light::Green, Light::Red]), (3.0, [Light::Amber, Light::Green])];
    let phases = phases.map(|(seconds, lights)| SignalPhase::new(seconds, lights.into()));
    map.plan.signal_programs = vec![SignalProgram::new(77, phases.into())];
    map.plan.signal_programs[0].offset_seconds = -4.25;
    map
}

fn body_of(map: &Map) -> Vec<u8> {
    let mut body = Vec::new();
    flate2::read::DeflateDecoder::new(&map.to_bytes()[28..]).read_to_end(&mut body).unwrap();
    body
}

/// Wraps any body in a valid header and checksum.
fn sealed(body: &[u8], declared_bytes: u64) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::DeflateEncoder::new(body, Default::default()).read_to_end(&mut packed).unwrap();
    let lengths = [declared_bytes, packed.len() as u64].map(u64::to_le_bytes);
    let mut bytes = [b"THRONGCY\x02\0\0\0", lengths.as_flattened(), &packed].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_version_1_file_opens_with_its_values() {
    assert_eq!(open(fixture("version-1.city"), &mut |_| {}).unwrap(), sample());
}

#[test]
fn a_version_2_file_opens_with_its_values() {
    let map = open(fixture("version-2.city"), &mut |_| {}).unwrap();
    assert_eq!(map.plan, sample_2().plan);
    assert_eq!(map.unused.kinds(), [("unreadable lanes", 1)]);
    assert_eq!(map.guessed.kinds(), [("class of highway=road", 1), ("lane counts", 1)]);
}

#[test]
fn a_section_that_is_not_known_is_refused_by_name() {
    let mut body = body_of(&sample());
    assert_eq!(body.pop(), Some(0));
    body.extend(b"\x01\x07weather\x02ab");
    let error = Map::from_bytes(&sealed(&body, body.len() as u64)).unwrap_err().to_string();
    assert!(error.contains("\"weather\"") && error.contains("newer"), "{error}");
}

#[test]
fn a_city_file_holds_a_map_exactly_and_compactly() {
    let map = generated(1, 1500.0);
    let bytes = map.to_bytes();
    assert_eq!(Map::from_bytes(&bytes).unwrap(), map);
    assert!(bytes.len() < 45 * map.plan.lanes.len(), "{}", bytes.len() / map.plan.lanes.len());
    let negative_zero = Map::from_bytes(&sample().to_bytes()).unwrap().plan.lanes[0].points[0][0];
    assert!(negative_zero.is_sign_negative());
}

#[test]
fn a_city_file_cut_anywhere_is_said_to_be_cut_short() {
    let bytes = sample().to_bytes();
    for length in 1..bytes.len() {
        assert!(matches!(Map::from_bytes(&bytes[..length]).unwrap_err().fault, Fault::CutShort));
    }
}

#[test]
fn a_city_file_with_any_bit_flipped_is_refused() {
    let bytes = sample().to_bytes();
    for bit in 0..bytes.len() * 8 {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(Map::from_bytes(&damaged).is_err());
    }
}

#[test]
fn a_wrong_body_under_a_true_checksum_never_panics() {
    let body = body_of(&sample_2());
    assert_eq!(Map::from_bytes(&sealed(&body, body.len() as u64)).unwrap(), sample_2());
    for place in 0..body.len() {
        assert!(Map::from_bytes(&sealed(&body[..place], place as u64)).is_err());
        let mut damaged = body.clone();
        damaged[place..].iter_mut().take(place % 9 + 1).for_each(|byte| *byte = 0xff);
        if let Ok(map) = Map::from_bytes(&sealed(&damaged, body.len() as u64)) {
            _ = map.bake();
        }
    }
    let too_large = Map::from_bytes(&sealed(&body, 1 << 40)).unwrap_err();
    assert!(matches!(too_large.fault, Fault::PastLimit(_)));
}

#[test]
fn a_newer_city_file_is_said_to_be_newer() {
    let mut bytes = sample().to_bytes();
    bytes[8] = 3;
    assert!(matches!(Map::from_bytes(&bytes).unwrap_err().fault, Fault::NewerVersion(3)));
}

#[test]
fn saving_replaces_the_file_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("town.city");
    generated(1, 300.0).save(&path).unwrap();
    sample().save(&path).unwrap();
    assert_eq!(open(&path, &mut |_| {}).unwrap(), sample());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    let plain = folder.path().join("plain");
    fs::write(&plain, "").unwrap();
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(permissions(&path), permissions(&plain));
}

#[test]
fn saving_never_writes_into_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, other_name) = (folder.path().join("town.city"), folder.path().join("old"));
    fs::write(&path, "old").unwrap();
    fs::hard_link(&path, &other_name).unwrap();
    sample().save(&path).unwrap();
    assert_eq!(fs::read(other_name).unwrap(), b"old");
}

#[test]
fn a_save_that_fails_names_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let error = sample().save(folder.path().join("absent").join("town.city")).unwrap_err();
    let message = error.to_string();
    assert!(message.ends_with("town.city: cannot write the file: its folder does not exist"));
    assert!(matches!(sample().save(folder.path()).unwrap_err().fault, Fault::Folder));
}
