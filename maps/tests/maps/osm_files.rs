//! Formats, encodings, bad files and limits.

use std::fs;
use std::io::Read;

use throng_maps::{Fault, Map, open};

use crate::sketch::*;
use crate::support::*;

fn town() -> String {
    fs::read_to_string(fixture("town.osm")).unwrap()
}

fn import(text: &str) -> Map {
    open_bytes(text.as_bytes()).unwrap()
}

fn fault(bytes: impl AsRef<[u8]>) -> Fault {
    open_bytes(bytes.as_ref()).map(|map| map.road_km).unwrap_err().fault
}

fn all(mut source: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    all(flate2::read::GzEncoder::new(bytes, Default::default()))
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    all(bzip2::read::BzEncoder::new(bytes, bzip2::Compression::fast()))
}

fn village() -> Sketch {
    Sketch::new()
        .way("highway=primary,lanes=4", &[[-100, 0], [0, 0], [100, 0]])
        .way("highway=residential,oneway=yes", &[[0, -80], [0, 0], [0, 80], [100, 0]])
        .way("highway=footway", &[[-100, 0], [-60, 50], [0, 80]])
        .node("highway=traffic_signals", [0, 0])
        .node("amenity=bench", [-60, 52])
}

#[test]
fn the_sample_town_imports_whole() {
    let map = open(fixture("town.osm"), &mut |_| {}).unwrap();
    let summary = map.summary(&map.bake().unwrap());
    assert!((summary.road_km - 2.1).abs() < 0.001);
    assert_eq!((summary.largest_walk_component, summary.largest_drive_component), (1.0, 1.0));
    assert_eq!((summary.signals, &map.warnings[..]), (1, &[][..]));
    assert_eq!(map.plan.credit, "© OpenStreetMap contributors");
    assert_eq!(footways_over_roads(&map).len(), 0);
    assert_eq!(open_bytes(&map.to_bytes()).unwrap(), map);
}

#[test]
fn every_format_gives_the_same_map_whatever_the_file_is_called() {
    let (xml, map) = (village().xml().into_bytes(), village().import());
    let (front, back) = xml.split_at(300);
    let streams = [[gzip(front), gzip(back)].concat(), [bzip2(front), bzip2(back)].concat()];
    for bytes in [village().pbf_blocks().concat(), gzip(&xml), bzip2(&xml)].iter().chain(&streams) {
        assert_eq!(open_bytes(bytes).unwrap(), map);
    }
}

#[test]
fn encodings_line_ends_and_quotes_make_no_difference() {
    let (text, map) = (town(), import(&town()));
    let marked = format!("\u{feff}{text}");
    let spellings: [Vec<u8>; 8] = [
        marked.clone().into(),
        text.replace('\n', "\r\n").into(),
        text.replace('"', "'").into(),
        text.replace("\"primary", "\"&#112;rimary").into(),
        text.replace("UTF-8", "ISO-8859-1").chars().map(|character| character as u8).collect(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for bytes in spellings {
        assert_eq!(open_bytes(&bytes).unwrap(), map);
    }
}

#[test]
fn the_order_of_elements_and_their_repeats_make_no_difference() {
    let (mut elements, mut random) = (village().elements(), Random(5));
    for _ in 0..10 {
        elements.push(elements[random.below(elements.len())].clone());
        for last in 1..elements.len() {
            elements.swap(last, random.below(last + 1));
        }
        assert_eq!(import(&format!("<osm>{}</osm>", elements.concat())), village().import());
    }
}

#[test]
fn new_elements_of_an_editor_are_read_and_deleted_ones_are_not() {
    let new = village().xml().replace("id=\"", "id=\"-1").replace("ref=\"", "ref=\"-1");
    assert_eq!(import(&new).road_km, village().import().road_km);
    let more = village().way("highway=primary", &[[0, 80], [0, 300]]).xml();
    for mark in ["action='delete'", "visible='false'"] {
        let deleted = more.replace("<way id=\"3\"", &format!("<way {mark} id=\"3\""));
        assert_eq!(import(&deleted), village().import());
    }
}

#[test]
fn a_file_cut_anywhere_is_said_to_be_cut_short() {
    let xml = village().xml().into_bytes();
    for bytes in [gzip(&xml), bzip2(&xml), xml] {
        for length in 1..bytes.len() {
            assert!(matches!(fault(&bytes[..length]), Fault::CutShort), "{length}");
        }
    }
    let blocks = village().pbf_blocks();
    for (index, block) in blocks.iter().enumerate() {
        for length in 1..block.len() {
            let cut = [&blocks[..index].concat(), &block[..length]].concat();
            assert!(matches!(fault(cut), Fault::CutShort), "{index} {length}");
        }
    }
}

#[test]
fn flipped_bits_give_one_line_of_error_or_a_map_that_bakes() {
    let (xml, mut random) = (village().xml().into_bytes(), Random(11));
    for bytes in [village().pbf_blocks().concat(), gzip(&xml), bzip2(&xml), xml] {
        for _ in 0..400 {
            let mut damaged = bytes.clone();
            for _ in 0..=random.below(3) {
                damaged[random.below(bytes.len())] ^= 1 << random.below(8);
            }
            match open_bytes(&damaged) {
                Ok(map) => drop(map.bake().unwrap()),
                Err(error) => assert!(!error.to_string().contains(char::is_control)),
            }
        }
    }
}

#[test]
fn numbers_that_overflow_in_a_pbf_file_are_damage() {
    let huge = varints([u64::MAX - 1; 3]);
    let dense = [1, 8, 9].map(|number| field(number, &huge)).concat();
    let block = [field(1, b""), field(2, &field(2, &dense))].concat();
    let bytes = [village().pbf_blocks()[0].clone(), pbf_block("OSMData", &block)].concat();
    assert!(matches!(fault(bytes), Fault::Damaged(_) | Fault::NoStreets));
}

#[test]
fn each_bad_file_gets_one_line_with_its_name_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.osm");
    let message = |path: &std::path::Path| open(path, &mut |_| {}).unwrap_err().to_string();
    assert_eq!(message(&path), format!("{}: no such file", path.display()));
    assert!(message(folder.path()).ends_with("a folder, not a file"));
    let cases: [(&[u8], &str); 9] = [
        (b"", "the file is empty"),
        (b" \r\n", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n", "wrong kind of file"),
        (b"{\"elements\": []}", "wrong kind of file"),
        (b"<!DOCTYPE html><html><body>Too many requests", "wrong kind of file"),
        (&gzip(b"hello"), "wrong kind of file"),
        (b"<osm><node id='1' lat='1' lon='1'/></osm>", "the map has no streets"),
        (b"<osm><node id='1' lat='91' lon='1'/></osm>", "the file is damaged: node 1"),
        (b"<osm><way id='1'></node></osm>", "the file is damaged"),
    ];
    for (bytes, cause) in cases {
        fs::write(&path, bytes).unwrap();
        let message = message(&path);
        assert!(message.starts_with(&format!("{}: {cause}", path.display())), "{message}");
    }
}

#[test]
fn text_from_a_file_is_escaped_and_cut_in_messages() {
    let text = format!("<osm><node id='1' lon='1' lat='\x1b[2J&#10;{}'/></osm>", "x".repeat(9000));
    let message = fault(text).to_string();
    assert!(message.contains(r"\u{1b}[2J\n") && message.len() < 200, "{message}");
}

#[test]
fn files_past_a_limit_are_refused() {
    let padding = gzip("<bounds/>".repeat(100_000).as_bytes());
    let far_apart = (0..50).map(|step| [step * 3000, 0]).collect::<Vec<_>>();
    let cases = [
        ("unpacks", [gzip(b"<osm>"), padding.repeat(100)].concat()),
        ("nests", format!("<osm>{}", "<a>".repeat(100)).into()),
        ("comment", format!("<osm><!--{}", "x".repeat(5 << 20)).into()),
        ("a way has", format!("<osm><way id='1'>{}", "<nd ref='1'/>".repeat(100_001)).into()),
        ("span", Sketch::new().way("highway=primary", &far_apart).xml().into()),
    ];
    for (word, bytes) in cases {
        assert!(matches!(fault(bytes), Fault::PastLimit(limit) if limit.contains(word)), "{word}");
    }
}

#[test]
fn declared_entities_are_never_expanded() {
    let declared = format!("<!DOCTYPE osm [<!ENTITY class 'primary'>]>{}", village().xml());
    assert_eq!(import(&declared), village().import());
    assert!(import(&declared.replace("\"primary", "\"&class;")).road_km < 0.3);
}
