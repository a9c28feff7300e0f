//! Finds where the tubes of lanes overlap. It goes by their shapes alone, so it holds for lanes that
//! an author gave to no junction, or to different ones.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec2;
use throng_layouts::set_bits;

use super::parking;
use super::tubes::{Bounds, Line, Span};
use crate::Kind;
use crate::city::cell::{Cell, LaneRow};
use crate::city::masks::{MAX_OVERLAPS, StretchTable};
use crate::city::rules::{LaneRule, Other, Overlap, Rules, Stretch};
use crate::city::{CELL_M, City, LaneId, LaneKind, masks, record};

/// Two places that one drives between in less than this are kept apart by following.
const IN_LINE_M: f32 = 16.0;
/// The cosine of the angle beyond which two lanes run against each other.
const HEAD_ON: f32 = -0.7;
/// Bounds the search for places in line, in lanes.
const MOST_IN_LINE: usize = 64;
/// How far a tube can reach out of its cell's box.
const REACH_M: f32 = 16.0;
/// A stop line is moved back by up to this, out of the way of turning buses.
const MOST_SETBACK_M: u8 = 14;
/// The side of the squares in which tubes are looked up.
const SQUARE_M: f32 = 24.0;

struct Tube {
    lane: LaneId,
    other: Other,
    spans: Range<usize>,
    /// A box round its spans, and the first square of that.
    bounds: Bounds,
    corner: [usize; 2],
    /// How far to its right its parking strip is, if it has one.
    strip_m: Option<f32>,
}

/// Working space: the tubes in and round one cell.
#[derive(Default)]
pub(super) struct Finder {
    line: Line,
    tubes: Vec<Tube>,
    spans: Vec<Span>,
    /// For each square, the tubes whose boxes reach into it: people's, then vehicles'.
    squares: Vec<[Vec<u32>; 2]>,
    low: Vec2,
    across: [usize; 2],
    /// The lanes before and after the one in hand, each with what turns its offsets into that one's.
    in_line: Vec<(LaneId, f32)>,
    /// The tubes that the lane in hand meets, with its metres that do.
    met: Vec<(u32, [u128; 3])>,
    words: Vec<u16>,
    stretches: StretchTable,
}

/// What a cell gains from the search.
pub(super) struct Found {
    /// Its rows and their records, which are now whole.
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
            self.list(city, LaneId::new(cell.id, index), &mut rule, &mut overlaps);
            overlaps.truncate(MAX_OVERLAPS);
            rule.has_neighbour = row.kind == LaneKind::Road && self.has_neighbour(city, index);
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

    /// Lays the tubes of the cell's own lanes, in order, and of those that come near its box.
    fn gather(&mut self, city: &City, cell: &Cell) {
        let origin = cell.origin.truncate();
        let (low, high) = (cell.low.truncate() - REACH_M, cell.high.truncate() + REACH_M);
        self.low = low;
        self.across = ((high - low) / SQUARE_M).to_array().map(|squares| squares as usize + 1);
        self.squares.iter_mut().flatten().for_each(Vec::clear);
        self.squares
            .resize(self.squares.len().max(self.across[0] * self.across[1]), <_>::default());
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
                if tracks.any(|track| {
                    is_near(track.point(0.0, 0.0).truncate(), track.point(1.0, 0.0).truncate())
                }) {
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
        let [corner, last] = self.squares_of(bounds);
        for row in corner[1]..=last[1] {
            for column in corner[0]..=last[0] {
                self.squares[row * self.across[0] + column][usize::from(other == Other::Road)]
                    .push(self.tubes.len() as u32);
            }
        }
        let (spans, strip_m) = (first..self.spans.len(), parking::right_m(city, lane));
        self.tubes.push(Tube { lane, other, spans, bounds, corner, strip_m });
    }

    /// The first and the last of the squares that a box reaches into.
    #[inline]
    fn squares_of(&self, Bounds { low, high }: Bounds) -> [[usize; 2]; 2] {
        let square = |point: Vec2| {
            let place = (point - self.low) / SQUARE_M;
            [(place.x as usize).min(self.across[0] - 1), (place.y as usize).min(self.across[1] - 1)]
        };
        [square(low), square(high)]
    }

    /// Calls `each` once for every tube that shares a square with a box: vehicles', and people's if wanted.
    #[inline]
    fn for_tubes_round(
        &self,
        bounds: Bounds,
        with_people: bool,
        mut each: impl FnMut(usize, &Tube),
    ) {
        let [first, last] = self.squares_of(bounds);
        for row in first[1]..=last[1] {
            for column in first[0]..=last[0] {
                for list in
                    &self.squares[row * self.across[0] + column][usize::from(!with_people)..]
                {
                    for &index in list {
                        let tube = &self.tubes[index as usize];
                        // Of the squares that the two share, the first sees to them.
                        if tube.corner[0].max(first[0]) == column
                            && tube.corner[1].max(first[1]) == row
                        {
                            each(index as usize, tube);
                        }
                    }
                }
            }
        }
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
                if self.in_line.len() > MOST_IN_LINE * (2 - usize::from(is_onward)) {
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

    /// Finds the tubes that one of the cell's own lanes meets.
    fn meet(&mut self, city: &City, index: usize) {
        let (mut met, is_driven) =
            (std::mem::take(&mut self.met), self.tubes[index].other == Other::Road);
        met.clear();
        self.in_line.clear();
        if is_driven {
            self.find_in_line(city, self.tubes[index].lane);
        }
        let own = &self.tubes[index];
        self.for_tubes_round(own.bounds, is_driven, |other, tube| {
            if other != index && own.bounds.meets(tube.bounds) && met.len() < MAX_OVERLAPS {
                let bits = self.metres_near(city, own, tube);
                if bits[2] != 0 {
                    met.push((other as u32, bits));
                }
            }
        });
        self.met = met;
    }

    /// The metres of a tube's lane at which it touches another tube, by how many of the two are buses.
    fn metres_near(&self, city: &City, own: &Tube, other: &Tube) -> [u128; 3] {
        let first = self.in_line.iter().position(|&(lane, _)| lane == other.lane);
        let in_line = first.map_or(&[][..], |first| &self.in_line[first..]);
        // A U-turn may join the two ways of a street, but neither follows the other.
        let are_roads = first.is_some()
            && [own, other].iter().all(|tube| city.lane_row(tube.lane).kind == LaneKind::Road);
        let (others, mut bits) = (&self.spans[other.spans.clone()], [0; 3]);
        for own in self.spans[own.spans.clone()].iter().filter(|own| own.bounds.meets(other.bounds))
        {
            // Testing them all at once spares a branch for each, which could not be guessed.
            for chunk in others.chunks(64) {
                let hits = chunk
                    .iter()
                    .rev()
                    .fold(0, |hits, span| hits << 1 | u64::from(own.bounds.meets(span.bounds)));
                for span in set_bits(hits).map(|index| &chunk[index]) {
                    if own.metres & !bits[0] == 0 {
                        break;
                    }
                    let is_in_line = |&(lane, start_m): &(LaneId, f32)| {
                        lane == other.lane
                            && (start_m + span.offsets_m[0] - own.offsets_m[1])
                                .max(own.offsets_m[0] - start_m - span.offsets_m[1])
                                < IN_LINE_M
                    };
                    let meets_head_on = are_roads && own.direction.dot(span.direction) < HEAD_ON;
                    if meets_head_on || !in_line.iter().any(is_in_line) {
                        let ([car, bus], [other_car, other_bus]) = (own.radius_m, span.radius_m);
                        let reaches_m = [
                            car + other_car,
                            (car + other_bus).max(bus + other_car),
                            bus + other_bus,
                        ];
                        own.add_within(span, reaches_m, &mut bits);
                    }
                }
            }
        }
        bits
    }

    /// The metres of a lane at which a car in its strip would touch a tube, or a car in another strip.
    fn crowded(&self, index: usize, right_m: f32) -> u128 {
        let mut bits = [0; 3];
        for own in &self.spans[self.tubes[index].spans.clone()] {
            let own = own.beside(right_m, parking::RADIUS_M);
            let search = own.beside(0.0, parking::SEARCH_M).bounds;
            self.for_tubes_round(search, true, |other, tube| {
                let spans =
                    if search.meets(tube.bounds) { &self.spans[tube.spans.clone()] } else { &[] };
                for span in spans.iter().filter(|span| search.meets(span.bounds)) {
                    let strip_m = tube.strip_m.filter(|_| other != index);
                    let strip = strip_m.map(|right_m| span.beside(right_m, parking::RADIUS_M));
                    for span in
                        strip.iter().chain([span]).filter(|span| own.bounds.meets(span.bounds))
                    {
                        own.add_within(
                            span,
                            [0.0, 0.0, parking::RADIUS_M + span.radius_m[1]],
                            &mut bits,
                        );
                    }
                }
            });
        }
        bits[2]
    }

    /// Whether another road runs the same way beside the middle of the longest span of a lane.
    fn has_neighbour(&self, city: &City, index: usize) -> bool {
        let spans = self.spans[self.tubes[index].spans.clone()].iter();
        let Some(own) = spans.max_by(|a, b| a.level_m.total_cmp(&b.level_m)) else { return false };
        let ([first, last], mut is_found) = (self.squares_of(own.bounds), false);
        let shares_square = |span: &Span| {
            let [low, high] = self.squares_of(span.bounds);
            (0..2).all(|axis| low[axis] <= last[axis] && first[axis] <= high[axis])
        };
        self.for_tubes_round(own.bounds, false, |other, tube| {
            is_found = is_found
                || (other != index
                    && city.lane_row(tube.lane).kind == LaneKind::Road
                    && self.spans[tube.spans.clone()]
                        .iter()
                        .any(|span| own.runs_beside(span) && shares_square(span)));
        });
        is_found
    }

    /// Lists what was met as overlaps, but for the start of a fork, where vehicles follow each other.
    fn list(&mut self, city: &City, lane: LaneId, rule: &mut LaneRule, all: &mut Vec<Overlap>) {
        let before = |lane: LaneId| city.previous_lanes(lane).next();
        let tubes = &self.tubes;
        self.met.sort_unstable_by_key(|&(tube, _)| {
            (tubes[tube as usize].other, tubes[tube as usize].lane)
        });
        for &(tube, bits) in &self.met {
            let (other, mut left) = (&tubes[tube as usize], bits[2]);
            let is_fork = before(lane).is_some() && before(lane) == before(other.lane);
            while let Some(run) = Stretch::first_run(left) {
                left &= !run.bits();
                let stretches = bits.map(|bits| Stretch::round(bits & run.bits()));
                if is_fork && run.0 == 0 {
                    rule.parted_m =
                        [0, 1, 2].map(|buses| rule.parted_m[buses].max(stretches[buses].1));
                } else {
                    all.push(Overlap { lane: other.lane, stretches, other: other.other });
                }
            }
        }
    }
}

/// The metres of a lane on which a car, and a bus, would be in somebody's way.
fn keep_clear(cell: &Cell, index: usize, overlaps: &[Overlap]) -> [u128; 2] {
    let row = &cell.lanes[index];
    let end = row.length_m.ceil() as u8;
    let mut bits = [0; 2];
    for overlap in overlaps.iter().filter(|overlap| overlap.other != Other::Footway) {
        let [cars, mixed, buses] = overlap.stretches;
        let is_setback = overlap.other == Other::Road
            && mixed.1 + 1 >= end
            && mixed.1 - mixed.0 <= MOST_SETBACK_M;
        bits[0] |= if is_setback { mixed.bits() } else { cars.bits() };
        bits[1] |= buses.bits();
    }
    let is_box =
        (row.kind == LaneKind::Connector && bits[0] != 0) || cell.profile(index).signal_group != 0;
    if is_box && row.kind == LaneKind::Connector {
        return [Stretch(0, end).bits(); 2];
    }
    bits.map(|bits| bits | u128::from(is_box))
}
