//! Checks on a frame from outside. They see only what a host would draw.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::{Kind, Stub, World};

/// Members further apart in height are on different levels.
const LEVEL_M: f64 = 2.0;
/// Longer than any two vehicles reach together.
const SQUARE_M: f64 = 13.0;
/// A vehicle slower than this is not driving through anybody.
const MOVING_MPS: f32 = 0.5;
const CLOSE_M: f64 = 0.3;

/// A vehicle seen from above.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub middle: DVec2,
    pub along: DVec2,
    pub half_m: DVec2,
}

impl Footprint {
    pub fn of(world: &World, stub: &Stub) -> Self {
        Self {
            middle: DVec3::from(stub.position).xy(),
            along: DVec2::from_angle(stub.heading.into()),
            half_m: DVec2::from(world.config().driving.size_m(stub.look).map(f64::from)) / 2.0,
        }
    }

    pub fn corners(&self) -> [DVec2; 4] {
        [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
            .map(|signs| self.middle + self.along.rotate(self.half_m * DVec2::from(signs)))
    }

    fn inside(&self, point: DVec2) -> DVec2 {
        DVec2::new(self.along.dot(point - self.middle), self.along.perp_dot(point - self.middle))
    }

    fn holds(&self, point: DVec2) -> bool {
        self.inside(point).abs().cmplt(self.half_m).all()
    }

    /// Whether all of another lies beyond one of its sides.
    fn shuts_out(&self, other: &Self) -> bool {
        let corners = other.corners().map(|corner| self.inside(corner));
        (0..2).any(|axis| {
            corners.iter().all(|corner| corner[axis] >= self.half_m[axis])
                || corners.iter().all(|corner| corner[axis] <= -self.half_m[axis])
        })
    }
}

/// What is wrong in one frame, as places in its list of stubs.
#[derive(Default)]
pub struct Faults {
    pub overlaps: Vec<[usize; 2]>,
    /// A moving vehicle, and somebody whose middle is inside it.
    pub run_over: Vec<[usize; 2]>,
    /// The people who have another within 0.3 m.
    pub close: usize,
}

struct Squares<'a> {
    stubs: &'a [Stub],
    side_m: f64,
    lists: HashMap<[i64; 2], Vec<usize>>,
}

impl<'a> Squares<'a> {
    fn of(stubs: &'a [Stub], kind: Kind, side_m: f64) -> Self {
        let mut squares = Self { stubs, side_m, lists: HashMap::new() };
        for (index, stub) in stubs.iter().enumerate().filter(|(_, stub)| stub.kind == kind) {
            squares.lists.entry(squares.square(stub)).or_default().push(index);
        }
        squares
    }

    fn square(&self, stub: &Stub) -> [i64; 2] {
        [0, 1].map(|axis| (stub.position[axis] / self.side_m).floor() as i64)
    }

    fn round(&self, stub: &'a Stub) -> impl Iterator<Item = usize> {
        let [x, y] = self.square(stub);
        let lists =
            (0..9).filter_map(move |near| self.lists.get(&[x + near % 3 - 1, y + near / 3 - 1]));
        let is_level =
            |&other: &usize| (self.stubs[other].position[2] - stub.position[2]).abs() < LEVEL_M;
        lists.flatten().copied().filter(is_level)
    }
}

pub fn find_faults(world: &World, stubs: &[Stub]) -> Faults {
    let (vehicles, people) = (
        Squares::of(stubs, Kind::Vehicle, SQUARE_M),
        Squares::of(stubs, Kind::Person, SQUARE_M / 2.0),
    );
    let place = |index: usize| DVec3::from(stubs[index].position).xy();
    let mut faults = Faults::default();
    for (index, stub) in stubs.iter().enumerate() {
        if stub.kind == Kind::Person {
            let is_close =
                |other: usize| other != index && place(other).distance(place(index)) < CLOSE_M;
            faults.close += usize::from(people.round(stub).any(is_close));
            continue;
        }
        let own = Footprint::of(world, stub);
        for other in vehicles.round(stub).filter(|&other| other > index) {
            let theirs = Footprint::of(world, &stubs[other]);
            if !own.shuts_out(&theirs) && !theirs.shuts_out(&own) {
                faults.overlaps.push([index, other]);
            }
        }
        let under = people
            .round(stub)
            .filter(|&person| stub.speed_mps > MOVING_MPS && own.holds(place(person)));
        faults.run_over.extend(under.map(|person| [index, person]));
    }
    faults
}
