//! Measures cyclists, trailers and the share of each vehicle class in ordinary traffic.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::city::{Lane, LaneId};
use throng::{Handle, Kind, Mode, Stub, World};
use throng_audit::Footprint;

use super::street::Street;

/// A cyclist's speed counts once it has been watched for this long.
const WATCHED_SECONDS: f64 = 60.0;
/// The step length for integrating the path of a trailer's hitch.
const DRAG_M: f64 = 0.01;
/// The length of path over which a turning radius is measured.
const ARC_M: f64 = 12.0;

#[derive(Default)]
pub struct Traffic {
    /// For each cyclist: the time watched, the top speed, and the last lane.
    cyclists: HashMap<Handle, (f64, f32, Option<LaneId>)>,
    /// The number of cyclists that reached a cycleway, and the number that took it.
    pub at_cycleways: [u32; 2],
    /// For each vehicle and cyclist: the minimum gap while they were side by side.
    pub passes_m: HashMap<[Handle; 2], f64>,
    /// For each vehicle: its hitch, and the ideal position of its trailer's axle.
    trailers: HashMap<Handle, [DVec2; 2]>,
    pub trailer_error_m: f64,
    /// The maximum sideways offset of a trailer from its lorry's axis. It shows that some lorries turned.
    pub trailer_swing_m: f64,
    /// For each lorry: the total distance and the total turn angle at each step.
    paths: HashMap<Handle, (Stub, Vec<[f64; 2]>)>,
    pub tightest_turn_m: Option<f64>,
    /// For each class: the sightings among dots and among stubs, excluding transit lines' vehicles.
    pub sightings: [[u64; 16]; 2],
    /// The number of instances whose class does not match their look. A dot and its stub have the same look.
    pub misclassed: u64,
}

impl Traffic {
    pub fn watch(&mut self, street: &Street) {
        let vehicles: Vec<Stub> = street.vehicles().collect();
        for stub in &vehicles {
            if street.mode(stub) == Mode::Bicycle {
                self.watch_cyclist(street, stub, &vehicles);
            } else if street.world.classes().of(stub.look).name.starts_with("lorry") {
                self.watch_lorry(stub);
            }
        }
        self.watch_trailers(street);
        if street.world.frame().number().is_multiple_of(50) && !street.world.frame().stats().filling
        {
            self.count(&street.world);
        }
    }

    fn watch_cyclist(&mut self, street: &Street, cyclist: &Stub, vehicles: &[Stub]) {
        let (world, record) = (&street.world, self.cyclists.entry(cyclist.handle).or_default());
        (record.0, record.1) = (record.0 + street.step_seconds, record.1.max(cyclist.speed_mps));
        let lane = |id: Option<LaneId>| id.and_then(|id| world.city().lane(id));
        let is_cycleway = |lane: Lane| lane.is_for(Mode::Bicycle) && !lane.is_for(Mode::Motor);
        if let Some((old, new)) =
            lane(std::mem::replace(&mut record.2, cyclist.lane)).zip(lane(cyclist.lane))
            && old.id() != new.id()
            && !is_cycleway(old)
            && old.next().any(|next| lane(Some(next)).is_some_and(is_cycleway))
        {
            self.at_cycleways =
                [self.at_cycleways[0] + 1, self.at_cycleways[1] + u32::from(is_cycleway(new))];
        }
        let own = Footprint::of(world, cyclist);
        let passes = |it: &&Stub| {
            it.speed_mps > cyclist.speed_mps + 0.5
                && street.mode(it) != Mode::Bicycle
                && own.middle.distance(it.position.into()) < 8.0
        };
        for other in vehicles.iter().filter(passes) {
            let its = Footprint::of(world, other);
            if own.along.dot(its.along) > 0.95
                && (own.middle - its.middle).xy().dot(its.along).abs() < own.half_m.x + its.half_m.x
            {
                let gap_m = self.passes_m.entry([other.handle, cyclist.handle]).or_insert(f64::MAX);

                *gap_m = gap_m.min(-own.overlap_m(&its));
            }
        }
    }

    fn watch_lorry(&mut self, lorry: &Stub) {
        let (last, path) = self.paths.entry(lorry.handle).or_insert((*lorry, vec![[0.0; 2]]));
        let facing = |it: &Stub| DVec2::from_angle(it.heading.into());
        let (moved_m, [way_m, angle]) =
            (DVec3::from(last.position).distance(lorry.position.into()), path[path.len() - 1]);
        let now = [way_m + moved_m, angle + facing(last).angle_to(facing(lorry))];
        path.extend((moved_m > 0.0).then_some(now));
        *last = *lorry;
        if let Some(then) = path.iter().rev().find(|it| now[0] - it[0] >= ARC_M) {
            let radius_m = (now[0] - then[0]) / (now[1] - then[1]).abs();
            self.tightest_turn_m =
                Some(self.tightest_turn_m.map_or(radius_m, |it| it.min(radius_m)));
        }
    }

    /// An axle cannot slide sideways, so in each short step it moves straight towards its hitch.
    fn watch_trailers(&mut self, street: &Street) {
        for section in street.world.frame().sections() {
            let Some(lorry) =
                street.world.stub(section.stub).filter(|it| street.mode(it) == Mode::Motor)
            else {
                continue;
            };
            let (body, axle) =
                (Footprint::of(&street.world, &lorry), DVec3::from(section.position).xy());
            let hitch = body.middle.xy() - body.along * body.half_m.x;
            let drawbar_m = f64::from(
                street.world.classes().of(lorry.look).coupling_m + section.length_m / 2.0,
            );
            let [from, ideal] = self.trailers.entry(lorry.handle).or_insert([hitch, axle]);
            while *from != hitch {
                *from = from.move_towards(hitch, DRAG_M);
                *ideal = *from + (*ideal - *from).normalize() * drawbar_m;
            }
            self.trailer_error_m = self.trailer_error_m.max(ideal.distance(axle));
            self.trailer_swing_m =
                self.trailer_swing_m.max(body.along.perp_dot(axle - hitch).abs());
        }
    }

    fn count(&mut self, world: &World) {
        let frame = world.frame();
        for (tier, instances) in
            [frame.dots(Kind::Vehicle), frame.stubs(Kind::Vehicle)].into_iter().enumerate()
        {
            let runs_line = |slot: u32| {
                frame
                    .line_vehicles()
                    .iter()
                    .any(|it| it.slot == slot && (it.stub == Handle::NULL) == (tier == 0))
            };
            for instance in instances.iter().filter(|it| it.alpha > 0.0 && !runs_line(it.slot)) {
                self.sightings[tier][usize::from(instance.class)] += 1;
                self.misclassed +=
                    u64::from(instance.class != world.classes().number_of(instance.look));
            }
        }
    }

    /// Returns the 5th percentile and the maximum of the cyclists' top speeds.
    pub fn cycling_mps(&self) -> [f64; 2] {
        let watched = self.cyclists.values().filter(|it| it.0 > WATCHED_SECONDS);
        let mut speeds: Vec<f64> = watched.map(|it| it.1.into()).collect();
        speeds.sort_by(f64::total_cmp);
        [speeds.len() / 20, speeds.len().max(1) - 1]
            .map(|rank| speeds.get(rank).copied().unwrap_or(f64::NAN))
    }

    /// Returns the maximum relative error between a class's share and its setting, among dots and among stubs.
    pub fn share_errors(&self, world: &World) -> [f64; 2] {
        let rows = world.classes().rows();
        let total: f64 = rows.iter().map(|row| f64::from(row.share)).sum();
        self.sightings.map(|counts| {
            let all = counts.iter().sum::<u64>() as f64;
            let wanted = rows.iter().zip(counts).filter(|(row, _)| row.share > 0.0);
            wanted
                .map(|(row, count)| (count as f64 / all * total / f64::from(row.share) - 1.0).abs())
                .fold(0.0, f64::max)
        })
    }
}
