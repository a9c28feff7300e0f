//! Jams and overlaps that arise at rush hour on real maps.

use std::path::Path;
use std::sync::Arc;

use throng_audit::Fault;
use throng_validation::rush_hour::Run;

fn assert_no_jam_or_overlap(map: &str, run: Run) {
    let path = Path::new(&std::env::var_os("THRONG_MAPS").unwrap()).join(map);
    let city = Arc::new(throng_maps::open(path, &mut |_| {}).unwrap().bake().unwrap());
    let tally = run.watch(city, |_, _| Ok(())).unwrap();
    for fault in [Fault::WaitingCycle, Fault::VehiclesOverlap] {
        assert_eq!(tally.auditor.findings(fault).count(), 0, "{fault:?}");
    }
}

#[throng_test_data::test_on_real_maps]
fn two_buses_side_by_side_do_not_wait_for_each_others_queues() {
    let run = Run { minutes: 4, steps_per_second: 10, density: 4.0, seed: 8, is_town: false };
    assert_no_jam_or_overlap("osm/monaco.osm.pbf", run);
}

#[throng_test_data::test_on_real_maps]
fn no_vehicle_spawns_against_the_corner_of_a_leader_in_a_sharp_bend() {
    let run = Run { minutes: 1, steps_per_second: 10, density: 4.0, seed: 9, is_town: false };
    assert_no_jam_or_overlap("sumo/berlin-doerpfeldstrasse.net.xml.gz", run);
}
