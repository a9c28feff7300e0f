//! What the scenery's meshes cover, seen from above.

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng::City;
use throng::city::{CellId, CityPlan, LaneFlags, LaneKind, LanePlan};
use throng_kit::{AXES, CellChange, Daylight, Scenery, Surroundings};
use throng_maps::CitySpec;

/// The height and the colour of each upward face over a point in Throng's axes.
fn faces_over(cells: &[Scenery], point: [f64; 3]) -> Vec<(f32, [u8; 4])> {
    let mut faces = Vec::new();
    for Scenery { origin, solid, .. } in cells {
        let point =
            (DVec3::from(AXES.point_to_host(point)) - DVec3::from(*origin)).as_vec3().with_y(0.0);
        for triangle in solid.indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|it| Vec3::from(solid.positions[it as usize]) - point);
            let weights = -Vec3::new(
                b.xz().perp_dot(c.xz()),
                c.xz().perp_dot(a.xz()),
                a.xz().perp_dot(b.xz()),
            );
            if weights.min_element() >= 0.0 && weights.element_sum() > 1e-6 {
                faces.push((
                    weights.dot(Vec3::new(a.y, b.y, c.y)) / weights.element_sum(),
                    solid.colours[triangle[0] as usize],
                ));
            }
        }
    }
    faces.sort_by(|a, b| b.0.total_cmp(&a.0));
    faces
}

fn around(city: &City, radius_m: f64) -> Vec<Scenery> {
    let mut surroundings = Surroundings::default();
    let scenery = |change| match change {
        CellChange::Add(_, scenery) => *scenery,
        CellChange::Remove(_) => panic!(),
    };
    std::iter::from_fn(|| surroundings.next_change(city, true, [0.0; 3], radius_m))
        .map(scenery)
        .collect()
}

fn town() -> City {
    let mut spec = CitySpec::default();
    (spec.size_m, spec.buildings, spec.all_modes) = (500.0, true, true);
    throng_maps::generate(&spec, &mut |_| {}).unwrap().bake().unwrap()
}

#[test]
fn every_lane_has_a_surface_just_under_it_and_every_building_a_roof() {
    let city = town();
    let cells = around(&city, 400.0);
    for fragment in city.lanes().step_by(13).flat_map(|it| it.fragments().take(1)) {
        let point = DVec3::from(fragment.start).midpoint(fragment.end.into());
        let faces = faces_over(&cells, point.into());
        let (z, [red, green, ..]) =
            *faces.iter().find(|it| f64::from(it.0) < point.z + 2.0).unwrap();
        assert!((-0.07..0.03).contains(&(f64::from(z) - point.z)), "{point}: {faces:?}");
        assert!(i32::from(green) < i32::from(red) + 10, "{point} is on grass");
    }
    for building in city.buildings().step_by(9) {
        let middle = building.footprint.iter().map(|&it| DVec3::from(it)).sum::<DVec3>()
            / building.footprint.len() as f64;
        assert!(
            faces_over(&cells, middle.into())[0].0
                >= building.height_m - 0.01 + middle.z as f32 - 1.0
        );
    }
    assert!(city.buildings().count() > 20);
}

#[test]
fn the_ground_hides_a_tunnel_and_stays_under_a_hill_road_and_a_bridge() {
    let mut plan = CityPlan::default();
    let lanes = [
        ([[-200.0, 5.0, 0.0], [200.0, 5.0, 30.0]], LaneFlags::empty()),
        ([[-200.0, 25.0, -8.0], [200.0, 25.0, 0.0]], LaneFlags::TUNNEL),
        ([[-200.0, -30.0, 40.0], [200.0, -30.0, 40.0]], LaneFlags::BRIDGE),
    ];
    for (id, (points, flags)) in (1..).zip(lanes) {
        plan.lanes.push(LanePlan::new(id, LaneKind::Road, [2 * id, 2 * id + 1], points.into()));
        plan.lanes[id as usize - 1].flags = flags;
    }
    let cells = around(&City::bake(&plan).unwrap(), 200.0);
    for x in (-190..190).step_by(7).map(|it| f64::from(it) + 0.3) {
        let [hill, tunnel, bridge] = [5.1, 25.1, -30.1].map(|y| faces_over(&cells, [x, y, 0.0]));
        let road = (x + 200.0) as f32 * 0.075;
        assert!(
            hill.iter().all(|it| it.0 < road || it.0 > road + 5.0)
                && hill.iter().any(|it| (it.0 - road).abs() < 0.06),
            "{x}: {hill:?}"
        );
        assert!(tunnel[0].0 > (x + 200.0) as f32 * 0.02 - 8.0 + 5.0, "{x}: {tunnel:?}");
        assert!(bridge.last().unwrap().0 < 32.0);
    }
    let [west, east] = [-0.01, 0.01].map(|x| faces_over(&cells, [x, 60.3, 0.0]).last().unwrap().0);
    assert!((west - east).abs() < 0.02, "cells meet");
}

#[test]
fn cells_come_nearest_first_and_go_when_they_are_left_behind() {
    let (city, mut surroundings) = (town(), Surroundings::default());
    let mut changes = |eye| {
        std::iter::from_fn(|| surroundings.next_change(&city, false, eye, 100.0))
            .collect::<Vec<_>>()
    };
    let first = changes([10.0, 120.0, 0.0]);
    assert!(
        matches!(first[..], [CellChange::Add(a, _), CellChange::Add(b, _)] if [a, b] == [CellId::at(10.0, 120.0), CellId::at(-10.0, 120.0)])
    );
    assert!(changes([f64::NAN; 3]).is_empty() && changes([120.0, 120.0, 0.0]).is_empty());
    let far = changes([5000.0, 120.0, 0.0]);
    assert!(matches!(far[..], [CellChange::Remove(_), CellChange::Remove(_), CellChange::Add(..)]));
    assert!(changes([1e30; 3]).len() < 3);
}

#[test]
fn noon_is_bright_midnight_has_lamps_and_the_light_never_jumps() {
    let (noon, midnight) = (Daylight::at(12.0), Daylight::at(0.0));
    assert!(
        noon.horizon[2] > 0.8
            && noon.lamps == 0.0
            && midnight.horizon[2] < 0.3
            && midnight.lamps == 1.0
    );
    for minute in 0..24 * 60 {
        let [a, b] = [minute, minute + 1].map(|it| Daylight::at(it as f32 / 60.0));
        let lit =
            |it: Daylight| Vec3::from(it.ambient) + Vec3::from(it.sun) * it.to_sun[0].max(0.0);
        assert!(lit(a).distance(lit(b)) < 0.1, "minute {minute}");
    }
}
