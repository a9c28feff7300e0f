//! The kernel's own passes.

use throng::Simd;
use throng::passes::{DotSample, ImportanceSample, KeyholeSample, Sample};

use crate::model::{Instance, Results, Rows};
use crate::{Entrant, Work};

pub struct Ours {
    simd: Simd,
    dots: DotSample,
    keyhole: KeyholeSample,
    importance: ImportanceSample,
}

impl Ours {
    pub fn new(count: usize, simd: Simd) -> Self {
        let (dots, keyhole) = (Sample::new(count), Sample::new(count));
        Self { simd, dots, keyhole, importance: Sample::new(count) }
    }

    pub fn rows(&self) -> Rows {
        let ((keyhole, links), count) = (self.keyhole.rows(), self.dots.items());
        let prospects = (0..count).map(|item| ImportanceSample::row(item, count)).collect();
        Rows { dots: DotSample::rows(count), keyhole, links, prospects }
    }
}

impl Entrant for Ours {
    fn run(&mut self, work: Work) {
        match work {
            Work::Dots => self.dots.run(self.simd),
            Work::Keyhole => self.keyhole.run(self.simd),
            Work::Importance => self.importance.run(self.simd),
        }
    }

    fn results(&mut self) -> Option<Results> {
        let dots = self.dots.instances();
        let instance = |row: usize| Instance {
            position: [dots.x[row], dots.y[row], dots.z[row]],
            previous: [dots.previous_x[row], dots.previous_y[row], dots.previous_z[row]],
            slot: dots.slot[row],
            heading: dots.heading[row],
            previous_heading: dots.previous_heading[row],
            look: dots.look[row],
            speed: dots.speed[row],
            alpha: dots.alpha[row],
            phase: dots.phase[row],
            activity: dots.activity[row],
        };
        Some(Results {
            instances: (0..dots.len()).map(instance).collect(),
            bands: self.keyhole.bands().collect(),
            chosen: self.importance.chosen().map(|item| item as u32).collect(),
        })
    }
}
