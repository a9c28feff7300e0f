//! A save or a region.

#![no_main]

use throng_fuzz::{attempt, live, sealed, small_world};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| take(bytes));

fn take(bytes: &[u8]) {
    let (file, mut world) = (sealed(bytes), small_world());
    if attempt(&mut world, |it| it.load(&file)) || attempt(&mut world, |it| it.import_region(&file))
    {
        live(&mut world);
        let save = world.save().expect("it is between steps");
        world.load(&save).expect("it was just written");
    }
}
