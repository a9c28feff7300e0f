//! Any bytes as a stream of commands, through the C API.

#![no_main]

use std::mem::MaybeUninit;

use throng::{Axes, EventKind, World};
use throng_c::raw::{self, Space, ToC};
use throng_fuzz::{ONLOOKER, live, small_world};

const OK: u8 = 0;
/// Where a command has padding, and then its first field.
const PADDING_AT: usize = 4;
const FIELD_AT: usize = 8;

unsafe extern "C" {
    fn throng_world_step(world: u64, input: *const raw::Input, frame: *mut raw::Frame) -> u8;
    fn throng_world_destroy(world: u64) -> u8;
}

/// The handles and tokens that a command could name, which would seldom come up by chance.
fn names(world: &mut World) -> Vec<u64> {
    let tokens = world.frame().events().iter().filter_map(|event| match event.kind {
        EventKind::BuildActor { token, .. } => Some(token.to_bits()),
        _ => None,
    });
    tokens.chain(world.stubs().map(|stub| stub.handle.to_bits())).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    let mut world = small_world();
    live(&mut world);
    let (world, space) = (throng_c::share(world, Axes::THRONG), Space::new(Axes::THRONG));
    let observers: [raw::Observer; 1] = [ToC::of(&ONLOOKER[0], &space)];
    for &chunk in bytes.as_chunks::<{ size_of::<raw::Command>() }>().0 {
        let (mut chunk, names) = (chunk, throng_c::with_world(world, names).expect("it is whole"));
        if let Some(name) = names.get(usize::from(chunk[PADDING_AT])) {
            chunk[FIELD_AT..][..8].copy_from_slice(&name.to_le_bytes());
        }
        // SAFETY: a command is numbers alone, so any bytes are one.
        let commands: [raw::Command; 1] =
            [unsafe { std::mem::transmute::<[u8; _], raw::Command>(chunk) }];
        let input = raw::Input {
            dt_seconds: f64::from(chunk[PADDING_AT + 1]) / 255.0,
            observers: raw::List::lend(&observers),
            commands: raw::List::lend(&commands),
            ..raw::Input::default()
        };
        let mut frame = MaybeUninit::uninit();
        // SAFETY: the input and its lists outlive the call, and the frame has room.
        assert_eq!(unsafe { throng_world_step(world, &input, frame.as_mut_ptr()) }, OK);
    }
    // SAFETY: it takes any number.
    assert_eq!(unsafe { throng_world_destroy(world) }, OK);
}
