//! People and animals.

use glam::vec3;

use super::paints::Paint::*;
use super::parts::Model;
use super::poses::Joint::{self, *};
use crate::mesh::slice;

fn trunk_and_head(model: &mut Model) {
    let [hip, chest, head] = [Hip, Chest, Head].map(|it| it.number(0));
    model.limb(Top, [chest, hip], [[0.105, 0.195], [0.1, 0.165]]);
    model.solid(Top.on(chest), slice([-0.105, 0.105], 0.195, 0.0), slice([-0.07, 0.06], 0.1, 0.05));
    model.solid(Skin.on(head), slice([-0.07, 0.085], 0.07, 0.03), slice([-0.09, 0.1], 0.088, 0.22));
    model.solid(
        Hair.on(head),
        slice([-0.11, 0.11], 0.098, 0.195),
        slice([-0.085, 0.08], 0.075, 0.28),
    );
}

pub(super) fn person(model: &mut Model) {
    trunk_and_head(model);
    model.block(Hair.on(Head.number(0)), [-0.11, -0.01], [0.0, 0.096], [0.08, 0.195]);
    model.block(Skin.on(Head.number(0)), [-0.04, 0.04], [0.0, 0.04], [-0.02, 0.04]);
    model.block(Trousers.on(Hip.number(0)), [-0.102, 0.102], [0.0, 0.168], [-0.09, 0.01]);
    for side in [0, 1] {
        let pair = |joints: [Joint; 2]| joints.map(|it| it.number(side));
        let [foot, hand] = pair([Foot, Hand]);
        model.limb(Trousers, pair([Thigh, Knee]), [[0.09, 0.078], [0.066, 0.062]]);
        model.limb(Trousers, pair([Knee, Ankle]), [[0.066, 0.062], [0.048, 0.048]]);
        model.solid(
            Shoes.on(foot),
            slice([-0.07, 0.18], 0.052, -0.07),
            slice([-0.06, 0.09], 0.05, 0.02),
        );
        model.limb(Top, pair([Shoulder, Elbow]), [[0.058, 0.048], [0.046, 0.042]]);
        model.limb(Top, pair([Elbow, Hand]), [[0.046, 0.042], [0.036, 0.034]]);
        model.solid(
            Top.on(Shoulder.number(side)),
            slice([-0.058, 0.058], 0.048, 0.0),
            slice([-0.04, 0.04], 0.03, 0.04),
        );
        model.block(Skin.on(hand), [-0.036, 0.036], [0.0, 0.028], [-0.085, 0.0]);
        let y = if side == 0 { 0.038 } else { -0.038 };
        let eye = [(-0.012, 0.14), (0.012, 0.14), (0.012, 0.168), (-0.012, 0.168)];
        model.face(Dark.on(Head.number(0)), &eye.map(|(across, z)| vec3(0.099, y + across, z)));
    }
    model.shadow([0.3, 0.3], 0.012);
}

pub(super) fn far_person(model: &mut Model) {
    trunk_and_head(model);
    for side in [0, 1] {
        model.limb(Trousers, [Thigh, Foot].map(|it| it.number(side)), [[0.09, 0.08], [0.06, 0.06]]);
    }
}

/// The rider in a two-wheeler's own mesh.
pub(super) fn rider(model: &mut Model) {
    model.needs = super::flags::RIDER;
    far_person(model);
    for side in [0, 1] {
        model.limb(Top, [Shoulder, Hand].map(|it| it.number(side)), [[0.055; 2], [0.04; 2]]);
    }
    model.needs = 0;
}

pub(super) fn dog(model: &mut Model) {
    model.block(Fur, [-0.3, 0.28], [0.0, 0.1], [0.26, 0.48]);
    model.block(Fur, [0.24, 0.42], [0.0, 0.08], [0.42, 0.6]);
    model.block(Fur, [0.42, 0.52], [0.0, 0.045], [0.44, 0.52]);
    model.strut(Fur, 0.0, [[-0.28, 0.44], [-0.46, 0.6]], 0.022);
    for (x, y, side) in [(0.2, 0.065, 0), (0.2, -0.065, 1), (-0.23, 0.065, 1), (-0.23, -0.065, 0)] {
        model.block(Fur.on(Foot.number(side)), [x - 0.03, x + 0.03], [y, 0.028], [0.0, 0.3]);
        model.block(Dark, [0.26, 0.31], [y, 0.02], [0.55, 0.66]);
    }
    model.shadow([0.42, 0.18], 0.012);
}

pub(super) fn bird(model: &mut Model) {
    model.solid(Feathers, slice([-0.08, 0.09], 0.04, 0.02), slice([-0.2, 0.12], 0.055, 0.13));
    model.block(Feathers, [0.08, 0.15], [0.0, 0.03], [0.12, 0.2]);
    model.block(Amber, [0.15, 0.19], [0.0, 0.01], [0.15, 0.17]);
    model.wings(Feathers, Foot.number(0), [[0.07, 0.04], [-0.08, 0.04], [-0.06, 0.3]], 0.12);
}
