//! Where cameras start: in busy streets, well apart, and away from the city's edge.

use glam::{DVec2, DVec3};
use throng::city::LaneId;
use throng::{City, Kind};

use super::search::Search;
use crate::census::Patch;
use crate::random::Random;

/// A patch is busy if its bustle is at least this share of the highest in its region.
const BUSY_SHARE: f64 = 0.7;
/// How many patches are tried in the search for a lane that is not a dead end.
const START_TRIES: usize = 64;
/// The minimum and maximum radius within which a camera roams from its start.
const ROAM_M: [f64; 2] = [220.0, 1000.0];

/// A place to start from, and the circle to stay in.
#[derive(Clone, Copy)]
pub struct Site {
    pub lane: LaneId,
    home: DVec2,
    roam_m: f64,
}

impl Site {
    /// A site on the lane for `kind` whose midpoint is nearest to `home`, if the city has such a lane.
    pub fn near(city: &City, home: DVec2, kind: Kind) -> Option<Self> {
        let distance = |lane: &throng::city::Lane| {
            let ends = [lane.points().next(), lane.points().last()].into_iter().flatten();
            (ends.map(DVec3::from).sum::<DVec3>() / 2.0).truncate().distance(home).to_bits()
        };
        let lanes = city.lanes().filter(|lane| lane.admits().contains(kind.into()));
        Some(Self { lane: lanes.min_by_key(distance)?.id(), home, roam_m: ROAM_M[0] })
    }

    /// How far outside the circle a point lies.
    pub fn straying_m(&self, point: DVec3) -> f64 {
        (point.truncate().distance(self.home) - self.roam_m).max(0.0)
    }
}

/// Divides the patches into `count` compact regions of equal weight. `patches` must not be empty.
pub fn regions(mut patches: Vec<Patch>, count: usize) -> Vec<Vec<Patch>> {
    if count == 1 || patches.len() == 1 {
        return vec![patches; count];
    }
    let [low, high] = corners(&patches);
    let size = high - low;
    let axis = usize::from(size.y > size.x);
    patches.sort_by(|a, b| a.centre[axis].total_cmp(&b.centre[axis]));
    // Splitting between the strips of a notional grid keeps the regions nearly square.
    let strips = (count as f64 * size[axis] / size[1 - axis]).sqrt().round() as usize;
    let strips = strips.clamp(2, count);
    let first_count = count * (strips / 2) / strips;
    let mut weight_left = total_weight(&patches) * first_count as f64 / count as f64;
    let cut = patches.iter().take_while(|patch| {
        weight_left -= patch.weight();
        weight_left > 0.0
    });
    let cut = cut.count().clamp(1, patches.len() - 1);
    let rest = patches.split_off(cut);
    let mut all = regions(patches, first_count);
    all.extend(regions(rest, count - first_count));
    all
}

fn corners(patches: &[Patch]) -> [DVec2; 2] {
    let centres = || patches.iter().map(|patch| patch.centre);
    [centres().fold(DVec2::INFINITY, DVec2::min), centres().fold(DVec2::NEG_INFINITY, DVec2::max)]
}

fn total_weight(patches: &[Patch]) -> f64 {
    patches.iter().map(Patch::weight).sum()
}

/// One camera's share of the city.
pub struct Territory<'a> {
    city: &'a City,
    /// Sorted with busy patches first, and then by distance from the centre.
    patches: Vec<Patch>,
    /// How many leading patches are candidates: the busy ones, restricted to those at least a view distance
    /// from the city's edge if there are any.
    choice_count: usize,
    kind: Kind,
    view_m: f64,
    /// Keeps cameras in neighbouring regions apart.
    separation_m: f64,
}

impl<'a> Territory<'a> {
    pub fn new(city: &'a City, mut patches: Vec<Patch>, kind: Kind, view_m: f64) -> Self {
        // Weighting by bustle puts the middle at the town centre, however far the outskirts extend.
        let pull = |patch: &Patch| patch.weight() * patch.bustle * patch.bustle;
        let pulled: DVec2 = patches.iter().map(|patch| patch.centre * pull(patch)).sum();
        let middle = pulled / patches.iter().map(pull).sum::<f64>().max(f64::MIN_POSITIVE);
        let busy = BUSY_SHARE * patches.iter().map(|patch| patch.bustle).fold(0.0, f64::max);
        let class =
            |patch: &Patch| (patch.bustle < busy, edge_distance_m(city, patch.centre) < view_m);
        let distance = |patch: &Patch| patch.centre.distance_squared(middle);
        patches.sort_by(|a, b| class(a).cmp(&class(b)).then(distance(a).total_cmp(&distance(b))));
        let choice_count = patches.partition_point(|patch| class(patch) == class(&patches[0]));
        let [low, high] = corners(&patches);
        let separation_m = (high - low).min_element() / 4.0;
        Self { city, patches, choice_count, kind, view_m, separation_m }
    }

    pub fn central_site(&self) -> Site {
        self.site_among(self.patches.iter())
    }

    pub fn random_site(&self, random: &mut Random) -> Site {
        let (before, after) = self.patches.split_at(random.below(self.choice_count));
        self.site_among(after.iter().chain(before))
    }

    /// Picks the first patch whose lane reaches the search horizon, or else the patch whose lane reaches
    /// furthest. If there is no lane for the camera's kind, uses a lane of the other kind.
    fn site_among<'p>(&self, patches: impl Iterator<Item = &'p Patch> + Clone) -> Site {
        let has_kind = self.patches.iter().any(|patch| patch.start[self.kind].is_some());
        let starts = patches.filter_map(|patch| {
            let other = patch.start.people.or(patch.start.vehicles).filter(|_| !has_kind);
            Some((patch.start[self.kind].or(other)?, patch.centre))
        });
        let mut best: Option<(f64, LaneId, DVec2)> = None;
        for (lane, home) in starts.take(START_TRIES) {
            let search = Search::new(self.city, lane, None);
            if best.is_none_or(|(reach_m, ..)| search.reach_m() > reach_m) {
                best = Some((search.reach_m(), lane, home));
            }
            if search.leads_on() {
                break;
            }
        }
        let (_, lane, home) = best.expect("every patch has a lane");
        let room_m = (edge_distance_m(self.city, home) - self.view_m).min(self.separation_m);
        Site { lane, home, roam_m: room_m.clamp(ROAM_M[0], ROAM_M[1]) }
    }
}

fn edge_distance_m(city: &City, point: DVec2) -> f64 {
    let [low, high] = city.bounds().map(|corner| DVec3::from(corner).truncate());
    (point - low).min(high - point).min_element()
}
