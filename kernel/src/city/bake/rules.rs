//! Adds the traffic rules to a packed city: overlaps, signals, right of way, bus stops and dot
//! speeds.

use super::graph::only;
use super::overlaps::Finder;
use super::{parallel, signals};
use crate::Kind;
use crate::base::classes::Modes;
use crate::city::cell::Link;
use crate::city::rules::{LARGEST_M, LaneRule, Other, Stretch};
use crate::city::{City, LaneId, LaneKind, RightOfWay, SignalProgram, WorkPointKind};

/// A bus stop belongs to the nearest road lane within this distance.
const BUS_STOP_REACH_M: f64 = 9.0;
/// The average time that a vehicle loses in daytime traffic: at a signal; where it must take turns
/// with others, by stopping, waiting and pulling away; and at a crossing.
const SIGNAL_DELAY_SECONDS: f32 = 18.0;
const TURNS_DELAY_SECONDS: f32 = 15.0;
const CROSSING_DELAY_SECONDS: f32 = 4.0;
/// The minimum dot speed, so that dots one headway apart stay a car's length apart.
const MIN_DOT_MPS: f32 = 3.5;
/// A smaller turn counts as straight on. It is 30 degrees, where 65,536 is a full turn.
const STRAIGHT_TURN: i16 = 5461;

/// Lanes merge at speed into a lane whose limit is at least `MERGING_MPS`, if they run straight for
/// `MERGING_M`.
const MERGING_MPS: f32 = 13.5;
const MERGING_M: f32 = 30.0;

pub(super) fn add(city: &mut City, programs: &[SignalProgram]) {
    let found =
        parallel::map_with(&city.cells, |finder: &mut Finder, cell| finder.search(city, cell));
    parallel::update(&mut city.cells, found, |cell, found| found.store(cell));
    signals::add(city, programs);
    let derived = parallel::map(&city.cells, |cell| {
        let lanes = cell.lanes_of(Kind::Vehicle);
        let lanes = lanes.map(|lane| LaneId::new(cell.id, lane));
        lanes
            .map(|lane| {
                (
                    lane,
                    gives_way(city, lane),
                    merges(city, lane),
                    super::modes::centres_cyclists(city, lane),
                )
            })
            .filter(|it| it.1 != 0 || it.2 || it.3 != [false; 3])
            .collect::<Vec<_>>()
    });
    for (cell, lanes) in city.cells.iter_mut().zip(derived) {
        for (lane, gives_way, merges, centres_cyclists) in lanes {
            let rule = &mut cell.rules.distinct[lane.index()];
            (rule.gives_way, rule.merges) = (gives_way, merges);
            rule.centres_cyclists = centres_cyclists;
        }
    }
    add_bus_stops(city);
    super::parking::finish(city);
    slow_dots(city);
}

/// A lane's [`LaneRule::gives_way`].
fn gives_way(city: &City, lane: LaneId) -> u8 {
    // A vehicle that turns off a priority road blocks that road while it waits, so it must wait
    // less.
    let is_on_priority_road = || {
        let mut beside = city.previous_lanes(lane).flat_map(|from| city.next_lanes(from));
        city.rule(lane).signal != 0
            || beside.any(|other| city.profile(other).right_of_way == RightOfWay::Priority)
    };
    match city.profile(lane).right_of_way {
        RightOfWay::Stop => LaneRule::STOPS,
        RightOfWay::GiveWay if !is_on_priority_road() => LaneRule::YIELDS_TO_SIGN,
        RightOfWay::GiveWay => LaneRule::GIVES_WAY,
        _ if is_outranked(city, lane) => LaneRule::GIVES_WAY,
        _ => 0,
    }
}

/// Whether a lane overlaps a lane that has precedence, and that no signal separates it from.
fn is_outranked(city: &City, lane: LaneId) -> bool {
    let own = precedence(city, lane);
    let signal = city.rule(lane).signal;
    city.overlaps(lane).any(|overlap| {
        overlap.other == Other::Road
            && overlap.stretches[0].bits() != 0
            && go_together(city, [signal, city.rule(overlap.lane).signal])
            && city.lane_row(overlap.lane).kind == city.lane_row(lane).kind
            && precedence(city, overlap.lane) > own
    })
}

/// Whether two lanes have the same signal or no signal, or their program shows both green at once.
fn go_together(city: &City, signals: [u32; 2]) -> bool {
    let programmed = |signal: u32| {
        let signal = &city.signals[(signal as usize).checked_sub(1)?];
        Some((signal.junction, signal.timetable.as_deref()?))
    };
    signals[0] == signals[1]
        || (programmed(signals[0]).zip(programmed(signals[1])))
            .is_some_and(|(own, other)| own.0 == other.0 && own.1.shares_green_with(other.1))
}

/// Whether a lane and another lane join one fast lane, nearly straight and without a signal.
fn merges(city: &City, lane: LaneId) -> bool {
    let is_fast = |lane: LaneId| city.lane_row(lane).speed_mps >= MERGING_MPS;
    let joint = only(city.next_lanes(lane)).filter(|&it| city.lane_row(it).previous_count > 1);
    let Some(joint) = joint.filter(|&joint| is_fast(joint)) else { return false };
    let heading = city.tracks(joint).next().map_or(0, |track| track.heading);
    let is_shallow = |lane: LaneId| {
        // Only the end of a long lane is near the other lane.
        let from_m = city.lane_row(lane).length_m - MERGING_M;
        let mut tracks = city.tracks(lane).filter(|it| it.lane_offset_m + it.length_m > from_m);
        city.rule(lane).signal == 0
            && city.profile(lane).right_of_way != RightOfWay::Stop
            && tracks.all(|it| {
                (it.heading.wrapping_sub(heading) as i16).saturating_abs() < STRAIGHT_TURN
            })
    };
    is_shallow(lane) && city.previous_lanes(joint).any(|other| other != lane && is_shallow(other))
}

/// The classes that decide right of way before the size of the road does, weakest first.
#[derive(PartialEq, PartialOrd)]
enum Rank {
    GivesWay,
    Unsigned,
    Priority,
    OnRoundabout,
}

/// The higher rank goes first, then the larger road. From the same road, vehicles that go straight
/// on go first, and then those that turn towards the kerb.
fn precedence(city: &City, lane: LaneId) -> (Rank, f32, u8) {
    let is_connector = city.lane_row(lane).kind == LaneKind::Connector;
    let [from, to] = [only(city.previous_lanes(lane)), only(city.next_lanes(lane))]
        .map(|beyond| beyond.filter(|_| is_connector).unwrap_or(lane));
    let tracks =
        |lane: LaneId| &city.cell(lane.cell()).fragments.track[city.lane_row(lane).fragments()];
    let turn =
        tracks(to)[0].heading.wrapping_sub(tracks(from)[tracks(from).len() - 1].heading) as i16;
    let way = match turn {
        _ if from == lane || turn.saturating_abs() < STRAIGHT_TURN => 2,
        _ => u8::from((turn > 0) == city.keep_left),
    };
    let (profile, right_of_way) = (city.profile(from), city.profile(lane).right_of_way);
    let rank = match right_of_way {
        RightOfWay::GiveWay | RightOfWay::Stop => Rank::GivesWay,
        _ if city.is_roundabout(from) => Rank::OnRoundabout,
        RightOfWay::Priority => Rank::Priority,
        RightOfWay::Inferred => Rank::Unsigned,
    };
    let goes_by_size = city.rule(lane).signal == 0 && right_of_way == RightOfWay::Inferred;
    (rank, if goes_by_size { profile.speed_limit_mps * profile.busyness } else { 0.0 }, way)
}

/// Dots never stop, so they are slowed on a junction and on the road before it. If they were faster
/// than stubs, the same flow would be denser on the stubs' side of the border between the tiers.
fn slow_dots(city: &mut City) {
    let slowed = parallel::map(&city.cells, |cell| {
        let mut slowed = Vec::new();
        let roads = cell.lanes.iter().enumerate().filter(|(_, row)| row.kind == LaneKind::Road);
        for (lane, row) in roads {
            let is_general = |link: &Link| city.profile(link.lane).modes.contains(Modes::MOTOR);
            let likeliest = cell
                .next_links(row)
                .filter(is_general)
                .max_by(|a, b| a.weight.total_cmp(&b.weight));
            let delay = likeliest.map_or(0.0, |link| delay_seconds(city, link.lane));
            if delay > 0.0 {
                let speed_mps = row.length_m / (row.length_m / row.speed_mps + delay);
                let speed_cmps = (speed_mps.max(MIN_DOT_MPS).min(row.speed_mps) * 100.0) as u16;
                let connectors = (cell.next_lanes(row))
                    .filter(|&next| city.lane_row(next).kind == LaneKind::Connector);
                let lanes = connectors.chain([LaneId::new(cell.id, lane)]);
                slowed.extend(lanes.map(|lane| (lane, speed_cmps)));
            }
        }
        slowed
    });
    for (lane, speed_cmps) in slowed.into_iter().flatten() {
        let (cell, fragments) = (city.cell_index(lane.cell()), city.lane_row(lane).fragments());
        for track in &mut city.cells[cell].fragments.track[fragments] {
            track.speed_cmps = track.speed_cmps.min(speed_cmps);
        }
    }
}

fn delay_seconds(city: &City, lane: LaneId) -> f32 {
    if city.rule(lane).signal != 0 {
        return SIGNAL_DELAY_SECONDS;
    }
    let own = precedence(city, lane);
    let met = || city.overlaps(lane).filter(|overlap| overlap.stretches[0].bits() != 0);
    let is_box = city.lane_row(lane).kind == LaneKind::Connector;
    let takes_turns = city.rule(lane).gives_way == LaneRule::STOPS
        || met().any(|met| met.other == Other::Road && precedence(city, met.lane) >= own);
    let is_crossed = met().any(|met| met.other == Other::Crossing);
    f32::from(is_box && takes_turns) * TURNS_DELAY_SECONDS
        + f32::from(is_box && is_crossed) * CROSSING_DELAY_SECONDS
}

/// Assigns each stop to its lane, at the nearest position within a bus's length where a bus may
/// stop.
fn add_bus_stops(city: &mut City) {
    let stops = city.work_points().filter(|(_, point)| point.kind == WorkPointKind::BusStop);
    let places: Vec<_> = stops
        .filter_map(|(_, point)| city.nearest_lane(point.position, Kind::Vehicle, BUS_STOP_REACH_M))
        .collect();
    let bus_m = LARGEST_M[1][0] as u8 + 1;
    for place in places {
        let (cell, lane) = (city.cell_index(place.lane.cell()), place.lane.index());
        let cell = &mut city.cells[cell];
        let (wanted, end) = (place.offset_m as u8, cell.lanes[lane].length_m as u8);
        let noses = wanted.saturating_sub(bus_m).max(bus_m)..(wanted + 2 * bus_m).min(end);
        let nose = noses
            .filter(|&nose| {
                cell.keep_clear(lane, true) & Stretch(nose - bus_m, nose + 1).bits() == 0
            })
            .min_by_key(|nose| nose.abs_diff(wanted));
        cell.rules.distinct[lane].bus_stop_m = nose.unwrap_or(cell.rules.distinct[lane].bus_stop_m);
    }
}
