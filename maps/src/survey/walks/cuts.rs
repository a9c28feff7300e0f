//! Divides lanes at new joints.

use std::collections::BTreeMap;

use throng::city::LanePlan;

use super::line_of;
use crate::key::Key;
use crate::layout::Joint;
use crate::line;

/// For each lane index, the stations at which to divide the lane.
#[derive(Default)]
pub(super) struct Cuts(BTreeMap<usize, Vec<(f64, Joint)>>);

impl Cuts {
    pub fn add(&mut self, lane: usize, station_m: f64, joint: Joint) {
        self.0.entry(lane).or_default().push((station_m, joint));
    }

    pub fn apply(mut self, lanes: Vec<LanePlan>) -> Vec<LanePlan> {
        let mut pieces = Vec::with_capacity(lanes.len());
        for (place, lane) in lanes.into_iter().enumerate() {
            match self.0.remove(&place) {
                Some(cuts) => pieces.extend(divide(lane, cuts)),
                None => pieces.push(lane),
            }
        }
        pieces
    }
}

/// The pieces of a lane, in order. The first keeps its id.
pub(in crate::survey) fn divide(mut lane: LanePlan, mut cuts: Vec<(f64, Joint)>) -> Vec<LanePlan> {
    let line = line_of(&lane);
    cuts.sort_by(|a, b| a.0.total_cmp(&b.0));
    cuts.push((f64::INFINITY, Joint { key: Key(lane.to), position: line[line.len() - 1] }));
    let mut bends = line::stations(&line[..line.len() - 1]).skip(1).peekable();
    let id = Key(lane.id);
    lane.points.truncate(1);
    let piece = |(station_m, joint): (f64, Joint)| {
        let mut piece = lane.clone();
        while let Some((_, bend)) = bends.next_if(|&(bend_m, _)| bend_m < station_m) {
            piece.points.push(bend.into());
        }
        let end = line::rounded(joint.position);
        piece.points.push(end);
        piece.to = joint.key.0;
        (lane.id, lane.from, lane.points[0]) = (id.with(joint.key.0).0, joint.key.0, end);
        piece
    };
    cuts.into_iter().map(piece).collect()
}
