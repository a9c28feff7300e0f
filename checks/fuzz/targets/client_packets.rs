//! A client's packets, into a replicator.

#![no_main]

use throng_fuzz::link::{End, tamper};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tamper(End::Server, bytes));
