//! Vehicles, and the lamps of a signal. Each is as long and as wide as [`Shape::size_m`](super::Shape::size_m) says.

use glam::vec3;

use super::creatures::rider;
use super::flags::*;
use super::paints::Paint::{self, *};
use super::parts::Model;
use crate::mesh::{Slice, circle, slice};

fn axles(model: &mut Model, places: &[f32], half_width: f32, radius_m: f32) {
    for (&x, side) in places.iter().flat_map(|x| [(x, 1.0), (x, -1.0)]) {
        model.wheel([x, side * (half_width - 0.1)], [radius_m, 0.115], 0.55, Some(Metal));
    }
}

fn front_lamps(model: &mut Model, x: f32, half_width: f32, z: f32) {
    for (side, indicator) in [(1.0, LEFT), (-1.0, RIGHT)] {
        model.block(
            Headlamp.lit_by(HEAD),
            [x - 0.1, x + 0.015],
            [side * (half_width - 0.3), 0.16],
            [z, z + 0.13],
        );
        model.block(
            Amber.lit_by(indicator),
            [x - 0.16, x + 0.015],
            [side * (half_width - 0.05), 0.07],
            [z, z + 0.13],
        );
    }
    model.block(Dark, [x - 0.1, x + 0.012], [0.0, half_width - 0.52], [z - 0.04, z + 0.1]);
}

fn rear_lamps(model: &mut Model, x: f32, half_width: f32, z: f32) {
    for (side, indicator) in [(1.0, LEFT), (-1.0, RIGHT)] {
        model.block(
            Red.lit_by(HEAD | BRAKE),
            [x - 0.015, x + 0.1],
            [side * (half_width - 0.22), 0.09],
            [z, z + 0.14],
        );
        model.block(
            Red.lit_by(BRAKE),
            [x - 0.015, x + 0.1],
            [side * (half_width - 0.41), 0.1],
            [z, z + 0.14],
        );
        model.block(
            Amber.lit_by(indicator),
            [x - 0.015, x + 0.16],
            [side * (half_width - 0.05), 0.07],
            [z, z + 0.14],
        );
    }
}

/// Windows between two slices, and a roof `roof_m` thick. `pillars` are positions as fractions of the length.
fn cabin(
    model: &mut Model,
    [pillar, roof]: [Paint; 2],
    [low, high]: [Slice; 2],
    pillars: &[f32],
    roof_m: f32,
) {
    model.hollow(Glass, Slice { z: low.z + 0.005, ..low }, high);
    for (&share, side) in pillars.iter().flat_map(|it| [(it, 1.0), (it, -1.0)]) {
        let [foot, top] = [low, high].map(|Slice { x: [back, front], half_width, z, .. }| {
            let x = back + 0.055 + (front - back - 0.11) * share;
            slice([x - 0.06, x + 0.06], 0.035, z).at_y(side * (half_width - 0.03))
        });
        model.solid(pillar, foot, top);
    }
    let Slice { x: [back, front], half_width, z, .. } = high;
    model.solid(
        roof,
        high,
        slice([back + roof_m, front - roof_m], half_width - roof_m, z + roof_m),
    );
}

pub(super) fn car(model: &mut Model, is_police: bool) {
    let (body, belt) = (if is_police { White } else { Body }, slice([-2.2, 2.2], 0.9, 0.68));
    model.solid(Dark, slice([-2.1, 2.1], 0.84, 0.14), slice([-2.2, 2.2], 0.89, 0.32));
    model.solid(if is_police { PoliceBlue } else { Body }, Slice { z: 0.32, ..belt }, belt);
    model.solid(body, belt, slice([-2.14, 1.75], 0.84, 0.86));
    let windows = [slice([-1.75, 1.15], 0.82, 0.86), slice([-1.25, 0.55], 0.69, 1.38)];
    cabin(model, [body; 2], windows, &[0.0, 0.05, 0.5, 1.0], 0.06);
    axles(model, &[-1.35, 1.4], 0.9, 0.33);
    front_lamps(model, 2.2, 0.9, 0.53);
    rear_lamps(model, -2.2, 0.9, 0.56);
    if is_police {
        model.block(Blue.lit_by(BEACON), [-0.3, -0.02], [0.27, 0.27], [1.44, 1.6]);
        model.block(Red.lit_by(OTHER_BEACON), [-0.3, -0.02], [-0.27, 0.27], [1.44, 1.6]);
    }
}

pub(super) fn van(model: &mut Model) {
    let belt = slice([-2.5, 2.5], 0.95, 0.9);
    model.block(Dark, [-2.5, 2.5], [0.0, 0.94], [0.2, 0.42]);
    model.solid(VanBody, Slice { z: 0.42, ..belt }, belt);
    model.solid(VanBody, belt, slice([-2.5, 1.85], 0.94, 1.2));
    model.solid(VanBody, slice([-2.5, -0.1], 0.94, 1.2), slice([-2.46, -0.1], 0.84, 2.0));
    cabin(
        model,
        [VanBody; 2],
        [slice([-0.09, 1.8], 0.92, 1.2), slice([-0.09, 1.1], 0.85, 1.9)],
        &[0.0, 1.0],
        0.07,
    );
    axles(model, &[-1.5, 1.6], 0.95, 0.36);
    front_lamps(model, 2.5, 0.95, 0.7);
    rear_lamps(model, -2.5, 0.95, 0.72);
}

pub(super) fn lorry(model: &mut Model) {
    model.block(Dark, [-4.3, 4.3], [0.0, 0.95], [0.4, 1.0]);
    model.block(Cargo, [-4.3, 2.0], [0.0, 1.2], [1.0, 3.4]);
    model.block(Body, [2.15, 4.3], [0.0, 1.17], [0.55, 1.85]);
    model.block(Body, [2.15, 2.55], [0.0, 1.17], [1.85, 2.8]);
    cabin(
        model,
        [Body; 2],
        [slice([2.56, 4.3], 1.17, 1.85), slice([2.56, 4.1], 1.12, 2.68)],
        &[0.0, 1.0],
        0.12,
    );
    axles(model, &[-2.6, 3.1], 1.2, 0.5);
    front_lamps(model, 4.3, 1.17, 0.8);
    rear_lamps(model, -4.3, 1.2, 0.84);
}

pub(super) fn trailer(model: &mut Model) {
    model.block(Dark, [-3.5, 3.5], [0.0, 0.95], [0.6, 1.0]);
    model.block(Dark, [3.5, 4.8], [0.0, 0.08], [0.62, 0.76]);
    model.block(Cargo, [-3.5, 3.5], [0.0, 1.2], [1.0, 3.4]);
    axles(model, &[-2.3, 2.3], 1.2, 0.5);
    rear_lamps(model, -3.5, 1.2, 0.84);
}

pub(super) fn bus(model: &mut Model) {
    model.block(BusBody, [-6.0, 6.0], [0.0, 1.25], [0.28, 1.35]);
    model.block(White, [-6.0, 6.0], [0.0, 1.25], [2.55, 2.8]);
    model.block(Metal, [-3.5, -0.5], [0.0, 0.8], [2.8, 3.1]);
    model.block(Amber.lit_by(HEAD), [5.9, 6.015], [0.0, 0.7], [2.58, 2.76]);
    let pillars = [0.0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0];
    cabin(
        model,
        [Dark, White],
        [slice([-6.0, 6.0], 1.25, 1.35), slice([-5.98, 5.95], 1.23, 2.55)],
        &pillars,
        0.02,
    );
    axles(model, &[-2.9, 3.5], 1.25, 0.5);
    front_lamps(model, 6.0, 1.25, 0.65);
    rear_lamps(model, -6.0, 1.25, 0.9);
}

pub(super) fn tram(model: &mut Model, is_first: bool) {
    let nose_m = if is_first { 0.3 } else { 0.0 };
    model.block(Dark, [-4.1, 4.1], [0.0, 1.0], [-0.03, 0.25]);
    model.block(TramBody, [-4.3, 4.3], [0.0, 1.15], [0.2, 1.3]);
    model.block(Cream, [-4.3, 4.3 - nose_m], [0.0, 1.14], [2.5, 2.95]);
    model.solid(Metal, slice([-4.2, 4.2 - nose_m], 1.08, 2.95), slice([-3.8, 3.5], 0.7, 3.2));
    let windows = [slice([-4.3, 4.3], 1.15, 1.3), slice([-4.3, 4.3 - nose_m], 1.14, 2.5)];
    cabin(model, [Cream; 2], windows, &[0.0, 0.17, 0.33, 0.5, 0.67, 0.83, 1.0], 0.02);
    rear_lamps(model, -4.3, 1.15, 0.8);
    if is_first {
        front_lamps(model, 4.3, 1.15, 0.7);
        model.strut(Dark, 0.0, [[0.6, 3.2], [-0.5, 3.9]], 0.035);
        model.strut(Dark, 0.0, [[-0.5, 3.9], [0.5, 4.7]], 0.03);
        model.block(Dark, [0.42, 0.58], [0.0, 0.7], [4.68, 4.73]);
    } else {
        model.block(Dark, [4.3, 5.3], [0.0, 1.02], [0.3, 2.9]);
    }
}

pub(super) fn bicycle(model: &mut Model) {
    let [back, crank, saddle, stem, front] =
        [[-0.55, 0.28], [-0.08, 0.28], [-0.24, 0.86], [0.38, 0.9], [0.55, 0.28]];
    for ends in [
        [back, crank],
        [back, saddle],
        [crank, saddle],
        [crank, stem],
        [saddle, stem],
        [front, [0.35, 1.0]],
    ] {
        model.strut(Body, 0.0, ends, 0.02);
    }
    [-0.55, 0.55].into_iter().for_each(|x| model.wheel([x, 0.0], [0.35, 0.02], 0.85, None));
    model.block(Dark, [0.34, 0.38], [0.0, 0.28], [0.98, 1.02]);
    model.block(Dark, [-0.36, -0.12], [0.0, 0.06], [0.85, 0.9]);
    model.block(Headlamp.lit_by(HEAD), [0.4, 0.46], [0.0, 0.04], [0.86, 0.94]);
    model.block(Red.lit_by(HEAD), [-0.42, -0.36], [0.0, 0.04], [0.76, 0.84]);
    rider(model);
}

pub(super) fn motorbike(model: &mut Model) {
    [-0.72, 0.72].into_iter().for_each(|x| model.wheel([x, 0.0], [0.32, 0.07], 0.55, Some(Metal)));
    model.block(Metal, [-0.3, 0.3], [0.0, 0.14], [0.18, 0.52]);
    model.solid(Body, slice([-0.5, 0.4], 0.17, 0.52), slice([-0.95, 0.5], 0.14, 0.74));
    model.solid(Body, slice([0.02, 0.55], 0.15, 0.74), slice([0.15, 0.5], 0.1, 0.92));
    model.block(Dark, [-0.8, 0.0], [0.0, 0.13], [0.74, 0.8]);
    model.strut(Metal, 0.0, [[0.72, 0.26], [0.42, 1.0]], 0.04);
    model.block(Dark, [0.38, 0.43], [0.0, 0.38], [0.98, 1.03]);
    model.block(Headlamp.lit_by(HEAD), [0.52, 0.62], [0.0, 0.08], [0.76, 0.9]);
    model.block(Red.lit_by(HEAD | BRAKE), [-1.0, -0.92], [0.0, 0.08], [0.68, 0.76]);
    rider(model);
}

/// The origin is the centre. `BRAKE` lights the red lamp, `LEFT` the amber and `RIGHT` the green.
pub(super) fn signal(model: &mut Model) {
    model.block(Dark, [-0.11, 0.11], [0.0, 0.17], [-0.48, 0.48]);
    for (lamp, z) in
        [(Red.lit_by(BRAKE), 0.3), (Amber.lit_by(LEFT), 0.0), (Green.lit_by(RIGHT), -0.3)]
    {
        model.face(lamp, &circle::<8>().map(|it| vec3(0.12, 0.13 * it.x, z + 0.13 * it.y)));
    }
}
