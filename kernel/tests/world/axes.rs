use throng::*;

use crate::support::*;

/// Where a yaw points a model, written out from each engine's own conventions.
type Way = fn(f32) -> [f32; 3];
/// Where something that is east, north and up by so many metres is.
type Place = fn([f32; 3]) -> [f32; 3];

const ENGINES: [(Axes, Place, Way); 5] = [
    (Axes::THRONG, |at| at, |yaw| [yaw.cos(), yaw.sin(), 0.0]),
    (Axes::GODOT, |[e, n, u]| [e, u, -n], |yaw| [-yaw.sin(), 0.0, -yaw.cos()]),
    (Axes::GLTF, |[e, n, u]| [e, u, -n], |yaw| [yaw.sin(), 0.0, yaw.cos()]),
    (Axes::UNITY, |[e, n, u]| [e, u, n], |yaw| [yaw.sin(), 0.0, yaw.cos()]),
    (Axes::UNREAL, |[e, n, u]| [e, -n, u].map(|m| m * 100.0), |yaw| [yaw.cos(), yaw.sin(), 0.0]),
];

#[test]
fn instances_come_in_each_engines_axes_and_the_state_is_the_same() {
    let usual = Host::on_grid(|_| {}).filled();
    for (axes, place, way) in ENGINES {
        let mut host = Host::on_grid(|_| {});
        host.world.set_instance_axes(axes);
        let host = host.filled();
        assert_eq!(host.world.state_hash(), usual.world.state_hash());
        let all = |frame: Frame| {
            let of = |kind| frame.dots(kind).iter().chain(frame.stubs(kind).iter());
            Kind::ON_LANES.into_iter().flat_map(of).collect::<Vec<_>>()
        };
        let (ours, theirs) = (all(usual.world.frame()), all(host.world.frame()));
        assert!(ours.len() > 1000 && ours.len() == theirs.len());
        for (ours, theirs) in ours.iter().zip(theirs) {
            assert_eq!(theirs.position, place(ours.position));
            assert_eq!(theirs.previous_position, place(ours.previous_position));
            let metre = axes.units_per_metre() as f32;
            let ahead = place([ours.heading.cos(), ours.heading.sin(), 0.0]).map(|it| it / metre);
            for yaw in [theirs.heading, axes.heading_to_host(ours.heading)] {
                assert!((0..3).all(|axis| (way(yaw)[axis] - ahead[axis]).abs() < 1e-3), "{axes:?}");
            }
        }
    }
}

#[test]
fn points_and_headings_come_back_from_an_engine_as_they_were() {
    for (axes, place, _) in ENGINES {
        assert_eq!(axes.vector_to_host([1.0, 2.0, 3.0]), place([1.0, 2.0, 3.0]));
        assert_eq!(axes.point_from_host(wide(place([1.0, 2.0, 3.0]))), [1.0, 2.0, 3.0]);
        let back = axes.heading_from_host(axes.heading_to_host(0.3));
        assert!((back.sin() - 0.3_f32.sin()).abs() < 1e-5 && back.cos() > 0.0);
    }
}

#[test]
fn axes_that_are_not_three_are_refused() {
    use Axis::*;
    let field = |of, forward, units| Axes::new(of, forward, units).unwrap_err().field;
    assert_eq!(field([PlusX, MinusX, PlusZ], PlusX, 1.0), "axes.north");
    assert_eq!(field([PlusX, PlusY, MinusY], PlusX, 1.0), "axes.up");
    assert_eq!(field([PlusX, PlusY, PlusZ], MinusZ, 1.0), "axes.forward");
    assert_eq!(field([PlusX, PlusY, PlusZ], PlusX, f64::NAN), "axes.units_per_metre");
    assert_eq!(Axes::new([PlusX, MinusY, PlusZ], PlusX, 100.0), Ok(Axes::UNREAL));
}
