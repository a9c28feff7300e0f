//! The lists behind [`Lane::conflicts`](super::Lane::conflicts). No step reads them, so a cell keeps
//! them compressed until a tool asks for one.

use std::sync::OnceLock;

use throng_layouts::allocated_bytes;

use super::{CellId, LaneId};

#[derive(Clone, Debug, Default)]
pub(crate) struct ConflictLists {
    /// For each lane: a count, then each id as a difference from the previous id, starting from the
    /// lane's own. All values are zigzag varints.
    bytes: Vec<u8>,
    expanded: OnceLock<Box<Expanded>>,
}

#[derive(Clone, Debug)]
struct Expanded {
    /// Where each lane's list starts, and where the last ends.
    starts: Vec<u32>,
    lanes: Vec<LaneId>,
}

impl ConflictLists {
    /// Adds the list of the cell's next lane.
    pub fn push(&mut self, lane: LaneId, others: impl ExactSizeIterator<Item = LaneId>) {
        self.write(others.len() as i32);
        let mut last = lane;
        for other in others {
            self.write(other.0.wrapping_sub(last.0) as i32);
            last = other;
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.shrink_to_fit();
    }

    /// A lane's list. The first call expands the lists of the whole cell, which allocates.
    pub fn of(&self, lane: LaneId) -> &[LaneId] {
        let Expanded { starts, lanes } =
            &**self.expanded.get_or_init(|| Box::new(self.expand(lane.cell())));
        &lanes[starts[lane.index()] as usize..starts[lane.index() + 1] as usize]
    }

    /// Every lane that appears in any list.
    pub fn all(&self, cell: CellId) -> Vec<LaneId> {
        self.expand(cell).lanes
    }

    pub fn memory_bytes(&self) -> usize {
        let expanded = self.expanded.get().map_or(0, |lists| {
            size_of::<Expanded>() + allocated_bytes(&lists.starts) + allocated_bytes(&lists.lanes)
        });
        allocated_bytes(&self.bytes) + expanded
    }

    fn write(&mut self, number: i32) {
        let mut left = (number << 1 ^ number >> 31) as u32;
        while left >= 0x80 {
            self.bytes.push(left as u8 | 0x80);
            left >>= 7;
        }
        self.bytes.push(left as u8);
    }

    fn expand(&self, cell: CellId) -> Expanded {
        let mut numbers = self.bytes.split_inclusive(|&byte| byte < 0x80).map(|bytes| {
            let zigzag = bytes.iter().rev().fold(0, |sum, &byte| sum << 7 | u32::from(byte & 0x7F));
            (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32)
        });
        let (mut starts, mut lanes) = (vec![0], Vec::new());
        while let Some(count) = numbers.next() {
            let mut last = LaneId::new(cell, starts.len() - 1);
            for difference in numbers.by_ref().take(count as usize) {
                last = LaneId(last.0.wrapping_add_signed(difference));
                lanes.push(last);
            }
            starts.push(lanes.len() as u32);
        }
        starts.shrink_to_fit();
        lanes.shrink_to_fit();
        Expanded { starts, lanes }
    }
}
