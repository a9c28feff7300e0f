//! Lists all members in a part of the city, regardless of what the observers see and the frame
//! contains.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::base::api::instances::{opacity, radians};
use crate::city::{MAX_COORDINATE_M, gait};
use crate::{Handle, Kind, Stub, World};

/// The current state of a dot or a stub.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Glimpse {
    /// Its position, in world coordinates.
    pub position: [f64; 3],
    /// The stub's handle. Null for a dot.
    pub stub: Handle,
    /// Its heading, in radians anticlockwise from +x.
    pub heading: f32,
    /// Its speed.
    pub speed_mps: f32,
    /// Its opacity, from 0 to 1.
    pub alpha: f32,
    /// The phase of its walk cycle, from 0 to 1.
    pub phase: f32,
    /// The seed of its appearance.
    pub look: u16,
    /// Its kind.
    pub kind: Kind,
    /// Whether its actor is attached.
    pub has_actor: bool,
}

/// # Diagnostics: members in an area
///
/// See [`explain`](crate::explain).
impl World {
    /// Calls `each` for the dots and stubs in the rectangle between two opposite corners, whether
    /// or not an observer sees them. Occupants, and members that have faded out, are skipped.
    ///
    /// With `one_in` above 1, it reports a sample of one member in that many, plus all stubs that
    /// have actors. The sample is the same from step to step.
    pub fn glimpse(&self, corners: [[f64; 2]; 2], one_in: u32, mut each: impl FnMut(Glimpse)) {
        let edge = DVec2::splat(2.0 * MAX_COORDINATE_M);
        let [a, b] = corners.map(DVec2::from);
        if a.is_nan() || b.is_nan() {
            return;
        }
        let [low, high] = [a.min(b), a.max(b)].map(|corner| corner.clamp(-edge, edge));
        let mut visit = |glimpse: Glimpse| {
            let point = DVec3::from(glimpse.position).xy();
            if glimpse.alpha > 0.0 && point.cmpge(low).all() && point.cmple(high).all() {
                each(glimpse);
            }
        };
        self.glimpse_dots([low, high], one_in.max(1), &mut visit);
        let mut visit_stub =
            |stub: Stub| stub.vehicle.is_none().then(|| visit(self.glimpse_of(stub)));
        if one_in <= 1 {
            let stubs = self.stubs_in_box([low.x, low.y, f64::MIN], [high.x, high.y, f64::MAX]);
            return stubs.for_each(|stub| _ = self.stub(stub).map(&mut visit_stub));
        }
        let stubs = &self.stubs;
        for kind in Kind::ON_LANES {
            let rows = (0..stubs.table(kind).len()).map(|row| kind.at(row));
            let chosen = rows.map(|at| stubs.handle(at)).filter(|it| it.slot() % one_in == 0);
            let chosen = chosen.filter_map(|stub| self.stub(stub)).filter(|it| it.tier.is_none());
            chosen.for_each(|stub| _ = visit_stub(stub));
        }
        let actors = self.output.actors.iter().filter_map(|actor| self.stub(actor.stub));
        actors.filter(|it| it.tier.is_some()).for_each(|stub| _ = visit_stub(stub));
    }

    fn glimpse_dots(&self, [low, high]: [DVec2; 2], one_in: u32, visit: &mut impl FnMut(Glimpse)) {
        let (context, dots) = (&self.context, &self.dots);
        let beat = context.clock.beat();
        let cells = context.city.cells_within(low.midpoint(high), low.distance(high) / 2.0);
        for ((cell, home), kind) in cells.flat_map(|cell| Kind::ON_LANES.map(|kind| (cell, kind))) {
            let chosen = dots
                .addresses_in(cell, kind)
                .filter(|at| dots.blocks[at.block()].slot(at.row()) % one_in == 0);
            for dot in chosen.map(|at| dots.get(at)) {
                visit(Glimpse {
                    position: (home.origin + dot.position(kind, &context.clock).as_dvec3()).into(),
                    stub: Handle::NULL,
                    heading: radians(u16::from(dot.heading) << 8),
                    speed_mps: dot.velocity_mps(kind).xy().length(),
                    alpha: opacity(context.ramp.alpha(dot.fade, beat)),
                    phase: f32::from(gait::phase(dot.look, beat)) / 256.0,
                    look: dot.look,
                    kind,
                    has_actor: false,
                });
            }
        }
    }

    fn glimpse_of(&self, stub: Stub) -> Glimpse {
        let Stub { handle, position, heading, speed_mps, alpha, look, kind, tier, .. } = stub;
        let phase = f32::from(gait::phase(look, self.context.clock.beat())) / 256.0;
        let has_actor = tier.is_some();
        Glimpse { position, stub: handle, heading, speed_mps, alpha, phase, look, kind, has_actor }
    }
}
