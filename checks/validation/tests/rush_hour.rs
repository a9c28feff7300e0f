//! Jams that arise at rush hour on real maps.

use std::path::Path;
use std::sync::Arc;

use throng_audit::Fault;
use throng_validation::rush_hour::Run;

#[throng_test_data::test_on_real_maps]
fn two_buses_side_by_side_do_not_wait_for_each_others_queues() {
    let path = Path::new(&std::env::var_os("THRONG_MAPS").unwrap()).join("osm/monaco.osm.pbf");
    let city = Arc::new(throng_maps::open(path, &mut |_| {}).unwrap().bake().unwrap());
    let run = Run { minutes: 4, steps_per_second: 10, density: 4.0, seed: 8, is_town: false };
    let tally = run.watch(city, |_, _| Ok(())).unwrap();
    for fault in [Fault::WaitingCycle, Fault::VehiclesOverlap] {
        assert_eq!(tally.auditor.findings(fault).count(), 0, "{fault:?}");
    }
}
