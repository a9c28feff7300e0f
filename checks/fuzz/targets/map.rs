//! Any map. What is imported must bake, and come back from a city file.

#![no_main]

use throng_maps::Map;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    let Ok(map) = throng_maps::open(throng_fuzz::on_disk(bytes).path(), &mut |_| {}) else {
        return;
    };
    if !bytes.starts_with(b"THRONGCY") {
        map.bake().expect("an imported map bakes");
    }
    let saved = map.to_bytes();
    assert!(Map::from_bytes(&saved).expect("it was just written").to_bytes() == saved);
}
