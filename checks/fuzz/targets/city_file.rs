//! The unpacked body of a city file.

#![no_main]

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use throng_maps::Map;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    let mut packer = DeflateEncoder::new(Vec::new(), Compression::none());
    let packed = packer.write_all(bytes).and_then(|()| packer.finish()).expect("it is in memory");
    let mut file = b"THRONGCY\x01\0\0\0".to_vec();
    file.extend([bytes.len(), packed.len()].into_iter().flat_map(|it| (it as u64).to_le_bytes()));
    file.extend(packed);
    file.extend(crc32fast::hash(&file).to_le_bytes());
    _ = Map::from_bytes(&file).map(|map| map.bake());
}
