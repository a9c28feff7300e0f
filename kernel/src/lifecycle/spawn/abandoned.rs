//! Restores a vehicle without a driver exactly where it was left, if that is not within a lane.

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_layouts::Location;

use super::SpawnPass;
use crate::city::segment::direction;
use crate::lifecycle::shelf::Saved;
use crate::movement::outline::Outline;
use crate::state::Context;
use crate::state::stubs::columns::{IDENTITY, LifecycleFlags, RoleFlags};
use crate::state::view::Solid;
use crate::{Control, Kind};

/// A vehicle that has pulled over may be this far over the edge of its lane.
const LANE_TOLERANCE_M: f32 = 0.15;
/// The vehicle waits for traffic that would reach its place within this time, and for people this near to it.
const TRAFFIC_SECONDS: f32 = 3.0;
const PEOPLE_M: f32 = 1.0;

/// The vehicle's box, relative to its own position.
fn outline_of(context: &Context, saved: &Saved) -> Outline {
    let half_m = Vec2::from(context.classes.size_m(saved.look)) / 2.0;
    Outline { centre: Vec2::ZERO, along: direction(saved.heading), half_m }
}

fn sticks_out(context: &Context, saved: &Saved) -> bool {
    let (city, own) = (&*context.city, outline_of(context, saved));
    saved.nearest_lane(city).is_some_and(|near| {
        let track = city.cell(near.lane.cell()).track_at(near.lane.index(), near.offset_m).1;
        let aside_m = DVec3::from(saved.position).distance(near.position.into()) as f32;
        let slant = track.span().xy().normalize_or(Vec2::X).distance(own.along);
        aside_m + own.half_m.y + own.half_m.x * slant
            > city.profile(near.lane).width_m / 2.0 + LANE_TOLERANCE_M
    })
}

impl SpawnPass<'_> {
    /// The saved state of a pending stub, if it is a restored vehicle without a driver that was left outside a lane.
    pub(super) fn left_off_lane(&self, at: Location) -> Option<Saved> {
        let (stubs, lifecycle) = (&*self.traffic.stubs, self.traffic.stubs.lifecycle(at));
        let is_abandoned = lifecycle.is(RoleFlags::RESTORED)
            && lifecycle.has(LifecycleFlags::DRIVERLESS)
            && lifecycle.control() != Control::Host;
        let id = is_abandoned.then(|| stubs.table_at(at)[IDENTITY][at.row()].id)?;
        Some(self.shelf.find(id)?.saved).filter(|saved| sticks_out(self.context, saved))
    }

    /// If the place is taken by something that may never move, the vehicle returns on the nearest lane instead.
    pub(super) fn may_return_in_place(&self, saved: &Saved) -> bool {
        let (own, position) = (outline_of(self.context, saved), DVec3::from(saved.position));
        let loose = self.hosted.loose_sections(self.traffic.stubs).map(|(solid, _)| solid);
        let parked = self.parked_cars.near(position, own.half_m.length()).map(Solid::of_parked);
        self.hosted.check_room(&self.context.config.limits).is_ok()
            && !loose.chain(parked).any(|it| {
                it.is_level_with(position.z as f32)
                    && Outline::of(&it, position.xy()).gap_m(&own) < 0.0
            })
    }

    pub(super) fn is_in_traffic(&self, saved: &Saved) -> bool {
        let (context, position) = (self.context, DVec3::from(saved.position));
        let (own, lookout) = (outline_of(context, saved), self.traffic.view().now(context));
        let mut vehicles = lookout
            .vehicles_around(position, own.half_m.x + context.city.top_speed_mps * TRAFFIC_SECONDS);
        let mut people = lookout.stubs.slots_around(
            context,
            Kind::Person,
            position,
            own.half_m.length() + PEOPLE_M,
        );
        vehicles.any(|(_, it)| {
            Outline::of(&it, position.xy()).swept(it.velocity * TRAFFIC_SECONDS).gap_m(&own) < 0.0
        }) || people.any(|(_, way)| own.shifted(-way.xy()).edge().gap_m < PEOPLE_M)
    }

    /// Moves the requests for vehicles that were left outside a lane to their own list.
    pub(super) fn set_abandoned_aside(&mut self) {
        let [mut waiting, mut abandoned] =
            [&mut self.spawner.waiting, &mut self.spawner.abandoned].map(std::mem::take);
        let is_off_lane = |it: &mut (_, _, _)| {
            self.traffic.stubs.find(it.2).and_then(|at| self.left_off_lane(at)).is_some()
        };
        abandoned.clear();
        abandoned.extend(waiting.extract_if(.., is_off_lane));
        (self.spawner.waiting, self.spawner.abandoned) = (waiting, abandoned);
    }

    pub(super) fn serve_abandoned(&mut self) {
        while self.spawner.spawns.left > 0
            && self.report.has_room(2)
            && let Some((.., stub)) = self.spawner.abandoned.pop()
        {
            self.serve_request(stub);
        }
    }
}
