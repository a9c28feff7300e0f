//! A server's packets, into a mirror.

#![no_main]

use throng_fuzz::link::{End, tamper};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tamper(End::Client, bytes));
