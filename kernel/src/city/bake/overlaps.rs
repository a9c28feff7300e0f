//! Finds where the [tubes](super::tubes) of lanes overlap. It uses only their shapes, so it also
//! works for lanes that the author assigned to no junction, or to different junctions.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec2;
use throng_layouts::set_bits;

use super::pairs::{self, Pair};
use super::parking;
use super::squares::{Squares, for_each_where};
use super::tubes::{Bounds, FourBounds, Line, Span};
use crate::Kind;
use crate::city::cell::{Cell, LaneRow, to_metres};
use crate::city::masks::{MAX_OVERLAPS, StretchTable};
use crate::city::rules::{LaneRule, Other, Overlap, Rules, Stretch};
use crate::city::{CELL_M, City, LaneId, LaneKind, RightOfWay, masks, record};

/// Vehicles less than this far apart along a route are kept apart by car following.
const IN_LINE_M: f32 = 16.0;
/// The cosine of the angle beyond which two lanes count as opposing.
const HEAD_ON: f32 = -0.7;
/// The maximum number of lanes searched along a route.
const MAX_IN_LINE: usize = 64;
/// How far a tube can extend outside its cell's bounding box.
const REACH_M: f32 = 16.0;
/// A stop line is moved back by up to this, out of the way of turning buses.
const MAX_SETBACK_M: u8 = 14;
/// Cars that would touch at two places this far apart can stop and pass each other in between.
const PASSING_PLACE_M: u8 = 12;
/// A connector that turns by more than this may swing across other connectors of its fork. It is
/// 110 degrees, where 65,536 is a full turn.
const LOOP_TURN: u16 = 20_025;
/// How many pairs of spans are collected before they are tested.
const PAIRS_AT_ONCE: usize = 512;
/// Enough bits to number the tubes of a cell and all its neighbours.
const PLACE_BITS: u32 = 24;

struct Tube {
    lane: LaneId,
    other: Other,
    spans: Range<usize>,
    /// The bounding box of the spans.
    bounds: Bounds,
    is_road: bool,
    is_loop: bool,
    /// The first of the lanes that lead to this lane.
    before: Option<LaneId>,
    /// The offset of the lane's parking strip to the right, if it has one.
    strip_m: Option<f32>,
}

/// Scratch space: the tubes in and round one cell.
#[derive(Default)]
pub(super) struct Finder {
    line: Line,
    tubes: Vec<Tube>,
    spans: Vec<Span>,
    squares: Squares,
    /// The tubes near the current lane.
    near: Vec<u32>,
    /// The bounding boxes of the current lane's spans.
    boxes: Vec<FourBounds>,
    pairs: Vec<Pair>,
    /// For each tube in `near`, the metres of the current lane that touch it.
    touching: Vec<[u128; 3]>,
    /// The lanes before and after the current lane, each with the shift that converts its offsets
    /// to the current lane's.
    in_line: Vec<(LaneId, f32)>,
    /// The shifts from `in_line` that belong to one other lane.
    starts_m: Vec<f32>,
    /// The tubes that the current lane touches. Each is an index into `near`, with the kind and id
    /// of the tube's lane in the higher bits as a sort key.
    met: Vec<u64>,
    words: Vec<u16>,
    stretches: StretchTable,
}

/// The results of the search for one cell.
pub(super) struct Found {
    /// The cell's lane rows and their records, which are now complete.
    lanes: Vec<LaneRow>,
    words: Vec<u16>,
    stretches: Arc<[[Stretch; 3]]>,
    rules: Rules,
}

impl Found {
    pub fn store(self, cell: &mut Cell) {
        Found {
            lanes: cell.lanes,
            words: cell.words,
            stretches: cell.stretches,
            rules: cell.rules,
        } = self;
    }
}

impl Finder {
    pub fn search(&mut self, city: &City, cell: &Cell) -> Found {
        self.gather(city, cell);
        self.words.clear();
        let (mut lanes, mut rules, mut overlaps) =
            (cell.lanes.clone(), Rules::default(), Vec::new());
        rules.distinct.reserve_exact(lanes.len());
        for (index, row) in lanes.iter_mut().enumerate() {
            let mut rule = LaneRule::default();
            overlaps.clear();
            self.meet(city, index);
            self.list(index, &mut rule, &mut overlaps);
            overlaps.truncate(MAX_OVERLAPS);
            if row.kind == LaneKind::Road {
                (rule.has_neighbour, rule.is_inner) = self.neighbours(city, index);
                rule.is_inner &= !cell.is_cycleway(index);
            }
            if row.kind.traveller() == Kind::Vehicle {
                rule.barred = !cell.profile(index).modes;
            }
            rules.distinct.push(rule);

            let head = &cell.words[row.first_word as usize..row.head_end()];
            row.first_word = self.words.len() as u32;
            self.words.extend(head);
            if row.kind.traveller() == Kind::Vehicle {
                record::write_keep_clear(keep_clear(cell, index, &overlaps), &mut self.words);
            }
            row.mask_count = masks::write(cell.id, &overlaps, &mut self.stretches, &mut self.words);
            if let Some(right_m) = self.tubes[index].strip_m {
                rules.strips.extend(parking::strip(cell, index, self.crowded(index, right_m)));
            }
        }
        Found { lanes, words: self.words.clone(), stretches: self.stretches.take(), rules }
    }

    /// Builds the tubes of the cell's own lanes, in order, and then those of lanes near its
    /// bounding box.
    fn gather(&mut self, city: &City, cell: &Cell) {
        let origin = cell.origin.truncate();
        let (low, high) = (cell.low.truncate() - REACH_M, cell.high.truncate() + REACH_M);
        self.squares.reset(low, high);
        self.tubes.clear();
        self.spans.clear();
        let around = city.cells_within(origin, 1.5 * CELL_M).map(|(_, other)| other);
        for home in [cell].into_iter().chain(around.filter(|other| other.id != cell.id)) {
            let shift = cell.local(home.origin.truncate());
            let is_near = |from: Vec2, to: Vec2| {
                (from.min(to) + shift).cmple(high).all() && (from.max(to) + shift).cmpge(low).all()
            };
            if !is_near(home.low.truncate(), home.high.truncate()) {
                continue;
            }
            for (index, row) in home.lanes.iter().enumerate() {
                let mut tracks = home.fragments.track[row.fragments()].iter();
                let flat = |point| to_metres(point).truncate();
                if tracks.any(|track| is_near(flat(track.start), flat(track.end))) {
                    self.add(city, LaneId::new(home.id, index), cell);
                }
            }
        }
    }

    fn add(&mut self, city: &City, lane: LaneId, cell: &Cell) {
        let (first, row) = (self.spans.len(), city.lane_row(lane));
        if row.is_admitted() {
            self.line.lay(city, lane, cell.origin.truncate(), &mut self.spans);
        }
        let other = match row.kind {
            LaneKind::Road | LaneKind::Connector => Other::Road,
            LaneKind::Crossing => Other::Crossing,
            LaneKind::Footway | LaneKind::Steps => Other::Footway,
        };
        let bounds =
            self.spans[first..].iter().fold(Bounds::NONE, |all, span| all.and(span.bounds));
        self.squares.add(self.tubes.len(), bounds, other == Other::Road);
        let (spans, strip_m) = (first..self.spans.len(), parking::right_m(city, lane));
        let (is_road, before) = (row.kind == LaneKind::Road, city.previous_lanes(lane).next());
        let tracks = &city.cell(lane.cell()).fragments.track[row.fragments()];
        let turn = tracks[tracks.len() - 1].heading.wrapping_sub(tracks[0].heading) as i16;
        let is_loop = row.kind == LaneKind::Connector && turn.unsigned_abs() > LOOP_TURN;
        self.tubes.push(Tube { lane, other, spans, bounds, is_road, is_loop, before, strip_m });
    }

    fn find_in_line(&mut self, city: &City, lane: LaneId) {
        self.in_line.clear();
        let length_m = city.lane_row(lane).length_m;
        for is_onward in [true, false] {
            let mut next = self.in_line.len();
            self.in_line.push((lane, 0.0));
            while let Some(&(last, start_m)) = self.in_line.get(next) {
                let (cell, row) = (city.cell(last.cell()), city.lane_row(last));
                let end_m = start_m + row.length_m;
                next += 1;
                if self.in_line.len() > MAX_IN_LINE * (2 - usize::from(is_onward)) {
                    break;
                } else if is_onward && end_m - length_m < IN_LINE_M {
                    self.in_line.extend(cell.next_lanes(row).map(|lane| (lane, end_m)));
                } else if !is_onward && -start_m < IN_LINE_M {
                    let before = |lane| (lane, start_m - city.lane_row(lane).length_m);
                    self.in_line.extend(cell.previous_lanes(row).map(before));
                }
            }
        }
    }

    /// Finds the tubes that one of the cell's own lanes touches.
    fn meet(&mut self, city: &City, index: usize) {
        let Tube { lane, other, bounds, .. } = self.tubes[index];
        self.met.clear();
        self.touching.clear();
        self.in_line.clear();
        self.squares.find(bounds, other == Other::Road, |it| bounds.meets(it), &mut self.near);
        if other == Other::Road {
            self.find_in_line(city, lane);
        }
        let count = self.near.len();
        self.boxes.clear();
        self.boxes
            .extend(self.spans[self.tubes[index].spans.clone()].chunks(4).map(FourBounds::of));
        while self.touching.len() < count && self.met.len() < MAX_OVERLAPS {
            let first = self.touching.len();
            self.pairs.clear();
            while self.touching.len() < count && self.pairs.len() < PAIRS_AT_ONCE {
                let other = self.near[self.touching.len()] as usize;
                if other != index {
                    self.add_pairs(index, other);
                }
                self.touching.push([0; 3]);
            }
            pairs::add_touching(&self.spans, &self.pairs, &mut self.touching);
            for_each_where(
                &self.touching[first..],
                |bits| bits[2] != 0,
                |index| {
                    let place = first + index;
                    let Tube { other, lane, .. } = self.tubes[self.near[place] as usize];
                    self.met.push(
                        (other as u64) << 62 | u64::from(lane.0) << PLACE_BITS | place as u64,
                    );
                },
            );
        }
    }

    /// Collects the pairs of spans of two tubes whose boxes overlap, except spans that follow each
    /// other along a route.
    #[inline]
    fn add_pairs(&mut self, own: usize, other: usize) {
        let (own, other) = (&self.tubes[own], &self.tubes[other]);
        let result = self.touching.len() as u32;
        self.starts_m.clear();
        self.starts_m.extend(self.in_line.iter().filter(|it| it.0 == other.lane).map(|it| it.1));
        let follows = |span: &Span, theirs: &Span| {
            let is_in_line = |start_m: &f32| {
                start_m + theirs.offsets_m[0] - span.offsets_m[1] < IN_LINE_M
                    && span.offsets_m[0] - start_m - theirs.offsets_m[1] < IN_LINE_M
            };
            // A U-turn may join the two directions of a street, but neither follows the other.
            // Two steep roads double back in the same way, one above the other.
            let doubles_back = || {
                span.direction.dot(theirs.direction) < HEAD_ON
                    || (span.is_steep() && theirs.is_steep())
            };
            self.starts_m.iter().any(is_in_line)
                && !(own.is_road && other.is_road && doubles_back())
        };
        // One word of hits covers four of this tube's spans against sixteen of the other's.
        for (boxes, first_own) in self.boxes.iter().zip((own.spans.start..).step_by(4)) {
            let chunks = self.spans[other.spans.clone()].chunks(16);
            for (chunk, first_other) in chunks.zip((other.spans.start..).step_by(16)) {
                let meeting = chunk.iter().rev().map(|theirs| boxes.meeting(theirs.bounds));
                for bit in set_bits(meeting.fold(0, |hits, four| hits << 4 | u64::from(four))) {
                    let (own, other) = (first_own + bit % 4, first_other + bit / 4);
                    if self.starts_m.is_empty() || !follows(&self.spans[own], &self.spans[other]) {
                        self.pairs.push(Pair { own: own as u32, other: other as u32, result });
                    }
                }
            }
        }
    }

    /// The metres of a lane at which a car in its parking strip would touch a tube, or a car in
    /// another strip.
    fn crowded(&mut self, index: usize, right_m: f32) -> u128 {
        let mut bits = [0; 3];
        for own in &self.spans[self.tubes[index].spans.clone()] {
            let own = own.beside(right_m, parking::RADIUS_M);
            let search = own.beside(0.0, parking::SEARCH_M).bounds;
            self.squares.find(search, true, |it| search.meets(it), &mut self.near);
            for &other in &self.near {
                let tube = &self.tubes[other as usize];
                let strip_m = tube.strip_m.filter(|_| other as usize != index);
                for span in
                    self.spans[tube.spans.clone()].iter().filter(|it| search.meets(it.bounds))
                {
                    let strip = strip_m.map(|right_m| span.beside(right_m, parking::RADIUS_M));
                    for span in strip.iter().chain([span]).filter(|it| own.bounds.meets(it.bounds))
                    {
                        let reach_m = parking::RADIUS_M + span.radius_m[1];
                        own.add_within(span, [0.0, 0.0, reach_m], &mut bits);
                    }
                }
            }
        }
        bits[2]
    }

    /// Whether another road lane runs in the same direction beside the middle of a lane's longest
    /// span, and whether one for motor vehicles does so on the kerb side.
    fn neighbours(&mut self, city: &City, index: usize) -> (bool, bool) {
        let spans = self.spans[self.tubes[index].spans.clone()].iter();
        let Some(own) = spans.max_by(|a, b| a.level_m.total_cmp(&b.level_m)) else {
            return (false, false);
        };
        let [first, last] = self.squares.covered(own.bounds);
        let shares_square = |span: &Span| {
            let [low, high] = self.squares.covered(span.bounds);
            (0..2).all(|axis| low[axis] <= last[axis] && first[axis] <= high[axis])
        };
        self.squares.find(own.bounds, false, |_| true, &mut self.near);
        let others = self.near.iter().filter(|&&other| other as usize != index);
        let roads = others.map(|&other| &self.tubes[other as usize]).filter(|tube| tube.is_road);
        let mut found = (false, false);
        for tube in roads {
            let is_cycleway = || city.cell(tube.lane.cell()).is_cycleway(tube.lane.index());
            for span in self.spans[tube.spans.clone()].iter().filter(|it| shares_square(it)) {
                if let Some(right_m) = own.way_to_beside(span) {
                    found = (true, found.1 || (right_m * city.kerb_side() > 0.0 && !is_cycleway()));
                }
            }
        }
        found
    }

    /// Converts the touched tubes to overlaps, except at the start of a fork, where vehicles follow
    /// each other.
    fn list(&mut self, index: usize, rule: &mut LaneRule, all: &mut Vec<Overlap>) {
        self.met.truncate(MAX_OVERLAPS);
        self.met.sort_unstable();
        let Tube { before, is_loop, .. } = self.tubes[index];
        for place in self.met.iter().map(|key| (key & ((1 << PLACE_BITS) - 1)) as usize) {
            let (other, bits) = (&self.tubes[self.near[place] as usize], self.touching[place]);
            let mut left = bits[2];
            let is_fork = before.is_some() && before == other.before;
            while let Some(run) = Stretch::first_run(left) {
                let run = if is_fork { run } else { until_passing_place(run, bits[0]) };
                left &= !run.bits();
                let within = |buses: usize| Stretch::round(bits[buses] & run.bits());
                let stretches = [within(0), within(1), run];
                let is_parting = is_fork && run.0 == 0;
                if is_parting {
                    rule.parted_m =
                        [0, 1, 2].map(|buses| rule.parted_m[buses].max(stretches[buses].1));
                }
                if !is_parting || is_loop || other.is_loop {
                    all.push(Overlap { lane: other.lane, stretches, other: other.other });
                }
            }
        }
    }
}

/// The part of a run up to the first long gap in `cars`, the metres on which cars touch. On a
/// narrow street, buses touch all along it, but cars only in the bends.
fn until_passing_place(run: Stretch, cars: u128) -> Stretch {
    let (mut left, mut last_m) = (cars & run.bits(), None);
    while let Some(next) = Stretch::first_run(left) {
        match last_m.replace(next.1) {
            Some(end_m) if next.0 - end_m >= PASSING_PLACE_M => return Stretch(run.0, end_m),
            _ => left &= !next.bits(),
        }
    }
    run
}

/// The metres of a lane on which a stopped car, and a stopped bus, would block other traffic.
fn keep_clear(cell: &Cell, index: usize, overlaps: &[Overlap]) -> [u128; 2] {
    let row = &cell.lanes[index];
    let end = row.length_m.ceil() as u8;
    let mut bits = [0; 2];
    for overlap in overlaps.iter().filter(|overlap| overlap.other != Other::Footway) {
        let [cars, mixed, buses] = overlap.stretches;
        let is_setback = overlap.other == Other::Road
            && mixed.1 + 1 >= end
            && mixed.1 - mixed.0 <= MAX_SETBACK_M;
        bits[0] |= if is_setback { mixed.bits() } else { cars.bits() };
        bits[1] |= buses.bits();
    }
    let profile = cell.profile(index);
    let is_box = (row.kind == LaneKind::Connector && bits[0] != 0)
        || profile.signal_group != 0
        || profile.right_of_way == RightOfWay::Stop;
    if is_box && row.kind == LaneKind::Connector {
        return [Stretch(0, end).bits(); 2];
    }
    bits.map(|bits| bits | u128::from(is_box))
}
