//! Converts instances to a host's axes. Each of Throng's axes is written straight to the host's
//! column for it, so only signs, units and headings are left to change.

use crate::{Axes, InstancesMut};

/// Calls `write` to fill the columns, which must hold exactly its rows, and converts them to the
/// host's axes.
#[inline]
pub(super) fn write_in(axes: &Axes, mut output: InstancesMut, write: impl FnOnce(InstancesMut)) {
    if *axes == Axes::THRONG {
        return write(output);
    }
    let mut now = [output.x, output.y, output.z];
    let mut before = [output.previous_x, output.previous_y, output.previous_z];
    [output.x, output.y, output.z] = axes.columns().map(|(host, _)| std::mem::take(&mut now[host]));
    [output.previous_x, output.previous_y, output.previous_z] =
        axes.columns().map(|(host, _)| std::mem::take(&mut before[host]));
    write(output.reborrow());

    let InstancesMut { x, y, z, previous_x, previous_y, previous_z, .. } = output;
    for (columns, (_, factor)) in
        [[x, previous_x], [y, previous_y], [z, previous_z]].into_iter().zip(axes.columns())
    {
        for column in columns.into_iter().filter(|_| factor != 1.0) {
            column.iter_mut().for_each(|value| *value *= factor);
        }
    }
    let (forward, sign) = axes.turn();
    for column in [output.heading, output.previous_heading] {
        column.iter_mut().for_each(|it| *it = it.wrapping_sub(forward).wrapping_mul(sign));
    }
}
