//! A recording. It is only opened: playing it may restore a snapshot, which is trusted.

#![no_main]

use throng::persist::Recording;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    _ = Recording::open(&throng_fuzz::sealed(bytes));
}
