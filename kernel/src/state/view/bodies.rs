//! The host's bodies and the observers' own, listed by the cells whose members can meet them.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use super::sight::level_facing;
use crate::state::junctions::manoeuvres::MAX_MANOEUVRES;
use crate::{Body, City, Handle, Input, Limits, Locomotion, Observer, ParkedCar, Target};

/// A body is listed for every cell whose lanes come this near: as far as a driver looks in town.
const REACH_M: f32 = 70.0;
/// The maximum number of cells within reach of the largest body.
const MAX_CELLS: usize = 9;
/// A body further above or below than this is on another level.
const HEADROOM_M: f32 = 3.0;
/// The maximum number of trailers of off-lane vehicles that count as bodies.
pub(crate) const MAX_LOOSE_TRAILERS: usize = 128;
pub(crate) const MAX_SLOPE: f32 = 0.15;
/// An observer slower than this is assumed to face the same way as its camera.
const MIN_HEADING_SPEED_MPS: f32 = 0.5;

/// A body that extends no further than this from its centre is treated as a person.
pub(crate) const MAX_PERSON_HALF_M: f32 = 0.5;
/// Below these speeds a body is not dangerous. The second applies to people.
const MIN_DANGEROUS_MPS: f32 = 0.5;
const MIN_RUNNING_MPS: f32 = 2.5;

pub(crate) fn target_of(observer: &Observer, index: u64) -> Target {
    Target::observer(if observer.id == 0 { index } else { observer.id })
}

/// A body as motion reads it.
#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Solid {
    /// The body's loose stub, or null.
    pub stub: Handle,
    pub position: DVec3,
    /// The direction of its length, as a unit vector.
    pub along: Vec2,
    /// Half its length and half its width.
    pub half_m: Vec2,
    pub velocity: Vec2,
}

impl Solid {
    fn of_body(body: &Body) -> Self {
        let (sine, cosine) = libm::sincosf(body.heading);
        Self {
            stub: Handle::NULL,
            position: body.position.into(),
            along: Vec2::new(cosine, sine),
            half_m: Vec2::new(body.length_m, body.width_m) / 2.0,
            velocity: Vec3::from(body.velocity).xy(),
        }
    }

    pub fn of_parked(car: &ParkedCar) -> Self {
        let &ParkedCar { position, heading, length_m, width_m, .. } = car;
        Self::of_body(&Body { position, velocity: [0.0; 3], heading, length_m, width_m })
    }

    fn of_observer(observer: &Observer) -> Option<Self> {
        let velocity = Vec3::from(observer.velocity).xy();
        let moves = velocity.length() >= MIN_HEADING_SPEED_MPS;
        (observer.locomotion != Locomotion::Flying && observer.body_m != [0.0; 2]).then(|| Self {
            stub: Handle::NULL,
            position: observer.position.into(),
            along: if moves { velocity.normalize() } else { level_facing(observer) },
            half_m: Vec2::from(observer.body_m) / 2.0,
            velocity,
        })
    }

    #[inline]
    pub fn is_person(&self) -> bool {
        self.half_m.max_element() <= MAX_PERSON_HALF_M
    }

    fn is_dangerous(&self) -> bool {
        let min_mps = if self.is_person() { MIN_RUNNING_MPS } else { MIN_DANGEROUS_MPS };
        self.velocity.length_squared() > min_mps * min_mps
    }

    /// Whether it can obstruct a member at height `z`.
    #[inline]
    pub fn is_level_with(&self, z: f32) -> bool {
        (self.position.z as f32 - z).abs() < HEADROOM_M
    }

    /// Whether it may be on the same street as a distant point, allowing for the street's slope.
    pub fn is_on_street_of(&self, point: DVec3) -> bool {
        let way = (self.position - point).as_vec3();
        way.z.abs() < HEADROOM_M.max(MAX_SLOPE * way.xy().length())
    }

    /// How far it extends from its centre along a unit vector.
    #[inline]
    pub fn reach_m(&self, direction: Vec2) -> f32 {
        self.half_m.x * self.along.dot(direction).abs()
            + self.half_m.y * self.along.perp_dot(direction).abs()
    }
}

/// One body in the list of one cell.
#[derive(Clone, Copy, Debug, Persist)]
struct Entry {
    cell: u32,
    solid: u32,
    /// The cell's next entry plus one, or zero.
    next: u32,
}

#[derive(Debug, Default, Persist)]
pub(crate) struct Bodies {
    /// The input's bodies, then the observers', then the loose stubs.
    solids: Vec<Solid>,
    /// Where each of the first two groups ends.
    ends: [u32; 2],
    /// The solids that the host moves fast enough to be a danger, with their indices.
    movers: Vec<(Target, u32)>,
    entries: Vec<Entry>,
    /// For each cell, its first entry plus one, or zero.
    firsts: Vec<u32>,
}

impl Bodies {
    pub fn reserve(&mut self, city: &City, limits: &Limits) {
        let max = (limits.bodies + limits.observers + limits.hosted) as usize
            + MAX_MANOEUVRES
            + MAX_LOOSE_TRAILERS;
        reserve_total(&mut self.solids, max);
        reserve_total(&mut self.movers, max);
        reserve_total(&mut self.entries, max * MAX_CELLS);
        self.firsts.resize(city.cells.len(), 0);
    }

    /// Replaces the bodies with this step's. Each loose stub comes with whether the host moves it.
    /// A body that `rides` in a vehicle is not an obstacle.
    pub fn take(
        &mut self,
        city: &City,
        input: &Input,
        loose: impl Iterator<Item = (Solid, bool)>,
        rides: impl Fn(&Solid) -> bool,
    ) {
        self.entries.drain(..).for_each(|entry| self.firsts[entry.cell as usize] = 0);
        self.solids.clear();
        self.movers.clear();
        for (solid, index) in input.bodies.iter().map(Solid::of_body).zip(0..) {
            self.add(city, solid, Some(Target::body(index)), !(solid.is_person() && rides(&solid)));
        }
        self.ends[0] = self.solids.len() as u32;
        for (observer, index) in input.observers.iter().zip(0..) {
            let Some(solid) = Solid::of_observer(observer) else { continue };
            let mover =
                (!observer.is_harmless && !observer.cut).then(|| target_of(observer, index));
            self.add(city, solid, mover, !rides(&solid));
        }
        self.ends[1] = self.solids.len() as u32;
        for (solid, is_hosts) in loose {
            self.add(city, solid, is_hosts.then(|| Target::stub(solid.stub)), true);
        }
    }

    fn add(&mut self, city: &City, solid: Solid, mover: Option<Target>, is_in_street: bool) {
        let number = self.solids.len() as u32;
        self.solids.push(solid);
        if !is_in_street {
            return;
        }
        self.movers.extend(mover.filter(|_| solid.is_dangerous()).map(|target| (target, number)));
        let reach_m = REACH_M + solid.half_m.length();
        for (cell, _) in city.cells_within(solid.position.xy(), reach_m.into()) {
            let next = self.firsts[cell];
            self.entries.push(Entry { cell: cell as u32, solid: number, next });
            self.firsts[cell] = self.entries.len() as u32;
        }
    }

    /// Whether each cell's list starts with an entry of that cell, and links only to earlier
    /// entries.
    pub fn is_sound(&self, city: &City) -> bool {
        let is_linked = |(index, entry): (usize, &Entry)| {
            (entry.cell as usize) < self.firsts.len()
                && (entry.solid as usize) < self.solids.len()
                && entry.next as usize <= index
        };
        let is_own = |(&first, cell): (&u32, u32)| {
            first == 0 || self.entries.get(first as usize - 1).is_some_and(|it| it.cell == cell)
        };
        self.firsts.len() == city.cells.len()
            && self.ends[0] <= self.ends[1]
            && self.ends[1] as usize <= self.solids.len()
            && self.movers.iter().all(|&(_, solid)| (solid as usize) < self.solids.len())
            && self.entries.iter().enumerate().all(is_linked)
            && self.firsts.iter().zip(0..).all(is_own)
    }

    pub fn all(&self) -> &[Solid] {
        &self.solids
    }

    /// The input's body at an index.
    pub fn given(&self, index: u64) -> Option<&Solid> {
        self.solids[..self.ends[0] as usize].get(usize::try_from(index).ok()?)
    }

    /// The observers, and the input's bodies that are people.
    pub fn passengers(&self) -> impl Iterator<Item = &Solid> {
        let (given, observers) =
            self.solids[..self.ends[1] as usize].split_at(self.ends[0] as usize);
        observers.iter().chain(given.iter().filter(|solid| solid.is_person()))
    }

    /// The stubs that hold no lane.
    pub fn loose(&self) -> &[Solid] {
        &self.solids[self.ends[1] as usize..]
    }

    /// The bodies that the host moves fast enough to be a danger.
    pub fn movers(&self) -> impl Iterator<Item = (Target, &Solid)> {
        self.movers.iter().map(|&(target, solid)| (target, &self.solids[solid as usize]))
    }

    /// Each body with the index of each cell that lists it.
    pub fn by_cell(&self) -> impl Iterator<Item = (usize, &Solid)> {
        self.entries.iter().map(|entry| (entry.cell as usize, &self.solids[entry.solid as usize]))
    }

    /// The bodies within a driver's sight of the cell with this index.
    #[inline]
    pub fn near(&self, cell: usize) -> impl Iterator<Item = &Solid> {
        let entry = |link: u32| link.checked_sub(1).map(|index| &self.entries[index as usize]);
        std::iter::successors(entry(self.firsts[cell]), move |last| entry(last.next))
            .map(|entry| &self.solids[entry.solid as usize])
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.solids)
            + allocated_bytes(&self.entries)
            + allocated_bytes(&self.movers)
            + allocated_bytes(&self.firsts)
    }
}
