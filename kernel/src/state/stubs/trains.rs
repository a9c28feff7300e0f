//! The poses of long vehicles' trailers. Few vehicles have any, so they are in a separate list.

use bytemuck::{Pod, Zeroable};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::Handle;
use crate::base::api::class::MAX_TRAILERS;
use crate::base::error::{Error, ensure};
use crate::state::validate::{are_at_most, is_ascending, is_position};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Trailer {
    /// The trailer's centre, relative to the vehicle's position.
    pub offset: [f32; 3],
    /// Its horizontal heading as a unit vector, and its rise per metre.
    pub along: [f32; 2],
    pub rise: f32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Train {
    pub stub: Handle,
    /// The position of the tail of the first section when the trailers were last moved.
    pub hitch: [f64; 3],
    pub trailers: [Trailer; MAX_TRAILERS],
    pub count: u32,
    /// Half of each trailer's length and width.
    pub half_m: [f32; 2],
    pub coupling_m: f32,
}

throng_layouts::persist_pod!(Train);

impl Train {
    pub fn trailers(&self) -> &[Trailer] {
        &self.trailers[..self.count as usize]
    }
}

/// Sorted by handle. A train stays listed until the step after its stub is freed.
#[derive(Debug, Default, Persist)]
pub(crate) struct Trains(pub Vec<Train>);

impl Trains {
    pub fn reserve(&mut self, vehicles: usize) {
        // The trains of vehicles freed in this step are still listed.
        reserve_total(&mut self.0, 2 * vehicles);
    }

    #[inline]
    pub fn of(&self, stub: Handle) -> Option<&Train> {
        self.0.binary_search_by_key(&stub, |train| train.stub).ok().map(|index| &self.0[index])
    }

    pub fn add(&mut self, train: Train) {
        match self.0.binary_search_by_key(&train.stub, |train| train.stub) {
            Ok(index) => self.0[index] = train,
            Err(index) => self.0.insert(index, train),
        }
    }

    pub fn validate(&self) -> Result<(), Error> {
        let is_in_range = |train: &Train| {
            train.count as usize <= MAX_TRAILERS
                && is_position(train.hitch)
                && are_at_most(bytemuck::cast_slice(&train.trailers), 100.0)
                && are_at_most(&[train.half_m[0], train.half_m[1], train.coupling_m], 20.0)
        };
        let is_sound =
            is_ascending(self.0.iter().map(|train| train.stub)) && self.0.iter().all(is_in_range);
        ensure(is_sound, "stubs.trains", "they must be in order of handle, and in range")
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.0)
    }
}
