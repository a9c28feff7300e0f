//! The inspector as a resource.

use bevy::prelude::*;

use crate::Population;

/// Insert this resource to watch the [`Population`] in a browser.
#[derive(Resource, Debug, Deref, DerefMut)]
pub struct Inspector(pub throng_inspect::Inspector);

pub(crate) fn serve(mut inspector: If<ResMut<Inspector>>, mut population: If<ResMut<Population>>) {
    if population.world.frame().number() == 1 {
        inspector.start_over();
    }
    let Population { world, recorder, .. } = &mut **population;
    match recorder {
        Some(recorder) => inspector.serve_recorded(world, recorder),
        None => inspector.serve(world),
    }
}
