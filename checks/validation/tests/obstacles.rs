//! Short runs of the validation of obstacles.

use std::path::Path;
use std::sync::Arc;

use throng_validation::obstacle::{Obstacle, Trial};

#[throng_test_data::test_on_real_maps]
fn the_first_driver_at_a_barricade_gets_room_to_turn_round() {
    let path =
        Path::new(&std::env::var_os("THRONG_MAPS").unwrap()).join("osm/west-oakland.osm.bz2");
    let city = Arc::new(throng_maps::open(path, &mut |_| {}).unwrap().bake().unwrap());
    // Parked cars line this street, so turning round needs the lane behind to be free.
    let body = Obstacle::Barricade.places(&city)[2];
    let outcome = Trial { body, seed: 3, minutes: 3.0 }.run(&city, true, |_| Ok(())).unwrap();
    assert!(outcome.longest_stand_seconds < 60.0, "{}", outcome.longest_stand_seconds);
    assert_eq!(outcome.crashes, 0);
}
