//! Arrays of structs. Dots are sorted by lane, and look up their segment.

use throng::passes::{DotRow, KeyholeRow, LinkRow, ProspectRow, SegmentRow};

use crate::model::{Appearance, Best, Instance, Leg, Results, Rows, Time, band, score};
use crate::{Entrant, Work};

struct Segment {
    row: SegmentRow,
    /// Horizontal centimetres per metre along the segment.
    level_cm: f32,
}

struct Dot {
    segment: u32,
    speed_mps: f32,
    end: u16,
    appearance: Appearance,
}

pub struct Structs {
    time: Time,
    segments: Vec<Segment>,
    dots: Vec<Dot>,
    keyhole: KeyholeRow,
    links: Vec<LinkRow>,
    prospects: Vec<ProspectRow>,
    instances: Vec<Instance>,
    bands: Vec<u8>,
    scores: Vec<f32>,
    best: Best,
}

impl Structs {
    pub fn new(Rows { dots, keyhole, links, prospects }: Rows) -> Self {
        let segment = |&row: &SegmentRow| Segment {
            row,
            level_cm: 100.0 * row.direction[0].hypot(row.direction[1]),
        };
        let dot = |row: &DotRow| Dot {
            segment: row.segment,
            speed_mps: row.speed_mps,
            end: row.end,
            appearance: Appearance::new(row),
        };
        Self {
            time: Time::new(&dots),
            segments: dots.segments.iter().map(segment).collect(),
            instances: vec![Instance::default(); dots.dots.len()],
            dots: dots.dots.iter().map(dot).collect(),
            bands: vec![0; links.len()],
            scores: vec![0.0; prospects.len()],
            best: Best::default(),
            keyhole,
            links,
            prospects,
        }
    }
}

impl Entrant for Structs {
    fn run(&mut self, work: Work) {
        let (time, keyhole, segments) = (self.time, self.keyhole, &self.segments[..]);
        match work {
            Work::Dots => {
                for (dot, instance) in self.dots.iter().zip(&mut self.instances) {
                    let Segment { row, level_cm } = &segments[dot.segment as usize];
                    let leg = Leg {
                        goal: row.end,
                        velocity: row.direction.map(|part| part * dot.speed_mps),
                        end: dot.end,
                        heading: row.heading,
                        // Rounds by adding 1.5 * 2^23, as a cast would have to saturate.
                        speed: (dot.speed_mps * level_cm + 12_582_912.0).to_bits() as u16,
                    };
                    *instance = time.instance(&leg, &dot.appearance);
                }
            }
            Work::Keyhole => {
                for (&link, found) in self.links.iter().zip(&mut self.bands) {
                    *found = band(&keyhole, link);
                }
            }
            Work::Importance => {
                for (&stub, found) in self.prospects.iter().zip(&mut self.scores) {
                    *found = score(stub);
                }
                self.best.select(&self.scores);
            }
        }
    }

    fn results(&mut self) -> Option<Results> {
        let (instances, bands) = (self.instances.clone(), self.bands.clone());
        Some(Results { instances, bands, chosen: self.best.chosen() })
    }
}
