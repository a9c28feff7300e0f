//! A table of counts, which is also read as one of places.

#![no_main]

use throng_maps::{Columns, Counts};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    let file = throng_fuzz::on_disk(bytes);
    if let Ok(mut counts) = Counts::open(file.path(), &Columns::default()) {
        assert!(counts.total().is_finite());
        _ = counts.locate(file.path());
    }
}
