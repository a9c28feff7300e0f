//! Bytes that are cut, changed or made up.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use throng::systems::{Fault, LoadError};
use throng::{Handle, Kind};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::support::*;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn sealed(body: &[u8]) -> Vec<u8> {
    [body, &xxh3_64(body).to_le_bytes()].concat()
}

fn cast_body() -> Vec<u8> {
    saved_cast().split_last_chunk::<8>().unwrap().0.to_vec()
}

/// With from one to three bits flipped.
fn flipped(bytes: &[u8], seed: u64) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for flip in 0..=seed % 3 {
        let bit = xxh3_64_with_seed(&flip.to_le_bytes(), seed) as usize % (8 * bytes.len());
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
    bytes
}

#[test]
fn every_truncation_is_an_error_even_with_a_right_checksum() {
    let (bytes, body, mut world) = (saved_cast(), cast_body(), world());
    for len in 0..bytes.len() {
        assert!(matches!(refused(&mut world, &bytes[..len], &[]), LoadError::Damaged(_)));
    }
    (0..body.len()).for_each(|len| drop(refused(&mut world, &sealed(&body[..len]), &[])));
    let longer = sealed(&[&body[..], &[0]].concat());
    assert_eq!(refused(&mut world, &longer, &[]), LoadError::Damaged("bytes are left over"));
}

#[test]
fn flipped_bits_are_an_error() {
    let (bytes, mut world) = (saved_cast(), world());
    for changed in (0..3000).map(|seed| flipped(&bytes, seed)).filter(|it| *it != bytes) {
        let error = refused(&mut world, &changed, &[]);
        assert!(matches!(error, LoadError::Damaged(_) | LoadError::NotComponents), "{error}");
    }
}

#[test]
fn flipped_bits_under_a_right_checksum_load_whole_or_change_nothing() {
    let (body, mut world) = (cast_body(), world());
    let (person, mut outcomes) = (stub(&mut world, Kind::Person), [0; 2]);
    for seed in 0..20_000 {
        let (before, onto) = (world.state_hash(), &[person][..seed as usize % 2]);
        let loaded = world.load_components(&sealed(&flipped(&body, seed)), onto);
        outcomes[usize::from(loaded.is_ok())] += 1;
        let Ok(loaded) = loaded else {
            assert_eq!(world.state_hash(), before, "seed {seed}");
            continue;
        };
        sync(&mut world);
        for ties in loaded.handles.iter().filter_map(|&handle| world.get::<Ties>(handle)) {
            let is_inside = |it: &Handle| *it == Handle::NULL || loaded.handles.contains(it);
            assert!(ties.friends.iter().all(is_inside) && ties.errand.to_bits() == 0);
        }
        loaded.handles[onto.len()..].iter().for_each(|&entity| world.destroy(entity).unwrap());
        world.remove::<Ties>(person).unwrap();
        sync(&mut world);
    }
    assert!(outcomes.iter().all(|&count| count > 2000), "{outcomes:?}");
}

#[test]
fn a_huge_count_anywhere_allocates_nothing_huge() {
    let (body, mut world) = (cast_body(), world());
    // Other tests allocate meanwhile, but far less than one byte for each that is counted here.
    for at in 0..body.len() - 4 {
        let mut body = body.clone();
        body[at..at + 4].copy_from_slice(&i32::MAX.to_le_bytes());
        let region = Region::new(ALLOCATOR);
        drop(world.load_components(&sealed(&body), &[]));
        assert!(region.change().bytes_allocated < 1 << 30, "at {at}");
    }
}

#[test]
fn a_million_empty_rows_are_refused_at_the_limit_of_entities() {
    let words = [1, 0, 1_000_000].into_iter().chain(std::iter::repeat_n(0, 1_000_001));
    let body: Vec<u8> =
        b"THRONGCO".iter().copied().chain(words.flat_map(u32::to_le_bytes)).collect();
    assert_eq!(fault(&mut world(), &sealed(&body), &[]), Fault::Full { limit: "limits.entities" });
}

#[test]
fn other_files_and_later_versions_are_told_apart_from_damage() {
    let (mut body, mut world) = (cast_body(), world());
    assert_eq!(refused(&mut world, b"version = 1\n", &[]), LoadError::NotComponents);
    body[8] = 2;
    assert_eq!(refused(&mut world, &sealed(&body), &[]), LoadError::Version(2));
}
