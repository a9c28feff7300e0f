//! The ends of a run of fragments in columns, for a batch pass. Few cells need them in a step, so they
//! are gathered into working space and not kept for the whole city.

use throng_layouts::allocated_bytes;

use super::cell::Track;
use super::ids::INDEX_MASK;

const MAX_FRAGMENTS: usize = INDEX_MASK as usize + 1;

/// Has room for all the fragments of any cell.
#[derive(Debug)]
pub(crate) struct TrackColumns {
    /// Five columns of `len`, one after another.
    values: Vec<i16>,
    len: usize,
}

impl TrackColumns {
    pub fn new() -> Self {
        Self { values: vec![0; 5 * MAX_FRAGMENTS], len: 0 }
    }

    pub fn gather(&mut self, tracks: &[Track]) {
        self.len = tracks.len();
        let mut rest = &mut self.values[..];
        let [start_x, start_y, end_x, end_y, middle_z] = std::array::from_fn(|_| {
            rest.split_off_mut(..tracks.len()).expect("there is room for any cell")
        });
        for (index, Track { start, end, .. }) in tracks.iter().enumerate() {
            (start_x[index], start_y[index]) = (start[0], start[1]);
            (end_x[index], end_y[index]) = (end[0], end[1]);
            middle_z[index] = start[2].midpoint(end[2]);
        }
    }

    /// The x and y of each start, the x and y of each end, and the height of each middle.
    pub fn columns(&self) -> [&[i16]; 5] {
        std::array::from_fn(|column| &self.values[column * self.len..][..self.len])
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.values)
    }
}
