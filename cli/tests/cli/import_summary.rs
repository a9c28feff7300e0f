//! The unused and guessed items that `import` reports.

use serde_json::json;

use crate::program::Folder;

#[test]
fn the_summary_counts_what_was_not_used_and_what_was_guessed() {
    let folder = Folder::new();
    let line = json!({"type": "LineString", "coordinates": [[0, 0], [300, 0]]});
    let point = json!({"type": "Point", "coordinates": [30, 5]});
    let kiosk = json!({"type": "Feature", "properties": {"kind": "kiosk"}, "geometry": point});
    folder.write("level.geojson", json!({"features": [line, kiosk, kiosk]}).to_string());
    let text = folder.succeeds("import level.geojson -o level.city").stdout;
    assert!(text.contains("Not used:\n         2  kind=kiosk\nGuessed:\n"), "{text}");
    for map in ["level.geojson", "level.city"] {
        let report = folder.json(&format!("import {map} -o copy.city"));
        assert_eq!(report["unused"], json!({"kind=kiosk": 2}));
        assert_eq!(report["guessed"]["lines taken for footways"], 1);
    }
}
