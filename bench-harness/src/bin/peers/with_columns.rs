//! Plain loops over columns, which the compiler vectorises for the build's own instruction set.

use throng::passes::{KeyholeRow, LinkRow, ProspectRow};

use crate::model::{Best, Results, Rows, band, score};
use crate::{Entrant, Work};

pub struct Columns {
    keyhole: KeyholeRow,
    links: [Vec<f32>; 5],
    numbers: [Vec<f32>; 7],
    priority: Vec<u8>,
    is_seen: Vec<bool>,
    bands: Vec<u8>,
    scores: Vec<f32>,
    best: Best,
}

fn columns<T, const N: usize>(rows: &[T], fields: impl Fn(&T) -> [f32; N]) -> [Vec<f32>; N] {
    std::array::from_fn(|column| rows.iter().map(|row| fields(row)[column]).collect())
}

impl Columns {
    pub fn new(Rows { keyhole, links, prospects, .. }: &Rows) -> Self {
        Self {
            keyhole: *keyhole,
            links: columns(links, |LinkRow { start, end, z }| {
                [start[0], start[1], end[0], end[1], *z]
            }),
            numbers: columns(prospects, |row| {
                let ([x, y, z], [drift_x, drift_y]) = (row.offset, row.drift);
                [x, y, z, drift_x, drift_y, row.interest_squared, row.favour]
            }),
            priority: prospects.iter().map(|row| row.priority).collect(),
            is_seen: prospects.iter().map(|row| row.is_seen).collect(),
            bands: vec![0; links.len()],
            scores: vec![0.0; prospects.len()],
            best: Best::default(),
        }
    }
}

#[inline(never)]
fn categorise(keyhole: KeyholeRow, [x0, y0, x1, y1, z]: &[Vec<f32>; 5], bands: &mut [u8]) {
    let links = x0.iter().zip(y0).zip(x1).zip(y1).zip(z);
    for (((((&x0, &y0), &x1), &y1), &z), found) in links.zip(bands) {
        *found = band(&keyhole, LinkRow { start: [x0, y0], end: [x1, y1], z });
    }
}

#[inline(never)]
fn score_all(numbers: &[Vec<f32>; 7], priority: &[u8], is_seen: &[bool], scores: &mut [f32]) {
    let [x, y, z, drift_x, drift_y, interest, favour] = numbers;
    let places = x.iter().zip(y).zip(z).zip(drift_x.iter().zip(drift_y));
    let rest = interest.iter().zip(favour).zip(priority.iter().zip(is_seen));
    for ((place, rest), found) in places.zip(rest).zip(scores) {
        let (((&x, &y), &z), (&drift_x, &drift_y)) = place;
        let ((&interest_squared, &favour), (&priority, &is_seen)) = rest;
        let (offset, drift) = ([x, y, z], [drift_x, drift_y]);
        *found = score(ProspectRow { offset, drift, interest_squared, favour, priority, is_seen });
    }
}

impl Entrant for Columns {
    fn does(&self, work: Work) -> bool {
        work != Work::Dots
    }

    fn run(&mut self, work: Work) {
        if work == Work::Keyhole {
            categorise(self.keyhole, &self.links, &mut self.bands);
        } else {
            score_all(&self.numbers, &self.priority, &self.is_seen, &mut self.scores);
            self.best.select(&self.scores);
        }
    }

    fn results(&mut self) -> Option<Results> {
        Some(Results {
            bands: self.bands.clone(),
            chosen: self.best.chosen(),
            ..Results::default()
        })
    }
}
