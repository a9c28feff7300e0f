//! Files that are not in Unicode.

use encoding_rs::{EUC_KR, Encoding, GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use throng_maps::{Fault, Map};

use crate::sketch::{Sketch, open_bytes};

const NAMES: [(&Encoding, &str); 5] = [
    (WINDOWS_1251, "Большая Никитская улица"),
    (GBK, "南京东路步行街"),
    (SHIFT_JIS, "表参道けやき通り"),
    (EUC_KR, "세종대로 사거리"),
    (WINDOWS_1252, "Rue de l'Église"),
];

fn names(map: &Map, name: &str) -> bool {
    map.plan.sources.iter().any(|source| source.contains(name))
}

fn level(name: &str) -> String {
    let geometry = r#""geometry":{"type":"LineString","coordinates":[[0,0],[300,0]]}"#;
    format!(r#"{{"type":"Feature","properties":{{"name":"{name}"}},{geometry}}}"#)
}

#[test]
fn the_encoding_of_geojson_is_detected_and_named() {
    for (encoding, name) in NAMES {
        let map = open_bytes(&encoding.encode(&level(name)).0).unwrap();
        assert!(names(&map, name), "{:?}", map.plan.sources);
        assert!(map.warnings.iter().any(|warning| warning.contains(encoding.name())));
    }
}

#[test]
fn xml_is_read_as_it_declares_and_refused_if_that_is_wrong() {
    for (encoding, name) in NAMES {
        let xml = Sketch::road(&format!("highway=primary,name={name}")).xml();
        let open = |label: &str| {
            let text = format!("<?xml version='1.0' encoding='{label}'?>\n{xml}");
            open_bytes(&encoding.encode(&text).0)
        };
        assert!(names(&open(encoding.name()).unwrap(), name));
        let error = open("UTF-8").unwrap_err().to_string();
        assert!(error.contains("not valid UTF-8") && error.contains("encoding="), "{error}");
    }
}

#[test]
fn a_strange_declaration_never_panics() {
    let xml = Sketch::road("highway=primary").xml();
    let long = "a".repeat(300);
    for start in ["version='>' ", &format!("version='>{long}' "), &format!("version='{long}' "), ""]
    {
        for label in ["GBK", "UTF-16", "ISO-2022-JP", "hz-gb-2312", "none"] {
            let declaration = format!("<?xml {start}encoding='{label}'?>");
            for before in ["", " ", &" ".repeat(128), "<!-- -->", &declaration] {
                _ = open_bytes(format!("{before}{declaration}{xml}").as_bytes());
                _ = open_bytes(format!("{before}{declaration}").as_bytes());
            }
        }
    }
}

#[test]
fn a_flaw_in_utf_8_is_an_error_and_garbles_nothing() {
    let mut bytes = level(NAMES[0].1).into_bytes();
    let place = bytes.iter().position(|byte| !byte.is_ascii()).unwrap();
    bytes[place + 4] = 0xff;
    let fault = open_bytes(&bytes).unwrap_err().fault;
    assert!(matches!(&fault, Fault::Damaged(cause) if cause.contains("UTF-8")), "{fault}");
}

#[test]
fn utf_32_is_refused_by_name() {
    for text in [level("Quay"), Sketch::road("highway=primary").xml()] {
        let text = format!("\u{feff}{text}");
        let bytes = Vec::from_iter(text.chars().flat_map(|it| u32::from(it).to_le_bytes()));
        assert!(open_bytes(&bytes).unwrap_err().to_string().contains("UTF-32"));
    }
}
